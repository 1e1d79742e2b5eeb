"""The library's functions are about as short as the vendors', and use the same hardware instructions."""

import re

import pytest

import hipc
from tests.lanes import emit
from tests.library.math_sizes import function_bytes, kernel_of
from tests.oracles import hiprtc, nvrtc, ptxas

needs_nvidia = pytest.mark.skipif(not (nvrtc.available() and ptxas.available()), reason="no NVRTC or no ptxas")

NAMES = ("exp", "expm1", "log", "log1p", "sinh", "cosh", "tanh", "asinh", "atanh", "acos", "cbrt")
CALLS = (
    *(f"{name}f(*x)" for name in NAMES),
    *(f"{name}(*y)" for name in NAMES),
    *("powf(*x, x[1])", "pow(*y, y[1])", "hypotf(*x, x[1])", "hypot(*y, y[1])"),
)


def ptx_of(source, arch="sm_90", **options):
    return hipc.compile(source, arch=arch, filename="k.cu", **options).data


def kernels_of(calls):
    return "\n".join(kernel_of(call, f"k{index}") for index, call in enumerate(calls))


def assert_about_as_short(ours, theirs, slack):
    """A quarter more is allowed, and `slack` bytes."""
    sizes = {call: [function_bytes(elf, f"k{index}") for elf in (ours, theirs)] for index, call in enumerate(CALLS)}
    assert all(own > 0 for own, _ in sizes.values())
    assert not {call: (own, other) for call, (own, other) in sizes.items() if own > 1.25 * other + slack}


@needs_nvidia
def test_math_beside_nvrtc():
    source = kernels_of(CALLS)
    ours, theirs = (ptxas.assemble(ptx).cubin for ptx in (ptx_of(source), nvrtc.compile(source)))
    assert_about_as_short(ours, theirs, slack=128)  # ptxas pads a kernel to a multiple of this


@pytest.mark.skipif(not hiprtc.available(), reason="no hiprtc")
def test_math_beside_hiprtc():
    source = kernels_of(CALLS)
    assert_about_as_short(hipc.compile(source, arch="gfx942", filename="k.hip").data, hiprtc.compile(source), slack=48)


def approximations(ptx):
    """The kinds of approximate instruction in each of `kernels_of`. A division is a reciprocal and a multiplication."""
    kernels = dict(re.findall(r"\.entry k(\d+)(.*?)\n}", ptx.decode(), re.DOTALL))
    kinds = [re.findall(r"(\w+)\.(?:approx|full)", kernels[index]) for index in sorted(kernels, key=int)]
    return [{"rcp" if kind == "div" else kind for kind in found} for found in kinds]


@needs_nvidia
def test_fast_math_takes_the_instructions_that_nvrtc_takes():
    names = ("exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sqrt")
    calls = [*(f"{name}f(*x)" for name in names), "rsqrtf(*x)", "cbrtf(*x)", "powf(*x, x[1])", "*x / x[1]"]
    source = kernels_of(calls)
    ours, theirs = ptx_of(source, fast_math=True), nvrtc.compile(source, options=["--use_fast_math"])
    assert dict(zip(calls, approximations(ours), strict=True)) == dict(zip(calls, approximations(theirs), strict=True))


def test_the_tanh_instruction_is_used_only_on_request_and_where_it_exists():
    source = kernels_of(["__tanhf(*x)", "tanhf(*x)"])
    assert approximations(ptx_of(source, "sm_75")) == [{"tanh"}, {"ex2", "rcp"}]
    assert approximations(ptx_of(source, "sm_70", fast_math=True)) == [{"ex2", "rcp"}] * 2


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
@pytest.mark.parametrize("call", ["log(2.0)", "logf(10)", "acos(-1.0)", "asinf(1)", "4 * atan(1.0)", "pow(2.0, 0.3)"])
def test_functions_of_constants_are_evaluated(arch, call):
    assert not re.findall(r"fma|mul|rcp|rsq|log", emit(kernel_of(call), "asm", arch).partition(".rodata")[0])


def test_reductions_over_tiles_share_one_loop_for_missing_lanes():
    source = """
    #include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __global__ void k(float3* x) {
        auto warp = cg::tiled_partition<32>(cg::this_thread_block());
        float3 v = x[threadIdx.x];
        cg::plus<float> add;
        x[threadIdx.x] = {cg::reduce(warp, v.x, add), cg::reduce(warp, v.y, add), cg::reduce(warp, v.z, add)};
    }"""
    ptx = ptx_of(source).decode()
    assert (ptx.count("shfl.sync.bfly"), ptx.count("shfl.sync.idx"), ptx.count(".local")) == (3 * 5, 1, 0)
