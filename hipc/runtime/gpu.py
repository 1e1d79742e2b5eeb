"""What launching on AMD and NVIDIA GPUs has in common: loading, copying arrays in and out, and packing arguments."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from ctypes import byref, c_size_t, c_void_p

from hipc.binary import Binary
from hipc.runtime.copies import Copies
from hipc.runtime.device import Argument
from hipc.runtime.drivers import Driver
from hipc.runtime.errors import Index
from hipc.runtime.separate_memory import SeparateMemory

# The keys of a launch's `extra` list.
BUFFER_POINTER = 1
BUFFER_SIZE = 2

Activation = Callable[[], AbstractContextManager[None]]


class GpuDevice(SeparateMemory):
    shared_limit: int
    memory: tuple[int, int] | None
    end_of_extra: int

    def __init__(self, binary: Binary, driver: Driver, active: Activation) -> None:
        """Inside `active()`, the calling thread's current GPU is this one."""
        super().__init__(binary)
        self.driver = driver
        self.active = active
        self.image = binary.data  # HIP may read it again when a kernel is first used
        with active():
            self.handle = driver.load(self.image)
        weakref.finalize(self, _unload, driver, active, self.handle).atexit = False

    def prepare(self, function: int, shared_mem: int) -> None:
        """Do whatever the vendor needs before a launch."""

    def launch(self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int) -> None:
        driver = self.driver
        parameters = self.kernels[symbol].parameters
        with self.active(), self.copied(symbol, arguments) as values:
            size = c_size_t(max((offset + layout.size for _, offset, layout in parameters), default=0))
            buffer = ctypes.create_string_buffer(size.value)
            for (_, offset, layout), value in zip(parameters, values, strict=True):
                ctypes.memmove(byref(buffer, offset), value, layout.size)
            keyed = (BUFFER_POINTER, ctypes.addressof(buffer), BUFFER_SIZE, ctypes.addressof(size), self.end_of_extra)
            extra = (c_void_p * len(keyed))(*keyed) if parameters else None
            function = driver.get("find_kernel", self.handle, symbol.encode())
            self.prepare(function, shared_mem)
            driver.call("launch", function, *grid, *block, shared_mem, None, None, extra)
            driver.call("synchronize")

    def allocator(self, copies: Copies, cleanup: ExitStack) -> Callable[[int], int]:
        def allocate(size: int) -> int:
            allocation = self.driver.get("allocate", size)
            cleanup.callback(self.driver.functions["free"], allocation)
            return allocation

        return allocate

    def copy_in(self, destination: int, source: int, size: int) -> None:
        self.driver.call("copy_in", destination, source, size)

    def copy_out(self, destination: int, source: int, size: int) -> None:
        self.driver.call("copy_out", destination, source, size)

    def synchronize(self) -> None:
        self.driver.call("synchronize")

    def read(self, symbol: str, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        with self.active(), self.lock:
            self.driver.call("copy_out", data, self.address(symbol), size)
        return data.raw

    def store(self, symbol: str, data: bytes) -> None:
        with self.active():
            self.driver.call("copy_in", self.address(symbol), data, len(data))

    def address(self, symbol: str) -> int:
        return self.driver.get("find_variable", byref(c_size_t()), self.handle, symbol.encode())


def _unload(driver: Driver, active: Activation, handle: int) -> None:
    with active():
        driver.functions["unload"](handle)  # unchecked: after a fault, every call fails
