"""__half, bfloat16 and their pairs, against an exact model of each format."""

import itertools
import math
import operator
import random
import re
from typing import NamedTuple

import numpy as np
import pytest

import hipc
from tests.library.float_formats import BFLOAT16, HALF, Format, fused, same, to_integer
from tests.library.narrow_harness import Input, Row, around, check, names_in
from tests.oracles import gxx


class Narrow(NamedTuple):
    name: str  # as in the names of its functions
    scalar: str
    pair: str
    format: Format


NARROW = [Narrow("half", "__half", "__half2", HALF), Narrow("bfloat16", "__nv_bfloat16", "__nv_bfloat162", BFLOAT16)]
MODES = ("rn", "rz", "ru", "rd")
NAMED_INTEGERS = {
    "short": ("short", 16, True),
    "ushort": ("unsigned short", 16, False),
    "int": ("int", 32, True),
    "uint": ("unsigned", 32, False),
    "ll": ("long long", 64, True),
    "ull": ("unsigned long long", 64, False),
}
BYTES = {"char": ("signed char", 8, True), "uchar": ("unsigned char", 8, False)}
INTEGERS = [
    *NAMED_INTEGERS.values(),
    *BYTES.values(),
    ("char", 8, True),
    ("long", 64, True),
    ("unsigned long", 64, False),
]
TESTS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}

# Every table has the scalars a, b and c, and the pairs p = (a, b), q = (b, c) and r = (c, a).
PAIRS = "const {0} p(a, b), q(b, c), r(c, a); {1} t; {0} u;"


def numpy_float(function):
    def apply(*operands):
        with np.errstate(all="ignore"):
            return float(function(*map(np.float64, operands)))

    return apply


ARITHMETIC = {
    "+": lambda a, b: fused(a, 1.0, b),
    "-": lambda a, b: fused(b, -1.0, a),
    "*": operator.mul,
    "/": numpy_float(np.divide),
}
EXACT_MATH = {
    "trunc": np.trunc,
    "ceil": np.ceil,
    "floor": np.floor,
    "rint": np.rint,
    "sqrt": np.sqrt,
    "rcp": np.reciprocal,
}
ROUNDED_MATH = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2", "log10", "sin", "cos", "tanh")},
    "exp10": lambda x: np.power(10, x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "tanh_approx": np.tanh,
}


def saturate(value):
    return min(value, 1.0) if value > 0 else 0.0


def either_zero(got, wanted):
    if isinstance(got, tuple):
        return all(map(either_zero, got, wanted))
    return got == wanted or same(got, wanted)


def twins(narrow, scalar, pair, arity, function, agree=same):
    """The rows of a scalar expression and of its twin on pairs. Both have a {} for each operand."""

    def model(*operands):
        return narrow.format.round(function(*operands[:arity]))

    return [
        Row(scalar.format(*"abc"), narrow.scalar, lambda a, b, c: model(a, b, c), agree),
        Row(pair.format(*"pqr"), narrow.pair, lambda a, b, c: (model(a, b, c), model(b, c, a)), agree),
    ]


def functions(narrow, scalar, pair, arity, function, agree=same):
    operands = ", ".join(["{}"] * arity)
    return twins(narrow, f"{scalar}({operands})", f"{pair}({operands})", arity, function, agree)


def arithmetic_rows(narrow):
    rounded = narrow.format.round
    for name, symbol in {"add": "+", "sub": "-", "mul": "*"}.items():
        exact = ARITHMETIC[symbol]
        yield from functions(narrow, f"__h{name}", f"__h{name}2", 2, exact)
        yield from functions(narrow, f"__h{name}_rn", f"__h{name}2_rn", 2, exact)
        yield from functions(narrow, f"__h{name}_sat", f"__h{name}2_sat", 2, lambda a, b, f=exact: saturate(f(a, b)))
    for symbol, exact in ARITHMETIC.items():
        yield from twins(narrow, f"{{}} {symbol} {{}}", f"{{}} {symbol} {{}}", 2, exact)
        yield from twins(narrow, f"(t = {{}}, t {symbol}= {{}})", f"(u = {{}}, u {symbol}= {{}})", 2, exact)
    for form, step in {"++#": 1, "--#": -1, "#++": 0, "#--": 0, "#++, #": 1, "#--, #": -1}.items():
        scalar, pair = (f"(# = {{}}, {form})".replace("#", name) for name in "tu")
        yield from twins(narrow, scalar, pair, 1, lambda a, step=step: fused(a, 1.0, step) if step else a)
    yield from twins(narrow, "-{}", "-{}", 1, operator.neg)
    yield from twins(narrow, "+{}", "+{}", 1, operator.pos)
    yield from functions(narrow, "__hdiv", "__h2div", 2, ARITHMETIC["/"])
    yield from functions(narrow, "__hneg", "__hneg2", 1, operator.neg)
    yield from functions(narrow, "__habs", "__habs2", 1, abs)
    yield from functions(narrow, "__hfma", "__hfma2", 3, fused)
    yield from functions(narrow, "__hfma_sat", "__hfma2_sat", 3, lambda *x: saturate(fused(*x)))
    yield from functions(narrow, "__hfma_relu", "__hfma2_relu", 3, lambda *x: 0.0 if fused(*x) <= 0 else fused(*x))
    for name, number, nan in (("max", np.fmax, np.maximum), ("min", np.fmin, np.minimum)):
        yield from functions(narrow, f"__h{name}", f"__h{name}2", 2, numpy_float(number), either_zero)
        yield from functions(narrow, f"__h{name}_nan", f"__h{name}2_nan", 2, numpy_float(nan), either_zero)
    for name, function in EXACT_MATH.items():
        yield from functions(narrow, f"h{name}", f"h2{name}", 1, numpy_float(function))

    def complex_multiply_add(a, b, c):
        return rounded(fused(-b, c, rounded(fused(a, b, c)))), rounded(fused(a, c, rounded(fused(b, b, a))))

    yield Row("__hcmadd(p, q, r)", narrow.pair, complex_multiply_add)


