"""The library never takes its host down. Each script has no `__main__` guard."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hipc
from tests.runtime.support import python
from tests.simt import divergence

PRELUDE = """
        import os, numpy, hipc

        def run(number, blocks=1):
            source = f"__global__ void k(int* out) {{ out[blockIdx.x * 256 + threadIdx.x] = {number}; }}"
            out = numpy.zeros(256 * blocks, numpy.int32)
            hipc.load(hipc.compile(source, arch="cpu"))["k"](blocks, 256, (out,))
            return int(out.min())
"""
ENDLESS = {
    "loop": "__global__ void k(int* x) { while (true) {} }",
    "spin": "__global__ void k(volatile int* x) { while (!*x) {} }",
    "barriers": "__global__ void k(int* x) { while (!*x) __syncthreads(); }",
    "recursion": "__device__ int f(int n) { return n ? f(n - 1) * f(n - 1) + n : 1; }"
    "__global__ void k(int* x) { *x = f(*x + 99); }",
    "helper": "__global__ void k(int* x) { for (long i = 0; i < 1 << 22 || blockIdx.x; i++) atomicAdd(x, 1); }",
}


def test_threads_compile_and_launch_at_once():
    shared = hipc.load(hipc.compile("__global__ void add(int* x, int n) { x[blockIdx.x] += n; }", arch="cpu"))

    def task(number):
        out = np.zeros(100_000, np.int32)
        own = hipc.compile(f"__global__ void fill(int* x) {{ x[blockIdx.x] = {number}; }}", arch="cpu")
        hipc.load(own)["fill"](out.size, 1, (out,))
        shared["add"](out.size, 1, (out, 100))
        return set(out.tolist())

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(task, range(12))) == [{100 + number} for number in range(12)]


def test_parent_and_child_both_work_after_a_fork(tmp_path):
    script = """
        run(1, 5000)
        child = os.fork()
        results = [run(number + 10 * bool(child), 5000) for number in range(3)]
        if not child:
            os._exit(results != [0, 1, 2])
        print(results, os.waitpid(child, 0)[1])
    """
    assert python(PRELUDE + script, tmp_path, env={**os.environ, "PYTHONWARNINGS": "ignore"}) == "[10, 11, 12] 0\n"


def test_ctrl_c_stops_a_kernel_that_never_ends(tmp_path):
    script = f"""
        import signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for name, source in {ENDLESS!r}.items():
            kernel = hipc.load(hipc.compile(source, arch="cpu", checks="none"))["k"]
            timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
            try:
                timer.start()
                kernel(2, 1, (x := numpy.zeros(1, numpy.int32),))
            except KeyboardInterrupt:
                before = x.copy()
                time.sleep(0.02)
                print(name, x == before)
        print(run(7))
    """
    assert python(PRELUDE + script, tmp_path).splitlines() == [*(f"{name} [ True]" for name in ENDLESS), "7"]


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="needs /proc to measure memory")
def test_memory_stays_flat(tmp_path):
    """2,000 rounds would take a minute, so the test takes fewer and allows each only a few kilobytes."""
    script = """
        import gc

        def resident(rounds):
            for number in rounds:
                run(number)
            gc.collect()
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE")

        before = resident(range(20))
        print((resident(range(20, 120)) - before) // 100)
    """
    assert int(python(PRELUDE + script, tmp_path)) < 8000


def test_the_race_detectors_memory_follows_the_data_touched(tmp_path):
    """The array takes a gigabyte of addresses, and the kernel touches 1,024 places in it."""
    script = """
        import mmap, resource
        source = "__global__ void k(const int* where, int* x) { atomicAdd(x + where[threadIdx.x], x[0]); }"
        kernel = hipc.load(hipc.compile(source, arch="cpu", checks="all"))["k"]
        x = numpy.frombuffer(mmap.mmap(-1, 1 << 30), numpy.int32)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        kernel(256, 1024, (numpy.arange(1, x.size, x.size // 1024, numpy.int32), x))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """
    assert int(python(PRELUDE + script, tmp_path)) < 50_000


def test_the_same_input_gives_the_same_bytes(tmp_path):
    script = f"""
        import hashlib, hipc
        source = {divergence.render(divergence.generate(1))!r}
        print(hashlib.sha256(hipc.compile(source, arch="cpu").data).hexdigest())
    """
    assert len({python(script, tmp_path, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12"}) == 1
