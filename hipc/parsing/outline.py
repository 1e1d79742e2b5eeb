"""Slices a namespace, class or block into declarations, and finds the names that each declares, without parsing.

No name's meaning is known here, which is what lets host code mention types that hipc has never seen. The name being
declared is the identifier before the first `(`, `[`, `{`, `=`, `:`, `,` or `;` outside brackets. A name found in error
costs only a parse that declares something else.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import field
from typing import NamedTuple

from hipc.base.records import record
from hipc.base.source import STRING
from hipc.parsing.keywords import ATTRIBUTE_SPECIFIERS, ATTRIBUTES, CLASS_KEYS, SPECIFIERS, STARTS_TYPE, TYPE_OPERATORS
from hipc.parsing.spans import Run, Span

CONSTRUCTOR = "(constructor)"
DESTRUCTOR = "(destructor)"
CONVERSION = "(conversion)"

_FLAGS = SPECIFIERS | {"using", "static_assert", "template", "namespace"}
_TAKES_PARENTHESES = ATTRIBUTES | TYPE_OPERATORS | {"asm", "noexcept", "throw", "static_assert"}
_IN_TYPES = STARTS_TYPE | TYPE_OPERATORS | {"::", "*", "&", "&&", "(", "using"}
_ENDS_NAME = frozenset("([{=:,;")


@record
class Declaration:
    """What can be seen of a declaration from outside."""

    span: Span
    names: list[str] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # its specifiers, and `using`, `template` or `static_assert`
    name_at: int = -1  # where the first declarator's name starts
    owner_end: int = -1  # where that name's last `::` is, if it has one
    is_function: bool = False  # or a variable with an initializer in parentheses
    body: Span | None = None
    c_linkage: bool = False
    access: str = "public"

    @property
    def defines_function(self) -> bool:
        return self.body is not None or self.span.texts[-2:] == ["default", ";"]


@record
class NamespaceBody:
    """One `namespace a::b { ... }`. The path of an unnamed one is `[""]`."""

    path: list[str]
    inline: bool
    head: Span
    body: Span


def outline(span: Span, class_name: str | None = None, access: str = "public") -> Iterator[Declaration | NamespaceBody]:
    run = span.run
    texts = span.run.texts
    at = span.start
    while at < span.end:
        text = texts[at]
        linkage = text == "extern" and run.tokens[at + 1].kind == STRING
        is_namespace = text == "namespace" or (text == "inline" and texts[at + 1] == "namespace")
        if text in (";", "#pragma"):
            at += 1
        elif text in ("public", "private", "protected") and texts[at + 1] == ":":
            access = text
            at = at + 2
        elif is_namespace and texts[brace := run.find(at, "{", ";")] == "{":
            yield NamespaceBody(
                _namespace_path(run, at, brace), text == "inline", Span(run, at, brace), run.inside(brace)
            )
            at = run.after(brace)
        elif linkage and texts[at + 2] == "{":
            for item in outline(run.inside(at + 2)):
                if isinstance(item, Declaration) and texts[item.span.start - 2] != "extern":
                    item.c_linkage |= texts[at + 1] == '"C"'
                yield item
            at = run.after(at + 2)
        else:
            declaration = scan(run, at + 2 if linkage else at, class_name)
            declaration.access = access
            if linkage:
                declaration.c_linkage = texts[at + 1] == '"C"'
                declaration.words.add("extern")
            yield declaration
            at = max(declaration.span.end, at + 1)


def _namespace_path(run: Run, at: int, brace: int) -> list[str]:
    path = []
    while at < brace:
        if run.is_identifier(at) and run.texts[at + 1] != "(":
            path.append(run.texts[at])
        at = run.after(at)
    return path or [""]


def scan(run: Run, start: int, class_name: str | None = None) -> Declaration:
    """The declaration that starts here."""
    return _Scanner(run, start, class_name).scan()


def is_declaration(found: Declaration) -> bool:
    """Whether a statement that has been scanned starts with what can only be a type."""
    run = found.span.run
    at = found.span.start
    if "using" in found.words or run.texts[at] in CLASS_KEYS | {"typedef", "namespace"}:
        return True
    if run.texts[at : at + 2] == ["[", "["]:
        at = run.after(at)
    if found.name_at <= at or run.texts[at] in ("*", "&", "("):
        return False
    while at < found.name_at and (run.is_identifier(at) or run.texts[at] in _IN_TYPES or run.texts[at] == "<"):
        if run.texts[at] == "<":
            end = run.after_angles(at)
            if end is None:  # a comparison: `i < count`
                return False
            at = end
        elif run.texts[at : at + 2] == ["(", "*"] and run.after(at) > found.name_at:  # the name is inside: `(*name)`
            at += 1
        else:
            at = run.after(at)
    return at == found.name_at


def kernel_templates(declarations: Iterable[Declaration]) -> set[str]:
    return {name for each in declarations if {"template", "__global__"} <= each.words for name in each.names}


def class_body(declaration: Declaration) -> Span | None:
    span = declaration.span
    brace = span.run.find(span.start, "{", ";")
    is_class = not declaration.is_function and not CLASS_KEYS.isdisjoint(span.run.texts[span.start : brace])
    return span.run.inside(brace) if is_class and span.run.texts[brace] == "{" else None


def with_members(declaration: Declaration, in_template: bool = False) -> Iterator[tuple[Declaration, bool]]:
    """A declaration and those nested in it, each with whether it is part of a template."""
    in_template |= "template" in declaration.words
    yield declaration, in_template
    if body := class_body(declaration):
        for member in outline(body, declaration.names[0] if declaration.names else ""):
            if isinstance(member, Declaration):
                yield from with_members(member, in_template)


def operator_name(texts: list[str], at: int) -> tuple[str, int]:
    """The name that follows the keyword `operator` at this index, and where it ends. A conversion's type is left."""
    text = texts[at + 1]
    if text in ("(", "[") or (text, texts[at + 2]) == (">", ">"):
        return f"operator{text}{texts[at + 2]}", at + 3
    if text == '""':
        return f'operator""{texts[at + 2]}', at + 3
    if text in ("new", "delete"):
        return (f"operator {text}[]", at + 4) if texts[at + 2] == "[" else (f"operator {text}", at + 2)
    if text == "::" or text.isidentifier():
        return CONVERSION, at + 1
    return f"operator{text}", at + 2


