// Layer normalisation with Welford's running mean and variance, 32 threads for each row.
struct Moments {
    float mean = 0.f, squares = 0.f, count = 0.f;

    __device__ void add(float x)
    {
        count += 1.f;
        float delta = x - mean;
        mean += delta / count;
        squares += delta * (x - mean);
    }

    __device__ Moments &operator+=(const Moments &other)
    {
        float total = count + other.count;
        if (total > 0.f) {
            float delta = other.mean - mean, share = other.count / total;
            mean += delta * share;
            squares += other.squares + delta * delta * count * share;
            count = total;
        }
        return *this;
    }
};

__device__ Moments exchange(const Moments &m, int mask)
{
    return {__shfl_xor_sync(0xffffffff, m.mean, mask), __shfl_xor_sync(0xffffffff, m.squares, mask),
            __shfl_xor_sync(0xffffffff, m.count, mask)};
}

extern "C" __global__ void layernorm(float *__restrict__ out, const float *__restrict__ in,
                                     const float *__restrict__ gamma, const float *__restrict__ beta, int rows,
                                     int columns, float epsilon)
{
    const int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    in += row * columns;
    out += row * columns;

    Moments moments;
    for (int i = threadIdx.x; i < columns; i += 32) moments.add(in[i]);
#pragma unroll
    for (int mask = 16; mask > 0; mask >>= 1) moments += exchange(moments, mask);

    const float scale = rsqrtf(moments.squares / columns + epsilon);
    for (int i = threadIdx.x; i < columns; i += 32) out[i] = (in[i] - moments.mean) * scale * gamma[i] + beta[i];
}
