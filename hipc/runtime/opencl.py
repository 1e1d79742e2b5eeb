"""Launching SPIR-V on an OpenCL device, through pyopencl. docs/spirv.md has the convention that this follows."""

from __future__ import annotations

import ctypes
import math
import os
import re
import struct
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np

from hipc.binary import Binary
from hipc.isel.amdgpu.printf import HEADING, TO_ERROR
from hipc.isel.spirv.memory import ACCESSOR, INITIALIZER
from hipc.runtime.copies import ALIGNMENT as COPY_ALIGNMENT
from hipc.runtime.copies import Copies
from hipc.runtime.device import Argument
from hipc.runtime.errors import Index, KernelFault, LaunchError
from hipc.runtime.formatting import format_text, print_text, reported_trap
from hipc.runtime.separate_memory import SeparateMemory

EXTENSIONS = ("cl_intel_required_subgroup_size", "cl_khr_subgroup_ballot", "cl_khr_subgroup_shuffle")
ALIGNMENT = 128  # the most that every device can give an allocation
LOG = struct.Struct("<4Q")  # its heading, as `hipc.isel.spirv.log` describes it
LOG_ROOM = 8 << 20
# SPIR-V's opcodes.
ENTRY_POINT = 15
CAPABILITY = 17
CONSTANT = 43
FUNCTION = 54
BARRIER = 224
BALLOT = 339
SHUFFLE = 345
# By the number of a capability that only some binaries declare: the extension that gives it, and the objection.
OPTIONAL = {
    10: ("cl_khr_fp64", "has no doubles, which this binary uses (a literal such as 0.5 is one; 0.5f is not)"),
    5055: ("cl_khr_kernel_clock", "has no clock, which this binary reads"),
}
SUBGROUP = 3  # a scope


@cache
def opencl() -> Any:
    # The file with which Intel's wheel registers its CPU runtime names a folder that does not exist.
    if os.path.exists(wheel := os.path.join(sys.prefix, "lib", "libintelocl.so")):
        os.environ.setdefault("OCL_ICD_FILENAMES", wheel)
    try:
        import pyopencl
    except ImportError:
        raise LaunchError("running SPIR-V needs pyopencl: pip install pyopencl") from None
    return pyopencl


def devices() -> list[Any]:
    """GPUs come first."""
    cl = opencl()
    try:
        found = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    except cl.Error:  # which is how the loader says that there is no platform
        found = []
    return sorted(found, key=lambda device: not device.type & cl.device_type.GPU)


def objection(device: Any, binary: Binary) -> str | None:
    """Why a device will not do, as far as can be told before it has built anything."""
    cl = opencl()
    if device.platform.name == "Portable Computing Language":
        return "is PoCL's, whose ballots and shuffles are wrong under divergence"
    if missing := [name for name in EXTENSIONS if name not in device.extensions.split()]:
        return f"lacks {missing[0]}"
    # Intel's drivers that list only 1.2 take 1.3 too, as the warp operations of the extensions above require.
    if not re.search(r"SPIR-V_1\.[2-9]", device.il_version):
        return "does not take SPIR-V 1.3"
    if not device.svm_capabilities:
        return "has no shared virtual memory"
    for capability, (extension, reason) in OPTIONAL.items():
        if extension not in device.extensions.split() and _declares(binary.data, capability):
            return reason
    if binary.configuration.fast_math:
        return None
    if not device.single_fp_config & cl.device_fp_config.DENORM:
        return "flushes denormals, which only fast math allows"
    if not (_rounds_on_request(device) or device.type & cl.device_type.CPU):  # a CPU has only exact instructions
        return "cannot round division correctly, which only fast math allows"
    return None


def _rounds_on_request(device: Any) -> bool:
    return bool(device.single_fp_config & opencl().device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT)


@cache
def _context(device: Any) -> Any:
    return opencl().Context([device])


