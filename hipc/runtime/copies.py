"""A launch's arrays, copied to a device that has memory of its own.

An array that a pointer in an argument, a variable or another array leads to is copied too. Such pointers are changed
to the copies' addresses for the launch and back after it, so between launches every pointer is the host's.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hipc.abi.signatures import Kernel, Layout
from hipc.runtime.addresses import Known, Span, known_arrays, spans
from hipc.runtime.device import Argument, Array
from hipc.runtime.device_arrays import DeviceArray
from hipc.runtime.layouts import address_offsets, pointer_offsets

ALIGNMENT = 256  # of the drivers' allocations
NOWHERE = np.zeros(0, np.int64)

Copy = Callable[[int, int, int], object]  # a destination, a source and a size


class Move(NamedTuple):
    """Where the bytes from `start` to `end` go."""

    start: int
    end: int
    destination: int


class Copies:
    """The copies for one launch. Arrays that overlap or touch on the host still do on the device."""

    def __init__(
        self,
        kernel: Kernel,
        arguments: Sequence[Argument],
        variables: Sequence[tuple[bytes, Layout]],
        written: Sequence[bytes],
    ) -> None:
        """`variables` has the contents of the variables that hold pointers; `written`, what the host put in them."""
        self.arguments = [(value, each.layout) for value, each in zip(arguments, kernel.parameters, strict=True)]
        given = [Known.of(value, layout.element) for value, layout in self.arguments if isinstance(value, np.ndarray)]
        values = list(variables)
        for value, layout in self.arguments:
            if isinstance(value, bytes) and layout.kind != "pointer":
                values.append((value, layout))
        pointers = [_read(data, _positions(len(data), layout)) for data, layout in values if pointer_offsets(layout)]
        self.has_pointers = bool(pointers) or any(each.element and pointer_offsets(each.element) for each in given)
        if self.has_pointers:
            pointers.append(np.array([array.start for array in given], np.uint64))
            self.spans = _reached(spans(given + known_arrays([*arguments, *written]), gap=1), pointers)
        else:
            self.spans = spans(given, gap=1)
        self.moves: list[Move] = []

    def send(self, allocate: Callable[[int], int], copy_in: Copy) -> list[bytes]:
        """Returns each argument as the device takes it."""
        for start, end, _ in self.spans:
            skew = start % ALIGNMENT  # each array keeps the alignment that it has here
            # The slack keeps two copies from touching, and a 16-bit atomic may touch a whole word.
            self.moves.append(Move(start, end, allocate(skew + end - start + 3) + skew))
        for (start, end, members), move in zip(self.spans, self.moves, strict=True):
            positions = self.positions(start, members)
            if positions.size:
                staged = _translate(bytes(_memory(start, end)), positions, self.moves)
                copy_in(move.destination, np.frombuffer(staged, np.uint8).ctypes.data, end - start)
            else:
                copy_in(move.destination, start, end - start)
        return [self.argument(value, layout) for value, layout in self.arguments]

    def argument(self, value: Argument, layout: Layout) -> bytes:
        if isinstance(value, bytes):
            return self.to_device(value, layout)
        if isinstance(value, DeviceArray):
            return value.address.to_bytes(8, "little")
        start = value.ctypes.data
        moved = (start - move.start + move.destination for move in self.moves if move.start <= start < move.end)
        return next(moved, 0).to_bytes(8, "little")

    def fetch(self, copy_out: Copy) -> None:
        """Copy the writable arrays back to the host."""
        returns = self.moves_back()
        for (start, _, members), move in zip(self.spans, self.moves, strict=True):
            writable = [array for array in members if array.writeable]
            for first, last, arrays in spans(writable, gap=1):
                copy_out(first, move.destination + first - start, last - first)
                if (positions := self.positions(first, arrays)).size:
                    _translate_in_place(_memory(first, last), positions, returns)

    def to_device(self, data: bytes, layout: Layout) -> bytes:
        return _translate(data, _positions(len(data), layout), self.moves) if pointer_offsets(layout) else data

    def to_host(self, data: bytes, layout: Layout) -> bytes:
        return _translate(data, _positions(len(data), layout), self.moves_back())

    def moves_back(self) -> list[Move]:
        return sorted(Move(there, there + end - start, start) for start, end, there in self.moves)

    def positions(self, start: int, arrays: list[Known]) -> Array:
        """Where the pointers in these arrays are, as offsets from `start`."""
        return _span_positions(start, arrays) if self.has_pointers else NOWHERE


def _reached(candidates: list[Span], pointers: list[Array]) -> list[Span]:
    """The spans that these pointers lead to, directly or through each other."""
    bounds = np.array([span[:2] for span in candidates], np.uint64).reshape(-1, 2)
    found: set[int] = set()
    while pointers:
        for index in set(_locate(pointers.pop(), bounds).tolist()) - found - {-1}:
            found.add(index)
            start, end, members = candidates[index]
            pointers.append(_read(_memory(start, end), _span_positions(start, members)))
    return [candidates[index] for index in sorted(found)]


def _locate(pointers: Array, bounds: Array) -> Array:
    """The row of sorted starts and ends that each pointer is in or at the end of, or -1."""
    rows = np.searchsorted(bounds[:, 0], pointers, "right") - 1
    return np.where(pointers <= bounds[rows, 1], rows, -1) if bounds.size else rows


def _positions(size: int, layout: Layout) -> Array:
    """Where the pointers are, in so many bytes of objects of that type."""
    return _repeated(pointer_offsets(layout), layout.size, size)


def _span_positions(start: int, arrays: list[Known]) -> Array:
    found = [NOWHERE]
    for array in arrays:
        if array.element and array.element.size:
            offsets = pointer_offsets(array.element)
            stride = array.element.size
        else:
            offsets = address_offsets(array.dtype)
            stride = array.dtype.itemsize
        if offsets:
            found.append(array.start - start + _repeated(offsets, stride, array.size))
    return np.concatenate(found)


def _repeated(offsets: Sequence[int], stride: int, size: int) -> Array:
    return np.add.outer(np.arange(size // stride) * stride, np.array(offsets, np.int64)).ravel()


def _memory(start: int, end: int) -> Any:
    return (ctypes.c_char * (end - start)).from_address(start)


def _words(data: Any) -> Array:
    """The word that starts at each byte, since a pointer in a packed struct need not be aligned."""
    return np.ndarray(max(len(data) - 7, 0), np.uint64, data, strides=(1,))


def _read(data: Any, positions: Array) -> Array:
    return _words(data)[positions]


def _translate(data: bytes, positions: Array, moves: list[Move]) -> bytes:
    copy = bytearray(data)
    _translate_in_place(copy, positions, moves)
    return bytes(copy)


def _translate_in_place(data: Any, positions: Array, moves: list[Move]) -> None:
    """Make each pointer into moved bytes point to where they went."""
    table = np.array(moves, np.uint64).reshape(-1, 3)
    pointers = _read(data, positions)
    rows = _locate(pointers, table)
    moved = rows >= 0
    _words(data)[positions[moved]] = pointers[moved] - table[rows[moved], 0] + table[rows[moved], 2]
