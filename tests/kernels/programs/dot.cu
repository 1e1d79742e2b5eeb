// A dot product in one launch: the last block to finish adds up the blocks' partial sums.
#define FULL_MASK 0xffffffff

__device__ unsigned int finished = 0;

__inline__ __device__ double warpSum(double value)
{
    for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(FULL_MASK, value, offset);
    return value;
}

__inline__ __device__ double blockSum(double value)
{
    static __shared__ double totals[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    value = warpSum(value);
    if (lane == 0) totals[warp] = value;
    __syncthreads();
    value = threadIdx.x < blockDim.x / 32 ? totals[lane] : 0;
    if (warp == 0) value = warpSum(value);
    return value;
}

extern "C" __global__ void dot(const double *a, const double *b, int n, volatile double *partial, double *result)
{
    __shared__ bool isLast;
    double sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += a[i] * b[i];
    sum = blockSum(sum);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        isLast = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (isLast) {
        sum = blockSum(threadIdx.x < gridDim.x ? partial[threadIdx.x] : 0);
        if (threadIdx.x == 0) *result = sum;
    }
}
