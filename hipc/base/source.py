"""Source files and tokens. A token is the unit that every phase passes on, and is its own location."""

from __future__ import annotations

from hipc.base.records import record

# The kinds of token. Keywords are names until the parser tags them.
NAME = "name"
NUMBER = "number"
CHARACTER = "character"
STRING = "string"
PUNCTUATOR = "punctuator"
PRAGMA = "pragma"
STRAY = "stray"  # a character that begins no token: an error only where device code reaches it


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive as surrogates, so `encode` gives a string literal its bytes back."""
    return data.decode("utf-8-sig", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


@record
class SourceFile:
    """One inclusion of a file. Its lines end in a bare newline."""

    name: str
    text: str
    included_from: Token | None = None
    in_library: bool = False

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character, both counted from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def line_at(self, offset: int) -> str:
        start = self.text.rfind("\n", 0, offset) + 1
        end = self.text.find("\n", offset)
        return self.text[start:end] if end >= 0 else self.text[start:]


class Token:
    """`source` and `offset` say where the text is spelled.

    A token that comes from a macro's body has as `expansion` the macro's name at the place of use.
    """

    __slots__ = ("expansion", "kind", "offset", "source", "spaced", "text")

    def __init__(
        self, kind: str, text: str, source: SourceFile, offset: int, spaced: bool = True, expansion: Token | None = None
    ) -> None:
        self.kind = kind
        self.text = text
        self.source = source
        self.offset = offset
        self.spaced = spaced
        self.expansion = expansion

    @property
    def site(self) -> Token:
        """Where a reader sees this token: itself, or the outermost macro name that produced it."""
        token = self
        while token.expansion:
            token = token.expansion
        return token

    def respelled(self, kind: str, text: str) -> Token:
        """Another token at the same place."""
        return Token(kind, text, self.source, self.offset, self.spaced, self.expansion)


class Pragma(Token):
    """A `#pragma` or `_Pragma` that the preprocessor leaves for the parser. `words` follow the directive's name."""

    __slots__ = ("words",)

    def __init__(self, where: Token, words: list[Token]) -> None:
        super().__init__(PRAGMA, "#pragma", where.source, where.offset, True, where.expansion)
        self.words = words
