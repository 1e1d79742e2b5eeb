// The named functions of __half, bfloat16 and their pairs. Each family is written once and stamped out for both.
#pragma once

namespace __hipc {

inline _Float16 narrow_fma(_Float16 a, _Float16 b, _Float16 c) { return __hipc_fma(a, b, c); }

// A fused result in float can land exactly between two bfloat16 values, and rounding it again would go by parity
// instead of by what the first rounding lost. That loss is exact in float, and decides the tie.
inline __nv_bfloat16 narrow_fma(float a, float b, float c) {
    if constexpr (has_bfloat_instructions) {
        unsigned short x = __builtin_bit_cast(unsigned, a) >> 16, y = __builtin_bit_cast(unsigned, b) >> 16;
        unsigned short z = __builtin_bit_cast(unsigned, c) >> 16, bits;
        asm("fma.rn.bf16 %0, %1, %2, %3;" : "=h"(bits) : "h"(x), "h"(y), "h"(z));
        return __builtin_bit_cast(__nv_bfloat16, bits);
    } else {
        float sum = __hipc_fma(a, b, c);
        float lost = __hipc_absolute(a * b) >= __hipc_absolute(c) ? __hipc_add_rounded(__hipc_fma(a, b, -sum), c)
                                                                  : __hipc_fma(a, b, __hipc_add_rounded(c, -sum));
        unsigned bits = __builtin_bit_cast(unsigned, sum);
        if ((bits & 0xffff) == 0x8000 && lost != 0) bits += (lost < 0) == (sum < 0) ? 1 : -1;
        return __builtin_bit_cast(float, bits);
    }
}

// Each operation on the values of two __half, and of two bfloat16, for which sm_80 has only the fused instruction.
#define NARROW_OPERATION(name, op, ...)                                        \
    inline _Float16 narrow_##name(_Float16 a, _Float16 b) { return a op b; }   \
    inline __nv_bfloat16 narrow_##name(float a, float b) {                     \
        if constexpr (has_bfloat_instructions) return narrow_fma(__VA_ARGS__); \
        else return a op b;                                                    \
    }
NARROW_OPERATION(add, +, a, 1.0f, b)
NARROW_OPERATION(sub, -, b, -1.0f, a)
NARROW_OPERATION(mul, *, a, b, -0.0f)

inline __nv_bfloat16 narrow_div(float a, float b) { return a / b; }
inline _Float16 narrow_div(_Float16 a, _Float16 b) {
    if constexpr (__hipc_nvidia) {
        // A full division of floats is over a hundred instructions, and one step of Newton's method is exact enough.
        float reciprocal = __hipc_native_reciprocal(b), quotient = __hipc_multiply_rounded(float(a), reciprocal);
        float remainder = __hipc_fma(-float(b), quotient, float(a));
        return __hipc_absolute(remainder) > 0 ? __hipc_fma(remainder, reciprocal, quotient) : quotient;
    } else {
        return a / b;
    }
}

// The same on pairs. NVIDIA has one instruction for both halves, which ptxas does not always find for itself.
template <class Pair> unsigned word_of(Pair pair) { return __builtin_bit_cast(unsigned, pair); }
template <class Pair> Pair pair_of(float both) { return Pair(decltype(Pair::x)(both), decltype(Pair::x)(both)); }

template <class Pair> Pair paired_fma(Pair a, Pair b, Pair c) {
    if constexpr (__is_same(Pair, __half2) ? __hipc_nvidia : has_bfloat_instructions) {
        unsigned x = word_of(a), y = word_of(b), z = word_of(c), word;
        if constexpr (__is_same(Pair, __half2)) asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(word) : "r"(x), "r"(y), "r"(z));
        else asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(word) : "r"(x), "r"(y), "r"(z));
        return __builtin_bit_cast(Pair, word);
    } else {
        return Pair(narrow_fma(a.x.__value(), b.x.__value(), c.x.__value()),
                    narrow_fma(a.y.__value(), b.y.__value(), c.y.__value()));
    }
}

