"""Rewrites of optimised IR that steer LLVM 22's AMDGPU code generator round its faults.

Two faults give wrong values once a wide integer is split into halves. Both are avoided by hiding its origin:

- `x | -1` is folded to `x`, if one half of an operand of `or` turns out to be all ones.
- In an addition with carry, `(x + y) + 0` is folded to `x + y` although that changes the carry out. Such an addition
  is made from a test for overflow.

Two more are avoided by hiding the left operand:

- A division whose operands seem to fit in 24 bits is done in floats, which is inexact near the top of that range. It
  also takes an unsigned operand whose high bits are all ones for a small one.
- `0.0 - x` is folded to `-x`, although the two differ when `x` is zero.

The structuriser hoists a cheap operand of a phi out of an `else` block. Where the flow is more than a plain `if` and
`else`, lanes then get the value of a path that they did not take. It looks only at the phis of that block's successor,
so an empty block is put between them.

Each fault has a test in tests/test_llvm_faults.py. Those that an option avoids are noted where it is set, in
`hipc.backend.worker` and `hipc.backend.generation`.
"""

from __future__ import annotations

import re
from itertools import count

_FINAL_TRAP = re.compile(r"call void @llvm\.trap\(\).*\n(?=  unreachable)")
_WIDE = re.compile(
    r"\n  (?P<result>%\S+) = (?P<operation>or|add|sub|icmp|(?:tail )?call [^@\n]*@llvm\.u(?:add|sub)\.)"
    r"[^%\n]*?\b(?P<type>i64|i128) (?P<left>[%\w.-]+), (?:i\d+ )?(?P<right>[%\w.-]+).*"
)
_DIVISION_OR_DIFFERENCE = re.compile(
    r"\n  (?P<start>%\S+ = (?P<operation>[su]div|[su]rem|fsub)[a-z ]*?) "
    r"(?P<type>(?:<\d+ x )?(?:i32|i64|half|float|double)>?) (?P<left>.*)(?=, %)"
)
_POSITIVE_ZERO = re.compile(r"(?<![\w-])(?:0\.0+e\+00|0xH0000|zeroinitializer)")
_LABEL = r'"[^"\n]*"|[\w$.-]+'
_PHI = re.compile(r"\n  %\S+ = phi .*")
_PHI_SOURCE = re.compile(rf"(?<=, %)(?:{_LABEL})(?= \])")
_JUMPING_BLOCK = re.compile(rf"\n(?P<label>{_LABEL}):.*(?:\n  .*)*\n  br label (?P<target>%(?:{_LABEL})).*")


def apply(llvm_ir: str) -> str:
    # On gfx11 a block that ends with a trap leaves the rest of its function unexpanded. This marker emits no code.
    llvm_ir = _FINAL_TRAP.sub(r"\g<0>  call void @llvm.amdgcn.wave.barrier()\n", llvm_ir)
    llvm_ir = _DIVISION_OR_DIFFERENCE.sub(_hide_left_operand, llvm_ir)
    return "\ndefine ".join(_hide_wide_operands(_split_edges(function)) for function in llvm_ir.split("\ndefine "))


def _hide_left_operand(match: re.Match[str]) -> str:
    start, type, left = match.group("start", "type", "left")
    if match["operation"] == "fsub" and ("nsz" in start or not _POSITIVE_ZERO.search(left)):
        return match[0]
    name = f"%left{match.start()}"
    return f"{_hide(name, type, left)}\n  {start} {type} {name}"


def _hide(name: str, type: str, value: str) -> str:
    """Lines that give a value a new name. Outside a pixel shader `softwqm` is a copy, which nothing looks through."""
    if type == "i128":
        pair = "<2 x i64>"
        halves = _hide(f"{name}.out", pair, f"{name}.in")
        return f"\n  {name}.in = bitcast i128 {value} to {pair}{halves}\n  {name} = bitcast {pair} {name}.out to i128"
    if not type.startswith("<"):
        return f"\n  {name} = call {type} @llvm.amdgcn.softwqm({type} {value})"
    length, _, element = type.strip("<>").split()
    lines = ""
    for index in reversed(range(int(length))):
        part, whole = f"{name}.{index}", f"{name}.{index}.whole" if index else name
        lines += f"\n  {part}.in = extractelement {type} {value}, i32 {index}{_hide(part, element, f'{part}.in')}"
        lines += f"\n  {whole} = insertelement {type} {value}, {element} {part}, i32 {index}"
        value = whole
    return lines


def _split_edges(function: str) -> str:
    """The new jumps are switches with no cases, which LLVM does not merge away before it structurises."""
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


def _hide_wide_operands(function: str) -> str:
    matches = list(_WIDE.finditer(function))
    compared = {frozenset(match.group("left", "right")) for match in matches if match["operation"].startswith("icmp")}
    pieces, position, names = [], 0, count()
    for match in matches:
        if _is_at_risk(match, compared):
            pieces.append(function[position : match.start()])
            line, position = "", match.start()
            for side in ("left", "right"):
                if match[side].startswith("%"):
                    name = f"%hidden{next(names)}"
                    pieces.append(_hide(name, match["type"], match[side]))
                    line, position = line + function[position : match.start(side)] + name, match.end(side)
            pieces.append(line)
    return "".join(pieces) + function[position:]


def _is_at_risk(match: re.Match[str], compared: set[frozenset[str]]) -> bool:
    result, operation, left, right = match.group("result", "operation", "left", "right")
    if operation == "or":
        return right.startswith("%") and "disjoint" not in match[0]
    if operation in ("add", "sub"):
        # Is the result compared with an operand? For `x + 1`, the optimiser compares `x` with -1 instead.
        tests = [{result, left}, {result, right}, *([{left, "-1"}, {result, "0"}] if right == "1" else [])]
        return not compared.isdisjoint(map(frozenset, tests))
    return not operation.startswith("icmp")
