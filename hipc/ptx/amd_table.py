"""The AMD instructions that hipc translates, each with its meaning in C++ over `include/amd/assembly.h`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

WIDTHS = {
    "u8": 8, "s8": 8, "u16": 16, "s16": 16, "f16": 16, "u32": 32, "s32": 32, "f32": 32, "__half2": 32,
    "__nv_bfloat162": 32, "u64": 64, "s64": 64, "f64": 64, "amd::Singles": 64, "amd::Words<2>": 64,
    "amd::Words<3>": 96, "amd::Words<4>": 128, "amd::Words<2,8>": 64, "amd::Words<4,16>": 128,
}  # fmt: skip


class Row(NamedTuple):
    """The operands' types, and an expression in `__hipc::ptx`.

    The first type is the result's, or `-` if there is none. The expression names the sources `a`, `b` and `c`, and the
    result's old value `d`. It names a modifier such as `offset:16` in capitals, and one that is absent is 0.
    """

    kinds: str
    meaning: str


_Rows = Iterator[tuple[str, str, str]]


def _integers() -> _Rows:
    """A scalar instruction also sets the condition code, which nothing here can read."""
    one, two, three = "u32 u32", "u32 u32 u32", "u32 u32 u32 u32"
    yield "v_mov_b32 s_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", one, "a"
    yield "v_mov_b64 s_mov_b64", "u64 u64", "a"
    yield "v_add_u32 v_add_nc_u32 s_add_u32 s_add_i32", two, "a + b"
    yield "v_sub_u32 v_sub_nc_u32 s_sub_u32 s_sub_i32", two, "a - b"
    yield "v_subrev_u32 v_subrev_nc_u32", two, "b - a"
    yield "v_mul_lo_u32 s_mul_i32", two, "a * b"
    yield "v_add3_u32", three, "a + b + c"
    for name, operator in (("and", "&"), ("or", "|"), ("xor", "^")):
        yield f"v_{name}_b32 s_{name}_b32", two, f"a {operator} b"
    yield "v_not_b32 s_not_b32", one, "~a"
    yield "v_or3_b32", three, "a | b | c"
    yield "v_and_or_b32", three, "(a & b) | c"
    yield "v_lshlrev_b32", two, "b << (a & 31)"
    yield "v_lshrrev_b32", two, "b >> (a & 31)"
    yield "v_ashrrev_i32", "s32 s32 s32", "b >> (a & 31)"
    yield "s_lshl_b32", two, "a << (b & 31)"
    yield "s_lshr_b32", two, "a >> (b & 31)"
    yield "v_lshl_or_b32", three, "a << (b & 31) | c"
    yield "v_lshl_add_u32", three, "(a << (b & 31)) + c"
    yield "v_add_lshl_u32", three, "(a + b) << (c & 31)"
    yield "v_bfe_u32", three, "__builtin_amdgcn_ubfe(a, b, c)"
    yield "v_bfe_i32", "s32 s32 u32 u32", "__builtin_amdgcn_sbfe(a, b, c)"
    yield "v_bfi_b32", three, "(a & b) | (~a & c)"
    yield "v_bfrev_b32", one, "__hipc_reverse_bits(a)"
    yield "v_bcnt_u32_b32", two, "__hipc_population_count(a) + b"
    yield "v_alignbit_b32", three, "__builtin_amdgcn_alignbit(a, b, c)"
    yield "v_perm_b32", three, "__builtin_amdgcn_perm(a, b, c)"
    yield "v_dot4_i32_i8", "s32 s32 s32 s32", "__dp4a(a, b, c)"
    yield "v_dot4c_i32_i8", "s32 s32 s32", "__dp4a(a, b, d)"
    yield "v_dot4_u32_u8", three, "__dp4a(a, b, c)"
    for sign, kind in (("u", "u32"), ("i", "s32")):
        pair, triple = f"{kind} {kind} {kind}", f"{kind} {kind} {kind} {kind}"
        yield f"v_mul_hi_{sign}32", pair, "__hipc_multiply_high(a, b)"
        yield f"v_mul_{sign}32_{sign}24", pair, "product_24(a, b)"
        yield f"v_mad_{sign}32_{sign}24", triple, "product_24(a, b) + c"
        for name in ("min", "max"):
            yield f"v_{name}_{sign}32", pair, f"__hipc_{name}imum(a, b)"
            yield f"v_{name}3_{sign}32", triple, f"__hipc_{name}imum(__hipc_{name}imum(a, b), c)"
        yield f"v_med3_{sign}32", triple, "amd::median(a, b, c)"
        yield f"v_cvt_f32_{sign}32", f"f32 {kind}", "a"
        yield f"v_cvt_{sign}32_f32", f"{kind} f32", f"saturated<{kind}>(a)"
    for byte in range(4):
        yield f"v_cvt_f32_ubyte{byte}", "f32 u32", f"a >> {8 * byte} & 255"


def _floats() -> _Rows:
    for kind in ("f32", "f64"):
        two = f"{kind} {kind} {kind}"
        yield f"v_add_{kind}", two, "__hipc_add_rounded(a, b)"
        yield f"v_mul_{kind}", two, "__hipc_multiply_rounded(a, b)"
        yield f"v_min_{kind}", two, "least(a, b)"
        yield f"v_max_{kind}", two, "greatest(a, b)"
        yield f"v_fma_{kind}", f"{two} {kind}", "__hipc_fma(a, b, c)"
        yield f"v_fmac_{kind}", two, "__hipc_fma(a, b, d)"
    yield "v_sub_f32", "f32 f32 f32", "__hipc_add_rounded(a, -b)"
    yield "v_subrev_f32", "f32 f32 f32", "__hipc_add_rounded(b, -a)"
    yield "v_mac_f32", "f32 f32 f32", "ftz(__hipc_add_rounded(ftz(__hipc_multiply_rounded(ftz(a), ftz(b))), ftz(d)))"
    yield "v_min3_f32", "f32 f32 f32 f32", "least(least(a, b), c)"
    yield "v_med3_f32", "f32 f32 f32 f32", "__builtin_amdgcn_fmed3f(a, b, c)"
    yield "v_max3_f32", "f32 f32 f32 f32", "greatest(greatest(a, b), c)"
    for name, native in {"exp": "exp2", "log": "log2", "rcp": "reciprocal", "rsq": "rsqrt", "sqrt": "sqrt"}.items():
        yield f"v_{name}_f32", "f32 f32", f"__hipc_native_{native}(a)"
    for name, function in {"floor": "floor", "ceil": "ceil", "trunc": "truncate", "rndne": "round_even"}.items():
        yield f"v_{name}_f32", "f32 f32", f"__hipc_{function}(a)"
    pairs = "amd::Singles amd::Singles amd::Singles"
    for name, function in (("add", "__hipc_add_rounded"), ("mul", "__hipc_multiply_rounded")):
        yield f"v_pk_{name}_f32", pairs, f"amd::Singles{{{function}(a.x, b.x), {function}(a.y, b.y)}}"
    yield "v_pk_fma_f32", f"{pairs} amd::Singles", "amd::Singles{__hipc_fma(a.x, b.x, c.x), __hipc_fma(a.y, b.y, c.y)}"


def _halves() -> _Rows:
    yield "v_cvt_f32_f16", "f32 f16", "a"
    yield "v_cvt_f16_f32", "f16 f32", "a"
    truncated = "amd::as<__half2>(__builtin_amdgcn_cvt_pkrtz(a, b))"
    yield "v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", "__half2 f32 f32", truncated
    yield "v_cvt_pk_bf16_f32", "__nv_bfloat162 f32 f32", "__floats2bfloat162_rn(a, b)"
    yield "v_pack_b32_f16", "__half2 f16 f16", "__half2(a, b)"
    yield "v_sub_f16", "f16 f16 f16", "__hsub_rn(a, b)"
    for prefix, kind, suffix in (("v", "f16", ""), ("v_pk", "__half2", "2")):
        two = f"{kind} {kind} {kind}"
        yield f"{prefix}_add_f16", two, f"__hadd{suffix}_rn(a, b)"
        yield f"{prefix}_mul_f16", two, f"__hmul{suffix}_rn(a, b)"
        yield f"{prefix}_min_f16", two, f"__hmin{suffix}(a, b)"
        yield f"{prefix}_max_f16", two, f"__hmax{suffix}(a, b)"
        yield f"{prefix}_fma_f16", f"{two} {kind}", f"__hfma{suffix}(a, b, c)"
    yield "v_dot2_f32_f16", "f32 __half2 __half2 f32", "__builtin_amdgcn_fdot2(a, b, c, false)"
    yield "v_dot2c_f32_f16 v_dot2acc_f32_f16", "f32 __half2 __half2", "__builtin_amdgcn_fdot2(a, b, d, false)"


def _lanes() -> _Rows:
    yield "v_readfirstlane_b32", "u32 u32", "__builtin_amdgcn_readfirstlane(a)"
    yield "v_readlane_b32", "u32 u32 u32", "__builtin_amdgcn_readlane(a, b % warpSize)"
    yield "v_writelane_b32", "u32 u32 u32", "__builtin_amdgcn_writelane(a, b % warpSize, d)"
    yield "v_mbcnt_lo_u32_b32", "u32 u32 u32", "__builtin_amdgcn_mbcnt_lo(a, b)"
    yield "v_mbcnt_hi_u32_b32", "u32 u32 u32", "__builtin_amdgcn_mbcnt_hi(a, b)"
    yield "ds_bpermute_b32", "u32 u32 u32", "__builtin_amdgcn_ds_bpermute(a + OFFSET, b)"
    yield "ds_permute_b32", "u32 u32 u32", "__builtin_amdgcn_ds_permute(a + OFFSET, b)"
    yield "ds_swizzle_b32", "u32 u32", "amd::ds_swizzle<OFFSET>(a)"
    yield "s_memtime", "u64", "clock64()"
    yield "s_memrealtime", "u64", "wall_clock64()"


def _shared() -> _Rows:
    """gfx11 renamed `read` and `write` to `load` and `store`."""
    whole = {"b32": "u32", "b64": "amd::Words<2,8>", "b96": "amd::Words<3>", "b128": "amd::Words<4,16>"}
    for size, kind in (whole | {"u8": "u8", "i8": "s8", "u16": "u16", "i16": "s16"}).items():
        yield f"ds_read_{size} ds_load_{size}", f"{in_register(kind)} u32", f"*amd::in_shared<{kind}>(a, OFFSET)"
    for size, kind in (whole | {"b8": "u8", "b16": "u16"}).items():
        yield f"ds_write_{size} ds_store_{size}", f"- u32 {kind}", f"*amd::in_shared<{kind}>(a, OFFSET) = b"
    for size, kind, pair in (("b32", "u32", "u64"), ("b64", "u64", "amd::Words<4>")):
        for old, new, stride in (("2", "2addr", 1), ("2st64", "2addr_stride64", 64)):
            first, second = (f"*amd::element_in_shared<{kind}, {stride}>(a, OFFSET{index})" for index in (0, 1))
            both = f"amd::as<{pair}>(amd::both({first}, {second}))"
            yield f"ds_read{old}_{size} ds_load_{new}_{size}", f"{pair} u32", both
            yield f"ds_write{old}_{size} ds_store_{new}_{size}", f"- u32 {kind} {kind}", f"{first} = b, {second} = c"
    for kind in ("u32", "f32"):
        sum = f"atomicAdd_block(amd::in_shared<{kind}>(a, OFFSET), b)"
        yield f"ds_add_{kind}", f"- u32 {kind}", sum
        yield f"ds_add_rtn_{kind}", f"{kind} u32 {kind}", sum


def in_register(kind: str) -> str:
    """The type of the registers that a load fills: bytes and shorts are extended."""
    return "u32" if WIDTHS[kind] < 32 else kind


ROWS = {
    name: Row(kinds, meaning)
    for group in (_integers, _floats, _halves, _lanes, _shared)
    for names, kinds, meaning in group()
    for name in names.split()
}

# Their operands are ignored: waiting for everything is always allowed, and a hint changes no result.
ACTIONS = {
    **dict.fromkeys(
        ("s_waitcnt", "s_waitcnt_vscnt", "s_wait_loadcnt", "s_wait_storecnt", "s_wait_dscnt", "s_wait_kmcnt"),
        "amd::wait_for_memory()",
    ),
    **dict.fromkeys(("s_nop", "v_nop", "s_setprio", "s_clause", "s_delay_alu"), "0"),
    **dict.fromkeys(
        ("buffer_wbl2", "buffer_inv", "buffer_invl2", "buffer_wbinvl1_vol", "buffer_gl0_inv", "buffer_gl1_inv"),
        "__threadfence_system()",
    ),
    "s_sleep": "__builtin_amdgcn_s_sleep(1)",
    "s_barrier": "__builtin_amdgcn_s_barrier()",
    "s_trap": "__trap()",
}

# What follows `global_`, `flat_` or `buffer_`, in the spellings before gfx11 and since, and the type that it moves.
_WHOLE = {
    "dword b32": "u32", "dwordx2 b64": "amd::Words<2>", "dwordx3 b96": "amd::Words<3>", "dwordx4 b128": "amd::Words<4>",
}  # fmt: skip
_SIZES = {
    "load": _WHOLE | {"ubyte u8": "u8", "sbyte i8": "s8", "ushort u16": "u16", "sshort i16": "s16"},
    "store": _WHOLE | {"byte b8": "u8", "short b16": "u16"},
    "atomic": {
        "add add_u32": "u32", "add_x2 add_u64": "u64", "add_f32": "f32", "add_f64": "f64", "pk_add_f16": "__half2",
        "pk_add_bf16": "__nv_bfloat162",
    },
}  # fmt: skip
ACCESSES = {
    f"{action}_{size}": kind
    for action, sizes in _SIZES.items()
    for spellings, kind in sizes.items()
    for size in spellings.split()
}

# The `dpp_ctrl` of each DPP modifier, to which its number is added, and the numbers that it takes.
DPP_CONTROLS = {
    "row_shl": (0x100, range(1, 16)), "row_shr": (0x110, range(1, 16)), "row_ror": (0x120, range(1, 16)),
    "wave_shl": (0x12F, [1]), "wave_rol": (0x133, [1]), "wave_shr": (0x137, [1]), "wave_ror": (0x13B, [1]),
    "row_mirror": (0x140, [0]), "row_half_mirror": (0x141, [0]),
    "row_share": (0x150, range(16)), "row_newbcast": (0x150, range(16)), "row_xmask": (0x160, range(16)),
}  # fmt: skip
DPP_BROADCASTS = {15: 0x142, 31: 0x143}
