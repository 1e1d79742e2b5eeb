"""The code that the GPU targets emit: its shape, its interface to the runtimes, and the corners of its values."""

import re

import numpy as np
import pytest

import hipc
from hipc import isel
from hipc.base.source import SourceFile
from hipc.driver import Compilation, Options
from hipc.targets import TARGETS
from tests import devices
from tests.emulators import amd
from tests.oracles import comgr, hiprtc, nvrtc, ptxas
from tests.simt import divergence

GPUS = [name for name, target in TARGETS.items() if target.family in ("amdgpu", "nvptx")]

needs_ptxas = pytest.mark.skipif(not ptxas.available(), reason="ptxas is not installed")
on_gpus = pytest.mark.parametrize(
    "gpu", devices.parameters(lambda each: each.arch not in ("cpu", "spirv64") and each.warp_size == 32)
)
on_amd = pytest.mark.parametrize("gpu", devices.parameters(lambda each: each.name in ("gfx942", "gfx1100", "rocm")))


def emit(source, arch, stage="asm", **options):
    return Compilation(SourceFile("k.cu", source), Options(arch, **options)).emit(stage)


def build(source, arch, **options):
    return Compilation(SourceFile("k.cu", source), Options(arch, **options)).binary()


def kernel(body, before="", parameters="int* out, int n"):
    return f'{before}\nextern "C" __global__ void k({parameters}) {{ int t = threadIdx.x;\n{body}\n}}'


def metadata(code):
    return amd.Module(code).kernels["k"]


# Every architecture

A_LITTLE_OF_EVERYTHING = """
struct Scale { float factor; char shift; };
__constant__ float weights[4] = {1, 2, 3, 4};
__device__ unsigned long long total;
__device__ __noinline__ float größe(float x) { return sqrtf(x) / 3; }
extern "C" __global__ void __launch_bounds__(128, 2) k(float* __restrict__ out, Scale scale, bool flag, double d) {
    __shared__ float fixed[128];
    extern __shared__ float sized[];
    int t = threadIdx.x;
    assert(t < 128);
    fixed[t] = sized[t] = größe(out[t]) * scale.factor + weights[t & 3];
    __syncthreads();
    atomicAdd(&total, (unsigned long long)(d * __shfl_xor(fixed[127 - t] + sized[0], 16)) + t);
    atomicAdd_system(out, __expf(out[1]));
    if (flag) printf("%d %s %f\\n", t, "text", d);
    __nanosleep(clock64());
}
"""


@pytest.mark.parametrize("arch", GPUS)
def test_every_architecture_compiles(arch):
    data = build(A_LITTLE_OF_EVERYTHING, arch).data
    if arch.startswith("gfx"):
        assert f"amdgcn-amd-amdhsa--{arch}".encode() in data
    else:
        assert f".target {arch}\n".encode() in data


@needs_ptxas
@pytest.mark.parametrize("arch", [arch for arch in GPUS if arch.startswith("sm_")])
def test_ptxas_accepts_every_architecture(arch):
    assembly = ptxas.assemble(build(A_LITTLE_OF_EVERYTHING, arch).data)
    assert (list(assembly.kernels), assembly.warnings) == (["k"], [])


@on_gpus
@pytest.mark.parametrize("optimization", [0, 1, 2])
def test_each_level_of_optimization_runs(gpu, optimization):
    body = "int a[4] = {n, 2, 3, 4}; for (int by = 1; by < 32; by *= 2) a[t & 3] += __shfl_xor(by, by); out[t] = a[0];"
    out = np.zeros(32, np.int32)
    binary = build(kernel(body), gpu.arch, optimization=optimization, line_tables=True)
    gpu.loader(binary)["k"]((1,), (32,), (out, 5))
    assert out.tolist() == [36, 5, 5, 5] * 8


def test_nothing_is_noundef():
    compilation = Compilation(SourceFile("k.cu", A_LITTLE_OF_EVERYTHING), Options("gfx942"))
    assert "noundef" not in isel.generator_for(compilation.configuration).emit(compilation._lower()[0]).llvm_ir


# The interface to the runtimes

