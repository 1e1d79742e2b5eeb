"""The inexact math functions, their bounds, and the measurement of their errors against mpmath.

    python -m tests.library.math_accuracy [--samples N] [--device NAME]

prints the table of docs/math.md.
"""

import argparse
import ctypes
import functools
import math
from collections.abc import Callable
from math import inf, nan
from statistics import NormalDist
from typing import NamedTuple

import mpmath
import numpy as np

from tests.devices import DEVICES
from tests.library.math_harness import DTYPES, FLOATS, LIBM, Case, by_pattern, edges, evaluate, grid, spellings

mp = mpmath.MPContext()
mp.prec = 96


class Function(NamedTuple):
    name: str
    bounds: tuple[int, int]  # for float and double, in ULPs from the correctly rounded result
    exact: Callable
    usual: tuple[float, float]  # where most samples lie
    domain: tuple[float, float] = (-inf, inf)  # where the rest do
    family: str = "c99"
    special: list | None = None  # arguments and their results; by default, the host's libm is asked about every edge
    arguments: str = "x"
    absolute: bool = False  # whether the error of a result below 1 counts in ULPs of 1
    note: str = ""


def erfcx(x):
    if x > 1e6:
        return (1 - 1 / (2 * x**2) + 3 / (4 * x**4)) / (x * mp.sqrt(mp.pi))
    with mp.extraprec(48):
        return mp.exp(x * x) * mp.erfc(x)


def erfcinv(y):
    """Newton's method from the standard library's quantile, which is many times faster than mpmath's erfinv."""
    if y > 1:
        return -erfcinv(2 - y)
    x = mp.mpf(NormalDist().inv_cdf(max(float(y / 2), 5e-324))) / -mp.sqrt(2)
    while True:
        tail = mp.erfc(x)
        step = mp.log(tail / y) * tail * mp.exp(x * x) * mp.sqrt(mp.pi) / 2
        x += step
        if abs(step) < 1e-14:
            return x


def erfinv(x):
    return mp.sqrt(mp.pi) / 2 * (x + mp.pi / 12 * x**3) if abs(x) < 1e-6 else mp.sign(x) * erfcinv(1 - abs(x))


def sinpi(x):
    return mp.sinpi(x) or math.copysign(0, x)


def cbrt(x):
    return mp.sign(x) * mp.cbrt(abs(x))


def lgamma(x):
    return mp.loggamma(x).real if x > 0 or x % 1 else mp.inf


def tgamma(x):
    return mp.gamma(x) if x > 0 or x % 1 else mp.nan


def length(*coordinates):
    return mp.norm(coordinates)


def inverse_length(*coordinates):
    return 1 / mp.norm(coordinates)


def table(*pairs):
    """Special values. A dict could not tell the two zeros apart."""
    return [(x if isinstance(x, tuple) else (x,), result) for x, result in pairs]


def vector_rows(name, bounds, inverse_bounds, arguments, count):
    ones = (1.0,) * (count - 2)
    special = [((nan, -inf, *ones), inf), ((nan, 0.0, *ones), nan), ((-0.0,) * count, 0.0)]
    inverted = [(x, {inf: 0.0, 0.0: inf}.get(result, nan)) for x, result in special]
    yield Function(name, bounds, length, (-9, 9), family="suffixed", special=special, arguments=arguments)
    yield Function("r" + name, inverse_bounds, inverse_length, (-9, 9), family="suffixed", special=inverted,
                   arguments=arguments)  # fmt: skip


def bessel_rows(letter, exact, low):
    for order in (0, 1):
        name, function = f"{letter}{order}", functools.partial(exact, order)
        near = table((0.0, -inf if letter == "y" else 1.0 - order), (inf, 0.0), (nan, nan))
        near += table((-1.0, nan)) if letter == "y" else table((-0.0, -0.0 if order else 1.0))
        # The numbers nearest the first zeros.
        find = mp.besselyzero if letter == "y" else mp.besseljzero
        near += [((float(find(order, index)),), None) for index in (1, 2)]
        yield Function(name, (9, 7), function, (0, 8), (low, 8), "cuda", near, note="below 8")
        yield Function(name, (2, 2), function, (8, 60), (8, inf), "cuda", [], absolute=True, note="from 8 on")


