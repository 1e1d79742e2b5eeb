// Keeps the positive elements, with one atomic for each warp. In HIP a warp has as many lanes as the target's wave.
#include <hip/hip_runtime.h>

__global__ void compact(const int *in, int *out, int *count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize;
    bool keep = i < n && in[i] > 0;
    unsigned long long votes = __ballot(keep);
    int start;
    if (lane == 0) start = atomicAdd(count, __popcll(votes));
    start = __shfl(start, 0);
    if (keep) out[start + __popcll(votes & ((1ull << lane) - 1))] = in[i];
}