// With no rounding named, ptxas may fuse a product and a sum.
#define NARROW_PAIRED(name, op, ...)                                                        \
    template <class Pair> Pair paired_##name(Pair a, Pair b) {                              \
        if constexpr (__is_same(Pair, __half2) && __hipc_nvidia && __hipc_contract) {       \
            unsigned word;                                                                  \
            asm(#name ".f16x2 %0, %1, %2;" : "=r"(word) : "r"(word_of(a)), "r"(word_of(b))); \
            return __builtin_bit_cast(Pair, word);                                          \
        } else if constexpr (!__is_same(Pair, __half2) && has_bfloat_instructions) {        \
            return paired_fma(__VA_ARGS__);                                                 \
        } else {                                                                            \
            return Pair(a.x op b.x, a.y op b.y);                                            \
        }                                                                                   \
    }
NARROW_PAIRED(add, +, a, pair_of<Pair>(1), b)
NARROW_PAIRED(sub, -, b, pair_of<Pair>(-1), a)
NARROW_PAIRED(mul, *, a, b, pair_of<Pair>(-0.0f))
template <class Pair> Pair paired_div(Pair a, Pair b) { return Pair(a.x / b.x, a.y / b.y); }

// To [0, 1], with 0 for a NaN.
template <class H> H narrow_saturate(H a) { return a.__value() > 0 ? (a.__value() < 1 ? a : H(1.0f)) : H(0.0f); }

}  // namespace __hipc

// A function of one, two or three scalars, and its twin that applies it to both halves of pairs.
#define NARROW_UNARY(H, Pair, name, twin, ...)        \
    NARROW_SCALAR H name(H a) { return __VA_ARGS__; } \
    inline Pair twin(Pair a) { return Pair(name(a.x), name(a.y)); }
#define NARROW_BINARY(H, Pair, name, twin, ...)            \
    NARROW_SCALAR H name(H a, H b) { return __VA_ARGS__; } \
    inline Pair twin(Pair a, Pair b) { return Pair(name(a.x, b.x), name(a.y, b.y)); }
#define NARROW_TERNARY(H, Pair, name, twin, ...)                \
    NARROW_SCALAR H name(H a, H b, H c) { return __VA_ARGS__; } \
    inline Pair twin(Pair a, Pair b, Pair c) { return Pair(name(a.x, b.x, c.x), name(a.y, b.y, c.y)); }

// A comparison of scalars, and of pairs in three forms: as ones and zeros, as a mask, and as "both".
#define NARROW_TEST(H, Pair, name, ...)                                                                               \
    NARROW_SCALAR bool __h##name(H left, H right) {                                                                   \
        auto a = left.__value(), b = right.__value();                                                                 \
        return __VA_ARGS__;                                                                                           \
    }                                                                                                                 \
    inline Pair __h##name##2(Pair a, Pair b) { return Pair(float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))); } \
    inline unsigned __h##name##2_mask(Pair a, Pair b) {                                                               \
        return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0);                         \
    }                                                                                                                 \
    inline bool __hb##name##2(Pair a, Pair b) { return __h##name(a.x, b.x) & __h##name(a.y, b.y); }

