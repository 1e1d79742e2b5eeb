"""Walking the files: conditional groups, includes and the other directives, and the built-in macros.

The walk is a generator of the text between directives. The expander pulls on it, so each directive takes effect at just
the right moment, even in the middle of a macro's arguments.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from hipc.base.diagnostics import CompileError, Diagnostic, FatalError, SourceError, diagnose, unsupported
from hipc.base.source import NAME, NUMBER, PUNCTUATOR, STRING, Pragma, SourceFile, Token, decode
from hipc.preprocessor import conditions, headers, predefined
from hipc.preprocessor.definitions import Macro
from hipc.preprocessor.dependence import Answer, Causes, Dependence, Tracker
from hipc.preprocessor.files import Found, SearchPath, read_source
from hipc.preprocessor.lexer import Scanner, tokenize
from hipc.preprocessor.literals import quoted, string
from hipc.preprocessor.macros import BOUNDARY, Builtin, Expander, Input
from hipc.preprocessor.output import spell

MAX_INCLUDE_DEPTH = 200
MAX_INCLUSIONS = 20_000
MAX_INCLUDED_TEXT = 32 << 20

_ALTERNATIVE_SPELLINGS = {
    "and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^", "compl": "~",
    "and_eq": "&=", "or_eq": "|=", "xor_eq": "^=", "not_eq": "!=", "<:": "[", ":>": "]", "<%": "{", "%>": "}",
}  # fmt: skip
# The expander acts on these, but they are not macros.
_RESERVED = frozenset(["defined", *_ALTERNATIVE_SPELLINGS])
_OPENERS = frozenset(["if", "ifdef", "ifndef"])
_CONDITIONALS = _OPENERS | {"elif", "elifdef", "elifndef", "else", "endif"}


class HipDetected(Exception):
    """The file includes HIP's runtime header, so it should be read again in the HIP dialect."""


class _Renumbered(SourceFile):
    """The rest of a file after a `#line`."""

    shift = 0

    def position(self, offset: int) -> tuple[int, int]:
        line, column = super().position(offset)
        return line + self.shift, column


class _Line(NamedTuple):
    """A directive."""

    scanner: Scanner
    name: str
    name_start: int
    start: int  # of whatever follows the name
    end: int

    @property
    def where(self) -> Token:
        return self.scanner.token_at(self.name_start, self.name)

    @property
    def text(self) -> str:
        return self.scanner.text[self.start : self.end].strip()

    def tokens(self) -> list[Token]:
        return self.scanner.tokens(self.start, self.end)


class _Conditional:
    def __init__(self, opening: _Line, skipped: bool) -> None:
        self.opening = opening
        self.live = False  # the current group is taken
        self.settled = skipped  # no later group can be taken
        self.branches = 0
        self.has_else = False
        self.dependence: Dependence | None = None


class _File:
    """A file that is being read."""

    def __init__(self, source: SourceFile, resume: int = 0, identity: str = "") -> None:
        self.scanner = Scanner(source)
        self.folder = os.path.dirname(source.name)
        self.resume = resume
        self.identity = identity
        self.position = 0
        self.conditionals: list[_Conditional] = []
        # What stands outside all conditionals, to tell an include guard. None is anything but a conditional.
        self.outermost: list[_Conditional | None] = []


