"""Arithmetic and conversions with a named rounding direction, against exact rational arithmetic."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest

from tests.library.math_harness import DTYPES, FLOATS, Case, by_pattern, called_names, check, edges, grid

TO_INTEGER = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}
INTEGERS = {"int": "int", "uint": "unsigned", "ll": "long long", "ull": "unsigned long long"}


def rounded(exact, kind, mode):
    """A rational that is not 0, rounded as IEEE 754 says."""
    limits = np.finfo(DTYPES[kind])
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    ulp = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    size, sign = abs(TO_INTEGER[mode](exact / ulp) * ulp), 1 if exact > 0 else -1
    if size > float(limits.max):
        return sign * (math.inf if mode in ("rn", "ru" if exact > 0 else "rd") else float(limits.max))
    return math.copysign(size, sign)


def root(x):
    """Exact if the root is rational, and otherwise closer than any rounding can tell."""
    scaled = int(x * 4**700)
    floor = math.isqrt(scaled)
    return (floor + Fraction(floor**2 != scaled, 2)) / 2**700


def signed(function):
    """For a sum, the zero of a cancellation is negative when rounding down: the opposite of the opposite sum."""
    return lambda mode, x, *rest: -function(-x, *rest[:-1], -rest[-1]) if mode == "rd" else function(x, *rest)


# The exact operation, and its result where an operand is not finite or that result is 0 or undefined.
OPERATIONS = {
    "add": (2, lambda x, y: x + y, signed(np.add)),
    "sub": (2, lambda x, y: x - y, signed(np.subtract)),
    "mul": (2, lambda x, y: x * y, lambda mode, x, y: x * y),
    "div": (2, lambda x, y: x / y if y else 0, lambda mode, x, y: x / y),
    "rcp": (1, lambda x: 1 / x if x else 0, lambda mode, x: 1 / x),
    "sqrt": (1, lambda x: root(max(x, 0)), lambda mode, x: np.sqrt(x)),
    "fma": (3, lambda x, y, z: x * y + z, signed(lambda x, y, z: z if np.isinf(z) and np.isfinite([x, y]).all()
                                                 else x * y + z)),
}  # fmt: skip


def operands(generator, kind, arity, count):
    """Edges, numbers of any size, numbers of like size, and sums that cancel."""
    corners = grid(*[edges(kind)] * arity)
    chosen = generator.permutation(len(corners[0]))[: 4 * count]
    wide = [by_pattern(generator, kind, -np.inf, np.inf, 2 * count) for _ in range(arity)]
    like = [generator.normal(size=2 * count).astype(DTYPES[kind]) for _ in range(arity)]
    if arity == 3:
        for x, y, z in (wide, like):
            z[::2] = -(x * y)[::2]
    return tuple(np.concatenate([axis[chosen], *rest]) for axis, *rest in zip(corners, wide, like, strict=True))


@functools.cache
@np.errstate(all="ignore")
def arithmetic(kind, count):
    generator = np.random.default_rng(2)
    rows = []
    for operation, (arity, exact, limit) in OPERATIONS.items():
        inputs = operands(generator, kind, arity, count)
        calls = list(zip(*inputs, strict=True))
        results = [exact(*(Fraction(float(x)) for x in call)) if np.isfinite(call).all() else 0 for call in calls]
        stems = [f"__{kind[0]}{operation}"]
        if operation == "fma":
            stems = ["__fmaf", "__fmaf_ieee"] if kind == "float" else ["__fma"]
        for mode in TO_INTEGER:
            wanted = [
                rounded(result, kind, mode) if result else limit(mode, *call)
                for call, result in zip(calls, results, strict=True)
            ]
            expressions = [f"{stem}_{mode}({', '.join('xyz'[:arity])})" for stem in stems]
            rows.append((Case(kind, expressions, (kind,) * arity, inputs), wanted))
    return rows


def integers(generator, kind, count):
    limits = np.iinfo(DTYPES[kind])
    drawn = generator.integers(limits.min, limits.max, count, limits.dtype)
    corners = np.array([0, 1, 2**24 + 1, limits.min, limits.min + 1, limits.max - 1, limits.max], limits.dtype)
    return np.concatenate([corners, drawn >> generator.integers(0, limits.bits - 20, count).astype(limits.dtype)])


def saturated(x, mode, kind):
    limits = np.iinfo(DTYPES[kind])
    return TO_INTEGER[mode](min(max(x, limits.min), limits.max))


@functools.cache
def conversions(count):
    generator = np.random.default_rng(3)
    rows = []

    def to_float(name, source, kind, x, modes=TO_INTEGER):
        for mode in modes:
            wanted = [rounded(Fraction(v), kind, mode) if v and math.isfinite(v) else v for v in x.tolist()]
            rows.append((Case(kind, [f"{name}_{mode}(x)"], (source,), (x,)), wanted))

    for kind in FLOATS:
        sizes = generator.normal(size=count) * 2 ** generator.uniform(0, 66, count)
        x = np.concatenate([edges(kind)[:-1], np.arange(-3.5, 4), sizes]).astype(DTYPES[kind])
        for short, integer in INTEGERS.items():
            always_exact = kind == "double" and "int" in short
            modes = ["rn"] if always_exact else TO_INTEGER
            to_float(f"__{short}2{kind}", integer, kind, integers(generator, integer, count), modes)
            for mode in TO_INTEGER:
                wanted = [saturated(value, mode, integer) for value in x.tolist()]
                rows.append((Case(integer, [f"__{kind}2{short}_{mode}(x)"], (kind,), (x,)), wanted))
    sizes = generator.normal(size=count) * 2 ** generator.uniform(-155, 132, count)
    to_float("__double2float", "double", "float", np.concatenate([edges("double"), sizes]))
    return rows


@pytest.mark.parametrize("kind", FLOATS)
def test_arithmetic(family_device, kind):
    check(family_device, arithmetic(kind, 100 if family_device.arch == "cpu" else 8))


def test_fast_math_changes_nothing_but_subnormal_numbers(cpu):
    def subnormal(values):
        return (np.abs(values) < 2**-126) & (np.array(values) != 0)

    rows = []
    for case, wanted in arithmetic("float", 100):
        kept = ~subnormal([*case.inputs, wanted]).any(axis=0)
        rows.append((case._replace(inputs=tuple(values[kept] for values in case.inputs)), np.array(wanted)[kept]))
    check(cpu, rows, fast_math=True)


def test_conversions(family_device):
    check(family_device, conversions(36))


def test_reciprocal_root(family_device):
    x = by_pattern(np.random.default_rng(4), "float", 0, np.inf, 61)
    wanted = [rounded(1 / root(Fraction(value)), "float", "rn") for value in x.tolist()]
    case = Case("float", ["__frsqrt_rn(x)"], ("float",), ([*x, -0.0, np.inf, -1],))
    check(family_device, [(case, [*wanted, -np.inf, 0, np.nan])])


def test_rounded_operations_never_fuse(family_device):
    x = np.float32([1 + 2**-12])
    expressions = ["__fmul_rn(x, x) - y", "__fadd_rn(x * x, -y)", "__fsub_rn(x * x, y)", "__fadd_ru(x * x, -y)"]
    check(
        family_device,
        [(Case("float", [expression], ("float", "float"), (x, x * x)), [0]) for expression in expressions],
    )


TESTED = called_names(case for case, _ in (*arithmetic("float", 8), *arithmetic("double", 8), *conversions(36)))
