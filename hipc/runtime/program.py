"""A CPU binary, linked into this process."""

from __future__ import annotations

import ctypes
import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache

from llvmlite import binding as llvm

from hipc.abi.cpu import ASK, ENTER, PREFIX, TABLES, Object, Site, Tables
from hipc.base.diagnostics import SourceError
from hipc.binary import Binary
from hipc.runtime.errors import LaunchError

Enter = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


@cache
def _initialize() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "linux":  # for 128-bit division. llvmlite depends on it, but does not make its symbols global
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)


class Library:
    """An object file for this machine. Its code stays mapped as long as this lives."""

    def __init__(self, data: bytes, symbols: Sequence[str], imports: Mapping[str, int] | None = None) -> None:
        _initialize()
        builder = llvm.JITLibraryBuilder().add_object_img(data).add_current_process()
        for symbol, address in (imports or {}).items():
            builder.import_symbol(symbol, address)
        for symbol in symbols:
            builder.export_symbol(symbol)
        # A linker of its own, because one never forgets a library.
        self._linker = llvm.create_lljit_compiler(suppress_errors=True)
        try:
            self._library = builder.link(self._linker, "kernels")
        except RuntimeError as error:
            raise LaunchError(f"the binary cannot be linked into this process: {error}") from None
        self.addresses: dict[str, int] = {symbol: self._library[symbol] for symbol in symbols}


def compile_optimized(binary: Binary, symbol: str) -> bytes | None:
    """An object file with a faster copy of one kernel, and without the variables. None if LLVM cannot make it."""
    from hipc.isel.cpu.generator import CpuGenerator  # which a process that only loads a binary may never need

    others = [kernel.symbol for kernel in binary.kernels if kernel.symbol != symbol]
    llvm_ir = binary.compiled.llvm_ir
    try:
        return CpuGenerator(binary.configuration).compile_again(llvm_ir, others, binary.variable_symbols)
    except SourceError:  # the first copy is slower, but it is right
        return None


class Program(Library):
    def __init__(self, binary: Binary, home: Program | None = None) -> None:
        """The variables are those of `home`, if it is given."""
        self.variables = [PREFIX + symbol for symbol in binary.variable_symbols]
        kernels = [PREFIX + each.symbol for each in binary.kernels]
        imports = {each: home.addresses[each] for each in self.variables} if home else {}
        own = [each for each in self.variables if each not in imports]
        super().__init__(binary.data, [TABLES, ENTER, ASK, *own, *kernels], imports)
        self.addresses |= imports
        self.enter = Enter(self.addresses[ENTER])
        self.binary = binary
        self.tables: Tables = json.loads(ctypes.string_at(self.addresses[TABLES]))
        self._copies: list[Library] = []

    def optimize(self, symbol: str) -> int:
        """Compile one kernel again, for speed, and return the address of that copy. It shares the variables."""
        name = PREFIX + symbol
        data = compile_optimized(self.binary, symbol)
        if not data:
            return self.addresses[name]
        copy = Library(data, [name], {each: self.addresses[each] for each in self.variables})
        self._copies.append(copy)
        return copy.addresses[name]

    def address(self, symbol: str) -> int:
        return self.addresses[PREFIX + symbol]

    def site(self, number: int) -> Site:
        return Site(*self.tables["sites"][number])

    def object(self, number: int) -> Object:
        return Object(*self.tables["objects"][number])
