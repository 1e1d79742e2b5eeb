"""Arrays that a kernel reaches through an address in memory, rather than through a pointer parameter."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hipc.abi.signatures import Layout
from hipc.runtime.device import Array
from hipc.runtime.device_arrays import device_array
from hipc.runtime.errors import Mismatch
from hipc.runtime.layouts import Dtype
from hipc.runtime.tensors import is_tensor, tensor_memory


class Known(NamedTuple):
    """An array on the host whose address a kernel may hold."""

    start: int
    size: int
    writeable: bool
    dtype: Dtype
    owner: Array  # keeps the memory alive
    element: Layout | None = None  # what the kernel takes it to hold, if a declaration says

    @classmethod
    def of(cls, array: Array, element: Layout | None) -> Known:
        return cls(array.ctypes.data, array.nbytes, array.flags.writeable, array.dtype, array, element)

    def view(self) -> Array:
        return np.frombuffer(memoryview((ctypes.c_char * self.size).from_address(self.start)), self.dtype)


Span = tuple[int, int, list[Known]]  # a start and an end, and the arrays that cover them


class Packed(bytes):
    """A value's bytes, and the arrays whose addresses are among them, by the names of their members."""

    arrays: dict[str, Known]
    owners: list[object]  # keep alive the arrays that are on a GPU

    def __new__(cls, data: bytes | bytearray, arrays: dict[str, Known], owners: list[object]) -> Packed:
        packed = super().__new__(cls, data)
        packed.arrays = arrays
        packed.owners = owners
        return packed


# The owner of the memory of each array that `address` was given, by the first four fields of its `Known`.
_owners: weakref.WeakValueDictionary[tuple[int, int, bool, Dtype], Array] = weakref.WeakValueDictionary()


def address(array: Any) -> int:
    """The number that stands for an array in a table of pointers, a record or a variable.

    From now on, and until the array's memory is freed, kernels may follow it: within the array's bounds on the CPU, and
    to a copy on a GPU. An array that is on a GPU already gives its address there.
    """
    if is_tensor(array):
        return _tensor_address(array)
    if not isinstance(array, np.ndarray):
        if not (on_device := device_array(array)):
            raise TypeError(f"address takes a NumPy array, a tensor or an array on a GPU, not {type(array).__name__}")
        if not on_device.contiguous:
            raise ValueError("address takes a C-contiguous array")
        return on_device.address
    if not array.flags.c_contiguous or array.dtype.hasobject:
        raise ValueError("address takes a C-contiguous array of numbers or records")
    owner = array
    while isinstance(owner.base, np.ndarray):  # so that a row or a slice need not be kept
        owner = owner.base
    _owners[array.ctypes.data, array.nbytes, array.flags.writeable, array.dtype] = owner
    return array.ctypes.data


def _tensor_address(tensor: Any) -> int:
    try:
        memory = tensor_memory(tensor)
    except Mismatch as mismatch:
        raise ValueError(f"address {mismatch}") from None
    if not isinstance(memory, np.ndarray):
        return memory.address
    _owners[memory.ctypes.data, memory.nbytes, True, memory.dtype] = tensor.untyped_storage()
    return memory.ctypes.data


def known_arrays(values: Iterable[object]) -> list[Known]:
    """The arrays that were given to `address`, and those that these values hold."""
    references: list[Any] = _owners.valuerefs()  # a snapshot, since another thread may add one
    published = [Known(*each.key, owner=owner) for each in references if (owner := each()) is not None]  # type: ignore[misc]
    return published + [array for value in values if isinstance(value, Packed) for array in value.arrays.values()]


def spans(arrays: Iterable[Known], gap: int) -> list[Span]:
    """Each run of arrays that are less than `gap` bytes apart."""
    found: list[Span] = []
    for array in sorted((array for array in arrays if array.size), key=lambda array: array.start):
        end = array.start + array.size
        if found and array.start < found[-1][1] + gap:
            start, previous_end, members = found[-1]
            members.append(array)
            found[-1] = (start, max(end, previous_end), members)
        else:
            found.append((array.start, end, [array]))
    return found
