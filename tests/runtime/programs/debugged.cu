__device__ int twice(int x) {
    return 2 * x;
}
__device__ __noinline__ void put(int* out, int value) { *out = value; }

__global__ void mirror(int* out) {
    __shared__ int cells[4];
    int t = threadIdx.x;
    cells[t] = twice(t);
    __syncthreads();
    int other = blockDim.x;
    int value = cells[other - 1 - threadIdx.x];
    put(out + threadIdx.x, value);
}

int main() {
    int* out;
    cudaMalloc(&out, 16);
    mirror<<<1, 4>>>(out);
}
