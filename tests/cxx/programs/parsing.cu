// Text that reads two ways until the names in it are known.
#include "see.h"

typedef int T;
struct U { int n; __device__ U(int n = 7) : n(n) {} };
struct W { int n; __device__ W(U u) : n(u.n) {} __device__ W(U u, int k) : n(u.n + k) {} };
template <class X> struct V { typedef X type; static constexpr int value = 6; };
template <> struct V<char> { static constexpr int type = 5; };
template <int N> struct Int { static constexpr int value = N; };
struct Field { int get; typedef long type; };
struct Method { template <int N> __device__ int get(int k) { return N + k; } };
template <int N> __device__ int f(int k) { return N * 100 + k; }
__device__ int pair(int a, int b) { return a * 10 + b; }
template <class X> __device__ int dependent(int x) { return X::type * x; }
struct Early {
    __device__ int get() { return Later(3) * factor; }
    typedef long Later;
    static constexpr int factor = 2;
};

__global__ void test(long long *out, int one) {
    int x = 3, y = 4;
    { V<int>::type * x; SEE(sizeof x); }
    { int r = 0; V<char>::type * (r = x); SEE(r); SEE(dependent<V<char>>(2)); }
    { Field x = {}; decltype(x)::type y; SEE(sizeof y); }
    { Field o = {2}; SEE(o.get < 3); SEE(o.get < 3 > (0)); }
    { Method o; SEE(o.get < 3 > (1)); }

    // What can be a declaration is one.
    { T(x); x = 9; } SEE(x);
    { U(x); SEE(x.n); }
    { T(*x)[2] = nullptr; SEE(sizeof *x); }
    { T(y) = 8, z = 1; SEE(y + z); } SEE(y);
    { U(x).n; U(x + 1); T(x) + 1; SEE(x); }
    { W w(U(y)); SEE(__is_same(decltype(w), W(U))); }
    { W v(U()); SEE(__is_same(decltype(v), W(U (*)()))); }
    { W a((U(y))), b(U(y), 1), c{U(y)}, d(U(y + 1)); SEE(a.n + b.n + c.n + d.n); }

    // Casts against parentheses.
    SEE((T)-x); SEE((y)-x); SEE((T)*&x); SEE((y)*x); SEE((y)&x); SEE((T)(x)); SEE((T(x)) + 1); SEE(T() + 1);
    SEE((pair)(1, 2)); SEE((long)(char)+300); SEE(sizeof(T) * x);
    SEE(sizeof(x) + 1); SEE(sizeof x * 2); SEE(sizeof(T *));

    // Angle brackets against comparisons and shifts.
    SEE(f<1>(2)); { int f = 0; SEE(f < 1 > (2)); } SEE(pair(x < y, y > x)); SEE(pair(f<1>(0), x > (y)));
    SEE(Int<(8 >> 1)>::value); SEE(Int<(2 > 1)>::value); SEE(Int<1 < 2>::value); SEE(Int<1 << 2>::value);
    SEE(V<V<Int<3>>>::type::type::value); SEE(Int<Int<8>::value>::value >> 1);
    SEE(V<int>::value>=6); SEE(V<::T>::value);
    SEE(static_cast<V<V<int>>::type::type>(2.5)); SEE(Int<sizeof(V<int>)>::value); SEE(Int<true ? 1 : 2>::value);

    // A name stops or starts being a type at once.
    { int T = 2; SEE(T * x); SEE((T)-x); SEE(sizeof(T)); } { T * x = &y; SEE(*x); }
    { T T = 5; SEE(T); } { typedef char x; x y = 1; SEE(sizeof y); } { char x[sizeof(x)]; SEE(sizeof x); }
    for (int T = 0; T < 1; ++T) SEE(T);
    T * after_loop = &x; SEE(*after_loop);
    if (int T = one) SEE(T);
    T(after_if) = 6; SEE(after_if);
    { int U = 1; struct U u; SEE(u.n + U); } { unsigned T = 2; SEE(T); } { enum { T = 9 }; SEE((T) + 1); }
    SEE([](int T) { return T * T; }(3)); SEE(Early().get());

    long unsigned const int static odd_order = 1; int typedef Odd; SEE(sizeof odd_order + sizeof(Odd));
    SEE(x+++y); SEE(x-- > 0); SEE(x - -y); SEE(one ? x : ::Int<1>::value); SEE(one ? T(1) : T{2});
    int cells[2] = {5, 6}; SEE(cells[cells[0] - 4]); [[maybe_unused]] int unused;
    goto T;
T:  SEE(x);
}
