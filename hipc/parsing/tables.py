"""Loads `grammar.lark` into Lark's LALR parser."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from lark import Lark
from lark.lexer import Lexer
from lark.parsers.lalr_parser_state import ParseConf

from hipc.cache import cache_file
from hipc.parsing import callbacks

GRAMMAR = os.path.join(os.path.dirname(os.path.dirname(__file__)), "grammar.lark")
STARTS = ["expression", "clause", "operand", "typed", "declaration", "declarator", "simple_type", "initializer"]


class _NoLexer(Lexer):
    """The parser feeds tokens one by one, so Lark has nothing to lex."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, *_: Any) -> Any:
        return iter(())


def load(**options: Any) -> Lark:
    with open(GRAMMAR, encoding="utf-8") as grammar:
        return Lark(grammar.read(), parser="lalr", lexer=_NoLexer, start=STARTS, transformer=callbacks, **options)


@cache
def configurations() -> dict[str, ParseConf[int]]:
    """For each start rule, what a `ParserState` needs."""
    lark = load(cache=cache_file("grammar") or False)
    return {start: lark.parse_interactive("", start).parser_state.parse_conf for start in STARTS}
