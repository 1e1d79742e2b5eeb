"""What each vector ALU instruction computes in a lane. `vector` fetches the operands and applies the modifiers.

Integers of up to 32 bits arrive as int64, so a function returns the exact result, which is then wrapped or clamped.
A `mask` is a lane's bit of a scalar register.
"""

import functools
import operator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tests.emulators import numerics
from tests.emulators.amd import scalar
from tests.emulators.amd.decoder import signed
from tests.emulators.amd.wave import TYPES, WORD


class Operation(NamedTuple):
    results: list[str]
    operands: list[str]
    function: object
    rounds: bool  # whether the function takes the mode register's rounding as a last argument
    denormals: str  # "mode"; or, whatever the mode, "flush" them or "accept" them as operands


OPERATIONS = {}


def _row(names, signature, function, rounds=False, denormals="mode"):
    results, operands = (side.split() for side in signature.split("="))
    OPERATIONS.update(
        {f"v_{name}": Operation(results, operands, function, rounds, denormals) for name in names.split()}
    )


def _each_lane(function, dtype=np.int64):
    return lambda *operands: np.frompyfunc(function, len(operands), 1)(*operands).astype(dtype)


def _field(value, low, bits, extend=False):
    return signed(value >> low, bits) if extend else value >> low & (1 << bits) - 1


def _unsigned(value):
    return value.astype(np.uint64)


def _count_ones(value):
    return sum(value >> bit & 1 for bit in range(32))


# Comparisons, and what else floats and integers have in common.

RELATIONS = {
    **scalar.RELATIONS,
    "ne": operator.ne,
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
    "u": lambda a, b: (a != a) | (b != b),
    "f": lambda a, b: np.zeros(1, bool),
    "t": lambda a, b: np.ones(1, bool),
}


def _quieting(choose):
    """Before gfx12, a signalling NaN wins over a number and comes out quiet."""

    def signalling(x):
        return np.isnan(x) & (x.view(f"u{x.itemsize}") >> np.finfo(x.dtype).nmant - 1 & 1 == 0)

    return lambda a, b: np.where(signalling(a) | signalling(b), a + b, choose(a, b))


def _comparison_rows(t):
    for name, test in RELATIONS.items():
        _row(f"cmp_{name}_{t}", f"mask = {t} {t}", test)
        _row(f"cmp_n{name}_{t}", f"mask = {t} {t}", lambda a, b, test=test: ~test(a, b))


def _extreme_rows(t, smaller, larger, suffix=""):
    def median(a, b, c):
        middle = larger(smaller(a, b), smaller(larger(a, b), c))
        return np.where((a != a) | (b != b) | (c != c), smaller(smaller(a, b), c), middle)

    _row(f"min{suffix}_{t}", f"{t} = {t} {t}", smaller)
    _row(f"max{suffix}_{t}", f"{t} = {t} {t}", larger)
    _row(f"min3{suffix}_{t}", f"{t} = {t} {t} {t}", lambda a, b, c: smaller(smaller(a, b), c))
    _row(f"max3{suffix}_{t}", f"{t} = {t} {t} {t}", lambda a, b, c: larger(larger(a, b), c))
    _row(f"minmax{suffix}_{t}", f"{t} = {t} {t} {t}", lambda a, b, c: larger(smaller(a, b), c))
    _row(f"maxmin{suffix}_{t}", f"{t} = {t} {t} {t}", lambda a, b, c: smaller(larger(a, b), c))
    _row(f"med3{suffix}_{t}", f"{t} = {t} {t} {t}", median)


# Integers.


def _bitwise_rows(n):
    u, i = f"u{n}", f"i{n}"
    for name in ("and", "or", "xor", "xnor"):
        _row(f"{name}_b{n}", f"{u} = {u} {u}", scalar.LOGIC[name])
    _row(f"mov_b{n}", f"{u} = {u}", operator.pos)
    _row(f"not_b{n}", f"{u} = {u}", operator.invert)
    _row(f"cndmask_b{n}", f"{u} = {u} {u} mask", lambda a, b, chosen: np.where(chosen, b, a))
    count = f"u{min(n, 32)}"
    _row(f"lshlrev_b{n}", f"{u} = {count} {u}", lambda by, a: a << (by % n).astype(a.dtype))
    _row(f"lshrrev_b{n}", f"{u} = {count} {u}", lambda by, a: a >> (by % n).astype(a.dtype))
    _row(f"ashrrev_i{n}", f"{i} = {count} {i}", lambda by, a: a >> by % n)


