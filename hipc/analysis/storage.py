"""Who reads and writes each slot, and store-to-load forwarding.

LLVM would forward too, but too late: the other passes need to see through the slots that lowering makes for every
parameter, reference and `this`.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import Dominators
from hipc.simt.instructions import Observer, is_pure, signed

MAX_FORWARDED_WRITES = 32  # each load of a slot is compared with each write


class Touch(NamedTuple):
    access: ir.Access
    block: ir.Block
    position: int  # among the function's instructions
    offset: int | None  # None unless it is constant and within the slot
    writes: bool

    def overlaps(self, other: Touch) -> bool:
        if self.offset is None or other.offset is None:
            return True
        return self.offset < other.offset + other.access.size and other.offset < self.offset + self.access.size


def addresses(access: ir.Access) -> list[tuple[int, bool]]:
    """Which operands are addresses, and whether each is written."""
    return [(0, True), (1, False)] if isinstance(access, ir.Copy) else [(0, not isinstance(access, ir.Load))]


def size_of(value: ir.Value) -> int | None:
    """Of a slot, or a kernel's by-value parameter, which is much like one."""
    if isinstance(value, ir.Slot):
        return value.size
    return value.by_value[0] if isinstance(value, ir.Parameter) and value.by_value else None


class Storage:
    """A slot has `escaped` if its address is used for more than offsets and accesses. `touches` are then only some."""

    def __init__(self, function: ir.Function) -> None:
        owners = [value for value in (*function.slots, *function.parameters) if size_of(value) is not None]
        self.places: dict[ir.Value, tuple[ir.Value, int | None]] = {owner: (owner, 0) for owner in owners}
        self.touches: dict[ir.Value, list[Touch]] = defaultdict(list)
        self.escaped: set[ir.Value] = set()
        position = 0
        for block in function.blocks:
            for instruction in block.instructions:
                position += 1
                for index, operand in enumerate(instruction.operands):
                    if operand in self.places:
                        self._note(instruction, index, block, position)

    def _note(self, user: ir.Instruction, index: int, block: ir.Block, position: int) -> None:
        owner, offset = self.places[user.operands[index]]
        if isinstance(user, ir.Offset):
            step = user.operands[1]
            known = (
                offset + signed(step) * user.stride if isinstance(step, ir.Constant) and offset is not None else None
            )
            self.places[user] = owner, known
        elif isinstance(user, ir.Access) and (index == 0 or isinstance(user, ir.Copy)):
            inside = offset is not None and 0 <= offset <= (size_of(owner) or 0) - user.size
            self.touches[owner].append(
                Touch(user, block, position, offset if inside else None, addresses(user)[index][1])
            )
        elif not isinstance(user, Observer):
            self.escaped.add(owner)

    def owner(self, address: ir.Value) -> ir.Value | None:
        return self.places[address][0] if address in self.places else None

    def is_simple(self, slot: ir.Value) -> bool:
        """Whether LLVM can keep it in registers."""
        return slot not in self.escaped and all(touch.offset is not None for touch in self.touches[slot])

    def scalar_type(self, slot: ir.Value) -> ir.Type | None:
        """The type that a simple slot is always loaded and stored as, if there is one."""
        types: set[ir.Type] = set()
        for touch in self.touches[slot]:
            if not isinstance(touch.access, ir.Load | ir.Store) or touch.access.size != size_of(slot):
                return None
            types.add(touch.access.operands[1].type if touch.writes else touch.access.type)
        return types.pop() if len(types) == 1 and self.is_simple(slot) else None


def forward(function: ir.Function) -> None:
    """Replace each load that only one store can have written by the stored value, and drop what that leaves unused."""
    dominators = Dominators(function.blocks[0], lambda block: block.successors)
    function.blocks = [block for block in function.blocks if block in dominators.parent]
    again = True
    while again:
        storage = Storage(function)
        replacements: dict[ir.Value, ir.Value] = {}
        dead: set[ir.Value] = set()
        for slot in function.slots:
            if slot not in storage.escaped:
                _forward_slot(storage.touches[slot], dominators, replacements, dead)
        for instruction in instructions(function.blocks):
            instruction.operands = [replacements.get(operand, operand) for operand in instruction.operands]
            if instruction in replacements:  # by a value that may itself be replaced, but earlier
                replacements[instruction] = replacements.get(replacements[instruction], replacements[instruction])
        sweep(function, dead)
        # An address that was kept in a slot no longer escapes.
        again = any(value.type == "ptr" for value in replacements)


def _forward_slot(
    touches: list[Touch], dominators: Dominators[ir.Block], replacements: dict[ir.Value, ir.Value], dead: set[ir.Value]
) -> None:
    writes = [touch for touch in touches if touch.writes]
    if len(writes) > MAX_FORWARDED_WRITES:
        return
    needed = set()
    for read in touches:
        if read.writes:
            continue
        match [write for write in writes if write.overlaps(read)]:
            case [Touch(ir.Store(operands=[_, value])) as write] if (
                value.type == read.access.type
                and write.offset == read.offset is not None
                and write.position < read.position
                and dominators.dominates(write.block, read.block)
            ):
                replacements[read.access] = value
                dead.add(read.access)
            case sources:
                needed.update(sources)
    # A store at an unknown offset stays, since it may be out of bounds.
    dead.update(w.access for w in writes if w not in needed and w.offset is not None and type(w.access) is not ir.Copy)


def sweep(function: ir.Function, dead: set[ir.Value]) -> None:
    """Remove those instructions, and the pure ones and the slots that nothing uses."""
    used: set[ir.Value] = set()
    for block in reversed(function.blocks):
        kept = []
        for instruction in reversed(block.instructions):
            if instruction not in dead and (instruction in used or not is_pure(instruction)):
                kept.append(instruction)
                used.update(instruction.operands)
        block.instructions = kept[::-1]
    function.slots = [slot for slot in function.slots if slot in used]
