// A radix-2 FFT of 128 points for each block, in shared memory.
#define LOG_N 7
#define N (1 << LOG_N)
#define PI 3.14159265358979f

__device__ __forceinline__ float2 multiply(float2 a, float2 b)
{
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

extern "C" __global__ void __launch_bounds__(N / 2) fft(float2 *signals)
{
    __shared__ float2 data[N];
    float2 *signal = signals + blockIdx.x * N;
    for (unsigned i = threadIdx.x; i < N; i += N / 2) data[__brev(i) >> (32 - LOG_N)] = signal[i];

#pragma unroll 1
    for (int span = 1; span < N; span *= 2) {
        __syncthreads();
        int k = threadIdx.x & (span - 1);
        int even = 2 * (threadIdx.x - k) + k;
        float2 twiddle;
        sincosf(-PI * k / span, &twiddle.y, &twiddle.x);
        float2 a = data[even], b = multiply(twiddle, data[even + span]);
        data[even] = make_float2(a.x + b.x, a.y + b.y);
        data[even + span] = make_float2(a.x - b.x, a.y - b.y);
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < N; i += N / 2) signal[i] = data[i];
}
