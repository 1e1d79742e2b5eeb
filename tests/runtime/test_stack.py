"""A kernel has the same stack on whatever thread it runs, and running out of it is a fault."""

import numpy as np
import pytest

import hipc
from tests.runtime.support import load, python

LEVELS = ["none", "basic", "all"]
FRAMES = """
template <int WORDS> __device__ __noinline__ int nest(int depth) {
    volatile int words[WORDS];
    words[depth % WORDS] = depth;
    return (depth ? nest<WORDS>(depth - 1) : 0) + words[depth % WORDS];
}
__global__ void small(int* out, int depth) { out[blockIdx.x] = nest<100>(depth); }
__global__ void large(int* out, int depth) { out[blockIdx.x] = nest<100000>(depth); }
__global__ void huge(int* out, int depth) { out[blockIdx.x] = depth ? nest<3000000>(depth) : 7; }
__global__ void own(int* out, int depth) {
    int words[100000];
    for (int i = 0; i < 100000; i += 1000) words[i + depth] = i;
    out[blockIdx.x] = words[99000 + depth];
}
"""


@pytest.mark.parametrize("checks", LEVELS)
def test_a_frame_that_can_never_fit_is_a_fault_once_it_is_called(checks):
    huge, out = load(FRAMES, checks=checks)["huge"], np.zeros(1, np.int32)
    huge(1, 1, (out, 0))
    assert out[0] == 7
    with pytest.raises(hipc.KernelFault, match=r"trap: stack overflow: 'nest.*' alone needs 120000\d\d bytes"):
        huge(1, 1, (out, 1))


def test_threads_with_small_stacks_run_what_any_other_does(tmp_path):
    """The size holds for the threads that a long launch recruits, too."""
    script = f"""
        import threading, numpy, hipc

        def run(module):
            for name, depth in [("small", 500), ("large", 1), ("own", 5), ("small", 10**6), ("large", 50)]:
                out = numpy.zeros(300, numpy.int32)
                try:
                    module[name](out.size, 1, (out, depth))
                    print(*set(out.tolist()))
                except hipc.KernelFault as fault:
                    print(fault.kind)

        for checks in {LEVELS}:
            module = hipc.load(hipc.compile({FRAMES!r}, checks=checks))
            threading.stack_size(64 << 10)
            thread = threading.Thread(target=run, args=(module,))
            thread.start()
            thread.join()
    """
    assert python(script, tmp_path).split() == [str(sum(range(501))), "1", "99000", "trap", "trap"] * len(LEVELS)


def test_an_alignment_counts_as_local_memory():
    with pytest.raises(hipc.CompileError, match="bytes of local memory"):
        load("__global__ void k(int* x) {" + "{ alignas(65536) int a[2]; a[*x] = 1; *x = a[x[1]]; }" * 9 + "}")
