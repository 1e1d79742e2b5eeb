// Exponentials, logarithms, powers and the hyperbolic functions.
#pragma once

namespace __hipc::math {

// The hardware's instructions, with the subnormal numbers that they may flush scaled out of the way.
float hardware_exp2(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_exp2(x);
    else return __hipc_native_exp2(x < -126 ? x + 64 : x) * (x < -126 ? 0x1p-64f : 1.0f);
}

float hardware_log2(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_log2(x);
    else return __hipc_native_log2(x < 0x1p-126f ? x * 0x1p24f : x) - (x < 0x1p-126f ? 24.0f : 0.0f);
}

// 2^(x * (factor + factor_low)), with both factors positive so that infinities survive. Beyond the normal range, the
// hardware's result overflows or underflows by itself.
float hardware_power(float x, float factor, float factor_low) {
    if constexpr (__hipc_fast_math) {
        return __hipc_native_exp2(x * factor);
    } else {
        float octaves = __hipc_minimum(__hipc_maximum(__hipc_round_even(x * factor), -126), 127);
        float rest = __hipc_fma(x, factor_low, __hipc_fma(x, factor, -octaves));
        return __hipc_multiply_rounded(__hipc_native_exp2(rest), __builtin_bit_cast(float, (int(octaves) + 127) << 23));
    }
}

// The number 2^octaves * (1 + head + tail).
template <class T> struct Exponential {
    int octaves;
    T head, tail;

    // The number times factor * 2^shift.
    T times(T factor, int shift) const { return scale(__hipc_fma(factor, head + tail, factor), octaves + shift); }
    T value() const { return times(1, 0); }
    Pair<T> mantissa() const { return ordered_sum(T(1), head) + tail; }
};

template <class T> Exponential<T> exponential(Pair<T> x) {
    T limit = sizeof(T) == 4 ? 128 : 1024;  // far beyond overflow and underflow
    if (__hipc_absolute(x.high) > limit) x = {__hipc_copy_sign(limit, x.high), 0};
    T octaves = __hipc_round_even(x.high * log2_e<T>);
    Pair<T> rest = ordered_sum(__hipc_fma(octaves, -ln_2<T>, x.high), __hipc_fma(octaves, -ln_2_low<T>, x.low));
    return {int(octaves), rest.high, __hipc_fma(rest.high * rest.high, exp_polynomial(rest.high), rest.low)};
}

float exp(float x) { return hardware_power(x, log2_e<float>, log2_e_low<float>); }
float exp2(float x) { return hardware_exp2(x); }
float exp10(float x) { return hardware_power(x, log2_10<float>, log2_10_low<float>); }
double exp(double x) { return exponential(Pair<double>{x, 0}).value(); }
double exp2(double x) { return exponential(Pair<double>{ln_2<double>, ln_2_low<double>} * x).value(); }
double exp10(double x) { return exponential(Pair<double>{ln_10<double>, ln_10_low<double>} * x).value(); }

template <class T> T expm1(T x) {
    Exponential<T> e = exponential(Pair<T>{x, 0});
    Pair<T> sum = ordered_sum(1 - power_of_two<T>(clamp(-e.octaves, -64, 64)), e.head);
    return x == 0 ? x : x < T(-40) ? -1 : scale(sum.high + (sum.low + e.tail), e.octaves);
}

// log(1 + t) for 1 + t within half an octave of 1, as a leading term and the rest.
Pair<float> log_near_one(float t) { return {t, t * t * log_polynomial(t)}; }

Pair<double> log_near_one(double t) {
    // It is 2 atanh(u / 2) for u = 2t / (2 + t), and 2t - u (2 + t) tells what the division lost.
    double inverse = 1 / (2 + t), u = __hipc_multiply_rounded(2 * t, inverse), square = u * u;
    double lost = __hipc_fma(-u, t, 2 * (t - u)) * inverse;
    return {u, __hipc_fma(u * square, atanh_polynomial(square), lost)};
}

// The logarithm of x to any base, given what it is if x is positive and finite.
template <class T> T log_or_limit(T x, T usual) {
    return x == 0 ? -infinity<T> : x < 0 ? not_a_number<T> : x < infinity<T> ? usual : x;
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

template <class T> T log(T x) {
    if constexpr (sizeof(T) == 4 && __hipc_fast_math) return hardware_log2(x) * ln_2<T>;
    else return accurate_log(x);
}

// AMD's instruction is good to an ULP everywhere. NVIDIA's bounds only the absolute error near 1.
template <class T> T log2(T x) {
    if constexpr (sizeof(T) == 4 && (__hipc_fast_math || __hipc_amd)) return hardware_log2(x);
    else return log_to_base<T>(x, {1, 0}, {log2_e<T>, log2_e_low<T>});
}

template <class T> T log10(T x) {
    if constexpr (sizeof(T) == 4 && __hipc_fast_math) return hardware_log2(x) * log10_2<T>;
    else return log_to_base<T>(x, {log10_2<T>, log10_2_low<T>}, {log10_e<T>, log10_e_low<T>});
}

template <class T> T log1p(T x) {
    int octaves;
    Pair<T> sum = exact_sum(T(1), x);
    T mantissa = split(sum.high, root_half<T>, octaves);
    Pair<T> part = log_near_one(octaves == 0 ? x : mantissa - 1);
    if (octaves != 0) part.low += sum.low * reciprocal(sum.high);
    return __hipc_absolute(x) < 1 / huge<T> ? x : log_or_limit(sum.high, add_octaves(octaves, part));
}

// The logarithm of a finite |x|, with about as many bits to spare as an exponent has.
template <class T> Pair<T> long_log(T x) {
    int octaves;
    T t = split(x, root_half<T>, octaves) - 1;
    Pair<T> u = Pair<T>{2 * t, 0} / ordered_sum(T(2), t), square = u * u;
    Pair<T> series = ordered_sum(twelfth<T>, square.value() * long_atanh_polynomial(square.value()));
    series.low += twelfth_low<T>;
    return Pair<T>{ln_2<T>, ln_2_low<T>} * T(octaves) + (u + u * square * series);
}

template <class T> T accurate_pow(T x, T y) {
    T base = __hipc_absolute(x), result = exponential(long_log(x) * y).value();
    if (base == 0 || base == infinity<T>) result = (base == 0) == (y < 0) ? infinity<T> : 0;
    if (base == 1) result = 1;
    if (__hipc_truncate(y) != y) {
        if (x < 0 && base < infinity<T>) result = not_a_number<T>;
    } else if (__hipc_truncate(y / 2) != y / 2) {
        result = __hipc_copy_sign(result, x);
    }
    return x == 1 || y == 0 ? 1 : x != x || y != y ? not_a_number<T> : result;
}

template <class T> T pow(T x, T y) {
    if (__hipc_is_constant(y) && y == 2) return x * x;
    if constexpr (sizeof(T) == 4 && __hipc_fast_math) return hardware_exp2(y * hardware_log2(x));
    else return accurate_pow(x, y);
}

// A float cannot hold every int, and rounding one may change the result's sign. Its last bits count apart.
template <class T> T pown(T x, int n) {
    int last = sizeof(T) == 4 && (n > 1 << 24 || n < -(1 << 24)) ? n % 128 : 0;
    if (__hipc_is_constant(n) && n == 2) return x * x;
    T result = accurate_pow(x, T(n - last));
    return last ? result * accurate_pow(x, T(last)) : result;
}

// (e^x + sign * e^-x) / 2, for x >= 0.
template <class T> T half_sum_of_exponentials(T x, T sign) {
    Exponential<T> e = exponential(Pair<T>{x, 0});
    Pair<T> rising = e.mantissa();
    Pair<T> falling = Pair<T>{sign * power_of_two<T>(-2 * __hipc_minimum(e.octaves, 32)), 0} / rising;
    return scale((rising + falling).high, e.octaves - 1);
}

template <class T> T cosh(T x) { return half_sum_of_exponentials(__hipc_absolute(x), T(1)); }

template <class T> T sinh(T x) {
    T size = __hipc_absolute(x);
    return size < tiny<T> ? x : __hipc_copy_sign(half_sum_of_exponentials(size, T(-1)), x);
}

float tanh(float x) {
    float size = __hipc_absolute(x), square = x * x;
    float near = __hipc_fma(size * square, tanh_polynomial(square), size);
    float far = __hipc_fma(__hipc_native_reciprocal(__hipc_native_exp2(size * (2 * log2_e<float>)) + 1), -2, 1);
    return __hipc_copy_sign(size < 0.875f ? near : far, x);
}

double tanh(double x) {
    Exponential<double> e = exponential(Pair<double>{2 * __hipc_absolute(x), 0});
    Pair<double> mantissa = e.mantissa();
    double one = power_of_two<double>(-__hipc_minimum(e.octaves, 64));
    return __hipc_absolute(x) < tiny<double> ? x : __hipc_copy_sign(((mantissa + -one) / (mantissa + one)).value(), x);
}

// For a huge x, both are log(2x), whose argument might overflow.
template <class T> T asinh(T x) {
    T size = __hipc_absolute(x);
    T excess = size > huge<T> ? size : __hipc_fma(size, size / (1 + __hipc_sqrt(__hipc_fma(x, x, 1))), size);
    return __hipc_copy_sign(log1p(excess) + (size > huge<T> ? ln_2<T> : 0), x);
}

template <class T> T acosh(T x) {
    T t = __hipc_add_rounded(x, -1), excess = x > huge<T> ? x : t + __hipc_sqrt(__hipc_fma(t, t, 2 * t));
    return x < 1 ? not_a_number<T> : log1p(excess) + (x > huge<T> ? ln_2<T> : 0);
}

template <class T> T atanh(T x) {
    T size = __hipc_absolute(x), excess = __hipc_fma(2 * size, size / (1 - size), 2 * size);
    return size > 1 ? not_a_number<T> : __hipc_copy_sign(log1p(excess) / 2, x);
}

}  // namespace __hipc::math
