"""The few entry points of CUDA's driver API and of HIP that hipc calls. HIP copied them, so one table has both."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from hipc.base.diagnostics import printable
from hipc.runtime.errors import FaultKind, KernelFault, LaunchError

# An operation's name in CUDA and in HIP, and its parameters. Handles and device addresses are as wide as pointers.
ENTRY_POINTS: dict[str, tuple[str | None, str | None, list[Any]]] = {
    "initialize": ("cuInit", "hipInit", [c_uint]),
    "count_devices": ("cuDeviceGetCount", "hipGetDeviceCount", [c_void_p]),
    "load": (None, "hipModuleLoadData", [c_void_p, c_char_p]),
    "load_with_options": ("cuModuleLoadDataEx", None, [c_void_p, c_char_p, c_uint, c_void_p, c_void_p]),
    "unload": ("cuModuleUnload", "hipModuleUnload", [c_void_p]),
    "find_kernel": ("cuModuleGetFunction", "hipModuleGetFunction", [c_void_p, c_void_p, c_char_p]),
    "find_variable": ("cuModuleGetGlobal_v2", "hipModuleGetGlobal", [c_void_p, c_void_p, c_void_p, c_char_p]),
    "allocate": ("cuMemAlloc_v2", "hipMalloc", [c_void_p, c_size_t]),
    "free": ("cuMemFree_v2", "hipFree", [c_void_p]),
    "copy_in": ("cuMemcpyHtoD_v2", "hipMemcpyHtoD", [c_void_p, c_void_p, c_size_t]),
    "copy_out": ("cuMemcpyDtoH_v2", "hipMemcpyDtoH", [c_void_p, c_void_p, c_size_t]),
    "launch": ("cuLaunchKernel", "hipModuleLaunchKernel", [c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p]),
    "launch_cooperatively": (
        "cuLaunchCooperativeKernel",
        "hipModuleLaunchCooperativeKernel",
        [c_void_p, *[c_uint] * 7, c_void_p, c_void_p],
    ),
    "synchronize": ("cuCtxSynchronize", "hipDeviceSynchronize", []),
    "current_device": (None, "hipGetDevice", [c_void_p]),
    "select_device": (None, "hipSetDevice", [c_int]),
    "find_device": ("cuDeviceGet", None, [c_void_p, c_int]),
    "device_attribute": ("cuDeviceGetAttribute", None, [c_void_p, c_int, c_int]),
    "set_kernel_attribute": ("cuFuncSetAttribute", None, [c_void_p, c_int, c_int]),
    "current_context": ("cuCtxGetCurrent", None, [c_void_p]),
    "context_device": ("cuCtxGetDevice", None, [c_void_p]),
    "primary_context": ("cuDevicePrimaryCtxRetain", None, [c_void_p, c_int]),
    "push_context": ("cuCtxPushCurrent_v2", None, [c_void_p]),
    "pop_context": ("cuCtxPopCurrent_v2", None, [c_void_p]),
    "create_array": ("cuArray3DCreate_v2", None, [c_void_p, c_void_p]),
    "destroy_array": ("cuArrayDestroy", None, [c_void_p]),
    "copy_volume": ("cuMemcpy3D_v2", None, [c_void_p]),
    "create_texture": ("cuTexObjectCreate", None, [c_void_p, c_void_p, c_void_p, c_void_p]),
    "destroy_texture": ("cuTexObjectDestroy", None, [c_void_p]),
    "create_surface": ("cuSurfObjectCreate", None, [c_void_p, c_void_p]),
    "destroy_surface": ("cuSurfObjectDestroy", None, [c_void_p]),
}

# The statuses that blame the kernel rather than the call. Both vendors use these numbers.
FAULTS: Mapping[int, FaultKind] = {
    700: "out-of-bounds", 710: "trap", 714: "trap", 715: "trap", 716: "misaligned", 719: "trap",
}  # fmt: skip
NO_DEVICE = 100
CAPABILITY_MAJOR = 75
CAPABILITY_MINOR = 76
# Options of CUDA's compiler of PTX.
ERROR_LOG = 5
ERROR_LOG_SIZE = 6


class Driver:
    """A vendor's library, loaded and initialised. Raises `LaunchError` where there is none, or it finds no GPU."""

    vendor: str
    product: str
    column: int  # of `ENTRY_POINTS`

    def __init__(self) -> None:
        path = self.path()
        try:
            self.library = ctypes.CDLL(path)
        except OSError as error:
            reason = f"cannot be loaded ({error})" if os.path.exists(path) else "is not installed"
            raise LaunchError(f"{self.product} {reason}, so no {self.vendor} GPU can be used") from error
        self.functions = {}
        for operation, (*names, parameters) in ENTRY_POINTS.items():
            if name := names[self.column]:
                self.functions[operation] = self.library[name]
                self.functions[operation].argtypes = parameters
        count = c_int()
        status = self.functions["initialize"](0) or self.functions["count_devices"](byref(count))
        if status or not count.value:
            raise LaunchError(f"{self.product} finds no {self.vendor} GPU ({self.describe(status or NO_DEVICE)})")

    def path(self) -> str:
        raise NotImplementedError

    def describe(self, status: int) -> str:
        raise NotImplementedError

    def load(self, image: bytes) -> int:
        """The handle of a new module on the current GPU."""
        raise NotImplementedError

    def call(self, operation: str, *arguments: Any) -> None:
        function = self.functions[operation]
        if status := function(*arguments):
            message = f"{function.__name__} failed with {self.describe(status)}"
            raise KernelFault(message, FAULTS[status]) if status in FAULTS else LaunchError(message)

    def get(self, operation: str, *arguments: Any, result: Any = c_void_p) -> int:
        """Call a function that returns its result through its first parameter."""
        value = result()
        self.call(operation, byref(value), *arguments)
        return value.value or 0


