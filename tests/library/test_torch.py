"""Kernels as PyTorch extensions write them. The models follow the rules of c10's and ATen's headers."""

import operator
import re

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.library.float_formats import BFLOAT16, HALF

PRELUDE = """
#include <torch/extension.h>
#define OPERANDS(Scalar) using T = Scalar; T a = 1 + v % 4096 / 7.f, b = 1 + high % 64 / 3.f; int n = 257 + rank
template <class Wanted, class T> __device__ u64 exactly(T value) {
    static_assert(std::is_same_v<T, Wanted>);
    return bits_of(double(value));
}
"""
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def scalar_rows(name, format):
    def row(type, expression, model):
        def bits(t):
            a, b = (format.round(float(1 + np.float32(x) / y)) for x, y in ((t.v % 4096, 7), (t.high % 64, 3)))
            rounded = {"T": format.round, "float": np.float32}.get(type, float)(model(a, b, 257 + t.rank))
            return int(np.float64(rounded).view(np.uint64))

        return f"OPERANDS({name}); result = exactly<{type}>({expression});", bits

    for sign, function in OPERATORS.items():
        yield row("T", f"a {sign} b", lambda a, b, n, f=function: f(a, b))
        yield row("T", f"a {sign}= n", lambda a, b, n, f=function: f(a, format.round(n)))
    yield row("T", "n - b", lambda a, b, n: format.round(n) - b)
    yield row("float", "a * 1.25f", lambda a, b, n: a * 1.25)
    yield row("double", "0.1 / b", lambda a, b, n: 0.1 / b)
    yield row("T", "-a", lambda a, b, n: -a)
    yield row("bool", "a < 20 * b", lambda a, b, n: a < format.round(20 * b))
    yield row("float", "std::floor(a)", lambda a, b, n: a // 1)
    yield row("T", "T(__hneg(Native<T>(a)))", lambda a, b, n: -a)
    yield row("T", "T(0x4000, T::from_bits())", lambda a, b, n: 2)
    yield row("T", "std::numeric_limits<T>::max()", lambda a, b, n: format.decode(format.finite - 1))
    yield row("T", "(*(T*)&result = a, gpuAtomicAdd((T*)&result, b), *(T*)&result)", lambda a, b, n: a + b)
    yield row(
        "float",
        "(*(float*)&result = a, gpuAtomicAddNoReturn((float*)&result, b), *(float*)&result)",
        lambda a, b, n: a + b,
    )


def test_narrow_scalars(cpu):
    native = "template <class T> using Native = std::conditional_t<std::is_same_v<T, c10::Half>, half, nv_bfloat16>;"
    rows = dict([*scalar_rows("at::Half", HALF), *scalar_rows("torch::BFloat16", BFLOAT16)])
    lanes.check_table(cpu, rows, PRELUDE + native)


EXTENSION = """
#include <torch/extension.h>

template <class T> using Matrix = torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits>;

template <class scalar_t> __global__ void row_sums(const Matrix<scalar_t> x, scalar_t* sums) {
    CUDA_KERNEL_LOOP(row, x.size(0)) {
        at::acc_type<scalar_t, true> sum = 0;
        at::TensorAccessor<scalar_t, 1, at::RestrictPtrTraits, int> items = x[row];
        for (int i = 0; i < items.size(0); ++i) sum += items[i];
        sums[row] = sum;
    }
}

torch::Tensor forward(const torch::Tensor& x) {
    auto sums = torch::empty({x.size(0)}, x.options());
    AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "row_sums", ([&] {
        row_sums<<<1, 2, 0, at::cuda::getCurrentCUDAStream()>>>(
            x.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(), sums.data_ptr<scalar_t>());
    }));
    return sums;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
"""


def test_an_extension_sums_the_rows_of_a_transposed_tensor(cpu):
    x, sums = (np.arange(15, dtype=np.float16) * 301).reshape(3, 5), np.zeros(5, np.float16)
    layout = np.dtype([("data", "u8"), ("sizes", "i4", 2), ("strides", "i4", 2)])
    accessor = np.array([(x.ctypes.data, (5, 3), (1, 5))], layout)[0]
    cpu.load(EXTENSION, checks="none")["row_sums<c10::Half>"]((1,), (2,), (accessor, sums))
    np.testing.assert_array_equal(sums, x.sum(0, np.float32).astype(np.float16))


FLOATING, INTEGRAL = {"float", "double"}, {"unsigned char", "signed char", "short", "int", "long"}
DISPATCHES = {
    "FLOATING_TYPES(": FLOATING,
    "FLOATING_TYPES_AND(at::kBool,": {*FLOATING, "bool"},
    "FLOATING_TYPES_AND2(at::ScalarType::Half, at::kBFloat16,": {*FLOATING, "c10::Half", "c10::BFloat16"},
    "FLOATING_TYPES_AND3(at::kByte, at::kChar, at::kShort,": {*FLOATING, "unsigned char", "signed char", "short"},
    "REDUCED_FLOATING_TYPES(": {"c10::Half", "c10::BFloat16"},
    "INTEGRAL_TYPES(": INTEGRAL,
    "INTEGRAL_TYPES_AND(torch::kFloat,": {*INTEGRAL, "float"},
    "ALL_TYPES(": INTEGRAL | FLOATING,
    "ALL_TYPES_AND(c10::kHalf,": INTEGRAL | FLOATING | {"c10::Half"},
}


def instances(statement):
    source = f"""#include <ATen/ATen.h>
    template <class T> __global__ void k(T* p) {{}}
    template <class T, class Index>
    __global__ void k(at::PackedTensorAccessor<T, 1, at::DefaultPtrTraits, Index> x) {{}}
    void launch(at::Tensor x) {{ {statement}; }}"""
    kernels = hipc.compile(source, arch="sm_90", filename="k.cu").kernels
    return {re.search("<(.*)>", kernel.name)[1] for kernel in kernels}


@pytest.mark.parametrize("macro", DISPATCHES)
def test_a_dispatch_instantiates_its_types(macro):
    launch = "[&] { k<<<1, 1>>>(x.contiguous().data_ptr<scalar_t>()); }"
    assert instances(f'AT_DISPATCH_{macro} x.scalar_type(), "k", {launch})') == DISPATCHES[macro]


def test_cases_and_index_types_nest():
    launch = "k<<<1, 1>>>(x.packed_accessor<scalar_t, 1, at::DefaultPtrTraits, index_t>())"
    inner = f'AT_DISPATCH_INDEX_TYPES(t, "k", [&] {{ {launch}; }})'
    cases = "".join(f"AT_DISPATCH_CASE(at::{type}, [&] {{ {inner}; }})" for type in ("kInt", "kDouble"))
    expected = {"int, int", "int, long", "double, int", "double, long"}
    assert instances(f'AT_DISPATCH_SWITCH(x.scalar_type(), "k", {cases})') == expected


def test_types():
    pairs = {
        "at::acc_type<at::BFloat16, true>": "float",
        "at::acc_type<float, false>": "double",
        "at::acc_type<uint8_t, true>": "int64_t",
        "at::opmath_type<at::Half>": "float",
        "at::opmath_type<int>": "int",
        "c10::impl::ScalarTypeToCPPType<at::kLong>::type": "int64_t",
        "c10::impl::ScalarTypeToCPPTypeT<at::ScalarType(6)>": "float",
        "at::PackedTensorAccessor64<int, 3>": "at::GenericPackedTensorAccessor<int, 3, at::DefaultPtrTraits, long>",
    }
    assertions = "".join(f"static_assert(std::is_same_v<{left}, {right}>);" for left, right in pairs.items())
    assert hipc.compile(f"__global__ void k() {{ {assertions} }}", arch="sm_90", filename="k.cu").kernels
