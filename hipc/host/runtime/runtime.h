// The runtime that whole programs link. `hipc.runtime.linking` compiles this folder into one object file.
//
//     api_*.cpp     CUDA's calls: they check their arguments, keep the last error, and call the `Device`
//     program.cpp   the registered images, kernels and variables
//     gpu.cpp       the `Device` as the CUDA driver or the HIP runtime
//     cpu_*.cpp     the `Device` as this machine's cores
//
// A program's static objects may call in before `main` and after it. So no global here has a constructor or a
// destructor: state is made on first use, and never destroyed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct dim3 {
    unsigned x, y, z;
};

#pragma GCC visibility push(default)
#include "hipc_api.h"
#include "hipc_program.h"
#pragma GCC visibility pop

#define TRY(call)                                       \
    do {                                                \
        if (cudaError_t failure = call) return failure; \
    } while (false)

namespace hipc {

constexpr int MAX_DEVICES = 64;

// What `hipc.runtime.images` packs.

enum class Family { amdgpu, nvptx, cpu, none };
enum class Checks { none, basic, all };

struct Parameter {
    size_t size;
    bool is_pointer;
};

struct Signature {
    std::string symbol, name;
    std::vector<Parameter> parameters;
    size_t max_threads, static_shared;
    bool polls;  // whether a block may wait for another
};

// One file, compiled for one architecture.
struct Code {
    std::string architecture;
    Family family;
    int warp_size;
    bool is_hip;
    Checks checks;
    std::string_view data;  // a null byte follows it
    std::map<std::string, Signature> kernels;
    std::map<std::string, size_t> variables;  // their sizes
    size_t fault_record;                      // on AMD, the address of `__hipc_fault` within the code object, or 0
    // On the CPU.
    bool has_state;  // whether it has any variable, even one that the host cannot name
    size_t worker_size, shared_end;
    std::vector<std::string_view> formats;
    std::string_view detector;                // a shared library
    std::vector<std::string_view> assistant;  // the command that starts `hipc.runtime.assistant`
    std::string_view binary;                  // for the assistant
};

// A kernel that is loaded on a device.
struct Kernel {
    const Code* code;
    const Signature* signature;
    void* handle;
};

struct Copy {
    void* to;
    size_t to_pitch;
    const void* from;
    size_t from_pitch, width, height;
    cudaMemcpyKind kind;
};

struct Fill {
    void* to;
    size_t pitch;
    unsigned char byte;
    size_t width, height;
};

// Whether the host waits for a copy or a fill, and otherwise which stream it goes in.
struct Order {
    bool is_async;
    cudaStream_t stream;
};

constexpr Order WAIT = {false, nullptr};

// What the API needs of a device. Most members have the signature that CUDA's driver and HIP share, so that on a GPU
// they are the vendor's own functions. All but the first group act on the device that the calling thread has selected.
struct Device {
    cudaError_t (*count)(int* devices);
    cudaError_t (*driver_version)(int* version);
    cudaError_t (*attribute)(int* value, cudaDeviceAttr attribute, int device);
    cudaError_t (*identify)(cudaDeviceProp* properties, int device);  // all that is not an attribute
    cudaError_t (*can_access_peer)(int* can, int device, int peer);
    cudaError_t (*peer_attribute)(int* value, cudaDeviceP2PAttr attribute, int device, int peer);
    cudaError_t (*default_pool)(cudaMemPool_t* pool, int device);
    cudaError_t (*select)(int device);
    cudaError_t (*reset)(int device);

    cudaError_t (*synchronize)();
    cudaError_t (*get_limit)(size_t* value, cudaLimit limit);
    cudaError_t (*set_limit)(cudaLimit limit, size_t value);
    cudaError_t (*set_peer_access)(int peer, bool enabled);

