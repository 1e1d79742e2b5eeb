"""A bounds-checked address space made of NumPy arrays, accessed by all the lanes of a warp at once."""

import bisect

import numpy as np

from tests.emulators import EmulatorError

JUNK = 0xCD  # what memory holds before it is written, so that a missing initialisation shows


def junk(size, alignment=256):
    """`size` uninitialised bytes whose host address is a multiple of `alignment`."""
    block = np.full(size + alignment, JUNK, np.uint8)
    start = -block.ctypes.data % alignment
    return block[start : start + size]


class Memory:
    """Only the bytes of mapped arrays exist. An access must lie within one of them."""

    def __init__(self, name="global"):
        self.name = name
        self._starts = []
        self._regions = []  # in order of address; none contains another, so their ends ascend too

    def map(self, array, address=None):
        """Makes `array` addressable, by default where it lies on the host, and returns that address."""
        if not (array.flags.c_contiguous or array.flags.f_contiguous):
            raise EmulatorError("an array must be contiguous")
        start = array.ctypes.data if address is None else address
        if not self.contains(start, array.nbytes):
            first = last = bisect.bisect_left(self._starts, start)
            while last < len(self._starts) and self._starts[last] + self._regions[last].size <= start + array.nbytes:
                last += 1
            self._starts[first:last] = [start]
            self._regions[first:last] = [np.asarray(array).ravel("K").view(np.uint8)]
        return start

    def copy(self):
        """A memory of the same arrays, to which more can be mapped without affecting this one."""
        other = Memory(self.name)
        other._starts, other._regions = self._starts.copy(), self._regions.copy()
        return other

    def contains(self, address, size=1):
        index = bisect.bisect_right(self._starts, address) - 1
        return index >= 0 and address + size <= self._starts[index] + self._regions[index].size

    def view(self, address, size):
        """The `size` bytes at `address`, not copied."""
        if not self.contains(address, size):
            raise EmulatorError(f"out-of-bounds access to {size} bytes of {self.name} memory at {address:#x}")
        region, start = self._region(address)
        return region[address - start : address - start + size]

    def string(self, address):
        """The bytes from `address` up to the next NUL."""
        text = bytearray()
        while byte := self.view(address + len(text), 1)[0]:
            text.append(byte)
        return bytes(text)

    def load(self, addresses, size):
        """A row of `size` bytes for each of `addresses`."""
        rows = np.empty((len(addresses), size), np.uint8)
        for lanes, region, indices in self._split(addresses, size):
            rows[lanes] = region[indices]
        return rows

    def store(self, addresses, rows):
        """Writes the bytes of `rows[i]`, an element or a row of any type, at `addresses[i]`. The last lane wins."""
        if len(addresses):
            rows = np.ascontiguousarray(rows).reshape(len(addresses), -1).view(np.uint8)
            for lanes, region, indices in self._split(addresses, rows.shape[1]):
                if not region.flags.writeable:
                    raise EmulatorError(f"store to read-only {self.name} memory at {int(addresses[lanes][0]):#x}")
                region[indices] = rows[lanes]

    def _region(self, address):
        index = bisect.bisect_right(self._starts, address) - 1
        return self._regions[index], self._starts[index]

    def _split(self, addresses, size):
        """Yields the lanes that fall in each region, the region, and the index of each of their bytes in it."""
        lanes = np.arange(len(addresses))
        while len(lanes):
            wanted = addresses[lanes]
            lowest = int(wanted.min())
            self.view(lowest, size)
            region, start = self._region(lowest)
            inside = wanted <= start + region.size - size
            yield lanes[inside], region, (wanted[inside].astype(np.int64) - start)[:, None] + np.arange(size)
            lanes = lanes[~inside]
