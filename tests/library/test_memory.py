"""Hinted loads and stores, byte copies, control, and the names that code generators call."""

import re

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES
from tests.emulators import Trap
from tests.lanes import signed, unsigned
from tests.oracles import ptxas

LOADS = ("__ldg", "__ldca", "__ldcg", "__ldcs", "__ldlu", "__ldcv", "__builtin_nontemporal_load")
STORES = ("__stwb", "__stcg", "__stcs", "__stwt", "nontemporal_store")
SIZES = {"char": 1, "__half": 2, "float": 4, "double": 8, "uchar4": 4, "float3": 12, "float4": 16, "double4": 32}
SPACES = {"global": "Global", "shared": "Shared", "constant": "Constant", "local": "Local"}
AXES = {
    "workitem_id": "threadIdx.{0}",
    "workgroup_id": "blockIdx.{0}",
    "workgroup_size": "blockDim.{0}",
    "grid_size": "gridDim.{0} * blockDim.{0}",
}
TESTED = {
    *(
        name
        for low, title in SPACES.items()
        for name in (f"__is{title}", f"__cvta_generic_to_{low}", f"__cvta_{low}_to_generic")
    ),
    *(f"__builtin_amdgcn_{name}_{axis}" for name in AXES for axis in "xyz"),
}


def test_hinted_accesses_move_exactly_their_bytes(family_device):
    """Each type goes through each hint between two of its neighbours, which must stay as they were."""
    cases = [(type, LOADS[(n + k) % 7], STORES[(n + k) % 5]) for k, type in enumerate(SIZES) for n in range(7)]
    copies = "".join(
        f"{store}(({type}*)(to + {128 * n}) + 1, {load}((const {type}*)(from + {128 * n}) + 1));\n"
        for n, (type, load, store) in enumerate(cases)
    )
    source = f"""
    #define nontemporal_store(address, value) __builtin_nontemporal_store(value, address)
    __global__ void copy(const char* from, char* to) {{ {copies} }}"""
    data = np.random.default_rng(1).integers(1, 127, (len(cases), 128), np.int8)
    copied, expected = np.zeros_like(data), np.zeros_like(data)
    for row, (type, *_) in enumerate(cases):
        expected[row, SIZES[type] : 2 * SIZES[type]] = data[row, SIZES[type] : 2 * SIZES[type]]
    family_device.load(source, filename="k.cu")["copy"]((1,), (1,), (data, copied))
    np.testing.assert_array_equal(copied, expected)


@pytest.mark.parametrize(
    ("arch", "load", "store", "expected"),
    [
        ("sm_90", "__ldg", "__stcs", r"ld\.global\.nc\.v(2\.b64|4\.b32) st\.global\.cs\.v2\.b64"),
        ("sm_90", "__ldcs", "__stcg", r"ld\.global\.cs\.v2\.b64 st\.global\.cg\.v2\.b64"),
        ("gfx942", "__ldg", "__stcs", "global_load_dwordx4 global_store_dwordx4"),
        ("gfx1100", "__ldcs", "__stcg", "global_load_b128 global_store_b128"),
    ],
)
def test_a_wide_access_stays_wide(arch, load, store, expected):
    source = f"""__global__ void k(float4* p, float4* q) {{
        float4 v = {load}(p + threadIdx.x);
        {store}(q + threadIdx.x, make_float4(v.x + 1, v.y * 2, v.z + 3, v.w * 4));
    }}"""
    accesses = re.findall(r"(?:(?:ld|st)\.global|global_(?:load|store))\S+", lanes.emit(source, "asm", arch))
    assert re.fullmatch(expected, " ".join(accesses))


