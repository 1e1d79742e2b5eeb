// An exclusive prefix sum in two steps: within each block, then adding the totals of the blocks before.
__device__ inline int warp_inclusive_scan(int value, int lane)
{
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        int lower = __shfl_up_sync(0xffffffff, value, distance);
        if (lane >= distance) value += lower;
    }
    return value;
}

extern "C" __global__ void scan_blocks(int *out, const int *in, int *totals, int n)
{
    __shared__ int warp_totals[32];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int lane = threadIdx.x & 31, warp = threadIdx.x >> 5;

    const int value = i < n ? in[i] : 0;
    int sum = warp_inclusive_scan(value, lane);
    if (lane == 31) warp_totals[warp] = sum;
    __syncthreads();
    if (warp == 0) warp_totals[lane] = warp_inclusive_scan(lane < blockDim.x / 32 ? warp_totals[lane] : 0, lane);
    __syncthreads();
    if (warp > 0) sum += warp_totals[warp - 1];

    if (i < n) out[i] = sum - value;
    if (threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = sum;
}

extern "C" __global__ void add_offsets(int *out, const int *totals, int n)
{
    __shared__ int offset;
    if (threadIdx.x == 0) {
        offset = 0;
        for (int block = 0; block < blockIdx.x; ++block) offset += totals[block];
    }
    __syncthreads();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] += offset;
}
