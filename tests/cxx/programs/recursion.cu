// Direct and mutual recursion, with locals that each call must keep apart.
#include "see.h"

struct Range { int low, high; };
struct Tree {
    int value; const Tree *left, *right;
    __device__ int total() const { return value + (left ? left->total() : 0) + (right ? right->total() : 0); }
};
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ bool odd(unsigned n);
__device__ bool even(unsigned n) { return n == 0 || odd(n - 1); }
__device__ bool odd(unsigned n) { return n != 0 && even(n - 1); }
__device__ int chain(int depth, const int *above) {
    int here[2] = {depth, *above};
    return depth ? chain(depth - 1, here) * 10 + here[1] : *above;
}
template <class T> __device__ Range extremes(const T *values, int n) {
    if (n == 1) return {*values, *values};
    Range a = extremes(values, n / 2), b = extremes(values + n / 2, n - n / 2);
    return {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

__global__ void test(long long *out, int one) {
    SEE(fibonacci(7 * one)); SEE(even(6 * one)); SEE(odd(6 * one)); SEE(chain(3 * one, &one));
    short values[] = {4, -2, 9, 0, 3}; Range range = extremes(values, 5 * one); SEE(range.low); SEE(range.high);
    Tree a = {one, nullptr, nullptr}, b = {2, &a, nullptr}, root = {4, &b, &a}; SEE(root.total());
    auto factorial = [](auto &self, int n) -> int { return n ? n * self(self, n - 1) : 1; };
    SEE(factorial(factorial, 5 * one));
}
