"""Runs a table of expressions on narrow floats, and checks the type and the value of each against a model."""

import math
import re
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tests.library.float_formats import BFLOAT16, HALF, same


class Row(NamedTuple):
    """`model` takes the values of the inputs that its parameters name."""

    expression: str
    result: str
    model: Callable
    agree: Callable = same


class Input(NamedTuple):
    type: str
    bits: list[int]


def _lanes(count, width, decode):
    return lambda bits: tuple(decode(bits >> width * lane & (1 << width) - 1) for lane in range(count))


def _signed(width):
    return lambda bits: bits - (bits >> width - 1 << width)


def _single(bits):
    return struct.unpack("f", struct.pack("I", bits))[0]


DECODERS = {
    **dict.fromkeys(("bool", "unsigned char", "unsigned short", "unsigned", "unsigned long"), int),
    "unsigned long long": int,
    **dict.fromkeys(("char", "signed char"), _signed(8)),
    "short": _signed(16),
    "int": _signed(32),
    **dict.fromkeys(("long", "long long"), _signed(64)),
    "float": _single,
    "float2": _lanes(2, 32, _single),
    "double": lambda bits: struct.unpack("d", struct.pack("Q", bits))[0],
    **dict.fromkeys(("__half", "_Float16"), HALF.decode),
    "__half2": _lanes(2, 16, HALF.decode),
    **dict.fromkeys(("__nv_bfloat16", "hip_bfloat16"), BFLOAT16.decode),
    "__nv_bfloat162": _lanes(2, 16, BFLOAT16.decode),
}

KERNEL = """
template <int Size> struct Word {{ using type = unsigned long long; }};
template <> struct Word<1> {{ using type = unsigned char; }};
template <> struct Word<2> {{ using type = unsigned short; }};
template <> struct Word<4> {{ using type = unsigned; }};
template <class T> __device__ T from_bits(typename Word<sizeof(T)>::type bits) {{ return __builtin_bit_cast(T, bits); }}
template <class Wanted, class T> __device__ unsigned long long bits_of(T value) {{
    static_assert(__is_same(T, Wanted), "the result has the wrong type");
    return __builtin_bit_cast(typename Word<sizeof(T)>::type, value);
}}
extern "C" __global__ void table(unsigned long long *out, const unsigned long long *in) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= {count}) return;
    {body}
}}
"""


def check(device, rows, inputs, setup="", filename="narrow.cu", decoders=None):
    """Evaluates each row on each position of `inputs`, a dictionary by variable name, after the statements `setup`."""
    decoders = DECODERS | (decoders or {})
    count = min(len(each.bits) for each in inputs.values())
    loads = [
        f"const auto {name} = from_bits<{each.type}>(in[{index * count} + i]);"
        for index, (name, each) in enumerate(inputs.items())
    ]
    stores = [
        f"out[{index * count} + i] = bits_of<{row.result.partition(':')[0]}>({row.expression});"
        for index, row in enumerate(rows)
    ]
    source = KERNEL.format(count=count, body="\n    ".join([*loads, setup, *stores]))
    out = np.zeros((len(rows), count), np.uint64)
    given = np.array([each.bits[:count] for each in inputs.values()], np.uint64)
    device.load(source, filename=filename, checks="none")["table"]((-(-count // 64),), (64,), (out, given))

    values = {name: list(map(decoders[each.type], each.bits[:count])) for name, each in inputs.items()}
    failures = []
    for row, results in zip(rows, out.tolist(), strict=True):
        code = row.model.__code__
        columns = [values[name] for name in code.co_varnames[: code.co_argcount]]
        for bits, *operands in zip(results, *columns, strict=True):
            got, wanted = decoders[row.result](bits), row.model(*operands)
            if not row.agree(got, wanted):
                failures.append(f"{row.expression} of {operands} is {got}, not {wanted}")
                break
    assert not failures, "\n".join(failures)


def around(values, kind):
    """An input of these values, their neighbours on both sides, the negatives of all, and the special values."""
    dtype, integer = {"float": (np.float32, np.uint32), "double": (np.float64, np.uint64)}[kind]
    with np.errstate(over="ignore"):
        exact = np.array(values, dtype)
    near = np.concatenate([exact, np.nextafter(exact, dtype(0)), np.nextafter(exact, dtype(math.inf))])
    special = np.array([math.inf, math.nan, np.finfo(dtype).max], dtype)
    return Input(kind, np.concatenate([special, -special, near, -near]).view(integer).tolist())


def names_in(rows):
    return {name for row in rows for name in re.findall(r"[A-Za-z_]\w*", row.expression)}
