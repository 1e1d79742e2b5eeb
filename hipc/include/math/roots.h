// Reciprocal square roots, cube roots and the lengths of vectors. Each refines an estimate from the hardware.
#pragma once

namespace __hipc::math {

float rsqrt(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_rsqrt(x);
    else return __hipc_native_rsqrt(x < 0x1p-126f ? x * 0x1p24f : x) * (x < 0x1p-126f ? 0x1p12f : 1.0f);
}

// Triples the good bits of an estimate of 1 / sqrt(x), by three terms of the series for (1 - error)^(-1/2).
template <class T> T refine_rsqrt(Pair<T> x, T estimate) {
    Pair<T> root = x * estimate;
    T error = __hipc_fma(-root.low, estimate, __hipc_fma(-root.high, estimate, 1));
    return __hipc_fma(estimate * error, __hipc_fma(error, 0.375, 0.5), estimate);
}

double amd_rsqrt(double) asm("llvm.amdgcn.rsq.f64");
double nvidia_rsqrt(double) asm("llvm.nvvm.rsqrt.approx.d");

double rsqrt(double x) {
    if constexpr (__hipc_amd) {
        double estimate = amd_rsqrt(x), refined = refine_rsqrt(Pair<double>{x, 0}, estimate);
        return refined == refined ? refined : estimate;
    } else if constexpr (__hipc_nvidia) {
        return nvidia_rsqrt(x);  // PTX refines this one itself
    } else {
        return 1 / __hipc_sqrt(x);
    }
}

// |x|^(-1/3) is nearly inverse * 2^-thirds, and |x| is mantissa * 8^thirds.
template <class T> struct CubeRoot {
    int thirds;
    T mantissa, inverse;
};

// A step of Newton's method towards x^(-1/3).
template <class T> T refine_rcbrt(T x, T estimate) {
    Pair<T> one = exact_product(estimate, estimate) * exact_product(x, estimate);
    return __hipc_fma(estimate * T(1.0 / 3), (1 - one.high) - one.low, estimate);
}

template <class T> CubeRoot<T> estimate_cube_root(T x) {
    int exponent;
    T mantissa = split(x, T(1), exponent);
    int thirds = exponent / 3;
    mantissa *= power_of_two<T>(exponent - 3 * thirds);
    T inverse = __hipc_native_exp2(__hipc_native_log2(float(mantissa)) * (-1.0f / 3));
    return {thirds, mantissa, sizeof(T) == 4 ? inverse : refine_rcbrt(mantissa, inverse)};
}

template <class T> T cbrt(T x) {
    CubeRoot<T> root = estimate_cube_root(x);
    T inverse_square = root.inverse * root.inverse, estimate = root.mantissa * inverse_square;
    Pair<T> cube = exact_product(estimate, estimate) * estimate;
    T result = __hipc_fma((root.mantissa - cube.high) - cube.low, inverse_square * T(1.0 / 3), estimate);
    return x == 0 || !isfinite(x) ? x : __hipc_copy_sign(result * power_of_two<T>(root.thirds), x);
}

template <class T> T rcbrt(T x) {
    CubeRoot<T> root = estimate_cube_root(x);
    T result = refine_rcbrt(root.mantissa, root.inverse) * power_of_two<T>(-root.thirds);
    return x != x ? x : __hipc_copy_sign(x == 0 ? infinity<T> : isfinite(x) ? result : 0, x);
}

// A vector's length, or its reciprocal. An infinite coordinate decides the result even beside a NaN.
template <bool inverse, class T> T length(int count, const T* coordinates) {
    T largest = 0;
    for (int i = 0; i < count; ++i) largest = __hipc_maximum(largest, __hipc_absolute(coordinates[i]));
    if (largest == infinity<T>) return inverse ? 0 : largest;
    int exponent;
    split(largest, T(1), exponent);
    Pair<T> sum = {0, 0};
    for (int i = 0; i < count; ++i) {
        T scaled = scale(coordinates[i], -exponent);
        if constexpr (inverse) sum = sum + exact_product(scaled, scaled);
        else sum.high = __hipc_fma(scaled, scaled, sum.high);
    }
    if constexpr (inverse) {
        T root = refine_rsqrt(sum, T(__hipc_native_rsqrt(float(sum.high))));
        return sum.high == 0 ? infinity<T> : scale(root, -exponent);
    } else {
        return scale(__hipc_sqrt(sum.high), exponent);
    }
}

template <bool inverse, class T, class... Rest> T length_of(T first, Rest... rest) {
    T coordinates[] = {first, rest...};
    return length<inverse>(1 + sizeof...(rest), coordinates);
}

}  // namespace __hipc::math
