// GNU's `vector_size`, whose operators g++ has too.
#include "see.h"

typedef int Ints __attribute__((vector_size(16)));
typedef unsigned char Bytes __attribute__((vector_size(8)));
typedef float Floats __attribute__((vector_size(8)));
using Doubles = double __attribute__((vector_size(16)));

template <class V> __device__ long long digest(V v) {
    unsigned long long total = 0;
    for (int i = 0; i < int(sizeof v / sizeof v[0]); ++i) total = total * 131 + (long long)(v[i] * 4);
    return total;
}
#define BINARY(op, a, b) SEE(digest(a op b)), SEE(digest(a op 3)), SEE(digest(9 op b))
#define ASSIGNING(op, a, b) BINARY(op, a, b), SEE(digest(a op##= b)), SEE(digest(a op##= 2))

__global__ void test(long long *out, int one) {
    Ints a = {70 * one, -20, 300, 4000}, b = {1, 2, 3, 4}, partial = {5}, none = {};
    SEE(sizeof(Ints) + alignof(Ints)); SEE(sizeof(Bytes) + alignof(Bytes)); SEE(digest(partial)); SEE(digest(none));
    ASSIGNING(+, a, b); ASSIGNING(*, a, b); ASSIGNING(-, a, b); ASSIGNING(/, a, b); ASSIGNING(^, a, b);
    ASSIGNING(<<, a, b); ASSIGNING(>>, a, b); ASSIGNING(|, a, b); BINARY(&, a, b); BINARY(%, a, b);
    SEE(digest(-a)); SEE(digest(+a)); SEE(digest(~a)); SEE(digest(++a)); SEE(digest(a--)); SEE(digest(a));
    a = Ints{1, 3, 2, 9}; a[one] -= 1; SEE(a[1]);
    BINARY(==, a, b); BINARY(!=, a, b); BINARY(<, a, b); BINARY(>, a, b); BINARY(<=, a, b); BINARY(>=, a, b);

    Bytes bytes = {250, 2, 3, 4, 5, 6, 7, 200}; ASSIGNING(+, bytes, bytes);
    SEE(bytes[7 * one]); SEE(digest(bytes > 30));
    Floats f = {1.5f * one, -2}, g = {0.25f, 8}; ASSIGNING(*, f, g); ASSIGNING(/, f, g); SEE(digest(f < g));
    Doubles d = {0.5, 3}; SEE(digest(d - 1.25)); SEE(sizeof(d == d)); SEE(__builtin_bit_cast(Ints, d)[1]);
    SEE(digest(__builtin_shufflevector(a, b, 7, 0, 2, 5))); SEE(digest(__builtin_convertvector(f, Doubles)));
}
