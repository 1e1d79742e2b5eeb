"""A place in a run of tokens, and the moves that need no knowledge of names."""

from __future__ import annotations

from hipc.base.diagnostics import SourceError
from hipc.base.source import STRAY, Token
from hipc.parsing import syntax
from hipc.parsing.keywords import ATTRIBUTES
from hipc.parsing.spans import Span


class ParseError(SourceError):
    """The tokens are not what was asked for. They may yet be something else."""


class MissingSemicolon(ParseError):
    """At the end of a line. The next statement starts at the index `resume`."""

    resume: int


class Cursor:
    def __init__(self, span: Span) -> None:
        self.run = span.run
        self.tokens = span.run.tokens
        self.texts = span.run.texts
        self.at = span.start
        self.end = span.end

    @property
    def token(self) -> Token:
        return self.tokens[self.at]

    @property
    def done(self) -> bool:
        return self.at >= self.end

    def peek(self, ahead: int = 0) -> str:
        return self.texts[self.at + ahead]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, text: str) -> bool:
        if self.texts[self.at] != text:
            return False
        self.at += 1
        return True

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def expect_end(self) -> None:
        if not self.done:
            raise self.expected(f"'{self.texts[self.end]}'" if self.texts[self.end] else "nothing more")

    def expected(self, what: str) -> SourceError:
        token = self.token
        if token.kind == STRAY:
            problem = "this quote is never closed" if token.text[0] in "'\"" else f"stray '{token.text}' in the program"
            return ParseError(token, problem)
        last = self.tokens[self.at - 1]
        if what == "';'" and "\n" in token.site.source.text[last.site.offset : token.site.offset]:
            error = MissingSemicolon(last, f"expected ';' after '{last.text}'")
            error.resume = self.at
            return error
        return ParseError(token, f"expected {what} " + (f"before '{token.text}'" if token.text else "at the end"))

    def identifier(self) -> Token:
        if not self.run.is_identifier(self.at):
            raise self.expected("a name")
        return self.take()

    def group(self, bracket: str) -> Span:
        """Step over a bracketed group, and return what it encloses."""
        if self.peek() != bracket:
            raise self.expected(f"'{bracket}'")
        span = self.run.inside(self.at)
        self.at = span.end + 1
        return span

    def list_item(self) -> None:
        """Pass over all up to the next comma that is outside brackets and template arguments."""
        while not self.done and self.peek() != ",":
            if self.peek() == "<" and (end := self.run.after_angles(self.at)):
                self.at = end
            else:
                self.at = self.run.after(self.at)

    def until(self, *ends: str) -> Span:
        """Step up to the next of these tokens outside brackets."""
        start = self.at
        self.at = self.run.find(self.at, *ends)
        return Span(self.run, start, self.at)

    def constraint(self) -> Span:
        """Step over what follows `requires` in a requires-clause."""
        start = self.at
        self.at = self.run.after_constraint(start)
        if self.at == start:
            raise self.expected("a constraint")
        return Span(self.run, start, self.at)

    def attributes(self) -> list[syntax.Attribute]:
        found = []
        while (text := self.peek()) in ATTRIBUTES or (text == "[" and self.peek(1) == "["):
            start = self.at
            if text == "[":  # [[list]]
                found += Cursor(Cursor(self.group("[")).group("["))._attribute_list(start)
                continue
            self.at += 1
            inside = self.group("(")
            if text == "__attribute__":  # __attribute__((list))
                found += Cursor(Cursor(inside).group("("))._attribute_list(start)
            else:
                found.append(syntax.Attribute(self.tokens[start], text.strip("_"), inside, start))
        return found

    def _attribute_list(self, start: int) -> list[syntax.Attribute]:
        found = []
        while not self.done:
            token = self.take()
            if token.text not in (",", "::") and self.peek() != "::":
                arguments = self.group("(") if self.peek() == "(" else None
                found.append(syntax.Attribute(token, token.text.strip("_"), arguments, start))
        return found

    def skip_statement(self) -> None:
        """Step over a statement without parsing it."""
        while self.accept("#pragma") or self.attributes():
            pass
        keyword = self.peek()
        if keyword in ("if", "for", "while", "switch"):
            self.at += 1
            self.accept("constexpr")
            self.group("(")
            self.skip_statement()
            if keyword == "if" and self.accept("else"):
                self.skip_statement()
        elif keyword == "{":
            self.group("{")
        elif keyword == "try":
            while self.accept("try") or (self.accept("catch") and self.group("(")):
                self.group("{")
        elif keyword in ("case", "default") or (self.peek(1) == ":" and self.run.is_identifier(self.at)):
            self.until(":")
            self.expect(":")
            self.skip_statement()
        else:
            if self.accept("do"):
                self.skip_statement()
            self.until(";")
            self.accept(";")
