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

// Under fast math, nvcc takes sines, cosines, tangents and powers straight from the hardware. hipcc keeps the first
// three accurate, and gives a power its sign and its special values.
#ifdef __HIP__
constexpr bool cuda_fast_math = false;
#else
constexpr bool cuda_fast_math = __hipc_fast_math;
#endif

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

// The word that holds a number's sign and exponent. A GPU works on it in one instruction, and on a double in two.
unsigned top_word(float x) { return bits(x); }
unsigned top_word(double x) { return bits(x) >> 32; }
float with_top_word(float, unsigned word) { return __builtin_bit_cast(float, word); }
double with_top_word(double x, unsigned word) {
    return __builtin_bit_cast(double, (unsigned long long)word << 32 | unsigned(bits(x)));
}
template <class T> constexpr int exponent_shift = sizeof(T) == 4 ? 23 : 20;  // within the top word

// 2^n, which must be normal.
template <class T> T power_of_two(int n) { return with_top_word(T(0), (unsigned(n) + bias<T>) << exponent_shift<T>); }

template <class T> struct Whole {
    T value;
    int integer;
};

// The whole number nearest to x * factor, which must fit an int and be below huge / 4. Adding a large number rounds it
// and leaves it in the sum's low bits. NVIDIA's instructions that round and convert are several times slower.
template <class T> Whole<T> nearest_whole(T x, T factor) {
    constexpr T large = T(0.75) * huge<T>;
    T sum = __hipc_fma(x, factor, large);
    return {__hipc_add_rounded(sum, -large), int(unsigned(bits(sum)) - unsigned(bits(large)))};
}

double amd_reciprocal(double) asm("llvm.amdgcn.rcp.f64");
double nvidia_reciprocal(double) asm("llvm.nvvm.rcp.approx.ftz.d");

// Within an ULP or so, for x and 1 / x normal. LLVM does not evaluate the hardware's approximations, so here and
// elsewhere a constant takes the exact operation, which it does: `log(2.0)` and `acos(-1.0)` must cost nothing.
float reciprocal(float x) { return __hipc_is_constant(x) ? 1 / x : __hipc_native_reciprocal(x); }

double reciprocal(double x) {
    if (__hipc_is_constant(x)) return 1 / x;
    double estimate;  // good to 20 bits, which three terms of the series for 1 / (1 - error) triple
    if constexpr (__hipc_amd) estimate = amd_reciprocal(x);
    else if constexpr (__hipc_nvidia) estimate = nvidia_reciprocal(x);
    else return 1 / x;
    double error = __hipc_fma(-x, estimate, 1);
    return __hipc_fma(estimate, __hipc_fma(error, error, error), estimate);
}

float amd_ldexp(float, int) asm("llvm.ldexp.f32.i32");
double amd_ldexp(double, int) asm("llvm.ldexp.f64.i32");

// x * 2^n, for |n| up to twice the bias less four. It rounds once if x or the result is near 1.
template <class T> T scale(T x, int n) {
    if constexpr (__hipc_amd) return amd_ldexp(x, n);
    else return __hipc_multiply_rounded(x * power_of_two<T>(n >> 1), power_of_two<T>(n - (n >> 1)));
}

float amd_mantissa(float) asm("llvm.amdgcn.frexp.mant.f32");
double amd_mantissa(double) asm("llvm.amdgcn.frexp.mant.f64");
int amd_exponent(float) asm("llvm.amdgcn.frexp.exp.i32.f32");
int amd_exponent(double) asm("llvm.amdgcn.frexp.exp.i32.f64");

template <class T> T normalised(T x) { return x < least_normal<T> ? x * huge<T> : x; }

// AMD tests a number's class in one instruction. Elsewhere LLVM spells that out at length, and this takes two.
template <class T> bool is_positive_and_finite(T x) {
    if constexpr (__hipc_amd) return x > 0 && x < infinity<T>;
    else return top_word(normalised(x)) - 1 < top_word(infinity<T>) - 1;
}

// Splits a positive, finite x into m * 2^exponent, with m in [least, 2 * least). Only the top word of `least` need
// count, and it lies between 1/2 and 1.
template <class T> T split(T x, T least, int& exponent) {
    if constexpr (__hipc_amd) {
        T mantissa = amd_mantissa(x);
        int doublings = least > T(0.5) && mantissa < least ? 1 : 0;
        exponent = amd_exponent(x) - doublings;
        return amd_ldexp(mantissa, doublings);
    } else {
        T normal = normalised(x);
        int octaves = int(top_word(normal) - top_word(least)) >> exponent_shift<T>;
        exponent = octaves - (x < least_normal<T> ? precision<T> : 0);
        return with_top_word(normal, top_word(normal) - (unsigned(octaves) << exponent_shift<T>));
    }
}

template <class T> T frexp(T x, int* exponent) {
    *exponent = 0;
    if (x == 0 || !isfinite(x)) return x;
    return __hipc_copy_sign(split(__hipc_absolute(x), T(0.5), *exponent), x);
}

template <class T> T ldexp(T x, int n) {
    if constexpr (__hipc_amd) {
        return amd_ldexp(x, n);
    } else {
        if (-bias<T> < n && n <= bias<T>) return __hipc_multiply_rounded(x, power_of_two<T>(n));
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
