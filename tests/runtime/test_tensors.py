"""PyTorch's tensors as arguments, judged by PyTorch's own arithmetic."""

import functools
import gc
from types import SimpleNamespace

import numpy as np
import pytest

import hipc
import hipc.testing
from hipc.runtime.addresses import known_arrays
from tests import devices
from tests.runtime.support import load, python

SOURCE = """
#include <torch/extension.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
template <class T> __global__ void widen(const T* x, float* y, int stride) {
    y[threadIdx.x] = float(x[threadIdx.x * stride]);
}
template <class T> __global__ void twice(T* x) { x[threadIdx.x] = T(2 * float(x[threadIdx.x])); }
#define BOTH(T) template __global__ void widen<T>(const T*, float*, int); template __global__ void twice<T>(T*);
BOTH(float) BOTH(__half) BOTH(__nv_bfloat16) BOTH(at::BFloat16) BOTH(__nv_fp8_e4m3) BOTH(__nv_fp8_e5m2) BOTH(long)

using Matrix = torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits>;
__global__ void copy(const Matrix from, torch::PackedTensorAccessor64<float, 2> to) {
    to[blockIdx.x][threadIdx.x] = from[blockIdx.x][threadIdx.x];
}
struct Job { Matrix rows; const __nv_bfloat16* bias; float* sums; };
__constant__ float weights[2];
__global__ void sum(Job job, float scale) {
    float total = float(job.bias[threadIdx.x]);
    for (int i = 0; i < job.rows.size(1); i++) total += weights[i] * job.rows[threadIdx.x][i];
    job.sums[threadIdx.x] = scale * total;
}
__global__ void firsts(const float** rows, float* out) { out[threadIdx.x] = *rows[threadIdx.x]; }
__global__ void slow(float* x) {
    for (long start = clock64(); clock64() - start < 200000000;) {}
    *x += 1;
}
"""
FORMATS = {
    "float": "float32", "__half": "float16", "__nv_bfloat16": "bfloat16", "c10::BFloat16": "bfloat16",
    "__nv_fp8_e4m3": "float8_e4m3fn", "__nv_fp8_e5m2": "float8_e5m2", "long": "int64",
}  # fmt: skip
GPUS = devices.parameters(lambda device: device.name in ("cuda", "rocm"))


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")  # here, so that only a process that runs these tests pays for the import


@pytest.fixture(scope="module", params=devices.parameters(lambda device: device.name in ("cpu32", "cuda", "rocm")))
def on(request, torch):
    """A module, and how to make tensors on its device."""
    place = "cpu" if request.param.arch == "cpu" else "cuda"
    if place == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs PyTorch for this GPU")
    return SimpleNamespace(
        module=load(SOURCE, arch=request.param.arch), tensor=functools.partial(torch.tensor, device=place)
    )


@pytest.mark.parametrize("element", FORMATS)
def test_each_dtype_is_read_and_written_in_place(on, torch, element):
    x, y = on.tensor([1.5, -3, 0.25, 48]).to(getattr(torch, FORMATS[element])), on.tensor([0.0] * 4)
    expected = 2 * x.float()
    on.module[f"twice<{element}>"](1, 4, (x,))
    on.module[f"widen<{element}>"](1, 4, (x, y, 1))
    assert x.float().equal(expected) and y.equal(expected)


def test_a_tensor_may_require_a_gradient(on, torch):
    weight = torch.nn.Parameter(on.tensor([1.0, 2.0]))
    product = weight * 3
    for tensor in weight, product:
        on.module["twice<float>"](1, 2, (tensor,))
    assert (weight.tolist(), product.tolist()) == ([2, 4], [6, 12])


def test_a_strided_view_is_not_copied(on):
    matrix, y = on.tensor(np.arange(12, dtype=np.float32).reshape(3, 4)), on.tensor([0.0] * 3)
    for view in matrix[:, 1], matrix[2, 2].expand(3), matrix.diagonal():
        on.module["widen<float>"](1, 3, (view, y, view.stride(0)))
        assert y.equal(view)


def test_a_view_is_bounded_by_its_extent(torch):
    matrix, widen = torch.zeros(4, 4), load(SOURCE)["widen<float>"]
    widen(1, 9, (matrix[:3, 1], torch.zeros(16), 1))
    for view, threads in (matrix[:3, 1], 10), (matrix[0, 0].expand(8), 2), (matrix[:0], 1):
        with pytest.raises(hipc.KernelFault, match="parameter 'x'"):
            widen(1, threads, (view, torch.zeros(16), 1))


def test_an_accessor_takes_the_sizes_and_strides(on):
    source, whole = on.tensor(np.arange(6, dtype=np.float32).reshape(2, 3)), on.tensor(np.zeros((4, 5), np.float32))
    expected = whole.clone()
    expected[1:, 1::2] = source.T
    on.module["copy"](3, 2, (source.T, whole[1:, 1::2]))
    assert whole.equal(expected)