class OpenclDevice(SeparateMemory):
    """On the first device that can build the binary with its subgroup size."""

    memory: tuple[int, int] | None = None

    def __init__(self, binary: Binary) -> None:
        super().__init__(binary)
        self.cl = opencl()
        self.binary = binary
        reasons = []
        for device in devices():
            if not (reason := objection(device, binary) or self.build(device)):
                break
            reasons.append(f"{device.name.strip()} {reason}")
        else:
            found = "; ".join(reasons) or "none is installed"
            raise LaunchError(f"no OpenCL device can run SPIR-V with subgroups of {binary.warp_size}: {found}")
        self.shared_limit: int = device.local_mem_size
        self.queue = self.cl.CommandQueue(self.context)
        self.log = self.allocate(LOG.size + LOG_ROOM)
        self.clear_log(self.log)
        if INITIALIZER in self.entry_points:
            self.run(INITIALIZER, (1,), None, [])

    def build(self, device: Any) -> str | None:
        """Build the binary for a device. Returns why that failed, or None."""
        cl = self.cl
        size = self.binary.warp_size
        self.context = _context(device)
        options = "-cl-std=CL2.0"
        if not self.binary.configuration.fast_math and _rounds_on_request(device):
            options += " -cl-fp32-correctly-rounded-divide-sqrt"
        try:
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                self.program = cl.Program(self.context, self.binary.data).build(options)
            self.entry_points = {kernel.function_name: kernel for kernel in self.program.all_kernels()}
        except cl.Error as error:
            return f"could not build it ({' '.join(str(error).split()[-60:])})"
        query = cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
        # Intel's CPU runtime runs a kernel that it could not vectorise one thread at a time, and a ballot then
        # ends the process.
        remarks = self.program.get_build_info(device, cl.program_build_info.LOG)
        scalar = set(re.findall(r'Kernel "(.*)" was not vectorized', remarks))
        self.unrunnable = scalar & _cooperating_kernels(self.binary.data) if scalar else set()
        for kernel in self.binary.kernels:
            if (given := self.entry_points[kernel.symbol].get_sub_group_info(device, query, (size,))) != size:
                return f"gives {kernel.name} subgroups of {given}"
        return None

    # Memory is shared virtual memory, so that a pointer may lie inside an allocation, or be stored in one.

    def allocate(self, size: int) -> Any:
        return self.cl.SVMAllocation(self.context, size, ALIGNMENT, self.cl.svm_mem_flags.READ_WRITE)

    def view(self, address: int, size: int = 1) -> Any:
        return self.cl.SVM(np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address)))

    def upload(self, address: int, data: bytes) -> None:
        source = ctypes.create_string_buffer(data)
        self.copy(address, ctypes.addressof(source), len(data))

    def download(self, address: int, size: int) -> bytes:
        destination = ctypes.create_string_buffer(size)
        self.copy(ctypes.addressof(destination), address, size)
        return destination.raw

    def copy(self, destination: int, source: int, size: int) -> None:
        self.cl.enqueue_copy(self.queue, self.view(destination, size), self.view(source, size))

    copy_in = copy_out = copy

    def run(self, symbol: str, size: Sequence[int], group: Sequence[int] | None, arguments: Sequence[Any]) -> None:
        kernel = self.entry_points[symbol]
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)
        self.cl.enqueue_nd_range_kernel(self.queue, kernel, size, group).wait()

    def allocator(self, copies: Copies, cleanup: ExitStack) -> Callable[[int], int]:
        """A kernel may reach only allocations that its arguments point into, and the log is always an argument.

        So where arrays are reached through stored pointers, they share one allocation with a log for this launch.
        """
        free = 0
        if copies.has_pointers:
            cleanup.callback(setattr, self, "log", self.log)  # puts the usual log back
            room = sum(end - start + 3 * COPY_ALIGNMENT for start, end, _ in copies.spans)
            self.log = self.allocate(LOG.size + LOG_ROOM + room)
            self.clear_log(self.log)
            free = self.log.svm_ptr + LOG.size + LOG_ROOM

        def allocate(size: int) -> int:
            nonlocal free
            if not copies.has_pointers:
                allocation = self.allocate(size + COPY_ALIGNMENT)
                cleanup.callback(allocation.release)
                free = allocation.svm_ptr
            start = free + -free % COPY_ALIGNMENT
            free = start + size
            return start

        return allocate

    def launch(self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int) -> None:
        kernel = self.kernels[symbol]
        threads = math.prod(block)
        if symbol in self.unrunnable:
            raise LaunchError(f"{kernel.name}: the OpenCL driver failed to vectorise it, so its lanes cannot cooperate")
        with self.lock:
            try:
                with self.copied(symbol, arguments) as packed:
                    log = self.log
                    values = [
                        self.pointer(value) if parameter.layout.kind == "pointer" else value
                        for value, parameter in zip(packed, kernel.parameters, strict=True)
                    ]
                    values += [log, self.cl.LocalMemory(max(shared_mem, 1)), *map(np.uint32, block)]
                    self.run(symbol, (grid[0] * threads, *grid[1:]), (threads, 1, 1), values)
                self.report(kernel.name, log)
            except self.cl.Error as error:
                raise LaunchError(f"{kernel.name}: {error}") from None

    def pointer(self, packed: bytes) -> Any:
        address = int.from_bytes(packed, "little")
        return self.view(address) if address else None

    def read(self, symbol: str, size: int) -> bytes:
        staging = self.allocate(size)
        with self.lock:
            self.run(ACCESSOR + symbol, (size,), None, [staging, np.uint32(False)])
            return self.download(staging.svm_ptr, size)

    def store(self, symbol: str, data: bytes) -> None:
        staging = self.allocate(len(data))
        with self.lock:
            self.upload(staging.svm_ptr, data)
            self.run(ACCESSOR + symbol, (len(data),), None, [staging, np.uint32(True)])

    def clear_log(self, log: Any) -> None:
        self.upload(log.svm_ptr, LOG.pack(0, LOG_ROOM, 0, 0))

    def report(self, name: str, log: Any) -> None:
        """Print what the kernel printed, and raise its trap."""
        claimed, _, written, trapped = LOG.unpack(self.download(log.svm_ptr, LOG.size))
        if not claimed:
            return
        data = self.download(log.svm_ptr + LOG.size, written)
        fault = KernelFault(f"{name}: trap")
        self.clear_log(log)
        for is_trap, text in _records(data):
            if is_trap:
                fault = _fault(name, text)
            else:
                print_text(text)
        sys.stdout.flush()
        if claimed > LOG_ROOM:
            warnings.warn(f"{name} printed more than the log's {LOG_ROOM} bytes, and the rest is lost", stacklevel=4)
        if trapped:
            raise fault


