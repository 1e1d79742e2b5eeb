"""Rewrites of one function's optimised IR for AMD. `hipc.backend.workarounds` tells which fault each avoids.

Most hide a value: they pass it through a copy that the code generator cannot look through, so that a faulty pattern
no longer matches.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from hipc.isel.amdgpu_late import OPAQUE_COPY

_FINAL_TRAP = re.compile(r"call void @llvm\.trap\(\).*\n(?=  unreachable)")

# In the patterns that `_hide_operands` takes, the groups `type`, `left` and perhaps `right` are the operands.
_DIVISION = re.compile(r"\n  %\S+ = [su](?:div|rem)[a-z ]*? (?P<type>(?:<\d+ x )?(?:i32|i64)>?) (?P<left>.*)(?=, %)")
_DIFFERENCE = re.compile(r"\n  %\S+ = fsub[a-z ]*? (?P<type>(?:<\d+ x )?(?:half|float|double)>?) (?P<left>.*)(?=, %)")
_NARROWING = re.compile(r"\n  %\S+ = fptrunc[a-z ]*? (?P<type>(?:<\d+ x )?float>?) (?P<left>%\S+) to ")
_WIDE_OPERANDS = r"[^%\n]*?\b(?P<type>i64|i128) (?P<left>[%\w.-]+), (?:i\d+ )?(?P<right>[%\w.-]+)"
_WIDE_OR = re.compile(rf"\n  %\S+ = or(?! disjoint){_WIDE_OPERANDS}")
_WIDE_COMPARISON = re.compile(rf" = icmp{_WIDE_OPERANDS}")
_WIDE_SUM = re.compile(
    rf"\n  (?P<result>%\S+) = (?:add|sub|(?P<intrinsic>(?:tail )?call [^@\n]*@llvm\.u(?:add|sub)\.)){_WIDE_OPERANDS}"
)
_POSITIVE_ZERO = re.compile(r"(?<![\w-])(?:0\.0+e\+00|0xH0000|zeroinitializer)")

_LABEL = r'"[^"\n]*"|[\w$.-]+'
_PHI = re.compile(r"\n  %\S+ = phi .*")
_PHI_SOURCE = re.compile(rf"(?<=, %)(?:{_LABEL})(?= \])")
_JUMPING_BLOCK = re.compile(rf"\n(?P<label>{_LABEL}):.*(?:\n  .*)*\n  br label (?P<target>%(?:{_LABEL})).*")


def follow_traps(function: str) -> str:
    """With a marker that emits no code."""
    return _FINAL_TRAP.sub(r"\g<0>  call void @llvm.amdgcn.wave.barrier()\n", function)


def hide_dividends(function: str) -> str:
    return _hide_operands(function, _DIVISION, "dividend", lambda division: ["left"])


def hide_zero_minuends(function: str) -> str:
    def zero(difference: re.Match[str]) -> list[str]:
        return ["left"] if "nsz" not in difference[0] and _POSITIVE_ZERO.search(difference["left"]) else []

    return _hide_operands(function, _DIFFERENCE, "minuend", zero)


def hide_narrowed_floats(function: str) -> str:
    """All of them, since the code generator makes products of its own out of other operations."""
    return _hide_operands(function, _NARROWING, "narrowed", lambda narrowing: ["left"])


def hide_wide_disjunctions(function: str) -> str:
    return _hide_operands(function, _WIDE_OR, "disjunct", lambda each: _variables(each) if "%" in each["right"] else [])


def hide_wide_carries(function: str) -> str:
    """An addition with carry is made from an intrinsic, or from a sum that is tested for overflow."""
    compared = {frozenset(match.group("left", "right")) for match in _WIDE_COMPARISON.finditer(function)}

    def carrying(match: re.Match[str]) -> list[str]:
        result, left, right = match.group("result", "left", "right")
        tests = [{result, left}, {result, right}]
        if right == "1":  # for which the optimiser compares `left` with -1 instead
            tests += [{left, "-1"}, {result, "0"}]
        return _variables(match) if match["intrinsic"] or not compared.isdisjoint(map(frozenset, tests)) else []

    return _hide_operands(function, _WIDE_SUM, "addend", carrying)


def split_edges(function: str) -> str:
    """Put an empty block before each phi, since the structuriser looks only at the phis of a block's own successor.

    The new jumps are switches with no cases, which LLVM does not merge away before it structurises.
    """
    sources = set(_PHI_SOURCE.findall("".join(_PHI.findall(function))))
    edges: dict[str, str] = {}

    def split(block: re.Match[str]) -> str:
        if block["label"] not in sources:
            return block[0]
        edge = edges[block["label"]] = f"edge{len(edges)}"
        body = block[0].rpartition("\n")[0]
        return f"{body}\n  switch i32 0, label %{edge} []\n{edge}:\n  switch i32 0, label {block['target']} []"

    function = _JUMPING_BLOCK.sub(split, function)
    return _PHI.sub(lambda phi: _PHI_SOURCE.sub(lambda source: edges.get(source[0], source[0]), phi[0]), function)


def _variables(match: re.Match[str]) -> list[str]:
    return [side for side in ("left", "right") if match[side].startswith("%")]


def _hide_operands(
    function: str, pattern: re.Pattern[str], prefix: str, choose: Callable[[re.Match[str]], list[str]]
) -> str:
    """In each instruction that matches, hide the operands whose groups are chosen. `prefix` starts their new names."""

    def replace(match: re.Match[str]) -> str:
        copies, instruction, position = "", "", match.start()
        for side in choose(match):
            name = f"%{prefix}{match.start(side)}"
            copies += _hide(name, match["type"], match[side])
            instruction += function[position : match.start(side)] + name
            position = match.end(side)
        return copies + instruction + function[position : match.end()]

    return pattern.sub(replace, function)


def _hide(name: str, type: str, value: str) -> str:
    """Lines that give a value a new name."""
    if type == "i128":
        pair = "<2 x i64>"
        halves = _hide(f"{name}.out", pair, f"{name}.in")
        return f"\n  {name}.in = bitcast i128 {value} to {pair}{halves}\n  {name} = bitcast {pair} {name}.out to i128"
    if not type.startswith("<"):
        return f"\n  {name} = call {type} @{OPAQUE_COPY}({type} {value})"
    length, _, element = type.strip("<>").split()
    lines = ""
    for index in reversed(range(int(length))):
        part, whole = f"{name}.{index}", f"{name}.{index}.whole" if index else name
        lines += f"\n  {part}.in = extractelement {type} {value}, i32 {index}{_hide(part, element, f'{part}.in')}"
        lines += f"\n  {whole} = insertelement {type} {value}, {element} {part}, i32 {index}"
        value = whole
    return lines