def test_byte_functions_and_hints_to_the_optimiser(family_device):
    def low_bytes(count):
        return (1 << 8 * count) - 1

    rows = {}
    for prefix in ("", "std::", "__builtin_"):
        rows |= {
            f"result = 0; {prefix}memcpy(&result, &wide, lane % 9);": lambda t: t.wide & low_bytes(t.lane % 9),
            f"result = 0; {prefix}memset(&result, v, lane % 9);": (
                lambda t: (t.v & 255) * 0x0101010101010101 & low_bytes(t.lane % 9)
            ),
            f"result = wide; {prefix}memmove((char*)&result + 1, &result, 7);": lambda t: t.wide << 8 | t.wide & 255,
        }
    rows |= {
        "*(u64*)__builtin_assume_aligned(&result, 8) = v;": lambda t: t.v,
        "__builtin_assume(rank < 1024); __assume(rank >= 0); result = rank / 4;": lambda t: t.rank // 4,
        "if (rank > 1024) __builtin_unreachable(); result = 1;": lambda t: 1,
        "long long start = clock64(); __nanosleep(50); result = clock64() >= start;": lambda t: 1,
        "clock_t start = std::clock(); __builtin_amdgcn_s_sleep(1); result = clock() >= start;": lambda t: 1,
        "cudaGridDependencySynchronize(); result = 2; cudaTriggerProgrammaticLaunchCompletion();": lambda t: 2,
    }
    lanes.check_table(family_device, rows, block=12)


TESTED |= {"__builtin_memcpy", "__builtin_memset", "__builtin_memmove"}


@pytest.mark.parametrize("call", ["__trap", "__builtin_trap", "abort"])
def test_a_trap_stops_the_kernel(call):
    kernel = hipc.load(hipc.compile(f"__global__ void k(int n) {{\nif (n) {call}(); }}", arch="cpu", filename="k.cu"))[
        "k"
    ]
    kernel((1,), (1,), (0,))
    with pytest.raises(hipc.KernelFault) as raised:
        kernel((1,), (1,), (1,))
    assert (raised.value.kind, raised.value.line) == ("trap", 2)


@pytest.mark.parametrize("name", ["cpu32", "gfx942", "gfx1100", "ptx"])
def test_a_failed_assertion_says_which_and_stops(name, capfd):
    kernel = DEVICES[name].load("__global__ void k(int* p) {\nassert(*p < 3); *p = 9; }")["k"]
    passing, failing = np.int32([1]), np.int32([5])
    kernel((1,), (1,), (passing,))
    with pytest.raises((hipc.KernelFault, Trap)) as raised:
        kernel((1,), (1,), (failing,))
    assert (passing[0], failing[0]) == (9, 5)
    assert re.search(r"k\.cu:2:.*\*p < 3", f"{raised.value}{''.join(capfd.readouterr())}")


def test_address_spaces(family_device):
    prelude = """
    __device__ int in_global;
    __constant__ int in_constant;
    __shared__ int in_shared;
    #define PLACE(n) int in_local; const void* all[] = {&in_global, &in_shared, &in_constant, &in_local}, \\
        *p = all[lane + n]
    """
    tests = " | ".join(f"__is{title}(p) << {n}" for n, title in enumerate(SPACES.values()))
    rows = {}
    for n, space in enumerate(SPACES):
        rows[f"PLACE({n}); result = {tests};"] = lambda t, n=n: 1 << n
        rows[f"PLACE({n}); result = __cvta_{space}_to_generic(__cvta_generic_to_{space}(p)) == p;"] = lambda t: 1
    if not family_device.arch.startswith("sm_"):
        for row in [row for row in rows if not re.search("cvta_(global|shared)", row)]:
            with pytest.raises(hipc.CompileError, match="does not support NVIDIA's address spaces"):
                lanes.check_table(family_device, {row: rows.pop(row)}, prelude, block=1)
    lanes.check_table(family_device, rows, prelude, block=1)


@pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_ptxas_accepts_the_librarys_inline_ptx(arch):
    accesses = "".join(
        f"__st{store}(({type}*)p, __ld{load}(({type}*)q));"
        for type in ("char", "short", "int", "long", "int4")
        for load, store in (("ca", "wb"), ("cg", "cg"), ("cs", "cs"), ("lu", "wt"), ("cv", "wt"))
    )
    sums = "".join(f"atomicAdd(({type}*)p, *({type}*)q);" for type in ("half", "half2", "nv_bfloat16", "nv_bfloat162"))
    source = f"""__global__ void k(void* p, void* q) {{
        cudaGridDependencySynchronize(); {accesses} {sums} cudaTriggerProgrammaticLaunchCompletion();
    }}"""
    ptx = hipc.compile(source, arch=arch, filename="k.cu").data
    assert ptxas.assemble(ptx).cubin
    assert (b"griddepcontrol.wait" in ptx) == (arch == "sm_90")


