"""Finds the loops in which a thread may wait for another.

A loop *polls* if a branch in it depends on a read that another thread may change meanwhile: an atomic or volatile read,
or any read if the loop has a fence. The CPU lets other threads run during each such loop.

It also *spins* if it can go round without getting nearer to its end. Stepping a counter that an exit tests is progress,
and so is retrying a compare-and-swap with a value that was just seen, which fails only if another thread succeeded.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.graphs import postorder
from hipc.analysis.loops import Loop, find_loops
from hipc.analysis.storage import Storage, Touch, addresses, root_of
from hipc.ir.primitives import SCOPES

_STEPS = frozenset({"add", "sub", "mul", "shl", "lshr", "ashr", "sdiv", "udiv", "fadd", "fsub"})


class Spin(NamedTuple):
    loop: Loop
    repeating: set[ir.Block]  # the blocks from which a thread can go round again
    reads: list[ir.Instruction]  # those that it polls


def polls(loop: Loop, storage: Storage) -> bool:
    return bool(_Dependences(loop.blocks, storage).polled_reads())


def waits_idly(loop: Loop, storage: Storage) -> bool:
    """Whether the loop only watches its block's memory, so that it never ends unless another of the threads acts."""
    body = list(flow.instructions(loop.blocks))
    if not all(_only_watches(instruction, storage) for instruction in body):
        return False
    dependences = _Dependences(loop.blocks, storage)
    tested = dependences.origins(block.instructions[-1] for block in loop.blocks)
    return not any(each in dependences.origins([each]) for each in tested)  # such as a count of the tries


def _only_watches(instruction: ir.Instruction, storage: Storage) -> bool:
    if isinstance(instruction, ir.Access):
        return all(
            storage.owner(instruction.operands[index]) or (not writes and _is_in_shared(instruction.operands[index]))
            for index, writes in addresses(instruction)
        )
    if type(instruction) is not ir.Primitive:
        return isinstance(instruction, (ir.ARITHMETIC, ir.Terminator, ir.Observer))
    if instruction.row.name == "atomic_load":
        return SCOPES[instruction.immediate("scope")] in ("warp", "block") or _is_in_shared(instruction.operands[0])
    return instruction.row.pure or instruction.row.effect in ("fence", "sleep", "note", "promise")


def _is_in_shared(address: ir.Value) -> bool:
    root = root_of(address)
    return isinstance(root, ir.Global) and root.space == "shared"


def find_spins(function: ir.Function, storage: Storage) -> list[Spin]:
    edges = {block: _successors(block) for block in function.blocks}
    predecessors = flow.predecessors(edges)
    spins = []
    for loop in find_loops(function):
        outside = edges.keys() - loop.blocks[1:]
        repeating = flow.reachable(predecessors, [loop.latch], avoiding=outside) | {loop.header}
        blocks = [block for block in loop.blocks if block in repeating]
        dependences = _Dependences(blocks, storage)
        if reads := dependences.polled_reads():
            exits = [block.instructions[-1] for block in blocks if not repeating.issuperset(edges[block])]
            idle = repeating - dependences.progress(exits)
            if loop.latch in flow.reachable(edges, [loop.header], avoiding=edges.keys() - idle):
                spins.append(Spin(loop, repeating, reads))
    return spins


def may_poll(module: ir.Module) -> set[ir.Function]:
    """The functions with a loop that might poll once calls are inlined. This is quick, and errs towards yes.

    It passes over the common loop that only counts with `atomicAdd`, and drops the result.
    """
    looking = flow.Reaching(module, lambda each: _is_fence(each) or _is_shared_read(each)).functions
    returning: set[ir.Value] = set()  # the functions whose result is such a read
    acting: set[ir.Value | None] = set()  # those that do more with one. None stands for a call through a pointer
    found: set[ir.Function] = set()

    def callees(function: ir.Function) -> list[ir.Function]:
        calls = (each for each in flow.instructions(function.blocks) if type(each) is ir.Call)
        return [callee for call in calls if (callee := flow.direct_callee(call)) and callee in looking]

    order = postorder([function for function in module.functions if function in looking], callees)
    acting.update([None, *order])  # until each is looked at, for the sake of recursion
    for function in order:
        body = list(flow.instructions(function.blocks))
        used = {operand for each in body if type(each) is not ir.Return for operand in each.operands}
        returned = {operand for each in body if type(each) is ir.Return for operand in each.operands}
        actions = set()
        for each in body:
            is_call = type(each) is ir.Call
            is_read = each.operands[0] in returning if is_call else _is_shared_read(each)
            if (is_read and each in used) or _is_fence(each) or (is_call and flow.direct_callee(each) in acting):
                actions.add(each)
            elif is_read and each in returned:
                returning.add(function)
        if not actions:
            acting.remove(function)
        elif any(not actions.isdisjoint(flow.instructions(loop.blocks)) for loop in find_loops(function)):
            found.add(function)
    return found


