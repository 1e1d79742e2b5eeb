// The compilers' atomic built-ins, which take a memory order: `__hip_atomic_*`, `__nv_atomic_*` and `__atomic_*`.
//
// A primitive needs its order and scope as constant expressions, and a function's parameter is never one. So each
// operation here is a relaxed one between fences, chosen by tests that fold away once the call is inlined.
#pragma once

// The orders have the same values as `__ATOMIC_RELAXED` and its kin.
enum {
    __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST,
};
enum {
    __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM,
};

// Calls a primitive with a scope known only at run time. A warp's scope is widened to its block's.
#define IN_SCOPE(scope, order, primitive, ...)                                           \
    (scope <= block_scope    ? primitive(__VA_ARGS__ __VA_OPT__(, ) block_scope, order)  \
     : scope == device_scope ? primitive(__VA_ARGS__ __VA_OPT__(, ) device_scope, order) \
                             : primitive(__VA_ARGS__ __VA_OPT__(, ) system_scope, order))

namespace __hipc {

// From HIP's 1 (a thread) to 5 (the system), and from NVIDIA's enumeration.
Scope scope_of_hip(int scope) { return scope <= 3 ? block_scope : scope == 4 ? device_scope : system_scope; }
Scope scope_of_nv(int scope) {
    if (scope <= __NV_THREAD_SCOPE_BLOCK) return block_scope;
    return scope <= __NV_THREAD_SCOPE_DEVICE ? device_scope : system_scope;
}

void ordered_fence(int order, Scope scope) {
    if (order == __NV_ATOMIC_SEQ_CST) IN_SCOPE(scope, seq_cst, __hipc_fence);
    else if (order == __NV_ATOMIC_ACQ_REL) IN_SCOPE(scope, acq_rel, __hipc_fence);
    else if (order == __NV_ATOMIC_RELEASE) IN_SCOPE(scope, release, __hipc_fence);
    else if (order != __NV_ATOMIC_RELAXED) IN_SCOPE(scope, acquire, __hipc_fence);
}

// For its lifetime, gives a relaxed access the effect of `order`.
struct Ordered {
    int order;
    Scope scope;

    Ordered(int order, Scope scope) : order(order), scope(scope) {
        if (order == __NV_ATOMIC_ACQ_REL) ordered_fence(__NV_ATOMIC_RELEASE, scope);
        else if (order >= __NV_ATOMIC_RELEASE) ordered_fence(order, scope);
    }
    ~Ordered() {
        if (order == __NV_ATOMIC_ACQ_REL) ordered_fence(__NV_ATOMIC_ACQUIRE, scope);
        else if (order != __NV_ATOMIC_RELEASE) ordered_fence(order, scope);
    }
};

template <class T> auto atomic_bits(const volatile T* address) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "hipc supports these atomics only on 32- and 64-bit values");
    return reinterpret_cast<unsigned_of_size<sizeof(T)>*>(const_cast<T*>(address));
}

template <class T> T ordered_load(const volatile T* address, int order, Scope scope) {
    Ordered ordered(order, scope);
    return __builtin_bit_cast(T, IN_SCOPE(scope, relaxed, __hipc_atomic_load, atomic_bits(address)));
}

template <class T> void ordered_store(volatile T* address, T value, int order, Scope scope) {
    Ordered ordered(order, scope);
    auto bits = __builtin_bit_cast(unsigned_of_size<sizeof(T)>, value);
    IN_SCOPE(scope, relaxed, __hipc_atomic_store, atomic_bits(address), bits);
}

template <class T> T ordered_exchange(volatile T* address, T value, int order, Scope scope) {
    Ordered ordered(order, scope);
    auto bits = __builtin_bit_cast(unsigned_of_size<sizeof(T)>, value);
    return __builtin_bit_cast(T, IN_SCOPE(scope, relaxed, __hipc_atomic_exchange, atomic_bits(address), bits));
}

template <class T>
bool ordered_swap_if(volatile T* address, T* expected, T value, int order, int failure, Scope scope) {
    // Whether it fails is not known until too late, so both orders hold.
    Ordered on_success(order, scope), on_failure(failure, scope);
    using Bits = unsigned_of_size<sizeof(T)>;
    Bits before = __builtin_bit_cast(Bits, *expected), after = __builtin_bit_cast(Bits, value);
    Bits seen = IN_SCOPE(scope, relaxed, __hipc_atomic_compare_exchange, atomic_bits(address), before, after);
    if (seen != before) *expected = __builtin_bit_cast(T, seen);
    return seen == before;
}

