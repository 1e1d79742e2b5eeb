"""Gives a loop that counts bits its length beforehand. LLVM does that for AMD, but not for NVIDIA.

    for (count = 0; x; count++) x &= x - 1;

Here `x` is made to count down from `popcount(x)`. LLVM then works out `count`, and drops the loop.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.loops import Loop, find_loops
from hipc.analysis.storage import Storage, Touch
from hipc.ir.primitives import PRIMITIVES


def count_beforehand(module: ir.Module) -> None:
    for function in module.functions:
        if function.has_labels:  # which could lead into a loop from the side
            continue
        for loop in find_loops(function):
            if _runs_until_zero(loop) and (update := _clearing_update(loop, Storage(function))):
                _count(loop, update, function)


def _runs_until_zero(loop: Loop) -> bool:
    """Whether its one branch is a first test of a variable against zero."""
    if any(len(block.successors) != 1 or block.successors[0] not in loop.blocks for block in loop.blocks[1:]):
        return False
    match loop.header.instructions:
        case [ir.Load() as read, ir.Compare(predicate="ne") as test, ir.Branch() as branch]:
            left, right = test.operands
            is_zero = type(right) is ir.Constant and right.value == 0
            return left is read and is_zero and branch.operands[0] is test and read.type in ("i32", "i64")
    return False


def _clearing_update(loop: Loop, storage: Storage) -> Touch | None:
    """The `x &= x - 1`, if the loop has no other use for the variable that it tests."""
    variable = loop.header.instructions[0].operands[0]
    if type(variable) is not ir.Slot or not storage.scalar_type(variable):
        return None
    touches = [touch for touch in storage.touches[variable] if touch.block in loop.blocks[1:]]
    if [touch.writes for touch in touches] != [False, False, True] or any(each.access.volatile for each in touches):
        return None
    reads = {touch.access for touch in touches[:2]}
    cleared = touches[2].access.operands[1]
    users = [each for each in instructions(loop.blocks) if cleared in each.operands]
    if users != [touches[2].access]:  # as in `sum += (x &= x - 1)`
        return None
    match cleared:
        case ir.Binary(operator="and", operands=[first, second]):
            for whole, less in ((first, second), (second, first)):
                match less:
                    case ir.Binary(operator="sub", operands=[same, ir.Constant(value=1)]) if {whole, same} == reads:
                        return touches[2]
    return None


def _count(loop: Loop, update: Touch, function: ir.Function) -> None:
    read, jump = loop.header.instructions[0], loop.latch.instructions[-1]
    assert isinstance(jump, ir.Jump)
    variable, type, where, size = read.operands[0], read.type, read.where, ir.SIZES[read.type]
    position = function.blocks.index(loop.header)
    before = function.blocks[position - 1]
    entrances = [block for block in function.blocks if loop.header in block.successors]
    if entrances != [before, loop.latch] or before.successors != [loop.header]:
        return
    # The variable itself counts down, from the number of its bits to the zero that it would have ended as.
    first = ir.Load(type, [variable], where, size, size)
    bits = ir.Primitive(type, [first], where, PRIMITIVES["population_count"])
    before.instructions[-1:-1] = [first, bits, ir.Store("void", [variable, bits], where, size, size)]
    cleared = update.access.operands[1]
    assert isinstance(cleared, ir.Binary)
    update.access.operands[1] = next(each for each in cleared.operands if isinstance(each, ir.Binary))
    jump.is_counted = True
