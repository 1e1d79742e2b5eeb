// cuBLAS works on the program's memory, in the program's stream, between two of its kernels.
#include <cublas_v2.h>
#include <stdio.h>

__global__ void count(float* values) { values[threadIdx.x] = threadIdx.x; }
__global__ void add_one(float* values) { values[threadIdx.x] += 1; }

int main() {
    float *values, factor = 3, sum = 0;
    cudaStream_t stream;
    cublasHandle_t blas;
    if (cublasCreate(&blas)) return 1;
    cudaMalloc(&values, 8 * sizeof(float));
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cublasSetStream(blas, stream);
    count<<<1, 8, 0, stream>>>(values);
    cublasSscal(blas, 8, &factor, values, 1);
    add_one<<<1, 8, 0, stream>>>(values);
    cublasSasum(blas, 8, values, 1, &sum);
    printf("%g\n", sum);
    return cublasDestroy(blas);
}
