"""Derives the constants and polynomials of the math library, and prints hipc/include/math/coefficients.h.

    python -m tools.math_coefficients > hipc/include/math/coefficients.h

A polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax one. Its coefficients are
rounded one by one, lowest degree first, and the rest are solved again after each, so that they make up for the
rounding. The degree is the lowest that meets the row's tolerance.
"""

import functools
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import mpmath
import numpy as np

mp = mpmath.MPContext()
mp.prec = 320
Real: TypeAlias = Any  # mpmath has no annotations

PRECISIONS = {"float": 24, "double": 53}
NODES = 96
MOST_TERMS = 32


class Fit(NamedTuple):
    """`value(t)` is to be computed as `base(t) + factor(t) * P(t)`, for t between `low` and `high`."""

    name: str
    meaning: str
    low: float
    high: float
    value: Callable[[Real], Real]
    base: Callable[[Real], Real | int]
    factor: Callable[[Real], Real | int]
    tolerances: dict[str, float]  # by type, on the relative error, in units of 2^-precision


def both(tolerance: float) -> dict[str, float]:
    return dict.fromkeys(PRECISIONS, tolerance)


def odd(name: str, label: str, function: Callable[[Real], Real], reach: float, tolerances: dict[str, float]) -> Fit:
    """The commonest shape: an odd function with a slope of 1 at 0."""
    meaning = f"{label} = x + x^3 P(x^2), for |x| <= {reach}"
    return Fit(name, meaning, 0, reach**2, over_root(function), lambda t: 1, lambda t: t, tolerances)


