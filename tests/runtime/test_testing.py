"""`hipc.testing`."""

import numpy as np
import pytest

import hipc
from hipc.testing import WarpSizeMismatch, compare_warp_sizes

SUM = """__global__ void sum(const float* in, float* out) {
    float value = in[threadIdx.x];
    for (int distance = WIDTH / 2; distance; distance /= 2) value += __shfl_xor(value, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(out + 1, value);
}"""
VALUES = np.random.default_rng(0).random(128, np.float32)


def test_a_portable_kernel_passes_and_its_arrays_are_left_alone():
    out = np.zeros(2, np.float32)
    compare_warp_sizes(SUM, "sum", 1, 128, (VALUES, out), defines={"WIDTH": "warpSize"})
    assert not out.any()


def test_a_kernel_that_assumes_32_lanes_is_reported():
    with pytest.raises(WarpSizeMismatch, match=r"out\[1\] is .* with 32 lanes and .* with 64") as caught:
        compare_warp_sizes(SUM, "sum", 1, 128, (VALUES, np.zeros(2, np.float32)), defines={"WIDTH": "32"})
    [(name, position, at_32, at_64)] = caught.value.differences
    assert (name, position) == ("out", (1,))
    np.testing.assert_allclose([at_32, at_64], [VALUES.sum(), VALUES.reshape(2, 64)[:, :32].sum()], rtol=1e-5)


def test_variables_are_outputs_and_overlapping_arrays_stay_so():
    source = "__device__ int2 seen; __global__ void k(int* a, int* b) { a[1] = warpSize; seen.y = *b; a[1] = 0; }"
    memory = np.zeros(2, np.int32)
    with pytest.raises(WarpSizeMismatch, match=r"seen\.y is 32 with 32 lanes and 64 with 64"):
        compare_warp_sizes(source, "k", 1, 1, (memory, memory[1:]))


def test_a_fault_says_at_which_size_it_came():
    source = "__global__ void k(int* out) { out[threadIdx.x % warpSize] = 1; }"
    with pytest.raises(hipc.KernelFault) as caught:
        compare_warp_sizes(source, "k", 1, 64, (np.zeros(32, np.int32),))
    assert caught.value.__notes__ == ["with warps of 64 lanes"]
