"""The CPU target beside a model of a GPU, on random programs."""

import math

import numpy as np
import pytest

from tests.runtime.support import load
from tests.simt import divergence

SHAPES = [(96, 1, 1), (13, 3, 2), (8, 16, 1)]
CHECKS = ["none", "basic", "none", "all"]


@pytest.mark.parametrize("seed", range(24))
def test_lanes_part_and_meet_as_on_a_gpu(seed):
    program, shape, warp_size = divergence.generate(seed), SHAPES[seed % 3], 32 << seed % 2
    module = load(divergence.render(program), seed % 5 == 0, warp_size=warp_size, checks=CHECKS[seed // 2 % 4])
    out = np.zeros((3, math.prod(shape)), np.uint32)
    module["run"](len(out), shape, (out,))
    assert out.tolist() == [divergence.model(program, block, out.shape[1], warp_size) for block in range(len(out))]
