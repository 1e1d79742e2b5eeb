"""Lambdas that host code hands to kernels.

C++ leaves the order of a lambda's implicit captures to the compiler, so the two halves of a program could disagree on
where each lies. The device compiler therefore goes first, and the host's lambda is given the same captures explicitly.
It is also wrapped in a type that carries its number, since the compilers' own numbers differ:

    [=] __device__ (int i) { y[i] = a * x[i]; }   ->   __hipc::numbered<3>([y, a, x](int i) { ... })

Each half numbers the lambdas of its own tokens, file by file, leaving out those inside device functions.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hipc.base.source import Token, encode
from hipc.host.text import HostText
from hipc.parsing import outline
from hipc.parsing.outline import Declaration, NamespaceBody
from hipc.parsing.spans import Run, Span


class Lambda(NamedTuple):
    start: int  # the index of its `[`
    body: Span


class Captures(NamedTuple):
    names: tuple[str, ...]  # of the closure's members, in order. A pack's name is repeated
    lambdas_in_file: int  # which tells whether both halves counted the same ones


def lambda_at(run: Run, at: int) -> Lambda | None:
    texts = run.texts
    if texts[at] != "[" or run.is_identifier(at - 1) or texts[at - 1] in (")", "]", "[", ">", "operator", "delete"):
        return None
    if texts[at + 1] == "[" or texts[run.after(at)] not in ("(", "{", "<", "__device__", "__host__", "__attribute__"):
        return None
    brace = run.find(at, "{", ";", "=")
    is_binding = "auto" in texts[at - 2 : at] and texts[at - 1] in ("auto", "&", "&&")
    return Lambda(at, run.inside(brace)) if texts[brace] == "{" and not is_binding else None


def numbers(run: Run, file_of: Callable[[Token], str]) -> dict[int, tuple[int, int]]:
    """For the index of each lambda in host code: its number, and how many lambdas its file has."""
    by_file: dict[str, list[int]] = {}
    for span in _host_code(run.whole):
        for at in range(span.start, span.end):
            if run.texts[at] == "[" and lambda_at(run, at):
                by_file.setdefault(os.path.realpath(file_of(run.tokens[at])), []).append(at)
    return {
        at: (zlib.crc32(encode(os.path.basename(file))) << 24 | ordinal, len(starts))
        for file, starts in by_file.items()
        for ordinal, at in enumerate(starts)
    }


def _host_code(span: Span, class_name: str | None = None) -> Iterator[Span]:
    for item in outline.outline(span, class_name):
        if isinstance(item, NamespaceBody):
            yield from _host_code(item.body)
        elif body := outline.class_body(item):
            yield from _host_code(body, item.names[0] if item.names else "")
        elif not _runs_on_device(item):
            yield item.span


def _runs_on_device(declaration: Declaration) -> bool:
    return not declaration.words.isdisjoint({"__global__", "__device__"})


def spell_out(host: HostText, found: Lambda, number: int, captures: Captures) -> None:
    run, written = host.run, host.run.inside(found.start)
    host.insert(found.start, f"::__hipc::numbered<{number}>(")
    host.append(found.body.end, ")")
    default = run.texts[written.start]
    if default not in ("=", "&") or run.texts[written.start + 1] not in (",", "]"):
        return
    items, start = [], written.start + 2
    while start < written.end:
        end = run.find(start, ",")
        items.append(host.spelling(start, end))
        start = end + 1
    named = {item.partition("=")[0].strip("&*. ") for item in items}
    for name in dict.fromkeys(captures.names):
        if name not in named:
            prefix = "&" if default == "&" and name != "this" else ""
            suffix = "..." if captures.names.count(name) > 1 else ""
            items.append(prefix + name + suffix)
    host.replace(written.start, written.end, ", ".join(items))
