"""The place of inlined code, which remembers the calls that led to it, for the checker's reports and for debuggers."""

from __future__ import annotations

from typing import NamedTuple

from hipc import ir
from hipc.base.source import Token


class InlinedCall(NamedTuple):
    callee: ir.Function
    where: Token  # which may itself be `Inlined`


class Inlined(Token):
    """`call` is None for a place in the function that everything else was inlined into.

    The code of a library function takes the place of its call. All of it shares one token, which `is_library`.
    """

    __slots__ = ("call", "is_library")

    def __init__(self, where: Token, call: InlinedCall | None, is_library: bool) -> None:
        super().__init__(where.kind, where.text, where.source, where.offset, where.spaced, where.expansion)
        self.call = call
        self.is_library = is_library


def inlined_call(where: Token) -> InlinedCall | None:
    return where.call if isinstance(where, Inlined) else None


def is_library_code(where: Token) -> bool:
    return where.site.source.in_library or (isinstance(where, Inlined) and where.is_library)


class Relocation:
    """The places of a function's code, once it is inlined at one call."""

    def __init__(self, call: InlinedCall) -> None:
        self.call = call
        self.library = Inlined(call.where, None, is_library=True)
        self.places: dict[Token, Token] = {}

    def place(self, where: Token) -> Token:
        if where.site.source.in_library:
            return self.library
        if where not in self.places:
            inner = inlined_call(where)
            call = InlinedCall(inner.callee, self.place(inner.where)) if inner else self.call
            self.places[where] = Inlined(where, call, is_library_code(where))
        return self.places[where]
