"""AMD's lane built-ins and inline assembly. AMD's own compiler must agree with the same models."""

import re

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.devices import parameters
from tests.lanes import signed, unsigned


def read(t, source, otherwise=0):
    """Every fifth lane is not executing."""
    return t.warp[source].v if 0 <= source < t.warp_size and source % 5 != 4 else otherwise


def sparsely(rows):
    return {
        f"result = 7; if (lane % 5 != 4) result = unsigned({call});": (
            lambda t, model=model: 7 if t.lane % 5 == 4 else model(t)
        )
        for call, model in rows.items()
    }


def dpp(control, rows, banks, zeros, source):
    def model(t):
        is_enabled = rows >> t.lane // 16 & banks >> t.lane // 4 % 4 & 1
        return read(t, source(t), 0 if zeros else t.high) if is_enabled else t.high

    return {f"__builtin_amdgcn_update_dpp(high, v, {control}, {rows}, {banks}, {str(zeros).lower()})": model}


def in_row(t, column):
    return t.lane - t.lane % 16 + column if 0 <= column < 16 else -1


def pushed(t):
    senders = [o for o in t.warp if o.lane % 5 != 4 and o.high % 32 == t.lane]
    return senders[-1].v if senders else 0


EVERYWHERE = sparsely(
    {
        "__builtin_amdgcn_mov_dpp(v, 0x1B, 15, 15, true)": lambda t: read(t, t.lane ^ 3),
        **dpp(0x103, 15, 15, False, lambda t: in_row(t, t.lane % 16 + 3)),
        **dpp(0x112, 5, 14, True, lambda t: in_row(t, t.lane % 16 - 2)),
        **dpp(0x125, 15, 15, False, lambda t: in_row(t, (t.lane - 5) % 16)),
        **dpp(0x140, 15, 3, False, lambda t: t.lane ^ 15),
        **dpp(0x141, 15, 15, True, lambda t: t.lane ^ 7),
        "__builtin_amdgcn_ds_swizzle(v, 0x1C << 0 | 1 << 5 | 16 << 10)": lambda t: read(t, (t.lane & ~3 | 1) ^ 16),
        "__hip_ds_swizzle(v, 0x80B1) + __hip_ds_swizzle_N<0x80B1>(v)": lambda t: unsigned(2 * read(t, t.lane ^ 1)),
        "bits_of(__hip_ds_swizzlef_N<0xC460>(from_bits<float>(v)))": lambda t: read(t, t.lane & 32 | (t.lane - 3) % 32),
        "__hip_move_dpp_N<0x4E, 15, 15, true>(v)": lambda t: read(t, t.lane ^ 2),
        "__hip_ds_permute(high % 32 * 4, v)": pushed,
        "bits_of(__hip_ds_permutef(high % 32 * 4, from_bits<float>(v)))": pushed,
    }
)
GFX9 = sparsely(
    {
        **dpp(0x130, 15, 15, False, lambda t: t.lane + 1),
        **dpp(0x134, 15, 15, False, lambda t: (t.lane + 1) % t.warp_size),
        **dpp(0x138, 15, 15, True, lambda t: t.lane - 1),
        **dpp(0x13C, 15, 15, False, lambda t: (t.lane - 1) % t.warp_size),
        **dpp(0x142, 10, 15, False, lambda t: t.lane // 16 * 16 - 1),
        **dpp(0x143, 12, 15, False, lambda t: 31),
    }
)
RDNA = sparsely(
    {
        **dpp(0x153, 15, 15, False, lambda t: in_row(t, 3)),
        **dpp(0x165, 15, 15, False, lambda t: t.lane ^ 5),
        f"__builtin_amdgcn_mov_dpp8(v, {0o01234567})": lambda t: read(t, t.lane ^ 7),
        "__builtin_amdgcn_permlane16(high, v, 0x89ABCDEF, 0x01234567, false, false)": (
            lambda t: read(t, t.lane ^ 15, t.high)
        ),
        "__builtin_amdgcn_permlanex16(high, v, 0x76543210, 0xFEDCBA98, false, true)": lambda t: read(t, t.lane ^ 16),
    }
)
NEWER = {  # than the hiprtc that the tests use
    "__builtin_amdgcn_permlane64(v)": lambda t: t.warp[(t.lane ^ 32) % t.warp_size].v,
    "unsigned(__builtin_amdgcn_writelane(5, 3, v))": lambda t: 5 if t.lane == 3 else t.v,
    "bits_of(__builtin_amdgcn_mov_dpp(from_bits<double>(wide), 0xB1, 15, 15, true))": lambda t: t.warp[t.lane ^ 1].wide,
    "unsigned(__builtin_amdgcn_ds_permute(4 * (lane ^ 1), v))": lambda t: t.warp[t.lane ^ 1].v,
}


@pytest.mark.parametrize(
    "device", parameters(lambda device: device.name in ("cpu64", "gfx942", "gfx942w64", "gfx1100", "rocm", "cuda"))
)
def test_lane_moves(device):
    lanes.check_table(device, EVERYWHERE | GFX9 | RDNA | NEWER, dialect="hip")


def test_lane_moves_are_the_instructions_that_they_name():
    calls = "__builtin_amdgcn_mov_dpp(*p, 0x111, 15, 15, 1) + __builtin_amdgcn_permlanex16(0, *p, 1, 2, 0, 0)"
    assembly = lanes.emit(f"__global__ void k(int* p) {{ p += threadIdx.x; *p = {calls}; }}", "asm", "gfx1100", "hip")
    assert "row_shr:1" in assembly and "v_permlanex16_b32" in assembly and "ds_bpermute" not in assembly


# ---- Assembly

PRELUDE = """
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
#define INTEGERS(text) unsigned x = lane; asm(text : "+v"(x) : "v"(v), "v"(high), "v"(lane % 8 * 0x01010101)); \\
    result = x;
#define FLOATS(T, text) T x = lane; asm(text : "+v"(x) : "v"(T(v % 64) - 9), "v"(T(high % 64) / 4), "v"(T(3))); \\
    result = (long long)(x * 4);
#define HALVES(T, text) Halves a = {_Float16(v % 8), 2}, b = {3, _Float16(high % 8)}; T x = {}; \\
    asm(text : "+v"(x) : "v"(a), "v"(b)); result = bits_of(x);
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
    'result = wide; asm volatile("" : "+v"(result));': lambda t: t.wide,
}


@pytest.mark.parametrize("device", parameters(lambda device: device.name in ("gfx942w64", "rocm")))
def test_assembly(device):
    lanes.check_table(device, ASSEMBLY, PRELUDE, dialect="hip")


@pytest.mark.parametrize(("vendor", "rows"), [(0, EVERYWHERE | GFX9 | ASSEMBLY), (1, EVERYWHERE | RDNA)])
def test_amds_compiler_agrees_with_the_models(vendor, rows):
    lanes.check_table(lanes.AMD[vendor], rows, PRELUDE, dialect="hip")


REFUSED = {
    'asm("ds_read_b32 %0, %0" : "+v"(n));': "instruction 'ds_read_b32'",
    'asm("v_add_f32 %0, %0, %0 row_shr:1" : "+v"(n));': "the operand '%0 row_shr:1'",
    'asm("v_add_f32 %0, -%0, %0" : "+v"(n));': "the operand '-%0'",
    'asm("v_mov_b32 v3, %0" : : "v"(n));': "the operand 'v3'",
    'asm("v_add_u32 %0, vcc, %0, %0" : "+v"(n));': "with the operands",
    'asm("v_mov_b32 1, %0" : : "v"(n));': "'1' in inline",
    'asm("" : "+a"(n));': "the constraint 'a'",
    "__builtin_amdgcn_mov_dpp(n, n, 15, 15, true);": "must be a constant",
    "__builtin_amdgcn_mov_dpp(n, 0x100, 15, 15, true);": "not a DPP control",
    "__builtin_amdgcn_ds_swizzle(n, 0xE000);": "FFT patterns",
}


@pytest.mark.parametrize("statement", REFUSED)
def test_the_rest_is_refused_by_name(statement):
    with pytest.raises(hipc.CompileError, match=re.escape(REFUSED[statement])):
        hipc.compile(f"__global__ void k(int n) {{ {statement} }}", arch="cpu", filename="k.hip")


def test_nvidia_takes_no_assembly_of_amds():
    with pytest.raises(hipc.CompileError, match="AMD's inline assembly on NVIDIA"):
        hipc.compile('__global__ void k() { asm("s_nop 0"); }', arch="sm_90", filename="k.hip")