def math_rows(narrow):
    def faithful(got, wanted):
        """Whether `got` is the model's value or the one next to it."""
        if isinstance(got, tuple):
            return all(map(faithful, got, wanted))
        return same(got, wanted) or got == narrow.format.round(
            math.nextafter(wanted, got), "ru" if got > wanted else "rd"
        )

    for name, function in ROUNDED_MATH.items():
        yield from functions(narrow, f"h{name}", f"h2{name}", 1, numpy_float(function), faithful)


def comparison_rows(narrow):
    def family(name, holds):
        yield Row(f"__h{name}(a, b)", "bool", lambda a, b: holds(a, b))
        yield Row(f"__h{name}2(p, q)", narrow.pair, lambda a, b, c: (holds(a, b), holds(b, c)))
        yield Row(f"__h{name}2_mask(p, q)", "unsigned", lambda a, b, c: 0xFFFF * holds(a, b) + 0xFFFF0000 * holds(b, c))
        yield Row(f"__hb{name}2(p, q)", "bool", lambda a, b, c: holds(a, b) and holds(b, c))

    for name, symbol in TESTS.items():
        test = getattr(operator, name)
        yield from family(name, lambda a, b, test=test: a == a and b == b and test(a, b))
        yield from family(f"{name}u", lambda a, b, test=test: a != a or b != b or test(a, b))
        yield Row(f"a {symbol} b", "bool", lambda a, b, *, test=test: test(a, b))
        yield Row(f"p {symbol} q", "bool", lambda a, b, c, *, test=test: test(a, b) and test(b, c))
    yield Row("__hisnan(a)", "bool", lambda a: a != a)
    yield Row("__hisnan2(p)", narrow.pair, lambda a, b: (a != a, b != b))
    yield Row("__hisinf(a)", "int", lambda a: (a == math.inf) - (a == -math.inf))
    yield Row("!a", "bool", lambda a: a == 0)


def widening_rows(narrow):
    name, scalar, pair, form = narrow

    def integer(expression, kind, bits, signed, mode):
        # NVIDIA's 64-bit conversions give the top bit for a NaN.
        guarded = f"__hisnan(a) ? 0 : {expression}" if bits == 64 else expression
        return Row(guarded, kind, lambda a: to_integer(a, bits, signed, mode))

    for (short, target), mode in itertools.product(NAMED_INTEGERS.items(), MODES):
        yield integer(f"__{name}2{short}_{mode}(a)", *target, mode)
    for short, target in BYTES.items():
        yield integer(f"__{name}2{short}_rz(a)", *target, "rz")
    for target in INTEGERS:
        yield integer(f"({target[0]})a", *target, "rz")
    for expression, result in ((f"__{name}2float(a)", "float"), ("float(a)", "float"), ("double(a)", "double")):
        yield Row(expression, result, lambda a: a)
    for kind in ("short", "ushort"):
        bits = f"__{name}_as_{kind}(a)"
        yield Row(f"__{kind}_as_{name}({bits})", scalar, lambda a: a)
        yield Row(f"from_bits<{scalar}>({bits})", scalar, lambda a: a)
    other = NARROW[form is HALF]
    yield Row(f"{other.scalar}(a)", other.scalar, lambda a: other.format.round(a))
    yield Row(f"{scalar}({scalar}_raw(a))", scalar, lambda a: a)
    yield Row(f"from_bits<{scalar}>({pair}_raw(p).y)", scalar, lambda b: b)
    yield Row(f"[&] {{ volatile {scalar} v; v = a; t = v; return t; }}()", scalar, lambda a: a)
    yield Row(f"__{name}22float2(p)", "float2", lambda a, b: (a, b))
    for result, models in {
        "float": {"__low2float(p)": lambda a: a, "__high2float(p)": lambda b: b},
        scalar: {f"__low2{name}(p)": lambda a: a, f"__high2{name}(p)": lambda b: b},
        pair: {
            f"make_{name}2(a, c)": lambda a, c: (a, c),
            f"__halves2{name}2(c, b)": lambda c, b: (c, b),
            f"__{name}2{name}2(c)": lambda c: (c, c),
            f"__low2{name}2(p)": lambda a: (a, a),
            f"__high2{name}2(p)": lambda b: (b, b),
            f"__lows2{name}2(p, r)": lambda a, c: (a, c),
            f"__highs2{name}2(p, q)": lambda b, c: (b, c),
            "__lowhigh2highlow(p)": lambda a, b: (b, a),
            f"{pair}({pair}_raw(p))": lambda a, b: (a, b),
        },
    }.items():
        yield from (Row(expression, result, model) for expression, model in models.items())


