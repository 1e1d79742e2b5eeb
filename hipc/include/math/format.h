// The math functions that work on the format of a float, and so are exact: exponents, neighbours and remainders.
//
// The files of this folder compute in `__hipc::math`, mostly in templates over float and double, and names.h gives the
// results their public names. Any `a * b + c` may or may not fuse, with the caller's arithmetic too. Where that would
// matter, the code says `__hipc_fma` or uses a `_rounded` primitive.
#pragma once

namespace __hipc::math {

template <class T> constexpr int precision = sizeof(T) == 4 ? 24 : 53;
template <class T> constexpr int bias = sizeof(T) == 4 ? 127 : 1023;
template <class T> constexpr T least_normal = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
template <class T> constexpr T huge = sizeof(T) == 4 ? 0x1p24 : 0x1p53;  // from here on, every number is even
template <class T> constexpr T tiny = sizeof(T) == 4 ? 0x1p-13 : 0x1p-28;  // its square is lost beside 1
template <class T> constexpr T infinity = __builtin_bit_cast(float, 0x7f800000);
template <class T> constexpr T not_a_number = __builtin_bit_cast(float, 0x7fc00000);

constexpr int bits(float x) { return __builtin_bit_cast(int, x); }
constexpr long long bits(double x) { return __builtin_bit_cast(long long, x); }

template <class T> constexpr bool isfinite(T x) { return __hipc_absolute(x) < infinity<T>; }
template <class T> constexpr bool isnormal(T x) { return isfinite(x) && __hipc_absolute(x) >= least_normal<T>; }

// The values are those of FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL and FP_NORMAL.
template <class T> constexpr int fpclassify(T x) {
    return x != x ? 0 : !isfinite(x) ? 1 : x == 0 ? 2 : isnormal(x) ? 4 : 3;
}

template <class T> T clamp(T x, T low, T high) { return __hipc_minimum(__hipc_maximum(x, low), high); }

// -x if `sign` is negative, as -0 is.
template <class T> T times_sign(T x, T sign) { return bits(sign) < 0 ? -x : x; }

// Within an ULP or so, for x and 1 / x normal.
float reciprocal(float x) { return __hipc_native_reciprocal(x); }
double reciprocal(double x) { return 1 / x; }

// 2^n, which must be normal.
template <class T> T power_of_two(int n) {
    if constexpr (sizeof(T) == 4) return __builtin_bit_cast(float, (n + 127) << 23);
    else return __builtin_bit_cast(double, (long long)(n + 1023) << 52);
}

float amd_ldexp(float, int) asm("llvm.ldexp.f32.i32");
double amd_ldexp(double, int) asm("llvm.ldexp.f64.i32");

// x * 2^n, for |n| up to twice the bias less four. It rounds once if x or the result is near 1.
template <class T> T scale(T x, int n) {
    if constexpr (__hipc_amd) return amd_ldexp(x, n);
    else return __hipc_multiply_rounded(x * power_of_two<T>(n >> 1), power_of_two<T>(n - (n >> 1)));
}

// Splits |x| into m * 2^exponent, with m in [least, 2 * least). Zero, infinity and NaN give finite nonsense.
template <class T> T split(T x, T least, int& exponent) {
    bool subnormal = __hipc_absolute(x) < least_normal<T>;
    auto pattern = bits(__hipc_absolute(subnormal ? x * huge<T> : x));
    auto octaves = (pattern - bits(least)) >> (precision<T> - 1);
    exponent = int(octaves) - (subnormal ? precision<T> : 0);
    return __builtin_bit_cast(T, pattern - octaves * bits(least_normal<T>));
}

template <class T> T frexp(T x, int* exponent) {
    *exponent = 0;
    if (x == 0 || !isfinite(x)) return x;
    return __hipc_copy_sign(split(x, T(0.5), *exponent), x);
}

template <class T> T ldexp(T x, int n) {
    if constexpr (__hipc_amd) {
        return amd_ldexp(x, n);
    } else {
        int exponent, limit = 2 * bias<T> - 4;
        T mantissa = frexp(x, &exponent);
        return scale(mantissa, clamp(exponent + clamp(n, -2 * limit, 2 * limit), -limit, limit));
    }
}

template <class T> T scalbln(T x, long n) { return ldexp(x, int(clamp(n, -9999L, 9999L))); }

template <class T> int ilogb(T x) {
    int exponent;
    frexp(x, &exponent);
    return x == 0 || x != x ? -0x7fffffff - 1 : isfinite(x) ? exponent - 1 : 0x7fffffff;
}

template <class T> T logb(T x) { return x == 0 ? -infinity<T> : isfinite(x) ? T(ilogb(x)) : __hipc_absolute(x); }

// The neighbour of x on one side. An infinity has one only on the side of zero.
template <class T> T neighbour(T x, bool above) {
    if (x == 0) x = above ? T(0) : -T(0);
    return __builtin_bit_cast(T, bits(x) + (above == (bits(x) >= 0) ? 1 : -1));
}

template <class T, class U> T nextafter(T x, U toward) {
    return x != x || toward != toward ? not_a_number<T> : x == toward ? T(toward) : neighbour(x, toward > x);
}

// Adding one half would carry the number just below it up to 1.
template <class T> T round(T x) {
    return __hipc_truncate(__hipc_add_rounded(x, __hipc_copy_sign(T(0.5) - T(0.5) / huge<T>, x)));
}

template <class T> T modf(T x, T* whole) {
    *whole = __hipc_truncate(x);
    return __hipc_copy_sign(x == *whole ? T(0) : __hipc_add_rounded(x, -*whole), x);
}

// The remainder of x / y for x, y >= 0, and the quotient's low bits. This is long division with digits nearly as long
// as a mantissa. A digit may be one too large: the remainder is still exact, and the next digit makes up for its sign.
template <class T> T divide_exactly(T x, T y, unsigned& quotient) {
    quotient = 0;
    if (!(x < infinity<T> && y > 0)) return not_a_number<T>;
    if (x < y) return x;
    int x_exponent, y_exponent;
    T rest = split(x, T(0.5), x_exponent), divisor = split(y, T(0.5), y_exponent), inverse = reciprocal(divisor);
    int remaining = x_exponent - y_exponent;
    unsigned long long digits = 0;
#pragma unroll 1
    do {
        int step = __hipc_minimum(remaining, precision<T> - 6);
        rest *= power_of_two<T>(step);
        T digit = __hipc_round_even(rest * inverse);
        rest = __hipc_fma(-digit, divisor, rest);
        digits = (digits << step) + decltype(bits(x))(digit);
        remaining -= step;
    } while (remaining > 0);
    quotient = unsigned(digits) - (rest < 0);
    return scale(rest < 0 ? rest + divisor : rest, y_exponent);
}

template <class T> T fmod(T x, T y) {
    unsigned quotient;
    return __hipc_copy_sign(divide_exactly(__hipc_absolute(x), __hipc_absolute(y), quotient), x);
}

template <class T> T remquo(T x, T y, int* low_bits) {
    unsigned quotient;
    T rest = divide_exactly(__hipc_absolute(x), __hipc_absolute(y), quotient);
    T shortfall = __hipc_add_rounded(__hipc_absolute(y), -rest);
    bool up = rest > shortfall || (rest == shortfall && quotient % 2);
    int magnitude = (quotient + up) % 8;
    *low_bits = (bits(x) ^ bits(y)) < 0 ? -magnitude : magnitude;
    return times_sign(up ? -shortfall : rest, x);
}

template <class T> T remainder(T x, T y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}

}  // namespace __hipc::math
