// A matrix of 4-bit weights, with a half-precision scale for each group of 32, times a half-precision vector.
#ifndef __HIPCC_RTC__
#include <cuda_fp16.h>
#endif

struct Group {
    __half scale;
    unsigned char nibbles[16];
};

extern "C" __global__ void quantized_gemv(__half *__restrict__ y, const Group *__restrict__ matrix,
                                          const __half2 *__restrict__ x, int groups)
{
    const int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0.0f;
    for (int g = threadIdx.x; g < groups; g += 32) {
        const Group &group = matrix[row * groups + g];
        float partial = 0.0f;
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            const float2 pair = __half22float2(x[g * 16 + i]);
            partial += ((group.nibbles[i] & 0xF) - 8) * pair.x + ((group.nibbles[i] >> 4) - 8) * pair.y;
        }
        sum += partial * __half2float(group.scale);
    }
#pragma unroll
    for (int mask = 16; mask > 0; mask >>= 1) sum += __shfl_xor_sync(0xffffffff, sum, mask, 32);
    if (threadIdx.x == 0) y[row] = __float2half(sum);
}
