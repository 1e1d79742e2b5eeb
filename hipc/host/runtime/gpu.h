// What the CUDA driver and the HIP runtime have in common. HIP copied most of the driver's calls under other names.
#pragma once

#include <dlfcn.h>

#include "runtime.h"

namespace hipc {

// Stands in for a call that an older driver lacks.
template <class... Arguments>
cudaError_t not_supported(Arguments...) {
    return cudaErrorNotSupported;
}

template <class... Arguments>
void bind(cudaError_t (*&function)(Arguments...), void* library, const char* name) {
    void* address = dlsym(library, name);
    function = address ? reinterpret_cast<cudaError_t (*)(Arguments...)>(address) : not_supported<Arguments...>;
}

// The shared calls that are not members of `Device`.
struct SharedCalls {
    cudaError_t (*initialize)(unsigned flags);
    cudaError_t (*name)(char* name, int room, int device);
    cudaError_t (*uuid)(cudaUUID_t* uuid, int device);
    cudaError_t (*total_memory)(size_t* size, int device);
    cudaError_t (*kernel_attribute)(int* value, int attribute, void* kernel);
    cudaError_t (*exchange_capture_mode)(cudaStreamCaptureMode* mode);
    cudaError_t (*fill)(void* to, unsigned char byte, size_t size);
    cudaError_t (*fill_async)(void* to, unsigned char byte, size_t size, cudaStream_t stream);
    cudaError_t (*fill_rows)(void* to, size_t pitch, int byte, size_t width, size_t height);
    cudaError_t (*fill_rows_async)(void* to, size_t pitch, int byte, size_t width, size_t height, cudaStream_t stream);
    cudaError_t (*launch)(void* kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared,
                          cudaStream_t stream, void** arguments, void** extra);
    cudaError_t (*launch_cooperatively)(void* kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                        unsigned shared, cudaStream_t stream, void** arguments);
};

extern SharedCalls driver;

// While any stream is being captured, a driver refuses to load code or to wait, unless the thread has one of these.
struct RelaxedCapture {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;

    RelaxedCapture() { driver.exchange_capture_mode(&mode); }
    ~RelaxedCapture() { driver.exchange_capture_mode(&mode); }
};

// Binds all that the vendors share, and initialises the driver. Fails if that finds no GPU.
cudaError_t open_shared_calls(void* library, Family family);
cudaError_t identify_gpu(cudaDeviceProp* properties, int ordinal);
void bind_cuda_textures(void* library);

}  // namespace hipc
