// Selection, loops, switch and goto.
#include "see.h"

__device__ int classify(int n) {
    int result = 0;
    switch (n) {
        case -1: return -1;
        case 0: result += 1; [[fallthrough]];
        case 1: case 2: result += 10; break;
        default: result += 100;
        case 1 + 6: { result += 1000; break; }
        case 'a': if (result) case 98: result += 5; result += 2;
    }
    return result;
}
__device__ int unrolled_count(int n) {
    int total = 0, rounds = (n + 2) / 3;
    switch (n % 3) {
        case 0: do { ++total;
        case 2:      ++total;
        case 1:      ++total; } while (--rounds > 0);
    }
    return total;
}
__device__ void early(int n, int *result) { if (n) return; *result = 1; return (void)++*result; }

__global__ void test(long long *out, int one) {
    int inputs[] = {-1, 0, 2, 3, 7, 97, 98};
    for (int i = 0; i < 7; ++i) SEE(classify(inputs[i] * one));
    SEE(unrolled_count(7 * one)); SEE(unrolled_count(9 * one));
    switch (1LL * one << 32) { case 0: SEE(0); break; case 1LL << 32: SEE(1); }
    switch ((unsigned char)(255 * one)) { case 255: SEE(2); }
    switch (one) {}
    switch (int k = one + 1; k) { int skipped; case 2: skipped = k; SEE(skipped); }

    if (one) if (!one) SEE(1); else SEE(2);
    if (!one) SEE(3); else if (one > 1) SEE(4); else SEE(5);
    if (int k = one - 1) SEE(k); else SEE(k + 10);
    if (int k = 4; k > one) SEE(k);

    int n = 0;
    for (int i = 0, j = 10; i < j; ++i, j -= 2) { if (i == 1) continue; n += i * j; } SEE(n);
    for (;;) if (++n > 40) break; SEE(n);
    while (int left = 44 - n) { n++; SEE(left); }
    do n -= 10; while (n > 100); SEE(n);
    do { if (--n > 30) continue; break; } while (true); SEE(n);
    for (int i = 0; i < 3; ++i) { switch (i) { case 0: continue; case 1: break; } SEE(i); }
    for (n = 0; n < 5 * one; n++); SEE(n);
#pragma unroll 2
    for (int i = 0; i < 3 * one; ++i) for (int j = 0; j < 3; ++j) { if (j > i) break; n += j; }
    SEE(n);

    for (int i = 0; i < 5; ++i) for (int j = 0; j < 5; ++j) if (i * j == 6 * one) { SEE(i); goto found; }
    SEE(-1);
found:
    n = 0;
again:
    if (++n < 4) goto again;
    goto inside;
    while (n < 20) { n *= 2; inside: n += 1; }
    SEE(n);
    { int n = 1; { int n = 2; SEE(n); } SEE(n); } SEE(n);
    early(one, &n); SEE(n); early(0, &n); SEE(n);
    SEE(({ int twice = n * 2; twice + 1; }));
}
