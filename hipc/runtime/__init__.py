"""Running kernels. `module` checks every launch against the kernel's signature, and a device carries it out.

Importing this package, `errors` or `detection` is cheap. NumPy and the devices are imported by the first `load`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hipc.binary import Binary
    from hipc.runtime.device import Device
    from hipc.runtime.module import Module


def load(binary: Binary) -> Module:
    """Load a binary on the device that fits its architecture. Raises `LaunchError` if this machine has none."""
    from hipc.binary import Binary
    from hipc.runtime.module import Module

    if not isinstance(binary, Binary):
        raise TypeError(f"load takes the result of hipc.compile, not {type(binary).__name__}")
    return Module(binary, _open_device(binary))


def _open_device(binary: Binary) -> Device:
    match binary.configuration.target.family:
        case "amdgpu":
            from hipc.runtime.rocm import RocmDevice

            return RocmDevice(binary)
        case "nvptx":
            from hipc.runtime.cuda import CudaDevice

            return CudaDevice(binary)
        case "spirv":
            from hipc.runtime.opencl import OpenclDevice

            return OpenclDevice(binary)
        case _:
            from hipc.runtime.cpu import CpuDevice

            return CpuDevice(binary)
