// The circular functions and their inverses.
#pragma once

namespace __hipc::math {

// The angle quadrant * pi / 2 + rest, where |rest| is at most a little over pi / 4.
template <class T> struct Angle {
    int quadrant;
    T rest;
};

// Reduces a large, finite, positive x in fixed point, by Payne and Hanek's method: of all the bits of 2 / pi, only 192
// bear on the fraction of x * 2 / pi. The result is the rest's bits, with the quadrant in place of the exponent's first
// two, which are always 01. Returning an Angle would cost every caller a stack.
template <class T> __noinline__ unsigned long long reduce_large(T x) {
    using Word = unsigned long long;
    Word unit = bits(least_normal<T>), mantissa = bits(x) % unit + unit;
    unsigned first_bit = unsigned(bits(x) / unit) - bias<T> - precision<T> + 63;
    const Word* words = two_over_pi_words + first_bit / 64;
    Word top = __hipc_funnel_left(words[0], words[1], first_bit);
    Word middle = __hipc_funnel_left(words[1], words[2], first_bit);
    Word bottom = __hipc_funnel_left(words[2], words[3], first_bit);

    // The product modulo 4, with the point after the second of its 128 bits.
    Word low = mantissa * middle + __hipc_multiply_high(mantissa, bottom);
    Word high = mantissa * top + __hipc_multiply_high(mantissa, middle) + (low < mantissa * middle);
    Word quadrant = (high + (1ull << 61)) >> 62;
    bool negative = high >> 61 & 1;
    high = (negative ? ~high : high) & ((1ull << 61) - 1);
    int zeros = __hipc_leading_zeros(high | 1);
    Word fraction = __hipc_funnel_left(high, negative ? ~low : low, zeros);
    T rest = T(__hipc_multiply_high(fraction, quarter_pi_word)) * power_of_two<T>(-61 - zeros);
    return bits(negative ? -rest : rest) ^ (quadrant ^ 1) << (8 * sizeof(T) - 3);
}

// Reduces |x|.
template <class T> Angle<T> reduce(T x) {
    T size = __hipc_absolute(x);
    if (size > T(sizeof(T) == 4 ? 0x1p16 : 0x1p30) && size < infinity<T>) {
        unsigned long long packed = reduce_large(size), quadrant = packed >> (8 * sizeof(T) - 3) & 3;
        decltype(bits(x)) pattern = packed ^ (quadrant ^ 1) << (8 * sizeof(T) - 3);
        return {int(quadrant), __builtin_bit_cast(T, pattern)};
    }
    Whole<T> quadrant = nearest_whole(size, two_over_pi<T>);
    T rest = __hipc_fma(quadrant.value, -half_pi_low<T>, __hipc_fma(quadrant.value, -half_pi<T>, size));
    return {quadrant.integer, __hipc_fma(quadrant.value, -half_pi_lowest<T>, rest)};
}

// The sine of an angle, from its quadrant and the sine and cosine of its rest. One quadrant on, it is the cosine.
template <class T> T in_quadrant(unsigned quadrant, T sine, T cosine) {
    T result = quadrant & 1 ? cosine : sine;
    return quadrant & 2 ? -result : result;
}

template <class T> void accurate_sincos(T x, T* sine, T* cosine) {
    Angle<T> angle = reduce(x);
    T square = angle.rest * angle.rest;
    T odd = __hipc_fma(angle.rest * square, sin_polynomial(square), angle.rest);
    T even = __hipc_fma(square, cos_polynomial(square), 1);
    *sine = times_sign(in_quadrant(angle.quadrant, odd, even), x);
    *cosine = in_quadrant(angle.quadrant + 1u, odd, even);
}

template <class T> void sincos(T x, T* sine, T* cosine) {
    if constexpr (sizeof(T) == 4 && cuda_fast_math) *sine = __hipc_native_sin(x), *cosine = __hipc_native_cos(x);
    else accurate_sincos(x, sine, cosine);
}

template <class T> void sincospi(T x, T* sine, T* cosine) {
    T size = __hipc_absolute(x), turn = __hipc_fma(__hipc_floor(size / 2), -2, size);
    T quadrant = __hipc_round_even(2 * turn), rest = __hipc_fma(quadrant, -0.5, turn), square = rest * rest;
    T odd = __hipc_fma(rest, pi<T>, rest * __hipc_fma(square, sinpi_polynomial(square), pi_low<T>));
    T even = __hipc_fma(square, cospi_polynomial(square), 1);
    // Adding 0 turns -0 into 0: a zero of the sine has the sign of x, and one of the cosine is positive.
    *sine = times_sign(in_quadrant(int(quadrant), odd, even) + 0, x);
    *cosine = in_quadrant(int(quadrant) + 1, odd, even) + 0;
}

#define MATH_ONE_OF_TWO(name, both, which) \
    template <class T> T name(T x) {       \
        T sine, cosine;                    \
        both(x, &sine, &cosine);           \
        return which;                      \
    }
MATH_ONE_OF_TWO(sin, sincos, sine)
MATH_ONE_OF_TWO(cos, sincos, cosine)
MATH_ONE_OF_TWO(sinpi, sincospi, sine)
MATH_ONE_OF_TWO(cospi, sincospi, cosine)

float hardware_tan(float x) { return __hipc_native_sin(x) * __hipc_native_reciprocal(__hipc_native_cos(x)); }

template <class T> T tan(T x) {
    if constexpr (sizeof(T) == 4 && cuda_fast_math) {
        return hardware_tan(x);
    } else if constexpr (sizeof(T) == 4) {
        Angle<T> angle = reduce(x);
        T square = angle.rest * angle.rest;
        T tangent = __hipc_fma(angle.rest * square, tan_polynomial(square), angle.rest);
        return times_sign(angle.quadrant & 1 ? -reciprocal(tangent) : tangent, x);
    } else {
        Angle<T> angle = reduce(x);
        Pair<T> square = exact_product(angle.rest, angle.rest);
        Pair<T> tangent = square * angle.rest * tan_polynomial(square.high) + angle.rest;
        return times_sign(angle.quadrant & 1 ? (Pair<T>{-1, 0} / tangent).value() : tangent.high, x);
    }
}

// quadrants * pi / 2 + head + tail.
template <class T> T add_quadrants(T quadrants, T head, T tail) {
    return __hipc_fma(quadrants, half_pi<T>, head + __hipc_fma(quadrants, half_pi_low<T>, tail));
}

// quadrants * pi / 2 + asin(x). Beyond one half, asin(x) = pi / 2 - 2 asin(sqrt((1 - x) / 2)).
template <class T> T add_asin(T quadrants, T x) {
    bool steep = __hipc_absolute(x) > T(0.5);
    T square = steep ? __hipc_fma(__hipc_absolute(x), -0.5, 0.5) : x * x, sign = __hipc_copy_sign(T(1), x);
    T far = -2 * sign * moderate_sqrt(square), head = steep ? far : x;
    return add_quadrants(steep ? quadrants + sign : quadrants, head, head * square * asin_polynomial(square));
}

template <class T> T asin(T x) { return __hipc_copy_sign(add_asin(T(0), x), x); }
template <class T> T acos(T x) { return add_asin(T(1), -x); }

// quadrants * pi / 2 + atan(x), for |x| <= 1.
template <class T> T add_atan(T quadrants, T x) {
    T square = x * x;
    return add_quadrants(quadrants, x, x * square * atan_polynomial(square));
}

template <class T> T atan(T x) {
    T size = __hipc_absolute(x);
    bool steep = size > 1;
    if (sizeof(T) == 8 && size > 0x1p99) size = 0x1p99;  // a double's `reciprocal` cannot take infinity
    return __hipc_copy_sign(add_atan(T(steep ? 1 : 0), steep ? -reciprocal(size) : size), x);
}

template <class T> T atan2(T y, T x) {
    T rise = __hipc_absolute(y), run = __hipc_absolute(x);
    bool steep = rise > run, left = bits(x) < 0;
    T slope = (steep ? run : rise) / (steep ? rise : run);
    if (rise == run) slope = run == 0 ? 0 : 1;  // two zeros make no angle, and two infinities a diagonal
    return __hipc_copy_sign(add_atan(T(steep ? 1 : left ? 2 : 0), steep == left ? slope : -slope), y);
}

}  // namespace __hipc::math