class _Name(NamedTuple):
    text: str
    start: int
    owner_end: int  # the index of its last `::`, or -1


class _Scanner:
    def __init__(self, run: Run, start: int, class_name: str | None) -> None:
        self.run = run
        self.texts = run.texts
        self.at = start
        self.class_name = class_name
        self.found = Declaration(Span(run, start, start))
        self.candidate: _Name | None = None  # the latest name, which is the declarator's if a delimiter follows
        self.named = False  # whether the current declarator has its name

    def scan(self) -> Declaration:
        run = self.run
        texts = self.texts
        found = self.found
        while (text := texts[self.at]) not in (")", "]", "}", ""):
            if text in _TAKES_PARENTHESES or (text == "[" and texts[self.at + 1] == "["):
                self._skip_attribute()
            elif text in _FLAGS:
                found.words.add(text)
                self.at += 1
                if text == "explicit" and texts[self.at] == "(":
                    self.at = run.after(self.at)
                elif text == "template" and texts[self.at] == "<":
                    self.at = run.after_angles(self.at) or self._after_unbalanced_header()
            elif text in CLASS_KEYS:
                self._class_specifier()
            elif text in _ENDS_NAME:
                if self._delimiter(text):
                    break
            elif text == "requires" and (found.is_function or texts[self.at - 1] == ">"):
                self.at = run.after_constraint(self.at + 1)
            elif not self.named and (text in ("::", "~", "operator") or run.is_identifier(self.at)):
                self._name()
            elif text == "<":
                self.at = run.after_angles(self.at) or self.at + 1
            else:
                self.at += 1
        found.span.end = self.at
        if "using" in found.words:
            found.owner_end = -1
        return found

    def _after_unbalanced_header(self) -> int:
        """A comparison in a template's header hides its end: take the last `>` before the declaration's brackets."""
        at = last = self.at
        while (text := self.texts[at]) not in (";", "{", ")", "]", "}", "") and text not in SPECIFIERS - {"const"}:
            if text == ">":
                last = at
            at = self.run.after(at)
        return last + 1

    def _skip_attribute(self) -> None:
        text = self.texts[self.at]
        start = self.at
        if text != "[" and self.texts[start + 1] == "(":
            self.at = self.run.after(start + 1)
        else:
            self.at = self.run.after(start)
        if text == "__attribute__":
            words = (ATTRIBUTE_SPECIFIERS.get(word.strip("_")) for word in self.texts[start : self.at])
            self.found.words.update(filter(None, words))
        elif text == "static_assert":
            self.found.words.add(text)

    def _name(self) -> None:
        """Step over a name, which may be qualified, and make it the candidate."""
        texts = self.texts
        start = self.at
        owner_end = -1
        previous = self.class_name
        if texts[start] == "::":
            self.at += 1
        while True:
            if texts[self.at] == "template":
                self.at += 1
            name = texts[self.at]
            if name == "operator":
                name, self.at = operator_name(texts, self.at)
                if name == CONVERSION:
                    self.at = self.run.find(self.at, "(", ";")
            elif name == "~":
                name = DESTRUCTOR
                self.at += 2
            elif self.run.is_identifier(self.at):
                self.at += 1
            else:
                return
            self.at = self.run.after_template_arguments(self.at)
            if texts[self.at] != "::":
                break
            owner_end = self.at
            previous = name
            self.at += 1
        constructs = name == previous and (texts[self.at] == "(" or "using" in self.found.words)
        if constructs and not self._groups(self.at):
            name = CONSTRUCTOR
        self.candidate = _Name(name, start, owner_end)

    def _groups(self, at: int) -> bool:
        """Whether a `(` here opens `(*name)` or `(name)(...)` rather than a list of parameters or arguments."""
        if self.texts[at] != "(" or self.texts[self.run.after(at)] not in ("(", "["):
            return False
        if self.texts[self.run.find(at + 1, "*") - 1] == "::":  # `(Class::*name)`
            return True
        if self.texts[at + 1] in ("*", "&", "&&", "operator"):
            return True
        return self.texts[at + 2] == ")" and self.run.is_identifier(at + 1)

    def _class_specifier(self) -> None:
        run = self.run
        texts = self.texts
        found = self.found
        is_enum = texts[self.at] == "enum"
        scoped = is_enum and texts[self.at + 1] in ("class", "struct")
        self.at += 2 if scoped else 1
        while texts[self.at] in ATTRIBUTES or texts[self.at] == "[":
            self._skip_attribute()
        self.candidate = None
        if not self.named:
            self._name()
        tag = self.candidate
        self.candidate = None
        if texts[self.at] == "final":
            self.at += 1
        if texts[self.at] not in ("{", ":", ";"):
            return
        self.at = run.find(self.at, "{", ";")
        if tag:
            found.names.append(tag.text)
            found.name_at = tag.start if tag.owner_end >= 0 else -1
            found.owner_end = tag.owner_end
        if texts[self.at] == "{":
            if is_enum and not scoped:
                body = range(self.at + 1, run.partners[self.at])
                found.names += [texts[at] for at in body if texts[at - 1] in ("{", ",") and run.is_identifier(at)]
            self.at = run.after(self.at)

    def _delimiter(self, text: str) -> bool:
        """Step over a token that can end a declarator's name. True if it also ends the declaration."""
        run = self.run
        texts = self.texts
        found = self.found
        at = self.at
        self.at = run.after(at)
        if not self.named:
            if self._groups(at) and texts[at + 1] == "operator":
                self.candidate = _Name(operator_name(texts, at + 1)[0], at + 1, -1)
                found.is_function = True
            elif self._groups(at):
                inner = scan(run, at + 1)
                last = run.partners[at] - 1
                if inner.names:
                    self.candidate = _Name(inner.names[0], inner.name_at, -1)
                else:
                    self.candidate = _Name(texts[last], last, -1)
                found.is_function |= inner.is_function or texts[at + 2 : at + 4] == [")", "("]
            elif text == "(" and self.candidate and found.name_at < 0:
                found.is_function = True
                if "__global__" in found.words and "auto" in texts[at : self.at]:
                    found.words.add("template")
                if self.candidate.start == found.span.start and self._is_bare_macro(self.candidate.text):
                    return True
            elif (
                text == ":" and self.candidate and SPECIFIERS.issuperset(texts[found.span.start : self.candidate.start])
            ):
                self.candidate = None  # the type of an unnamed bit-field
            self._take_candidate()
        if text == ",":
            self.named = False
        elif text == "=":
            self._skip_initializer()
        elif found.is_function and text in ("{", ":"):
            if text == ":":
                at = self._after_member_initializers(at)
            if texts[at] == "{":
                found.body = run.inside(at)
            self.at = run.after(at) if texts[at] in ("{", ";") else at
            return True
        return text == ";"

    def _after_member_initializers(self, colon: int) -> int:
        """Where a constructor's body starts. A brace that follows a name opens a member's initializer instead."""
        at = self.run.find(colon + 1, "{", ";")
        while self.texts[at] == "{" and self.texts[at - 1] not in (")", "}", "..."):
            at = self.run.find(self.run.after(at), "{", ";")
        return at

    def _is_bare_macro(self, name: str) -> bool:
        """`MACRO(...)` from a header that was not read, with no semicolon to part it from the next declaration."""
        return name.isupper() and self.class_name is None and self.texts[self.at] not in ("{", ";", ":")

    def _take_candidate(self) -> None:
        if self.candidate:
            name, start, owner_end = self.candidate
            self.found.names.append(name)
            if self.found.name_at < 0:
                self.found.name_at = start
                self.found.owner_end = owner_end
            self.named = True
            self.candidate = None

    def _skip_initializer(self) -> None:
        run = self.run
        while self.texts[at := run.find(self.at, ",", ";", "<")] == "<":
            end = run.after_angles(at)
            self.at = end if end and "=" not in self.texts[at:end] else at + 1
        self.at = at
