"""Kernels that LLVM 22 compiles wrongly unless hipc steers round the fault."""

import numpy as np
import pytest

import hipc
from hipc.backend import workarounds
from tests import devices
from tests.test_codegen import kernel, on_amd

WITNESSES = {}  # for each workaround, a test that fails without it, and a device on which it does


def needs(workaround, on="gfx942"):
    def register(test):
        WITNESSES[workaround] = test, devices.DEVICES[on]
        return test

    return register


@pytest.mark.parametrize("name", sorted(workarounds.WORKAROUNDS.keys() - {"high_half_load"}))
def test_each_workaround_is_still_needed(monkeypatch, name):
    test, device = WITNESSES[name]
    monkeypatch.delitem(workarounds.WORKAROUNDS, name)
    with pytest.raises((AssertionError, hipc.CompileError)):
        test(device)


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
@needs("masked_product")
def test_a_wide_product_keeps_its_mask(gpu):
    check_wide(gpu, "(x & 0xffffff) * 0xffff + s", lambda x, y, s: (x & 0xFFFFFF) * 0xFFFF + s)


@on_amd
@needs("wide_carry")
def test_a_wide_sum_keeps_its_carry(gpu):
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


@needs("packed_unsigned_conversion")
def test_neighbouring_unsigned_conversions_keep_their_width(family_device):
    body = "for (int i = 4 * t; i < 4 * t + 4; i++) out[i] = 2 * float(size_t(in[i] - 3));"
    source = kernel(body, parameters="float* __restrict__ out, const short* __restrict__ in")
    given, out = np.arange(-64, 64, dtype=np.int16), np.zeros(128, np.float32)
    family_device.load(source)["k"]((1,), (32,), (out, given))
    assert out.tolist() == [2 * np.float32((value - 3) % 2**64) for value in given.tolist()]


@on_amd
@needs("final_trap", on="gfx1100")
def test_code_after_a_trap(gpu):
    out = np.full(32, 2**32 - 5, np.int64)
    gpu.load(kernel("if (n == 3) __trap(); out[t] += t;", parameters="long* out, int n"))["k"](1, 32, (out, 4))
    assert out.tolist() == [2**32 - 5 + t for t in range(32)]
