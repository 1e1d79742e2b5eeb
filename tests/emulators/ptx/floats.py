"""Floating-point arithmetic, and the comparisons and conversions of all types.

An `.approx` instruction gives the correctly rounded result, so the hardware's error in it is not modelled.
"""

import operator

import numpy as np

from tests.emulators import EmulatorError, numerics
from tests.emulators.ptx import values
from tests.emulators.ptx.decoder import Opcodes
from tests.emulators.ptx.syntax import BITS
from tests.emulators.ptx.values import FLOATS

OPCODES = Opcodes()  # for any type
FLOAT_OPCODES = Opcodes()  # where the type is a floating one; the same opcode may mean something else for integers

_ROUNDINGS = {"rn": "nearest", "rz": "zero", "rm": "down", "rp": "up"}
_ROUNDED = {  # the number of operands, and the function
    "add": (2, numerics.add),
    "sub": (2, lambda a, b, rounding: numerics.add(a, -b, rounding)),
    "mul": (2, numerics.multiply),
    "fma": (3, numerics.fma),
    "mad": (3, numerics.fma),
    "div": (2, numerics.divide),
    "rcp": (1, lambda a, rounding: numerics.divide(np.ones_like(a), a, rounding)),
    "sqrt": (1, numerics.sqrt),
}
_APPROXIMATE = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "ex2": np.exp2,
    "lg2": np.log2,
}
_ORDERED = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
_COMPARISONS = {
    **_ORDERED,
    **{f"{name}u": lambda a, b, test=test: test(a, b) | (a != a) | (b != b) for name, test in _ORDERED.items()},
    "lo": operator.lt,
    "ls": operator.le,
    "hi": operator.gt,
    "hs": operator.ge,
    "neu": operator.ne,
    "ne": lambda a, b: (a < b) | (a > b),
    "num": lambda a, b: (a == a) & (b == b),
    "nan": lambda a, b: (a != a) | (b != b),
}
_CLASSES = {
    "finite": np.isfinite,
    "infinite": np.isinf,
    "number": lambda a: a == a,
    "notanumber": np.isnan,
    "normal": lambda a: np.isfinite(a) & (numerics.flush(a) == a),  # zero counts as normal
    "subnormal": lambda a: np.isfinite(a) & (numerics.flush(a) != a),
}
_LARGEST = {"e4m3": 448.0, "e5m2": 57344.0, "f16": 65504.0, "bf16": float.fromhex("0x1.fep127")}


def _finish(decoder, function, kind, flushes_operands=True, flushes_result=True):
    """Adds to `function`, whose result is a `kind`, the modifiers .ftz, .sat and .relu, and the hardware's one NaN."""
    flush, saturate, rectify = decoder.accept("ftz"), decoder.accept("sat"), decoder.accept("relu")

    def finished(*operands):
        result = function(*(map(numerics.flush, operands) if flush and flushes_operands else operands))
        if flush and flushes_result:
            result = numerics.flush(result)
        if saturate:
            result = np.where(result > 0, np.minimum(result, 1), 0)
        if rectify:
            result = np.where(result <= 0, 0, result)
        if kind != "f64" and (invalid := np.isnan(result)).any():
            quiet = np.array(np.iinfo(f"i{result.itemsize}").max, f"i{result.itemsize}").view(result.dtype)
            result = np.where(invalid, quiet, result)
        return result

    return finished


def _arithmetic(decoder, function, count):
    kind = decoder.expect(*FLOATS)
    return decoder.pure(_finish(decoder, function, kind), *[kind] * (count + 1))


@FLOAT_OPCODES(*{*_ROUNDED, *_APPROXIMATE})
def arithmetic(decoder):
    if decoder.opcode == "div" and (precision := decoder.accept("approx", "full")):
        return _arithmetic(decoder, np.divide if precision == "full" else _divide_approximately, 2)
    if decoder.opcode in _APPROXIMATE and (decoder.opcode not in _ROUNDED or "approx" in decoder.modifiers):
        decoder.expect("approx")
        function = _APPROXIMATE[decoder.opcode]
        if {"ftz", "f64"} <= set(decoder.modifiers):
            return _arithmetic(decoder, lambda a: _upper_word(function(_upper_word(a))), 1)
        return _arithmetic(decoder, lambda a: function(a.astype(np.float64)).astype(a.dtype), 1)
    count, function = _ROUNDED[decoder.opcode]
    if "f64" in decoder.modifiers:
        decoder.accept("ftz")  # an H200 keeps the subnormal operands and results of `rcp.rn.ftz.f64`
    roundings = ["rn"] if set(values.HALVES) & set(decoder.modifiers) else _ROUNDINGS
    choose = decoder.accept if decoder.opcode in ("add", "sub", "mul") else decoder.expect
    rounding = _ROUNDINGS[choose(*roundings) or "rn"]
    if count == 3 and {"bf16", "bf16x2"} & set(decoder.modifiers):
        return _arithmetic(decoder, numerics.fma_to_odd, count)
    return _arithmetic(decoder, lambda *operands: function(*operands, rounding), count)


def _divide_approximately(a, b):
    """The hardware multiplies by a reciprocal, which is flushed to zero for a huge divisor."""
    return np.where(np.abs(b) > 2.0**126, a * np.copysign(np.zeros_like(b), b), a / b)


def _upper_word(a):
    """The hardware's double-precision estimates read and write only these bits."""
    return np.where(np.isnan(a), a, (a.view(np.uint64) >> 32 << 32).view(np.float64))


