// What the device library's headers take from hipc itself, in plain C++, so that host code can share their text.
// Include this before such a header, and hipc_primitives_end.h after it.

#ifndef HIPC_PRIMITIVES_H
#define HIPC_PRIMITIVES_H

#include <stddef.h>
#include <stdint.h>

#include <type_traits>

// The shared text uses C++20's traits, whatever the program's standard.
namespace __hipc_std {
using namespace ::std;
template <class T> using type_identity_t = typename ::std::enable_if<true, T>::type;
template <class T> constexpr bool is_integral_v = ::std::is_integral<T>::value;
template <class T> constexpr bool is_arithmetic_v = ::std::is_arithmetic<T>::value;
}  // namespace __hipc_std

namespace __hipc {
template <class T, class... Choices> constexpr bool is_one_of = false;
template <class T, class First, class... Rest>
constexpr bool is_one_of<T, First, Rest...> = __is_same(T, First) || is_one_of<T, Rest...>;

template <size_t Size> struct integers_of_size;
template <> struct integers_of_size<1> { using with_sign = int8_t; };
template <> struct integers_of_size<2> { using with_sign = int16_t; };
template <> struct integers_of_size<4> { using with_sign = int32_t; };
template <> struct integers_of_size<8> { using with_sign = int64_t; };
template <size_t Size> using signed_of_size = typename integers_of_size<Size>::with_sign;
template <size_t Size> using unsigned_of_size = typename std::make_unsigned<signed_of_size<Size>>::type;
}  // namespace __hipc

constexpr bool __hipc_nvidia = false, __hipc_contract = false;
constexpr int __hipc_generation = 0;

template <class T> constexpr bool __hipc_is_constant(T) { return false; }
template <class T> constexpr int __hipc_leading_zeros(T bits) {
    return bits ? __builtin_clzll(bits) - 8 * (sizeof(long long) - sizeof(T)) : 8 * sizeof(T);
}
template <class T> constexpr T __hipc_absolute(T x) { return __builtin_fabs(x); }
template <class T> constexpr T __hipc_minimum(T x, T y) { return x < y || y != y ? x : y; }
template <class T> constexpr T __hipc_maximum(T x, T y) { return x > y || y != y ? x : y; }

// A narrow type's operands are exact in a double, and so is their product.
template <class T> T __hipc_fma(T x, T y, T z) { return __builtin_fma(x, y, z); }
inline float __hipc_fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
template <class T> T __hipc_add_rounded(T x, T y) { return x + y; }
template <class T> T __hipc_multiply_rounded(T x, T y) { return x * y; }
template <class T> T __hipc_truncate(T x) { return __builtin_trunc(x); }
template <class T> T __hipc_ceil(T x) { return __builtin_ceil(x); }
template <class T> T __hipc_floor(T x) { return __builtin_floor(x); }
template <class T> T __hipc_round_even(T x) { return __builtin_rint(x); }
template <class T> T __hipc_sqrt(T x) { return __builtin_sqrt(x); }
inline float __hipc_native_reciprocal(float x) { return 1 / x; }
inline float __hipc_native_rsqrt(float x) { return 1 / __builtin_sqrt(x); }
inline float __hipc_native_exp2(float x) { return __builtin_exp2f(x); }
inline float __hipc_native_log2(float x) { return __builtin_log2f(x); }

#endif

#define std __hipc_std
#pragma push_macro("asm")
#undef asm
#define asm(...)  // only NVIDIA's devices reach the inline PTX

// A plain C++ file that includes HIP's headers gets HIP's types.
#pragma push_macro("__HIP__")
#if defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H) && !defined(__HIP__)
#define __HIP__ 1
#endif
