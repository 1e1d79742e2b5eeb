#include "gpu.h"

namespace hipc {

SharedCalls driver;

namespace {

cudaError_t fill_on_gpu(const Fill& fill, Order order) {
    const auto& [to, pitch, byte, width, height] = fill;
    if (height == 1)
        return order.is_async ? driver.fill_async(to, byte, width, order.stream) : driver.fill(to, byte, width);
    if (order.is_async) return driver.fill_rows_async(to, pitch, byte, width, height, order.stream);
    return driver.fill_rows(to, pitch, byte, width, height);
}

cudaError_t gpu_kernel_attributes(cudaFuncAttributes* attributes, const Kernel& kernel) {
    enum { THREADS, SHARED, CONSTANT, LOCAL, REGISTERS, PTX, BINARY, CACHE, DYNAMIC_SHARED, CARVEOUT, COUNT };
    int values[COUNT];
    for (int attribute = 0; attribute < COUNT; attribute++)
        TRY(driver.kernel_attribute(&values[attribute], attribute, kernel.handle));
    *attributes = {size_t(values[SHARED]), size_t(values[CONSTANT]),
                   size_t(values[LOCAL]),  values[THREADS],
                   values[REGISTERS],      values[PTX],
                   values[BINARY],         values[CACHE],
                   values[DYNAMIC_SHARED], values[CARVEOUT]};
    return cudaSuccess;
}

cudaError_t launch_on_gpu(const Kernel& kernel, const hipcConfiguration& configuration, void** arguments,
                          bool is_cooperative) {
    const auto &grid = configuration.grid, &block = configuration.block;
    if (is_cooperative)
        return driver.launch_cooperatively(kernel.handle, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                           configuration.shared, configuration.stream, arguments);
    return driver.launch(kernel.handle, grid[0], grid[1], grid[2], block[0], block[1], block[2], configuration.shared,
                         configuration.stream, arguments, nullptr);
}

}  // namespace

cudaError_t identify_gpu(cudaDeviceProp* properties, int ordinal) {
    TRY(driver.name(properties->name, sizeof properties->name, ordinal));
    TRY(driver.uuid(&properties->uuid, ordinal));
    return driver.total_memory(&properties->totalGlobalMem, ordinal);
}

cudaError_t open_shared_calls(void* library, Family family) {
    auto row = [&](auto& function, const char* cuda, const char* hip) {
        bind(function, library, family == Family::nvptx ? cuda : hip);
    };
    row(driver.initialize, "cuInit", "hipInit");
    row(driver.name, "cuDeviceGetName", "hipDeviceGetName");
    row(driver.uuid, "cuDeviceGetUuid_v2", "hipDeviceGetUuid");
    row(driver.total_memory, "cuDeviceTotalMem_v2", "hipDeviceTotalMem");
    row(driver.kernel_attribute, "cuFuncGetAttribute", "hipFuncGetAttribute");
    row(driver.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode", "hipThreadExchangeStreamCaptureMode");
    row(driver.fill, "cuMemsetD8_v2", "hipMemsetD8");
    row(driver.fill_async, "cuMemsetD8Async", "hipMemsetD8Async");
    row(driver.fill_rows, "cuMemsetD2D8_v2", "hipMemset2D");
    row(driver.fill_rows_async, "cuMemsetD2D8Async", "hipMemset2DAsync");
    row(driver.launch, "cuLaunchKernel", "hipModuleLaunchKernel");
    row(driver.launch_cooperatively, "cuLaunchCooperativeKernel", "hipModuleLaunchCooperativeKernel");

    row(device.count, "cuDeviceGetCount", "hipGetDeviceCount");
    row(device.driver_version, "cuDriverGetVersion", "hipDriverGetVersion");
    row(device.can_access_peer, "cuDeviceCanAccessPeer", "hipDeviceCanAccessPeer");
    row(device.default_pool, "cuDeviceGetDefaultMemPool", "hipDeviceGetDefaultMemPool");
    row(device.synchronize, "cuCtxSynchronize", "hipDeviceSynchronize");
    row(device.get_limit, "cuCtxGetLimit", "hipDeviceGetLimit");
    row(device.set_limit, "cuCtxSetLimit", "hipDeviceSetLimit");
    row(device.memory_info, "cuMemGetInfo_v2", "hipMemGetInfo");
    row(device.allocate, "cuMemAlloc_v2", "hipMalloc");
    row(device.allocate_async, "cuMemAllocAsync", "hipMallocAsync");
    row(device.allocate_managed, "cuMemAllocManaged", "hipMallocManaged");
    row(device.allocate_pinned, "cuMemHostAlloc", "hipHostMalloc");
    row(device.free, "cuMemFree_v2", "hipFree");
    row(device.free_async, "cuMemFreeAsync", "hipFreeAsync");
    row(device.free_pinned, "cuMemFreeHost", "hipHostFree");
    row(device.pin, "cuMemHostRegister_v2", "hipHostRegister");
    row(device.unpin, "cuMemHostUnregister", "hipHostUnregister");
    row(device.mapped_address, "cuMemHostGetDevicePointer_v2", "hipHostGetDevicePointer");
    row(device.prefetch, "cuMemPrefetchAsync", "hipMemPrefetchAsync");
    row(device.advise, "cuMemAdvise", "hipMemAdvise");
    row(device.attach, "cuStreamAttachMemAsync", "hipStreamAttachMemAsync");
    row(device.set_pool_attribute, "cuMemPoolSetAttribute", "hipMemPoolSetAttribute");
    row(device.set_pool_access, "cuMemPoolSetAccess", "hipMemPoolSetAccess");
    row(device.trim_pool, "cuMemPoolTrimTo", "hipMemPoolTrimTo");
    row(device.priority_range, "cuCtxGetStreamPriorityRange", "hipDeviceGetStreamPriorityRange");
    row(device.create_stream, "cuStreamCreateWithPriority", "hipStreamCreateWithPriority");
    row(device.destroy_stream, "cuStreamDestroy_v2", "hipStreamDestroy");
    row(device.stream_flags, "cuStreamGetFlags", "hipStreamGetFlags");
    row(device.stream_priority, "cuStreamGetPriority", "hipStreamGetPriority");
    row(device.synchronize_stream, "cuStreamSynchronize", "hipStreamSynchronize");
    row(device.query_stream, "cuStreamQuery", "hipStreamQuery");
    row(device.wait_for_event, "cuStreamWaitEvent", "hipStreamWaitEvent");
    row(device.call_host, "cuLaunchHostFunc", "hipLaunchHostFunc");
    row(device.create_event, "cuEventCreate", "hipEventCreateWithFlags");
    row(device.destroy_event, "cuEventDestroy_v2", "hipEventDestroy");
    row(device.record_event, "cuEventRecord", "hipEventRecord");
    row(device.synchronize_event, "cuEventSynchronize", "hipEventSynchronize");
    row(device.query_event, "cuEventQuery", "hipEventQuery");
    row(device.elapsed_time, "cuEventElapsedTime", "hipEventElapsedTime");
    row(device.begin_capture, "cuStreamBeginCapture_v2", "hipStreamBeginCapture");
    row(device.end_capture, "cuStreamEndCapture", "hipStreamEndCapture");
    row(device.capture_status, "cuStreamIsCapturing", "hipStreamIsCapturing");
    row(device.instantiate, "cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags");
    row(device.launch_graph, "cuGraphLaunch", "hipGraphLaunch");
    row(device.graph_nodes, "cuGraphGetNodes", "hipGraphGetNodes");
    row(device.destroy_graph, "cuGraphDestroy", "hipGraphDestroy");
    row(device.destroy_instance, "cuGraphExecDestroy", "hipGraphExecDestroy");
    row(device.find_kernel, "cuModuleGetFunction", "hipModuleGetFunction");
    row(device.find_variable, "cuModuleGetGlobal_v2", "hipModuleGetGlobal");
    row(device.occupancy, "cuOccupancyMaxActiveBlocksPerMultiprocessor",
        "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor");
    device.fill = fill_on_gpu;
    device.kernel_attributes = gpu_kernel_attributes;
    device.launch = launch_on_gpu;

    int count = 0;
    TRY(driver.initialize(0));
    TRY(device.count(&count));
    return count ? cudaSuccess : cudaErrorNoDevice;
}

}  // namespace hipc
