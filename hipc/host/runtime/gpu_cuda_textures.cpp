// The arrays, textures and surfaces of NVIDIA's driver. The structures have the layouts of cuda.h.

#include <cstring>

#include "arrays.h"
#include "gpu.h"

namespace hipc::cuda {
namespace textures {

struct ArrayDescription {
    cudaExtent extent;
    unsigned format, channels, flags;
};

struct VolumeCopy {
    struct Side {
        cudaPos corner;
        size_t level;
        enum Type { HOST = 1, DEVICE, ARRAY, UNIFIED } type;
        const void *on_host, *on_device, *array, *reserved;
        size_t pitch, height;
    } from, to;
    cudaExtent extent;
};

struct Resource {
    cudaResourceType type;
    void* storage;
    unsigned format, channels;
    size_t width, height, pitch;  // of linear memory, `width` is the size in bytes
    int reserved[22];
    unsigned flags;
};

struct Sampling {
    enum { READ_AS_INTEGER = 1, NORMALIZED_COORDINATES = 2 };
    cudaTextureAddressMode address_modes[3];
    cudaTextureFilterMode filter;
    unsigned flags;
    int for_mipmaps[5];
    float border[4];
    int reserved[12];
};

struct {
    cudaError_t (*create_array)(void** array, const ArrayDescription* description);
    cudaError_t (*destroy_array)(void* array);
    cudaError_t (*copy)(const VolumeCopy* copy);
    cudaError_t (*copy_async)(const VolumeCopy* copy, cudaStream_t stream);
    cudaError_t (*create_texture)(unsigned long long* object, const Resource*, const Sampling*, const void* view);
    cudaError_t (*destroy_texture)(unsigned long long object);
    cudaError_t (*create_surface)(unsigned long long* object, const Resource*);
    cudaError_t (*destroy_surface)(unsigned long long object);
} calls;

unsigned format_number(TexelFormat format) {
    // By kind, and then for channels of 1, 2 and 4 bytes.
    static const unsigned numbers[3][3] = {{0x08, 0x09, 0x0A}, {0x01, 0x02, 0x03}, {0, 0x10, 0x20}};
    return numbers[format.kind][format.channel_size / 2];
}

VolumeCopy::Side side(const cudaArray* array, cudaPitchedPtr memory, cudaPos corner, cudaMemcpyKind kind) {
    using Side = VolumeCopy::Side;
    if (array) return {corner, 0, Side::ARRAY, nullptr, nullptr, array->storage};
    // The other side is an array, so any host that `kind` mentions is this side.
    Side side = {corner, 0, Side::HOST, memory.ptr, nullptr, nullptr, nullptr, memory.pitch, memory.ysize};
    if (kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault) {
        side.type = kind == cudaMemcpyDefault ? Side::UNIFIED : Side::DEVICE;
        std::swap(side.on_host, side.on_device);
    }
    return side;
}

}  // namespace textures

cudaError_t create_array(cudaArray& array) {
    // The driver's flags have the runtime's numbers.
    textures::ArrayDescription description = {array.extent, textures::format_number(array.format),
                                              unsigned(array.format.channels), array.flags};
    return textures::calls.create_array(&array.storage, &description);
}

cudaError_t destroy_array(const cudaArray& array) { return textures::calls.destroy_array(array.storage); }

cudaError_t copy_with_array(const cudaMemcpy3DParms& copy, Order order) {
    textures::VolumeCopy volume = {textures::side(copy.srcArray, copy.srcPtr, copy.srcPos, copy.kind),
                                   textures::side(copy.dstArray, copy.dstPtr, copy.dstPos, copy.kind), copy.extent};
    return order.is_async ? textures::calls.copy_async(&volume, order.stream) : textures::calls.copy(&volume);
}

cudaError_t create_object(unsigned long long* object, const cudaResourceDesc& asked, TexelFormat format,
                          const cudaTextureDesc* settings) {
    using namespace textures;
    Resource resource = {asked.resType};
    unsigned number = format_number(format), channels = format.channels;
    if (asked.resType == cudaResourceTypeArray) {
        resource.storage = asked.res.array.array->storage;
    } else if (asked.resType == cudaResourceTypeLinear) {
        resource = {asked.resType, asked.res.linear.devPtr, number, channels, asked.res.linear.sizeInBytes};
    } else {
        const auto& rows = asked.res.pitch2D;
        resource = {asked.resType, rows.devPtr, number, channels, rows.width, rows.height, rows.pitchInBytes};
    }
    if (!settings) return textures::calls.create_surface(object, &resource);

    Sampling sampling = {};
    memcpy(sampling.address_modes, settings->addressMode, sizeof sampling.address_modes);
    memcpy(sampling.border, settings->borderColor, sizeof sampling.border);
    sampling.filter = settings->filterMode;
    if (format.kind != cudaChannelFormatKindFloat && settings->readMode == cudaReadModeElementType)
        sampling.flags |= Sampling::READ_AS_INTEGER;
    if (settings->normalizedCoords) sampling.flags |= Sampling::NORMALIZED_COORDINATES;
    return textures::calls.create_texture(object, &resource, &sampling, nullptr);
}

cudaError_t destroy_object(unsigned long long object, bool is_surface) {
    return is_surface ? textures::calls.destroy_surface(object) : textures::calls.destroy_texture(object);
}

}  // namespace hipc::cuda

void hipc::bind_cuda_textures(void* library) {
    auto& calls = cuda::textures::calls;
    bind(calls.create_array, library, "cuArray3DCreate_v2");
    bind(calls.destroy_array, library, "cuArrayDestroy");
    bind(calls.copy, library, "cuMemcpy3D_v2");
    bind(calls.copy_async, library, "cuMemcpy3DAsync_v2");
    bind(calls.create_texture, library, "cuTexObjectCreate");
    bind(calls.destroy_texture, library, "cuTexObjectDestroy");
    bind(calls.create_surface, library, "cuSurfObjectCreate");
    bind(calls.destroy_surface, library, "cuSurfObjectDestroy");
}
