"""Wherever a sweep cuts a function, each thread takes the same steps, and lanes part and meet as before."""

import random

import numpy as np
import pytest

from hipc.simt import in_step
from hipc.simt.sweeps import sweep
from tests import devices
from tests.simt import divergence

THREADS = 32


def tangle(seed):
    """Blocks that jump to each other at random: each is its multiplier, and the two blocks that it may go to."""
    draw = random.Random(seed)
    count = draw.randint(4, 9)
    return [(draw.randrange(3, 99, 2), draw.randrange(count), draw.randrange(count)) for _ in range(count)]


def walk(blocks, thread):
    """The value that a thread ends with, and the barriers that it passes on its way."""
    value, at, barriers = thread, thread % 3, 0
    for _ in range(20 + thread % 7):
        factor, one, other = blocks[at]
        value = (value * factor + at) % 1009
        barriers += factor % 4 == 1
        at = one if value % 2 else other
    return value, barriers


def render(blocks, barrier):
    lines = ["int t = threadIdx.x, value = t, steps = 20 + t % 7, seen = 0;"]
    lines.append("if (t % 3 == 1) goto b1; if (t % 3 == 2) goto b2;")
    for number, (factor, one, other) in enumerate(blocks):
        lines.append(f"b{number}: if (!steps--) goto end; value = (value * {factor} + {number}) % 1009;")
        if barrier and factor % 4 == 1:
            lines.append("seen += __syncthreads_count(1);")
        lines.append(f"if (value % 2) goto b{one}; goto b{other};")
    # The ballot makes the runtime refuse a kernel that the driver could not vectorise.
    lines.append("end: out[t] = value; out[t + blockDim.x] = seen; out[2 * blockDim.x] = __ballot(0);")
    return "__global__ void k(int* out) {\n" + "\n".join(lines) + "\n}"


@pytest.mark.parametrize("gpu", devices.parameters(lambda each: each.name == "spirv32"))
@pytest.mark.parametrize("barrier", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_tangle_of_gotos(gpu, seed, barrier):
    blocks, out = tangle(seed), np.zeros(2 * THREADS + 1, np.int32)
    gpu.load(render(blocks, barrier))["k"](1, THREADS, (out,))
    values, passed = zip(*(walk(blocks, thread) for thread in range(THREADS)), strict=True)
    assert tuple(out[:THREADS]) == values
    if barrier:  # a thread's nth barrier counts the threads that pass at least n
        assert out[THREADS:-1].tolist() == [sum(min(mine, theirs) for theirs in passed) for mine in passed]


@pytest.mark.parametrize("seed", range(4))
def test_lanes_meet_as_before_wherever_regions_begin(monkeypatch, seed):
    def rebuild(module):
        draw = random.Random(seed)
        for function in module.functions:
            if len(function.blocks) > 3:
                heads = draw.sample(function.blocks, len(function.blocks) // 8 + 1)
                sweep(function, function.blocks, None, heads=heads)

    monkeypatch.setattr(in_step, "rebuild_for_amd", rebuild)
    program, out = divergence.generate(seed), np.zeros((1, 78), np.uint32)
    devices.DEVICES["gfx1100"].load(divergence.render(program))["run"](1, (13, 3, 2), (out,))
    assert out.tolist() == [divergence.model(program, 0, 78, 32)]


def with_waits(source, seed):
    """Before some statements, each lane spins for a while of its own. That must not change which lanes meet."""
    draw = random.Random(seed)
    wait = "while (atomicAdd(ticks + T, 1) % (1 + (v >> 9) % 3)) {}"
    lines = [wait + line if line[1:5] == " = m" and draw.random() < 0.25 else line for line in source.splitlines()]
    body = "\n".join(lines).replace("body(v, u);", "body(v, u); atomicExch(ticks + T, 0);")
    return f"__device__ unsigned ticks[1024];\n{body}"


@pytest.mark.parametrize("seed", range(3))
def test_lanes_meet_as_before_although_some_of_them_spin(seed):
    program, out = divergence.generate(seed), np.zeros((1, 78), np.uint32)
    devices.DEVICES["gfx942"].load(with_waits(divergence.render(program), seed))["run"](1, (13, 3, 2), (out,))
    assert out.tolist() == [divergence.model(program, 0, 78, 32)]
