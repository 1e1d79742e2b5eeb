"""Operators, library functions and conversions on scalars, with their meaning by the manual.

Signed sums and products go through unsigned types, and divisors are made positive, so nothing here is undefined.
"""

import functools
import operator

import numpy as np

from tests.emulators import numerics
from tests.random_programs.tree import Lanes, Operation, operation
from tests.random_programs.values import (
    BFLOAT,
    BOOL,
    DOUBLE,
    FLOAT,
    FLOATS,
    HALF,
    I8,
    I16,
    I32,
    I64,
    INTEGERS,
    SCALARS,
    U8,
    U16,
    U32,
    U64,
    VECTORS,
    Float,
    element_of,
    from_bytes,
    in_any_element,
    to_bytes,
)

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
COMPARISONS = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
ROUNDINGS = {"rn": "nearest", "rz": "zero", "ru": "up", "rd": "down"}
WHOLE_NUMBERS = {"rint": np.rint, "trunc": np.trunc, "ceil": np.ceil, "floor": np.floor}
# How each type is spelled in a name such as `__half2ushort_rz`.
SPELLINGS = {I16: "short", U16: "ushort", I32: "int", U32: "uint", I64: "ll", U64: "ull"}
SPELLINGS |= {HALF: "half", BFLOAT: "bfloat16", FLOAT: "float", DOUBLE: "double"}


def select(kind):
    def rule(machine, condition, first, second):
        known = condition.known & np.where(condition.values, first.known, second.known)
        return Lanes(np.where(condition.values, first.values, second.values), known)

    return Operation(kind, "pick({}, {}, {})", (BOOL, kind, kind), rule)


def comparisons(kind):
    for symbol, compare in COMPARISONS.items():
        yield operation(BOOL, f"({{}} {symbol} {{}})", [kind, kind], compare)


def logic():
    for symbol, function in BITWISE.items():
        yield operation(BOOL, f"bool({{}} {symbol} {{}})", [BOOL, BOOL], function)
    yield operation(BOOL, "(!{})", [BOOL], operator.invert)


def ordering(kind):
    yield operation(kind, "lesser({}, {})", [kind, kind], lambda a, b: np.where(a < b, a, b))
    yield operation(kind, "greater({}, {})", [kind, kind], lambda a, b: np.where(a > b, a, b))


# Integers.


def exactly(result, form, parameters, function):
    """An operation whose `function` takes one lane's operands as Python's integers. The result wraps."""

    def on_lanes(*operands):
        numbers = map(function, *(operand.tolist() for operand in operands))
        return np.array([int(number) % 2**64 for number in numbers], np.uint64).astype(result.dtype)

    return operation(result, f"{result.name}({form})", parameters, on_lanes)


def integer_operators(kind, dialect):
    bits, two, three = max(kind.bits, 32), [kind] * 2, [kind] * 3
    unsigned = f"u{bits}({{}})"
    for symbol, function in (ARITHMETIC | BITWISE).items():
        yield exactly(kind, f"{unsigned} {symbol} {{}}", two, function)
    yield exactly(kind, f"-{unsigned}", [kind], operator.neg)
    yield exactly(kind, "~{}", [kind], operator.invert)
    yield exactly(kind, f"{unsigned} * {{}} + {{}}", three, lambda a, b, c: a * b + c)
    yield exactly(kind, f"{unsigned} + {{}} + {{}}", [kind, kind, BOOL], lambda a, b, carry: a + b + carry)
    yield exactly(kind, f"{unsigned} - {{}} - {{}}", [kind, kind, BOOL], lambda a, b, borrow: a - b - borrow)
    yield exactly(kind, "merge({}, {}, {})", three, lambda mask, a, b: mask & a | ~mask & b)
    yield exactly(kind, "min({}, {})", two, min)
    yield exactly(kind, "max({}, {})", two, max)
    yield exactly(kind, "min(max({}, {}), {})", three, lambda a, low, high: min(max(a, low), high))

    def whole_count(count):
        return min(count, bits) if dialect == "cuda" else count % bits

    for symbol, shift in (("<<", operator.lshift), (">>", operator.rshift)):
        masked = f"{{}} {symbol} ({{}} & {kind.bits - 1})"
        yield exactly(kind, masked, two, lambda a, count, shift=shift: shift(a, count % kind.bits))
        yield exactly(kind, f"{{}} {symbol} {{}}", [kind, U32], lambda a, n, shift=shift: shift(a, whole_count(n)))

    if kind.signed:
        yield exactly(kind, "abs({})", [kind], abs)
    else:
        yield exactly(BOOL, "carries({}, {})", two, lambda a, b: a + b >= 2**kind.bits)
        yield exactly(kind, "add_clamped({}, {})", two, lambda a, b: min(a + b, 2**kind.bits - 1))
        yield exactly(kind, "sub_clamped({}, {})", two, lambda a, b: max(a - b, 0))
        yield exactly(kind, "distance({}, {})", two, lambda a, b: abs(a - b))