def narrowing_rows(narrow):
    """Conversions of the float f, the double d and the integer n."""
    name, scalar, pair, form = narrow

    def integer(expression, kind, bits, signed, mode):
        def model(n):
            low = n % (1 << bits)
            return form.round(low - (signed and low >> bits - 1 << bits), mode)

        return Row(expression.format(f"({kind})n"), scalar, model)

    for mode in MODES:
        yield Row(f"__float2{name}_{mode}(f)", scalar, lambda f, *, mode=mode: form.round(f, mode))
        for short, source in NAMED_INTEGERS.items():
            yield integer(f"__{short}2{name}_{mode}({{}})", *source, mode)
    for source in INTEGERS:
        yield integer(f"{scalar}({{}})", *source, "rn")
    for function in (f"__float2{name}", scalar):
        yield Row(f"{function}(f)", scalar, lambda f: form.round(f))
    for function in (f"__double2{name}", scalar):
        yield Row(f"{function}(d)", scalar, lambda d: form.round(d))
    yield Row(f"__float2{name}2_rn(f)", pair, lambda f: (form.round(f),) * 2)
    for expression in (f"__floats2{name}2_rn(f, -f)", f"__float22{name}2_rn(make_float2(f, -f))"):
        yield Row(expression, pair, lambda f: (form.round(f), form.round(-f)))


def hip_rows(narrow):
    yield Row("p != q", "bool", lambda a, b, c: a != b or b != c)
    yield Row("__hisinf(a)", "bool", lambda a: math.isinf(a))
    yield Row("__hisinf2(p)", narrow.pair, lambda a, b: (math.isinf(a), math.isinf(b)))
    yield Row("a * b", narrow.scalar, lambda a, b: narrow.format.round(a * b))
    if narrow.format is HALF:
        yield Row("_Float16(a)", "_Float16", lambda a: a)
        yield Row("__half(__half2_raw(p).y.data)", "__half", lambda b: b)
        yield Row("from_bits<__half>(__half_raw(a).x)", "__half", lambda a: a)
    else:
        yield Row("float2(p)", "float2", lambda a, b: (a, b))
        yield Row("__hip_bfloat16(__hip_bfloat16_raw(a))", narrow.scalar, lambda a: a)
        yield Row("__hip_bfloat162(__hip_bfloat162_raw(p))", narrow.pair, lambda a, b: (a, b))


