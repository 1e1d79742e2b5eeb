// Loading the CPU's code, which is a shared library, and the attributes of its kernels.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "cpu.h"

namespace hipc::cpu {
namespace {

// With checks a kernel starts as code that is not optimised. It uses up this much fuel in about the time that
// optimising it would take.
constexpr int64_t ALLOWANCE = 1 << 23;

// The file stays open, so that no later library gets the same path.
void* load_library(std::string_view bytes, std::string& path) {
    int file = memfd_create("hipc", MFD_CLOEXEC);
    if (file < 0 || write(file, bytes.data(), bytes.size()) != ssize_t(bytes.size()))
        stop(std::string("cannot load device code: ") + strerror(errno));
    // A debugger opens this path too, and to it /proc/self would be the debugger.
    path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) stop(std::string("cannot load device code: ") + dlerror());
    return library;
}

void* find_symbol(void* library, const std::string& symbol) {
    return dlsym(library, (cpu_abi::PREFIX + symbol).c_str());
}

cudaError_t load(void** handle, const Code& code) {
    LOCK_DEVICE;
    auto* module = new CpuModule{};
    module->code = &code;
    module->library = load_library(code.data, module->path);
    module->enter = reinterpret_cast<decltype(module->enter)>(dlsym(module->library, cpu_abi::ENTER));
    module->ask = dlsym(module->library, cpu_abi::ASK);
    if (code.checks == Checks::all) {
        std::string path;
        void* detector = load_library(code.detector, path);
        for (const char* service : cpu_abi::SERVICES) module->services.push_back(dlsym(detector, service));
    }
    for (const auto& [symbol, size] : code.variables) add_variable(find_symbol(module->library, symbol), size);
    for (const auto& [symbol, signature] : code.kernels) {
        size_t limit = shared_limit_without_asking(code.is_hip);
        module->kernels[symbol] = {module, &signature, find_symbol(module->library, symbol),
                                   code.checks == Checks::none ? 0 : ALLOWANCE,
                                   limit - std::min(limit, signature.static_shared)};
    }
    *handle = module;
    return cudaSuccess;
}

cudaError_t find_cpu_kernel(void** kernel, void* module, const char* symbol) {
    *kernel = &static_cast<CpuModule*>(module)->kernels.at(symbol);
    return cudaSuccess;
}

cudaError_t find_cpu_variable(void** address, size_t* size, void* handle, const char* symbol) {
    auto* module = static_cast<CpuModule*>(handle);
    *address = find_symbol(module->library, symbol);
    *size = module->code->variables.at(symbol);
    return cudaSuccess;
}

cudaError_t kernel_attributes(cudaFuncAttributes* attributes, const Kernel& kernel) {
    LOCK_DEVICE;
    auto* own = static_cast<CpuKernel*>(kernel.handle);
    *attributes = {};
    attributes->sharedSizeBytes = own->signature->static_shared;
    attributes->maxThreadsPerBlock = own->signature->max_threads;
    attributes->numRegs = 32;  // nominal: so few never limit the occupancy
    attributes->ptxVersion = attributes->binaryVersion = PORTABLE_CUDA_ARCH / 10;
    attributes->maxDynamicSharedSizeBytes = own->dynamic_shared_limit;
    attributes->preferredShmemCarveout = own->carveout;
    return cudaSuccess;
}

cudaError_t set_cpu_kernel_attribute(void* handle, cudaFuncAttribute attribute, int value) {
    LOCK_DEVICE;
    auto* kernel = static_cast<CpuKernel*>(handle);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100)
        kernel->carveout = value;
    else if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 &&
             value + kernel->signature->static_shared <= cpu_abi::MAX_SHARED)
        kernel->dynamic_shared_limit = value;
    else
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t occupancy(int* blocks, void* handle, int threads, size_t shared) {
    LOCK_DEVICE;
    auto* kernel = static_cast<CpuKernel*>(handle);
    *blocks = 0;
    if (size_t(threads) > kernel->signature->max_threads || shared > kernel->dynamic_shared_limit) return cudaSuccess;
    int warp = kernel->module->code->warp_size, most_blocks, most_threads;
    TRY(device.attribute(&most_blocks, cudaDevAttrMaxBlocksPerMultiprocessor, 0));
    TRY(device.attribute(&most_threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    *blocks = std::min(most_blocks, most_threads / warp / ((threads + warp - 1) / warp));
    if (size_t bytes = shared + kernel->signature->static_shared)
        *blocks = std::min<int>(*blocks, cpu_abi::MAX_SHARED / bytes);
    return cudaSuccess;
}

cudaError_t check_resources(const Kernel& kernel, const hipcConfiguration& configuration, bool is_cooperative) {
    LOCK_DEVICE;
    size_t limit = static_cast<CpuKernel*>(kernel.handle)->dynamic_shared_limit;
    if (configuration.shared > limit)
        return refuse_launch(cudaErrorInvalidValue, kernel, configuration,
                             "it may have " + bytes_text(limit) + " of dynamic shared memory, not " +
                                 std::to_string(configuration.shared));
    if (!is_cooperative) return cudaSuccess;
    const auto &grid = configuration.grid, &block = configuration.block;
    int resident;
    TRY(occupancy(&resident, kernel.handle, block[0] * block[1] * block[2], configuration.shared));
    bool fits = size_t(grid[0]) * grid[1] * grid[2] <= size_t(resident) * core_count();
    return fits ? cudaSuccess : cudaErrorCooperativeLaunchTooLarge;
}

cudaError_t launch(const Kernel& kernel, const hipcConfiguration& configuration, void** arguments,
                   bool is_cooperative) {
    TRY(check_resources(kernel, configuration, is_cooperative));
    std::string values;
    for (const Parameter& parameter : kernel.signature->parameters)
        values.append(static_cast<const char*>(*arguments++), parameter.size);
    auto* own = static_cast<CpuKernel*>(kernel.handle);
    return submit(configuration.stream, [own, configuration, values = std::move(values), is_cooperative] {
        return run_kernel(*own, configuration, values, is_cooperative);
    });
}

}  // namespace

// Without the assistant the first copy goes on, which is slower but right.
void optimize(CpuKernel& kernel) {
    kernel.allowance = 0;
    const std::string& symbol = kernel.signature->symbol;
    auto answer = ask_assistant({"optimize", std::string(kernel.module->code->binary), symbol, kernel.module->path});
    std::string path;
    if (answer && !answer->empty()) kernel.entry = find_symbol(load_library(answer->at(0), path), symbol);
}

void open_kernels() {
    device.load = load;
    device.find_kernel = find_cpu_kernel;
    device.find_variable = find_cpu_variable;
    device.kernel_attributes = kernel_attributes;
    device.set_kernel_attribute = set_cpu_kernel_attribute;
    device.occupancy = occupancy;
    device.launch = launch;
}

}  // namespace hipc::cpu
