"""What the math tests share: running expressions over arrays, inputs worth trying, and a function's spellings."""

import ctypes
import ctypes.util
import re
from typing import NamedTuple

import numpy as np

DTYPES = {
    "float": np.float32,
    "double": np.float64,
    "_Float16": np.float16,
    "bool": np.bool_,
    "int": np.int32,
    "unsigned": np.uint32,
    "long": np.int64,
    "unsigned long": np.uint64,
    "long long": np.int64,
    "unsigned long long": np.uint64,
}
FLOATS = ("float", "double")
SUFFIXES = {"float": "f", "double": ""}
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))

SOURCE = """
template <class Wanted, class T> __device__ T exactly(T value) {
    static_assert(__is_same(T, Wanted), "the result has the wrong type");
    return value;
}

extern "C" __global__ void run(char* memory) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    CASES
}
"""


class Case(NamedTuple):
    """Expressions of one type in x, y, z and w. They may write to `n`, an int, and to `a` and `b`, of x's type."""

    result: str
    expressions: list[str]
    types: tuple[str, ...]
    inputs: tuple[np.ndarray, ...]


def evaluate(device, cases, filename="math.cu", **options):
    """For each case, an array with a row for each expression. One kernel runs them all, which compiles faster."""
    memory, lines, outputs = bytearray(), [], []

    def place(kind, values):
        memory.extend(bytes(-len(memory) % 8))
        offset = len(memory)
        memory.extend(np.array(values, DTYPES[kind]).tobytes())
        return f"(({kind}*)(memory + {offset}))[i]", offset

    for case in cases:
        count = len(case.inputs[0])
        lines.append(f"if (i < {count}) {{ int n; {case.types[0]} a, b;")
        for kind, values, name in zip(case.types, case.inputs, "xyzw", strict=False):
            lines.append(f"{kind} {name} = {place(kind, values)[0]};")
        targets, offsets = zip(*(place(case.result, np.zeros(count)) for _ in case.expressions), strict=True)
        lines += [f"{to} = exactly<{case.result}>({text});" for to, text in zip(targets, case.expressions, strict=True)]
        lines.append("}")
        outputs.append((DTYPES[case.result], count, offsets))
    module = device.load(SOURCE.replace("CASES", "\n".join(lines)), filename=filename, checks="none", **options)
    module["run"]((-(-max(count for _, count, _ in outputs) // 64),), (64,), (np.frombuffer(memory, np.int8),))
    return [np.array([np.frombuffer(memory, dtype, count, at) for at in offsets]) for dtype, count, offsets in outputs]


def identical(got, wanted):
    """Equal, with the same sign of zero, or both NaN."""
    return ((got == wanted) & (np.signbit(got) == np.signbit(wanted))) | ((got != got) & (wanted != wanted))


def check(device, checks, agree=identical, **options):
    """Asserts that every expression of each (case, expected values) gives those values."""
    failures = []
    for (case, wanted), rows in zip(checks, evaluate(device, [case for case, _ in checks], **options), strict=True):
        for expression, got in zip(case.expressions, rows, strict=True):
            for index in np.flatnonzero(~agree(got, np.array(wanted, got.dtype)))[:1]:
                inputs = [str(values[index]) for values in case.inputs]
                failures.append(f"{expression} of {case.types} {inputs} is {got[index]}, not {wanted[index]}")
    assert not failures, "\n".join(failures)


def edges(kind):
    """The numbers at which functions tend to go wrong."""
    limits = np.finfo(DTYPES[kind])
    positive = np.array([0, limits.smallest_subnormal, limits.tiny, 0.5, 1, 2, 3, limits.max, np.inf], limits.dtype)
    return np.concatenate([positive, -positive, np.array([np.nan], limits.dtype)])


def grid(*axes):
    return tuple(axis.ravel() for axis in np.meshgrid(*axes))


def by_pattern(generator, kind, low, high, count):
    """Drawn evenly from the representable numbers between two bounds, so from every octave alike."""
    dtype = DTYPES[kind]
    integer = np.dtype(f"i{np.dtype(dtype).itemsize}")
    ranks = [int(np.sign(bound)) * int(dtype(abs(bound)).view(integer)) for bound in (low, high)]
    drawn = generator.integers(ranks[0] + 1, ranks[1], count, integer)
    return np.copysign(np.abs(drawn).view(dtype), drawn.astype(dtype))


def spellings(name, kind, family):
    """The names under which a function takes this type. `math/names.h` describes the families."""
    suffixed, ocml = name + SUFFIXES[kind], f"__ocml_{name}_f{8 * np.dtype(DTYPES[kind]).itemsize}"
    standard = [suffixed, name, f"std::{name}", f"std::{suffixed}", f"__builtin_{suffixed}"]
    names = {
        "c99": [*standard, ocml],
        "standard": standard,
        "generic": [name, f"std::{name}"],
        "cuda": [suffixed, name, ocml],
        "suffixed and ocml": [suffixed, ocml],
        "overloaded": [suffixed, name],
        "suffixed": [suffixed],
    }
    return list(dict.fromkeys(names[family]))


def called_names(cases):
    return {name for case in cases for text in case.expressions for name in re.findall(r"(\w+)\(", text)}
