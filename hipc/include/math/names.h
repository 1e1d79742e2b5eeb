// The public names of the math functions, one row for each.
//
// A row for `sin` gives `sinf`, `sin` for float and double, and AMD's `__ocml_sin_f32`, `_f64` and `_f16`. If the
// function is standard, it also gives `std::sin`, `std::sinf`, `__builtin_sin` and `__builtin_sinf`.
#pragma once

namespace __hipc::math {

// The result of a call with integer or mixed arguments. Other types are left to their own overloads and conversions.
template <class T> constexpr bool promotes = !__is_class(T) && !__is_enum(T) && !__is_same(T, _Float16);
template <bool arithmetic, class Result> struct IfArithmetic {};
template <class Result> struct IfArithmetic<true, Result> { using type = Result; };
template <class Result, class X, class Y = X, class Z = X>
using Promoted = typename IfArithmetic<promotes<X> && promotes<Y> && promotes<Z>, Result>::type;

}  // namespace __hipc::math

// The shapes of signatures. Each declares `name` for the type T, and has a `_PROMOTING` twin for other arguments.
#define MATH_UNARY(T, name) T name(T x)
#define MATH_BINARY(T, name) T name(T x, T y)
#define MATH_TERNARY(T, name) T name(T x, T y, T z)
#define MATH_QUATERNARY(T, name) T name(T x, T y, T z, T w)
#define MATH_TO_BOOL(T, name) bool name(T x)
#define MATH_TO_INT(T, name) int name(T x)
#define MATH_TO_LONG(T, name) long name(T x)
#define MATH_TO_LONG_LONG(T, name) long long name(T x)
#define MATH_RELATION(T, name) bool name(T x, T y)
#define MATH_WITH_INT(T, name) T name(T x, int n)
#define MATH_WITH_LONG(T, name) T name(T x, long n)
#define MATH_WITH_DOUBLE(T, name) T name(T x, double y)
#define MATH_WITH_ORDER(T, name) T name(int n, T x)
#define MATH_INT_OUT(T, name) T name(T x, int* out)
#define MATH_FLOAT_OUT(T, name) T name(T x, T* out)
#define MATH_BINARY_INT_OUT(T, name) T name(T x, T y, int* out)
#define MATH_TWO_OUT(T, name) void name(T x, T* sine, T* cosine)
#define MATH_VECTOR(T, name) T name(int n, const T* coordinates)

#define MATH_PROMOTE_ONE(Result, name, parameters, ...) \
    template <class X> __hipc::math::Promoted<Result, X> name parameters { return ::name(__VA_ARGS__); }
#define MATH_PROMOTE_TWO(Result, name, parameters, ...) \
    template <class X, class Y> __hipc::math::Promoted<Result, X, Y> name parameters { return ::name(__VA_ARGS__); }
#define MATH_UNARY_PROMOTING(name) MATH_PROMOTE_ONE(double, name, (X x), double(x))
#define MATH_BINARY_PROMOTING(name) MATH_PROMOTE_TWO(double, name, (X x, Y y), double(x), double(y))
#define MATH_TERNARY_PROMOTING(name)                                                                   \
    template <class X, class Y, class Z> __hipc::math::Promoted<double, X, Y, Z> name(X x, Y y, Z z) { \
        return ::name(double(x), double(y), double(z));                                                \
    }
