"""The IEEE 754 operations that NumPy lacks: fused multiply-add, directed rounding and saturating conversion.

Operands are arrays of one floating type, and broadcast. A rounding is "nearest", "zero", "down" or "up". Callers
silence NumPy's warnings with `np.errstate`.
"""

import ctypes
import ctypes.util
import math
import operator
from fractions import Fraction

import numpy as np

INTEGRAL = {"nearest": np.rint, "zero": np.trunc, "down": np.floor, "up": np.ceil}

_libm_fma = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(("fma", ctypes.CDLL(ctypes.util.find_library("m"))))
_fma_double = np.frompyfunc(_libm_fma, 3, 1)


def add(a, b, rounding="nearest"):
    return fma(a, np.ones_like(a), b, rounding) if rounding != "nearest" else a + b


def multiply(a, b, rounding="nearest"):
    return _direct(a * b, rounding, _error_of(operator.mul), a, b)


def divide(a, b, rounding="nearest"):
    return np.where(b == 0, a / b, _direct(a / b, rounding, _error_of(operator.truediv), a, np.where(b == 0, 1, b)))


def sqrt(a, rounding="nearest"):
    return _direct(np.sqrt(a), rounding, lambda root, square: square - root * root, a)


def fma(a, b, c, rounding="nearest"):
    """a * b + c, rounded once."""
    if a.dtype == np.float64:
        nearest = np.asarray(_fma_double(a, b, c), np.float64)
    else:
        nearest = fma_to_odd(a, b, c).astype(a.dtype)
    result = _direct(nearest, rounding, _error_of(lambda a, b, c: a * b + c), a, b, c)
    if rounding == "down":  # where terms cancel exactly, this mode alone gives -0
        result = np.where((result == 0) & ((np.signbit(a) ^ np.signbit(b)) | np.signbit(c)), -0.0, result)
        return np.where((result == 0) & (fma(a, b, c, "up") > 0), 0.0, result)
    return result


def fma_to_odd(a, b, c):
    """a * b + c of operands narrower than double, as a double that narrows just as the exact sum would."""
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    share = total - product
    error = (product - (total - share)) + (addend - share)
    inexact_and_even = (np.abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(inexact_and_even, np.nextafter(total, np.copysign(np.inf, error)), total)


def to_float(values, dtype, rounding="nearest"):
    """Converts integers or floats to the floating type `dtype`."""
    return _direct(values.astype(dtype), rounding, _error_of(operator.pos), values)


def to_integer(values, dtype, rounding="zero"):
    """Converts floats to the integer type `dtype`, saturating. NaN gives 0."""
    limits = np.iinfo(dtype)
    whole = INTEGRAL[rounding](values.astype(np.float64))
    too_large = whole >= float(limits.max + 1)
    in_range = np.where(np.isnan(whole) | too_large, 0, np.maximum(whole, float(limits.min)))
    return np.where(too_large, np.array(limits.max, dtype), in_range.astype(dtype))


def to_bfloat16(values, rounding="nearest"):
    """The bits, as uint16, of integers or floats converted to bfloat16."""
    below, above = to_float(values, np.float32, "down"), to_float(values, np.float32, "up")
    bits = np.where(below.view(np.uint32) & 1, below, above).view(np.uint32)  # to odd, so that rounding twice is safe
    negative = bits >> 31
    bias = {"nearest": 0x7FFF + (bits >> 16 & 1), "zero": 0, "down": negative * 0xFFFF, "up": (1 - negative) * 0xFFFF}
    return np.where(np.isnan(below), 0x7FFF, (bits + bias[rounding]) >> 16).astype(np.uint16)


def from_bfloat16(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


def flush(values):
    """Replaces each denormal with the zero of its sign."""
    return np.where(np.abs(values) < np.finfo(values.dtype).tiny, np.copysign(np.zeros_like(values), values), values)


def minimum(a, b):
    """The smaller, where -0 is below +0. Of a number and a NaN it is the number."""
    return np.where(np.isnan(b) | (a < b) | ((a == b) & np.signbit(a)), a, b)


def maximum(a, b):
    return np.where(np.isnan(b) | (a > b) | ((a == b) & np.signbit(b)), a, b)


def _error_of(exact):
    return lambda rounded, *operands: exact(*operands) - rounded


def _direct(nearest, rounding, error, *operands):
    """Moves each result, rounded to nearest, one step where `error`, given exact numbers, shows the wrong side."""
    if rounding == "nearest":
        return nearest

    def sign_of_error(rounded, *values):
        if math.isnan(rounded) or not all(map(math.isfinite, values)):
            return 0
        excess = -rounded if math.isinf(rounded) else error(Fraction(rounded), *map(Fraction, values))
        return (excess > 0) - (excess < 0)

    sign = np.asarray(np.frompyfunc(sign_of_error, 1 + len(operands), 1)(nearest, *operands), np.int8)
    wanted = {"up": 1, "down": -1, "zero": np.where(np.signbit(nearest), 1, -1)}[rounding]
    return np.where(sign == wanted, np.nextafter(nearest, np.copysign(np.inf, sign).astype(nearest.dtype)), nearest)
