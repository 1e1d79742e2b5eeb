// <algorithm>, <numeric> and <iterator>.
#include "see.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>

__device__ long long digest(const int *first, const int *last) {
    return std::accumulate(first, last, 0LL, [](long long total, int n) { return total * 31 + n; });
}

__global__ void test(long long *out, int one) {
    int a = 3 * one, b = 3;
    SEE(std::min(a, 2)); SEE(std::max(a, 2)); SEE(&std::min(a, b) == &a); SEE(&std::max(a, b) == &a);
    SEE_REAL(std::max<float>(a, 3.5)); SEE(std::min(a, 5, std::greater<>())); SEE(std::max(a, 5, std::greater<>()));
    SEE(std::min({4, a, 9})); SEE(std::max({4, a, 9})); SEE(std::minmax(a, one).first); SEE(std::minmax(a, one).second);
    SEE(std::clamp(a, 4, 6)); SEE(std::clamp(a, 0, 2)); SEE(std::clamp(a, 0, 9)); static_assert(std::max(1, 2) == 2);
    SEE(std::gcd(-12 * one, 18L)); SEE(std::gcd(0, a)); SEE(std::lcm(4u, -6 * one)); SEE(std::lcm(0, a));

    int values[8] = {5, one, 8, 3, 8, -2, 1, 4}, other[8], *first = values, *last = values + 8;
    auto even = [](int n) { return n % 2 == 0; };
    SEE(std::distance(first, last)); SEE(*std::next(first)); SEE(*std::prev(last, 3));
    int *moved = first; std::advance(moved, 3); SEE(*moved);
    SEE(std::min_element(first, last) - first); SEE(std::max_element(first, last) - first);
    SEE(std::find(first, last, 3) - first);
    SEE(std::find(first, last, 0) - first); SEE(*std::find_if(first, last, even));
    SEE(*std::find_if_not(first + 2, last, even));
    SEE(std::count(first, last, 8)); SEE(std::count_if(first, last, even));
    SEE(std::all_of(first, last, even)); SEE(std::any_of(first, last, even)); SEE(std::none_of(first, first + 2, even));
    SEE(std::accumulate(first, last, 100)); SEE(std::inner_product(first, first + 4, first + 4, 0));

#define OTHER digest(other, other + 8)
    SEE(std::copy(first, last, other) - other); SEE(OTHER); SEE(std::equal(first, last, other));
    std::reverse(other, other + 7); SEE(OTHER); SEE(std::lexicographical_compare(other, other + 8, first, last));
    std::fill(other, other + 3, 2); std::fill_n(other + 5, 2, 6); SEE(OTHER);
    std::copy_n(first, 2, other); SEE(std::copy_if(first, last, other + 3, even) - other); SEE(OTHER);
    std::iota(other, other + 8, -3); std::iter_swap(other, other + 2); SEE(OTHER);
    std::generate(other, other + 4, [&] { return a *= 2; });
    std::for_each(other, other + 8, [](int &n) { ++n; }); SEE(OTHER);
    std::transform(first, last, other, other, std::minus<>());
    std::transform(other, other + 2, other, even); SEE(OTHER);

    SEE(std::is_sorted(first, last)); std::sort(first, last);
    SEE(digest(first, last)); SEE(std::is_sorted(first, last));
    std::sort(other, other + 7, std::greater<int>()); std::sort(other, other); SEE(OTHER);
    SEE(std::lower_bound(first, last, 1) - first); SEE(std::upper_bound(first, last, 1) - first);
    SEE(std::binary_search(first, last, 4)); SEE(std::binary_search(first, last, 9));
    SEE(std::partition_point(first, last, [](int n) { return n < 5; }) - first);
}
