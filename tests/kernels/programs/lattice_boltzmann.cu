// One collision and streaming step of a D2Q9 fluid on a periodic grid with solid cells.
#define Q 9
#define AT(q, x, y) (((q) * ny + (y)) * nx + (x))

__device__ const int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__device__ const int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__device__ const int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__device__ const double weight[Q] = {4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                     1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

extern "C" __global__ void collide_and_stream(double *__restrict__ next, const double *__restrict__ current,
                                              const bool *__restrict__ solid, int nx, int ny, double omega)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= nx || y >= ny) return;

    double f[Q], density = 0, ux = 0, uy = 0;
#pragma unroll
    for (int q = 0; q < Q; q++) {
        f[q] = current[AT(q, x, y)];
        density += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
    }
    ux /= density;
    uy /= density;

#pragma unroll
    for (int q = 0; q < Q; q++) {
        const double cu = 3 * (cx[q] * ux + cy[q] * uy);
        const double equilibrium = weight[q] * density * (1 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
        const double value = solid[y * nx + x] ? f[opposite[q]] : f[q] + omega * (equilibrium - f[q]);
        next[AT(q, (x + cx[q] + nx) % nx, (y + cy[q] + ny) % ny)] = value;
    }
}
