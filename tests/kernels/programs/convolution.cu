// A 5x5 filter over RGBA pixels. The host puts the weights in constant memory.
#define RADIUS 2

__constant__ float weights[2 * RADIUS + 1][2 * RADIUS + 1];

static __device__ unsigned char to_byte(float value)
{
    return (unsigned char)fminf(fmaxf(value + 0.5f, 0.0f), 255.0f);
}

extern "C" __global__ void convolve(uchar4 *out, const uchar4 *image, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float3 sum = make_float3(0.0f, 0.0f, 0.0f);
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            int sx = x + dx, sy = y + dy;
            if (sx < 0 || sx >= width || sy < 0 || sy >= height) continue;
            uchar4 pixel = image[sy * width + sx];
            float weight = weights[dy + RADIUS][dx + RADIUS];
            sum.x += weight * pixel.x;
            sum.y += weight * pixel.y;
            sum.z += weight * pixel.z;
        }
    }
    out[y * width + x] = make_uchar4(to_byte(sum.x), to_byte(sum.y), to_byte(sum.z), image[y * width + x].w);
}
