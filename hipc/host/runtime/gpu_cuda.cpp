// NVIDIA's driver. Each device is used through its primary context, which NVIDIA's libraries use too.

#include "gpu.h"

namespace hipc::cuda {
namespace {

enum MemoryType { ON_HOST = 1, ON_DEVICE = 2, UNIFIED = 4 };

// The driver's description of a copy in two dimensions.
struct RowCopy {
    struct Side {
        size_t x, y;
        MemoryType type;
        const void *on_host, *on_device, *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

struct {
    cudaError_t (*retain_context)(void** context, int device);
    cudaError_t (*set_context)(void* context);
    cudaError_t (*enable_peer)(void* context, unsigned flags);
    cudaError_t (*disable_peer)(void* context);
    cudaError_t (*pointer_attributes)(unsigned count, const int* attributes, void** values, const void* pointer);
    cudaError_t (*load)(void** module, const void* text, unsigned count, const int* options, void** values);
    // By `cudaMemcpyKind`.
    cudaError_t (*copy[5])(void* to, const void* from, size_t size);
    cudaError_t (*copy_async[5])(void* to, const void* from, size_t size, cudaStream_t stream);
    cudaError_t (*copy_rows)(const RowCopy* copy);
    cudaError_t (*copy_rows_async)(const RowCopy* copy, cudaStream_t stream);
} calls;

cudaError_t select(int ordinal) {
    void* context;
    TRY(calls.retain_context(&context, ordinal));
    return calls.set_context(context);
}

cudaError_t set_peer_access(int peer, bool enabled) {
    void* context;
    TRY(calls.retain_context(&context, peer));
    return enabled ? calls.enable_peer(context, 0) : calls.disable_peer(context);
}

cudaError_t describe_pointer(cudaPointerAttributes* attributes, const void* pointer) {
    enum { TYPE = 2, DEVICE_POINTER = 3, HOST_POINTER = 4, IS_MANAGED = 8, ORDINAL = 9 };
    const int wanted[] = {TYPE, DEVICE_POINTER, HOST_POINTER, IS_MANAGED, ORDINAL};
    unsigned type = 0, is_managed = 0;
    cudaPointerAttributes found = {};
    void* values[] = {&type, &found.devicePointer, &found.hostPointer, &is_managed, &found.device};
    TRY(calls.pointer_attributes(std::size(wanted), wanted, values, pointer));
    if (type) {
        found.type = is_managed ? cudaMemoryTypeManaged : type == ON_HOST ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
        *attributes = found;
    }
    return cudaSuccess;
}

RowCopy::Side side(const void* start, size_t pitch, cudaMemcpyKind kind, cudaMemcpyKind kind_that_has_it_on_host) {
    if (kind == cudaMemcpyHostToHost || kind == kind_that_has_it_on_host)
        return {0, 0, ON_HOST, start, nullptr, nullptr, pitch};
    return {0, 0, kind == cudaMemcpyDefault ? UNIFIED : ON_DEVICE, nullptr, start, nullptr, pitch};
}

cudaError_t copy(const Copy& copy, Order order) {
    if (copy.height == 1 && order.is_async)
        return calls.copy_async[copy.kind](copy.to, copy.from, copy.width, order.stream);
    if (copy.height == 1) return calls.copy[copy.kind](copy.to, copy.from, copy.width);
    RowCopy rows = {side(copy.from, copy.from_pitch, copy.kind, cudaMemcpyHostToDevice),
                    side(copy.to, copy.to_pitch, copy.kind, cudaMemcpyDeviceToHost), copy.width, copy.height};
    return order.is_async ? calls.copy_rows_async(&rows, order.stream) : calls.copy_rows(&rows);
}

// The driver compiles the PTX now. It calls code for a newer GPU invalid too, so that is told apart first.
cudaError_t load(void** module, const Code& code) {
    int major, minor;
    TRY(device.attribute(&major, cudaDevAttrComputeCapabilityMajor, current_device()));
    TRY(device.attribute(&minor, cudaDevAttrComputeCapabilityMinor, current_device()));
    int has = 10 * major + minor, needs = std::stoi(code.architecture.substr(sizeof "sm_" - 1));
    if (code.architecture.back() == 'a' ? has != needs : has < needs) return cudaErrorNoKernelImageForDevice;

    enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6 };
    char log[4096] = "";
    const int options[] = {ERROR_LOG, ERROR_LOG_SIZE};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
    RelaxedCapture relaxed;
    cudaError_t status = calls.load(module, code.data.data(), std::size(options), options, values);
    if (status && log[0]) complain("the driver refused the code for " + code.architecture + ":\n" + log);
    return status;
}

}  // namespace
}  // namespace hipc::cuda

cudaError_t hipc::open_cuda(std::string& problem) {
    auto& calls = cuda::calls;
    void* library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        problem =
            std::string("this program was built for an NVIDIA GPU, but the driver cannot be loaded: ") + dlerror();
        return cudaErrorInsufficientDriver;
    }
    if (cudaError_t status = open_shared_calls(library, Family::nvptx)) {
        problem = std::string("this program was built for an NVIDIA GPU, but the driver finds none: ") +
                  cudaGetErrorName(status);
        return status;
    }
    bind(calls.retain_context, library, "cuDevicePrimaryCtxRetain");
    bind(calls.set_context, library, "cuCtxSetCurrent");
    bind(calls.enable_peer, library, "cuCtxEnablePeerAccess");
    bind(calls.disable_peer, library, "cuCtxDisablePeerAccess");
    bind(calls.pointer_attributes, library, "cuPointerGetAttributes");
    bind(calls.load, library, "cuModuleLoadDataEx");
    bind(calls.copy[cudaMemcpyHostToHost], library, "cuMemcpy");
    bind(calls.copy[cudaMemcpyHostToDevice], library, "cuMemcpyHtoD_v2");
    bind(calls.copy[cudaMemcpyDeviceToHost], library, "cuMemcpyDtoH_v2");
    bind(calls.copy[cudaMemcpyDeviceToDevice], library, "cuMemcpyDtoD_v2");
    bind(calls.copy[cudaMemcpyDefault], library, "cuMemcpy");
    bind(calls.copy_async[cudaMemcpyHostToHost], library, "cuMemcpyAsync");
    bind(calls.copy_async[cudaMemcpyHostToDevice], library, "cuMemcpyHtoDAsync_v2");
    bind(calls.copy_async[cudaMemcpyDeviceToHost], library, "cuMemcpyDtoHAsync_v2");
    bind(calls.copy_async[cudaMemcpyDeviceToDevice], library, "cuMemcpyDtoDAsync_v2");
    bind(calls.copy_async[cudaMemcpyDefault], library, "cuMemcpyAsync");
    bind(calls.copy_rows, library, "cuMemcpy2DUnaligned_v2");
    bind(calls.copy_rows_async, library, "cuMemcpy2DAsync_v2");
    bind(device.attribute, library, "cuDeviceGetAttribute");
    bind(device.peer_attribute, library, "cuDeviceGetP2PAttribute");
    bind(device.reset, library, "cuDevicePrimaryCtxReset_v2");
    bind(device.set_kernel_attribute, library, "cuFuncSetAttribute");
    bind_cuda_textures(library);
    device.identify = identify_gpu;
    device.select = cuda::select;
    device.set_peer_access = cuda::set_peer_access;
    device.describe_pointer = cuda::describe_pointer;
    device.copy = cuda::copy;
    device.load = cuda::load;
    device.finish_wait = [] { return cudaSuccess; };  // the driver reports it
    return cudaSuccess;
}
