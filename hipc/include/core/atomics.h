// `atomicAdd` and its kin, which are relaxed, at three scopes. The forms with a memory order are in ordered_atomics.h.
#pragma once

namespace __hipc {

// A 16-bit compare and swap. SPIR-V has none, so there it goes through the word that holds the value.
template <Scope scope>
unsigned short compare_exchange_16(unsigned short* address, unsigned short expected, unsigned short value) {
    if constexpr (!__hipc_spirv) {
        return __hipc_atomic_compare_exchange(address, expected, value, scope, relaxed);
    } else {
        unsigned offset = reinterpret_cast<size_t>(address) & 2, shift = 8 * offset;
        unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
        unsigned seen = __hipc_atomic_load(word, scope, relaxed);
        while ((unsigned short)(seen >> shift) == expected) {
            unsigned before = seen, after = before ^ unsigned(expected ^ value) << shift;
            seen = __hipc_atomic_compare_exchange(word, before, after, scope, relaxed);
            if (seen == before) break;
        }
        return seen >> shift;
    }
}

// Compares bit patterns, so that a NaN matches itself.
template <Scope scope, class T> T compare_exchange(T* address, T expected, T value) {
    using Bits = unsigned_of_size<sizeof(T)>;
    Bits* bits = reinterpret_cast<Bits*>(address);
    Bits before = __builtin_bit_cast(Bits, expected), after = __builtin_bit_cast(Bits, value);
    if constexpr (sizeof(T) == 2) return __builtin_bit_cast(T, compare_exchange_16<scope>(bits, before, after));
    else return __builtin_bit_cast(T, __hipc_atomic_compare_exchange(bits, before, after, scope, relaxed));
}

// Stores `op(old, value)` and returns the old value, for the operations that have no instruction.
template <Scope scope, class T, class Op> T atomic_update(T* address, T value, Op op) {
    using Bits = unsigned_of_size<sizeof(T)>;
    Bits* bits = reinterpret_cast<Bits*>(address);
    Bits seen = 0;  // only a first guess, where there is no atomic load of this size
    if constexpr (sizeof(T) >= 4) seen = __hipc_atomic_load(bits, scope, relaxed);
    for (;;) {
        Bits before = seen;
        T old = __builtin_bit_cast(T, before);
        seen = compare_exchange<scope>(bits, before, __builtin_bit_cast(Bits, op(old, value)));
        if (seen == before) return old;
    }
}

}  // namespace __hipc

#define ATOMIC(T, name, primitive, scope) \
    T name(T* address, T value) { return primitive(address, value, __hipc::scope, __hipc::relaxed); }
#define ATOMIC_SUBTRACT(T, name, Negated, scope)                                            \
    T name(T* address, T value) {                                                           \
        return __hipc_atomic_add(address, -Negated(value), __hipc::scope, __hipc::relaxed); \
    }
#define ATOMIC_SWAP_IF(T, name, unused, scope)                                    \
    T name(T* address, T expected, T value) {                                     \
        return __hipc::compare_exchange<__hipc::scope>(address, expected, value); \
    }
#define ATOMIC_LOOP(T, name, Op, scope) \
    T name(T* address, T value) { return __hipc::atomic_update<__hipc::scope>(address, value, __hipc::Op()); }

#define ATOMIC_INTEGERS(form, ...)                                             \
    form(int, __VA_ARGS__) form(unsigned, __VA_ARGS__) form(long, __VA_ARGS__) \
    form(unsigned long, __VA_ARGS__) form(long long, __VA_ARGS__) form(unsigned long long, __VA_ARGS__)
#define ATOMIC_FLOATS(form, ...) form(float, __VA_ARGS__) form(double, __VA_ARGS__)