class CudaDriver(Driver):
    vendor = "NVIDIA"
    product = "the CUDA driver"
    column = 0

    def path(self) -> str:
        return "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"

    def describe(self, status: int) -> str:
        name = c_char_p()
        self.library.cuGetErrorName(status, byref(name))
        return name.value.decode() if name.value else f"error {status}"

    def load(self, image: bytes) -> int:
        """The driver compiles the PTX now, and only its log says why it refuses a file."""
        log = ctypes.create_string_buffer(16 << 10)
        options = (c_int * 2)(ERROR_LOG, ERROR_LOG_SIZE)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log))
        try:
            return self.get("load_with_options", image, len(options), options, values)
        except LaunchError as error:
            lines = log.value.decode(errors="backslashreplace").splitlines()
            raise LaunchError("\n  ".join([str(error), *map(printable, lines)])) from None

    def current_device(self) -> int:
        """The GPU of the calling thread's context, or else the first that `CUDA_VISIBLE_DEVICES` shows."""
        if self.get("current_context"):
            return self.get("context_device", result=c_int)
        return self.get("find_device", 0, result=c_int)

    def capability(self) -> int:
        """The current GPU's compute capability, times ten."""
        device = self.current_device()
        major = self.get("device_attribute", CAPABILITY_MAJOR, device, result=c_int)
        return 10 * major + self.get("device_attribute", CAPABILITY_MINOR, device, result=c_int)


class HipDriver(Driver):
    vendor = "AMD"
    product = "ROCm"
    column = 1

    def path(self) -> str:
        """Two copies of HIP in a process share no streams. So a loaded copy comes first, and then PyTorch's."""
        from ctypes.util import find_library

        if len(loaded := _loaded_hip_libraries()) > 1:
            raise LaunchError(f"this process has loaded HIP twice, and cannot wait for both: {' and '.join(loaded)}")
        if found := loaded or _hip_libraries_in_wheels():
            return found[0]
        # ROCm's packages leave its libraries off the loader's path, and a distribution's put them on it.
        installed = os.path.join(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib", "libamdhip64.so")
        return installed if os.path.exists(installed) else find_library("amdhip64") or installed

    def describe(self, status: int) -> str:
        self.library.hipGetErrorName.restype = c_char_p
        return str(self.library.hipGetErrorName(status).decode())

    def load(self, image: bytes) -> int:
        return self.get("load", image)


def _loaded_hip_libraries() -> list[str]:
    with open("/proc/self/maps", "rb") as maps:
        return sorted(map(os.fsdecode, set(re.findall(rb" (/.*/libamdhip64[^/\s]*)$", maps.read(), re.MULTILINE))))


def _hip_libraries_in_wheels() -> list[str]:
    """PyTorch's wheels hold HIP, or depend on a wheel of AMD's that does. Neither package is imported."""
    specs = filter(None, map(PathFinder.find_spec, ("torch", "_rocm_sdk_core")))
    folders = (Path(folder, "lib") for spec in specs for folder in spec.submodule_search_locations or ())
    return [str(path) for folder in folders for path in sorted(folder.glob("libamdhip64.so*"))]
