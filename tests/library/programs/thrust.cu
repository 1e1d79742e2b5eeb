// Thrust's value types and function objects, and libcu++'s complex. g++ reads NVIDIA's own headers.
#include "see.h"

#include <cuda/std/complex>
#include <thrust/complex.h>
#include <thrust/device_ptr.h>
#include <thrust/extrema.h>
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>

#define SEE_BOTH(...) SEE_REAL((__VA_ARGS__).real()), SEE_REAL((__VA_ARGS__).imag())

__global__ void test(long long *out, int one) {
    thrust::complex<float> a(3, -4 * one), zero{}; thrust::complex<double> b(1, 2);
    SEE(alignof(decltype(a))); SEE(alignof(decltype(b))); SEE_BOTH(zero); SEE_BOTH(a * b); SEE_BOTH(2 * a); SEE_BOTH(1 - a);
    SEE_TYPE(a * 2.0, thrust::complex<double>); SEE_TYPE(a / 2, thrust::complex<float>); SEE(a == b); SEE(zero == 0);
    SEE_REAL(thrust::abs(a)); SEE_BOTH(thrust::conj(a)); SEE_BOTH(sqrt(a)); SEE_BOTH(thrust::polar(2, 0.0f));
    a = b; SEE_BOTH(a); std::complex<float> plain = a; b = plain; SEE_BOTH(b);

    cuda::std::complex<float> c(3, 4 * one); cuda::std::complex<double> d = c;
    SEE(alignof(decltype(c))); SEE_BOTH(c * c + 1.0f); SEE_REAL(cuda::std::abs(d)); SEE_BOTH(cuda::std::sqrt(d * d) / 4.0 * 0.0);
    SEE(cuda::std::abs(-one)); SEE_REAL(cuda::std::sqrt(4.0f)); SEE_REAL(cuda::std::pow(2.0, 3)); SEE_REAL(norm(c));

    thrust::pair<int, char> both = thrust::make_pair(one, 'b'); SEE(both.second); SEE(thrust::get<0>(both));
    thrust::tuple<char, double, int> t = thrust::make_tuple('a', 2.0, 3); int x = 0, y = 5;
    SEE((char *)&thrust::get<2>(t) - (char *)&t); SEE(thrust::tuple_size<decltype(t)>::value);
    SEE(sizeof(thrust::tuple_element<1, decltype(t)>::type));
    thrust::tie(x, y) = thrust::make_tuple(7, 8); thrust::swap(x, y); SEE(x); SEE(thrust::min(x, y)); SEE(thrust::max(x, y));
    SEE(thrust::plus<int>()(x, y)); SEE(thrust::less<>()(x, y)); SEE(thrust::square<int>()(x)); SEE(thrust::square<>()(y));
    SEE(thrust::maximum<int>()(x, y)); SEE(thrust::minimum<>()(x, 2.0));

    int values[] = {4, 5, 6}; thrust::device_ptr<int> p = thrust::device_pointer_cast(values), q = p + 2, null;
    p[1] = 9; SEE(values[1]); SEE(int(*q)); SEE(q - p); SEE(p < q); SEE(--q == p + 1); SEE(!null); SEE(sizeof p);
    SEE(*thrust::raw_pointer_cast(q++)); SEE(*q.get());
}