def _instructions(data: bytes) -> Iterator[tuple[int, memoryview]]:
    """The opcode and operands of each instruction of a SPIR-V module."""
    words = memoryview(data).cast("I")
    position = 5  # after the header
    while position < len(words):
        count, opcode = divmod(words[position], 1 << 16)
        yield opcode, words[position + 1 : position + count]
        position += count


def _declares(data: bytes, capability: int) -> bool:
    return any(opcode == CAPABILITY and operands[0] == capability for opcode, operands in _instructions(data))


def _cooperating_kernels(data: bytes) -> set[str]:
    """The symbols of the kernels that have a warp operation. One is always inlined into its kernel."""
    symbols = {}
    constants = {}
    found = set()
    function = 0
    for opcode, operands in _instructions(data):
        if opcode == ENTRY_POINT:
            symbols[operands[1]] = bytes(operands[2:]).partition(b"\0")[0].decode()
        elif opcode == CONSTANT:
            constants[operands[1]] = operands[2]
        elif opcode == FUNCTION:
            function = operands[1]
        elif opcode in (BALLOT, SHUFFLE) or (opcode == BARRIER and constants.get(operands[0]) == SUBGROUP):
            found.add(symbols[function])
    return found


def _records(data: bytes) -> Iterator[tuple[bool, bytes]]:
    """For each record of the log, whether it reports a trap, and its text."""
    start = 0
    while control := int.from_bytes(data[start : start + 4], "little"):
        yield bool(control & TO_ERROR), _format(data[start + HEADING : start + (control >> 2)])
        start += control >> 2


def _format(record: bytes) -> bytes:
    """The text of a record. Strings are stored in line, so `string` reads at the current word and needs no address."""
    position = 0

    def words() -> Iterator[int]:
        nonlocal position
        while (position := position + 8) < len(record):
            yield int.from_bytes(record[position : position + 8], "little")

    def string(_: int) -> bytes:
        nonlocal position
        text = record[position:].partition(b"\0")[0]
        position += len(text) // 8 * 8
        return text

    return format_text(string(0), words(), string)


def _fault(name: str, report: bytes) -> KernelFault:
    numbers, file, condition = report.split(b"\n", 2)
    *position, line = map(int, numbers.split())
    return reported_trap(name, position, line, file, condition)
