"""The base of a device with memory of its own: it brings a launch's arrays there and back, by `hipc.runtime.copies`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from hipc.binary import Binary
from hipc.runtime.copies import Copies
from hipc.runtime.device import Argument, Device
from hipc.runtime.device_arrays import DeviceArray
from hipc.runtime.errors import KernelFault, LaunchError
from hipc.runtime.layouts import holds_pointer, is_const


class SeparateMemory(Device):
    def __init__(self, binary: Binary) -> None:
        self.kernels = {kernel.symbol: kernel for kernel in binary.kernels}
        self.pointer_variables = {
            symbol: layout for _, symbol, layout in binary.variables if holds_pointer(layout) and not is_const(layout)
        }
        self.written: dict[str, bytes] = {}  # what the host last wrote to each, with the arrays that it points to
        self.lock = threading.RLock()

    def allocator(self, copies: Copies, cleanup: ExitStack) -> Callable[[int], int]:
        """A function from a size to a new address, which is good until `cleanup` ends."""
        raise NotImplementedError

    def copy_in(self, destination: int, source: int, size: int) -> None:
        raise NotImplementedError

    def copy_out(self, destination: int, source: int, size: int) -> None:
        raise NotImplementedError

    def synchronize(self) -> None:
        """Wait for other libraries' work, if the device takes their arrays."""

    def read(self, symbol: str, size: int) -> bytes:
        raise NotImplementedError

    def store(self, symbol: str, data: bytes) -> None:
        """Replace a variable's bytes, whatever they mean."""
        raise NotImplementedError

    def write(self, symbol: str, data: bytes) -> None:
        with self.lock:
            self.store(symbol, data)
            if symbol in self.pointer_variables:
                self.written[symbol] = data

    @contextmanager
    def copied(self, symbol: str, arguments: Sequence[Argument]) -> Iterator[list[bytes]]:
        """The arguments as the device takes them, while their arrays are there."""
        with ExitStack() as cleanup:
            if self.pointer_variables:  # the variables can point to the copies of only one launch at a time
                cleanup.enter_context(self.lock)
            variables = {
                name: (self.read(name, layout.size), layout) for name, layout in self.pointer_variables.items()
            }
            copies = Copies(self.kernels[symbol], arguments, [*variables.values()], [*self.written.values()])
            values = copies.send(self.allocator(copies, cleanup), self.copy_in)
            for name, (data, layout) in variables.items():
                self.store(name, copies.to_device(data, layout))
            if copies.has_pointers or any(isinstance(argument, DeviceArray) for argument in arguments):
                self.synchronize()  # another library's stream may still be writing an array
            try:
                yield values
            except BaseException:
                with suppress(KernelFault, LaunchError):  # after a fault, every call may fail
                    for name, (data, _) in variables.items():
                        self.store(name, data)
                raise
            copies.fetch(self.copy_out)
            for name, layout in self.pointer_variables.items():
                self.store(name, copies.to_host(self.read(name, layout.size), layout))