def operands(narrow, count):
    """Special values against each other, then numbers near 1, then any bits."""
    form, generator = narrow.format, random.Random(count)
    one = form.bias << form.fraction_bits
    special = [0, 1, one, form.finite - 1, form.finite, form.finite + 1]
    special += [code | form.sign for code in special[:5]]
    triples = [(a, b, generator.choice(special)) for a in special for b in special]
    triples = generator.sample(triples, min(len(triples), count // 2))

    # The product is exactly between two values, and an addend too small for float decides the tie.
    tied = (one + 1, one + (1 << form.fraction_bits - 1))
    triples += [(*tied, 1), (*tied, 1 | form.sign), (*tied, 0), (tied[0] | form.sign, tied[1], 1)]
    while len(triples) < count:
        spread = generator.choice((4 << form.fraction_bits, one))
        triples.append([one + generator.randint(-spread, spread) | generator.choice((0, form.sign)) for _ in "abc"])
    return {
        name: Input(narrow.scalar, list(bits)) for name, bits in zip("abc", zip(*triples, strict=True), strict=True)
    }


def sources(narrow, count):
    """Floats, doubles and integers on and beside the points where rounding changes."""
    form, generator = narrow.format, random.Random(count)
    points = form.boundaries([0, form.finite - 1, *generator.sample(range(form.finite), count // 12 - 3)])
    integers = [0, 1, -1, 65519, 65520, -(1 << 31), (1 << 31) - 1, -(1 << 63), (1 << 63) - 1]
    while len(integers) < count:
        top = generator.getrandbits(form.fraction_bits + 2) << generator.randrange(62 - form.fraction_bits)
        integers.append(generator.choice((1, -1)) * (top + generator.randint(-1, 1)))
    return {
        "f": around(points, "float"),
        "d": around(points, "double"),
        "n": Input("unsigned long long", [value % (1 << 64) for value in integers]),
    }


TABLES = (arithmetic_rows, comparison_rows, widening_rows)
TESTED = names_in(
    row for narrow in NARROW for table in (*TABLES, math_rows, narrowing_rows, hip_rows) for row in table(narrow)
)
# The rows that reach an instruction of their own. The others are built from these alike on every target.
BY_TARGET = re.compile(
    r"^(__h(add|mul_rn|fma|max|min|neg|abs|ltu|ne)2?\(|h[a-z]+\(|[ap] [-*/<] |\((int|short|unsigned long)\))"
)
each_format = pytest.mark.parametrize("narrow", NARROW, ids=lambda narrow: narrow.name)


def size(device):
    return 256 if device.arch == "cpu" else 64


@each_format
def test_operations(family_device, narrow):
    rows = [row for table in TABLES for row in table(narrow)]
    if family_device.name != "cpu32":
        rows = [row for row in rows if BY_TARGET.search(row.expression)]
    check(family_device, rows, operands(narrow, size(family_device)), PAIRS.format(narrow.pair, narrow.scalar))


@each_format
def test_conversions_round_once_in_every_direction(family_device, narrow):
    rows = list(narrowing_rows(narrow))
    check(family_device, rows if family_device.name == "cpu32" else rows[::4], sources(narrow, 2 * size(family_device)))


@each_format
def test_math_is_within_one_unit(family_device, narrow):
    rows = list(math_rows(narrow))
    if family_device.name != "cpu32":
        rows = [row for row in rows if row.expression.startswith(("hexp(", "hlog(", "hrsqrt("))]
    check(family_device, rows, operands(narrow, size(family_device)), PAIRS.format(narrow.pair, narrow.scalar))


@each_format
def test_the_hip_dialect(cpu, narrow):
    check(cpu, list(hip_rows(narrow)), operands(narrow, 256), PAIRS.format(narrow.pair, narrow.scalar), "narrow.hip")


def test_the_older_hip_bfloat16(cpu):
    old, rounded = "hip_bfloat16", BFLOAT16.round
    rows = [
        Row(f"{old}(f)", old, lambda f: rounded(f)),
        Row(f"{old}::round_to_bfloat16(f)", old, lambda f: rounded(f)),
        Row(f"{old}::round_to_bfloat16(f, {old}::truncate)", old, lambda f: rounded(f, "rz")),
        Row("-x * x", old, lambda f: rounded(-rounded(f) * rounded(f))),
        Row("x * 1.0f", "float", lambda f: rounded(f)),
        Row(f"x > {old}(1)", "bool", lambda f: rounded(f) > 1),
    ]
    check(cpu, rows, sources(NARROW[1], 256), f"{old} x; x = f;", "narrow.hip")


def test_the_model_agrees_with_numpy():
    codes = np.arange(1 << 16, dtype=np.uint16)
    assert all(map(same, map(HALF.decode, codes.tolist()), codes.view(np.float16).tolist()))
    doubles = np.array(sources(NARROW[0], 4096)["d"].bits, np.uint64).view(np.float64)
    with np.errstate(over="ignore"):
        assert all(map(same, map(HALF.round, doubles.tolist()), doubles.astype(np.float16).tolist()))


@pytest.mark.parametrize("filename", ["k.cu", "k.hip"])
@pytest.mark.parametrize("narrow", ["__half", "__nv_bfloat16"])
def test_a_number_is_never_narrowed_to_meet_a_half(cpu, narrow, filename):
    source = f"""
    #include "see.h"
    __global__ void test(long long *out, int one) {{
        {narrow} h = 1.5f * one;
        int whole = 4097;
        whole *= h;
        SEE(whole); SEE(int(100001.0f * h)); SEE(int(4097 * h)); SEE(1 < h); SEE(h ? 2 : 3);
        SEE((short)-h); SEE((unsigned char)h); SEE((long long)h); SEE(int(float(hceil(1.5f))));
        // more
    }}"""
    assert [value for _, value in gxx.observe_on(cpu, source, filename)] == [6145, 150001, 6145, 1, 2, -1, 1, 1, 2]
    for refused in ("h * 1e5f", "h < 0"):
        with pytest.raises(hipc.CompileError, match="deleted"):
            gxx.observe_on(cpu, source.replace("// more", f"{refused};"), filename)
