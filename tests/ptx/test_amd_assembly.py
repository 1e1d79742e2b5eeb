"""AMD's inline assembly. AMD's own compiler, which assembles the same text, must agree with the same models."""

import re

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES, parameters
from tests.lanes import signed, unsigned

PRELUDE = """
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
#define INTEGERS(text) unsigned x = lane; asm(text : "+v"(x) : "v"(v), "v"(high), "v"(lane % 8 * 0x01010101)); \\
    result = x;
#define FLOATS(T, text) T x = lane; asm(text : "+v"(x) : "v"(T(v % 64) - 9), "v"(T(high % 64) / 4), "v"(T(3))); \\
    result = (long long)(x * 4);
#define HALVES(T, text) Halves a = {_Float16(v % 8), 2}, b = {3, _Float16(high % 8)}; T x = {}; \\
    asm(text : "+v"(x) : "v"(a), "v"(b)); result = bits_of(x);
typedef unsigned Four __attribute__((ext_vector_type(4)));
typedef float Pair __attribute__((ext_vector_type(2)));
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")
#define WAIT "\\n s_waitcnt vmcnt(0) lgkmcnt(0)"
#define SHARED __shared__ Four s[128]; unsigned at = (size_t)s; __syncthreads(); \\
    s[rank] = Four{v, high, 7, unsigned(rank)}; __syncthreads()
__device__ Four memory[128];
"""


def integers(text, model):
    return {f'INTEGERS("{text}");': lambda t: unsigned(model(t.v, t.high, t.lane % 8 * 0x01010101))}


def floats(type, text, model):
    return {f'FLOATS({type}, "{text}");': lambda t: int(4 * model(t.v % 64 - 9, t.high % 64 / 4, t.lane))}


def halves(type, text, model):
    def bits(t):
        a, b = np.array([t.v % 8, 2], np.float16), np.array([3, t.high % 8], np.float16)
        return int.from_bytes(model(a, b).tobytes(), "little")

    return {f'HALVES({type}, "{text}");': bits}


def bytes_of(word, dtype=np.uint8):
    return np.frombuffer(word.to_bytes(4, "little"), dtype).astype(np.int64)


