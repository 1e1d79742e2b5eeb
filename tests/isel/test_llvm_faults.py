"""Kernels that LLVM 22 compiles wrongly unless hipc steers round the fault."""

import dataclasses
import itertools

import numpy as np
import pytest

import hipc
from hipc.isel import workarounds
from hipc.isel.amdgpu import workarounds as amd_workarounds
from tests import devices
from tests.isel.test_codegen import build, kernel, on_amd
from tests.oracles import llvm_mc

WORD = 2**32
GFX950 = dataclasses.replace(devices.DEVICES["gfx942"], name="gfx950", arch="gfx950")
WITNESSES = {}  # for each workaround, a test that fails without it, and a device on which it does


def needs(workaround, on="gfx942"):
    def register(test):
        WITNESSES[workaround] = test, GFX950 if on == "gfx950" else devices.DEVICES[on]
        return test

    return register


def check_words(gpu, body, model):
    """The body stores to `out[t]`, and may use the rest of `out` to keep other values alive."""
    given, out = np.random.default_rng(5).integers(0, WORD, (3, 32), np.uint32), np.zeros(64, np.uint32)
    body = f"unsigned x = in[t], y = in[t + 32], z = in[t + 64]; {body}"
    gpu.load(kernel(body, parameters="unsigned* out, const unsigned* in"))["k"](1, 32, (out, given))
    assert out[:32].tolist() == [model(*words) % WORD for words in given.T.tolist()], body


