"""A value's shadow, which says what of it is undefined and why, and how arithmetic passes that on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hipc import ir
from hipc.abi.cpu import COMPUTED, PADDING
from hipc.checks.builder import Builder, constant
from hipc.simt.instructions import is_primitive

INTEGERS: dict[int, ir.Type] = {1: "i8", 2: "i16", 4: "i32", 8: "i64", 16: "i128"}
EACH_BYTE = 0x01010101


class Shadow(NamedTuple):
    """A value that is certainly defined has None in place of one."""

    mask: ir.Value  # an integer of the value's width, in which each undefined bit is set
    cause: ir.Value  # an i32 of up to four causes, as `hipc.abi.cpu` has them. It means nothing if the mask is 0


def mask_type(type: ir.Type) -> ir.Type:
    return "i1" if type == "i1" else INTEGERS[ir.SIZES[type]]


def ones(type: ir.Type) -> ir.Constant:
    return constant(type, 1 if type == "i1" else -1)


class ShadowBuilder(Builder):
    def is_undefined(self, shadow: Shadow) -> ir.Value:
        return shadow.mask if shadow.mask.type == "i1" else self.compare("ne", shadow.mask, 0)

    def resize(self, value: ir.Value, type: ir.Type, widening: str = "zext") -> ir.Value:
        if value.type == type:
            return value
        narrows = type == "i1" or ir.SIZES[type] < ir.SIZES[value.type]
        return self.convert("trunc" if narrows else widening, value, type)

    def invert(self, value: ir.Value) -> ir.Value:
        return self.binary("xor", value, ones(value.type))

    def cause_of(self, shadows: Sequence[Shadow]) -> ir.Value:
        """That of the first which is undefined."""
        cause = shadows[-1].cause
        for shadow in reversed(shadows[:-1]):
            cause = self.select(self.is_undefined(shadow), shadow.cause, cause)
        return cause

    def union(self, *shadows: Shadow | None) -> Shadow | None:
        """Of values of one width."""
        present = [shadow for shadow in shadows if shadow]
        if not present:
            return None
        mask = present[0].mask
        for shadow in present[1:]:
            mask = self.binary("or", mask, shadow.mask)
        return Shadow(mask, self.cause_of(present))

    def whole(self, type: ir.Type, *shadows: Shadow | None) -> Shadow | None:
        """Of a result that is all undefined if any bit of any of these is."""
        found = self.union(*(Shadow(self.is_undefined(each), each.cause) for each in shadows if each))
        return found and Shadow(self.resize(found.mask, mask_type(type), "sext"), found.cause)

    def computed(self, shadow: Shadow | None) -> Shadow | None:
        return shadow and Shadow(shadow.mask, self.binary("or", shadow.cause, COMPUTED))

    def choose(self, condition: ir.Value, if_true: Shadow | None, if_false: Shadow | None) -> Shadow | None:
        if if_true and if_false:
            return Shadow(*(self.select(condition, *pair) for pair in zip(if_true, if_false, strict=True)))
        if if_false:
            return self.choose(self.invert(condition), if_false, None)
        return if_true and Shadow(self.select(condition, if_true.mask, 0), if_true.cause)

    def misuse_by_storing(self, shadow: Shadow) -> ir.Value:
        """Whether a store to global memory is more than a copy of an object of which a part has not been set."""
        was_computed = self.compare("ne", self.binary("and", shadow.cause, COMPUTED * EACH_BYTE), 0)
        is_member = self.compare("ne", self.binary("and", shadow.cause, (0xFF - PADDING) * EACH_BYTE), 0)
        is_all = self.binary("and", self.compare("eq", shadow.mask, ones(shadow.mask.type)), is_member)
        return self.binary("or", is_all, self.binary("and", self.is_undefined(shadow), was_computed))

    # Memory has a cause for each byte, which is 0 if the byte is defined.

    def cause_from_bytes(self, causes: ir.Value) -> ir.Value:
        while (size := ir.SIZES[causes.type]) > 4:
            low, high = (self.resize(x, INTEGERS[size // 2]) for x in (causes, self.binary("lshr", causes, 4 * size)))
            causes = self.select(self.compare("ugt", high, low), high, low)
        return self.resize(causes, "i32")

    def cause_byte(self, shadow: Shadow) -> ir.Value:
        number = self.binary("and", shadow.cause, (COMPUTED - 1) * EACH_BYTE)
        was_computed = self.compare("ne", number, shadow.cause)
        for bits in (16, 8):
            high = self.binary("lshr", number, bits)
            number = self.select(self.compare("ne", high, 0), high, number)
        byte = self.resize(self.select(was_computed, self.binary("or", number, COMPUTED), number), "i8")
        return self.select(self.is_undefined(shadow), byte, 0)

    def cause_as_bytes(self, shadow: Shadow) -> ir.Value:
        type = shadow.mask.type
        return self.binary("mul", self.resize(self.cause_byte(shadow), type), int.from_bytes(b"\1" * ir.SIZES[type]))

    # Arithmetic

    def of_arithmetic(self, instruction: ir.Instruction, shadows: Sequence[Shadow | None]) -> Shadow | None:
        """The shadow of a result that depends only on the operands, given theirs."""
        operands, type = instruction.operands, instruction.type
        match instruction:
            case ir.Select(type="i1", operands=[condition, other, ir.Constant(value=0)]):  # `&&`
                return self.computed(self.of_binary("and", [condition, other], shadows[0], shadows[1]))
            case ir.Select(type="i1", operands=[condition, ir.Constant(value=1), other]):  # `||`
                return self.computed(self.of_binary("or", [condition, other], shadows[0], shadows[2]))
            case ir.Select():
                return self.union(self.computed(self.whole(type, shadows[0])), self.choose(operands[0], *shadows[1:]))
            case ir.Convert(kind="bitcast" | "ptrtoint" | "inttoptr"):
                return shadows[0]
            case ir.Convert(kind="trunc" | "zext" | "sext") if shadows[0]:
                found: Shadow | None = shadows[0]._replace(mask=self.resize(shadows[0].mask, type, instruction.kind))
            case ir.Offset():
                found = self.union(shadows[0], self.whole(type, shadows[1]))
            case ir.Binary():
                found = self.of_binary(instruction.operator, operands, *shadows)
            case ir.Compare(predicate="eq" | "ne") if operands[0].type != "ptr":
                found = self._of_equality(operands, *shadows)
            case _ if is_primitive(instruction, "fma"):
                found = self.whole(type, self._of_product(operands, *shadows[:2]), shadows[2])
            case _:
                found = self.whole(type, *shadows)
        return self.computed(found)

    def of_binary(
        self, operator: str, operands: Sequence[ir.Value], left: Shadow | None, right: Shadow | None
    ) -> Shadow | None:
        type = operands[0].type
        if operator in ("and", "or"):
            return self._of_masking(operator, operands, left, right)
        if operator == "xor":
            return self.union(left, right)
        if operator in ("shl", "lshr", "ashr"):
            moved = left and left._replace(mask=self.binary(operator, left.mask, operands[1]))
            return self.union(moved, self.whole(type, right))
        if operator in ("mul", "fmul"):
            return self.whole(type, self._of_product(operands, left, right))
        if operator in ("add", "sub") and (both := self.union(left, right)):  # a carry goes only upwards
            return both._replace(
                mask=self.binary("or", both.mask, self.binary("sub", constant(type, 0), both.mask)),
            )
        return self.whole(type, left, right)

    def _of_masking(
        self, operator: str, operands: Sequence[ir.Value], left: Shadow | None, right: Shadow | None
    ) -> Shadow | None:
        """A defined 0 decides the result of `&`, and a defined 1 that of `|`."""

        def passed(shadow: Shadow | None, other: ir.Value, other_shadow: Shadow | None) -> Shadow | None:
            if not shadow:
                return None
            open_bits = other if operator == "and" else self.invert(other)
            if other_shadow:
                open_bits = self.binary("or", open_bits, other_shadow.mask)
            return shadow._replace(mask=self.binary("and", shadow.mask, open_bits))

        return self.union(passed(right, operands[0], left), passed(left, operands[1], right))

    def _of_product(self, operands: Sequence[ir.Value], left: Shadow | None, right: Shadow | None) -> Shadow | None:
        """An i1. A defined zero discards the other factor: that is how kernels pad a tile."""
        factors = [self.whole("i1", shadow) for shadow in (left, right)]
        zero = ir.Constant(operands[0].type, 0.0 if operands[0].type[0] == "f" else 0)
        is_nonzero = [self.compare("une" if zero.type[0] == "f" else "ne", value, zero) for value in operands[:2]]
        return self._of_masking("and", is_nonzero, *factors)

    def _of_equality(self, operands: Sequence[ir.Value], left: Shadow | None, right: Shadow | None) -> Shadow | None:
        """A defined bit that differs decides it."""
        both = self.union(left, right)
        if not both:
            return None
        difference = self.binary("and", self.binary("xor", *operands), self.invert(both.mask))
        return both._replace(mask=self.binary("and", self.is_undefined(both), self.compare("eq", difference, 0)))