#define NARROW_ARITHMETIC_FAMILY(H, Pair, name, rounded)                                             \
    NARROW_SCALAR H __h##name(H a, H b) { return __hipc::narrow_##name(a.__value(), b.__value()); }  \
    inline Pair __h##name##2(Pair a, Pair b) { return __hipc::paired_##name(a, b); }                 \
    NARROW_BINARY(H, Pair, __h##name##_rn, __h##name##2_rn, rounded)                                 \
    NARROW_BINARY(H, Pair, __h##name##_sat, __h##name##2_sat, __hipc::narrow_saturate(__h##name(a, b)))

#define NARROW_EXTREME(H, Pair, name, primitive)                                         \
    NARROW_BINARY(H, Pair, __h##name, __h##name##2, primitive(a.__value(), b.__value())) \
    NARROW_BINARY(H, Pair, __h##name##_nan, __h##name##2_nan, __hisnan(a) ? a : __hisnan(b) ? b : __h##name(a, b))

#define NARROW_MATH(H, Pair, name, ...) NARROW_UNARY(H, Pair, h##name, h2##name, __VA_ARGS__)

// The hardware's approximations are far more exact than a __half, and its range keeps clear of the denormal floats that
// they flush. bfloat16 has float's range, so it takes the full function.
#define NARROW_APPROXIMATED(H, Pair, name, native)         \
    NARROW_SCALAR H h##name(H a) {                         \
        float x = a.__value();                             \
        if constexpr (__is_same(H, __half)) return native; \
        else return name##f(x);                            \
    }                                                      \
    inline Pair h2##name(Pair a) { return Pair(h##name(a.x), h##name(a.y)); }

#define NARROW_OPERATIONS(H, Pair)                                                                         \
    NARROW_ARITHMETIC_FAMILY(H, Pair, add, __hipc_add_rounded(a.__value(), b.__value()))                   \
    NARROW_ARITHMETIC_FAMILY(H, Pair, sub, __hipc_add_rounded(a.__value(), -b.__value()))                  \
    NARROW_ARITHMETIC_FAMILY(H, Pair, mul, __hipc_multiply_rounded(a.__value(), b.__value()))              \
    NARROW_BINARY(H, Pair, __hdiv, __h2div, __hipc::narrow_div(a.__value(), b.__value()))                  \
    NARROW_UNARY(H, Pair, __hneg, __hneg2, -a)                                                             \
    NARROW_UNARY(H, Pair, __habs, __habs2, __hipc_absolute(a.__value()))                                   \
    NARROW_SCALAR bool __hisnan(H a) { return a.__value() != a.__value(); }                                \
    NARROW_EXTREME(H, Pair, max, __hipc_maximum)                                                           \
    NARROW_EXTREME(H, Pair, min, __hipc_minimum)                                                           \
    NARROW_SCALAR H __hfma(H a, H b, H c) {                                                                \
        return __hipc::narrow_fma(a.__value(), b.__value(), c.__value());                                  \
    }                                                                                                      \
    inline Pair __hfma2(Pair a, Pair b, Pair c) { return __hipc::paired_fma(a, b, c); }                    \
    NARROW_TERNARY(H, Pair, __hfma_sat, __hfma2_sat, __hipc::narrow_saturate(__hfma(a, b, c)))             \
    NARROW_TERNARY(H, Pair, __hfma_relu, __hfma2_relu, (a = __hfma(a, b, c)).__value() <= 0 ? H(0.0f) : a) \
    inline Pair __hcmadd(Pair a, Pair b, Pair c) {                                                         \
        return Pair(__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.x, b.y, __hfma(a.y, b.x, c.y)));    \
    }                                                                                                      \
    NARROW_TEST(H, Pair, eq, a == b)                                                                       \
    NARROW_TEST(H, Pair, ne, a < b || a > b)                                                               \
    NARROW_TEST(H, Pair, lt, a < b)                                                                        \
    NARROW_TEST(H, Pair, le, a <= b)                                                                       \
    NARROW_TEST(H, Pair, gt, a > b)                                                                        \
    NARROW_TEST(H, Pair, ge, a >= b)                                                                       \
    NARROW_TEST(H, Pair, equ, !(a < b || a > b))                                                           \
    NARROW_TEST(H, Pair, neu, a != b)                                                                      \
    NARROW_TEST(H, Pair, ltu, !(a >= b))                                                                   \
    NARROW_TEST(H, Pair, leu, !(a > b))                                                                    \
    NARROW_TEST(H, Pair, gtu, !(a <= b))                                                                   \
    NARROW_TEST(H, Pair, geu, !(a < b))                                                                    \
    inline Pair __hisnan2(Pair a) { return Pair(float(__hisnan(a.x)), float(__hisnan(a.y))); }             \
    NARROW_INFINITY_TESTS(H, Pair)                                                                         \
    NARROW_MATH(H, Pair, trunc, __hipc_truncate(a.__value()))                                              \
    NARROW_MATH(H, Pair, ceil, __hipc_ceil(a.__value()))                                                   \
    NARROW_MATH(H, Pair, floor, __hipc_floor(a.__value()))                                                 \
    NARROW_MATH(H, Pair, rint, __hipc_round_even(a.__value()))                                             \
    NARROW_MATH(H, Pair, sqrt, __hipc_sqrt(a.__value()))                                                   \
    NARROW_MATH(H, Pair, rcp, __hipc::narrow_div(H(1.0f).__value(), a.__value()))                          \
    NARROW_APPROXIMATED(H, Pair, rsqrt, __hipc_native_rsqrt(x))                                            \
    NARROW_APPROXIMATED(H, Pair, exp, __hipc_native_exp2(x * 1.44269504f))                                 \
    NARROW_APPROXIMATED(H, Pair, exp2, __hipc_native_exp2(x))                                              \
    NARROW_APPROXIMATED(H, Pair, exp10, __hipc_native_exp2(x * 3.32192809f))                               \
    NARROW_APPROXIMATED(H, Pair, log, __hipc_native_log2(x) * 0.693147181f)                                \
    NARROW_APPROXIMATED(H, Pair, log2, __hipc_native_log2(x))                                              \
    NARROW_APPROXIMATED(H, Pair, log10, __hipc_native_log2(x) * 0.301029996f)                              \
    NARROW_MATH(H, Pair, sin, sinf(a.__value()))                                                           \
    NARROW_MATH(H, Pair, cos, cosf(a.__value()))                                                           \
    NARROW_MATH(H, Pair, tanh, tanhf(a.__value()))                                                         \
    NARROW_MATH(H, Pair, tanh_approx, htanh(a))

// CUDA's test gives the infinity's sign, and HIP's does not.
#define NARROW_IS_INFINITE(H, a) (__hipc_absolute(a.__value()) == decltype(a.__value())(__builtin_inff()))
#ifdef __HIP__
#define NARROW_INFINITY_TESTS(H, Pair)                                    \
    NARROW_SCALAR bool __hisinf(H a) { return NARROW_IS_INFINITE(H, a); } \
    inline Pair __hisinf2(Pair a) { return Pair(float(__hisinf(a.x)), float(__hisinf(a.y))); }
#else
#define NARROW_INFINITY_TESTS(H, Pair) \
    NARROW_SCALAR int __hisinf(H a) { return NARROW_IS_INFINITE(H, a) ? (a.__value() < 0 ? -1 : 1) : 0; }
#endif

// A file that includes only <cuda_fp16.h> may call `hexp(1.0f)`. The bfloat16 forms are templates, which lose a tie.
#define NARROW_SCALAR inline
NARROW_OPERATIONS(__half, __half2)
#undef NARROW_SCALAR
#define NARROW_SCALAR template <class = void>
NARROW_OPERATIONS(__nv_bfloat16, __nv_bfloat162)

// Conversions from every type and to every integer type, in one direction of rounding. `convert` narrows `value`, and
// `whole` rounds a float to a whole number.
#define NARROW_ROUNDED(H, name, mode, whole, convert)                                                            \
    inline H __float2##name##_##mode(float value) { return convert; }                                            \
    inline H __short2##name##_##mode(short value) { return convert; }                                            \
    inline H __ushort2##name##_##mode(unsigned short value) { return convert; }                                  \
    inline H __int2##name##_##mode(int value) { return convert; }                                                \
    inline H __uint2##name##_##mode(unsigned value) { return convert; }                                          \
    inline H __ll2##name##_##mode(long long value) { return convert; }                                           \
    inline H __ull2##name##_##mode(unsigned long long value) { return convert; }                                 \
    inline short __##name##2short_##mode(H a) { return __hipc::saturated<short>(whole(float(a))); }              \
    inline unsigned short __##name##2ushort_##mode(H a) { return __hipc::saturated<uint16_t>(whole(float(a))); } \
    inline int __##name##2int_##mode(H a) { return whole(float(a)); }                                            \
    inline unsigned __##name##2uint_##mode(H a) { return whole(float(a)); }                                      \
    inline long long __##name##2ll_##mode(H a) { return whole(float(a)); }                                       \
    inline unsigned long long __##name##2ull_##mode(H a) { return whole(float(a)); }

#define NARROW_DIRECTED(H, name, mode, whole, direction) \
    NARROW_ROUNDED(H, name, mode, whole, __hipc::round_directed<H>(__hipc::round_to_odd(value), direction))

#define NARROW_CONVERSIONS(H, Pair, name)                                                             \
    NARROW_ROUNDED(H, name, rn, __hipc_round_even, value)                                             \
    NARROW_DIRECTED(H, name, rz, , cudaRoundZero)                                                     \
    NARROW_DIRECTED(H, name, ru, __hipc_ceil, cudaRoundPosInf)                                        \
    NARROW_DIRECTED(H, name, rd, __hipc_floor, cudaRoundMinInf)                                       \
    inline H __float2##name(float value) { return value; }                                            \
    inline H __double2##name(double value) { return value; }                                          \
    inline float __##name##2float(H a) { return a.__value(); }                                        \
    inline signed char __##name##2char_rz(H a) { return a; }                                          \
    inline unsigned char __##name##2uchar_rz(H a) { return a; }                                       \
    inline short __##name##_as_short(H a) { return __builtin_bit_cast(short, a); }                    \
    inline unsigned short __##name##_as_ushort(H a) { return __builtin_bit_cast(unsigned short, a); } \
    inline H __short_as_##name(short bits) { return __builtin_bit_cast(H, bits); }                    \
    inline H __ushort_as_##name(unsigned short bits) { return __builtin_bit_cast(H, bits); }          \
    inline Pair make_##name##2(H x, H y) { return Pair(x, y); }                                       \
    inline Pair __halves2##name##2(H x, H y) { return Pair(x, y); }                                   \
    inline Pair __##name##2##name##2(H a) { return Pair(a, a); }                                      \
    inline Pair __float2##name##2_rn(float value) { return Pair(value, value); }                      \
    inline Pair __floats2##name##2_rn(float x, float y) { return Pair(x, y); }                        \
    inline Pair __float22##name##2_rn(float2 v) { return Pair(v.x, v.y); }                            \
    inline float2 __##name##22float2(Pair a) { return {a.x.__value(), a.y.__value()}; }               \
    inline float __low2float(Pair a) { return a.x.__value(); }                                        \
    inline float __high2float(Pair a) { return a.y.__value(); }                                       \
    inline H __low2##name(Pair a) { return a.x; }                                                     \
    inline H __high2##name(Pair a) { return a.y; }                                                    \
    inline Pair __low2##name##2(Pair a) { return Pair(a.x, a.x); }                                    \
    inline Pair __high2##name##2(Pair a) { return Pair(a.y, a.y); }                                   \
    inline Pair __lows2##name##2(Pair a, Pair b) { return Pair(a.x, b.x); }                           \
    inline Pair __highs2##name##2(Pair a, Pair b) { return Pair(a.y, b.y); }                          \
    inline Pair __lowhigh2highlow(Pair a) { return Pair(a.y, a.x); }

NARROW_CONVERSIONS(__half, __half2, half)
NARROW_CONVERSIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)
