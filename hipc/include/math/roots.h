// Reciprocal square roots, cube roots and the lengths of vectors. Each refines an estimate from the hardware.
#pragma once

namespace __hipc::math {

float nvidia_rsqrt(float) asm("llvm.nvvm.rsqrt.approx.f");

float rsqrt(float x) {
    if constexpr (__hipc_fast_math) return __hipc_native_rsqrt(x);
    else if constexpr (__hipc_nvidia) return nvidia_rsqrt(x);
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

double nvidia_rough_rsqrt(double) asm("llvm.nvvm.rsqrt.approx.ftz.d");

// 1 / sqrt(x) to 20 bits or more, for a normal x.
float estimate_rsqrt(float x) { return __hipc_native_rsqrt(x); }

double estimate_rsqrt(double x) {
    if constexpr (__hipc_amd) return amd_rsqrt(x);
    else if constexpr (__hipc_nvidia) return nvidia_rough_rsqrt(x);
    else return 1 / __hipc_sqrt(x);
}

// A square root that is all but correctly rounded, for an x that is zero or far from both ends of the range.
template <class T> T moderate_sqrt(T x) {
    if (__hipc_is_constant(x)) return __hipc_sqrt(x);
    T inverse = estimate_rsqrt(x + least_normal<T>), root = x * inverse, half_inverse = inverse / 2;
    if constexpr (sizeof(T) == 8) root = __hipc_fma(__hipc_fma(-root, root, x), half_inverse, root);
    return __hipc_fma(__hipc_fma(-root, root, x), half_inverse, root);
}

// x is reduced * 8^thirds, and `inverse` is |reduced|^(-1/3) to well over half the precision.
template <class T> struct CubeRoot {
    int thirds;
    T reduced, inverse;
};

float estimate_rcbrt(float x) { return __hipc_native_exp2(__hipc_native_log2(__hipc_absolute(x)) * (-1.0f / 3)); }

// A small x is scaled up so that the error of a cube does not underflow.
CubeRoot<float> estimate_cube_root(float x) {
    bool small = __hipc_absolute(x) < 0x1p-60f;
    float reduced = small ? x * 0x1p72f : x;
    return {small ? -24 : 0, reduced, estimate_rcbrt(reduced)};
}

CubeRoot<double> estimate_cube_root(double x) {
    int exponent;
    split(__hipc_absolute(x), 0.5, exponent);
    int thirds = exponent / 3;
    double reduced = scale(x, -3 * thirds), inverse = estimate_rcbrt(float(reduced));
    double error = __hipc_fma(inverse * inverse, -__hipc_absolute(reduced) * inverse, 1);
    return {thirds, reduced, __hipc_fma(inverse * (1.0 / 3), error, inverse)};
}

// Both end with a step of Newton's method, which makes a NaN of zero and of infinity.
template <class T> T cbrt(T x) {
    CubeRoot<T> root = estimate_cube_root(x);
    T inverse_square = root.inverse * root.inverse, estimate = root.reduced * inverse_square;
    Pair<T> square = exact_product(estimate, estimate);
    T error = __hipc_fma(-square.low, estimate, __hipc_fma(-square.high, estimate, root.reduced));
    T result = __hipc_fma(error, inverse_square * T(1.0 / 3), estimate);
    return result == result ? __hipc_multiply_rounded(result, power_of_two<T>(root.thirds)) : x;
}

template <class T> T rcbrt(T x) {
    CubeRoot<T> root = estimate_cube_root(x);
    Pair<T> square = exact_product(__hipc_absolute(root.reduced), root.inverse) * root.inverse;
    T error = __hipc_fma(-square.low, root.inverse, __hipc_fma(-square.high, root.inverse, 1));
    T result = __hipc_fma(root.inverse * T(1.0 / 3), error, root.inverse) * power_of_two<T>(-root.thirds);
    return __hipc_copy_sign(x == 0 ? infinity<T> : __hipc_absolute(x) == infinity<T> ? 0 : result, x);
}

// A vector's length, or its reciprocal. An infinite coordinate decides the result even beside a NaN.
template <bool inverse, class T> T length(int count, const T* coordinates) {
    T largest = count > 0 ? __hipc_absolute(coordinates[0]) : 0;
    for (int i = 1; i < count; ++i) largest = __hipc_maximum(largest, __hipc_absolute(coordinates[i]));
    int exponent = clamp(int(top_word(largest) >> exponent_shift<T>) - bias<T>, 1 - bias<T>, bias<T> - 1);
    T down = power_of_two<T>(-exponent);
    Pair<T> sum = {0, 0};
    for (int i = 0; i < count; ++i) {
        T scaled = coordinates[i] * down;
        if constexpr (inverse && sizeof(T) == 8) sum = sum + exact_product(scaled, scaled);
        else sum.high = __hipc_fma(scaled, scaled, sum.high);
    }
    if constexpr (inverse) {
        T root = refine_rsqrt(sum, estimate_rsqrt(sum.high));
        return largest == infinity<T> ? 0 : sum.high == 0 ? infinity<T> : root * down;
    } else {
        T root = moderate_sqrt(sum.high) * power_of_two<T>(exponent);
        return largest == infinity<T> ? largest : root;
    }
}

template <bool inverse, class T, class... Rest> T length_of(T first, Rest... rest) {
    T coordinates[] = {first, rest...};
    return length<inverse>(1 + sizeof...(rest), coordinates);
}

}  // namespace __hipc::math
