// What HIP has of its own, made of the calls that it shares with CUDA.
#pragma once

#include "hipc_api.h"

typedef int hipDevice_t;
typedef void* hipDeviceptr_t;

#define hipDeviceAttributeImageSupport hipcDevAttrImageSupport
#define hipGetErrorName hipcHipErrorName
#define hipHostMallocCoherent 0  // pinned memory is coherent by default
#define hipHostMallocNonCoherent 0
#define hipHostMallocNumaUser 0
#define hipEventDisableSystemFence 0  // so events need not choose how far their fences reach
#define hipEventReleaseToDevice 0
#define hipEventReleaseToSystem 0
#define hipDeviceMallocDefault 0
#define hipDeviceMallocFinegrained 1

#define hipMemcpyHtoD(to, from, size) cudaMemcpy(to, from, size, cudaMemcpyHostToDevice)
#define hipMemcpyDtoH(to, from, size) cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost)
#define hipMemcpyDtoD(to, from, size) cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice)
#define hipMemcpyHtoDAsync(to, from, size, stream) cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, stream)
#define hipMemcpyDtoHAsync(to, from, size, stream) cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, stream)
#define hipMemcpyDtoDAsync(to, from, size, stream) cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream)

static inline cudaError_t hipMemcpyWithStream(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                              cudaStream_t stream) {
    cudaError_t status = cudaMemcpyAsync(to, from, size, kind, stream);
    return status == cudaSuccess ? cudaStreamSynchronize(stream) : status;
}

static inline cudaError_t hipInit(unsigned flags) {
    int count;
    return flags ? cudaErrorInvalidValue : cudaGetDeviceCount(&count);
}

static inline cudaError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
    int unwanted;
    *device = ordinal;
    return cudaDeviceGetAttribute(&unwanted, cudaDevAttrWarpSize, ordinal);
}

static inline cudaError_t hipDeviceGetName(char* name, int room, hipDevice_t device) {
    cudaDeviceProp properties;
    cudaError_t status = room > 0 ? cudaGetDeviceProperties(&properties, device) : cudaErrorInvalidValue;
    if (status == cudaSuccess) __builtin_snprintf(name, room, "%s", properties.name);
    return status;
}

static inline cudaError_t hipDeviceTotalMem(size_t* size, hipDevice_t device) {
    cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, device);
    if (status == cudaSuccess) *size = properties.totalGlobalMem;
    return status;
}

static inline cudaError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
    cudaError_t status = cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
    return status == cudaSuccess ? cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device) : status;
}

// Fine-grained memory is coherent with the host while a kernel runs, as managed memory is.
static inline cudaError_t hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
    if (flags == hipDeviceMallocDefault) return cudaMalloc(pointer, size);
    if (flags == hipDeviceMallocFinegrained) return cudaMallocManaged(pointer, size, cudaMemAttachGlobal);
    return cudaErrorInvalidValue;
}

// Fills words of `size` bytes, one byte of each at a time.
static inline cudaError_t hipcFillWords(void* to, unsigned value, size_t size, size_t count, cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
    size_t byte;
    for (byte = 0; byte < size && status == cudaSuccess; byte++)
        status = cudaMemset2DAsync((char*)to + byte, size, value >> 8 * byte, 1, count, stream);
    return status;
}

static inline cudaError_t hipcFillWordsAndWait(void* to, unsigned value, size_t size, size_t count) {
    cudaError_t status = hipcFillWords(to, value, size, count, 0);
    return status == cudaSuccess ? cudaStreamSynchronize(0) : status;
}

#define hipMemsetD8 cudaMemset
#define hipMemsetD8Async cudaMemsetAsync
#define hipMemsetD16(to, value, count) hipcFillWordsAndWait(to, value, 2, count)
#define hipMemsetD32(to, value, count) hipcFillWordsAndWait(to, value, 4, count)
#define hipMemsetD16Async(to, value, count, stream) hipcFillWords(to, value, 2, count, stream)
#define hipMemsetD32Async(to, value, count, stream) hipcFillWords(to, value, 4, count, stream)
