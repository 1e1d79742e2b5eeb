"""Rebuilds, for targets whose lanes run in step, the functions in which threads could wait for each other for ever.

Each pass inlines into a copy of the function, and puts the copy in its place only if something had to change.
"""

from __future__ import annotations

from collections.abc import Callable, Collection

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.divergence import Calls, Divergence
from hipc.analysis.loops import find_loops
from hipc.analysis.spinning import may_poll
from hipc.simt import waits
from hipc.simt.flatten import Inliner
from hipc.simt.instructions import is_collective, is_primitive, is_stop, return_zero, terminator
from hipc.simt.states import split
from hipc.simt.sweeps import sweep

# Of the intrinsics that the library calls on AMD: the bare barrier, and the starts of those that involve other lanes.
_AMD_BARRIER = "llvm.amdgcn.s.barrier"
_AMD_MEETINGS = tuple(
    f"llvm.amdgcn.{name}"
    for name in ("ballot", "ds.", "mfma.", "mov.dpp", "permlane", "readlane", "update.dpp", "wmma.")
)


def rebuild_for_amd(module: ir.Module) -> None:
    """AMD's barrier waits only for the waves that have not ended, as CUDA's does.

    That leaves the loops that spin, and PTX's barriers that lanes of one wave may reach at different places.
    """
    unaligned = {
        function for function in module.functions if any(map(_is_unaligned, flow.instructions(function.blocks)))
    }
    sought = may_poll(module) | unaligned
    if not sought:
        return
    barriers = flow.Reaching(module, _is_barrier, [_AMD_BARRIER])
    meetings = flow.Reaching(module, is_collective, _AMD_MEETINGS)
    for function, flat in _flat_copies(module, sought, lambda each: is_stop(each) or each in barriers).items():
        is_divergent = bool(function.kernel) and _has_split_barrier(flat)
        has_changed = waits.take_turns(flat, barriers, meetings)
        if is_divergent:
            _gather_barriers(flat)
        if has_changed or is_divergent:
            _adopt(function, flat)


def rebuild_for_opencl(module: ir.Module) -> None:
    """Besides the waits, OpenCL takes neither a barrier that some threads miss, nor a loop with two entrances."""
    if suspects := may_poll(module) | may_miss_barriers(module):
        barriers, meetings = flow.Reaching(module, _is_barrier), flow.Reaching(module, is_collective)
        # Every call is inlined in the end, and one that stayed here would make each struct that it is lent vary.
        for kernel, flat in _flat_copies(module, suspects, must_inline=lambda _: True).items():
            is_divergent = has_divergent_barrier(flat)
            has_changed = waits.take_turns(flat, barriers, meetings)
            if is_divergent:
                _gather_barriers(flat)
            if has_changed or is_divergent:
                _adopt(kernel, flat)
    for function in module.functions:
        if function.has_labels:
            close_side_entrances(function)


def _flat_copies(
    module: ir.Module, sought: Collection[ir.Function], must_inline: Callable[[ir.Instruction], bool]
) -> dict[ir.Function, ir.Function]:
    """A flat copy of each function that reaches a sought one, and that is not itself inlined into all its callers."""
    inliner = Inliner(module, must_inline)
    address_taken = flow.address_taken(module)
    copies = {
        function: inliner.expand(function)
        for function in module.functions
        if function.kernel or function in address_taken or inliner.is_recursive(function)
        if inliner.reaches(function, sought)
    }
    for flat in copies.values():
        _return_after_stops(flat)
    return copies


def _adopt(function: ir.Function, flat: ir.Function) -> None:
    function.blocks, function.slots = flat.blocks, flat.slots
    function.has_labels = function.returns_after_stops = True


def _return_after_stops(function: ir.Function) -> None:
    """Make the control flow show that a thread which traps goes no further."""
    for block in function.blocks:
        for index, instruction in enumerate(block.instructions):
            if is_stop(instruction):
                block.instructions[index + 1 :] = [return_zero(function, instruction.where)]
                break
    reached = flow.reachable(flow.successors(function), function.blocks[:1])
    function.blocks = [block for block in function.blocks if block in reached]


def _is_barrier(instruction: ir.Instruction) -> bool:
    return is_primitive(instruction, "block_barrier", "unaligned_barrier")


def _is_unaligned(instruction: ir.Instruction) -> bool:
    return is_primitive(instruction, "unaligned_barrier")


def _has_split_barrier(kernel: ir.Function) -> bool:
    """Whether some threads may wait at an unaligned barrier while others go to a barrier elsewhere."""
    if not any(map(_is_unaligned, flow.instructions(kernel.blocks))):
        return False
    divergent = [each for each in flow.instructions(Divergence(kernel, "block").divergent) if _is_barrier(each)]
    return len(divergent) > 1 and any(map(_is_unaligned, divergent))


def may_miss_barriers(module: ir.Module) -> set[ir.Function]:
    """The functions that may have a divergent barrier. This inlines nothing, so it is quick, and errs towards yes."""
    barriers = flow.Reaching(module, _is_barrier)
    kernels = [function for function in module.functions if function.kernel and function in barriers.functions]
    if not kernels:
        return set()
    stopping = flow.Reaching(module, is_stop).functions  # a trap is a way out that the control flow does not yet show
    calls = Calls(module, "block")
    for kernel in kernels:
        if kernel not in stopping:
            calls.enter(kernel, frozenset())
    divergent = {
        function
        for function in barriers.functions
        if barriers.is_in(block for block in function.blocks if block in calls.divergent)
    }
    return divergent | stopping.intersection(kernels)


def has_divergent_barrier(kernel: ir.Function) -> bool:
    return any(map(_is_barrier, flow.instructions(Divergence(kernel, "block").divergent)))


def _gather_barriers(kernel: ir.Function) -> None:
    """CUDA's barrier waits for the threads that have not returned. OpenCL's is undefined unless all reach the same one.

    So the whole kernel becomes a sweep, and the barrier at the end of each round stands for all of its own.
    """
    blocks, edges = [], []
    for block in kernel.blocks:
        blocks += split(block, lambda previous, _: previous is not None and _is_barrier(previous))
    exit = ir.Block([ir.Return("void", [], kernel.where, [])])
    for block in blocks:
        if len(block.instructions) > 1 and _is_barrier(block.instructions[-2]):
            del block.instructions[-2]
            edges.append((block, block.successors[0]))
        elif isinstance(end := terminator(block), ir.Return):
            block.instructions[-1] = ir.Jump("void", [], end.where, [exit])
    kernel.blocks = list(blocks)
    if any(exit in block.successors for block in blocks):
        kernel.blocks.append(exit)
    sweep(kernel, blocks, "block", edges)


def close_side_entrances(function: ir.Function) -> None:
    """OpenCL lets a driver refuse a loop that `goto` or `switch` enters in the middle, and Intel's cannot vectorise it.

    A region begins at each such entrance, so the loop is cut, and a thread comes to it through the loop's start.
    """
    predecessors = flow.predecessors(flow.successors(function))
    entrances = []
    for loop in find_loops(function):
        inside = set(loop.blocks)
        entrances += [block for block in loop.blocks[1:] if not inside.issuperset(predecessors[block])]
    if entrances:
        sweep(function, function.blocks, None, heads=entrances)
