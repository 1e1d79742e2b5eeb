"""With checks, a kernel is optimised once it has run for a while. Nothing but its speed may show that."""

from fractions import Fraction

import numpy as np
import pytest

from hipc.backend import pool
from tests import programs
from tests.runtime.support import load
from tests.test_execution import PROGRAMS, Random

COUNTING = """
__device__ unsigned launches;
__device__ const char* words[] = {"first", "later"};
__global__ void zählen(unsigned* out, int rounds) {
    static __device__ unsigned blocks;
    unsigned value = blockIdx.x;
    for (int i = 0; i < rounds; i++) value = value * 3 + 1;
    out[blockIdx.x] = value + words[blockIdx.x > 0][0];
    if (atomicInc(&blocks, gridDim.x - 1) == gridDim.x - 1) launches++;
}
__global__ void reset() { launches = 0; }
"""


def count(module, blocks, rounds):
    out = np.zeros(blocks, np.uint32)
    module["zählen"](blocks, 1, (out, rounds))
    power = pow(3, rounds, 2**33)
    assert out.tolist() == [(block * power + power // 2 + b"fl"[block > 0]) % 2**32 for block in range(blocks)]


@pytest.mark.parametrize("checks", ["basic", "all"])
def test_the_new_code_takes_over_within_a_launch_and_keeps_the_variables(checks):
    module = load(COUNTING, checks=checks)
    count(module, 3, 5)
    assert len(module.device.allowances) == 2
    count(module, 500, 2000)
    assert len(module.device.allowances) == 1
    count(module, 3, 5)
    assert module.read("launches") == 3
    module["reset"](1, 1)
    count(module, 3, 5)
    assert module.read("launches") == 1


def test_small_launches_add_up():
    module = load(COUNTING)
    for _ in range(50):
        count(module, 10, 2000)
    assert (len(module.device.allowances), module.read("launches")) == (1, 50)


def test_a_kernel_goes_on_if_llvm_fails_to_optimise_it(monkeypatch):
    def fail(request):
        raise pool.Failure("its process ended")

    module = load(COUNTING)
    monkeypatch.setattr(pool, "ask", fail)
    count(module, 500, 2000)


@pytest.mark.parametrize(("checks", "optimized"), [("basic", False), ("basic", True), ("none", True)])
def test_the_same_products_are_fused(checks, optimized):
    source = """__global__ void k(double a, double b, double c, double* out) {
        double shared = b * a;
        out[0] = a * b - c, out[1] = c - a * b, out[2] = -c + a * b;
        out[3] = __dmul_rn(a, b) - c, out[4] = shared - c, out[5] = shared;
    }"""
    out, error = np.zeros(6), float(Fraction(0.1) * Fraction(0.7) - Fraction(0.1 * 0.7))
    load(source, optimized, checks=checks)["k"](1, 1, (0.1, 0.7, 0.1 * 0.7, out))
    assert error and out.tolist() == [error, -error, error, 0, 0, 0.1 * 0.7]


@pytest.mark.parametrize("checks", ["none", "basic", "all"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_everyday_programs_when_optimised(name, checks):
    """Under "all", this also shows that they raise no false alarm."""
    PROGRAMS[name].check(load(programs.SOURCES[name], True, checks=checks), Random())
