from pathlib import Path

import numpy as np
import pytest

import hipc


@pytest.mark.parametrize("warp_size", [32, 64])
def test_warp_sum(warp_size):
    source = Path(__file__).with_name("warp_sum.cu").read_text()
    module = hipc.load(hipc.compile(source, arch="cpu", warp_size=warp_size))
    x, total = np.arange(1000, dtype=np.float32), np.zeros(1, np.float32)
    module["warp_sum"](4, 256, (x, total, len(x)))
    assert total[0] == x.sum()
