"""Arithmetic on constants, bit for bit as a device does it."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from hipc.model.types import BOOL, INT, UNSIGNED, Type, is_signed

Number = int | float

# By size: the struct code, the bits of the significand, and the exponents of the least and the greatest normal number.
FORMATS = {2: ("<e", 11, -14, 15), 4: ("<f", 24, -126, 127), 8: ("<d", 53, -1022, 1023), 16: ("<d", 53, -1022, 1023)}

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip


def wrap(value: int, type: Type, bits: int = 0) -> int:
    bits = bits or 8 * type.size
    value &= (1 << bits) - 1
    return value - (1 << bits) if value >> (bits - 1) and is_signed(type) else value


def round_ratio(numerator: int, denominator: int, type: Type) -> float:
    """The nearest float. Going through a double would round twice."""
    _, precision, least, greatest = FORMATS[type.size]
    sign = -1.0 if numerator < 0 else 1.0
    numerator = abs(numerator)
    exponent = numerator.bit_length() - denominator.bit_length()
    if numerator << max(-exponent, 0) < denominator << max(exponent, 0):  # the ratio is below 2 ** exponent
        exponent -= 1
    last_place = max(exponent, least) - precision + 1  # the exponent of the result's lowest bit
    denominator <<= max(last_place, 0)
    units, rest = divmod(numerator << max(-last_place, 0), denominator)
    if 2 * rest > denominator or (2 * rest == denominator and units % 2 == 1):  # a tie goes to the even neighbour
        units += 1
    if units.bit_length() + last_place > greatest + 1:
        return sign * math.inf
    return sign * math.ldexp(units, last_place)


def _narrow(value: float, type: Type) -> float:
    code = FORMATS[type.size][0]
    try:
        return struct.unpack(code, struct.pack(code, value))[0]  # type: ignore[no-any-return]
    except OverflowError:
        return math.copysign(math.inf, value)


def convert(value: Number, type: Type) -> Number:
    if type is BOOL:
        return int(value != 0)
    if type.is_float:
        if isinstance(value, float) or abs(value) < 1 << 53:  # a double holds it exactly
            return _narrow(float(value), type)
        return round_ratio(value, 1, type)
    if isinstance(value, float):
        word = INT if is_signed(type) else UNSIGNED  # a narrower type keeps the low bits of this one
        least, greatest = limits(word if type.size < word.size else type)
        value = 0 if math.isnan(value) else int(max(least, min(greatest, value)))
    return wrap(value, type)


def limits(type: Type) -> tuple[int, int]:
    bits = 8 * type.size
    if is_signed(type):
        return -(1 << (bits - 1)), (1 << (bits - 1)) - 1
    return 0, (1 << bits) - 1


def overflows(symbol: str, left: Number, right: Number, type: Type) -> bool:
    if symbol not in ("+", "-", "*") or not type.is_integer or not is_signed(type):
        return False
    exact = _OPERATIONS[symbol](left, right)
    return bool(wrap(exact, type) != exact)


def unary(symbol: str, value: Number, type: Type) -> Number:
    if symbol == "!":
        return int(not value)
    return convert(-value if symbol == "-" else ~int(value), type)


def binary(symbol: str, left: Number, right: Number, type: Type) -> Number | None:
    """None where the operation has no constant value. `type` is the left operand's."""
    if symbol in COMPARISONS:
        return int(COMPARISONS[symbol](left, right))
    if symbol in ("<<", ">>") and not 0 <= right < 8 * type.size:
        return None
    if symbol in _OPERATIONS:
        return convert(_OPERATIONS[symbol](left, right), type)
    if type.is_float:
        if right != 0:
            return convert(left / right, type)
        if left == 0 or math.isnan(left):
            return math.nan
        return math.copysign(math.inf, left) * math.copysign(1, right)
    if right == 0:
        return None
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return convert(quotient if symbol == "/" else left - quotient * right, type)


def to_bytes(value: Number, type: Type) -> bytes:
    if type.is_float:
        return struct.pack(FORMATS[type.size][0], value).ljust(type.size, b"\0")
    return (int(value) & (1 << 8 * type.size) - 1).to_bytes(type.size, "little")


def from_bytes(data: bytes | bytearray, type: Type) -> Number:
    if type.is_float:
        return struct.unpack_from(FORMATS[type.size][0], data)[0]  # type: ignore[no-any-return]
    return int.from_bytes(data, "little", signed=is_signed(type))


def _bits(value: int, type: Type) -> str:
    return format(value & (1 << 8 * type.size) - 1, f"0{8 * type.size}b")


def _extreme(choose: Callable[[list[Any]], Any]) -> Callable[..., Number]:
    """`min` or `max` as a device has them: a NaN is ignored unless every operand is one."""
    return lambda _, *values: choose([each for each in values if each == each] or [math.nan])


# The primitives that constant expressions may use. Each takes its row's T, then the operands.
PRIMITIVES: dict[str, Callable[..., Number]] = {
    "minimum": _extreme(min),
    "maximum": _extreme(max),
    "absolute": lambda _, value: abs(value),
    "copy_sign": lambda _, left, right: math.copysign(left, right),
    "population_count": lambda type, value: _bits(value, type).count("1"),
    "leading_zeros": lambda type, value: (_bits(value, type) + "1").index("1"),
    "trailing_zeros": lambda type, value: (_bits(value, type)[::-1] + "1").index("1"),
    "reverse_bits": lambda type, value: wrap(int(_bits(value, type)[::-1], 2), type),
    "reverse_bytes": lambda type, value: from_bytes(to_bytes(value, type)[::-1], type),
    "multiply_high": lambda type, left, right: left * right >> 8 * type.size,
    "is_constant": lambda _, value: 1,
}
