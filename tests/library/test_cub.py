"""CUB's reductions and scans. NVIDIA's own CUB must agree with the same models."""

import pytest

from tests import lanes
from tests.lanes import ANY, compose, signed, total, unsigned, up_to


def segment(t, is_head):
    """The sum of the segment that a thread starts, if it does."""
    rest = t.tile(8)[t.rank % 8 + 1 :]
    length = next((n for n, o in enumerate(rest) if is_head(o)), len(rest))
    return total([t, *rest[:length]]) if t.rank % 8 == 0 or is_head(t) else ANY


def warp_reduce(t):
    tile = t.tile(8)
    yield from (total(tile), total(tile[:5]), compose(tile)) if t is tile[0] else [ANY] * 3
    yield segment(t, lambda o: o.high % 3 == 0)
    yield segment(t, lambda o: o.block[o.rank - 1].high % 3 == 0)
    yield ANY if t.rank else total(t.block[:7])


def warp_scan(t):
    tile = t.tile(8)
    through, before = up_to(tile, t), up_to(tile, t)[:-1]
    yield from (total(through), total(tile), total(before), tile[5].v)
    yield from (max([9, *(o.v for o in part)]) for part in (through, before))
    yield compose(before, 3, 5)
    rank = len(before)
    yield from (tile[3].wide, tile[rank - 2 * (rank > 2)].v, tile[rank + 2 * (rank < 5)].v)


def block_reduce(t):
    first_largest = max(t.block, key=lambda o: o.v % 9).rank
    items = unsigned(sum(o.v + o.high for o in t.block))
    return [ANY] * 4 if t.rank else [items, total(t.block[:37]), compose(t.block), first_largest]


def block_scan(t):
    before = t.block[: t.rank]
    items = [item for o in before for item in (o.v, o.high)]
    yield from (total([*before, t]), total(t.block), min([*items, t.v]), unsigned(sum(items)))
    yield from (unsigned(sum(items) + t.v), compose(before, 3, 5))
    yield from (unsigned(7 + total(before)), unsigned(7 + total([*t.block, *before, t])))


def transfers(t):
    numbers = [*(o.v for o in t.block), *(unsigned(~o.v) for o in t.block)]
    loaded = numbers[:91] + [2] * 37
    from_stripes = [loaded[index // 2 + index % 2 * 64] for index in range(128)]
    for items in (loaded, loaded, loaded, numbers, from_stripes, loaded[::2] + loaded[1::2]):
        stored = items[:101] + [1] * 27
        yield stored[t.rank + 64] << 32 | stored[t.rank]


BLOCKS = {warp_reduce: 80, warp_scan: 80, block_reduce: 80, block_scan: 80, transfers: 64}
each_kernel = pytest.mark.parametrize("model", BLOCKS)


@each_kernel
def test_every_thread(device, model):
    lanes.check(device, lanes.read("cub.cu"), model.__name__, model, block=BLOCKS[model])


@each_kernel
def test_nvidias_cub_agrees_with_the_models(model):
    lanes.check(lanes.NVIDIA, lanes.read("cub.cu"), model.__name__, model, block=BLOCKS[model])


HIPCUB = """
#include <hipcub/hipcub.hpp>
#include "lanes.h"
using namespace hipcub;

KERNEL(whole_warps) {
    using Pair = KeyValuePair<int, int>;
    WarpReduce<Pair>::TempStorage storage;
    unsigned sum;
    out[0] = BlockReduce<float, 16, BLOCK_REDUCE_WARP_REDUCTIONS, 4, 2>().Reduce(v % 999, hipcub::Max());
    out[1] = BlockReduce<int, 16, BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, 4, 2>().Reduce(v, hipcub::Min());
    BlockScan<unsigned, 16, BLOCK_SCAN_RAKING_MEMOIZE, 4, 2>().ExclusiveScan(v, sum, 1, hipcub::Sum());
    out[2] = sum;
    out[3] = WarpReduce<Pair>(storage).Reduce(Pair(lane, v % 9), ArgMin()).key;
}
"""


def test_hipcub_in_a_block_of_whole_warps(device):
    def model(t):
        yield from [ANY] * 2 if t.rank else (max(o.v % 999 for o in t.block), min(signed(o.v) for o in t.block))
        yield unsigned(1 + total(t.block[: t.rank]))
        yield min(t.warp, key=lambda o: o.v % 9).lane

    lanes.check(device, HIPCUB, "whole_warps", model, block=(16, 4, 2), dialect="hip")
