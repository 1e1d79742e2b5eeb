"""Reports each `#if` that guessed at a macro of an unread header, if the device code could have come out otherwise.

Most guesses lie in host code and do no harm. One counts if it touches a declaration that the kernels needed or the
name of a kernel's instance, if it skipped such code, or if it skipped the definition of a macro that such code names.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hipc.base.diagnostics import SourceError
from hipc.model.symbols import DEVICE_WORDS, Function
from hipc.parsing import outline
from hipc.parsing.dependent_text import Stretch
from hipc.parsing.spans import Run, Span
from hipc.preprocessor.dependence import Cause
from hipc.sema import Program

_DEVICE_SPECIFIERS = frozenset({"__global__", "__device__", "__constant__", "__managed__"})


def report(program: Program, functions: Iterable[Function]) -> None:
    """Call once the program is lowered, with the functions that its kernels reached."""
    guesses = list(program.text.stretches(lambda cause: cause.owner))
    if not guesses:
        return
    kernels = outline.kernel_templates(pending.declaration for pending in program.pendings)
    needed = [*_needed_declarations(program), *_instance_names(program.text.run, kernels)]
    needed += [each.text for each in functions if each.text and not each.in_library]
    causes = [cause for each in guesses if _counts(each, needed, kernels) for cause in each.dependence.causes]
    tracker = program.text.tracker
    words = {word for span in needed for word in span.texts}
    causes += [cause for name in sorted(words & tracker.names.keys()) for cause in tracker.names[name]]
    for cause in {cause.where: cause for cause in causes}.values():
        _report(cause, program)


def _counts(guess: Stretch, needed: list[Span], kernels: set[str]) -> bool:
    skipped = {token.text for token in guess.dependence.skipped_tokens()}
    if guess.dependence.has_unknown_effect or not skipped.isdisjoint(_DEVICE_SPECIFIERS | kernels):
        return True
    has_text = bool(skipped) or guess.span.start < guess.span.end
    return has_text and any(map(guess.touches, needed))


def _instance_names(run: Run, kernels: set[str]) -> Iterator[Span]:
    for at, text in enumerate(run.texts):
        if text in kernels and run.texts[at + 1] == "<":
            yield Span(run, at, run.after_template_arguments(at + 1))


def _needed_declarations(program: Program) -> Iterator[Span]:
    for pending in program.pendings:
        if pending.started:
            yield from _without_host_functions(pending.declaration)


def _without_host_functions(declaration: outline.Declaration) -> Iterator[Span]:
    run = declaration.span.run
    start = declaration.span.start
    for each, _ in outline.with_members(declaration):
        if each.body and DEVICE_WORDS.isdisjoint(each.words):
            if start < each.span.start:
                yield Span(run, start, each.span.start + 1)
            start = each.span.end - 1
    if start < declaration.span.end - 1:
        yield Span(run, start, declaration.span.end)


def _report(cause: Cause, program: Program) -> None:
    if not cause.owner:
        return
    name = cause.where.text
    header = cause.owner.header
    advice = f"which hipc does not read; settle it with -D{name}=VALUE or -U{name}"
    if cause.owner.is_certain:
        program.errors.append(SourceError(cause.where, f"device code depends on '{name}' of <{header}>, {advice}"))
    else:
        program.unit.warn(cause.where, f"'{name}' is taken to be undefined, but may come from <{header}>, {advice}")
