// Constant evaluation, forced by template arguments, and the same functions at run time.
#include "see.h"

template <long long N> constexpr long long constant = N;
#define SEE_CONSTANT(...) SEE(constant<(__VA_ARGS__)>)

__device__ constexpr int gcd(int a, int b) { while (b) { int r = a % b; a = b; b = r; } return a; }
__device__ constexpr long long power(long long base, int n) { return n ? base * power(base, n - 1) : 1; }
__device__ constexpr int length(const char *text) { const char *p = text; for (; *p; ++p) {} return p - text; }
__device__ constexpr unsigned hash(unsigned h) {
    for (int i = 0; i < 5; ++i) h = (h ^ h >> 13) * 2654435761u;
    return h;
}
__device__ constexpr void exchange(int &a, int &b) { int held = a; a = b; b = held; }
__device__ constexpr int median(int a, int b, int c) {
    int v[] = {a, b, c};
    for (int i = 0; i < 3; ++i) for (int j = 0; j < 2; ++j) if (v[j] > v[j + 1]) exchange(v[j], v[j + 1]);
    return v[1];
}
__device__ constexpr int branches(int n) {
    int total = 0;
    do switch (n % 3) { case 0: total += 1; case 1: total += 10; break; default: continue; } while (--n);
    return total;
}
__device__ constexpr float root(float x) { float r = x; for (int i = 0; i < 8; ++i) r = (r + x / r) / 2; return r; }

struct Fraction {
    int top, bottom = 1;
    __device__ constexpr Fraction(int t, int b) : top(t / gcd(t, b)), bottom(b / gcd(t, b)) {}
    __device__ constexpr Fraction &operator+=(Fraction o) {
        return *this = {top * o.bottom + o.top * bottom, bottom * o.bottom};
    }
    __device__ constexpr explicit operator int() const { return top / bottom; }
};
__device__ constexpr Fraction harmonic(int n) {
    Fraction sum(0, 1);
    for (int i = 1; i <= n; ++i) sum += {1, i};
    return sum;
}
struct Named : Fraction { char letter; __device__ constexpr Named() : Fraction(6, 4), letter('n') {} };
template <int N> struct Squares {
    int at[N];
    __device__ constexpr Squares() : at() { for (int i = 0; i < N; ++i) at[i] = i * i; }
};
__device__ constexpr int copies() {
    Squares<3> a, b = a;
    b.at[2] = 0;
    int total = 0;
    for (int v : a.at) total += v;
    return total;
}
constexpr int primes[] = {2, 3, 5, 7};
const int plain_constant = 6 * 7;

template <class T> __device__ int describe(T value) {
    if constexpr (sizeof(T) == 1) return 1;
    else if constexpr (__is_class(T)) return value.top;
    else return *value;
}
template <int N> __device__ auto either() { if constexpr (N > 0) return either<N - 1>() + 0.5; else return 1; }

__global__ void test(long long *out, int one) {
    SEE_CONSTANT(gcd(84, 36)); SEE(gcd(84 * one, 36)); SEE_CONSTANT(power(3, 30)); SEE_CONSTANT(length("seven"));
    SEE_CONSTANT(hash(1)); SEE(hash(one)); SEE_CONSTANT(median(9, 2, 5));
    SEE_CONSTANT(branches(7)); SEE(branches(7 * one));
    constexpr float two = root(2); SEE_REAL(two); SEE_REAL(root(2 * one));
    SEE_CONSTANT(harmonic(6).top); SEE_CONSTANT(int(harmonic(6))); SEE(harmonic(6 * one).bottom);
    SEE_CONSTANT(Named().top + Named().letter); SEE_CONSTANT(copies());
    constexpr Squares<8> squares; SEE_CONSTANT(squares.at[7]); SEE(squares.at[5 * one]);
    SEE_CONSTANT(primes[2] * *(primes + 3)); SEE_CONSTANT(&primes[3] - primes); SEE_CONSTANT(plain_constant);
    SEE_CONSTANT((unsigned char)300 + (signed char)200);
    SEE_CONSTANT(0u - 1); SEE_CONSTANT(int(2.9 * 2)); SEE_CONSTANT(-7 / 2);
    SEE_CONSTANT(true || 1 / gcd(0, 0)); SEE_CONSTANT(__builtin_bit_cast(int, 1.0f));
    constexpr auto cube = [](int n) { return n * n * n; }; SEE_CONSTANT(cube(4));
    static_assert(gcd(10, 4) == 2); static_assert(Fraction(2, 4).bottom == 2, "in lowest terms");
    SEE(describe('a')); SEE(describe(Fraction(9, 3))); SEE(describe(&one));
    SEE_REAL(either<3>()); SEE_TYPE(either<0>(), int);
}
