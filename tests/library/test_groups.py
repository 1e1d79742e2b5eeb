"""Cooperative groups. NVIDIA's own must agree with the same models."""

import operator

import numpy as np
import pytest

import hipc
from tests import lanes
from tests.lanes import UNTOUCHED, compose, signed, total, unsigned, up_to


def ranks(threads, predicate):
    return sum(1 << rank for rank, o in enumerate(threads) if predicate(o))


def moved(threads, t, step):
    rank = threads.index(t) + step
    return threads[rank] if 0 <= rank < len(threads) else t


GROUPS_PRELUDE = """
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include "maps.h"
namespace cg = cooperative_groups;
#define BLOCK cg::this_thread_block()
#define TILE(size) cg::tiled_partition<size>(BLOCK)

// Reads the value of the thread with the mirrored rank.
__device__ unsigned mirror(const cg::thread_group& group, int rank, unsigned v) {
    __shared__ unsigned shared[128];
    __syncthreads();
    shared[rank] = v;
    group.sync();
    return shared[rank + group.size() - 1 - 2 * group.thread_rank()];
}
"""


def warp_group_rows(group, members):
    """What a tile and a coalesced group have in common."""
    rows = {
        "g.thread_rank()": lambda m, t: m.index(t),
        "g.size() + 100 * g.num_threads()": lambda m, t: 101 * len(m),
        "g.shfl(wide, high % g.size())": lambda m, t: m[t.high % len(m)].wide,
        "g.shfl_up(v, 2)": lambda m, t: moved(m, t, -2).v,
        "g.shfl_down(v, 3)": lambda m, t: moved(m, t, 3).v,
        "g.ballot(v & 1)": lambda m, t: ranks(m, lambda o: o.v & 1),
        "g.any(v % 11 == 0) + 2 * g.all(v % 11)": lambda m, t: 1 if any(o.v % 11 == 0 for o in m) else 2,
        "g.match_any(v % 3)": lambda m, t: ranks(m, lambda o: o.v % 3 == t.v % 3),
        "[&] { int same; return g.match_all(7, same) * same; }()": lambda m, t: 2 ** len(m) - 1,
        "cg::reduce(g, v, cg::plus<unsigned>())": lambda m, t: total(m),
        "cg::inclusive_scan(g, v)": lambda m, t: total(up_to(m, t)),
        "cg::exclusive_scan(g, v)": lambda m, t: total(up_to(m, t)[:-1]),
    }
    return {
        f"{group} g.sync(); result = {row}; }}": lambda t, f=model: f(members(t), t) if members(t) else UNTOUCHED
        for row, model in rows.items()
    }


def alike(t, key, width=32):
    return [o for o in t.tile(width) if key(o) == key(t)]


GROUPS = {
    **warp_group_rows("{ cg::thread_block_tile<8> g = TILE(8);", lambda t: t.tile(8)),
    **warp_group_rows(
        "if (high % 3) { cg::coalesced_group g = cg::coalesced_threads();",
        lambda t: t.high % 3 and t.lanes(lambda o: o.high % 3),
    ),
    "BLOCK.thread_rank() + 1000 * BLOCK.size()": lambda t: t.rank + 128_000,
    "cg::thread_rank(BLOCK) + 1000 * cg::group_size(BLOCK)": lambda t: t.rank + 128_000,
    "BLOCK.thread_index().y + BLOCK.group_index().x": lambda t: t.rank // 16,
    "BLOCK.dim_threads().x * BLOCK.group_dim().y + BLOCK.num_threads()": lambda t: 256,
    "TILE(16).meta_group_rank() + 100 * TILE(16).meta_group_size()": lambda t: t.rank // 16 + 800,
    "cg::tiled_partition<4>(TILE(32)).meta_group_rank()": lambda t: t.rank % 32 // 4,
    "TILE(32).shfl_xor(v, 17)": lambda t: t.block[t.rank ^ 17].v,
    "cg::this_thread().size()": lambda t: 1,
    "cg::reduce(TILE(32), float(v % 99), cg::greater<float>())": lambda t: max(o.v % 99 for o in t.tile(32)),
    "cg::reduce(TILE(32), int(v), cg::less<int>())": lambda t: min(signed(o.v) for o in t.tile(32)),
    "cg::reduce(TILE(2), v, cg::bit_and<unsigned>())": lambda t: operator.and_(*(o.v for o in t.tile(2))),
    "cg::reduce(TILE(2), v, cg::bit_or<unsigned>())": lambda t: operator.or_(*(o.v for o in t.tile(2))),
    "cg::reduce(TILE(2), wide, cg::bit_xor<u64>())": lambda t: operator.xor(*(o.wide for o in t.tile(2))),
    "cg::reduce(cg::binary_partition(TILE(32), v & 1), v, cg::plus<unsigned>())": lambda t: total(
        alike(t, lambda o: o.v & 1)
    ),
    "cg::labeled_partition(TILE(32), v % 5).thread_rank()": lambda t: alike(t, lambda o: o.v % 5).index(t),
    "mirror(BLOCK, rank, v)": lambda t: t.block[-1 - t.rank].v,
    "mirror(TILE(16), rank, v)": lambda t: t.block[t.rank ^ 15].v,
    "mirror(cg::tiled_partition(BLOCK, 4), rank, v)": lambda t: t.block[t.rank ^ 3].v,
    "mirror(cg::tiled_partition(cg::tiled_partition(BLOCK, 16), 2), rank, v)": lambda t: t.block[t.rank ^ 1].v,
    "result = 0; cg::invoke_one(TILE(4), [&](int n) { result = n; }, 3);": lambda t: 0 if t.rank % 4 else 3,
    """__shared__ unsigned from[128], to[128];
    from[rank] = v; to[rank] = 0;
    cg::sync(BLOCK);
    cg::memcpy_async(BLOCK, to, from, 400);
    cg::memcpy_async(BLOCK, (void*)(to + 100), (const void*)(from + 100), 110);
    cg::wait(BLOCK);
    result = to[127 - rank];
    cg::wait_prior<0>(BLOCK);
    BLOCK.sync();""": lambda t: unsigned(t.block[127 - t.rank].v, 32 if t.rank else 16),
}


