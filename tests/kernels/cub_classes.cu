// CUB's classes that move or sort items, over a block of 64 threads with two items each, and over logical warps of 8.
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_store.cuh>

#include "lanes.h"

// Runs `call` on fresh items `a` and `b`, and writes out `a`.
#define STEP(index, Class, call)                                        \
    {                                                                   \
        __shared__ typename Class::TempStorage storage[8];              \
        unsigned a[2] = {v, high}, b[2] = {v % 5, high % 5};            \
        Class object(storage[index]);                                   \
        call;                                                           \
        *out++ = u64(a[1]) << 32 | a[0];                                \
    }
#define BLOCK(Class, ...) STEP(0, Class, (__VA_ARGS__))
#define WARP(Class, ...) STEP(rank / 8, Class, (__VA_ARGS__))

struct Minus { __device__ unsigned operator()(unsigned a, unsigned b) const { return a - b; } };
struct Unequal { __device__ bool operator()(unsigned a, unsigned b) const { return a != b; } };
struct AtIndex { __device__ bool operator()(unsigned a, unsigned b, int index) const { return a < b && index % 3; } };
struct Greater { __device__ bool operator()(unsigned a, unsigned b) const { return a > b; } };

KERNEL(exchanges) {
    using Block = cub::BlockExchange<unsigned, 64, 2>;
    using Warp = cub::WarpExchange<unsigned, 2, 8, cub::WARP_EXCHANGE_SMEM>;
    int reversed[2] = {127 - 2 * rank, 126 - 2 * rank}, in_warp[2] = {reversed[0] % 16, reversed[1] % 16};
    BLOCK(Block, object.BlockedToStriped(a, a))
    BLOCK(Block, object.StripedToBlocked(a))
    BLOCK(Block, object.BlockedToWarpStriped(a, a))
    BLOCK(Block, object.ScatterToBlocked(a, reversed))
    WARP(Warp, object.BlockedToStriped(a, a))
    WARP(Warp, object.ScatterToStriped(a, in_warp))
}

KERNEL(neighbours) {
    using Shuffle = cub::BlockShuffle<unsigned, 64>;
    using Differences = cub::BlockAdjacentDifference<unsigned, 64>;
    using Flags = cub::BlockDiscontinuity<unsigned, 64>;
    unsigned other[2];
    BLOCK(Shuffle, object.Offset(v, a[0], -3), __syncthreads(), object.Rotate(v, a[1], 5))
    BLOCK(Shuffle, object.Up(a, a))
    BLOCK(Shuffle, object.Down(a, a, b[0]), a[0] += b[0])
    BLOCK(Differences, object.SubtractLeft(a, a, Minus()))
    BLOCK(Differences, object.SubtractLeftPartialTile(a, a, Minus(), 77, 9))
    BLOCK(Differences, object.SubtractRight(a, a, Minus(), 9))
    BLOCK(Differences, object.SubtractRightPartialTile(a, a, Minus(), 77))
    BLOCK(Flags, object.FlagHeads(a, b, Unequal()))
    BLOCK(Flags, object.FlagTails(a, b, AtIndex(), 9))
    BLOCK(Flags, object.FlagHeadsAndTails(a, 0u, other, b, AtIndex()), a[0] += 2 * other[0], a[1] += 2 * other[1])
}

KERNEL(sorts) {
    using Merge = cub::BlockMergeSort<unsigned, 64, 2, unsigned>;
    using Warp = cub::WarpMergeSort<unsigned, 2, 8, cub::NullType>;
    using Radix = cub::BlockRadixSort<unsigned, 64, 2>;
    using Floats = cub::BlockRadixSort<float, 64, 2, unsigned>;
    float keys[2] = {(v % 5 - 2.0f) * (rank % 2 ? 1 : -1), high % 5 - 2.0f};
    BLOCK(Merge, object.StableSort(b, a, Greater()))
    BLOCK(Merge, object.Sort(a, Greater(), 78, 0u))
    WARP(Warp, object.Sort(a, Greater()))
    BLOCK(Radix, object.SortBlockedToStriped(a, 3, 9))
    BLOCK(Floats, object.SortDescending(keys, a))
}

KERNEL(counts_and_transfers) {
    using Histogram = cub::BlockHistogram<unsigned, 64, 2, 5, cub::BLOCK_HISTO_ATOMIC>;
    using Load = cub::WarpLoad<unsigned, 2, cub::WARP_LOAD_STRIPED, 8>;
    using Store = cub::WarpStore<unsigned, 2, cub::WARP_STORE_TRANSPOSE, 8>;
    using Runs = cub::BlockRunLengthDecode<unsigned, 64, 2, 2>;
    __shared__ unsigned bins[5], memory[128];
    __shared__ Runs::TempStorage runs;
    BLOCK(Histogram, object.Histogram(b, bins), __syncthreads(), a[0] = bins[rank % 5])
    WARP(Store, object.Store(memory + rank / 8 * 16, a), __syncthreads(), a[0] = a[1] = memory[rank])
    WARP(Load, object.Load(memory + rank / 8 * 16, a, 11, 7u))

    unsigned items[2] = {v, high}, lengths[2] = {v % 5 + 1, high % 5 + 1}, offsets[2], total;
    Runs(runs, items, lengths, total).RunLengthDecode(items, offsets, 3);
    *out++ = u64(items[1]) << 32 | offsets[0] << 16 | total;
    cub::LoadDirectWarpStriped(rank, memory, items);
    __syncthreads();
    cub::StoreDirectStriped<64>(rank, memory, items);
    __syncthreads();
    cub::LoadDirectBlocked(rank, memory, items, 100, 1u);
    *out++ = u64(items[1]) << 32 | items[0];
}
