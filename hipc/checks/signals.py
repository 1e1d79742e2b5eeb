"""Finds the reads by which threads signal to each other. Those are meant to meet other threads' writes.

    int seen = *p;  do { ... atomicCAS(p, seen, ...) } while (...);     a first guess
    if (value > *p) atomicMax(p, value);                                a look that only saves an atomic
    while (!*volatile_flag) {}                                          a wait
    if (*volatile_flag) return;                                         a test of a flag

Any other volatile access carries data, and is free to meet only those of its own warp. But once a thread has waited,
its volatile accesses are taken to be ordered by that wait: much code passes data that way, with no fence.
"""

from __future__ import annotations

from collections import defaultdict

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import Dominators, postorder
from hipc.analysis.loops import Loop, find_loops
from hipc.analysis.spinning import find_spins
from hipc.analysis.storage import Storage
from hipc.simt.instructions import is_collective, is_primitive, is_pure, spelling

RETRIED_ATOMICS = ("atomic_compare_exchange", "atomic_exchange")
CONDITIONAL_ATOMICS = ("atomic_min", "atomic_max", "atomic_or", "atomic_and")


class Signals:
    def __init__(self, function: ir.Function, storage: Storage) -> None:
        self.function = function
        self.storage = storage
        self.blocks = {each: block for block in function.blocks for each in block.instructions}
        self.positions = {each: position for position, each in enumerate(self.blocks)}
        self.users: dict[ir.Value, list[ir.Instruction]] = defaultdict(list)
        self.atomics: dict[object, list[ir.Primitive]] = defaultdict(list)  # by the spelling of the address
        for instruction in self.blocks:
            for operand in instruction.operands:
                self.users[operand].append(instruction)
            if is_primitive(instruction, *RETRIED_ATOMICS, *CONDITIONAL_ATOMICS):
                self.atomics[_spelling(instruction.operands[0])].append(instruction)
        self.loops = find_loops(function)
        self.dominators = Dominators(function.blocks[0], lambda block: block.successors) if self.atomics else None
        volatile = [each for each in self.blocks if isinstance(each, ir.Access) and each.volatile]
        waits = [spin.loop.header for spin in find_spins(function, storage)] if volatile else []
        for read in (each for each in volatile if isinstance(each, ir.Load)):
            waits += self._loops_ended_by(read)
        first_wait = min(map(self._start_of_outermost_loop, waits), default=len(self.blocks))
        self.found: set[ir.Instruction] = {each for each in volatile if self.positions[each] >= first_wait}
        self.found.update(filter(self._tests_flag, volatile))
        if self.atomics:
            self.found.update(filter(self._precedes_atomic, instructions(function.blocks)))
            self.found.update(self._first_guesses())

    def _start_of_outermost_loop(self, block: ir.Block) -> int:
        headers = [block, *(loop.header for loop in self.loops if block in loop.blocks)]
        return min(self.positions[header.instructions[0]] for header in headers)

    def _loops_ended_by(self, read: ir.Instruction) -> list[ir.Block]:
        """The headers of those around it that it can lead out of. Such a loop waits, if only for a time."""
        loops = [loop for loop in self.loops if self.blocks[read] in loop.blocks]
        uses = postorder(self.users[read], self._onward) if loops else []
        forks = [self.blocks[each] for each in uses if isinstance(each, ir.Branch | ir.Switch)]
        return [loop.header for loop in loops if any(self._can_leave(fork, loop) for fork in forks)]

    @staticmethod
    def _can_leave(fork: ir.Block, loop: Loop) -> bool:
        """Whether it is in the loop, and one of its sides goes out or begins a block that does, as `break` is."""
        sides = [side for side in fork.successors if len(side.successors) < 2]
        targets = [*fork.successors, *(target for side in sides for target in side.successors)]
        returns = any(not side.successors for side in sides)
        return fork in loop.blocks and (returns or any(target not in loop.blocks for target in targets))

    def _tests_flag(self, read: ir.Instruction) -> bool:
        """A flag has a fixed place, unlike the element that each thread picks from an array."""
        address = read.operands[0]
        while isinstance(address, ir.Offset) and isinstance(address.operands[1], ir.Constant):
            address = address.operands[0]
        if not isinstance(read, ir.Load) or isinstance(address, ir.Offset):
            return False
        # Blocks may share a flag that spares them work. Within a block, one look at a flag is a missing barrier.
        is_shared = isinstance(address, ir.Global) and address.space == "shared"
        if is_shared and not any(self.blocks[read] in loop.blocks for loop in self.loops):
            return False
        return bool(self._branches_on(read))

    def _precedes_atomic(self, read: ir.Instruction) -> bool:
        if not isinstance(read, ir.Load | ir.Copy):
            return False
        for atomic in self.atomics.get(_spelling(read.operands[-1]), ()):
            if atomic.row.name in RETRIED_ATOMICS:
                if self._retries(atomic, read) or self._prepares(read, atomic):
                    return True
            elif any(self._guards(branch, atomic) for branch in self._branches_on(read)):
                return True
        return False

    def _first_guesses(self) -> list[ir.Instruction]:
        """The reads that give a compare-and-swap the value that it expects, however their addresses are written."""
        swaps = [each for each in self.blocks if is_primitive(each, "atomic_compare_exchange")]
        sources = postorder([swap.operands[1] for swap in swaps], self._copied_from)
        return [each for each in sources if isinstance(each, ir.Load) and not self._variable(each)]

    def _copied_from(self, value: ir.Value) -> list[ir.Value]:
        if isinstance(value, ir.Load) and (slot := self._variable(value)):
            stores = [touch.access for touch in self.storage.touches[slot] if isinstance(touch.access, ir.Store)]
            return [store.operands[1] for store in stores]
        return value.operands[:1] if isinstance(value, ir.Convert) else []

    def _prepares(self, read: ir.Instruction, atomic: ir.Instruction) -> bool:
        """Whether a read before an atomic may give it an operand, or decide whether it is tried."""
        if self.positions[read] > self.positions[atomic]:
            return False
        uses = postorder(self.users[read], self._onward)
        return isinstance(read, ir.Copy) or any(self._may_feed(use, atomic) for use in uses)

    def _may_feed(self, use: ir.Instruction, atomic: ir.Instruction) -> bool:
        if isinstance(use, ir.Branch | ir.Switch):
            return self._guards(use, atomic)
        # A value that is copied, or kept in a local whose address is known elsewhere, cannot be followed.
        target = self.storage.owner(use.operands[0]) if isinstance(use, ir.Store) else None
        is_lost = isinstance(target, ir.Slot) and target in self.storage.escaped
        return use is atomic or is_lost or isinstance(use, ir.Copy)

    def _retries(self, atomic: ir.Instruction, read: ir.Instruction) -> bool:
        """Whether the innermost loop around an atomic has the read too."""
        loop = next((loop for loop in self.loops if self.blocks[atomic] in loop.blocks), None)
        return loop is not None and self.blocks[read] in loop.blocks

    def _guards(self, branch: ir.Instruction, atomic: ir.Instruction) -> bool:
        assert self.dominators
        fork, block = self.blocks[branch], self.blocks[atomic]
        return fork is not block and self.dominators.dominates(fork, block)

    def _branches_on(self, read: ir.Instruction) -> list[ir.Instruction]:
        """The branches that a read decides, if it is used for nothing else."""
        branches: list[ir.Instruction] = []
        for each in postorder(self.users[read], self._onward):
            if isinstance(each, ir.Branch | ir.Switch):
                branches.append(each)
            elif not (is_pure(each) or is_collective(each) or isinstance(each, ir.Load) or self._variable(each)):
                return []
        return branches

    def _variable(self, access: ir.Instruction) -> ir.Value | None:
        """The local that an instruction loads or stores, if all its reads are known."""
        slot = self.storage.owner(access.operands[0]) if isinstance(access, ir.Load | ir.Store) else None
        return None if slot in self.storage.escaped else slot

    def _onward(self, instruction: ir.Instruction) -> list[ir.Instruction]:
        if isinstance(instruction, ir.Store) and (slot := self._variable(instruction)):
            return [touch.access for touch in self.storage.touches[slot] if not touch.writes]
        return self.users[instruction]


def _spelling(address: ir.Value) -> object:
    return spelling(address, lambda _: True, depth=10)
