// Overloaded operators and conversion functions.
#include "see.h"

struct Number {
    int n;
    __device__ Number operator+(Number o) const { return {n + o.n}; }
    __device__ Number operator-() const { return {-n}; }
    __device__ Number &operator+=(int k) { n += k; return *this; }
    __device__ Number &operator<<=(int k) { n <<= k; return *this; }
    __device__ Number &operator++() { n += 10; return *this; }
    __device__ Number operator++(int) { Number before = *this; n += 100; return before; }
    __device__ bool operator!() const { return n == 0; }
    __device__ int operator~() const { return 7; }
    __device__ int operator&() const { return 8; }
    __device__ int operator,(int) const { return 9; }
    __device__ int operator()() const { return n; }
    __device__ int operator()(int a, int b = 2) const { return n * a + b; }
    __device__ friend bool operator<(Number a, Number b) { return a.n < b.n; }
    __device__ friend int operator>>(Number a, int k) { return a.n + k; }
};
__device__ Number operator*(int k, Number a) { return {k * a.n}; }
__device__ Number operator*(Number a, int k) { return {k * a.n + 1}; }
__device__ bool operator==(Number a, Number b) { return a.n == b.n; }
__device__ int operator&&(Number a, int b) { return a.n + b; }
__device__ Number &operator--(Number &a) { a.n -= 3; return a; }

struct Table {
    int cells[4];
    __device__ int &operator[](int i) { return cells[i]; }
    __device__ int operator[](int) const { return -1; }
};
struct Pointer {
    Number *p;
    __device__ Number *operator->() const { return p; }
    __device__ Number &operator*() const { return *p; }
};
struct Indirect { Pointer p; __device__ Pointer operator->() const { return p; } };
struct Proxy {
    int &cell;
    __device__ void operator=(int v) { cell = 2 * v; }
    __device__ operator int() const { return cell; }
};
struct Decays { int *p; __device__ operator int *() const { return p; } };
struct Aliases { int &n; __device__ operator int &() const { return n; } };
struct Truth {
    int n;
    __device__ explicit operator bool() const { return n; }
    __device__ explicit operator long() const { return 50; }
};
struct Real { __device__ operator float() const { return 2.5f; } };
struct Anything { template <class T> __device__ operator T() const { return T(sizeof(T)); } };
struct Wrapped { int n; __device__ Wrapped(int n) : n(n) {} };
__device__ int operator%(Wrapped a, Wrapped b) { return a.n * 10 + b.n; }
struct Source { __device__ explicit operator Wrapped() const { return 77; } };

__global__ void test(long long *out, int one) {
    Number a = {3 * one}, b = {4};
    SEE((a + b + a).n); SEE((-a).n); SEE((2 * a + b * 2).n); SEE(a < b); SEE(a == b); SEE(a >> 5); SEE(!a); SEE(~a);
    SEE(&a); SEE((a, 1)); SEE(a()); SEE(a(5)); SEE(a(5, 0)); SEE(a.operator+(b).n); SEE(operator*(2, b).n);
    (a += 1) += 2; a <<= 1; SEE(a.n); SEE((++a).n); SEE(a++.n); SEE((--a).n);
    int count = 0; SEE(Number{0} && ++count); SEE(count);

    Table table = {}; table[one] = 5; table[1]++; SEE(table[1]); SEE(static_cast<const Table &>(table)[1]);
    Pointer p = {__builtin_addressof(b)}; p->n = 6; SEE((*p).n); SEE(Indirect{p}->n); SEE(p->operator()());
    Proxy proxy = {count}; proxy = 4; SEE(proxy + 1); SEE(proxy * proxy);
    SEE(-proxy); SEE(proxy > 7); SEE(proxy.operator int());
    switch (proxy) { case 8: SEE(table.cells[proxy - 7]); }
    Decays decays = {table.cells}; SEE(decays[1]); SEE(*(decays + 1)); SEE(decays == table.cells); SEE(!decays);
    int &aliased = Aliases{count}; aliased = 20; SEE(count);

    Truth truth = {one}; SEE(truth ? 1 : 2); SEE(!truth); SEE(truth && one); SEE(static_cast<long>(truth));
    SEE_REAL(Real() * 2); SEE_TYPE(Real() + 1, float); SEE_REAL(one ? Real() : 1.0); count += Real(); SEE(count);
    short small = Anything(); double large = Anything(); SEE(small); SEE(large);
    SEE(Wrapped(1) % 2); SEE(3 % Wrapped(4)); SEE(Wrapped(Source()).n);
}
