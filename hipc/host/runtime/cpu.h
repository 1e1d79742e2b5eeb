// The CPU as a device. It does each piece of work at once, in the call that asks for it, and one piece at a time. That
// is one of the orders that streams allow.
//
// Starting a kernel needs no Python. For all that takes thought (optimising a busy kernel, deciding what the race
// detector must watch, and wording a report) the program starts the hipc that built it, as `hipc.runtime.assistant`.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "constants.h"
#include "runtime.h"

namespace hipc::cpu {

// Guards all of the device's state, and is held while a kernel runs.
std::recursive_mutex& device_mutex();
#define LOCK_DEVICE std::lock_guard device_lock(device_mutex())

// cpu_reports.cpp

// The return addresses of the host's calls.
struct Trace {
    void* frames[20];
    int count = 0;

    static Trace here();
};

// A line of a report about host code. The assistant finds its place in the source from the trace.
struct Remark {
    std::string text;
    Trace trace;
    std::string place = {};  // a file and a line, if they are known without a trace
};

using Remarks = std::vector<Remark>;
using Fields = std::vector<std::string>;

template <class T>
std::string bytes_of(const T* items, size_t count = 1) {
    return std::string(reinterpret_cast<const char*>(items), count * sizeof(T));
}

// The assistant's answer, or nothing if it cannot be had.
std::optional<Fields> ask_assistant(const Fields& request);
void add_remarks(Fields& fields, const Remarks& remarks);
void warn(const Remarks& remarks);
[[noreturn]] void report_mistake(const Remarks& remarks);
Remark remark_at_launch(const hipcConfiguration& configuration, const std::string& text);
std::string launch_text(const hipcConfiguration& configuration);
std::string address_text(uintptr_t address);
std::string bytes_text(size_t count);

// cpu_memory.cpp

struct Allocation {
    enum Kind { DEVICE, MANAGED, PINNED, REGISTERED, VARIABLE, MANAGED_VARIABLE } kind;
    uintptr_t start;
    size_t size;
    uintptr_t slot_start, slot_end;  // with the margins, in which a pointer is taken to have strayed from it
    Trace allocated = {}, freed = {};
    bool was_reset = false;  // rather than freed
};

void open_memory();
void reset_memory();
void add_variable(void* address, size_t size);
void describe_masks(cpu_abi::Worker& worker);  // those that say which bits of device memory are undefined
void give_up_masks();
const Allocation* allocation_near(uintptr_t address);
cpu_abi::PointerArgument pointer_argument(uintptr_t pointer);
std::vector<cpu_abi::Extent>& reachable_extents();
// What a kernel has reached that is no allocation, as in "host memory", and the history of whatever is there.
std::string describe_stray(uintptr_t address, Remarks& history);
std::optional<std::string> read_string(uintptr_t address);

// With checks, host code cannot touch device memory except while one of these exists.
struct DeviceAccess {
    DeviceAccess();
    ~DeviceAccess();
};

void seal_after_wait();

// cpu_streams.cpp

using Work = std::function<cudaError_t()>;

void open_streams();
cudaError_t submit(cudaStream_t stream, Work work);  // does the work now, or adds it to the graph being captured
cudaError_t require_no_capture(cudaStream_t stream);

// cpu_kernels.cpp

struct CpuModule;

struct CpuKernel {
    CpuModule* module;
    const Signature* signature;
    void* entry;
    int64_t allowance;  // the fuel left before it is optimised, or 0 if it has been
    size_t dynamic_shared_limit;
    int carveout = -1;
    std::string surveyed_launch = {};  // the last that the race detector was asked about, and the answer
    Fields survey = {};
};

struct CpuModule {
    const Code* code;
    std::string path;  // by which the dynamic linker knows it
    void* library;
    void (*enter)(cpu_abi::Worker* worker, cpu_abi::Launch* launch, void* kernel);
    void* ask;
    std::vector<void*> services;  // of the race detector
    std::map<std::string, CpuKernel> kernels;
};

void open_kernels();
void optimize(CpuKernel& kernel);
int core_count();
size_t shared_limit_without_asking(bool is_hip);

// cpu_launch.cpp

constexpr int MAX_RESIDENT_BLOCKS = 256;  // that can wait for each other

// `arguments` has the bytes of each, end to end.
cudaError_t run_kernel(CpuKernel& kernel, const hipcConfiguration& configuration, const std::string& arguments,
                       bool is_cooperative);
bool is_running_kernel();  // on this thread

// cpu_printf.cpp

std::string format_text(std::string_view format, const uint64_t* words, size_t count);

}  // namespace hipc::cpu
