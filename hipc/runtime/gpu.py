"""What launching on AMD and NVIDIA GPUs has in common: loading, copying arrays in and out, and packing arguments."""

from __future__ import annotations

import ctypes
import struct
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from ctypes import byref, c_size_t, c_void_p

from hipc.abi.signatures import Kernel
from hipc.binary import Binary
from hipc.runtime.addresses import known_arrays
from hipc.runtime.copies import ALIGNMENT, Copies
from hipc.runtime.device import Argument
from hipc.runtime.device_arrays import DeviceArray
from hipc.runtime.drivers import Driver
from hipc.runtime.errors import Index, LaunchError
from hipc.runtime.layouts import holds_pointer
from hipc.runtime.separate_memory import SeparateMemory
from hipc.runtime.textures import Image

# The keys of a launch's `extra` list.
BUFFER_POINTER = 1
BUFFER_SIZE = 2

Activation = Callable[[], AbstractContextManager[None]]


class Entry:
    """What all launches of one kernel use. The driver copies the buffer of arguments before a launch returns."""

    def __init__(self, kernel: Kernel, function: int, end_of_extra: int) -> None:
        self.function = function
        self.lock = threading.Lock()  # guards the buffer and `shared_allowed`
        self.shared_allowed = 0
        layouts = [parameter.layout for parameter in kernel.parameters]
        self.has_inner_pointers = any(layout.kind != "pointer" and holds_pointer(layout) for layout in layouts)
        fields, end = [], 0
        for _, offset, layout in kernel.parameters:
            fields.append(f"{offset - end}x{layout.size}s")
            end = offset + layout.size
        self.format = struct.Struct("".join(fields))
        self.buffer, self.size = ctypes.create_string_buffer(end), c_size_t(end)
        keyed = BUFFER_POINTER, ctypes.addressof(self.buffer), BUFFER_SIZE, ctypes.addressof(self.size), end_of_extra
        self.extra = (c_void_p * len(keyed))(*keyed) if layouts else None
        starts = [ctypes.addressof(self.buffer) + parameter.offset for parameter in kernel.parameters]
        self.each = (c_void_p * len(starts))(*starts)  # a cooperative launch takes the address of each argument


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
        self.entries: dict[str, Entry] = {}
        self.streamed = threading.Event()  # set once any launch may have been left running
        weakref.finalize(self, _unload, driver, active, self.handle, self.streamed).atexit = False

    def is_current(self) -> bool:
        """Whether `active()` would change nothing. Asking costs less than entering it."""
        raise NotImplementedError

    def allow_shared(self, function: int, shared_mem: int) -> None:
        """Let a kernel have more dynamic shared memory than it has had so far."""

    def launch_cooperatively(
        self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int
    ) -> None:
        self.launch(symbol, grid, block, arguments, shared_mem, cooperative=True)

    def launch(
        self,
        symbol: str,
        grid: Index,
        block: Index,
        arguments: Sequence[Argument],
        shared_mem: int,
        cooperative: bool = False,
    ) -> None:
        with self.active():
            entry = self.entry(symbol)
            values = None if self.pointer_variables else self.without_copies(symbol, entry, arguments)
            if values is not None:
                self.synchronize()  # another library's stream may still be writing an array
                self.start(entry, grid, block, values, shared_mem, 0, cooperative)
                self.synchronize()
                return
            self.wait_for_streams()
            with self.copied(symbol, arguments) as values:
                self.start(entry, grid, block, values, shared_mem, 0, cooperative)
                self.synchronize()

    def enqueue(
        self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int, stream: int
    ) -> None:
        entry = self.entries.get(symbol) or self.entry(symbol)
        values = self.without_copies(symbol, entry, arguments)
        if values is None:
            raise LaunchError(
                f"{self.kernels[symbol].name}: with a stream, every array must be on the GPU, "
                "since one on the host could not be copied back"
            )
        if not self.streamed.is_set():
            self.streamed.set()
        if self.is_current():
            self.start(entry, grid, block, values, shared_mem, stream)
        else:
            with self.active():
                self.start(entry, grid, block, values, shared_mem, stream)

    def entry(self, symbol: str) -> Entry:
        if symbol not in self.entries:
            with self.active():
                function = self.driver.get("find_kernel", self.handle, symbol.encode())
            self.entries.setdefault(symbol, Entry(self.kernels[symbol], function, self.end_of_extra))
        return self.entries[symbol]

    def without_copies(self, symbol: str, entry: Entry, arguments: Sequence[Argument]) -> list[bytes] | None:
        """The arguments as the device takes them, or None if the launch reaches an array on the host."""
        values = []
        for argument in arguments:
            if type(argument) is DeviceArray:
                values.append(argument.address.to_bytes(8, "little"))
            elif isinstance(argument, bytes):
                values.append(argument)
            else:
                return None
        if (entry.has_inner_pointers or self.written) and known_arrays([*arguments, *self.written.values()]):
            variables = [(data, self.pointer_variables[name]) for name, data in self.written.items()]
            if Copies(self.kernels[symbol], arguments, variables, [*self.written.values()]).spans:
                return None
        return values

    def start(
        self,
        entry: Entry,
        grid: Index,
        block: Index,
        values: list[bytes],
        shared_mem: int,
        stream: int,
        cooperative: bool = False,
    ) -> None:
        with entry.lock:
            if shared_mem > entry.shared_allowed:
                self.allow_shared(entry.function, shared_mem)
                entry.shared_allowed = shared_mem
            entry.format.pack_into(entry.buffer, 0, *values)
            if cooperative:
                self.driver.call("launch_cooperatively", entry.function, *grid, *block, shared_mem, stream, entry.each)
            else:
                self.driver.call("launch", entry.function, *grid, *block, shared_mem, stream, None, entry.extra)

    def wait_for_streams(self) -> None:
        """A copy or a launch on the default stream does not wait for a stream that was made non-blocking."""
        if self.streamed.is_set():
            self.synchronize()

    def allocator(self, copies: Copies, cleanup: ExitStack) -> Callable[[int], int]:
        def allocate(size: int) -> int:
            allocation = self.driver.get("allocate", size)
            cleanup.callback(self.driver.functions["free"], allocation)
            return allocation

        return allocate

    def create_object(self, image: Image, cleanup: ExitStack) -> int:
        """For the software sampler, in one allocation: the descriptor, and then the texels."""
        cleanup.enter_context(self.active())
        array = image.array
        handle = self.driver.get("allocate", ALIGNMENT + array.nbytes)
        cleanup.callback(self.driver.functions["free"], handle)
        texels = handle + ALIGNMENT
        descriptor = image.descriptor(texels)
        self.driver.call("copy_in", handle, descriptor, len(descriptor))
        self.copy_in(texels, array.ctypes.data, array.nbytes)

        def copy_back(error: object, *_: object) -> None:
            if error is None:
                self.copy_out(array.ctypes.data, texels, array.nbytes)

        if image.is_written:
            cleanup.push(copy_back)
        return handle

    def copy_in(self, destination: int, source: int, size: int) -> None:
        self.driver.call("copy_in", destination, source, size)

    def copy_out(self, destination: int, source: int, size: int) -> None:
        self.driver.call("copy_out", destination, source, size)

    def synchronize(self) -> None:
        self.driver.call("synchronize")

    def read(self, symbol: str, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        with self.active(), self.lock:
            self.wait_for_streams()
            self.driver.call("copy_out", data, self.address(symbol), size)
        return data.raw

    def store(self, symbol: str, data: bytes) -> None:
        with self.active():
            self.wait_for_streams()
            self.driver.call("copy_in", self.address(symbol), data, len(data))
            self.synchronize()  # the copy may only have been staged, and a launch on a stream would overtake it

    def address(self, symbol: str) -> int:
        return self.driver.get("find_variable", byref(c_size_t()), self.handle, symbol.encode())


def _unload(driver: Driver, active: Activation, handle: int, streamed: threading.Event) -> None:
    with active():
        if streamed.is_set():
            driver.functions["synchronize"]()
        driver.functions["unload"](handle)  # unchecked: after a fault, every call fails
