"""Appends instructions to one IR function, and knows what C++'s scalar operations are in the IR."""

from __future__ import annotations

from typing import NamedTuple, TypeVar

from hipc import ir
from hipc.base.source import Token
from hipc.cxx import classes
from hipc.model import types
from hipc.model.types import BOOL, VOID, Field, Pointer, Reference, Type, is_signed
from hipc.targets import Dialect

T = TypeVar("T", bound=ir.Instruction)

_INTEGERS: dict[int, ir.Type] = {1: "i8", 2: "i16", 4: "i32", 8: "i64", 16: "i128"}
_FLOATS: dict[int, ir.Type] = {2: "f16", 4: "f32", 8: "f64", 16: "f64"}  # a long double is computed as a double

# By operator: for signed integers, for unsigned ones and pointers, and for floats.
_SIGNED, _UNSIGNED, _FLOAT = range(3)
_OPERATORS = {
    "+": ("add", "add", "fadd"), "-": ("sub", "sub", "fsub"), "*": ("mul", "mul", "fmul"),
    "/": ("sdiv", "udiv", "fdiv"), "%": ("srem", "urem"), "&": ("and", "and"), "|": ("or", "or"), "^": ("xor", "xor"),
    "<<": ("shl", "shl"), ">>": ("ashr", "lshr"),
}  # fmt: skip
_PREDICATES = {
    "==": ("eq", "eq", "oeq"), "!=": ("ne", "ne", "une"), "<": ("slt", "ult", "olt"), "<=": ("sle", "ule", "ole"),
    ">": ("sgt", "ugt", "ogt"), ">=": ("sge", "uge", "oge"),
}  # fmt: skip


def scalar_type(type: Type) -> ir.Type:
    """Anything that is not a scalar travels as its address."""
    type = type.bare
    if type.is_float:
        return _FLOATS[type.size]
    if type.is_integer or isinstance(type, types.Enum):
        return "i1" if types.underlying(type) is BOOL else _INTEGERS[type.size]
    return "void" if type is VOID else "ptr"


def integer(type: ir.Type, value: int) -> ir.Constant:
    return ir.Constant(type, value & (1 if type == "i1" else (1 << 8 * ir.SIZES[type]) - 1))


def constant(type: Type, value: int | float) -> ir.Constant:
    return ir.Constant(scalar_type(type), float(value)) if type.is_float else integer(scalar_type(type), int(value))


def is_aggregate(type: Type) -> bool:
    return not type.is_scalar and type.bare is not VOID and not isinstance(type, Reference)


def _holds_array(type: Type) -> bool:
    if isinstance(type.bare, types.Class) and type.bare.members:
        return any(_holds_array(field.type) for field in classes.subobjects(type.bare))
    return isinstance(type.bare, types.Array)


class Place(NamedTuple):
    """Where an object is."""

    address: ir.Value
    alignment: int
    volatile: bool = False
    bits: Field | None = None