def over_root(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda t: function(mp.sqrt(t)) / mp.sqrt(t)


def twice_atanh_of_half(x: Real) -> Real:
    return 2 * mp.atanh(x / 2)


def flattened_erfcx(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def erfcinv_of_exponential(t: Real) -> Real:
    return mp.findroot(lambda x: mp.log(mp.erfc(x)) + mp.exp(2 * t), mp.exp(t), tol=1e-40)


def stirling_ratio(t: Real) -> Real:
    """1 + the series' sum, so that the fit's relative error is the sum's absolute error."""
    x = 1 / mp.sqrt(t)
    return 1 + mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


# fmt: off
FITS = (
    Fit("exp", "e^t = 1 + t + t^2 P(t), for |t| <= log(2) / 2", -0.3467, 0.3467,
        mp.expm1, lambda t: t, lambda t: t * t, both(0.3)),
    Fit("log", "log(1 + t) = t + t^2 P(t), for 1 + t within half an octave of 1", -0.2929, 0.4143,
        mp.log1p, lambda t: t, lambda t: t * t, {"float": 0.2}),
    Fit("log1p", "log(1 + t) = t + t^2 P(t), for -1/4 <= t <= 1/2", -0.25, 0.5,
        mp.log1p, lambda t: t, lambda t: t * t, {"float": 0.3}),
    odd("atanh", "2 atanh(x / 2)", twice_atanh_of_half, 0.3432, {"float": 2**-7, "double": 0.1}),
    Fit("long_atanh", "2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2), for |x| <= 0.3432", 0, 0.3432**2,
        over_root(twice_atanh_of_half), lambda t: 1 + t / 12, lambda t: t * t, {"double": 2**-14}),
    odd("sinh", "sinh(x)", mp.sinh, 1, both(0.6)),
    odd("tanh", "tanh(x)", mp.tanh, 0.875, both(0.3)),
    odd("sin", "sin(x)", mp.sin, 0.8, both(0.25)),
    Fit("cos", "cos(x) = 1 + x^2 P(x^2), for |x| <= 0.8", 0, 0.8**2,
        lambda t: mp.cos(mp.sqrt(t)), lambda t: 1, lambda t: t, both(0.25)),
    odd("tan", "tan(x)", mp.tan, 0.8, {"float": 1, "double": 0.25}),
    Fit("sinpi", "sin(pi x) = pi x + x^3 P(x^2), for |x| <= 1/4", 0, 1 / 16,
        over_root(mp.sinpi), lambda t: mp.pi, lambda t: t, both(0.25)),
    Fit("cospi", "cos(pi x) = 1 + x^2 P(x^2), for |x| <= 1/4", 0, 1 / 16,
        lambda t: mp.cospi(mp.sqrt(t)), lambda t: 1, lambda t: t, both(0.25)),
    odd("asin", "asin(x)", mp.asin, 0.5, both(0.25)),
    odd("atan", "atan(x)", mp.atan, 1, both(0.3)),
    Fit("erf", "erf(x) = x + x P(x^2), for |x| <= 1", 0, 1,
        over_root(mp.erf), lambda t: 1, lambda t: 1, both(0.3)),
    Fit("log_erfc", "erfc(1 + t) = 2^P(t), for 0 <= t <= 3, as closely as erf needs it", 0, 3,
        lambda t: mp.erf(1 + t),
        lambda t: mp.erf(1 + t) + mp.erfc(1 + t) * mp.log(mp.erfc(1 + t)),
        lambda t: -mp.erfc(1 + t) * mp.ln2, {"float": 0.3}),
    Fit("erfcx", "(1 + 2x) erfcx(x) = 1 + P(t), where t = (x - 3) / (x + 3) and x >= 0", -1, 1,
        flattened_erfcx, lambda t: 1, lambda t: 1, both(0.4)),
    Fit("erfinv", "erfinv(x) = x + x P(x^2), for |x| <= 3/4", 0, 9 / 16,
        over_root(mp.erfinv), lambda t: 1, lambda t: 1, {"double": 0.3}),
    Fit("erfinv_of_log", "erfinv(x) = x + x P(t), where t = -log2(1 - x^2) <= 7", 0, 7,
        lambda t: over_root(mp.erfinv)(1 - 2**-t), lambda t: 1, lambda t: 1, {"float": 0.3}),
    Fit("erfcinv", "erfcinv(y) is roughly s + P(log s), where s = sqrt(-log y) and y <= 1/4", 0.16, 3.31,
        erfcinv_of_exponential, mp.exp, lambda t: 1, {"float": 2**10, "double": 2**27}),
    Fit("stirling", "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, for x >= 8", 0, 1 / 64,
        stirling_ratio, lambda t: 1, mp.sqrt, both(2**-7)),
    Fit("lgamma_near_one", "lgamma(1 + t) = t P(t), for |t| <= 1/8", -1 / 8, 1 / 8,
        lambda t: mp.loggamma(1 + t), lambda t: 0, lambda t: t, both(0.7)),
    Fit("lgamma_near_two", "lgamma(2 + t) = t P(t), for |t| <= 1/8", -1 / 8, 1 / 8,
        lambda t: mp.loggamma(2 + t), lambda t: 0, lambda t: t, both(0.7)),
)
# fmt: on

CONSTANTS = {
    "pi": mp.pi,
    "half_pi": mp.pi / 2,
    "two_over_pi": 2 / mp.pi,
    "root_pi": mp.sqrt(mp.pi),
    "root_half": mp.sqrt(0.5),
    "ln_2": mp.ln2,
    "ln_10": mp.ln10,
    "ln_pi": mp.log(mp.pi),
    "ln_root_two_pi": mp.log(2 * mp.pi) / 2,
    "log2_e": 1 / mp.ln2,
    "log2_10": mp.ln10 / mp.ln2,
    "log10_e": 1 / mp.ln10,
    "log10_2": mp.ln2 / mp.ln10,
    "twelfth": 1 / mp.mpf(12),
    "euler": mp.euler,
}
PARTS = {"half_pi": 3, "root_pi": 1, "root_half": 1}  # two for the others


def rounded(value: Real, kind: str) -> Real:
    return mp.fadd(value, 0, prec=PRECISIONS[kind])


def literal(value: Real, kind: str) -> str:
    return str(np.float32(value)) + "f" if kind == "float" else repr(float(value))


def split(value: Real, kind: str, count: int) -> list[str]:
    """Literals whose sum is the value, each holding what the ones before it leave over."""
    head = rounded(value, kind)
    return [literal(head, kind), *split(value - head, kind, count - 1)] if count else []


def solve(moments: list[Real], projections: list[Real], kind: str) -> list[Real]:
    """Solves the normal equations, eliminating the highest degree first so that the lowest is rounded first."""
    count = len(projections)
    rows = [[projections[row], *moments[row : row + count]] for row in range(count)]
    for pivot in reversed(range(count)):
        for row in range(pivot):
            ratio = rows[row][-1] / rows[pivot][-1]
            rows[row] = [own - ratio * other for own, other in zip(rows[row][:-1], rows[pivot], strict=False)]
    coefficients: list[Real] = []
    for right, *known, diagonal in rows:
        coefficients.append(rounded((right - mp.fdot(known, coefficients)) / diagonal, kind))
    return coefficients


def horner(highest_first: list[Real], t: Real) -> Real:
    return functools.reduce(lambda total, coefficient: total * t + coefficient, highest_first)


def polynomials(fit: Fit) -> Iterator[str]:
    middle, radius = (mp.mpf(fit.high) + fit.low) / 2, (mp.mpf(fit.high) - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mp.mpf(2 * index + 1) / (2 * NODES)) for index in range(NODES)]
    samples = [(t, fit.value(t), fit.factor(t)) for t in nodes]
    wanted = [(value - fit.base(t)) / factor for t, value, factor in samples]
    weights = [abs(factor / value) for _, value, factor in samples]
    powers = [[weight**2 for weight in weights]]
    while len(powers) < 2 * MOST_TERMS:
        powers.append([power * t for power, t in zip(powers[-1], nodes, strict=True)])
    moments = [mp.fsum(row) for row in powers]
    projections = [mp.fdot(row, wanted) for row in powers[:MOST_TERMS]]

    yield f"\n// {fit.meaning}."
    for kind, tolerance in fit.tolerances.items():
        for count in range(2, MOST_TERMS):
            highest_first = solve(moments, projections[:count], kind)[::-1]
            errors = (w * abs(horner(highest_first, t) - y) for t, y, w in zip(nodes, wanted, weights, strict=True))
            if all(error * 2 ** PRECISIONS[kind] <= tolerance for error in errors):
                break
        else:
            raise ValueError(f"no {kind} polynomial for {fit.name} meets its tolerance")
        first, *rest = (literal(coefficient, kind) for coefficient in highest_first)
        yield f"{kind} {fit.name}_polynomial({kind} t) {{\n    {kind} p = {first};"
        yield from (f"    p = __hipc_fma(p, t, {coefficient});" for coefficient in rest[:-1])
        yield f"    return __hipc_fma(p, t, {rest[-1]});\n}}"


def constants() -> Iterator[str]:
    yield "\n// `name_low` is what `name` leaves over, and `name_lowest` what both do."
    for name, value in CONSTANTS.items():
        parts = zip(*(split(+value, kind, PARTS.get(name, 2)) for kind in PRECISIONS), strict=True)
        for suffix, (single, double) in zip(("", "_low", "_lowest"), parts, strict=False):
            yield f"template <class T> constexpr T {name}{suffix} = sizeof(T) == 4 ? {single} : {double};"


def fixed_point() -> Iterator[str]:
    count = 20
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = ", ".join(f"0x{bits >> 64 * index & 2**64 - 1:016x}" for index in reversed(range(count)))
    yield "\n// 2 / pi in binary. The point follows the first word."
    yield "constexpr unsigned long long two_over_pi_words[] = {"
    yield textwrap.fill(words, 120, initial_indent="    ", subsequent_indent="    ") + "\n};"
    yield f"constexpr unsigned long long quarter_pi_word = 0x{int(mp.ldexp(mp.pi, 62)):016x};"


def bessel_zeros() -> Iterator[str]:
    yield "\n// The first three zeros of J0, J1, Y0 and Y1: where each lies, in two parts, and the slope there."
    yield "constexpr double bessel_zeros[12][3] = {"
    for function, find in ((mp.besselj, mp.besseljzero), (mp.bessely, mp.besselyzero)):
        for order in (0, 1):
            for index in (1, 2, 3):
                with mp.workprec(128):
                    zero = find(order, index)
                    row = [*split(zero, "double", 2), literal(-function(order + 1, zero), "double")]
                yield f"    {{{', '.join(row)}}},"
    yield "};"


def header() -> str:
    lines = [
        "// The constants and polynomials of the math library. Written by tools/math_coefficients.py: do not edit.",
        "#pragma once\n\nnamespace __hipc::math {",
        *constants(),
        *fixed_point(),
        *bessel_zeros(),
        *(line for fit in FITS for line in polynomials(fit)),
        "\n}  // namespace __hipc::math\n",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    print(header(), end="")