ARGUMENTS = """
struct Pair { char c; double d; };
struct alignas(16) Wide { int x[5]; };
struct Empty {};
extern "C" __global__ void k(bool b, Pair p, short s, float* f, char c, Wide w, Empty e, long long l, int* out) {
    *out = b + p.c + p.d + s + *f + c + w.x[4] + l + blockDim.x;
}
"""


@pytest.mark.skipif(not hiprtc.available(), reason="hiprtc is not installed")
def test_arguments_lie_where_hipcc_puts_them():
    def layout(code):
        (entry,) = comgr.metadata(code)["amdhsa.kernels"]
        arguments = [(each[".offset"], each[".size"], each[".value_kind"]) for each in entry[".args"]]
        return arguments, entry[".kernarg_segment_size"], entry[".kernarg_segment_align"]

    assert layout(build(ARGUMENTS, "gfx942").data) == layout(hiprtc.compile(ARGUMENTS, "gfx942"))


@pytest.mark.skipif(not nvrtc.available(), reason="NVRTC is not installed")
def test_parameters_are_declared_as_nvcc_declares_them():
    def layout(ptx):
        declared = r"\.param (?:\.align (\d+) )?\.[a-z](\d+)[^,]*? k_param_\d+(?:\[(\d+)\])?"
        return re.findall(declared, ptx.decode().partition("{")[0])

    assert len(layout(ptx := build(ARGUMENTS, "sm_90").data)) == 9
    assert layout(ptx) == layout(nvrtc.compile(ARGUMENTS))


@pytest.mark.parametrize("optimization", [0, 3])
def test_no_kernel_needs_atomics_on_pcie(optimization):
    code = build(A_LITTLE_OF_EVERYTHING, "gfx1100", optimization=optimization).data
    kinds = {argument[".value_kind"] for argument in metadata(code)[".args"]}
    assert "hidden_printf_buffer" in kinds
    assert not {"hidden_hostcall_buffer", "hidden_heap_v1"} & kinds
    assert code[8] == 3  # the ABI version of a version 5 code object


def test_launch_bounds():
    assert metadata(build(A_LITTLE_OF_EVERYTHING, "gfx942").data)[".max_flat_workgroup_size"] == 128
    assert re.search(r"\.maxntid 128\b.*\.minnctapersm 2\b", emit(A_LITTLE_OF_EVERYTHING, "sm_90"), re.DOTALL)


@pytest.mark.parametrize("arch", ["gfx908", "gfx942", "gfx1100"])
def test_a_limit_on_registers(arch):
    each = '_Pragma("unroll") for (int i = 0; i < 48; i++)'
    source = kernel(f"volatile int* p = out + t; int a[48]; {each} a[i] = p[i]; {each} p[i] = a[47 - i];")
    limited = build(source, arch, max_registers=32).kernels[0].resources
    assert limited.registers <= 32 < build(source, arch).kernels[0].resources.registers
    assert ".maxnreg 32" in emit(source, "sm_90", max_registers=32)


@pytest.mark.skipif(not comgr.available(), reason="comgr is not installed")
def test_target_features():
    code = build(kernel("*out = n;"), "gfx90a:xnack-:sramecc+").data
    assert comgr.target(code) == "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"


def test_line_tables_name_the_users_lines_and_not_the_librarys():
    source = kernel("int v = out[t];\natomicAdd(out, v);")
    for arch, atomic in (("gfx942", "global_atomic_add"), ("sm_90", "atom.global.add")):
        text = emit(source, arch, line_tables=True)
        assert re.findall(r"\.loc\s+\d+ (\d+)", text.partition(atomic)[0])[-1] == "4"
        assert set(re.findall(r'\.file\s+\d+ .*"(.+)"', text)) == {"k.cu"}
    assert b".debug_line" in build(source, "gfx942", line_tables=True).data


def test_names_outside_ascii():
    source = 'extern "C" __global__ void größe(int* out) { *out = 1; }'
    assert list(amd.Module(build(source, "gfx942").data).kernels) == ["größe"]
    with pytest.raises(hipc.CompileError, match=r"k.cu:1:\d+: error: hipc does not support the name 'größe' in PTX"):
        build(source, "sm_90")


