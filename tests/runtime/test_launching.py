"""Names, arguments and variables: what `hipc.runtime.module` does on every device."""

import array
import pickle

import numpy as np
import pytest

import hipc
from tests.runtime.support import compiled, load

SOURCE = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
struct Particle { char tag; double mass; float position[3]; };
__global__ void scale(float* out, const float* in, float factor, unsigned char n) {
    if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x] * factor;
}
__global__ void scalars(bool a, signed char b, unsigned short c, long long d, __int128 e, double f, __half g,
                        __nv_bfloat16 h, float2 i, double* out) {
    double all[] = {double(a), double(b), double(c), double(d), double(e), f, float(g), float(h), i.y};
    for (double value : all) *out++ = value;
}
__global__ void move(Particle particle, Particle* out) {
    particle.mass += threadIdx.x;
    out[threadIdx.x] = particle;
}
__global__ void arrays(const float4* a, const __half* b, const __nv_bfloat16* c, const float2* d, const void* e,
                       float* out) {
    *out = a->w + __half2float(*b) + __bfloat162float(*c) + d->y + (e != nullptr);
}
__global__ void __launch_bounds__(64) bounded() { __shared__ volatile char used[1000]; used[threadIdx.x] = 0; }
__global__ void where(uint3* out) {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out += 2 * (block * blockDim.x * blockDim.y * blockDim.z + thread);
    out[0] = blockIdx, out[1] = threadIdx;
}
namespace inner { template <typename T, int N> __global__ void fill(T* out) { *out = N; } }
template __global__ void inner::fill<int, 1>(int*);
template __global__ void inner::fill<float, 2>(float*);
extern "C" __global__ void memset32(int* out) { *out = 32; }
__device__ int counter = 5;
__constant__ float weights[2][2];
__device__ Particle origin = {'o', 1.5};
__global__ void weigh(float* out) { *out = weights[1][0] * ++counter + origin.mass; }
"""
PARTICLE = np.dtype([("tag", "i1"), ("mass", "f8"), ("position", "f4", 3)], align=True)
X = np.arange(4, dtype=np.float32)


@pytest.fixture
def module():
    return load(SOURCE)


def read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((X, X, 1), r"scale\(float \*out, .*\) takes 4 arguments, not 3"),
        ((X.astype(np.float64), X, 1, 4), "parameter 'out' .* needs an array of float32, not of float64"),
        ((X, X.astype(np.int32), 1, 4), "parameter 'in' .* not of int32"),
        ((X, X.astype(">f4"), 1, 4), "parameter 'in' .* not of >f4"),
        ((X, X.astype(object), 1, 4), "parameter 'in' .* not of object"),
        ((X[::2], X, 1, 4), "parameter 'out' .* C-contiguous"),
        ((X, X.reshape(2, 2).T, 1, 4), "parameter 'in' .* C-contiguous"),
        ((read_only(X), X, 1, 4), "parameter 'out' .* read-only"),
        (([1.0], X, 1, 4), "parameter 'out' .* needs an array or None, not list"),
        ((X, np.float32(1), 1, 4), "parameter 'in' .* needs an array or None"),
        ((X, 4096, 1, 4), "parameter 'in' .* needs an array or None, not int"),
        ((X, X, X, 4), "parameter 'factor' .* needs a number, not an array"),
        ((X, X, "1", 4), "parameter 'factor' .* needs a number, not str"),
        ((X, X, 1e300, 4), r"parameter 'factor' .* cannot hold 1e\+300"),
        ((X, X, 1, 256), "parameter 'n' .* cannot hold 256"),
        ((X, X, 1, -1), "parameter 'n' .* cannot hold -1"),
        ((X, X, 1, 4.0), "parameter 'n' .* needs an integer, not float"),
        (X, "args must be a tuple"),
    ],
)
def test_a_bad_argument_is_named(module, arguments, words):
    with pytest.raises(hipc.LaunchError, match=words):
        module["scale"](1, 4, arguments)


@pytest.mark.parametrize(
    ("grid", "block", "shared_mem", "words"),
    [
        (0, 1, 0, "grid .* at least"),
        ((1, 65536), 1, 0, "grid .* at most"),
        ((1, 1, 1, 1), 1, 0, "grid must be one, two or three integers"),
        (1.5, 1, 0, "grid must be one, two or three integers"),
        (1, 2048, 0, "block .* at most"),
        (1, (16, 8), 0, "128 threads, and its __launch_bounds__ allow 64"),
        (1, 1, -1, "shared_mem must be"),
        (1, 1, 227 * 1024, "shared_mem=232448 and 1000 static bytes"),
    ],
)
def test_a_bad_shape_is_refused(module, grid, block, shared_mem, words):
    with pytest.raises(hipc.LaunchError, match=words):
        module["bounded"](grid, block, (), shared_mem=shared_mem)


def test_numbers_convert_to_the_declared_type(module):
    out = np.zeros(9)
    # The bfloat16 is just above a tie, onto which rounding through float32 would put it.
    arguments = (True, np.int64(-128), 65535, -(2**53), 2**100, 3, 0.1, 1 + 2**-8 + 2**-40, (1, 2), out)
    module["scalars"](1, 1, arguments)
    assert out.tolist() == [1, -128, 65535, -(2**53), 2**100, 3, np.float16(0.1), 1 + 2**-7, 2]


def test_anything_that_exports_its_memory_is_an_array(module):
    out = array.array("f", [0] * 4)
    module["scale"]((1,), [4], [out, read_only(X), 2, 4])
    assert out.tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("particle", [np.array((7, 2.5, (1, 2, 3)), PARTICLE)[()], (7, 2.5, [1, 2, 3])])
def test_each_thread_has_its_own_copy_of_a_struct(module, particle):
    out = np.zeros(3, PARTICLE)
    module["move"](1, 3, (particle, out))
    assert out["mass"].tolist() == [2.5, 3.5, 4.5] and (out["position"] == [1, 2, 3]).all() and (out["tag"] == 7).all()
    assert module["move"].dtype("out") == PARTICLE


@pytest.mark.parametrize(
    ("particle", "words"),
    [
        (np.zeros((), [("tag", "i1"), ("mass", "f8"), ("position", "f4", 3)]), "needs 32 bytes"),
        (np.zeros((), np.dtype([("tag", "i1"), ("mass", "i8"), ("position", "f4", 3)], align=True)), "needs 32 bytes"),
        ((1, 2), "needs 3 values, not 2"),
        ((300, 1, (1, 2, 3)), "at .tag cannot hold 300"),
    ],
)
def test_a_struct_of_another_layout_is_refused(module, particle, words):
    with pytest.raises(hipc.LaunchError, match=f"parameter 'particle' .* {words}"):
        module["move"](1, 1, (particle, np.zeros(1, PARTICLE)))


def test_arrays_of_the_librarys_types(module):
    out = np.zeros(1, np.float32)
    arguments = [X, np.float16([10]), np.uint16([0x42C8]), np.complex64([1000j]), b"text", out]
    module["arrays"](1, 1, arguments)
    assert out[0] == 3 + 10 + 100 + 1000 + 1
    for index, wrong in enumerate([X.astype(np.float64), X, np.float16([1]), np.complex128([1])]):
        with pytest.raises(hipc.LaunchError, match=f"parameter '{'abcd'[index]}'"):
            module["arrays"](1, 1, [*arguments[:index], wrong, *arguments[index + 1 :]])


def test_three_dimensions(module):
    out = np.zeros((2, 3, 4, 7, 6, 5, 2, 3), np.uint32)
    module["where"]((4, 3, 2), (5, 6, 7), (out,))
    indices = np.moveaxis(np.indices(out.shape[:6]), 0, -1)
    assert (out.reshape(indices.shape) == indices[..., [2, 1, 0, 5, 4, 3]]).all()


@pytest.mark.parametrize(("name", "value"), [("inner::fill<int, 1>", 1), ("fill<int,1>", 1), ("memset32", 32)])
def test_kernels_go_by_their_source_names(module, name, value):
    out = np.zeros(1, np.int32)
    module[name](1, 1, (out,))
    assert out[0] == value


def test_a_wrong_name_lists_the_right_ones(module):
    with pytest.raises(hipc.LaunchError, match=r"no kernel 'sacle'; the kernels are .*scale.*weigh"):
        module["sacle"]
    with pytest.raises(KeyError, match=r"'fill' could be .*inner::fill<int, 1>"):
        module["fill"]
    assert "scale" in module and "sacle" not in module


def test_variables_belong_to_their_module(module):
    out = np.zeros(1, np.float32)
    module.write("weights", np.float32([[1, 2], [3, 4]]))
    module.write("counter", module.read("counter") + 1)
    module["weigh"](1, 1, (out,))
    assert (out[0], module.read("counter"), module.read("origin")["tag"]) == (3 * 7 + 1.5, 7, ord("o"))
    assert module.read("weights").tolist() == [[1, 2], [3, 4]]
    assert load(SOURCE).read("counter") == 5
    with pytest.raises(hipc.LaunchError, match=r"variable 'weights' .* needs 16 bytes"):
        module.write("weights", X[:3])


def test_binaries_and_faults_can_go_to_another_process():
    out = np.zeros(1, np.int32)
    hipc.load(pickle.loads(pickle.dumps(compiled(SOURCE))))["memset32"](1, 1, (out,))
    fault = pickle.loads(pickle.dumps(hipc.KernelFault("text", "race", "k.cu", 3)))
    assert (out[0], str(fault), fault.kind, fault.line) == (32, "text", "race", 3)
