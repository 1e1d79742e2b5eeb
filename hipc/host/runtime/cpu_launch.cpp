// Running one kernel on this machine's cores, by the rules of `hipc.abi.cpu`.
//
// The kernel's own code claims blocks and schedules their threads. The calling thread starts alone, so a small launch
// costs no hand-over. Running code uses up fuel, and calls back when it has none. That is when another thread is
// recruited, and when a kernel that has become busy is optimised.

#include <sys/mman.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "cpu.h"

namespace hipc::cpu {
namespace {

using namespace std::chrono_literals;
using cpu_abi::Worker;

// A unit of fuel lasts a fraction of a nanosecond.
constexpr int64_t FIRST_FUEL = 1 << 17, FUEL = 1 << 24, POLLING_FUEL = 1 << 19;
constexpr int CHUNKS_PER_CORE = 64;
constexpr auto STALL = 20ms;
constexpr auto SUSPICIOUS_WAIT = 3s;
constexpr auto PAUSE = 100us;

// Zeroed memory, of which only the pages that are touched exist.
struct Mapping {
    char* start;
    size_t size;

    explicit Mapping(size_t size) : size(size) {
        void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapped == MAP_FAILED) stop("there is not enough memory to run a kernel");
        start = static_cast<char*>(mapped);
    }
    Mapping(const Mapping&) = delete;
    ~Mapping() { munmap(start, size); }

    uint64_t address() const { return reinterpret_cast<uintptr_t>(start); }
};

// The memory that one thread runs blocks in. It is kept from one launch to the next.
struct Workspace {
    Mapping memory, stack{cpu_abi::STACK_SIZE};
    Worker& worker = *reinterpret_cast<Worker*>(memory.start);

    explicit Workspace(size_t size) : memory(std::max<size_t>(size, 8 << 20)) {
        worker.other_stack = stack.address() + stack.size;
        worker.stack_floor = stack.address() + stack.size / 2;
    }
};

std::vector<std::unique_ptr<Workspace>>& idle_workspaces() {
    static auto& idle = *new std::vector<std::unique_ptr<Workspace>>;
    return idle;
}

// The race detector's memory for one launch, or for one worker if blocks cannot affect each other.
struct Shadow {
    Mapping directory{cpu_abi::SHADOW_SIZE};
    std::vector<std::unique_ptr<Mapping>> pieces;
};

// One launch. Its methods are called from all the threads that take part.
class Run {
public:
    Run(CpuKernel& kernel, const hipcConfiguration& configuration, const std::string& arguments);
    cudaError_t perform(bool is_cooperative);
    static bool is_on_this_thread() { return part != nullptr; }

private:
    // A thread's part in a run.
    struct Part {
        Run& run;
        Worker& worker;
        Shadow* shadow;
    };

    static thread_local Part* part;
    static void serve(uint32_t request);

    void survey();
    void work();
    void call(Worker& worker);
    void call_watched(Worker& worker);
    void tick(Worker& worker);
    void recruit();
    void watch_progress();
    void warn_of_waiting();
    void print(Worker& worker);
    cudaError_t report_fault();

    uint64_t next_block() const { return __atomic_load_n(&launch->next, __ATOMIC_RELAXED); }
    uint64_t limit() const { return __atomic_load_n(&launch->limit, __ATOMIC_RELAXED); }

    CpuKernel& kernel;
    const Code& code;
    const hipcConfiguration& configuration;
    const bool polls;
    std::string data;  // the `Launch` and its arguments
    cpu_abi::Launch* launch;
    int cores = core_count();
    uint64_t cooperative_launch = 0;

    // The race detector takes no locks. So one thread runs at a time, unless each can have a shadow of its own.
    bool takes_turns = false, is_dense = false;
    std::mutex turn;
    std::optional<Shadow> common_shadow;

