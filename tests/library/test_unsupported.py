"""Features that the library lacks are refused by name, at the user's line."""

import re

import pytest

import hipc

SHAPES = ("1D", "2D", "3D", "1DLayered", "2DLayered")
GENERATORS = ("MRG32k3a", "Mtgp32")
SOBOL = ("Sobol32", "Sobol64", "ScrambledSobol32", "ScrambledSobol64")
CALLS = ("Malloc", "Free", "MemcpyAsync", "MemsetAsync", "DeviceSynchronize", "GetDevice", "GetLastError")
CALLS += ("PeekAtLastError", "GetErrorString", "StreamCreateWithFlags", "StreamDestroy", "StreamWaitEvent")
CALLS += ("EventCreateWithFlags", "EventRecord", "EventDestroy", "GraphLaunch")
CUDA_CALLS = ("LaunchDevice", "GetParameterBuffer", "GetCurrentGraphExec", "GraphSetConditional")
FLAGS = ("StreamDefault", "StreamNonBlocking", "StreamPerThread", "EventDisableTiming")
FLAGS += ("MemcpyDeviceToDevice", "MemcpyDefault")
STREAMS = ("TailLaunch", "FireAndForget", "GraphTailLaunch", "GraphFireAndForget")
WIDE_FLOATS = ("double", "float", "halfraw", "bfloat16raw")
OLD_CALLS = ("dadd", "dsub", "dmul", "double2int", "double2uint", "double2ll", "double2ull")
OLD_CALLS += ("ll2double", "ull2double", "int2double", "uint2double", "float2double")
VENDORS = ("cuda", "hip")
GROUP_CALLS = ("invoke_one_broadcast", "reduce_store_async", "reduce_update_async")
GROUP_CALLS += ("inclusive_scan_update", "exclusive_scan_update")


def random_numbers(prefix, generators, vector_sizes):
    states = [f"{prefix}State{name}{suffix} state" for name in generators for suffix in ("", "_t")]
    directions = [f"{prefix}DirectionVectors{bits}_t v" for bits in vector_sizes]
    return [f"{prefix}_poisson(p, 1)", *states, *directions]


