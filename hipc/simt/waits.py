"""Lets a lane wait for another of its wave: at a lock, for a flag, or at a barrier that is made of atomics.

In `while (!try_lock()); work(); unlock();` the lane that gets the lock would wait at the loop's exit for the others,
which wait for it. Writing the release inside the loop does not help, because an optimiser moves it out again. And in
`if (is_consumer) wait(); else arrive();` a wave may run the first arm first, and never finish it. So a *stretch* of
code goes into one sweep, in which a lane that has to try again waits for the next round.

A stretch leads from a spinning loop, or from a branch that holds lanes back from it, to each *signal* that they could
reach before the next block barrier. A signal is a write to memory that the loop may be reading: an atomic or volatile
one, or a plain store that looks like one. A wrong guess costs only time, since a sweep changes no thread's own steps.

A *meeting* is an operation such as `__syncwarp`, which a warp's lanes must reach together. Each stands behind a gate
of the sweep. The gates are for a warp, so where a wave holds two, one goes on while the other waits.
"""

from __future__ import annotations

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.divergence import Divergence
from hipc.analysis.graphs import Dominators
from hipc.analysis.loops import Loop, find_loops
from hipc.analysis.spinning import Spin, find_spins, polls
from hipc.analysis.storage import Storage, root_of
from hipc.simt.instructions import is_atomic, is_stop
from hipc.simt.states import split
from hipc.simt.sweeps import Edge, sweep


def take_turns(function: ir.Function, barriers: flow.Reaching, meetings: flow.Reaching) -> bool:
    """Sweep each stretch of a flat function. Returns whether there was one."""
    storage = Storage(function)
    if not any(polls(loop, storage) for loop in find_loops(function)):
        return False

    def starts_piece(previous: ir.Instruction | None, instruction: ir.Instruction) -> bool:
        if previous is None:
            return False
        ends_piece = previous in barriers or _may_signal(previous, storage) or is_stop(previous)
        return ends_piece or instruction in barriers or instruction in meetings

    function.blocks = [piece for block in function.blocks for piece in split(block, starts_piece)]
    waiting = _Waiting(function, barriers, meetings)
    plans = [(blocks, waiting.waits(blocks), waiting.gates(blocks)) for blocks in waiting.stretches()]
    for blocks, waits, gates in plans:
        sweep(function, blocks, "lanes", waits, gates=gates)
    return bool(plans)


class _Waiting:
    """A barrier is a block of its own, a meeting begins its block, and a signal ends its block."""

    def __init__(self, function: ir.Function, barriers: flow.Reaching, meetings: flow.Reaching) -> None:
        self.storage = Storage(function)
        self.edges = flow.successors(function)
        self.predecessors = flow.predecessors(self.edges)
        self.dominators = Dominators(function.blocks[0], self.edges.__getitem__)
        self.divergence = Divergence(function, "block", self.storage, [] if function.kernel else function.parameters)
        self.loops = find_loops(function)
        self.barriers = {block for block in function.blocks if block.instructions[0] in barriers}
        self.meetings = {block for block in function.blocks if block.instructions[0] in meetings}
        self.spins = [spin for spin in find_spins(function, self.storage) if self.barriers.isdisjoint(spin.repeating)]
        self.polled = {read for spin in self.spins for read in spin.reads}
        # A signal for one loop may end another's wait as well, by way of a third thread.
        variables = {
            _variable(read.operands[-1] if type(read) is ir.Copy else read.operands[0]) for read in self.polled
        }
        self.signals = {
            block for block in function.blocks if any(self.is_signal(each, variables) for each in block.instructions)
        }
        self.signalling = flow.reachable(self.predecessors, self.signals, avoiding=self.barriers)

    def stretches(self) -> list[set[ir.Block]]:
        found: list[set[ir.Block]] = []
        for spin in self.spins:
            if blocks := self.reach_signals(spin):
                overlapping = [other for other in found if not other.isdisjoint(blocks)]
                found = [other for other in found if other not in overlapping]
                found.append(blocks.union(*overlapping))
        return found

    def waits(self, blocks: set[ir.Block]) -> list[Edge]:
        """The edges that go round a loop that spins, or round one that holds such a loop."""
        return [
            (loop.latch, loop.header)
            for loop in self.loops
            if loop.header in blocks and loop.latch in blocks and self.holds_spin(loop)
        ]

    def gates(self, blocks: set[ir.Block]) -> set[ir.Block]:
        """The meetings, and the latches of the loops around them, so that lanes meet only within one iteration.

        A loop that the sweep need not cut has one gate for all of it, at its header.
        """
        gates = self.meetings & blocks
        for loop in self.loops:
            if gates.isdisjoint(loop.blocks):
                continue
            inside = set(loop.blocks)
            has_one_entrance = all(inside.issuperset(self.predecessors[block]) for block in loop.blocks[1:])
            if has_one_entrance and inside <= blocks and not self.holds_spin(loop):
                gates = (gates - inside) | {loop.header}
            elif loop.latch in blocks:
                gates.add(loop.latch)
        return gates

    def holds_spin(self, loop: Loop) -> bool:
        return any(spin.loop.latch in loop.blocks for spin in self.spins)

    def reach_signals(self, spin: Spin) -> set[ir.Block]:
        """The loop's stretch, which is empty if no lane of the wave can be kept from ending the wait."""
        forks = {fork for fork, other_way in self.ways_past(spin) if other_way in self.signalling}
        if not forks and self.signalling.isdisjoint(spin.repeating):
            return set()
        starts = spin.repeating | forks
        later = flow.reachable(self.edges, starts, avoiding=self.barriers)
        # A lane that traps before its signal must not first wait for the others.
        holding = flow.reachable(self.edges, starts, avoiding=self.barriers | self.signals)
        traps = {block for block in holding if any(map(is_stop, block.instructions))}
        return flow.reachable(self.predecessors, starts | self.signals | traps, avoiding=self.edges.keys() - later)

    def ways_past(self, spin: Spin) -> list[Edge]:
        """The edges on which lanes may stand still while others spin, having parted from them before the loop."""
        header = spin.loop.header
        converged = (self.edges.keys() - self.divergence.divergent) | self.barriers
        parted = flow.reachable(self.predecessors, [header], avoiding=converged)
        return [
            (fork, target)
            for fork in {source for block in parted for source in self.predecessors[block]}
            if len(self.edges[fork]) > 1 and fork.instructions[-1] in self.divergence.varying
            for target in self.edges[fork]
            if not self.dominators.dominates(target, header)
        ]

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
