"""What both schedulers need of a function in which threads stop and go on later.

The function is cut into regions, each entered only at its first block, its head. A thread's state is the number of the
region that it runs next. A value that one region makes and another uses is carried in a slot, or computed again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping

from hipc import ir
from hipc.analysis.graphs import reverse
from hipc.analysis.storage import root_of
from hipc.simt.instructions import duplicate, load, store, temporary

Owners = dict[ir.Block, ir.Block]  # the head of each block's region


def split(block: ir.Block, starts_piece: Callable[[ir.Instruction | None, ir.Instruction], bool]) -> list[ir.Block]:
    """Cut a block before each instruction that `starts_piece(previous, instruction)`. The block is the first piece."""
    body, block.instructions = block.instructions, []
    pieces, previous = [block], None
    for instruction in body:
        if starts_piece(previous, instruction):
            pieces.append(ir.Block())
            pieces[-2].instructions.append(ir.Jump("void", [], instruction.where, [pieces[-1]]))
        pieces[-1].instructions.append(instruction)
        previous = instruction
    return pieces


def find_owners(
    blocks: list[ir.Block], heads: Iterable[ir.Block], may_extend: Callable[[ir.Block, ir.Block, Owners], bool]
) -> Owners:
    """Regions begin at `heads`, and wherever two would otherwise share a block. So no code is duplicated.

    A scheduler adds a rule of its own with `may_extend(head, block, owners)`, which sees the blocks before that one.
    """
    heads = set(heads)
    predecessors = reverse(blocks, lambda block: block.successors)
    while True:
        owners: Owners = {}
        for block in blocks:
            sources = {owners[source] for source in predecessors[block] if source in owners}
            if block not in heads and len(sources) == 1 and may_extend(head := sources.pop(), block, owners):
                owners[block] = head
            else:
                owners[block] = block
                heads.add(block)
        # Only backward jumps are left to look at.
        entered = {
            block
            for block in blocks
            if block not in heads and any(owners[source] is not owners[block] for source in predecessors[block])
        }
        if not entered:
            return owners
        heads |= entered


def number_states(owners: Owners) -> dict[ir.Block, int]:
    """In source order. A scheduler that runs the lowest state first makes lanes meet again at the end of a branch."""
    return {head: number for number, head in enumerate(dict.fromkeys(owners.values()))}


def is_local_address(value: ir.Value) -> bool:
    """Such a value is always computed again. Were it stored, its slot could no longer live in registers."""
    return isinstance(value, ir.Offset) and isinstance(root_of(value), ir.Slot)


class Carrier:
    """Brings values across cuts. Those in `recomputed` are computed again, and each other gets a slot in `spills`."""

    def __init__(self, function: ir.Function, recomputed: Collection[ir.Instruction]) -> None:
        self.function = function
        self.spills: dict[ir.Value, ir.Slot] = {}
        # `supply` replaces the operands of the values themselves, so the original ones are noted.
        self._recipes: Mapping[ir.Value, list[ir.Value]] = {value: value.operands for value in recomputed}

    def supply(self, blocks: list[ir.Block], is_at_hand: Callable[[ir.Value], bool]) -> None:
        """Fetch, at the start of the first block, each value that the blocks use and that is not at hand."""
        copies: dict[ir.Value, ir.Value] = {}
        entry: list[ir.Instruction] = []
        for block in blocks:
            for user in block.instructions:
                user.operands = [
                    value if is_at_hand(value) else self._fetch(value, copies, entry) for value in user.operands
                ]
        blocks[0].instructions[:0] = entry

    def store_spills(self) -> None:
        """Store each spilled value where it is made. This comes after every `supply`."""
        for block in self.function.blocks:
            body, block.instructions = block.instructions, []
            for instruction in body:
                block.instructions.append(instruction)
                if instruction in self.spills:
                    block.instructions += self._spill(instruction)

    def _fetch(self, value: ir.Value, copies: dict[ir.Value, ir.Value], entry: list[ir.Instruction]) -> ir.Value:
        if not isinstance(value, ir.Instruction):
            return value
        if value not in copies:
            if value in self._recipes:
                copy = duplicate(value)
                copy.operands = [self._fetch(operand, copies, entry) for operand in self._recipes[value]]
            else:
                copy = self._reload(value, entry)
            entry.append(copy)
            copies[value] = copy
        return copies[value]

    def _reload(self, value: ir.Instruction, entry: list[ir.Instruction]) -> ir.Instruction:
        if value not in self.spills:
            self.spills[value] = temporary(value.type)
            self.function.slots.append(self.spills[value])
        if value.type != "i1":
            return load(value.type, self.spills[value], value)
        byte = load("i8", self.spills[value], value)
        entry.append(byte)
        return ir.Convert("i1", [byte], value.where, "trunc")

    def _spill(self, value: ir.Instruction) -> list[ir.Instruction]:
        if value.type != "i1":
            return [store(self.spills[value], value, value)]
        byte = ir.Convert("i8", [value], value.where, "zext")
        return [byte, store(self.spills[value], byte, value)]
