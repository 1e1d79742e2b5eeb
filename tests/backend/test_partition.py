"""A file with many kernels is compiled in parts, which must work as one."""

import pickle
import threading

import numpy as np
import pytest

import hipc
from hipc.backend import parallel, partition, pool
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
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
    monkeypatch.setattr(partition, "MIN_PART_SIZE", 1)

    def counted(module):
        parts = partition.partition(module)
        counts.append(len(parts))
        return parts

    monkeypatch.setattr(generator, "partition", counted)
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


REPORTING = """
__global__ void quiet(int *out) { for (int i = 0; i < 9; i++) out[i] = out[i + 1] * out[i + 2] + out[i + 3] / (i + 1); }
__global__ void first(int n) { printf("first %d\\n", n); assert(n != 1); }
__global__ void second(int n) { printf("%d second\\n", n); assert(n != 2); }
"""


@pytest.mark.parametrize("gpu", devices.parameters(lambda each: each.name.startswith("gfx")))
def test_each_part_prints_its_own_formats_and_reports_its_own_faults(gpu, part_counts, capfd):
    module = gpu.load(REPORTING)
    assert part_counts == [3]
    module["first"](1, 1, (7,))
    module["second"](1, 1, (8,))
    assert capfd.readouterr().out == "first 7\n8 second\n"
    for number, name in enumerate(["first", "second"], 1):
        with pytest.raises(hipc.KernelFault, match=f"n != {number}"):
            module[name](1, 1, (number,))


def test_kernels_that_take_the_address_of_one_function_stay_together(part_counts):
    source = """
        __device__ int twice(int x) { return 2 * x; }
        __global__ void one(long *out) { *out = (long)twice; }
        __global__ void other(long *out) { *out = (long)twice; }
        __global__ void neither(long *out) { *out = 1; }"""
    hipc.compile(source, arch="sm_90")
    assert part_counts == [2]


def test_a_module_is_cut_down_to_what_a_kernel_reaches():
    module = Compilation(SourceFile("k.cu", SOURCE), Options("gfx942"))._lower()[0]
    kernels = {each.kernel.name: each for each in module.functions if each.kernel}
    for name, needs_pointer in ("step<1>", False), ("step<5>", True):
        small = partition.cut_down(module, [kernels[name]])
        assert [each for each in small.functions if each.kernel] == [kernels[name]]
        assert {"digit", "next"} & {each.name for each in small.functions} == {"digit"}
        assert ("pointer" in {each.name for each in small.globals}) == needs_pointer


def test_a_part_is_compiled_while_the_next_is_being_made(monkeypatch):
    monkeypatch.setattr(pool, "CORES", 2)
    started = threading.Event()

    def tasks():
        yield lambda: started.set() or b"first"
        assert started.wait(60)
        yield lambda: b"second"

    assert parallel.run(tasks(), 2) == [b"first", b"second"]


def test_the_resources_of_all_parts_survive_pickling():
    binary = hipc.compile(SOURCE, arch="gfx942")
    copy = pickle.loads(pickle.dumps(binary))
    assert copy == binary
    assert [kernel.resources.shared_bytes for kernel in copy.kernels] == [32] * COUNT
