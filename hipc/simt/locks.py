"""Lets the lanes of a wave take turns at a lock.

In `while (!try_lock()); work(); unlock();` the lane that gets the lock would wait at the loop's exit for the others,
which wait for it. Writing the release inside the loop does not help, because an optimiser moves it out again. So all
from the loop to the release goes into one sweep, in which a lane that has to try again waits for the next round.

The release is taken to be any later *signal* to memory that the loop may be reading: an atomic or volatile write, or a
plain store that looks like one. A wrong guess costs only time, since a sweep changes no thread's own steps.

Lanes cannot take turns across a *meeting*, an operation such as `__syncwarp` that they must reach together. But one
lane may hold a lock across it for its whole warp. So where a wave holds two warps, they run such a stretch in turn.
"""

from __future__ import annotations

from collections.abc import Callable

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.loops import find_loops
from hipc.analysis.spinning import Spin, find_spins, polls
from hipc.analysis.storage import Storage
from hipc.simt.instructions import is_atomic, is_primitive, is_stop, root_of
from hipc.simt.states import split
from hipc.simt.sweeps import Edge, Rounds, sweep

_CLAIMS = ("atomic_compare_exchange", "atomic_exchange", "atomic_or")


def take_turns(function: ir.Function, rounds: Rounds, is_meeting: Callable[[ir.Instruction], bool]) -> bool:
    """Sweep each stretch of a flat function in which "lanes" or "warps" contend. Returns whether there was one."""
    storage = Storage(function)
    if not any(polls(loop, storage) for loop in find_loops(function)):
        return False

    def starts_piece(previous: ir.Instruction | None, instruction: ir.Instruction) -> bool:
        if previous is None:
            return False
        return is_meeting(previous) or is_meeting(instruction) or _may_signal(previous, storage) or is_stop(previous)

    function.blocks = [piece for block in function.blocks for piece in split(block, starts_piece)]
    stretches = _Contention(function, rounds, is_meeting).stretches()
    for blocks, waits in stretches:
        sweep(function, blocks, rounds, waits)
    return bool(stretches)


class _Contention:
    """A meeting is a block of its own, and a signal ends its block."""

    def __init__(self, function: ir.Function, rounds: Rounds, is_meeting: Callable[[ir.Instruction], bool]) -> None:
        self.function, self.rounds = function, rounds
        self.storage = Storage(function)
        self.edges = flow.successors(function)
        self.predecessors = flow.predecessors(self.edges)
        self.meetings = {block for block in function.blocks if is_meeting(block.instructions[0])}
        self.spins = [spin for spin in find_spins(function, self.storage) if self.meetings.isdisjoint(spin.repeating)]
        self.polled = {read for spin in self.spins for read in spin.reads}

    def stretches(self) -> list[tuple[set[ir.Block], list[Edge]]]:
        """The blocks of each sweep, and the edges on which a lane waits."""
        found: list[set[ir.Block]] = []
        for spin in self.spins:
            # A warp runs to the end of the stretch, so it may wait for a lock, but not for a flag of the other warp's.
            if self.rounds == "warps" and not any(is_primitive(read, *_CLAIMS) for read in spin.reads):
                continue
            if blocks := self.reach_signals(spin):
                overlapping = [other for other in found if not other.isdisjoint(blocks)]
                found = [other for other in found if other not in overlapping]
                found.append(blocks.union(*overlapping))
        return [(blocks, self.waits(blocks) if self.rounds == "lanes" else []) for blocks in found]

    def waits(self, blocks: set[ir.Block]) -> list[Edge]:
        """The edges that go round a loop that spins, or round one that holds such a loop."""
        latches = {spin.loop.latch for spin in self.spins}
        return [
            (loop.latch, loop.header)
            for loop in find_loops(self.function)
            if loop.header in blocks and loop.latch in blocks and not latches.isdisjoint(loop.blocks)
        ]

    def reach_signals(self, spin: Spin) -> set[ir.Block]:
        """The loop and each way from it to a signal, if there is one before the lanes next meet."""
        variables = {_variable(read.operands[-1] if type(read) is ir.Copy else read.operands[0]) for read in spin.reads}
        later = flow.reachable(self.edges, spin.repeating, avoiding=self.meetings)
        signals = {block for block in later if any(self.is_signal(each, variables) for each in block.instructions)}
        if not signals:
            return set()
        # A lane that traps with the lock held must not first wait for the others.
        holding = flow.reachable(self.edges, spin.repeating, avoiding=self.meetings | signals)
        traps = {block for block in holding if any(map(is_stop, block.instructions))}
        return flow.reachable(self.predecessors, spin.repeating | signals | traps, avoiding=self.edges.keys() - later)

    def is_signal(self, instruction: ir.Instruction, variables: set[ir.Value | None]) -> bool:
        """Whether it may end a wait on one of the variables, of which None is an unknown one."""
        if instruction in self.polled or not _may_signal(instruction, self.storage):
            return False
        variable = _variable(instruction.operands[0])
        if variable is not None and variable in variables:
            return True
        may_be_polled = variable is None or None in variables
        if type(instruction) is ir.Store and not instruction.volatile:
            return may_be_polled and type(instruction.operands[1]) is ir.Constant
        return may_be_polled


def _may_signal(instruction: ir.Instruction, storage: Storage) -> bool:
    if type(instruction) is ir.Store or (isinstance(instruction, ir.Copy | ir.Zero) and instruction.volatile):
        return not storage.owner(instruction.operands[0])
    return is_atomic(instruction) and instruction.row.effect != "read"


def _variable(address: ir.Value) -> ir.Value | None:
    """The global or the parameter that an address comes from, if that is known."""
    root = root_of(address)
    return root if isinstance(root, ir.Global | ir.Parameter) else None
