"""Rewrites of one function's optimised IR for AMD. `hipc.isel.amdgpu.workarounds` tells which fault each avoids.

Most hide a value: they pass it through a copy that the code generator cannot look through, so that a faulty pattern
no longer matches.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from hipc.analysis.graphs import postorder
from hipc.isel.amdgpu.late import OPAQUE_COPY

# In the patterns that `_hide_operands` takes, the groups `type`, `left` and perhaps `right` are the operands.
_DIVISION = re.compile(r"\n  %\S+ = [su](?:div|rem)[a-z ]*? (?P<type>(?:<\d+ x )?(?:i32|i64)>?) (?P<left>.*)(?=, %)")
_DIFFERENCE = re.compile(r"\n  %\S+ = fsub[a-z ]*? (?P<type>(?:<\d+ x )?(?:half|float|double)>?) (?P<left>.*)(?=, %)")
_NARROWING = re.compile(r"\n  %\S+ = fptrunc[a-z ]*? (?P<type>(?:<\d+ x )?float>?) (?P<left>%\S+) to ")
_WIDE_OPERANDS = r"[^%\n]*?\b(?P<type>i64|i128) (?P<left>[%\w.-]+), (?:i\d+ )?(?P<right>[%\w.-]+)"
_WIDE_OR = re.compile(rf"\n  %\S+ = or(?! disjoint){_WIDE_OPERANDS}")
_OPERANDS = _WIDE_OPERANDS.replace("i64", "i32|i64")
_COMPARISON = re.compile(rf" = icmp{_OPERANDS}")
_SUM = re.compile(
    rf"\n  (?P<result>%\S+) = (?:add|sub|(?P<intrinsic>(?:tail )?call [^@\n]*@llvm\.u(?:add|sub)\.)){_OPERANDS}"
)
_ORDERED_INEQUALITY = re.compile(
    r"\n  %\S+ = fcmp[a-z ]*? one (?P<type>half|float|double) %\S+, (?P<right>[-\d][\w.+-]*)"
)
_ZERO_OR_INFINITY = re.compile(r"0\.0+e\+00|0x[7F]FF0{13}|0xH(?:00|7C|FC)00")
_ZERO = r"zeroinitializer|(?:splat \(\w+ )?(?:-?0\.0+e\+00|0xH[08]000)\)?"
_SIGN_TEST = re.compile(rf"\n  (%\S+) = fcmp[a-z ]*? [ou]([lg][te]) [^%\n]*(%\S+), (?:{_ZERO})(?=[,\n])")
_CHOICE = re.compile(
    r"\n  %\S+ = select[^%\n]*(?P<condition>%\S+), (?P<type>(?:<\d+ x )?(?:half|float|double)>?) "
    rf"(?P<left>%\S+|{_ZERO}), (?P=type) (?P<right>%[\w.]+|{_ZERO})"
)
_UNSIGNED_DOT = re.compile(
    r"\n  (?P<result>%\S+) = (?:tail )?call [^@\n]*@llvm\.amdgcn\.udot4\((?P<arguments>.*), i1 false\).*"
)
_BYTE_MOVE = re.compile(
    r"\n  (?P<result>%\S+) = (?P<operation>ashr|sext|sdiv|and|or|shl|lshr|trunc|zext|bitcast|\w+element|shufflevector"
    r"|(?:tail )?call [^@\n]*@llvm\.(?:fsh[lr]|bswap))\b(?P<operands>.*)"
)
_SIGN_SPREADING = re.compile(
    r"\n  (?P<result>%\S+) = (?:(?:ashr|sdiv)(?: exact)? (?=.*, (?:splat \(i\d+ )?-?\d)|sext (?!i1 ).* to )"
    r"(?P<type>(?:<\d+ x )?i(?:16|32|64)>?).*"
)
_VALUE = re.compile(r"%[\w.]+")
_POSITIVE_ZERO = re.compile(r"(?<![\w-])(?:0\.0+e\+00|0xH0000|zeroinitializer)")

_LABEL = r'"[^"\n]*"|[\w$.-]+'
_PHI = re.compile(r"\n  %\S+ = phi .*")
_PHI_SOURCE = re.compile(rf"(?<=, %)(?:{_LABEL})(?= \])")
_JUMPING_BLOCK = re.compile(rf"\n(?P<label>{_LABEL}):.*(?:\n  .*)*\n  br label (?P<target>%(?:{_LABEL})).*")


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


def hide_carries(function: str) -> str:
    """An addition with carry is made from an intrinsic, or from a sum that is tested for overflow."""
    compared = {frozenset(match.group("left", "right")) for match in _COMPARISON.finditer(function)}

    def carrying(match: re.Match[str]) -> list[str]:
        result, left, right = match.group("result", "left", "right")
        if match["type"] == "i32" and not right.startswith("%"):
            return []  # a sum of one word has a carry in only if that is an operand
        tests = [{result, left}, {result, right}]
        if right == "1":  # for which the optimiser compares `left` with -1 instead
            tests += [{left, "-1"}, {result, "0"}]
        return _variables(match) if match["intrinsic"] or not compared.isdisjoint(map(frozenset, tests)) else []

    return _hide_operands(function, _SUM, "addend", carrying)


def hide_ordered_inequalities(function: str) -> str:
    """Hide the constant in each. Zero and infinity, the common ones, are not at risk."""

    def constant(comparison: re.Match[str]) -> list[str]:
        return [] if _ZERO_OR_INFINITY.fullmatch(comparison["right"]) else ["right"]

    return _hide_operands(function, _ORDERED_INEQUALITY, "unequal", constant)


def hide_chosen_zeros(function: str) -> str:
    """In a choice between zero and a value that is compared with zero. `a > 0 ? a : 0` is right as a maximum."""
    tests = {name: (relation, value) for name, relation, value in _SIGN_TEST.findall(function)}

    def zero(choice: re.Match[str]) -> list[str]:
        relation, value = tests.get(choice["condition"], ("", ""))
        for kept, side, harmless in (("left", "right", "gt"), ("right", "left", "le")):
            if choice[kept] == value and not choice[side].startswith("%"):
                return [] if relation == harmless and _POSITIVE_ZERO.search(choice[side]) else [side]
        return []

    return _hide_operands(function, _CHOICE, "zero", zero) if tests else function


def hide_sign_bytes(function: str) -> str:
    """Hide each result that is filled with its sign, if its bytes may go on to be packed with others."""
    if not _SIGN_SPREADING.search(function):
        return function
    moves = {move["result"]: move for move in _BYTE_MOVE.finditer(function)}
    packing = [name for name, move in moves.items() if move["operation"] in ("and", "or", "insertelement")]
    packed = set(postorder(packing, lambda name: filter(moves.__contains__, _VALUE.findall(moves[name]["operands"]))))

    def hide(match: re.Match[str]) -> str:
        if match["result"] not in packed:
            return match[0]
        name, type = f"%signed{match.start()}", match["type"]
        renamed = match[0].replace(match["result"], name, 1)
        return f"{renamed}{_hide(f'{name}.out', type, name)}\n  {match['result']} = bitcast {type} {name}.out to {type}"

    return _SIGN_SPREADING.sub(hide, function)


def sign_unsigned_dots(function: str) -> str:
    """A byte is 128 more than it is with its top bit flipped and a sign, so three signed dot products make one."""

    def expand(match: re.Match[str]) -> str:
        left, right, addend = (argument.rpartition(" ")[2] for argument in re.split(r", (?=i32)", match["arguments"]))
        name, dot, tops = f"%dot{match.start()}", "call i32 @llvm.amdgcn.sdot4", "i32 u0x80808080"
        return f"""
  {name}.left = xor {tops}, {left}
  {name}.right = xor {tops}, {right}
  {name}.half = {dot}(i32 {name}.left, {tops}, i32 {-4 * 128 * 128}, i1 false)
  {name}.excess = {dot}(i32 {name}.right, {tops}, i32 {name}.half, i1 false)
  {name}.addend = sub i32 {addend}, {name}.excess
  {match["result"]} = {dot}(i32 {name}.left, i32 {name}.right, i32 {name}.addend, i1 false)"""

    return _UNSIGNED_DOT.sub(expand, function)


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