POSITIVE, UNIT = (0, inf), (-1, 1)
OVERFLOW = (-750, 750)
# The numbers of each type that come closest to a multiple of pi / 2.
HARD_ANGLES = [((x,), None) for x in (16367173 * 2.0**72, 6381956970095103 * 2.0**797, 1e30, 65536.0, 2.0**30)]

# fmt: off
FUNCTIONS = (
    Function("exp", (2, 1), mp.exp, (-105, 90), OVERFLOW),
    Function("exp2", (2, 1), lambda x: 2**x, (-151, 129), (-1080, 1080)),
    Function("exp10", (2, 1), lambda x: 10**x, (-46, 39), (-330, 330), "cuda"),
    Function("expm1", (1, 1), mp.expm1, (-3, 3), OVERFLOW),
    Function("log", (1, 1), mp.log, (0.25, 4), POSITIVE),
    Function("log2", (1, 1), lambda x: mp.log(x, 2), (0.25, 4), POSITIVE),
    Function("log10", (2, 1), mp.log10, (0.25, 4), POSITIVE),
    Function("log1p", (1, 1), mp.log1p, (-1, 3), (-1, inf)),
    Function("pow", (4, 2), mp.power, (0, 9), POSITIVE, arguments="x, y"),
    Function("sinh", (3, 2), mp.sinh, (-4, 4), OVERFLOW),
    Function("cosh", (2, 1), mp.cosh, (-4, 4), OVERFLOW),
    Function("tanh", (2, 1), mp.tanh, (-3, 3), OVERFLOW),
    Function("asinh", (3, 3), mp.asinh, (-3, 3)),
    Function("acosh", (4, 3), mp.acosh, (1, 3), (1, inf)),
    Function("atanh", (3, 2), mp.atanh, UNIT, UNIT),
    Function("sin", (2, 2), mp.sin, (-50, 50)),
    Function("cos", (2, 2), mp.cos, (-50, 50)),
    Function("tan", (4, 2), mp.tan, (-50, 50)),
    Function("sinpi", (1, 2), sinpi, (-4, 4), (-1e6, 1e6), "cuda",
             table((0.0, 0.0), (-0.0, -0.0), (1, 0.0), (-3, -0.0), (-1e30, -0.0), (2**23 + 1, 0.0), (inf, nan))),
    Function("cospi", (1, 2), mp.cospi, (-4, 4), (-1e6, 1e6), "cuda",
             table((-0.0, 1), (0.5, 0.0), (-1.5, 0.0), (1e30, 1), (2**23 + 1, -1), (inf, nan), (nan, nan))),
    Function("asin", (2, 2), mp.asin, UNIT, UNIT),
    Function("acos", (2, 2), mp.acos, UNIT, UNIT),
    Function("atan", (2, 2), mp.atan, (-4, 4)),
    Function("atan2", (3, 2), mp.atan2, (-4, 4), arguments="x, y"),
    Function("rsqrt", (2, 1), lambda x: 1 / mp.sqrt(x), (0, 9), POSITIVE, "cuda",
             table((0.0, inf), (-0.0, -inf), (-1, nan), (-1e-45, nan), (inf, 0.0), (-inf, nan), (nan, nan))),
    Function("cbrt", (1, 1), cbrt, (-9, 9)),
    Function("rcbrt", (1, 1), lambda x: 1 / cbrt(x), (-9, 9), family="cuda",
             special=table((0.0, inf), (-0.0, -inf), (inf, 0.0), (-inf, -0.0), (nan, nan))),
    Function("hypot", (3, 2), length, (-9, 9), arguments="x, y"),
    Function("rhypot", (2, 1), inverse_length, (-9, 9), family="suffixed and ocml", arguments="x, y",
             special=table(((nan, -inf), 0.0), ((0.0, -0.0), inf), ((nan, 0.0), nan))),
    *vector_rows("norm3d", (3, 2), (2, 1), "x, y, z", 3),
    *vector_rows("norm4d", (3, 2), (2, 1), "x, y, z, w", 4),
    Function("erf", (2, 2), mp.erf, (-4, 4), (-30, 30)),
    Function("erfc", (4, 5), mp.erfc, (-3, 11), (-30, 30)),
    Function("erfcx", (4, 4), erfcx, (-10, 30), (-27, inf), "cuda",
             table((0.0, 1), (inf, 0.0), (-inf, inf), (-1e30, inf), (nan, nan))),
    Function("erfinv", (2, 5), erfinv, UNIT, UNIT, "cuda",
             table((0.0, 0.0), (-0.0, -0.0), (1, inf), (-1, -inf), (1.5, nan), (-inf, nan), (nan, nan))),
    Function("erfcinv", (4, 6), erfcinv, (0, 2), (0, 2), "cuda",
             table((0.0, inf), (1, 0.0), (2, -inf), (-1, nan), (3, nan), (nan, nan))),
    Function("normcdf", (5, 5), mp.ncdf, (-15, 5), (-40, 40), "overloaded",
             table((0.0, 0.5), (inf, 1), (-inf, 0.0), (-1e30, 0.0), (nan, nan))),
    Function("normcdfinv", (5, 8), lambda p: -mp.sqrt(2) * erfcinv(2 * p), (0, 1), (0, 1), "overloaded",
             table((0.0, -inf), (0.5, 0.0), (1, inf), (-1, nan), (2, nan), (nan, nan))),
    Function("lgamma", (6, 4), lgamma, (-2.26, 12), (-2.26, inf), note="above -2.26"),
    Function("lgamma", (6, 4), lgamma, (-99, -23.1), (-1e17, -23.1), special=[], note="below -23.1"),
    Function("lgamma", (2, 2), lgamma, (-5, -2.26), (-23.1, -2.26), special=[], absolute=True, note="in between"),
    Function("tgamma", (5, 10), tgamma, (-42, 36), (-185, 172)),
    *bessel_rows("j", mp.besselj, -8),
    *bessel_rows("y", mp.bessely, 0),
    Function("cyl_bessel_i0", (6, 6), functools.partial(mp.besseli, 0), (-40, 40), OVERFLOW, "overloaded",
             table((0.0, 1), (-inf, inf), (1e30, inf), (nan, nan))),
    Function("cyl_bessel_i1", (6, 6), functools.partial(mp.besseli, 1), (-40, 40), OVERFLOW, "overloaded",
             table((-0.0, -0.0), (-inf, -inf), (1e30, inf), (nan, nan))),
)
# fmt: on