# Memory


@pytest.mark.parametrize(
    ("arch", "wide"), [("gfx942", "global_(?:load|store)_dwordx4"), ("sm_90", r"(?:ld|st)\.global\.v(?:4\..32|2\..64)")]
)
@pytest.mark.parametrize("change", ["", "v.y += 1;"])
def test_wide_accesses_stay_wide(arch, wide, change):
    text = emit(kernel(f"float4 v = a[t]; {change} b[t] = v;", parameters="float4* a, float4* b"), arch)
    assert len(re.findall(wide, text)) == len(re.findall(r"global_[ls]|(?:ld|st)\.global", text)) == 2


def test_pointers_get_their_address_spaces():
    before = "struct View { int* data; int n; }; __device__ void put(int* to, const int& from) { *to = from; }"
    body = "__shared__ int s[64]; put(s + t, view.data[t]); __syncthreads(); put(view.data + t, s[view.n]);"
    source = kernel(body, before, "View view")
    assert not re.search("flat_(load|store)|scratch_", emit(source, "gfx942"))
    assert set(re.findall(r"\b(?:ld|st)\.(\w+)", emit(source, "sm_90"))) == {"param", "global", "shared"}


def test_restrict_reaches_llvm():
    source = kernel("out[t] = in[t];", parameters="int* __restrict__ out, const int* __restrict__ in")
    assert "ld.global.nc" in emit(source, "sm_90")
    assert "ld.global.nc" not in emit(source.replace("__restrict__", ""), "sm_90")


def test_a_small_array_stays_in_registers():
    body = "float a[8]; for (int i = 0; i < 8; i++) a[i] = out[i + t]; a[n & 7] = 0; out[t] = a[t & 7];"
    assert metadata(build(kernel(body), "gfx942").data)[".private_segment_fixed_size"] == 0


@pytest.mark.parametrize(("pragma", "copies"), [("unroll 1", 1), ("unroll 4", 4), ("unroll", 200)])
def test_unrolling_hints(pragma, copies):
    source = kernel(f"#pragma {pragma}\nfor (int i = 0; i < 200; i++) atomicAdd(out + i * t, n / (t + i));")
    assert emit(source, "sm_90").count("atom.global") == copies


def test_a_barrier_on_rdna_waits_for_stores_and_drops_stale_lines():
    text = emit(kernel("out[t] = n; __syncthreads(); out[t + 64] = out[t ^ 1];"), "gfx1030")
    assert re.search(
        r"global_store.*s_waitcnt_vscnt null, 0x0.*s_barrier.*buffer_gl0_inv.*global_load", text, re.DOTALL
    )


def test_float_atomics_on_amd_are_safe_unless_asked():
    source = kernel("atomicAdd((float*)out + t, 1.0f);")
    assert "cmpswap" in emit(source, "gfx90a")
    assert "cmpswap" not in emit(source, "gfx90a", unsafe_fp_atomics=True)
    assert "cmpswap" not in emit(source.replace("atomicAdd", "unsafeAtomicAdd"), "gfx90a")


@pytest.mark.parametrize("arch", ["gfx90a", "gfx1030", "gfx1100"])
def test_an_integer_atomic_is_one_instruction_where_it_cannot_be_lost(arch):
    def loops(address, **options):
        body = "".join(f"atomic{name}({address}, t);" for name in ("Min", "Max", "And", "Or", "Xor", "Inc", "Dec"))
        before = "__device__ unsigned one, many[9][9]; __shared__ unsigned near[9];"
        return len(re.findall("cmpswap|cmpst", emit(kernel(body, before, "unsigned* out, int n"), arch, **options)))

    assert [loops(address) for address in ("&one", "&many[2][3]", "many[n] + t", "near + t")] == [0] * 4
    assert loops("out + t", unsafe_fp_atomics=True) == 0
    assert loops("out + t") == loops("n ? out + t : &one") == 7  # the host's memory takes none of them over PCIe


