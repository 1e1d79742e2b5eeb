"""Loads `grammar.lark` into Lark's LALR parser."""

from __future__ import annotations

import io
import os
from functools import cache
from typing import Any

import lark
from lark import Lark
from lark.lexer import Lexer
from lark.parsers.lalr_parser_state import ParseConf

from hipc.base.cache import cached
from hipc.parsing import callbacks

GRAMMAR = os.path.join(os.path.dirname(os.path.dirname(__file__)), "grammar.lark")
STARTS = ["expression", "clause", "operand", "typed", "declaration", "declarator", "simple_type", "initializer"]


class _NoLexer(Lexer):
    """The parser feeds tokens one by one, so Lark has nothing to lex."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, *_: Any) -> Any:
        return iter(())


class _Callbacks:
    """Forwards to the module `callbacks`. Lark pickles its transformer, and a module cannot be pickled."""

    def __getattr__(self, name: str) -> Any:
        return getattr(callbacks, name)


def build(**options: Any) -> Lark:
    with open(GRAMMAR, encoding="utf-8") as grammar:
        return Lark(grammar.read(), parser="lalr", lexer=_NoLexer, start=STARTS, transformer=_Callbacks(), **options)


def _saved() -> bytes:
    file = io.BytesIO()
    build().save(file)
    return file.getvalue()


@cache
def configurations() -> dict[str, ParseConf[int]]:
    """For each start rule, what a `ParserState` needs."""
    with open(GRAMMAR, "rb") as grammar:
        stamp = f"{lark.__version__} {__name__} {STARTS}".encode() + grammar.read()
    parser = Lark.load(io.BytesIO(cached("grammar", stamp, _saved)))
    return {start: parser.parse_interactive("", start).parser_state.parse_conf for start in STARTS}
