// Shuffles over the whole warp.
#include "lanes.h"
#ifdef __CUDACC_RTC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

__device__ __forceinline__ void four_forms(u64*& out, unsigned v, int operand, int width) {
    *out++ = __shfl_sync(FULL, v, operand, width);
    *out++ = __shfl_up_sync(FULL, v, operand, width);
    *out++ = __shfl_down_sync(FULL, v, operand, width);
    *out++ = __shfl_xor_sync(FULL, v, operand, width);
}

__device__ int operands[] = {0, 1, 5, 31, 33, -3};

KERNEL(run_time_operands) {
#pragma unroll 1
    for (int width = 1; width <= warpSize; width *= 2) {
#pragma unroll 1
        for (int i = 0; i < 6; ++i) four_forms(out, v, operands[i], width);
        four_forms(out, v, high % 40, width);
    }
}

// AMD has special instructions for many of these.
KERNEL(constant_operands) {
#pragma unroll
    for (int width = 4; width <= warpSize; width *= 4) {
        four_forms(out, v, 3, width);
        four_forms(out, v, 4, width);
    }
#pragma unroll
    for (int operand = 1; operand < warpSize; operand *= 2) four_forms(out, v, operand, warpSize);
    four_forms(out, v, 33, warpSize);
    four_forms(out, v, -1, 8);
}

KERNEL(wide_types) {
    out[0] = __shfl_sync(FULL, wide, 7);
    out[1] = __shfl_up_sync(FULL, (long long)wide, 1);
    out[2] = __shfl_down_sync(FULL, (unsigned long)wide, 2);
    out[3] = __shfl_xor_sync(FULL, (long)wide, 3);
    out[4] = bits_of(__shfl_xor_sync(FULL, from_bits<double>(wide | 0x7FF0000000000000), 1));
    out[5] = bits_of(__shfl_xor_sync(FULL, from_bits<float>(v | 0x7F800000), 1));
    out[6] = __shfl_xor_sync(FULL, (int)v, 1);
}

#ifndef __HIPCC_RTC__
KERNEL(narrow_types) {
    out[0] = bits_of(__shfl_sync(FULL, (signed char)v, 7));
    out[1] = bits_of(__shfl_up_sync(FULL, (unsigned short)v, 1));
    out[2] = bits_of(__shfl_down_sync(FULL, from_bits<__half>(v), 2));
    out[3] = bits_of(__shfl_xor_sync(FULL, from_bits<__half2>(v), 3));
    out[4] = bits_of(__shfl_xor_sync(FULL, from_bits<__nv_bfloat16>(v), 1));
    out[5] = bits_of(__shfl_xor_sync(FULL, from_bits<__nv_bfloat162>(v), 1));
    out[6] = bits_of(__shfl_xor_sync(FULL, bool(v & 1), 1));
}
#endif

KERNEL(warp_sum) {
    for (int offset = warpSize / 2; offset; offset /= 2) v += __shfl_down_sync(FULL, v, offset);
    out[0] = __shfl_sync(FULL, v, 0);
}

KERNEL(one_lane_sets_the_value) {
    unsigned value;
    if (lane == 0) value = v;
    out[0] = __shfl_sync(FULL, value, 0);
}

KERNEL(warp_barrier) {
    __shared__ unsigned shared[128];
    shared[rank] = v;
    __syncthreads();
    out[0] = shared[rank ^ warpSize];
    __syncthreads();
    if (rank >= warpSize) return;
    shared[rank] = high;
#ifdef __HIPCC_RTC__
    __threadfence_block();
#else
    __syncwarp();
#endif
    out[1] = shared[rank ^ 5];
}
