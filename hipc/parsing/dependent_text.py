"""The preprocessor's dependences, as places in the run of tokens that is parsed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from hipc.parsing.spans import Run, Span
from hipc.preprocessor.dependence import Cause, Dependence, Tracker


class Stretch(NamedTuple):
    """The tokens that one of the preprocessor's dependences produced."""

    dependence: Dependence
    cause: Cause
    span: Span  # empty if all its text was skipped

    def touches(self, span: Span) -> bool:
        return span.run is self.span.run and self.span.start < span.end and span.start < self.span.end


class DependentText:
    def __init__(self, run: Run, tracker: Tracker) -> None:
        self.run = run
        self.tracker = tracker

    def stretches(self, matters: Callable[[Cause], object]) -> Iterator[Stretch]:
        for each in self.tracker.dependences:
            if cause := next(filter(matters, each.causes), None):
                yield Stretch(each, cause, Span(self.run, self._index(each.start), self._index(each.end)))

    def _index(self, position: int) -> int:
        """The index in the run of a position in the preprocessor's output. A run drops or doubles some tokens."""
        output = self.tracker.output
        for at in range(min(position, len(output)) - 1, -1, -1):
            if output[at] in self._indices:
                return self._indices[output[at]] + 1
        return 0

    @cached_property
    def _indices(self) -> dict[object, int]:
        return {token: index for index, token in enumerate(self.run.tokens)}
