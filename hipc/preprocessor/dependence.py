"""Which parts of a file hinge on a macro that could well have had another value.

There are two such kinds of macro: those that describe the target, and those that an unread header may have defined.
Only later phases know whether that matters, so the preprocessor just keeps a record. In

    #if __CUDA_ARCH__ >= 900
    #define FAST
    #endif
    #ifdef FAST
    work();
    #endif

the first conditional depends on `__CUDA_ARCH__`. So does `FAST`, though it was not defined, and so do the second
conditional, with its skipped `work();`, and any expansion of `FAST`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

from hipc.base.records import record
from hipc.base.source import NAME, NUMBER, SourceFile, Token
from hipc.preprocessor.definitions import Macro
from hipc.preprocessor.files import SearchPath
from hipc.preprocessor.lexer import Scanner
from hipc.preprocessor.ownership import Owner, Unread

_DEVICE_PASS = re.compile(r"__CUDA_ARCH|__HIP_DEVICE_COMPILE__|__HIP_ARCH_|__(gfx|GFX)\d|__AMD(GCN|GPU)?__|__amdgcn_")
_TARGET_SWITCHES = ("NV_IF_TARGET", "NV_IF_ELSE_TARGET", "NV_DISPATCH_TARGET")  # of <nv/target>
_PLATFORM = re.compile(r"__HIP_PLATFORM_|__AMDGCN_WAVEFRONT_SIZE|__HIP(CC)?__|__CUDACC__|__NVCC__|__NVPTX__")
_SAME_ON_EVERY_DEVICE = ("__HIP_DEVICE_COMPILE__", "__HIP__", "__HIPCC__", "__CUDACC__", "__NVCC__")


class Cause(NamedTuple):
    """A macro at the root of a dependence."""

    where: Token  # its name, where it is tested or used
    varies_by_target: bool = False
    differs_on_host: bool = False  # it is defined here, and would not be for host code
    owner: Owner | None = None  # it is not defined here, and might have been by this header


Causes = tuple[Cause, ...]


@record
class Dependence:
    """A conditional, from its first branch that has a cause, or one expansion of a macro."""

    where: Token
    causes: Causes
    start: int  # of the tokens that it produced, as indices into the preprocessor's output
    end: int
    is_conditional: bool = False
    has_unknown_effect: bool = False  # it skips an `#include` of the user's, or a `#pragma pack`
    skipped: list[tuple[Scanner, int, int]] = field(default_factory=list)  # the text of the groups not taken
    skipped_macros: list[Macro] = field(default_factory=list)  # and what they would have defined
    skipped_includes: list[tuple[Scanner, int, int]] = field(default_factory=list)  # the operand of each
    arguments: list[list[Token]] = field(default_factory=list)  # of an expansion, which may drop them

    def skipped_tokens(self) -> Iterator[Token]:
        for scanner, start, end in self.skipped:
            yield from scanner.tokens(start, end)


class Answer(Token):
    """The 0 or 1 that `defined` gives, which remembers what was asked."""

    __slots__ = ("asked",)

    def __init__(self, operator: Token, asked: Token, is_defined: bool) -> None:
        super().__init__(NUMBER, f"{is_defined:d}", operator.source, operator.offset, True, operator.expansion)
        self.asked = asked


class Tracker:
    def __init__(self, macros: Mapping[str, object], search_path: SearchPath) -> None:
        self.macros = macros
        self.search_path = search_path
        self.unread = Unread()
        self.output: list[Token] = []
        self.dependences: list[Dependence] = []
        # The macros whose definition, or lack of one, has causes. The architecture's level is its own cause.
        self.names: dict[str, Causes] = dict.fromkeys(("__CUDA_ARCH__", "__CUDA_ARCH_LIST__", *_TARGET_SWITCHES), ())
        self._settled: set[str] = set()  # what the user has defined or undefined, whatever a header did
        self._open: list[Dependence] = []

    def of_name(self, name: Token, asks_value: bool) -> Causes:
        is_defined = name.text in self.macros
        if causes := self.names.get(name.text) or _of_target(name, is_defined, asks_value):
            return causes
        owner = None if is_defined or name.text in self._settled else self.unread.owner(name.text)
        return (Cause(name, owner=owner),) if owner else ()

    def of_operand(self, token: Token) -> Causes:
        """The causes of a value in an `#if`: its own, and those of the macros that it came out of."""
        found = []
        if isinstance(token, Answer):
            found.append(self.of_name(token.asked, asks_value=False))
        elif token.kind == NAME and token.text not in ("true", "false"):
            found.append(self.of_name(token, asks_value=True))
        while token.expansion:
            token = token.expansion
            found.append(self.of_name(token, asks_value=True))
        return merged(*found)

    def note_branch(self, dependence: Dependence | None, where: Token, causes: Causes) -> Dependence:
        """`dependence` is that of the conditional's earlier branches, if they had causes."""
        if dependence is None:
            dependence = Dependence(where, (), len(self.output), len(self.output), is_conditional=True)
            self.dependences.append(dependence)
            self._open.append(dependence)
        dependence.causes = merged(dependence.causes, causes)
        return dependence

    def close_conditional(self) -> None:
        self._open.pop().end = len(self.output)

    def note_definition(self, name: str, is_obeyed: bool) -> None:
        """A `#define` or an `#undef`."""
        if self._open:
            self.names[name] = merged(self.names.get(name, ()), *(each.causes for each in self._open))
        else:
            self.names.pop(name, None)
        if is_obeyed:
            self._settled.add(name)

    def note_expansion(self, name: Token, arguments: list[list[Token]]) -> None:
        at = len(self.output)
        self.dependences.append(Dependence(name, self.of_name(name, asks_value=True), at, at + 1, arguments=arguments))

    def reaches_output(self, token: Token) -> bool:
        """Whether the finished output has a copy of a token, or something that it expanded to."""
        return (token.source, token.offset) in self._output_places

    @cached_property
    def _output_places(self) -> set[tuple[SourceFile, int]]:
        places = set()
        for each in self.output:
            token: Token | None = each
            while token:
                places.add((token.source, token.offset))
                token = token.expansion
        return places

    def expansions(self, name: str) -> set[str]:
        """The name, and all the words that it could expand to by the definitions at the end of the file."""
        words = {name}
        waiting = [name]
        while waiting:
            if isinstance(macro := self.macros.get(waiting.pop()), Macro):
                fresh = {token.text for token in macro.tokens()} - words
                words |= fresh
                waiting += fresh
        return words


def _of_target(name: Token, is_defined: bool, asks_value: bool) -> Causes:
    """The name as a cause, if it describes the target."""
    is_device_only = bool(_DEVICE_PASS.match(name.text)) or (name.text in _TARGET_SWITCHES and asks_value)
    if not is_device_only and not _PLATFORM.match(name.text):
        return ()
    is_constant = name.text in _SAME_ON_EVERY_DEVICE or (name.text == "__CUDA_ARCH__" and not asks_value)
    cause = Cause(
        name, varies_by_target=not (is_defined and is_constant), differs_on_host=is_defined and is_device_only
    )
    return (cause,) if cause.varies_by_target or cause.differs_on_host else ()


def merged(*groups: Causes) -> Causes:
    """One cause of each kind for each macro is enough, however many ways lead to it."""
    distinct: dict[object, Cause] = {}
    for group in groups:
        for cause in group:
            distinct.setdefault((cause.where.text, *cause[1:]), cause)
    return tuple(distinct.values())
