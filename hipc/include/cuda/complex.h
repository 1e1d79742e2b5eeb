// cuComplex and hipComplex: a vector of two, real part first, and functions on it.
#pragma once

namespace __hipc {

// Dividing through by the divisor's larger part keeps the intermediate values in range.
template <class Complex> Complex complex_divide(Complex a, Complex b) {
    auto scale = __hipc_maximum(__hipc_absolute(b.x), __hipc_absolute(b.y));
    auto real = b.x / scale, imaginary = b.y / scale, x = a.x / scale, y = a.y / scale;
    auto norm = real * real + imaginary * imaginary;
    return {(x * real + y * imaginary) / norm, (y * real - x * imaginary) / norm};
}

}  // namespace __hipc

#define COMPLEX_PRECISION(vendor, Precision, T, f)                                                         \
    typedef T##2 vendor##Precision##Complex;                                                               \
    constexpr T##2 make_##vendor##Precision##Complex(T real, T imaginary) { return {real, imaginary}; }    \
    inline T vendor##Creal##f(T##2 a) { return a.x; }                                                      \
    inline T vendor##Cimag##f(T##2 a) { return a.y; }                                                      \
    inline T vendor##Cabs##f(T##2 a) { return hypot##f(a.x, a.y); }                                        \
    inline T##2 vendor##Conj##f(T##2 a) { return {a.x, -a.y}; }                                            \
    inline T##2 vendor##Cadd##f(T##2 a, T##2 b) { return {a.x + b.x, a.y + b.y}; }                         \
    inline T##2 vendor##Csub##f(T##2 a, T##2 b) { return {a.x - b.x, a.y - b.y}; }                         \
    inline T##2 vendor##Cmul##f(T##2 a, T##2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    inline T##2 vendor##Cdiv##f(T##2 a, T##2 b) { return __hipc::complex_divide(a, b); }                   \
    inline T##2 vendor##Cfma##f(T##2 a, T##2 b, T##2 c) {                                                  \
        return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x};                                 \
    }

#define COMPLEX_FUNCTIONS(vendor)                                                                      \
    COMPLEX_PRECISION(vendor, Float, float, f)                                                         \
    COMPLEX_PRECISION(vendor, Double, double, )                                                        \
    typedef float2 vendor##Complex;                                                                    \
    constexpr float2 make_##vendor##Complex(float real, float imaginary) { return {real, imaginary}; } \
    inline double2 vendor##ComplexFloatToDouble(float2 a) { return {a.x, a.y}; }                       \
    inline float2 vendor##ComplexDoubleToFloat(double2 a) { return {float(a.x), float(a.y)}; }

COMPLEX_FUNCTIONS(cu)
COMPLEX_FUNCTIONS(hip)

inline float hipCsqabsf(float2 a) { return a.x * a.x + a.y * a.y; }
inline double hipCsqabs(double2 a) { return a.x * a.x + a.y * a.y; }

// The FFT libraries' names, which turn up in the kernels written around them.
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef float2 cufftComplex;
typedef double2 cufftDoubleComplex;
typedef float hipfftReal;
typedef double hipfftDoubleReal;
typedef float2 hipfftComplex;
typedef double2 hipfftDoubleComplex;
