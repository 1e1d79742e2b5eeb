"""Finds the threads that skip a barrier and go on working.

A barrier does not wait for threads that have exited, so an early `return` is legal. It is a fault if a thread writes
memory in code that *follows* a barrier, and exits while others still wait there. Each write that follows a barrier
which a thread could skip sets that barrier's bit in the thread's `bypassed`.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from hipc import ir
from hipc.abi.cpu import Use
from hipc.analysis import flow
from hipc.analysis.graphs import Dominators
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage
from hipc.base.records import record
from hipc.base.source import Token
from hipc.checks.builder import Builder, constant, rewrite
from hipc.checks.instrument import Check, is_shareable
from hipc.simt.instructions import is_primitive
from hipc.simt.machine import THREAD, WORKER
from hipc.simt.program import Program
from hipc.simt.uniformity import Uniformity
from hipc.targets import MAX_BLOCK_THREADS

MAX_BARRIERS = 64  # of one kernel, that are checked
Bits = dict[Token, int]  # by a barrier's place, which its copies share


@record
class Work(ir.Instruction):
    """Precedes a write that follows these barriers."""

    barriers: int


def mark(kernel: ir.Function, module: ir.Module) -> Bits:
    barriers = [(each, block) for block in kernel.blocks for each in block.instructions if _is_barrier(each)]
    if not barriers:
        return {}
    divergent = Uniformity(kernel, Storage(kernel)).divergent
    bits: Bits = {}
    follows: dict[ir.Block, int] = defaultdict(int)
    dominators = Dominators(kernel.blocks[0], lambda block: block.successors)
    for barrier, block in barriers:
        if block in divergent and len(bits) < MAX_BARRIERS and (later := _bypassing(kernel, block, dominators)):
            bit = bits.setdefault(barrier.where, 1 << len(bits))
            for each in later:
                follows[each] |= bit
    if bits:
        writes = flow.Reaching(module, _is_work)
        for block, barrier_bits in follows.items():
            if write := next((each for each in block.instructions if each in writes), None):
                block.instructions.insert(block.instructions.index(write), Work("void", [], write.where, barrier_bits))
    return bits


def _is_barrier(instruction: ir.Instruction) -> bool:
    return is_primitive(instruction, "block_barrier")


def _is_work(instruction: ir.Instruction) -> bool:
    if isinstance(instruction, Check) and Use.WRITE in instruction.use:
        return not instruction.where.site.source.in_library if instruction.lost else is_shareable(instruction.origin)
    return isinstance(instruction, ir.Print)


def _bypassing(kernel: ir.Function, barrier: ir.Block, dominators: Dominators[ir.Block]) -> list[ir.Block]:
    """The blocks that follow a barrier's, and in which a thread can be only if it is out of step with one there."""
    reached = flow.reachable(flow.successors(kernel), [barrier])
    later = [block for block in kernel.blocks[kernel.blocks.index(barrier) + 1 :] if block in reached]
    loops = [loop.blocks for loop in find_loops(kernel) if barrier in loop.blocks]
    inside = {block for blocks in loops for block in blocks}
    # A thread may pass the barrier, work, and leave the loop for good, while the others come round to it again.
    can_leave = any(
        not block.successors or not inside.issuperset(block.successors) for blocks in loops for block in blocks[1:]
    )
    found = []
    for block in later:
        can_avoid = not dominators.dominates(barrier, block)
        if block in inside:
            if can_avoid and not can_leave:
                found.append(block)
        elif can_avoid or loops:
            found.append(block)
    return found


def add_checks(program: Program, marked: dict[ir.Function, Bits]) -> None:
    for function, bits in marked.items():
        if not bits:
            continue
        kernel = program.kernels[function]
        Builder(kernel.on_block_start, function.where).clear("bypassed", 8 * MAX_BLOCK_THREADS)
        for region in kernel.regions():
            rewrite(region.blocks, (Work,), partial(_lower, program))
        for stage in kernel.stages:
            barrier = stage.region.collective
            if barrier and stage.region.follows_barrier and not stage.region.together and barrier.where in bits:
                code = Builder(stage.before, barrier.where)
                thread = code.call("i64", "first_bypasser", WORKER, bits[barrier.where])
                code.require(code.compare("slt", thread, 0), program.site("skipped", "", barrier.where), thread)


def _lower(program: Program, code: Builder, work: Work) -> None:
    barriers = code.offset(code.field("bypassed"), THREAD, 8)
    code.store(barriers, code.binary("or", code.load("i64", barriers), work.barriers))
    code.store(code.offset(code.field("worked_at"), THREAD, 4), constant("i32", program.site("", "", work.where)))