def _signed_rows(s):
    """The rows that exist both for `s` = "u" and for "i"."""
    half, word, long = f"{s}16", f"{s}32", f"{s}64"

    def product24(a, b):
        return _field(a, 0, 24, s == "i") * _field(b, 0, 24, s == "i")

    def multiply_add_long(a, b, c):
        product = (a * b).view(c.dtype)
        total = product + c
        return total, total < c if s == "u" else np.where((product < 0) == (c < 0), c, total) < 0

    def extract(a, low, width):
        field = a >> low % 32 & (1 << width % 32) - 1
        return field - (field << 1 & 1 << width % 32) if s == "i" else field

    def pack_saturated(a, b):
        limits = np.iinfo(TYPES[half])
        return a.clip(limits.min, limits.max) & 0xFFFF | b.clip(limits.min, limits.max) << 16

    for t in (half, word):
        _extreme_rows(t, np.minimum, np.maximum)
        _row(f"add_{t}", f"{t} = {t} {t}", operator.add)
        _row(f"sub_{t}", f"{t} = {t} {t}", operator.sub)
        _row(f"subrev_{t}", f"{t} = {t} {t}", lambda a, b: b - a)
        _row(f"mul_lo_{t}", f"{t} = {t} {t}", operator.mul)
    _row(f"mul_hi_{word}", f"{word} = {word} {word}", lambda a, b: a * b >> 32)
    _row(f"mul_{word}_{s}24", f"{word} = {word} {word}", product24)
    _row(f"mul_hi_{word}_{s}24", f"{word} = {word} {word}", lambda a, b: product24(a, b) >> 32)
    _row(f"mad_{word}_{s}24", f"{word} = {word} {word} {word}", lambda a, b, c: product24(a, b) + c)
    _row(f"mad_{half} mad_legacy_{half}", f"{half} = {half} {half} {half}", lambda a, b, c: a * b + c)
    _row(f"mad_{word}_{half}", f"{word} = {half} {half} {word}", lambda a, b, c: a * b + c)
    _row(f"mad_{long}_{word}", f"{long} mask = {word} {word} {long}", multiply_add_long)
    _row(f"bfe_{word}", f"{word} = {word} u32 u32", extract)
    _row(f"cvt_{word}_{half}", f"{word} = {half}", operator.pos)
    _row(f"cvt_pk_{half}_{word}", f"u32 = {word} {word}", pack_saturated)
    for n in (2, 4, 8):
        name = f"{word}_{s}{32 // n}"
        _row(f"dot{n}_{name} dot{n}c_{name}", f"{word} = u32 u32 {word}", dot(32 // n, s == "i", s == "i"))


def dot(bits, first_signed, second_signed):
    return lambda a, b, total: (
        total + sum(_field(a, n, bits, first_signed) * _field(b, n, bits, second_signed) for n in range(0, 32, bits))
    )


def _carry_rows(name, function):
    def with_carry(*operands):
        exact = function(*operands)
        return exact, exact >> 32 != 0

    _row(f"{name}_co_u32", "u32 mask = u32 u32", with_carry)
    _row(f"{name}_co_ci_u32", "u32 mask = u32 u32 mask", with_carry)


def _permute_bytes(high, low, selectors):
    both, result = high << 32 | low, 0
    for place in range(0, 32, 8):
        selector = selectors >> place & 0xFF
        sign = -(both >> 16 * (selector % 4) + 15 & 1)
        byte = np.select([selector < 8, selector < 12, selector == 12], [both >> selector % 8 * 8, sign, 0], 0xFF)
        result = result | (byte & 0xFF) << place
    return result


def _sum_of_differences(bits):
    return lambda a, b, total: total + sum(abs(_field(a, n, bits) - _field(b, n, bits)) for n in range(0, 32, bits))


def truth_table(table):
    """The bitwise function of three operands that is true for the minterms set in `table`."""
    return lambda a, b, c: sum(
        ((a ^ (n >> 2) - 1) & (b ^ (n >> 1 & 1) - 1) & (c ^ (n & 1) - 1) for n in range(8) if table >> n & 1), 0 * a
    )


def _average_bytes(a, b, c):
    return sum(_field(a, n, 8) + _field(b, n, 8) + _field(c, n, 1) >> 1 << n for n in range(0, 32, 8))


for _name, _function in {
    "add3_u32": lambda a, b, c: a + b + c,
    "add_lshl_u32": lambda a, b, c: a + b << c % 32,
    "alignbit_b32": lambda a, b, c: (a << 32 | b) >> c % 32,
    "alignbyte_b32": lambda a, b, c: (a << 32 | b) >> c % 4 * 8,
    "and_or_b32": lambda a, b, c: a & b | c,
    "bfi_b32": lambda a, b, c: a & b | ~a & c,
    "lerp_u8": _average_bytes,
    "lshl_add_u32": lambda a, b, c: (a << b % 32) + c,
    "lshl_or_b32": lambda a, b, c: a << b % 32 | c,
    "or3_b32": lambda a, b, c: a | b | c,
    "perm_b32": _permute_bytes,
    "sad_u8": _sum_of_differences(8),
    "sad_u16": _sum_of_differences(16),
    "sad_u32": _sum_of_differences(32),
    "xad_u32": lambda a, b, c: (a ^ b) + c,
    "xor3_b32": lambda a, b, c: a ^ b ^ c,
}.items():
    _row(_name, "u32 = u32 u32 u32", _function)
_carry_rows("add", lambda a, b, carry=0: a + b + carry)
_carry_rows("sub", lambda a, b, borrow=0: a - b - borrow)
_carry_rows("subrev", lambda a, b, borrow=0: b - a - borrow)
_row("lshl_add_u64", "u64 = u64 u32 u64", lambda a, b, c: (a << _unsigned(b % 8)) + c)
_row("bfm_b32", "u32 = u32 u32", lambda width, low: (1 << width % 32) - 1 << low % 32)
_row("bfrev_b32", "u32 = u32", _each_lane(scalar.reverse_bits))
_row("clz_i32_u32", "i32 = u32", _each_lane(scalar.leading_zeros))
_row("ctz_i32_b32", "i32 = u32", _each_lane(scalar.trailing_zeros))
_row("cls_i32", "i32 = i32", _each_lane(scalar.leading_signs))
_row("bcnt_u32_b32", "u32 = u32 u32", lambda a, b: _count_ones(a) + b)
_row("mbcnt_lo_u32_b32", "u32 = u32 u32 lane", lambda a, b, lane: _count_ones(a & ~(-1 << lane)) + b)
_row("mbcnt_hi_u32_b32", "u32 = u32 u32 lane", lambda a, b, lane: _count_ones(a & ~(-1 << lane) >> 32 & WORD) + b)
_row("sat_pk_u8_i16", "u16 = u32", lambda a: sum(_field(a, 2 * n, 16, True).clip(0, 255) << n for n in (0, 8)))


# Floats.


def _biased_exponent(x):
    info = np.finfo(x.dtype)
    return _field(x.view(f"i{x.itemsize}").astype(np.int64), info.nmant, info.nexp)


def _classify(x, wanted):
    info = np.finfo(x.dtype)
    rank = np.select([x == 0, abs(x) < info.tiny, np.isfinite(x)], [0, 1, 2], 3)
    quiet = x.view(f"i{x.itemsize}") >> info.nmant - 1 & 1
    return wanted >> np.select([np.isnan(x), np.signbit(x)], [quiet, 5 - rank], 6 + rank) & 1 != 0


def _fraction(x):
    return np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0)))