TWO_SOURCES = {
    "v_mul_lo_u32": lambda a, b: a * b,
    "v_mul_hi_u32": lambda a, b: a * b >> 32,
    "v_mul_hi_i32": lambda a, b: signed(a) * signed(b) >> 32,
    "v_min_i32": lambda a, b: min(signed(a), signed(b)),
    "v_max_u32": max,
    "v_xor_b32_e32": lambda a, b: a ^ b,
    "v_lshlrev_b32": lambda a, b: b << a % 32,
    "v_lshrrev_b32": lambda a, b: b >> a % 32,
    "v_ashrrev_i32": lambda a, b: signed(b) >> a % 32,
    "v_bcnt_u32_b32": lambda a, b: a.bit_count() + b,
    "v_mul_i32_i24": lambda a, b: signed(a, 24) * signed(b, 24),
    "v_subrev_u32": lambda a, b: b - a,
}
THREE_SOURCES = {
    "v_add3_u32": lambda a, b, c: a + b + c,
    "v_or3_b32": lambda a, b, c: a | b | c,
    "v_and_or_b32": lambda a, b, c: a & b | c,
    "v_lshl_or_b32": lambda a, b, c: a << b % 32 | c,
    "v_lshl_add_u32": lambda a, b, c: (a << b % 32) + c,
    "v_bfe_u32": lambda a, b, c: (a >> b % 32) % 2 ** (c % 32),
    "v_bfi_b32": lambda a, b, c: a & b | ~a & c,
    "v_alignbit_b32": lambda a, b, c: (a << 32 | b) >> c % 32,
    "v_perm_b32": lambda a, b, c: ((a << 32 | b) >> c % 8 * 8 & 255) * 0x01010101,
    "v_mad_u32_u24": lambda a, b, c: a % 2**24 * (b % 2**24) + c,
    "v_med3_i32": lambda a, b, c: sorted(map(signed, (a, b, c)))[1],
    "v_max3_u32": max,
    "v_add_lshl_u32": lambda a, b, c: a + b << c % 32,
    "v_bfe_i32": lambda a, b, c: signed(signed(a) >> b % 32, c % 32) if c else 0,
    "v_dot4_i32_i8": lambda a, b, c: int(bytes_of(a, np.int8) @ bytes_of(b, np.int8)) + c,
}
ASSEMBLY = {
    **{
        row: model
        for name, f in TWO_SOURCES.items()
        for row, model in integers(f"{name} %0, %1, %2", lambda a, b, c, f=f: f(a, b)).items()
    },
    **{row: model for name, f in THREE_SOURCES.items() for row, model in integers(f"{name} %0, %1, %2, %3", f).items()},
    **integers(r"v_add_u32 %0, -7, %1 ; v_not_b32 %0, %0\n\ts_nop 1\n v_sub_u32 %0, %0, %2", lambda a, b, c: a - 7 - b),
    **integers(r"v_mov_b32 %0, 0.5\n s_waitcnt vmcnt(0) lgkmcnt(0)\n s_barrier", lambda a, b, c: 0x3F000000),
    **floats("float", r"v_fmac_f32 %0, %1, %2\n v_sub_f32 %0, 2.0, %0", lambda a, b, d: 2 - (a * b + d)),
    **floats("float", r"v_max_f32 %0, %1, %2\n v_mul_f32 %0, 0x40400000, %0", lambda a, b, d: 3 * max(a, b)),
    **floats("float", r"v_cvt_u32_f32 %0, %1\n v_cvt_f32_i32 %0, %0", lambda a, b, d: max(a, 0)),
    **floats("double", r"v_fma_f64 %0, %1, %2, %3\n v_add_f64 %0, %0, -0.5", lambda a, b, d: a * b + 2.5),
    **halves("Halves", "v_pk_fma_f16 %0, %1, %2, %1", lambda a, b: a * b + a),
    **halves("float", "v_dot2_f32_f16 %0, %1, %2, 1.0", lambda a, b: np.float32(a @ b + 1)),
    **floats(
        "float", r"v_fma_f32 %0, -|%1|, abs(%2), -%3\n v_rndne_f32 %0, %0", lambda a, b, d: round(-abs(a) * b - 3)
    ),
    **floats("float", r"v_cvt_pkrtz_f16_f32 %0, %1, %2\n v_cvt_f32_f16 %0, %0", lambda a, b, d: a),
    **halves("Halves", "v_pk_max_f16 %0, %1, %2", np.maximum),
    **halves("Halves", "v_pack_b32_f16 %0, %2, %1", lambda a, b: np.array([b[0], a[0]])),
    """unsigned short h; asm("v_cvt_f16_f32 %0, %1\\n v_mul_f16 %0, 0.5, %0" : "=v"(h) : "v"(float(lane)));
    result = h;""": lambda t: int(np.float16(t.lane / 2).view(np.uint16)),
    """Pair x = {float(lane), 2}; asm("v_pk_fma_f32 %0, %0, %0, %0" : "+v"(x));
    result = x.x * 10 + x.y;""": lambda t: (t.lane**2 + t.lane) * 10 + 6,
    'result = wide; asm volatile("" : "+v"(result));': lambda t: t.wide,
}


def dpp(modifiers, source, is_enabled=lambda lane: True):
    """`source` gives the lane that is read, or None if there is none."""

    def model(t):
        lane = source(t.lane)
        if not is_enabled(t.lane) or (lane is None and "bound_ctrl" not in modifiers):
            return t.lane
        return unsigned((0 if lane is None else t.warp[lane].v) - t.high)

    return {f'INTEGERS("s_nop 1\\n v_sub_u32 %0, %1, %2 {modifiers}");': model}


