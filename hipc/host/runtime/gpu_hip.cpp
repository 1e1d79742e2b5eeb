// AMD's HIP runtime, and the record in which a kernel reports its failure. See `hipc.isel.amdgpu.faults`.

#include <elf.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "constants.h"
#include "gpu.h"

namespace hipc::hip {
namespace {

// The start of HIP 6's `hipDeviceProp_t` has nothing that is not an attribute too.
struct Properties {
    char before[1160];
    char architecture[256];
    char after[56];
};

struct PointerAttributes {
    enum { UNREGISTERED, HOST, DEVICE, MANAGED } type;
    int device;
    void *on_device, *on_host;
    int is_managed;
    unsigned flags;
};

struct {
    cudaError_t (*attribute)(int* value, int attribute, int device);
    cudaError_t (*properties)(Properties* properties, int device);
    cudaError_t (*peer_attribute)(int* value, int attribute, int device, int peer);
    cudaError_t (*reset)();
    cudaError_t (*enable_peer)(int peer, unsigned flags);
    cudaError_t (*disable_peer)(int peer);
    cudaError_t (*pointer_attributes)(PointerAttributes* attributes, const void* pointer);
    cudaError_t (*load)(void** module, const void* image);
    cudaError_t (*copy)(void* to, const void* from, size_t size, cudaMemcpyKind kind);
    cudaError_t (*copy_async)(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream);
    cudaError_t (*copy_rows)(void* to, size_t, const void* from, size_t, size_t, size_t, cudaMemcpyKind kind);
    cudaError_t (*copy_rows_async)(void* to, size_t, const void* from, size_t, size_t, size_t, cudaMemcpyKind kind,
                                   cudaStream_t stream);
    cudaError_t (*set_limit)(cudaLimit limit, size_t value);
} calls;

// HIP's number for each attribute that it answers.
constexpr std::pair<cudaDeviceAttr, int> ATTRIBUTES[] = {
    {cudaDevAttrEccEnabled, 0},
    {cudaDevAttrAsyncEngineCount, 2},
    {cudaDevAttrCanMapHostMemory, 3},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 4},
    {cudaDevAttrClockRate, 5},
    {cudaDevAttrComputeMode, 6},
    {cudaDevAttrComputePreemptionSupported, 7},
    {cudaDevAttrConcurrentKernels, 8},
    {cudaDevAttrConcurrentManagedAccess, 9},
    {cudaDevAttrCooperativeLaunch, 10},
    {cudaDevAttrGpuOverlap, 12},
    {cudaDevAttrDirectManagedMemAccessFromHost, 13},
    {cudaDevAttrGlobalL1CacheSupported, 14},
    {cudaDevAttrHostNativeAtomicSupported, 15},
    {cudaDevAttrIntegrated, 16},
    {cudaDevAttrIsMultiGpuBoard, 17},
    {cudaDevAttrKernelExecTimeout, 18},
    {cudaDevAttrL2CacheSize, 19},
    {cudaDevAttrLocalL1CacheSupported, 20},
    {cudaDevAttrComputeCapabilityMajor, 23},
    {cudaDevAttrManagedMemory, 24},
    {cudaDevAttrMaxBlocksPerMultiprocessor, 25},
    {cudaDevAttrMaxBlockDimX, 26},
    {cudaDevAttrMaxBlockDimY, 27},
    {cudaDevAttrMaxBlockDimZ, 28},
    {cudaDevAttrMaxGridDimX, 29},
    {cudaDevAttrMaxGridDimY, 30},
    {cudaDevAttrMaxGridDimZ, 31},
    {cudaDevAttrMaxTexture1DWidth, 39},
    {cudaDevAttrMaxTexture2DWidth, 43},
    {cudaDevAttrMaxTexture2DHeight, 44},
    {cudaDevAttrMaxTexture3DWidth, 49},
    {cudaDevAttrMaxTexture3DHeight, 50},
    {cudaDevAttrMaxTexture3DDepth, 51},
    {cudaDevAttrMaxThreadsPerBlock, 56},
    {cudaDevAttrMaxThreadsPerMultiProcessor, 57},
    {cudaDevAttrMaxPitch, 58},
    {cudaDevAttrGlobalMemoryBusWidth, 59},
    {cudaDevAttrMemoryClockRate, 60},
    {cudaDevAttrComputeCapabilityMinor, 61},
    {cudaDevAttrMultiGpuBoardGroupID, 62},
    {cudaDevAttrMultiProcessorCount, 63},
    {cudaDevAttrPageableMemoryAccess, 65},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables, 66},
    {cudaDevAttrPciBusId, 67},
    {cudaDevAttrPciDeviceId, 68},
    {cudaDevAttrPciDomainId, 69},
    {cudaDevAttrMaxRegistersPerBlock, 71},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 72},
    {cudaDevAttrReservedSharedMemoryPerBlock, 73},
    {cudaDevAttrMaxSharedMemoryPerBlock, 74},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, 74},  // a kernel may have it all without asking
    {cudaDevAttrStreamPrioritiesSupported, 78},
    {cudaDevAttrTextureAlignment, 81},
    {cudaDevAttrTexturePitchAlignment, 82},
    {cudaDevAttrTotalConstantMemory, 83},
    {cudaDevAttrUnifiedAddressing, 85},
    {cudaDevAttrWarpSize, 87},
    {cudaDevAttrMemoryPoolsSupported, 88},
    {cudaDevAttrHostRegisterSupported, 90},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, 10002},
};