def test_groups(device):
    lanes.check_table(device, GROUPS, GROUPS_PRELUDE, block=(16, 8))


def test_tiles_of_several_warps(device):
    """Only the second tile works at first, so a barrier over the block would hang."""
    source = f"""#include "lanes.h"
    {GROUPS_PRELUDE}
    KERNEL(wide_tiles) {{
        __shared__ cg::block_tile_memory<256> scratch;
        auto tile = cg::tiled_partition<128>(cg::this_thread_block(scratch));
        out[0] = tile.meta_group_rank() == 1 ? cg::reduce(tile, v, cg::plus<unsigned>()) : tile.thread_rank();
        out[1] = bits_of(cg::inclusive_scan(tile, MAP, Then()));
        out[2] = tile.shfl(v, 100);
        out[3] = tile.any(rank == 77) + 2 * tile.all(rank != 77);
    }}"""

    def model(t):
        tile, second = t.tile(128), t.rank >= 128
        return [total(tile) if second else t.rank, compose(up_to(tile, t)), tile[100].v, 1 + second]

    if device.arch == "spirv64":
        with pytest.raises(hipc.CompileError, match="tiles wider than a warp"):
            lanes.check(device, source, "wide_tiles", model, block=256)
    else:
        lanes.check(device, source, "wide_tiles", model, block=256)


def test_a_grid_has_ranks(family_device):
    source = """
    __global__ void k(int* out) {
        cooperative_groups::grid_group grid = cooperative_groups::this_grid();
        dim3 index = grid.block_index(), extent = grid.dim_blocks();
        int* own = out + 4 * grid.thread_rank();
        own[0] = (index.z * extent.y + index.y) * grid.group_dim().x + index.x + grid.is_valid();
        own[1] = grid.block_rank();
        own[2] = grid.num_blocks();
        own[3] = grid.size() + grid.num_threads() + 100 * grid.dim_threads().y + 1000 * grid.thread_index().x;
    }"""
    out = np.zeros((48, 4), np.int32)
    family_device.load(source, filename="k.cu")["k"]((2, 3, 2), (2, 2), (out,))
    assert out.tolist() == [[n // 4, n // 4, 12, 696 + 1000 * (n // 4 % 2 * 2 + n % 2)] for n in range(48)]


def test_nvidias_groups_agree_with_the_models():
    """Later architectures copy asynchronously, which the PTX interpreter does not."""
    lanes.check_table(lanes.Vendor("sm_75", 32), GROUPS, GROUPS_PRELUDE, block=(16, 8))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("cg::tiled_partition<24>(cg::this_thread_block());", "power of two"),
        ("cg::tiled_partition<4>(cg::coalesced_threads());", "cut from a thread_block"),
    ],
)
def test_what_is_missing_is_refused_by_name(statement, message):
    source = f"namespace cg = cooperative_groups; __global__ void k() {{\n{statement}\n}}"
    with pytest.raises(hipc.CompileError, match=message) as raised:
        hipc.compile(source, arch="gfx942", filename="k.cu")
    assert raised.value.diagnostics[0].line == 2