class Preprocessor:
    def __init__(self, include_dirs: Sequence[str] = (), detect_hip: bool = False) -> None:
        self.files: list[str] = []
        self.warnings: list[Diagnostic] = []
        self._search_path = SearchPath(include_dirs)
        self._detect_hip = detect_hip
        self._stack: list[_File] = []
        self._once: set[str] = set()
        self._guards: dict[str, str] = {}  # the macro whose definition makes each file empty
        self._included_text = 0
        self._pushed: dict[str, list[Macro | Builtin | None]] = {}
        self._in_condition = False
        self._last_line: tuple[SourceFile | None, int, int] = None, 0, 0
        self._expander = Expander()
        self._macros = self._expander.table
        self._macros.update(self._builtins())
        self.tracker = Tracker(self._macros, self._search_path)
        self._expander.watched = self.tracker.names
        self._expander.notify = self._note_expansion
        self._handlers: dict[str, Callable[[_Line], list[Token] | None]] = {
            "undef": self._undefine,
            "include": self._include,
            "include_next": self._include,
            "pragma": lambda line: self._pragma(line.where, line.tokens()),
            "line": self._renumber,
            "": lambda line: self._renumber(line) if line.tokens() else None,
            "error": lambda line: self._report("error", line.where, f"#error {line.text}"),
            "warning": lambda line: self._report("warning", line.where, f"#warning {line.text}"),
            "ident": lambda line: None,
        }

    def inherit(self, other: Preprocessor) -> None:
        """Start with the macros of another preprocessor, whose files must have held only definitions."""
        self._macros.update(other._macros | self._macros)
        self._once = other._once.copy()
        self._guards = other._guards.copy()

    def run(self, sources: Iterable[SourceFile]) -> list[Token]:
        return self._expander.expand(chain.from_iterable(self._walk(sources)), self.tracker.output)

    def _walk(self, sources: Iterable[SourceFile]) -> Iterator[list[Token]]:
        for source in sources:
            self._stack.append(_File(source, identity="" if source.in_library else os.path.realpath(source.name)))
            while self._stack:
                file = self._stack[-1]
                scanner = file.scanner
                live = not file.conditionals or file.conditionals[-1].live
                skipping = None if live else _skipping(file)
                directive = scanner.next_directive(file.position)
                stop = directive[0].start() if directive else len(scanner.text)
                if live and stop > file.position + 1 and (tokens := scanner.tokens(file.position, stop)):
                    if not file.conditionals:
                        file.outermost.append(None)
                    yield tokens
                    yield [BOUNDARY]
                elif skipping:
                    skipping.skipped.append((scanner, file.position, stop))
                if not directive:
                    self._close(self._stack.pop())
                    continue
                opening, file.position = directive
                name, word = opening.groups()
                if not file.conditionals and name not in _OPENERS:
                    file.outermost.append(None)
                if name in ("define", "undef") and not scanner.source.in_library and (live or skipping):
                    self.tracker.note_definition(word, live)
                if skipping and name == "define":
                    skipping.skipped_macros.append(Macro(scanner, opening.start("word"), file.position))
                elif skipping and _may_change_anything(opening, file.position):
                    skipping.has_unknown_effect = True
                    if name == "include":
                        skipping.skipped_includes.append((scanner, opening.end("name"), file.position))
                # Most directives define a new macro, so that case skips `_obey`.
                if live and name == "define" and word.isidentifier() and word not in self._macros:
                    self._macros[word] = Macro(scanner, opening.start("word"), file.position)
                elif live or name in _CONDITIONALS:
                    line = _Line(scanner, name, opening.start("name"), opening.start("word"), file.position)
                    if pragma := self._obey(file, line, live):
                        yield pragma

    def _obey(self, file: _File, line: _Line, live: bool) -> list[Token] | None:
        if line.name in _CONDITIONALS:
            self._branch(file, line, live)
        elif line.name == "define":
            self._define(line)
        elif line.name in self._handlers:
            return self._handlers[line.name](line)
        elif line.name in ("embed", "import", "assert"):
            raise unsupported(line.where, f"#{line.name}")
        else:
            raise SourceError(line.where, f"unknown preprocessing directive '#{line.name}'")
        return None

    def _report(self, severity: str, where: Token, message: str, notes: Iterable[tuple[Token, str]] = ()) -> None:
        if severity == "error":
            raise SourceError(where, message, notes)
        self.warnings.append(diagnose(severity, where, message, notes))

    # Conditional groups

    def _branch(self, file: _File, line: _Line, live: bool) -> None:
        if line.name in _OPENERS:
            file.conditionals.append(_Conditional(line, skipped=not live))
            if len(file.conditionals) == 1:
                file.outermost += file.conditionals
        elif not file.conditionals:
            raise SourceError(line.where, f"#{line.name} without #if")
        conditional = file.conditionals[-1]
        if line.name == "endif":
            if file.conditionals.pop().dependence:
                self.tracker.close_conditional()
            return
        if conditional.has_else:
            raise SourceError(line.where, f"#{line.name} after #else")
        conditional.has_else = line.name == "else"
        conditional.branches += 1
        conditional.live = not conditional.settled
        if conditional.live and not conditional.has_else:
            conditional.live, causes = self._test(line)
            if causes := _excuse_fallback(causes, line):
                conditional.dependence = self.tracker.note_branch(conditional.dependence, line.where, causes)
        conditional.settled |= conditional.live

    def _test(self, line: _Line) -> tuple[bool, Causes]:
        if line.name.endswith("def"):
            name = _macro_name(line)
            is_defined = self._is_defined(name.text)
            is_taken = not is_defined if line.name.endswith("ndef") else is_defined
            return is_taken, self.tracker.of_name(name, asks_value=False)
        self._in_condition = True
        tokens = self._expander.expand(line.tokens())
        self._in_condition = False
        return conditions.evaluate(line.where, tokens, self.tracker.of_operand)

    def _note_expansion(self, name: Token, arguments: list[list[Token]]) -> None:
        if not self._in_condition:
            self.tracker.note_expansion(name, arguments)

    def _is_defined(self, name: str) -> bool:
        return name in self._macros and name not in _RESERVED

    # Definitions

    def _define(self, line: _Line) -> None:
        name = _macro_name(line)
        if name.text in _RESERVED:
            raise SourceError(name, f"'{name.text}' cannot be used as a macro name")
        old = self._macros.get(name.text)
        new = Macro(line.scanner, line.start, line.end)
        if isinstance(old, Macro) and not old.source.in_library:
            if new.source.in_library:
                return
            if spell(old.tokens()) != spell(new.tokens()):
                notes = [(old.tokens()[0], "the previous definition is here")]
                self._report("warning", name, f"macro '{name.text}' is redefined", notes)
        self._macros[name.text] = new

    def _undefine(self, line: _Line) -> None:
        if self._is_defined(name := _macro_name(line).text):
            del self._macros[name]

    # Files

    def _include(self, line: _Line) -> None:
        text = line.text
        if (closer := {"<": ">", '"': '"'}.get(text[:1])) and closer in text[1:]:
            where = line.scanner.token_at(line.start, text[: text.index(closer, 1) + 1])
        else:
            where = _header_name(line.where, self._expander.expand(line.tokens()))
        name = where.text[1:-1]
        found = self._find(where, line.name)
        if self._detect_hip and name == headers.HIP_RUNTIME:
            raise HipDetected
        if not found:
            raise FatalError(where, f"cannot find the header '{name}'; add its folder with -I")
        if found.path:
            self._open(where, found, line.scanner.source.in_library)
            return
        self.tracker.unread.add(name)
        if path := headers.macro_file(name):
            self._open(where, Found(path), in_library=True)

    def _find(self, header: Token, directive: str) -> Found | None:
        file = self._stack[-1]
        name = header.text[1:-1]
        if "next" in directive:
            return self._search_path.find(name, None, file.resume)
        return self._search_path.find(name, file.folder if header.text[0] == '"' else None)

    def _open(self, where: Token, found: Found, in_library: bool) -> None:
        identity = os.path.normpath(found.path) if in_library else os.path.realpath(found.path)
        if identity in self._once or (identity in self._guards and self._guards[identity] in self._macros):
            return
        if len(self._stack) > MAX_INCLUDE_DEPTH:
            # The notes on how each file was included would be hundreds of lines.
            where.source = SourceFile(where.source.name, where.source.text)
            raise FatalError(where, f"#include is nested more than {MAX_INCLUDE_DEPTH} deep")
        try:
            text = read_source(found.path).text
        except CompileError as error:
            raise FatalError(where, f"cannot include '{found.path}': {error.diagnostics[0].message}") from None
        if not in_library:
            self.files.append(found.path)
        self._included_text += len(text)
        if len(self.files) > MAX_INCLUSIONS or self._included_text > MAX_INCLUDED_TEXT:
            limits = f"{MAX_INCLUSIONS:,} files or {MAX_INCLUDED_TEXT >> 20} MiB"
            raise FatalError(where, f"#include passed the limit of {limits} in all")
        source = SourceFile(found.path, text, None if in_library else where, in_library)
        self._stack.append(_File(source, found.resume, identity))

    def _close(self, file: _File) -> None:
        if file.conditionals:
            opening = file.conditionals[-1].opening
            raise SourceError(opening.where, f"#{opening.name} without #endif")
        match file.outermost:
            case [_Conditional(branches=1, opening=opening)] if opening.name == "ifndef":
                self._guards[file.identity] = _macro_name(opening).text

    def _renumber(self, line: _Line) -> None:
        """`#line 7 "name"`, or the `# 7 "name"` that preprocessors write."""
        number, *rest = self._expander.expand(line.tokens()) or [line.where]
        if not (number.text.isascii() and number.text.isdigit() and len(number.text) <= 10):
            raise SourceError(number, "expected a line number" if line.name else "expected a directive after '#'")
        old = line.scanner.source
        name = _string_value(rest[0], rest[:1]) if rest else old.name
        line.scanner.source = new = _Renumbered(name, old.text, old.included_from, old.in_library)
        new.shift = int(number.text) - new.position(line.scanner.offset(line.end))[0] - 1

    # Pragmas

    def _pragma(self, where: Token, words: list[Token]) -> list[Token]:
        match [word.text for word in words]:
            case ["once"]:
                self._once.add(self._stack[-1].identity)
            case ["push_macro", "(", _, ")"]:
                name = _string_value(where, words[2:3])
                self._pushed.setdefault(name, []).append(self._macros.get(name))
            case ["pop_macro", "(", _, ")"]:
                if saved := self._pushed.get(name := _string_value(where, words[2:3])):
                    self._macros.pop(name, None)
                    if macro := saved.pop():
                        self._macros[name] = macro
            case ["GCC", "warning" | "error" as severity, _]:
                self._report(severity, where, _string_value(where, words[2:]))
            case ["unroll" | "pack", *_]:
                return [Pragma(where, words[:1] + self._expander.expand_nested(where, words[1:]))]
            case _:
                return [Pragma(where, words)]
        return []

    def _pragma_operator(self, name: Token, rest: Input) -> list[Token]:
        if self._expander.depth or self._in_condition:
            return [name]  # in an argument, it waits until the argument is substituted
        operand = self._expander.expand_nested(name, rest.operand(name))
        words = tokenize(SourceFile(name.site.source.name, _string_value(name, operand)))
        return self._pragma(name, [_placed(name, word) for word in words])

    # Built-in macros

    def _builtins(self) -> dict[str, Builtin]:
        counter = count()
        return {
            **dict.fromkeys(predefined.KEYWORDS, lambda name, rest: [name]),
            **dict.fromkeys(_ALTERNATIVE_SPELLINGS, self._respell),
            **dict.fromkeys(predefined.FEATURE_TESTS, self._has_feature),
            **dict.fromkeys(["__has_include", "__has_include_next"], self._has_include),
            "defined": self._defined,
            "_Pragma": self._pragma_operator,
            "__LINE__": lambda name, rest: _number(name, self._line_of(name.site)),
            "__COUNTER__": lambda name, rest: _number(name, next(counter)),
            "__INCLUDE_LEVEL__": lambda name, rest: _number(name, len(self._stack) - 1),
            "__FILE__": lambda name, rest: _string(name, name.site.source.name),
            "__FILE_NAME__": lambda name, rest: _string(name, os.path.basename(name.site.source.name)),
            "__BASE_FILE__": lambda name, rest: _string(name, self._stack[0].scanner.source.name),
        }

    def _respell(self, name: Token, rest: Input) -> list[Token]:
        # An argument keeps its spelling, because it may yet be pasted or made a string.
        return [name if self._expander.depth else name.respelled(PUNCTUATOR, _ALTERNATIVE_SPELLINGS[name.text])]

    def _defined(self, name: Token, rest: Input) -> list[Token]:
        if not self._in_condition:
            return [name]
        match rest.arguments(name, 1)[0] if rest.opens() else [rest.next()]:
            case [Token() as macro] if macro.kind == NAME:
                return [Answer(name, macro, self._is_defined(macro.text))]
        raise SourceError(name, "expected a macro name after 'defined'")

    def _has_include(self, name: Token, rest: Input) -> list[Token]:
        operand = rest.operand(name)
        if operand and operand[0].kind == NAME:
            operand = self._expander.expand_nested(name, operand)
        header = _header_name(name, operand)
        found = self._find(header, name.text)
        return _number(name, bool(found and (found.path or headers.is_supplied(header.text[1:-1]))))

    def _has_feature(self, name: Token, rest: Input) -> list[Token]:
        feature = "".join(token.text for token in rest.operand(name))
        return _number(name, predefined.has_feature(name.text, feature))

    def _line_of(self, token: Token) -> int:
        """Counts on from the last answer, so that a long file full of `assert` takes linear time."""
        source, offset, line = self._last_line
        if source is token.source and offset <= token.offset:
            line += source.text.count("\n", offset, token.offset)
        else:
            line = token.source.position(token.offset)[0]
        self._last_line = token.source, token.offset, line
        return line


