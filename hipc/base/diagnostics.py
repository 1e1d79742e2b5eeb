"""Errors and warnings as data. `hipc.command.rendering` draws them on a terminal."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from hipc.base.source import Token

MAX_MACRO_NOTES = 6
MAX_ERRORS = 20


class Diagnostic(NamedTuple):
    severity: str  # "error", "warning" or "note"
    message: str
    file: str
    line: int = 1
    column: int = 1
    source_line: str = ""
    length: int = 1
    notes: tuple[Diagnostic, ...] = ()

    @property
    def heading(self) -> str:
        return printable(f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}")

    @property
    def excerpt(self) -> tuple[str, str]:
        """The source line, cut to a window around the column, and the caret line that goes under it."""
        start = max(0, self.column - 101)
        before = self.source_line[start : self.column - 1]
        after = self.source_line[self.column - 1 :][:100]
        indent = _columns(printable(before.expandtabs(4)))
        end = _columns(printable((before + after[: self.length]).expandtabs(4)))
        return printable((before + after).expandtabs(4)), " " * indent + "^" + "~" * (end - indent - 1)

    def __str__(self) -> str:
        excerpt = [f"  {line}" for line in self.excerpt] if self.source_line else []
        return "\n".join([self.heading, *excerpt, *map(str, self.notes)])


class HostFailure(Exception):
    """The host's compiler or linker failed, and has said why."""


class CompileError(Exception):
    """The source cannot be compiled. `diagnostics` holds the errors and any warnings."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class SourceError(Exception):
    """One fault, as every phase raises it. It is cheap, because template substitution raises and drops many."""

    def __init__(self, where: Token, message: str, notes: Iterable[tuple[Token, str]] = ()) -> None:
        self.where = where
        self.message = message
        self.notes = list(notes)

    def __str__(self) -> str:
        return str(self.diagnostic())

    def diagnostic(self) -> Diagnostic:
        """A fault inside the device library is reported at the first note that points into the user's code."""
        places = [self.where, *(where for where, _ in self.notes)]
        where = next((place for place in places if not place.site.source.in_library), self.where)
        notes = self.notes if where is self.where else [note for note in self.notes if note[0] is not where]
        return diagnose("error", where, self.message, notes)


class FatalError(SourceError):
    """A limit was passed or a feature is refused. Template substitution must not mistake that for a mismatch."""


def unsupported(where: Token, feature: str) -> FatalError:
    return FatalError(where, f"hipc does not support {feature}")


def diagnose(severity: str, where: Token, message: str, notes: Iterable[tuple[Token, str]] = ()) -> Diagnostic:
    """Locate a message, with notes for the macros and includes that led to its place."""
    trail = []
    token = where
    while token.expansion:
        if not token.source.in_library:
            trail.append(_locate("note", token, f"expanded from macro '{token.expansion.text}'"))
        token = token.expansion
    trail = trail[::-1][-MAX_MACRO_NOTES:]
    trail += [_locate("note", place.site, text) for place, text in notes]
    while includer := token.source.included_from:
        trail.append(_locate("note", includer.site, f"'{token.source.name}' is included here"))
        token = includer.site
    return _locate(severity, where.site, message)._replace(notes=tuple(trail))


def _locate(severity: str, token: Token, message: str) -> Diagnostic:
    source = token.source
    line, column = source.position(token.offset)
    return Diagnostic(severity, message, source.name, line, column, source.line_at(token.offset), len(token.text))


def _columns(text: str) -> int:
    """How many columns a terminal takes to draw the text."""
    from unicodedata import combining, east_asian_width

    columns = 0
    for character in text:
        if not combining(character):
            columns += 2 if east_asian_width(character) in ("W", "F") else 1
    return columns


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def counted(count: int, noun: str) -> str:
    """For example "1 byte" or "4 bytes"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
