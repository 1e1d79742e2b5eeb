"""The types of many-lane programs: how NumPy holds and rounds their values, and which values are awkward.

A scalar is an array with an entry for each thread. A vector has one such row for each element.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from tests.emulators import numerics

THREADS = 64


@dataclass(frozen=True, eq=False)
class Integer:
    name: str
    dtype: type

    @property
    def size(self):
        return np.dtype(self.dtype).itemsize

    @property
    def bits(self):
        return 8 * self.size

    @property
    def signed(self):
        return np.issubdtype(self.dtype, np.signedinteger)

    def encode(self, values):
        return values.view(f"u{self.size}")

    def decode(self, words):
        return words.view(self.dtype)

    def literal(self, value):
        return f"({self.name}){int(value) % 2**self.bits:#x}u"

    @functools.cached_property
    def awkward(self):
        edges = [sign * (2**power + step) for power in (7, 8, 11, 15, 16, 23, 24, 31, 32, 53, 63) for sign in (1, -1)
                 for step in (-1, 0, 1)]  # fmt: skip
        small = [0, 0, 0, 1, 1, -1, -1, -2, -16, *range(2, 9), 15, 16, 24, 31, 32, 33, 63, 64, 65]
        fitting = [edge for edge in edges if abs(edge) <= 2**self.bits]
        return np.array([number % 2**64 for number in small + fitting], np.uint64).astype(self.dtype)

    def sample(self, random):
        if self.dtype is np.bool_:
            return random.random(THREADS) < 0.5
        noise = random.integers(0, 2**64, THREADS, np.uint64).astype(self.dtype)
        shorter = noise >> random.integers(0, self.bits, THREADS).astype(self.dtype)
        return np.choose(random.integers(0, 3, THREADS), [noise, shorter, random.choice(self.awkward, THREADS)])


@dataclass(frozen=True, eq=False)
class Float:
    """`dtype` holds the values exactly. For bfloat16 it is float32, of which only the top half is stored."""

    name: str
    dtype: type
    size: int
    digits: int

    @property
    def spare_bits(self):
        return 8 * (np.dtype(self.dtype).itemsize - self.size)

    def encode(self, values):
        return (values.view(f"u{values.itemsize}") >> self.spare_bits).astype(f"u{self.size}")

    def decode(self, words):
        return (words.astype(f"u{np.dtype(self.dtype).itemsize}") << self.spare_bits).view(self.dtype)

    def literal(self, value):
        magnitude = "__builtin_inf()" if math.isinf(value) else abs(float(value)).hex()
        return f"{self.name}({'-' if np.signbit(value) else ''}{magnitude})"

    def round(self, values, rounding="nearest"):
        """Rounds integers or floats to this format, once. A long double holds any of them exactly."""
        limits, exact = np.finfo(self.dtype), values.astype(np.longdouble)
        last_place = np.maximum(np.frexp(exact)[1], limits.minexp + 1) - self.digits
        rounded = np.ldexp(numerics.INTEGRAL[rounding](np.ldexp(exact, -last_place)), last_place)
        largest = math.ldexp(1 - 2**-self.digits, limits.maxexp)
        low = -largest if rounding in ("zero", "up") else -np.inf
        high = largest if rounding in ("zero", "down") else np.inf
        return np.where(np.isinf(exact), exact, np.clip(rounded, low, high)).astype(self.dtype)

    @functools.cached_property
    def awkward(self):
        """Ties, the ends of each integer type and narrower format, and the neighbours of each. There is no NaN."""
        limits = np.finfo(self.dtype)
        powers = [2.0**power for power in (7, 8, 15, 16, 24, 31, 32, 63, 64, -14, -24, -25, -126, -149)]
        ties = [0.5, 1.5, 2.5, 255.5, 65520, 1 + 2**-8, 1 + 2**-11, 1 + 2**-24]
        words = self.encode(self.round(np.array([*powers, *ties, float(limits.tiny), np.inf])))
        neighbours = self.decode(np.concatenate([words - 1, words, words + 1]))
        common = np.array([0, 0, 0, 1, 1, 2, 0.5, 4, 5.5, np.inf] * 4, self.dtype)
        magnitudes = np.concatenate([neighbours[~np.isnan(neighbours)], common])
        return np.concatenate([magnitudes, -magnitudes])

    def sample(self, random):
        """Its NaNs are quiet, since C leaves open what a signalling one does."""
        noise = self.decode(random.integers(0, 2**64, THREADS, np.uint64).astype(f"u{self.size}"))
        ordinary = self.round(random.normal(size=THREADS) * 2.0 ** random.choice([0, 0, 3, 8, 15, 31, 63], THREADS))
        values = np.choose(
            random.choice([0, 1, 1, 2, 2], THREADS), [noise, ordinary, random.choice(self.awkward, THREADS)]
        )
        return np.where(np.isnan(values) | (random.random(THREADS) < 0.02), self.dtype(np.nan), values)


@dataclass(frozen=True, eq=False)
class Vector:
    name: str
    element: Integer | Float
    length: int

    @property
    def size(self):
        return self.element.size * self.length

    def sample(self, random):
        return np.stack([self.element.sample(random) for _ in range(self.length)])


def element_of(kind):
    return kind.element if isinstance(kind, Vector) else kind


def to_bytes(kind, values):
    """A row of bytes for each thread."""
    words = element_of(kind).encode(values).reshape(-1, THREADS)
    return np.ascontiguousarray(words.T).view(np.uint8)


def from_bytes(kind, rows):
    element = element_of(kind)
    values = element.decode(np.ascontiguousarray(rows).view(f"u{element.size}")).T
    return values if isinstance(kind, Vector) else values[0]


def in_any_element(flags):
    return flags.reshape(-1, THREADS).any(axis=0)


BOOL = Integer("bool", np.bool_)
I8, U8, I16, U16 = Integer("i8", np.int8), Integer("u8", np.uint8), Integer("i16", np.int16), Integer("u16", np.uint16)
I32, U32 = Integer("i32", np.int32), Integer("u32", np.uint32)
I64, U64 = Integer("i64", np.int64), Integer("u64", np.uint64)
HALF, BFLOAT = Float("__half", np.float16, 2, 11), Float("__nv_bfloat16", np.float32, 2, 8)
FLOAT, DOUBLE = Float("float", np.float32, 4, 24), Float("double", np.float64, 8, 53)

INTEGERS = [I8, U8, I16, U16, I32, U32, I64, U64]
FLOATS = [HALF, BFLOAT, FLOAT, DOUBLE]
SCALARS = [BOOL, *INTEGERS, *FLOATS]

PAIRS = [Vector("__half2", HALF, 2), Vector("__nv_bfloat162", BFLOAT, 2)]
VENDOR_VECTORS = [
    Vector(f"{name}{length}", element, length)
    for name, element, lengths in (
        ("char", I8, [4]),
        ("uchar", U8, [2, 3, 4]),
        ("short", I16, [2]),
        ("ushort", U16, [4]),
        ("int", I32, [3]),
        ("uint", U32, [2, 4]),
        ("ulonglong", U64, [2]),
        ("float", FLOAT, [2, 3, 4]),
        ("double", DOUBLE, [2]),
    )
    for length in lengths
]
EXTENDED_VECTORS = [
    Vector(f"{element.name}x{length}", element, length)
    for element, length in ((I8, 4), (U8, 8), (I16, 4), (U16, 2), (I32, 2), (U32, 4), (FLOAT, 2), (FLOAT, 4))
]
VECTORS = [*PAIRS, *VENDOR_VECTORS, *EXTENDED_VECTORS]
