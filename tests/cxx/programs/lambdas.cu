// Closures with every kind of capture, generic lambdas, and lambdas inside templates.
#include "see.h"

template <class F> __device__ int apply(F f, int n) { return f(n); }
template <class F> __device__ void repeat(int n, F &&f) { for (int i = 0; i < n; ++i) f(i); }
__device__ auto adder(int k) { return [k](int n) { return n + k; }; }
template <int N, class T> __device__ T scaled(T value) { return [=]() -> T { return value * T(N); }(); }
template <int N> struct Index { static constexpr int value = N; };
struct Copies { int count = 0; Copies() = default; __device__ Copies(const Copies &other) : count(other.count + 1) {} };
struct Counter {
    int n;
    __device__ int twice() const { return 2 * n; }
    __device__ int through_this() { auto f = [this] { return ++n; }; f(); return n; }
    __device__ int implicitly() { auto f = [=] { return twice(); }; n = 7; return f(); }
    __device__ int through_copy() { auto f = [*this]() mutable { return ++n; }; f(); return f() * 100 + n; }
};
template <class A, class B> struct Overloaded : A, B { using A::operator(); using B::operator(); };

__global__ void test(long long *out, int one) {
    int a = one, b = 10;
    SEE([] { return 3; }()); SEE([](int x, int y = 4) { return x * y; }(2));
    SEE([](float x) -> int { return x; }(2.5f));
    auto by_value = [a] { return a; }; auto by_reference = [&a] { return a; };
    auto all_values = [=] { return a + b; }; auto all_references = [&] { return a + b; };
    auto mostly_values = [=, &b] { return a + b; }; auto mostly_references = [&, b] { return a + b; };
    a = 2; b = 20;
    SEE(by_value()); SEE(by_reference()); SEE(all_values());
    SEE(all_references()); SEE(mostly_values()); SEE(mostly_references());
    SEE(sizeof by_value); SEE(sizeof all_values);

    auto counter = [a]() mutable { return ++a; }; counter();
    auto copy = counter; counter(); SEE(counter()); SEE(copy()); SEE(a);
    auto initialised = [sum = a + b, &alias = b] { return alias += sum; }; initialised(); SEE(b);
    int cells[3] = {1, 2, 3}, &alias = a;
    auto snapshot = [cells, alias](int i) { return cells[i] + alias; }; cells[1] = a = 50; SEE(snapshot(one));
    auto element = [&](int i) -> int & { return cells[i]; }; element(2) = 9; SEE(cells[2]);
    Copies copies; SEE([=] { return copies.count; }()); SEE([&] { return copies.count; }());
    constexpr int fixed = 4; const int also = 5; SEE([] { int sized[fixed]; return sizeof sized + also; }());

    SEE([&] { return [&] { return ++a; }(); }()); SEE(a);
    SEE([=]() mutable { [&] { a = 0; }(); return a; }()); SEE(a);
    SEE([=](int x) { return [=](int y) { return b + x * y; }; }(2)(3));
    SEE(apply(adder(5), 6)); SEE(scaled<3>(7)); int total = 0; repeat(4, [&](int i) { total += i; }); SEE(total);

    auto size = [](auto value) { return sizeof value; }; SEE(size('a')); SEE(size(1.0));
    auto bump = [&](auto &...values) { ((values += b), ...); }; bump(a, total); SEE(a + total);
    auto indexed = [&](auto index) { if constexpr (decltype(index)::value) return cells[index.value]; else return b; };
    SEE(indexed(Index<0>())); SEE(indexed(Index<2>()));
    auto on_int = [](int) { return 1; }; auto on_real = [](double) { return 2; };
    Overloaded<decltype(on_int), decltype(on_real)> both{on_int, on_real}; SEE(both(1)); SEE(both(1.0f));

    Counter object = {1}; SEE(object.through_this()); SEE(object.implicitly()); SEE(object.through_copy());
}