@FLOAT_OPCODES("abs", "neg")
def sign(decoder):
    # What becomes of a NaN is unspecified, but compilers count on its other bits being kept.
    change, kind = np.abs if decoder.opcode == "abs" else np.negative, decoder.expect(*FLOATS)
    return decoder.pure((lambda a: change(numerics.flush(a))) if decoder.accept("ftz") else change, kind, kind)


@FLOAT_OPCODES("copysign")
def copy_sign(decoder):
    return decoder.pure(lambda sign, magnitude: np.copysign(magnitude, sign), *[decoder.expect("f32", "f64")] * 3)


@FLOAT_OPCODES("min", "max")
def extreme(decoder):
    choose = plain = numerics.minimum if decoder.opcode == "min" else numerics.maximum
    if decoder.accept("xorsign") and decoder.expect("abs"):

        def choose(a, b):
            size = plain(abs(a), abs(b))
            return np.where(np.signbit(a) != np.signbit(b), -size, size)

    if decoder.accept("NaN"):
        return _arithmetic(decoder, lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, choose(a, b)), 2)
    return _arithmetic(decoder, choose, 2)


@FLOAT_OPCODES("testp")
def classify(decoder):
    return decoder.pure(_CLASSES[decoder.expect(*_CLASSES)], "pred", decoder.expect("f32", "f64"))


@OPCODES("set", "setp")
def compare(decoder):
    test = _COMPARISONS[decoder.expect(*_COMPARISONS)]
    prepare = numerics.flush if decoder.accept("ftz") else np.asarray
    result = decoder.expect(*values.WORDS, *values.HALVES) if decoder.opcode == "set" else "pred"
    kind = decoder.expect(*values.WORDS, *values.HALVES)
    packed = kind.endswith("x2")
    if packed and result in values.INTEGERS:
        result = "u16x2"
    writers = [decoder.writer(result, name) for name in decoder.elements()]
    read_left, read_right = decoder.reader(kind), decoder.reader(kind)
    logic = decoder.accept("and", "or", "xor")
    read_other = logic and decoder.reader("pred")

    def execute(threads):
        outcome = test(prepare(read_left(threads)), prepare(read_right(threads)))
        outcomes = outcome.T if packed else np.array([outcome, ~outcome])
        if logic:
            outcomes = getattr(np, f"logical_{logic}")(outcomes, read_other(threads))
        if result != "pred":
            outcomes = [np.where(outcomes.T if packed else outcomes[0], 1.0 if result in FLOATS else -1, 0).copy()]
        for write, outcome in zip(writers, outcomes, strict=False):
            write(threads, outcome)

    return execute


@OPCODES("cvt")
def convert(decoder):
    if decoder.accept("pack"):
        return _pack(decoder)
    kinds = (*values.INTEGERS, "u8", "s8", *FLOATS)
    result, source = decoder.expect(*kinds), decoder.expect(*kinds)
    if result not in FLOATS:
        return decoder.pure(_to_integer(decoder, result, source), result, source)
    element = result.removesuffix("x2")
    function = _finish(decoder, _to_float(decoder, element, source), element, source == "f32", element == "f32")
    if element == result or source.endswith("x2"):
        return decoder.pure(function, result, source)
    return decoder.pure(lambda high, low: function(np.stack([low, high], 1)), result, source, source)


def _pack(decoder):
    kind = decoder.expect("u8", "s8", "u16", "s16")
    bits, rest = BITS[kind], [decoder.expect("b32")] if BITS[kind] == 8 else []
    least = -(2 ** (bits - 1)) if kind[0] == "s" else 0

    def function(a, b, c=0):
        high, low = (min(max(each, least), least + 2**bits - 1) % 2**bits for each in (a, b))
        return (c << bits | high) << bits | low

    decoder.expect("sat")
    return decoder.pure(values.exactly(function), "b32", decoder.expect("s32"), "s32", *rest)


def _integral_rounding(decoder):
    modifier = decoder.accept(*(f"{name}i" for name in _ROUNDINGS))
    return modifier and _ROUNDINGS[modifier[:-1]]


def _to_integer(decoder, result, source):
    limits = np.iinfo(f"{'i' if result[0] == 's' else 'u'}{BITS[result] // 8}")
    saturate = decoder.accept("sat")
    if source not in FLOATS:
        return values.exactly(lambda a: min(max(a, limits.min), limits.max)) if saturate else np.asarray
    if not (rounding := _integral_rounding(decoder)):
        raise EmulatorError("a conversion to an integer needs a rounding")
    prepare = numerics.flush if decoder.accept("ftz") else np.asarray
    # NaN gives 0, unless either type has 64 bits: then only the top bit is set.
    invalid = np.array((64 in (BITS[source], BITS[result])) << limits.bits - 1, np.uint64).astype(limits.dtype)
    return lambda a: np.where(np.isnan(a), invalid, numerics.to_integer(prepare(a), limits.dtype, rounding))


def _to_float(decoder, result, source):
    if integral := source == result and _integral_rounding(decoder):
        return numerics.INTEGRAL[integral]
    exact = source in FLOATS and BITS[source] <= BITS[result]
    rounding = _ROUNDINGS[(decoder.accept if exact else decoder.expect)(*_ROUNDINGS) or "rn"]
    largest = result in _LARGEST and decoder.accept("satfinite") and _LARGEST[result]

    def function(a):
        a = np.clip(a, -largest, largest) if largest else a
        if BITS[result] == 8:  # rounded as it is written
            return a
        if result == "bf16":
            return numerics.from_bfloat16(numerics.to_bfloat16(a, rounding))
        return numerics.to_float(a, np.dtype(f"f{BITS[result] // 8}"), rounding)

    return function
