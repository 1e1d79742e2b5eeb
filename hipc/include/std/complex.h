// <complex>, for `std`, `cuda::std` and `thrust`. They are three types, since the last two are aligned to their size.
#pragma once

// The functions that the three share. Z is a complex type, and T the type of its parts.
namespace __hipc::complex {

template <class T> constexpr T infinity = __builtin_inf();

template <class Z> constexpr Z times_i(const Z &z) { return Z(-z.imag(), z.real()); }
template <class Z> constexpr Z over_i(const Z &z) { return Z(z.imag(), -z.real()); }

// Smith's method, which never squares an operand and so does not overflow on the way.
template <class Z, class T> constexpr Z quotient(T a, T b, T c, T d) {
    if constexpr (std::is_integral_v<T>) {
        return Z((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d));
    } else {
        const T zero = T(0);
        if (c == zero && d == zero) return Z(a / c, b / c);
        if ((c < zero ? -c : c) < (d < zero ? -d : d)) {
            T ratio = c / d, scale = c * ratio + d;
            return Z((a * ratio + b) / scale, (b * ratio - a) / scale);
        }
        T ratio = d / c, scale = d * ratio + c;
        return Z((b * ratio + a) / scale, (b - a * ratio) / scale);
    }
}

#define COMPLEX_ALGORITHM template <class Z, class T = typename Z::value_type> Z

COMPLEX_ALGORITHM proj(const Z &z) {
    bool is_infinite = std::isinf(z.real()) || std::isinf(z.imag());
    return is_infinite ? Z(infinity<T>, std::copysign(T(0), z.imag())) : z;
}

COMPLEX_ALGORITHM sqrt(const Z &z) {
    T x = z.real(), y = z.imag();
    if (std::isinf(y)) return Z(infinity<T>, y);
    if (x == 0 && y == 0) return Z(0, y);
    // Scaling by a power of four keeps the sum below from overflowing or vanishing.
    T scale = std::fabs(x) + std::fabs(y) > 1 ? T(0.25) : T(0x1p60);
    T larger = std::sqrt((std::hypot(x * scale, y * scale) + std::fabs(x * scale)) / 2) / std::sqrt(scale);
    T smaller = std::fabs(y) / (2 * larger);
    return x >= 0 ? Z(larger, std::copysign(smaller, y)) : Z(smaller, std::copysign(larger, y));
}

COMPLEX_ALGORITHM exp(const Z &z) {
    T size = std::exp(z.real()), angle = z.imag();
    return angle == 0 ? Z(size, angle) : Z(size * std::cos(angle), size * std::sin(angle));
}

COMPLEX_ALGORITHM log(const Z &z) {
    T x = std::fabs(z.real()), y = std::fabs(z.imag()), size = std::hypot(x, y);
    T larger = std::fmax(x, y), smaller = std::fmin(x, y), angle = std::atan2(z.imag(), z.real());
    // Near the unit circle, the size has lost the digits that its logarithm needs.
    T excess = (larger - 1) * (larger + 1) + smaller * smaller;
    if (size > T(0.7) && size < T(1.5)) return Z(std::log1p(excess) / 2, angle);
    return Z(std::log(size), angle);
}
COMPLEX_ALGORITHM log10(const Z &z) { return complex::log(z) * math::log10_e<T>; }

COMPLEX_ALGORITHM pow(const Z &base, const Z &exponent) {
    if (exponent == Z(0)) return Z(1);
    if (base == Z(0) && exponent.real() > 0) return Z(0);
    return complex::exp(exponent * complex::log(base));
}

COMPLEX_ALGORITHM sinh(const Z &z) {
    if (z.imag() == 0) return Z(std::sinh(z.real()), z.imag());
    return Z(std::sinh(z.real()) * std::cos(z.imag()), std::cosh(z.real()) * std::sin(z.imag()));
}
COMPLEX_ALGORITHM cosh(const Z &z) {
    if (z.imag() == 0) return Z(std::cosh(z.real()), z.imag() * std::copysign(T(1), z.real()));
    return Z(std::cosh(z.real()) * std::cos(z.imag()), std::sinh(z.real()) * std::sin(z.imag()));
}
COMPLEX_ALGORITHM tanh(const Z &z) {
    T x = z.real(), sine = std::sin(z.imag()), cosine = std::cos(z.imag());
    if (std::fabs(x) > 22) return Z(std::copysign(T(1), x), 4 * sine * cosine * std::exp(-2 * std::fabs(x)));
    T growth = std::sinh(x), scale = growth * growth + cosine * cosine;
    return Z(growth * std::cosh(x) / scale, sine * cosine / scale);
}
COMPLEX_ALGORITHM sin(const Z &z) { return over_i(complex::sinh(times_i(z))); }
COMPLEX_ALGORITHM cos(const Z &z) { return complex::cosh(times_i(z)); }
COMPLEX_ALGORITHM tan(const Z &z) { return over_i(complex::tanh(times_i(z))); }

// The inverses follow Kahan's formulas, in which the sign of a zero picks the side of a branch cut.
COMPLEX_ALGORITHM asin(const Z &z) {
    Z a = complex::sqrt(Z(1 - z.real(), -z.imag())), b = complex::sqrt(Z(1 + z.real(), z.imag()));
    return Z(std::atan2(z.real(), a.real() * b.real() - a.imag() * b.imag()),
             std::asinh(a.real() * b.imag() - a.imag() * b.real()));
}
COMPLEX_ALGORITHM acos(const Z &z) {
    Z a = complex::sqrt(Z(1 - z.real(), -z.imag())), b = complex::sqrt(Z(1 + z.real(), z.imag()));
    return Z(2 * std::atan2(a.real(), b.real()), std::asinh(b.real() * a.imag() - b.imag() * a.real()));
}
COMPLEX_ALGORITHM acosh(const Z &z) {
    Z angle = complex::acos(z);
    return Z(std::fabs(angle.imag()), std::copysign(angle.real(), z.imag()));
}
COMPLEX_ALGORITHM atanh(const Z &z) {
    T x = std::fabs(z.real()), y = z.imag(), distance = std::hypot(1 - x, y);
    return Z(std::copysign(std::log1p(4 * (x / distance) / distance) / 4, z.real()),
             std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}
COMPLEX_ALGORITHM asinh(const Z &z) { return over_i(complex::asin(times_i(z))); }
COMPLEX_ALGORITHM atan(const Z &z) { return over_i(complex::atanh(times_i(z))); }

// The type of a real number's parts, and that of a power's.
template <class T>
using part_of_real = std::enable_if_t<std::is_arithmetic_v<T>, std::conditional_t<std::is_integral_v<T>, double, T>>;
template <class T, class U> using part_of_power = decltype(part_of_real<T>() + part_of_real<U>());

}  // namespace __hipc::complex

// What the namespace's operators make of parts of two types.
#define COMPLEX_OF(T, U) typename complex<T>::template __mixed<U>

#define COMPLEX_OPERATOR(op)                                                                                       \
    template <class T, class U> constexpr COMPLEX_OF(T, U) operator op(const complex<T> &a, const complex<U> &b) { \
        return COMPLEX_OF(T, U)(a) op##= COMPLEX_OF(T, U)(b);                                                      \
    }                                                                                                              \
    template <class T, class U> constexpr COMPLEX_OF(T, U) operator op(const complex<T> &a, const U &b) {          \
        return COMPLEX_OF(T, U)(a) op##= b;                                                                        \
    }
#define COMPLEX_REAL_FIRST(op, ...)                                                                       \
    template <class T, class U> constexpr COMPLEX_OF(U, T) operator op(const T &a, const complex<U> &b) { \
        return __VA_ARGS__;                                                                               \
    }
#define COMPLEX_COMPARISON(op)                                             \
    template <class T, class U, class = COMPLEX_OF(T, U)>                  \
    constexpr bool operator op(const complex<T> &a, const complex<U> &b) { \
        return (a.real() == b.real() && a.imag() == b.imag()) op true;     \
    }                                                                      \
    template <class T, class U, class = COMPLEX_OF(T, U)>                  \
    constexpr bool operator op(const complex<T> &a, const U &b) {          \
        return a op complex<U>(b);                                         \
    }                                                                      \
    template <class T, class U, class = COMPLEX_OF(U, T)>                  \
    constexpr bool operator op(const T &a, const complex<U> &b) {          \
        return b op complex<T>(a);                                         \
    }
#define COMPLEX_FUNCTION(name)                                                                   \
    template <class T> complex<T> name(const complex<T> &z) { return __hipc::complex::name(z); }
#define COMPLEX_POWER(Base, Exponent)                                                            \
    template <class T, class U>                                                                  \
    complex<__hipc::complex::part_of_power<T, U>> pow(const Base &base, const Exponent &power) { \
        using Z = complex<__hipc::complex::part_of_power<T, U>>;                                 \
        return __hipc::complex::pow(Z(base), Z(power));                                          \
    }

#define COMPLEX_MEMBERS                                                                                       \
    using value_type = T;                                                                                     \
    T __real, __imag;                                                                                         \
    constexpr complex(const T &real, const T &imag = T()) : __real(real), __imag(imag) {}                     \
    constexpr T real() const { return __real; }                                                               \
    constexpr T imag() const { return __imag; }                                                               \
    constexpr void real(T value) { __real = value; }                                                          \
    constexpr void imag(T value) { __imag = value; }                                                          \
    constexpr complex &operator=(const T &x) { return *this = complex(x); }                                   \
    constexpr complex &operator+=(const T &x) { return *this = complex(__real + x, __imag); }                 \
    constexpr complex &operator-=(const T &x) { return *this = complex(__real - x, __imag); }                 \
    constexpr complex &operator*=(const T &x) { return *this = complex(__real * x, __imag * x); }             \
    constexpr complex &operator/=(const T &x) { return *this = complex(__real / x, __imag / x); }             \
    template <class U> constexpr complex &operator=(const complex<U> &z) {                                    \
        return *this = complex(z.__real, z.__imag);                                                           \
    }                                                                                                         \
    template <class U> constexpr complex &operator+=(const complex<U> &z) {                                   \
        return *this = complex(__real + z.__real, __imag + z.__imag);                                         \
    }                                                                                                         \
    template <class U> constexpr complex &operator-=(const complex<U> &z) {                                   \
        return *this = complex(__real - z.__real, __imag - z.__imag);                                         \
    }                                                                                                         \
    template <class U> constexpr complex &operator*=(const complex<U> &z) {                                   \
        return *this = complex(__real * z.__real - __imag * z.__imag, __real * z.__imag + __imag * z.__real); \
    }                                                                                                         \
    template <class U> constexpr complex &operator/=(const complex<U> &z) {                                   \
        return *this = __hipc::complex::quotient<complex, T>(__real, __imag, z.__real, z.__imag);             \
    }

// The standard converts between precisions unasked only where nothing is lost.
#define COMPLEX_STANDARD_MEMBERS                                                            \
    template <class U> using __mixed = ::std::enable_if_t<__is_same(T, U), complex>;        \
    constexpr complex() : __real(), __imag() {}                                             \
    template <class U, ::std::enable_if_t<(sizeof(U) <= sizeof(T)), int> = 0>               \
    constexpr complex(const complex<U> &z) : __real(z.__real), __imag(z.__imag) {}          \
    template <class U, ::std::enable_if_t<(sizeof(U) > sizeof(T)), long> = 0>               \
    explicit constexpr complex(const complex<U> &z) : __real(z.__real), __imag(z.__imag) {}

#define COMPLEX_STD_CONVERSIONS                                                                              \
    template <class U> constexpr complex(const ::std::complex<U> &z) : __real(z.__real), __imag(z.__imag) {} \
    constexpr operator ::std::complex<T>() const { return ::std::complex<T>(__real, __imag); }

#define COMPLEX_FREE_FUNCTIONS                                                                                     \
    COMPLEX_OPERATOR(+) COMPLEX_OPERATOR(-) COMPLEX_OPERATOR(*) COMPLEX_OPERATOR(/)                                \
    COMPLEX_REAL_FIRST(+, b + a)                                                                                   \
    COMPLEX_REAL_FIRST(-, -b + a)                                                                                  \
    COMPLEX_REAL_FIRST(*, b * a)                                                                                   \
    COMPLEX_REAL_FIRST(/, COMPLEX_OF(U, T)(a) / b)                                                                 \
    COMPLEX_COMPARISON(==) COMPLEX_COMPARISON(!=)                                                                  \
    template <class T> constexpr complex<T> operator+(const complex<T> &z) { return z; }                           \
    template <class T> constexpr complex<T> operator-(const complex<T> &z) { return {-z.real(), -z.imag()}; }      \
    template <class T> constexpr T real(const complex<T> &z) { return z.real(); }                                  \
    template <class T> constexpr T imag(const complex<T> &z) { return z.imag(); }                                  \
    template <class T> constexpr T norm(const complex<T> &z) { return z.real() * z.real() + z.imag() * z.imag(); } \
    template <class T> constexpr complex<T> conj(const complex<T> &z) { return {z.real(), -z.imag()}; }            \
    template <class T> T abs(const complex<T> &z) { return ::std::hypot(z.real(), z.imag()); }                     \
    template <class T> T arg(const complex<T> &z) { return ::std::atan2(z.imag(), z.real()); }                     \
    template <class T, class U = T> COMPLEX_OF(T, U) polar(const T &size, const U &angle = U()) {                  \
        decltype(size * angle) radians = angle;                                                                    \
        return COMPLEX_OF(T, U)(size * ::std::cos(radians), size * ::std::sin(radians));                           \
    }                                                                                                              \
    COMPLEX_POWER(complex<T>, complex<U>) COMPLEX_POWER(complex<T>, U) COMPLEX_POWER(T, complex<U>)                \
    COMPLEX_FUNCTION(proj) COMPLEX_ELEMENTARY(COMPLEX_FUNCTION)

#define COMPLEX_ELEMENTARY(each)                                                                              \
    each(sqrt) each(exp) each(log) each(log10) each(sin) each(cos) each(tan) each(sinh) each(cosh) each(tanh) \
    each(asin) each(acos) each(atan) each(asinh) each(acosh) each(atanh)

// A real number counts as a complex one.
#define COMPLEX_FUNCTIONS_OF_REALS                                                                                   \
    template <class T> constexpr __hipc::complex::part_of_real<T> real(T x) { return x; }                            \
    template <class T> constexpr __hipc::complex::part_of_real<T> imag(T) { return 0; }                              \
    template <class T> constexpr __hipc::complex::part_of_real<T> norm(T x) { return real(x) * real(x); }            \
    template <class T> __hipc::complex::part_of_real<T> arg(T x) { return ::std::atan2(imag(x), real(x)); }          \
    template <class T> constexpr complex<__hipc::complex::part_of_real<T>> conj(T x) { return {real(x), -imag(x)}; }

namespace std {

template <class T> struct complex {
    COMPLEX_MEMBERS
    COMPLEX_STANDARD_MEMBERS
};
COMPLEX_FREE_FUNCTIONS
COMPLEX_FUNCTIONS_OF_REALS

// libstdc++ multiplies out an `int` power, so that a small one is exact.
template <class T> complex<T> pow(const complex<T> &base, int power) {
    complex<T> result(1), square = base;
    for (unsigned rest = power < 0 ? -unsigned(power) : power; rest; rest /= 2, square *= square)
        if (rest % 2) result *= square;
    return power < 0 ? T(1) / result : result;
}

}  // namespace std

namespace cuda::std {

template <class T> struct alignas(2 * sizeof(T)) complex {
    COMPLEX_MEMBERS
    COMPLEX_STANDARD_MEMBERS
    COMPLEX_STD_CONVERSIONS
};
COMPLEX_FREE_FUNCTIONS
COMPLEX_FUNCTIONS_OF_REALS

// The overloads above would hide those for real numbers.
#define COMPLEX_KEEP_REAL(name) using ::std::name;
COMPLEX_ELEMENTARY(COMPLEX_KEEP_REAL)
COMPLEX_KEEP_REAL(abs)
COMPLEX_KEEP_REAL(pow)

}  // namespace cuda::std

namespace thrust {

// Thrust's converts between precisions freely, and is trivial to construct, so that it can be `__shared__`.
template <class T> struct alignas(2 * sizeof(T)) complex {
    COMPLEX_MEMBERS
    COMPLEX_STD_CONVERSIONS
    complex() = default;
    template <class U> constexpr complex(const complex<U> &z) : __real(z.__real), __imag(z.__imag) {}
    template <class U>
    using __mixed = complex<typename std::enable_if_t<std::is_arithmetic_v<U>, std::common_type<T, U>>::type>;
};
COMPLEX_FREE_FUNCTIONS

}  // namespace thrust
