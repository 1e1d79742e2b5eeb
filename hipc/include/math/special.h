// The error function and its relatives, and the gamma function.
#pragma once

namespace __hipc::math {

// e^(x^2) erfc(x) for 0 <= x <= 1 / tiny. It falls like 1 / x, so (1 + 2x) times it is nearly flat.
template <class T> T positive_erfcx(T x) {
    T shifted = x + 3, divisor = __hipc_fma(x, 2, 1), both = reciprocal(shifted * divisor), inverse = shifted * both;
    T excess = erfcx_polynomial(__hipc_fma(2 * x, divisor * both, -1));
    T quotient = __hipc_fma(excess, inverse, inverse);
    return __hipc_fma(__hipc_fma(-quotient, 2 * x, 1 - quotient) + excess, inverse, quotient);
}

template <class T> T erfcx(T x) {
    // Beyond 1 / tiny it is 1 / (x sqrt(pi)). The scaling keeps the reciprocal normal.
    T size = __hipc_absolute(x), far = size < infinity<T> ? reciprocal(size / 8) * (1 / root_pi<T> / 8) : 0;
    T mirrored = size > 1 / tiny<T> ? far : positive_erfcx(size);
    return x < 0 ? exponential(exact_product(x, x)).value(1) - mirrored : mirrored;
}

// weight * erfc(root * x), where root is sqrt(weight). The exponent must be exact, so it does without the root.
template <class T> T weighted_erfc(T x, T weight, T root) {
    T size = __hipc_absolute(x) > 40 ? 40 : __hipc_absolute(x), square = __hipc_multiply_rounded(size, weight * size);
    T factor = weight * positive_erfcx(root * size);
    T tail = __hipc_fma(factor, __hipc_fma(size, -weight * size, square), factor) * exp(-square);
    return x < 0 ? 2 * weight - tail : tail;
}

template <class T> T erfc(T x) { return weighted_erfc<T>(x, 1, 1); }
template <class T> T normcdf(T x) { return weighted_erfc<T>(-x, 0.5, root_half<T>); }

template <class T> T erf(T x) {
    T size = __hipc_absolute(x);
    if (!(size > 1)) return __hipc_fma(x, erf_polynomial(x * x), x);
    T tail;
    if constexpr (sizeof(T) == 4) tail = __hipc_native_exp2(log_erfc_polynomial(__hipc_minimum(size, 4) - 1));
    else tail = erfc(size);
    return __hipc_copy_sign(1 - tail, x);
}

float rough_log(float x) { return hardware_log2(x, ln_2<float>); }
double rough_log(double x) { return accurate_log(x); }

// erfcinv(y) for y <= 1/4: an estimate, and a step of Halley's method.
template <class T> T erfcinv_of_tail(T y) {
    if (!(y > 0)) return y == 0 ? infinity<T> : not_a_number<T>;
    T root = moderate_sqrt(-rough_log(y)), x = root + erfcinv_polynomial(rough_log(root));
    int exponent;
    T mantissa = split(y, T(1), exponent);
    T step = (positive_erfcx(x) - exponential(exact_product(x, x)).times(mantissa, exponent)) * (root_pi<T> / 2);
    return __hipc_fma(step, reciprocal(1 - x * step), x);
}

// erfinv(x), given also 1 - |x|, of which the caller may know more digits than x holds.
float erfinv_with_tail(float x, float tail) {
    if (!(tail > 0x1.01p-8f)) return __hipc_copy_sign(erfcinv_of_tail(tail), x);
    float complement = tail < 0.5f ? tail * (2 - tail) : __hipc_fma(-x, x, 1);
    return __hipc_copy_sign(__hipc_fma(x, erfinv_of_log_polynomial(-__hipc_native_log2(complement)), x), x);
}

double erfinv_with_tail(double x, double tail) {
    return __hipc_copy_sign(tail < 0.25 ? erfcinv_of_tail(tail) : __hipc_fma(x, erfinv_polynomial(x * x), x), x);
}

template <class T> T erfinv(T x) { return erfinv_with_tail(x, 1 - __hipc_absolute(x)); }

template <class T> T erfcinv(T y) {
    return erfinv_with_tail(__hipc_add_rounded(-y, 1), y < 1 ? y : __hipc_add_rounded(-y, 2));
}

template <class T> T normcdfinv(T p) { return 0 - erfcinv(2 * p) * (2 * root_half<T>); }

template <class T> Pair<T> long_log(Pair<T> x) { return long_log(x.high) + x.low * reciprocal(x.high); }

// log |gamma(x)| for 1 / huge <= |x| <= huge, but not at a pole. Stirling's series holds from 8 on. Smaller arguments
// climb there by gamma(x + 1) = x gamma(x), or are reflected by gamma(x) gamma(-x) = -pi / (x sin(pi x)).
template <class T> Pair<T> long_lgamma(T x) {
    bool reflected = x < -8;
    Pair<T> z = {reflected ? -x : x, 0}, divisor = {1, 0};
    if (reflected) divisor = exact_product(x, sinpi(x));
#pragma unroll 1
    for (; z.high < 8; z = z + T(1)) divisor = divisor * z;
    T inverse = 1 / z.high;
    Pair<T> result = long_log(z) * (z + T(-0.5)) + -z + Pair<T>{ln_root_two_pi<T>, ln_root_two_pi_low<T>} +
                     inverse * stirling_polynomial(inverse * inverse);
    if (reflected) result = -result + Pair<T>{ln_pi<T>, ln_pi_low<T>};
    return result + -long_log(divisor);
}

template <class T> __noinline__ T lgamma(T x) {
    if (x <= 0 && x == __hipc_floor(x)) return infinity<T>;
    if (__hipc_absolute(x) < 1 / huge<T>) return -accurate_log(__hipc_absolute(x));
    if (!(x < huge<T>)) return x * (accurate_log(x) - 1);
    // At the two positive zeros, the terms of the general way would cancel.
    if (__hipc_absolute(x - 1) < T(0.125)) return __hipc_fma(x - 1, lgamma_near_one_polynomial(x - 1), 0);
    if (__hipc_absolute(x - 2) < T(0.125)) return (x - 2) * lgamma_near_two_polynomial(x - 2);
    return long_lgamma(x).high;
}

template <class T> __noinline__ T tgamma(T x) {
    if (__hipc_absolute(x) < 1 / huge<T>) return 1 / x;
    T whole = __hipc_floor(x);
    if (x < 0 && x == whole) return not_a_number<T>;
    if (!(x < huge<T>)) return x * infinity<T>;
    T size = exponential(long_lgamma(x)).value();
    return x < 0 && __hipc_floor(whole / 2) != whole / 2 ? -size : size;
}

}  // namespace __hipc::math
