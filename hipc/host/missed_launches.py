"""The warnings about launches in host code whose kernels `hipc.host.instances` could not work out.

No launch may go missing in silence. One that cannot be resolved draws a warning at once. One in text that should be
walked, but may never be, is *expected*, and draws a warning at the end if the walk has not come to it.
"""

from __future__ import annotations

from hipc.base.source import Token
from hipc.host.routes import Routes
from hipc.model.symbols import Unit
from hipc.parsing.spans import Run, Span


class MissedLaunches:
    def __init__(self, unit: Unit, routes: Routes, run: Run) -> None:
        self.unit = unit
        self.routes = routes
        self.run = run
        self.expected: dict[int, str] = {}  # uses of leading names, by index, each with why the walk might miss it
        self.visited: set[int] = set()  # the indices that the walk has come to
        self.reported: set[Token] = set()

    def expect(self, span: Span, reason: str) -> None:
        self.expected.update(dict.fromkeys(self.routes.uses(span), reason))

    def report(self, where: Token, reason: str) -> None:
        if where in self.reported:
            return
        self.reported.add(where)
        name = where.text if where.text in self.routes.kernels else "kernel"
        advice = f"name each with --instantiate '{name}<...>'"
        self.unit.warn(where, f"cannot tell which kernels this '{where.text}' instantiates ({reason}); {advice}")

    def report_uses(self, span: Span, reason: str) -> None:
        for at in self.routes.uses(span):
            self.report(self.run.tokens[at], reason)

    def report_unvisited(self) -> None:
        for at in sorted(self.expected.keys() - self.visited):
            self.report(self.run.tokens[at], self.expected[at])
