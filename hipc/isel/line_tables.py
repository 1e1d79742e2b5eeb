"""The debugging metadata that maps instructions to lines, for profilers and debuggers.

Functions of the device library get none, so that once inlined their code belongs to the line that called them.
"""

from __future__ import annotations

from hipc import ir
from hipc.base.source import SourceFile, Token
from hipc.isel.writer import Writer, quote


class LineTables:
    def __init__(self, writer: Writer, module: ir.Module, kind: str) -> None:
        self.writer = writer
        self.files: dict[SourceFile, str] = {}
        self.scopes: dict[SourceFile, str] = {}  # within the current function; empty if that has no lines
        self.locations: dict[Token, str] = {}
        self.subprogram = ""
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
        self.scopes, self.locations = {}, {}
        where = function.where.site
        if where.source.in_library:
            return ""
        file, (line, _) = self.file(where.source), where.source.position(where.offset)
        names = f"name: {quote(function.name)}, linkageName: {quote(function.symbol)}"
        place = f"scope: {file}, file: {file}, line: {line}, scopeLine: {line}, unit: {self.unit}"
        kind = "type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized"
        self.subprogram = self.scopes[where.source] = self.writer.node(
            f"distinct !DISubprogram({names}, {place}, {kind})"
        )
        self.move_to(where)
        return f" !dbg {self.subprogram}"

    def move_to(self, where: Token) -> None:
        """Attribute the instructions that follow to this place."""
        where = where.site
        if not self.scopes or where.source.in_library:
            return
        if where.source not in self.scopes:
            block = f"!DILexicalBlockFile(scope: {self.subprogram}, file: {self.file(where.source)}, discriminator: 0)"
            self.scopes[where.source] = self.writer.node(block)
        if where not in self.locations:
            line, column = where.source.position(where.offset)
            column = column if column < 2**16 else 0  # LLVM keeps 16 bits, and 0 stands for none
            node = self.writer.node(f"!DILocation(line: {line}, column: {column}, scope: {self.scopes[where.source]})")
            self.locations[where] = f", !dbg {node}"
        self.writer.location = self.locations[where]
