"""The LALR(1) tables that Lark makes of `grammar.lark`, and the step of the automaton that they describe.

The tables are kept as plain data, so that Lark itself is imported only to build them. That import would take a fifth of
a small file's compile.
"""

from __future__ import annotations

import marshal
import os
import zlib
from collections.abc import Callable
from functools import cache
from sys import intern
from typing import TYPE_CHECKING, Any

from hipc.base.cache import cached
from hipc.parsing import callbacks
from hipc.parsing.callbacks import Tagged

if TYPE_CHECKING:
    from lark import Lark

GRAMMAR = os.path.join(os.path.dirname(os.path.dirname(__file__)), "grammar.lark")
STARTS = ["expression", "clause", "operand", "typed", "declaration", "declarator", "simple_type", "initializer"]
END = Tagged("$END", None)

# For each symbol that may come next, the state to shift to, or else the complement of the rule to reduce by.
State = dict[str, int]
# A rule's left side and the length of its right. Then its callback, and the places on the right of the callback's
# children, with None for one that is absent; no places stand for the right side as it is. A rule with no callback
# only renames its one child.
Rule = tuple[str, int, Callable[[list[Any]], Any] | None, list[int | None]]


class Automaton:
    """A parse is two stacks, of states and of values, which the caller holds."""

    def __init__(self, data: memoryview) -> None:
        states, rules, starts, ends = marshal.loads(data)
        self.states: list[State] = states
        self.rules: list[Rule] = [
            (symbol, length, getattr(callbacks, name) if name else None, places)
            for symbol, length, name, places in rules
        ]
        self.starts: dict[str, int] = starts
        self.ends: dict[str, int] = ends

    def feed(self, stack: list[int], values: list[Any], tagged: Tagged) -> bool:
        """Reduce as far as this token calls for, and shift it. False if it turns out to have no place."""
        states = self.states
        terminal = tagged.type
        while (action := states[stack[-1]].get(terminal)) is not None:
            if action >= 0:
                stack.append(action)
                values.append(tagged)
                return True
            symbol, length, build, places = self.rules[~action]
            if build:
                children = values[-length:]
                if places:
                    children = _picked(children, places)
                if length > 1:
                    del values[1 - length :], stack[1 - length :]
                values[-1] = build(children)
            stack[-1] = states[stack[-2]][symbol]
        return False


def _picked(right: list[Any], places: list[int | None]) -> list[Any]:
    return [None if place is None else right[place] for place in places]


@cache
def automaton() -> Automaton:
    with open(GRAMMAR, "rb") as grammar, open(__file__, "rb") as builder:
        name = f"tables-{zlib.crc32(os.fsencode(GRAMMAR)):08x}"  # each installation has its own
        return Automaton(cached(name, grammar.read() + builder.read(), _plain_tables))


class _Naming:
    """A transformer whose callbacks only say which was called, and with what."""

    def __getattr__(self, name: str) -> Callable[[list[Any]], object]:
        if name.startswith("_") or name.isupper():
            raise AttributeError(name)
        return lambda children: (str(name), children)


def build(**options: Any) -> Lark:
    from lark import Lark

    with open(GRAMMAR, encoding="utf-8") as grammar:
        return Lark(grammar.read(), parser="lalr", lexer="basic", start=STARTS, transformer=_Naming(), **options)


def _plain_tables() -> bytes:
    from lark.parsers.lalr_analysis import Shift

    parser = build()
    configuration: Any = parser.parse_interactive("", STARTS[0]).parser_state.parse_conf
    table = configuration.parse_table
    rules = []
    for rule in parser.rules:
        # Lark's own callback drops punctuation and fills gaps. Given places for children, it shows how.
        length = len(rule.expansion)
        shaped = configuration.callbacks[rule](list(range(length)))
        name, places = shaped if isinstance(shaped, tuple) else ("only" if length > 1 else "", [shaped])
        rules.append((intern(str(rule.origin.name)), length, name, [] if places == list(range(length)) else places))
    reductions = {rule: ~number for number, rule in enumerate(parser.rules)}
    states = [
        {intern(str(symbol)): to if action is Shift else reductions[to] for symbol, (action, to) in actions.items()}
        for _, actions in sorted(table.states.items())
    ]
    return marshal.dumps((states, rules, table.start_states, table.end_states))
