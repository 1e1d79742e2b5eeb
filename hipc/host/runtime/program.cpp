// The program's device code: reading images, and loading them on each device.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <mutex>
#include <set>

#include "constants.h"
#include "runtime.h"

struct hipcModule {
    struct Loaded {
        const hipc::Code* code;
        void* handle;
    };

    struct Managed {
        void* address;
        size_t size;
    };

    std::list<hipc::Code> codes;   // the newest architecture first
    std::map<int, Loaded> loaded;  // by device
    std::set<int> tried_early;     // the devices that `load_all_code` has dealt with
    // By symbol, the variables that host code shares. It holds their addresses, so their module outlives a reset.
    std::map<std::string, Managed> managed;
};

namespace hipc {
namespace {

class ImageReader {
public:
    explicit ImageReader(const void* image) : next(static_cast<const char*>(image)) {}

    uint64_t number() {
        uint64_t value;
        memcpy(&value, next, sizeof value);
        next += sizeof value;
        return value;
    }

    std::string_view text() {
        size_t size = number();
        std::string_view value(next, size);
        next += size + 1;
        return value;
    }

    std::vector<std::string_view> texts() {
        std::vector<std::string_view> values(number());
        for (std::string_view& value : values) value = text();
        return values;
    }

    Signature signature() {
        Signature kernel;
        kernel.symbol = text();
        kernel.name = text();
        kernel.max_threads = number();
        kernel.static_shared = number();
        kernel.polls = number();
        kernel.parameters.resize(number());
        for (Parameter& parameter : kernel.parameters) parameter = {number(), number() != 0};
        return kernel;
    }

    void read(Code& code) {
        code.architecture = text();
        code.family = Family(number());
        code.warp_size = number();
        code.is_hip = number();
        code.checks = Checks(number());
        code.data = text();
        for (size_t left = number(); left; left--) {
            Signature kernel = signature();
            code.kernels[kernel.symbol] = kernel;
        }
        for (size_t left = number(); left; left--) {
            std::string symbol(text());
            code.variables[symbol] = number();
        }
        if (code.family == Family::amdgpu) code.fault_record = number();
        if (code.family == Family::cpu) {
            code.has_state = number();
            code.worker_size = number();
            code.shared_end = number();
            code.formats = texts();
            code.detector = text();
            code.assistant = texts();
            code.binary = text();
        }
    }

private:
    const char* next;
};

// A kernel or a variable.
struct Entity {
    hipcModule* module;
    const char* symbol;
    std::map<int, Kernel> loaded;  // by device, if it is a kernel
};

struct Registry {
    std::mutex mutex;
    std::vector<hipcModule*> modules;
    std::map<const void*, Entity> kernels, variables;  // by their addresses on the host

