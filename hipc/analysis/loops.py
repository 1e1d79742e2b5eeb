"""The loop finder, and the counters of short loops. `hipc.analysis.spinning` finds the loops that wait for a thread.

Blocks are in source order, so a loop is the run of them from the target of a backward edge to its source. Unlike a
natural loop, that includes the blocks that leave it, such as `{ ballot(); break; }`. Those run once in some iteration,
and a warp operation in them must see only the lanes of that iteration.
"""

from __future__ import annotations

from typing import NamedTuple

from hipc import ir
from hipc.analysis.storage import Storage, Touch

MAX_SHORT_TRIPS = 64
_MAX_BOUND = 2**30  # of a counter's step and limit, so that it cannot overflow


class Counter(NamedTuple):
    """The head of `for (int i = first; i < limit; i += step)`, where all three are constants."""

    slot: ir.Value
    values: range


class Induction(NamedTuple):
    """An integer variable that is written twice: `i = first`, and then `i += step`."""

    first: ir.Value
    step: ir.Value
    start: Touch
    update: Touch


def induction(slot: ir.Value, storage: Storage) -> Induction | None:
    if not isinstance(slot, ir.Slot) or storage.scalar_type(slot) not in ("i32", "i64"):
        return None
    writes = [touch for touch in storage.touches[slot] if touch.writes]
    match [touch.access.operands[1] for touch in writes]:
        case [first, ir.Binary(operator="add", operands=[ir.Load(operands=[same]) as old, step])] if same is slot:
            return Induction(first, step, *writes) if old in writes[1].block.instructions else None
    return None


class Loop(NamedTuple):
    blocks: list[ir.Block]

    @property
    def header(self) -> ir.Block:
        return self.blocks[0]

    @property
    def latch(self) -> ir.Block:
        """The block that jumps back to the header."""
        return self.blocks[-1]

    def counter(self, storage: Storage) -> Counter | None:
        """Only a short loop has one."""
        header = self.header
        match header.instructions[-1]:
            case ir.Branch(
                operands=[ir.Compare(operands=[ir.Load(operands=[slot]) as read, ir.Constant() as limit]) as test]
            ) if test.predicate in ("slt", "ult", "sle", "ule") and read in header.instructions:
                found = induction(slot, storage)
            case _:
                return None
        if not found or not isinstance(found.first, ir.Constant) or not isinstance(found.step, ir.Constant):
            return None
        if found.update.block is not self.latch or found.start.block in self.blocks:
            return None
        if header.successors[1] in self.blocks:  # the test does not end the loop
            return None
        first, step, end = ir.signed(found.first), ir.signed(found.step), ir.signed(limit)
        if test.predicate in ("sle", "ule"):
            end += 1
        if first < 0 and test.predicate in ("ult", "ule"):
            return None
        if not (0 < step < _MAX_BOUND and 0 <= end < _MAX_BOUND) or first + MAX_SHORT_TRIPS * step < end:
            return None
        return Counter(slot, range(first, end, step))


def find_loops(function: ir.Function) -> list[Loop]:
    """An inner loop comes before the one around it."""
    index = {block: position for position, block in enumerate(function.blocks)}
    return [
        Loop(function.blocks[index[target] : index[block] + 1])
        for block in function.blocks
        for target in block.successors
        if index[target] <= index[block]
    ]