def _is_fence(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Primitive and instruction.row.effect in ("fence", "sleep")


def _is_shared_read(instruction: ir.Instruction) -> bool:
    if type(instruction) is ir.Primitive:
        return instruction.row.atomic and instruction.type != "void"
    return isinstance(instruction, ir.Load | ir.Copy) and instruction.volatile


class _Dependences:
    """Which of a loop's instructions each one takes its data from, directly or through slots."""

    def __init__(self, blocks: list[ir.Block], storage: Storage) -> None:
        self.blocks, self.storage = blocks, storage
        self.places = {instruction: block for block in blocks for instruction in block.instructions}
        is_fenced = any(map(_is_fence, self.places))  # without a fence, a plain read may be done once before the loop
        self.reads = {each for each in self.places if self.sees_other_threads(each, is_fenced)}
        self.predecessors = flow.predecessors({block: block.successors for block in blocks})
        self._sources: dict[ir.Instruction, list[ir.Instruction]] = {}

    def sees_other_threads(self, instruction: ir.Instruction, is_fenced: bool) -> bool:
        if isinstance(instruction, ir.Load | ir.Copy):
            return (instruction.volatile or is_fenced) and not self.storage.owner(instruction.operands[-1])
        return _is_shared_read(instruction)

    def polled_reads(self) -> list[ir.Instruction]:
        if not self.reads:
            return []
        tested = self.origins(block.instructions[-1] for block in self.blocks)
        return [each for each in tested if each in self.reads]

    def progress(self, exits: list[ir.Instruction]) -> set[ir.Block]:
        """The blocks that step a counter which one of the exits tests, or that retry a compare-and-swap."""
        steps = [each for each in self.origins(exits) if self.is_step(each)]
        retries = [
            each
            for each in self.reads
            if type(each) is ir.Primitive
            and each.row.name == "atomic_compare_exchange"
            and not self.reads.isdisjoint(self.origins([each]))
        ]
        return {self.places[each] for each in (*steps, *retries)}

    def is_step(self, instruction: ir.Instruction) -> bool:
        """Whether it moves an address or a number on from the last iteration's. Adding up what is polled is no step."""
        if type(instruction) is ir.Offset:
            return instruction in self.origins([instruction])
        if type(instruction) is ir.Binary and instruction.operator in _STEPS:
            origins = self.origins([instruction])
            return instruction in origins and self.reads.isdisjoint(origins)
        return False

    def origins(self, instructions: Iterable[ir.Instruction]) -> list[ir.Instruction]:
        """All that the instructions depend on. What a shared read gives is taken to depend only on its address."""

        def onward(instruction: ir.Instruction) -> list[ir.Instruction]:
            if instruction in self.reads:
                return self.inside(
                    instruction.operands[-1:] if type(instruction) is ir.Copy else instruction.operands[:1]
                )
            return self.sources(instruction)

        return postorder([source for each in instructions for source in self.sources(each)], onward)

    def inside(self, values: list[ir.Value]) -> list[ir.Instruction]:
        return [value for value in values if isinstance(value, ir.Instruction) and value in self.places]

    def sources(self, instruction: ir.Instruction) -> list[ir.Instruction]:
        if instruction not in self._sources:
            found = self.inside(instruction.operands)
            for slot in dict.fromkeys(filter(None, map(self.storage.owner, instruction.operands))):
                found += self.writers(instruction, slot)
            self._sources[instruction] = found
        return self._sources[instruction]

    def writers(self, user: ir.Instruction, slot: ir.Value) -> list[ir.Instruction]:
        """The loop's writes to a slot that `user` may see. A call that is given the slot may use any of it."""
        if type(user) is ir.Offset:
            return []
        touches = [touch for touch in self.storage.touches[slot] if touch.access in self.places]
        found: list[ir.Instruction] = []
        if slot in self.storage.escaped:
            found += [
                each for each in self.places if type(each) is ir.Call and slot in map(self.storage.owner, each.operands)
            ]
        if not isinstance(user, ir.Access):
            return found + [touch.access for touch in touches if touch.writes]
        for read in touches:
            if read.access is user and not read.writes:
                return found + self.reaching(read, [each for each in touches if each.writes and each.overlaps(read)])
        return []

    def reaching(self, read: Touch, writes: list[Touch]) -> list[ir.Instruction]:
        """The writes from which some path leads to the read, and passes no other write of all that is read."""
        by_block: dict[ir.Block, list[Touch]] = defaultdict(list)
        for write in writes:
            by_block[write.block].append(write)
        found: list[ir.Instruction] = []

        def look_back(block: ir.Block, candidates: list[Touch]) -> Iterable[ir.Block]:
            for write in reversed(candidates):
                found.append(write.access)
                if _covers(write, read):
                    return []
            return self.predecessors[block]

        if writes:
            earlier = [write for write in by_block[read.block] if write.position < read.position]
            postorder(look_back(read.block, earlier), lambda block: look_back(block, by_block[block]))
        return found


def _covers(write: Touch, read: Touch) -> bool:
    if write.offset is None or read.offset is None:
        return False
    return write.offset <= read.offset and read.offset + read.access.size <= write.offset + write.access.size


def _successors(block: ir.Block) -> list[ir.Block]:
    """Where a block leads. `&&` and `||` store a constant and jump to a test of it, which is looked through."""
    match block.instructions[-2:]:
        case [ir.Store(operands=[ir.Slot() as flag, ir.Constant() as stored]), ir.Jump(targets=[test])]:
            known: dict[ir.Value, bool] = {}
            for instruction in test.instructions:
                match instruction:
                    case ir.Load(operands=[slot]) if slot is flag and instruction.type == stored.type:
                        known[instruction] = bool(stored.value)
                    case ir.Compare(operands=[value, ir.Constant(value=0)], predicate="ne") if value in known:
                        known[instruction] = known[value]
                    case ir.Binary(type="i1", operands=[value, ir.Constant(value=1)], operator="xor") if value in known:
                        known[instruction] = not known[value]
                    case ir.Branch(operands=[value], targets=[if_true, if_false]) if value in known and not flag.name:
                        return [if_true if known[value] else if_false]
                    case _:
                        break
    return block.successors
