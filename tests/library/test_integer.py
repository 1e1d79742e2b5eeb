"""The integer intrinsics against Python's integers. NVIDIA's own versions must agree with the same models."""

import functools
import operator
import re

import hipc
from tests import lanes
from tests.lanes import ANY, signed, unsigned

EDGES = [0, 1, 0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x80807F7F, 0x7FFF8000]
VALUES = [a << 32 | b for a in EDGES for b in EDGES] + lanes.random_values(79)

# Each row has the operands a, b and c, or aa and bb, which are 64 bits wide.
PRELUDE = """
#define a v
#define b high
#define c (v * 0x9E3779B1 >> 3 ^ high)
#define aa wide
#define bb (wide * 0x9E3779B97F4A7C15)
#define SIGNED int(a), int(b), int(c)
"""


def operands(t):
    return {
        "a": t.v,
        "b": t.high,
        "c": unsigned(t.v * 0x9E3779B1) >> 3 ^ t.high,
        "aa": t.wide,
        "bb": unsigned(t.wide * 0x9E3779B97F4A7C15, 64),
    }


def by_name(function):
    """A model of a thread, from a function of the operands that its parameters name."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount - len(function.__defaults__ or ())]
    return lambda t: function(*map(operands(t).get, names))


def first_set(value):
    return (value & -value).bit_length()


def reverse(value, bits):
    return int(f"{unsigned(value, bits):0{bits}b}"[::-1], 2)


def swap_bytes(value, bits):
    return int.from_bytes(unsigned(value, bits).to_bytes(bits // 8, "little"), "big")


def elements(word, bits, is_signed):
    return [(signed if is_signed else unsigned)(word >> shift, bits) for shift in range(0, 32, bits)]


def pack(values, bits):
    return sum(unsigned(value, bits) << bits * index for index, value in enumerate(values))


def dot(a, b, c, is_signed, start=None):
    left = elements(a, 8 if start is None else 16, is_signed)
    total = c + sum(map(operator.mul, left, elements(b, 8, is_signed)[start:]))
    return signed(total) if is_signed else unsigned(total)


def find_nth(mask, base, offset):
    places = [base] if offset == 0 else range(base, 32) if offset > 0 else range(base, -1, -1)
    found = [place for place in places if mask >> place & 1][max(abs(offset), 1) - 1 :]
    return found[0] if found else 0xFFFFFFFF


SCALAR = {
    "__popc(a)": lambda a: a.bit_count(),
    "__popcll(aa)": lambda aa: aa.bit_count(),
    "__ffs(a)": lambda a: first_set(a),
    "__ffsll(aa)": lambda aa: first_set(aa),
    "__clz(a)": lambda a: 32 - a.bit_length(),
    "__clzll(aa)": lambda aa: 64 - aa.bit_length(),
    "__brev(a)": lambda a: reverse(a, 32),
    "__brevll(aa)": lambda aa: reverse(aa, 64),
    "__fns(a, c % 32, int(c / 32 % 15) - 7)": lambda a, c: find_nth(a, c % 32, c // 32 % 15 - 7),
    "__byte_perm(a, b, c)": lambda aa, c: pack([aa >> 8 * (c >> 4 * n & 7) for n in range(4)], 8),
    "__funnelshift_l(a, b, c)": lambda aa, c: unsigned(aa << c % 32 >> 32),
    "__funnelshift_r(a, b, c)": lambda aa, c: unsigned(aa >> c % 32),
    "__funnelshift_lc(a, b, c % 40)": lambda aa, c: unsigned(aa << min(c % 40, 32) >> 32),
    "__funnelshift_rc(a, b, c % 40)": lambda aa, c: unsigned(aa >> min(c % 40, 32)),
    "__mul24(a, b)": lambda a, b: signed(signed(a, 24) * signed(b, 24)),
    "__umul24(a, b)": lambda a, b: unsigned(unsigned(a, 24) * unsigned(b, 24)),
    "__mulhi(a, b)": lambda a, b: signed(a) * signed(b) >> 32,
    "__umulhi(a, b)": lambda a, b: a * b >> 32,
    "__mul64hi(aa, bb)": lambda aa, bb: signed(aa, 64) * signed(bb, 64) >> 64,
    "__umul64hi(aa, bb)": lambda aa, bb: aa * bb >> 64,
    "__sad(a, b, c)": lambda a, b, c: unsigned(abs(signed(a) - signed(b)) + c),
    "__usad(a, b, c)": lambda a, b, c: unsigned(abs(a - b) + c),
    "__hadd(int(a), int(b))": lambda a, b: signed(a) + signed(b) >> 1,
    "__rhadd(a, b)": lambda a, b: signed(a) + signed(b) + 1 >> 1,
    "__uhadd(a, b)": lambda a, b: a + b >> 1,
    "__urhadd(a, b)": lambda a, b: a + b + 1 >> 1,
    "__dp4a(SIGNED)": lambda a, b, c: dot(a, b, c, True),
    "__dp4a(a, b, c)": lambda a, b, c: dot(a, b, c, False),
    "__dp4a(from_bits<char4>(a), from_bits<char4>(b), c)": lambda a, b, c: dot(a, b, c, True),
    "__dp2a_lo(SIGNED)": lambda a, b, c: dot(a, b, c, True, 0),
    "__dp2a_hi(a, b, c)": lambda a, b, c: dot(a, b, c, False, 2),
    "__dp2a_hi(from_bits<short2>(a), from_bits<char4>(b), c)": lambda a, b, c: dot(a, b, c, True, 2),
    **{f"__nv_bswap{bits}(aa)": lambda aa, bits=bits: swap_bytes(aa, bits) for bits in (16, 32, 64)},
}

BUILTINS = {"__builtin_expect(a, 0)": lambda a: a, "cuda::ceil_div(a, 5)": lambda a: -(-a // 5)}
for suffix, bits in (("", 32), ("l", 64), ("ll", 64)):
    BUILTINS |= {
        f"__builtin_popcount{suffix}(aa)": lambda aa, bits=bits: unsigned(aa, bits).bit_count(),
        f"__builtin_parity{suffix}(aa)": lambda aa, bits=bits: unsigned(aa, bits).bit_count() % 2,
        f"__builtin_clz{suffix}(aa)": lambda aa, bits=bits: (
            bits - unsigned(aa, bits).bit_length() if unsigned(aa) else ANY
        ),
        f"__builtin_ctz{suffix}(aa)": lambda aa, bits=bits: first_set(aa) - 1 if unsigned(aa, bits) else ANY,
        f"__builtin_ffs{suffix}(aa)": lambda aa, bits=bits: first_set(unsigned(aa, bits)),
    }
for bits in (16, 32, 64):
    BUILTINS[f"__builtin_bswap{bits}(aa)"] = lambda aa, bits=bits: swap_bytes(aa, bits)
    BUILTINS[f"__builtin_bitreverse{bits}(aa)"] = lambda aa, bits=bits: reverse(aa, bits)


def packed(function, bits, is_signed, saturate=False, join=pack):
    least = -(2 ** (bits - 1)) * is_signed

    def model(a, b):
        results = map(function, elements(a, bits, is_signed), elements(b, bits, is_signed))
        return join([min(max(r, least), least + 2**bits - 1) if saturate else r for r in results], bits)

    return model


def packed_rows(count):
    bits = 32 // count
    tests = [("eq", operator.eq, False), ("ne", operator.ne, False)]
    yield f"__vadd{count}(a, b)", packed(operator.add, bits, False)
    yield f"__vsub{count}(a, b)", packed(operator.sub, bits, False)
    yield f"__vhaddu{count}(a, b)", packed(lambda p, q: (p + q) // 2, bits, False)
    for ending, saturate in (("", False), ("ss", True)):
        yield f"__vneg{ending}{count}(a)", packed(lambda p, _: -p, bits, True, saturate)
        yield f"__vabs{ending}{count}(a)", packed(lambda p, _: abs(p), bits, True, saturate)
    for kind, is_signed in (("s", True), ("u", False)):
        each = functools.partial(packed, bits=bits, is_signed=is_signed)
        yield f"__vadd{kind}s{count}(a, b)", each(operator.add, saturate=True)
        yield f"__vsub{kind}s{count}(a, b)", each(operator.sub, saturate=True)
        yield f"__vavg{kind}{count}(a, b)", each(lambda p, q: int((p + q) / 2 + (0.5 if p + q > 0 else -0.5)))
        yield f"__vabsdiff{kind}{count}(a, b)", each(lambda p, q: abs(p - q))
        yield f"__vsad{kind}{count}(a, b)", each(lambda p, q: abs(p - q), join=lambda values, _: sum(values))
        yield f"__vmax{kind}{count}(a, b)", each(max)
        yield f"__vmin{kind}{count}(a, b)", each(min)
        tests += [(name + kind, getattr(operator, name), is_signed) for name in ("lt", "le", "gt", "ge")]
    for name, test, is_signed in tests:
        yield f"__vset{name}{count}(a, b)", packed(test, bits, is_signed)
        yield f"__vcmp{name}{count}(a, b)", packed(lambda p, q, test=test: -test(p, q), bits, is_signed)


def dynamic_rows(pick, kind):
    bits, is_signed = int(kind[1:3]), kind[0] == "s"
    wrap = functools.partial(signed if is_signed else unsigned, bits=bits)

    def each(function, floor=-(2**31)):
        def model(a, b, c):
            results = map(function, *(elements(word, bits, is_signed) for word in (a, b, c)))
            word = pack([max(result, floor) for result in results], bits)
            return signed(word) if kind == "s32" else word

        return model

    for name, function in ((f"{pick.__name__}3", pick), (f"add{pick.__name__}", lambda p, q, r: pick(wrap(p + q), r))):
        yield f"__vi{name}_{kind}(a, b, c)", each(function)
        if is_signed:
            yield f"__vi{name}_{kind}_relu(a, b, c)", each(function, 0)
    if is_signed:
        yield f"__vi{pick.__name__}_{kind}_relu(a, b)", each(lambda p, q, _: pick(p, q), 0)


PACKED = dict([*packed_rows(2), *packed_rows(4)])
PACKED |= (row for pick in (min, max) for kind in ("s32", "u32", "s16x2", "u16x2") for row in dynamic_rows(pick, kind))
TESTED = {re.match(r"\w+", row)[0] for row in SCALAR | BUILTINS | PACKED}


def check(device, rows):
    models = {row: by_name(function) for row, function in rows.items()}
    lanes.check_table(device, models, PRELUDE, block=len(VALUES), values=VALUES)


def test_scalar_functions(family_device):
    check(family_device, SCALAR | BUILTINS)


def test_packed_functions_that_real_code_uses(family_device):
    check(
        family_device,
        {row: PACKED[row] for row in ("__vsubss4(a, b)", "__vsub4(a, b)", "__vcmpne4(a, b)", "__vsads2(a, b)")},
    )


def test_every_packed_function(cpu):
    check(cpu, PACKED)


def test_nvidia_agrees_with_the_models():
    """Absolute values and distances are left out: NVIDIA's use video instructions, which the PTX interpreter lacks."""
    check(lanes.NVIDIA, SCALAR | {row: model for row, model in PACKED.items() if not re.match("__v(abs|sad)", row)})


def test_bit_counts_are_constant_expressions():
    source = "__global__ void k() { static_assert(__builtin_ctz(40) == 3 && __builtin_popcountll(~0ull) == 64); }"
    assert hipc.compile(source, arch="cpu", filename="k.cu").kernels
