// Deduction of template arguments, `auto`, `decltype`, and the arguments of class templates.
#include "see.h"

template <class T> struct Is {};
template <class T> struct Identity { using type = T; };
template <class T, int N> struct Vector { T items[N]; };
struct Derived : Vector<short, 3> {};

template <class T> __device__ Is<T> by_value(T) { return {}; }
template <class T> __device__ Is<T> by_reference(T &) { return {}; }
template <class T> __device__ Is<T> by_constant(const T &) { return {}; }
template <class T> __device__ Is<T> forwarded(T &&) { return {}; }
template <class T> __device__ Is<T> pointed(const T *) { return {}; }
template <class T> __device__ Is<T> first_only(T, typename Identity<T>::type) { return {}; }
template <class R, class A> __device__ Is<R(A)> signature(R (*)(A)) { return {}; }
template <class T, int N> __device__ int length(const T (&)[N]) { return N; }
template <class T, int N> __device__ int shape(const Vector<T, N> &) { return sizeof(T) * 10 + N; }
template <template <class, int> class C, class T, int N> __device__ C<T, N + 1> grown(C<T, N>) { return {}; }
template <class R, class T> __device__ R convert(T value) { return value; }
template <class T = long> __device__ int fallback(T = 0) { return sizeof(T); }
template <class A, class B> __device__ auto sum(A a, B b) -> decltype(a + b) { return a + b; }
template <class T> __device__ auto copy_of(T &value) { return value; }
template <class T> __device__ decltype(auto) element(T &array) { return array[0]; }
__device__ auto factorial(int n) { if (n < 2) return 1L; long r = 1; while (n) r *= n--; return r; }
__device__ float function(char) { return 0; }

template <class A, class B> struct Pair { A a; B b; __device__ Pair(A a, B b) : a(a), b(b) {} };
template <class T> struct Guided { T value; };
template <class T> __device__ Guided(T) -> Guided<T>;

__global__ void test(long long *out, int one) {
    int n = 0, array[3] = {}; const int fixed = 0; int &alias = n;
    SEE_TYPE(by_value(fixed), Is<int>); SEE_TYPE(by_value(alias), Is<int>); SEE_TYPE(by_value(array), Is<int *>);
    SEE_TYPE(by_value("a"), Is<const char *>); SEE_TYPE(by_value(function), Is<float (*)(char)>);
    SEE_TYPE(by_reference(fixed), Is<const int>); SEE_TYPE(by_reference(array), Is<int[3]>);
    SEE_TYPE(by_constant(n), Is<int>); SEE_TYPE(by_constant(1.0f), Is<float>); SEE_TYPE(by_constant("a"), Is<char[2]>);
    SEE_TYPE(forwarded(n), Is<int &>); SEE_TYPE(forwarded(fixed), Is<const int &>); SEE_TYPE(forwarded(1), Is<int>);
    SEE_TYPE(pointed(&n), Is<int>); SEE_TYPE(pointed(array), Is<int>); SEE_TYPE(first_only(1.0f, 2), Is<float>);
    SEE_TYPE(signature(function), Is<float(char)>); SEE(length(array)); SEE(length("four")); SEE(length({1, 2}));
    SEE(shape(Vector<char, 5>())); SEE(shape(Derived())); SEE(shape(grown(Vector<int, 1>())));
    SEE(convert<char>(321)); SEE(fallback()); SEE(fallback('a')); SEE_TYPE(sum(1, 2.0f), float); SEE(sum('a', 1L));

    auto a = fixed; auto &b = fixed; const auto *c = &n; auto &&d = n; auto &&e = 1; auto f = array, g = &n; auto h{1u};
    SEE_TYPE(a, int); SEE_TYPE(b, const int &); SEE_TYPE(c, const int *); SEE_TYPE(d, int &); SEE_TYPE(e, int &&);
    SEE_TYPE(f, int *); SEE_TYPE(g, int *); SEE_TYPE(h, unsigned);
    SEE_TYPE((n), int &); SEE_TYPE(alias, int &); SEE_TYPE(n++, int); SEE_TYPE(++n, int &); SEE_TYPE(*c, const int &);
    SEE_TYPE(one ? n : fixed, const int &); SEE_TYPE(one ? n : 1, int); SEE_TYPE(function, float(char));
    const Derived derived = {}; SEE_TYPE(derived.items, short[3]); SEE_TYPE((derived.items), const short (&)[3]);
    decltype(auto) same = (n); same = 4; element(array) = 5; SEE(n); SEE(array[0]);
    SEE_TYPE(copy_of(fixed), int); SEE(factorial(5 * one));

    Pair pair(1, 2.5f); Pair copy = pair; Guided guided{'g'}; SEE(Pair{'a', 2L}.b);
    SEE_TYPE(pair, Pair<int, float>); SEE_TYPE(copy, Pair<int, float>); SEE_TYPE(guided, Guided<char>); SEE(copy.a);
}