def test_a_volatile_access_on_amd_names_its_memory():
    body = "volatile int *near = many + t, *far = out; near[1] = far[n] + one; far[t] = *near;"
    assembly = emit(kernel(body, "__shared__ int many[99]; __device__ volatile int one;"), "gfx942")
    assert re.findall(r"\t(flat|global|ds)_", assembly) == ["global", "global", "ds", "ds", "global"]


def test_a_system_atomic_on_nvidia_has_that_scope():
    assert "atom.sys.max.s32" in emit(kernel("atomicMax_system(out, t);"), "sm_70")


# Arithmetic


@pytest.mark.parametrize(("arch", "fused"), [("gfx942", "v_fma"), ("sm_90", "fma.rn")])
def test_contraction(arch, fused):
    def fuses(expression, **options):
        return fused in emit(kernel(f"p[t] = {expression};", parameters="float* p, float a"), arch, **options)

    assert fuses("p[t] * a + a")
    assert not fuses("p[t] * a + a", contract=False)
    assert not fuses("__fmul_rn(p[t], a) + a", fast_math=True)
    assert not fuses("__fadd_rn(p[t] * a, a)", fast_math=True)


def test_only_fast_math_approximates_and_flushes_and_only_floats():
    source = kernel("p[t] = sqrtf(p[t]) / p[0]; q[t] /= q[0];", parameters="float* p, double* q")

    def operations(**options):
        return set(re.findall(r"(?:div|sqrt)\.\S+", emit(source, "sm_90", **options)))

    assert operations() == {"sqrt.rn.f32", "div.rn.f32", "div.rn.f64"}
    assert operations(fast_math=True) == {"sqrt.approx.ftz.f32", "div.approx.ftz.f32", "div.rn.f64"}
    exact, fast = emit(source, "gfx942"), emit(source, "gfx942", fast_math=True)
    assert ("v_div_fixup_f32" in exact, "v_div_fixup_f32" in fast, "v_div_fixup_f64" in fast) == (True, False, True)
    assert ("float_denorm_mode_32 3" in exact, "float_denorm_mode_32 0" in fast) == (True, True)


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_a_saturating_conversion_is_one_instruction(arch):
    text = emit(kernel("out[t] = ((float*)out)[t];"), arch)
    assert "cvt" in text
    assert not re.search("v_cmp|setp", text)


@on_gpus
@pytest.mark.parametrize("source_type", ["float", "double"])
def test_conversions_saturate(gpu, source_type):
    types = {"int": (32, True), "unsigned": (32, False), "long long": (64, True)}
    types |= {"unsigned long long": (64, False), "__int128": (128, True)}
    values = [-1e30, -(2.0**40), -300.5, -0.5, 3.75, 2.0**31, 2.0**63, 2.0**100, 2.0**127]
    stores = "".join(f"out[{row * len(values)} + t] = ({name})in[t];" for row, name in enumerate(types))
    source = kernel(stores, parameters=f"void* bytes, const {source_type}* in").replace(
        "int t", "auto out = (__int128*)bytes; int t"
    )
    given = np.array(values, np.float32 if source_type == "float" else np.float64)
    out = np.zeros((len(types), len(values), 16), np.uint8)
    gpu.load(source)["k"]((1,), (len(values),), (out, given))
    for row, (bits, signed) in zip(out, types.values(), strict=True):
        low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
        found = [int.from_bytes(cell.tobytes(), "little", signed=True) for cell in row]
        assert found == [min(max(int(value), low), high) for value in given]


def test_pairs_of_floats_are_packed_on_gfx942():
    body = "p[t].x = p[t].x * p[t].x + 1; p[t].y = p[t].y * p[t].y + 1;"
    assert "v_pk_fma_f32" in emit(kernel(body, parameters="float2* p"), "gfx942")


# Shuffles


def butterfly(arch, warp_size):
    body = "float v = out[t]; for (int by = warpSize / 2; by; by /= 2) v += __shfl_xor(v, by); out[t] = v;"
    return re.findall(r"\bds_\w+", emit(kernel(body), arch, warp_size=warp_size))


