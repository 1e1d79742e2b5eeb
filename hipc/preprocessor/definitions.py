"""What a `#define` means: its parameters, and its body as a list of steps.

Headers define thousands of macros that a file never uses, so a definition stays a span of text until its first use.
"""

from __future__ import annotations

from typing import NamedTuple

from hipc.base.diagnostics import SourceError
from hipc.base.source import NAME, Token
from hipc.preprocessor.lexer import Scanner

_HASH = ("#", "%:")
_PASTE = ("##", "%:%:")
_LITERAL = -1


class Step:
    """A run of the body's own tokens, a parameter, or a `__VA_OPT__` with the steps inside it."""

    __slots__ = ("optional", "parameter", "pasted", "raw", "stringized", "tokens")

    def __init__(self, token: Token, parameter: int, pasted: bool, stringized: bool) -> None:
        self.tokens = [token]
        self.parameter = parameter  # its index, or negative for the other two kinds
        self.optional: list[Step] | None = None
        self.pasted = pasted  # onto whatever comes before
        self.stringized = stringized
        self.raw = pasted or stringized  # the argument is used without being expanded first


class Definition(NamedTuple):
    parameters: list[str] | None  # None for an object-like macro
    variadic: bool
    steps: list[Step]


class Macro:
    __slots__ = ("_definition", "_end", "_scanner", "_start", "source")

    def __init__(self, scanner: Scanner, start: int, end: int) -> None:
        self.source = scanner.source
        self._scanner = scanner
        self._start = start
        self._end = end
        self._definition: Definition | None = None

    def tokens(self) -> list[Token]:
        """The name, and all that follows it."""
        return self._scanner.tokens(self._start, self._end)

    def definition(self) -> Definition:
        if self._definition is None:
            _, *body = self.tokens()
            parameters = None
            variadic = False
            if body and body[0].text == "(" and not body[0].spaced:
                parameters, variadic, body = _parameters(body)
            self._definition = Definition(parameters, variadic, _steps(body, parameters, variadic))
        return self._definition


def _parameters(tokens: list[Token]) -> tuple[list[str], bool, list[Token]]:
    texts = [token.text for token in tokens]
    if ")" not in texts:
        raise SourceError(tokens[0], "missing ')' in the macro's parameter list")
    end = texts.index(")")
    listed = tokens[1:end]
    variadic = texts[end - 1] == "..."
    if variadic:
        dots = listed.pop()
        if len(listed) % 2 == 0:  # otherwise a name precedes the dots, as GNU C allows: `rest...`
            listed.append(dots.respelled(NAME, "__VA_ARGS__"))
    names: list[str] = []
    for index, token in enumerate(listed):
        if index % 2 == 0 and token.kind == NAME and token.text not in names:
            names.append(token.text)
        elif index % 2 == 0 or token.text != "," or token is listed[-1]:
            raise SourceError(token, f"unexpected '{token.text}' in the macro's parameter list")
    return names, variadic, tokens[end + 1 :]


def _steps(body: list[Token], parameters: list[str] | None, variadic: bool) -> list[Step]:
    indices = {name: index for index, name in enumerate(parameters or ())}
    if body and (body[0].text in _PASTE or body[-1].text in _PASTE):
        raise SourceError(body[0] if body[0].text in _PASTE else body[-1], "'##' needs a token on each side")
    steps: list[Step] = []
    position = 0
    pasted = False  # whether the last token was `##`
    extendable = False  # whether the last step is a run of the body's own tokens
    while position < len(body):
        first = token = body[position]
        position += 1
        if token.text in _PASTE:
            steps[-1].raw = pasted = True
            continue
        stringized = token.text in _HASH and parameters is not None
        if stringized:
            token = body[min(position, len(body) - 1)]
            position += 1
        step = Step(first, indices.get(token.text, _LITERAL), pasted, stringized)
        if variadic and token.text == "__VA_OPT__":
            end = _closing(body, position, token)
            step.optional = _steps(body[position + 1 : end], parameters, variadic)
            position = end + 1
        literal = step.parameter == _LITERAL and step.optional is None
        if literal and stringized:
            raise SourceError(first, "'#' is not followed by a macro parameter")
        if literal and extendable and not pasted:
            steps[-1].tokens.append(token)
        else:
            steps.append(step)
        pasted = False
        extendable = literal
    return steps


def _closing(body: list[Token], start: int, option: Token) -> int:
    """The index of the `)` that ends a `__VA_OPT__`, whose `(` should be at `start`."""
    depth = 0
    for position, token in enumerate(body[start:], start):
        if token.text == "__VA_OPT__":
            raise SourceError(token, "'__VA_OPT__' cannot be nested")
        if token.text == "(":
            depth += 1
        elif token.text == ")":
            depth -= 1
        if depth <= 0:
            if position > start:
                return position
            break
    raise SourceError(option, "'__VA_OPT__' needs its tokens in parentheses")
