"""Which values and slots may ever be undefined. Most cannot, and `hipc.checks.undefined` gives those no shadow."""

from __future__ import annotations

from collections import defaultdict

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import postorder
from hipc.analysis.storage import Storage, Touch, root_of
from hipc.checks.instrument import Check, is_constant
from hipc.checks.objects import is_array
from hipc.checks.origins import LOST
from hipc.simt.inlined import Inlined
from hipc.simt.instructions import has_body, is_atomic, is_primitive, is_shuffle

MAX_FOLLOWED_SIZE = 256  # of a slot that may be shown to be written before it is read


def is_shared(origin: ir.Value) -> bool:
    return isinstance(origin, ir.Global) and origin.space == "shared"


def is_library_table(origin: ir.Value) -> bool:
    """Whether the library may index it by an undefined value, as part of working out an undefined result."""
    return isinstance(origin, ir.Slot) or (isinstance(origin, ir.Global) and is_constant(origin))


def library_call(function: ir.Function, instruction: ir.Instruction) -> object:
    """What stands for the call of the library that an instruction is part of. None in the user's own code."""
    where = instruction.where
    if where.site.source.in_library:
        return function, "call"
    return where if isinstance(where, Inlined) and where.is_library else None


class Suspects:
    """Holds values, slots for their contents, functions for their results, and each `library_call` that may branch on
    an undefined value."""

    def __init__(self, module: ir.Module, tracks_arrays: bool) -> None:
        self.tracks_arrays = tracks_arrays
        self.checks: dict[ir.Value, Check] = {}  # by the address that the access uses
        self.overwritten: set[ir.Instruction] = set()  # those that leave a slot unset, where no read can see that
        self._sources: list[object] = []
        self._users: dict[object, list[object]] = defaultdict(list)
        for function in module.functions:
            storage = Storage(function)
            self._sources += [slot for slot in function.slots if slot in storage.escaped]
            for slot in function.slots:
                if slot not in storage.escaped and slot.size <= MAX_FOLLOWED_SIZE:
                    self._find_overwritten(storage.touches[slot])
            for instruction in instructions(function.blocks):
                self._visit(function, instruction)
        self._found = set(postorder(self._sources, lambda each: self._users.get(each, ())))

    def __contains__(self, item: object) -> bool:
        return item in self._found

    def origin(self, address: ir.Value) -> ir.Value:
        """The object that an access through this address reaches."""
        check = self.checks.get(address)
        if not check:
            return root_of(address)
        return LOST if check.lost else check.origin

    def has_shadow(self, origin: ir.Value) -> bool:
        if isinstance(origin, ir.Slot):
            return origin in self
        return origin is LOST or is_shared(origin) or (self.tracks_arrays and is_array(origin))

    def _find_overwritten(self, touches: list[Touch]) -> None:
        for touch in touches:
            if touch.writes and _unsets(touch.access) and touch.offset is not None and not _is_seen(touch, touches):
                self.overwritten.add(touch.access)

    def _flow(self, source: object, target: object) -> None:
        if not isinstance(source, ir.Constant | ir.Slot | ir.Function):  # as values, the last two are addresses
            self._users[source].append(target)
        elif isinstance(source, ir.Constant) and source.unset_variable:
            self._sources.append(target)

    def _read(self, address: ir.Value, target: object) -> None:
        origin = self.origin(address)
        if isinstance(origin, ir.Slot):
            self._users[origin].append(target)
        elif self.has_shadow(origin):
            self._sources.append(target)

    def _written(self, address: ir.Value) -> object:
        """Any memory but a slot is suspect whatever is written to it, or else never."""
        origin = self.origin(address)
        return origin if isinstance(origin, ir.Slot) else "other memory"

    def _visit(self, function: ir.Function, instruction: ir.Instruction) -> None:
        operands, call = instruction.operands, library_call(function, instruction)
        if instruction in self.overwritten:
            return
        if isinstance(instruction, Check):
            self.checks[instruction if instruction.lost else instruction.address] = instruction
            self._flow(instruction.address, instruction)
        elif isinstance(instruction, ir.Load) or is_atomic(instruction):
            self._read(operands[0], instruction)
            self._flow(operands[0], instruction)
        elif isinstance(instruction, ir.Store):
            self._flow(operands[1], self._written(operands[0]))
            if call:
                self._flow(call, self._written(operands[0]))
        elif isinstance(instruction, ir.Copy) or is_primitive(instruction, "copy_bytes", "move_bytes"):
            self._read(operands[1], self._written(operands[0]))
        elif _unsets(instruction):
            self._sources.append(self._written(operands[0]))
        elif isinstance(instruction, ir.Call) and has_body(instruction):
            callee, *arguments = operands
            assert isinstance(callee, ir.Function)
            self._users[callee].append(instruction)
            for argument, parameter in zip(arguments, callee.parameters, strict=True):
                self._flow(argument, parameter)
        elif isinstance(instruction, ir.Return):
            for result in operands:
                self._flow(result, function)
                if call:
                    self._flow(call, function)
        elif isinstance(instruction, ir.Terminator):
            if call and operands:
                self._flow(operands[0], call)
        elif is_shuffle(instruction):
            self._sources.append(instruction)
        else:
            for operand in operands:
                self._flow(operand, instruction)


def _unsets(instruction: ir.Instruction) -> bool:
    if isinstance(instruction, ir.Zero):
        return instruction.is_unasked
    value = instruction.operands[1] if isinstance(instruction, ir.Store) else None
    return isinstance(value, ir.Constant) and value.unset_variable is not None


def _is_seen(write: Touch, touches: list[Touch]) -> bool:
    """Whether any byte that it writes may be read before it is written again."""
    by_block: dict[ir.Block, list[Touch]] = defaultdict(list)
    for touch in sorted(touches, key=lambda touch: (touch.position, touch.writes)):
        by_block[touch.block].append(touch)
    entered: dict[ir.Block, int] = defaultdict(int)  # the bytes that have been followed into each block
    pending = [(write.block, _bytes(write), write.position)]
    while pending:
        block, left, position = pending.pop()
        for touch in by_block[block]:
            if touch.position <= position:
                continue
            if not touch.writes and left & _bytes(touch):
                return True
            if touch.writes and touch.offset is not None:
                left &= ~_bytes(touch)
        for target in block.successors:
            if fresh := left & ~entered[target]:
                entered[target] |= fresh
                pending.append((target, fresh, 0))
    return False


def _bytes(touch: Touch) -> int:
    """A mask with a bit for each byte that it may touch."""
    return -1 if touch.offset is None else ((1 << touch.access.size) - 1) << touch.offset
