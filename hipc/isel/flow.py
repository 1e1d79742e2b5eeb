"""Questions about the control flow of `hipc.ir` that cross-lane operations raise."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_

from hipc import ir

Edges = Mapping[ir.Block, Sequence[ir.Block]]


class Reaching:
    """The functions of a module that can reach an instruction of some kind, and the calls that can."""

    def __init__(self, module: ir.Module, is_sought: Callable[[ir.Instruction], bool]) -> None:
        self.is_sought = is_sought
        callers: dict[ir.Value | None, list[ir.Function]] = {}  # those under None call through pointers
        pending = []
        for function in module.functions:
            for instruction in instructions(function.blocks):
                if type(instruction) is ir.Call:
                    callers.setdefault(direct_callee(instruction), []).append(function)
                elif is_sought(instruction):
                    pending.append(function)
        if pending:
            pending += callers.get(None, [])
        self.functions: set[ir.Function] = set()
        while pending:
            if (function := pending.pop()) not in self.functions:
                self.functions.add(function)
                pending += callers.get(function, [])

    def __contains__(self, instruction: ir.Instruction) -> bool:
        if type(instruction) is ir.Call:
            callee = direct_callee(instruction)
            return callee in self.functions if callee else bool(self.functions)
        return self.is_sought(instruction)

    def is_in(self, blocks: Iterable[ir.Block]) -> bool:
        return any(instruction in self for instruction in instructions(blocks))


def direct_callee(call: ir.Instruction) -> ir.Function | None:
    callee = call.operands[0]
    return callee if isinstance(callee, ir.Function) else None


def instructions(blocks: Iterable[ir.Block]) -> Iterator[ir.Instruction]:
    for block in blocks:
        yield from block.instructions


def successors(function: ir.Function) -> dict[ir.Block, list[ir.Block]]:
    return {block: block.successors for block in function.blocks}


def reverse(edges: Edges) -> dict[ir.Block, list[ir.Block]]:
    reversed_edges: dict[ir.Block, list[ir.Block]] = {block: [] for block in edges}
    for block, targets in edges.items():
        for target in targets:
            reversed_edges[target].append(block)
    return reversed_edges


def reachable(edges: Edges, starts: Iterable[ir.Block], avoiding: Container[object] = ()) -> set[ir.Block]:
    found, pending = set(), list(starts)
    while pending:
        block = pending.pop()
        if block not in found and block not in avoiding:
            found.add(block)
            pending += edges[block]
    return found


def meeting_points(edges: Edges) -> dict[ir.Block, ir.Block | None]:
    """Each block's immediate post-dominator, if it has one. An endless loop is taken to end at its last block."""
    backwards, predecessors = list(edges)[::-1], reverse(edges)
    bits = {block: 1 << index for index, block in enumerate(backwards)}
    exits, ending = set(), set[ir.Block]()
    for block in sorted(backwards, key=lambda block: bool(edges[block])):
        if block not in ending:
            exits.add(block)
            ending |= reachable(predecessors, [block], avoiding=ending)
    passed = {block: bits[block] if block in exits else -1 for block in backwards}  # by every path from the block
    previous = None
    while passed != previous:
        previous = passed.copy()
        for block in backwards:
            if block not in exits:
                passed[block] = bits[block] | reduce(and_, (passed[target] for target in edges[block]))
    owners = {blocks: block for block, blocks in passed.items()}
    return {block: owners.get(blocks & ~bits[block]) for block, blocks in passed.items()}


def loops(function: ir.Function) -> Iterator[list[ir.Block]]:
    """The blocks that are written inside each loop, inner loops first. The last of them jumps back to the first."""
    positions = {block: index for index, block in enumerate(function.blocks)}
    for end, latch in enumerate(function.blocks):
        if type(latch.instructions[-1]) is ir.Jump and (start := positions[latch.successors[0]]) <= end:
            yield function.blocks[start : end + 1]
