"""Which of this process's addresses can be read, so that printing a bad string does not crash it."""

from __future__ import annotations

import ctypes
import os
from typing import NamedTuple

MAPS = "/proc/self/maps"
MAX_STRING = 1 << 20


class Mapping(NamedTuple):
    start: int
    end: int


class ProcessMemory:
    """The readable mappings, as they are at the first look-up."""

    def __init__(self) -> None:
        self._mappings: list[Mapping] = []

    def find(self, address: int) -> Mapping | None:
        if not os.path.exists(MAPS):  # then only the null page is known to be bad
            usable = Mapping(1 << 16, 1 << 47)
            return usable if usable.start <= address < usable.end else None
        self._mappings = self._mappings or _read_mappings()
        return next((mapping for mapping in self._mappings if mapping.start <= address < mapping.end), None)

    def whereabouts(self, address: int) -> None:
        """Nothing is known of an address outside the kernel's arrays."""

    def string(self, address: int) -> bytes:
        if not (mapping := self.find(address)):
            return b"(null)" if not address else b"(bad pointer)"
        characters = (ctypes.c_char * min(mapping.end - address, MAX_STRING)).from_address(address)
        return characters.value


def _read_mappings() -> list[Mapping]:
    mappings: list[Mapping] = []
    with open(MAPS, "rb") as file:
        for line in file:
            span, rights = line.split()[:2]
            start, end = (int(bound, 16) for bound in span.split(b"-"))
            if rights.startswith(b"r"):
                if mappings and mappings[-1].end == start:  # a string can span adjacent mappings
                    start = mappings.pop().start
                mappings.append(Mapping(start, end))
    return mappings
