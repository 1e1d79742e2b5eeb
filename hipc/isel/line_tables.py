"""The debugging metadata that maps instructions to lines, for profilers and debuggers.

Functions of the device library get none, so that once inlined their code belongs to the line that called them.
"""

from __future__ import annotations

from hipc import ir
from hipc.base.source import SourceFile, Token
from hipc.isel.writer import Writer, quote
from hipc.simt.inlined import inlined_call


class LineTables:
    def __init__(self, writer: Writer, module: ir.Module, kind: str) -> None:
        self.writer = writer
        self.files: dict[SourceFile, str] = {}
        self.names_symbols = kind != "FullDebug"  # a debugger would show a function by its symbol
        self.function: ir.Function | None = None  # the current one, if it has lines
        self.subprograms: dict[ir.Function, str] = {}  # of that function, and of those inlined into it
        self.scopes: dict[tuple[ir.Function, SourceFile], str] = {}
        self.locations: dict[Token, str] = {}
        fields = f'file: {self.file(module.where.source)}, producer: "hipc", isOptimized: true, emissionKind: {kind}'
        self.unit = writer.node(f"distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, {fields})")
        writer.declare(f"!llvm.dbg.cu = !{{{self.unit}}}")
        writer.module_flags += ['i32 2, !"Debug Info Version", i32 3', 'i32 7, !"Dwarf Version", i32 4']

    def file(self, source: SourceFile) -> str:
        if source not in self.files:
            self.files[source] = self.writer.node(f'!DIFile(filename: {quote(source.name)}, directory: "")')
        return self.files[source]

    def enter(self, function: ir.Function) -> str:
        """Start a function, and return what its signature ends with."""
        self.leave()
        if function.where.site.source.in_library:
            return ""
        self.function = function
        self.subprograms[function] = self.subprogram(function)
        self.move_to(function.where)
        return f" !dbg {self.subprograms[function]}"

    def enter_piece(self, function: ir.Function) -> str:
        """As `enter`, for one of several functions that a debugger is to take for this one."""
        suffix = self.enter(function)
        self.move_to_no_line()
        return suffix

    def leave(self) -> None:
        self.function, self.subprograms, self.scopes, self.locations = None, {}, {}, {}
        self.writer.location = ""

    def subprogram(self, function: ir.Function) -> str:
        where = function.where.site
        file, (line, _) = self.file(where.source), where.source.position(where.offset)
        names = f"name: {quote(function.name)}"
        if self.names_symbols:
            names += f", linkageName: {quote(function.symbol)}"
        place = f"scope: {file}, file: {file}, line: {line}, scopeLine: {line}, unit: {self.unit}"
        kind = "type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized"
        return self.writer.node(f"distinct !DISubprogram({names}, {place}, {kind})")

    def move_to(self, where: Token) -> None:
        """Attribute the instructions that follow to this place."""
        if self.function and not where.site.source.in_library:
            self.writer.location = f", !dbg {self.location(where)}"

    def move_to_no_line(self) -> None:
        """What follows is the compiler's own code, where no breakpoint belongs."""
        if self.function:
            self.writer.location = f", !dbg !DILocation(line: 0, scope: {self.subprograms[self.function]})"

    def location(self, where: Token) -> str:
        if where not in self.locations:
            call = inlined_call(where)
            while call and call.where.site.source.in_library:
                call = inlined_call(call.where)
            function = call.callee if call else self.function
            assert function
            line, column = where.site.source.position(where.site.offset)
            column = column if column < 2**16 else 0  # LLVM keeps 16 bits, and 0 stands for none
            fields = f"line: {line}, column: {column}, scope: {self.scope(function, where.site.source)}"
            if call:
                fields += f", inlinedAt: {self.location(call.where)}"
            self.locations[where] = self.writer.node(f"!DILocation({fields})")
        return self.locations[where]

    def scope(self, function: ir.Function, source: SourceFile) -> str:
        if function not in self.subprograms:
            self.subprograms[function] = self.subprogram(function)
        if source is function.where.site.source:
            return self.subprograms[function]
        if (function, source) not in self.scopes:
            fields = f"scope: {self.subprograms[function]}, file: {self.file(source)}, discriminator: 0"
            self.scopes[function, source] = self.writer.node(f"!DILexicalBlockFile({fields})")
        return self.scopes[function, source]