def test_an_accessor_takes_a_numpy_array_and_is_bounded(torch):
    source, out, copy = np.arange(12, dtype=np.float32).reshape(3, 4), torch.zeros(4, 3), load(SOURCE)["copy"]
    copy(4, 2, (source[::2].T, out))
    assert out[:, :2].tolist() == source[::2].T.tolist()
    with pytest.raises(hipc.KernelFault) as caught:
        copy(3, 3, (source, out[:2]))
    assert caught.value.kind == "out-of-bounds"


def test_tensors_in_structs_variables_and_numbers(on):
    rows, sums = on.tensor([[1.0, 2, 3], [4, 5, 6]], requires_grad=True).T, on.tensor([0.0] * 3)
    bias, weights = on.tensor([0.5, 1.5, 2.5]).bfloat16(), on.tensor([10.0, 0, 100, 0])[::2]
    on.module.write("weights", weights)
    on.module["sum"](1, 3, ((rows, bias, sums), on.tensor(2.0)))
    assert sums.equal(2 * ((rows * weights).sum(1) + bias))


def test_a_table_holds_the_addresses_of_views(on):
    matrix, out = on.tensor([[1.0, 2], [3, 4]]), on.tensor([0.0, 0])
    table = on.tensor([hipc.address(matrix[:, 1]), hipc.address(matrix[1])])
    gc.collect()
    on.module["firsts"](1, 2, (table, out))
    assert out.tolist() == [2, 3]


def test_an_address_is_forgotten_with_its_tensor(torch):
    start = hipc.address(torch.zeros(1000))
    gc.collect()
    assert start not in [array.start for array in known_arrays(())]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_cannot_be_right_is_refused_by_name(torch):
    module, matrix = load(SOURCE), torch.zeros(2, 2)
    shrunk = torch.zeros(4)
    shrunk.untyped_storage().resize_(4)
    for kernel, wrong, words in [
        ("twice<float>", shrunk, "shrunk"),
        ("twice<__half>", matrix.bfloat16(), "float16.* not of bfloat16"),
        ("twice<__nv_bfloat16>", matrix.half(), "bfloat16.* not of float16"),
        ("twice<__nv_fp8_e4m3>", matrix.to(torch.float8_e4m3fnuz), "not of float8_e4m3fnuz"),
        ("twice<float>", matrix.to_sparse(), "sparse"),
        ("twice<float>", matrix.to_sparse_csr(), "sparse"),
        ("twice<float>", matrix.to_mkldnn(), "dense memory"),
        ("twice<float>", matrix.to("meta"), "no memory"),
        ("twice<float>", torch.nested.nested_tensor([matrix, matrix]), "nested"),
        ("twice<float>", matrix.cfloat().conj(), "resolve_conj"),
        ("twice<float>", matrix.cfloat().conj().imag, "resolve_neg"),
        ("twice<float>", torch.empty(2, dtype=torch.bits8), "bits8"),
    ]:
        with pytest.raises(hipc.LaunchError, match=f"parameter 'x' .*{words}"):
            module[kernel](1, 1, (wrong,))
    for wrong, words in [
        (matrix[0], "2 dimensions, not 1"),
        (matrix.double(), "not of float64"),
        (matrix.cfloat(), "elements of 4 bytes"),
        (matrix[:1, :1].expand(2**31, 1), "cannot hold"),
        (matrix.numpy()[::-1], "not negative"),
    ]:
        with pytest.raises(hipc.LaunchError, match=f"parameter 'from' .*{words}"):
            module["copy"](1, 1, (wrong, matrix))


def test_warp_sizes_are_compared_on_tensors(torch):
    source = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* x) { *x = float(warpSize); }"
    x = torch.zeros(1, dtype=torch.bfloat16)
    with pytest.raises(hipc.testing.WarpSizeMismatch, match=r"32\.0 with 32 lanes and 64\.0 with 64"):
        hipc.testing.compare_warp_sizes(source, "k", 1, 1, (x,))
    assert x.item() == 0


def test_hipc_does_not_import_torch(tmp_path):
    script = """
        import sys, hipc, numpy
        hipc.load(hipc.compile("__global__ void k(int* x) {}"))["k"](1, 1, (numpy.zeros(1, "i"),))
        print("torch" in sys.modules)"""
    assert python(script, tmp_path) == "False\n"


@pytest.mark.parametrize("device", GPUS)
def test_a_launch_on_a_stream_returns_at_once_and_is_ordered(torch, device):
    if not torch.cuda.is_available():
        pytest.skip("needs PyTorch for this GPU")
    slow, stream = load(SOURCE, arch=device.arch)["slow"], torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = torch.ones(1, device="cuda")
        x *= 3
        slow(1, 1, (x,), stream=stream)
        assert not stream.query()
        x *= 10
        assert x.item() == 40


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_copies_a_view_on_the_host_in_and_out(torch, device):
    source, whole = torch.arange(6.0).reshape(2, 3), torch.zeros(3, 4)
    load(SOURCE, arch=device.arch)["copy"](3, 2, (source.T, whole[:, ::2]))
    assert whole[:, ::2].equal(source.T) and not whole[:, 1::2].any()