def divisions(kind):
    def quotient(a, b):
        return a // b if a >= 0 else -(-a // b)

    for mask in (0x7F, 2 ** (kind.bits - 1) - 1):
        divisor = f"({{}} & {mask} | 1)"
        yield exactly(kind, f"{{}} / {divisor}", [kind, kind], lambda a, b, m=mask: quotient(a, b & m | 1))
        yield exactly(
            kind, f"{{}} % {divisor}", [kind, kind], lambda a, b, m=mask: a - quotient(a, b & m | 1) * (b & m | 1)
        )


def signed_bits(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def integer_functions():
    for kind, suffix in ((U32, ""), (U64, "ll")):
        yield exactly(I32, f"__popc{suffix}({{}})", [kind], int.bit_count)
        yield exactly(I32, f"__clz{suffix}({{}})", [kind], lambda a, bits=kind.bits: bits - a.bit_length())
        yield exactly(I32, f"__ffs{suffix}({{}})", [kind], lambda a: (a & -a).bit_length())
        yield exactly(kind, f"__brev{suffix}({{}})", [kind], lambda a, bits=kind.bits: int(f"{a:0{bits}b}"[::-1], 2))
    for kind, name in ((I32, "__mulhi"), (U32, "__umulhi"), (I64, "__mul64hi"), (U64, "__umul64hi")):
        yield exactly(kind, f"{name}({{}}, {{}})", [kind, kind], lambda a, b, bits=kind.bits: a * b >> bits)
    for narrow, wide in ((I8, I16), (I16, I32), (U8, U32), (I32, I64), (U32, U64)):
        yield exactly(wide, f"{wide.name}({{}}) * {{}}", [narrow, narrow], operator.mul)
        yield exactly(wide, f"{wide.name}({{}}) - {{}}", [narrow, narrow], operator.sub)
    yield exactly(I32, "__mul24({}, {})", [I32, I32], lambda a, b: signed_bits(a, 24) * signed_bits(b, 24))
    yield exactly(U32, "__umul24({}, {})", [U32, U32], lambda a, b: a % 2**24 * (b % 2**24))
    yield exactly(U32, "__usad({}, {}, {})", [U32] * 3, lambda a, b, c: abs(a - b) + c)
    yield exactly(I32, "__rhadd({}, {})", [I32, I32], lambda a, b: a + b + 1 >> 1)
    yield exactly(U32, "__funnelshift_l({}, {}, {})", [U32] * 3, lambda a, b, n: (b << 32 | a) << n % 32 >> 32)
    yield exactly(U32, "__funnelshift_r({}, {}, {})", [U32] * 3, lambda a, b, n: (b << 32 | a) >> n % 32)
    yield exactly(U32, "__byte_perm({}, {}, {})", [U32] * 3, permute_bytes)
    yield exactly(I32, "__dp4a({}, {}, {})", [I32] * 3, lambda a, b, c: dot_bytes(a, b) + c)


def permute_bytes(low, high, selector):
    source = (high << 32 | low).to_bytes(8, "little")
    return int.from_bytes(bytes(source[selector >> 4 * index & 7] for index in range(4)), "little")


def dot_bytes(a, b):
    return sum(signed_bits(a >> shift, 8) * signed_bits(b >> shift, 8) for shift in (0, 8, 16, 24))


# Floats. Each function here also serves the vectors of its type.


def rounded(kind, function):
    """A double has over twice the digits of the other formats, so rounding + - * / or sqrt twice does no harm."""
    return lambda *operands: element_of(kind).round(function(*(each.astype(np.float64) for each in operands)))


def fused(kind, a, b, c):
    element = element_of(kind)
    return numerics.fma(a, b, c) if element is DOUBLE else element.round(numerics.fma_to_odd(a, b, c))


def opposite_zeros(a, b):
    return (a == b) & (np.signbit(a) != np.signbit(b))


def float_operators(kind):
    def doubling_overflows(a, b):
        """`a + a` is a product to the compiler, and does not overflow if it fuses with a later sum."""
        return (a == b) & np.isfinite(a) & np.isinf(rounded(kind, operator.add)(a, b))

    for symbol, function in (ARITHMETIC | {"/": operator.truediv}).items():
        traits = {"is_sum": symbol in "+-", "is_product": symbol in "*/"}
        unspecified = doubling_overflows if symbol == "+" else None
        yield operation(kind, f"({{}} {symbol} {{}})", [kind, kind], rounded(kind, function), unspecified, **traits)
    yield operation(kind, "(-{})", [kind], operator.neg)

    def fusing_matters(a, b, c):
        once, twice = fused(kind, a, b, c), rounded(kind, operator.add)(rounded(kind, operator.mul)(a, b), c)
        return (once != twice) | opposite_zeros(once, twice)

    either_way = functools.partial(fused, kind), fusing_matters
    yield operation(kind, "({} * {} + {})", [kind] * 3, *either_way, is_sum=True, is_product=True)


def call(result, name, parameters, function, unspecified=None, **traits):
    return operation(
        result, f"{name}({', '.join(['{}'] * len(parameters))})", parameters, function, unspecified, **traits
    )


def saturate(values):
    return np.where(values > 0, np.minimum(values, 1), 0)


def wide_functions(kind):
    """Those of float or double."""
    suffix, prefix = ("f", "__f") if kind is FLOAT else ("", "__d")
    for name, function in WHOLE_NUMBERS.items():
        yield call(kind, f"{name}{suffix}", [kind], function)
    for name, function in (("add", operator.add), ("sub", operator.sub), ("mul", operator.mul)):
        yield call(kind, f"{prefix}{name}_rn", [kind, kind], function)
    yield call(kind, f"fabs{suffix}", [kind], np.abs)
    yield call(kind, f"sqrt{suffix}", [kind], np.sqrt)
    yield call(kind, f"fmin{suffix}", [kind, kind], np.fmin, opposite_zeros)
    yield call(kind, f"fmax{suffix}", [kind, kind], np.fmax, opposite_zeros)
    yield call(kind, f"fma{suffix}", [kind] * 3, functools.partial(fused, kind))
    yield call(kind, f"copysign{suffix}", [kind, kind], np.copysign, lambda a, b: np.isnan(b))
    yield call(BOOL, "(bool)isnan", [kind], np.isnan)
    yield call(BOOL, "(bool)isinf", [kind], np.isinf)
    yield call(BOOL, "(bool)signbit", [kind], np.signbit, np.isnan)
    if kind is FLOAT:
        yield call(kind, "__saturatef", [kind], saturate, lambda a: (a == 0) & np.signbit(a))


def narrow_functions(kind, two=""):
    """Those of half or bfloat16. The names of their twins on pairs have a "2"."""
    for name, function in WHOLE_NUMBERS.items():
        yield call(kind, f"h{two}{name}", [kind], function)
    for name, function in (("add", operator.add), ("sub", operator.sub), ("mul", operator.mul)):
        yield call(kind, f"__h{name}{two}_rn", [kind, kind], rounded(kind, function))
    yield call(kind, f"__habs{two}", [kind], np.abs)
    yield call(kind, f"h{two}sqrt", [kind], rounded(kind, np.sqrt))
    yield call(kind, f"__hmin{two}", [kind, kind], np.fmin, opposite_zeros)
    yield call(kind, f"__hmax{two}", [kind, kind], np.fmax, opposite_zeros)
    yield call(kind, f"__hfma{two}", [kind] * 3, functools.partial(fused, kind))
    yield call(kind, f"__hfma{two}_sat", [kind] * 3, lambda a, b, c: saturate(fused(kind, a, b, c)))


# Conversions.


def conversion(result, form, source, rounding=None):
    """Without a `rounding` it is a cast."""
    if result is BOOL:
        return operation(result, form, [source], lambda values: values != 0)
    if isinstance(result, Float):
        return operation(result, form, [source], lambda values: result.round(values, rounding or "nearest"))
    if not isinstance(source, Float):
        return operation(result, form, [source], lambda values: values.astype(result.dtype))
    saturated = result
    if result.size < 4 and source.size >= 4:
        saturated = I32 if result.signed else U32

    def convert(values):
        return numerics.to_integer(values, saturated.dtype, rounding or "zero").astype(result.dtype)

    # A NaN gives 0, but on NVIDIA the top bit if either type has 64.
    return operation(result, form, [source], convert, np.isnan if 8 in (result.size, source.size) else None)


def cast(result, source):
    return conversion(result, f"{result.name}({{}})", source)


def rounding_conversions():
    pairs = [(integer, real) for integer in (I32, U32, I64, U64) for real in FLOATS]
    pairs += [(integer, real) for integer in (I16, U16) for real in (HALF, BFLOAT)]
    pairs += [(real, integer) for integer, real in pairs if (real, integer.size) != (DOUBLE, 4)]
    for result, source in [*pairs, (HALF, FLOAT), (BFLOAT, FLOAT), (FLOAT, DOUBLE)]:
        for suffix, rounding in ROUNDINGS.items():
            yield conversion(result, f"__{SPELLINGS[source]}2{SPELLINGS[result]}_{suffix}({{}})", source, rounding)


def bit_cast(result, source):
    def convert(values):
        return from_bytes(result, to_bytes(source, values))

    def involves_nan(values):
        return in_any_element(np.isnan(values)) | in_any_element(np.isnan(convert(values)))

    return operation(result, f"__builtin_bit_cast({result.name}, {{}})", [source], convert, involves_nan)


def conversions():
    yield from (cast(result, source) for result in SCALARS for source in SCALARS if result is not source)
    yield from rounding_conversions()


def bit_casts():
    kinds = [*INTEGERS, *FLOATS, *VECTORS]
    return (bit_cast(a, b) for a in kinds for b in kinds if a is not b and a.size == b.size)


def operators(dialect):
    yield from logic()
    for kind in INTEGERS:
        yield from integer_operators(kind, dialect)
    for kind in FLOATS:
        yield from float_operators(kind)
    for kind in (*INTEGERS, *FLOATS):
        yield from comparisons(kind)
        yield from ordering(kind)


def functions():
    yield from integer_functions()
    for kind in INTEGERS:
        yield from divisions(kind)
    for kind in (FLOAT, DOUBLE):
        yield from wide_functions(kind)
    for kind in (HALF, BFLOAT):
        yield from narrow_functions(kind)
