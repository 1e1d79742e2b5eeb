// Asynchronous copies into shared memory: `__pipeline_*`, cooperative groups' `memcpy_async`, and what `cp.async` and
// pipeline.h are made of.
//
// NVIDIA has instructions for them from sm_80 on. Everywhere else a copy is made at once and a wait does nothing, but
// the CPU tells its checker when the copy would have landed.
#pragma once

namespace cuda {

// A size, with the promise that it and both addresses are multiples of `alignment`.
template <size_t alignment> struct aligned_size_t {
    static constexpr size_t align = alignment;
    size_t value;

    explicit constexpr aligned_size_t(size_t size) : value(size) {}
    constexpr operator size_t() const { return value; }
};

}  // namespace cuda

namespace __hipc {

constexpr bool has_async_hardware = __hipc_nvidia && __hipc_generation >= 80;

// As in hipc/checks/copies.cu.
enum CopyEvent { copy_issued, copies_committed, copies_awaited, copies_entrusted, phase_seen };

template <CopyEvent event> void note_copy(size_t value = 0, size_t size = 0) {
    if constexpr (__hipc_cpu) __hipc_note_copy(event, value, size);
}

template <size_t size> struct alignas(size) Chunk { unsigned words[size / 4]; };

// One `cp.async`. Only the first `kept` bytes are read, and the rest become zeros.
template <size_t size> void copy_chunk(void* to, const void* from, unsigned kept = size) {
    static_assert(size == 4 || size == 8 || size == 16, "an asynchronous copy is of 4, 8 or 16 bytes");
    if constexpr (has_async_hardware) {
        unsigned shared = __cvta_generic_to_shared(to);
        size_t global = __cvta_generic_to_global(from);
        if constexpr (size == 16) {
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global), "r"(kept)
                         : "memory");
        } else {
            asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared), "l"(global), "n"(size),
                         "r"(kept) : "memory");
        }
    } else {
        Chunk<size> chunk = {};
        if (kept >= size) {
            chunk = *static_cast<const Chunk<size>*>(from);
        } else if (kept) {
#pragma unroll
            for (unsigned i = 0; i < size - 1; ++i) {
                if (i < kept) chunk.words[i / 4] |= unsigned(static_cast<const unsigned char*>(from)[i]) << i % 4 * 8;
            }
        }
        *static_cast<Chunk<size>*>(to) = chunk;
        note_copy<copy_issued>(size_t(to), size);
    }
}

// The same with every byte read, which takes less time to compile.
template <size_t size> void copy_whole_chunk(void* to, const void* from) {
    static_assert(size == 4 || size == 8 || size == 16, "an asynchronous copy is of 4, 8 or 16 bytes");
    if constexpr (has_async_hardware) {
        copy_chunk<size>(to, from);
    } else {
        *static_cast<Chunk<size>*>(to) = *static_cast<const Chunk<size>*>(from);
        note_copy<copy_issued>(size_t(to), size);
    }
}

void commit_copies() {
    if constexpr (has_async_hardware) asm volatile("cp.async.commit_group;" : : : "memory");
    note_copy<copies_committed>();
}

// The instruction takes a constant. Leaving fewer groups in flight than are allowed is only slower.
template <unsigned most = 8> void await_in_hardware(size_t pending) {
    if (pending >= most) asm volatile("cp.async.wait_group %0;" : : "n"(most) : "memory");
    else if constexpr (most > 0) await_in_hardware<most - 1>(pending);
}

// Waits for all but the `pending` latest of the thread's groups.
void await_copies(size_t pending) {
    if constexpr (has_async_hardware) await_in_hardware(pending);
    note_copy<copies_awaited>(pending);
}

void await_all_copies() {
    commit_copies();
    await_copies(0);
}

// One thread's part of a copy that `threads` share, in chunks of `width` bytes. `size` is a multiple of that.
template <size_t width> void copy_chunks(char* to, const char* from, size_t size, size_t rank, size_t threads) {
    if constexpr (has_async_hardware) {
        if (__isShared(to) && __isGlobal(from)) {
            for (size_t at = rank * width; at < size; at += threads * width) copy_chunk<width>(to + at, from + at);
            return;
        }
    }
    for (size_t at = rank * width; at < size; at += threads * width) {
        *reinterpret_cast<Chunk<width>*>(to + at) = *reinterpret_cast<const Chunk<width>*>(from + at);
        note_copy<copy_issued>(size_t(to + at), width);
    }
}

template <class T> constexpr size_t alignment_of_pointee = alignof(std::conditional_t<std::is_void_v<T>, char, T>);
template <class Size> constexpr size_t promised_alignment = 1;
template <size_t alignment> constexpr size_t promised_alignment<cuda::aligned_size_t<alignment>> = alignment;

// Copies in the widest chunks that the types promise. Where they promise less than a word, the addresses decide.
template <class To, class From, class Size>
void start_copy(To* destination, const From* source, Size bytes, size_t rank = 0, size_t threads = 1) {
    constexpr size_t of_types = __hipc_minimum(alignment_of_pointee<To>, alignment_of_pointee<From>);
    constexpr size_t known = __hipc_maximum(of_types, promised_alignment<Size>);
    constexpr size_t width = known >= 16 ? 16 : known >= 8 ? 8 : 4;
    char* to = (char*)destination;
    const char* from = (const char*)source;
    size_t size = bytes;
    if constexpr (promised_alignment<Size> >= width) {
        copy_chunks<width>(to, from, size, rank, threads);
    } else {
        size_t whole = known >= width || (size_t(to) | size_t(from)) % width == 0 ? size - size % width : 0;
        copy_chunks<width>(to, from, whole, rank, threads);
        for (size_t at = whole + rank; at < size; at += threads) to[at] = from[at];
    }
}

}  // namespace __hipc

// The last `zeros` bytes are not read.
void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros) {
    if (size == 16) __hipc::copy_chunk<16>(to, from, 16 - zeros);
    else if (size == 8) __hipc::copy_chunk<8>(to, from, 8 - zeros);
    else if (size == 4) __hipc::copy_chunk<4>(to, from, 4 - zeros);
    else __hipc_trap();
}
void __pipeline_memcpy_async(void* to, const void* from, size_t size) {
    if (size == 16) __hipc::copy_whole_chunk<16>(to, from);
    else if (size == 8) __hipc::copy_whole_chunk<8>(to, from);
    else if (size == 4) __hipc::copy_whole_chunk<4>(to, from);
    else __hipc_trap();
}
void __pipeline_commit() { __hipc::commit_copies(); }
void __pipeline_wait_prior(size_t pending) { __hipc::await_copies(pending); }

namespace cooperative_groups {

template <class Group, class T, class Size> void memcpy_async(const Group& group, T* to, const T* from, Size bytes) {
    __hipc::start_copy(to, from, bytes, group.thread_rank(), group.size());
    __hipc::commit_copies();
}

// These sizes count elements, and the lesser is copied.
template <class Group, class T, class ToCount, class FromCount>
void memcpy_async(const Group& group, T* to, ToCount room, const T* from, FromCount count) {
    memcpy_async(group, to, from, __hipc_minimum(size_t(room), size_t(count)) * sizeof(T));
}

template <unsigned pending, class Group> void wait_prior(const Group& group) {
    __hipc::await_copies(pending);
    group.sync();
}
template <class Group> void wait(const Group& group) { wait_prior<0>(group); }

}  // namespace cooperative_groups