class Builder:
    def __init__(self, function: ir.Function, dialect: Dialect) -> None:
        self.function = function
        self.dialect = dialect
        self.start(ir.Block())

    # ---- Blocks

    def start(self, block: ir.Block) -> None:
        self.function.blocks.append(block)
        self.instructions = block.instructions

    def emit(self, instruction: T) -> T:
        self.instructions.append(instruction)
        return instruction

    def end(self, terminator: ir.Terminator, following: ir.Block | None = None) -> None:
        """With nothing `following`, what comes next is unreachable."""
        self.emit(terminator)
        self.start(following or ir.Block())

    def jump(self, target: ir.Block, where: Token, following: ir.Block | None = None) -> None:
        self.end(ir.Jump("void", [], where, [target]), following)

    def enter(self, block: ir.Block, where: Token) -> None:
        self.jump(block, where, block)

    def branch(
        self, condition: ir.Value, if_true: ir.Block, if_false: ir.Block, where: Token, following: ir.Block
    ) -> None:
        if isinstance(condition, ir.Constant):
            self.jump(if_true if condition.value else if_false, where, following)
        else:
            self.end(ir.Branch("void", [condition], where, [if_true, if_false]), following)

    def drop_unreachable(self) -> None:
        blocks = self.function.blocks
        reached = {blocks[0]}
        waiting = [blocks[0]]
        while waiting:
            fresh = set(waiting.pop().successors) - reached
            reached |= fresh
            waiting += fresh
        blocks[:] = [block for block in blocks if block in reached]

    # ---- Memory

    def slot(self, type: Type, name: str = "", alignment: int = 0) -> Place:
        slot = ir.Slot(name, max(type.size, 1), max(type.alignment, alignment), _holds_array(type))
        self.function.slots.append(slot)
        return Place(slot, slot.alignment)

    def offset(self, place: Place, offset: int, where: Token, bits: Field | None = None) -> Place:
        if not offset:
            return Place(place.address, place.alignment, place.volatile, bits)
        address = self.emit(ir.Offset("ptr", [place.address, integer("i64", offset)], where, 1))
        return Place(address, min(place.alignment, offset & -offset), place.volatile, bits)

    def load(self, place: Place, type: Type, where: Token) -> ir.Value:
        kind = scalar_type(type)
        if place.bits:
            return self._load_bits(place, place.bits, type, where)
        stored = "i8" if kind == "i1" else kind
        value = self.emit(ir.Load(stored, [place.address], where, ir.SIZES[stored], place.alignment, place.volatile))
        return self.emit(ir.Compare("i1", [value, integer("i8", 0)], where, "ne")) if kind == "i1" else value

    def store(self, place: Place, value: ir.Value, where: Token) -> None:
        if place.bits:
            self._store_bits(place, place.bits, value, where)
        else:
            if value.type == "i1":
                value = self.resize(value, "i8", False, where)
            self.emit(
                ir.Store("void", [place.address, value], where, ir.SIZES[value.type], place.alignment, place.volatile)
            )

    def copy(self, target: Place, source: Place, size: int, where: Token) -> None:
        alignment = min(target.alignment, source.alignment)
        volatile = target.volatile or source.volatile
        if size:
            self.emit(ir.Copy("void", [target.address, source.address], where, size, alignment, volatile))

    def zero(self, place: Place, size: int, where: Token) -> None:
        if size:
            self.emit(ir.Zero("void", [place.address], where, size, place.alignment))

    def _pieces(self, place: Place, field: Field, where: Token) -> list[tuple[Place, Type, int]]:
        """The aligned integers that cover a bit-field's bytes and no others, each with the field's first bit in it."""
        pieces: list[tuple[Place, Type, int]] = []
        size = (field.bit + (field.width or 0) + 7) // 8
        done = 0
        while done < size:
            piece = self.offset(place, done, where)
            choices = (types.UNSIGNED_LONG, types.UNSIGNED, types.UNSIGNED_SHORT, types.UNSIGNED_CHAR)
            type = next(each for each in choices if each.size <= min(size - done, piece.alignment))
            pieces.append((piece, type, field.bit - 8 * done))
            done += type.size
        return pieces

    def _shifted(self, value: ir.Value, left: int, where: Token, signed: bool = False) -> ir.Value:
        """Shift by a constant: to the left if it is positive, and otherwise to the right."""
        if left == 0:
            return value
        if left > 0:
            return self.operate("shl", value, integer(value.type, left), where)
        return self.operate("ashr" if signed else "lshr", value, integer(value.type, -left), where)

    def _load_bits(self, place: Place, field: Field, type: Type, where: Token) -> ir.Value:
        wide = _INTEGERS[max(type.size, 4)]
        value: ir.Value = integer(wide, 0)
        for piece, piece_type, first in self._pieces(place, field, where):
            part = self.resize(self.load(piece, piece_type, where), wide, False, where)
            value = self.operate("or", value, self._shifted(part, -first, where), where)
        spare = 8 * ir.SIZES[wide] - (field.width or 0)
        value = self._shifted(self._shifted(value, spare, where), -spare, where, is_signed(type))
        return self.resize(value, scalar_type(type), False, where)

    def _store_bits(self, place: Place, field: Field, value: ir.Value, where: Token) -> None:
        value = self.resize(value, _INTEGERS[max(field.type.size, 4)], False, where)
        for piece, piece_type, first in self._pieces(place, field, where):
            ones = (1 << (field.width or 0)) - 1
            kind = scalar_type(piece_type)
            mask = ones << first if first > 0 else ones >> -first
            part = self.resize(self._shifted(value, first, where), kind, False, where)
            kept = self.operate("and", self.load(piece, piece_type, where), integer(kind, ~mask), where)
            placed = self.operate("and", part, integer(kind, mask), where)
            self.store(piece, self.operate("or", kept, placed, where), where)

    # ---- Arithmetic

    def operate(self, operator: str, left: ir.Value, right: ir.Value, where: Token) -> ir.Value:
        return self.emit(ir.Binary(left.type, [left, right], where, operator))

    def resize(self, value: ir.Value, target: ir.Type, signed: bool, where: Token) -> ir.Value:
        if value.type == target:
            return value
        narrows = target == "i1" or ir.SIZES[target] < ir.SIZES[value.type]
        if isinstance(value, ir.Constant) and (narrows or not signed):
            return integer(target, int(value.value))
        if narrows:
            return self.emit(ir.Convert(target, [value], where, "trunc"))
        return self.emit(ir.Convert(target, [value], where, "sext" if signed else "zext"))

    def convert(self, value: ir.Value, source: Type, target: Type, where: Token) -> ir.Value:
        before = value.type
        after = scalar_type(target)
        if before == after:
            return value
        if after == "i1":
            return self.binary("!=", value, constant(source, 0), source, where)
        if source.is_float and target.is_float:
            kind = "fpext" if ir.SIZES[after] > ir.SIZES[before] else "fptrunc"
        elif source.is_float:
            kind = "fptosi" if is_signed(target) else "fptoui"
            if target.size < 4:  # nvcc converts to 32 bits and keeps the low ones
                return self.resize(self.emit(ir.Convert("i32", [value], where, kind)), after, False, where)
        elif target.is_float:
            kind = "sitofp" if is_signed(source) else "uitofp"
        elif after == "ptr":
            kind = "inttoptr"
            value = self.resize(value, "i64", is_signed(source), where)
        elif before == "ptr":
            return self.resize(self.emit(ir.Convert("i64", [value], where, "ptrtoint")), after, False, where)
        else:
            return self.resize(value, after, is_signed(source), where)
        return self.emit(ir.Convert(after, [value], where, kind))

    def binary(self, symbol: str, left: ir.Value, right: ir.Value, type: Type, where: Token) -> ir.Value:
        """`type` is the left operand's."""
        if type.is_float:
            column = _FLOAT
        elif is_signed(type):
            column = _SIGNED
        else:
            column = _UNSIGNED
        if symbol in _PREDICATES:
            return self.emit(ir.Compare("i1", [left, right], where, _PREDICATES[symbol][column]))
        if isinstance(type, Pointer):
            return self._pointer_arithmetic(symbol, left, right, type, where)
        if symbol in ("<<", ">>"):
            return self._shift(_OPERATORS[symbol][column], left, right, where)
        no_overflow = column == _SIGNED and symbol in ("+", "-", "*")
        return self.emit(ir.Binary(left.type, [left, right], where, _OPERATORS[symbol][column], no_overflow))

    def _pointer_arithmetic(
        self, symbol: str, left: ir.Value, right: ir.Value, type: Pointer, where: Token
    ) -> ir.Value:
        if right.type == "ptr":
            left, right = (self.convert(each, type, types.LONG, where) for each in (left, right))
            distance = self.operate("sub", left, right, where)
            size = type.target.size
            if size & (size - 1):
                return self.operate("sdiv", distance, integer("i64", size), where)
            return self._shifted(distance, 1 - size.bit_length(), where, signed=True)
        index = right if symbol == "+" else self.operate("sub", integer("i64", 0), right, where)
        return self.emit(ir.Offset("ptr", [left, index], where, type.target.size))

    def _shift(self, operator: str, value: ir.Value, count: ir.Value, where: Token) -> ir.Value:
        """A count past the width clamps in CUDA, as NVIDIA's hardware does, and wraps in HIP, as AMD's does."""
        last = 8 * ir.SIZES[value.type] - 1
        amount = self.resize(count, value.type, False, where)
        if isinstance(count, ir.Constant) and count.value <= last:
            return self.operate(operator, value, amount, where)
        wrapped = self.operate(operator, value, self.operate("and", amount, integer(value.type, last), where), where)
        if self.dialect == "hip":
            return wrapped
        in_range = self.emit(ir.Compare("i1", [count, integer(count.type, last)], where, "ule"))
        emptied = self._shifted(value, -last, where, signed=True) if operator == "ashr" else integer(value.type, 0)
        return self.emit(ir.Select(value.type, [in_range, wrapped, emptied], where))
