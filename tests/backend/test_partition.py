"""A file with many kernels is compiled in parts, which must work as one."""

import numpy as np
import pytest

import hipc
from hipc.backend import partition, pool
from hipc.isel import generator
from tests import devices
from tests.oracles import ptxas

COUNT = 8
SOURCE = """
__constant__ int factor = 3;
__device__ int total;
__device__ int *pointer = &total;
static const __device__ int table[4] = {5, 6, 7, 8};
__device__ __noinline__ int digit(int i) { static const int digits[] = {3, 1, 4, 1, 5, 9, 2, 6}; return digits[i]; }
__device__ int next() { static int calls; return ++calls; }
extern __shared__ int sized[];
__shared__ int fixed[8];

template <int N> __global__ void step(int *out) {
    int t = threadIdx.x;
    sized[t] = fixed[t] = digit(t) * N;
    __syncthreads();
    out[t] = sized[7 - t] + fixed[t] + table[t % 4] * factor;
    if (out[t] < 0) printf("kernel %d", N);
    if (t == 0) {
        if constexpr (N % 4 == 0) total += 100 * next();
        if constexpr (N == 5) *pointer += 1000;
        total += N;
    }
}
""" + "".join(f"template __global__ void step<{n}>(int *);\n" for n in range(COUNT))


@pytest.fixture(autouse=True)
def part_counts(monkeypatch):
    """Cuts even a small file, and records into how many parts."""
    counts = []
    monkeypatch.setattr(partition, "MIN_PART_SIZE", 100)
    monkeypatch.setattr(
        generator, "partition", lambda text: counts.append(len(parts := partition.partition(text))) or parts
    )
    return counts


@pytest.mark.parametrize("gpu", devices.parameters(lambda each: each.arch not in ("cpu", "spirv64")))
def test_the_parts_share_their_variables(gpu, part_counts):
    module, out, digits = gpu.load(SOURCE), np.zeros(8, np.int32), np.array([3, 1, 4, 1, 5, 9, 2, 6])
    assert part_counts == [COUNT - 1]  # the two kernels that share `calls` stay together
    module.write("factor", 2)
    for n in range(COUNT):
        module[f"step<{n}>"](1, 8, (out,), shared_mem=32)
        assert list(out) == list(n * (digits + digits[::-1]) + 2 * (5 + np.arange(8) % 4))
    assert module.read("total") == sum(range(COUNT)) + 100 + 200 + 1000


@pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
def test_ptxas_accepts_the_parts_together():
    assert len(ptxas.assemble(hipc.compile(SOURCE, arch="sm_90").data).kernels) == COUNT


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_the_output_does_not_depend_on_the_number_of_cores(arch, monkeypatch):
    outputs = set()
    for cores in (1, 2):
        monkeypatch.setattr(pool, "CORES", cores)
        outputs.add(hipc.compile(SOURCE, arch=arch).data)
    assert len(outputs) == 1
