"""Proving, once for a whole block, that every check in a region will pass.

A check can leave its loop, so LLVM vectorises no loop that has one. But most indices are arithmetic on the thread's
position, on uniform values and on the counters of short loops, and the code written here works out their ranges at run
time. If all are in bounds the block runs a second copy of the region, which has no checks.

Every range must stay within an int32, so the i64 arithmetic here cannot overflow, and nor does the kernel's own.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from hipc import ir
from hipc.analysis.graphs import Dominators, reverse
from hipc.checks.instrument import Check
from hipc.ir import signed
from hipc.isel.cpu.emitter import CpuEmitter
from hipc.isel.writer import TYPES
from hipc.simt.instructions import is_primitive, root_of, spelling
from hipc.simt.regions import Region

LIMIT = 2**31
NEGATIONS = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
MIRRORS = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
MAX_DEPTH = 24


class Range(NamedTuple):
    """Two i64 values, both included."""

    low: str
    high: str


class Fact(NamedTuple):
    """What a branch on the way to a block says of an expression."""

    subject: object
    relation: str
    unsigned: bool
    other: ir.Value


class Unprovable(Exception):
    """An index depends on something whose range is unknown."""


class Prover:
    """`conditions` collects the i1 values that must hold for the ranges to be true."""

    def __init__(self, emitter: CpuEmitter, region: Region) -> None:
        self.emitter = emitter
        self.region = region
        self.conditions: list[str] = []
        self.ranges: dict[tuple[ir.Value, tuple[Fact, ...]], Range] = {}
        self.facts: dict[ir.Block, tuple[Fact, ...]] = {}
        dominators = Dominators(region.blocks[0], lambda block: block.successors).parent
        predecessors = reverse(region.blocks, lambda block: block.successors)
        for block in region.blocks:
            own = self.learn(predecessors[block][0], block) if len(predecessors[block]) == 1 else ()
            self.facts[block] = self.facts.get(dominators[block], ()) + own

    def learn(self, source: ir.Block, target: ir.Block) -> tuple[Fact, ...]:
        match source.instructions[-1]:
            case ir.Branch(operands=[ir.Compare(operands=[left, right]) as test], targets=[if_true, _]):
                relation, unsigned = test.predicate[1:], test.predicate[0] == "u"
                if relation in NEGATIONS and left.type in ("i32", "i64"):
                    relation = relation if target is if_true else NEGATIONS[relation]
                    pairs = (left, relation, right), (right, MIRRORS[relation], left)
                    return tuple(Fact(self.spelling(value), how, unsigned, other) for value, how, other in pairs)
        return ()

    def spelling(self, value: ir.Value) -> object:
        return spelling(value, self.region.inputs.__contains__)

    def compute(self, operator: str, left: str | int, right: str | int) -> str:
        if operator in ("smin", "smax"):
            return self.emitter.call("i64", f"llvm.{operator}", f"i64 {left}", f"i64 {right}")
        return self.emitter.assign(f"{operator} i64 {left}, {right}")

    def require(self, predicate: str, left: str | int, right: str | int) -> None:
        self.conditions.append(self.compute(f"icmp {predicate}", left, right))

    def prove(self, check: Check, block: ir.Block, limit: str, alignment: int, base_is_aligned: bool) -> Range:
        address, origin, size = check.operands[:3]
        if not isinstance(size, ir.Constant):
            raise Unprovable
        root = root_of(address)
        if isinstance(origin, ir.Slot) and root is not origin:
            raise Unprovable
        low = high = "0"
        if root is not origin or not base_is_aligned:
            start, base = (self.emitter.assign(f"ptrtoint ptr {self.uniform(v)} to i64") for v in (root, origin))
            low = high = self.compute("sub", start, base)
            self.require("ule", low, limit)
            self.require("eq", self.compute("and", low if base_is_aligned else start, alignment - 1), 0)
        while isinstance(address, ir.Offset):
            if address.stride >= 2**24 or address.stride * known_factor(address.operands[1]) % alignment:
                raise Unprovable
            index = self.range(address.operands[1], self.facts[block], 0)
            low = self.compute("add", low, self.compute("mul", index.low, address.stride))
            high = self.compute("add", high, self.compute("mul", index.high, address.stride))
            address = address.operands[0]
        self.require("sge", low, 0)
        high = self.compute("add", high, int(size.value) - 1)
        self.require("slt", high, limit)
        return Range(low, high)

    def uniform(self, value: ir.Value) -> str:
        """A value that all threads share, before any of them has run."""
        match value:
            case ir.Parameter() | ir.Global():
                return self.emitter.value(value)
            case ir.Primitive() if is_primitive(value, "block_index", "block_size", "grid_size"):
                return self.emitter.primitive_thread_index(value)
            case ir.Load(operands=[slot]) if slot in self.region.inputs:
                address = self.emitter.value(self.region.inputs[slot])
            case ir.Load(operands=[ir.Parameter(by_value=(size, _)) as struct]) if value.size <= size:
                address = self.emitter.value(struct)
            case ir.Load(
                operands=[
                    ir.Offset(operands=[ir.Parameter(by_value=(size, _)) as struct, ir.Constant() as at], stride=1)
                ]
            ) if at.value + value.size <= size:
                address = self.emitter.at(self.emitter.value(struct), int(at.value))
            case _:
                raise Unprovable
        return self.emitter.assign(f"load {TYPES[value.type]}, ptr {address}, align 1")

    def range(self, value: ir.Value, facts: tuple[Fact, ...], depth: int) -> Range:
        if value.type not in ("i32", "i64") or depth > MAX_DEPTH:
            raise Unprovable
        if (value, facts) not in self.ranges:
            low, high = self.derive(value, facts, depth + 1)
            self.require("sge", low, -LIMIT)
            self.require("slt", high, LIMIT)
            subject = self.spelling(value) if facts and not isinstance(value, ir.Constant) else None
            for fact in (fact for fact in facts if fact.subject == subject):
                try:
                    other = self.range(fact.other, (), depth + 1)
                except Unprovable:
                    continue
                if fact.unsigned:
                    self.require("sge", self.compute("or", low, other.low), 0)
                strictness = int(fact.relation[1] == "t")
                if fact.relation[0] == "l":
                    high = self.compute("smin", high, self.compute("sub", other.high, strictness))
                else:
                    low = self.compute("smax", low, self.compute("add", other.low, strictness))
            self.ranges[value, facts] = Range(low, high)
        return self.ranges[value, facts]

    def derive(self, value: ir.Value, facts: tuple[Fact, ...], depth: int) -> tuple[str, str]:
        counted = self.emitter.plan.cuts.counted.get(value)
        match value:
            case ir.Constant():
                return str(signed(value)), str(signed(value))
            case ir.Load() if counted and value.operands[0] not in self.region.inputs:
                return str(counted[0]), str(counted[-1])
            case ir.Primitive() if value.row.name == "lane_id":
                return "0", str(self.emitter.configuration.warp_size - 1)
            case ir.Primitive() if value.row.name == "thread_index":
                return "0", self.compute(
                    "sub", self.emitter.wide(f"block_size.{self.emitter.immediate(value, 'axis')}"), 1
                )
            case ir.Primitive(operands=[left, right]) if value.row.name in ("minimum", "maximum"):
                first, second = self.range(left, facts, depth), self.range(right, facts, depth)
                if not value.signed:
                    self.require("sge", self.compute("or", first.low, second.low), 0)
                operator = "s" + value.row.name[:3]
                return self.compute(operator, first.low, second.low), self.compute(operator, first.high, second.high)
            case ir.Convert(kind="sext" | "zext" | "trunc"):
                operand = self.range(value.operands[0], facts, depth)
                if value.kind == "zext":
                    self.require("sge", operand.low, 0)
                return operand
            case ir.Binary(operands=[left, right]):
                return self.combine(value.operator, self.range(left, facts, depth), self.range(right, facts, depth))
        exact = self.uniform(value)
        exact = exact if value.type == "i64" else self.emitter.assign(f"sext i32 {exact} to i64")
        return exact, exact

    def combine(self, operator: str, left: Range, right: Range) -> tuple[str, str]:
        if operator == "add":
            return self.compute("add", left.low, right.low), self.compute("add", left.high, right.high)
        if operator == "sub":
            return self.compute("sub", left.low, right.high), self.compute("sub", left.high, right.low)
        self.require("sge", self.compute("or", left.low, right.low), 0)
        if operator == "mul":
            return self.compute("mul", left.low, right.low), self.compute("mul", left.high, right.high)
        if operator == "and":
            return "0", self.compute("smin", left.high, right.high)
        if operator in ("or", "xor"):
            return "0", self.compute("add", left.high, right.high)
        if operator in ("srem", "urem"):
            return "0", self.compute("smin", left.high, self.compute("sub", self.compute("smax", right.high, 1), 1))
        # This runs even where the kernel's own operation would not, so it must be defined for any operand.
        if operator in ("sdiv", "udiv"):
            low, high = (self.compute("smax", bound, 1) for bound in right)
            return self.compute("udiv", left.low, high), self.compute("udiv", left.high, low)
        self.require("slt", right.high, 32)
        low, high = (self.compute("and", bound, 31) for bound in right)
        if operator == "shl":
            return self.compute("shl", left.low, low), self.compute("shl", left.high, high)
        return self.compute("lshr", left.low, high), self.compute("lshr", left.high, low)


def known_factor(value: ir.Value, depth: int = 4) -> int:
    """A number that an integer is a multiple of, as far as powers of two go."""
    match value:
        case ir.Constant():
            return int(value.value)
        case ir.Convert(kind="sext" | "zext", operands=[operand]):
            return known_factor(operand, depth)
        case ir.Binary(operator="mul" | "add" | "sub", operands=[left, right]) if depth:
            factors = known_factor(left, depth - 1), known_factor(right, depth - 1)
            return math.prod(factors) if value.operator == "mul" else math.gcd(*factors)
    return 1
