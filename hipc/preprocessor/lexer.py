"""Text to preprocessing tokens, and the search for directives.

Most of a real file is host code or skipped groups, so regular expressions do the walking: one finds the next directive
without making any token, and another cuts a stretch of text into tokens only when someone asks for them.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from hipc.base.diagnostics import FatalError
from hipc.base.source import CHARACTER, NAME, NUMBER, PUNCTUATOR, STRAY, STRING, SourceFile, Token

_PUNCTUATORS = frozenset(
    [
        *"{}[]();:?.~!+-*/%^&|=<>,#",
        *("...", "::", ".*", "->", "->*", "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "==", "!=", "<=", ">="),
        *("<=>", "&&", "||", "<<", ">>", "<<=", ">>=", "++", "--", "##", "<:", ":>", "<%", "%>", "%:", "%:%:"),
    ]
)

_BLOCK_COMMENT = r"/\*[^*]*+\*++(?:[^/*][^*]*+\*++)*/"
_QUOTED = r""""[^"\\\n]*+(?:\\.[^"\\\n]*+)*"|'[^'\\\n]*+(?:\\.[^'\\\n]*+)*'"""
_NUMBER_TAIL = r"(?:[\w.]++|(?<=[eEpP])[+-]|'\w)*"
_RAW_OPENING = r'"(?P<delimiter>[^\s()\\]{0,16})\('
_BLANKS = rf"[ \t\f\v]*+(?:{_BLOCK_COMMENT}[ \t\f\v]*+)*"

_TOKEN = re.compile(
    rf"""([ \t\n\f\v]*+(?:(?://[^\n]*+|{_BLOCK_COMMENT})[ \t\n\f\v]*+)*)
    (?: ((?!\d)[\w$]++(?!["']))
      | ( [(),;{{}}\[\]]
        | \.?\d{_NUMBER_TAIL}
        | (?:u8|[uUL])?(?:{_QUOTED}|R{_RAW_OPENING}(?s:.*?\)(?P=delimiter)"|.*))
        | [\w$]++
        | /\*(?s:.*)
        | ->\*? | \+\+ | -- | <=> | <<=? | >>=? | && | \|\| | :[:>] | [-+*/%^&|=!<>]= | \#\# | \.\.\. | \.\*
        | <% | <:(?!:[^:>]) | %> | %:(?:%:)?
        | . | \Z ))""",
    re.VERBOSE,
)

# Stops at the end of a line, at a raw string (which `_skip` steps over) and at a comment that never ends.
_LINE_PIECE = (
    rf"""[^\n/"'0-9]++|\b\d{_NUMBER_TAIL}|//[^\n]*+|{_BLOCK_COMMENT}|(?!(?<=R)")(?:{_QUOTED}|/(?!\*)|[^\n/])"""
)
_REST_OF_LINE = re.compile(rf"(?:{_LINE_PIECE})*")
_UP_TO_DIRECTIVE = re.compile(rf"(?:{_LINE_PIECE}|\n(?!{_BLANKS}(?:#(?!#)|%:)))*")
_DIRECTIVE = re.compile(rf"\n{_BLANKS}(?:#|%:){_BLANKS}(?P<name>(?!\d)\w*|){_BLANKS}(?P<word>[\w$]*)")
_SPLICE = re.compile(r"(\\[ \t]*\n)")


def tokenize(source: SourceFile) -> list[Token]:
    """Every token of a file, with no preprocessing."""
    scanner = Scanner(source)
    return scanner.tokens(0, len(scanner.text))


def kind_of(text: str) -> str | None:
    """The kind of token that `text` spells, or None unless it is exactly one token."""
    gap, name, other, _ = _TOKEN.findall(text)[0]
    if gap or (name or other) != text:
        return None
    return NAME if name else _classify(other)


def _classify(text: str) -> str | None:
    """None for a comment or a raw string that does not end."""
    if text in _PUNCTUATORS:
        return PUNCTUATOR
    if text[0].isdecimal() or text[0] == ".":
        return NUMBER
    if text.startswith("/*"):
        return None
    prefix, quote, body = text.partition('"')
    if quote and body and "'" not in prefix:
        is_unterminated = prefix.endswith("R") and not body.endswith(f'){body.partition("(")[0]}"')
        return None if is_unterminated else STRING
    if text[-1] == "'" and len(text) > 1:
        return CHARACTER
    return NAME if text[0].isalnum() or text[0] in "_$" else STRAY


class Scanner:
    """A file with its lines spliced. Positions count in `text`; tokens get their offsets in the file as written."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        # The added newline makes the first line like any other.
        parts = _SPLICE.split("\n" + source.text)
        self.text = "".join(parts[::2])
        self._splices = list(accumulate(map(len, parts[:-1:2])))
        self._shifts = list(accumulate(map(len, parts[1::2]), initial=-1))

    def offset(self, position: int) -> int:
        return position + self._shifts[bisect_right(self._splices, position)]

    def token_at(self, position: int, text: str) -> Token:
        """A place to report."""
        return Token(NAME, text, self.source, self.offset(position))

    def next_directive(self, position: int) -> tuple[re.Match[str], int] | None:
        """The opening of the next directive, with its `name` and the `word` after that, and where its line ends."""
        opening = _DIRECTIVE.match(self.text, position)
        if not opening or self.text.startswith("#", opening.start("name")):
            opening = _DIRECTIVE.match(self.text, self._skip(_UP_TO_DIRECTIVE, position))
        return (opening, self._skip(_REST_OF_LINE, opening.start("word"))) if opening else None

    def _skip(self, pattern: re.Pattern[str], position: int) -> int:
        text = self.text
        while True:
            position = pattern.match(text, position).end()  # type: ignore[union-attr]  # it can match nothing
            if position == len(text) or text[position] == "\n":
                return position
            # Go back to the start of the word, which may or may not be the prefix of a raw string.
            start = position
            while text[position] == '"' and (text[start - 1].isalnum() or text[start - 1] in "_$"):
                start -= 1
            for match in _TOKEN.finditer(text, start):
                if not match[3] or match.end() > position:
                    break
            if start == position or not _classify(match[3] or "_"):
                raise self._unterminated(start)
            position = match.end()

    def _unterminated(self, position: int) -> FatalError:
        what = "comment" if self.text[position] == "/" else "raw string"
        return FatalError(self.token_at(position, self.text[position : position + 2]), f"unterminated {what}")

    def tokens(self, start: int, end: int) -> list[Token]:
        source = self.source
        new = Token.__new__
        punctuators = _PUNCTUATORS
        tokens = []
        shift = self.offset(start) - start
        offset = start + shift
        # This loop is the hottest in the front end. Filling the slots here takes half the time of calling `Token`.
        for gap, text, other, _ in _TOKEN.findall(self.text, start, end):
            token = new(Token)
            if gap:
                offset += len(gap)
                token.spaced = True
            else:
                token.spaced = False
            if text:
                token.kind = NAME
            elif (text := other) in punctuators:
                token.kind = PUNCTUATOR
            elif not text:
                break
            elif kind := _classify(text):
                token.kind = kind
            else:
                raise self._unterminated(offset - shift)
            token.text = text
            token.source = source
            token.offset = offset
            token.expansion = None
            tokens.append(token)
            offset += len(text)
        if self.offset(end) - end != shift:
            self._undo_splices(tokens, shift)
        return tokens

    def _undo_splices(self, tokens: list[Token], shift: int) -> None:
        for token in tokens:
            position = token.offset - shift
            token.offset = self.offset(position)
            if token.kind == STRING and token.text.partition('"')[0].endswith("R"):
                token.text = self.source.text[token.offset : self.offset(position + len(token.text) - 1) + 1]
