"""The rows of `hipc.ir.primitives` that LLVM can express in the same way on every target.

The row `name` is implemented by an entry in `intrinsics` or by a method `primitive_name`, which returns its result.
A target adds to these or overrides them. A row that has neither is refused.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from hipc import ir
from hipc.base.diagnostics import unsupported
from hipc.ir.primitives import ORDERS, SCOPES
from hipc.isel.writer import Writer

T = TypeVar("T")

# Rows that are one intrinsic over the same operands.
INTRINSICS = {
    "population_count": "llvm.ctpop",
    "reverse_bits": "llvm.bitreverse",
    "funnel_left": "llvm.fshl",
    "funnel_right": "llvm.fshr",
    "floor": "llvm.floor",
    "ceil": "llvm.ceil",
    "truncate": "llvm.trunc",
    "round_even": "llvm.roundeven",
    "sqrt_rounded": "llvm.sqrt",
    "copy_sign": "llvm.copysign",
    "fma": "llvm.fma",
    "is_constant": "llvm.is.constant",
    "assume": "llvm.assume",
    "clock": "llvm.readcyclecounter",
}

# The `atomicrmw` operation of each row, in the order of `for_number_kind`.
READ_MODIFY_WRITE: dict[str, tuple[str, str, str | None]] = {
    "atomic_exchange": ("xchg", "xchg", "xchg"),
    "atomic_add": ("add", "add", "fadd"),
    "atomic_add_unsafe": ("add", "add", "fadd"),
    "atomic_and": ("and", "and", None),
    "atomic_or": ("or", "or", None),
    "atomic_xor": ("xor", "xor", None),
    "atomic_min": ("umin", "min", "fmin"),
    "atomic_max": ("umax", "max", "fmax"),
    "atomic_increment": ("uinc_wrap", "uinc_wrap", None),
    "atomic_decrement": ("udec_wrap", "udec_wrap", None),
}

# A load has no release half, and a store no acquire half.
LOAD_ORDERS = {"release": "relaxed", "acq_rel": "acquire"}
STORE_ORDERS = {"acquire": "relaxed", "acq_rel": "release"}


def for_number_kind(primitive: ir.Primitive, unsigned: T, signed: T, floating: T) -> T:
    """Choose by the kind of number that a primitive works on."""
    if primitive.type[0] == "f":
        return floating
    return signed if primitive.signed else unsigned


def atomic_operation(primitive: ir.Primitive) -> str | None:
    """What `atomicrmw` calls it, if it exists for this kind of number."""
    return for_number_kind(primitive, *READ_MODIFY_WRITE[primitive.row.name])


def source_lane(form: str, lane: int, operand: int, width: int, warp_size: int, masked: bool) -> int:
    """The lane that a shuffle reads, for known operands. `Portable.source_lane` computes the same at run time."""
    segment = (width - 1) & (warp_size - 1)
    first, last = lane & ~segment, lane | segment
    if form == "index":
        return first | operand & segment
    if masked:
        operand &= warp_size - 1
    source = {"up": lane - operand, "down": lane + operand, "xor": lane ^ operand}[form]
    source = (source + 2**31) % 2**32 - 2**31
    is_inside = source >= first if form == "up" else source <= last
    return source & (warp_size - 1) if is_inside else lane


class Portable(Writer):
    intrinsics: Mapping[str, str] = INTRINSICS
    sync_scopes: Mapping[str, str] = {}  # LLVM's name for each of `SCOPES`. One that is left out is the whole system

    def primitive(self, primitive: ir.Primitive) -> str | None:
        name = primitive.row.name
        if method := getattr(self, f"primitive_{name}", None):
            result: str | None = method(primitive)
            return result
        if name in self.intrinsics:
            return self.intrinsic(primitive, self.intrinsics[name])
        if name in READ_MODIFY_WRITE:
            return self.read_modify_write(primitive)
        raise unsupported(primitive.where, f"the operation '{name}' on {self.target.name}")

    def intrinsic(self, primitive: ir.Primitive, name: str, *more: str) -> str:
        return self.call(self.types[primitive.type], name, *map(self.typed, primitive.operands), *more)

    def approximation(self, type: ir.Type) -> str:
        """The flags of a division or a root. As in nvcc, fast math leaves doubles exact."""
        return "afn arcp " if self.configuration.fast_math and type == "f32" else ""

    # Warps

    def lane(self) -> str:
        """The thread's lane within its warp, as an i32."""
        raise NotImplementedError

    def read_lane(self, shuffle: ir.Primitive, lane: str) -> str:
        """The shuffle's `value` as the given lane of this warp has it. Never poison."""
        raise NotImplementedError

    def source_lane(self, form: str, lane: str, operand: str, width: str) -> str:
        """The lane that a shuffle reads. It is always in the reader's own warp."""
        highest = self.configuration.warp_size - 1
        segment = self.assign(f"and i32 {self.assign(f'sub i32 {width}, 1')}, {highest}")
        last = self.assign(f"or i32 {lane}, {segment}")
        first = self.assign(f"and i32 {lane}, {self.assign(f'xor i32 {segment}, -1')}")
        if form == "index":
            return self.assign(f"or i32 {first}, {self.assign(f'and i32 {operand}, {segment}')}")
        if self.configuration.dialect == "cuda":
            operand = self.assign(f"and i32 {operand}, {highest}")
        opcode = {"up": "sub", "down": "add", "xor": "xor"}[form]
        source = self.assign(f"{opcode} i32 {lane}, {operand}")
        inside = self.assign(f"icmp sge i32 {source}, {first}" if form == "up" else f"icmp sle i32 {source}, {last}")
        return self.assign(f"select i1 {inside}, i32 {self.assign(f'and i32 {source}, {highest}')}, i32 {lane}")

    def shuffle(self, shuffle: ir.Primitive, form: str) -> str:
        operand, width = self.operand(shuffle, "operand"), self.operand(shuffle, "width")
        return self.read_lane(shuffle, self.source_lane(form, self.lane(), operand, width))

    def primitive_shuffle_index(self, primitive: ir.Primitive) -> str:
        return self.shuffle(primitive, primitive.row.name.removeprefix("shuffle_"))

    primitive_shuffle_up = primitive_shuffle_down = primitive_shuffle_xor = primitive_shuffle_index

    def primitive_broadcast(self, primitive: ir.Primitive) -> str:
        lane = self.assign(f"and i32 {self.operand(primitive, 'lane')}, {self.configuration.warp_size - 1}")
        return self.read_lane(primitive, lane)

    def primitive_lane_id(self, primitive: ir.Primitive) -> str:
        return self.lane()

    def primitive_implicit_mask(self, primitive: ir.Primitive) -> str:
        """All lanes, which is right wherever masks are intersected with the executing lanes."""
        return str(2**self.configuration.warp_size - 1)

    def ballot(self, vote: ir.Primitive, mask: str, predicate: str) -> str:
        """An i64 of the executing lanes of this warp that are in `mask` and for which the i1 `predicate` holds."""
        raise NotImplementedError

    def primitive_ballot(self, primitive: ir.Primitive) -> str:
        return self.ballot(primitive, self.operand(primitive, "mask"), self.operand(primitive, "predicate"))

    def primitive_active_mask(self, primitive: ir.Primitive) -> str:
        return self.ballot(primitive, "-1", "true")

    def primitive_any(self, primitive: ir.Primitive) -> str:
        return self.assign(f"icmp ne i64 {self.primitive_ballot(primitive)}, 0")

    def primitive_all(self, primitive: ir.Primitive) -> str:
        dissent = self.assign(f"xor i1 {self.operand(primitive, 'predicate')}, true")
        return self.assign(f"icmp eq i64 {self.ballot(primitive, self.operand(primitive, 'mask'), dissent)}, 0")

    # Atomics

    def scope(self, primitive: ir.Primitive) -> str:
        return self.choice(primitive, "scope", SCOPES)

    def order(self, primitive: ir.Primitive) -> str:
        return self.choice(primitive, "order", ORDERS)

    def choice(self, primitive: ir.Primitive, operand: str, choices: tuple[str, ...]) -> str:
        index = self.immediate(primitive, operand)
        if index >= len(choices):
            raise unsupported(primitive.where, f"the {operand} {index} in '{primitive.row.name}'")
        return choices[index]

    def synchronization(self, scope: str, *orders: str) -> str:
        """How an atomic instruction or a fence ends."""
        words = [f'syncscope("{self.sync_scopes[scope]}")'] if scope in self.sync_scopes else []
        return " ".join([*words, *("monotonic" if order == "relaxed" else order for order in orders)])

    def atomic_metadata(self, primitive: ir.Primitive) -> str:
        return ""

    def read_modify_write(self, primitive: ir.Primitive) -> str:
        operation = atomic_operation(primitive)
        if not operation:
            raise unsupported(primitive.where, f"the operation '{primitive.row.name}' on floating-point numbers")
        address, value = map(self.typed, primitive.operands[:2])
        ending = self.synchronization(self.scope(primitive), self.order(primitive))
        return self.assign(f"atomicrmw {operation} {address}, {value} {ending}{self.atomic_metadata(primitive)}")

    def primitive_atomic_compare_exchange(self, primitive: ir.Primitive) -> str:
        operands, order = ", ".join(map(self.typed, primitive.operands[:3])), self.order(primitive)
        ending = self.synchronization(self.scope(primitive), order, LOAD_ORDERS.get(order, order))
        pair = self.assign(f"cmpxchg {operands} {ending}{self.atomic_metadata(primitive)}")
        return self.assign(f"extractvalue {{{self.types[primitive.type]}, i1}} {pair}, 0")

    def primitive_atomic_load(self, primitive: ir.Primitive) -> str:
        order, type = self.order(primitive), primitive.type
        ending = self.synchronization(self.scope(primitive), LOAD_ORDERS.get(order, order))
        address = self.operand(primitive, "address")
        return self.assign(f"load atomic {self.types[type]}, {self.ptr} {address} {ending}, align {ir.SIZES[type]}")

    def primitive_atomic_store(self, primitive: ir.Primitive) -> None:
        order, (address, value) = self.order(primitive), primitive.operands[:2]
        ending = self.synchronization(self.scope(primitive), STORE_ORDERS.get(order, order))
        self.write(f"store atomic {self.typed(value)}, {self.typed(address)} {ending}, align {ir.SIZES[value.type]}")

    def fence(self, scope: str, order: str) -> None:
        if order != "relaxed":
            self.write(f"fence {self.synchronization(scope, order)}")

    def primitive_fence(self, primitive: ir.Primitive) -> None:
        self.fence(self.scope(primitive), self.order(primitive))

    # Memory

    def primitive_load_read_only(self, primitive: ir.Primitive) -> str:
        return self.assign(f"load {self.types[primitive.type]}, {self.typed(primitive.operands[0])}")

    def primitive_load_streaming(self, primitive: ir.Primitive) -> str:
        return self.assign(
            f"load {self.types[primitive.type]}, {self.typed(primitive.operands[0])}, !nontemporal !{{i32 1}}"
        )

    def primitive_store_streaming(self, primitive: ir.Primitive) -> None:
        address, value = map(self.typed, primitive.operands)
        self.write(f"store {value}, {address}, !nontemporal !{{i32 1}}")

    def primitive_copy_bytes(self, primitive: ir.Primitive) -> None:
        self.intrinsic(primitive, "llvm.memcpy", "i1 false")

    def primitive_move_bytes(self, primitive: ir.Primitive) -> None:
        self.intrinsic(primitive, "llvm.memmove", "i1 false")

    def primitive_fill_bytes(self, primitive: ir.Primitive) -> None:
        destination, word, size = map(self.typed, primitive.operands)
        self.call("void", "llvm.memset", destination, f"i8 {self.assign(f'trunc {word} to i8')}", size, "i1 false")

    # Arithmetic

    def primitive_leading_zeros(self, primitive: ir.Primitive) -> str:
        return self.intrinsic(primitive, "llvm.ctlz", "i1 false")

    def primitive_trailing_zeros(self, primitive: ir.Primitive) -> str:
        return self.intrinsic(primitive, "llvm.cttz", "i1 false")

    def primitive_reverse_bytes(self, primitive: ir.Primitive) -> str:
        return self.operand(primitive, "value") if primitive.type == "i8" else self.intrinsic(primitive, "llvm.bswap")

    def primitive_multiply_high(self, primitive: ir.Primitive) -> str:
        bits, extend = 8 * ir.SIZES[primitive.type], "sext" if primitive.signed else "zext"
        left, right = (self.assign(f"{extend} {self.typed(factor)} to i{2 * bits}") for factor in primitive.operands)
        high = self.assign(f"lshr i{2 * bits} {self.assign(f'mul i{2 * bits} {left}, {right}')}, {bits}")
        return self.assign(f"trunc i{2 * bits} {high} to i{bits}")

    def primitive_minimum(self, primitive: ir.Primitive) -> str:
        return self.intrinsic(primitive, for_number_kind(primitive, "llvm.umin", "llvm.smin", "llvm.minnum"))

    def primitive_maximum(self, primitive: ir.Primitive) -> str:
        return self.intrinsic(primitive, for_number_kind(primitive, "llvm.umax", "llvm.smax", "llvm.maxnum"))

    def primitive_absolute(self, primitive: ir.Primitive) -> str:
        if primitive.type[0] == "f":
            return self.intrinsic(primitive, "llvm.fabs")
        if primitive.signed:
            return self.intrinsic(primitive, "llvm.abs", "i1 false")
        return self.operand(primitive, "value")

    def primitive_sqrt(self, primitive: ir.Primitive) -> str:
        result = self.approximation(primitive.type) + self.types[primitive.type]
        return self.call(result, "llvm.sqrt", self.typed(primitive.operands[0]))

    def primitive_add_rounded(self, primitive: ir.Primitive) -> str:
        operator = {"add_rounded": "fadd", "multiply_rounded": "fmul", "divide_rounded": "fdiv"}[primitive.row.name]
        return self.rounded(operator, *primitive.operands)

    primitive_multiply_rounded = primitive_divide_rounded = primitive_add_rounded

    def rounded(self, operator: str, left: ir.Value, right: ir.Value) -> str:
        """An instruction without flags is neither fused nor approximated."""
        return self.assign(f"{operator} {self.typed(left)}, {self.value(right)}")

    # Control

    def primitive_trap(self, primitive: ir.Primitive) -> None:
        self.call("void", "llvm.trap")

    def primitive_unreachable(self, primitive: ir.Primitive) -> None:
        self.write("unreachable")
        self.start(self.label())
