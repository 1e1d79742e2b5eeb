"""The call graph and the control-flow graph of `hipc.ir`, and what reaches what in them."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from hipc import ir
from hipc.analysis.graphs import reverse

Edges = Mapping[ir.Block, Sequence[ir.Block]]


class Reaching:
    """The functions of a module that can reach an instruction of some kind, and the calls that can.

    A call of an intrinsic whose name starts with one of `intrinsics` counts as such an instruction.
    """

    def __init__(
        self, module: ir.Module, is_sought: Callable[[ir.Instruction], bool], intrinsics: Iterable[str] = ()
    ) -> None:
        self.is_sought = is_sought
        callers: dict[ir.Value | None, list[ir.Function]] = {}  # those under None call through pointers
        pending = []
        for function in module.functions:
            for instruction in instructions(function.blocks):
                if type(instruction) is ir.Call:
                    callers.setdefault(direct_callee(instruction), []).append(function)
                elif is_sought(instruction):
                    pending.append(function)
        prefixes = tuple(intrinsics)
        pending += [each for each in callers if isinstance(each, ir.Function) and each.symbol.startswith(prefixes)]
        if pending:
            pending += callers.get(None, [])
        self.functions: set[ir.Function] = set()
        while pending:
            function = pending.pop()
            if function not in self.functions:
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


def address_taken(module: ir.Module) -> set[ir.Function]:
    """The functions that may be called through a pointer."""
    used: set[ir.Value] = {target for variable in module.globals for target, _ in variable.pointers.values()}
    for function in module.functions:
        for block in function.blocks:
            for instruction in block.instructions:
                for operand in instruction.operands[1:] if type(instruction) is ir.Call else instruction.operands:
                    if type(operand) is ir.Function:
                        used.add(operand)
    return {function for function in module.functions if function in used}


def instructions(blocks: Iterable[ir.Block]) -> Iterator[ir.Instruction]:
    return chain.from_iterable(block.instructions for block in blocks)


def successors(function: ir.Function) -> dict[ir.Block, list[ir.Block]]:
    return {block: block.successors for block in function.blocks}


def predecessors(edges: Edges) -> Edges:
    return reverse(edges, edges.__getitem__)


def reachable(edges: Edges, starts: Iterable[ir.Block], avoiding: Container[object] = ()) -> set[ir.Block]:
    found, pending = set(), list(starts)
    while pending:
        block = pending.pop()
        if block not in found and block not in avoiding:
            found.add(block)
            pending += edges[block]
    return found


def inlined_size(module: ir.Module) -> float:
    """The instructions of the largest function, with all calls inlined. Recursion and unknown callees are endless."""
    sizes: dict[ir.Function, float] = {}

    def size(function: ir.Function | None) -> float:
        if function is None:
            return math.inf
        if function not in sizes:
            sizes[function] = math.inf  # the answer for a recursive call
            calls = [each for each in instructions(function.blocks) if type(each) is ir.Call]
            own = sum(len(block.instructions) for block in function.blocks)
            sizes[function] = own + sum(size(direct_callee(call)) for call in calls)
        return sizes[function]

    return max(map(size, module.functions), default=0)
