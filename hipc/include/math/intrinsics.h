// The fast approximations, the bit casts, and the minimum, maximum and absolute value of integers and floats.
#pragma once

// HIP's `__expf` and `__exp10f` flush subnormal results, its `__powf` is `powf`, and its `__fdividef` is `/`.
#ifdef __HIP__
float __expf(float x) { return __hipc_native_exp2(x * __hipc::math::log2_e<float>); }
float __exp10f(float x) { return __hipc_native_exp2(x * __hipc::math::log2_10<float>); }
float __powf(float x, float y) { return __hipc::math::pow(x, y); }
float __fdividef(float x, float y) { return x / y; }
#else
float __expf(float x) { return __hipc::math::hardware_exp2(x * __hipc::math::log2_e<float>); }
float __exp10f(float x) { return __hipc::math::hardware_exp2(x * __hipc::math::log2_10<float>); }
float __powf(float x, float y) { return __hipc::math::hardware_pow(x, y); }
float __fdividef(float x, float y) {
    float scale = !__hipc_fast_math && __hipc_absolute(y) < 0x1p-126f ? 0x1p24f : 1.0f;  // or y would be flushed
    return x * scale * __hipc_native_reciprocal(y * scale);
}
#endif
float __log2f(float x) { return __hipc::math::hardware_log2(x); }
float __logf(float x) { return __hipc::math::hardware_log2(x, __hipc::math::ln_2<float>); }
float __log10f(float x) { return __hipc::math::hardware_log2(x, __hipc::math::log10_2<float>); }
float __sinf(float x) { return __hipc_native_sin(x); }
float __cosf(float x) { return __hipc_native_cos(x); }
void __sincosf(float x, float* sine, float* cosine) { *sine = __hipc_native_sin(x), *cosine = __hipc_native_cos(x); }
float __tanf(float x) { return __hipc::math::hardware_tan(x); }
float __tanhf(float x) { return __hipc::math::hardware_tanh(x); }
float __saturatef(float x) { return __hipc_minimum(__hipc_maximum(x, 0), 1); }

// Fast math makes the operator approximate.
float fdividef(float x, float y) { return x / y; }
double fdivide(double x, double y) { return x / y; }

// Other hardware takes radians, and loses accuracy as the angle grows. So it is given at most a quarter of a turn.
namespace __hipc::math {
float amdgcn_sin(float turns) asm("llvm.amdgcn.sin");
float amdgcn_cos(float turns) asm("llvm.amdgcn.cos");

float sin_of_turns(float turns) {
    if constexpr (__hipc_amd) return amdgcn_sin(turns);
    float rest = turns - __hipc_round_even(turns);
    if (__hipc_absolute(rest) > 0.25f) rest = __hipc_copy_sign(0.5f, rest) - rest;
    return __hipc_native_sin(rest * (2 * pi<float>));
}
float cos_of_turns(float turns) {
    if constexpr (__hipc_amd) return amdgcn_cos(turns);
    return sin_of_turns(0.25f - __hipc_absolute(turns - __hipc_round_even(turns)));
}
}

// AMD's approximations by the names that code generators give them. Its sine and cosine take whole turns.
float __builtin_amdgcn_rcpf(float x) { return __hipc_native_reciprocal(x); }
float __builtin_amdgcn_rsqf(float x) { return __hipc_native_rsqrt(x); }
float __builtin_amdgcn_sqrtf(float x) { return __hipc_native_sqrt(x); }
float __builtin_amdgcn_exp2f(float x) { return __hipc_native_exp2(x); }
float __builtin_amdgcn_logf(float x) { return __hipc_native_log2(x); }
float __builtin_amdgcn_sinf(float x) { return __hipc::math::sin_of_turns(x); }
float __builtin_amdgcn_cosf(float x) { return __hipc::math::cos_of_turns(x); }
float __ocml_native_recip_f32(float x) { return __hipc_native_reciprocal(x); }
float __ocml_native_rsqrt_f32(float x) { return __hipc_native_rsqrt(x); }
float __ocml_native_sqrt_f32(float x) { return __hipc_native_sqrt(x); }
float __ocml_native_exp_f32(float x) { return __expf(x); }
float __ocml_native_exp2_f32(float x) { return __hipc_native_exp2(x); }
float __ocml_native_exp10_f32(float x) { return __exp10f(x); }
float __ocml_native_log_f32(float x) { return __logf(x); }
float __ocml_native_log2_f32(float x) { return __log2f(x); }
float __ocml_native_log10_f32(float x) { return __log10f(x); }
float __ocml_native_sin_f32(float x) { return __hipc_native_sin(x); }
float __ocml_native_cos_f32(float x) { return __hipc_native_cos(x); }

