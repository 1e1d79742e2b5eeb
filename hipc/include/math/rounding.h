// Arithmetic and conversions with a rounding direction: `_rn` to nearest, `_rz` toward zero, `_ru` up, `_rd` down.
//
// NVIDIA has an instruction for each. Elsewhere the direction is a mode of the whole wave or processor, which the
// optimiser ignores. So the result is rounded to nearest, and moves to its neighbour if the exact one lies that way.
#pragma once

namespace __hipc::math {

enum Direction { toward_zero, upward, downward };

// `excess` has the sign of the exact result less the nearest. It is 0 or NaN if the nearest is exact.
template <class T, class Excess> T redirect(Direction direction, T nearest, Excess excess) {
    if constexpr (__hipc_fast_math && sizeof(T) == 4) {
        if (__hipc_absolute(nearest) < least_normal<T>) return __hipc_copy_sign(T(0), nearest);
    }
    bool up = direction == toward_zero ? bits(nearest) < 0 : direction == upward;
    return (up ? excess > 0 : excess < 0) ? neighbour(nearest, up) : nearest;
}

// When terms cancel exactly, the zero is negative only in rounding down. Negating twice gives it that sign.
template <class T> T directed_add(Direction direction, T x, T y) {
    bool ordered = __hipc_absolute(x) >= __hipc_absolute(y);
    T large = ordered ? x : y, small = ordered ? y : x;
    T factor = __hipc_fast_math && __hipc_absolute(large) < 1 ? huge<T> : 1;  // or a subnormal excess would be flushed
    T nearest = direction == downward ? -__hipc_add_rounded(-x, -y) : __hipc_add_rounded(x, y);
    return redirect(direction, nearest, ordered_sum(large * factor, small * factor).low);
}

// The other operations find the excess among mantissas, where it cannot underflow.
template <class T> T directed_multiply(Direction direction, T x, T y) {
    int x_exponent, y_exponent;
    T nearest = __hipc_multiply_rounded(x, y), left = frexp(x, &x_exponent), right = frexp(y, &y_exponent);
    return redirect(direction, nearest, __hipc_fma(left, right, -ldexp(nearest, -x_exponent - y_exponent)));
}

template <class T> T directed_divide(Direction direction, T x, T y) {
    int x_exponent, y_exponent;
    T nearest = __hipc_divide_rounded(x, y), left = frexp(x, &x_exponent), right = frexp(y, &y_exponent);
    T rest = __hipc_fma(-ldexp(nearest, y_exponent - x_exponent), right, left);
    return redirect(direction, nearest, times_sign(rest, y));
}

template <class T> T directed_sqrt(Direction direction, T x) {
    T nearest = __hipc_sqrt_rounded(x), factor = x < 1 ? huge<T> * huge<T> : 1, root = nearest * factor;
    return redirect(direction, nearest, __hipc_fma(-root, root, x * factor * factor));
}

template <class T> T directed_fma(Direction direction, T x, T y, T z) {
    T nearest = direction == downward ? -__hipc_fma(-x, y, -z) : __hipc_fma(x, y, z);
    if (x == 0 || y == 0 || !isfinite(x) || !isfinite(y) || !isfinite(z)) return nearest;
    if (!isfinite(nearest)) return redirect(direction, nearest, -nearest);
    int x_exponent, y_exponent, z_exponent;
    T left = frexp(x, &x_exponent), right = frexp(y, &y_exponent), addend = frexp(z, &z_exponent);
    int exponent = x_exponent + y_exponent, top = z == 0 ? exponent : __hipc_maximum(exponent, z_exponent);
    // Of a term far below the other, only the sign counts, so it need not shrink any further.
    int least = -2 * precision<T> - 4;
    Pair<T> product = exact_product(left * power_of_two<T>(__hipc_maximum(exponent - top, least)), right);
    addend *= power_of_two<T>(clamp(z_exponent - top, least, 0));
    // Sum all four terms exactly, into parts that do not overlap. The largest that is not 0 has the sum's sign.
    Pair<T> low = exact_sum(addend, product.low), high = exact_sum(low.high, product.high);
    Pair<T> first = exact_sum(-ldexp(nearest, -top), low.low), second = exact_sum(first.high, high.low);
    Pair<T> third = exact_sum(second.high, high.high);
    return redirect(direction, nearest, third.high != 0 ? third.high : second.low != 0 ? second.low : first.low);
}

template <class T, class From> T directed_convert(Direction direction, From x) {
    T nearest = T(x);
    From back = From(nearest);
    // Conversion to an integer saturates, which hides that the largest one was rounded up.
    if constexpr (From(0.5) == 0) {
        if (nearest == power_of_two<T>(8 * sizeof(From) - (From(-1) < 0))) return redirect(direction, nearest, -1);
    }
    return redirect(direction, nearest, (x > back) - (x < back));
}

}  // namespace __hipc::math

// Defines one function by the PTX instruction and its operands, and by the portable expression.
#define MATH_DIRECTED(T, name, parameters, portable, instruction, result_register, ...) \
    T name parameters {                                                                 \
        if constexpr (__hipc_nvidia) {                                                  \
            T result;                                                                   \
            asm(instruction : "=" result_register(result) : __VA_ARGS__);               \
            return result;                                                              \
        } else {                                                                        \
            using namespace __hipc::math;                                               \
            return portable;                                                            \
        }                                                                               \
    }

