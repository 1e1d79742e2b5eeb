// <complex>. A result that is rounded is compared to five digits.
#include "see.h"

#include <complex>

#define SEE_BOTH(...) SEE_REAL((__VA_ARGS__).real()), SEE_REAL((__VA_ARGS__).imag())
#define SEE_NEAR(...) see_near(out, __LINE__, __VA_ARGS__)
template <class T> __device__ __noinline__ void see_near(long long *&out, int line, std::complex<T> z) {
    SEE(line); SEE(std::llround(z.real() * 1e5)); SEE(std::llround(z.imag() * 1e5));
}

__global__ void test(long long *out, int one) {
    using Z = std::complex<double>;
    std::complex<float> f(one, 2), zero; Z a(3 * one, -4), b = f, real = 2.5;
    SEE(sizeof f); SEE(alignof(Z)); SEE_BOTH(zero); SEE_BOTH(real); SEE_BOTH(std::complex<float>(a));
    SEE_BOTH(a + b); SEE_BOTH(a - b); SEE_BOTH(a * b); SEE_BOTH(a / b); SEE_BOTH(-a); SEE_BOTH(+a);
    SEE_BOTH(a + 2.0); SEE_BOTH(2.0 + a); SEE_BOTH(a - 2.0); SEE_BOTH(2.0 - a); SEE_BOTH(a * 2.0); SEE_BOTH(2.0 * a);
    SEE_BOTH(a / 2.0); SEE_BOTH(5.0 / b); SEE_BOTH(a * 0x1p900 / (b * 0x1p900)); SEE_BOTH(a / Z());
    SEE(a == b); SEE(a != b); SEE(real == 2.5); SEE(3.0 != a); SEE((std::is_convertible_v<Z, std::complex<float>>));
    f *= f; f += 1; f -= a; f /= 2; f.real(f.imag() + f.real()); SEE_BOTH(f); f = a; SEE_BOTH(f); f = 7; SEE_BOTH(f);
    f = {1, 3}; SEE_BOTH(f); SEE_BOTH(std::complex<int>(7, 9) / std::complex<int>(2, one));
    SEE_REAL(std::abs(a)); SEE_REAL(norm(a)); SEE_BOTH(conj(a)); SEE_REAL(std::real(a)); SEE_REAL(std::imag(a));
    SEE_TYPE(std::real(1), double); SEE_REAL(std::norm(3.0f)); SEE_REAL(std::imag(2)); SEE_REAL(std::arg(-1.0));
    SEE_BOTH(std::pow(a, 3)); SEE_BOTH(std::pow(Z(1, one), -2)); SEE_TYPE(std::pow(f, 2.0), Z); SEE_BOTH(std::proj(a / Z()));
    SEE_BOTH(std::sqrt(Z(-4, 0.0))); SEE_BOTH(std::sqrt(Z(-4, -0.0))); SEE_BOTH(std::sqrt(a * 0x1p1020));
    SEE_BOTH(std::sqrt(a * 0x1p-1070)); SEE_BOTH(std::exp(Z(1000, 0)));
    constexpr Z square = Z(1, 2) * Z(1, 2); static_assert(square.real() == -3);

    const Z points[] = {a, b, {-0.3, 0.2}, {-2, 0.0}, {-2, -0.0}, {0.0, 3}, {-0.0, -3}, {0.5, 0}, {0.6, -0.8}};
    for (Z z : points) {
        SEE_NEAR(std::sqrt(z)); SEE_NEAR(std::exp(z)); SEE_NEAR(std::log(z)); SEE_NEAR(std::log10(z));
        SEE_NEAR(std::sin(z)); SEE_NEAR(std::cos(z)); SEE_NEAR(std::tan(z));
        SEE_NEAR(std::sinh(z)); SEE_NEAR(std::cosh(z)); SEE_NEAR(std::tanh(z)); SEE_NEAR(std::tanh(z * 300.0));
        SEE_NEAR(std::asin(z)); SEE_NEAR(std::acos(z)); SEE_NEAR(std::atan(z));
        SEE_NEAR(std::asinh(z)); SEE_NEAR(std::acosh(z)); SEE_NEAR(std::atanh(z));
        SEE_NEAR(std::pow(z, b)); SEE_NEAR(std::pow(z, 1.5)); SEE_NEAR(std::pow(2.0, z));
        SEE_NEAR(std::polar(2.0, std::arg(z)));
    }
}
