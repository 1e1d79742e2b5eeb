"""Finds the slots that need no memory, so that LLVM has less to read and to promote.

Most of a kernel's variables are scalars that are given a value once. Where no label lets control pass a declaration,
that one store comes before every load, and each load can be the stored value itself.
"""

from __future__ import annotations

from hipc import ir
from hipc.isel import flow


def stored_once(function: ir.Function) -> set[ir.Value]:
    """The slots that have one store, and after it only loads of the same type."""
    stored: dict[ir.Value, ir.Type] = {}
    others: set[ir.Value] = set()
    for instruction in flow.instructions(function.blocks):
        operands = instruction.operands
        if type(instruction) is ir.Load and not instruction.volatile and stored.get(operands[0]) == instruction.type:
            continue
        if type(instruction) is ir.Store and not instruction.volatile and operands[0] not in stored:
            stored[operands[0]], operands = operands[1].type, operands[1:]
        others.update(operands)
    return set() if function.has_labels else (stored.keys() - others) & set(function.slots)
