// Sums an array with shuffles. A warp has 32 lanes on every target, because this is CUDA.
__global__ void warp_sum(const float *x, float *total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = i < n ? x[i] : 0;
    for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}