#define MATH_DIRECTED_ARITHMETIC(suffix, direction, mode, T, prefix, fused, type, R)                                 \
    MATH_DIRECTED(T, prefix##add##suffix, (T x, T y), directed_add(direction, x, y),                                 \
                  "add" mode type " %0, %1, %2;", R, R(x), R(y))                                                     \
    MATH_DIRECTED(T, prefix##mul##suffix, (T x, T y), directed_multiply(direction, x, y),                            \
                  "mul" mode type " %0, %1, %2;", R, R(x), R(y))                                                     \
    MATH_DIRECTED(T, prefix##div##suffix, (T x, T y), directed_divide(direction, x, y),                              \
                  "div" mode type " %0, %1, %2;", R, R(x), R(y))                                                     \
    MATH_DIRECTED(T, prefix##sqrt##suffix, (T x), directed_sqrt(direction, x), "sqrt" mode type " %0, %1;", R, R(x)) \
    MATH_DIRECTED(T, fused##suffix, (T x, T y, T z), directed_fma(direction, x, y, z),                               \
                  "fma" mode type " %0, %1, %2, %3;", R, R(x), R(y), R(z))                                           \
    T prefix##sub##suffix(T x, T y) { return prefix##add##suffix(x, -y); }                                           \
    T prefix##rcp##suffix(T x) { return prefix##div##suffix(1, x); }

#define MATH_NEAREST_ARITHMETIC(T, prefix, fused)                        \
    T prefix##add_rn(T x, T y) { return __hipc_add_rounded(x, y); }      \
    T prefix##sub_rn(T x, T y) { return __hipc_add_rounded(x, -y); }     \
    T prefix##mul_rn(T x, T y) { return __hipc_multiply_rounded(x, y); } \
    T prefix##div_rn(T x, T y) { return __hipc_divide_rounded(x, y); }   \
    T prefix##rcp_rn(T x) { return __hipc_divide_rounded(T(1), x); }     \
    T prefix##sqrt_rn(T x) { return __hipc_sqrt_rounded(x); }            \
    T fused##_rn(T x, T y, T z) { return __hipc_fma(x, y, z); }

#define MATH_EACH_DIRECTION(define, ...)         \
    define(_rz, toward_zero, ".rz", __VA_ARGS__) \
    define(_ru, upward, ".rp", __VA_ARGS__)      \
    define(_rd, downward, ".rm", __VA_ARGS__)

MATH_NEAREST_ARITHMETIC(float, __f, __fmaf)
MATH_NEAREST_ARITHMETIC(double, __d, __fma)
MATH_EACH_DIRECTION(MATH_DIRECTED_ARITHMETIC, float, __f, __fmaf, ".f32", "f")
MATH_EACH_DIRECTION(MATH_DIRECTED_ARITHMETIC, double, __d, __fma, ".f64", "d")

float __fmaf_ieee_rn(float x, float y, float z) { return __hipc_fma(x, y, z); }
float __fmaf_ieee_rz(float x, float y, float z) { return __fmaf_rz(x, y, z); }
float __fmaf_ieee_ru(float x, float y, float z) { return __fmaf_ru(x, y, z); }
float __fmaf_ieee_rd(float x, float y, float z) { return __fmaf_rd(x, y, z); }

// No float's reciprocal root lies so near a midpoint that rounding twice goes wrong.
float __frsqrt_rn(float x) { return float(1 / __hipc_sqrt(double(x))); }

#define MATH_DIRECTED_CONVERSION(suffix, direction, mode, T, name, From, types, R, from_register)               \
    MATH_DIRECTED(T, name##suffix, (From x), directed_convert<T>(direction, x), "cvt" mode types " %0, %1;", R, \
                  from_register(x))

#define MATH_TO_FLOAT(T, name, From, ...) \
    T name##_rn(From x) { return T(x); }  \
    MATH_EACH_DIRECTION(MATH_DIRECTED_CONVERSION, T, name, From, __VA_ARGS__)

MATH_TO_FLOAT(float, __int2float, int, ".f32.s32", "f", "r")
MATH_TO_FLOAT(float, __uint2float, unsigned, ".f32.u32", "f", "r")
MATH_TO_FLOAT(float, __ll2float, long long, ".f32.s64", "f", "l")
MATH_TO_FLOAT(float, __ull2float, unsigned long long, ".f32.u64", "f", "l")
MATH_TO_FLOAT(float, __double2float, double, ".f32.f64", "f", "d")
MATH_TO_FLOAT(double, __ll2double, long long, ".f64.s64", "d", "l")
MATH_TO_FLOAT(double, __ull2double, unsigned long long, ".f64.u64", "d", "l")
double __int2double_rn(int x) { return x; }
double __uint2double_rn(unsigned x) { return x; }

// These saturate, as a cast does.
#define MATH_TO_INTEGER(Integer, name, T)                   \
    Integer name##_rn(T x) { return __hipc_round_even(x); } \
    Integer name##_rz(T x) { return x; }                    \
    Integer name##_ru(T x) { return __hipc_ceil(x); }       \
    Integer name##_rd(T x) { return __hipc_floor(x); }

MATH_TO_INTEGER(int, __float2int, float)
MATH_TO_INTEGER(unsigned, __float2uint, float)
MATH_TO_INTEGER(long long, __float2ll, float)
MATH_TO_INTEGER(unsigned long long, __float2ull, float)
MATH_TO_INTEGER(int, __double2int, double)
MATH_TO_INTEGER(unsigned, __double2uint, double)
MATH_TO_INTEGER(long long, __double2ll, double)
MATH_TO_INTEGER(unsigned long long, __double2ull, double)