@pytest.mark.parametrize(
    ("arch", "warp_size", "through_lds"),
    [
        ("gfx942", 32, ["ds_swizzle_b32"]),
        ("gfx942", 64, ["ds_bpermute_b32", "ds_swizzle_b32"]),
        ("gfx1030", 32, []),
        ("gfx1100", 32, []),
        ("gfx1100", 64, []),
        ("gfx1201", 64, []),
    ],
)
def test_a_butterfly_stays_in_the_vector_unit(arch, warp_size, through_lds):
    assert butterfly(arch, warp_size) == through_lds


def source_lane(form, lane, operand, width):
    base = lane - lane % width
    source = {"": base + operand % width, "_up": lane - operand, "_down": lane + operand, "_xor": lane ^ operand}[form]
    return source if (source >= base if form == "_up" else source < base + width) else lane


@pytest.mark.parametrize("warp_size", [32, 64])
@pytest.mark.parametrize("arch", ["gfx942", "gfx1100", "gfx1200"])
def test_constant_shuffles_under_divergence_and_in_a_partial_wave(arch, warp_size):
    operands = [operand for operand in (1, 2, 3, 4, 7, 8, 12, 15, 16, 21, 32, 37) if operand < warp_size]
    widths = [width for width in (4, 8, 16, 32, 64) if width <= warp_size]
    cases = [(form, by, width) for form in ("", "_up", "_down", "_xor") for by in operands for width in widths]
    calls = "".join(f"*out = __shfl{form}(t + 1, {by}, {width}); out += 128;" for form, by, width in cases)
    module = amd.Module(build(kernel(f"if (out[t]) {{ out += 128 + t; {calls} }}"), arch, warp_size=warp_size).data)
    for threads, share in ((64, 1), (107, 0.7)):
        out = np.zeros((len(cases) + 1, 128), np.int32)
        out[0, :threads] = np.random.default_rng(1).random(threads) < share
        module.launch("k", (1, 1, 1), (threads, 1, 1), (out, np.int32(0)))
        active = set(np.flatnonzero(out[0]).tolist())
        for case, row in zip(cases, out[1:], strict=True):
            sources = {t: t - t % warp_size + source_lane(case[0], t % warp_size, *case[1:]) for t in active}
            expected = {t: source + 1 for t, source in sources.items() if source in active}
            assert {t: row[t] for t in expected} == expected, case


@on_amd
def test_a_ballot_before_a_break_sees_the_lanes_of_its_own_iteration(gpu):
    out = np.zeros(32, np.uint32)
    body = "for (int i = 0;; i++) if (i == t % n) { out[t] = __ballot(1); break; }"
    gpu.load(kernel(body, parameters="unsigned* out, int n"))["k"]((1,), (32,), (out, 4))
    assert out.tolist() == [0x11111111 << t % 4 for t in range(32)]


@on_amd
def test_a_ballot_before_a_break_does_so_in_a_later_loop_too(gpu):
    out = np.zeros((2, 32), np.uint32)
    body = """for (int row = 0; row < 2; row++)
        for (int i = 0;; i++) if (i == t % n) { out[32 * row + t] = __ballot(1); break; }"""
    gpu.load(kernel(body, parameters="unsigned* out, int n"))["k"]((1,), (32,), (out, 4))
    assert out.tolist() == [[0x11111111 << t % 4 for t in range(32)]] * 2


@on_amd
@pytest.mark.parametrize("seed", range(10, 14))
def test_lanes_part_and_meet_as_in_the_model(gpu, seed):
    program, out = divergence.generate(seed), np.zeros(78, np.uint32)
    gpu.load(divergence.render(program))["run"]((1,), (13, 3, 2), (out,))
    assert out.tolist() == divergence.model(program, 0, 78, 32)


@on_amd
def test_lanes_that_skip_the_end_of_a_loop_wait_for_the_rest(gpu):
    out = np.zeros(32, np.uint32)
    body = "int i = 0; while (__any(++i < n)) { out[t] += __popc(__ballot(1)); if ((t + i) % 3 == 0) out[t] += 100; }"
    gpu.load(kernel(body, parameters="unsigned* out, int n"))["k"]((1,), (32,), (out, 7))
    assert out.tolist() == [6 * 32 + 2 * 100] * 32


# The implicit mask on NVIDIA

