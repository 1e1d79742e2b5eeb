// <limits>.
#include "see.h"

#include <limits>

template <class T> __device__ void report(long long *&out) {
    using L = std::numeric_limits<T>;
    SEE(L::is_specialized); SEE(L::is_signed); SEE(L::is_integer);
    SEE(L::is_exact); SEE(L::is_iec559); SEE(L::is_bounded);
    SEE(L::has_infinity); SEE(L::has_quiet_NaN); SEE(L::has_signaling_NaN); SEE(L::is_modulo); SEE(L::radix);
    SEE(L::digits); SEE(L::digits10); SEE(L::max_digits10);
    SEE(L::min_exponent); SEE(L::min_exponent10); SEE(L::max_exponent); SEE(L::max_exponent10);
    constexpr T least = L::min(), most = L::max(), lowest = L::lowest();
    if constexpr (L::is_integer) {
        SEE(least); SEE(most); SEE(lowest); SEE(L::epsilon()); SEE(L::infinity());
    } else {
        SEE_REAL(least); SEE_REAL(most); SEE_REAL(lowest); SEE_REAL(L::epsilon()); SEE_REAL(L::round_error());
        SEE_REAL(L::infinity()); SEE_REAL(L::denorm_min()); SEE_REAL(L::quiet_NaN()); SEE(L::signaling_NaN() != T(0));
    }
}
template <class... T> __device__ void report_each(long long *&out) { (report<T>(out), ...); }

__global__ void test(long long *out, int one) {
    report_each<bool, char, unsigned char, short, int, const unsigned, long, unsigned long long, float, double>(out);
    SEE(std::numeric_limits<int *>::is_specialized); SEE(std::numeric_limits<volatile short>::max());
}
