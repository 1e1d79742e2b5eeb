// As in memory.cu.
#include <cassert>
#define KERNEL(name) __global__ void name(const int* in, int* out)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(two_barriers) {
    if (threadIdx.x < 40 || MENDED)
        __syncthreads();  // barrier: thread (40, 0, 0) and 23 more wait here
    else
        __syncthreads();
}

KERNEL(uneven_trips) {
    for (int i = threadIdx.x; i < (MENDED ? 128 : 100); i += 64) __syncthreads();  // barrier: different barriers
    __syncthreads();
}

KERNEL(outside_own_mask) {
    if (threadIdx.x % 32 < 16 || !MENDED)
        out[I] = __shfl_sync(0xFFFF, in[I], 0);  // warp-mask: lane 16 is not in its own mask, 0x0000ffff
}

KERNEL(overlapping_masks) {
    unsigned mask = threadIdx.x % 32 < 16 ? (MENDED ? 0xFFFF : 0x1FFFF) : 0xFFFF0000;
    out[I] = __ballot_sync(mask, 1);  // warp-mask: lane 0 names lane 16
}

KERNEL(lanes_never_come) {
    if (threadIdx.x % 32 < 8) __syncwarp(MENDED ? 0xFF : 0xFFFFFFFF);  // warp-mask: names the lanes 0xffffff00
    __syncthreads();
}

KERNEL(failed_assertion) {
    assert(in[I] < 100 + 28 * MENDED);  // trap: assertion failed: in[I] < 100
}

KERNEL(explicit_trap) {
    if (in[I] == 77 && !MENDED) __trap();  // trap: block (1, 0, 0), thread (13, 0, 0)
}

KERNEL(division_by_zero) {
    out[I] = 1000 % (in[I] + MENDED);  // trap: integer division by zero
}

__device__ int bottomless(int depth) {  // trap in stack_overflow: stack overflow
    return depth == 1000 && MENDED ? 0 : bottomless(depth + 1);
}

KERNEL(stack_overflow) { out[I] = bottomless(in[I]); }

__device__ int twice(int x) { return 2 * x; }
__device__ int (*operations[2])(int) = {twice, nullptr};

KERNEL(null_function) {
    out[I] = operations[in[!MENDED]](3);  // trap: call through a pointer that is null
}
