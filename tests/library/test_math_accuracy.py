"""The inexact math functions stay within CUDA's bounds, have the right special values, and are fast when asked."""

import functools
import math

import numpy as np
import pytest

from tests.library.math_accuracy import FUNCTIONS, Reference, expressions, measure, mp, sinpi
from tests.library.math_harness import FLOATS, SUFFIXES, Case, called_names, check, evaluate, grid, spellings


@pytest.mark.parametrize("kind", FLOATS)
def test_bounds_and_special_values(family_device, kind):
    on_cpu = family_device.arch == "cpu"
    measurements = measure(family_device, kind, 160 if on_cpu else 40, every_spelling=on_cpu)
    failures = [
        f"{call}: {error:.2f} ULP"
        for function, (error, call) in zip(FUNCTIONS, measurements, strict=True)
        if error > function.bounds[FLOATS.index(kind)] + 0.5
    ]
    assert not failures, "\n".join(failures)


def approximation(calls, exact, bound, *inputs, kind="float", absolute=False):
    inputs = tuple(np.array(values, np.float32) for values in inputs)
    results = (exact(*map(mp.mpf, row)) for row in zip(*(values.tolist() for values in inputs), strict=True))
    return (
        Case(kind, calls.split(";"), (kind,) * len(inputs), inputs),
        Reference.of(kind, inputs, results, absolute),
        bound,
    )


def assert_approximations(device, rows, **options):
    results = evaluate(device, [case for case, _, _ in rows], **options)
    failures = [
        f"{expression}: {wanted.errors(got).max():.2f} ULP"
        for (case, wanted, bound), outputs in zip(rows, results, strict=True)
        for expression, got in zip(case.expressions, outputs, strict=True)
        if wanted.errors(got).max() > bound + 0.5
    ]
    assert not failures, "\n".join(failures)


SMALL, WIDE, NEAR_ONE = np.linspace(-3, 3, 32), np.geomspace(1e-30, 1e30, 32), np.linspace(0.5, 2, 32)

# What fast math makes of a function, its intrinsics, and CUDA's bound for those on the inputs given.
FAST = (
    ("expf(x);exp(x)", "__expf(x);__ocml_native_exp_f32(x)", mp.exp, 5, [SMALL], False),
    ("exp2f(x)", "__builtin_amdgcn_exp2f(x);__ocml_native_exp2_f32(x)", lambda x: 2**x, 2, [SMALL * 40], False),
    ("exp10f(x)", "__exp10f(x);__ocml_native_exp10_f32(x)", lambda x: 10**x, 10, [SMALL], False),
    ("logf(x)", "__logf(x);__ocml_native_log_f32(x)", mp.log, 3, [WIDE], False),
    ("log10f(x)", "__log10f(x);__ocml_native_log10_f32(x)", mp.log10, 3, [WIDE], False),
    ("log2f(x)", "__log2f(x);__builtin_amdgcn_logf(x);__ocml_native_log2_f32(x)", lambda x: mp.log(x, 2), 2,
     [[*WIDE, *NEAR_ONE]], True),
    ("powf(x, y)", "__powf(x, y)", mp.power, 8, [NEAR_ONE, SMALL], False),
    ("sinf(x);(sincosf(x, &a, &b), a)", "__sinf(x);(__sincosf(x, &a, &b), a);__ocml_native_sin_f32(x)", mp.sin, 3,
     [SMALL], True),
    ("cosf(x);(sincosf(x, &a, &b), b)", "__cosf(x);(__sincosf(x, &a, &b), b);__ocml_native_cos_f32(x)", mp.cos, 3,
     [SMALL], True),
    ("tanf(x)", "__tanf(x)", mp.tan, 12, [SMALL / 3], True),
    ("tanhf(x)", "__tanhf(x)", mp.tanh, 2**13, [SMALL], False),
    ("x / y;fdividef(x, y)", "__fdividef(x, y);fdividef(x, y)", mp.fdiv, 2, [SMALL, WIDE], False),
    ("1 / x", "__builtin_amdgcn_rcpf(x);__ocml_native_recip_f32(x)", lambda x: 1 / x, 1, [WIDE], False),
    ("sqrtf(x)", "__builtin_amdgcn_sqrtf(x);__ocml_native_sqrt_f32(x)", mp.sqrt, 1, [WIDE], False),
    ("rsqrtf(x)", "__builtin_amdgcn_rsqf(x);__ocml_native_rsqrt_f32(x)", lambda x: 1 / mp.sqrt(x), 2, [WIDE], False),
)  # fmt: skip

INTRINSICS = [
    *(approximation(calls, exact, bound, *inputs, absolute=flag) for _, calls, exact, bound, inputs, flag in FAST),
    approximation("__builtin_amdgcn_sinf(x)", lambda x: mp.sinpi(2 * x), 4, [*SMALL / 6, *SMALL * 40], absolute=True),
    approximation("__builtin_amdgcn_cosf(x)", lambda x: mp.cospi(2 * x), 4, [*SMALL / 6, *SMALL * 40], absolute=True),
    # The hardware flushes subnormal numbers, but without fast math the intrinsics keep them.
    approximation("__logf(x)", mp.log, 3, [1e-40, 1e-45]),
    approximation("__expf(x)", mp.exp, 110, [-90, -100]),
    approximation("__fdividef(x, y)", mp.fdiv, 2, [1e-40, 1e-9], [3e-40, -1e-42]),
]


def test_fast_intrinsics(family_device):
    assert_approximations(family_device, INTRINSICS)


