"""The work of compiling grows no faster than the code. It is counted in Python's calls, and never timed."""

import itertools
import threading

import pytest

import hipc
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from hipc.simt import flatten


def kernel(body, before=""):
    return f"{before}\n__global__ void k(float *x, int *p, int n) {{ {body} }}"


def repeat(text, count, between="\n"):
    return between.join(text.replace("#", str(number)) for number in range(count))


def calls_to_compile(source, **options):
    """The front end and the emitter run on threads of their own, which is all that this counts."""
    counter = itertools.count()
    threading.setprofile(lambda *_: next(counter))
    try:
        hipc.compile(source, **options)
    finally:
        threading.setprofile(None)
    return next(counter)


def growth(make, size, **options):
    """How much more the second doubling of the size adds than the first: 2 if linear, and 4 if quadratic."""
    hipc.compile(make(size), **options)  # reads what it needs of the library
    small, middle, large = (calls_to_compile(make(each), **options) for each in (size, 2 * size, 4 * size))
    return (large - middle) / (middle - small)


SOURCES = {
    "overloads": lambda n: kernel("*p = f(S0());", repeat("struct S# {}; __device__ int f(S#) { return #; }", n)),
    "overloaded templates": lambda n: kernel(
        "*p = f(S0(), 1);", repeat("struct S# {}; template <class T> __device__ int f(S#, T) { return #; }", n)
    ),
    "a sum": lambda n: kernel(f"*x = {repeat('x[#]', n, ' + ')};"),
    "branches": lambda n: kernel(repeat("if (p[#] > n) x[#] = 1;", n, " else ")),
    "loops": lambda n: kernel(repeat("for (int i = 0; i < n; i++) x[i] += p[i + #];", n // 4)),
    "kernels": lambda n: repeat("__global__ void k#(float *x) { *x = #; }", n),
}


@pytest.mark.parametrize("name", SOURCES)
def test_work_is_linear(name):
    assert growth(SOURCES[name], 40, arch="sm_90") < 2.2


def test_a_repeated_call_is_not_resolved_again():
    def cost_of_more_calls(candidates):
        before = repeat("struct S# { __device__ S#(char *); }; __device__ int f(S#);", candidates)
        before += "__device__ int f(long x) { return x; }"
        few, many = (calls_to_compile(kernel(repeat("p[#] = f(n);", n), before), arch="sm_90") for n in (10, 20))
        return many - few

    hipc.compile(kernel(""), arch="sm_90")
    assert cost_of_more_calls(40) < 1.4 * cost_of_more_calls(10)


def test_a_tree_of_calls_around_a_shuffle_is_linear_on_the_cpu(monkeypatch):
    monkeypatch.setattr(flatten, "MAX_REPEATED_LENGTH", 50)  # which is reached sooner, to keep the test quick

    def tree(depth):
        levels = [f"__device__ float f{n + 1}(float a) {{ return f{n}(a) * f{n}(a + 1); }}" for n in range(depth)]
        leaf = "__device__ float f0(float a) { return __shfl_xor_sync(~0u, a, 1); }"
        return kernel(f"x[threadIdx.x] = f{depth}(x[threadIdx.x]);", "\n".join([leaf, *levels]))

    hipc.compile(tree(1))
    assert calls_to_compile(tree(16)) < 4 * calls_to_compile(tree(8))


def test_the_cpu_works_out_a_repeated_index_once():
    def multiplications(terms):
        source = kernel(f"x[threadIdx.x] = {repeat('x[threadIdx.x * n * n + #]', terms, ' + ')};")
        return Compilation(SourceFile("k.cu", source), Options("cpu", optimization=0)).emit("llvm").count(" mul i32 ")

    assert multiplications(20) == multiplications(10) > 0
