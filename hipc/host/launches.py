"""Rewrites both ends of a launch as plain C++: the `<<<...>>>`, and the body of the kernel that it calls."""

from __future__ import annotations

from collections.abc import Iterator

from hipc.host.assembly import THIS_KERNEL
from hipc.host.text import HostText
from hipc.parsing.keywords import ATTRIBUTES, FUNDAMENTAL, NAMED_CASTS, TYPE_OPERATORS
from hipc.parsing.outline import Declaration
from hipc.parsing.spans import Run, Span


def rewrite_launch(host: HostText, at: int) -> None:
    """`k<<<a, b>>>(x)`, with its `<<` at this index, becomes `(configure(a, b), k(x))`."""
    run = host.run
    start, closer = _callee_start(run, at), at + 2
    while run.texts[closer : closer + 4] != [">", ">", ">", "("]:
        if run.texts[closer] in (";", ")", "]", "}", ""):
            raise host.error(run.tokens[at], "expected '>>>' and the kernel's arguments after this '<<<'")
        cast_end = run.after_angles(closer + 1) if run.texts[closer] in NAMED_CASTS else None
        closer = cast_end or run.after(closer)
    if start == at:
        raise host.error(run.tokens[at], "expected a kernel before '<<<'")
    host.replace(start, at + 2, "(::__hipc::configure(")
    host.replace(closer, closer + 3, f"), {host.spelling(start, at)}")
    host.append(run.partners[closer + 3], ")")


def _callee_start(run: Run, end: int) -> int:
    """Where the name or postfix expression that ends before `end` starts."""
    texts, at = run.texts, end
    while True:
        if texts[at - 1] in (")", "]", ">"):
            at = _opener(run, at - 1)
            if not run.is_identifier(at - 1) and texts[at - 1] not in (">", "]", *NAMED_CASTS):
                return at
        elif texts[at - 1] in NAMED_CASTS:
            return at - 1
        elif run.is_identifier(at - 1) or texts[at - 1] == "this":
            at -= 2 if texts[at - 2] == "template" else 1
            if texts[at - 1] not in (".", "->", "::"):
                return at
            at -= 1
            if texts[at] == "::" and not run.is_identifier(at - 1) and texts[at - 1] != ">":
                return at
        else:
            return at


def _opener(run: Run, closer: int) -> int:
    texts, at, depth = run.texts, closer, 0
    if texts[closer] != ">":
        while run.partners.get(at) != closer:
            at -= 1
        return at
    while texts[at] not in (";", "{"):
        if texts[at] in (")", "]", "}"):
            at = _opener(run, at)
        elif texts[at] == ">":
            depth += 1
        elif texts[at] == "<" and (depth := depth - 1) == 0:
            break
        at -= 1
    return at


def make_stub(host: HostText, kernel: Declaration) -> None:
    """Replace a kernel's body with a call that hands its arguments to the runtime."""
    assert kernel.body
    run, arguments = host.run, [THIS_KERNEL]
    for number, parameter in enumerate(_parameters(run, kernel)):
        at = _name_place(parameter)
        if at < parameter.end and run.is_identifier(at):
            name = run.texts[at]
        else:
            name = f"__hipc_parameter_{number}"
            host.insert(at, f" {name}")
        arguments.append(f"{name}..." if run.texts[at - 1] == "..." else name)
    host.replace(kernel.body.start - 1, kernel.body.end + 1, f"{{ ::__hipc::launch({', '.join(arguments)}); }}")


def parameter_list(function: Declaration) -> Span:
    run, at = function.span.run, function.name_at
    while run.texts[at] not in ("(", ";", "") or run.texts[at - 1] == "operator":
        at = (run.texts[at] == "<" and run.texts[at - 1] != "operator" and run.after_angles(at)) or run.after(at)
    return run.inside(at) if run.texts[at] == "(" else Span(run, at, at)


def _parameters(run: Run, kernel: Declaration) -> Iterator[Span]:
    whole = parameter_list(kernel)
    if whole.texts in ([], ["void"]):
        return
    start = at = whole.start
    while at < whole.end:
        if run.texts[at] == ",":
            yield Span(run, start, at)
            start = at + 1
        at = (run.texts[at] == "<" and run.after_angles(at)) or run.after(at)
    yield Span(run, start, whole.end)


def _name_place(parameter: Span) -> int:
    """Where a parameter's name is, or would be."""
    run, texts, at = parameter.run, parameter.run.texts, parameter.start
    has_type = False
    while at < parameter.end:
        text = texts[at]
        if text in ATTRIBUTES or text in TYPE_OPERATORS:
            has_type |= text in TYPE_OPERATORS
            at = run.after(at + 1)
        elif text == "[" and texts[at + 1] == "[":
            at = run.after(at)
        elif text in ("=", "[", ")") or (text == "(" and texts[at + 1] not in ("*", "&")):
            break
        elif text == "<":
            at = run.after_angles(at) or at + 1
        elif run.is_identifier(at) and has_type and texts[at - 1] not in ("::", "template") and texts[at + 1] != "::":
            break
        else:
            has_type |= text in FUNDAMENTAL or run.is_identifier(at)
            at += 1
    return at