OTHER_OCML_NAMES = {"normcdf": "ncdf", "normcdfinv": "ncdfinv", "cyl_bessel_i0": "i0", "cyl_bessel_i1": "i1"}


class Reference(NamedTuple):
    """Inputs, the correctly rounded results, their ULPs, and how many of those the exact results lie beyond them."""

    inputs: tuple[np.ndarray, ...]
    nearest: np.ndarray
    ulp: np.ndarray
    excess: np.ndarray

    @classmethod
    def of(cls, kind, inputs, exact_results, absolute=False):
        limits = np.finfo(DTYPES[kind])
        least = 0 if absolute else limits.minexp
        rows = []
        for exact in exact_results:
            if exact == 0 or not mp.isfinite(exact):
                rows.append((float(exact), 2.0 ** (least - limits.nmant), 0))
                continue
            exponent = min(max(mp.frexp(exact)[1] - 1, least), limits.maxexp - 1) - limits.nmant
            steps = mp.ldexp(exact, -exponent)
            nearest = math.copysign(float(mp.ldexp(mp.nint(steps), exponent)), mp.sign(exact))
            rows.append((nearest, math.ldexp(1, exponent), float(steps - mp.nint(steps))))
        nearest, ulp, excess = np.array(rows).T
        with np.errstate(over="ignore"):
            return cls(inputs, nearest.astype(limits.dtype), ulp, excess)

    def errors(self, got):
        """In ULPs from the exact results. A wrong infinity, NaN or sign of zero is infinitely wrong."""
        with np.errstate(all="ignore"):
            errors = np.abs((got.astype(float) - self.nearest) / self.ulp - self.excess)
        errors[(got == 0) & (self.nearest == 0) & (np.signbit(got) != np.signbit(self.nearest))] = inf
        errors[np.isnan(errors)] = inf
        errors[(np.isnan(got) & np.isnan(self.nearest)) | (np.isinf(got) & (got == self.nearest))] = 0
        return errors


