// <array>, <tuple>, and std::begin and its kin.
#include "see.h"

#include <array>
#include <iterator>
#include <tuple>

#define OFFSET(tuple, index) ((char *)&std::get<index>(tuple) - (char *)&tuple)
struct Nothing { __device__ int three() const { return 3; } };
__device__ std::tuple<int, float, char> several(int n) { return {n, 0.5f, 'c'}; }
__device__ constexpr std::array<int, 4> squares() {
    std::array<int, 4> r{};
    for (int i = 0; i < 4; ++i) r[i] = i * i;
    return r;
}

__global__ void test(long long *out, int one) {
    std::array<int, 3> a = {one, 2, 3}, b{{1, 5}}, c; const auto &view = a;
    SEE(sizeof a); SEE(a.size()); SEE(a.max_size()); SEE(a.empty()); SEE(std::array<int, 0>().empty());
    a[1] = 4; a.at(2) += 4; SEE(view[1]); SEE(view.at(2));
    SEE(view.front()); SEE(a.back()); SEE(a.data()[one]); SEE(b[2]);
    SEE(a.cend() - a.cbegin()); c.fill(6); for (int n : c) SEE(n);
    SEE(a == view); SEE(a != b); SEE(a < b); SEE(a > b); SEE(a <= view); SEE(a >= c); a.swap(c); SEE(a[0]); SEE(c[0]);
    constexpr auto table = squares(); static_assert(std::get<3>(table) == 9); SEE(table[2 * one]);
    int plain[5] = {1, 2, 3, 4, 5};
    SEE(std::size(plain)); SEE(std::end(plain) - std::begin(plain)); SEE(*std::data(plain));
    SEE(std::size(b)); SEE(std::end(b) - std::begin(b)); SEE(std::data(b)[1]);

    auto t = several(one); std::tuple<long, double, int> wide = t, zero;
    SEE(std::get<0>(t)); SEE_REAL(std::get<float>(t)); SEE(std::get<2>(wide)); SEE(std::get<0>(zero));
    std::get<0>(t) = 9; SEE(t == wide); SEE(t != t); SEE(wide < t); SEE(t > several(9)); SEE(t <= t); SEE(zero >= wide);
    SEE(std::make_tuple(1, 2) < std::make_tuple(1, 3)); SEE(std::make_tuple(2, 1) < std::make_tuple(1, 3));
    int x = 0, y = 0; std::tie(x, std::ignore, y) = t; SEE(x); SEE(y);
    std::tie(x, y) = std::make_pair(y, x); SEE(x); int p, q; std::tie(p, q) = std::tie(x, y); SEE(q);
    std::tuple<char, double, Nothing, short, char> laid('a', 2.0, Nothing(), 3, 'b');
    SEE(sizeof(laid)); SEE(OFFSET(laid, 0)); SEE(OFFSET(laid, 1)); SEE(OFFSET(laid, 3)); SEE(OFFSET(laid, 4));
    SEE(sizeof(std::tuple<Nothing, int>)); SEE(std::get<Nothing>(laid).three()); SEE(std::get<short>(laid));
    SEE(std::get<0>(std::make_tuple([] { return 5; }, 1))());
    SEE(std::get<1>(std::make_tuple(std::make_tuple(Nothing()), 6))); SEE(sizeof(std::tuple<std::tuple<>, int>));
    SEE(std::get<0>(std::get<0>(std::make_tuple(std::make_tuple(Nothing()), 6))).three());
    std::tuple<int> single(3), copy = single; SEE(std::get<0>(copy)); std::tuple<> empty; SEE(empty == empty);
    SEE(std::apply([](int i, float f, char k) { return i * f + k; }, t));
    SEE(std::apply([](int i, int j, int) { return i - j; }, b));
    SEE_TYPE(std::forward_as_tuple(x, 1), std::tuple<int &, int &&>); SEE_TYPE(std::get<1>(several(1)), float &&);
    SEE(std::tuple_size_v<const decltype(t)>); SEE(std::tuple_size<decltype(a)>::value);
    SEE(sizeof(std::tuple_element_t<2, decltype(t)>)); SEE(sizeof(std::tuple_element<1, std::pair<char, long>>::type));

    std::array deduced{1.5f, 2.5f}; SEE_TYPE(deduced, std::array<float, 2>); SEE(std::ranges::size(deduced));
    std::pair both(one, "a"); SEE_TYPE(both, std::pair<int, const char *>); SEE(std::ranges::data(plain)[one]);
    std::tuple three{1, 'c', 2.0}, copied = three; SEE_TYPE(copied, std::tuple<int, char, double>);
    SEE(std::ranges::end(plain) - std::ranges::begin(plain));

    auto [i, f, k] = several(4); SEE(i + k); SEE_REAL(f);
    auto &[first, second, third] = b; second = 30; SEE(b[1]);
    const auto [key, value] = std::make_pair(7, 'v'); SEE(key + value);
    auto [rx, ry] = std::tie(x, y); rx = 77; SEE(x);
}
