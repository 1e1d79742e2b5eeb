// C = A B for 64 x 64 tiles. Each thread keeps an 8 x 8 tile in registers, with no pragma to say so.
constexpr int TILE = 64, DEPTH = 8, OWN = 8;

__device__ void multiply(float* sum, const float* a, const float* b) {
    for (int i = 0; i < OWN; i++)
        for (int j = 0; j < OWN; j++) sum[i * OWN + j] += a[i] * b[j];
}

extern "C" __global__ void __launch_bounds__(64) register_tile(const float* A, const float* B, float* C, int n) {
    __shared__ float left[DEPTH][TILE], right[DEPTH][TILE];
    int t = threadIdx.x, row = t / 8 * OWN, column = t % 8 * OWN;
    A += blockIdx.y * TILE * n, B += blockIdx.x * TILE, C += blockIdx.y * TILE * n + blockIdx.x * TILE;
    float sum[OWN * OWN] = {0}, a[OWN], b[OWN];
    for (int start = 0; start < n; start += DEPTH) {
        for (int k = 0; k < DEPTH; k++) left[k][t] = A[t * n + start + k], right[k][t] = B[(start + k) * n + t];
        __syncthreads();
        for (int k = 0; k < DEPTH; k++) {
            for (int i = 0; i < OWN; i++) a[i] = left[k][row + i], b[i] = right[k][column + i];
            multiply(sum, a, b);
        }
        __syncthreads();
    }
    for (int i = 0; i < OWN; i++) {
        for (int j = 0; j < OWN; j += 4) {
            float* own = sum + i * OWN + j;
            *reinterpret_cast<float4*>(C + (row + i) * n + column + j) = make_float4(own[0], own[1], own[2], own[3]);
        }
    }
}
