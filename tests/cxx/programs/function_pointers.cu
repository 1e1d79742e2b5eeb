// Pointers and references to functions, and the declarators that spell them.
#include "see.h"

__device__ int add(int a, int b) { return a + b; }
__device__ int subtract(int a, int b) { return a - b; }
__device__ int overloaded(int) { return 1; }
__device__ int overloaded(float) { return 2; }
template <class T> __device__ T negated(T value) { return -value; }
typedef int (*Binary)(int, int);
using Function = int(int, int);
struct Pair { int a, b; __device__ static int first(int a, int) { return a; } };
struct Entry { char symbol; Binary function; };
__device__ Pair swapped(Pair p) { return {p.b, p.a}; }
__device__ int fold(Function f, const int *values, int n) {
    int r = *values;
    while (--n) r = f(r, *++values);
    return r;
}
__device__ int (*choose(bool plus))(int, int) { return plus ? add : subtract; }
__device__ Binary global_table[] = {add, subtract};

struct Couple {
    int x, y;
    __device__ int sum(int k) const { return x + y + k; }
    __device__ int product(int k) const { return x * y * k; }
    __device__ int &pick(int) { return x; }
    __device__ int &pick(float) { return y; }
};
struct Padding { long long bytes; };
struct PaddedCouple : Padding, Couple {};

__global__ void test(long long *out, int one) {
    Binary p = add, q = &subtract, none = nullptr;
    SEE(p(5, 3)); SEE((*q)(5, 3)); SEE((**p)(1, 1)); SEE(p == q); SEE(p == add); SEE(!none); SEE(choose(!one)(9, 4));
    int (*table[3])(int, int) = {add, subtract, Pair::first};
    for (int i = 0; i < 3 * one; ++i) SEE(table[i](7, 2));
    SEE(global_table[one](7, 2));
    Entry entries[] = {{'+', add}, {'-', subtract}}; SEE(entries[one].function(1, 8));
    Function &reference = subtract; Binary *indirect = &p; SEE(reference(3, 1)); SEE((*indirect)(3, 1));
    int values[] = {20, 3, 4}; SEE(fold(table[one], values, 3));

    int (*on_float)(float) = overloaded; SEE(on_float(1)); SEE(static_cast<int (*)(int)>(overloaded)(1.0f));
    long (*deduced)(long) = negated; auto given = negated<float>; SEE(deduced(4)); SEE_REAL(given(0.5));
    Binary lambda = [](int a, int b) { return a * b; }; SEE((one ? lambda : p)(6, 7));
    Pair (*on_structs)(Pair) = one ? swapped : nullptr; SEE(on_structs({1, 2}).a);

    PaddedCouple pair = {{1}, {3, 4}}, *to_pair = &pair;
    int (Couple::*method)(int) const = one ? &Couple::product : &Couple::sum;
    int (PaddedCouple::*inherited)(int) const = method;
    int &(Couple::*picker)(float) = &Couple::pick;
    SEE((to_pair->*method)(2)); SEE(method == &Couple::product); SEE((pair.*inherited)(3));
    (pair.*picker)(0) = 9; SEE(pair.y);
}
