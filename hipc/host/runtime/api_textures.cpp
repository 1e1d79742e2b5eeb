// Texture and surface objects.

#include <cstring>

#include "arrays.h"

namespace hipc {
namespace textures {

constexpr size_t MAX_LINEAR_TEXELS = 1 << 28, MAX_PITCHED_WIDTH = 131072, MAX_PITCHED_HEIGHT = 65000;

// Fills in where the texels are, and their format.
cudaError_t describe_resource(__hipc_image& image, TexelFormat& format, const cudaResourceDesc& resource) {
    auto place = [&](void* texels, size_t pitch, size_t width, size_t height, size_t depth) {
        image = {static_cast<char*>(texels), pitch, pitch * height, {int(width), int(height), int(depth)},
                 format.channels, format.channel_size, format.kind};
    };
    if (resource.resType == cudaResourceTypeArray) {
        const cudaArray* array = resource.res.array.array;
        TRY(check_array(array));
        format = array->format;
        place(array->storage, array->row_size(), array->extent.width, array->rows(), array->slices());
        image.is_layered = (array->flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
        image.is_cubemap = (array->flags & cudaArrayCubemap) != 0;
        return cudaSuccess;
    }
    if (resource.resType == cudaResourceTypeLinear) {
        const auto& [texels, described, size] = resource.res.linear;
        TRY(read_format(&format, described));
        if (size / format.size() > MAX_LINEAR_TEXELS) return cudaErrorInvalidValue;
        place(texels, 0, size / format.size(), 1, 1);
        image.is_linear_memory = true;
    } else if (resource.resType == cudaResourceTypePitch2D) {
        const auto& [texels, described, width, height, pitch] = resource.res.pitch2D;
        TRY(read_format(&format, described));
        if (!width || width > MAX_PITCHED_WIDTH || !height || height > MAX_PITCHED_HEIGHT) return cudaErrorInvalidValue;
        if (pitch < width * format.size() || pitch % format.size()) return cudaErrorInvalidValue;
        place(texels, pitch, width, height, 1);
    } else {
        return cudaErrorInvalidValue;
    }
    return image.texels && uintptr_t(image.texels) % format.size() == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

// Checks the settings, and replaces those that CUDA ignores by the ones that take effect.
cudaError_t settle(cudaTextureDesc& sampling, TexelFormat format, bool is_linear_memory) {
    if (sampling.sRGB || sampling.seamlessCubemap) {
        complain("hipc does not support sRGB textures or seamless cubemaps");
        return cudaErrorNotSupported;
    }
    if (is_linear_memory) {
        sampling.filterMode = cudaFilterModePoint;
        sampling.normalizedCoords = false;
    }
    if (unsigned(sampling.filterMode) > cudaFilterModeLinear || unsigned(sampling.readMode) > cudaReadModeNormalizedFloat)
        return cudaErrorInvalidValue;
    for (cudaTextureAddressMode& mode : sampling.addressMode) {
        if (unsigned(mode) > cudaAddressModeBorder) return cudaErrorInvalidValue;
        if (is_linear_memory || (!sampling.normalizedCoords && mode != cudaAddressModeBorder))
            mode = cudaAddressModeClamp;
    }
    if (format.kind == cudaChannelFormatKindFloat) {
        sampling.readMode = cudaReadModeElementType;
    } else if (sampling.readMode == cudaReadModeNormalizedFloat) {
        if (format.channel_size == 4) return cudaErrorInvalidNormSetting;
    } else if (sampling.filterMode == cudaFilterModeLinear) {
        return cudaErrorInvalidFilterSetting;
    }
    return cudaSuccess;
}

void describe_sampling(__hipc_image& image, const cudaTextureDesc& sampling) {
    memcpy(image.address_modes, sampling.addressMode, sizeof image.address_modes);
    memcpy(image.border, sampling.borderColor, sizeof image.border);
    image.is_filtered = sampling.filterMode == cudaFilterModeLinear;
    image.has_normalized_coordinates = sampling.normalizedCoords != 0;
    image.has_normalized_reads = sampling.readMode == cudaReadModeNormalizedFloat;
}

// Without `sampling`, the object is a surface.
cudaError_t create(unsigned long long* object, const cudaResourceDesc& resource, cudaTextureDesc* sampling) {
    __hipc_image image;
    TexelFormat format;
    TRY(describe_resource(image, format, resource));
    if (sampling) {
        if (image.is_cubemap) sampling->normalizedCoords = true;  // as those on a face are
        TRY(settle(*sampling, format, image.is_linear_memory));
        describe_sampling(image, *sampling);
    }
    if (has_texture_unit()) return cuda::create_object(object, resource, format, sampling);
    void* on_device;
    TRY(device.allocate(&on_device, sizeof image));
    if (cudaError_t status = cudaMemcpy(on_device, &image, sizeof image, cudaMemcpyHostToDevice)) {
        device.free(on_device);
        return status;
    }
    *object = uintptr_t(on_device);
    return cudaSuccess;
}

cudaError_t destroy(unsigned long long object, bool is_surface) {
    if (!object) return cudaSuccess;
    return has_texture_unit() ? cuda::destroy_object(object, is_surface) : cudaFree(reinterpret_cast<void*>(object));
}

}  // namespace textures
}  // namespace hipc

using namespace hipc;

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
    return api([&] {
        if (!object || !resource || !sampling) return cudaErrorInvalidValue;
        cudaTextureDesc settled = *sampling;
        return view ? cudaErrorNotSupported : textures::create(object, *resource, &settled);
    });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
    return api([&] {
        if (!object || !resource || resource->resType != cudaResourceTypeArray) return cudaErrorInvalidValue;
        return textures::create(object, *resource, nullptr);
    });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
    return api([&] { return textures::destroy(object, false); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
    return api([&] { return textures::destroy(object, true); });
}

cudaError_t hipcCreateHipTexture(hipTextureObject_t* object, const cudaResourceDesc* resource,
                                 const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
    cudaTextureObject_t handle;
    TRY(cudaCreateTextureObject(object ? &handle : nullptr, resource, sampling, view));
    *object = reinterpret_cast<hipTextureObject_t>(handle);
    return cudaSuccess;
}

cudaError_t hipcCreateHipSurface(hipSurfaceObject_t* object, const cudaResourceDesc* resource) {
    cudaSurfaceObject_t handle;
    TRY(cudaCreateSurfaceObject(object ? &handle : nullptr, resource));
    *object = reinterpret_cast<hipSurfaceObject_t>(handle);
    return cudaSuccess;
}

cudaError_t hipcDestroyHipTexture(hipTextureObject_t object) { return cudaDestroyTextureObject(uintptr_t(object)); }
cudaError_t hipcDestroyHipSurface(hipSurfaceObject_t object) { return cudaDestroySurfaceObject(uintptr_t(object)); }
