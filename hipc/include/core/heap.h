// malloc, free, and the operators that `new` and `delete` call.
//
// NVIDIA's driver has a heap. Elsewhere the heap is an array in the module. Its blocks have sizes that are powers of
// two, and a freed block waits in a list for the next request of its size. No thread ever waits for another.
#pragma once

namespace __hipc {

void *driver_malloc(size_t size) asm("malloc");
void driver_free(void *pointer) asm("free");

// hipc/checks/heap.py knows this layout, and checks each access against the block that it falls in.
struct alignas(16) Heap {
    static constexpr unsigned granule = 16, granules = 1 << 21;
    // On the CPU a block has a spare granule at each end, so that an access just outside it is still its own.
    static constexpr unsigned margin = __hipc_cpu ? 1 : 0;
    static constexpr unsigned is_free = 1u << 31;

    unsigned char bytes[granule * granules];
    // These are by granule. A block is numbered by the granule that malloc points to, and 0 stands for none.
    unsigned sizes[granules];                    // of each block, as it was asked for, with `is_free` once it is freed
    unsigned blocks[__hipc_cpu ? granules : 1];  // that each granule is part of
    unsigned serials[__hipc_cpu ? granules : 1]; // of each block: its number, plus how often it has been reused
    unsigned next[granules];                     // in a block's list, while it is free
    // For each size, the first free block. The upper half counts changes, so that a stale exchange fails.
    unsigned long long lists[32];
    unsigned used;  // granules, after the first

    // A block takes 2 to the power of this many granules.
    static int order(size_t size) {
        unsigned count = (size + granule - 1) / granule + 2 * margin;
        return count <= 1 ? 0 : 32 - __hipc_leading_zeros(count - 1);
    }

    static unsigned long long changed(unsigned long long head, unsigned block) { return ((head >> 32) + 1) << 32 | block; }

    unsigned reuse(int order) {
        unsigned long long head = __hipc_atomic_load(&lists[order], device_scope, acquire);
        while (unsigned block = head) {
            unsigned following = __hipc_atomic_load(&next[block], device_scope, relaxed);
            auto seen = __hipc_atomic_compare_exchange(&lists[order], head, changed(head, following), device_scope, acq_rel);
            if (seen == head) return block;
            head = seen;
        }
        return 0;
    }

    unsigned carve(int order) {
        unsigned count = 1u << order, start = __hipc_atomic_load(&used, device_scope, relaxed);
        while (start + count < granules) {
            unsigned seen = __hipc_atomic_compare_exchange(&used, start, start + count, device_scope, relaxed);
            if (seen == start) {
                unsigned block = 1 + start + margin;
                if constexpr (__hipc_cpu) {
                    for (unsigned i = 0; i < count; ++i) blocks[1 + start + i] = block;
                    serials[block] = block;
                }
                return block;
            }
            start = seen;
        }
        return 0;
    }

    __noinline__ unsigned allocate(size_t size) {
        if (size > sizeof bytes) return 0;
        unsigned block = reuse(order(size));
        if (__hipc_cpu && block) ++serials[block];
        if (!block) block = carve(order(size));
        if (block) sizes[block] = size;
        return block;
    }

    __noinline__ void release(void *pointer) {
        size_t offset = (size_t)pointer - (size_t)bytes;
        if constexpr (__hipc_cpu) {
            if (pointer && !__isGlobal(pointer)) __hipc_assert_fail("malloc gave this pointer", "heap", 0, "free");
        }
        if (offset >= sizeof bytes) return;  // null, or a block of another module's heap
        unsigned block = offset / granule, size = sizes[block];
        if constexpr (__hipc_cpu) {
            if (offset % granule || blocks[block] != block) __hipc_assert_fail("malloc gave this pointer", "heap", 0, "free");
            if (size & is_free) __hipc_assert_fail("this block has not been freed", "heap", 0, "free");
        }
        sizes[block] = size | is_free;
        unsigned long long *list = &lists[order(size)], head = __hipc_atomic_load(list, device_scope, relaxed);
        while (true) {
            __hipc_atomic_store(&next[block], (unsigned)head, device_scope, relaxed);
            auto seen = __hipc_atomic_compare_exchange(list, head, changed(head, block), device_scope, acq_rel);
            if (seen == head) return;
            head = seen;
        }
    }
};

Heap __hipc_heap;

// The checker tags a pointer that a call returns.
__noinline__ void *tagged_block(unsigned block) { return &__hipc_heap.bytes[block * Heap::granule]; }

}  // namespace __hipc

void *malloc(size_t size) {
    if constexpr (__hipc_nvidia) {
        return __hipc::driver_malloc(size);
    } else {
        unsigned block = __hipc::__hipc_heap.allocate(size);
        if (!block) return nullptr;
        if constexpr (__hipc_cpu) return __hipc::tagged_block(block);
        else return &__hipc::__hipc_heap.bytes[block * __hipc::Heap::granule];
    }
}

void free(void *pointer) {
    if constexpr (__hipc_nvidia) __hipc::driver_free(pointer);
    else __hipc::__hipc_heap.release(pointer);
}

namespace __hipc {

// For `new` and `delete` of a type that needs more than malloc's alignment. The block's address lies before the object.
void *allocate_aligned(size_t size, size_t alignment) noexcept(false) {
    char *block = size + alignment < size ? nullptr : (char *)malloc(size + alignment);
    if (!block) return nullptr;
    char *object = block + (alignment - (size_t)block % alignment);
    ((void **)object)[-1] = block;
    return object;
}
void release_aligned(void *object) noexcept { free(((void **)object)[-1]); }

}  // namespace __hipc

namespace std {

template <class T> constexpr T *launder(T *pointer) noexcept { return pointer; }
using ::free;
using ::malloc;
struct nothrow_t {};
constexpr nothrow_t nothrow = {};

}  // namespace std

#define HEAP_OPERATORS(brackets)                                                                         \
    void *operator new brackets(size_t size) noexcept(false) { return malloc(size); }                    \
    void *operator new brackets(size_t size, const std::nothrow_t &) noexcept { return malloc(size); }   \
    void *operator new brackets(size_t, void *place) noexcept { return place; }                          \
    void operator delete brackets(void *pointer) noexcept { free(pointer); }                             \
    void operator delete brackets(void *pointer, size_t) noexcept { free(pointer); }
HEAP_OPERATORS()
HEAP_OPERATORS([])
