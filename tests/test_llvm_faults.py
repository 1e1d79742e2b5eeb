"""Kernels that LLVM 22 compiles wrongly unless hipc steers round the fault."""

import numpy as np
import pytest

from tests.test_codegen import build, emit, kernel, on_amd


@on_amd
@pytest.mark.parametrize(
    ("expression", "model"),
    [
        ("s | (x & 1 ? -3L : -8L)", lambda x, y, s: s | (-3 if x & 1 else -8)),
        ("(x & 0xffffff) * 0xffff + s", lambda x, y, s: (x & 0xFFFFFF) * 0xFFFF + s),
        ("y + unsigned(x) + (y + unsigned(x) < y) * 5", lambda x, y, s: y + x % 2**32 + (y + x % 2**32 >> 64) * 5),
        ("((unsigned __int128)y + unsigned(x)) >> 64", lambda x, y, s: y + x % 2**32 >> 64),
        ("(s != 0) | s", lambda x, y, s: 1 | s),
    ],
)
def test_wide_integers_survive_being_split(gpu, expression, model):
    given = np.random.default_rng(2).integers(0, 2**64, (2, 32), np.uint64)
    out = given.copy()
    body = f"size_t x = out[t], y = x * out[t + 32]; out[t] = {expression};"
    gpu.load(kernel(body, parameters="size_t* out, size_t s"))["k"]((1,), (32,), (out, 2**40))
    assert out[0].tolist() == [model(x, x * factor % 2**64, 2**40) % 2**64 for x, factor in given.T.tolist()]


@on_amd
@pytest.mark.parametrize(
    ("expression", "model"),
    [
        ("(unsigned(x) & 0xffffff) / (unsigned(y) & 0xffffff)", lambda x, y: x // y),
        ("(x & 0xffffff) % (y & 0xffffff)", lambda x, y: x % y),
        ("0xfffffffful % size_t(short(y))", lambda x, y: 0xFFFFFFFF % y),
        ("0xffffffffl / short(y)", lambda x, y: 0xFFFFFFFF // y),
        (
            "([&] { Pair p = Pair{unsigned(x), 1} & 0xffffff; return (p / (unsigned(y) & 0xfff)).x; }())",
            lambda x, y: x // y,
        ),
    ],
)
def test_division_is_exact_just_below_a_multiple(gpu, expression, model):
    random = np.random.default_rng(3)
    divisors = random.integers(1, 2**12, 128)
    dividends = random.integers(2**23, 2**24, 128) // divisors * divisors - 1
    out = np.array([dividends, divisors], np.uint64)
    body = f"size_t x = out[t], y = out[t + 128]; out[t] = {expression};"
    pair = "typedef unsigned Pair __attribute__((ext_vector_type(2)));"
    gpu.load(kernel(body, pair, "size_t* out"))["k"]((1,), (128,), (out,))
    assert out[0].tolist() == model(dividends, divisors).tolist()


@on_amd
@pytest.mark.parametrize(("name", "type"), [("_Float16", np.float16), ("float", np.float32), ("double", np.float64)])
def test_zero_minus_zero_is_positive(gpu, name, type):
    body = "for (int i = 0; i < 3; i++) out[i] = (0 - out[i]) * (out[i + 4] + 1);"
    out = np.zeros(8, type)
    gpu.load(kernel(body, parameters=f"{name}* out"))["k"]((1,), (1,), (out,))
    assert not out.view(np.uint8).any()


@on_amd
@pytest.mark.parametrize("n", [2, 3])
def test_one_bit_picks_between_two_elements(gpu, n):
    body = "long pair[2] = {}; pair[n & 1] = 1; if (out[2]) out[0] = (int)pair[0]; out[1] = pair[1];"
    out = np.array([7, 7, 7], np.int64)
    gpu.load(kernel(body, parameters="long* out, int n"))["k"]((1,), (1,), (out, n))
    assert out.tolist() == [1 - n % 2, n % 2, 7]


@on_amd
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
@pytest.mark.parametrize("expression", ["x - s", "s - x", "x << (s & 31)", "x >> (s & 31)", "wide << (s & 63) >> 9"])
def test_a_shuffle_is_the_operand_that_moves(gpu, expression):
    x = np.random.default_rng(4).integers(0, 2**31, 32)
    out = x.astype(np.uint32)
    body = f"unsigned x = out[t], s = __shfl_xor(x, 1); size_t wide = x; out[t] = {expression};"
    gpu.load(kernel(body, parameters="unsigned* out"))["k"]((1,), (32,), (out,))
    expected = eval(expression, {"x": x, "s": x[np.arange(32) ^ 1], "wide": x})
    assert out.tolist() == (expected % 2**32).tolist()


def test_neighbouring_unsigned_conversions_keep_their_width(family_device):
    body = "for (int i = 4 * t; i < 4 * t + 4; i++) out[i] = 2 * float(size_t(in[i] - 3));"
    source = kernel(body, parameters="float* __restrict__ out, const short* __restrict__ in")
    given, out = np.arange(-64, 64, dtype=np.int16), np.zeros(128, np.float32)
    family_device.load(source)["k"]((1,), (32,), (out, given))
    assert out.tolist() == [2 * np.float32((value - 3) % 2**64) for value in given.tolist()]


def test_code_after_a_trap_on_gfx11():
    body = "if (n == 3) __trap(); for (int i = 0; i < n; i++) out[t] += atomicAdd((unsigned long long*)out, t);"
    assert "s_trap" in emit(kernel(body), "gfx1100")
    assert "PSEUDO" not in emit(kernel(body), "gfx1100")
    assert build(kernel(body), "gfx1100").data