#define MATH_TO_BOOL_PROMOTING(name) MATH_PROMOTE_ONE(bool, name, (X x), double(x))
#define MATH_TO_INT_PROMOTING(name) MATH_PROMOTE_ONE(int, name, (X x), double(x))
#define MATH_TO_LONG_PROMOTING(name) MATH_PROMOTE_ONE(long, name, (X x), double(x))
#define MATH_TO_LONG_LONG_PROMOTING(name) MATH_PROMOTE_ONE(long long, name, (X x), double(x))
#define MATH_RELATION_PROMOTING(name) MATH_PROMOTE_TWO(bool, name, (X x, Y y), double(x), double(y))
#define MATH_WITH_INT_PROMOTING(name) MATH_PROMOTE_ONE(double, name, (X x, int n), double(x), n)
#define MATH_WITH_LONG_PROMOTING(name) MATH_PROMOTE_ONE(double, name, (X x, long n), double(x), n)
#define MATH_WITH_DOUBLE_PROMOTING(name) MATH_PROMOTE_ONE(double, name, (X x, double y), double(x), y)
#define MATH_INT_OUT_PROMOTING(name) MATH_PROMOTE_ONE(double, name, (X x, int* out), double(x), out)
#define MATH_BINARY_INT_OUT_PROMOTING(name) \
    MATH_PROMOTE_TWO(double, name, (X x, Y y, int* out), double(x), double(y), out)
#define MATH_FLOAT_OUT_PROMOTING(name)  // the pointer picks the overload

#define MATH_OVERLOADS(specifier, shape, name, ...)       \
    specifier shape(float, name) { return __VA_ARGS__; }  \
    specifier shape(double, name) { return __VA_ARGS__; } \
    shape##_PROMOTING(name)

