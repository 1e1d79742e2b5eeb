"""Tokens with their brackets matched, so that any part of a file can be stepped over or kept for later."""

from __future__ import annotations

from hipc.base.diagnostics import FatalError, SourceError
from hipc.base.records import record
from hipc.base.source import NAME, NUMBER, PUNCTUATOR, Pragma, Token
from hipc.parsing.keywords import ALIASES, RESERVED, TRAITS
from hipc.preprocessor import literals

MAX_NESTING = 256
CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKETS = frozenset("()[]{}")
_REWRITTEN = frozenset({">>", "#", "#pragma", "__extension__"})
_NEVER_IN_ANGLES = frozenset({";", ")", "]", "}", ""})


def _expanded_unroll(following: list[Token]) -> list[Token]:
    """The words of a `#pragma unroll` that a macro expands to, which nvcc takes. The loop must come next."""
    texts = [token.text for token in following]
    if texts[:2] == ["pragma", "unroll"]:
        for end in range(2, len(texts)):
            if texts[end] in ("for", "while", "do"):
                return following[:end]
    return []


class Run:
    """A sequence of tokens, ended by one with no text.

    `texts` holds each token's standard spelling. A `>>` appears twice, each time as `>`, because only the parser
    can tell whether it closes two template argument lists. Of the pragmas, only those that govern a loop remain.
    """

    PADDING = 3  # end tokens, so that there is room to look ahead

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens: list[Token] = []
        self.packing: list[tuple[int, int]] = []  # from which token on `#pragma pack` sets which alignment; 0 for none
        self.forbids_contraction = False
        self._pushed_packing: list[int] = []
        done = 0
        for index in [index for index, token in enumerate(tokens) if token.text in _REWRITTEN]:
            self.tokens += tokens[done:index]
            token = tokens[index]
            done = index + 1
            if token.text == ">>":
                self.tokens += (token, token)
            elif isinstance(token, Pragma):
                self._take_pragma(token)
            elif token.text == "#":
                words = _expanded_unroll(tokens[done : done + 4])
                self.tokens.append(Pragma(token, words[1:]) if words else token)
                done += len(words)
        self.tokens += tokens[done:]
        self.tokens += [tokens[-1].respelled(PUNCTUATOR, "")] * self.PADDING
        spellings = {**ALIASES, ">>": ">"}
        self.texts = [spellings.get(token.text, token.text) for token in self.tokens]
        self.partners = self._match_brackets()

    def _match_brackets(self) -> dict[int, int]:
        texts = self.texts
        partners = {}
        opened: list[int] = []
        for index in [index for index, text in enumerate(texts) if text in _BRACKETS]:
            if texts[index] in CLOSERS:
                opened.append(index)
                if len(opened) > MAX_NESTING:
                    raise FatalError(self.tokens[index], f"brackets are nested more than {MAX_NESTING} deep")
            elif not opened:
                raise SourceError(self.tokens[index], f"this '{texts[index]}' closes nothing")
            elif (wanted := CLOSERS[texts[opened[-1]]]) != texts[index]:
                note = self.tokens[opened[-1]], f"to match this '{texts[opened[-1]]}'"
                raise SourceError(self.tokens[index], f"expected '{wanted}' before '{texts[index]}'", [note])
            else:
                partners[opened.pop()] = index
        if opened:
            raise SourceError(self.tokens[opened[-1]], f"this '{texts[opened[-1]]}' is never closed")
        return partners

    def _take_pragma(self, pragma: Pragma) -> None:
        words = [word.text for word in pragma.words]
        if words[:1] in (["unroll"], ["nounroll"]):
            self.tokens.append(pragma)
        elif words[:1] == ["pack"]:
            packing = self.packing_at(len(self.tokens))
            if "push" in words:
                self._pushed_packing.append(packing)
            elif "pop" in words:
                if self._pushed_packing:
                    packing = self._pushed_packing.pop()
            else:
                packing = 0
            for word in pragma.words:
                if word.kind == NUMBER:
                    number = literals.number(word)
                    if not isinstance(number, literals.Integer) or number.value not in (0, 1, 2, 4, 8, 16):
                        raise SourceError(word, "the alignment in '#pragma pack' must be 1, 2, 4, 8 or 16")
                    packing = number.value
            self.packing.append((len(self.tokens), packing))
        elif {"contract", "off"} <= set(words) or {"FP_CONTRACT", "OFF"} <= set(words):
            self.forbids_contraction = True  # fusing is never required, so the whole file goes without

    @property
    def whole(self) -> Span:
        return Span(self, 0, len(self.tokens) - self.PADDING)

    def packing_at(self, index: int) -> int:
        return next((packing for start, packing in reversed(self.packing) if start <= index), 0)

    def is_identifier(self, index: int) -> bool:
        return self.tokens[index].kind == NAME and self.texts[index] not in RESERVED

    def after(self, index: int) -> int:
        """The index after this token, or after the bracketed group that it opens."""
        return self.partners.get(index, index) + 1

    def find(self, index: int, *wanted: str) -> int:
        """The next of these tokens outside brackets, or else the end of the enclosing group."""
        while (text := self.texts[index]) not in wanted and text not in (")", "]", "}", ""):
            index = self.after(index)
        return index

    def after_angles(self, index: int) -> int | None:
        """The index after the `>` that seems to match the `<` here. A guess, for use where names are not known."""
        depth = 0
        while (text := self.texts[index]) not in _NEVER_IN_ANGLES:
            if text == "<" and (not depth or self.tokens[index - 1].kind == NAME):
                depth += 1
            elif text == ">":
                depth -= 1
                if depth == 0:
                    return index + 1
            index = self.after(index)
        return None

    def after_template_arguments(self, index: int) -> int:
        """The index after the `<...>` that seems to start here, or this index if none does."""
        if self.texts[index] != "<":
            return index
        return self.after_angles(index) or index

    def after_constraint(self, index: int) -> int:
        """The index after a requires-clause's operands, which are primary expressions joined by `&&` and `||`."""
        texts = self.texts
        while True:
            if texts[index] == "requires":
                index = self.after(self.find(index, "{"))
            elif texts[index] == "(":
                index = self.after(index)
            else:
                index = self._after_qualified_name(index)
            if texts[index] not in ("&&", "||"):
                return index
            index += 1

    def _after_qualified_name(self, index: int) -> int:
        while True:
            while self.texts[index] in ("::", "template"):
                index += 1
            if self.tokens[index].kind != NAME:
                return index
            takes_operands = self.texts[index] in TRAITS or self.texts[index] == "decltype"
            index = self.after(index + 1) if takes_operands else self.after_template_arguments(index + 1)
            if self.texts[index] != "::":
                return index

    def inside(self, index: int) -> Span:
        """What the bracket at this index encloses."""
        return Span(self, index + 1, self.partners[index])


@record
class Span:
    """A part of a run that has not been parsed yet."""

    run: Run
    start: int
    end: int

    @property
    def where(self) -> Token:
        return self.run.tokens[self.start]

    @property
    def texts(self) -> list[str]:
        return self.run.texts[self.start : self.end]