def _in_double(function):
    return lambda x: function(x.astype(np.float64)).astype(x.dtype)


def _sine_of_turns(x):
    turn = x - np.rint(x)
    folded = np.where(abs(turn) > 0.25, np.copysign(0.5, turn) - turn, turn)
    return np.where(x == 0, x, np.sin(2 * np.pi * folded))


def _cosine_of_turns(x):
    return np.sin(2 * np.pi * (0.25 - abs(x - np.rint(x))))


# Division is div_scale, Newton steps, div_fmas and div_fixup. The first moves extreme operands to where the steps can
# neither overflow nor underflow, and flags a quotient that it has thereby scaled, for div_fmas to scale back.
DIVISION_SCALE = {4: 64, 8: 128}


def _division_scale(value, denominator, numerator):
    info, scale = np.finfo(value.dtype), DIVISION_SCALE[value.itemsize]
    huge_quotient = _biased_exponent(numerator) - _biased_exponent(denominator) >= info.maxexp * 3 // 4
    tiny_quotient = abs(numerator / denominator) < info.tiny
    huge_denominator = abs(denominator) > 1 / info.tiny
    cases = [
        (huge_quotient, scale * (value == denominator), True),
        (abs(denominator) < info.tiny, scale, False),
        (huge_denominator & tiny_quotient, -scale * (value == denominator), True),
        (huge_denominator, -scale, False),
        (tiny_quotient, scale * (value == numerator), True),
        (_biased_exponent(numerator) <= info.nmant + 1, scale, False),
    ]
    conditions, powers, flags = zip(*cases, strict=True)
    scaled = np.ldexp(value, np.select(conditions, powers, 0))
    return np.where((numerator == 0) | (denominator == 0), np.nan, scaled), np.select(conditions, flags, False)


