// Opening the device, choosing among several, and their properties and limits.

#include <atomic>
#include <cstdio>
#include <cstring>

#include "runtime.h"

namespace hipc {

Device device;

namespace {

constexpr int RUNTIME_VERSION = 13000;

int device_count;
std::atomic<unsigned> device_flags[MAX_DEVICES];
std::atomic<cudaFuncCache> cache_preferences[MAX_DEVICES];
std::atomic<int> reset_count;

thread_local int chosen_device;
// What this thread last told the driver. A reset makes every thread select its device again.
thread_local int selected_device = -1, selected_after_resets;

// A program with no device code of its own takes whatever the machine has.
cudaError_t open_family(Family family, std::string& problem) {
    if (family == Family::nvptx) return open_cuda(problem);
    if (family == Family::amdgpu) return open_hip(problem);
    if (family == Family::none && (open_cuda(problem) == cudaSuccess || open_hip(problem) == cudaSuccess))
        return cudaSuccess;
    return open_cpu();
}

cudaError_t open_once() {
    std::string problem;
    if (cudaError_t status = open_family(program_facts().family, problem)) {
        complain(problem +
                 "\n  To run this program on the CPU, rebuild it with --arch cpu, or with HIPC_ARCH=cpu set.");
        return status;
    }
    TRY(device.count(&device_count));
    device_count = std::min(device_count, MAX_DEVICES);
    return cudaSuccess;
}

cudaError_t check_ordinal(int ordinal) {
    TRY(open_device());
    return ordinal >= 0 && ordinal < device_count ? cudaSuccess : cudaErrorInvalidDevice;
}

// The body of a call that asks about a device, which need not be the current one.
template <class Body>
cudaError_t query(const void* result, int ordinal, Body body) {
    if (!result) return remember(cudaErrorInvalidValue);
    cudaError_t status = check_ordinal(ordinal);
    return remember(status ? status : body());
}

cudaError_t select_chosen_device() {
    TRY(open_device());
    int resets = reset_count;
    if (selected_device == chosen_device && selected_after_resets == resets) return cudaSuccess;
    TRY(device.select(chosen_device));
    selected_device = chosen_device;
    selected_after_resets = resets;
    // Later, the time that a driver takes to compile PTX would be part of the program's timing of its first launch.
    if (program_facts().family != Family::cpu) load_all_code();
    return cudaSuccess;
}

cudaError_t read_properties(cudaDeviceProp& properties, int ordinal) {
    properties = {};
    TRY(device.identify(&properties, ordinal));
    // An attribute that the vendor lacks reads as 0.
    auto read = [&](cudaDeviceAttr attribute) {
        int value;
        return device.attribute(&value, attribute, ordinal) == cudaSuccess ? value : 0;
    };
#define FROM(member, attribute) properties.member = read(cudaDevAttr##attribute)
    FROM(totalConstMem, TotalConstantMemory);
    FROM(memPitch, MaxPitch);
    FROM(sharedMemPerBlock, MaxSharedMemoryPerBlock);
    FROM(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
    FROM(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
    FROM(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor);
    FROM(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
    FROM(textureAlignment, TextureAlignment);
    FROM(texturePitchAlignment, TexturePitchAlignment);
    FROM(surfaceAlignment, SurfaceAlignment);
    FROM(major, ComputeCapabilityMajor);
    FROM(minor, ComputeCapabilityMinor);
    FROM(warpSize, WarpSize);
    FROM(multiProcessorCount, MultiProcessorCount);
    FROM(regsPerBlock, MaxRegistersPerBlock);
    FROM(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
    FROM(maxThreadsPerBlock, MaxThreadsPerBlock);
    FROM(maxThreadsDim[0], MaxBlockDimX);
    FROM(maxThreadsDim[1], MaxBlockDimY);
    FROM(maxThreadsDim[2], MaxBlockDimZ);
    FROM(maxGridSize[0], MaxGridDimX);
    FROM(maxGridSize[1], MaxGridDimY);
    FROM(maxGridSize[2], MaxGridDimZ);
    FROM(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
    FROM(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
    FROM(maxTexture1D, MaxTexture1DWidth);
    FROM(maxTexture2D[0], MaxTexture2DWidth);
    FROM(maxTexture2D[1], MaxTexture2DHeight);
    FROM(maxTexture3D[0], MaxTexture3DWidth);
    FROM(maxTexture3D[1], MaxTexture3DHeight);
    FROM(maxTexture3D[2], MaxTexture3DDepth);
    FROM(maxTexture1DLayered[0], MaxTexture1DLayeredWidth);
    FROM(maxTexture1DLayered[1], MaxTexture1DLayeredLayers);
    FROM(maxTexture2DLayered[0], MaxTexture2DLayeredWidth);
    FROM(maxTexture2DLayered[1], MaxTexture2DLayeredHeight);
    FROM(maxTexture2DLayered[2], MaxTexture2DLayeredLayers);
    FROM(clockRate, ClockRate);
    FROM(memoryClockRate, MemoryClockRate);
    FROM(memoryBusWidth, GlobalMemoryBusWidth);
    FROM(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio);
    FROM(l2CacheSize, L2CacheSize);
    FROM(persistingL2CacheMaxSize, MaxPersistingL2CacheSize);
    FROM(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize);
    FROM(globalL1CacheSupported, GlobalL1CacheSupported);
    FROM(localL1CacheSupported, LocalL1CacheSupported);
    FROM(pciDomainID, PciDomainId);
    FROM(pciBusID, PciBusId);
    FROM(pciDeviceID, PciDeviceId);
    FROM(integrated, Integrated);
    FROM(isMultiGpuBoard, IsMultiGpuBoard);
    FROM(multiGpuBoardGroupID, MultiGpuBoardGroupID);
    FROM(ECCEnabled, EccEnabled);
    FROM(tccDriver, TccDriver);
    FROM(computeMode, ComputeMode);
    FROM(kernelExecTimeoutEnabled, KernelExecTimeout);
    FROM(computePreemptionSupported, ComputePreemptionSupported);
    FROM(streamPrioritiesSupported, StreamPrioritiesSupported);
    FROM(deviceOverlap, GpuOverlap);
    FROM(asyncEngineCount, AsyncEngineCount);
    FROM(concurrentKernels, ConcurrentKernels);
    FROM(cooperativeLaunch, CooperativeLaunch);
    FROM(unifiedAddressing, UnifiedAddressing);
    FROM(canMapHostMemory, CanMapHostMemory);
    FROM(hostRegisterSupported, HostRegisterSupported);
    FROM(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem);
    FROM(managedMemory, ManagedMemory);
    FROM(concurrentManagedAccess, ConcurrentManagedAccess);
    FROM(directManagedMemAccessFromHost, DirectManagedMemAccessFromHost);
    FROM(hostNativeAtomicSupported, HostNativeAtomicSupported);
    FROM(pageableMemoryAccess, PageableMemoryAccess);
    FROM(pageableMemoryAccessUsesHostPageTables, PageableMemoryAccessUsesHostPageTables);
    FROM(memoryPoolsSupported, MemoryPoolsSupported);
#undef FROM
    if (!properties.clockInstructionRate) properties.clockInstructionRate = properties.clockRate;
    // hipc has all but two of these features on every device.
    memset(&properties.arch, 0xFF, sizeof properties.arch);
    properties.arch.hasSurfaceFuncs = 1;
    properties.arch.hasDynamicParallelism = 0;
    return cudaSuccess;
}

}  // namespace

cudaError_t open_device() {
    static const cudaError_t status = open_once();
    return status;
}

cudaError_t enter() {
    TRY(select_chosen_device());
    return sticky_error();
}

int current_device() { return chosen_device; }

cudaError_t after_waiting(cudaError_t status) { return status ? status : device.finish_wait(); }

}  // namespace hipc

using namespace hipc;

cudaError_t cudaGetDeviceCount(int* count) {
    if (!count) return remember(cudaErrorInvalidValue);
    cudaError_t status = open_device();
    *count = device_count;
    return remember(status);
}

cudaError_t cudaGetDevice(int* ordinal) {
    return query(ordinal, chosen_device, [&] {
        *ordinal = chosen_device;
        return cudaSuccess;
    });
}

cudaError_t cudaSetDevice(int ordinal) {
    if (cudaError_t status = check_ordinal(ordinal)) return remember(status);
    chosen_device = ordinal;
    selected_device = -1;  // a library may have changed the driver's choice
    return remember(select_chosen_device());
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
    return query(properties, ordinal, [&] { return read_properties(*properties, ordinal); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
    return query(value, ordinal, [&] {
        if (attribute != hipcDevAttrImageSupport) return device.attribute(value, attribute, ordinal);
        *value = 1;  // where there is no texture unit, hipc samples in software
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int room, int ordinal) {
    return query(text, ordinal, [&] {
        int domain, bus, slot;
        TRY(device.attribute(&domain, cudaDevAttrPciDomainId, ordinal));
        TRY(device.attribute(&bus, cudaDevAttrPciBusId, ordinal));
        TRY(device.attribute(&slot, cudaDevAttrPciDeviceId, ordinal));
        bool fits = room > 0 && snprintf(text, room, "%04X:%02X:%02X.0", domain, bus, slot) < room;
        return fits ? cudaSuccess : cudaErrorInvalidValue;
    });
}

cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* text) {
    return query(ordinal, 0, [&] {
        for (int each = 0; text && each < device_count; each++) {
            char own[32];
            TRY(cudaDeviceGetPCIBusId(own, sizeof own, each));
            if (strcasecmp(own, text)) continue;
            *ordinal = each;
            return cudaSuccess;
        }
        return cudaErrorInvalidDevice;
    });
}

// The first of the devices that meet most of the wishes for a compute capability, memory and multiprocessors.
cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* wanted) {
    return query(ordinal, 0, [&] {
        if (!wanted) return cudaErrorInvalidValue;
        for (int each = 0, best = -1; each < device_count; each++) {
            cudaDeviceProp has;
            TRY(read_properties(has, each));
            int met = 0;
            if (std::pair(has.major, has.minor) >= std::pair(wanted->major, wanted->minor)) met++;
            if (has.totalGlobalMem >= wanted->totalGlobalMem) met++;
            if (has.multiProcessorCount >= wanted->multiProcessorCount) met++;
            if (met > best) best = met, *ordinal = each;
        }
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSynchronize() {
    return api([] { return after_waiting(device.synchronize()); });
}

cudaError_t cudaDeviceReset() {
    if (cudaError_t status = select_chosen_device()) return remember(status);
    after_waiting(device.synchronize());  // for what kernels have to print, whether or not they failed
    forget_loaded_code(chosen_device);
    set_sticky_error(cudaSuccess);
    if (!can_reset_device()) return cudaSuccess;
    graph_memory::forget(chosen_device);
    cudaError_t status = device.reset(chosen_device);
    reset_count++;
    return remember(status);
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
    return api([&] { return value ? device.get_limit(value, limit) : cudaErrorInvalidValue; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return api([&] { return device.set_limit(limit, value); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
    return query(flags, chosen_device, [&] {
        *flags = device_flags[chosen_device] | cudaDeviceMapHost;
        return cudaSuccess;
    });
}

// The flags, the size of the cache and that of a bank are hints, which no result depends on. They go no further.
cudaError_t cudaSetDeviceFlags(unsigned flags) {
    if (flags & ~(cudaDeviceScheduleMask | cudaDeviceMapHost | cudaDeviceLmemResizeToMax))
        return remember(cudaErrorInvalidValue);
    device_flags[chosen_device] = flags;
    return remember(open_device());
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
    return query(preference, chosen_device, [&] {
        *preference = cache_preferences[chosen_device];
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
    cache_preferences[chosen_device] = preference;
    return remember(enter());
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* bank_size) {
    return query(bank_size, chosen_device, [&] {
        *bank_size = cudaSharedMemBankSizeFourByte;  // on every GPU that hipc knows
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return remember(enter()); }
cudaError_t cudaProfilerStart() { return remember(enter()); }
cudaError_t cudaProfilerStop() { return remember(enter()); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
    return query(can, ordinal, [&] {
        TRY(check_ordinal(peer));
        *can = 0;
        return peer == ordinal ? cudaSuccess : device.can_access_peer(can, ordinal, peer);
    });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int ordinal, int peer) {
    return query(value, ordinal, [&] {
        TRY(check_ordinal(peer));
        return peer == ordinal ? cudaErrorInvalidDevice : device.peer_attribute(value, attribute, ordinal, peer);
    });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    return api([&] {
        TRY(check_ordinal(peer));
        if (flags) return cudaErrorInvalidValue;
        return peer == chosen_device ? cudaErrorInvalidDevice : device.set_peer_access(peer, true);
    });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    return api([&] {
        TRY(check_ordinal(peer));
        return peer == chosen_device ? cudaErrorPeerAccessNotEnabled : device.set_peer_access(peer, false);
    });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
    return query(pool, ordinal, [&] { return device.default_pool(pool, ordinal); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
    return cudaDeviceGetDefaultMemPool(pool, ordinal);
}

cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute, void* value) {
    return query(value, ordinal, [&] {
        if (attribute != cudaGraphMemAttrUsedMemCurrent && attribute != cudaGraphMemAttrReservedMemCurrent)
            return cudaErrorInvalidValue;
        *static_cast<uint64_t*>(value) = graph_memory::size_on(ordinal);
        return cudaSuccess;
    });
}

// Graphs hold no memory that could be given back.
cudaError_t cudaDeviceGraphMemTrim(int ordinal) { return remember(check_ordinal(ordinal)); }

cudaError_t cudaDriverGetVersion(int* version) {
    if (!version) return remember(cudaErrorInvalidValue);
    *version = 0;  // CUDA's answer where there is no driver
    return open_device() ? cudaSuccess : remember(device.driver_version(version));
}

cudaError_t cudaRuntimeGetVersion(int* version) {
    if (!version) return remember(cudaErrorInvalidValue);
    *version = RUNTIME_VERSION;
    return cudaSuccess;
}