cudaError_t attribute(int* value, cudaDeviceAttr attribute, int ordinal) {
    // A wave of 64 lanes may hold two of the program's warps.
    if (attribute == cudaDevAttrWarpSize && program_facts().family != Family::none) {
        *value = program_facts().warp_size;
        return cudaSuccess;
    }
    for (auto [cuda, hip] : ATTRIBUTES)
        if (cuda == attribute) return calls.attribute(value, hip, ordinal);
    return cudaErrorInvalidValue;
}

cudaError_t identify(cudaDeviceProp* properties, int ordinal) {
    constexpr int CLOCK_INSTRUCTION_RATE = 10000;
    alignas(8) Properties own;
    TRY(calls.properties(&own, ordinal));
    memcpy(properties->gcnArchName, own.architecture, sizeof own.architecture);
    TRY(calls.attribute(&properties->clockInstructionRate, CLOCK_INSTRUCTION_RATE, ordinal));
    return identify_gpu(properties, ordinal);
}

cudaError_t describe_pointer(cudaPointerAttributes* attributes, const void* pointer) {
    PointerAttributes own;
    cudaError_t status = calls.pointer_attributes(&own, pointer);
    if (status) return status == cudaErrorInvalidValue ? cudaSuccess : status;
    if (own.type == own.UNREGISTERED) return cudaSuccess;
    cudaMemoryType type = own.type == own.HOST ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    *attributes = {own.is_managed ? cudaMemoryTypeManaged : type, own.device, own.on_device, own.on_host};
    return cudaSuccess;
}

cudaError_t copy(const Copy& copy, Order order) {
    const auto& [to, to_pitch, from, from_pitch, width, height, kind] = copy;
    if (height == 1 && order.is_async) return calls.copy_async(to, from, width, kind, order.stream);
    if (height == 1) return calls.copy(to, from, width, kind);
    if (order.is_async) return calls.copy_rows_async(to, to_pitch, from, from_pitch, width, height, kind, order.stream);
    return calls.copy_rows(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t set_kernel_attribute(void*, cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
    int limit;
    TRY(device.attribute(&limit, cudaDevAttrMaxSharedMemoryPerBlock, current_device()));
    bool is_allowed = attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 && value <= limit;
    return is_allowed ? cudaSuccess : cudaErrorInvalidValue;
}

// Faults

struct FaultRecord {
    uint32_t is_watched, cause, line, block[3], thread[3];
    int32_t file, condition;  // their distances from the record
};

// The modules of one device whose kernels can fail.
struct Watch {
    struct Module {
        void* record;
        const Code* code;
        const std::string* image;
    };

    std::mutex mutex;
    std::vector<Module> modules;
    cudaStream_t stream = nullptr;  // of its own, so that reading a record waits for nothing else
};

Watch* watches;  // by device

cudaError_t copy_record(Watch& watch, void* to, const void* from, cudaMemcpyKind kind) {
    RelaxedCapture relaxed;
    if (!watch.stream) TRY(device.create_stream(&watch.stream, cudaStreamNonBlocking, 0));
    TRY(calls.copy_async(to, from, sizeof(FaultRecord), kind, watch.stream));
    return device.synchronize_stream(watch.stream);
}

cudaError_t load(void** module, const Code& code) {
    RelaxedCapture relaxed;
    auto* image = new std::string(code.data);  // aligned, and kept, since HIP reads it again at a kernel's first use
    if (calls.load(module, image->data()) != cudaSuccess) {
        delete image;
        return cudaErrorNoKernelImageForDevice;
    }
    if (!code.fault_record) return cudaSuccess;
    Watch& watch = watches[current_device()];
    std::lock_guard lock(watch.mutex);
    void* record;
    size_t size;
    TRY(device.find_variable(&record, &size, *module, FAULT_SYMBOL));
    FaultRecord watched = {};
    watched.is_watched = 1;
    TRY(copy_record(watch, record, &watched, cudaMemcpyHostToDevice));
    watch.modules.push_back({record, &code, image});
    return cudaSuccess;
}

std::string text_near_record(const Watch::Module& module, int32_t distance) {
    const char* image = module.image->c_str();
    auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
    auto* segments = reinterpret_cast<const Elf64_Phdr*>(image + header->e_phoff);
    for (int index = 0; index < header->e_phnum; index++) {
        size_t offset = module.code->fault_record + distance - segments[index].p_vaddr;
        if (offset < segments[index].p_filesz) return image + segments[index].p_offset + offset;
    }
    return "?";  // the kernel made the text up as it ran
}

cudaError_t report(const Watch::Module& module, const FaultRecord& record) {
    if (record.cause == FAULT_STACK_OVERFLOW) {
        complain("trap: stack overflow in a kernel");
        return cudaErrorLaunchFailure;
    }
    std::string place = "\n  in block " + shape_text(record.block) + ", thread " + shape_text(record.thread);
    if (record.cause == FAULT_TRAP) {
        complain("trap: a kernel called __trap" + place);
        return cudaErrorLaunchFailure;
    }
    complain(text_near_record(module, record.file) + ":" + std::to_string(record.line) +
             ": trap: assertion failed: " + text_near_record(module, record.condition) + place);
    return cudaErrorAssert;
}

cudaError_t collect_fault() {
    Watch& watch = watches[current_device()];
    std::lock_guard lock(watch.mutex);
    for (const Watch::Module& module : watch.modules) {
        FaultRecord record;
        TRY(copy_record(watch, &record, module.record, cudaMemcpyDeviceToHost));
        if (!record.cause) continue;
        // The kernel may be in a stream that was not waited for, and still be filling in the record.
        TRY(device.synchronize());
        TRY(copy_record(watch, &record, module.record, cudaMemcpyDeviceToHost));
        cudaError_t error = report(module, record);
        watch.modules.clear();  // the error is sticky from here on
        return error;
    }
    return cudaSuccess;
}

cudaError_t reset(int ordinal) {
    Watch& watch = watches[ordinal];
    std::lock_guard lock(watch.mutex);
    watch.modules.clear();
    watch.stream = nullptr;
    return calls.reset();
}

// ROCm's packages leave its libraries off the loader's path, and a distribution's put them on it.
void* open_library() {
    const char* root = getenv("ROCM_PATH");
    std::string installed = std::string(root ? root : "/opt/rocm") + "/lib/libamdhip64.so";
    for (const char* name : {installed.c_str(), "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"})
        if (void* library = dlopen(name, RTLD_NOW)) return library;
    return nullptr;
}

}  // namespace
}  // namespace hipc::hip

