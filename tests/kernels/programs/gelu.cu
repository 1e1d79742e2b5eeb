// A fused bias and GELU over 16-byte vectors, in a grid-stride loop.
__device__ __forceinline__ float gelu(float x)
{
    const float kSqrt2OverPi = 0.7978845608f;
    return 0.5f * x * (1.0f + tanhf(kSqrt2OverPi * (x + 0.044715f * x * x * x)));
}

extern "C" __global__ void bias_gelu(float *__restrict__ out, const float *__restrict__ in,
                                     const float *__restrict__ bias, int count, int columns)
{
    const float4 *in4 = reinterpret_cast<const float4 *>(in);
    const float4 *bias4 = reinterpret_cast<const float4 *>(bias);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count / 4; i += gridDim.x * blockDim.x) {
        float4 v = in4[i];
        float4 b = bias4[i % (columns / 4)];
        reinterpret_cast<float4 *>(out)[i] =
            make_float4(gelu(v.x + b.x), gelu(v.y + b.y), gelu(v.z + b.z), gelu(v.w + b.w));
    }
}
