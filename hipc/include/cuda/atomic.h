// libcu++'s <cuda/atomic>: `atomic` and `atomic_ref` of 32- and 64-bit values, over ordered_atomics.h.
// Host code shares this text.
#pragma once

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

namespace std {
enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire,
    memory_order_release, memory_order_acq_rel, memory_order_seq_cst,
};
}

using std::memory_order;
using std::memory_order_acq_rel;
using std::memory_order_acquire;
using std::memory_order_consume;
using std::memory_order_relaxed;
using std::memory_order_release;
using std::memory_order_seq_cst;

}  // namespace cuda

namespace __hipc {

constexpr Scope scope_of_cuda(cuda::thread_scope scope) {
    if (scope == cuda::thread_scope_system) return system_scope;
    return scope == cuda::thread_scope_device ? device_scope : block_scope;
}

#define CUDA_ATOMIC_ORDER cuda::memory_order order = cuda::memory_order_seq_cst
#define CUDA_ATOMIC_FETCH(operation)                                                         \
    T fetch_##operation(T operand, CUDA_ATOMIC_ORDER) const {                                \
        static_assert(std::is_arithmetic<T>::value, "this atomic is only for numbers");      \
        return ordered_##operation(address(), operand, order, scope);                        \
    }
#define CUDA_ATOMIC_UPDATE(operation, op) \
    CUDA_ATOMIC_FETCH(operation)          \
    T operator op##=(T operand) const { return fetch_##operation(operand) op operand; }
#define CUDA_ATOMIC_STEP(operation, op)                 \
    T operator op##op() const { return *this op##= 1; } \
    T operator op##op(int) const { return fetch_##operation(1); }
#define CUDA_ATOMIC_SWAP_IF(name)                                                                 \
    bool name(T& expected, T value, cuda::memory_order order, cuda::memory_order failure) const { \
        return ordered_swap_if(address(), &expected, value, order, failure, scope);               \
    }                                                                                             \
    bool name(T& expected, T value, CUDA_ATOMIC_ORDER) const { return name(expected, value, order, order); }

// `Held` is T, or a reference to one.
template <class T, class Held, Scope scope> struct Atomic {
    using value_type = T;
    Held held;

    T* address() const { return const_cast<T*>(&held); }
    T load(CUDA_ATOMIC_ORDER) const { return ordered_load(address(), order, scope); }
    void store(T value, CUDA_ATOMIC_ORDER) const { ordered_store(address(), value, order, scope); }
    T exchange(T value, CUDA_ATOMIC_ORDER) const { return ordered_exchange(address(), value, order, scope); }
    operator T() const { return load(); }

    CUDA_ATOMIC_SWAP_IF(compare_exchange_strong)
    CUDA_ATOMIC_SWAP_IF(compare_exchange_weak)
    CUDA_ATOMIC_UPDATE(add, +)
    CUDA_ATOMIC_UPDATE(sub, -)
    CUDA_ATOMIC_UPDATE(and, &)
    CUDA_ATOMIC_UPDATE(or, |)
    CUDA_ATOMIC_UPDATE(xor, ^)
    CUDA_ATOMIC_FETCH(min)
    CUDA_ATOMIC_FETCH(max)
    CUDA_ATOMIC_STEP(add, +)
    CUDA_ATOMIC_STEP(sub, -)
};

}  // namespace __hipc

namespace cuda {

template <class T, thread_scope scope = thread_scope_system>
struct alignas(sizeof(T)) atomic : __hipc::Atomic<T, T, __hipc::scope_of_cuda(scope)> {
    atomic() = default;
    constexpr atomic(T value) : atomic::Atomic{value} {}
    atomic(const atomic&) = delete;
    atomic& operator=(const atomic&) = delete;
    T operator=(T value) { return this->store(value), value; }
};

template <class T, thread_scope scope = thread_scope_system>
struct atomic_ref : __hipc::Atomic<T, T&, __hipc::scope_of_cuda(scope)> {
    explicit atomic_ref(T& object) : atomic_ref::Atomic{object} {}
    T operator=(T value) const { return this->store(value), value; }
};

inline void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
    __hipc::ordered_fence(order, __hipc::scope_of_cuda(scope));
}

namespace std {
template <class T> using atomic = cuda::atomic<T>;
template <class T> using atomic_ref = cuda::atomic_ref<T>;
using cuda::atomic_thread_fence;
}  // namespace std

}  // namespace cuda
