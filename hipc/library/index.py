"""The index of the device library: for each name, the tokens of its declarations.

The headers in `include/` are preprocessed and outlined once for each dialect, and the result is kept on disk. A
compilation then unpacks only the declarations that it looks up.
"""

from __future__ import annotations

import marshal
import os
import zlib
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

from hipc.base.cache import cached
from hipc.base.source import Pragma, SourceFile, Token
from hipc.model.symbols import Index
from hipc.parsing.outline import Declaration, NamespaceBody, outline
from hipc.parsing.spans import Run, Span
from hipc.targets import Dialect

PACKAGE = os.path.dirname(os.path.dirname(__file__))
FOLDERS = ("core", "math", "std", "cuda", "amd", "matrix", "random", "texture", "third_party")  # of `include/`
_OFFSET_SIZE = 4
_INDEXERS = ("library/index.py", "parsing/outline.py", "parsing/keywords.py")


class Library:
    """The data is a series of marshalled values. The last is the root, and the rest are named by their offsets."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        root, self.out_of_line = self._value(int.from_bytes(data[-_OFFSET_SIZE:]))
        self.root = Index(*root)
        self._files: dict[int, SourceFile] = {}
        self._unpacked: dict[int, Declaration] = {}

    def _value(self, offset: int) -> Any:
        return marshal.loads(self._data[offset:])

    @cached_property
    def names(self) -> set[str]:
        """All that it declares, in any namespace."""
        indexes = [self.root]
        for index in indexes:
            indexes += [Index(*child) for child in index.children.values()]
        return {name for index in indexes for name in index.names}

    @cached_property
    def public_names(self) -> set[str]:
        """What a program may name: the namespaces and all in them, but for hipc's own and the standard library."""
        names, indexes = set(), [self.root]
        for index in indexes:
            children = {name: child for name, child in index.children.items() if name not in ("__hipc", "std")}
            names |= {*index.names, *children}
            indexes += [Index(*child) for child in children.values()]
        return names

    def declaration(self, number: int) -> Declaration:
        if number not in self._unpacked:
            run = Run([self._token(*row) for row in self._value(number)])
            (declaration,) = outline(run.whole)
            assert isinstance(declaration, Declaration)
            self._unpacked[number] = declaration
        return self._unpacked[number]

    def _token(self, kind: str, text: str, file: int, offset: int, words: list[Any] | None) -> Token:
        if file not in self._files:
            name, contents = self._value(file)
            self._files[file] = SourceFile(name, contents, in_library=True)
        token = Token(kind, text, self._files[file], offset)
        return token if words is None else Pragma(token, [self._token(*word) for word in words])


def headers() -> list[str]:
    folders = [os.path.join(PACKAGE, "include", folder) for folder in FOLDERS]
    return sorted(entry.path for folder in folders for entry in os.scandir(folder) if entry.name.endswith(".h"))


@cache
def load(dialect: Dialect) -> Library:
    inputs = [*headers(), *(os.path.join(PACKAGE, name) for name in _INDEXERS)]
    stamp = ascii(
        [(path, status.st_mtime_ns, status.st_size) for path in inputs for status in [os.stat(path)]]
    ).encode()
    return Library(cached(f"library-{dialect}-{zlib.crc32(PACKAGE.encode()):08x}", stamp, lambda: _build(dialect)))


def _build(dialect: Dialect) -> bytes:
    from hipc.preprocessor import preprocess_library

    files: dict[SourceFile, int] = {}
    data = bytearray()
    out_of_line: dict[str, list[tuple[list[str], int]]] = {}

    def append(value: Any) -> int:
        offset = len(data)
        data.extend(marshal.dumps(value))
        return offset

    def pack(declaration: Declaration) -> int:
        tokens = run.tokens[declaration.span.start : declaration.span.end]
        # A run holds each `>>` twice, and will double it again when this is unpacked.
        single = [
            token for token, after in pairwise([*tokens, None]) if token and not (token is after and token.text == ">>")
        ]
        return append(list(map(row, single)))

    def row(token: Token) -> tuple[object, ...]:
        site = token.site
        words = list(map(row, token.words)) if isinstance(token, Pragma) else None
        if site.source not in files:
            files[site.source] = append(("hipc/" + os.path.relpath(site.source.name, PACKAGE), site.source.text))
        return token.kind, token.text, files[site.source], site.offset, words

    def enter(span: Span, index: Index, path: list[str]) -> None:
        for item in outline(span):
            if isinstance(item, NamespaceBody):
                inner = index
                for name in item.path:
                    inner.inlined.extend([name] * (item.inline and name not in inner.inlined))
                    inner = Index(*inner.children.setdefault(name, ({}, [], {}, [], [])))
                inner.head.extend(text for text in item.head.texts if text.startswith('"'))
                enter(item.body, inner, path + item.path)
            elif item.owner_end >= 0:
                out_of_line.setdefault(item.names[0], []).append((path, pack(item)))
            elif {"using", "namespace"} <= item.words:
                index.directives.append(pack(item))
            else:
                number = pack(item)
                for name in set(item.names):
                    index.names.setdefault(name, []).append(number)

    run = Run(preprocess_library(headers(), dialect))
    root = Index({}, [], {}, [], [])
    enter(run.whole, root, [])
    last = append((tuple(root), out_of_line))
    return bytes(data) + last.to_bytes(_OFFSET_SIZE)