def _division_fma(a, b, c, scaled):
    scale = DIVISION_SCALE[a.itemsize]
    power = np.where(abs(c) >= 2, scale, -scale) * scaled
    if a.itemsize == 4:
        return np.ldexp(numerics.fma_to_odd(a, b, c), power).astype(np.float32)
    result = np.ldexp(numerics.fma(a, b, c), power)
    for lane in np.flatnonzero((power < 0) & np.isfinite(result)):  # a denormal must be rounded only once
        x, y, z = (Fraction(np.broadcast_to(operand, result.shape)[lane]) for operand in (a, b, c))
        result[lane] = (x * y + z) / 2**scale
    return result


def _division_fixup(quotient, denominator, numerator):
    info = np.finfo(quotient.dtype)
    special = ~np.isfinite(numerator) | ~np.isfinite(denominator) | (numerator == 0) | (denominator == 0)
    underflow = _biased_exponent(numerator) - _biased_exponent(denominator) < info.minexp - info.nmant - 1
    size = np.where(underflow, 0, np.where(np.isfinite(quotient), abs(quotient), np.inf))
    return np.where(
        special, numerator / denominator, np.where(np.signbit(numerator) ^ np.signbit(denominator), -size, size)
    )


@functools.cache
def _two_over_pi(bits):
    import mpmath  # slow to import, and seldom needed

    with mpmath.workprec(bits + 64):
        return int(mpmath.ldexp(2 / mpmath.pi, bits))


def _bits_of_two_over_pi(exponent, segment):
    skipped = segment % 32 * 53 + max(0, exponent - 1077)
    bits = _two_over_pi(1201) << skipped + 53 >> 1201 & (1 << 53) - 1
    return np.ldexp(float(bits), 128 * (exponent >= 1968) - 53 - skipped)


