// The memory that graphs allocate. Its address must be known before any launch, so it is set aside when its node is
// made. It is kept while a graph or an instance has that node, and from a launch until the program frees it.

#include <mutex>

#include "runtime.h"

namespace hipc::graph_memory {
namespace {

struct Piece {
    size_t size;
    int device;
    std::weak_ptr<void> shared;
    Memory if_allocated = {};
};

struct Store {
    std::mutex mutex;
    std::map<void*, Piece> pieces;
};

Store& store() {
    static Store& instance = *new Store;
    return instance;
}

// After a reset the address may be another piece's.
void give_back(void* address) {
    {
        std::lock_guard lock(store().mutex);
        auto found = store().pieces.find(address);
        if (found == store().pieces.end() || !found->second.shared.expired()) return;
        store().pieces.erase(found);
    }
    device.free(address);
}

}  // namespace

cudaError_t set_aside(Memory* memory, size_t size) {
    void* address;
    TRY(device.allocate(&address, size));
    *memory = Memory(address, give_back);
    std::lock_guard lock(store().mutex);
    store().pieces[address] = {size, current_device(), *memory};
    return cudaSuccess;
}

Memory find(void* address) {
    std::lock_guard lock(store().mutex);
    auto found = store().pieces.find(address);
    return found == store().pieces.end() ? nullptr : found->second.shared.lock();
}

bool set_allocated(const Memory& memory, bool is_allocated) {
    std::lock_guard lock(store().mutex);
    auto found = store().pieces.find(memory.get());
    if (found == store().pieces.end() || bool(found->second.if_allocated) == is_allocated) return false;
    found->second.if_allocated = is_allocated ? memory : nullptr;
    return true;
}

size_t size_on(int ordinal) {
    std::lock_guard lock(store().mutex);
    size_t total = 0;
    for (const auto& [address, piece] : store().pieces)
        if (piece.device == ordinal) total += piece.size;
    return total;
}

void forget(int ordinal) {
    std::vector<Memory> dropped;  // once the lock is released, since `give_back` takes it
    std::lock_guard lock(store().mutex);
    for (auto each = store().pieces.begin(); each != store().pieces.end();) {
        if (each->second.device != ordinal) {
            ++each;
            continue;
        }
        dropped.push_back(each->second.if_allocated);
        each = store().pieces.erase(each);
    }
}

}  // namespace hipc::graph_memory
