"""Integer arithmetic, and the instructions that move and rearrange bits."""

import functools

import numpy as np

from tests.emulators.ptx import values
from tests.emulators.ptx.decoder import Opcodes
from tests.emulators.ptx.machine import CARRY
from tests.emulators.ptx.syntax import BITS
from tests.emulators.ptx.values import INTEGERS, UNTYPED, exactly

OPCODES = Opcodes()

_PAIRS = ("s16x2", "u16x2")
_UNARY = {"abs": np.abs, "neg": np.negative, "not": np.invert, "cnot": np.logical_not}
_LOGIC = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
_VIDEO = {
    "add": np.add,
    "sub": np.subtract,
    "avrg": lambda a, b: np.sign(a + b) * ((abs(a + b) + 1) // 2),  # a tie goes away from zero
    "absdiff": lambda a, b: abs(a - b),
    "min": np.minimum,
    "max": np.maximum,
}
_PERMUTATIONS = {  # the selectors that the low two bits of the operand stand for
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def _ones(count):
    return (1 << count) - 1


def _saturate(wide):
    return wide.clip(-(2**31), 2**31 - 1)


def _field(value, start, length, signed):
    field = value >> start & _ones(length)
    return field - (1 << length) if signed and length and field >> length - 1 else field


@OPCODES("mov")
def move(decoder):
    kind = decoder.expect(*values.WORDS, "pred")
    destinations, sources = decoder.elements(), decoder.elements()
    destination_kind, source_kind = (
        kind if len(parts) == 1 else f"b{BITS[kind] // len(parts)}" for parts in (destinations, sources)
    )
    writers = [decoder.bits_writer(destination_kind, part) for part in destinations]
    readers = [decoder.bits_reader(source_kind, part) for part in sources]
    if len(writers) == len(readers) == 1:
        return lambda threads: writers[0](threads, readers[0](threads))

    def repack(threads):
        rows = np.stack([read(threads) for read in readers], 1).view(values.STORAGE[destination_kind])
        for write, column in zip(writers, rows.T, strict=True):
            write(threads, column)

    return repack


@OPCODES("selp")
def select(decoder):
    kind = decoder.expect(*values.WORDS)
    return decoder.pure(lambda a, b, condition: np.where(condition, a, b), kind, kind, kind, "pred")


@OPCODES("slct")
def select_by_sign(decoder):
    kind = decoder.expect(*values.WORDS)
    return decoder.pure(lambda a, b, c: np.where(c >= 0, a, b), kind, kind, kind, decoder.expect("s32", "f32"))


@OPCODES(*_UNARY)
def unary(decoder):
    kind = decoder.expect(*values.SIGNED, *UNTYPED, "pred")
    return decoder.pure(_UNARY[decoder.opcode], kind, kind)


@OPCODES(*_LOGIC)
def logic(decoder):
    kind = decoder.expect(*UNTYPED, "pred")
    return decoder.pure(_LOGIC[decoder.opcode], kind, kind, kind)


@OPCODES("min", "max")
def extreme(decoder):
    kind = decoder.expect(*INTEGERS, *_PAIRS)
    choose = np.minimum if decoder.opcode == "min" else np.maximum
    function = (lambda a, b: np.maximum(choose(a, b), 0)) if decoder.accept("relu") else choose
    return decoder.pure(function, kind, kind, kind)


def _sum(decoder, kind, term, sources):
    """The instruction `d = term(a, ...) ± c`, with its carries and saturation."""
    subtracts = decoder.opcode.startswith("sub")
    combine = np.subtract if subtracts else np.add
    carry_in, carry_out = decoder.opcode.endswith("c"), decoder.accept("cc")
    if kind == "s32" and decoder.accept("sat"):
        return decoder.pure(lambda *x: _saturate(combine(term(*x[:-1]), x[-1], dtype=np.int64)), kind, *sources, kind)
    if not (carry_in or carry_out):
        return decoder.pure(lambda *x: combine(term(*x[:-1]), x[-1]), kind, *sources, kind)
    write, readers, read_last = decoder.writer(kind), list(map(decoder.reader, sources)), decoder.bits_reader(kind)

    def execute(threads):
        carries = threads.frame.registers[CARRY]
        first = values.encode(term(*[read(threads) for read in readers]), kind).astype(object)
        # The hardware adds the complement, so after a subtraction the flag means "no borrow". NVRTC relies on that.
        last = ~read_last(threads) if subtracts else read_last(threads)
        total = first + last.astype(object) + (carries[threads.lanes] if carry_in else subtracts)
        if carry_out:
            carries[threads.lanes] = total >> BITS[kind] != 0
        write(threads, total)

    return execute


@OPCODES("add", "sub", "addc", "subc")
def add(decoder):
    kind = decoder.expect(*INTEGERS, *_PAIRS)
    return _sum(decoder, kind, np.positive, [kind])


@OPCODES("mul", "mad", "madc", "mul24", "mad24")
def multiply(decoder):
    part, kind = decoder.expect("lo", "hi", "wide"), decoder.expect(*INTEGERS)
    bits = BITS[kind]
    result = f"{kind[0]}{2 * bits}" if part == "wide" else kind
    wide = object if bits == 64 else f"{'i' if kind[0] == 's' else 'u'}8"

    def product(a, b):
        if decoder.opcode.endswith("24"):
            return (a << 8 >> 8).astype(wide) * (b << 8 >> 8) >> (16 if part == "hi" else 0)
        return a * b if part == "lo" else a.astype(wide) * b.astype(wide) >> (bits if part == "hi" else 0)

    if decoder.opcode.startswith("mul"):
        return decoder.pure(product, result, kind, kind)
    return _sum(decoder, result, product, [kind, kind])


@OPCODES("div", "rem")
def divide(decoder):
    def function(a, b):
        remainder = np.fmod(a, b)
        unspecified = ~np.zeros_like(a)
        return np.where(b == 0, unspecified, remainder if decoder.opcode == "rem" else (a - remainder) // b)

    kind = decoder.expect(*INTEGERS)
    return decoder.pure(function, kind, kind, kind)


@OPCODES("sad")
def absolute_difference(decoder):
    kind = decoder.expect(*INTEGERS)
    return decoder.pure(lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c, kind, kind, kind, kind)


@OPCODES(*(f"v{name}{count}" for name in _VIDEO for count in (2, 4)))
def video(decoder):
    operation, size = _VIDEO[decoder.opcode[1:-1]], 4 // int(decoder.opcode[-1])
    result, left, right = (np.dtype(f"{decoder.expect('u32', 's32')[0].replace('s', 'i')}{size}") for _ in range(3))
    finish = decoder.accept("sat", "add")

    def function(a, b, c):
        wide = operation(a.view(left).astype(np.int64), b.view(right).astype(np.int64))
        if finish == "add":
            return wide.reshape(len(c), -1).sum(1) + c
        if finish == "sat":
            wide = wide.clip(np.iinfo(result).min, np.iinfo(result).max)
        return wide.astype(result).view(np.uint32)

    return decoder.pure(function, "b32", "b32", "b32", "b32")


@OPCODES("dp4a", "dp2a")
def dot_product(decoder):
    count = 4 if decoder.opcode == "dp4a" else 2
    first = 2 if count == 2 and decoder.expect("lo", "hi") == "hi" else 0
    left, right = decoder.expect("u32", "s32"), decoder.expect("u32", "s32")

    def function(a, b, c):
        a = a.view(f"{a.dtype.kind}{4 // count}").reshape(-1, count)
        b = b.view(f"{b.dtype.kind}1").reshape(-1, 4)[:, first : first + count]
        return (a.astype(np.int64) * b).sum(1) + c

    return decoder.pure(function, "b32", left, right, "b32")


@OPCODES("shl", "shr")
def shift(decoder):
    kind = decoder.expect(*INTEGERS, *UNTYPED)
    move = np.left_shift if decoder.opcode == "shl" else np.right_shift  # like PTX, these clamp the count
    return decoder.pure(lambda a, count: move(a, np.minimum(count, 64).astype(a.dtype)), kind, kind, "u32")


@OPCODES("shf")
def funnel_shift(decoder):
    left, clamp, kind = (
        decoder.expect("l", "r") == "l",
        decoder.expect("clamp", "wrap") == "clamp",
        decoder.expect("b32"),
    )

    def function(low, high, count):
        count = np.minimum(count, 32) if clamp else count & 31
        return (high.astype(np.uint64) << 32 | low) >> (32 - count if left else count)

    return decoder.pure(function, kind, kind, kind, "u32")


@OPCODES("popc", "clz", "brev")
def count_bits(decoder):
    kind = decoder.expect("b32", "b64")
    function, result = {
        "popc": (int.bit_count, "u32"),
        "clz": (lambda a: BITS[kind] - a.bit_length(), "u32"),
        "brev": (lambda a: int(f"{a:0{BITS[kind]}b}"[::-1], 2), kind),
    }[decoder.opcode]
    return decoder.pure(exactly(function), result, kind)


@OPCODES("bfind")
def find_top_bit(decoder):
    as_shift, kind = decoder.accept("shiftamt"), decoder.expect(*INTEGERS)

    def function(a):
        position = max(a, ~a).bit_length() - 1
        return BITS[kind] - 1 - position if as_shift and position >= 0 else position

    return decoder.pure(exactly(function), "u32", kind)


@OPCODES("fns")
def find_nth_bit(decoder):
    def function(mask, base, offset):
        positions = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
        found = [position for position in positions if mask >> position & 1]
        return next(iter(found[max(abs(offset), 1) - 1 :]), -1)

    return decoder.pure(exactly(function), decoder.expect("b32"), "b32", "u32", "s32")


def _bound(number, kind):
    """A field's position or length. An H200 keeps its low byte at 32 bits, and all of it at 64."""
    return number & 255 if kind.endswith("32") else min(number, 255)


@OPCODES("bfe")
def extract_field(decoder):
    kind = decoder.expect(*INTEGERS)
    function = exactly(lambda a, start, length: _field(a, _bound(start, kind), _bound(length, kind), kind[0] == "s"))
    return decoder.pure(function, kind, kind, "u32", "u32")


@OPCODES("bfi")
def insert_field(decoder):
    def function(field, base, start, length):
        mask = _ones(_bound(length, kind)) << _bound(start, kind)
        return base & ~mask | field << _bound(start, kind) & mask

    kind = decoder.expect("b32", "b64")
    return decoder.pure(exactly(function), kind, kind, kind, "u32", "u32")


@OPCODES("szext", "bmsk")
def extend_or_mask(decoder):
    limit = functools.partial(min, 32) if decoder.expect("clamp", "wrap") == "clamp" else (31).__and__
    kind = decoder.expect("b32", "u32", "s32")
    function = {
        "szext": lambda a, length: _field(a, 0, limit(length), kind == "s32"),
        "bmsk": lambda start, length: _ones(limit(length)) << limit(start),
    }[decoder.opcode]
    return decoder.pure(exactly(function), kind, kind, "u32")


@OPCODES("lop3")
def lookup_logic(decoder):
    def function(a, b, c, table):
        terms = (
            (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c) & -(table >> row & 1)
            for row in range(8)
        )
        return functools.reduce(np.bitwise_or, terms)

    return decoder.pure(function, *[decoder.expect("b32")] * 5)


@OPCODES("prmt")
def permute(decoder):
    mode = decoder.accept(*_PERMUTATIONS)

    def function(a, b, selector):
        selector = np.array(_PERMUTATIONS[mode])[selector & 3] if mode else selector
        nibbles = selector[:, None] >> np.arange(0, 16, 4)
        chosen = np.take_along_axis(np.stack([a, b], 1).view(np.int8), nibbles & 7, 1)
        return np.where(nibbles & 8, chosen >> 7, chosen).view(np.uint32).ravel()

    return decoder.pure(function, *[decoder.expect("b32")] * 4)
