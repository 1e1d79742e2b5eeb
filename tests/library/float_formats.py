"""An exact model of narrow floating-point formats: a table of each one's values, and rounding by searching it."""

import bisect
import functools
import math
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    finite: int  # how many codes, from 0 up, are finite values
    has_infinity: bool = True
    has_negative_zero: bool = True

    @property
    def sign(self):
        return 1 << (self.exponent_bits + self.fraction_bits)

    def decode(self, code):
        magnitude = code & (self.sign - 1)
        if code == self.sign and not self.has_negative_zero:
            return math.nan
        if magnitude >= self.finite:
            value = math.inf if magnitude == self.finite and self.has_infinity else math.nan
        else:
            value = _ladder(self)[magnitude]
        return -value if code & self.sign else value

    def round(self, value, mode="rn", saturate=False):
        """The value of this format that an int, float or Fraction rounds to."""
        if value != value:
            return math.nan
        negative = value < 0 or (value == 0 and math.copysign(1, value) < 0)
        ladder, magnitude = _ladder(self), abs(value)
        code = bisect.bisect_right(ladder, magnitude) - 1
        towards_zero = mode in ("rz", "ru" if negative else "rd")
        if code == self.finite:
            code -= towards_zero and magnitude != math.inf
        elif magnitude != ladder[code] and not towards_zero:
            middle = (ladder[code] + ladder[code + 1]) / 2
            code += mode != "rn" or magnitude > middle or (magnitude == middle and code % 2)
        if code == self.finite and not saturate:
            result = math.inf if self.has_infinity else math.nan
        else:
            result = ladder[min(code, self.finite - 1)]
        return -result if negative and (result or self.has_negative_zero) else result

    def boundaries(self, codes):
        """For each code, its value and the midpoint to the next."""
        ladder = _ladder(self)
        return [value for code in codes for value in (ladder[code], (ladder[code] + ladder[code + 1]) / 2)]


@functools.cache
def _ladder(form):
    """The value of each finite code, and then the one that would come next if the exponent went on."""
    unit = 1 << form.fraction_bits
    parts = (divmod(code, unit) for code in range(form.finite + 1))
    return [math.ldexp(low + unit * bool(high), max(high, 1) - form.bias - form.fraction_bits) for high, low in parts]


HALF = Format(5, 10, 15, 0x7C00)
BFLOAT16 = Format(8, 7, 127, 0x7F80)
E4M3 = Format(4, 3, 7, 0x7F, has_infinity=False)
E5M2 = Format(5, 2, 15, 0x7C)
E4M3_FNUZ = Format(4, 3, 8, 0x80, has_infinity=False, has_negative_zero=False)
E5M2_FNUZ = Format(5, 2, 16, 0x80, has_infinity=False, has_negative_zero=False)


def fused(a, b, c):
    """a * b + c, unrounded."""
    if not all(map(math.isfinite, (a, b, c))):
        return a * b + c
    return Fraction(a) * Fraction(b) + Fraction(c) or a * b + c


def to_integer(value, bits, signed, mode="rz"):
    """A saturating conversion, in which a NaN gives 0."""
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
    if value != value:
        return 0
    return {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}[mode](min(max(value, low), high))


def same(left, right):
    """Equal, with the same sign of zero, or both NaN. Tuples are compared element by element."""
    if isinstance(left, tuple):
        return all(map(same, left, right))
    return (left == right and math.copysign(1, left) == math.copysign(1, right)) or (left != left and right != right)
