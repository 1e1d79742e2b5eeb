// The program's device code: reading images, and loading them when a kernel or a variable is first used on a device.

#include <atomic>
#include <cstring>
#include <list>
#include <mutex>

#include "constants.h"
#include "runtime.h"

struct hipcModule {
    struct Loaded {
        const hipc::Code* code;
        void* handle;
    };

    std::list<hipc::Code> codes;        // the newest architecture first
    std::map<int, Loaded> loaded;       // by device
    bool has_managed_variable = false;  // then host code holds an address in it, so it outlives a reset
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

std::atomic<bool> memory_is_shared;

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

// Only the driver knows which architectures a GPU can run, so each is tried in turn.
cudaError_t load(hipcModule::Loaded* result, hipcModule& module) {
    auto found = module.loaded.find(current_device());
    if (found != module.loaded.end()) {
        *result = found->second;
        return cudaSuccess;
    }
    cudaError_t status = cudaErrorNoKernelImageForDevice;
    std::string tried;
    for (const Code& code : module.codes) {
        *result = {&code, nullptr};
        status = device.load(&result->handle, code);
        if (status == cudaSuccess) {
            module.loaded[current_device()] = *result;
            return cudaSuccess;
        }
        tried += (tried.empty() ? "" : ", ") + code.architecture;
    }
    static std::atomic<bool> has_complained;
    if (!has_complained.exchange(true))
        complain("this device cannot load code for " + tried + " (" + cudaGetErrorName(status) +
                 "); rebuild the program here with --arch native");
    return status;
}

}  // namespace

ProgramFacts program_facts() {
    std::lock_guard lock(registry().facts_mutex);
    return registry().facts;
}

bool shares_memory() { return memory_is_shared; }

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
    hipcModule::Loaded module;
    TRY(load(&module, *entity.module));
    if (!module.code->variables.count(entity.symbol)) return cudaErrorInvalidSymbol;
    return device.find_variable(address, size, module.handle, entity.symbol);
}

void forget_loaded_code(int device) {
    std::lock_guard lock(registry().mutex);
    for (hipcModule* module : registry().modules)
        if (!module->has_managed_variable) module->loaded.erase(device);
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
    for (auto* entities : {&registry().kernels, &registry().variables})
        for (auto each = entities->begin(); each != entities->end();)
            each = each->second.module == module ? entities->erase(each) : std::next(each);
}

void* hipcManagedAddress(const void* variable) {
    if (program_facts().family != Family::cpu) stop("hipc supports __managed__ variables only on the CPU");
    void* address;
    if (cudaError_t status = cudaGetSymbolAddress(&address, variable))
        stop(std::string("a __managed__ variable cannot be reached: ") + cudaGetErrorName(status));
    share_variable_with_host(address);
    std::lock_guard lock(registry().mutex);
    Entity& entity = registry().variables.at(variable);
    entity.module->has_managed_variable = true;
    registry().variables.emplace(address, entity);  // host code now names the variable by this address
    return address;
}

void hipcShareMemory() { memory_is_shared = true; }
