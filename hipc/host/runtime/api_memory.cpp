// Allocation, copies, fills and symbols.

#include "runtime.h"

namespace hipc {
namespace {

constexpr size_t PITCH_ALIGNMENT = 512;

// The body of a call that allocates. Asking for no bytes gives a null pointer.
template <class Body>
cudaError_t allocation(void** pointer, size_t size, Body body) {
    return api([&] {
        if (!pointer) return cudaErrorInvalidValue;
        *pointer = nullptr;
        return size ? body() : cudaSuccess;
    });
}

// A size that overflows must fail to be allocated, rather than wrap round.
size_t saturated_product(size_t left, size_t right) {
    size_t product;
    return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}

cudaError_t copy_rows(const Copy& copy, Order order) {
    if (unsigned(copy.kind) > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    if (!copy.width || !copy.height) return cudaSuccess;
    if (copy.width > copy.to_pitch || copy.width > copy.from_pitch) return cudaErrorInvalidPitchValue;
    if (!copy.to || !copy.from) return cudaErrorInvalidValue;
    cudaError_t status = in_order(order, [&](Order given) { return device.copy(copy, given); });
    return order.is_async ? status : after_waiting(status);
}

cudaError_t copy_bytes(void* to, const void* from, size_t size, cudaMemcpyKind kind, Order order) {
    return copy_rows({to, size, from, size, size, 1, kind}, order);
}

char* slice_start(const cudaPitchedPtr& volume, cudaPos corner, size_t slice) {
    return static_cast<char*>(volume.ptr) + ((corner.z + slice) * volume.ysize + corner.y) * volume.pitch + corner.x;
}

bool slices_overlap(const cudaPitchedPtr& volume, cudaPos corner, cudaExtent extent) {
    return corner.z + extent.depth > 1 && corner.y + extent.height > volume.ysize;
}

cudaError_t copy_volume(const cudaMemcpy3DParms* parameters, Order order) {
    if (!parameters) return cudaErrorInvalidValue;
    const auto& [from_array, from_corner, from, to_array, to_corner, to, extent, kind] = *parameters;
    if (from_array || to_array) return copy_with_array(*parameters, order);
    if (!from.ptr || !to.ptr) return cudaErrorInvalidValue;
    if (slices_overlap(from, from_corner, extent) || slices_overlap(to, to_corner, extent))
        return cudaErrorInvalidValue;
    for (size_t slice = 0; slice < extent.depth; slice++) {
        char *target = slice_start(to, to_corner, slice), *source = slice_start(from, from_corner, slice);
        TRY(copy_rows({target, to.pitch, source, from.pitch, extent.width, extent.height, kind}, order));
    }
    return cudaSuccess;
}

cudaError_t fill_rows(void* to, size_t pitch, int byte, size_t width, size_t height, Order order) {
    if (!width || !height) return cudaSuccess;
    if (!to || (height > 1 && width > pitch)) return cudaErrorInvalidValue;
    Fill fill = {to, pitch, static_cast<unsigned char>(byte), width, height};
    return in_order(order, [&](Order given) { return device.fill(fill, given); });
}

cudaError_t fill_volume(cudaPitchedPtr to, int byte, cudaExtent extent, Order order) {
    if (slices_overlap(to, {}, extent)) return cudaErrorInvalidValue;
    for (size_t slice = 0; slice < extent.depth; slice++)
        TRY(fill_rows(slice_start(to, {}, slice), to.pitch, byte, extent.width, extent.height, order));
    return cudaSuccess;
}

// The address of `size` bytes within a variable. The CPU's checks have more to say of an overrun, so they get to see
// it.
cudaError_t locate_in_symbol(char** address, const void* symbol, size_t size, size_t offset) {
    void* start;
    size_t room;
    TRY(find_variable(&start, &room, symbol));
    *address = static_cast<char*>(start) + offset;
    if (offset >= room && size) return cudaErrorInvalidValue;
    return size <= room - offset || program_facts().checks != Checks::none ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind,
                           Order order) {
    char* to;
    TRY(locate_in_symbol(&to, symbol, size, offset));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost) return cudaErrorInvalidMemcpyDirection;
    return copy_bytes(to, from, size, kind, order);
}

cudaError_t copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                             Order order) {
    char* from;
    TRY(locate_in_symbol(&from, symbol, size, offset));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice) return cudaErrorInvalidMemcpyDirection;
    return copy_bytes(to, from, size, kind, order);
}

cudaError_t free_for_graph(const graph_memory::Memory& memory) {
    return graph_memory::set_allocated(memory, false) ? cudaSuccess : cudaErrorInvalidValue;
}

// All devices share one space of addresses, so the numbers of the two need only be valid.
cudaError_t copy_between_devices(void* to, int to_device, const void* from, int from_device, size_t size, Order order) {
    int count;
    TRY(device.count(&count));
    if (to_device < 0 || to_device >= count || from_device < 0 || from_device >= count) return cudaErrorInvalidDevice;
    return copy_bytes(to, from, size, cudaMemcpyDefault, order);
}

}  // namespace
}  // namespace hipc

using namespace hipc;

