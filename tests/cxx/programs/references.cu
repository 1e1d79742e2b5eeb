// Lvalue references, and the temporaries that constant ones bind.
#include "see.h"

struct Pair { int a, b; };
struct View { int &target; __device__ void set(int value) const { target = value; } };
struct Counted { int *alive; int value; __device__ ~Counted() { --*alive; } };
__device__ void increment(int &n) { ++n; }
__device__ int &larger(int &a, int &b) { return a > b ? a : b; }
__device__ void advance(int *&p) { ++p; }
__device__ bool same(const int &a, const int &b) { return &a == &b; }
__device__ int changed_meanwhile(const int &a, int &b) { b = 9; return a; }
__device__ Counted make(int *alive) { ++*alive; return {alive, 6}; }

__global__ void test(long long *out, int one) {
    int x = one, y = 5, &r = x;
    r = y; SEE(x); y = 6; SEE(r); increment(r); increment(x); SEE(x); SEE(&r == &x); SEE(sizeof r);
    larger(x, y) = 0; SEE(x); larger(x, y)++; SEE(y);
    int values[3] = {1, 2, 3}, *p = values, (&whole)[3] = values; advance(p); SEE(*p); whole[2] = 8; SEE(values[2]);
    Pair pair = {1, 2}; int &member = pair.b; member += 5; SEE(pair.b);
    int &chosen = one ? x : y; chosen = 33; SEE(x);

    const int &literal = 42, &sum = x + 1; x = 0; SEE(literal); SEE(sum);
    const long &converted = y; y = 100; SEE(converted);
    const Pair &made = Pair{3, 4}, &braced = {5, 6}; const int &part = Pair{7, 8}.b; SEE(made.b + braced.a + part);
    SEE(same(x, x)); SEE(same(x, +x)); SEE(same(x, (int)x)); SEE(same(x, (x))); SEE(changed_meanwhile(x, x));
    short small = 2; SEE(changed_meanwhile(small, x));

    View view = {x}, copy = view; copy.set(12); SEE(x); SEE(view.target);
    typedef int &Reference; Reference &collapsed = x; const Reference still_mutable = x;
    collapsed++; still_mutable++; SEE(x);

    int alive = 0;
    { const Counted &kept = make(&alive); SEE(alive); SEE(kept.value); } SEE(alive);
    { const int &inside = make(&alive).value; SEE(alive); SEE(inside); } SEE(alive);
    { int copied = make(&alive).value; SEE(alive); SEE(copied); }
}
