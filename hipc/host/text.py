"""The output of the host's preprocessor: which parts of it are the user's, and edits that keep every line's number."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from hipc.base.diagnostics import CompileError, Diagnostic, SourceError
from hipc.base.source import SourceFile, Token, decode, encode
from hipc.host.toolchain import INCLUDE_FOLDER
from hipc.parsing.spans import Run
from hipc.preprocessor.lexer import Scanner

_LINE_MARKER = re.compile(r'\n# (\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)(?=\n)')
_ENTERS_FILE, _SYSTEM_HEADER = "1", "3"  # a marker's flags
_CUDA_SYNTAX = re.compile(r"__(?:global|device|host|constant)__")

# Where libstdc++'s <cmath> has C++17's special functions, such as `std::cyl_bessel_j`, and a part of each one's name.
_SPECIAL_FUNCTION_FILE = re.compile(r"/c\+\+/.*/(bits/specfun\.h|tr1/\w+\.tcc)$")
_SPECIAL_FUNCTION_STEMS = "airy_ bessel beta ellint expint hermite hyperg laguerre legendre neumann riemann tr1".split()  # noqa: SIM905


class _Stretch(NamedTuple):
    """The text between two line markers."""

    start: int
    end: int
    file: str
    line: int


class HostText:
    def __init__(self, text: str) -> None:
        self.text = "\n" + text
        self._stretches: list[_Stretch] = []
        self._edits: list[tuple[int, int, str]] = []
        self._is_system: dict[str, bool] = {}
        markers = list(_LINE_MARKER.finditer(self.text))
        ends = [marker.start() for marker in markers[1:]] + [len(self.text)]
        for marker, end in zip(markers, ends, strict=True):
            file, flags = _unescaped(marker[2]), marker[3].split()
            # The flag is also set on a system header's macro in the user's file, so it counts only on entry.
            self._is_system.setdefault(file, _ENTERS_FILE in flags and _SYSTEM_HEADER in flags)
            self._stretches.append(_Stretch(marker.end() + 1, end, file, int(marker[1])))

    @property
    def files(self) -> list[str]:
        """Every file that was read, the main one first."""
        return [file for file in self._is_system if not file.startswith("<") and not file.endswith("/")]

    @property
    def user_files(self) -> list[str]:
        """The main file first. hipc's own headers are left out, though `-include` makes them seem the user's."""
        return [file for file in self.files if not self._is_system[file] and not file.startswith(INCLUDE_FOLDER)]

    @cached_property
    def _rewritten_files(self) -> set[str]:
        """The user's own, and those of libraries under `-isystem` that are written in CUDA."""
        in_cuda = {each.file for each in self._stretches if _CUDA_SYNTAX.search(self.text, each.start, each.end)}
        return {*self.user_files, *in_cuda}

    @cached_property
    def run(self) -> Run:
        """The tokens that may need rewriting. A token's offset is its place in `text`."""
        source = SourceFile("<host>", self.text)
        scanner = Scanner(source)
        tokens = [Token(";", ";", source, 0)]
        try:
            for each in self._stretches:
                if each.file in self._rewritten_files and each.start < each.end:
                    tokens += self._without_directives(scanner.tokens(each.start + 1, each.end + 1))
            return Run(tokens)
        except SourceError as error:
            raise self.error(error.where, error.message) from None

    def _without_directives(self, tokens: list[Token]) -> Iterator[Token]:
        resume = 0
        for token in tokens:
            if token.text == "#":
                resume = self.text.find("\n", token.offset)
            if token.offset > resume:
                yield token

    @cached_property
    def _system_text(self) -> str:
        kept = (each for each in self._stretches if each.file not in self._rewritten_files)
        return "\n".join(self.text[each.start : each.end] for each in kept)

    def system_mentions(self, name: str) -> bool:
        """Whether the name is in a header that is not rewritten, as it is if such a header declares it."""
        text, at = self._system_text, -1
        while (at := text.find(name, at + 1)) >= 0:
            before, after = text[at - 1], text[at + len(name) : at + len(name) + 1]
            if not _is_in_word(before) and not _is_in_word(after):
                return True
        return False

    def place(self, token: Token) -> tuple[str, int]:
        """The file and line that a token came from."""
        stretch = self._stretches[bisect_right(self._stretches, token.offset, key=lambda each: each.start) - 1]
        return stretch.file, stretch.line + self.text.count("\n", stretch.start, token.offset)

    def error(self, token: Token, message: str) -> CompileError:
        return CompileError([Diagnostic("error", message, *self.place(token))])

    # ---- Editing, by the indexes of tokens in `run`

    def insert(self, before: int, text: str) -> None:
        start = self._start(before)
        self._edits.append((start, start, text))

    def append(self, after: int, text: str) -> None:
        end = self._end(after)
        self._edits.append((end, end, text))

    def replace(self, start: int, end: int, text: str = "") -> None:
        """An edit that lies inside another is dropped."""
        self._edits.append((self._start(start), self._end(end - 1), text))

    def drop_special_functions(self) -> None:
        """Erase them unless something may use one. They are a quarter of the time that an empty CUDA file takes."""
        files = set(filter(_SPECIAL_FUNCTION_FILE.search, self._is_system)) - self._rewritten_files
        rest = "".join(self.text[each.start : each.end] for each in self._stretches if each.file not in files)
        if not any(stem in rest for stem in _SPECIAL_FUNCTION_STEMS):
            self._edits += [
                (each.start, each.end, "") for each in self._stretches if each.file in files and each.start < each.end
            ]

    def spelling(self, start: int, end: int) -> str:
        """Some tokens, on one line."""
        return " ".join(self.run.tokens[at].text for at in range(start, end) if not self._is_second_half(at))

    def edited(self) -> str:
        pieces, done = [], 1
        # At one place, insertions come first, and then the longest replacement.
        for start, end, text in sorted(self._edits, key=lambda edit: (edit[0], edit[1] > edit[0], -edit[1])):
            if start >= done:
                pieces += [self.text[done:start], text, _blanked(self.text[start:end])]
                done = end
        return "".join([*pieces, self.text[done:]])

    def _is_second_half(self, at: int) -> bool:
        """A run holds each `>>` twice."""
        return self.run.tokens[at] is self.run.tokens[at - 1]

    def _start(self, at: int) -> int:
        offset = self.run.tokens[at].offset
        return offset + 1 if self._is_second_half(at) else offset

    def _end(self, at: int) -> int:
        text = self.run.tokens[at].text
        return self._start(at) + (1 if text == ">>" else len(text))


def _is_in_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _unescaped(name: str) -> str:
    return decode(codecs.escape_decode(encode(name))[0]) if "\\" in name else name


def _blanked(text: str) -> str:
    """Only the line breaks and line markers, and enough spaces to keep the columns of what follows."""
    *lines, last = text.split("\n")
    kept = [line if _LINE_MARKER.match(f"\n{line}\n") else "" for line in lines]
    return "\n".join([*kept, " " * len(last)])
