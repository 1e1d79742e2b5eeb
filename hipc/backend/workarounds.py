"""Rewrites of optimised IR that steer LLVM 22's AMDGPU code generator round its faults.

Each has a test in tests/test_codegen.py. Faults that an option avoids are in `hipc.backend.worker`.
"""

from __future__ import annotations

import re

_FINAL_TRAP = re.compile(r"call void @llvm\.trap\(\).*\n(?=  unreachable)")
_WIDE_OR = re.compile(r"\n  (%(\S+)) = or (i64|i128) (%\S+), (%[^\s,]+)")
_AS_FLOATS = {"i64": "double", "i128": "<2 x double>"}


def apply(llvm_ir: str) -> str:
    # On gfx11 a block that ends with a trap leaves the rest of its function unexpanded. This marker emits no code.
    llvm_ir = _FINAL_TRAP.sub(r"\g<0>  call void @llvm.amdgcn.wave.barrier()\n", llvm_ir)
    return _WIDE_OR.sub(_hide_operands, llvm_ir)


def _hide_operands(match: re.Match[str]) -> str:
    """A wide `or` is split into halves late, and then `x | -1` is folded to `x`. A fence hides such a constant half."""
    result, name, type, *operands = match.groups()
    floats, lines = _AS_FLOATS[type], [""]
    for side, operand in enumerate(operands):
        hidden = f"%or.{name}.{side}"
        lines += [
            f"  {hidden}.float = bitcast {type} {operand} to {floats}",
            f"  {hidden}.fenced = call {floats} @llvm.arithmetic.fence({floats} {hidden}.float)",
            f"  {hidden} = bitcast {floats} {hidden}.fenced to {type}",
        ]
    return "\n".join([*lines, f"  {result} = or {type} %or.{name}.0, %or.{name}.1"])