#define ORDERED_UPDATE(operation)                                                                    \
    template <class T> T ordered_##operation(volatile T* address, T value, int order, Scope scope) { \
        Ordered ordered(order, scope);                                                               \
        return IN_SCOPE(scope, relaxed, __hipc_atomic_##operation, const_cast<T*>(address), value);  \
    }
#define ORDERED_EXTREME(operation, Op)                                                               \
    template <class T> T ordered_##operation(volatile T* address, T value, int order, Scope scope) { \
        Ordered ordered(order, scope);                                                               \
        T* plain = const_cast<T*>(address);                                                          \
        if constexpr (is_real<T>) return atomic_update<system_scope>(plain, value, Op());            \
        else return IN_SCOPE(scope, relaxed, __hipc_atomic_##operation, plain, value);               \
    }

ORDERED_UPDATE(add)
ORDERED_UPDATE(and)
ORDERED_UPDATE(or)
ORDERED_UPDATE(xor)
ORDERED_EXTREME(min, Least)
ORDERED_EXTREME(max, Greatest)

template <class T> T ordered_sub(volatile T* address, T value, int order, Scope scope) {
    if constexpr (is_real<T>) return ordered_add(address, -value, order, scope);
    else return ordered_add(address, T(-size_t(value)), order, scope);
}

}  // namespace __hipc

// The three spellings differ in their names, and in whether and how a scope is given.
#define ORDERED_VALUE std::type_identity_t<T> value
#define ORDERED_FORM(Result, name, operation, scope, ...)                                       \
    template <class T> Result name(volatile T* address, ORDERED_VALUE, int order __VA_ARGS__) { \
        return __hipc::operation(address, value, order, scope);                                 \
    }
#define ORDERED_FORMS(prefix, suffix, scope, ...)                                                 \
    template <class T> T prefix##load##suffix(const volatile T* address, int order __VA_ARGS__) { \
        return __hipc::ordered_load(address, order, scope);                                       \
    }                                                                                             \
    ORDERED_FORM(void, prefix##store##suffix, ordered_store, scope, __VA_ARGS__)                  \
    ORDERED_FORM(T, prefix##exchange##suffix, ordered_exchange, scope, __VA_ARGS__)               \
    ORDERED_FORM(T, prefix##fetch_add, ordered_add, scope, __VA_ARGS__)                           \
    ORDERED_FORM(T, prefix##fetch_sub, ordered_sub, scope, __VA_ARGS__)                           \
    ORDERED_FORM(T, prefix##fetch_and, ordered_and, scope, __VA_ARGS__)                           \
    ORDERED_FORM(T, prefix##fetch_or, ordered_or, scope, __VA_ARGS__)                             \
    ORDERED_FORM(T, prefix##fetch_xor, ordered_xor, scope, __VA_ARGS__)                           \
    ORDERED_FORM(T, prefix##fetch_min, ordered_min, scope, __VA_ARGS__)                           \
    ORDERED_FORM(T, prefix##fetch_max, ordered_max, scope, __VA_ARGS__)
#define ORDERED_SWAP_IF(name, scope, ...)                                                        \
    template <class T> bool name(volatile T* address, T* expected, ORDERED_VALUE, __VA_ARGS__) { \
        return __hipc::ordered_swap_if(address, expected, value, order, failure, scope);         \
    }
#define ORDERED_NV_SCOPE int scope = __NV_THREAD_SCOPE_SYSTEM

ORDERED_FORMS(__atomic_, _n, __hipc::system_scope, )
ORDERED_FORMS(__hip_atomic_, , __hipc::scope_of_hip(scope), , int scope)
ORDERED_FORMS(__nv_atomic_, _n, __hipc::scope_of_nv(scope), , ORDERED_NV_SCOPE)

ORDERED_SWAP_IF(__atomic_compare_exchange_n, __hipc::system_scope, bool weak, int order, int failure)
ORDERED_SWAP_IF(__hip_atomic_compare_exchange_strong, __hipc::scope_of_hip(scope), int order, int failure, int scope)
ORDERED_SWAP_IF(__hip_atomic_compare_exchange_weak, __hipc::scope_of_hip(scope), int order, int failure, int scope)
ORDERED_SWAP_IF(__nv_atomic_compare_exchange_n, __hipc::scope_of_nv(scope), bool weak, int order, int failure,
                ORDERED_NV_SCOPE)

void __atomic_thread_fence(int order) { __hipc::ordered_fence(order, __hipc::system_scope); }
void __nv_atomic_thread_fence(int order, ORDERED_NV_SCOPE) { __hipc::ordered_fence(order, __hipc::scope_of_nv(scope)); }
