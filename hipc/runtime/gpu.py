"""What launching on AMD and NVIDIA GPUs has in common: loading, copying arrays in and out, and packing arguments."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from ctypes import byref, c_size_t, c_void_p

import numpy as np

from hipc.binary import Binary
from hipc.runtime.device import Argument, Array, overlapping_spans
from hipc.runtime.device_arrays import DeviceArray
from hipc.runtime.drivers import Driver
from hipc.runtime.errors import Index

ALIGNMENT = 256  # of the drivers' allocations
BUFFER_POINTER, BUFFER_SIZE = 1, 2  # the keys of a launch's `extra` list

Activation = Callable[[], AbstractContextManager[None]]


class GpuDevice:
    shared_limit: int
    memory: tuple[int, int] | None
    end_of_extra: int

    def __init__(self, binary: Binary, driver: Driver, active: Activation) -> None:
        """Inside `active()`, the calling thread's current GPU is this one."""
        self.driver = driver
        self.active = active
        self.kernels = {kernel.symbol: kernel for kernel in binary.kernels}
        self.image = binary.data  # HIP may read it again when a kernel is first used
        with active():
            self.handle = driver.load(self.image)
        weakref.finalize(self, _unload, driver, active, self.handle).atexit = False

    def prepare(self, function: int, shared_mem: int) -> None:
        """Do whatever the vendor needs before a launch."""

    def launch(self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int) -> None:
        driver, parameters = self.driver, self.kernels[symbol].parameters
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        with self.active(), self.copies(arrays) as addresses:
            size = c_size_t(max((offset + layout.size for _, offset, layout in parameters), default=0))
            buffer = ctypes.create_string_buffer(size.value)
            for (_, offset, layout), argument in zip(parameters, arguments, strict=True):
                if not isinstance(argument, bytes):
                    address = argument.address if isinstance(argument, DeviceArray) else addresses.get(id(argument), 0)
                    argument = address.to_bytes(layout.size, "little")
                ctypes.memmove(byref(buffer, offset), argument, layout.size)
            keyed = (BUFFER_POINTER, ctypes.addressof(buffer), BUFFER_SIZE, ctypes.addressof(size), self.end_of_extra)
            extra = (c_void_p * len(keyed))(*keyed) if parameters else None
            function = driver.get("find_kernel", self.handle, symbol.encode())
            self.prepare(function, shared_mem)
            if any(isinstance(argument, DeviceArray) for argument in arguments):
                driver.call("synchronize")  # another library's stream may still be writing it
            driver.call("launch", function, *grid, *block, shared_mem, None, None, extra)
            driver.call("synchronize")

    @contextmanager
    def copies(self, arrays: list[Array]) -> Iterator[dict[int, int]]:
        """The GPU's address for each array, by `id`. Arrays that overlap here overlap there."""
        addresses = {}
        with ExitStack() as allocations:
            for start, end, members in overlapping_spans(arrays):
                skew = start % ALIGNMENT  # each array keeps the alignment that it has here
                allocation = self.driver.get("allocate", skew + end - start)
                allocations.callback(self.driver.functions["free"], allocation)
                self.driver.call("copy_in", allocation + skew, start, end - start)
                addresses.update({id(array): allocation + skew + array.ctypes.data - start for array in members})
            yield addresses
            for array in arrays:
                if array.flags.writeable and array.nbytes:
                    self.driver.call("copy_out", array.ctypes.data, addresses[id(array)], array.nbytes)

    def read(self, symbol: str, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        with self.active():
            self.driver.call("copy_out", data, self.address(symbol), size)
        return data.raw

    def write(self, symbol: str, data: bytes) -> None:
        with self.active():
            self.driver.call("copy_in", self.address(symbol), data, len(data))

    def address(self, symbol: str) -> int:
        return self.driver.get("find_variable", byref(c_size_t()), self.handle, symbol.encode())


def _unload(driver: Driver, active: Activation, handle: int) -> None:
    with active():
        driver.functions["unload"](handle)  # unchecked: after a fault, every call fails
