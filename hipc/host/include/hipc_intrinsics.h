// The commonest of the device's intrinsics, for the function objects that Thrust and CUB run as host code.
//
// The atomics are templates, so that they give way to a program's own overloads.
#pragma once

#ifdef __HIPC__
#include <math.h>

#include "hipc_atomic_updates.h"

#define HIPC_ATOMIC(name, result)                                                              \
    template <class T> T atomic##name(T *address, std::common_type_t<T> value) {               \
        return __hipc::atomic_update(address, [&]([[gnu::unused]] T old) { return result; });  \
    }
HIPC_ATOMIC(Add, old + value)
HIPC_ATOMIC(Sub, old - value)
HIPC_ATOMIC(Exch, value)
HIPC_ATOMIC(Min, value < old ? value : old)
HIPC_ATOMIC(Max, old < value ? value : old)
HIPC_ATOMIC(And, old & value)
HIPC_ATOMIC(Or, old | value)
HIPC_ATOMIC(Xor, old ^ value)
HIPC_ATOMIC(Inc, old >= value ? 0 : old + 1)
HIPC_ATOMIC(Dec, old == 0 || old > value ? value : old - 1)
#undef HIPC_ATOMIC

template <class T> T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value) {
    __hipc::ordered_swap_if(address, &expected, value, 0, 0, __hipc::system_scope);
    return expected;
}

template <class T> T __ldg(const T *address) { return *address; }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
inline int __clzll(long long bits) { return bits ? __builtin_clzll(bits) : 64; }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// The C library declares these names, and defines none of them.
extern "C" {
inline float __expf(float x) noexcept { return expf(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __log10f(float x) noexcept { return log10f(x); }
inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
inline float __tanf(float x) noexcept { return tanf(x); }
inline float __powf(float x, float y) noexcept { return powf(x, y); }
inline void __sincosf(float x, float *sine, float *cosine) noexcept { sincosf(x, sine, cosine); }
}
#endif
