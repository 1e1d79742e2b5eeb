"""Macro expansion, [cpp.replace].

The input is a stack of iterators: the text at the bottom, and above it each expansion that is still being rescanned. A
macro is active while its iterator is on the stack. A name met while its macro is active is painted, and never expands
afterwards. Only the expansion of arguments recurses.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator

from hipc.base.diagnostics import FatalError, SourceError, counted
from hipc.base.source import CHARACTER, NAME, PRAGMA, STRAY, STRING, SourceFile, Token
from hipc.preprocessor.definitions import Definition, Macro, Step
from hipc.preprocessor.lexer import kind_of
from hipc.preprocessor.literals import quoted

MAX_ARGUMENT_DEPTH = 200
MAX_EXPANDED_TOKENS = 2_000_000
_CHARACTERS_PER_TOKEN = 16  # what a token made by `#` or `##` is charged, since those can double in length

# Stands where a directive was. A macro's name does not look past it for a `(`.
BOUNDARY = Token(STRAY, "", SourceFile("", ""), 0)

# Something built in, such as `__LINE__`. It may read on from the input, and its result is not rescanned.
Builtin = Callable[[Token, "Input"], Iterable[Token]]


class _Painted(Token):
    __slots__ = ()


class Input:
    def __init__(self, tokens: Iterable[Token], expander: Expander) -> None:
        self.top = iter(tokens)
        self._below: list[tuple[Iterator[Token], Macro | None]] = []
        self._table = expander.table
        self._active = expander.active

    def push(self, tokens: list[Token], macro: Macro | None = None) -> None:
        self._below.append((self.top, macro))
        self.top = iter(tokens)
        if macro:
            self._active.add(macro)

    def pop(self) -> bool:
        if not self._below:
            return False
        self.top, macro = self._below.pop()
        if macro:
            self._active.discard(macro)
        return True

    def next(self) -> Token | None:
        while (token := next(self.top, None)) is None and self.pop():
            pass
        return token

    def opens(self) -> bool:
        """Take a `(`, if that is what comes next."""
        token = self.next()
        if token and token.text != "(":
            self.push([token])
        return token is not None and token.text == "("

    def arguments(self, name: Token, limit: int | None = None) -> list[list[Token]]:
        """Read up to the matching `)`. Commas past the first `limit` arguments stay in the last one."""
        table = self._table
        depth = 0
        argument: list[Token] = []
        arguments = [argument]
        while True:
            for token in self.top:
                text = token.text
                if text == "(":
                    depth += 1
                elif text == ")":
                    if not depth:
                        return arguments
                    depth -= 1
                elif text == "," and not depth and len(arguments) != limit:
                    argument = []
                    arguments.append(argument)
                    continue
                elif text in table:
                    if token is BOUNDARY:
                        continue
                    if table[text] in self._active:
                        token = _paint(token)
                argument.append(token)
            if not self.pop():
                raise SourceError(name, f"missing ')' after the arguments of macro '{name.text}'")

    def operand(self, name: Token) -> list[Token]:
        """The tokens in the parentheses that must follow a built-in operator."""
        if not self.opens():
            raise SourceError(name, f"expected '(' after '{name.text}'")
        return self.arguments(name, 1)[0]


class Expander:
    def __init__(self) -> None:
        self.table: dict[str, Macro | Builtin] = {BOUNDARY.text: lambda name, rest: ()}
        self.active: set[Macro] = set()  # those being rescanned, which may not expand again
        self.depth = 0  # of arguments being expanded
        self.watched: Container[str] = ()  # the macros whose expansions are told to `notify`
        self.notify: Callable[[Token, list[list[Token]]], None] = lambda name, arguments: None
        self._budget = MAX_EXPANDED_TOKENS

    def expand(self, tokens: Iterable[Token], output: list[Token] | None = None) -> list[Token]:
        """A caller that gives the list for the output can watch it grow."""
        table = self.table
        rest = Input(tokens, self)
        output = [] if output is None else output
        while True:
            for token in rest.top:
                if token.text in table:
                    break
                output.append(token)
            else:
                if rest.pop():
                    continue
                return output
            macro = table[token.text]
            if type(token) is _Painted:
                output.append(token)
            elif not isinstance(macro, Macro):
                output += macro(token, rest)
            elif macro in self.active:
                output.append(_paint(token))
            elif (definition := macro.definition()).parameters is not None and not rest.opens():
                output.append(token)
            elif replacement := self._replacement(token, definition, _bind(token, macro, rest)):
                replacement[0].spaced = token.spaced
                rest.push(replacement, macro)
            elif token.spaced and (following := rest.next()):
                # The macro expanded to nothing, so the space before it goes to the next token.
                if not following.spaced:
                    following = _copies([following])[0]
                    following.spaced = True
                rest.push([following])

    def _replacement(self, name: Token, definition: Definition, arguments: list[list[Token]]) -> list[Token]:
        if name.text in self.watched:
            self.notify(name, arguments)
        return self._substitute(name, definition, definition.steps, arguments, {})

    def expand_nested(self, name: Token, tokens: list[Token]) -> list[Token]:
        """Expand an argument of `name`, by itself."""
        if self.depth == MAX_ARGUMENT_DEPTH:
            raise FatalError(name, f"macro arguments are nested more than {MAX_ARGUMENT_DEPTH} deep")
        self._spend(name, len(tokens))
        self.depth += 1
        tokens = self.expand(tokens)
        self.depth -= 1
        return tokens

    def _spend(self, name: Token, tokens: int) -> None:
        self._budget -= tokens
        if self._budget < 0:
            raise FatalError(name.site, f"macro expansion passed the limit of {MAX_EXPANDED_TOKENS:,} tokens")

    def _substitute(
        self,
        name: Token,
        definition: Definition,
        steps: list[Step],
        arguments: list[list[Token]],
        expanded: dict[int, list[Token]],
    ) -> list[Token]:
        """Fresh tokens for one use of a macro. `expanded` remembers the arguments that have been expanded."""
        output: list[Token] = []
        last = len(definition.parameters or ()) - 1
        has_left = False  # there is a token, not a placemarker, for `##` to paste onto
        space_owed = False  # the next token takes the space before a step that gave none
        for step in steps:
            first = step.tokens[0]
            index = last if step.optional is not None else step.parameter  # `__VA_OPT__` tests the variable arguments
            argument = arguments[index] if 0 <= index < len(arguments) else []
            if argument and (not step.raw or step.optional is not None):
                if index not in expanded:
                    plain = self.table.keys().isdisjoint([token.text for token in argument])
                    expanded[index] = argument if plain else self.expand_nested(name, argument)
                argument = expanded[index]
            if step.optional is not None:
                piece = self._substitute(name, definition, step.optional, arguments, expanded) if argument else []
            elif index < 0:
                piece = [
                    Token(each.kind, each.text, each.source, each.offset, each.spaced, name) for each in step.tokens
                ]
            else:
                piece = argument if step.stringized else _copies(argument)
            if step.stringized:
                piece = [Token(STRING, _stringize(first, piece), first.source, first.offset, True, name)]
                self._spend(name, len(piece[0].text) // _CHARACTERS_PER_TOKEN)
            self._spend(name, len(piece))
            if not step.pasted:
                has_left = False
                space_owed = space_owed or first.spaced
            if has_left and definition.variadic and step.parameter == last and output[-1].text == ",":
                # GNU C's `, ## __VA_ARGS__` pastes nothing, and drops the comma if the arguments are left out.
                if last < len(arguments):
                    output += piece
                else:
                    output.pop()
                has_left = bool(piece)
            elif piece and has_left:
                output[-1:] = self._paste(name, output[-1], piece[0]) + piece[1:]
            elif piece:
                piece[0].spaced = space_owed
                has_left = True
                space_owed = False
                output += piece
        return output

    def _paste(self, name: Token, left: Token, right: Token) -> list[Token]:
        text = left.text + right.text
        self._spend(name, len(text) // _CHARACTERS_PER_TOKEN)
        if kind := kind_of(text):
            return [left.respelled(kind, text)]
        if left.kind in (STRING, CHARACTER) and right.kind == NAME:
            right.spaced = False
            return [left, right]  # the lexer keeps the suffix of a user-defined literal apart
        raise SourceError(name, f"pasting '{left.text}' and '{right.text}' does not give a valid token")


def _bind(name: Token, macro: Macro, rest: Input) -> list[list[Token]]:
    """The argument of each parameter. Variable arguments that were left out have no entry."""
    parameters, variadic, _ = macro.definition()
    if parameters is None:
        return []
    arguments = rest.arguments(name, len(parameters) if variadic else None)
    required = len(parameters) - 1 if variadic else len(parameters)
    if not required and arguments == [[]]:
        return []
    if not required <= len(arguments) <= len(parameters):
        expected = counted(required, "argument")
        if variadic:
            expected = f"at least {expected}"
        notes = [] if macro.source.in_library else [(macro.tokens()[0], "the macro is defined here")]
        raise SourceError(name, f"macro '{name.text}' takes {expected}, not {len(arguments)}", notes)
    return arguments


def _paint(token: Token) -> Token:
    return _Painted(token.kind, token.text, token.source, token.offset, token.spaced, token.expansion)


def _copies(tokens: list[Token]) -> list[Token]:
    """No token appears twice in the output, so later phases may tell places apart by identity."""
    return [
        each
        if each.kind == PRAGMA
        else type(each)(each.kind, each.text, each.source, each.offset, each.spaced, each.expansion)
        for each in tokens
    ]


def _stringize(operator: Token, tokens: list[Token]) -> str:
    parts = []
    for token in tokens:
        text = quoted(token.text)[1:-1] if token.kind in (STRING, CHARACTER) else token.text
        parts.append(" " + text if token.spaced else text)
    text = '"' + "".join(parts).removeprefix(" ") + '"'
    if any(token.kind == STRAY for token in tokens) and kind_of(text) != STRING:
        raise SourceError(operator, "'#' does not give a valid string literal here")
    return text
