// Arrays, and the copies to and from them.

#include <algorithm>
#include <mutex>
#include <set>

#include "arrays.h"

namespace hipc {
namespace arrays {

struct Registry {
    std::mutex mutex;
    std::set<const cudaArray*> live;
};

Registry& registry() {
    static Registry* made = new Registry;
    return *made;
}

// NVIDIA's limits, so that an array that works on one device works on all.
bool is_valid_shape(cudaExtent extent, unsigned flags) {
    const auto [width, height, depth] = extent;
    bool is_layered = flags & cudaArrayLayered;
    if (!width) return false;
    if (flags & cudaArrayCubemap && (height != width || (is_layered ? depth % 6 != 0 : depth != 6))) return false;
    if (is_layered) return width <= 32768 && height <= 32768 && depth && depth <= 2048;
    if (depth) return width <= 16384 && height && height <= 16384 && depth <= 16384;
    return width <= 131072 && height <= 65536;
}

bool is_within(size_t start, size_t count, size_t size) { return start <= size && count <= size - start; }

// Checks one side of a copy, and describes its memory in `memory` even if it is an array.
cudaError_t prepare_side(cudaPitchedPtr& memory, const cudaArray* array, cudaPos corner, cudaExtent extent) {
    if (array) {
        TRY(check_array(array));
        if (memory.ptr || corner.x % array->format.size() || extent.width % array->format.size())
            return cudaErrorInvalidValue;
        memory = {array->storage, array->row_size(), array->extent.width, array->rows()};
        bool fits = is_within(corner.x, extent.width, array->row_size()) &&
                    is_within(corner.y, extent.height, array->rows()) &&
                    is_within(corner.z, extent.depth, array->slices());
        return fits ? cudaSuccess : cudaErrorInvalidValue;
    }
    if (!memory.ptr) return cudaErrorInvalidValue;
    // A single row needs no pitch, and a single slice no height. Programs often leave them 0.
    if (corner.z + extent.depth <= 1) {
        memory.ysize = corner.y + extent.height;
        if (memory.ysize <= 1) memory.pitch = corner.x + extent.width;
    }
    if (!is_within(corner.x, extent.width, memory.pitch)) return cudaErrorInvalidPitchValue;
    return is_within(corner.y, extent.height, memory.ysize) ? cudaSuccess : cudaErrorInvalidValue;
}

// Here every x and the width count bytes.
cudaError_t copy_box(cudaMemcpy3DParms copy, Order order) {
    if (!copy.srcArray && !copy.dstArray) return cudaErrorInvalidResourceHandle;
    bool is_from_host = copy.kind == cudaMemcpyHostToHost || copy.kind == cudaMemcpyHostToDevice;
    bool is_to_host = copy.kind == cudaMemcpyHostToHost || copy.kind == cudaMemcpyDeviceToHost;
    if (unsigned(copy.kind) > cudaMemcpyDefault || (copy.srcArray && is_from_host) || (copy.dstArray && is_to_host))
        return cudaErrorInvalidMemcpyDirection;
    if (!copy.extent.width || !copy.extent.height || !copy.extent.depth) return cudaSuccess;
    TRY(prepare_side(copy.srcPtr, copy.srcArray, copy.srcPos, copy.extent));
    TRY(prepare_side(copy.dstPtr, copy.dstArray, copy.dstPos, copy.extent));
    if (has_texture_unit()) {
        cudaError_t status = in_order(order, [&](Order given) { return cuda::copy_with_array(copy, given); });
        return order.is_async ? status : after_waiting(status);
    }
    copy.srcArray = copy.dstArray = nullptr;
    return order.is_async ? cudaMemcpy3DAsync(&copy, order.stream) : cudaMemcpy3D(&copy);
}

cudaError_t copy_in(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
                    cudaMemcpyKind kind, Order order) {
    cudaPitchedPtr source = {const_cast<void*>(from), pitch, width, height};
    return copy_box({nullptr, {}, source, to, {x, y, 0}, {}, {width, height, 1}, kind}, order);
}

cudaError_t copy_out(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
                     cudaMemcpyKind kind, Order order) {
    cudaPitchedPtr target = {to, pitch, width, height};
    return copy_box({const_cast<cudaArray_t>(from), {x, y, 0}, {}, nullptr, {}, target, {width, height, 1}, kind}, order);
}

// Cuts a run of bytes, which goes on from the end of one row to the start of the next, into rectangles.
template <class Body>
cudaError_t for_rectangles(const cudaArray* array, size_t x, size_t y, size_t size, Body body) {
    TRY(check_array(array));
    size_t row = array->row_size();
    if (x >= row || y >= array->rows() || !is_within(y * row + x, size, row * array->rows()))
        return cudaErrorInvalidValue;
    for (size_t done = 0; done < size; x = 0) {
        size_t width = std::min(row - x, size - done);
        size_t height = width == row ? (size - done) / row : 1;
        TRY(body(done, x, y, width, height));
        done += width * height;
        y += height;
    }
    return cudaSuccess;
}

}  // namespace arrays

bool has_texture_unit() { return program_facts().family == Family::nvptx; }

cudaError_t read_format(TexelFormat* format, const cudaChannelFormatDesc& described) {
    const auto [x, y, z, w, kind] = described;
    int channels = 0;
    if (!y && !z && !w) channels = 1;
    if (y == x && !z && !w) channels = 2;
    if (y == x && z == x && w == x) channels = 4;
    bool has_size = x == 16 || x == 32 || (x == 8 && kind != cudaChannelFormatKindFloat);
    if (!channels || !has_size || unsigned(kind) > cudaChannelFormatKindFloat) return cudaErrorInvalidChannelDescriptor;
    *format = {kind, channels, x / 8};
    return cudaSuccess;
}

cudaError_t check_array(const cudaArray* array) {
    std::lock_guard lock(arrays::registry().mutex);
    return arrays::registry().live.count(array) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

// In `cudaMemcpy3D`, the width and an array's x count texels.
cudaError_t copy_with_array(cudaMemcpy3DParms copy, Order order) {
    size_t texel_size = 0;
    for (auto [array, corner] : {std::pair(copy.srcArray, &copy.srcPos), std::pair(copy.dstArray, &copy.dstPos)}) {
        if (!array) continue;
        TRY(check_array(array));
        if (texel_size && texel_size != array->format.size()) return cudaErrorInvalidValue;
        if (!arrays::is_within(corner->x, copy.extent.width, array->extent.width)) return cudaErrorInvalidValue;
        texel_size = array->format.size();
        corner->x *= texel_size;
    }
    copy.extent.width *= texel_size;
    return arrays::copy_box(copy, order);
}

}  // namespace hipc

using namespace hipc;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* result, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
    return api([&] {
        if (!result || !format) return cudaErrorInvalidValue;
        if (flags & ~(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap)) return cudaErrorNotSupported;
        if (!arrays::is_valid_shape(extent, flags)) return cudaErrorInvalidValue;
        cudaArray array = {*format, {}, extent, flags, nullptr};
        TRY(read_format(&array.format, *format));
        if (has_texture_unit()) {
            TRY(cuda::create_array(array));
        } else {
            TRY(device.allocate(&array.storage, array.row_size() * array.rows() * array.slices()));
        }
        *result = new cudaArray(array);
        std::lock_guard lock(arrays::registry().mutex);
        arrays::registry().live.insert(*result);
        return cudaSuccess;
    });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
    return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    return api([&] {
        if (!array) return cudaSuccess;
        {
            std::lock_guard lock(arrays::registry().mutex);
            if (!arrays::registry().live.erase(array)) return cudaErrorInvalidResourceHandle;
        }
        cudaError_t status = has_texture_unit() ? cuda::destroy_array(*array) : device.free(array->storage);
        delete array;
        return after_waiting(status);
    });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
    return api([&] {
        TRY(check_array(array));
        if (format) *format = array->described;
        if (extent) *extent = array->extent;
        if (flags) *flags = array->flags;
        return cudaSuccess;
    });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
    if (!format) return remember(cudaErrorInvalidValue);
    return cudaArrayGetInfo(format, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
    return api([&] { return arrays::copy_in(to, x, y, from, pitch, width, height, kind, WAIT); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { return arrays::copy_in(to, x, y, from, pitch, width, height, kind, {true, stream}); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
    return api([&] { return arrays::copy_out(to, pitch, from, x, y, width, height, kind, WAIT); });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { return arrays::copy_out(to, pitch, from, x, y, width, height, kind, {true, stream}); });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
    cudaMemcpy3DParms copy = {
        const_cast<cudaArray_t>(from), {from_x, from_y, 0}, {}, to, {to_x, to_y, 0}, {}, {width, height, 1}, kind};
    return api([&] { return arrays::copy_box(copy, WAIT); });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind kind) {
    auto copy = [&](size_t offset, size_t x, size_t y, size_t width, size_t height) {
        return cudaMemcpy2DToArray(to, x, y, static_cast<const char*>(from) + offset, width, width, height, kind);
    };
    return api([&] { return arrays::for_rectangles(to, x, y, size, copy); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size, cudaMemcpyKind kind) {
    auto copy = [&](size_t offset, size_t x, size_t y, size_t width, size_t height) {
        return cudaMemcpy2DFromArray(static_cast<char*>(to) + offset, width, from, x, y, width, height, kind);
    };
    return api([&] { return arrays::for_rectangles(from, x, y, size, copy); });
}
