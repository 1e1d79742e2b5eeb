// Calls that name their lanes. Here a warp is split in three by `v % 3`, so each mask has holes.
#include "lanes.h"

__device__ __forceinline__ mask_t own_third(unsigned v) {
    mask_t zero = __ballot_sync(FULL, v % 3 == 0), one = __ballot_sync(FULL, v % 3 == 1);
    mask_t two = __ballot_sync(FULL, v % 3 == 2);
    return v % 3 == 0 ? zero : v % 3 == 1 ? one : two;
}

KERNEL(disjoint_masks) {
    mask_t mask = own_third(v);
    __syncwarp(mask);
    out[0] = __ballot_sync(mask, high & 1);
    out[1] = __any_sync(mask, v % 3 == 1);
    out[2] = __all_sync(mask, v % 3 == 1);
    out[3] = __uni_sync(mask, v % 3);
    out[4] = __uni_sync(mask, high & 1);
    out[5] = __shfl_sync(mask, v, __ffsll(mask) - 1);
    out[6] = __match_any_sync(mask, high % 2);
}

KERNEL(matches) {
    int same;
    out[0] = __match_any_sync(FULL, v % 5);
    out[1] = __match_any_sync(FULL, wide & 0x100000001);
    out[2] = __match_any_sync(FULL, from_bits<float>(v & 0x80000000));
    out[3] = __match_any_sync(FULL, from_bits<double>(0x7FF8000000000000 | (v & 1)));
    out[4] = __match_all_sync(FULL, from_bits<float>(0x7FC00000 | rank / warpSize), &same);
    out[5] = same;
    out[6] = __match_all_sync(FULL, u64(rank == 5) << 40, &same);
    out[7] = same;
}

__device__ __forceinline__ void reduce(u64* out, mask_t mask, unsigned high) {
    out[0] = __reduce_add_sync(mask, high);
    out[1] = __reduce_min_sync(mask, high);
    out[2] = __reduce_max_sync(mask, high);
    out[3] = __reduce_min_sync(mask, (int)high);
    out[4] = __reduce_max_sync(mask, (int)high);
    out[5] = __reduce_and_sync(mask, high | 0xFFFF00F0);
    out[6] = __reduce_or_sync(mask, high & 0x00FF0F00);
    out[7] = __reduce_xor_sync(mask, high);
}

KERNEL(reductions) {
    mask_t third = own_third(v);
#pragma unroll 1
    for (int round = 0; round < 2; ++round) reduce(out + 8 * round, round ? third : FULL, high);
}

KERNEL(full_mask_after_returns) {
    if (v % 3 == 0) return;
    mask_t present = __ballot_sync(FULL, 1);
    out[0] = present;
    out[1] = __all_sync(FULL, v % 3);
    out[2] = __shfl_sync(FULL, v, __ffsll(present) - 1);
    out[3] = __reduce_add_sync(FULL, v);
}

KERNEL(block_votes) {
    out[0] = __syncthreads_count(v & 256);
    out[1] = __syncthreads_count(v % 3);
    out[2] = __syncthreads_or(rank == 70);
    out[3] = __syncthreads_or(0);
    out[4] = __syncthreads_and(rank != 70);
    out[5] = __syncthreads_and(rank + 1);
}