def _float_rows(n):
    t, exponent = f"f{n}", f"i{min(n, 32)}"
    unary, binary, ternary = (f"{t} =" + f" {t}" * count for count in (1, 2, 3))
    approximate = "flush" if n == 32 else "mode"
    _extreme_rows(t, _quieting(numerics.minimum), _quieting(numerics.maximum))
    _extreme_rows(t, numerics.minimum, numerics.maximum, "_num")
    _row(f"add_{t}", binary, numerics.add, rounds=True)
    _row(f"sub_{t}", binary, lambda a, b, rounding: numerics.add(a, -b, rounding), rounds=True)
    _row(f"subrev_{t}", binary, lambda a, b, rounding: numerics.add(b, -a, rounding), rounds=True)
    _row(f"mul_{t}", binary, numerics.multiply, rounds=True)
    _row(f"fma_{t} fma_legacy_{t} fmac_{t} fmaak_{t} fmamk_{t}", ternary, numerics.fma, rounds=True)
    for name, function in {"trunc": np.trunc, "ceil": np.ceil, "floor": np.floor, "rndne": np.rint}.items():
        _row(f"{name}_{t}", unary, function)
    for name, function in {"rcp": np.reciprocal, "sqrt": np.sqrt, "exp": np.exp2, "log": np.log2}.items():
        _row(f"{name}_{t}", unary, _in_double(function), denormals=approximate)
    _row(f"rsq_{t}", unary, _in_double(lambda x: 1 / np.sqrt(x)), denormals=approximate)
    _row(f"sin_{t}", unary, _in_double(_sine_of_turns))
    _row(f"cos_{t}", unary, _in_double(_cosine_of_turns))
    _row(f"fract_{t}", unary, _fraction)
    _row(f"ldexp_{t}", f"{t} = {t} {exponent}", np.ldexp)
    _row(f"frexp_mant_{t}", unary, lambda x: np.frexp(x)[0])
    _row(f"frexp_exp_{exponent}_{t}", f"{exponent} = {t}", lambda x: np.frexp(x)[1] * np.isfinite(x))
    _row(f"cmp_class_{t}", f"mask = {t} u{min(n, 32)}", _classify, denormals="accept")
    _row(f"div_scale_{t}", f"{t} mask = {t} {t} {t}", _division_scale)
    _row(f"div_fmas_{t}", f"{ternary} vcc", _division_fma, denormals="accept")
    _row(f"div_fixup_{t} div_fixup_legacy_{t}", ternary, _division_fixup)
    for integer in (f"i{min(n, 32)}", f"u{min(n, 32)}"):
        _row(f"cvt_{integer}_{t}", f"{integer} = {t}", functools.partial(numerics.to_integer, dtype=TYPES[integer]))
        _conversion_row(t, integer)


def _conversion_row(result, operand):
    def convert(value, rounding):
        return numerics.to_float(value, TYPES[result], rounding)

    _row(f"cvt_{result}_{operand}", f"{result} = {operand}", convert, rounds=True)


def _pack_halves(low, high):
    return low.view(np.uint16) | high.view(np.uint16).astype(np.int64) << 16


def _dot_halves(a, b, total):
    def half(pair, low):
        return (pair >> low).astype(np.uint16).view(np.float16).astype(np.float64)

    return (total + half(a, 0) * half(b, 0) + half(a, 16) * half(b, 16)).astype(np.float32)


for _type in TYPES:
    _comparison_rows(_type)
for _bits in (16, 32, 64):
    _bitwise_rows(_bits)
    _float_rows(_bits)
for _sign in "ui":
    _signed_rows(_sign)
for _other in ("f16", "f64"):
    _conversion_row("f32", _other)
    _conversion_row(_other, "f32")
for _byte in range(4):
    _row(f"cvt_f32_ubyte{_byte}", "f32 = u32", lambda a, low=8 * _byte: _field(a, low, 8).astype(np.float32))
_row("rcp_iflag_f32", "f32 = f32", np.reciprocal, denormals="flush")
_row("cvt_floor_i32_f32", "i32 = f32", lambda x: numerics.to_integer(x, np.int32, "down"))
_row("cvt_nearest_i32_f32", "i32 = f32", lambda x: numerics.to_integer(x + 0.5, np.int32, "down"))
_row("cvt_pk_f16_f32", "u32 = f32 f32", lambda a, b: _pack_halves(a.astype(np.float16), b.astype(np.float16)))
_row("pack_b32_f16", "u32 = f16 f16", _pack_halves)
_row(
    "cvt_pk_rtz_f16_f32",
    "u32 = f32 f32",
    lambda *x: _pack_halves(*(numerics.to_float(y, np.float16, "zero") for y in x)),
)
_row("dot2_f32_f16 dot2c_f32_f16", "f32 = u32 u32 f32", _dot_halves, denormals="flush")
_row("trig_preop_f64", "f64 = f64 u32", lambda x, n: _each_lane(_bits_of_two_over_pi, float)(_biased_exponent(x), n))