def test_fast_math_approximates_floats_and_leaves_doubles_alone(family_device):
    rows = [approximation(calls, exact, bound, *inputs, absolute=flag) for calls, _, exact, bound, inputs, flag in FAST]
    doubles = [("exp(x)", mp.exp, 1), ("log(x)", mp.log, 1), ("sin(x)", mp.sin, 2), ("pow(x, x)", lambda x: x**x, 2)]
    rows += [approximation(*row, NEAR_ONE * 50, kind="double") for row in doubles]
    assert_approximations(family_device, rows, fast_math=True)


def test_fast_math_in_hip_keeps_large_angles_and_negative_bases(family_device):
    angles = [*SMALL, 1e4, 1e9]
    rows = [approximation(f"{name}f(x)", getattr(mp, name), 4, angles) for name in ("sin", "cos", "tan")]
    bases, exponents = grid([-2, -0.5, 3], [-3, 0, 1, 2, 5])
    rows.append(approximation("powf(x, y);__powf(x, y)", mp.power, 16, bases, exponents))
    rows.append(approximation("powf(x, y);__powf(x, y)", lambda x, y: 1, 0, [0, math.inf, 1], [0, 0, math.inf]))
    assert_approximations(family_device, rows, filename="math.hip", fast_math=True)


@functools.cache
def companions(kind):
    """The functions whose signatures do not fit the table."""
    f, bits = SUFFIXES[kind], 32 if kind == "float" else 64
    row = functools.partial(approximation, kind=kind)
    rows = []
    for name, sine, cosine in (("sincos", mp.sin, mp.cos), ("sincospi", sinpi, mp.cospi)):
        for output, exact in (("a", sine), ("b", cosine)):
            calls = ";".join(f"({spelling}(x, &a, &b), {output})" for spelling in spellings(name, kind, "overloaded"))
            rows.append(row(calls, exact, 2, [*SMALL, 1e5 + 0.25]))
    orders, points = grid([0, 1, 2, 7, 40], [0.1, 3, 6.5, 30, 200])
    powers = f"powi{f}(x, int(y));__ocml_pown_f{bits}(x, int(y))"
    return [
        *rows,
        row(f"jn{f}(int(x), y);jn(int(x), y)", mp.besselj, 4, orders, points, absolute=True),
        row(f"jn{f}(int(x), y)", mp.besselj, 16, [2, 7, 20, 128], [1e-3, -2, 9, 100]),
        row(f"yn{f}(int(x), y);yn(int(x), y)", mp.bessely, 16, orders, points, absolute=True),
        row(f"jn{f}(-1, x);yn{f}(-1, x);yn{f}(2, -x)", lambda x: math.nan, 0, [1]),
        row(powers, mp.power, 2, *grid([-1.5, 0.1, 7], [-9, 0, 1, 2, 3, 30])),
        row(f"powi{f}(x, 100000001)", lambda x: x**100000001, 4, [-1, -1 - 2**-23, 1 - 2**-24]),
        row(f"(a = x, norm{f}(1, &a))", abs, 0, WIDE),
        row(f"(a = x, rnorm{f}(1, &a))", lambda x: 1 / abs(x), 1, SMALL),
    ]


@pytest.mark.parametrize("kind", FLOATS)
def test_functions_with_pointers_and_orders(cpu, kind):
    assert_approximations(cpu, companions(kind))


@pytest.mark.parametrize("kind", FLOATS)
def test_results_that_are_whole_numbers_are_exact(family_device, kind):
    """People cast these to int."""
    bases, exponents = grid([2.0, 3, -3, 5, 10], np.arange(11.0))
    whole = np.arange(1.0, 11)
    checks = [
        (Case(kind, ["pow(x, y)"], (kind, kind), (bases, exponents)), bases**exponents),
        (Case(kind, ["exp2(x)"], (kind,), (whole,)), 2**whole),
        (Case(kind, ["log2(x)"], (kind,), (2**whole,)), whole),
        (Case(kind, ["log10(x)"], (kind,), (10**whole,)), whole),
        (Case(kind, ["cbrt(x)"], (kind,), (whole**3,)), whole),
        (Case(kind, ["hypot(3 * x, 4 * x)"], (kind,), (whole,)), 5 * whole),
        (Case(kind, ["tgamma(x + 1)"], (kind,), (whole,)), whole.cumprod()),
        (Case(kind, ["exp(x)", "cos(x)", "cosh(x)", "erfc(x)", "erfcx(x)", "2 * normcdf(x)"], (kind,), ([0],)), [1]),
    ]
    check(family_device, checks)


def half_case(function):
    arity = len(function.arguments.split(","))
    inputs = (np.linspace(*function.usual, 6)[1:-1].astype(np.float16), np.float16([0.5, -1.25, 2, 3]))[:arity]
    return Case("_Float16", [f"__ocml_{function.name}_f16({function.arguments})"], ("_Float16",) * arity, inputs)


HAVE_HALF_FORMS = ("c99", "cuda", "suffixed and ocml")
HALF_FUNCTIONS = [function for function in FUNCTIONS if function.family in HAVE_HALF_FORMS and function.special != []]


def test_half_precision(cpu):
    rows = []
    for function in HALF_FUNCTIONS:
        case = half_case(function)
        exact = (function.exact(*map(mp.mpf, row)) for row in np.transpose(case.inputs).tolist())
        rows.append((case, Reference.of("_Float16", case.inputs, exact), 0.01))
    assert_approximations(cpu, rows)


TESTED = called_names(
    [
        *(Case(kind, expressions(function, kind), (), ()) for function in FUNCTIONS for kind in FLOATS),
        *(case for case, _, _ in (*INTRINSICS, *companions("float"), *companions("double"))),
        *map(half_case, HALF_FUNCTIONS),
    ]
)
