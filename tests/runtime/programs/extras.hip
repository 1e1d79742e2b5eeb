// The calls that HIP has and CUDA's runtime lacks.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

template <unsigned amount> __global__ void add(unsigned* words) { words[threadIdx.x] += amount; }

int main() {
    hipDevice_t device;
    hipDeviceProp_t properties;
    char name[4];
    size_t size;
    int major, minor;
    hipInit(0);
    hipDeviceGet(&device, 0);
    hipGetDeviceProperties(&properties, device);
    hipDeviceGetName(name, sizeof name, device);
    hipDeviceTotalMem(&size, device);
    hipDeviceComputeCapability(&major, &minor, device);
    printf("%d %d %d\n", strlen(name) == 3 && !strncmp(name, properties.name, 3), size == properties.totalGlobalMem,
           major == properties.major && minor == properties.minor);

    unsigned *words, copy[4];
    hipEvent_t start, stop;
    float time = -1;
    hipExtMallocWithFlags((void**)&words, sizeof copy, hipDeviceMallocDefault);
    hipMemsetD32(words, 0x11223344, 4);
    hipMemsetD16(words + 1, 0xAABB, 3);
    hipMemsetD8(words + 3, 0xCC, 1);
    hipEventCreateWithFlags(&start, hipEventDisableSystemFence);
    hipEventCreate(&stop);
    hipExtLaunchKernelGGL(add<1>, dim3(1), dim3(4), 0, 0, start, stop, 0, words);
    hipStream_t streams[3] = {}, *next = streams;
    hipExtLaunchKernelGGL(add<2>, dim3(1), dim3(1), 0, *next++, nullptr, nullptr, 0, words);
    hipMemcpyDtoH(copy, words, sizeof copy);
    hipEventElapsedTime(&time, start, stop);
    printf("%X %X %X %X %d\n", copy[0], copy[1], copy[2], copy[3], time >= 0 && next == streams + 1);
    printf("%s ", hipGetErrorName(hipGetLastError()));
    printf("%s\n", hipGetErrorName(hipDeviceGet(&device, -1)));
}
