"""The stack of an AMD kernel that recurses or calls through a pointer."""

import numpy as np
import pytest

import hipc
from tests import devices
from tests.isel.amdgpu.test_faults import ON_AMD, build, fault

RECURSIVE = """
__device__ int sum(int n) {
    volatile int kept[SIZE];
    kept[n % SIZE] = n;
    return n ? sum(n - 1) + kept[n % SIZE] : 0;
}
__device__ int odd(int n);
__device__ int (*volatile next)(int) = odd;
__device__ int odd(int n) { return n ? n + next(n - 1) : 0; }
__global__ void direct(int* out, int n) { out[threadIdx.x] = sum(n + threadIdx.x); }
__global__ void indirect(int* out, int n) { out[threadIdx.x] = next(n + threadIdx.x); }
"""


@ON_AMD
@pytest.mark.parametrize(("name", "size", "depth"), [("direct", 4, 200), ("direct", 500, 3), ("indirect", 4, 200)])
def test_recursion_has_more_than_hips_stack_and_faults_beyond_that(device, name, size, depth):
    """The emulator refuses any access outside a lane's stack."""
    kernel, out = device.load(RECURSIVE, defines={"SIZE": size})[name], np.zeros(2, np.int32)
    assert str(fault(kernel, 1, 2, (out, 100_000))) == f"trap: stack overflow\n  in {name}"
    kernel(1, 2, (out, depth))
    assert out.tolist() == [sum(range(depth + 1)), sum(range(depth + 2))]


def test_a_leaf_with_a_large_frame_is_allowed_for():
    source = """
    __device__ __noinline__ int leaf(int n) { volatile int kept[1500]; kept[1499 - n] = 1; return kept[1499 - n]; }
    __device__ int count(int n, int m) {
        volatile int kept[99];
        kept[m] = 1;
        return n ? count(n - 1, m) + kept[m] : leaf(m);
    }
    __global__ void k(int* out, int n, int m) { *out = count(n, m); }"""
    kernel, out, depths = devices.DEVICES["gfx942"].load(source)["k"], np.zeros(1, np.int32), []
    for depth in range(0, 60, 3):
        try:
            kernel(1, 1, (out, depth, 0))
        except hipc.KernelFault:
            continue
        depths.append(int(out[0]) - 1)
    assert depths == list(range(0, 60, 3))[: len(depths)]
    assert 5 < len(depths) < 20


@pytest.mark.parametrize("level", [0, 3])
def test_only_a_kernel_of_unknown_depth_is_given_the_stack(level):
    source = """
    __device__ __noinline__ int twice(int n) { while (n < 0) n += __shfl_xor(n, 1); return 2 * n; }
    __device__ int fib(int n) { return n < 2 ? twice(n) : fib(n - 1) + fib(n - 2); }
    __global__ void plain(int* p) { *p = twice(*p); }
    __global__ void deep(int* p) { *p = fib(*p); }"""
    plain, deep = build(source, "gfx942", level).kernels
    assert plain.resources.scratch_bytes < 1024 < 16 * 1024 <= deep.resources.scratch_bytes


def test_kernels_that_are_compiled_apart_share_the_record():
    padding = "".join(f"p[{index}] = p[{index + 1}] * p[{index + 2}];" for index in range(60))
    kernels = "".join(f"__global__ void k{i}(int* p, int n) {{ {padding} *p = fib(n); }}" for i in range(3))
    source = "__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }" + kernels
    module = devices.DEVICES["gfx942"].load(source)
    for name in module:
        assert "stack overflow" in str(fault(module[name], 1, 1, (np.zeros(64, np.int32), 100_000)))
