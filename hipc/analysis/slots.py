"""Finds the slots that need no memory, so that LLVM has less to read and to promote.

Most of a kernel's variables are scalars that are given a value once. Where no label lets control pass a declaration,
that one store comes before every load, and each load can be the stored value itself.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow


def stored_once(function: ir.Function) -> dict[ir.Value, ir.Value]:
    """What is in each slot that has one store, and after it only loads of the same type."""
    stored: dict[ir.Value, ir.Value] = {}
    others: set[ir.Value] = set()
    for instruction in flow.instructions(() if function.has_labels else function.blocks):
        operands = instruction.operands
        if type(instruction) is ir.Load and not instruction.volatile:
            if operands[0] in stored and stored[operands[0]].type == instruction.type:
                continue
        elif type(instruction) is ir.Store and not instruction.volatile and operands[0] not in stored:
            stored[operands[0]], operands = operands[1], operands[1:]
        others.update(operands)
    return {slot: stored[slot] for slot in function.slots if slot in stored and slot not in others}
