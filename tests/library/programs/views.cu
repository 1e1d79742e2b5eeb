// <span> and <optional>.
#include "see.h"

#include <array>
#include <new>
#include <optional>
#include <span>

__device__ int sum(std::span<const int> values) {
    int total = 0;
    for (int value : values) total += value;
    return total;
}
__device__ std::optional<int> half_of(int n) {
    if (n % 2) return std::nullopt;
    return n / 2;
}

// Each construction, assignment and destruction leaves a digit.
struct Noted {
    long long *log;
    __device__ void note(int digit) const { *log = *log * 10 + digit; }
    __device__ Noted(long long *log) : log(log) { note(1); }
    __device__ Noted(const Noted &other) : log(other.log) { note(2); }
    __device__ Noted(Noted &&other) : log(other.log) { note(3); }
    __device__ Noted &operator=(const Noted &) { return note(4), *this; }
    __device__ ~Noted() { note(5); }
};

__global__ void test(long long *out, int one) {
    int plain[5] = {one, 2, 3, 4, 5}; std::array<int, 3> boxed = {7, 8, 9};
    std::span fixed = plain; std::span<int> all = fixed, none, part(plain + 1, plain + 3); std::span counted(plain, 0);
    SEE(sizeof fixed); SEE(sizeof all); SEE(fixed.extent); SEE(counted.extent == std::dynamic_extent);
    SEE(sum(plain)); SEE(sum(boxed)); SEE(sum(all)); SEE(sum(part)); SEE(sum({plain, 2})); SEE(none.empty());
    all[1] = 20; SEE(plain[1]); SEE(all.front()); SEE(all.back()); SEE(all.size_bytes()); SEE(*part.data());
    SEE(sum(all.first(2))); SEE(sum(all.last(2))); SEE(sum(all.subspan(3))); SEE(sum(all.subspan(1, 2)));
    SEE(sum(all.first<2>())); SEE(sum(all.last<1>())); SEE_TYPE(fixed.subspan<2>(), std::span<int, 3>);
    SEE(sum(all.subspan<1, 3>())); SEE_TYPE(std::span(boxed), std::span<int, 3>); SEE(*(int **)&all == plain);
    SEE(std::as_bytes(fixed).extent); std::as_writable_bytes(all)[0] = std::byte(9); SEE(plain[0]);

    std::optional<int> some = half_of(8 * one), empty = half_of(one); std::optional<long> wide = some;
    SEE(sizeof some); SEE(sizeof wide); SEE(*(int *)&some); SEE(std::is_trivially_copyable_v<decltype(some)>);
    SEE(some.has_value()); SEE(!empty); SEE(*wide); SEE(some.value()); SEE(empty.value_or(6)); SEE(some.value_or(6));
    SEE(some == wide); SEE(some != empty); SEE(empty < some); SEE(some > 3); SEE(3 <= empty); SEE(empty >= empty);
    SEE(empty == std::nullopt); SEE(std::nullopt < some); some.swap(empty); SEE(*empty); SEE(bool(some));
    some = 3; SEE(*some); some = {}; SEE(bool(some)); wide = 2; SEE(*wide); wide = std::nullopt; SEE(bool(wide));
    std::optional deduced = 2.5f; SEE_REAL(*deduced); SEE(*std::make_optional(one));
    SEE(std::make_optional<std::pair<int, int>>(1, 2)->second);
    constexpr std::optional<int> known = 4, unknown; static_assert(*known == 4 && !unknown);

    long long log = 0;
    {
        std::optional<Noted> a(std::in_place, &log), b, c = a, d = std::move(a);
        b = a; b = c; c.reset(); b = c; b.emplace(&log); b.emplace(&log);
    }
    SEE(log); SEE(sizeof(std::in_place_t)); SEE(sizeof(std::nullopt_t));
    {
        std::optional<Noted> full(std::in_place, &log), empty;
        empty.swap(full); SEE(log); SEE(full.has_value());
    }
    std::array<int, 3> rising = {one, 2, 3};
    std::span<int> whole = rising;
    for (std::reverse_iterator<int *> at(whole.data() + 3); at.base() != whole.data(); ++at) SEE(*at);
    SEE(whole.rbegin()[1]); SEE(*(rising.rend() - 1)); SEE(whole.rend() - whole.rbegin()); SEE(*std::launder(&one));
}
