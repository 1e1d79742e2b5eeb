// Launches, the attributes of kernels, and occupancy.

#include <climits>

#include "constants.h"
#include "runtime.h"

namespace hipc {
namespace {

// A launch's arguments are evaluated after its configuration is pushed, and may themselves launch.
struct PushedConfiguration {
    hipcConfiguration configuration;
    PushedConfiguration* below;
};

thread_local PushedConfiguration* pushed;

bool is_within(const unsigned (&shape)[3], dim3 limit) {
    return shape[0] && shape[1] && shape[2] && shape[0] <= limit.x && shape[1] <= limit.y && shape[2] <= limit.z;
}

void check_argument_sizes(const Signature& kernel, const size_t* sizes, size_t count) {
    if (count != kernel.parameters.size())
        stop("host code and device code disagree on how many parameters " + kernel.name + " has");
    for (size_t index = 0; index < count; index++)
        if (sizes[index] != kernel.parameters[index].size)
            stop("parameter " + std::to_string(index + 1) + " of " + kernel.name + " has " +
                 std::to_string(sizes[index]) + " bytes in host code, and " +
                 std::to_string(kernel.parameters[index].size) + " in device code");
}

// The body of a call on a kernel.
template <class Body>
cudaError_t on_kernel(const void* stub, Body body) {
    return api([&] {
        Kernel kernel;
        TRY(find_kernel(&kernel, stub));
        return body(kernel);
    });
}

cudaError_t launch_by_pointer(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared,
                              cudaStream_t stream, bool is_cooperative) {
    hipcConfiguration configuration = {
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, device_stream(stream), nullptr, 0};
    return on_kernel(stub, [&](const Kernel& kernel) {
        TRY(check_shape(kernel, configuration));
        if (!arguments && !kernel.signature->parameters.empty()) return cudaErrorInvalidValue;
        return device.launch(kernel, configuration, arguments, is_cooperative);
    });
}

}  // namespace

cudaError_t check_shape(const Kernel& kernel, const hipcConfiguration& configuration) {
    const auto &grid = configuration.grid, &block = configuration.block;
    bool is_hip = kernel.code->is_hip;
    unsigned most = MAX_BLOCK_THREADS, rows = is_hip ? 65536 : 65535;
    size_t threads = size_t(block[0]) * block[1] * block[2];
    if (!is_within(grid, {INT_MAX, rows, rows}))
        return refuse_launch(cudaErrorInvalidConfiguration, kernel, configuration,
                             "no grid can be " + shape_text(grid));
    if (!is_within(block, {most, most, is_hip ? most : 64}) || threads > most)
        return refuse_launch(cudaErrorInvalidConfiguration, kernel, configuration,
                             "no block can be " + shape_text(block));
    if (threads > kernel.signature->max_threads)
        return refuse_launch(cudaErrorInvalidValue, kernel, configuration,
                             "its __launch_bounds__ do not allow a block of " + shape_text(block));
    if (configuration.shared > INT_MAX) return cudaErrorInvalidValue;  // the drivers take 32 bits
    return cudaSuccess;
}

}  // namespace hipc

using namespace hipc;

void hipcPushConfiguration(const hipcConfiguration* configuration) {
    pushed = new PushedConfiguration{*configuration, pushed};
}

void hipcLaunch(const void* stub, void** arguments, const size_t* sizes, size_t count) {
    if (!pushed) {
        remember(cudaErrorMissingConfiguration);
        return;
    }
    PushedConfiguration top = *pushed;
    delete pushed;
    pushed = top.below;
    top.configuration.stream = device_stream(top.configuration.stream);
    // A program that launches with no device has ignored the error, and would go on to print wrong results.
    if (open_device() != cudaSuccess) stop();
    on_kernel(stub, [&](const Kernel& kernel) {
        check_argument_sizes(*kernel.signature, sizes, count);
        TRY(check_shape(kernel, top.configuration));
        return device.launch(kernel, top.configuration, arguments, false);
    });
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
    return launch_by_pointer(stub, grid, block, arguments, shared, stream, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
    return launch_by_pointer(stub, grid, block, arguments, shared, stream, true);
}

// Only one attribute can change a result. The others allow an overlap, or are hints.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* stub, void** arguments) {
    if (!launch || (launch->numAttrs && !launch->attrs)) return remember(cudaErrorInvalidValue);
    bool is_cooperative = false;
    for (unsigned index = 0; index < launch->numAttrs; index++) {
        const cudaLaunchAttribute& attribute = launch->attrs[index];
        switch (attribute.id) {
            case cudaLaunchAttributeCooperative:
                is_cooperative = attribute.val.cooperative;
                break;
            case cudaLaunchAttributeIgnore:
            case cudaLaunchAttributeAccessPolicyWindow:
            case cudaLaunchAttributeProgrammaticStreamSerialization:
            case cudaLaunchAttributePriority:
                break;
            default:
                return remember(cudaErrorNotSupported);
        }
    }
    return launch_by_pointer(stub, launch->gridDim, launch->blockDim, arguments, launch->dynamicSmemBytes,
                             launch->stream, is_cooperative);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
    if (!attributes) return remember(cudaErrorInvalidValue);
    return on_kernel(stub, [&](const Kernel& kernel) { return device.kernel_attributes(attributes, kernel); });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
    return on_kernel(
        stub, [&](const Kernel& kernel) { return device.set_kernel_attribute(kernel.handle, attribute, value); });
}

// These two are hints, which no result depends on. They go no further.
cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache) {
    return on_kernel(stub, [](const Kernel&) { return cudaSuccess; });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig) {
    return on_kernel(stub, [](const Kernel&) { return cudaSuccess; });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads, size_t shared) {
    if (!blocks || threads <= 0) return remember(cudaErrorInvalidValue);
    return on_kernel(stub,
                     [&](const Kernel& kernel) { return device.occupancy(blocks, kernel.handle, threads, shared); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                   size_t shared, unsigned flags) {
    if (flags != cudaOccupancyDefault) return remember(cudaErrorNotSupported);
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared);
}

// The largest block among those that keep the most threads resident, and enough of them to fill the device.
cudaError_t hipcBestBlockSize(int* blocks, int* threads, const void* stub, size_t (*shared)(void*, int), void* context,
                              int max_threads) {
    if (!blocks || !threads || max_threads < 0) return remember(cudaErrorInvalidValue);
    return on_kernel(stub, [&](const Kernel& kernel) {
        cudaFuncAttributes attributes;
        int processors, warp = kernel.code->warp_size, most_resident = 0;
        TRY(device.kernel_attributes(&attributes, kernel));
        TRY(device.attribute(&processors, cudaDevAttrMultiProcessorCount, current_device()));
        int largest =
            max_threads ? std::min(max_threads, attributes.maxThreadsPerBlock) : attributes.maxThreadsPerBlock;
        *blocks = *threads = 0;
        for (int size = largest; size > 0; size = (size - 1) / warp * warp) {
            int resident;
            TRY(device.occupancy(&resident, kernel.handle, size, shared(context, size)));
            if (resident * size > most_resident) {
                most_resident = resident * size;
                *blocks = resident * processors;
                *threads = size;
            }
        }
        return cudaSuccess;
    });
}
