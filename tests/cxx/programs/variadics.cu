// Parameter packs, their expansions, and folds.
#include "see.h"

__device__ int sum() { return 0; }
template <class T, class... Rest> __device__ int sum(T first, Rest... rest) { return first + sum(rest...); }
template <class... T> __device__ int count(T... values) { return sizeof...(T) * 10 + sizeof...(values); }
template <class... T> __device__ int squares(T... values) { return sum(values * values...); }
template <class... T> __device__ int nested(T... values) { return sum(sum(values...) * values...); }
template <class... T> __device__ int sizes() {
    int all[] = {0, int(sizeof(T))...};
    return sizeof all + all[sizeof...(T)];
}
template <class... T> __device__ void bump(T &...values) { (++values, ...); }

template <class... T> __device__ int from_left(T... v) { return (... - v); }
template <class... T> __device__ int from_right(T... v) { return (v - ...); }
template <class... T> __device__ int seeded_left(T... v) { return (100 - ... - v); }
template <class... T> __device__ int seeded_right(T... v) { return (v - ... - 100); }
template <class... T> __device__ int logic(T... v) { return (v && ...) * 10 + (... || v); }
template <int... Digit> __device__ int number() { int n = 0; ((n = n * 10 + Digit), ...); return n; }
template <int... N> constexpr int product = (1 * ... * N);

template <class... T> struct List { static constexpr int size = sizeof...(T); };
template <class A, class B> struct Joined;
template <class... A, class... B> struct Joined<List<A...>, List<B...>> { using type = List<A..., B *...>; };
template <int... N> struct Indices {};
template <int N, int... Rest> struct Count : Count<N - 1, N - 1, Rest...> {};
template <int... Rest> struct Count<0, Rest...> { using type = Indices<Rest...>; };
template <int... I, class... T> __device__ int weighted(Indices<I...>, T... v) { return sum((I * v)...); }

template <class... T> struct Tuple {};
template <class T, class... Rest> struct Tuple<T, Rest...> : Tuple<Rest...> {
    T head;
    __device__ Tuple(T head, Rest... rest) : Tuple<Rest...>(rest...), head(head) {}
    __device__ Tuple<Rest...> &tail() { return *this; }
};
struct A { int a; __device__ A(int n) : a(n) {} __device__ int which(char) { return 1; } };
struct B { int b; __device__ B(int n) : b(2 * n) {} __device__ int which(double) { return 2; } };
template <class... Base> struct All : Base... { __device__ All(int n) : Base(n)... {} using Base::which...; };
template <class F, class... T> __device__ auto call(F f, T &&...v) { return f(static_cast<T &&>(v)...); }
template <class... T> __device__ int captured(T... v) { return [v...] { return sum(v...); }(); }

__global__ void test(long long *out, int one) {
    SEE(sum(one, 2L, 'a')); SEE(count()); SEE(count(1, 2.0, 'c')); SEE(count<int, long>(1, 2, 3));
    SEE(squares(one, 2, 3)); SEE(nested(one, 2, 3)); SEE(sizes<>()); SEE(sizes<char, double>());
    int a = 1; long b = 5; bump(a, b); bump(); SEE(a + b);
    SEE(from_left(10, 3, 2)); SEE(from_right(10, 3, 2)); SEE(from_left(4)); SEE(seeded_left(1, 2)); SEE(seeded_left());
    SEE(seeded_right(1, 2)); SEE(logic()); SEE(logic(one, 0));
    SEE(number<4, 0, 7>()); SEE(product<2, 3, 7>); SEE(product<>);
    SEE(List<>::size); SEE(__is_same(Joined<List<int>, List<char, long>>::type, List<int, char *, long *>));
    SEE(weighted(Count<3>::type(), 5, 6, 7));
    Tuple<int, char, double> tuple(1, 'b', 3.5); SEE(tuple.tail().head); SEE_REAL(tuple.tail().tail().head);
    All<A, B> all(4); SEE(all.a + all.b); SEE(all.which('c')); SEE(all.which(1.0));
    SEE(call([](int &x, int y) { return x += y; }, a, 10)); SEE(a); SEE(captured(one, 2, 3));
}
