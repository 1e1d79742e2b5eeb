"""ATen's helpers for kernels, c10's complex numbers and its 8-bit floats."""

import cmath
import math

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES
from tests.lanes import ANY, signed, unsigned
from tests.library.test_torch import FLOATING, INTEGRAL, instances

PRELUDE = """
#include <ATen/ATen.h>
#include <THC/THCAtomics.cuh>
using namespace at::cuda::detail;
using namespace at::native::cuda_utils;
struct Xor {
    __device__ unsigned combine(unsigned a, unsigned b) const { return a ^ b; }
    __device__ unsigned warp_shfl_down(unsigned a, int by) const { return WARP_SHFL_DOWN(a, by); }
};
#define CELL(T, start) __shared__ T cells[128]; T* p = cells + rank; *p = start
"""


def first_of(group, t, value):
    return value if t is group[0] else ANY


HELPERS = {
    "at::ceil_div(rank, 7) + 100 * at::round_up(rank, 5)": lambda t: -(-t.rank // 7) - 500 * (-t.rank // 5),
    "at::_isnan(at::Half(0.0f / (rank % 2))) + 2 * at::_isinf(1.0 / (rank % 3)) + at::_isinf(1)": (
        lambda t: (t.rank % 2 == 0) + 2 * (t.rank % 3 == 0)
    ),
    """TensorInfo<float, int> x = {nullptr, {9, 3, 4}, {1, 100, 1000}, 3};
    result = IndexToOffset<float, int, -1>::get(rank, x) + IndexToOffset<float, int, 1>::get(rank, x);
    result += x.isContiguous();
    static_assert(sizeof(x) == 216 && CUDA_NUM_THREADS == 2 * kCUDABlockReduceNumThreads);""": (
        lambda t: t.rank // 12 + t.rank // 4 % 3 * 100 + t.rank % 4 * 1000 + t.rank
    ),
    """DivMod<unsigned> r = IntDivider<unsigned>(high >> rank % 31 + 1 | 1).divmod(v / 2);
    result = r.div * 3ull + r.mod;""": (
        lambda t: np.dot(divmod(t.v // 2, t.high >> t.rank % 31 + 1 | 1), (3, 1)).item()
    ),
    "IntDivider<unsigned>(1 << rank % 31).div(v / 2) + IntDivider<u64>(9).mod(wide)": (
        lambda t: (t.v // 2 >> t.rank % 31) + t.wide % 9
    ),
    "WARP_SHFL(wide, 3, 8) ^ WARP_SHFL_XOR(v, 1) ^ WARP_SHFL_UP(high, 2)": (
        lambda t: t.tile(8)[3].wide ^ t.warp[t.lane ^ 1].v ^ t.warp[t.lane - 2 if t.lane > 1 else t.lane].high
    ),
    "WARP_SYNC(); result = WARP_BALLOT(v % 2, ACTIVE_MASK());": lambda t: t.ballot(lambda o: o.v % 2),
    "WarpReduceSum(v)": lambda t: first_of(t.warp, t, lanes.total(t.warp)),
    "WarpReduceMax(int(v))": lambda t: first_of(t.warp, t, max(signed(o.v) for o in t.warp)),
    """__shared__ unsigned s[64]; result = BlockReduceSum(v, s); result += BlockReduceMax<unsigned, Block2D>(v, s);
    result += BlockReduce<unsigned, Xor, Block1D>(WarpReduce(1u << rank % 8, Xor()) * 0 + rank, Xor(), 0u, s);""": (
        lambda t: first_of(t.block, t, lanes.total(t.block) + max(o.v for o in t.block))
    ),
    "CELL(int8_t, 3); gpuAtomicMul(p, 5); gpuAtomicAdd(p, rank); result = uint8_t(doLdg(p));": (
        lambda t: unsigned(15 + t.rank, 8)
    ),
    "CELL(float, 9); gpuAtomicMax(p, rank); gpuAtomicMin(p, 20); at::native::fastAtomicAdd(p, 0, 1, 1.0f, true);"
    "result = *p;": lambda t: min(max(9, t.rank), 20) + 1,
    "CELL(c10::complex<float>, 1); gpuAtomicAdd(p, {2, 5}); result = p->real() * p->imag();": lambda t: 15,
    "alignof(at::native::memory::aligned_vector<at::Half, 4>)": lambda t: 8,
}


UTILITIES = {
    "CELL(uint8_t, 250); atomicAdd(p, rank); result = *p;": lambda t: (250 + t.rank) % 256,
    "CELL(at::Half, 2); at::native::fastSpecializedAtomicAdd(p, 0, 1, at::Half(rank)); result = *p;": (
        lambda t: 2 + t.rank
    ),
    """int64_t numbers[] = {rank, 7}; at::PhiloxCudaState state; state.offset_intragraph_ = 100;
    state.captured_ = rank % 2; state.seed_.val = 3; state.offset_.val = 4;
    if (state.captured_) state.seed_.ptr = numbers, state.offset_.ptr = numbers + 1;
    auto [seed, offset] = at::cuda::philox::unpack(state); result = 1000 * seed + offset;
    static_assert(sizeof state == 32);""": lambda t: 1000 * t.rank + 107 if t.rank % 2 else 3004,
    """(at::numeric_limits<at::Half>::lower_bound() < at::numeric_limits<float>::lowest())
    + at::numeric_limits<short>::upper_bound()""": lambda t: 32768,
    """c10::convert<uint8_t>(-1.0f * rank) + 1000 * c10::convert<bool>(c10::complex<float>(0, rank))
    + c10::static_cast_with_inter_type<int, c10::complex<float>>::apply({2000, 5})""": lambda t: (
        -t.rank % 256 + 1000 * bool(t.rank) + 2000
    ),
    """using namespace c10::detail; uint8_t byte = 2 * rank; float x = fp32_from_bits(0x3F81C000);
    result = c10::load<bool>(&byte) + fp32_to_bits(f32_from_bits(round_to_nearest_even(x))) + bits_from_f32(x);
    result += fp16_ieee_from_fp32_value(2 * fp16_ieee_to_fp32_value(0x3C00));""": lambda t: (
        bool(t.rank) + 0x3F820000 + 0x3F81 + 0x4000
    ),
    """at::detail::Array<int, 3> all(rank); result = all[2] + c10::qint8(-3).val_ + c10::quint8(5).val_;
    for (auto i : c10::irange(rank - 9)) result += c10::qint32(i).val_;
    for (auto i : c10::irange(2, 4)) result += i;""": lambda t: t.rank + 7 + sum(range(t.rank - 9)),
    """using namespace at::cuda; using Bits = Bitfield<unsigned>;
    result = Bits::setBitfield(Bits::getBitfield(v, 4, 8), getLaneId(), 8, 6) + ATenCeilDiv(rank, 5) + THCCeilDiv(9, 2);
    result += (getLaneMaskLe() ^ getLaneMaskLt()) == (getLaneMaskGe() ^ getLaneMaskGt());""": lambda t: (
        (t.lane << 8 | t.v >> 4 & 255) - (-t.rank // 5) + 6
    ),
}


@pytest.mark.parametrize("device", ["cpu32", "cpu64"])
def test_helpers(device):
    lanes.check_table(DEVICES[device], HELPERS | UTILITIES, PRELUDE)


def evaluate(cpu, argument, result, expressions, inputs):
    """Each expression of `x`, for each input."""
    stores = "".join(f"*out++ = {expression};" for expression in expressions)
    source = f"""#include <torch/extension.h>
    __global__ void k(const {argument}* in, {result[0]}* out) {{
        auto x = in[blockIdx.x]; out += blockIdx.x * {len(expressions)}; {stores} }}"""
    out = np.zeros((len(inputs), len(expressions)), result[1])
    cpu.load(source)["k"](len(inputs), 1, (inputs, out))
    return out


UNARY = {name: getattr(math, name) for name in ("ceil", "exp", "floor", "log", "log1p", "sqrt", "tan", "tanh")}
UNARY |= {"abs": abs, "rsqrt": lambda x: x**-0.5, "normcdf": lambda x: math.erfc(-x / math.sqrt(2)) / 2}
BINARY = {"copysign": math.copysign, "max": max, "min": min, "pow": pow}
FLOAT8 = ("Float8_e4m3fn", "Float8_e5m2", "Float8_e4m3fnuz", "Float8_e5m2fnuz")
SIZED = {"UInt8": 0, "Int8": 1, "Int16": 2, "Int32": 3, "Int64": 4, "Float16": 5, "Float32": 6, "Float64": 7}
NUMBERED = {"ComplexHalf": 8, "ComplexFloat": 9, "ComplexDouble": 10, "UInt16": 27, "UInt32": 28, "UInt64": 29}
NUMBERED |= dict(zip(FLOAT8, (24, 23, 26, 25), strict=True)) | {"Float8_e8m0fnu": 44}
COMPLEX = ("exp", "log", "log10", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")
COMPLEX += ("asin", "acos", "atan", "asinh", "acosh", "atanh")
CONSTANTS = {
    "pi": math.pi, "e": math.e, "ln_2": math.log(2), "ln_10": math.log(10), "sqrt_2": 2**0.5, "frac_sqrt_2": 2**-0.5,
    "frac_1_pi": 1 / math.pi, "frac_1_sqrt_pi": math.pi**-0.5,
}  # fmt: skip
TESTED = {*COMPLEX, *CONSTANTS, *UNARY, *BINARY, *(f"k{name}" for name in SIZED | NUMBERED)}


def test_compat(cpu):
    calls = {f"at::cuda::compat::{name}(x)": function for name, function in UNARY.items()}
    calls |= {f"c10::cuda::compat::{name}(x, -2.0)": lambda x, f=f: f(x, -2) for name, f in BINARY.items()}
    calls["[=] { double s, c; c10::cuda::compat::sincos(x, &s, &c); return s - c; }()"] = lambda x: (
        math.sin(x) - math.cos(x)
    )
    calls |= {f"c10::hip::compat::abs(c10::{name}<double>)": lambda x, y=y: y for name, y in CONSTANTS.items()}
    inputs = np.array([0.3, 2.5])
    expected = [[model(x) for model in calls.values()] for x in inputs]
    np.testing.assert_allclose(evaluate(cpu, "double", ("double", "f8"), calls, inputs), expected, rtol=1e-13)


def test_complex_numbers(cpu):
    w = 3 - 4j
    calls = {f"std::{name}(x)": getattr(cmath, name) for name in COMPLEX}
    calls |= {
        "std::pow(x, x) + std::pow(x, 2.5) + std::pow(2.0, x)": lambda z: z**z + z**2.5 + 2**z,
        "c10::complex<double>(thrust::conj(thrust::complex<double>(x)))": lambda z: z.conjugate(),
        "x * c10::complex<double>(3, -4) - 2 * x + 1": lambda z: z * w - 2 * z + 1,
        "c10::complex<double>(3, -4) / x + 1.0 / x + x / 2": lambda z: w / z + 1 / z + z / 2,
        "std::conj(-x) * std::norm(x) + std::real(x) - std::imag(x)": lambda z: (
            -z.conjugate() * abs(z) ** 2 + z.real - z.imag
        ),
        "c10::polar(std::abs(x), 2 * std::arg(x))": lambda z: z * z / abs(z),
        "(x == x) + 2 * (x != 0.0) + 4 * bool(x) + std::abs(-8) + std::sqrt(256.0)": lambda z: 31,
        "((x *= c10::complex<float>(3, -4)) += 1) /= 2": lambda z: (z * w + 1) / 2,
    }
    inputs = np.array([0.5 + 2j, -3 + 0.25j, -1 - 1j, 2 + 0.125j, 0.5])
    out = evaluate(cpu, "c10::complex<double>", ("c10::complex<double>", "c16"), calls, inputs)
    np.testing.assert_allclose(out, [[model(z) for model in calls.values()] for z in inputs], rtol=1e-13)


@pytest.mark.parametrize("name", FLOAT8)
def test_eight_bit_floats_agree_with_pytorch(cpu, name):
    torch = pytest.importorskip("torch", minversion="2.13")
    dtype, T = getattr(torch, name.lower()), f"c10::{name}"
    values = torch.arange(256, dtype=torch.uint8).view(dtype).float().numpy()
    values = values[np.isfinite(values)]
    inputs = np.concatenate([values, (values[1:] + values[:-1]) / 2, values * 1.1, [1e9, -np.inf, np.nan]]).astype("f4")
    calls = [f"{T}(x)", f"-{T}(x) * {T}(2)", f"{T}(x).isnan()"]
    calls += [f"std::numeric_limits<{T}>::{limit}()" for limit in ("max", "lowest", "min")]
    rounded, limits = torch.from_numpy(inputs).to(dtype).float(), torch.finfo(dtype)
    expected = [rounded, (-2 * rounded).to(dtype).float(), rounded.isnan(), limits.max, limits.min, limits.tiny]
    np.testing.assert_array_equal(
        evaluate(cpu, "float", ("float", "f4"), calls, inputs).T, np.broadcast_arrays(*expected)
    )


def test_bare_exponents_agree_with_pytorch(cpu):
    torch = pytest.importorskip("torch", minversion="2.13")
    inputs = (np.arange(1024, dtype=np.uint32)[:, None] << 22 | np.uint32([0, 1])).ravel().view("f4")
    expected = torch.from_numpy(inputs).to(torch.float8_e8m0fnu).float()
    np.testing.assert_array_equal(
        evaluate(cpu, "float", ("float", "f4"), ["c10::Float8_e8m0fnu(x)"], inputs)[:, 0], expected
    )


def test_types():
    facts = [f"int(torch::k{name}) == {number}" for name, number in (SIZED | NUMBERED).items()]
    facts += [
        "c10::CppTypeToScalarType<c10::Float8_e5m2>::value == at::kFloat8_e5m2",
        "std::is_same_v<at::OpMathType<c10::complex<at::Half>>::type, c10::complex<float>>",
        "std::is_same_v<at::AccumulateType<c10::Float8_e4m3fn, true>::type, float>",
        "std::is_same_v<c10::scalar_value_type<c10::complex<double>>::type, double> && !c10::is_complex<int>::value",
        "sizeof(c10::Float8_e4m3fnuz) + sizeof(c10::Float8_e5m2fnuz) + alignof(c10::complex<float>) == 10",
        "std::is_same_v<at::acc_type_device<float, c10::DeviceType::CPU>, double> && TORCH_VERSION_MAJOR == 2",
        "c10::is_reduced_floating_point_v<torch::headeronly::Half> && !c10::is_reduced_floating_point<float>::value",
        "sizeof(at::cuda::detail::getTensorInfo<float, long>(at::Tensor())) == 416",
    ]
    assertions = "".join(f"static_assert({fact});" for fact in facts)
    assert hipc.compile(
        f"#include <torch/version.h>\n__global__ void k() {{ {assertions} }}", arch="sm_90", filename="k.cu"
    ).kernels


def test_dispatches():
    launch = "[&] { int a, b; k<<<1, 1>>>(x.data_ptr<scalar_t>()); }"
    complexes, unsigned_types = (
        {f"c10::complex<{T}>" for T in FLOATING},
        {f"unsigned {T}" for T in ("short", "int", "long")},
    )
    types = "AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), AT_EXPAND(AT_BAREBONES_UNSIGNED_TYPES), at::kBool, at::kHalf"
    types += ", AT_EXPAND(AT_FLOAT8_TYPES)"
    expected = FLOATING | INTEGRAL | complexes | unsigned_types | {"bool"}
    expected |= {f"c10::{name}" for name in ("Half", "Float8_e8m0fnu", *FLOAT8)}
    assert instances(f'AT_DISPATCH_V2(t, "k", AT_WRAP({launch}), {types})') == expected
    found = instances(f'AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(at::kBool, t, "k", {launch})')
    assert found == FLOATING | complexes | {"bool"}
    cases = f"AT_DISPATCH_CASE_FLOATING_TYPES_AND(at::kInt, {launch})"
    assert instances(f'AT_DISPATCH_SWITCH(t, "k", {cases})') == FLOATING | {"int"}


def test_a_programs_own_narrow_atomics_win(cpu):
    source = """#include <ATen/cuda/Atomic.cuh>
    template <class T> __device__ void atomicAdd(T* p, T) { *p = 1; }
    __device__ void atomicAdd(short* p, short) { *p = 2; }
    __global__ void k(short* p) { atomicAdd((int8_t*)p, int8_t(9)); atomicAdd(p + 1, short(9)); }"""
    out = np.zeros(2, np.int16)
    cpu.load(source)["k"](1, 1, (out,))
    assert out.tolist() == [1, 2]
