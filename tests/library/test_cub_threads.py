"""CUB's ranks and seeded scans, and what it offers below its collectives."""

from tests import lanes
from tests.lanes import ANY, unsigned
from tests.library.test_asynchronous import CheckedCpu
from tests.library.test_cub_classes import tile_of

PRELUDE = """
#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_raking_layout.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/thread/thread_load.cuh>
#include <cub/thread/thread_store.cuh>
#include <cub/warp/warp_scan.cuh>
__device__ u64 memory[128];
struct Add { __device__ unsigned operator()(unsigned a, unsigned b) const { return a + b; } };
struct Twice { __device__ u64 operator()(int x) const { return 2 * x; } };
"""


def ranked(t, sign):
    digits = [sign * (item >> 4 & 7) for item in tile_of(t.block)]
    order = sorted(range(128), key=digits.__getitem__)
    start = sum(digit < sign * t.rank for digit in digits) if t.rank < 8 else 0
    return start << 16 | order.index(2 * t.rank + 1) << 8 | order.index(2 * t.rank)


def sum_before(t, threads):
    return lanes.total(lanes.up_to(threads, t)[:-1])


RANK = """using Rank = cub::BlockRadixRank<64, 3, DESCENDING>; __shared__ Rank::TempStorage storage;
    unsigned keys[2] = {v, high}; int ranks[2], start[1] = {};
    Rank(storage).RankKeys(keys, ranks, cub::EXTRACTOR<unsigned>(4, 3), start);
    result = start[0] << 16 | ranks[1] << 8 | ranks[0];"""
WARP = "__shared__ cub::WarpScan<unsigned>::TempStorage s[2]; cub::WarpScan<unsigned> w(s[rank / 32]); unsigned x, y;"
CURRENT = {
    RANK.replace("DESCENDING", "false").replace("EXTRACTOR", "BFEDigitExtractor"): lambda t: ranked(t, 1),
    RANK.replace("DESCENDING", "true").replace("EXTRACTOR", "ShiftDigitExtractor"): lambda t: ranked(t, -1),
    f"{WARP} w.InclusiveScan(v, x, 5u, Add(), y); result = u64(y) << 32 | x;": lambda t: (
        lanes.total(t.warp) << 32 | unsigned(5 + sum_before(t, t.warp) + t.v)
    ),
    f"{WARP} w.ExclusiveScan(v, x, Add(), y); result = u64(y) << 32 | x;": lambda t: (
        lanes.total(t.warp) << 32 | sum_before(t, t.warp) if t.lane else ANY
    ),
    f"{WARP} w.Scan(v, x, y, Add()); result = lane ? x - y : v;": lambda t: t.v,
    """__shared__ cub::BlockScan<unsigned, 64>::TempStorage s; unsigned x[2] = {v, 0};
    cub::BlockScan<unsigned, 64>(s).InclusiveScan(x, x, 5u, Add()); result = x[1];""": lambda t: unsigned(
        5 + sum_before(t, t.block) + t.v
    ),
    """using Layout = cub::BlockRakingLayout<int, 120>; __shared__ Layout::TempStorage s;
    result = (Layout::PlacementPtr(s, rank) - Layout::RakingPtr(s, 1) + 5) * 1000 + sizeof s;
    static_assert(Layout::RAKING_THREADS == 30 && Layout::SEGMENT_LENGTH == 4 && Layout::UNGUARDED);""": lambda t: (
        (t.rank + t.rank // 4) * 1000 + 608
    ),
    """__shared__ cub::Uninitialized<u64[64]> s; s.Alias()[rank] = cub::WarpMask<8>(lane / 8) + cub::WarpMask<5>(0);
    result = s.Alias()[cub::RowMajorTid(64, 1, 1)] + cub::Log2<9>::VALUE + cub::PowerOfTwo<8>::VALUE;""": lambda t: (
        unsigned((255 << t.lane // 8 * 8) + 31) + 5
    ),
}
LOADS = ("LOAD_DEFAULT", "LOAD_CA", "LOAD_CG", "LOAD_CS", "LOAD_CV", "LOAD_VOLATILE", "LOAD_LDG")
STORES = ("STORE_DEFAULT", "STORE_WB", "STORE_CG", "STORE_CS", "STORE_WT", "STORE_VOLATILE", "STORE_WB")
TESTED = {*LOADS, *STORES}
# Version 3 of CUB has dropped most of these.
OTHERS = {
    "result = 0;"
    + "".join(
        f"""cub::ThreadStore<cub::CacheStoreModifier(cub::{store})>(memory + rank, result + v);
        result = cub::ThreadLoad<cub::CacheLoadModifier(cub::{load})>(memory + rank);"""
        for load, store in zip(LOADS, STORES, strict=True)
    ): lambda t: 7 * t.v,
    """cub::CTA_SYNC(); cub::WARP_SYNC(FULL);
    result = cub::CTA_SYNC_AND(rank) + 2 * cub::CTA_SYNC_OR(rank) + 4 * cub::WARP_ANY(rank == 9, FULL)
        + 8 * cub::WARP_ALL(rank, FULL) + 16 * cub::WARP_BALLOT(lane == 1, FULL);""": lambda t: (
        38 if t.rank < 32 else 42
    ),
    """result = cub::LaneId() + 100 * cub::WarpId() + (cub::LaneMaskLe() ^ cub::LaneMaskLt());
    result += cub::LaneMaskGe() - cub::LaneMaskGt();""": lambda t: (
        unsigned(t.lane + t.rank // 32 * 100 + 2**t.lane) + 2**t.lane
    ),
    """cub::DivideAndRoundUp(rank, 7) + cub::Int2Type<CUB_PTX_WARP_THREADS>::VALUE
    + cub::NumericTraits<short>::Max()""": (lambda t: -(-t.rank // 7) + 32 + 32767),
    """unsigned x[2] = {v, high}; __syncthreads(); cub::StoreDirectBlockedVectorized(rank, (unsigned*)memory, x);
    __syncthreads(); cub::LoadDirectBlockedVectorized(63 - rank, (unsigned*)memory, x);
    result = cub::ThreadReduce(x, Add()) + cub::internal::ThreadReduce(x, cub::Sum(), 1ull << 40);""": lambda t: (
        unsigned(total := t.block[63 - t.rank].v + t.block[63 - t.rank].high) + total + 2**40
    ),
    "2 * cub::Max()(lane, 7.5f) + cub::Min()(3u, 1ull << 32)": lambda t: max(2 * t.lane, 15) + 3,
    """cub::CountingInputIterator<int> counting(rank); cub::ConstantInputIterator<int> constant(1000);
    cub::TransformInputIterator<u64, Twice, decltype(counting)> twice(counting + 2, Twice());
    cub::ArgIndexInputIterator<decltype(twice)> pairs(twice++);
    result = (++pairs)[2].key + pairs[2].value + *twice + constant[rank] + (counting + 9 - counting);""": lambda t: (
        3 + 2 * (t.rank + 5) + 2 * (t.rank + 3) + 1009
    ),
    """__syncthreads(); memory[rank] = wide; __syncthreads();
    result = cub::CacheModifiedInputIterator<cub::LOAD_CG, u64>(memory)[rank ^ 1];""": lambda t: (
        t.block[t.rank ^ 1].wide
    ),
}


def test_values():
    lanes.check_table(CheckedCpu(), CURRENT | OTHERS, PRELUDE)


def test_nvidias_cub_agrees_with_the_models():
    lanes.check_table(lanes.NVIDIA, CURRENT, PRELUDE)