LANES = {
    **dpp("row_shr:3 bound_ctrl:0", lambda lane: lane - 3 if lane % 16 >= 3 else None),
    **dpp(
        "row_shl:1 bank_mask:0x9", lambda lane: lane + 1 if lane % 16 < 15 else None, lambda lane: lane & 12 in (0, 12)
    ),
    **dpp("quad_perm:[1, 0,3,3]", lambda lane: lane & ~3 | (1, 0, 3, 3)[lane % 4]),
    **dpp("wave_shr:1 bound_ctrl:1", lambda lane: lane - 1 if lane else None),
    **dpp("row_bcast:15 row_mask:0xa", lambda lane: (lane & ~15) - 1, lambda lane: lane & 16),
    **dpp("row_mirror", lambda lane: lane ^ 15),
    """unsigned x; ASM("ds_bpermute_b32 %0, %1, %2 offset:8" WAIT : "=v"(x) : "v"(4 * lane), "v"(v));
    result = x;""": lambda t: t.warp[(t.lane + 2) % 64].v,
    """unsigned x; ASM("ds_swizzle_b32 %0, %1 offset:0x41F" WAIT : "=v"(x) : "v"(v));
    result = x;""": lambda t: t.warp[t.lane ^ 1].v,
    'unsigned x; asm("v_readlane_b32 %0, %1, 37" : "=s"(x) : "v"(v)); result = x;': lambda t: t.warp[37].v,
}
MEMORY = {
    """SHARED; Four x; ASM("ds_read_b128 %0, %1 offset:%2*8" WAIT : "=v"(x) : "v"(at + 16 * (rank / 2)), "n"(2));
    result = u64(x.y) << 32 | x.x + x.w;""": lambda t: (other := t.block[t.rank // 2 + 1]).wide + other.rank,
    """SHARED; ASM("ds_write2_b32 %0, %1, %2 offset0:3 offset1:2" WAIT :: "v"(at + 16 * rank), "v"(v), "v"(high));
    __syncthreads(); ASM("ds_read2st64_b32 %0, %1 offset1:1" WAIT : "=v"(result) : "v"(at + 8 + 16 * lane));""": (
        lambda t: t.block[t.lane + 16].high << 32 | t.block[t.lane].high
    ),
    """SHARED; int x; ASM("ds_add_u32 %1, %2 offset:4\\n ds_read_i8 %0, %1 offset:4" WAIT
        : "=&v"(x) : "v"(at + 16 * rank), "v"(3)); result = x;""": lambda t: signed(t.high + 3, 8),
    """Four x = {v, high, 1, 2};
    ASM("global_store_dwordx4 %0, %1, off offset:-16" WAIT :: "v"(memory + rank + 1), "v"(x));
    ASM("global_load_dwordx2 %0, %1, %2 offset:4 sc0 sc1" WAIT : "=v"(result) : "v"(16 * rank), "s"(memory));""": (
        lambda t: 1 << 32 | t.high
    ),
    """unsigned x, y; memory[rank].x = v;
    ASM("global_atomic_add %0, %2, %3, off sc0" WAIT "\\n flat_load_ushort %1, %2 nt" WAIT
        : "=&v"(x), "=&v"(y) : "v"(memory + rank), "v"(5));
    result = u64(y) << 32 | x;""": lambda t: (t.v + 5) % 2**16 << 32 | t.v,
}


def matrix_product(t):
    """Each factor is the same all along k, in a lane's four halves. The lanes 16 apart share a line."""
    row, column = 4 * (t.lane // 16) + 3, t.lane % 16
    return 2 * sum(4 * (t.warp[row + first].v % 4) * (t.warp[column + first].high % 4) for first in range(0, 64, 16))


MATRICES = {
    """typedef _Float16 Factor __attribute__((ext_vector_type(4)));
    typedef float Sums __attribute__((ext_vector_type(4))); Sums d;
    Factor a, b; a = _Float16(v % 4); b = _Float16(high % 4);
    asm("s_nop 7\\n v_mfma_f32_16x16x16_f16 %0, %1, %2, 0\\n v_mfma_f32_16x16x16f16 %0, %1, %2, %0\\n s_nop 15"
        : "=&a"(d) : "v"(a), "v"(b));
    result = d.w;""": matrix_product,
}
EVERY_ROW = ASSEMBLY | LANES | MEMORY | MATRICES


@pytest.mark.parametrize("device", parameters(lambda device: device.name == "gfx942w64"))
def test_values(device):
    lanes.check_table(device, EVERY_ROW, PRELUDE, dialect="hip")


def test_the_cpu_moves_the_same_values():
    lanes.check_table(DEVICES["cpu64"], LANES | MEMORY | MATRICES, PRELUDE, dialect="hip")


@pytest.mark.parametrize("device", parameters(lambda device: device.name == "rocm"))
def test_a_gpu_with_any_size_of_wave(device):
    lanes.check_table(device, ASSEMBLY, PRELUDE, dialect="hip")


def test_amds_compiler_agrees_with_the_models():
    lanes.check_table(lanes.AMD[0], EVERY_ROW, PRELUDE, dialect="hip")


VECTORS = "#define VECTOR(T, count) T __attribute__((ext_vector_type(count)))\n"
# No emulator has buffers, so these look for the instruction.
NATIVE = {
    """VECTOR(int, 4) buffer = *(VECTOR(int, 4)*)p, x;
    asm("buffer_load_dwordx4 %0, %1, %2, %3 offen offset:32 sc0" : "=v"(x) : "v"(threadIdx.x), "s"(buffer), "s"(n));
    *(VECTOR(int, 4)*)p = x;""": ("gfx942", r"buffer_load_dwordx4 v\S+, v\d+, s\S+, s\d+ offen offset:32 sc0\n"),
    'asm("buffer_store_b16 %0, off, %1, 0 offset:2" :: "v"(n), "s"(*(VECTOR(int, 4)*)p));': (
        "gfx1100",
        r"buffer_store_b16 v\d+, off, s\S+, 0 offset:2\n",
    ),
    """auto& d = ((VECTOR(float, 16)*)p)[threadIdx.x];
    asm("v_mfma_f32_32x32x8_bf16 %0, %1, %1, %0" : "+a"(d) : "v"(*(long*)p));""": ("gfx942", "v_mfma_f32_32x32x8_bf16"),
    """auto& d = ((VECTOR(float, 8)*)p)[threadIdx.x];
    asm("v_wmma_f32_16x16x16_f16 %0, %0, %0, %0" : "+v"(d));""": ("gfx1100", "v_wmma_f32_16x16x16_f16"),
}


@pytest.mark.parametrize("statement", NATIVE, ids=range(len(NATIVE)))
def test_an_instruction_is_itself_on_its_hardware(statement):
    arch, pattern = NATIVE[statement]
    source = f"{VECTORS}__global__ void k(int* p, int n) {{ {statement} }}"
    assert re.search(pattern, lanes.emit(source, "asm", arch, "hip"))


REFUSED = {
    'asm("v_cmpx_le_u32 exec, 1, %0" :: "v"(n));': "instruction 'v_cmpx_le_u32'",
    'asm("v_add_f32 %0, %0, %0 clamp" : "+v"(n));': "the modifier 'clamp'",
    'asm("v_pk_add_f16 %0, %0, %0 op_sel:[1,0]" : "+v"(n));': "the modifier 'op_sel'",
    'asm("v_add_f32 %0, %0, %0 row_shr:16" : "+v"(n));': "the operand 'row_shr:16'",
    'asm("v_add_u32 %0, -%0, %0" : "+v"(n));': "the operand '-%0'",
    'asm("ds_read_b32 %0, %0 offset:1<<2" : "+v"(n));': "the operand '1<<2'",
    'asm("ds_read_b64 %0, %0" : "+v"(n));': "'%0' of 'ds_read_b64' has 32 bits, not 64",
    'asm("v_cvt_f16_f32 %0, %0" : "+v"(n));': "keeping the other half",
    'asm("s_mov_b32 m0, %0" : : "s"(n));': "the operand 'm0'",
    'asm("v_add_u32 %0, vcc, %0, %0" : "+v"(n));': "with the operands",
    'asm("v_mov_b32 1, %0" : : "v"(n));': "the operand '1'",
    'asm("buffer_load_dword %0, off, %1, 0" : "=v"(n) : "s"(int4()));': "buffer instructions on this target",
    'asm("v_mfma_f32_16x16x4_f32 %0, %0, %0, %0" : "+v"(n));': "wrong size",
    'asm("" : "+{v3}"(n));': "the constraint '{v3}'",
}


@pytest.mark.parametrize("statement", REFUSED)
def test_the_rest_is_refused_by_name(statement):
    with pytest.raises(hipc.CompileError, match=re.escape(REFUSED[statement])):
        hipc.compile(f"__global__ void k(int n) {{ {statement} }}", arch="cpu", filename="k.hip", warp_size=64)


def test_nvidia_takes_no_assembly_of_amds():
    with pytest.raises(hipc.CompileError, match="AMD's inline assembly on NVIDIA"):
        hipc.compile('__global__ void k() { asm("s_nop 0"); }', arch="sm_90", filename="k.hip")
