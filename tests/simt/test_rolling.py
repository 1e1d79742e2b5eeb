"""Calls that share one inlined copy of their function behave as if each had its own."""

import numpy as np
import pytest

from hipc.simt import flatten
from tests.runtime.support import load

LANES = np.arange(32, dtype=np.uint32)


def test_a_deep_tree_of_calls_around_a_shuffle():
    depth = 10
    source = "__device__ unsigned f0(unsigned a) { return __shfl_xor_sync(~0u, a, 1) * 3 + threadIdx.x; }"
    for level in range(depth):
        source += f"__device__ unsigned f{level + 1}(unsigned a) {{ return f{level}(a) + 5 * f{level}(a + 1); }}"
    source += f"__global__ void k(unsigned *out) {{ out[threadIdx.x] = f{depth}(threadIdx.x * 7); }}"

    def model(level, a):
        return model(level - 1, a) + 5 * model(level - 1, a + 1) if level else a[LANES ^ 1] * 3 + LANES

    out = np.zeros(32, np.uint32)
    load(source, optimized=False)["k"](1, 32, (out,))
    assert out.tolist() == model(depth, LANES * 7).tolist()


# `meet` gives the lanes that make a call together. With each body is what lane t ends with.
EVEN, ODD, ALL, LOW = 0x55555555, 0xAAAAAAAA, 0xFFFFFFFF, 0xFF
BODIES = {
    "r = meet(1); r += 3 * meet(2); r += 5 * meet(3);": lambda t: ALL + 1 + 3 * (ALL + 2) + 5 * (ALL + 3),
    "r = t % 2 ? meet(1) : meet(2);": lambda t: ODD + 1 if t % 2 else EVEN + 2,
    "if (t % 2) r = meet(1); r += meet(2);": lambda t: ALL + 2 + (ODD + 1 if t % 2 else 0),
    "r = meet(1); if (t < 8) r += meet(2); r += meet(3);": lambda t: 2 * ALL + 4 + (LOW + 2 if t < 8 else 0),
    "meet(0); unsigned v = meet(t); if (t < 8) r = meet(2); r += v;": lambda t: ALL + t + (LOW + 2 if t < 8 else 0),
    "r = meet(1); for (int i = 0; i < 1 + t % 2; i++) r += meet(0);": lambda t: 2 * ALL + 1 + (ODD if t % 2 else 0),
    "for (int i = 0; i < 2; i++) { r += meet(i); if (t >= 8) break; r += meet(0); }": (
        lambda t: ALL + (3 * LOW + 1 if t < 8 else 0)
    ),
    "meet(0); bool odd = t % 2; int a[2] = {t, 1}, *p = a + odd; meet(0); r = meet(*p) + odd;": (
        lambda t: ALL + (2 if t % 2 else t)
    ),
}


@pytest.mark.parametrize("body", BODIES)
def test_lanes_meet_only_those_that_make_the_same_call(body, monkeypatch):
    monkeypatch.setattr(flatten, "MAX_REPEATED_LENGTH", 0)
    source = f"""__device__ unsigned meet(unsigned add) {{ return unsigned(__activemask()) + add; }}
        __global__ void k(unsigned *out) {{ int t = threadIdx.x; unsigned r = 0; {body} out[t] = r; }}"""
    out = np.zeros(32, np.uint32)
    load(source, warp_size=32)["k"](1, 32, (out,))
    assert out.tolist() == [BODIES[body](t) % 2**32 for t in range(32)]