def signed(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def check_wide(gpu, expression, model):
    given = np.random.default_rng(2).integers(0, 2**64, (2, 32), np.uint64)
    out = given.copy()
    body = f"size_t x = out[t], y = x * out[t + 32]; out[t] = {expression};"
    gpu.load(kernel(body, parameters="size_t* out, size_t s"))["k"]((1,), (32,), (out, 2**40))
    assert out[0].tolist() == [model(x, x * factor % 2**64, 2**40) % 2**64 for x, factor in given.T.tolist()]


@on_amd
@needs("wide_or")
def test_a_wide_or_keeps_a_half_of_all_ones(gpu):
    check_wide(gpu, "s | (x & 1 ? -3L : -8L)", lambda x, y, s: s | (-3 if x & 1 else -8))
    check_wide(gpu, "(s != 0) | s", lambda x, y, s: 1 | s)


@on_amd
def test_a_vector_has_the_workarounds_of_its_elements(gpu):
    types = "typedef long L __attribute__((ext_vector_type(2)));"
    body = "L x = {out[t] & 1 ? -3L : -8L, out[t + 32] & 1 ? -3L : -8L}; x |= *s; out[t] = x.x; out[t + 32] = x.y;"
    out, given = np.arange(64), np.full(2, 2**40)
    gpu.load(kernel(body, types, "long* __restrict__ out, const L* s"))["k"](1, 32, (out, given))
    assert out.tolist() == [-8, -3] * 32


@on_amd
@needs("masked_product")
def test_a_wide_product_keeps_its_mask(gpu):
    check_wide(gpu, "(x & 0xffffff) * 0xffff + s", lambda x, y, s: (x & 0xFFFFFF) * 0xFFFF + s)


@on_amd
@needs("carry")
def test_a_sum_keeps_its_carry(gpu):
    body = "unsigned low = x + z, high = x + y, sum = high + (low < z); out[t + 32] = low ^ sum; out[t] = sum < high;"
    check_words(gpu, body, lambda x, y, z: (x + y) % WORD + (x + z) // WORD >> 32)
    tested = "y + unsigned(x) + (y + unsigned(x) < y) * 5"
    check_wide(gpu, tested, lambda x, y, s: y + x % 2**32 + (y + x % 2**32 >> 64) * 5)
    check_wide(gpu, "((unsigned __int128)y + unsigned(x)) >> 64", lambda x, y, s: y + x % 2**32 >> 64)


@on_amd
@needs("narrow_division")
def test_division_is_exact_just_below_a_multiple(gpu):
    random = np.random.default_rng(3)
    y = random.integers(1, 2**12, 128)
    x = random.integers(2**23, 2**24, 128) // y * y - 1
    models = {
        "(unsigned(x) & 0xffffff) / (unsigned(y) & 0xffffff)": x // y,
        "(x & 0xffffff) % (y & 0xffffff)": x % y,
        "0xfffffffful % size_t(short(y))": 0xFFFFFFFF % y,
        "0xffffffffl / short(y)": 0xFFFFFFFF // y,
        "([&] { Pair p = Pair{unsigned(x), 1} & 0xffffff; return (p / (unsigned(y) & 0xfff)).x; }())": x // y,
    }
    pair = "typedef unsigned Pair __attribute__((ext_vector_type(2)));"
    for expression, expected in models.items():
        out = np.array([x, y], np.uint64)
        body = f"size_t x = out[t], y = out[t + 128]; out[t] = {expression};"
        gpu.load(kernel(body, pair, "size_t* out"))["k"]((1,), (128,), (out,))
        assert out[0].tolist() == expected.tolist(), expression


@on_amd
@needs("zero_minus_zero")
def test_zero_minus_zero_is_positive(gpu):
    body = "for (int i = 0; i < 3; i++) out[i] = (0 - out[i]) * (out[i + 4] + 1);"
    for name, type in (("_Float16", np.float16), ("float", np.float32), ("double", np.float64)):
        out = np.zeros(8, type)
        gpu.load(kernel(body, parameters=f"{name}* out"))["k"]((1,), (1,), (out,))
        assert not out.view(np.uint8).any(), name


@on_amd
@needs("minimum_of_zeros")
def test_a_choice_between_zeros_keeps_its_sign(gpu):
    relations = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
    choices = list(itertools.product(relations, (0.0, -0.0), (True, False)))
    body = "".join(
        f"for (int i = 0; i < 4; i++) *out++ = (in[i] {relation} 0) == {int(kept)} ? in[i] : T({zero}); in += 4;"
        for relation, zero, kept in choices
    )
    for name, type in (("_Float16", np.float16), ("float", np.float32), ("double", np.float64)):
        given, out = np.array([0.0, -0.0, 2, -2], type), np.ones((len(choices), 4), type)
        source = kernel(f"out += t; in += t; {body}", f"using T = {name};", "T* __restrict__ out, const T* in")
        gpu.load(source)["k"](1, 1, (out, np.tile(given, len(choices))))
        expected = [np.where(relations[test](given, 0) == kept, given, type(zero)) for test, zero, kept in choices]
        assert out.tobytes() == np.array(expected).tobytes(), name


@needs("overflowing_half")
@needs("overflowing_half_in_spirv", on="spirv32")
@needs("overflowing_half_in_ptx", on="ptx")
def test_a_round_integer_overflows_a_half(family_device):
    body = """unsigned x = n + t; out[0] = __half(x & 0x70000); out[1] = __float2half(float(x & 0x70000));
        out[2] = _Float16(x << 24); out[3] = _Float16(double(long(x) << 56)); out[4] = __float2half_rd(x & 0x70000);"""
    out = np.zeros(5, np.float32)
    family_device.load(kernel(body, "#include <cuda_fp16.h>", "float* out, int n"))["k"](1, 1, (out, 0x10001))
    assert out.tolist() == [np.inf] * 4 + [65504]


@on_amd
@needs("high_half_load", on="gfx1100")
def test_a_load_into_a_high_half_keeps_the_low_one(gpu):
    body = """V first = ((V*)in)[2]; first[1] = in[t];
        V second = first; if (n > 2) second[1] = in[t + 32];
        ((V*)out)[t] = first; ((V*)out)[t + 32] = second;"""
    pair, parameters = "typedef _Float16 V __attribute__((ext_vector_type(2)));", "_Float16* __restrict__ "
    given, out = np.arange(64, dtype=np.float16), np.zeros((64, 2), np.float16)
    gpu.load(kernel(body, pair, f"{parameters}out, const {parameters}in, int n"))["k"](1, 32, (out, given, 3))
    assert out.tolist() == [[4, t] for t in range(64)]


@on_amd
@needs("narrowed_product")
def test_a_narrowed_product_keeps_the_sign_of_zero(gpu):
    products = [
        "__float2half(a * b)",
        "__float2half(__fmul_rn(a, b))",
        "__float2half(-(-a * b))",
        "__float2half(fmaf(a, b, -0.0f))",
        "__float2half(float(__half(a)) * b)",
        "__float2half(__fdividef(-b, 4))",
        "__float2half_rz(a * b)",
        "__double2half(double(a) * b)",
        "__hmul(__half(a), __half(b))",
        "__floats2half2_rn(a * b, a * c)",
        "__floats2half2_rn(-0.0f, a * b)",
        "__float2bfloat16(a * b)",
        "__floats2bfloat162_rn(a * b, a * c)",
    ]
    source = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
    for number, product in enumerate(products):
        source += f"""extern "C" __global__ void k{number}(short* out, const float* in) {{
            float a = in[threadIdx.x], b = in[threadIdx.x + 1], c = in[threadIdx.x + 2];
            *(decltype({product})*)out = {product};
        }}"""
    module = gpu.load(source)
    for number, product in enumerate(products):
        out = np.array([1, -(2**15)], np.int16)
        module[f"k{number}"](1, 1, (out, np.array([-2.5, 0, 0], np.float32)))
        assert out.tolist() == [-(2**15)] * 2, product


@on_amd
@pytest.mark.parametrize(("name", "type"), [("_Float16", np.float16), ("float", np.float32), ("double", np.float64)])
def test_a_conversion_saturates_whatever_is_done_with_it(gpu, name, type):
    integers = {"int": np.int32, "unsigned": np.uint32, "long": np.int64, "size_t": np.uint64}
    floats = {"_Float16": np.float16, "float": np.float32, "double": np.float64}
    body = "".join(f"*out = ({to})({by})in[t]; out += 16;" for by in integers for to in floats)
    values = [-np.inf, -1e30, -5e9, -3e9, -6e4, -5.5, -0.5, -0.0, 0.75, 300.5, 6e4, 3e9, 5e9, 1e30, np.inf, np.nan]
    with np.errstate(over="ignore"):
        given, expected = np.array(values).astype(type), []
        for integer in integers.values():
            limits = np.iinfo(integer)
            whole = [0 if np.isnan(each) else int(min(max(each, limits.min), limits.max)) for each in given.tolist()]
            expected += [np.array(whole, integer).astype(to).astype(float) for to in floats.values()]
    out = np.zeros((len(expected), 16))
    gpu.load(kernel(f"out += t; {body}", parameters=f"double* out, const {name}* in"))["k"](1, 16, (out, given))
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(np.signbit(out), np.signbit(expected))


@on_amd
@needs("bit_tested_twice")
def test_one_bit_picks_between_two_elements(gpu):
    body = "long pair[2] = {}; pair[n & 1] = 1; if (out[2]) out[0] = (int)pair[0]; out[1] = pair[1];"
    module = gpu.load(kernel(body, parameters="long* out, int n"))
    for n in (2, 3):
        out = np.array([7, 7, 7], np.int64)
        module["k"]((1,), (1,), (out, n))
        assert out.tolist() == [1 - n % 2, n % 2, 7]


@on_amd
@needs("hoisted_phi_operand")
def test_each_lane_leaves_a_switch_with_its_own_value(gpu):
    body = """int* p = out + 4 * t;
        switch (t & 3) {
        case 0: *p++ = 1; *p++ = 2; break;
        default: *p++ = n; break;
        case 2: atomicAdd(p + 3, 1);
        }
        *p = 9;"""
    out = np.zeros((32, 4), np.int32)
    gpu.load(kernel(body))["k"]((1,), (32,), (out, 7))
    assert out.tolist() == [[1, 2, 9, 0], [7, 9, 0, 0], [9, 0, 0, 1], [7, 9, 0, 0]] * 8


@on_amd
@needs("folded_lane_move")
def test_a_shuffle_is_the_operand_that_moves(gpu):
    x = np.random.default_rng(4).integers(0, 2**31, 32)
    s = x[np.arange(32) ^ 1]
    models = {"x - s": x - s, "s - x": s - x, "x << s % 32": x << s % 32, "x >> s % 32": x >> s % 32}
    for expression, expected in (models | {"size_t(x) << s % 64 >> 9": x << s % 64 >> 9}).items():
        out = x.astype(np.uint32)
        body = f"unsigned x = out[t], s = __shfl_xor(x, 1); out[t] = {expression};"
        gpu.load(kernel(body, parameters="unsigned* out"))["k"]((1,), (32,), (out,))
        assert out.tolist() == (expected % 2**32).tolist(), expression


@pytest.mark.skipif(not llvm_mc.find(), reason="llvm-mc-22 is not installed")
def test_the_suite_notices_an_instruction_that_cannot_be_encoded(monkeypatch):
    source = kernel("out[t] <<= __shfl_xor(t + n, 1) & 63;", parameters="long* out, int n")
    monkeypatch.delitem(amd_workarounds.WORKAROUNDS, "folded_lane_move")
    with pytest.raises(AssertionError, match="llvm-mc refuses"):
        build(source, "gfx1201")


@needs("packed_unsigned_conversion")
def test_neighbouring_unsigned_conversions_keep_their_width(family_device):
    body = "for (int i = 4 * t; i < 4 * t + 4; i++) out[i] = 2 * float(size_t(in[i] - 3));"
    source = kernel(body, parameters="float* __restrict__ out, const short* __restrict__ in")
    given, out = np.arange(-64, 64, dtype=np.int16), np.zeros(128, np.float32)
    family_device.load(source)["k"]((1,), (32,), (out, given))
    assert out.tolist() == [2 * np.float32((value - 3) % 2**64) for value in given.tolist()]


@on_amd
def test_code_after_a_trap(gpu):
    """On gfx11 a trap that ends a uniform block would leave the rest of its function unexpanded. hipc makes none."""
    out = np.full(32, 2**32 - 5, np.int64)
    gpu.load(kernel("if (n == 3) __trap(); out[t] += t;", parameters="long* out, int n"))["k"](1, 32, (out, 4))
    assert out.tolist() == [2**32 - 5 + t for t in range(32)]


@on_amd
@needs("folded_byte_shift")
def test_a_shifted_short_stays_sixteen_bits_wide(gpu):
    body = "short s = ((short*)in)[2 * t + 64]; out[t + 32] = s; out[t] = x ^ (unsigned short)(s >> 8);"
    check_words(gpu, body, lambda x, y, z: x ^ signed(y >> 8, 8) % 2**16)


@needs("three_way_logic", on="gfx950")
def test_logic_may_use_a_value_twice(gpu=GFX950):
    body = "unsigned mixed = x ^ y; out[t] = int(max(mixed << 8, mixed) & ~mixed) >> 31;"
    check_words(gpu, body, lambda x, y, z: signed(max(((x ^ y) << 8) % WORD, x ^ y) & ~(x ^ y), 32) >> 31)


@on_amd
@needs("inferred_dot_product")
def test_only_a_sum_of_byte_products_is_a_dot_product(gpu):
    def byte(word, index):
        return word >> 8 * index & 255

    body = "out[t] = ((x & 255) * (y & 255) ^ z) + (x >> 8 & 255) * (y >> 8 & 255);"
    check_words(gpu, body, lambda x, y, z: (byte(x, 0) * byte(y, 0) ^ z) + byte(x, 1) * byte(y, 1))
    check_words(gpu, "out[t] = __dp4a(x, y, z);", lambda x, y, z: z + sum(byte(x, i) * byte(y, i) for i in range(4)))
    check_words(gpu, "out[t] = __dp4a(x % 9, ~0u, 7u);", lambda x, y, z: x % 9 * 255 + 7)


@on_amd
@needs("packed_sign_bytes")
def test_the_bytes_of_a_sign_can_be_packed(gpu):
    def model(x, y, z):
        return (0xFF00FF if (x & 127) ** 2 & 128 else 0) | x & 0xFF00FF00

    body = "unsigned s = (signed char)((x & 127) * (x & 127)); out[t] = s >> 16 & 255 | s & 0xff0000 | x & 0xff00ff00;"
    check_words(gpu, body, model)


@on_amd
@needs("ordered_inequality")
def test_a_nan_is_neither_less_nor_greater(gpu):
    body = """float f = __uint_as_float(x | 0x7fc00000); bool apart = f < 2.75f | f > 2.75f;
        out[t + 32] = apart; out[t] = __float_as_uint(apart ? __uint_as_float(y) : 2.75f);"""
    check_words(gpu, body, lambda x, y, z: int(np.float32(2.75).view(np.uint32)))


@on_amd
def test_a_conversion_saturates_whatever_it_came_from(gpu):
    check_words(gpu, "out[t] = (double)(signed char)x;", lambda x, y, z: max(signed(x, 8), 0))
    check_words(gpu, "out[t] = (_Float16)(signed char)x;", lambda x, y, z: max(signed(x, 8), 0))
    check_words(gpu, "out[t] = double(size_t(x) * y);", lambda x, y, z: min(x * y, WORD - 1))


def test_each_workaround_has_a_witness():
    assert WITNESSES.keys() == workarounds.WORKAROUNDS.keys() | amd_workarounds.WORKAROUNDS.keys()


@pytest.mark.parametrize("name", [pytest.param(name, marks=device.marks) for name, (_, device) in WITNESSES.items()])
def test_each_workaround_is_still_needed(monkeypatch, name):
    test, device = WITNESSES[name]
    table = workarounds.WORKAROUNDS if name in workarounds.WORKAROUNDS else amd_workarounds.WORKAROUNDS
    monkeypatch.delitem(table, name)
    with pytest.raises((AssertionError, hipc.CompileError)):
        test(device)
