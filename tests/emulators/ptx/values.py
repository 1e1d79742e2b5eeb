"""How each PTX type's bits, held as unsigned integers, appear to NumPy.

A packed type has one column for each half, the low one first. bfloat16 and the 8-bit floats appear as
float32.
"""

import numpy as np

from tests.emulators import numerics
from tests.emulators.ptx.syntax import BITS, FloatBits

SIGNED = ("s16", "s32", "s64")
UNSIGNED = ("u16", "u32", "u64")
INTEGERS = SIGNED + UNSIGNED
UNTYPED = ("b16", "b32", "b64")
BYTES = ("b8", "u8", "s8")
HALVES = ("f16", "bf16", "f16x2", "bf16x2")
FLOATS = ("f32", "f64", "f32x2", *HALVES, "e4m3x2", "e5m2x2")
WORDS = (*INTEGERS, *UNTYPED, "f32", "f64")

STORAGE = {kind: np.dtype(bool if kind == "pred" else f"u{bits // 8}") for kind, bits in BITS.items()}
_DTYPES = {
    **STORAGE,
    **{f"s{bits}": np.dtype(f"i{bits // 8}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"f{bits // 8}") for bits in (16, 32, 64)},
}

_CODES = np.arange(127)
_MAGNITUDES = {  # of each 8-bit float's codes, up to the first NaN
    "e4m3": np.ldexp((_CODES & 7) + 8.0 * (_CODES > 7), np.maximum(_CODES >> 3, 1) - 10),
    "e5m2": (_CODES[:125] << 8).astype(np.uint16).view(np.float16).astype(float),
}


def decode(bits, kind):
    if kind.endswith("x2"):
        return decode(bits.view(STORAGE[kind[:-2]]).reshape(-1, 2), kind[:-2])
    if kind in _MAGNITUDES:
        magnitudes = np.append(_MAGNITUDES[kind], np.nan).take(bits & 127, mode="clip").astype(np.float32)
        return np.where(bits >> 7, -magnitudes, magnitudes)
    return numerics.from_bfloat16(bits) if kind == "bf16" else bits.view(_DTYPES[kind])


def encode(values, kind):
    """The bits of `values`. Integers, also Python's unbounded ones, wrap; floats round to nearest."""
    if kind.endswith("x2"):
        return encode(values, kind[:-2]).reshape(-1).view(STORAGE[kind])
    if kind in _MAGNITUDES:
        codes = np.rint(np.interp(np.abs(values), _MAGNITUDES[kind], _CODES[: len(_MAGNITUDES[kind])]))
        return np.where(np.isnan(values), 127, codes + 128 * np.signbit(values)).astype(np.uint8)
    if kind == "bf16":
        return numerics.to_bfloat16(values)
    if values.dtype == object:
        return (values & (1 << BITS[kind]) - 1).astype(STORAGE[kind])
    return values.astype(_DTYPES[kind], copy=False).view(STORAGE[kind])


def literal(number, kind):
    """The bits of a number written in the text."""
    if isinstance(number, FloatBits):
        if BITS[number.type] == BITS[kind]:
            return number.bits
        number = float(decode(np.array([number.bits], STORAGE[number.type]), number.type)[0])
    if isinstance(number, float):
        return int(encode(np.array([number]), f"f{BITS[kind]}")[0])
    return number & (1 << BITS[kind]) - 1


def exactly(function):
    """Lifts a function of Python's unbounded numbers to arrays."""
    return lambda *operands: np.frompyfunc(function, len(operands), 1)(*operands)
