// The CPU's allocations, copies and fills, and the host's mistakes with them.
//
// Device memory is one range of addresses, the arena, which is handed out in order, so that a freed address is not soon
// used again. With checks the arena is sealed, with `mprotect`, whenever no kernel or copy is running. Host code that
// touches it then gets a signal, which becomes a report.

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>

#include "cpu.h"

namespace hipc::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t ALIGNMENT = 256, MAX_MARGIN = 1 << 20, MAX_STRING = 1 << 20;
// A larger allocation starts as defined, so that a pool of which little is used takes no memory for its masks.
constexpr size_t MAX_UNDEFINED_SIZE = 256 << 20;
constexpr size_t REMEMBERED_FREES = 4096;
constexpr uintptr_t NULL_PAGE_END = 1 << 16, ADDRESS_SPACE_END = uintptr_t(1) << 47;
// Sealing costs more the more pages are in use. It is skipped while it has had more than this much of the time.
constexpr auto SEALING_ALLOWANCE = std::chrono::milliseconds(4);
constexpr int SEALING_SHARE = 32;

struct Memory {
    const bool has_checks = program_facts().checks != Checks::none;
    const size_t page = sysconf(_SC_PAGESIZE), total = page * sysconf(_SC_PHYS_PAGES);

    std::map<uintptr_t, Allocation> live;  // by start
    std::deque<Allocation> freed;          // the latest first
    size_t used = 0;
    std::vector<cpu_abi::Extent> extents;  // of `live`, or empty if that has changed

    // Under the checks "all", the arena is followed by its masks, in which a bit is set for each that is undefined.
    const bool has_masks = program_facts().checks == Checks::all;
    bool masks_are_stale = false;  // since code that does not keep them has run
    uintptr_t arena_start = 0, arena_end = 0, next_slot = 0;
    bool is_sealed = true;
    const Clock::time_point opened = Clock::now();
    // Waits have an account of their own, so that a loop of launches cannot use up what the wait after it needs.
    Clock::duration spent_after_work = {}, spent_after_waits = {};
    Clock::duration* account = &spent_after_work;  // of the last sealing, which also pays for undoing it
    struct sigaction next_handler = {};
};

Memory* memory;
thread_local volatile bool is_copying;  // for the signal handler

