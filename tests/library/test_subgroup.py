"""hipc::subgroup and SPIR-V's names for the same operations, in whole warps, partial ones and under divergence."""

import functools
import operator
import re

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.lanes import UNTOUCHED, compose, mask_of, signed, unsigned

PRELUDE = """
#include <hipc/subgroup.h>
#include "maps.h"
namespace sg = hipc::subgroup;
struct Odd { unsigned char bytes[7]; };
"""

# The operand in C++ and in Python, the operator, and its identity.
FOLDS = {
    "add": ("wide", lambda o: o.wide, operator.add, 0),
    "mul": ("v | 1", lambda o: o.v | 1, lambda a, b: unsigned(a * b), 1),
    "min": ("(int)v", lambda o: signed(o.v), min, 2**31 - 1),
    "max": ("(short)v", lambda o: signed(o.v, 16), max, -(2**15)),
    "and": ("~(1u << v % 32)", lambda o: unsigned(~(1 << o.v % 32)), operator.and_, 2**32 - 1),
    "or": ("1ull << v % 64", lambda o: 1 << o.v % 64, operator.or_, 0),
    "xor": ("v", lambda o: o.v, operator.xor, 0),
}
SPANS = {
    "reduce": lambda o, t: True,
    "inclusive_scan": lambda o, t: o.lane <= t.lane,
    "exclusive_scan": lambda o, t: o.lane < t.lane,
}
TESTED = {f"{span}_{name}" for span in SPANS for name in FOLDS}


def fold_rows(present, names, spans=SPANS):
    """Models in which only the threads that satisfy `present` take part."""

    def members(t, span, width=None):
        return [o for o in t.tile(width or t.warp_size) if present(o) and SPANS[span](o, t)]

    def named(span, name):
        _, value, op, identity = FOLDS[name]
        return lambda t: functools.reduce(op, map(value, members(t, span)), identity)

    return {f"sg::{span}_{name}({FOLDS[name][0]})": named(span, name) for span in spans for name in names} | {
        "bits_of(sg::reduce(MAP, Then()))": lambda t: compose(members(t, "reduce")),
        "bits_of(sg::inclusive_scan(MAP, Then()))": lambda t: compose(members(t, "inclusive_scan")),
        "bits_of(sg::exclusive_scan<8>(MAP, {3, 5}, Then()))": lambda t: compose(members(t, "exclusive_scan", 8), 3, 5),
        "sg::reduce_add<4>(v)": lambda t: unsigned(sum(o.v for o in members(t, "reduce", 4))),
        "sg::reduce_add(float(v % 99))": lambda t: sum(o.v % 99 for o in members(t, "reduce")),
        "sg::reduce_max<16>(double(v))": lambda t: max(o.v for o in members(t, "reduce", 16)),
        "float(sg::reduce_add(__half(v % 9)))": lambda t: sum(o.v % 9 for o in members(t, "reduce")),
        "sg::reduce_or(rank == 64)": lambda t: any(o.rank == 64 for o in members(t, "reduce")),
        "sg::reduce_and(rank != 37)": lambda t: all(o.rank != 37 for o in members(t, "reduce")),
        "sg::reduce_or<2>(bool(v & 1))": lambda t: any(o.v & 1 for o in members(t, "reduce", 2)),
        "sg::elect()": lambda t: members(t, "reduce")[0] is t,
        "sg::broadcast_first(wide)": lambda t: members(t, "reduce")[0].wide,
        "sg::ballot(v & 1)": lambda t: mask_of(o for o in members(t, "reduce") if o.v & 1),
    }


def test_folds_in_whole_partial_and_divergent_warps(device):
    """Of the warps, the first is whole, the second has holes and the third is cut short."""

    def present(t):
        return t.rank // t.warp_size != 1 or t.high % 3

    rows = {
        f"if (rank / warpSize != 1 || high % 3) result = {row};": lambda t, f=model: f(t) if present(t) else UNTOUCHED
        for row, model in fold_rows(present, ["add"]).items()
    }
    lanes.check_table(device, rows, PRELUDE, block=2 * device.warp_size + 11)


def test_every_named_fold(cpu):
    rows = fold_rows(lambda t: True, FOLDS)
    rows["bits_of(sg::exclusive_scan_min(1.f))"] = lambda t: 0x3F800000 if t.lane else 0x7F800000
    rows['sg::reduce_min(lane == 3 ? nanf("") : lane + 2.f)'] = lambda t: 2
    lanes.check_table(cpu, rows, PRELUDE, block=75)


def neighbour(t, step, width=None):
    width = width or t.warp_size
    return t.warp[t.lane + step] if 0 <= t.lane % width + step < width else t