    cudaError_t (*memory_info)(size_t* available, size_t* total);
    cudaError_t (*allocate)(void** pointer, size_t size);
    cudaError_t (*allocate_async)(void** pointer, size_t size, cudaStream_t stream);
    cudaError_t (*allocate_managed)(void** pointer, size_t size, unsigned flags);
    cudaError_t (*allocate_pinned)(void** pointer, size_t size, unsigned flags);
    cudaError_t (*free)(void* pointer);
    cudaError_t (*free_async)(void* pointer, cudaStream_t stream);
    cudaError_t (*free_pinned)(void* pointer);
    cudaError_t (*pin)(void* pointer, size_t size, unsigned flags);
    cudaError_t (*unpin)(void* pointer);
    cudaError_t (*mapped_address)(void** on_device, void* on_host, unsigned flags);
    cudaError_t (*describe_pointer)(cudaPointerAttributes* attributes, const void* pointer);
    cudaError_t (*prefetch)(const void* pointer, size_t size, int device, cudaStream_t stream);
    cudaError_t (*advise)(const void* pointer, size_t size, cudaMemoryAdvise advice, int device);
    cudaError_t (*attach)(cudaStream_t stream, void* pointer, size_t size, unsigned flags);
    cudaError_t (*set_pool_attribute)(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
    cudaError_t (*set_pool_access)(cudaMemPool_t pool, const cudaMemAccessDesc* accesses, size_t count);
    cudaError_t (*trim_pool)(cudaMemPool_t pool, size_t kept);
    cudaError_t (*copy)(const Copy& copy, Order order);
    cudaError_t (*fill)(const Fill& fill, Order order);

    cudaError_t (*priority_range)(int* least, int* greatest);
    cudaError_t (*create_stream)(cudaStream_t* stream, unsigned flags, int priority);
    cudaError_t (*destroy_stream)(cudaStream_t stream);
    cudaError_t (*stream_flags)(cudaStream_t stream, unsigned* flags);
    cudaError_t (*stream_priority)(cudaStream_t stream, int* priority);
    cudaError_t (*synchronize_stream)(cudaStream_t stream);
    cudaError_t (*query_stream)(cudaStream_t stream);
    cudaError_t (*wait_for_event)(cudaStream_t stream, cudaEvent_t event, unsigned flags);
    cudaError_t (*call_host)(cudaStream_t stream, cudaHostFn_t function, void* data);

    cudaError_t (*create_event)(cudaEvent_t* event, unsigned flags);
    cudaError_t (*destroy_event)(cudaEvent_t event);
    cudaError_t (*record_event)(cudaEvent_t event, cudaStream_t stream);
    cudaError_t (*synchronize_event)(cudaEvent_t event);
    cudaError_t (*query_event)(cudaEvent_t event);
    cudaError_t (*elapsed_time)(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

    cudaError_t (*begin_capture)(cudaStream_t stream, cudaStreamCaptureMode mode);
    cudaError_t (*end_capture)(cudaStream_t stream, cudaGraph_t* graph);
    cudaError_t (*capture_status)(cudaStream_t stream, cudaStreamCaptureStatus* status);
    cudaError_t (*instantiate)(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags);
    cudaError_t (*launch_graph)(cudaGraphExec_t instance, cudaStream_t stream);
    cudaError_t (*graph_nodes)(cudaGraph_t graph, cudaGraphNode_t* null, size_t* count);
    cudaError_t (*destroy_graph)(cudaGraph_t graph);
    cudaError_t (*destroy_instance)(cudaGraphExec_t instance);

    cudaError_t (*load)(void** module, const Code& code);
    cudaError_t (*find_kernel)(void** kernel, void* module, const char* symbol);
    cudaError_t (*find_variable)(void** address, size_t* size, void* module, const char* symbol);
    cudaError_t (*kernel_attributes)(cudaFuncAttributes* attributes, const Kernel& kernel);
    cudaError_t (*set_kernel_attribute)(void* kernel, cudaFuncAttribute attribute, int value);
    cudaError_t (*occupancy)(int* blocks, void* kernel, int threads, size_t shared);
    cudaError_t (*launch)(const Kernel& kernel, const hipcConfiguration& configuration, void** arguments,
                          bool is_cooperative);

    // After the host has waited for something. Returns a kernel's failure that the wait would not have reported.
    cudaError_t (*finish_wait)();
};

extern Device device;

// Each fills in `device`, or says what is wrong.
cudaError_t open_cuda(std::string& problem);
cudaError_t open_hip(std::string& problem);
cudaError_t open_cpu();

// api_arrays.cpp
cudaError_t copy_with_array(cudaMemcpy3DParms copy, Order order);

// api_devices.cpp
cudaError_t open_device();
cudaError_t enter();  // opens the device, selects it for this thread, and returns its sticky error
int current_device();
cudaError_t after_waiting(cudaError_t status);

// api_errors.cpp
cudaError_t remember(cudaError_t status);  // for `cudaGetLastError`
cudaError_t sticky_error();
void set_sticky_error(cudaError_t error);
std::string printable(std::string_view text);  // without the characters that a terminal would act on
std::string shape_text(const unsigned (&shape)[3]);
void complain(const std::string& message);
[[noreturn]] void stop(const std::string& message);
[[noreturn]] void stop();

// api_kernels.cpp
cudaError_t check_shape(const Kernel& kernel, const hipcConfiguration& configuration);

// api_streams.cpp. The handle that the device is given for one that the program has passed.
cudaStream_t device_stream(cudaStream_t stream);

// Gives a copy or a fill to the device. A device waits only in the legacy stream, so any other is waited for here.
template <class Submit>
cudaError_t in_order(Order order, Submit submit) {
    order.stream = device_stream(order.stream);
    if (order.is_async || !order.stream) return submit(order);
    TRY(submit(Order{true, order.stream}));
    return device.synchronize_stream(order.stream);
}

// cpu_memory.cpp
void share_variable_with_host(void* address);

// cpu_reports.cpp. Returns `error`, and with checks says why, since programs seldom look.
cudaError_t refuse_launch(cudaError_t error, const Kernel& kernel, const hipcConfiguration& configuration,
                          const std::string& reason);

// graph_memory.cpp
namespace graph_memory {
using Memory = std::shared_ptr<void>;

cudaError_t set_aside(Memory* memory, size_t size);
Memory find(void* address);                                   // or null, if no graph has set it aside
bool set_allocated(const Memory& memory, bool is_allocated);  // false if it was so already
size_t size_on(int device);
void forget(int device);  // which is being reset
}  // namespace graph_memory

// The body of an API call that needs the current device.
template <class Body>
cudaError_t api(Body body) {
    cudaError_t status = enter();
    return remember(status ? status : body());
}

// program.cpp
struct ProgramFacts {
    Family family = Family::none;
    Checks checks = Checks::none;
    bool is_hip = false;
    int warp_size = 32;
    std::vector<std::string> assistant;
};

ProgramFacts program_facts();
bool shares_memory();
bool can_reset_device();  // which would free the managed variables that host code holds
void load_all_code();
cudaError_t find_kernel(Kernel* kernel, const void* stub);
cudaError_t find_variable(void** address, size_t* size, const void* variable);
void forget_loaded_code(int device);

}  // namespace hipc
