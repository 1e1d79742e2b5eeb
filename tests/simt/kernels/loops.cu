// Loops that are uniform in all but the last block. Each kernel leaves in out[i] a sum that the test knows.
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)
struct Size { int n; };
#define KERNEL(name) __global__ void name(const int* in, int* out, int n, Size size)

KERNEL(strided) {
    int sum = 0;
    for (int i = I; i < n; i += THREADS) sum += in[i];
    out[I] = sum;
}

KERNEL(strided_while) {
    size_t i = I;
    while (i < size.n) {
        out[I] += in[i];
        i += THREADS;
    }
    out[I] += i - I - (n + THREADS - 1 - I) / THREADS * THREADS;
}

KERNEL(strided_early_update) {
    int i = I;
    while (i < n) {
        int old = i;
        i += THREADS;
        if (in[old] % 3 == 0) continue;
        out[I] += in[i - THREADS];
    }
    for (int j = I; j < n; j += THREADS)
        if (in[j] % 3 == 0) out[I] += in[j];
}

KERNEL(strided_with_break) {
    for (int i = I; i < 2 * n; i += THREADS) {
        if (i >= n) break;
        out[I] += in[i];
    }
}

KERNEL(strided_in_rounds) {
    __shared__ int sums[1024];
    sums[threadIdx.x ^ 512] = 0;
    for (int round = 0; round < 3; round++) {
        for (int i = I + round * THREADS; i < n; i += 3 * THREADS) atomicAdd(&sums[threadIdx.x ^ 512], in[i]);
        __syncthreads();
    }
    out[I] = sums[threadIdx.x ^ 512];
}

KERNEL(guarded) {
    if (I < n) {
        int sum = 0;
        for (int j = 0; j < n; j++) sum += in[j] ^ in[I];
        out[I] = sum;
    }
}

KERNEL(guarded_by_returns) {
    if (I >= size.n || I > 5000) return;
    if (!(I < n)) return;
    int mine[2] = {0, in[I]}, *sum = &mine[n < 0];
    for (int j = 0; j < n; j++) *sum += in[j] ^ mine[1];
    out[I] = mine[0];
}

KERNEL(guarded_between_barriers) {
    __shared__ int sums[1024];
    sums[threadIdx.x] = 0;
    __syncthreads();
    if (n > 0 && (I < n ? true : false))
        for (int j = 0; j < n; j++) sums[blockDim.x - 1 - threadIdx.x] += in[j] ^ in[I];
    __syncthreads();
    out[I] = sums[blockDim.x - 1 - threadIdx.x];
}
