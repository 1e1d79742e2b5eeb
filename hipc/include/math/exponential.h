// Exponentials, logarithms, powers and the hyperbolic functions.
#pragma once

namespace __hipc::math {

float nvidia_exp2(float) asm("llvm.nvvm.ex2.approx.f32");
float nvidia_log2(float) asm("llvm.nvvm.lg2.approx.f");

// The hardware's instructions, with the subnormal numbers that they may flush scaled out of the way.
float hardware_exp2(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_exp2(x);
    else if constexpr (__hipc_nvidia) return nvidia_exp2(x);
    else return __hipc_native_exp2(x + (x < -126 ? 64.0f : 0.0f)) * (x < -126 ? 0x1p-64f : 1.0f);
}

// factor * log2(x).
float hardware_log2(float x, float factor = 1) {
    if constexpr (__hipc_fast_math) {
        return __hipc_native_log2(x) * factor;
    } else if constexpr (__hipc_nvidia) {
        return nvidia_log2(x) * factor;
    } else {
        bool subnormal = x < 0x1p-126f;
        return __hipc_fma(__hipc_native_log2(x * (subnormal ? 0x1p32f : 1.0f)), factor, subnormal ? -32 * factor : 0);
    }
}

// 2^(x * (factor + factor_low) + shift), with both factors positive so that infinities survive. Beyond the normal
// range, the hardware's result overflows or underflows by itself.
float hardware_power(float x, float factor, float factor_low, int shift = 0) {
    // As in `nearest_whole`, a sum with a large number holds an integer in its low bits: here, a biased exponent.
    float large = 0x1.8p23f, origin = large + (127 + shift);
    float sum = clamp(__hipc_fma(x, factor, origin), large + 1, large + 254);
    float rest = __hipc_fma(x, factor_low, __hipc_fma(x, factor, origin - sum));
    return __hipc_multiply_rounded(__hipc_native_exp2(rest), __builtin_bit_cast(float, top_word(sum) << 23));
}

// The number 2^octaves * e^(high + low), where |high + low| is at most log(2) / 2.
template <class T> struct Exponential {
    int octaves;
    T high, low;

    T mantissa() const {
        T rest = high + low;
        return __hipc_fma(rest, __hipc_fma(rest, exp_polynomial(rest), 1), 1);
    }
    T value(int shift = 0) const { return scale(mantissa(), octaves + shift); }
    T times(T factor, int shift) const { return scale(factor * mantissa(), octaves + shift); }
};

template <class T> Exponential<T> moderate_exponential(Pair<T> x) {
    Whole<T> octaves = nearest_whole(x.high, log2_e<T>);
    T high = __hipc_fma(octaves.value, -ln_2<T>, x.high);
    return {octaves.integer, high, __hipc_fma(octaves.value, -ln_2_low<T>, x.low)};
}

template <class T> Exponential<T> exponential(Pair<T> x) {
    T limit = sizeof(T) == 4 ? 128 : 1024;  // far beyond overflow and underflow
    if (__hipc_absolute(x.high) > limit) x = {__hipc_copy_sign(limit, x.high), -T(0)};
    return moderate_exponential(x);
}

// LLVM drops the addition of -0, but not that of 0.
template <class T> Exponential<T> exponential(T x) { return exponential(Pair<T>{x, -T(0)}); }

float exp(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_exp2(x * log2_e<float>);
    else return hardware_power(x, log2_e<float>, log2_e_low<float>);
}

float exp10(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_exp2(x * log2_10<float>);
    else return hardware_power(x, log2_10<float>, log2_10_low<float>);
}

float exp2(float x) { return hardware_exp2(x); }
double exp(double x) { return exponential(x).value(); }
double exp2(double x) { return exponential(Pair<double>{ln_2<double>, ln_2_low<double>} * x).value(); }
double exp10(double x) { return exponential(Pair<double>{ln_10<double>, ln_10_low<double>} * x).value(); }

// It is 2^octaves * (1 - 2^-octaves + high + tail), and the first three terms cancel without rounding.
template <class T> T expm1(T x) {
    T lowest = -40, highest = sizeof(T) == 4 ? 89 : 710;  // the results are -1 and infinity
    Exponential<T> e = moderate_exponential(Pair<T>{clamp(x, lowest, highest), -T(0)});
    T rest = e.high + e.low, tail = __hipc_fma(rest * rest, exp_polynomial(rest), e.low);
    T head = 1 - power_of_two<T>(-__hipc_minimum(e.octaves, 64)) + e.high;
    T result = scale(head + tail, e.octaves);
    return __hipc_absolute(x) > 0 ? result : x;
}

// log(1 + t) for 1 + t within half an octave of 1, as a leading term and the rest.
Pair<float> log_near_one(float t) { return {t, t * t * log_polynomial(t)}; }

// log(1 + t) is 2 atanh(u / 2) for u = 2t / (2 + t). What the division lost shows in 2t - u (2 + t).
template <class T> Pair<T> atanh_argument(T t) {
    T inverse = reciprocal(2 + t), u = __hipc_multiply_rounded(2 * t, inverse);
    return {u, __hipc_fma(-u, t, 2 * (t - u)) * inverse};
}

Pair<double> log_near_one(double t) {
    Pair<double> u = atanh_argument(t);
    double square = u.high * u.high;
    return {u.high, __hipc_fma(u.high * square, atanh_polynomial(square), u.low)};
}

// The logarithm of x to any base, given what it is if x is positive and finite.
float log_or_limit(float x, float usual) {
    return is_positive_and_finite(x) ? usual : __hipc_native_log2(normalised(x));
}

double log_or_limit(double x, double usual) {
    double limit = x > 0 ? infinity<double> : x == 0 ? -infinity<double> : not_a_number<double>;
    return is_positive_and_finite(x) ? usual : limit;
}

// The logarithm to the base in which 2 and e have the given ones.
template <class T> T log_to_base(T x, Pair<T> of_two, Pair<T> of_e) {
    int octaves;
    Pair<T> part = log_near_one(split(x, root_half<T>, octaves) - 1);
    T small = __hipc_fma(part.low, of_e.high, __hipc_fma(part.high, of_e.low, octaves * of_two.low));
    return log_or_limit(x, __hipc_fma(T(octaves), of_two.high, __hipc_fma(part.high, of_e.high, small)));
}

// octaves * log(2) + part.
template <class T> T add_octaves(int octaves, Pair<T> part) {
    return __hipc_fma(T(octaves), ln_2<T>, part.high + __hipc_fma(T(octaves), ln_2_low<T>, part.low));
}

template <class T> T accurate_log(T x) {
    int octaves;
    Pair<T> part = log_near_one(split(x, root_half<T>, octaves) - 1);
    return log_or_limit(x, add_octaves(octaves, part));
}

float amd_log(float) asm("llvm.log.f32");

// AMD's instruction is good to an ULP everywhere. NVIDIA's bounds only the absolute error near 1.
template <class T> T log(T x) {
    if constexpr (sizeof(T) == 4 && __hipc_amd) return __hipc_is_constant(x) ? amd_log(x) : hardware_log2(x, ln_2<T>);
    else if constexpr (sizeof(T) == 4 && __hipc_fast_math) return hardware_log2(x, ln_2<T>);
    else return accurate_log(x);
}

template <class T> T log2(T x) {
    if constexpr (sizeof(T) == 4 && (__hipc_fast_math || __hipc_amd)) return hardware_log2(x);
    else return log_to_base<T>(x, {1, 0}, {log2_e<T>, log2_e_low<T>});
}

template <class T> T log10(T x) {
    if constexpr (sizeof(T) == 4 && __hipc_fast_math) return hardware_log2(x, log10_2<T>);
    else return log_to_base<T>(x, {log10_2<T>, log10_2_low<T>}, {log10_e<T>, log10_e_low<T>});
}

// 1 + x is 2^octaves * (1 + t). With 1 + t between 3/4 and 3/2, t is exact until x is so large that 1 does not matter.
float log1p(float x) {
    float sum = __hipc_add_rounded(x, 1);
    int octaves = int(top_word(sum) - top_word(0.75f)) >> 23;
    float scaled = with_top_word(x, top_word(x) - (unsigned(octaves) << 23));
    float t = scaled + __hipc_fma(power_of_two<float>(2 - octaves), 0.25f, -1);  // 2^-octaves may be subnormal
    float usual = add_octaves(octaves, Pair<float>{t, t * t * log1p_polynomial(t)});
    return __hipc_copy_sign(x > -1 && x < infinity<float> ? usual : __hipc_native_log2(sum), x);
}

double log1p(double x) {
    int octaves;
    Pair<double> sum = exact_sum(1.0, x);
    double mantissa = split(sum.high, root_half<double>, octaves);
    Pair<double> part = log_near_one(octaves == 0 ? x : mantissa - 1);
    if (octaves != 0) part.low += sum.low * reciprocal(sum.high);
    return __hipc_absolute(x) < 1 / huge<double> ? x : log_or_limit(sum.high, add_octaves(octaves, part));
}

// The logarithm of a finite |x|, with about as many bits to spare as an exponent has.
template <class T> Pair<T> long_log(T x) {
    int octaves;
    Pair<T> u = atanh_argument(split(__hipc_absolute(x), root_half<T>, octaves) - 1);
    Pair<T> square = exact_product(u.high, u.high);

    // The mantissa's logarithm is u.high * (1 + excess) + low. A double's longer exponent needs a longer excess.
    T excess, low = u.low * __hipc_fma(square.high, __hipc_fma(square.high, 0.0625, 0.25), 1);
    if constexpr (sizeof(T) == 4) {
        excess = square.high * atanh_polynomial(square.high);
    } else {
        Pair<T> series = ordered_sum(twelfth<T>, square.high * long_atanh_polynomial(square.high));
        Pair<T> product = square * Pair<T>{series.high, series.low + twelfth_low<T>};
        excess = product.high;
        low = __hipc_fma(u.high, product.low, low);
    }

    // Each sum is followed by what its rounding lost.
    T high = __hipc_fma(u.high, excess, u.high);
    low += __hipc_fma(u.high, excess, u.high - high);
    T total = __hipc_fma(T(octaves), ln_2<T>, high);
    low += __hipc_fma(T(octaves), ln_2<T>, -total) + high;
    return {total, __hipc_fma(T(octaves), ln_2_low<T>, low)};
}

// x^y, given |x|^y for the case in which both are finite and x is not zero.
template <class T> T pow_or_limit(T x, T y, T result) {
    T base = __hipc_absolute(x);
    if (x > 0 && is_positive_and_finite(base) && isfinite(y)) return result;
    if (base == 0 || base == infinity<T>) result = (base == 0) == (y < 0) ? infinity<T> : 0;
    if (base == 1) result = 1;
    if (__hipc_truncate(y) != y) {
        if (x < 0 && base < infinity<T>) result = not_a_number<T>;
    } else if (__hipc_truncate(y / 2) != y / 2) {
        result = __hipc_copy_sign(result, x);
    }
    return x == 1 || y == 0 ? 1 : x != x || y != y ? not_a_number<T> : result;
}

template <class T> T accurate_pow(T x, T y) { return pow_or_limit(x, y, exponential(long_log(x) * y).value()); }

float hardware_pow(float x, float y) { return hardware_exp2(y * hardware_log2(x)); }

template <class T> T pow(T x, T y) {
    if (__hipc_is_constant(y) && y == 2) return x * x;
    if constexpr (sizeof(T) == 8 || !__hipc_fast_math) return accurate_pow(x, y);
    else if constexpr (cuda_fast_math) return hardware_pow(x, y);
    else return pow_or_limit(x, y, hardware_pow(__hipc_absolute(x), y));
}

// A float cannot hold every int, and rounding one may change the result's sign. Its last bits count apart.
template <class T> T pown(T x, int n) {
    int last = sizeof(T) == 4 && (n > 1 << 24 || n < -(1 << 24)) ? n % 128 : 0;
    if (__hipc_is_constant(n) && n == 2) return x * x;
    T result = accurate_pow(x, T(n - last));
    return last ? result * accurate_pow(x, T(last)) : result;
}

// (e^x + sign * e^-x) / 2, for x >= 0.
float half_sum_of_exponentials(float x, float sign) {
    float half = hardware_power(x, log2_e<float>, log2_e_low<float>, -1);
    return __hipc_fma(reciprocal(half), sign / 4, half);
}

double half_sum_of_exponentials(double x, double sign) {
    double half = exponential(x).value(-1);
    return x > 40 ? half : __hipc_fma(reciprocal(half), sign / 4, half);
}

template <class T> T cosh(T x) { return half_sum_of_exponentials(__hipc_absolute(x), T(1)); }

template <class T> T sinh_near_zero(T x) { return __hipc_fma(x * (x * x), sinh_polynomial(x * x), x); }
template <class T> T tanh_near_zero(T x) { return __hipc_fma(x * (x * x), tanh_polynomial(x * x), x); }
template <class T> T tanh_from_exponential(T of_twice) { return __hipc_fma(reciprocal(of_twice + 1), -2, 1); }

// A float's two cases are so short that computing both beats a branch.
float sinh(float x) {
    float size = __hipc_absolute(x), near = sinh_near_zero(size), far = half_sum_of_exponentials(size, -1);
    return __hipc_copy_sign(size < 1 ? near : far, x);
}

double sinh(double x) {
    double size = __hipc_absolute(x);
    return __hipc_copy_sign(size < 1 ? sinh_near_zero(size) : half_sum_of_exponentials(size, -1), x);
}

float accurate_tanh(float x) {
    float size = __hipc_absolute(x), near = tanh_near_zero(size);
    float far = tanh_from_exponential(__hipc_native_exp2(size * (2 * log2_e<float>)));
    return __hipc_copy_sign(size < 0.875f ? near : far, x);
}

double accurate_tanh(double x) {
    double size = __hipc_absolute(x);
    if (size > 20) return __hipc_copy_sign(1.0, x);
    return __hipc_copy_sign(size < 0.875 ? tanh_near_zero(size) : tanh_from_exponential(exp(2 * size)), x);
}

// NVIDIA's instruction is good to 11 bits. Other hardware has none.
float hardware_tanh(float x) {
    if constexpr (__hipc_nvidia && __hipc_generation >= 75) {
        asm("tanh.approx.f32 %0, %1;" : "=f"(x) : "f"(x));
        return x;
    } else {
        return accurate_tanh(x);
    }
}

template <class T> T tanh(T x) {
    if constexpr (sizeof(T) == 4 && __hipc_fast_math) return hardware_tanh(x);
    else return accurate_tanh(x);
}

// For a huge x, both are log(2x), whose argument might overflow.
template <class T> T asinh(T x) {
    T size = __hipc_absolute(x), ratio = size * reciprocal(1 + moderate_sqrt(__hipc_fma(x, x, 1)));
    T excess = size > huge<T> ? size : __hipc_fma(size, ratio, size);
    return __hipc_copy_sign(log1p(excess) + (size > huge<T> ? ln_2<T> : 0), x);
}

template <class T> T acosh(T x) {
    T t = __hipc_add_rounded(x, -1), excess = x > huge<T> ? x : t + moderate_sqrt(__hipc_fma(t, t, 2 * t));
    return x < 1 ? not_a_number<T> : log1p(excess) + (x > huge<T> ? ln_2<T> : 0);
}

template <class T> T atanh(T x) {
    T size = __hipc_absolute(x), excess = __hipc_fma(2 * size, size * reciprocal(1 - size), 2 * size);
    return __hipc_copy_sign(size < 1 ? log1p(excess) / 2 : size == 1 ? infinity<T> : not_a_number<T>, x);
}

}  // namespace __hipc::math