REFUSED = {
    "mipmapped textures": [
        f"tex{shape}{form}<float>(0, 1)" for shape in (*SHAPES, "Cubemap", "CubemapLayered") for form in ("Lod", "Grad")
    ],
    "cubemap surfaces": [f"surfCubemap{shape}{form}(p, 0)" for shape in ("", "Layered") for form in ("read", "write")],
    "texture gather": ["tex2Dgather<float4>(0, 1, 1)"],
    "texture references": ["texture<float, 2> t"],
    "surface references": ["surface<void, 2> s"],
    "matrix instructions": [
        "rocwmma::mma_sync(p)",
        *("__builtin_amdgcn_swmmac_f32_16x16x32_f16_w32(p)", "__builtin_amdgcn_smfmac_f32_16x16x32_f16(p)"),
    ],
    "this form of MFMA": ["__builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(p)"],
    "this form of WMMA": ["__builtin_amdgcn_wmma_f32_16x16x32_f16(p)"],
    "this part of Thrust": ["thrust::unique(thrust::seq, p, p + 1)"],
    "CUTLASS": ["cutlass::half_t h", "cute::copy(p, p)"],
    "rocPRIM": ["rocprim::lane_id()"],
    "this part of cuRAND": random_numbers("curand", GENERATORS, ()),
    "this part of hipRAND": random_numbers("hiprand", GENERATORS + SOBOL, (32, 64)),
    "rocRAND": ["rocrand(p)", "rocrand_uniform(p)"],
    "aligned allocation on the device heap": ["__nv_aligned_device_malloc(4, 4)"],
    "4-bit and 6-bit floats": [
        f"__{vendor}_{form.format(bits)}"
        for vendor in ("nv", "hip")
        for bits in (4, 6)
        for form in (
            "fp{}_e2m1 x",
            "fp{}x2_e2m1 x",
            "fp{}x4_e2m1 x",
            "cvt_fp{}_to_halfraw(0)",
            *(f"cvt_{wide}{pair}(0)" for wide in WIDE_FLOATS for pair in ("_to_fp{}", "2_to_fp{}x2")),
            "cvt_fp{}x2_to_halfraw2(0)",
        )
    ],
    "timed waits and counts of an mbarrier": ["__mbarrier_try_wait(p, 0, 1)"],
    "a cuda::barrier that is wider": ["((cuda::barrier<cuda::thread_scope_device>*)p)->arrive_and_wait()"],
    "a cuda::barrier with a completion": ["((cuda::barrier<cuda::thread_scope_block, int>*)p)->arrive_and_wait()"],
    "thread block clusters": [
        *(f"__cluster{name}()" for name in ("Dim", "Idx", "RelativeBlockIdx", "RelativeBlockRank", "SizeInBlocks")),
        *(
            "__isCtaShared(p)",
            "__isClusterShared(p)",
            "__threadfence_cluster(p)",
            "__clusterDimIsSpecified(p)",
            "__clusterGridDimInClusters(p)",
        ),
        *("__cluster_barrier_wait()", "cooperative_groups::cluster_group g", "cooperative_groups::this_cluster()"),
    ],
    "groups that span several devices": [
        f"cooperative_groups::{name}" for name in ("multi_grid_group g", "this_multi_grid()")
    ],
    **{f"cooperative_groups::{name}": [f"cooperative_groups::{name}(p)"] for name in GROUP_CALLS},
    "cub::BlockRadixRankMatch": ["__shared__ hipcub::BlockRadixRankMatch<32, 4, false>::TempStorage x"],
    "performance counters": ["__prof_trigger(p)", "__pm0(p)", "__pm1(p)", "__pm2(p)", "__pm3(p)"],
    "breakpoints": ["__brkpt(p)"],
    "128-bit floats": ["__nv_fp128_x(p)"],
    "packed float arithmetic": ["__ffma2_x(p)", "__fadd2_x(p)", "__fmul2_x(p)"],
    "access properties": ["__nv_associate_access_property(p)"],
    "the address space of a kernel's arguments": [
        "__isGridConstant(p)",
        "__cvta_generic_to_grid_constant(p)",
        "__cvta_grid_constant_to_generic(p)",
    ],
    "barriers that are numbered by a call": ["__barrier_sync(p)", "__barrier_sync_count(p)", "__named_sync(p)"],
    "HCC's packed arithmetic": ["__hip_hc_x(p)"],
    "the old functions that take a cudaRoundMode": [f"{name}(*p)" for name in OLD_CALLS],
    "tensor maps": ["CUtensorMap map"],
    "this part of cuda::ptx": ["cuda::ptx::fence_proxy_async()"],
    **{f"cuda::{name}": [f"cuda::{name}<0> x"] for name in ("latch", "counting_semaphore", "binary_semaphore")},
    "cuda::annotated_ptr": ["cuda::annotated_ptr<int, int> x"],
    "device-side launches": [
        *(f"{vendor}{name}(p)" for vendor in VENDORS for name in CALLS),
        *(f"{vendor}EventRecord(p, {vendor}{name})" for vendor in VENDORS for name in FLAGS),
        *(f"cudaGraphLaunch(p, cudaStream{name})" for name in STREAMS),
        *(f"cuda{name}(p)" for name in CUDA_CALLS),
    ],
}
NAMES = {name for statements in REFUSED.values() for statement in statements for name in re.findall(r"\w+", statement)}
TESTED = NAMES | {name[: index + 1] for name in NAMES for index, letter in enumerate(name) if letter == "_"}


@pytest.mark.parametrize("feature", REFUSED)
def test_a_use_names_the_feature(feature):
    for statement in REFUSED[feature]:
        with pytest.raises(hipc.CompileError, match=rf"k\.cu:2:\d+: error: hipc does not support {feature}"):
            hipc.compile(f"__global__ void k(int *p) {{\n    {statement};\n}}", arch="sm_90", filename="k.cu")


def test_a_use_that_no_kernel_reaches_is_harmless():
    source = """
    using namespace nvcuda;
    __device__ float unused(curandStateMRG32k3a *state) { return curand_uniform(state); }
    __global__ void k(int *p) { int texture = 1, free = 2; *p = texture + free; }
    int main() { int *p = (int *)malloc(4); cudaMalloc(&p, 4); thrust::device_vector<int> v(4); k<<<1, 1>>>(p); }
    """
    assert b".entry _Z1kPi" in hipc.compile(source, arch="sm_90", filename="k.cu").data