VOTE = "out[t] = __ballot(out[t]);"
HELPERS = f"""
__device__ void vote(int* out, int t) {{ {VOTE} }}
__device__ void vote_if(int* out, int t, int condition) {{ if (condition) {VOTE} }}
__device__ void leave_or_vote(int* out, int t) {{ if (t > 3) return; {VOTE} }}
__device__ int half_of(int n) {{ return n / 2; }}
__device__ int lane() {{ return threadIdx.x % 32; }}
__device__ void set(int& to, int value) {{ to = value; }}
"""


@pytest.mark.parametrize(
    "body",
    [
        VOTE,
        f"if (n > blockIdx.x) {VOTE}",
        f"if (t >= n) return; {VOTE}",
        f"if (t > 3) {{ if (t & 1) {{ *out = 0; return; }} out[1] = 2; }} {VOTE}",
        f"if (t & 1) out[t] = 0; else out[t] = 1; {VOTE}",
        f"for (int i = t; i < n; i += 32) out[i]++; {VOTE}",
        f"for (int i = 0; i < half_of(n); i++) {{ if (t == i) out[i] = 0; {VOTE} }}",
        f"for (int i = 0; i < n; i++) {{ if (t == i) return; {VOTE} }}",
        f"while (__any(out[t])) {VOTE}",
        f"if (out[n]) {VOTE}",
        "vote(out, t); vote_if(out, t, n);",
    ],
)
def test_the_whole_warp_is_named_where_it_arrives_together(body):
    assert "activemask" not in emit(kernel(body, HELPERS), "sm_90")


@pytest.mark.parametrize(
    "body",
    [
        f"if (t < n) {VOTE}",
        f"if (t < n) {{ {VOTE} return; }} __syncthreads();",
        f"if (lane() & 1) {VOTE}",
        f"if (out[t]) {VOTE}",
        f"if (atomicAdd(out, 1)) {VOTE}",
        f"for (int i = t; i < n; i += 32) {VOTE}",
        f"for (int i = 0; i < n; i++) {{ {VOTE} if (i == t) break; }}",
        f"for (int i = 0; i < n; i++) {{ if (i == t) continue; {VOTE} }}",
        f"for (;;) {{ if (out[t] == 9) return; if (t < n) {VOTE} }}",
        f"int flag = 0; if (t) flag = 1; if (flag) {VOTE}",
        f"int flag = 0; set(flag, t); if (flag) {VOTE}",
        f"int last = 0; for (int i = 0; i < n; i++) {{ if (last) {VOTE} last = t; }}",
        f"switch (t) {{ case 1: {VOTE} }}",
        "out[t] = t && __any(n);",
        "if (t & 1) vote(out, t);",
        "vote_if(out, t, t & 1);",
        "leave_or_vote(out, t);",
        "void (*volatile call)(int*, int) = vote; if (t) call(out, t);",
    ],
)
def test_only_active_lanes_are_named_under_a_lane_dependent_branch(body):
    assert "activemask" in emit(kernel(body, HELPERS), "sm_90")


def test_each_call_of_a_function_gets_its_own_mask():
    text = emit(kernel("vote(out, t); if (t & 1) vote(out, t); vote(out, t);", HELPERS), "sm_90")
    assert [mask == "-1" for mask in re.findall(r"vote\.sync.* (\S+);", text)] == [True, False, True]


# Inline PTX


def test_inline_ptx_passes_through():
    body = r"""int low, high = n;
    asm("{ .reg .pred %%p; setp.lt.s32 %%p, %2, %3; selp.s32 %0, %2, %3, %%p; add.s32 %1, %1, %0; }"
        : "=r"(low), "+r"(high) : "r"(t), "n"(2 + 3));
    asm volatile("$skip%=: st.global.u32 [%0], %1;" :: "l"(out + t), "r"(100 * high + low) : "memory");"""
    out = np.zeros(8, np.int32)
    devices.DEVICES["ptx"].load(kernel(body))["k"]((1,), (8,), (out, 3))
    assert out.tolist() == [100 * (3 + min(t, 5)) + min(t, 5) for t in range(8)]
