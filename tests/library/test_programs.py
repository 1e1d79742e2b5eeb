"""The standard library's subset and GNU's vectors. The right values are those of g++ and libstdc++ on the same text."""

import re
from pathlib import Path

import pytest

from tests.oracles import gxx, ptxas

CCCL = ptxas.WHEELS / "include/cccl"
PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.cu"))
TESTED = {
    name + suffix
    for path in PROGRAMS
    for pattern, suffix in ((r"ASK\(\w+, (\w+)", "_v"), (r"GIVES\((\w+)", "_t"))
    for name in re.findall(pattern, path.read_text())
}

pytestmark = pytest.mark.skipif(not gxx.available(), reason="g++ is not installed")


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_agrees_with_libstdcxx(path, cpu):
    source = path.read_text()
    options = ("-std=c++23",)  # for <bit>
    if "<thrust/" in source:
        if not CCCL.is_dir():
            pytest.skip("Thrust is not installed")
        options = (f"-I{CCCL}", f"-I{CCCL.parent}", "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP")
    expected = gxx.observe(source, options)
    assert expected
    if difference := gxx.first_difference(source, path.name, gxx.observe_on(cpu, source, path.name), expected):
        pytest.fail(difference, pytrace=False)


def test_libcudacxx_spelling_and_limits_of_narrow_floats(cpu):
    source = """
    #include <cuda/std/limits>
    #include "see.h"
    template <class T> __device__ void report(long long *&out) {
        using Limits = cuda::std::numeric_limits<T>;
        SEE(Limits::digits); SEE(float(Limits::lowest()) / float(Limits::max())); SEE(1 / float(Limits::epsilon()));
    }
    __global__ void test(long long *out, int one) {
        report<__half>(out); report<__nv_bfloat16>(out); SEE(cuda::std::numeric_limits<__half>::max());
    }"""
    assert [value for _, value in gxx.observe_on(cpu, source, "limits.cu")] == [11, -1, 1024, 8, -1, 128, 65504]


def test_libcudacxx_stores_a_tuple_in_order(cpu):
    source = """
    #include <cuda/std/tuple>
    #include "see.h"
    __global__ void test(long long *out, int one) {
        cuda::std::tuple<char, double, short> laid = cuda::std::make_tuple('a', 2.0, short(one));
        auto &[first, second, third] = laid;
        SEE(&first - (char *)&laid); SEE((char *)&second - (char *)&laid); SEE((char *)&third - (char *)&laid);
        cuda::std::tie(first, cuda::std::ignore) = cuda::std::make_tuple(7, 8);
        SEE(cuda::std::get<0>(laid)); SEE(laid == laid); SEE(laid != laid);
    }"""
    assert [value for _, value in gxx.observe_on(cpu, source, "tuple.cu")] == [0, 8, 16, 7, 1, 0]
