// The functions that CUDA adds to <math.h> for host code.
#pragma once

#include <math.h>

#define HIPC_EXTREMES(Result, Left, Right, least, greatest)                                  \
    static inline Result least(Left a, Right b) { return (Result)b < (Result)a ? b : a; }    \
    static inline Result greatest(Left a, Right b) { return (Result)a < (Result)b ? b : a; }
#define HIPC_INTEGER_EXTREMES(T)                                \
    HIPC_EXTREMES(T, T, T, min, max)                            \
    HIPC_EXTREMES(unsigned T, unsigned T, T, min, max)          \
    HIPC_EXTREMES(unsigned T, T, unsigned T, min, max)          \
    HIPC_EXTREMES(unsigned T, unsigned T, unsigned T, min, max)
#define HIPC_REAL_EXTREMES(Result, Left, Right)                      \
    static inline Result min(Left a, Right b) { return fmin(a, b); } \
    static inline Result max(Left a, Right b) { return fmax(a, b); }

HIPC_INTEGER_EXTREMES(int)
HIPC_INTEGER_EXTREMES(long)
HIPC_INTEGER_EXTREMES(long long)
HIPC_EXTREMES(unsigned, unsigned, unsigned, umin, umax)
HIPC_EXTREMES(long long, long long, long long, llmin, llmax)
HIPC_EXTREMES(unsigned long long, unsigned long long, unsigned long long, ullmin, ullmax)
HIPC_REAL_EXTREMES(float, float, float)
HIPC_REAL_EXTREMES(double, float, double)
HIPC_REAL_EXTREMES(double, double, float)
HIPC_REAL_EXTREMES(double, double, double)

// Each is computed in long double, and rounded once.
namespace __hipc {

constexpr long double pi = 3.141592653589793238462643383279502884L;
constexpr long double root_two = 1.414213562373095048801688724209698079L;

inline long double sine_of_half_turns(long double x) {
    long double reduced = remainderl(x, 2);
    if (fabsl(reduced) > 0.5L) reduced = copysignl(1, reduced) - reduced;
    return reduced == 0 ? copysignl(0, x) : sinl(pi * reduced);
}

inline long double cosine_of_half_turns(long double x) { return sinl(pi * (0.5L - fabsl(remainderl(x, 2)))); }

// Newton's method on log(erfc(x)), which is concave, so the steps close in on the root from above.
inline long double inverse_of_small_erfc(long double y) {
    if (y == 0) return HUGE_VALL;
    long double x = sqrtl(-logl(y));
    for (int step = 0; step < 12; ++step) x += logl(erfcl(x) / y) * erfcl(x) * expl(x * x) * sqrtl(pi) / 2;
    return x;
}

inline long double inverse_of_erf(long double y) {
    if (fabsl(y) > 0.5L) return copysignl(inverse_of_small_erfc(1 - fabsl(y)), y);
    long double x = y;
    for (int step = 0; step < 8; ++step) x -= (erfl(x) - y) * expl(x * x) * sqrtl(pi) / 2;
    return copysignl(x, y);
}

inline long double inverse_of_erfc(long double y) {
    return y < 0.5L ? inverse_of_small_erfc(y) : inverse_of_erf(1 - y);
}

// Far out, where erfc underflows, its asymptotic series is exact enough.
inline long double scaled_erfc(long double x) {
    if (!(x > 100)) return expl(x * x) * erfcl(x);
    long double t = 1 / (2 * x * x);
    return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / (x * sqrtl(pi));
}

}  // namespace __hipc

#define HIPC_OVERLOAD(name) \
    static inline float name(float x) { return name##f(x); }
#define HIPC_FUNCTION(name, ...)                                \
    static inline float name##f(float x) { return __VA_ARGS__; } \
    static inline double name(double x) { return __VA_ARGS__; }

// Later versions of the C library have some of them.
#if !__GLIBC_PREREQ(2, 41)
HIPC_FUNCTION(sinpi, __hipc::sine_of_half_turns(x))
HIPC_FUNCTION(cospi, __hipc::cosine_of_half_turns(x))
#endif
#if !__GLIBC_PREREQ(2, 42)
HIPC_FUNCTION(rsqrt, 1 / sqrtl(x))
#endif
HIPC_FUNCTION(rcbrt, 1 / cbrtl(x))
HIPC_FUNCTION(erfinv, __hipc::inverse_of_erf(x))
HIPC_FUNCTION(erfcinv, __hipc::inverse_of_erfc(x))
HIPC_FUNCTION(erfcx, __hipc::scaled_erfc(x))
HIPC_FUNCTION(normcdf, erfcl(-x / __hipc::root_two) / 2)
HIPC_FUNCTION(normcdfinv, -__hipc::root_two * __hipc::inverse_of_erfc(2.0L * x))

static inline void sincospi(double x, double *sine, double *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
static inline void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }
static inline void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
static inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

// As in device code, HIP does not overload them.
#ifndef __HIP__
HIPC_OVERLOAD(sinpi)
HIPC_OVERLOAD(cospi)
HIPC_OVERLOAD(rsqrt)
HIPC_OVERLOAD(rcbrt)
HIPC_OVERLOAD(exp10)
HIPC_OVERLOAD(erfinv)
HIPC_OVERLOAD(erfcinv)
HIPC_OVERLOAD(erfcx)
HIPC_OVERLOAD(normcdf)
HIPC_OVERLOAD(normcdfinv)
#endif
