"""Loops that a block runs in step while it can, and thread by thread at the end of the data."""

import re
from pathlib import Path

import numpy as np
import pytest

import hipc
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from tests.runtime.support import load, load_file

SHAPES = [(3, 40), (2, 64), (5, 3)]
VALUES = np.random.default_rng(0).integers(0, 1000, 700, np.int32)


@pytest.mark.parametrize(("checks", "optimized"), [("none", True), ("basic", True), ("all", False)])
def test_every_thread_does_its_share(checks, optimized):
    module = load_file(Path(__file__).parent / "kernels/loops.cu", optimized=optimized, checks=checks)
    for name in module:
        for blocks, width in SHAPES:
            for n in (0, 1, 63, 64, 100, 128, 360, 700):
                values, out = VALUES[:n].copy(), np.zeros(blocks * width, np.int32)
                module[name](blocks, width, (values, out, n, (n,)))
                if name.startswith("strided"):
                    expected = [values[thread :: out.size].sum() for thread in range(out.size)]
                else:
                    expected = [(values ^ values[thread]).sum() if thread < n else 0 for thread in range(out.size)]
                assert out.tolist() == expected, (name, blocks, width, n)


@pytest.mark.parametrize(
    "body",
    [
        "for (; i < n; i += gridDim.x * blockDim.x) y[i] *= 3;",
        "while (i < n) { y[i] *= 3; i += gridDim.x * blockDim.x; }",
        "if (i > 0 && i < n) for (int j = 0; j < n; j++) y[i] *= 3;",
    ],
)
@pytest.mark.parametrize("checks", ["none", "basic"])
def test_they_are_vectorised(body, checks):
    source = f"__global__ void k(float* y, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
    text = Compilation(SourceFile("k.cu", source), Options("cpu", checks=checks)).emit("llvm")
    assert re.search(r"fmul <\d+ x float>", text)


def test_running_in_step_hides_no_race():
    source = """__global__ void k(int* x, int n) {
        for (int i = threadIdx.x; i < n; i += 64) x[i + 65] = x[i] + 1;
    }"""
    with pytest.raises(hipc.KernelFault, match="race"):
        load(source, checks="all")["k"](1, 64, (np.zeros(200, np.int32), 128))


@pytest.mark.parametrize("checks", ["none", "all"])
def test_a_guard_with_a_loop_on_each_side_and_bounds_from_the_library(checks):
    source = """__global__ void k(int* out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
        if (i < min(n, 100)) for (int j = 0; j < __popc(n); j++) sum += i + j;
        else for (int j = 0; j < (int)sqrtf(n); j++) sum -= j;
        out[i] = sum;
    }"""
    kernel = load(source, checks=checks)["k"]
    for n in (0, 63, 64, 150):
        out = np.zeros(192, np.int32)
        kernel(3, 64, (out, n))
        inside = [sum(i + j for j in range(n.bit_count())) for i in range(min(n, 100))]
        assert out.tolist() == inside + [-sum(range(int(n**0.5)))] * (192 - len(inside))
