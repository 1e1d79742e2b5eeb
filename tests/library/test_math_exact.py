"""The math functions that have one right answer give the same one as the host's libm, or as NumPy."""

import ctypes
import functools

import numpy as np
import pytest

from tests.library.math_harness import (
    DTYPES,
    FLOATS,
    LIBM,
    SUFFIXES,
    Case,
    by_pattern,
    called_names,
    check,
    edges,
    grid,
    spellings,
)

C_TYPES = {
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "int": ctypes.c_int,
    "long": ctypes.c_long,
    "long long": ctypes.c_longlong,
}
UNARY = ["fabs", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "sqrt", "logb"]
BINARY = ["fmin", "fmax", "copysign", "fdim", "fmod", "remainder"]
INT_MIN, INT_MAX = -(2**31), 2**31 - 1


def host(name, result, types, inputs, out=None):
    """Calls libm. Given the type of a last parameter that it writes through, returns what it wrote as well."""
    pointer = [ctypes.POINTER(C_TYPES[out])] if out else []
    function = ctypes.CFUNCTYPE(C_TYPES[result], *map(C_TYPES.get, types), *pointer)((name, LIBM))
    rows = zip(*(values.tolist() for values in inputs), strict=True)
    if not out:
        return [function(*row) for row in rows]
    cells = [C_TYPES[out]() for _ in inputs[0]]
    return [function(*row, cell) for row, cell in zip(rows, cells, strict=True)], [cell.value for cell in cells]


def numbers(generator, kind, count):
    """Every octave, then moderate numbers, then halves and their neighbours."""
    halves = (generator.integers(-9, 10, count) / 2).astype(DTYPES[kind])
    moderate = generator.normal(size=count) * 2 ** generator.uniform(0, 56, count)
    parts = by_pattern(generator, kind, -np.inf, np.inf, count), moderate, halves, np.nextafter(halves, 0 * halves)
    return generator.permutation(np.concatenate(parts).astype(DTYPES[kind]))


