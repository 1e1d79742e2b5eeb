"""Tokens back to text, for `-E`."""

from __future__ import annotations

from collections.abc import Iterable

from hipc.base.source import NAME, NUMBER, PUNCTUATOR, Pragma, Token
from hipc.preprocessor.lexer import kind_of

_SEPARATORS = frozenset("(){}[],;")


def spell(tokens: Iterable[Token]) -> str:
    """The tokens on one line, with a space wherever they had any."""
    return "".join([" " + token.text if token.spaced else token.text for token in tokens]).removeprefix(" ")


def render(tokens: Iterable[Token]) -> str:
    """Text that reads back as the same tokens, with the lines and indentation of the source."""
    parts = []
    previous = None
    source = None
    line_end = 0
    for token in tokens:
        site = token.site
        if isinstance(token, Pragma):
            parts.append(f"\n#pragma {spell(token.words)}")
            source = None
        elif site.source is not source or site.offset > line_end:
            source = site.source
            line = source.line_at(site.offset)
            line_end = source.text.rfind("\n", 0, site.offset) + 1 + len(line)
            parts.append("\n" + line[: len(line) - len(line.lstrip(" \t"))] + token.text)
        elif token.spaced or (previous and _would_join(previous, token)):
            parts.append(" " + token.text)
        else:
            parts.append(token.text)
        previous = token
    return "".join([*parts, "\n"])[1:]


def _would_join(left: Token, right: Token) -> bool:
    if left.text in _SEPARATORS or right.text in _SEPARATORS:
        return False
    if left.kind == right.kind == PUNCTUATOR:
        together = left.text + right.text[0]
        return together in ("//", "/*", "..") or kind_of(together) is not None
    if left.kind in (NAME, NUMBER) and right.kind != PUNCTUATOR:
        return True
    return kind_of(left.text + right.text[0]) is not None
