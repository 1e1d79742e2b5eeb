"""AMD's lane built-ins. AMD's own compiler must agree with the same models."""

import re

import pytest

import hipc
from tests import lanes
from tests.devices import DEVICES, parameters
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


VECTORS = """
typedef __fp16 Stored __attribute__((ext_vector_type(2)));
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
typedef __bf16 Factor __attribute__((ext_vector_type(4)));
typedef float Sums __attribute__((ext_vector_type(4)));
__device__ float singles[128];
__device__ double doubles[128];
"""
ARITHMETIC = {
    """Stored x = __builtin_amdgcn_cvt_pkrtz(2051.9f, lane); x.y += 1;
    result = __builtin_amdgcn_fdot2(__builtin_bit_cast(Halves, x), Halves{1, 3}, 5, false);""": lambda t: (
        2058 + 3 * t.lane
    ),
    "__builtin_amdgcn_fmed3f(40, lane, 7)": lambda t: min(max(t.lane, 7), 40),
    "__builtin_amdgcn_sbfe(v, lane, 5)": lambda t: unsigned(signed(signed(t.v) >> t.lane % 32, 5)),
    """__builtin_amdgcn_iglp_opt(0); __builtin_amdgcn_s_waitcnt(0);
    result = 0; if (lane % 3 == 0) result = __builtin_amdgcn_read_exec();""": lambda t: (
        0 if t.lane % 3 else t.ballot(lambda other: other.lane % 3 == 0)
    ),
    """Factor x; for (int i = 0; i < 4; ++i) x[i] = 257.f;
    result = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(x, x, Sums{}, 0, 0, 0)[1];""": lambda t: 16 * 256**2,
}
UNEMULATED = {
    """__builtin_amdgcn_global_atomic_fadd_f32(singles + rank, 2);
    __builtin_amdgcn_global_atomic_fadd_f64(doubles + rank, 3);
    result = singles[rank] * doubles[rank];""": lambda t: 6,
    """u64 start = __builtin_amdgcn_s_memtime(); __builtin_amdgcn_s_nop(1);
    result = start <= __builtin_amdgcn_s_memrealtime();""": lambda t: 1,
}


def test_other_builtins():
    lanes.check_table(DEVICES["cpu64"], ARITHMETIC | UNEMULATED, VECTORS, dialect="hip")
    for device in (DEVICES["gfx942w64"], lanes.AMD[0]):
        lanes.check_table(device, ARITHMETIC, VECTORS, dialect="hip")


@pytest.mark.parametrize(("vendor", "rows"), [(0, EVERYWHERE | GFX9), (1, EVERYWHERE | RDNA)])
def test_amds_compiler_agrees_with_the_models(vendor, rows):
    lanes.check_table(lanes.AMD[vendor], rows, dialect="hip")


REFUSED = {
    "__builtin_amdgcn_mov_dpp(n, n, 15, 15, true);": "must be a constant",
    "__builtin_amdgcn_mov_dpp(n, 0x100, 15, 15, true);": "not a DPP control",
    "__builtin_amdgcn_ds_swizzle(n, 0xE000);": "FFT patterns",
}


@pytest.mark.parametrize("statement", REFUSED)
def test_the_rest_is_refused_by_name(statement):
    with pytest.raises(hipc.CompileError, match=re.escape(REFUSED[statement])):
        hipc.compile(f"__global__ void k(int n) {{ {statement} }}", arch="cpu", filename="k.hip")
