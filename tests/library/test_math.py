"""The math library as C++ sees it: overloads, promotion and constants. Also the bit casts, and the generated header."""

import itertools
import math
import re
from pathlib import Path

import numpy as np
import pytest

import hipc
from tests.lanes import emit
from tests.library.math_harness import DTYPES, Case, check, edges, grid
from tools import math_coefficients


def test_the_coefficients_are_those_that_the_script_derives():
    assert (Path(hipc.__file__).parent / "include/math/coefficients.h").read_text() == math_coefficients.header()


def test_minimum_and_maximum_of_mixed_types(cpu):
    x, y = grid([-7, 0, 3, 2**31 - 1], [-1, 2, 3])
    checks = []
    families = [
        ("int", "unsigned"),
        ("long", "unsigned long"),
        ("long long", "unsigned long long"),
        ("float", "double"),
    ]
    prefixes = {"unsigned": "u", "long long": "ll", "unsigned long long": "ull"}
    for (lower, higher), (name, model) in itertools.product(families, (("min", np.minimum), ("max", np.maximum))):
        for types in itertools.product((lower, higher), repeat=2):
            result = higher if higher in types else lower
            inputs = x.astype(DTYPES[types[0]]), y.astype(DTYPES[types[1]])
            calls = [f"{prefix}{name}(x, y)" for prefix in {"", prefixes.get(result, "")}]
            checks.append((Case(result, calls, types, inputs), model(*(v.astype(DTYPES[result]) for v in inputs))))
    checks.append((Case("float", ["min(x, y)", "max(y, x)"], ("float", "float"), ([np.nan], [2])), [2]))
    checks.append((Case("int", ["min(short(x), char(3))", "max(-9, short(x))"], ("int",), ([-5],)), [-5]))
    check(cpu, checks)


def test_absolute_values(cpu):
    names = {"int": "abs", "long": "labs", "long long": "llabs", "float": "fabsf", "double": "fabs"}
    checks = [
        (Case(kind, ["abs(x)", "std::abs(x)", f"{name}(x)", f"std::{name}(x)", f"__builtin_{name}(x)"], (kind,),
              ([-7, 0, 9],)), [7, 0, 9])
        for kind, name in names.items()
    ]  # fmt: skip
    check(cpu, [*checks, (Case("int", ["abs(x)"], ("int",), ([-(2**31)],)), [-(2**31)])])


def test_saturation_and_division(family_device):
    x = edges("float")
    saturation = Case("float", ["__saturatef(x) + 0"], ("float",), (x,)), np.where(x > 0, np.minimum(x, 1), 0)
    check(family_device, [saturation, (Case("double", ["fdivide(x, 3)"], ("double",), ([1],)), [1 / 3])])


def test_bit_casts(family_device):
    single, double = np.float32([-1.5, 3e-42, np.inf]), np.float64([-math.pi, 5e-324, -0.0])
    low, high = double.view(np.int32).reshape(-1, 2).T
    rows = [
        ("int", "__float_as_int(x)", ("float",), (single,), single.view(np.int32)),
        ("unsigned", "__float_as_uint(x)", ("float",), (single,), single.view(np.uint32)),
        ("float", "__int_as_float(x)", ("int",), (single.view(np.int32),), single),
        ("float", "__uint_as_float(x)", ("unsigned",), (single.view(np.uint32),), single),
        ("long long", "__double_as_longlong(x)", ("double",), (double,), double.view(np.int64)),
        ("double", "__longlong_as_double(x)", ("long long",), (double.view(np.int64),), double),
        ("int", "__double2hiint(x)", ("double",), (double,), high),
        ("int", "__double2loint(x)", ("double",), (double,), low),
        ("double", "__hiloint2double(x, y)", ("int", "int"), (high, low), double),
    ]
    check(
        family_device, [(Case(result, [call], types, inputs), wanted) for result, call, types, inputs, wanted in rows]
    )


def test_integer_and_mixed_arguments_promote_to_double(cpu):
    results = {
        "double": {
            "sqrt(x)": math.sqrt(7),
            "std::sqrt(7ull)": math.sqrt(7),
            "floor(true)": 1,
            "pow(y, 2)": 0.25,
            "pow(2, x)": 128,
            "fmax(y, 0.1)": 0.5,
            "fmod(x, y)": 0,
            "fma(x, y, 1)": 4.5,
            "ldexp(x, 2)": 28,
            "scalbln(x, 2)": 28,
            "frexp(x, &n)": 0.875,
            "remquo(x, 2, &n)": -1,
            "nexttoward(x, 8)": math.nextafter(7, 8),
            "jn(2, x - 7.0)": 0,
        },
        "bool": {"isnan(x)": False, "signbit(-x)": True, "isless(y, x)": True},
        "int": {"ilogb(x)": 2, "fpclassify(x)": 4},
        "long": {"lround(x)": 7},
        "long long": {"llrint(x)": 7},
    }
    cases = [(kind, call, wanted) for kind, calls in results.items() for call, wanted in calls.items()]
    check(cpu, [(Case(kind, [call], ("int", "float"), ([7], [0.5])), [wanted]) for kind, call, wanted in cases])