constexpr int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
constexpr unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
constexpr float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
constexpr float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
constexpr long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
constexpr double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
constexpr int __double2hiint(double x) { return int(__builtin_bit_cast(long long, x) >> 32); }
constexpr int __double2loint(double x) { return int(__builtin_bit_cast(long long, x)); }
constexpr double __hiloint2double(int high, int low) {
    return __builtin_bit_cast(double, (unsigned long long)high << 32 | unsigned(low));
}

#define MATH_EXTREME(name, primitive, Result, Left, Right) \
    constexpr Result name(Left x, Right y) { return primitive((Result)x, y); }

#ifdef __HIP__
// Operands of two types are compared as doubles, so a negative int is less than any unsigned.
#define MATH_EXTREME_OVERLOADS(name, primitive, op)                                             \
    MATH_EXTREME(name, primitive, int, int, int)                                                \
    MATH_EXTREME(name, primitive, float, float, float)                                          \
    MATH_EXTREME(name, primitive, double, double, double)                                       \
    template <class T> constexpr T name(T x, T y) { return x op y ? x : y; }                    \
    template <class X, class Y> constexpr __hipc::math::Promoted<double, X, Y> name(X x, Y y) { \
        return primitive(double(x), double(y));                                                 \
    }
#else
// Of a signed and an unsigned operand, both count as unsigned.
#define MATH_EXTREMES_OF_TWO_TYPES(name, primitive, Lower, Higher) \
    MATH_EXTREME(name, primitive, Lower, Lower, Lower)             \
    MATH_EXTREME(name, primitive, Higher, Higher, Higher)          \
    MATH_EXTREME(name, primitive, Higher, Lower, Higher)           \
    MATH_EXTREME(name, primitive, Higher, Higher, Lower)
#define MATH_EXTREME_OVERLOADS(name, primitive, op)                            \
    MATH_EXTREMES_OF_TWO_TYPES(name, primitive, int, unsigned)                 \
    MATH_EXTREMES_OF_TWO_TYPES(name, primitive, long, unsigned long)           \
    MATH_EXTREMES_OF_TWO_TYPES(name, primitive, long long, unsigned long long) \
    MATH_EXTREMES_OF_TWO_TYPES(name, primitive, float, double)
#endif

#define MATH_EXTREMES(name, primitive, op)                             \
    MATH_EXTREME_OVERLOADS(name, primitive, op)                        \
    MATH_EXTREME(u##name, primitive, unsigned, unsigned, unsigned)     \
    MATH_EXTREME(ll##name, primitive, long long, long long, long long) \
    MATH_EXTREME(ull##name, primitive, unsigned long long, unsigned long long, unsigned long long)
MATH_EXTREMES(min, __hipc_minimum, <)
MATH_EXTREMES(max, __hipc_maximum, >)

// The most negative integer is its own absolute value, as on the hardware.
constexpr int abs(int x) { return x < 0 ? 0u - x : x; }
constexpr long abs(long x) { return x < 0 ? 0ul - x : x; }
constexpr long long abs(long long x) { return x < 0 ? 0ull - x : x; }
constexpr float abs(float x) { return __hipc_absolute(x); }
constexpr double abs(double x) { return __hipc_absolute(x); }
constexpr long labs(long x) { return abs(x); }
constexpr long long llabs(long long x) { return abs(x); }
constexpr int __builtin_abs(int x) { return abs(x); }
constexpr long __builtin_labs(long x) { return abs(x); }
constexpr long long __builtin_llabs(long long x) { return abs(x); }

namespace std {
using ::abs;
using ::labs;
using ::llabs;
}  // namespace std
