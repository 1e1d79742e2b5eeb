"""The checker's view of the device heap, and the heap under many threads."""

from pathlib import Path

import numpy as np
import pytest

import hipc
from tests.oracles import gxx

MISUSES = """
__global__ void misuse(int *out, int which) {
    int *before = new int[4], *block = new int[4], *after = new int[4];
    if (which == 0) block[4] = 1;
    if (which == 1) out[0] = block[-1];
    if (which == 5) before[16] = 1;
    delete[] block;
    if (which == 6) out[0] = new int[4] != nullptr, *block = 1;
    if (which == 7) free(&which);
    if (which == 2) out[0] = block[0];
    if (which == 3) delete[] block;
    if (which == 4) free(after + 1);
    out[0] = before != after;
}
"""

LISTS = """
struct Node { int value; Node *next; __device__ virtual int weight() { return value; } };
struct Heavy : Node { __device__ int weight() { return 2 * value; } };
__global__ void build(long long *slots) {
    Node **lists = (Node **)slots;
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i < 3; ++i) {
        free(malloc(24));
        Node *node = i == 1 ? new Heavy : new Node;
        node->value = id + i;
        node->next = lists[id];
        lists[id] = node;
    }
}
__global__ void sum(long long *slots, int *out) {
    Node **lists = (Node **)slots;
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    for (Node *node = lists[id]; node; node = node->next) out[id] += node->weight();
    lists[id] = (Node *)malloc(size_t(1) << 40);
}
"""


@pytest.mark.parametrize(
    ("which", "message"),
    [
        (0, "write of 4 bytes at index 4 of an unnamed heap block, which has 4 elements"),
        (1, "read of 4 bytes at index -1 of an unnamed heap block"),
        (2, "freed heap block"),
        (3, "has not been freed"),
        (4, "malloc gave this pointer"),
        (5, "a part of the heap that its pointer does not own"),
        (6, "a part of the heap that its pointer does not own"),
        (7, "malloc gave this pointer"),
    ],
)
def test_a_misuse_of_the_heap_is_a_fault(misuse, which, message):
    with pytest.raises(hipc.KernelFault, match=message):
        misuse((1,), (1,), (np.zeros(1, np.int32), which))


@pytest.fixture(scope="module")
def misuse():
    return hipc.load(hipc.compile(MISUSES, arch="cpu"))["misuse"]


def test_objects_outlive_their_kernel(family_device):
    module = family_device.load(LISTS)
    lists, out = np.zeros(64, np.int64), np.zeros(64, np.int32)
    module["build"]((2,), (32,), (lists,))
    module["sum"]((2,), (32,), (lists, out))
    np.testing.assert_array_equal(out, 4 * np.arange(64) + 4)
    assert not lists.any()


@pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")
def test_new_and_delete_agree_with_gxx(cpu):
    source = Path(__file__).with_name("heap.cu").read_text()
    assert gxx.observe_on(cpu, source, "heap.cu") == gxx.observe(source)


def test_reusing_a_block_is_no_race(cpu):
    source = """
    __global__ void churn(int *out) {
        for (int i = 0; i < 3; ++i) { int *p = new int(i); out[blockIdx.x * 64 + threadIdx.x] += *p; delete p; }
    }"""
    out = np.zeros(256, np.int32)
    cpu.load(source, checks="all")["churn"]((4,), (64,), (out,))
    np.testing.assert_array_equal(out, 3)


def test_a_pointer_may_stray_over_other_blocks_and_come_back(cpu):
    source = """
    __device__ __noinline__ int last(int *shifted, int i) { return shifted[i]; }
    __global__ void shifts(int *out) {
        int first = 8 * threadIdx.x, *own = new int[8] - first;
        for (int i = first; i < first + 8; ++i) own[i] = i;
        __syncthreads();
        out[threadIdx.x] = last(own, first + 7);
        delete[] (own + first);
    }"""
    out = np.zeros(64, np.int32)
    cpu.load(source)["shifts"](1, 64, (out,))
    np.testing.assert_array_equal(out, 8 * np.arange(64) + 7)
