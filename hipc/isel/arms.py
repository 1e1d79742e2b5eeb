"""Finds the branches whose arms reach masked warp operations, for `split_calls.py` to guard."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from hipc import ir
from hipc.analysis import flow
from hipc.analysis.graphs import Dominators, postorder
from hipc.analysis.loops import find_loops
from hipc.analysis.storage import Storage

_OWN_LANES = ("implicit_mask", "active_mask")  # masks that name no lane of another arm


class Use(NamedTuple):
    """A masked operation that some code reaches, and what its mask is copied from."""

    operation: str
    mask: ir.Value


class Arm(NamedTuple):
    """What only one outcome of a branch leads to: its target, then the blocks that reach a masked operation."""

    blocks: list[ir.Block]
    uses: set[Use]

    @property
    def operations(self) -> set[str]:
        return {use.operation for use in self.uses}


class Fork(NamedTuple):
    """A block that ends in a branch, and those of its arms that reach a masked operation."""

    block: ir.Block
    arms: list[Arm]

    @property
    def branch(self) -> ir.Instruction:
        return self.block.instructions[-1]


def is_masked(instruction: ir.Instruction) -> bool:
    if type(instruction) is not ir.Primitive or instruction.row.name in _OWN_LANES:
        return False
    return any(operand.name == "mask" for operand in instruction.row.operands)


def _is_meeting(instruction: ir.Instruction) -> bool:
    return type(instruction) is ir.Primitive and instruction.row.convergent


def shared_operations(arms: list[Arm]) -> set[str]:
    counts = Counter(operation for arm in arms for operation in arm.operations)
    return {operation for operation, count in counts.items() if count > 1}


def name_each_other(arms: list[Arm]) -> bool:
    """Whether two arms give one operation the same mask, made before the branch."""
    counts: Counter[object] = Counter()  # of the arms that have each pair of an operation and a mask
    for arm in arms:
        inside = set(flow.instructions(arm.blocks))
        masks = [use for use in arm.uses if use.mask not in inside]
        counts.update({(operation, mask.value if type(mask) is ir.Constant else mask) for operation, mask in masks})
    return any(count > 1 for count in counts.values())


class Masks:
    """Follows masks and conditions back through variables and calls."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.masked = flow.Reaching(module, is_masked)
        self.stored: dict[ir.Value, ir.Value] = {}
        self.read: set[ir.Function] = set()
        self.summaries: dict[ir.Function, set[Use]] = {}

    @cached_property
    def meetings(self) -> flow.Reaching:
        return flow.Reaching(self.module, _is_meeting)

    def forks(self, function: ir.Function) -> Iterator[Fork]:
        """Each of the user's branches that has a masked operation in an arm."""
        if function not in self.masked.functions or function.where.site.source.in_library:
            return
        calling = [block for block in function.blocks if self.masked.is_in([block])]
        self._read(function)
        uses = {block: self._uses([block]) for block in calling}
        predecessors = flow.predecessors(flow.successors(function))
        dominators = Dominators(function.blocks[0], lambda block: block.successors)
        innermost: dict[ir.Block, frozenset[ir.Block]] = {}
        for loop in reversed(find_loops(function)):
            innermost.update(dict.fromkeys(loop.blocks, frozenset(loop.blocks)))
        for block in function.blocks:
            # The way out of a loop is no arm: the lanes that stay will take it too.
            targets = [each for each in dict.fromkeys(block.successors) if each in innermost.get(block, [each])]
            if len(targets) < 2:
                continue
            arms = []
            for target in targets:
                reached = [each for each in calling if dominators.dominates(target, each)]
                arm = Arm([target, *reached], {use for each in reached for use in uses[each]})
                if arm.uses and set(predecessors[target]) == {block}:
                    arms.append(arm)
            if arms:
                yield Fork(block, arms)

    def in_turn(self, function: ir.Function, forks: list[Fork]) -> list[Fork]:
        """Of forks with one arm, those whose operation can follow or precede the same in another such arm.

        The other may be the same arm, on a loop's next round. Lanes that meet on the way keep the two apart.
        """
        edges = flow.successors(function)
        meeting = self._meeting_blocks(function)
        found: set[ir.Block] = set()
        for first in forks:
            (arm,) = first.arms
            skipping = [each for each in edges[first.block] if each is not arm.blocks[0]]
            passed = flow.reachable(edges, skipping, avoiding=meeting)
            for second in forks:
                if second.block in passed and arm.operations & second.arms[0].operations:
                    found |= {first.block, second.block}
        return [fork for fork in forks if fork.block in found]

    def can_be_skipped(self, function: ir.Function) -> bool:
        """Whether a lane can pass through a function without meeting another."""
        passed = flow.reachable(flow.successors(function), function.blocks[:1], self._meeting_blocks(function))
        return any(type(block.instructions[-1]) is ir.Return for block in passed)

    def _meeting_blocks(self, function: ir.Function) -> set[ir.Block]:
        return {block for block in function.blocks if self.meetings.is_in([block])}

    def _read(self, function: ir.Function) -> None:
        if function not in self.read:
            self.read.add(function)
            self.stored.update(Storage(function).stored_once())

    def _uses(self, blocks: list[ir.Block]) -> set[Use]:
        found = []
        for instruction in flow.instructions(blocks):
            if type(instruction) is ir.Primitive and is_masked(instruction):
                found.append(Use(instruction.row.name, instruction.operand("mask")))
            elif type(instruction) is ir.Call and (callee := flow.direct_callee(instruction)):
                arguments = dict[ir.Value, ir.Value](zip(callee.parameters, instruction.operands[1:], strict=True))
                found += [Use(operation, arguments.get(mask, mask)) for operation, mask in self._summary(callee)]
        traced = {Use(operation, self._origin(mask)) for operation, mask in found}
        return {use for use in traced if not (type(use.mask) is ir.Primitive and use.mask.row.name in _OWN_LANES)}

    def _summary(self, function: ir.Function) -> set[Use]:
        if function not in self.summaries:
            self.summaries[function] = set()  # the answer for a recursive call
            if function in self.masked.functions:
                self._read(function)
                self.summaries[function] = self._uses(function.blocks)
        return self.summaries[function]

    def _origin(self, value: ir.Value) -> ir.Value:
        """What a value is a copy of, at any width."""
        if type(value) is ir.Convert:
            return self._origin(value.operands[0])
        if type(value) is ir.Load and value.operands[0] in self.stored:
            return self._origin(self.stored[value.operands[0]])
        callee = flow.direct_callee(value) if type(value) is ir.Call else None
        if callee and callee.where.site.source.in_library and not callee.parameters and len(callee.blocks) == 1:
            self._read(callee)  # such as `__activemask` or `__lane_id`
            return self._origin(callee.blocks[0].instructions[-1].operands[0])
        return value

    def depends_on_lane(self, condition: ir.Value) -> bool:
        """Whether a value is made from the lane's number by steps that seldom treat a whole warp alike.

        This is a guess that decides only whether to warn. The divergence analysis decides where checks go.
        """

        def sources(value: ir.Value) -> list[ir.Value]:
            if isinstance(value, ir.Binary | ir.Compare) and _may_select_warps(value):
                return []
            if isinstance(value, ir.Binary | ir.Compare | ir.Offset | ir.Load):
                return [self._origin(operand) for operand in value.operands]
            return []

        return any(map(_is_lane, postorder([self._origin(condition)], sources)))


def _is_lane(value: ir.Value) -> bool:
    return ir.is_thread_x(value) or (type(value) is ir.Primitive and value.row.name == "lane_id")


def _may_select_warps(operation: ir.Binary | ir.Compare) -> bool:
    """Like `t / 32`, `t >> 5`, `t & 32`, `t < 64` and `t < n`."""
    name = operation.operator if isinstance(operation, ir.Binary) else operation.predicate
    right = operation.operands[1]
    if type(right) is not ir.Constant:
        return name in ("sdiv", "udiv", "ashr", "lshr", "and", "sub", "slt", "ult", "sge", "uge")
    if name in ("ashr", "lshr"):
        return right.value >= 5
    if name in ("sle", "ule", "sgt", "ugt"):
        return right.value % 32 == 31
    return name in ("sdiv", "udiv", "and", "slt", "ult", "sge", "uge") and right.value > 0 and right.value % 32 == 0
