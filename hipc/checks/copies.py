"""Tells the detector of asynchronous copies. `copies.cu` finds the accesses to a destination that come too early."""

from __future__ import annotations

from hipc import ir
from hipc.checks.builder import Builder, rewrite
from hipc.checks.races import call_detector
from hipc.simt.instructions import is_primitive
from hipc.simt.machine import THREAD
from hipc.simt.program import Program


def add_hooks(program: Program) -> None:
    for _, blocks in program.bodies():
        if any(is_primitive(each, "note_copy") for block in blocks for each in block.instructions):
            rewrite(blocks, (ir.Primitive,), _hook)


def _hook(code: Builder, primitive: ir.Primitive) -> None:
    if primitive.row.name == "note_copy":
        call_detector(code, "note_copy", THREAD, *primitive.operands)
    else:
        code.add(primitive)
