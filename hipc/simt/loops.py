"""A function's loops, and the two kinds that are treated specially: short ones, and ones that wait for a thread."""

from __future__ import annotations

from typing import NamedTuple

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.storage import Storage, Touch
from hipc.simt.instructions import Burn, is_atomic, is_primitive, length, signed

MAX_SHORT_TRIPS = 64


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
    """Blocks are in source order, so a loop is the run of them from the target of a backward jump to that jump."""

    blocks: list[ir.Block]

    def counter(self, storage: Storage) -> Counter | None:
        """Only a short loop has one."""
        header, latch = self.blocks[0], self.blocks[-1]
        match header.instructions[-1]:
            case ir.Branch(
                operands=[ir.Compare(operands=[ir.Load(operands=[slot]) as read, ir.Constant() as limit]) as test]
            ) if test.predicate in ("slt", "ult", "sle", "ule") and read in header.instructions:
                found = induction(slot, storage)
            case _:
                return None
        match found:
            case Induction(ir.Constant() as first, ir.Constant() as step, start, update) if (
                update.block is latch and start.block not in self.blocks and header.successors[1] not in self.blocks
            ):
                end = signed(limit) + test.predicate.endswith("e")
                if 0 < signed(step) < 2**30 and 0 <= end < 2**30 and (signed(first) >= 0 or test.predicate[0] == "s"):
                    values = range(signed(first), end, signed(step))
                    return None if values[MAX_SHORT_TRIPS:] else Counter(slot, values)
        return None

    def polls(self, storage: Storage) -> bool:
        """Whether a branch depends on something that another thread may change meanwhile."""
        body = list(instructions(self.blocks))
        fenced = any(is_primitive(instruction, "fence", "sleep") for instruction in body)
        tainted: set[ir.Value | None] = set()
        count = -1
        while count != len(tainted):
            count = len(tainted)
            for instruction in body:
                slot = storage.owner(instruction.operands[0]) if isinstance(instruction, ir.Access) else None
                reads = isinstance(instruction, ir.Load | ir.Copy) and not storage.owner(instruction.operands[-1])
                if (
                    is_atomic(instruction)
                    or (reads and isinstance(instruction, ir.Access) and (instruction.volatile or fenced))
                    or any((storage.owner(operand) or operand) in tainted for operand in instruction.operands)
                ):
                    if isinstance(instruction, ir.Terminator):
                        return True
                    tainted.add(instruction if instruction.type != "void" else slot)
        return False

    def make_interruptible(self) -> None:
        latch = self.blocks[-1].instructions
        latch.insert(-1, Burn("void", [], latch[-1].where, 4 + length(self.blocks) // 4))


def find_loops(function: ir.Function) -> list[Loop]:
    """An inner loop comes before the one around it."""
    index = {block: position for position, block in enumerate(function.blocks)}
    return [
        Loop(function.blocks[index[target] : index[block] + 1])
        for block in function.blocks
        for target in block.successors
        if index[target] <= index[block]
    ]