def test_generated_code_finds_its_place(family_device):
    """The declaration is as code generators write it: its types are not the library's."""
    queries = {
        "local_id": "threadIdx.{0}",
        "group_id": "blockIdx.{0}",
        "local_size": "blockDim.{0}",
        "num_groups": "gridDim.{0}",
        "global_size": "gridDim.{0} * blockDim.{0}",
        "global_id": "blockIdx.{0} * blockDim.{0} + threadIdx.{0}",
    }
    pairs = [
        (f"__ockl_get_{name}({n})", same.format(axis)) for name, same in queries.items() for n, axis in enumerate("xyz")
    ]
    pairs += [(f"__builtin_amdgcn_{name}_{axis}()", same.format(axis)) for name, same in AXES.items() for axis in "xyz"]
    pairs += [
        ("__ockl_get_local_linear_id()", "(threadIdx.z * 3 + threadIdx.y) * 2 + threadIdx.x"),
        ("__ockl_get_local_size(3)", "1"),
    ]
    counts = "".join(f"atomicAdd(&agreed[{n}], {call} == {same});" for n, (call, same) in enumerate(pairs))
    source = f"""
    extern "C" __device__ int __ockl_get_local_id(int);
    extern "C" __attribute__((device, const)) unsigned long __ockl_get_group_id(unsigned int);
    __global__ void k(int* agreed) {{ {counts} }}"""
    agreed = np.zeros(len(pairs), np.int32)
    family_device.load(source, filename="k.hip")["k"]((3, 1, 2), (2, 3, 4), (agreed,))
    assert agreed.tolist() == [6 * 24] * len(pairs)


TESTED |= {f"__ockl_get_{name}" for name in ("num_groups", "global_size", "global_id")}


def permute(t):
    selector = [choice % 15 for choice in t.v.to_bytes(4, "little")]
    choices = [*t.wide.to_bytes(8, "little"), *(255 * (t.wide >> bit & 1) for bit in (15, 31, 47, 63)), 0, 255, 255]
    return int.from_bytes(bytes(choices[choice] for choice in selector), "little")