    // Loading code takes `mutex` and then the device's locks, under which the facts are read. So they have their own.
    std::mutex facts_mutex;
    ProgramFacts facts;
};

Registry& registry() {
    static Registry& instance = *new Registry;
    return instance;
}

std::atomic<bool> memory_is_shared, has_managed_variables_on_gpu;

void add_to_facts(const Code& code) {
    std::lock_guard lock(registry().facts_mutex);
    ProgramFacts& facts = registry().facts;
    if (facts.family != Family::none && facts.family != code.family)
        stop("this program's files were compiled for different kinds of device; rebuild them all with one --arch");
    // A file without kernels does not decide what the device looks like, unless there is no other.
    if (facts.family == Family::none || !code.kernels.empty()) {
        facts.is_hip = code.is_hip;
        facts.warp_size = code.warp_size;
        facts.assistant.assign(code.assistant.begin(), code.assistant.end());
    }
    facts.family = code.family;
    facts.checks = std::max(facts.checks, code.checks);
}

// On a GPU, kernels reach a managed variable through a pointer. See `hipc.host.managed`.
cudaError_t point_at_managed(const hipcModule::Loaded& loaded, const std::string& symbol, void* address) {
    void* pointer;
    size_t size;
    TRY(device.find_variable(&pointer, &size, loaded.handle, (symbol + MANAGED_POINTER_SUFFIX).c_str()));
    TRY(device.copy({pointer, size, &address, size, size, 1, cudaMemcpyHostToDevice}, WAIT));
    return device.synchronize_stream(nullptr);
}

// Only the driver knows which architectures a GPU can run, so each is tried in turn.
cudaError_t try_to_load(hipcModule& module) {
    if (module.loaded.count(current_device())) return cudaSuccess;
    cudaError_t status = cudaErrorNoKernelImageForDevice;
    for (const Code& code : module.codes) {
        hipcModule::Loaded loaded = {&code, nullptr};
        status = device.load(&loaded.handle, code);
        if (status != cudaSuccess) continue;
        for (const auto& [symbol, managed] : module.managed) TRY(point_at_managed(loaded, symbol, managed.address));
        module.loaded[current_device()] = loaded;
        break;
    }
    return status;
}

cudaError_t load(hipcModule::Loaded* result, hipcModule& module) {
    cudaError_t status = try_to_load(module);
    static std::atomic<bool> has_complained;
    if (status == cudaSuccess) {
        *result = module.loaded[current_device()];
    } else if (!has_complained.exchange(true)) {
        std::string tried;
        for (const Code& code : module.codes) tried += (tried.empty() ? "" : ", ") + code.architecture;
        complain("this device cannot load code for " + tried + " (" + cudaGetErrorName(status) +
                 "); rebuild the program here with --arch native");
    }
    return status;
}

// The CPU's variable stays where it is. A GPU's moves to managed memory, which all devices share.
cudaError_t share_variable(void** address, const void* variable) {
    size_t size;
    TRY(enter());
    TRY(find_variable(address, &size, variable));
    std::lock_guard lock(registry().mutex);
    const Entity& entity = registry().variables.at(variable);
    if (entity.module->managed.count(entity.symbol)) return cudaSuccess;
    if (program_facts().family == Family::cpu) {
        share_variable_with_host(*address);
    } else {
        void* initial = *address;
        TRY(device.allocate_managed(address, size, cudaMemAttachGlobal));
        TRY(device.copy({*address, size, initial, size, size, 1, cudaMemcpyDefault}, WAIT));
        TRY(point_at_managed(entity.module->loaded[current_device()], entity.symbol, *address));
        has_managed_variables_on_gpu = true;
    }
    entity.module->managed[entity.symbol] = {*address, size};
    registry().variables.emplace(*address, entity);  // host code now names the variable by this address
    return cudaSuccess;
}

}  // namespace

ProgramFacts program_facts() {
    std::lock_guard lock(registry().facts_mutex);
    return registry().facts;
}

bool shares_memory() { return memory_is_shared; }

bool can_reset_device() { return !has_managed_variables_on_gpu; }

// A file that cannot be loaded is an error only if it is used.
void load_all_code() {
    std::lock_guard lock(registry().mutex);
    for (hipcModule* module : registry().modules)
        if (!module->codes.front().kernels.empty() && module->tried_early.insert(current_device()).second)
            try_to_load(*module);
}

cudaError_t find_kernel(Kernel* kernel, const void* stub) {
    std::lock_guard lock(registry().mutex);
    auto registered = registry().kernels.find(stub);
    if (registered == registry().kernels.end()) return cudaErrorInvalidDeviceFunction;
    Entity& entity = registered->second;
    auto found = entity.loaded.find(current_device());
    if (found != entity.loaded.end()) {
        *kernel = found->second;
        return cudaSuccess;
    }
    hipcModule::Loaded module;
    TRY(load(&module, *entity.module));
    auto signature = module.code->kernels.find(entity.symbol);
    if (signature == module.code->kernels.end())
        stop(std::string("the device code for ") + module.code->architecture + " has no kernel " + entity.symbol);
    *kernel = {module.code, &signature->second, nullptr};
    TRY(device.find_kernel(&kernel->handle, module.handle, entity.symbol));
    entity.loaded[current_device()] = *kernel;
    return cudaSuccess;
}

cudaError_t find_variable(void** address, size_t* size, const void* variable) {
    std::lock_guard lock(registry().mutex);
    auto registered = registry().variables.find(variable);
    if (registered == registry().variables.end()) return cudaErrorInvalidSymbol;
    Entity& entity = registered->second;
    if (auto found = entity.module->managed.find(entity.symbol); found != entity.module->managed.end()) {
        *address = found->second.address;
        *size = found->second.size;
        return cudaSuccess;
    }
    hipcModule::Loaded module;
    TRY(load(&module, *entity.module));
    if (!module.code->variables.count(entity.symbol)) return cudaErrorInvalidSymbol;
    return device.find_variable(address, size, module.handle, entity.symbol);
}

void forget_loaded_code(int device) {
    std::lock_guard lock(registry().mutex);
    for (hipcModule* module : registry().modules) {
        if (module->managed.empty()) module->loaded.erase(device);
        module->tried_early.erase(device);
    }
    for (auto& [stub, kernel] : registry().kernels) kernel.loaded.erase(device);
}

}  // namespace hipc

using namespace hipc;

hipcModule* hipcRegisterModule(const void* image, size_t) {
    ImageReader reader(image);
    if (std::string version(reader.text()); version != VERSION)
        stop("part of this program was compiled by hipc " + version + ", and part by " + VERSION + "; rebuild it all");
    auto* module = new hipcModule;
    module->codes.resize(reader.number());
    std::lock_guard lock(registry().mutex);
    for (Code& code : module->codes) {
        reader.read(code);
        add_to_facts(code);
    }
    registry().modules.push_back(module);
    return module;
}

void hipcRegisterKernel(hipcModule* module, const void* stub, const char* symbol) {
    std::lock_guard lock(registry().mutex);
    registry().kernels.emplace(stub, Entity{module, symbol, {}});
}

void hipcRegisterVariable(hipcModule* module, const void* variable, const char* symbol) {
    std::lock_guard lock(registry().mutex);
    registry().variables.emplace(variable, Entity{module, symbol, {}});
}

// The code stays loaded: its kernels may still be running, and at exit the driver may have gone already.
void hipcUnregisterModule(hipcModule* module) {
    std::lock_guard lock(registry().mutex);
    auto& modules = registry().modules;
    modules.erase(std::find(modules.begin(), modules.end(), module));
    for (auto* entities : {&registry().kernels, &registry().variables})
        for (auto each = entities->begin(); each != entities->end();)
            each = each->second.module == module ? entities->erase(each) : std::next(each);
}

void* hipcManagedAddress(const void* variable) {
    void* address;
    if (cudaError_t status = share_variable(&address, variable))
        stop(std::string("a __managed__ variable cannot be reached: ") + cudaGetErrorName(status));
    return address;
}

void hipcShareMemory() { memory_is_shared = true; }
