"""Reads pieces of host code that sema has not checked, and that may name types which hipc has never seen.

Where an expression starts or ends is told from its tokens alone. What cannot be understood gets the type `UNKNOWN`.
"""

from __future__ import annotations

from contextlib import suppress

from hipc.base.diagnostics import SourceError
from hipc.cxx import constants, declarators, expressions, lookup
from hipc.model import tree
from hipc.model.symbols import HostBlock, Scope, Variable
from hipc.model.types import UNKNOWN
from hipc.parsing.cursor import Cursor
from hipc.parsing.spans import Run, Span


def declare_unknown(names: Span, table: HostBlock) -> None:
    """Hide any outer meaning of the names in a list, which may have initializers."""
    run = names.run
    for at in range(names.start, names.end):
        if run.is_identifier(at) and run.texts[at - 1] in ("[", ",", "&"):
            table.add(run.texts[at], Variable(run.texts[at], UNKNOWN, run.tokens[at]), table.horizon)


def lambda_scope(head: Span, scope: Scope) -> Scope:
    """The scope of a lambda's body, given all that precedes the body."""
    parser = lookup.parser(head, scope)
    table = HostBlock(scope)
    captures = parser.group("[")
    for at in range(captures.start + 1, captures.end):
        if head.run.texts[at] == "=":
            declare_unknown(Span(head.run, at - 1, at), table)
    with suppress(SourceError):
        return declarators.function_type(UNKNOWN, parser.lambda_signature(), table)[2]
    return table


def constant_condition(span: Span, scope: Scope) -> bool | None:
    """The value of the condition of an `if constexpr`, or None if it cannot be worked out."""
    try:
        parser = lookup.parser(span, scope)
        node = parser.clause()
        parser.expect_end()
        return constants.truth(expressions.check(node, scope), scope, "")
    except SourceError:
        return None


def values(span: Span, scope: Scope) -> list[tree.Expression]:
    """The items of a list of arguments, with its packs expanded."""
    items = []
    cursor = Cursor(span)
    while not cursor.done:
        parser = lookup.parser(Span(span.run, cursor.at, span.end), scope)
        found = [tree.Expression(cursor.token, UNKNOWN)]
        cursor.list_item()  # a guess at the item's end, which stands if the parser fails
        with suppress(SourceError):
            node = parser.clause()
            expands = parser.accept("...")
            if parser.peek() in (",", ")", "}", ";"):
                cursor.at = parser.at
                found = expressions.expand(node, scope) if expands else [expressions.check(node, scope)]
        items += found
        cursor.at += 1
    return items


def after_launch(run: Run, at: int) -> int:
    """The index after the `<<<...>>>` that starts here, or the statement's end if it is never closed."""
    while run.texts[at] not in (";", ")", "}", ""):
        if run.texts[at : at + 4] == [">", ">", ">", "("]:
            return at + 3
        at = run.after(at)
    return at


def operand_start(run: Run, end: int) -> int:
    """Where the postfix expression that ends just before `end` starts."""
    texts = run.texts
    at = end
    while True:
        last = texts[at - 1]
        if last in (")", "]", "}", ">"):
            opener = _opener(run, at)
            if texts[opener] not in ("(", "[", "{", "<"):
                return at
            if last == "}" and not (run.is_identifier(opener - 1) or texts[opener - 1] == ">"):
                return at  # these braces are a block, and not those of `T{...}`
            at = opener
        elif run.is_identifier(at - 1) or last in ("this", "operator"):
            at -= 1
            if texts[at - 1] == "template":
                at -= 1
            if texts[at - 1] not in (".", "->", "::"):
                return at
            at -= 1
        else:
            return at


def _opener(run: Run, end: int) -> int:
    """The bracket or `<` whose group ends just before `end`. The search stops at a `;` or the start of the file."""
    at = end - 2
    while at > 0 and run.texts[at] != ";":
        after = run.after_angles(at) if run.texts[at] == "<" else run.after(at)
        if after == end:
            break
        at -= 1
    return at
