// Kernels that take long enough to be optimised and to use more threads, under HIP's names.
#include <fenv.h>
#include <hip/hip_runtime.h>
#include <stdio.h>

__device__ unsigned long long total;
__managed__ int lanes;

__global__ void sum(int rounds) {
    unsigned long long own = 0;
    for (int round = 0; round < rounds; round++) own += round ^ threadIdx.x;
    atomicAdd(&total, own);
}

// Each block waits for the next one, so all must be running at once.
__global__ void relay(volatile int* flags) {
    if (blockIdx.x + 1 < gridDim.x)
        while (!flags[blockIdx.x + 1]) {
        }
    flags[blockIdx.x] = blockIdx.x + 1 < gridDim.x ? flags[blockIdx.x + 1] + 1 : 1;
}

__global__ void count_lanes() { atomicMax(&lanes, __popcll(__ballot(1))); }
__global__ void divide(float* value) { *value = 1 / *value; }

int main() {
    unsigned long long result;
    sum<<<1, 1>>>(4);
    sum<<<64, 256>>>(4096);
    hipMemcpyFromSymbol(&result, HIP_SYMBOL(total), sizeof result);
    printf("%llu\n", result);

    int *flags, first;
    hipMalloc(&flags, 5 * sizeof(int));
    hipMemset(flags, 0, 5 * sizeof(int));
    relay<<<5, 1>>>(flags);
    hipMemcpyDtoH(&first, flags, sizeof first);
    printf("%d\n", first);

    hipDeviceProp_t properties;
    hipGetDeviceProperties(&properties, 0);
    count_lanes<<<1, 128>>>();
    hipDeviceSynchronize();
    printf("%d %d\n", lanes, properties.warpSize);

    float* value;
    hipHostMalloc(&value, sizeof(float));
    *value = 3;
    fesetround(FE_DOWNWARD);
    divide<<<1, 1>>>(value);
    hipDeviceSynchronize();
    printf("%a %d\n", *value, fegetround() == FE_DOWNWARD);
    printf("%s\n", hipGetErrorName(hipMalloc(&flags, (size_t)1 << 60)));
}