def draw(generator, function, kind, count):
    """Half from the usual range, and the rest from every octave of the domain, evenly over it, and close to 1."""
    largest = float(np.finfo(DTYPES[kind]).max)
    low, high = np.clip(function.domain, -largest / 2, largest / 2)
    eighth = -(-count // 8)
    signs = generator.choice([-1, 1], (2, eighth))
    drawn = np.concatenate([
        generator.uniform(*function.usual, 4 * eighth),
        by_pattern(generator, kind, *function.domain, 2 * eighth),
        generator.uniform(low, high, eighth),
        signs[0] * (1 + signs[1] * 2 ** generator.uniform(-np.finfo(DTYPES[kind]).nmant, 0, eighth)),
    ]).astype(DTYPES[kind])  # fmt: skip
    inside = (drawn > function.domain[0]) & (drawn < function.domain[1]) & (drawn != 0)
    return np.where(inside, drawn, DTYPES[kind](0.3 * function.usual[0] + 0.7 * function.usual[1]))


def special_values(function, kind, arity):
    """Pairs of arguments and results, where None leaves the result to mpmath."""
    if function.special is not None:
        return function.special
    host = ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((function.name, LIBM))
    values = [(x, host(*x)) for x in zip(*grid(*[edges(kind).tolist()] * arity), strict=True)]
    # The host's libm may itself be a few ULPs out, so it only says where the limits and the poles are.
    ordinary = [math.isfinite(y) and y != 0 and all(0 < abs(part) < 1e3 for part in x) for x, y in values]
    values = [(x, None if usual else y) for (x, y), usual in zip(values, ordinary, strict=True)]
    if function.name in ("sin", "cos", "tan"):
        values += [angle for angle in HARD_ANGLES if angle[0][0] < float(np.finfo(DTYPES[kind]).max)]
    return values


@functools.cache
def reference(index, kind, count):
    function = FUNCTIONS[index]
    generator = np.random.default_rng(index)
    columns = [draw(generator, function, kind, count) for _ in function.arguments.split(",")]
    if function.name == "pow":  # exponents that spread the results over the whole range
        reach = math.log(np.finfo(DTYPES[kind]).max) * 1.2
        logarithms = np.log(columns[0].astype(float))
        columns[1] = generator.uniform(-reach, reach, len(logarithms)) / np.where(logarithms, logarithms, 1)
    special = special_values(function, kind, len(columns))
    rows = np.array([*(x for x, _ in special), *zip(*columns, strict=True)], DTYPES[kind])
    known = [result for _, result in special] + [None] * len(columns[0])
    exact = (
        function.exact(*map(mp.mpf, row)) if result is None else result
        for row, result in zip(rows.tolist(), known, strict=True)
    )
    return Reference.of(kind, tuple(rows.T), exact, function.absolute)


def expressions(function, kind):
    names = spellings(function.name, kind, function.family)
    if function.name in OTHER_OCML_NAMES:
        names.append(spellings(OTHER_OCML_NAMES[function.name], kind, "cuda")[-1])
    return [f"{name}({function.arguments})" for name in names]


def measure(device, kind, count, every_spelling=False):
    """For each function: its largest error, and the call that has it."""
    references = [reference(index, kind, count) for index in range(len(FUNCTIONS))]
    cases = [
        Case(kind, expressions(function, kind)[: None if every_spelling else 1], (kind,) * len(inputs), inputs)
        for function, (inputs, *_) in zip(FUNCTIONS, references, strict=True)
    ]
    for case, wanted, rows in zip(cases, references, evaluate(device, cases), strict=True):
        errors = np.array([wanted.errors(row) for row in rows])
        row, column = np.unravel_index(errors.argmax(), errors.shape)
        inputs = [str(values[column]) for values in case.inputs]
        yield errors.max(), f"{case.expressions[row]} of {inputs} is {rows[row, column]}, not {wanted.nearest[column]}"


def main():
    parser = argparse.ArgumentParser(description="Prints the largest error of each math function, as Markdown.")
    parser.add_argument("--samples", type=int, default=4000)
    parser.add_argument("--device", choices=DEVICES, default="cpu32")
    options = parser.parse_args()
    single, double = (measure(DEVICES[options.device], kind, options.samples) for kind in FLOATS)
    print("| Function | float | Bound | double | Bound |\n|---|--:|--:|--:|--:|")
    for function, (first, _), (second, _) in zip(FUNCTIONS, single, double, strict=True):
        label = f"`{function.name}` {function.note}{' (absolute)' * function.absolute}".strip()
        print(f"| {label} | {first:.2f} | {function.bounds[0]} | {second:.2f} | {function.bounds[1]} |")


if __name__ == "__main__":
    main()
