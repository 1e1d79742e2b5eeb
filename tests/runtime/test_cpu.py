"""What only the CPU target has to get right: printing, arithmetic that a CPU does differently, and its limits."""

import numpy as np
import pytest

import hipc
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from tests.runtime.support import load


def test_printf_formats_as_c_does(capsys):
    source = r"""__global__ void k(const char* text) {
        printf("%d %u %5.2f %-4s| %c %llx %hhd %*d %e %%\n", -1, -1, 2.5f, text, 'z', 1ull << 40, 200, 3, 7, 1e-3);
        printf("%s %s\n", (char*)nullptr, (char*)0x1234560000);
    }"""
    load(source)["k"](1, 1, (b"ab\0",))
    expected = "-1 4294967295  2.50 ab  | z 10000000000 -56   7 1.000000e-03 %\n(null) (bad pointer)\n"
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize("checks", ["none", "basic"])
def test_division_never_stops_the_process(checks):
    source = "__global__ void k(int* x, __int128* y) { x[0] /= x[1], x[2] %= x[1], y[0] /= y[1]; }"
    x, y = np.int32([-(2**31), -1, -(2**31)]), np.uint64([0, 6, 3, 0])
    load(source, checks=checks)["k"](1, 1, (x, y))
    assert (x.tolist(), y[:2].tolist()) == ([-(2**31), -1, 0], [0, 2])


def test_a_double_rounds_once_to_half():
    halves = np.arange(0x7BFF, dtype=np.uint16).view(np.float16).astype(np.float64)
    ties = (halves[1:] + halves[:-1]) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), [1e300, np.inf, np.nan, 1e-300]])
    out = np.zeros(values.size, np.float16)
    load("__global__ void k(const double* x, _Float16* y) { y[blockIdx.x] = x[blockIdx.x]; }")["k"](
        out.size, 1, (values, out)
    )
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(out, values.astype(np.float16))


@pytest.mark.parametrize("fast_math", [False, True])
def test_fast_math_flushes_floats_only(fast_math):
    x, y = np.float32([1e-40, 1e10, 1e-30]), np.float64([1e-310])
    load("__global__ void k(float* x, double* y) { x[0] *= x[1], x[2] /= x[1], *y *= 2; }", fast_math=fast_math)["k"](
        1, 1, (x, y)
    )
    assert (x[0] == 0, x[2] == 0, y[0]) == (fast_math, fast_math, 2 * 1e-310)


def test_a_kernel_that_never_synchronises_is_vectorised():
    source = (
        "__global__ void k(float* y, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] *= 3; }"
    )
    for checks in ("none", "basic"):
        assert "x float>" in Compilation(SourceFile("k.cu", source), Options("cpu", checks=checks)).emit("llvm")


def test_too_much_local_memory_is_refused():
    with pytest.raises(hipc.CompileError, match="bytes of local memory"):
        load("__global__ void k(int* x) { int big[1 << 20]; big[*x] = 1; *x = big[x[1]]; }")


def test_recursion_through_a_barrier_has_a_limit():
    module = load("__device__ void f(int n) { __syncthreads(); if (n) f(n - 1); } __global__ void k(int n) { f(n); }")
    module["k"](1, 64, (20,))
    with pytest.raises(hipc.KernelFault, match="too deep"):
        module["k"](1, 64, (1000,))
