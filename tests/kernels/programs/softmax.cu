// The softmax of each row, one block for each row.
constexpr int kWarp = 32;

template <typename Op>
__device__ __forceinline__ float warp_reduce(float value, Op op)
{
#pragma unroll
    for (int mask = kWarp / 2; mask > 0; mask >>= 1) value = op(value, __shfl_xor_sync(0xffffffff, value, mask));
    return value;
}

template <typename Op>
__device__ __forceinline__ float block_reduce(float value, float identity, Op op)
{
    __shared__ float partial[kWarp];
    const int lane = threadIdx.x % kWarp;
    value = warp_reduce(value, op);
    if (lane == 0) partial[threadIdx.x / kWarp] = value;
    __syncthreads();
    return warp_reduce(lane < blockDim.x / kWarp ? partial[lane] : identity, op);
}

extern "C" __global__ void softmax(float *out, const float *in, int columns)
{
    const float *x = in + (size_t)blockIdx.x * columns;
    float *y = out + (size_t)blockIdx.x * columns;

    float largest = -3.0e38f;
    for (int i = threadIdx.x; i < columns; i += blockDim.x) largest = fmaxf(largest, x[i]);
    largest = block_reduce(largest, -3.0e38f, [](float a, float b) { return fmaxf(a, b); });

    float sum = 0.0f;
    for (int i = threadIdx.x; i < columns; i += blockDim.x) {
        y[i] = expf(x[i] - largest);
        sum += y[i];
    }
    sum = block_reduce(sum, 0.0f, [](float a, float b) { return a + b; });

    for (int i = threadIdx.x; i < columns; i += blockDim.x) y[i] /= sum;
}
