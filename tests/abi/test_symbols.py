"""Which kernels a file has, their symbols and their arguments' layout, against the vendors' compilers."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hipc
from tests.oracles import comgr, hiprtc, nvrtc, ptxas

KERNELS = Path(__file__).parents[1] / "kernels"
SYMBOLS = (KERNELS / "symbols.cu").read_text()


def entries(ptx):
    return set(re.findall(r"\.entry\s+(\w+)", ptx.decode()))


def test_symbols_are_nvrtcs():
    if not nvrtc.available():
        pytest.skip("NVRTC is not installed")
    assert entries(hipc.compile(SYMBOLS, arch="sm_90").data) == entries(nvrtc.compile(SYMBOLS, "sm_90"))


def test_symbols_and_argument_layouts_are_hiprtcs():
    if not hiprtc.available():
        pytest.skip("hiprtc is not installed")

    def layouts(code_object):
        return {
            kernel[".name"]: [
                (int(each[".offset"]), int(each[".size"]))
                for each in kernel.get(".args", [])
                if not each[".value_kind"].startswith("hidden")
            ]
            for kernel in comgr.metadata(code_object)["amdhsa.kernels"]
        }

    source = SYMBOLS + "static __global__ void internal(int) {}\nvoid *keep = (void *)internal;"
    ours = hipc.compile(source, arch="gfx942", filename="symbols.hip")
    assert layouts(ours.data) == layouts(hiprtc.compile(source, "gfx942"))
    assert {each.symbol for each in ours.variables} == {"_ZN5outer7counterE", "weights"}


def test_host_code_instantiates_the_kernels_that_it_does_with_nvcc(tmp_path):
    if not (nvcc := ptxas.find("nvcc")):
        pytest.skip("nvcc is not installed")
    path = KERNELS / "host_code.cu"
    subprocess.run([nvcc, "-w", "-std=c++17", "-ptx", "-arch=sm_90", path, "-o", tmp_path / "k.ptx"], check=True)
    binary = hipc.compile(path.read_text(), arch="sm_90")
    assert entries(binary.data) == entries((tmp_path / "k.ptx").read_bytes())
    assert binary.warnings == ()


SCALE = "template <class T, int N> __global__ void scale(T *x) { *x *= N; }\n__global__ void other() {}\n"


def test_instances_can_be_named(cpu):
    module = cpu.load(SCALE, instantiate=["scale<float, 4>", "scale<unsigned long, 1 + 2>"])
    floats, words = np.full(1, 1.5, np.float32), np.full(1, 5, np.uint64)
    module["scale<float, 4>"](1, 1, (floats,))
    module["scale<unsigned long, 3>"](1, 1, (words,))
    assert (floats[0], words[0]) == (6, 15)


@pytest.mark.parametrize("name", ["scale<float>", "scale", "missing<1>", "scale<float, 4", "scale<4, float>", "int"])
def test_a_wrong_instance_is_an_error(name):
    with pytest.raises(hipc.CompileError, match="<instantiate>:1:"):
        hipc.compile(SCALE, instantiate=[name])


@pytest.mark.parametrize(
    "launch",
    [
        "scale<float, library::WIDTH><<<1, 1>>>(nullptr);",
        "scale<TheirComplex, 2><<<1, 1>>>(nullptr);",
        "library::visit([](auto n) { scale<float, n><<<1, 1>>>(nullptr); });",
        "scale<std::vector<int>, 2><<<1, 1>>>(nullptr);",
        "float *x; { long x[rand()]; scale<std::remove_pointer_t<decltype(+x)>, 2><<<1, 1>>>(x); }",
        "float x; { auto [x, y] = library::pair(); scale<decltype(x), 2><<<1, 1>>>(&x); }",
        "float x; [x = library::get()] { scale<decltype(x), 2><<<1, 1>>>(nullptr); }();",
    ],
)
def test_a_launch_that_cannot_be_followed_names_the_flag(launch):
    (warning,) = hipc.compile(f"{SCALE}int main() {{ {launch} }}").warnings
    assert warning.line == 3
    assert "--instantiate 'scale<...>'" in warning.message


def test_thrusts_vectors_reveal_their_elements():
    source = """#include <thrust/device_vector.h>
        template <class T> __global__ void k(T *) {}
        void run(thrust::device_vector<short> &a, thrust::device_vector<long> b) {
            k<<<1, 1>>>(thrust::raw_pointer_cast(a.data()));
            k<<<1, 1>>>(b.data().get());
        }"""
    assert [kernel.name for kernel in hipc.compile(source).kernels] == ["k<short>", "k<long>"]


@pytest.mark.parametrize("use", ["sizeof(Derived)", "Derived().n", "Derived::inherited"])
def test_device_code_cannot_use_a_class_with_an_unknown_base(use):
    source = f"struct Derived : library::Base<int, 2> {{ int n; }}; __global__ void k(int *out) {{ *out = {use}; }}"
    with pytest.raises(hipc.CompileError, match="library"):
        hipc.compile(source)


def test_hips_launch_macro_instantiates():
    launches = """void run(float *x, long *y) {
        hipLaunchKernelGGL(scale<float, 2>, dim3(1), dim3(1), 0, 0, x);
        hipLaunchKernelGGL((scale<float, 3>), 1, 1, 0, hipStreamDefault, x);
        hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<long, 4>), 1, 1, 0, 0, y);
        hipLaunchKernelGGL(deduced, 1, 1, 0, 0, y);
    }"""
    binary = hipc.compile(SCALE + "template <class T> __global__ void deduced(T *) {}\n" + launches, filename="k.hip")
    expected = ["other", "scale<float, 2>", "scale<float, 3>", "scale<long, 4>", "deduced<long>"]
    assert [kernel.name for kernel in binary.kernels] == expected


def test_a_device_lambda_of_host_code_is_a_kernel_argument(cpu):
    source = """template <class F> __global__ void each(float *x, F f) { x[threadIdx.x] = f(x[threadIdx.x]); }
        void run(float *x, float factor) {
            int offset = rand();
            const int constant = 100;
            each<<<1, 4>>>(x, [=] __device__(float value) { return value * factor + offset + constant; });
        }"""
    x, closure = np.arange(4, dtype=np.float32), np.array((2.0, 7), [("factor", "f4"), ("offset", "i4")])
    cpu.load(source)["each"](1, 4, (x, closure[()]))
    assert list(x) == [107, 109, 111, 113]


HAZARDS = """
#include <iostream>
#include <cublas_v2.h>
#include <torch/extension.h>
using namespace nvcuda_helpers;
using Tensor = at::Tensor;
namespace fs = std::filesystem;
static FILE *log_file = fopen("log", "w");
std::map<std::string, std::vector<int>> registry{{"a", {1, 2}}}, *other_registry;
class HostOnly : public std::runtime_error { virtual const char *what() const noexcept override; std::string s; };
template <class T> std::ostream &operator<<(std::ostream &out, const std::vector<T> &v) { throw 1; }
TORCH_LIBRARY(extension, m) { m.def("f", &f); }
DECLARE_SOMETHING(without, a, semicolon)
const int WIDTH = 4, HEIGHT = WIDTH + 1;
static const float HALF = 0.5f;
struct Shared { int n; void print() const { std::cout << n; } __device__ int twice() const { return 2 * n; } };
__device__ void unreached() { this_does_not_compile<>; }
int min(int a, int b) { return std::min(a, b); }
__device__ float fmaxf(float a, float b) { return 42; }
__global__ void k(float *out) {
    uint width = WIDTH;
    out[0] = width * HEIGHT * HALF + Shared{3}.twice() + min(1, 2) + fmaxf(1, 2) + (NULL == out) + (INFINITY > FLT_MAX);
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", [](torch::Tensor t) { dim3 gridDim(t.size(0)); }); }
"""


def test_host_code_is_passed_over(cpu):
    out = np.zeros(1, np.float32)
    cpu.load(HAZARDS)["k"](1, 1, (out,))
    assert out[0] == 10 + 6 + 1 + 42 + 0 + 1


def test_host_code_with_a_comparison_and_an_alias_of_a_container_is_followed():
    source = """
    #include <array>
    #include <vector>
    template <int N> using Rows = std::vector<std::array<char, N>>;
    template <int N> __global__ void fill() {}
    template <int N> void launch(Rows<N> &rows) { fill<N><<<1, 1>>>(); }
    int main() {
        const int count = 8;
        for (int i = 0; i < count; i++) fill<count><<<1, 1>>>();
        Rows<3> rows;
        launch<3>(rows);
    }"""
    assert entries(hipc.compile(source, arch="sm_90").data) == {"_Z4fillILi8EEvv", "_Z4fillILi3EEvv"}


def test_large_arguments_declare_the_version_of_ptx_that_has_them():
    source = "struct Big { int v[N]; }; __global__ void k(int *out, Big big) { *out = big.v[*out]; }"
    assert b".version 8.1" in hipc.compile(source.replace("N", "8189"), arch="sm_80").data
    assert b".version 8.1" not in hipc.compile(source.replace("N", "1022"), arch="sm_80").data
    with pytest.raises(hipc.CompileError, match="the limit is 32764"):
        hipc.compile(source.replace("N", "8190"), arch="sm_80")