def test_hip_keeps_the_type_of_a_power_and_has_a_generic_minimum(cpu):
    checks = [
        (Case("float", ["pow(x, y)", "std::pow(x, 3)", "-pow(x, 2) * 2"], ("float", "int"), ([-2], [3])), [-8]),
        (Case("bool", ["min(x, y)", "!max(x, y)"], ("bool", "bool"), ([True], [False])), [False]),
    ]
    check(cpu, checks, filename="math.hip")


def test_hip_compares_the_true_values_of_mixed_types(cpu):
    operands = {"int": -40, "unsigned": 64, "long": -(2**40), "unsigned long": 2**63, "float": -0.5, "double": 0.1}
    checks = []
    for types in itertools.permutations(operands, 2):
        x, y = map(operands.get, types)
        checks.append((Case("double", ["min(x, y)"], types, ([x], [y])), [min(x, y)]))
        checks.append((Case("double", ["max(x, y)"], types, ([x], [y])), [max(x, y)]))
    check(cpu, checks, filename="math.hip")


def test_the_overloads_that_only_hip_has(cpu):
    results = {
        "int": {"__ffs(x) - 2": -1, "__ffsll(x) - 2": -1, "__fns(x, 3, 1)": -1, "__umul24(x << 13, 1 << 16)": -(2**29)},
        "double": {"rsqrt(y * 8)": 0.5, "fmin(2.0, __half(y))": 0.5},
        "_Float16": {"pow(_Float16(y), x)": 2**-7, "fma(_Float16(y), _Float16(x), _Float16(1))": 4.5},
        "float": {"__high2float(x * __half2(y, 2) + y)": 14.5, "__low2float(__half2(x))": 7},
    }
    results["int"] |= {"__fns32(x, 2, -2)": 1, "__fns64(uint64_t(x) << 40, 3, 2)": 41, "__fns64(x, 63, -4)": -1}
    cases = [(kind, call, wanted) for kind, calls in results.items() for call, wanted in calls.items()]
    checks = [(Case(kind, [call], ("int", "float"), ([7], [0.5])), [wanted]) for kind, call, wanted in cases]
    check(cpu, checks, filename="math.hip")


def test_constants(cpu):
    source = """
    constexpr float_t single[] = {__builtin_inff(), -__builtin_huge_valf(), __builtin_nanf(""), nanf("1"),
                                  fmaxf(fabsf(-3), 2), copysignf(1, -0.0f), __int_as_float(0x40000000)};
    constexpr std::double_t wide[] = {__builtin_inf(), -__builtin_huge_val(), __builtin_nan(""), std::nan(""),
                                      max(3, abs(-2)), fmin(-1.0, 4), isnan(nan("")) + isinf(1.0 * INFINITY)};
    extern "C" __global__ void constants(double* out) {
        out[threadIdx.x] = single[threadIdx.x];
        out[threadIdx.x + 7] = wide[threadIdx.x];
    }"""
    out = np.zeros(14)
    cpu.load(source, filename="math.cu")["constants"]((1,), (7,), (out,))
    np.testing.assert_array_equal(out, [np.inf, -np.inf, np.nan, np.nan, 3, -1, 2] * 2)


def test_a_product_is_rounded_before_a_function_sees_it(family_device):
    """Fusing the caller's multiplication into the library's first addition would change these."""
    x, y = np.float32([1 / 3]), np.float32([3])
    calls = {"modff(x * y, &a)": 0, "sinpif(x * y)": 0, "acoshf(x * y)": 0, "lgammaf(x * y)": 0, "erfcinvf(x * y)": 0,
             "fdimf(x * y, 1 - 0x1p-24f)": 2**-24, "atanhf(x * y)": np.inf, "erfinvf(x * y)": np.inf,
             "log1pf(-x * y)": -np.inf}  # fmt: skip
    check(
        family_device, [(Case("float", [call], ("float", "float"), (x, y)), [wanted]) for call, wanted in calls.items()]
    )


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_float_functions_need_no_doubles_and_no_stack(arch):
    names = ["exp", "exp2", "log", "log1p", "sin", "tan", "tanh", "erf", "erfc", "rsqrt", "cbrt", "asin", "atan"]
    calls = " + ".join(f"{name}f(*x)" for name in names)
    source = f"__global__ void k(float* x) {{ *x = {calls} + powf(x[0], x[1]) + hypotf(x[0], x[1]); }}"
    assembly = emit(source, "asm", arch)
    assert re.search(r"f32", assembly)
    assert not re.findall(r"f64|scratch_(?:load|store)|\.local", assembly)


TESTED = {"umin", "umax", "llmin", "llmax", "ullmin", "ullmax", "__builtin_abs", "__builtin_labs", "__builtin_llabs"}
