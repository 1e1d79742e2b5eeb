"""What `hipc.runtime.module` needs of a device. By the time a device is called, everything has been checked."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Protocol

import numpy as np

from hipc.abi.cpu import MAX_SHARED
from hipc.runtime.device_arrays import DeviceArray
from hipc.runtime.errors import Index, LaunchError
from hipc.runtime.textures import Image

Array = np.ndarray[Any, np.dtype[Any]]
Argument = bytes | Array | DeviceArray  # a value's bytes, or the contiguous memory that a pointer points to


class Device(Protocol):
    """One binary, loaded somewhere."""

    shared_limit: int  # bytes for one block, static and dynamic together
    memory: tuple[int, int] | None  # DLPack's type and number for the GPU, if the device takes a `DeviceArray`

    def look_up(self, symbol: str) -> None:
        """Get a kernel ready, before its first launch."""
        return

    def launch(self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int) -> None:
        """Run a kernel to its end, and leave its results in the arrays."""

    def enqueue(
        self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int, stream: int
    ) -> None:
        """Put a launch on a stream, and return at once."""
        raise LaunchError("only a launch on an AMD or NVIDIA GPU takes a stream")

    def launch_cooperatively(
        self, symbol: str, grid: Index, block: Index, arguments: Sequence[Argument], shared_mem: int
    ) -> None:
        """As `launch`, with every block resident at once."""
        raise LaunchError("a cooperative launch needs the CPU, or an AMD or NVIDIA GPU")

    def create_object(self, image: Image, cleanup: ExitStack) -> int | Array:
        """A texture or surface object that lasts until `cleanup` ends: a handle, or a descriptor in this process."""
        raise LaunchError("this device has no textures or surfaces")

    def read(self, symbol: str, size: int) -> bytes:
        """A variable's bytes."""

    def write(self, symbol: str, data: bytes) -> None:
        """Replace a variable's bytes."""


class HostDevice(Device):
    """The base of a device whose memory is this process's own. A subclass adds `launch` and `variable`."""

    shared_limit = MAX_SHARED
    memory: tuple[int, int] | None = None

    def variable(self, symbol: str) -> Array:
        """A writable view of a variable's bytes."""
        raise NotImplementedError

    def create_object(self, image: Image, cleanup: ExitStack) -> int | Array:
        return np.frombuffer(bytearray(image.descriptor(image.array.ctypes.data)), np.uint64)

    def read(self, symbol: str, size: int) -> bytes:
        return self.variable(symbol)[:size].tobytes()

    def write(self, symbol: str, data: bytes) -> None:
        self.variable(symbol)[: len(data)] = np.frombuffer(data, np.uint8)
