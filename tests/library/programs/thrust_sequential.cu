// Thrust's algorithms in one thread, and its random numbers. g++ reads NVIDIA's own headers.
#include "see.h"

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#define SEE_ALL(array) for (auto each : array) SEE(each)
#define ALL(array) thrust::seq, array, array + 8

__global__ void test(long long *out, int one) {
    thrust::default_random_engine engine(12345 * one);
    thrust::minstd_rand0 first(0x7FFFFFFF);
    thrust::random::minstd_rand plain;
    SEE(sizeof engine); SEE(first()); SEE(plain()); plain.discard(1ull << 40 | 77); SEE(plain()); SEE(plain == engine);
    plain.seed(-1); SEE(plain());
    thrust::uniform_real_distribution<float> real(-2, 2);
    thrust::uniform_int_distribution<int> digit(-2, 3);
    for (int i = 0; i < 20; i++) SEE(real(engine) * 0x1p30f), SEE(digit(engine));
    SEE(thrust::uniform_real_distribution<>()(engine) * 0x1p60); SEE(thrust::uniform_int_distribution<>()(engine));

    int keys[8], values[8], other[8];
    auto is_odd = [](int key) { return key % 2 != 0; };
    for (int &key : keys) key = digit(engine);
    SEE(thrust::min_element(ALL(keys)) - keys); SEE(thrust::max_element(ALL(keys)) - keys);
    SEE(thrust::find(ALL(keys), 2) - keys); SEE(thrust::find_if(ALL(keys), is_odd) - keys);
    SEE(thrust::count(ALL(keys), 1)); SEE(thrust::count_if(ALL(keys), is_odd)); SEE(thrust::is_sorted(ALL(keys)));
    SEE(thrust::all_of(ALL(keys), is_odd)); SEE(thrust::any_of(ALL(keys), is_odd)); SEE(thrust::none_of(ALL(keys), is_odd));
    SEE(thrust::reduce(ALL(keys))); SEE(thrust::reduce(thrust::device, keys, keys + 8, -9, thrust::maximum<int>()));

    float halves[8];
    thrust::sequence(ALL(halves), 1.5f, -1.0f); SEE(2 * thrust::reduce(ALL(halves), 0.5)); SEE(thrust::reduce(ALL(halves), 0));
    thrust::sequence(ALL(values)); SEE(thrust::inner_product(ALL(keys), values, 7));
    thrust::copy(ALL(keys), other); SEE(thrust::equal(ALL(keys), other));
    thrust::stable_sort(ALL(other), [&](int a, int b) { return is_odd(a) < is_odd(b); }); SEE_ALL(other);
    thrust::sort(ALL(other), thrust::greater<int>()); SEE_ALL(other);
    thrust::sort_by_key(ALL(keys), values); SEE_ALL(keys); SEE_ALL(values);
    thrust::stable_sort_by_key(ALL(other), values); SEE_ALL(values);
    SEE(thrust::lower_bound(ALL(keys), 1) - keys); SEE(thrust::upper_bound(ALL(keys), 1) - keys);
    SEE(thrust::binary_search(ALL(keys), 9));

    SEE(thrust::inclusive_scan(ALL(values), other) - other); SEE_ALL(other);
    thrust::exclusive_scan(ALL(other), other); SEE_ALL(other);
    thrust::exclusive_scan(ALL(values), other, 3, thrust::maximum<int>()); SEE_ALL(other);
    thrust::transform(ALL(keys), values, other, thrust::minus<int>()); thrust::reverse(ALL(other)); SEE_ALL(other);
    SEE(thrust::for_each(ALL(other), [](int &each) { each *= 3; }) - other); SEE_ALL(other);
    thrust::fill(ALL(other), 5); thrust::fill_n(thrust::seq, other, 7, 4); thrust::copy_n(thrust::seq, keys, 6, other);
    SEE(thrust::distance(other, thrust::copy_if(ALL(values), other, is_odd))); SEE_ALL(other);
}
