// A block-wide reduction through shared memory, generic in the type, the operation and the block's size.
struct Sum {
    template <typename T>
    __device__ T operator()(T a, T b) const { return a + b; }
};

struct Max {
    template <typename T>
    __device__ T operator()(T a, T b) const { return a > b ? a : b; }
};

template <typename T, typename Op, int BLOCK>
__global__ void __launch_bounds__(BLOCK) reduce(const T *in, T *partial, unsigned n, T identity)
{
    __shared__ T cache[BLOCK];
    Op op;
    T value = identity;
    for (unsigned i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += BLOCK * gridDim.x) value = op(value, in[i]);
    cache[threadIdx.x] = value;
    __syncthreads();

#pragma unroll
    for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
        if (threadIdx.x < stride) cache[threadIdx.x] = op(cache[threadIdx.x], cache[threadIdx.x + stride]);
        __syncthreads();
    }
    if (threadIdx.x == 0) partial[blockIdx.x] = cache[0];
}

template __global__ void reduce<int, Sum, 128>(const int *, int *, unsigned, int);
template __global__ void reduce<double, Max, 64>(const double *, double *, unsigned, double);