#define MATH_SUFFIXED(specifier, shape, name, ...)          \
    specifier shape(float, name##f) { return __VA_ARGS__; } \
    specifier shape(double, name) { return __VA_ARGS__; }

#define MATH_OVERLOADED(shape, name, ...)      \
    shape(float, name) { return __VA_ARGS__; } \
    MATH_SUFFIXED(, shape, name, __VA_ARGS__)

// HIP does not overload CUDA's additions, so there `rsqrt(1.0f)` is a double.
#ifdef __HIP__
#define MATH_ADDITION(shape, name, ...) MATH_SUFFIXED(, shape, name, __VA_ARGS__)
#else
#define MATH_ADDITION MATH_OVERLOADED
#endif

#define MATH_STANDARD(specifier, shape, name, ...)                 \
    specifier shape(float, name##f) { return __VA_ARGS__; }        \
    MATH_OVERLOADS(specifier, shape, name, __VA_ARGS__)            \
    MATH_SUFFIXED(specifier, shape, __builtin_##name, __VA_ARGS__) \
    namespace std {                                                \
    using ::name;                                                  \
    using ::name##f;                                               \
    }

#define MATH_OCML(shape, name, ...)                           \
    shape(float, __ocml_##name##_f32) { return __VA_ARGS__; } \
    shape(double, __ocml_##name##_f64) { return __VA_ARGS__; }

// Half precision goes through float.
#define MATH_UNARY_HALF(name) _Float16 __ocml_##name##_f16(_Float16 x) { return __ocml_##name##_f32(x); }
#define MATH_BINARY_HALF(name) \
    _Float16 __ocml_##name##_f16(_Float16 x, _Float16 y) { return __ocml_##name##_f32(x, y); }

#define MATH_C99_AS(specifier, shape, name, ...) \
    MATH_STANDARD(specifier, shape, name, __VA_ARGS__) MATH_OCML(shape, name, __VA_ARGS__) shape##_HALF(name)
#define MATH_C99_UNARY(name) MATH_C99_AS(, MATH_UNARY, name, __hipc::math::name(x))
#define MATH_C99_BINARY(name) MATH_C99_AS(, MATH_BINARY, name, __hipc::math::name(x, y))
#define MATH_CUDA_AS(shape, name, ...) \
    MATH_ADDITION(shape, name, __VA_ARGS__) MATH_OCML(shape, name, __VA_ARGS__) shape##_HALF(name)
#define MATH_CUDA_UNARY(name) MATH_CUDA_AS(MATH_UNARY, name, __hipc::math::name(x))

MATH_C99_AS(constexpr, MATH_UNARY, fabs, __hipc_absolute(x))
MATH_C99_AS(constexpr, MATH_BINARY, fmin, __hipc_minimum(x, y))
MATH_C99_AS(constexpr, MATH_BINARY, fmax, __hipc_maximum(x, y))
MATH_C99_AS(constexpr, MATH_BINARY, copysign, __hipc_copy_sign(x, y))
MATH_C99_AS(, MATH_UNARY, floor, __hipc_floor(x))
MATH_C99_AS(, MATH_UNARY, ceil, __hipc_ceil(x))
MATH_C99_AS(, MATH_UNARY, trunc, __hipc_truncate(x))
MATH_C99_AS(, MATH_UNARY, rint, __hipc_round_even(x))
MATH_C99_AS(, MATH_UNARY, nearbyint, __hipc_round_even(x))
MATH_C99_AS(, MATH_UNARY, sqrt, __hipc_sqrt(x))
MATH_C99_AS(, MATH_BINARY, fdim, x <= y ? 0 : __hipc_add_rounded(x, -y))
MATH_C99_AS(, MATH_BINARY, hypot, __hipc::math::length_of<false>(x, y))
MATH_C99_UNARY(round)
MATH_C99_UNARY(logb)
MATH_C99_UNARY(cbrt)
MATH_C99_UNARY(exp)
MATH_C99_UNARY(exp2)
MATH_C99_UNARY(expm1)
MATH_C99_UNARY(log)
MATH_C99_UNARY(log2)
MATH_C99_UNARY(log10)
MATH_C99_UNARY(log1p)
MATH_C99_UNARY(sin)
MATH_C99_UNARY(cos)
MATH_C99_UNARY(tan)
MATH_C99_UNARY(asin)
MATH_C99_UNARY(acos)
MATH_C99_UNARY(atan)
MATH_C99_UNARY(sinh)
MATH_C99_UNARY(cosh)
MATH_C99_UNARY(tanh)
MATH_C99_UNARY(asinh)
MATH_C99_UNARY(acosh)
MATH_C99_UNARY(atanh)
MATH_C99_UNARY(erf)
MATH_C99_UNARY(erfc)
MATH_C99_UNARY(lgamma)
MATH_C99_UNARY(tgamma)
MATH_C99_BINARY(pow)
MATH_C99_BINARY(atan2)
MATH_C99_BINARY(fmod)
MATH_C99_BINARY(remainder)

MATH_STANDARD(, MATH_TERNARY, fma, __hipc_fma(x, y, z))
MATH_STANDARD(, MATH_BINARY, nextafter, __hipc::math::nextafter(x, y))
MATH_STANDARD(, MATH_WITH_DOUBLE, nexttoward, __hipc::math::nextafter(x, y))
MATH_STANDARD(, MATH_WITH_INT, ldexp, __hipc::math::ldexp(x, n))
MATH_STANDARD(, MATH_WITH_INT, scalbn, __hipc::math::ldexp(x, n))
MATH_STANDARD(, MATH_WITH_LONG, scalbln, __hipc::math::scalbln(x, n))
MATH_STANDARD(, MATH_INT_OUT, frexp, __hipc::math::frexp(x, out))
MATH_STANDARD(, MATH_FLOAT_OUT, modf, __hipc::math::modf(x, out))
MATH_STANDARD(, MATH_BINARY_INT_OUT, remquo, __hipc::math::remquo(x, y, out))
MATH_STANDARD(, MATH_TO_INT, ilogb, __hipc::math::ilogb(x))
MATH_STANDARD(, MATH_TO_LONG, lrint, __hipc_round_even(x))
MATH_STANDARD(, MATH_TO_LONG, lround, __hipc::math::round(x))
MATH_STANDARD(, MATH_TO_LONG_LONG, llrint, __hipc_round_even(x))
MATH_STANDARD(, MATH_TO_LONG_LONG, llround, __hipc::math::round(x))
MATH_OCML(MATH_TERNARY, fma, __hipc_fma(x, y, z))
MATH_OCML(MATH_BINARY, nextafter, __hipc::math::nextafter(x, y))
MATH_OCML(MATH_WITH_INT, ldexp, __hipc::math::ldexp(x, n))
MATH_OCML(MATH_WITH_INT, scalbn, __hipc::math::ldexp(x, n))
MATH_OCML(MATH_WITH_INT, pown, __hipc::math::pown(x, n))
MATH_OCML(MATH_TO_INT, ilogb, __hipc::math::ilogb(x))
_Float16 __ocml_fma_f16(_Float16 x, _Float16 y, _Float16 z) { return __hipc_fma(x, y, z); }

MATH_CUDA_UNARY(rsqrt)
MATH_CUDA_UNARY(rcbrt)
MATH_CUDA_UNARY(exp10)
MATH_CUDA_UNARY(sinpi)
MATH_CUDA_UNARY(cospi)
MATH_CUDA_UNARY(erfinv)
MATH_CUDA_UNARY(erfcinv)
MATH_CUDA_UNARY(erfcx)
MATH_CUDA_AS(MATH_UNARY, j0, __hipc::math::bessel(__hipc::math::bessel_j, 0, x))
MATH_CUDA_AS(MATH_UNARY, j1, __hipc::math::bessel(__hipc::math::bessel_j, 1, x))
MATH_CUDA_AS(MATH_UNARY, y0, __hipc::math::bessel(__hipc::math::bessel_y, 0, x))
MATH_CUDA_AS(MATH_UNARY, y1, __hipc::math::bessel(__hipc::math::bessel_y, 1, x))
MATH_ADDITION(MATH_UNARY, cyl_bessel_i0, __hipc::math::bessel(__hipc::math::bessel_i, 0, x))
MATH_ADDITION(MATH_UNARY, cyl_bessel_i1, __hipc::math::bessel(__hipc::math::bessel_i, 1, x))
MATH_ADDITION(MATH_WITH_ORDER, jn, __hipc::math::jn(n, x))
MATH_ADDITION(MATH_WITH_ORDER, yn, __hipc::math::yn(n, x))
MATH_ADDITION(MATH_UNARY, normcdf, __hipc::math::normcdf(x))
MATH_ADDITION(MATH_UNARY, normcdfinv, __hipc::math::normcdfinv(x))
MATH_OVERLOADED(MATH_TWO_OUT, sincos, __hipc::math::sincos(x, sine, cosine))
MATH_OVERLOADED(MATH_TWO_OUT, sincospi, __hipc::math::sincospi(x, sine, cosine))
MATH_SUFFIXED(, MATH_WITH_INT, powi, __hipc::math::pown(x, n))
MATH_SUFFIXED(, MATH_BINARY, rhypot, __hipc::math::length_of<true>(x, y))
MATH_SUFFIXED(, MATH_TERNARY, norm3d, __hipc::math::length_of<false>(x, y, z))
MATH_SUFFIXED(, MATH_TERNARY, rnorm3d, __hipc::math::length_of<true>(x, y, z))
MATH_SUFFIXED(, MATH_QUATERNARY, norm4d, __hipc::math::length_of<false>(x, y, z, w))
MATH_SUFFIXED(, MATH_QUATERNARY, rnorm4d, __hipc::math::length_of<true>(x, y, z, w))
MATH_SUFFIXED(, MATH_VECTOR, norm, __hipc::math::length<false>(n, coordinates))
MATH_SUFFIXED(, MATH_VECTOR, rnorm, __hipc::math::length<true>(n, coordinates))
MATH_OCML(MATH_BINARY, rhypot, __hipc::math::length_of<true>(x, y))
MATH_BINARY_HALF(rhypot)
MATH_OCML(MATH_UNARY, i0, __hipc::math::bessel(__hipc::math::bessel_i, 0, x))
MATH_OCML(MATH_UNARY, i1, __hipc::math::bessel(__hipc::math::bessel_i, 1, x))
MATH_OCML(MATH_UNARY, ncdf, __hipc::math::normcdf(x))
MATH_OCML(MATH_UNARY, ncdfinv, __hipc::math::normcdfinv(x))

// CUDA follows <cmath>, where an integer exponent makes the result a double. HIP keeps the base's type.
// The rest are each vendor's own overloads.
#ifdef __HIP__
float pow(float x, int n) { return __hipc::math::pown(x, n); }
double pow(double x, int n) { return __hipc::math::pown(x, n); }
_Float16 pow(_Float16 x, int n) { return __hipc::math::pown(float(x), n); }
_Float16 fma(_Float16 x, _Float16 y, _Float16 z) { return __hipc_fma(x, y, z); }
#else
constexpr double copysign(double x, float y) { return __hipc_copy_sign(x, double(y)); }
constexpr double copysign(float x, double y) { return __hipc_copy_sign(double(x), y); }
#endif

// What C has as type-generic macros. GCC's spellings return an int.
#define MATH_TO_BOOL_BUILTIN(name, ...)                             \
    constexpr int __builtin_##name(float x) { return __VA_ARGS__; } \
    constexpr int __builtin_##name(double x) { return __VA_ARGS__; }
#define MATH_RELATION_BUILTIN(name, ...) constexpr int __builtin_##name(double x, double y) { return __VA_ARGS__; }
#define MATH_GENERIC(shape, name, ...)                  \
    MATH_OVERLOADS(constexpr, shape, name, __VA_ARGS__) \
    shape##_BUILTIN(name, __VA_ARGS__)                  \
    namespace std {                                     \
    using ::name;                                       \
    }

// A class of numbers, also by the vendors' names for C.
#ifdef __HIP__
#define MATH_TO_TRUTH MATH_TO_BOOL
#else
#define MATH_TO_TRUTH MATH_TO_INT
#endif
#define MATH_CLASS(name, c_name, ...)                            \
    MATH_GENERIC(MATH_TO_BOOL, name, __VA_ARGS__)                \
    MATH_SUFFIXED(, MATH_TO_TRUTH, c_name, __VA_ARGS__)          \
    MATH_OCML(MATH_TO_INT, name, __VA_ARGS__)                    \
    int __ocml_##name##_f16(_Float16 x) { return c_name##f(x); } \
    constexpr int __builtin_##name(_Float16 x) { return name(float(x)); }

MATH_CLASS(isnan, __isnan, x != x)
MATH_CLASS(isinf, __isinf, __hipc_absolute(x) == __hipc::math::infinity<float>)
MATH_CLASS(isfinite, __finite, __hipc::math::isfinite(x))
MATH_CLASS(signbit, __signbit, __hipc::math::bits(x) < 0)
MATH_GENERIC(MATH_TO_BOOL, isnormal, __hipc::math::isnormal(x))
constexpr int __builtin_isnormal(_Float16 x) { return isfinite(float(x)) && __hipc_absolute(float(x)) >= 0x1p-14f; }
MATH_GENERIC(MATH_RELATION, isgreater, x > y)
MATH_GENERIC(MATH_RELATION, isgreaterequal, x >= y)
MATH_GENERIC(MATH_RELATION, isless, x < y)
MATH_GENERIC(MATH_RELATION, islessequal, x <= y)
MATH_GENERIC(MATH_RELATION, islessgreater, x < y || x > y)
MATH_GENERIC(MATH_RELATION, isunordered, x != x || y != y)
MATH_OVERLOADS(constexpr, MATH_TO_INT, fpclassify, __hipc::math::fpclassify(x))

// The tag of a NaN is ignored.
constexpr float nanf(const char*) { return __hipc::math::not_a_number<float>; }
constexpr double nan(const char*) { return __hipc::math::not_a_number<double>; }
constexpr float __builtin_nanf(const char*) { return __hipc::math::not_a_number<float>; }
constexpr double __builtin_nan(const char*) { return __hipc::math::not_a_number<double>; }
constexpr float __builtin_inff() { return __hipc::math::infinity<float>; }
constexpr double __builtin_inf() { return __hipc::math::infinity<double>; }
constexpr float __builtin_huge_valf() { return __hipc::math::infinity<float>; }
constexpr double __builtin_huge_val() { return __hipc::math::infinity<double>; }

using float_t = float;
using double_t = double;

namespace std {
using ::double_t;
using ::float_t;
using ::fpclassify;
using ::nan;
using ::nanf;
}  // namespace std
