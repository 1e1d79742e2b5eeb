// CUB over logical warps of 8, and over a block of 80 threads, which ends in a partial warp at both warp sizes.
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "lanes.h"
#include "maps.h"

// Each use has storage of its own, so that none needs a barrier.
#define COLLECTIVE(index, ...)                                        \
    [&] {                                                             \
        __shared__ typename cub::__VA_ARGS__::TempStorage storage[10]; \
        return cub::__VA_ARGS__(storage[index]);                      \
    }()
#define WARP(...) COLLECTIVE(rank / 8, __VA_ARGS__)
#define BLOCK(...) COLLECTIVE(0, __VA_ARGS__)

KERNEL(warp_reduce) {
    out[0] = WARP(WarpReduce<unsigned, 8>).Sum(v);
    out[1] = WARP(WarpReduce<unsigned, 8>).Sum(v, 5);
    out[2] = bits_of(WARP(WarpReduce<Map, 8>).Reduce(MAP, Then()));
    out[3] = WARP(WarpReduce<unsigned, 8>).HeadSegmentedSum(v, high % 3 == 0);
    out[4] = WARP(WarpReduce<unsigned, 8>).TailSegmentedSum(v, high % 3 == 0);
    if (rank < 7) out[5] = WARP(WarpReduce<unsigned, 7>).Sum(v);
}

KERNEL(warp_scan) {
    unsigned a, b;
    Map map;
    auto scan = WARP(WarpScan<unsigned, 8>);
    scan.InclusiveSum(v, a, b);
    out[0] = a, out[1] = b;
    scan.ExclusiveSum(v, a);
    out[2] = a, out[3] = scan.Broadcast(v, 5);
    scan.Scan(v, a, b, 9, cuda::maximum<>());
    out[4] = a, out[5] = b;
    WARP(WarpScan<Map, 8>).ExclusiveScan(MAP, map, Map{3, 5}, Then());
    out[6] = bits_of(map);
    out[7] = cub::ShuffleIndex<8>(wide, 3, FULL);
    out[8] = cub::ShuffleUp<8>(v, 2, 1, FULL), out[9] = cub::ShuffleDown<8>(v, 2, 6, FULL);
}

KERNEL(block_reduce) {
    unsigned items[] = {v, high};
    out[0] = BLOCK(BlockReduce<unsigned, 80>).Sum(items);
    out[1] = BLOCK(BlockReduce<unsigned, 80>).Sum(v, 37);
    out[2] = bits_of(BLOCK(BlockReduce<Map, 80, cub::BlockReduceAlgorithm::BLOCK_REDUCE_RAKING>).Reduce(MAP, Then()));
    out[3] = BLOCK(BlockReduce<cub::KeyValuePair<int, int>, 80>).Reduce({rank, int(v % 9)}, cub::ArgMax()).key;
}

struct Running {
    unsigned total;
    __device__ unsigned operator()(unsigned block) { return (total += block) - block; }
};

KERNEL(block_scan) {
    unsigned a, b, items[] = {v, high}, least[2];
    BLOCK(BlockScan<unsigned, 80, cub::BlockScanAlgorithm(cub::BLOCK_SCAN_RAKING)>).InclusiveSum(v, a, b);
    out[0] = a, out[1] = b;
    BLOCK(BlockScan<unsigned, 80>).InclusiveScan(items, least, cuda::minimum<unsigned>());
    BLOCK(BlockScan<unsigned, 80>).ExclusiveSum(items, items);
    out[2] = least[0], out[3] = items[0], out[4] = items[1];

    Map map;
    BLOCK(BlockScan<Map, 80, cub::BLOCK_SCAN_WARP_SCANS>).ExclusiveScan(MAP, map, Map{3, 5}, Then());
    out[5] = bits_of(map);

    Running running = {7};
    BLOCK(BlockScan<unsigned, 80>).ExclusiveSum(v, a, running);
    BLOCK(BlockScan<unsigned, 80>).InclusiveSum(v, b, running);
    out[6] = a, out[7] = b;
}

// A block of 64 threads loads numbers one way, and stores 101 of them another way.
template <cub::BlockLoadAlgorithm load, cub::BlockStoreAlgorithm store> __device__ u64 transfer(int rank, unsigned v) {
    __shared__ __align__(16) unsigned from[128], to[128];
    unsigned items[2];
    from[rank] = v, from[rank + 64] = ~v, to[rank] = to[rank + 64] = 1;
    __syncthreads();
    if (load == cub::BLOCK_LOAD_VECTORIZE) BLOCK(BlockLoad<unsigned, 64, 2, load>).Load(from, items);
    else BLOCK(BlockLoad<unsigned, 64, 2, load>).Load(from, items, 91, 2u);
    BLOCK(BlockStore<unsigned, 64, 2, store>).Store(to, items, 101);
    __syncthreads();
    return u64(to[rank + 64]) << 32 | to[rank];
}

KERNEL(transfers) {
    out[0] = transfer<cub::BLOCK_LOAD_DIRECT, cub::BLOCK_STORE_WARP_TRANSPOSE>(rank, v);
    out[1] = transfer<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_VECTORIZE>(rank, v);
    out[2] = transfer<cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED>(rank, v);
    out[3] = transfer<cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_TRANSPOSE>(rank, v);
    out[4] = transfer<cub::BLOCK_LOAD_STRIPED, cub::BLOCK_STORE_DIRECT>(rank, v);
    out[5] = transfer<cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, cub::BLOCK_STORE_STRIPED>(rank, v);
}
