"""Launching on an AMD GPU, through HIP's module API."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_int
from functools import partial
from threading import Lock

from hipc.backend import elf
from hipc.binary import Binary
from hipc.isel.amdgpu.faults import RECORD, STACK_OVERFLOW, SYMBOL, TRAP
from hipc.runtime.device import Argument, Device
from hipc.runtime.device_arrays import ROCM
from hipc.runtime.drivers import HipDriver
from hipc.runtime.errors import Index, KernelFault
from hipc.runtime.formatting import reported_trap
from hipc.runtime.gpu import GpuDevice

WATCHING = (1).to_bytes(4, "little")


class RocmDevice(GpuDevice):
    """On the calling thread's current GPU."""

    end_of_extra = 3

    def __init__(self, binary: Binary) -> None:
        driver = HipDriver()
        device = driver.get("current_device", result=c_int)
        self.number = device
        self.memory = (ROCM, device)
        self.shared_limit = binary.configuration.target.static_shared_limit
        super().__init__(binary, driver, partial(_current, driver, device))
        self.faults = FaultRecord(binary, self)

    def is_current(self) -> bool:
        return self.driver.get("current_device", result=c_int) == self.number

    def enqueue(
        self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int, stream: int
    ) -> None:
        with self.faults.lock:
            self.faults.stop_watching()
            super().enqueue(symbol, grid, block, arguments, shared_mem, stream)

    def launch(
        self,
        symbol: str,
        grid: Index,
        block: Index,
        arguments: Sequence[Argument],
        shared_mem: int,
        cooperative: bool = False,
    ) -> None:
        with self.faults.watching(symbol):
            super().launch(symbol, grid, block, arguments, shared_mem, cooperative)


class FaultRecord:
    """The host's side of `hipc.isel.amdgpu.faults`. A module whose kernels cannot fail has no record."""

    def __init__(self, binary: Binary, device: Device) -> None:
        self.binary = binary
        self.device = device
        self.lock = Lock()
        symbols = elf.read(binary.data).symbols
        self.address = next((symbol.value for symbol in symbols if symbol.name == SYMBOL.encode()), None)
        self.is_watched = False
        if self.address is not None:
            self.clear()

    def clear(self) -> None:
        self.device.write(SYMBOL, WATCHING.ljust(RECORD.size, b"\0"))
        self.is_watched = True

    def stop_watching(self) -> None:
        """Nobody reads the record after a launch on a stream, so its kernel must trap as under any other host."""
        if self.is_watched:
            self.device.write(SYMBOL, bytes(RECORD.size))
            self.is_watched = False

    @contextmanager
    def watching(self, symbol: str) -> Iterator[None]:
        """Raise the fault of the launch that is made inside. Launches take turns, since they share the record."""
        if self.address is None:
            yield
            return
        with self.lock:
            if not self.is_watched:
                self.clear()
            yield
            _, cause, line, *position, file, condition = RECORD.unpack(self.device.read(SYMBOL, RECORD.size))
            if not cause:
                return
            self.clear()
        name = next(kernel.name for kernel in self.binary.kernels if kernel.symbol == symbol)
        if cause == STACK_OVERFLOW:
            raise KernelFault(f"trap: stack overflow\n  in {name}")
        if cause == TRAP:
            raise reported_trap(name, position, line, b"", b"")
        raise reported_trap(name, position, line, self.text(self.address + file), self.text(self.address + condition))

    def text(self, address: int) -> bytes:
        """The string at an address of the code object."""
        data = self.binary.data
        *_, table, _, _, _, _, count, _, _, _ = elf.HEADER.unpack_from(data)
        for _, _, offset, start, _, size, _, _ in elf.SEGMENT.iter_unpack(data[table:][: count * elf.SEGMENT.size]):
            if start <= address < start + size:
                return data[offset + address - start : offset + size].partition(b"\0")[0]
        return b"?"  # the string is no constant: the kernel built it at run time


@contextmanager
def _current(driver: HipDriver, device: int) -> Iterator[None]:
    previous = driver.get("current_device", result=c_int)
    driver.call("select_device", device)
    try:
        yield
    finally:
        driver.call("select_device", previous)
