"""Which values differ between the threads of a block, and which blocks only some of them run.

A slot or a value that does not vary is kept once rather than once a thread. That is what lets LLVM see that
`shared[threadIdx.x + stride]` is a run of adjacent elements.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

from hipc import ir
from hipc.analysis.graphs import Dominators, postorder, reverse
from hipc.analysis.storage import Storage
from hipc.simt.instructions import ARITHMETIC, Observer, is_primitive
from hipc.simt.loops import find_loops

MAX_COPIED_SIZE = 64  # of a slot that each region loads on entry and stores on exit
UNIFORM_PRIMITIVES = (
    "block_index", "block_size", "grid_size", "minimum", "maximum", "fma", "block_barrier", "block_vote",
)  # fmt: skip


class Uniformity:
    """`varying` has instructions and slots. `divergent` has the blocks between a varying branch and its join."""

    def __init__(self, kernel: ir.Function, storage: Storage) -> None:
        self.varying: set[ir.Value] = set()
        self.divergent: set[ir.Block] = set()
        exit = ir.Block()
        # Any loop may end, or else the block that holds its only `break` would pass for a place where threads join.
        following = dict(pairwise([*kernel.blocks, exit]))
        ends_of_loops = {loop.blocks[-1]: [following[loop.blocks[-1]]] for loop in find_loops(kernel)}
        predecessors = reverse(kernel.blocks, lambda block: block.successors + ends_of_loops.get(block, []) or [exit])
        joins = Dominators(exit, predecessors.__getitem__).parent

        pending: list[ir.Value] = [s for s in kernel.slots if s.size > MAX_COPIED_SIZE or not storage.is_simple(s)]
        dependents: dict[ir.Value, list[ir.Value]] = defaultdict(list)
        written: dict[ir.Block, list[ir.Value]] = defaultdict(list)
        for block in kernel.blocks:
            for instruction in block.instructions:
                for operand in () if is_primitive(instruction, "block_vote") else instruction.operands:
                    dependents[operand].append(instruction)
                if not _follows_operands(instruction, storage):
                    pending.append(instruction)
        for slot, touches in storage.touches.items():
            for touch in touches:
                if touch.writes:
                    dependents[touch.access].append(slot)
                    written[touch.block].append(slot)

        ends = {block.instructions[-1]: block for block in kernel.blocks}
        while pending:
            value = pending.pop()
            if value in self.varying:
                continue
            self.varying.add(value)
            pending += dependents[value]
            if isinstance(value, ir.Branch | ir.Switch):
                for block in _between(ends[value], joins.get(ends[value]), self.divergent):
                    self.divergent.add(block)
                    pending += written[block]


def _between(fork: ir.Block, join: ir.Block | None, known: set[ir.Block]) -> list[ir.Block]:
    if fork in known:  # it lies before some other fork's join, and so does its own
        return []
    reached = postorder(fork.successors, lambda block: () if block is join else block.successors)
    return [block for block in reached if block is not join]


def _follows_operands(instruction: ir.Instruction, storage: Storage) -> bool:
    """Whether it is the same for all threads if its operands are. Memory that others can write may not be."""
    if isinstance(instruction, ir.Access):
        operands = instruction.operands if isinstance(instruction, ir.Copy) else instruction.operands[:1]
        return all(map(storage.owner, operands))
    if isinstance(instruction, Observer):
        return instruction.type == "void"
    return isinstance(instruction, (*ARITHMETIC, ir.Terminator)) or is_primitive(instruction, *UNIFORM_PRIMITIVES)
