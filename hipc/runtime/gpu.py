"""What launching on AMD and NVIDIA GPUs has in common: loading, copying arrays in and out, and packing arguments."""

from __future__ import annotations

import ctypes
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from ctypes import byref, c_size_t, c_void_p
from functools import partial

from hipc.binary import Binary
from hipc.runtime.copies import Copies
from hipc.runtime.device import Argument
from hipc.runtime.device_arrays import DeviceArray
from hipc.runtime.drivers import Driver
from hipc.runtime.errors import Index, KernelFault, LaunchError
from hipc.runtime.layouts import holds_pointer, is_const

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
        self.pointing = {
            symbol: layout for _, symbol, layout in binary.variables if holds_pointer(layout) and not is_const(layout)
        }
        self.written: dict[str, bytes] = {}  # to those variables, with the arrays that they hold
        self.lock = threading.RLock()
        self.image = binary.data  # HIP may read it again when a kernel is first used
        with active():
            self.handle = driver.load(self.image)
        weakref.finalize(self, _unload, driver, active, self.handle).atexit = False

    def prepare(self, function: int, shared_mem: int) -> None:
        """Do whatever the vendor needs before a launch."""

    def launch(self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int) -> None:
        driver, parameters = self.driver, self.kernels[symbol].parameters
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

    @contextmanager
    def copied(self, symbol: str, arguments: Sequence[Argument]) -> Iterator[list[bytes]]:
        """The arguments as the GPU takes them, while their arrays are there."""
        with ExitStack() as cleanup:

            def allocate(size: int) -> int:
                allocation = self.driver.get("allocate", size)
                cleanup.callback(self.driver.functions["free"], allocation)
                return allocation

            if self.pointing:  # their pointers are those of one launch at a time
                cleanup.enter_context(self.lock)
            variables = {name: (self.read(name, layout.size), layout) for name, layout in self.pointing.items()}
            copies = Copies(self.kernels[symbol], arguments, [*variables.values()], [*self.written.values()])
            values = copies.send(allocate, partial(self.driver.call, "copy_in"))
            for name, (data, layout) in variables.items():
                self.upload(name, copies.to_device(data, layout))
            if copies.has_pointers or any(isinstance(argument, DeviceArray) for argument in arguments):
                self.driver.call("synchronize")  # another library's stream may still be writing an array
            try:
                yield values
            except BaseException:
                with suppress(KernelFault, LaunchError):  # after a fault, every call may fail
                    for name, (data, _) in variables.items():
                        self.upload(name, data)
                raise
            copies.fetch(partial(self.driver.call, "copy_out"))
            for name, layout in self.pointing.items():
                self.upload(name, copies.to_host(self.read(name, layout.size), layout))

    def read(self, symbol: str, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        with self.active(), self.lock:
            self.driver.call("copy_out", data, self.address(symbol), size)
        return data.raw

    def write(self, symbol: str, data: bytes) -> None:
        with self.active(), self.lock:
            self.upload(symbol, data)
            if symbol in self.pointing:
                self.written[symbol] = data

    def upload(self, symbol: str, data: bytes) -> None:
        self.driver.call("copy_in", self.address(symbol), data, len(data))

    def address(self, symbol: str) -> int:
        return self.driver.get("find_variable", byref(c_size_t()), self.handle, symbol.encode())


def _unload(driver: Driver, active: Activation, handle: int) -> None:
    with active():
        driver.functions["unload"](handle)  # unchecked: after a fault, every call fails
