"""What the passes add to `hipc.ir`, and what they all need to know of an instruction."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeGuard, TypeVar

from hipc import ir
from hipc.analysis.loops import Loop
from hipc.base.records import record
from hipc.base.source import Token
from hipc.ir.primitives import PRIMITIVES

Node = TypeVar("Node", bound=ir.Value)

EVERY_LANE = ir.Constant("i64", 2**64 - 1)  # as a mask
DIVISIONS = frozenset({"sdiv", "udiv", "srem", "urem"})
# A row of its own, which every pass takes for a block barrier. Only the scheduler tells the two apart.
UNALIGNED_BARRIER = PRIMITIVES["unaligned_barrier"]._replace(name="block_barrier")


@record
class Fail(ir.Instruction):
    """Stops the kernel with a fault of the kind "trap"."""

    message: str


@record
class PreemptionPoint(ir.Instruction):
    """Makes a kernel that never ends interruptible, by using some of the fuel that `hipc.abi.cpu` describes."""

    fuel: int


@record
class Private(ir.Instruction):
    """The address of this thread's element, in an array that has one for each thread of the block."""

    start: int
    stride: int


class LineMarker(ir.Observer):
    """Gives a debugger somewhere to stop at an assignment, which forwarding may leave with no code."""


class Yield(ir.Terminator):
    """Ends a thread's pass through a region. Operands: the state that it goes on in."""


def is_primitive(value: ir.Value, *names: str) -> TypeGuard[ir.Primitive]:
    return isinstance(value, ir.Primitive) and value.row.name in names


def is_atomic(value: ir.Value) -> TypeGuard[ir.Primitive]:
    return isinstance(value, ir.Primitive) and value.row.atomic


def is_collective(value: ir.Value) -> TypeGuard[ir.Primitive]:
    """Whether it is a barrier or a warp operation."""
    return isinstance(value, ir.Primitive) and value.row.convergent


def is_shuffle(value: ir.Value) -> TypeGuard[ir.Primitive]:
    return is_primitive(value, "shuffle_index", "shuffle_up", "shuffle_down", "shuffle_xor", "broadcast")


def is_stop(value: ir.Value) -> bool:
    """Whether it is a trap or a failed assertion."""
    return isinstance(value, ir.Primitive) and value.row.effect == "stop"


def has_body(call: ir.Call) -> bool:
    """Whether it calls a function of the program, rather than an intrinsic."""
    return isinstance(call.operands[0], ir.Function) and bool(call.operands[0].blocks)


def is_pure(value: ir.Value) -> bool:
    """Whether a thread can compute it again at any time, or not at all. A division may have to report a zero."""
    if isinstance(value, ir.Primitive):
        return value.row.pure
    return isinstance(value, ir.ARITHMETIC) and not (isinstance(value, ir.Binary) and value.operator in DIVISIONS)


def is_cheap(value: ir.Value) -> bool:
    """Whether it is pure, and computing it again costs less than keeping its result."""
    return value.row.cheap if isinstance(value, ir.Primitive) else is_pure(value)


def length(blocks: list[ir.Block]) -> int:
    return sum(len(block.instructions) for block in blocks)


def make_interruptible(loop: Loop) -> None:
    """Use fuel in each iteration, in proportion to the loop's length."""
    latch = loop.latch.instructions
    latch.insert(-1, PreemptionPoint("void", [], latch[-1].where, 4 + length(loop.blocks) // 4))


def terminator(block: ir.Block) -> ir.Terminator:
    last = block.instructions[-1]
    assert isinstance(last, ir.Terminator)
    return last


def duplicate(node: Node) -> Node:
    """`copy.copy` at a tenth of the cost."""
    twin = object.__new__(type(node))
    twin.__dict__.update(node.__dict__)
    return twin


def spelling(value: ir.Value, is_steady: Callable[[ir.Value], bool], depth: int = 6) -> object:
    """A key for value numbering: two expressions that have the same key have the same value.

    `is_steady` says whether every load from an address gives the same value.
    """
    if isinstance(value, ir.Constant):
        return value.type, value.value
    is_steady_load = isinstance(value, ir.Load) and is_steady(value.operands[0])
    repeatable = is_cheap(value) or isinstance(value, ir.Binary) or is_steady_load
    if not isinstance(value, ir.Instruction) or not repeatable or not depth:
        return value
    details = (getattr(value, name, None) for name in ("type", "operator", "predicate", "kind", "stride", "row"))
    return type(value), *details, *(spelling(operand, is_steady, depth - 1) for operand in value.operands)


def load(type: ir.Type, address: ir.Value, near: ir.Instruction) -> ir.Load:
    return ir.Load(type, [address], near.where, ir.SIZES[type], 1)


def store(address: ir.Value, value: ir.Value, near: ir.Instruction) -> ir.Store:
    return ir.Store("void", [address, value], near.where, ir.SIZES[value.type], 1)


def return_zero(function: ir.Function, where: Token) -> ir.Return:
    """A return whose result nobody uses."""
    if function.result == "void":
        return ir.Return("void", [], where, [])
    zero = 0.0 if function.result.startswith("f") else 0
    return ir.Return("void", [ir.Constant(function.result, zero)], where, [])


def temporary(type: ir.Type) -> ir.Slot:
    return ir.Slot("", ir.SIZES[type], ir.SIZES[type])
