"""The text that a host's compiler may see and hipc does not, because a macro such as `__CUDA_ARCH__` is defined."""

from __future__ import annotations

import os
from collections.abc import Iterator, Set

from hipc.base.diagnostics import CompileError, SourceError
from hipc.base.source import Token
from hipc.preprocessor.dependence import Dependence, Tracker
from hipc.preprocessor.files import read_source
from hipc.preprocessor.lexer import Scanner


class HostOnlyText:
    """Finds the pieces of that text which may hold any of some words."""

    def __init__(self, tracker: Tracker, words: Set[str]) -> None:
        self.tracker = tracker
        self.words = words
        self.opened: set[str] = set()

    def pieces(self) -> Iterator[tuple[list[Token], str]]:
        """Each with the macro that hides it."""
        for dependence in self.tracker.dependences:
            if cause := next((each for each in dependence.causes if each.differs_on_host), None):
                for piece in self._of(dependence):
                    yield piece, cause.where.text

    def _of(self, dependence: Dependence) -> Iterator[list[Token]]:
        yield list(dependence.skipped_tokens())
        for macro in dependence.skipped_macros:
            yield macro.tokens()
        for scanner, start, end in dependence.skipped_includes:
            yield from self._included(scanner, start, end)
        for argument in dependence.arguments:
            mentions = [token for token in argument if not self.words.isdisjoint(self.tracker.expansions(token.text))]
            if not all(map(self.tracker.reaches_output, mentions)):
                yield argument

    def _included(self, includer: Scanner, start: int, end: int) -> Iterator[list[Token]]:
        """The header of the `#include` whose operand lies there, and those that it includes under any condition."""
        operand = includer.text[start:end].strip()
        for spelling in self.tracker.expansions(operand) if operand.isidentifier() else [operand]:
            closer = {"<": ">", '"': '"'}.get(spelling[:1])
            beside = os.path.dirname(includer.source.name) if closer == '"' else None
            found = self.tracker.search_path.find(spelling[1:].partition(closer)[0], beside) if closer else None
            if found and found.path and (identity := os.path.realpath(found.path)) not in self.opened:
                self.opened.add(identity)
                yield from self._header(found.path)

    def _header(self, path: str) -> Iterator[list[Token]]:
        try:
            scanner = Scanner(read_source(path))
            if any(word in scanner.text for word in self.words):
                yield scanner.tokens(0, len(scanner.text))
            position = 0
            while directive := scanner.next_directive(position):
                opening, position = directive
                if opening["name"] == "include":
                    yield from self._included(scanner, opening.end("name"), position)
        except (CompileError, SourceError):  # then the host's compiler cannot read it either
            return
