"""The slot analysis: which slot an address points into, who reads and writes each, and which hold only one value.

It runs on every function for every target, so it is one pass over the instructions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from hipc import ir


class Touch(NamedTuple):
    """One read or write of a slot."""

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
    if isinstance(access, ir.Copy):
        return [(0, True), (1, False)]
    return [(0, not isinstance(access, ir.Load))]


def root_of(address: ir.Value) -> ir.Value:
    """The pointer that an address is a chain of offsets from."""
    while isinstance(address, ir.Offset):
        address = address.operands[0]
    return address


def size_of(value: ir.Value) -> int | None:
    """Of a slot, or a kernel's by-value parameter, which is much like one."""
    if isinstance(value, ir.Slot):
        return value.size
    return value.by_value[0] if isinstance(value, ir.Parameter) and value.by_value else None


class Storage:
    """A slot has `escaped` if its address is used for more than offsets and accesses. `touches` are then only some."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        self._sizes: dict[ir.Value, int] = {slot: slot.size for slot in function.slots}
        self._sizes.update({each: each.by_value[0] for each in function.parameters if each.by_value})
        # For each address into a slot: the slot, and the offset if it is constant.
        self.places: dict[ir.Value, tuple[ir.Value, int | None]] = {owner: (owner, 0) for owner in self._sizes}
        self.touches: dict[ir.Value, list[Touch]] = defaultdict(list)
        self.escaped: set[ir.Value] = set()
        self._need_address: set[ir.Value] = set()  # the slots that an offset or an observer uses
        places, position = self.places, 0
        for block in function.blocks:
            for instruction in block.instructions:
                position += 1
                for operand in instruction.operands:
                    if operand in places:
                        self._note(instruction, block, position)
                        break

    def _note(self, user: ir.Instruction, block: ir.Block, position: int) -> None:
        """Record an instruction that has an address into a slot among its operands."""
        operands = user.operands
        if type(user) is ir.Load:
            self._touch(user, operands[0], block, position, writes=False)
        elif isinstance(user, ir.Access):
            self._touch(user, operands[0], block, position, writes=True)
            if type(user) is ir.Copy:
                self._touch(user, operands[1], block, position, writes=False)
            elif type(user) is ir.Store and operands[1] in self.places:
                self.escaped.add(self.places[operands[1]][0])
        elif type(user) is ir.Offset:
            owner, offset = self.places[operands[0]]
            self._need_address.add(owner)
            if offset is not None and type(operands[1]) is ir.Constant:
                self.places[user] = owner, offset + ir.signed(operands[1]) * user.stride
            else:
                self.places[user] = owner, None
        else:
            owners = [self.places[operand][0] for operand in operands if operand in self.places]
            if isinstance(user, ir.Observer):
                self._need_address.update(owners)
            else:
                self.escaped.update(owners)

    def _touch(self, access: ir.Access, address: ir.Value, block: ir.Block, position: int, writes: bool) -> None:
        if address in self.places:
            owner, offset = self.places[address]
            if offset is not None and not 0 <= offset <= self._sizes[owner] - access.size:
                offset = None
            self.touches[owner].append(Touch(access, block, position, offset, writes))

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

    def stored_once(self) -> dict[ir.Value, ir.Value]:
        """What is in each slot that has one store, and after it only loads of the same type.

        Most of a kernel's variables are such scalars. They need no memory, since each load can be the stored value.
        The store is the variable's initialiser, so it runs before every load unless a label lets control pass it.
        """
        contents: dict[ir.Value, ir.Value] = {}
        for slot, touches in self.touches.items():
            if not touches or type(slot) is not ir.Slot or slot in self.escaped or slot in self._need_address:
                continue
            store = touches[0].access
            if type(store) is not ir.Store or store.volatile:
                continue
            if self.function.has_labels and touches[0].block is not self.function.blocks[0]:
                continue
            value = store.operands[1]
            for touch in touches[1:]:
                read = touch.access
                if type(read) is not ir.Load or read.volatile or read.type != value.type:
                    break
            else:
                contents[slot] = value
        return contents


def base_of(address: ir.Value, contents: Mapping[ir.Value, ir.Value]) -> ir.Value:
    """The pointer that an address comes from, through offsets and through the slots of `Storage.stored_once`."""
    while True:
        if type(address) is ir.Offset:
            address = address.operands[0]
        elif type(address) is ir.Load and address.operands[0] in contents:
            address = contents[address.operands[0]]
        else:
            return address
