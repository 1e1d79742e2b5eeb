// The host's atomic operations, under the names that the device library has for its own. Each is sequentially
// consistent and reaches the whole system, which satisfies any order and scope.
#pragma once

#include <type_traits>

namespace __hipc {

enum Scope { block_scope, device_scope, system_scope };

inline void ordered_fence(int, Scope) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

template <class T> T ordered_load(T *address, int, Scope) {
    alignas(T) char value[sizeof(T)];
    __atomic_load(address, reinterpret_cast<T *>(value), __ATOMIC_SEQ_CST);
    return __builtin_bit_cast(T, value);
}

template <class T> bool ordered_swap_if(T *address, T *expected, T value, int, int, Scope) {
    return __atomic_compare_exchange(address, expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

// Stores `change(old)`, and returns the old value.
template <class T, class Change> T atomic_update(T *address, Change change) {
    T old = ordered_load(address, 0, system_scope);
    while (!ordered_swap_if(address, &old, T(change(old)), 0, 0, system_scope)) {
    }
    return old;
}

#define HIPC_UPDATE(name, result)                                                        \
    template <class T> T ordered_##name(T *address, T value, int, Scope) {               \
        return atomic_update(address, [&]([[gnu::unused]] T old) { return result; });    \
    }
HIPC_UPDATE(exchange, value)
HIPC_UPDATE(store, value)
HIPC_UPDATE(add, old + value)
HIPC_UPDATE(sub, old - value)
HIPC_UPDATE(and, old & value)
HIPC_UPDATE(or, old | value)
HIPC_UPDATE(xor, old ^ value)
HIPC_UPDATE(min, value < old ? value : old)
HIPC_UPDATE(max, old < value ? value : old)
#undef HIPC_UPDATE

}  // namespace __hipc
