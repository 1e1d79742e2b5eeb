"""A CPU binary, linked into this process."""

from __future__ import annotations

import ctypes
import json
import sys
from collections.abc import Sequence
from functools import cache

from llvmlite import binding as llvm

from hipc.binary import Binary
from hipc.isel.cpu_abi import PREFIX, TABLES, Object, Site, Tables
from hipc.runtime.errors import LaunchError


@cache
def _initialize() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "linux":  # for 128-bit division. llvmlite depends on it, but does not make its symbols global
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)


class Library:
    """An object file for this machine. Its code stays mapped as long as this lives."""

    def __init__(self, data: bytes, symbols: Sequence[str]) -> None:
        _initialize()
        builder = llvm.JITLibraryBuilder().add_object_img(data).add_current_process()
        for symbol in symbols:
            builder.export_symbol(symbol)
        # A linker of its own, because one never forgets a library.
        self._linker = llvm.create_lljit_compiler(suppress_errors=True)
        try:
            self._library = builder.link(self._linker, "kernels")
        except RuntimeError as error:
            raise LaunchError(f"the binary cannot be linked into this process: {error}") from None
        self.addresses: dict[str, int] = {symbol: self._library[symbol] for symbol in symbols}


class Program(Library):
    def __init__(self, binary: Binary) -> None:
        symbols = [PREFIX + entity.symbol for entities in (binary.kernels, binary.variables) for entity in entities]
        super().__init__(binary.data, [TABLES, *symbols])
        self.binary = binary
        self.tables: Tables = json.loads(ctypes.string_at(self.addresses[TABLES]))

    def address(self, symbol: str) -> int:
        return self.addresses[PREFIX + symbol]

    def site(self, number: int) -> Site:
        return Site(*self.tables["sites"][number])

    def object(self, number: int) -> Object:
        return Object(*self.tables["objects"][number])
