"""Proves, once for a whole block, that every check in a region will pass.

A check can leave its loop, so LLVM vectorises no loop that has one. But most indices are arithmetic on the thread's
position, on uniform values and on the counters of short loops, and the code written here works out their ranges at run
time. If all are in bounds the block takes a fast path: a second copy of the region, which has no checks.

Every range must stay within an int32, so the i64 arithmetic here cannot overflow, and nor does the kernel's own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from hipc import ir
from hipc.analysis.flow import instructions
from hipc.analysis.graphs import Dominators, reverse
from hipc.analysis.storage import root_of
from hipc.checks.bounds import steps_are_aligned
from hipc.checks.builder import Builder, Operand, constant
from hipc.checks.instrument import Check
from hipc.checks.objects import Objects, is_array
from hipc.ir import signed
from hipc.ir.primitives import PRIMITIVES
from hipc.simt.instructions import duplicate, spelling
from hipc.simt.program import FastPath, Program
from hipc.simt.regions import Plan, Region

LIMIT = 2**31
MAX_STRIDE = 2**24
NEGATIONS = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
MIRRORS = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
MAX_DEPTH = 24
ZERO = constant("i64", 0)


class Range(NamedTuple):
    """Two i64 values, both included."""

    low: ir.Value
    high: ir.Value


class Fact(NamedTuple):
    """What a branch on the way to a block says of an expression."""

    subject: object
    relation: str
    unsigned: bool
    other: ir.Value


class Unprovable(Exception):
    """An index depends on something whose range is unknown."""


# What else must be proved of a check before it can go.
Obligation = Callable[["Prover", Check], None]


def add_fast_paths(program: Program, objects: Objects, obligation: Obligation | None) -> None:
    for kernel in program.kernels.values():
        for stage in kernel.stages:
            region = stage.region
            if not stage.vectorize or not any(isinstance(each, Check) for each in instructions(region.blocks)):
                continue
            stage.vectorize = False
            if region.alone:  # one thread runs it, so LLVM would gain nothing
                continue
            prover = Prover(program, objects, kernel.plan, region)
            try:
                condition = prover.prove_region(obligation)
            except Unprovable:
                continue
            stage.fast_path = FastPath(prover.code.code, condition, _without_checks(region, kernel.plan))


def _without_checks(region: Region, plan: Plan) -> Region:
    blocks = {block: ir.Block() for block in region.blocks}
    copies: dict[ir.Value, ir.Value] = {}
    collective = None
    for block in region.blocks:
        for original in block.instructions:
            if isinstance(original, Check):
                continue
            copies[original] = copy = duplicate(original)
            copy.operands = [copies.get(operand, operand) for operand in original.operands]
            blocks[block].instructions.append(copy)
            if isinstance(copy, ir.Terminator):
                copy.targets = [blocks[target] for target in copy.targets]
                if original in plan.cuts.unrollable:
                    plan.cuts.unrollable.add(copy)
            elif isinstance(copy, ir.Primitive) and original is region.collective:
                collective = copy
    return replace(region, blocks=list(blocks.values()), collective=collective)


class Prover:
    """Writes `code` that runs before a region. `conditions` collects the i1 values that the proof depends on."""

    def __init__(self, program: Program, objects: Objects, plan: Plan, region: Region) -> None:
        self.warp_size = program.warp_size
        self.objects = objects
        self.plan = plan
        self.region = region
        self.code = Builder([], region.blocks[0].instructions[0].where)
        self.conditions: list[ir.Value] = []
        self.ranges: dict[tuple[ir.Value, tuple[Fact, ...]], Range] = {}
        self.facts: dict[ir.Block, tuple[Fact, ...]] = {}
        dominators = Dominators(region.blocks[0], lambda block: block.successors).parent
        predecessors = reverse(region.blocks, lambda block: block.successors)
        for block in region.blocks:
            own = self.learn(predecessors[block][0], block) if len(predecessors[block]) == 1 else ()
            self.facts[block] = self.facts.get(dominators[block], ()) + own

    def learn(self, source: ir.Block, target: ir.Block) -> tuple[Fact, ...]:
        """What holds along an edge."""
        match source.instructions[-1]:
            case ir.Branch(operands=[ir.Compare(operands=[left, right]) as test], targets=[if_true, _]):
                relation, unsigned = test.predicate[1:], test.predicate[0] == "u"
                if relation in NEGATIONS and left.type in ("i32", "i64"):
                    relation = relation if target is if_true else NEGATIONS[relation]
                    return (
                        Fact(self.spelling(left), relation, unsigned, right),
                        Fact(self.spelling(right), MIRRORS[relation], unsigned, left),
                    )
        return ()

    def spelling(self, value: ir.Value) -> object:
        return spelling(value, self.region.inputs.__contains__)

    def compute(self, operator: str, left: ir.Value, right: Operand) -> ir.Value:
        if operator in ("smin", "smax"):
            return self.code.call("i64", f"llvm.{operator}", left, right)
        if operator == "add" and left is ZERO and isinstance(right, ir.Value):
            return right
        if operator == "mul" and left is ZERO:
            return ZERO
        return self.code.binary(operator, left, right)

    def require(self, predicate: str, left: ir.Value, right: Operand) -> None:
        self.conditions.append(self.code.compare(predicate, left, right))

    def require_nonnegative(self, *values: ir.Value) -> None:
        for value in values:
            if not isinstance(value, ir.Constant) or signed(value) < 0:
                self.require("sge", value, 0)

    # Checks

    def prove_region(self, obligation: Obligation | None) -> ir.Value:
        """An i1 that holds if no check will fail."""
        for block in self.region.blocks:
            for check in block.instructions:
                if isinstance(check, Check):
                    self.prove(check, self.facts[block])
                    if obligation:
                        obligation(self, check)
        return reduce(partial(self.code.binary, "and"), self.conditions)

    def prove(self, check: Check, facts: tuple[Fact, ...]) -> None:
        address, origin, size, root = check.address, check.origin, check.size, root_of(check.address)
        if check.lost or not isinstance(size, ir.Constant) or not steps_are_aligned(check):
            raise Unprovable
        if isinstance(origin, ir.Slot) and root is not origin:
            raise Unprovable
        bounds = self.objects.bounds(self.code, origin)
        limit = bounds.limit(check.use)
        low: ir.Value = ZERO
        if root is not bounds.start:
            pointer = self.code.integer(self.uniform(root))
            low = self.compute("sub", pointer, self.code.integer(bounds.start))
            self.require("ule", low, limit)
            self.require("eq", self.compute("and", pointer if is_array(origin) else low, check.alignment - 1), 0)
        high = low
        while isinstance(address, ir.Offset):
            if address.stride >= MAX_STRIDE:
                raise Unprovable
            index = self.range(address.operands[1], facts, 0)
            low = self.compute("add", low, self.compute("mul", index.low, address.stride))
            high = self.compute("add", high, self.compute("mul", index.high, address.stride))
            address = address.operands[0]
        self.require_nonnegative(low)
        high = self.compute("add", high, int(size.value) - 1)
        self.require("slt", high, limit)

    # Values

    def uniform(self, value: ir.Value) -> ir.Value:
        """A value that all threads share, computed before any of them has run."""
        match value:
            case ir.Parameter() | ir.Global():
                return value
            case ir.Primitive() if value.row.varies == "never" and value.row.pure:
                return self.code.add(duplicate(value))
            case ir.Load(operands=[slot]) if slot in self.region.inputs:
                return self.code.load(value.type, self.region.inputs[slot])
            case ir.Load(operands=[ir.Parameter(by_value=(size, _)) as struct]) if value.size <= size:
                return self.code.load(value.type, struct)
            case ir.Load(
                operands=[
                    ir.Offset(operands=[ir.Parameter(by_value=(size, _)) as struct, ir.Constant() as at], stride=1)
                ]
            ) if at.value + value.size <= size:
                return self.code.load(value.type, self.code.offset(struct, at))
        raise Unprovable

    def range(self, value: ir.Value, facts: tuple[Fact, ...], depth: int) -> Range:
        if value.type not in ("i32", "i64") or depth > MAX_DEPTH:
            raise Unprovable
        if (value, facts) not in self.ranges:
            derived = low, high = self.derive(value, facts, depth + 1)
            if not isinstance(low, ir.Constant) or signed(low) < -LIMIT:
                self.require("sge", low, -LIMIT)
            if not isinstance(high, ir.Constant) or signed(high) >= LIMIT:
                self.require("slt", high, LIMIT)
            if facts and not isinstance(value, ir.Constant):
                subject = self.spelling(value)
                for fact in facts:
                    if fact.subject == subject:
                        derived = self.narrow(derived, fact, depth + 1)
            self.ranges[value, facts] = derived
        return self.ranges[value, facts]

    def narrow(self, known: Range, fact: Fact, depth: int) -> Range:
        try:
            other = self.range(fact.other, (), depth)
        except Unprovable:
            return known
        if fact.unsigned:
            self.require_nonnegative(known.low, other.low)
        if fact.relation in ("lt", "le"):
            highest = self.compute("sub", other.high, 1) if fact.relation == "lt" else other.high
            return Range(known.low, self.compute("smin", known.high, highest))
        lowest = self.compute("add", other.low, 1) if fact.relation == "gt" else other.low
        return Range(self.compute("smax", known.low, lowest), known.high)

    def derive(self, value: ir.Value, facts: tuple[Fact, ...], depth: int) -> Range:
        """A value's range, from those of its operands."""
        counted = self.plan.cuts.counted.get(value)
        match value:
            case ir.Constant():
                wide = constant("i64", signed(value))
                return Range(wide, wide)
            case ir.Load() if counted and value.operands[0] not in self.region.inputs:
                return Range(constant("i64", counted[0]), constant("i64", counted[-1]))
            case ir.Primitive() if value.row.name == "lane_id":
                return Range(ZERO, constant("i64", self.warp_size - 1))
            case ir.Primitive() if value.row.name == "thread_index":
                size = self.code.add(ir.Primitive("i32", value.operands, value.where, PRIMITIVES["block_size"]))
                return Range(ZERO, self.compute("sub", self.code.convert("zext", size, "i64"), 1))
            case ir.Primitive(operands=[left, right]) if value.row.name in ("minimum", "maximum"):
                first, second = self.range(left, facts, depth), self.range(right, facts, depth)
                if not value.signed:
                    self.require_nonnegative(first.low, second.low)
                pick = partial(self.compute, "smin" if value.row.name == "minimum" else "smax")
                return Range(pick(first.low, second.low), pick(first.high, second.high))
            case ir.Convert(kind="sext" | "zext" | "trunc"):
                operand = self.range(value.operands[0], facts, depth)
                if value.kind == "zext":
                    self.require_nonnegative(operand.low)
                return operand
            case ir.Binary(operands=[left, right]):
                return self.combine(value.operator, self.range(left, facts, depth), self.range(right, facts, depth))
        exact = self.uniform(value)
        if exact.type == "i32":
            exact = self.code.convert("sext", exact, "i64")
        return Range(exact, exact)

    def combine(self, operator: str, left: Range, right: Range) -> Range:
        compute = self.compute
        if operator == "add":
            return Range(compute("add", left.low, right.low), compute("add", left.high, right.high))
        if operator == "sub":
            return Range(compute("sub", left.low, right.high), compute("sub", left.high, right.low))
        self.require_nonnegative(left.low, right.low)
        if operator == "mul":
            return Range(compute("mul", left.low, right.low), compute("mul", left.high, right.high))
        if operator == "and":
            return Range(ZERO, compute("smin", left.high, right.high))
        if operator in ("or", "xor"):
            return Range(ZERO, compute("add", left.high, right.high))
        if operator in ("srem", "urem"):
            return Range(ZERO, compute("smin", left.high, compute("sub", compute("smax", right.high, 1), 1)))
        # This runs even where the kernel's own operation would not, so it must be defined for any operand.
        if operator in ("sdiv", "udiv"):
            low, high = (compute("smax", bound, 1) for bound in right)
            return Range(compute("udiv", left.low, high), compute("udiv", left.high, low))
        self.require("slt", right.high, 32)
        low, high = (compute("and", bound, 31) for bound in right)
        if operator == "shl":
            return Range(compute("shl", left.low, low), compute("shl", left.high, high))
        return Range(compute("lshr", left.low, high), compute("lshr", left.high, low))