def _skipping(file: _File) -> Dependence | None:
    """The dependence, if it has one, of the conditional that skips the current group."""
    return next(conditional for conditional in file.conditionals if not conditional.live).dependence


def _may_change_anything(opening: re.Match[str], end: int) -> bool:
    """Whether a skipped directive could have affected any later code."""
    if opening["name"] == "include":
        header = re.search(r'[<"](.*?)[>"]', opening.string[opening.end("name") : end])
        return not header or not headers.is_known(header[1])
    return opening.groups() == ("pragma", "pack")


def _excuse_fallback(causes: Causes, line: _Line) -> Causes:
    """`#ifndef NAME` and then `#define NAME` is an include guard, or the file's stand-in for what a header may lack."""
    following = line.scanner.next_directive(line.end) if causes else None
    if not following or following[0]["name"] != "define":
        return causes
    opening, end = following
    has_value = len(line.scanner.tokens(opening.start("word"), end)) > 1
    kept = []
    for cause in causes:
        if not cause.owner or cause.where.text != opening["word"]:
            kept.append(cause)
        elif has_value:
            kept.append(cause._replace(owner=cause.owner._replace(is_certain=False)))
    return tuple(kept)


def _number(name: Token, value: int) -> list[Token]:
    return [name.respelled(NUMBER, f"{value:d}")]


def _string(name: Token, value: str) -> list[Token]:
    return [name.respelled(STRING, quoted(value))]


def _placed(where: Token, word: Token) -> Token:
    return Token(word.kind, word.text, where.source, where.offset, word.spaced, where.expansion)


def _macro_name(line: _Line) -> Token:
    tokens = line.tokens()
    if not tokens or tokens[0].kind != NAME:
        raise SourceError(tokens[0] if tokens else line.where, f"expected a macro name after #{line.name}")
    return tokens[0]


def _header_name(where: Token, tokens: list[Token]) -> Token:
    text = spell(tokens)
    if len(text) < 2 or text[0] + text[-1] not in ("<>", '""'):
        raise SourceError(where, f"expected \"FILE\" or <FILE> after '{where.text}'")
    return tokens[0].respelled(STRING, text)


def _string_value(where: Token, tokens: list[Token]) -> str:
    if len(tokens) != 1 or tokens[0].kind != STRING:
        raise SourceError(where, "expected one string literal")
    plain = tokens[0].respelled(STRING, tokens[0].text.lstrip("LUu8"))  # without its encoding prefix
    units, _ = string([plain])
    return decode(bytes(units))
