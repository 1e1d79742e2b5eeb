// The sequencing that C++17 guarantees, and operands that are evaluated exactly once.
#include "see.h"

struct Order {
    int digits = 0;
    __device__ int note(int n) { digits = digits * 10 + n; return n; }
    __device__ int take() { int d = digits; digits = 0; return d; }
};
struct Chain {
    __device__ Chain &then(int) { return *this; }
    __device__ Chain &operator<<(int) { return *this; }
    __device__ Chain &operator+=(int) { return *this; }
};
struct Built { __device__ Built(int, int) {} };
__device__ int change(int &n) { n = 50; return 1; }

__global__ void test(long long *out, int one) {
    Order order; int cells[4] = {}; Chain chains[4];
    cells[order.note(1)] = order.note(2); SEE(order.take());
    cells[order.note(1)] += order.note(2); SEE(order.take()); SEE(cells[1]);
    (cells + order.note(1))[order.note(2)]; SEE(order.take());
    order.note(1) << order.note(2); SEE(order.take());
    order.note(1), order.note(2); SEE(order.take());
    chains[order.note(1)].then(order.note(2)).then(order.note(3)); SEE(order.take());
    chains[order.note(1)] << order.note(2) << order.note(3); SEE(order.take());
    chains[order.note(1)] += order.note(2); SEE(order.take());
    Built{order.note(1), order.note(2)}; SEE(order.take());
    int a = order.note(1), b = order.note(2); SEE(order.take());

    int i = 0; cells[i++]++; cells[i++] *= 3; SEE(i); SEE(cells[0]); SEE(cells[1]);
    a = one; a += change(a); SEE(a);
    b = one; SEE(b << change(b));
    SEE(i++ ?: 9); SEE(i);
}
