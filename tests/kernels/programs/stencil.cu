// One explicit step of the heat equation on a grid with insulated edges. Each tile carries a halo.
#define TILE_X 16
#define TILE_Y 8
#define CLAMP(v, limit) min(max((v), 0), (limit) - 1)

extern "C" __global__ void heat_step(float *next, const float *current, int width, int height, float rate)
{
    __shared__ float tile[TILE_Y + 2][TILE_X + 2];
    const int x0 = blockIdx.x * TILE_X, y0 = blockIdx.y * TILE_Y;

    for (int j = threadIdx.y; j < TILE_Y + 2; j += TILE_Y)
        for (int i = threadIdx.x; i < TILE_X + 2; i += TILE_X)
            tile[j][i] = current[CLAMP(y0 + j - 1, height) * width + CLAMP(x0 + i - 1, width)];
    __syncthreads();

    const int x = x0 + threadIdx.x, y = y0 + threadIdx.y;
    const int i = threadIdx.x + 1, j = threadIdx.y + 1;
    if (x < width && y < height) {
        float laplacian = tile[j - 1][i] + tile[j + 1][i] + tile[j][i - 1] + tile[j][i + 1] - 4.0f * tile[j][i];
        next[y * width + x] = tile[j][i] + rate * laplacian;
    }
}