@pytest.mark.parametrize("dialect", ["cuda", "hip"])
def test_shuffles_and_votes(device, dialect):
    ballot = "auto words = __builtin_spirv_subgroup_ballot(v & 6); result = "
    rows = {
        "sg::size()": lambda t: t.warp_size,
        "sg::lane_id()": lambda t: t.lane,
        "sg::lane_mask_eq()": lambda t: 1 << t.lane,
        "sg::lane_mask_lt()": lambda t: mask_of(t.warp[: t.lane]),
        "sg::lane_mask_le()": lambda t: mask_of(t.warp[: t.lane + 1]),
        "sg::lane_mask_ge()": lambda t: mask_of(t.warp[t.lane :]),
        "sg::lane_mask_gt()": lambda t: mask_of(t.warp[t.lane + 1 :]),
        "sg::any(rank == 3)": lambda t: t.rank < t.warp_size,
        "sg::all(rank != 3)": lambda t: t.rank >= t.warp_size,
        "sg::all_equal(rank == 3 ? 1.0 : 2.0)": lambda t: t.rank >= t.warp_size,
        "sg::broadcast(wide, rank / warpSize + 5)": lambda t: t.warp[t.rank // t.warp_size + 5].wide,
        "bits_of(sg::shuffle(from_bits<Odd>(wide), high % warpSize))": lambda t: unsigned(
            t.warp[t.high % t.warp_size].wide, 56
        ),
        "bits_of(sg::shuffle_up(from_bits<__half>(v), 3))": lambda t: neighbour(t, -3).v & 0xFFFF,
        "sg::shuffle_down<8>(v, 3)": lambda t: neighbour(t, 3, 8).v,
        "sg::shuffle_down(v, high % 80)": lambda t: neighbour(t, t.high % 80).v,
        "sg::shuffle_xor<8>(v, high % 16)": lambda t: t.warp[t.lane ^ t.high % 16].v if t.high % 16 < 8 else t.v,
        "__spirv_GroupNonUniformShuffle(3, wide, 9)": lambda t: t.warp[9].wide,
        "__spirv_GroupNonUniformShuffleUp(3, (signed char)v, 2)": lambda t: signed(neighbour(t, -2).v, 8),
        "__spirv_GroupNonUniformShuffleDown(3, double(v), 2)": lambda t: neighbour(t, 2).v,
        "__spirv_GroupNonUniformShuffleXor(3, v, warpSize - 1)": lambda t: t.warp[-1 - t.lane].v,
        ballot + "words.x | u64(words[1]) << 32;": lambda t: t.ballot(lambda o: o.v & 6),
        ballot + "words.z | words.w;": lambda t: 0,
    }
    lanes.check_table(device, rows, PRELUDE, dialect=dialect)


def test_spirvs_shuffles_keep_every_scalar_type(device):
    sizes = {"char": 8, "unsigned short": 16, "long": 64, "_Float16": 16, "float": 32, "double": 64, "int*": 64}
    call = "bits_of<{0}>(__spirv_GroupNonUniformShuffleXor(3, from_bits<{0}>(wide), 17))"
    rows = {call.format(name): lambda t, n=n: unsigned(t.warp[t.lane ^ 17].wide, n) for name, n in sizes.items()}
    rows["__spirv_GroupNonUniformShuffleXor(3, bool(v & 1), 17)"] = lambda t: t.warp[t.lane ^ 17].v & 1
    lanes.check_table(device, rows)


def test_a_barrier_completes_when_only_some_warps_call_it(device):
    source = """
    __global__ void k(int* out) {
        __shared__ int shared[64];
        if (threadIdx.x >= 64) return;
        shared[threadIdx.x] = threadIdx.x;
        hipc::subgroup::barrier();
        out[threadIdx.x] = shared[threadIdx.x ^ 31];
    }"""
    out = np.zeros(64, np.int32)
    device.load(source, filename="k.hip")["k"]((1,), (128,), (out,))
    np.testing.assert_array_equal(out, np.arange(64) ^ 31)


def instructions(body, arch, dialect):
    source = f"__global__ void k(float* p) {{ float v = p[threadIdx.x]; p[threadIdx.x] = {body}; }}"
    return re.findall(r"^\t([a-z]\w+)", lanes.emit(source, "asm", arch, dialect), re.MULTILINE)


@pytest.mark.parametrize(("arch", "dialect"), [("gfx942", "hip"), ("gfx942", "cuda"), ("gfx1100", "hip")])
def test_folds_need_no_permute_through_the_lds_unit(arch, dialect):
    used = instructions("hipc::subgroup::reduce_add(v) * hipc::subgroup::inclusive_scan_max(v)", arch, dialect)
    allowed = {"ds_swizzle_b32"} if dialect == "cuda" else set()
    assert {name for name in used if name.startswith("ds_")} <= allowed


@pytest.mark.parametrize(("arch", "dialect"), [("gfx942", "hip"), ("gfx942", "cuda"), ("gfx1100", "hip")])
@pytest.mark.parametrize("name", ["reduce_or", "reduce_and"])
def test_a_reduction_of_bools_is_a_ballot(arch, dialect, name):
    with_it, without = (instructions(f"{call}(v > 1)", arch, dialect) for call in (f"hipc::subgroup::{name}", ""))
    assert len(with_it) - len(without) <= 5
    assert not any(used.startswith("ds_") for used in with_it)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("call", ["broadcast(v, blockIdx.x)", "broadcast_first(v)"])
def test_a_broadcast_is_a_lane_read(arch, call):
    used = instructions(f"hipc::subgroup::{call}", arch, "hip")
    assert [name for name in used if re.match("ds_|v_read", name)] == ["v_readlane_b32"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("hipc::subgroup::reduce_add<12>(1);", "power of two"),
        ("hipc::subgroup::shuffle<64>(1, 0);", "at most the warp's size"),
        (
            "struct S { __device__ S() {} __device__ S(const S&) {} }; hipc::subgroup::shuffle(S(), 0);",
            "trivially copyable",
        ),
        ("__spirv_GroupNonUniformShuffle(2, 1.f, 0);", "Subgroup"),
        ("int bits = __builtin_spirv_subgroup_ballot(true);", "'int'"),
        ("__builtin_spirv_subgroup_ballot(__builtin_spirv_subgroup_ballot(true));", "bool"),
    ],
)
def test_misuse_is_an_error_at_the_users_line(statement, message):
    with pytest.raises(hipc.CompileError, match=message) as raised:
        hipc.compile(f"__global__ void k() {{\n{statement}\n}}", arch="gfx942", filename="k.cu")
    assert (raised.value.diagnostics[0].file, raised.value.diagnostics[0].line) == ("k.cu", 2)
