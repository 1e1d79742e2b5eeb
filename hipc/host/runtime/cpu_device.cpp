// What the CPU says of itself. It has the limits of a common GPU, so that programs take their usual paths.

#include <sched.h>

#include <climits>
#include <cstring>

#include "cpu.h"

namespace hipc::cpu {
namespace {

constexpr int KIB = 1 << 10, MIB = 1 << 20;

// They are only remembered: the stack is always `MAX_STACK`, and printing has no buffer.
size_t limits[] = {KIB, MIB, 8 * MIB, 2, 2048, 64, 0};

std::optional<int> attribute_value(cudaDeviceAttr attribute) {
    switch (attribute) {
        case cudaDevAttrMaxThreadsPerBlock:
        case cudaDevAttrMaxBlockDimX:
        case cudaDevAttrMaxBlockDimY: return MAX_BLOCK_THREADS;
        case cudaDevAttrMaxBlockDimZ: return program_facts().is_hip ? MAX_BLOCK_THREADS : 64;
        case cudaDevAttrMaxGridDimX:
        case cudaDevAttrMaxPitch: return INT_MAX;
        case cudaDevAttrMaxGridDimY:
        case cudaDevAttrMaxGridDimZ: return 65535;
        case cudaDevAttrWarpSize: return program_facts().warp_size;
        case cudaDevAttrComputeCapabilityMajor: return PORTABLE_CUDA_ARCH / 100;
        case cudaDevAttrComputeCapabilityMinor: return PORTABLE_CUDA_ARCH / 10 % 10;
        case cudaDevAttrMultiProcessorCount: return core_count();
        case cudaDevAttrMaxThreadsPerMultiProcessor: return 2 * MAX_BLOCK_THREADS;
        case cudaDevAttrMaxBlocksPerMultiprocessor: return std::min(32, MAX_RESIDENT_BLOCKS / core_count());
        case cudaDevAttrMaxSharedMemoryPerBlock: return shared_limit_without_asking(program_facts().is_hip);
        case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return cpu_abi::MAX_SHARED;
        case cudaDevAttrTotalConstantMemory:
        case cudaDevAttrMaxRegistersPerBlock:
        case cudaDevAttrMaxRegistersPerMultiprocessor: return 64 * KIB;
        case cudaDevAttrTextureAlignment:
        case cudaDevAttrSurfaceAlignment: return 256;
        case cudaDevAttrTexturePitchAlignment: return 32;
        case cudaDevAttrMaxTexture1DWidth:
        case cudaDevAttrMaxTexture2DWidth: return 128 * KIB;
        case cudaDevAttrMaxTexture2DHeight: return 64 * KIB;
        case cudaDevAttrMaxTexture3DWidth:
        case cudaDevAttrMaxTexture3DHeight:
        case cudaDevAttrMaxTexture3DDepth: return 16 * KIB;
        case cudaDevAttrMaxTexture1DLayeredWidth:
        case cudaDevAttrMaxTexture2DLayeredWidth:
        case cudaDevAttrMaxTexture2DLayeredHeight: return 32 * KIB;
        case cudaDevAttrMaxTexture1DLayeredLayers:
        case cudaDevAttrMaxTexture2DLayeredLayers: return 2 * KIB;
        // These are nominal. Programs divide by them.
        case cudaDevAttrClockRate:
        case cudaDevAttrMemoryClockRate: return 1'000'000;
        case cudaDevAttrGlobalMemoryBusWidth: return 128;
        case cudaDevAttrMaxPersistingL2CacheSize:
        case cudaDevAttrMaxAccessPolicyWindowSize:
        case cudaDevAttrL2CacheSize: return MIB;
        case cudaDevAttrSingleToDoublePrecisionPerfRatio: return 2;
        case cudaDevAttrGpuOverlap:
        case cudaDevAttrAsyncEngineCount:
        case cudaDevAttrCanMapHostMemory:
        case cudaDevAttrUnifiedAddressing:
        case cudaDevAttrStreamPrioritiesSupported:
        case cudaDevAttrGlobalL1CacheSupported:
        case cudaDevAttrLocalL1CacheSupported:
        case cudaDevAttrManagedMemory:
        case cudaDevAttrConcurrentManagedAccess:
        case cudaDevAttrHostNativeAtomicSupported:
        case cudaDevAttrHostRegisterSupported:
        case cudaDevAttrCanUseHostPointerForRegisteredMem:
        case cudaDevAttrCooperativeLaunch:
        case cudaDevAttrMemoryPoolsSupported: return 1;
        default: break;
    }
    if (attribute < cudaDevAttrMaxThreadsPerBlock || attribute > cudaDevAttrMemoryPoolsSupported) return std::nullopt;
    return 0;
}

cudaError_t attribute(int* value, cudaDeviceAttr attribute, int) {
    std::optional<int> found = attribute_value(attribute);
    if (!found) return cudaErrorInvalidValue;
    *value = *found;
    return cudaSuccess;
}

cudaError_t identify(cudaDeviceProp* properties, int) {
    strcpy(properties->name, "hipc CPU");
    strcpy(properties->gcnArchName, "cpu");
    size_t available;
    return device.memory_info(&available, &properties->totalGlobalMem);
}

cudaError_t get_limit(size_t* value, cudaLimit limit) {
    LOCK_DEVICE;
    if (size_t(limit) >= std::size(limits)) return cudaErrorUnsupportedLimit;
    *value = limits[limit];
    return cudaSuccess;
}

cudaError_t set_limit(cudaLimit limit, size_t value) {
    LOCK_DEVICE;
    if (size_t(limit) >= std::size(limits)) return cudaErrorUnsupportedLimit;
    if (limit == cudaLimitStackSize && value > cpu_abi::MAX_STACK) return cudaErrorInvalidValue;
    limits[limit] = value;
    return cudaSuccess;
}

}  // namespace

std::recursive_mutex& device_mutex() {
    static std::recursive_mutex& mutex = *new std::recursive_mutex;
    return mutex;
}

int core_count() {
    static const int count = [] {
        cpu_set_t allowed;
        return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : std::min(CPU_COUNT(&allowed), MAX_RESIDENT_BLOCKS);
    }();
    return count;
}

size_t shared_limit_without_asking(bool is_hip) { return is_hip ? 64 * KIB : 48 * KIB; }

}  // namespace hipc::cpu

// There is one device, so the API refuses every call about a peer before it gets here.
cudaError_t hipc::open_cpu() {
    device = {};
    device.count = [](int* count) {
        *count = 1;
        return cudaSuccess;
    };
    device.driver_version = cudaRuntimeGetVersion;
    device.attribute = cpu::attribute;
    device.identify = cpu::identify;
    device.select = [](int) { return cudaSuccess; };
    device.reset = [](int) {
        cpu::reset_memory();
        return cudaSuccess;
    };
    device.get_limit = cpu::get_limit;
    device.set_limit = cpu::set_limit;
    device.finish_wait = [] {
        cpu::seal_after_wait();
        return cudaSuccess;  // a launch reports its own fault
    };
    cpu::open_memory();
    cpu::open_streams();
    cpu::open_kernels();
    return cudaSuccess;
}
