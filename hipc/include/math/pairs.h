// Arithmetic at twice the precision of T, on unevaluated sums of two T. Nothing here may overflow or come near
// underflow: the low part would be lost.
#pragma once

namespace __hipc::math {

template <class T> struct Pair {
    T high, low;

    T value() const { return high + low; }
    Pair operator-() const { return {-high, -low}; }

    Pair operator+(T other) const {
        Pair sum = exact_sum(high, other);
        return ordered_sum(sum.high, sum.low + low);
    }

    Pair operator+(Pair other) const {
        Pair sum = exact_sum(high, other.high);
        return ordered_sum(sum.high, sum.low + (low + other.low));
    }

    // A product's high part depends only on the high parts, so it is right even if it overflows.
    Pair operator*(T other) const {
        Pair product = exact_product(high, other);
        return {product.high, __hipc_fma(low, other, product.low)};
    }

    Pair operator*(Pair other) const {
        Pair product = *this * other.high;
        return {product.high, __hipc_fma(high, other.low, product.low)};
    }

    Pair operator/(Pair other) const {
        T inverse = reciprocal(other.high), quotient = __hipc_multiply_rounded(high, inverse);
        T rest = __hipc_fma(-quotient, other.low, __hipc_fma(-quotient, other.high, high) + low);
        return {quotient, rest * inverse};
    }
};

// The exact sum, if |large| >= |small| or large is 0.
template <class T> Pair<T> ordered_sum(T large, T small) {
    T sum = __hipc_add_rounded(large, small);
    return {sum, __hipc_add_rounded(small, __hipc_add_rounded(large, -sum))};
}

template <class T> Pair<T> exact_sum(T x, T y) {
    T sum = __hipc_add_rounded(x, y), from_y = __hipc_add_rounded(sum, -x);
    return {sum, __hipc_add_rounded(x, from_y - sum) + __hipc_add_rounded(y, -from_y)};
}

template <class T> Pair<T> exact_product(T x, T y) {
    T product = __hipc_multiply_rounded(x, y);
    return {product, __hipc_fma(x, y, -product)};
}

}  // namespace __hipc::math