cudaError_t cudaMalloc(void** pointer, size_t size) {
    return allocation(pointer, size, [&] { return device.allocate(pointer, size); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
    if (!pitch) return remember(cudaErrorInvalidValue);
    size_t units = width / PITCH_ALIGNMENT + (width % PITCH_ALIGNMENT ? 1 : 0);
    *pitch = saturated_product(units, PITCH_ALIGNMENT);
    return cudaMalloc(pointer, saturated_product(*pitch, height));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
    if (!pointer) return remember(cudaErrorInvalidValue);
    *pointer = {nullptr, 0, extent.width, extent.height};
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                           saturated_product(extent.height, extent.depth));
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
    if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return remember(cudaErrorInvalidValue);
    return allocation(pointer, size, [&] { return device.allocate_managed(pointer, size, flags); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
    return allocation(pointer, size, [&] { return device.allocate_async(pointer, size, device_stream(stream)); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
    if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
        return remember(cudaErrorInvalidValue);
    return allocation(pointer, size, [&] { return device.allocate_pinned(pointer, size, flags); });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, cudaHostAllocDefault); }

cudaError_t cudaFree(void* pointer) {
    return api([&] {
        if (!pointer) return cudaSuccess;
        if (graph_memory::Memory memory = graph_memory::find(pointer)) return free_for_graph(memory);
        return after_waiting(device.free(pointer));
    });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
    return api([&] {
        if (!pointer) return cudaSuccess;
        if (graph_memory::Memory memory = graph_memory::find(pointer)) {
            cudaStreamCaptureStatus capture;
            TRY(device.capture_status(device_stream(stream), &capture));
            if (capture == cudaStreamCaptureStatusNone) return free_for_graph(memory);
        }
        return device.free_async(pointer, device_stream(stream));
    });
}

cudaError_t cudaFreeHost(void* pointer) {
    return api([&] { return pointer ? device.free_pinned(pointer) : cudaSuccess; });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
    return api([&] { return pointer && size ? device.pin(pointer, size, flags) : cudaErrorInvalidValue; });
}

cudaError_t cudaHostUnregister(void* pointer) {
    return api([&] { return pointer ? device.unpin(pointer) : cudaErrorInvalidValue; });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
    return api(
        [&] { return on_device && !flags ? device.mapped_address(on_device, on_host, 0) : cudaErrorInvalidValue; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    return api([&] {
        if (!attributes) return cudaErrorInvalidValue;
        *attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, const_cast<void*>(pointer)};
        return device.describe_pointer(attributes, pointer);
    });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
    size_t unwanted;
    return api([&] { return device.memory_info(available ? available : &unwanted, total ? total : &unwanted); });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, int ordinal, cudaStream_t stream) {
    return api([&] { return device.prefetch(pointer, size, ordinal, device_stream(stream)); });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, int ordinal) {
    return api([&] { return device.advise(pointer, size, advice, ordinal); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned flags) {
    return api([&] { return device.attach(device_stream(stream), pointer, size, flags); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
    return api(
        [&] { return pool && value ? device.set_pool_attribute(pool, attribute, value) : cudaErrorInvalidValue; });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* accesses, size_t count) {
    if (!pool || !accesses) return remember(cudaErrorInvalidValue);
    return api([&] { return device.set_pool_access(pool, accesses, count); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept) {
    return api([&] { return pool ? device.trim_pool(pool, kept) : cudaErrorInvalidValue; });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
    return api([&] { return copy_bytes(to, from, size, kind, WAIT); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { return copy_bytes(to, from, size, kind, {true, stream}); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
    return api([&] { return copy_rows({to, to_pitch, from, from_pitch, width, height, kind}, WAIT); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { return copy_rows({to, to_pitch, from, from_pitch, width, height, kind}, {true, stream}); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
    return api([&] { return copy_volume(copy, WAIT); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
    return api([&] { return copy_volume(copy, {true, stream}); });
}

// This copy comes after all earlier work on both devices, and before all later work.
cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
    int own = current_device();
    cudaError_t status = cudaSuccess;
    for (int ordinal : {from_device, to_device}) {
        if (!status) status = cudaSetDevice(ordinal);
        if (!status) status = cudaDeviceSynchronize();
    }
    cudaSetDevice(own);
    TRY(status);
    return api([&] {
        TRY(copy_between_devices(to, to_device, from, from_device, size, WAIT));
        return device.synchronize();
    });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
    return api([&] { return copy_between_devices(to, to_device, from, from_device, size, {true, stream}); });
}

cudaError_t cudaMemset(void* to, int byte, size_t size) {
    return api([&] { return fill_rows(to, size, byte, size, 1, WAIT); });
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t size, cudaStream_t stream) {
    return api([&] { return fill_rows(to, size, byte, size, 1, {true, stream}); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
    return api([&] { return fill_rows(to, pitch, byte, width, height, WAIT); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, cudaStream_t stream) {
    return api([&] { return fill_rows(to, pitch, byte, width, height, {true, stream}); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent extent) {
    return api([&] { return fill_volume(to, byte, extent, WAIT); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent extent, cudaStream_t stream) {
    return api([&] { return fill_volume(to, byte, extent, {true, stream}); });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
    size_t size;
    return api([&] { return pointer ? find_variable(pointer, &size, symbol) : cudaErrorInvalidValue; });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
    void* pointer;
    return api([&] { return size ? find_variable(&pointer, size, symbol) : cudaErrorInvalidValue; });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
    return api([&] { return copy_to_symbol(symbol, from, size, offset, kind, WAIT); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
    return api([&] { return copy_from_symbol(to, symbol, size, offset, kind, WAIT); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { return copy_to_symbol(symbol, from, size, offset, kind, {true, stream}); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
    return api([&] { return copy_from_symbol(to, symbol, size, offset, kind, {true, stream}); });
}