uintptr_t round_down(uintptr_t value, size_t unit) { return value / unit * unit; }
uintptr_t round_up(uintptr_t value, size_t unit) { return round_down(value + unit - 1, unit); }
uintptr_t number(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
void* pointer_to(uintptr_t address) { return reinterpret_cast<void*>(address); }

bool in_arena(uintptr_t address) { return address >= memory->arena_start && address < memory->arena_end; }
bool in_slot(const Allocation& each, uintptr_t address) {
    return address >= each.slot_start && address < each.slot_end;
}
bool has_own_mapping(const Allocation& each) { return each.kind == each.MANAGED || each.kind == each.PINNED; }
bool is_only_on_device(const Allocation& each) { return each.kind == each.DEVICE || each.kind == each.VARIABLE; }

Trace trace_if_checking() { return memory->has_checks ? Trace::here() : Trace(); }

const Allocation* freed_near(uintptr_t address) {
    for (const Allocation& each : memory->freed)
        if (in_slot(each, address)) return &each;
    return nullptr;
}

std::string kind_text(const Allocation& allocation) {
    switch (allocation.kind) {
        case Allocation::DEVICE: return "device memory";
        case Allocation::MANAGED: return "managed memory";
        case Allocation::PINNED: return "pinned memory";
        case Allocation::REGISTERED: return "registered host memory";
        default: return "a device variable";
    }
}

Remarks with_history(Remarks remarks, const Allocation* allocation) {
    if (allocation && allocation->freed.count) remarks.push_back({"it was freed here", allocation->freed});
    if (allocation && allocation->allocated.count)
        remarks.push_back({"this allocated its " + bytes_text(allocation->size), allocation->allocated});
    return remarks;
}

// Without checks a mistake is only an error code, as on a GPU.
cudaError_t mistake(const std::string& text, const Allocation* allocation) {
    if (memory->has_checks) report_mistake(with_history({{text, Trace::here()}}, allocation));
    return cudaErrorInvalidValue;
}

// The arena

// Not the time on the wall, or a busy machine would make sealing look costly.
std::chrono::nanoseconds thread_time() {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void set_sealed(bool sealed) {
    if (sealed == memory->is_sealed) return;
    auto start = thread_time();
    size_t size = memory->arena_end - memory->arena_start;
    if (mprotect(pointer_to(memory->arena_start), size, sealed ? PROT_NONE : PROT_READ | PROT_WRITE))
        stop(std::string("cannot change the protection of device memory: ") + strerror(errno));
    memory->is_sealed = sealed;
    *memory->account += thread_time() - start;
}

// Leaves the arena as host code should find it.
void return_to_host(Clock::duration& account) {
    if (!memory->arena_start) return;
    if (!memory->has_checks || shares_memory()) return set_sealed(false);
    if (memory->is_sealed || account > SEALING_ALLOWANCE + (Clock::now() - memory->opened) / SEALING_SHARE) return;
    memory->account = &account;
    set_sealed(true);
}

// Pages that nothing touches cost nothing. The spare room keeps freed addresses out of use.
bool reserve_arena() {
    size_t size = 4 * memory->total;
    size_t masks_size = memory->has_masks ? size : 0;
    void* start = mmap(nullptr, size + masks_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return false;
    if (mprotect(pointer_to(number(start) + size), masks_size, PROT_READ | PROT_WRITE)) {
        munmap(start, size + masks_size);
        return false;
    }
    madvise(start, size, MADV_HUGEPAGE);
    memory->next_slot = memory->arena_start = number(start);
    memory->arena_end = memory->arena_start + size;
    return true;
}

// The masks of the bytes at an address, or null if those have none.
void* masks_of(uintptr_t address) {
    if (!memory->has_masks || !in_arena(address)) return nullptr;
    return pointer_to(address + (memory->arena_end - memory->arena_start));
}

// Some bytes become as defined as others are. Without a source, they become defined.
void copy_masks(uintptr_t to, uintptr_t from, size_t size) {
    if (!masks_of(to)) return;
    if (masks_of(from))
        memmove(masks_of(to), masks_of(from), size);
    else
        memset(masks_of(to), 0, size);
}

// The first gap of this size in the arena, from an address on, or 0.
uintptr_t find_gap(uintptr_t from, size_t size) {
    for (auto next = memory->live.lower_bound(from); from + size <= memory->arena_end; ++next) {
        if (next == memory->live.end() || from + size <= next->second.slot_start) return from;
        from = next->second.slot_end;
    }
    return 0;
}

// Returns to the system the pages of a slot that no neighbour shares.
void discard_pages(const Allocation& gone) {
    uintptr_t start = round_down(gone.slot_start, memory->page), end = round_up(gone.slot_end, memory->page);
    auto next = memory->live.lower_bound(gone.start);
    if (next != memory->live.end() && next->second.slot_start < end) end -= memory->page;
    if (next != memory->live.begin() && std::prev(next)->second.slot_end > start) start += memory->page;
    if (start >= end) return;
    madvise(pointer_to(start), end - start, MADV_DONTNEED);
    if (void* masks = masks_of(start)) madvise(masks, end - start, MADV_DONTNEED);
}

// Allocating and freeing

void add(const Allocation& allocation) {
    memory->live[allocation.start] = allocation;
    memory->extents.clear();
}

void remove(uintptr_t start) {
    memory->live.erase(start);
    memory->extents.clear();
}

size_t margin_for(size_t size) { return round_up(std::clamp(size / 4, ALIGNMENT, MAX_MARGIN), ALIGNMENT); }

cudaError_t allocate(void** pointer, size_t size) {
    LOCK_DEVICE;
    if (size > memory->total - memory->used || (!memory->arena_start && !reserve_arena()))
        return cudaErrorMemoryAllocation;
    size_t margin = margin_for(size), slot_size = round_up(size, ALIGNMENT) + 2 * margin;
    uintptr_t slot = find_gap(memory->next_slot, slot_size);
    if (!slot) slot = find_gap(memory->arena_start, slot_size);
    if (!slot) return cudaErrorMemoryAllocation;
    memory->next_slot = slot + slot_size;
    memory->used += size;
    add({Allocation::DEVICE, slot + margin, size, slot, slot + slot_size, trace_if_checking()});
    if (void* masks = masks_of(slot + margin); masks && size <= MAX_UNDEFINED_SIZE) memset(masks, 0xFF, size);
    return_to_host(memory->spent_after_work);
    *pointer = pointer_to(slot + margin);
    return cudaSuccess;
}

cudaError_t allocate_mapping(void** pointer, size_t size, Allocation::Kind kind) {
    LOCK_DEVICE;
    if (size > memory->total - memory->used) return cudaErrorMemoryAllocation;
    size_t margin = round_up(margin_for(size), memory->page), slot_size = round_up(size, memory->page) + 2 * margin;
    void* mapping = mmap(nullptr, slot_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
    madvise(mapping, slot_size, MADV_HUGEPAGE);
    uintptr_t slot = number(mapping);
    memory->used += size;
    add({kind, slot + margin, size, slot, slot + slot_size, trace_if_checking()});
    *pointer = pointer_to(slot + margin);
    return cudaSuccess;
}

// A mapping keeps its addresses, without memory behind them, for as long as it is remembered.
void release(Allocation allocation) {
    remove(allocation.start);
    memory->used -= allocation.size;
    if (has_own_mapping(allocation))
        mmap(pointer_to(allocation.slot_start), allocation.slot_end - allocation.slot_start, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    else
        discard_pages(allocation);
    allocation.freed = trace_if_checking();
    memory->freed.push_front(allocation);
    if (memory->freed.size() > REMEMBERED_FREES) {
        const Allocation& oldest = memory->freed.back();
        if (has_own_mapping(oldest)) munmap(pointer_to(oldest.slot_start), oldest.slot_end - oldest.slot_start);
        memory->freed.pop_back();
    }
}

// Freeing what was never allocated harms nothing on a GPU, so that is only a warning.
cudaError_t refuse_to_free(uintptr_t address) {
    const Allocation *live = allocation_near(address), *freed = live ? nullptr : freed_near(address);
    if (freed && freed->was_reset) return cudaErrorInvalidValue;
    if (freed && freed->start == address)
        return mistake("double free: this " + kind_text(*freed) + " is already free", freed);
    std::string what = "was not allocated by the runtime";
    if (live) what = (live->start == address ? "is " : "is not the start of its ") + kind_text(*live);
    if (memory->has_checks)
        warn(with_history({{"this call cannot free " + address_text(address) + ", which " + what, Trace::here()}},
                          live));
    return cudaErrorInvalidValue;
}

template <class Test>
cudaError_t free_if(void* pointer, Test suits) {
    LOCK_DEVICE;
    auto found = memory->live.find(number(pointer));
    if (found == memory->live.end() || !suits(found->second.kind)) return refuse_to_free(number(pointer));
    release(found->second);
    return cudaSuccess;
}

cudaError_t free_on_device(void* pointer) {
    return free_if(pointer, [](Allocation::Kind kind) {
        return kind == Allocation::DEVICE || kind == Allocation::MANAGED ||
               (kind == Allocation::PINNED && program_facts().is_hip);
    });
}

cudaError_t capture_change(cudaStream_t stream, graph_memory::Memory piece, bool allocates) {
    return submit(stream, [=] {
        graph_memory::set_allocated(piece, allocates);
        return cudaSuccess;
    });
}

cudaError_t allocate_async(void** pointer, size_t size, cudaStream_t stream) {
    cudaStreamCaptureStatus capture;
    TRY(device.capture_status(stream, &capture));
    if (capture == cudaStreamCaptureStatusNone) return submit(stream, [=] { return allocate(pointer, size); });
    graph_memory::Memory piece;
    TRY(graph_memory::set_aside(&piece, size));
    *pointer = piece.get();
    return capture_change(stream, piece, true);
}

// As in CUDA, a graph can free only what a graph has allocated.
cudaError_t free_async(void* pointer, cudaStream_t stream) {
    if (graph_memory::Memory piece = graph_memory::find(pointer)) return capture_change(stream, piece, false);
    TRY(require_no_capture(stream));
    return free_on_device(pointer);
}

cudaError_t free_pinned(void* pointer) {
    return free_if(pointer, [](Allocation::Kind kind) { return kind == Allocation::PINNED; });
}

cudaError_t pin(void* pointer, size_t size, unsigned) {
    LOCK_DEVICE;
    uintptr_t start = number(pointer);
    if (start >= ADDRESS_SPACE_END || size > ADDRESS_SPACE_END || in_arena(start)) return cudaErrorInvalidValue;
    auto next = memory->live.lower_bound(start);
    if (allocation_near(start) || (next != memory->live.end() && next->first < start + size))
        return cudaErrorHostMemoryAlreadyRegistered;
    add({Allocation::REGISTERED, start, size, start, start + size});
    return cudaSuccess;
}

cudaError_t unpin(void* pointer) {
    LOCK_DEVICE;
    auto found = memory->live.find(number(pointer));
    if (found == memory->live.end() || found->second.kind != Allocation::REGISTERED)
        return cudaErrorHostMemoryNotRegistered;
    remove(found->first);
    return cudaSuccess;
}

// Questions and hints

const Allocation* allocation_holding(const void* pointer, size_t size) {
    const Allocation* near = allocation_near(number(pointer));
    if (!near) return nullptr;
    size_t offset = number(pointer) - near->start;
    return offset < near->size && size <= near->size - offset ? near : nullptr;
}

cudaError_t mapped_address(void** on_device, void* on_host, unsigned) {
    LOCK_DEVICE;
    const Allocation* allocation = allocation_holding(on_host, 1);
    if (!allocation || is_only_on_device(*allocation)) return cudaErrorInvalidValue;
    *on_device = on_host;
    return cudaSuccess;
}

cudaError_t describe_pointer(cudaPointerAttributes* attributes, const void* pointer) {
    LOCK_DEVICE;
    const Allocation* allocation = allocation_holding(pointer, 1);
    if (!allocation) return cudaSuccess;
    void* address = const_cast<void*>(pointer);
    if (is_only_on_device(*allocation))
        *attributes = {cudaMemoryTypeDevice, 0, address, nullptr};
    else if (allocation->kind == Allocation::PINNED || allocation->kind == Allocation::REGISTERED)
        *attributes = {cudaMemoryTypeHost, 0, address, address};
    else
        *attributes = {cudaMemoryTypeManaged, 0, address, address};
    return cudaSuccess;
}

// Managed memory has nowhere to move to, so a hint about it only has to be valid.
cudaError_t check_hint(const void* pointer, size_t size, int ordinal) {
    LOCK_DEVICE;
    const Allocation* allocation = allocation_holding(pointer, size);
    if (!allocation || (allocation->kind != Allocation::MANAGED && allocation->kind != Allocation::MANAGED_VARIABLE))
        return cudaErrorInvalidValue;
    return ordinal == 0 || ordinal == cudaCpuDeviceId ? cudaSuccess : cudaErrorInvalidDevice;
}

// Copies and fills

enum class Place { HOST, DEVICE, EITHER };

// One side of a copy or a fill. `role` is as in "the copy's source".
cudaError_t check_side(const std::string& role, const void* pointer, size_t pitch, size_t width, size_t height,
                       Place expected) {
    uintptr_t address = number(pointer);
    size_t span;
    if (__builtin_mul_overflow(pitch, height - 1, &span) || __builtin_add_overflow(span, width, &span)) span = SIZE_MAX;
    // Some drivers put a wrong direction right, so without checks it is forgiven.
    bool minds_direction = memory->has_checks && !shares_memory();
    const Allocation* allocation = allocation_near(address);
    if (!allocation) {
        if (const Allocation* freed = freed_near(address))
            return mistake("use after free: " + role + " is " + kind_text(*freed) + " that has been freed", freed);
        if (in_arena(address) || span >= ADDRESS_SPACE_END)
            return mistake("out-of-bounds: " + role + " is " + bytes_text(span) + " at " + address_text(address) +
                               ", which is in no allocation",
                           nullptr);
        if (expected == Place::DEVICE && minds_direction)
            return mistake("wrong direction: " + role + " should be device memory, but is host memory", nullptr);
        return cudaSuccess;
    }
    if (expected == Place::HOST && is_only_on_device(*allocation) && minds_direction)
        return mistake("wrong direction: " + role + " should be host memory, but is " + kind_text(*allocation),
                       allocation);
    if (!allocation_holding(pointer, span))
        return mistake("out-of-bounds: " + role + " is " + bytes_text(span) + " at offset " +
                           std::to_string(intptr_t(address - allocation->start)) + " of " + kind_text(*allocation) +
                           " that has " + bytes_text(allocation->size),
                       allocation);
    return cudaSuccess;
}

Place expected_place(cudaMemcpyKind kind, cudaMemcpyKind kind_that_has_it_on_host) {
    if (kind == cudaMemcpyDefault) return Place::EITHER;
    return kind == cudaMemcpyHostToHost || kind == kind_that_has_it_on_host ? Place::HOST : Place::DEVICE;
}

cudaError_t copy_now(const Copy& copy) {
    LOCK_DEVICE;
    const auto& [to, to_pitch, from, from_pitch, width, height, kind] = copy;
    TRY(check_side("the copy's destination", to, to_pitch, width, height,
                   expected_place(kind, cudaMemcpyDeviceToHost)));
    TRY(check_side("the copy's source", from, from_pitch, width, height, expected_place(kind, cudaMemcpyHostToDevice)));
    DeviceAccess access;
    is_copying = true;
    for (size_t row = 0; row < height; row++) {
        memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
        copy_masks(number(to) + row * to_pitch, number(from) + row * from_pitch, width);
    }
    is_copying = false;
    return cudaSuccess;
}

cudaError_t fill_now(const Fill& fill) {
    LOCK_DEVICE;
    const auto& [to, pitch, byte, width, height] = fill;
    if (!memory->has_checks && !shares_memory() && !allocation_near(number(to))) return cudaErrorInvalidValue;
    TRY(check_side("the fill's destination", to, pitch, width, height, Place::DEVICE));
    DeviceAccess access;
    for (size_t row = 0; row < height; row++) {
        memset(static_cast<char*>(to) + row * pitch, byte, width);
        copy_masks(number(to) + row * pitch, 0, width);
    }
    return cudaSuccess;
}

// Returns only if the address is none of the runtime's business.
void report_host_access(uintptr_t address) {
    LOCK_DEVICE;
    const Allocation *live = allocation_near(address), *freed = live ? nullptr : freed_near(address);
    if (is_copying)
        mistake("out-of-bounds: the copy reaches " + address_text(address) + ", outside the host's memory", nullptr);
    if (freed) mistake("use after free: host code touches " + kind_text(*freed) + " that has been freed", freed);
    if (in_arena(address))
        mistake("host code touches device memory; copy it to the host first, or allocate it as managed memory", live);
}

// The signal comes from the thread's own access, so it is as safe to report from here as from a call. A kernel can
// crash only if its file has no checks, and then the thread that launched it holds the device's lock.
void on_segmentation_fault(int signal, siginfo_t* information, void*) {
    bool is_access = information->si_code > 0;
    if (is_access && !is_running_kernel()) report_host_access(number(information->si_addr));
    sigaction(signal, &memory->next_handler, nullptr);
    if (!is_access) raise(signal);  // an access is made again by itself
}

}  // namespace

DeviceAccess::DeviceAccess() {
    if (memory->arena_start) set_sealed(false);
}

DeviceAccess::~DeviceAccess() { return_to_host(memory->spent_after_work); }

void seal_after_wait() {
    LOCK_DEVICE;
    return_to_host(memory->spent_after_waits);
}

void describe_masks(cpu_abi::Worker& worker) {
    worker.device_start = memory->arena_start;
    bool are_true = memory->has_masks && !memory->masks_are_stale && !shares_memory();
    worker.device_size = are_true ? memory->arena_end - memory->arena_start : 0;
}

void give_up_masks() { memory->masks_are_stale = true; }

const Allocation* allocation_near(uintptr_t address) {
    auto next = memory->live.upper_bound(address);
    if (next != memory->live.begin() && in_slot(std::prev(next)->second, address)) return &std::prev(next)->second;
    return next != memory->live.end() && in_slot(next->second, address) ? &next->second : nullptr;
}

void add_variable(void* address, size_t size) {
    uintptr_t start = number(address);
    if (size) add({Allocation::VARIABLE, start, size, start, start + size});
}

// A pointer to anything else is no fault until the kernel follows it.
cpu_abi::PointerArgument pointer_argument(uintptr_t pointer) {
    if (const Allocation* allocation = allocation_near(pointer))
        return {pointer, allocation->size, allocation->size, allocation->start};
    if (pointer && shares_memory() && !in_arena(pointer))
        return {pointer, ADDRESS_SPACE_END, ADDRESS_SPACE_END, NULL_PAGE_END};
    return {pointer, 0, 0, pointer};
}

std::vector<cpu_abi::Extent>& reachable_extents() {
    std::vector<cpu_abi::Extent>& extents = memory->extents;
    if (!extents.empty()) return extents;
    auto reach = [&](uintptr_t start, size_t size) {
        cpu_abi::Extent& extent = extents.emplace_back();
        extent.base = start;
        extent.readable = extent.writable = size;
        extent.shareable = size != 0;
    };
    reach(0, 0);
    if (shares_memory())
        reach(NULL_PAGE_END, ADDRESS_SPACE_END);
    else
        for (const auto& [start, allocation] : memory->live) reach(start, allocation.size);
    return extents;
}

std::string describe_stray(uintptr_t address, Remarks& history) {
    const Allocation *live = allocation_near(address), *freed = live ? nullptr : freed_near(address);
    history = with_history({}, live ? live : freed);
    if (live) return "outside the " + bytes_text(live->size) + " of the nearest allocation";
    if (freed) return "in " + kind_text(*freed) + " that has been freed";
    return !in_arena(address) && read_string(address) ? "in host memory, which a kernel cannot reach"
                                                      : "in no allocation";
}

// Through the kernel's view of this process, so that a bad address is an error and not a signal.
std::optional<std::string> read_string(uintptr_t address) {
    static const int file = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    std::string text;
    while (text.size() < MAX_STRING) {
        char piece[256];
        ssize_t size = pread(file, piece, sizeof piece, address + text.size());
        if (size <= 0) return text.empty() ? std::nullopt : std::optional(text);
        size_t length = strnlen(piece, size);
        text.append(piece, length);
        if (length < size_t(size)) break;
    }
    return text;
}

void reset_memory() {
    LOCK_DEVICE;
    for (const auto& [start, allocation] : std::map(memory->live)) {
        if (allocation.kind == Allocation::REGISTERED) remove(start);
        if (allocation.kind == Allocation::DEVICE || has_own_mapping(allocation)) {
            release(allocation);
            memory->freed.front().was_reset = true;
        }
    }
}

void open_memory() {
    memory = new Memory;
    if (memory->has_checks) {
        struct sigaction action = {};
        action.sa_sigaction = on_segmentation_fault;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &action, &memory->next_handler);
    }
    device.memory_info = [](size_t* available, size_t* total) {
        LOCK_DEVICE;
        *total = memory->total;
        *available = memory->total - memory->used;
        return cudaSuccess;
    };
    device.allocate = allocate;
    device.free = free_on_device;
    device.allocate_async = allocate_async;
    device.free_async = free_async;
    device.allocate_managed = [](void** pointer, size_t size, unsigned) {
        return allocate_mapping(pointer, size, Allocation::MANAGED);
    };
    device.allocate_pinned = [](void** pointer, size_t size, unsigned) {
        return allocate_mapping(pointer, size, Allocation::PINNED);
    };
    device.free_pinned = free_pinned;
    device.pin = pin;
    device.unpin = unpin;
    device.mapped_address = mapped_address;
    device.describe_pointer = describe_pointer;
    device.prefetch = [](const void* pointer, size_t size, int ordinal, cudaStream_t) {
        return check_hint(pointer, size, ordinal);
    };
    device.advise = [](const void* pointer, size_t size, cudaMemoryAdvise, int ordinal) {
        return check_hint(pointer, size, ordinal);
    };
    device.attach = [](cudaStream_t, void* pointer, size_t size, unsigned) { return check_hint(pointer, size, 0); };
    // Nothing is pooled, so there is nothing to set or to trim.
    device.default_pool = [](cudaMemPool_t* pool, int) {
        *pool = reinterpret_cast<cudaMemPool_t>(memory);
        return cudaSuccess;
    };
    device.set_pool_attribute = [](cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; };
    device.set_pool_access = [](cudaMemPool_t, const cudaMemAccessDesc*, size_t) { return cudaSuccess; };
    device.trim_pool = [](cudaMemPool_t, size_t) { return cudaSuccess; };
    device.copy = [](const Copy& copy, Order order) { return submit(order.stream, [=] { return copy_now(copy); }); };
    device.fill = [](const Fill& fill, Order order) { return submit(order.stream, [=] { return fill_now(fill); }); };
}

}  // namespace hipc::cpu

void hipc::share_variable_with_host(void* address) {
    std::lock_guard lock(cpu::device_mutex());
    cpu::memory->live.at(cpu::number(address)).kind = cpu::Allocation::MANAGED_VARIABLE;
}
