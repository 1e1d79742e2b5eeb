// <limits>.
#pragma once

namespace __hipc {

// What holds of a type that is not a number, and what the numbers leave unchanged.
template <class T> struct no_limits {
    static constexpr bool is_specialized = false, is_signed = false, is_integer = false, is_exact = false;
    static constexpr bool has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr bool is_iec559 = false, is_bounded = false, is_modulo = false;
    static constexpr int digits = 0, digits10 = 0, max_digits10 = 0, radix = 0;
    static constexpr int min_exponent = 0, min_exponent10 = 0, max_exponent = 0, max_exponent10 = 0;
    static constexpr T min() { return T(); }
    static constexpr T max() { return T(); }
    static constexpr T lowest() { return T(); }
    static constexpr T epsilon() { return T(); }
    static constexpr T round_error() { return T(); }
    static constexpr T infinity() { return T(); }
    static constexpr T quiet_NaN() { return T(); }
    static constexpr T signaling_NaN() { return T(); }
    static constexpr T denorm_min() { return T(); }
};

// 643 / 2136 is log10(2), closely enough for every width here.
constexpr int decimal_digits(int bits) { return bits * 643 / 2136; }

template <class T> struct integer_limits : no_limits<T> {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_bounded = true;
    static constexpr bool is_signed = T(-1) < T(0), is_modulo = !is_signed && !__is_same(T, bool);
    static constexpr int digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed;
    static constexpr int digits10 = decimal_digits(digits), radix = 2;
    static constexpr T max() { return T(((T(1) << (digits - 1)) - 1) * 2 + 1); }
    static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
    static constexpr T lowest() { return min(); }
};

// An IEEE 754 layout with `Fraction` stored bits after the point.
template <class T, int Fraction> struct float_limits {
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
    static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
    static constexpr bool is_iec559 = Fraction != 7, is_bounded = true, is_modulo = false;
    static constexpr int digits = Fraction + 1, radix = 2;
    static constexpr int digits10 = decimal_digits(Fraction), max_digits10 = decimal_digits(digits) + 2;
    static constexpr int max_exponent = 1 << (8 * sizeof(T) - Fraction - 2), min_exponent = 3 - max_exponent;
    static constexpr int max_exponent10 = decimal_digits(max_exponent);
    static constexpr int min_exponent10 = decimal_digits(min_exponent - 1);
    static constexpr T min() { return encode(1, 0); }
    static constexpr T max() { return encode(2 * max_exponent - 1, -1); }
    static constexpr T lowest() { return encode(4 * max_exponent - 1, -1); }
    static constexpr T epsilon() { return encode(max_exponent - 1 - Fraction, 0); }
    static constexpr T round_error() { return encode(max_exponent - 2, 0); }
    static constexpr T infinity() { return encode(2 * max_exponent - 1, 0); }
    static constexpr T quiet_NaN() { return encode(2 * max_exponent - 1, 1L << (Fraction - 1)); }
    static constexpr T signaling_NaN() { return encode(2 * max_exponent - 1, 1L << (Fraction - 2)); }
    static constexpr T denorm_min() { return encode(0, 1); }

private:
    static constexpr T encode(unsigned long sign_and_exponent, long fraction) {
        return __builtin_bit_cast(T, unsigned_of_size<sizeof(T)>((sign_and_exponent << Fraction) + fraction));
    }
};

template <class T> struct limits : std::conditional_t<std::is_integral_v<T>, integer_limits<T>, no_limits<T>> {};
template <> struct limits<float> : float_limits<float, 23> {};
template <> struct limits<double> : float_limits<double, 52> {};
template <> struct limits<_Float16> : float_limits<_Float16, 10> {};
template <> struct limits<__half> : float_limits<__half, 10> {};
template <> struct limits<__nv_bfloat16> : float_limits<__nv_bfloat16, 7> {};

}  // namespace __hipc

namespace std {

// No type is specialised here, which leaves a program free to give its own limits for __half.
template <class T> struct numeric_limits : __hipc::limits<T> {};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <class T> struct numeric_limits<const volatile T> : numeric_limits<T> {};

}  // namespace std
