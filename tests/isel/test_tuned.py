"""Kernels as people tune them: their values, and the marks of fast code that show without a GPU."""

import math
import re

import numpy as np
import pytest

import hipc
from tests import devices
from tests.isel.test_codegen import emit, kernel, needs_ptxas
from tests.oracles import ptxas
from tests.programs import TUNED

IN_REGISTERS = ["register_tile", "packed_activation", "permuted_butterflies"]


def run(device, name, grid, block, *arguments):
    device.load(TUNED[name])[name](grid, block, arguments)


def test_register_tile(family_device):
    a, b = np.random.default_rng(1).integers(-4, 5, (2, 64, 64)).astype(np.float32)
    c = np.zeros_like(a)
    run(family_device, "register_tile", (1, 1), 64, a, b, c, 64)
    assert (c == a @ b).all()


def test_packed_activation(family_device):
    x = np.linspace(-3, 3, 256, dtype=np.float32)
    y = np.zeros_like(x)
    run(family_device, "packed_activation", 1, 32, x, y)
    assert np.allclose(y, [v * math.tanh(math.log1p(math.exp(v))) + math.erf(v) for v in x.tolist()], atol=1e-5)


def test_permuted_butterflies(family_device):
    data = np.random.default_rng(2).integers(-9, 9, (8, 32)).astype(np.float32)
    signs = np.array([[(-1) ** (row & column).bit_count() for column in range(8)] for row in [0, 4, 2, 6, 1, 5, 3, 7]])
    expected = signs @ data
    run(family_device, "permuted_butterflies", 1, 32, data)
    assert (data == expected).all()


@pytest.mark.parametrize("n", [0, 31, 33, 128, 230])
def test_strided_sum(family_device, n):
    numbers = np.random.default_rng(3).integers(-1000, 1000, 230, np.int32)
    sums, bits = np.zeros((2, 32), np.int32)
    run(family_device, "strided_sum", 1, 32, numbers, sums, bits, n)
    expected = [int(numbers[t:n:32].sum()) for t in range(32)]
    assert (sums.tolist(), bits.tolist()) == (expected, [(each % 2**32).bit_count() for each in expected])


def test_local_histogram(family_device):
    data, out = np.random.default_rng(4).integers(0, 4, 20, np.uint8), np.zeros(32, np.int32)
    run(family_device, "local_histogram", 1, 32, data, out, len(data))
    assert out.tolist() == [(data[: t % 20] == data[t % 20]).sum() + (data == 0).sum() for t in range(32)]


@needs_ptxas
@pytest.mark.parametrize("name", IN_REGISTERS)
def test_an_array_with_constant_subscripts_takes_no_memory(name):
    assert ptxas.assemble(hipc.compile(TUNED[name], arch="sm_90").data).kernels[name].stack == 0
    for arch in ("gfx942", "gfx1100"):
        assert hipc.compile(TUNED[name], arch=arch).kernels[0].resources.scratch_bytes == 0


def test_only_the_clearing_that_was_asked_for_is_left_and_it_is_wide():
    ptx = emit(TUNED["local_histogram"], "sm_90")
    assert "st.local.b8" not in ptx
    unasked = emit(TUNED["local_histogram"].replace("counts[256] = {}", "counts[256]"), "sm_90")
    assert unasked.count("st.local") < ptx.count("st.local")
    assert not re.search(r"st\.local\S*\s+\[.*\], \{?0\b", unasked)


def test_a_small_array_in_memory_starts_as_zero_and_a_stored_zero_stays(family_device):
    body = """int small[4], large[100];
        small[n] = 5; large[t] = 0; large[t + 32] = 7;
        out[t] = small[t % 4] + large[t + n * 32];"""
    for n in (0, 1):
        out = np.zeros(32, np.int32)
        family_device.load(kernel(body))["k"](1, 32, (out, n))
        assert out.tolist() == [5 * (t % 4 == n) + 7 * n for t in range(32)]