    std::mutex mutex;  // for the rest, and for the idle workspaces
    std::vector<std::thread> helpers;
    int recruited = 0;
    uint64_t last_block = UINT64_MAX;  // that `watch_progress` saw next, and since when
    std::chrono::steady_clock::time_point last_progress;
    std::optional<std::chrono::steady_clock::time_point> warning_due;
    std::unique_ptr<Workspace> faulted;  // in the lowest block
};

thread_local Run::Part* Run::part;

Run::Run(CpuKernel& kernel, const hipcConfiguration& configuration, const std::string& arguments)
    : kernel(kernel), code(*kernel.module->code), configuration(configuration), polls(kernel.signature->polls) {
    cpu_abi::Launch header = {};
    memcpy(header.grid, configuration.grid, sizeof header.grid);
    memcpy(header.shape, configuration.block, sizeof header.shape);
    header.shared_mem = configuration.shared;
    header.limit = uint64_t(header.grid[0]) * header.grid[1] * header.grid[2];
    // A block that waits for the next one must not hold a claim to it.
    header.chunk = polls ? 1 : std::max<uint64_t>(1, header.limit / (CHUNKS_PER_CORE * cores));
    data = bytes_of(&header);
    const char* value = arguments.data();
    for (const Parameter& parameter : kernel.signature->parameters) {
        if (parameter.is_pointer) {
            uintptr_t pointer;
            memcpy(&pointer, value, sizeof pointer);
            cpu_abi::PointerArgument argument = pointer_argument(pointer);
            data += bytes_of(&argument);
        } else {
            data.append(value, parameter.size);
        }
        value += parameter.size;
    }
    launch = reinterpret_cast<cpu_abi::Launch*>(data.data());
}

cudaError_t Run::perform(bool is_cooperative) {
    static uint64_t cooperative_launches = 0;  // guarded by the device's lock
    if (is_cooperative) cooperative_launch = ++cooperative_launches;
    uint64_t block_threads = launch->shape[0] * launch->shape[1] * launch->shape[2];
    if (kernel.allowance && launch->limit >= kernel.allowance / block_threads) optimize(kernel);
    if (code.checks == Checks::all)
        survey();
    else
        give_up_masks();
    work();
    // Only a running helper recruits, so once all have been joined there can be no more.
    while (true) {
        std::unique_lock lock(mutex);
        if (helpers.empty()) break;
        std::thread helper = std::move(helpers.back());
        helpers.pop_back();
        lock.unlock();
        helper.join();
    }
    return faulted ? report_fault() : cudaSuccess;
}

// Asks how much of the launch has to be watched. Without an answer, all of it is.
void Run::survey() {
    if (kernel.surveyed_launch != data) {
        kernel.surveyed_launch = data;
        kernel.survey = ask_assistant({"survey", std::string(code.binary), kernel.signature->symbol, data})
                            .value_or(Fields{"0", "0", "0"});
    }
    launch->unwatched = std::stoull(kernel.survey.at(0));
    takes_turns = kernel.survey.at(1) == "0";
    is_dense = kernel.survey.at(2) == "1";
    if (takes_turns) {
        cores = 1;
        common_shadow.emplace();
    }
}

void Run::work() {
    std::unique_lock lock(mutex);
    auto& idle = idle_workspaces();
    std::unique_ptr<Workspace> workspace;
    if (!idle.empty()) {
        workspace = std::move(idle.back());
        idle.pop_back();
    }
    if (!workspace || workspace->memory.size < code.worker_size)
        workspace = std::make_unique<Workspace>(code.worker_size);
    Worker& worker = workspace->worker;
    worker.host = reinterpret_cast<void*>(serve);
    worker.cooperative_launch = cooperative_launch;
    worker.fuel = kernel.allowance ? kernel.allowance : FIRST_FUEL;
    lock.unlock();

    if (code.checks == Checks::all)
        call_watched(worker);
    else
        call(worker);
    part = nullptr;

    lock.lock();
    if (kernel.allowance) kernel.allowance = std::max<int64_t>(worker.fuel, 1);
    if (worker.site) {
        // Earlier blocks go on, so that which fault is reported does not depend on timing.
        __atomic_store_n(&launch->limit, polls ? 0 : std::min(limit(), worker.block), __ATOMIC_RELAXED);
        if (!faulted || worker.block < faulted->worker.block) faulted = std::move(workspace);
    } else if (!worker.halted && idle.size() < size_t(core_count())) {
        idle.push_back(std::move(workspace));
    }
}

void Run::call(Worker& worker) {
    Part own = {*this, worker, nullptr};
    part = &own;
    kernel.module->enter(&worker, launch, kernel.entry);
}

void Run::call_watched(Worker& worker) {
    std::unique_lock lock(turn, std::defer_lock);
    std::optional<Shadow> own_shadow;
    if (takes_turns) lock.lock();
    Part own = {*this, worker, takes_turns ? &*common_shadow : &own_shadow.emplace()};
    part = &own;

    Mapping detector(cpu_abi::DETECTOR_SIZE);
    auto& setup = *reinterpret_cast<cpu_abi::Setup*>(detector.start);
    setup.shadow = own.shadow->directory.address();
    setup.ask = reinterpret_cast<uintptr_t>(kernel.module->ask);
    setup.allocate_request = cpu_abi::ALLOCATE;
    setup.allocation = reinterpret_cast<uintptr_t>(worker.values);
    setup.halted = reinterpret_cast<uintptr_t>(&worker.halted);
    setup.shared_start = reinterpret_cast<uintptr_t>(&worker);
    setup.shared_size = code.shared_end;
    setup.threads = launch->shape[0] * launch->shape[1] * launch->shape[2];
    setup.lane_bits = __builtin_ctz(code.warp_size);
    worker.detector = &setup;
    describe_masks(worker);
    std::copy(kernel.module->services.begin(), kernel.module->services.end(), worker.services);

    kernel.module->enter(&worker, launch, kernel.entry);

    if (const cpu_abi::Finding& found = setup.finding; found.site) {
        worker.site = found.site;
        worker.thread = found.thread;
        uint64_t details[] = {found.address, found.other_site, found.other_thread, found.other_block};
        memcpy(worker.values, details, sizeof details);
    }
}

void Run::serve(uint32_t request) {
    auto& [run, worker, shadow] = *part;
    if (request == cpu_abi::TICK) {
        run.tick(worker);
    } else if (request == cpu_abi::PRINT) {
        run.print(worker);
    } else if (request == cpu_abi::LIST_ARRAYS) {
        std::lock_guard lock(run.mutex);
        worker.known = reachable_extents().data();
        worker.known_count = reachable_extents().size();
    } else if (request == cpu_abi::ALLOCATE) {
        Mapping& piece = *shadow->pieces.emplace_back(std::make_unique<Mapping>(worker.values[0]));
        if (run.is_dense) madvise(piece.start, piece.size, MADV_HUGEPAGE);
        worker.values[1] = piece.address();
    } else {
        stop("a kernel made a request that this runtime does not know; rebuild the program");
    }
    worker.halted = worker.block >= run.limit();
}

void Run::tick(Worker& worker) {
    std::unique_lock lock(mutex);
    worker.fuel = polls ? POLLING_FUEL : FUEL;
    if (kernel.allowance) {
        optimize(kernel);
        launch->successor = kernel.entry;
    }
    // Each tick recruits one thread, so their number doubles for as long as the work lasts.
    if (recruited + 1 < cores && next_block() < limit()) {
        worker.fuel = FIRST_FUEL;
        recruit();
    } else if (polls) {
        watch_progress();
        if (limit() == 1) warn_of_waiting();
        bool is_crowded = recruited >= cores;
        lock.unlock();
        if (!is_crowded) return;
        if (takes_turns) turn.unlock();
        std::this_thread::sleep_for(PAUSE);
        if (takes_turns) turn.lock();
    }
}

void Run::recruit() {
    recruited++;
    helpers.emplace_back([this] {
        if (next_block() < limit()) work();
    });
}

// If no block has finished for a while, they may be waiting for ones that have not started.
void Run::watch_progress() {
    auto now = std::chrono::steady_clock::now();
    bool has_moved = last_block != next_block();
    if (!has_moved && now - last_progress < STALL) return;
    last_block = next_block();
    last_progress = now;
    if (has_moved || next_block() >= limit()) return;
    for (int more = std::min(recruited + 1, MAX_RESIDENT_BLOCKS - 1 - recruited); more > 0; more--) recruit();
}

// A lone block that polls for long is likely to be waiting for the host, which is waiting for it.
void Run::warn_of_waiting() {
    auto now = std::chrono::steady_clock::now();
    if (!warning_due) warning_due = now + SUSPICIOUS_WAIT;
    if (now < *warning_due) return;
    warning_due = std::chrono::steady_clock::time_point::max();
    warn({remark_at_launch(configuration, kernel.signature->name +
                                              " seems to wait for the host or for a later kernel. On the CPU a launch "
                                              "returns only when its kernel has ended")});
}

// Into the host's own buffer, which keeps the two in order.
void Run::print(Worker& worker) {
    std::string text = format_text(code.formats[worker.values[0]], worker.values + 2, worker.values[1]);
    fwrite(text.data(), 1, text.size(), stdout);
}

// Without checks the program goes on, with the sticky error that a GPU would give at the next call.
cudaError_t Run::report_fault() {
    const Worker& worker = faulted->worker;
    const std::string& name = kernel.signature->name;
    std::string known;
    if (worker.known == reachable_extents().data()) known = bytes_of(reachable_extents().data(), worker.known_count);
    Fields request = {"fault", std::string(code.binary), kernel.signature->symbol, data, bytes_of(&worker), known};
    add_remarks(request,
                {remark_at_launch(configuration, name + " was launched here, as " + launch_text(configuration))});
    std::optional<Fields> answer = ask_assistant(request);
    if (answer) {
        fflush(stdout);
        fprintf(stderr, "%s\n", answer->at(0).c_str());
    } else {
        complain("a check failed in the kernel " + name + ". Only the hipc that built this program can say more");
    }
    if (code.checks != Checks::none) stop();
    set_sticky_error(answer && answer->at(1) == "assert" ? cudaErrorAssert : cudaErrorLaunchFailure);
    return cudaSuccess;
}

}  // namespace

bool is_running_kernel() { return Run::is_on_this_thread(); }

cudaError_t run_kernel(CpuKernel& kernel, const hipcConfiguration& configuration, const std::string& arguments,
                       bool is_cooperative) {
    LOCK_DEVICE;
    // A kernel gets the address of device memory only from an argument or a variable.
    std::optional<DeviceAccess> access;
    if (!arguments.empty() || kernel.module->code->has_state) access.emplace();
    // The host's rounding mode, its traps and its flushing of small numbers to zero are not the device's.
    std::fenv_t host_environment;
    std::fegetenv(&host_environment);
    std::fesetenv(FE_DFL_ENV);
    cudaError_t status = Run(kernel, configuration, arguments).perform(is_cooperative);
    std::fesetenv(&host_environment);
    return status;
}

}  // namespace hipc::cpu
