// A Walsh-Hadamard transform of eight numbers a thread, stored in the order that a local table gives.
extern "C" __global__ void permuted_butterflies(float* data) {
    const int reversed[] = {0, 4, 2, 6, 1, 5, 3, 7};
    float x[8];
    int t = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    for (int i = 0; i < 8; i++) x[i] = data[i * threads + t];
    for (int half = 1; half < 8; half *= 2) {
        for (int first = 0; first < 8; first += 2 * half) {
            for (int i = first; i < first + half; i++) {
                float low = x[i], high = x[i + half];
                x[i] = low + high, x[i + half] = low - high;
            }
        }
    }
    for (int i = 0; i < 8; i++) data[i * threads + t] = x[reversed[i]];
}
