// The Bessel functions, written for accuracy and brevity rather than speed: the float versions round the double ones.
// Orders 0 and 1 come from the power series, summed in pairs of doubles because its terms cancel, or from Hankel's
// expansion for large x. Higher orders come from the recurrence.
#pragma once

namespace __hipc::math {

enum BesselKind { bessel_j, bessel_y, bessel_i };
using Wide = Pair<double>;

// Unlike long_log, to the full precision of a pair.
Wide wide_log(double x) {
    int octaves;
    double t = split(x, root_half<double>, octaves) - 1;
    Wide ratio = Wide{t, 0} / ordered_sum(2.0, t), sum = {0, 0};
#pragma unroll 1
    for (int k = 41; k > 0; k -= 2) sum = sum * ratio * ratio + Wide{2, 0} / Wide{double(k), 0};
    return Wide{ln_2<double>, ln_2_low<double>} * double(octaves) + sum * ratio;
}

double bessel_series(BesselKind kind, int order, double x) {
    Wide ratio = exact_product(x / 2, kind == bessel_i ? x / 2 : -x / 2);
    Wide term = {order ? x / 2 : 1, 0}, sum = term;
    // For Y, the terms are also summed with the mean of the harmonic numbers H(k) and H(k + order) as weights.
    Wide harmonic = {order / 2.0, 0}, weighted = term * harmonic;
#pragma unroll 1
    for (double k = 1; k < 14 + 2 * x; ++k) {
        Wide divisor = {k * (k + order), 0};
        term = term * ratio / divisor;
        sum = sum + term;
        if (kind != bessel_y) continue;
        harmonic = harmonic + Wide{k + order / 2.0, 0} / divisor;
        weighted = weighted + term * harmonic;
    }
    if (kind != bessel_y) return sum.high;
    Wide logarithm = wide_log(x) + Wide{-ln_2<double>, -ln_2_low<double>} + Wide{euler<double>, euler_low<double>};
    sum = logarithm * sum + -weighted;
    if (order) sum = sum + Wide{-1, 0} / Wide{x, 0};
    return (sum * Wide{two_over_pi<double>, two_over_pi_low<double>}).value();
}

double bessel_asymptote(BesselKind kind, int order, double x) {
    // The even and the odd terms after the leading 1. For J and Y, each of the two series alternates.
    double term = 1, even = 0, odd = 0;
#pragma unroll 1
    for (int k = 1; k < 26; ++k) {
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        (k & 1 ? odd : even) += kind != bessel_i && k & 2 ? -term : term;
    }
    double amplitude = rsqrt(x) / root_pi<double>;
    if (kind == bessel_i) return exponential(Wide{x, 0}).times(amplitude * root_half<double> * (1 + (even - odd)), 0);
    double sine, cosine;
    sincos(x, &sine, &cosine);
    // The phase is x - pi / 4, and a quadrant less for order 1 and again for Y.
    int quadrant = 4 - order - (kind == bessel_y);
    double in_phase = in_quadrant(quadrant + 1, sine - cosine, sine + cosine);
    return amplitude * ((1 + even) * in_phase - odd * in_quadrant(quadrant, sine - cosine, sine + cosine));
}

// Order 0 or 1.
__noinline__ double bessel(BesselKind kind, int order, double x) {
    double size = __hipc_absolute(x), sign = order ? __hipc_copy_sign(1.0, x) : 1;
    if (x != x || (kind == bessel_y && x < 0)) return not_a_number<double>;
    if (size == infinity<double>) return sign * (kind == bessel_i ? size : 0);
    if (size > 25) return sign * bessel_asymptote(kind, order, size);
    if (kind == bessel_y && (x == 0 || (order && x < 0x1p-60))) return -two_over_pi<double> / size;
    if (kind != bessel_y && size < tiny<double>) return order ? x / 2 : 1;
    // Even pairs cancel to nothing right beside a zero. There, Bessel's equation says that f'' = -f' / x.
    for (int i = 0; i < 3 && kind != bessel_i; ++i) {
        const double* zero = bessel_zeros[6 * kind + 3 * order + i];
        double distance = (size - zero[0]) - zero[1];
        if (__hipc_absolute(distance) < tiny<double>) return sign * zero[2] * distance * (1 - distance / (2 * size));
    }
    return sign * bessel_series(kind, order, size);
}

// Climbs from orders 0 and 1, which is stable for Y, and for J up to order |x|.
double bessel_upward(BesselKind kind, int order, double x) {
    double below = bessel(kind, 0, x), current = order ? bessel(kind, 1, x) : below;
#pragma unroll 1
    for (int k = 1; k < order && isfinite(current); ++k) {
        double above = __hipc_fma(2.0 * k / x, current, -below);
        below = current, current = above;
    }
    return current;
}

// A negative order gives NaN, as in CUDA.
__noinline__ double yn(int order, double x) {
    return order < 0 ? not_a_number<double> : bessel_upward(bessel_y, order, x);
}

__noinline__ double jn(int order, double x) {
    if (order < 0) return not_a_number<double>;
    if (order < 2 || !(order > __hipc_absolute(x))) return bessel_upward(bessel_j, order, x);
    // Above order |x|, the ratios J(k) / J(k - 1) are stable downward, and soon forget where they started.
    int last_stable = int(__hipc_absolute(x));
    double ratio = 0, product = 1;
#pragma unroll 1
    for (double k = order + 16 + 4 * __hipc_ceil(__hipc_sqrt(double(order))); k > last_stable; --k) {
        ratio = x / __hipc_fma(-x, ratio, 2 * k);
        if (k <= order) product *= ratio;
    }
    return product * bessel_upward(bessel_j, last_stable, x);
}

}  // namespace __hipc::math