@functools.cache
def checks(kind, count):
    generator = np.random.default_rng(1)
    f, bits = SUFFIXES[kind], 32 if kind == "float" else 64
    x = np.concatenate([edges(kind), numbers(generator, kind, count)])
    pairs = tuple(np.concatenate([axis, numbers(generator, kind, count)]) for axis in grid(edges(kind), edges(kind)))
    rows = []

    def add(name, family, result, types, inputs, wanted=None, call=None, extra=()):
        call = call or "{}(" + ", ".join("xyz"[: len(types)]) + ")"
        names = [*(spellings(name, kind, family) if family else []), *extra]
        wanted = host(name + f, result, types, inputs) if wanted is None else wanted
        rows.append((Case(result, [call.format(name) for name in names], types, inputs), wanted))

    one, two = (kind,), (kind, kind)
    for name in UNARY:
        add(name, "c99", kind, one, (x,))
    for name in BINARY:
        # C leaves the order of the two zeros open.
        kept = (pairs[0] != 0) | (pairs[1] != 0) | (name not in ("fmin", "fmax"))
        add(name, "c99", kind, two, tuple(axis[kept] for axis in pairs))
    add("nextafter", "c99", kind, two, pairs)
    add("nexttoward", "standard", kind, (kind, "double"), pairs, host("nextafter" + f, kind, two, pairs))
    add("fma", "c99", kind, (kind,) * 3, (*pairs, generator.permutation(pairs[0])))

    reach = 2 * np.finfo(DTYPES[kind]).maxexp + 60
    shifts = generator.integers(-reach, reach, len(pairs[0])) >> generator.integers(0, 4, len(pairs[0]))
    shifts[::23], shifts[1::23] = INT_MIN, INT_MAX
    add("ldexp", "c99", kind, (kind, "int"), (pairs[0], shifts))
    add("scalbn", "c99", kind, (kind, "int"), (pairs[0], shifts))
    add("scalbln", "standard", kind, (kind, "long"), (pairs[0], np.where(shifts == INT_MAX, 2**40, shifts)))

    mantissas, exponents = host("frexp" + f, kind, one, (x,), "int")
    add("frexp", "standard", kind, one, (x,), mantissas, "{}(x, &n)")
    add("frexp", "standard", "int", one, (x,), exponents, "({}(x, &n), n)")
    logarithms = np.select([np.isinf(x), np.isnan(x) | (x == 0)], [INT_MAX, INT_MIN], np.array(exponents) - 1)
    add("ilogb", "c99", "int", one, (x,), logarithms)
    fractions, wholes = host("modf" + f, kind, one, (x,), kind)
    add("modf", "standard", kind, one, (x,), fractions, "{}(x, &a)")
    add("modf", "standard", kind, one, (x,), wholes, "({}(x, &a), a)")
    remainders, quotients = host("remquo" + f, kind, two, pairs, "int")
    add("remquo", "standard", kind, two, pairs, remainders, "{}(x, y, &n)")
    add("remquo", "standard", "int", two, pairs, np.fmod(quotients, 8), "({}(x, y, &n), n)")
    for name in ("lrint", "lround", "llrint", "llround"):
        add(name, "standard", "long long" if name.startswith("ll") else "long", one, (x[np.abs(x) < 2**62],))

    for name, c_name in (("isnan", "isnan"), ("isinf", "isinf"), ("isfinite", "finite"), ("signbit", "signbit")):
        wanted = getattr(np, name)(x)
        add(name, "generic", "bool", one, (x,), wanted)
        add(
            name,
            None,
            "int",
            one,
            (x,),
            wanted,
            extra=[f"__{c_name}{f}", f"__builtin_{name}", f"__ocml_{name}_f{bits}"],
        )
    classes = np.array(host("__fpclassify" + f, "int", one, (x,)))
    add("fpclassify", None, "int", one, (x,), classes, extra=["fpclassify", "std::fpclassify"])
    add("isnormal", "generic", "bool", one, (x,), classes == 4)
    add("isnormal", None, "int", one, (x,), classes == 4, extra=["__builtin_isnormal"])
    left, right = pairs
    relations = {
        "isgreater": left > right,
        "isgreaterequal": left >= right,
        "isless": left < right,
        "islessequal": left <= right,
        "islessgreater": (left < right) | (left > right),
        "isunordered": np.isnan(left) | np.isnan(right),
    }
    for name, wanted in relations.items():
        add(name, "generic", "bool", two, pairs, wanted)
        add(name, None, "int", two, pairs, wanted, extra=[f"__builtin_{name}"])
    return rows


@pytest.mark.parametrize("kind", FLOATS)
def test_exact_functions(family_device, kind):
    if family_device.arch == "cpu":
        rows = checks(kind, 500)
    else:
        rows = [(case._replace(expressions=case.expressions[:1]), wanted) for case, wanted in checks(kind, 8)]
    check(family_device, rows)


def half_checks():
    x, y = np.float16([-2.5, 0.7, 1.5, 60000, 6e-8]), np.float16([0.3, -2, 1, 7, 3])
    rows = []
    for names, inputs in ((UNARY, (x,)), (BINARY, (x, y)), (["fma"], (x, y, y))):
        arguments = ", ".join("xyz"[: len(inputs)])
        for name in names:
            case = Case("_Float16", [f"__ocml_{name}_f16({arguments})"], ("_Float16",) * len(inputs), inputs)
            with np.errstate(over="ignore"):
                rows.append((case, np.float16(host(name, "double", ("double",) * len(inputs), inputs))))
    for name in ("isnan", "isinf", "isfinite", "signbit"):
        case = Case("int", [f"__ocml_{name}_f16(x)"], ("_Float16",), (edges("_Float16"),))
        rows.append((case, getattr(np, name)(*case.inputs)))
    return rows


def test_half_precision(cpu):
    check(cpu, half_checks())


TESTED = called_names(case for case, _ in (*checks("float", 8), *checks("double", 8), *half_checks()))
