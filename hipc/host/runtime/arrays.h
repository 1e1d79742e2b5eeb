// What arrays, textures and surfaces share. On NVIDIA they are the driver's. Elsewhere an array is device memory with
// its rows end to end, and an object is the address of an `__hipc_image` there.
#pragma once

#include "runtime.h"

namespace hipc {

struct TexelFormat {
    cudaChannelFormatKind kind;
    int channels, channel_size;

    size_t size() const { return channels * channel_size; }
};

}  // namespace hipc

struct cudaArray {
    cudaChannelFormatDesc described;
    hipc::TexelFormat format;
    cudaExtent extent;  // as it was asked for, with 0 along an axis that it lacks
    unsigned flags;
    void* storage;  // the driver's array, or the texels

    size_t row_size() const { return extent.width * format.size(); }
    size_t rows() const { return extent.height ? extent.height : 1; }
    size_t slices() const { return extent.depth ? extent.depth : 1; }
};

namespace hipc {

// api_arrays.cpp
bool has_texture_unit();
cudaError_t read_format(TexelFormat* format, const cudaChannelFormatDesc& described);
cudaError_t check_array(const cudaArray* array);

// gpu_cuda_textures.cpp
namespace cuda {
cudaError_t create_array(cudaArray& array);
cudaError_t destroy_array(const cudaArray& array);
cudaError_t copy_with_array(const cudaMemcpy3DParms& copy, Order order);  // whose x and width count bytes
// Without `sampling`, the object is a surface.
cudaError_t create_object(unsigned long long* object, const cudaResourceDesc& resource, TexelFormat format,
                          const cudaTextureDesc* sampling);
cudaError_t destroy_object(unsigned long long object, bool is_surface);
}  // namespace cuda

}  // namespace hipc
