"""Has a short loop with a variable stride unrolled, as nvcc does, so that several of its loads are in flight at once.

    for (int i = first; i < n; i += stride) sum += in[i];

LLVM leaves such a loop alone, because its length takes a division to work out.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.loops import Loop, find_loops, induction
from hipc.analysis.storage import Storage

COUNT = 4
MAX_LENGTH = 60  # instructions, of which about half only read variables


def mark_for_unrolling(module: ir.Module) -> None:
    for function in module.functions:
        loops = [loop for loop in find_loops(function) if _is_short(loop)]
        if not loops or function.where.source.in_library:
            continue
        storage = Storage(function)
        for loop in loops:
            jump = loop.latch.instructions[-1]
            if type(jump) is ir.Jump and jump.unroll is None and _strides(loop, storage) and _gains(loop, storage):
                jump.unroll, jump.is_counted = COUNT, True


def _is_short(loop: Loop) -> bool:
    """Whether it is a test, a few straight instructions and a step."""
    branches = sum(len(block.successors) > 1 for block in loop.blocks)
    return branches == 1 and sum(len(block.instructions) for block in loop.blocks) <= MAX_LENGTH


def _strides(loop: Loop, storage: Storage) -> bool:
    """Whether a signed counter that the loop tests goes up by a variable."""
    for read in loop.header.instructions:
        counter = induction(read.operands[0], storage) if type(read) is ir.Load else None
        if counter and counter.update.block in loop.blocks and type(counter.step) is not ir.Constant:
            total = counter.update.access.operands[1]
            return isinstance(total, ir.Binary) and total.no_overflow
    return False


def _gains(loop: Loop, storage: Storage) -> bool:
    """Whether it loads from memory, and nothing in it would keep a later load behind an earlier one."""
    is_restricted = any(parameter.restrict for parameter in storage.function.parameters)
    loads = False
    for instruction in flow.instructions(loop.blocks):
        if isinstance(instruction, ir.Access) and not storage.owner(instruction.operands[0]):
            if instruction.volatile or (type(instruction) is not ir.Load and not is_restricted):
                return False
            loads |= type(instruction) is ir.Load
        elif isinstance(instruction, ir.Call | ir.Print | ir.Assembly) and instruction.type == "void":
            return False
    return loads
