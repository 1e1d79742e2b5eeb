// Adds two vectors. Try it with `hipc run vector_add.cu`, and again without the kernel's `if`.
#include <cstdio>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}

int main() {
    const int n = 1000, bytes = n * sizeof(float);
    std::vector<float> a(n, 1), b(n, 2), sum(n);
    float *device_a, *device_b, *device_sum;
    cudaMalloc(&device_a, bytes);
    cudaMalloc(&device_b, bytes);
    cudaMalloc(&device_sum, bytes);
    cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(device_b, b.data(), bytes, cudaMemcpyHostToDevice);
    add<<<(n + 255) / 256, 256>>>(device_a, device_b, device_sum, n);
    cudaMemcpy(sum.data(), device_sum, bytes, cudaMemcpyDeviceToHost);
    printf("%g + %g = %g\n", a[n - 1], b[n - 1], sum[n - 1]);
    cudaFree(device_a);
    cudaFree(device_b);
    cudaFree(device_sum);
}
