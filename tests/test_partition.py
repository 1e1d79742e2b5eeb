"""Files with many kernels are compiled in parts, which must still share their variables."""

import numpy as np
import pytest

import hipc
from hipc.backend.partition import partition
from hipc.driver import Compilation, Options
from hipc.preprocessor import source_from
from tests.oracles import ptxas

COUNT = 12
SOURCE = (
    """
__constant__ int factor = 3;
__device__ int total;
static const __device__ int table[4] = {5, 6, 7, 8};
__device__ int *pointer = &total;
__device__ __noinline__ int next() { static int calls; return ++calls; }
template <int N> __global__ void step(int *out) {
    int sum = table[out[0] & 3] * factor + table[1];
    %s
    if (N %% 4 == 0) sum += next();
    if (N == 5) *pointer += 1000;
    out[1] = total += sum;
}
"""
    % ("sum += out[2] * sum;" * 20)
    + "".join(f"template __global__ void step<{n}>(int *);\n" for n in range(COUNT))
)


def test_kernels_in_different_parts_share_variables(family_device):
    module = family_device.load(SOURCE)
    module.write("factor", 2)
    total = 0
    for n in range(COUNT):
        out = np.array([n, 0, 0], np.int32)
        module[f"step<{n}>"](1, 1, (out,))
        total += (5 + n % 4) * 2 + 6 + (n // 4 + 1) * (n % 4 == 0) + 1000 * (n == 5)
        assert out[1] == total
    assert module.read("total") == total


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_that_file_is_cut(arch):
    compilation = Compilation(source_from("k.cu", SOURCE), Options(arch))
    assert len(partition(hipc.isel.select(compilation._lower()[0], compilation.configuration))) > 2


@pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
def test_ptxas_takes_the_joined_parts():
    assert len(ptxas.assemble(hipc.compile(SOURCE, arch="sm_90").data).kernels) == COUNT
