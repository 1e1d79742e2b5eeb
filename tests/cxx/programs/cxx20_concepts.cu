// Concepts, requires-clauses, requires-expressions and subsumption.
#include "see.h"

#include <concepts>
#include <type_traits>

template <class T> concept Addable = requires(T a) { a + a; };
template <class T> concept Small = sizeof(T) < 4;
template <class T> concept Sized = requires(const T &t) {
    typename T::Unit;
    { t.size() } noexcept -> std::convertible_to<long>;
    requires T::dimensions > 0;
};
template <class T, int N> concept Wider = sizeof(T) > N;
struct Line { using Unit = int; static constexpr int dimensions = 1; __device__ int size() const noexcept { return 5; } };
struct Loud : Line { __device__ int size() const { return 6; } };
struct Dot : Line { static constexpr int dimensions = 0; };

template <class T> __device__ int kind(T) { return 0; }
template <Addable T> __device__ int kind(T) { return 1; }
template <class T> requires Addable<T> && Small<T> __device__ int kind(T) { return 2; }
template <class T> __device__ int kind(T t) requires Sized<T> { return t.size(); }

__device__ int number(std::integral auto) { return 1; }
__device__ int number(std::signed_integral auto) { return 2; }
__device__ int number(const std::floating_point auto &) { return 3; }
__device__ auto first(auto a, auto...) { return a; }

template <class T> requires Small<T> || Sized<T> __device__ int either(T) { return 1; }
template <Small T> __device__ int either(T) { return 2; }
template <std::integral... T> __device__ int all(T...) { return 1; }
__device__ int all(...) { return 0; }
template <class T> __device__ auto late(T t) -> int requires requires { t.size(); } { return 1; }
template <class T> __device__ int late(T) { return 0; }
template <Wider<2> T> __device__ int declared(T);
template <Wider<2> U> __device__ int declared(U) { return 8; }

template <Small auto N> __device__ int constant(int) { return N; }
template <int N> __device__ int constant(...) { return 0; }

template <class T> struct Traits { static __device__ int id(); };
template <Addable T> struct Traits<T> { static __device__ int id(); };
template <class T> requires Addable<T> && Small<T> struct Traits<T> { static __device__ int id() { return 2; } };
template <class T> __device__ int Traits<T>::id() { return 0; }
template <Addable T> __device__ int Traits<T>::id() { return 1; }
template <Small T> struct Tiny {};
template <class T> constexpr bool fits = requires { typename Tiny<T>; };

template <int N> struct Vector {
    int *ended;
    __device__ int shape() const requires(N == 1) { return 10; }
    __device__ int shape() const requires(N > 1 && N < 4) { return 20; }
    __device__ int shape() const { return 30; }
    __device__ ~Vector() { ++*ended; }
    ~Vector() requires(N == 1) = default;
};

template <class T> __device__ int size_or(T t, int otherwise) {
    if constexpr (requires { t.size(); }) return t.size();
    else return otherwise;
}

template <class T> concept Long = requires { typename std::enable_if_t<(sizeof(T) > 4)>; };
template <class T> concept Folds = requires { typename std::integral_constant<int, T::get()>; };
struct Fixed { static constexpr int get() { return 1; } };
struct Late { __device__ static int get() { return 1; } };
template <class T> concept Unequal = requires(T t) { t != t; };
template <class T, class U> concept Reinterprets = requires(T t) { reinterpret_cast<U>(t); };
template <class T, class U> concept DropsConst = requires(T t) { const_cast<U>(t); };
struct Picky { template <class T> __device__ explicit(!std::integral<T>) Picky(T) {} };
struct Point {
    int first;
    float rest[2];
    bool operator==(const Point &) const = default;
    __device__ bool operator==(int other) const { return first == other; }
};
struct Marked : Point { int mark; friend bool operator==(const Marked &, const Marked &) = default; };

__global__ void test(long long *out, int one) {
    SEE(Addable<int>); SEE(Addable<Line>); SEE(Sized<Line>); SEE(Sized<Loud>); SEE(Sized<Dot>); SEE(Sized<int>);
    SEE(kind(Dot())); SEE(kind(one)); SEE(kind('a')); SEE(kind(Line()));
    SEE(number(1u)); SEE(number(one)); SEE(number(1.0f)); SEE(first(4, 'a', 2.0));
    SEE(either('a')); SEE(all(1, 'a')); SEE(all(1, 2.0)); SEE(late(Line())); SEE(late(one)); SEE(declared(one));
    SEE(Traits<Line>::id()); SEE(Traits<int>::id()); SEE(Traits<char>::id()); SEE(fits<char>); SEE(fits<int>);
    SEE(constant<'a'>(0)); SEE(constant<7>(0));
    int ended = 0;
    SEE(Vector<1>{&ended}.shape()); SEE(ended); SEE(Vector<3>{&ended}.shape()); SEE(Vector<4>{&ended}.shape()); SEE(ended);
    SEE(size_or(Loud(), 9)); SEE(size_or(one, 9));
    std::integral auto two = one + 1;
    auto twice = []<class T>(T value) requires Addable<T> { return value + value; };
    auto small = [](Small auto value) { return value; };
    SEE(twice(two)); SEE(std::invocable<decltype(twice), Line>); SEE(std::invocable<decltype(small), int>); SEE(small('a'));
    SEE(std::regular<int>); SEE(std::regular<Line>); SEE(std::copyable<Line>); SEE(std::derived_from<Dot, Line>);
    SEE(std::totally_ordered<float>); SEE(std::same_as<int, long>);

    SEE(Long<double>); SEE(Long<char>); SEE(Folds<Fixed>); SEE(Folds<Late>); SEE(Unequal<Point>); SEE(Unequal<Dot>);
    SEE(Reinterprets<int *, int>); SEE(Reinterprets<int *, long>); SEE(Reinterprets<const int *, char *>);
    SEE(DropsConst<const int *, int *>); SEE(DropsConst<int *, float *>);
    SEE(std::is_convertible_v<int, Picky>); SEE(std::is_convertible_v<float, Picky>); SEE(std::is_constructible_v<Picky, float>);
    Point here = {1, {2, 3}}, there = {one, {2, 4}};
    SEE(here == there); SEE(here != there); SEE(there.rest[1]); SEE(here == Point{one, {2, 3}}); SEE(one == here);
    SEE(Marked{here, 1} == Marked{here, one}); SEE(Marked{here, 1} != Marked{there, one});
    enum class Side { left, right };
    using enum Side;
    for (int scale = 2 + (int)right; std::floating_point auto each : here.rest) SEE(each * scale);
}