cudaError_t hipc::open_hip(std::string& problem) {
    auto& calls = hip::calls;
    void* library = hip::open_library();
    if (!library) {
        problem = std::string("this program was built for an AMD GPU, but ROCm cannot be loaded: ") + dlerror();
        return cudaErrorInsufficientDriver;
    }
    if (open_shared_calls(library, Family::amdgpu) != cudaSuccess) {
        problem = "this program was built for an AMD GPU, but ROCm finds none";
        return cudaErrorNoDevice;
    }
    hip::watches = new hip::Watch[MAX_DEVICES];
    bind(calls.attribute, library, "hipDeviceGetAttribute");
    bind(calls.properties, library, "hipGetDevicePropertiesR0600");
    bind(calls.peer_attribute, library, "hipDeviceGetP2PAttribute");
    bind(calls.reset, library, "hipDeviceReset");
    bind(calls.enable_peer, library, "hipDeviceEnablePeerAccess");
    bind(calls.disable_peer, library, "hipDeviceDisablePeerAccess");
    bind(calls.pointer_attributes, library, "hipPointerGetAttributes");
    bind(calls.load, library, "hipModuleLoadData");
    bind(calls.copy, library, "hipMemcpy");
    bind(calls.copy_async, library, "hipMemcpyAsync");
    bind(calls.copy_rows, library, "hipMemcpy2D");
    bind(calls.copy_rows_async, library, "hipMemcpy2DAsync");
    calls.set_limit = device.set_limit;
    bind(device.select, library, "hipSetDevice");
    device.attribute = hip::attribute;
    device.identify = hip::identify;
    device.peer_attribute = [](int* value, cudaDeviceP2PAttr attribute, int ordinal, int peer) {
        return hip::calls.peer_attribute(value, attribute - 1, ordinal, peer);  // HIP counts them from 0
    };
    device.set_limit = [](cudaLimit limit, size_t value) {
        // ROCm refuses this limit, since its printing has no buffer to fill.
        return limit == cudaLimitPrintfFifoSize ? cudaSuccess : hip::calls.set_limit(limit, value);
    };
    device.reset = hip::reset;
    device.set_peer_access = [](int peer, bool enabled) {
        return enabled ? hip::calls.enable_peer(peer, 0) : hip::calls.disable_peer(peer);
    };
    device.describe_pointer = hip::describe_pointer;
    device.copy = hip::copy;
    device.load = hip::load;
    device.set_kernel_attribute = hip::set_kernel_attribute;
    device.finish_wait = hip::collect_fault;
    return cudaSuccess;
}