def test_a_strided_sum_has_four_loads_in_flight_and_bits_are_counted_at_once():
    ptx = emit(TUNED["strided_sum"], "sm_90")
    assert max(block.count("ld.global") for block in ptx.split("\n$L")) >= 4
    assert ptx.count("popc.b32") == 1 and ptx.count("and.b32") <= 3


@pytest.mark.parametrize(
    ("loop", "model"),
    [
        ("for (; x; count++) x &= x - 1;", lambda x: x.bit_count()),
        ("while (x) count += x &= x - 1;", lambda x: sum(x >> i + 1 << i + 1 for i in range(12) if x >> i & 1)),
        ("while (x) count += x & -x, x &= x - 1;", lambda x: x),
        ("while (x) { x = (x - 1) & x; if (++count == 2) break; }", lambda x: max(0, min(x.bit_count(), 2))),
    ],
)
def test_loops_that_clear_bits(family_device, loop, model):
    out = np.zeros(32, np.int32)
    family_device.load(kernel(f"int x = t * n, count = 0; {loop} out[t] = count;"))["k"](1, 32, (out, 77))
    assert out.tolist() == [model(t * 77) for t in range(32)]


@pytest.mark.parametrize(("members", "dtype"), [("char m[3];", "3i1"), ("int m[3];", "3i4"), ("long m[50];", "50i8")])
def test_a_struct_is_copied_by_words_through_the_read_only_path(family_device, members, dtype):
    parameters = "S* __restrict__ out, const S* __restrict__ in"
    source = kernel("out[t] = in[t];", f"struct S {{ {members} }};", parameters)
    data = np.zeros(32, [("m", dtype)])
    data["m"] = np.random.default_rng(5).integers(-100, 100, data["m"].shape)
    out = np.zeros_like(data)
    family_device.load(source)["k"](1, 32, (out, data))
    assert (out == data).all()
    loads = re.findall(r"ld\.global\S*", emit(source, "sm_90"))
    assert all(".nc" in each for each in loads) and (dtype == "3i1" or not any(each.endswith("8") for each in loads))


@needs_ptxas
def test_a_small_array_with_one_varying_subscript_takes_no_memory():
    body = "int s[4] = {}; for (int i = 0; i < n; i++) for (int j = 0; j < 4; j++) s[j] += out[4 * i + j];"
    source = kernel(f"{body} out[t] = s[t];")
    assert ptxas.assemble(hipc.compile(source, arch="sm_90").data).kernels["k"].stack == 0


def test_a_pointer_that_the_host_puts_in_a_constant_is_global():
    body = "__global__ void k(int i) { tables.rows[i][i] = tables.bias ? *tables.bias : *preset; }"
    variables = "__constant__ struct { int *rows[4], *bias; } tables; __constant__ int one = 1, *preset = &one;"
    accesses = re.findall(r"\t((?:ld|st)\S*)\.b32", hipc.compile(variables + body, arch="sm_90").data.decode())
    assert "st.global" in accesses and "ld" in accesses


@pytest.mark.parametrize("n", [0, 33, 128, 700])
def test_a_loop_with_a_constant_stride_is_unrolled_and_ptxas_may_go_on(n):
    source = kernel("int sum = 0; for (int i = t; i < n; i += 32) out[i] = sum += out[i];")
    (unrolled,) = [block for block in emit(source, "sm_90").split("\n$L") if block.count("ld.global") == 4]
    assert "nounroll" not in unrolled
    out = np.arange(704, dtype=np.int32)
    expected = np.where(out < n, out.reshape(-1, 32).cumsum(0).ravel(), out)
    devices.DEVICES["ptx"].load(source)["k"](1, 32, (out, n))
    assert (out == expected).all()


def test_arithmetic_is_not_put_off_past_branches_that_keep_its_operands_alive():
    """Each `if` is a branch, and nothing uses the running product until all are done."""
    steps = "".join(f"product *= out[{i}] + t; if (n == {i}) out[64 + t] = {i};" for i in range(8))
    blocks = emit(kernel(f"int product = n; {steps} out[t] = product;"), "sm_90").split("\n$L")
    assert max(block.count("mul.lo") for block in blocks) == 1