AMD_BUILTINS = {
    "__ockl_lane_u32()": lambda t: t.lane,
    "__builtin_amdgcn_wavefrontsize()": lambda t: t.warp_size,
    "(int)__builtin_amdgcn_readlane(v, 3)": lambda t: signed(t.warp[3].v),
    "if (lane > 4) result = (unsigned)__builtin_amdgcn_readfirstlane(v); else result = 0;": (
        lambda t: t.warp[5].v * (t.lane > 4)
    ),
    "__builtin_amdgcn_ds_bpermute(high % warpSize * 4, v)": lambda t: signed(t.warp[t.high % t.warp_size].v),
    "__builtin_amdgcn_mbcnt_hi(high, __builtin_amdgcn_mbcnt_lo(v, 7))": lambda t: (
        7 + unsigned(t.wide, t.lane).bit_count()
    ),
    "__mbcnt_hi(high, __mbcnt_lo(v, 7))": lambda t: 7 + unsigned(t.wide, t.lane).bit_count(),
    "__ballot64(v & 256)": lambda t: t.ballot(lambda other: other.v & 256),
    "\n#if __AMDGCN_WAVEFRONT_SIZE == 64\nresult = __builtin_amdgcn_ballot_w64(v & 2);\n"
    "#else\nresult = __builtin_amdgcn_ballot_w32(v & 2);\n#endif\n": (lambda t: t.ballot(lambda other: other.v & 2)),
    "result = 0; if (v & 1) result = __lanemask_lt();": lambda t: (
        t.v % 2 * t.ballot(lambda o: o.v & 1 and o.lane < t.lane)
    ),
    # ROCm's `__lanemask_gt` never has lane 63.
    "result = 0; if (lane % 3) result = __lanemask_gt();": (
        lambda t: t.lane % 3 and t.ballot(lambda o: o.lane % 3 and o.lane > t.lane)
    ),
    "__hip_ds_bpermute(4 * (lane ^ 5), v)": lambda t: t.warp[t.lane ^ 5].v,
    "__hip_ds_bpermutef(4 * (lane ^ 5), v % 99)": lambda t: t.warp[t.lane ^ 5].v % 99,
    "__builtin_amdgcn_s_setprio(1); __builtin_amdgcn_sched_barrier(0); result = v;"
    "__builtin_amdgcn_sched_group_barrier(2, 1, 0);": lambda t: t.v,
    "__bitextract_u32(v, 32 + high % 16, high / 16 % 17)": lambda t: unsigned(t.v >> t.high % 16, t.high // 16 % 17),
    "__bitextract_u64(wide, v % 32, 64 + high % 33)": lambda t: unsigned(t.wide >> t.v % 32, t.high % 33),
    "__builtin_amdgcn_ubfe(v, high, high >> 8)": lambda t: unsigned(t.v >> t.high % 32, (t.high >> 8) % 32),
    "__bitinsert_u32(v, high, 8, 32 + 12)": lambda t: t.v & 0xFFF000FF | unsigned(t.high, 12) << 8,
    "__bitinsert_u64(wide, v, 64 + 28, 12)": lambda t: t.wide & ~(0xFFF << 28) | unsigned(t.v, 12) << 28,
    "__builtin_amdgcn_alignbit(high, v, rank)": lambda t: unsigned(t.wide >> t.rank % 32),
    "__lastbit_u32_u64(u64(lane != 3) << lane)": lambda t: 0xFFFFFFFF if t.lane == 3 else t.lane,
    "unsigned s = 0; for (int i = 0; i < 32; i += 8) s |= (v >> i & 255) % 15 << i;"
    "result = __builtin_amdgcn_perm(high, v, s);": permute,
    """__shared__ unsigned shared[128];
    shared[rank] = v;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    __builtin_amdgcn_wave_barrier();
    result = shared[rank ^ warpSize];""": lambda t: t.block[t.rank ^ t.warp_size].v,
}


def dot(t, left, right, width=8):
    """Of the fields of the thread's two words, each read by `signed` or `unsigned`."""
    return sum(left(t.v >> shift, width) * right(t.high >> shift, width) for shift in range(0, 32, width))


# No one processor has all of these, so the vendor's compiler is not asked.
DOT_PRODUCTS = {
    "__builtin_amdgcn_sdot4(v, high, INT_MAX, false)": lambda t: signed(2**31 - 1 + dot(t, signed, signed)),
    "__builtin_amdgcn_udot4(v, high, -60000, false)": lambda t: unsigned(dot(t, unsigned, unsigned) - 60000),
    "amd_mixed_dot(from_bits<char4>(v), from_bits<char4>(high), INT_MIN, true)": (
        lambda t: max(dot(t, signed, signed), 0) - 2**31
    ),
    "amd_mixed_dot(from_bits<uchar4>(v), from_bits<uchar4>(high), -60000u, true)": (
        lambda t: 2**32 + min(dot(t, unsigned, unsigned) - 60000, -1)
    ),
    "amd_mixed_dot(from_bits<short2>(v), from_bits<short2>(high), INT_MAX, true)": (
        lambda t: min(dot(t, signed, signed, 16), 0) + 2**31 - 1
    ),
    "amd_mixed_dot(from_bits<ushort2>(v), from_bits<ushort2>(high), 5u, true)": (
        lambda t: min(dot(t, unsigned, unsigned, 16) + 5, 2**32 - 1)
    ),
    "amd_mixed_dot(int(v), int(high), 3, false)": lambda t: 3 + dot(t, signed, signed, 4),
    "amd_mixed_dot(unsigned(v), unsigned(high), 3u, false)": lambda t: 3 + dot(t, unsigned, unsigned, 4),
    "__builtin_amdgcn_sudot4(lane & 1, v, lane & 2, high, 7, false)": (
        lambda t: 7 + dot(t, *(signed if t.lane & bit else unsigned for bit in (1, 2)))
    ),
}


def test_amd_builtins(device):
    lanes.check_table(device, AMD_BUILTINS | DOT_PRODUCTS, dialect="hip")


@pytest.mark.parametrize("vendor", lanes.AMD, ids=lambda vendor: vendor.name)
def test_amd_agrees_with_the_models(vendor):
    lanes.check_table(vendor, AMD_BUILTINS, dialect="hip")
