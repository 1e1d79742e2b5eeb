"""Has a short loop with a stride unrolled, as nvcc does, so that several of its loads are in flight at once.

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
            step = _stride(loop, storage)
            if type(jump) is ir.Jump and jump.unroll is None and step and _gains(loop, step, storage):
                jump.unroll, jump.is_counted = COUNT, True


def _is_short(loop: Loop) -> bool:
    """Whether it is a test, a few straight instructions and a step."""
    branches = sum(len(block.successors) > 1 for block in loop.blocks)
    return branches == 1 and sum(len(block.instructions) for block in loop.blocks) <= MAX_LENGTH


def _stride(loop: Loop, storage: Storage) -> ir.Value | None:
    """What a signed counter that the loop tests goes up by, unless LLVM can count the rounds cheaply."""
    for read in loop.header.instructions:
        counter = induction(read.operands[0], storage) if type(read) is ir.Load else None
        if not counter or counter.update.block not in loop.blocks:
            continue
        total = counter.update.access.operands[1]
        if not isinstance(total, ir.Binary) or not total.no_overflow:
            return None
        if type(counter.step) is not ir.Constant:
            return counter.step
        tests = [each for each in loop.header.instructions if type(each) is ir.Compare]
        ends = [counter.first, *(operand for test in tests for operand in test.operands)]
        if ir.signed(counter.step) > 1 and not any(type(end) is ir.Constant for end in ends):
            return counter.step
    return None


def _gains(loop: Loop, step: ir.Value, storage: Storage) -> bool:
    """Whether it loads from memory, and nothing in it would keep a later load behind an earlier one.

    A constant step sets a round's stores apart from the later loads of the same array.
    """
    can_store = type(step) is ir.Constant or any(parameter.restrict for parameter in storage.function.parameters)
    loads = False
    for instruction in flow.instructions(loop.blocks):
        if isinstance(instruction, ir.Access) and not storage.owner(instruction.operands[0]):
            if instruction.volatile or (type(instruction) is not ir.Load and not can_store):
                return False
            loads |= type(instruction) is ir.Load
        elif isinstance(instruction, ir.Call | ir.Print | ir.Assembly) and instruction.type == "void":
            return False
    return loads
