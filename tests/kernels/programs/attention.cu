// Causal attention with an online softmax, one thread for each query. Keys and values pass through shared memory.
template <int N>
struct Row {
    float v[N];

    __device__ float &operator[](int i) { return v[i]; }
    __device__ float operator[](int i) const { return v[i]; }

    __device__ float dot(const Row &other) const
    {
        float sum = 0.f;
#pragma unroll
        for (int i = 0; i < N; ++i) sum = fmaf(v[i], other[i], sum);
        return sum;
    }
};

template <int D, int TILE, bool CAUSAL>
__global__ void __launch_bounds__(TILE) attention(const float *__restrict__ Q, const float *__restrict__ K,
                                                  const float *__restrict__ V, float *__restrict__ O, int length)
{
    __shared__ Row<D> keys[TILE], values[TILE];

    const int query = blockIdx.x * TILE + threadIdx.x;
    const size_t head = (size_t)blockIdx.y * length * D;
    const float scale = rsqrtf((float)D);

    Row<D> q, accumulator;
#pragma unroll
    for (int d = 0; d < D; ++d) {
        q[d] = query < length ? Q[head + query * D + d] * scale : 0.f;
        accumulator[d] = 0.f;
    }
    float largest = -1e30f, denominator = 0.f;

    int end = length;
    if constexpr (CAUSAL) end = min(length, (int)(blockIdx.x + 1) * TILE);

    for (int start = 0; start < end; start += TILE) {
        const int count = min(TILE, end - start);
        __syncthreads();
        for (int i = threadIdx.x; i < count * D; i += TILE) {
            keys[i / D][i % D] = K[head + start * D + i];
            values[i / D][i % D] = V[head + start * D + i];
        }
        __syncthreads();

        for (int j = 0; j < count; ++j) {
            if (CAUSAL && start + j > query) break;
            const float score = q.dot(keys[j]);
            const float newLargest = fmaxf(largest, score);
            const float correction = __expf(largest - newLargest);
            const float weight = __expf(score - newLargest);
            denominator = denominator * correction + weight;
#pragma unroll
            for (int d = 0; d < D; ++d) accumulator[d] = accumulator[d] * correction + weight * values[j][d];
            largest = newLargest;
        }
    }

    if (query < length) {
        const float inverse = 1.f / denominator;
#pragma unroll
        for (int d = 0; d < D; ++d) O[head + query * D + d] = accumulator[d] * inverse;
    }
}

template __global__ void attention<16, 32, true>(const float *, const float *, const float *, float *, int);