// CUDA has none of these, so CUDA code brings its own, often as templates that an overload here would displace.
#ifdef __HIP__
#define ATOMICS_OF_HIP(suffix, scope)                              \
    ATOMIC_SUBTRACT(float, atomicSub##suffix, float, scope)        \
    ATOMIC_SUBTRACT(double, atomicSub##suffix, double, scope)      \
    ATOMIC_FLOATS(ATOMIC_LOOP, atomicMin##suffix, Least, scope)    \
    ATOMIC_FLOATS(ATOMIC_LOOP, atomicMax##suffix, Greatest, scope) \
    ATOMIC_FLOATS(ATOMIC_SWAP_IF, atomicCAS##suffix, , scope)
#else
#define ATOMICS_OF_HIP(suffix, scope)
#endif

#define ATOMICS(suffix, scope)                                                 \
    ATOMIC_INTEGERS(ATOMIC, atomicAdd##suffix, __hipc_atomic_add, scope)       \
    ATOMIC_FLOATS(ATOMIC, atomicAdd##suffix, __hipc_atomic_add, scope)         \
    ATOMIC_INTEGERS(ATOMIC_SUBTRACT, atomicSub##suffix, size_t, scope)         \
    ATOMIC_INTEGERS(ATOMIC, atomicExch##suffix, __hipc_atomic_exchange, scope) \
    ATOMIC_FLOATS(ATOMIC, atomicExch##suffix, __hipc_atomic_exchange, scope)   \
    ATOMIC_INTEGERS(ATOMIC, atomicMin##suffix, __hipc_atomic_min, scope)       \
    ATOMIC_INTEGERS(ATOMIC, atomicMax##suffix, __hipc_atomic_max, scope)       \
    ATOMIC_INTEGERS(ATOMIC, atomicAnd##suffix, __hipc_atomic_and, scope)       \
    ATOMIC_INTEGERS(ATOMIC, atomicOr##suffix, __hipc_atomic_or, scope)         \
    ATOMIC_INTEGERS(ATOMIC, atomicXor##suffix, __hipc_atomic_xor, scope)       \
    ATOMIC(unsigned, atomicInc##suffix, __hipc_atomic_increment, scope)        \
    ATOMIC(unsigned, atomicDec##suffix, __hipc_atomic_decrement, scope)        \
    ATOMIC_INTEGERS(ATOMIC_SWAP_IF, atomicCAS##suffix, , scope)                \
    ATOMIC_SWAP_IF(unsigned short, atomicCAS##suffix, , scope)                 \
    ATOMICS_OF_HIP(suffix, scope)

ATOMICS(, device_scope)
ATOMICS(_block, block_scope)
ATOMICS(_system, system_scope)

// Half precision. NVIDIA has an instruction from the given generation on.
#define ATOMIC_NARROW_ADD(T, generation, type, constraint)                                     \
    T atomicAdd(T* address, T value) {                                                         \
        if constexpr (__hipc_nvidia && __hipc_generation >= generation) {                      \
            auto bits = __builtin_bit_cast(__hipc::unsigned_of_size<sizeof(T)>, value);        \
            asm volatile("atom.add.noftz." type " %0, [%1], %2;"                               \
                         : "=" constraint(bits)                                                \
                         : "l"(address), constraint(bits)                                      \
                         : "memory");                                                          \
            return __builtin_bit_cast(T, bits);                                                \
        } else {                                                                               \
            return __hipc::atomic_update<__hipc::device_scope>(address, value, __hipc::Add()); \
        }                                                                                      \
    }                                                                                          \
    T unsafeAtomicAdd(T* address, T value) { return atomicAdd(address, value); }

ATOMIC_NARROW_ADD(__half, 70, "f16", "h")
ATOMIC_NARROW_ADD(__half2, 70, "f16x2", "r")
ATOMIC_NARROW_ADD(__nv_bfloat16, 90, "bf16", "h")
ATOMIC_NARROW_ADD(__nv_bfloat162, 90, "bf16x2", "r")

// As in CUDA, each element is added atomically, not the vector as a whole.
float2 atomicAdd(float2* address, float2 value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
float4 atomicAdd(float4* address, float4 value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y), atomicAdd(&address->z, value.z),
            atomicAdd(&address->w, value.w)};
}

// HIP's explicit choice between the hardware's float add, which fine-grained memory may lose, and one that is sure.
ATOMIC_FLOATS(ATOMIC, unsafeAtomicAdd, __hipc_atomic_add_unsafe, device_scope)
void atomicAddNoRet(float* address, float value) { atomicAdd(address, value); }
ATOMIC_FLOATS(ATOMIC_LOOP, safeAtomicAdd, Add, device_scope)
ATOMIC_FLOATS(ATOMIC_LOOP, unsafeAtomicMin, Least, device_scope)
ATOMIC_FLOATS(ATOMIC_LOOP, safeAtomicMin, Least, device_scope)
ATOMIC_FLOATS(ATOMIC_LOOP, unsafeAtomicMax, Greatest, device_scope)
ATOMIC_FLOATS(ATOMIC_LOOP, safeAtomicMax, Greatest, device_scope)
