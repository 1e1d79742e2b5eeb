// The built-in operators, on constants and on values known only at run time.
#include "see.h"

__global__ void test(long long *out, int one) {
    int a = 17 * one, b = -5 * one;
    SEE(a + b); SEE(a - b); SEE(a * b); SEE(a / b); SEE(a % b); SEE(-a / 5); SEE(-a % 5);
    SEE(17 / -5); SEE(17 % -5); SEE(-17 / 5); SEE(-17 % 5); SEE(-17 >> 2); SEE(~0u >> 4);
    SEE(a & b); SEE(a | b); SEE(a ^ b); SEE(~a); SEE(!a); SEE(!!b); SEE(+b); SEE(- -b);
    SEE(a << 3); SEE(b >> 1); SEE((unsigned)b >> 1); SEE(1LL * one << 40); SEE(a << 2LL);
    SEE(a < b); SEE(a > b); SEE(a <= 17); SEE(a >= 18); SEE(a == 17); SEE(a != 17);
    unsigned u = 4000000000u * one;
    SEE(u + u); SEE(u / 7); SEE(u % 7); SEE(u * 3); SEE(-u); SEE(u > 5);
    unsigned long long big = 0xfedcba9876543210ull * one;
    SEE(big / 1000003); SEE(big % 1000003); SEE(big * big); SEE((long long)big / 77); SEE((long long)big >> 60);

    // Precedence and associativity.
    SEE(a - 3 - 2); SEE(a / 4 * 4); SEE(one + 2 * 3 << 1); SEE(a & 3 == 3); SEE(one | 2 ^ 3 & 4); SEE(3 > 2 == one);
    SEE(one || 0 && 0); SEE(one ? 2 : 0 ? 3 : 4); SEE(!one ? 2 : one ? 3 : 4); SEE((a, b)); SEE(-a * -b);

    int x = a, y, z;
    x += 3; SEE(x); x -= 1; SEE(x); x *= 6; SEE(x); x /= 4; SEE(x); x %= 11; SEE(x);
    x <<= 4; SEE(x); x >>= 1; SEE(x); x |= 5; SEE(x); x &= 29; SEE(x); x ^= 6; SEE(x);
    SEE(x++); SEE(x); SEE(++x); SEE(x--); SEE(--x);
    y = z = 4; SEE(y + z);
    (y = 1) += 2; SEE(y); ++++y; SEE(y);
    (one ? y : z) = 50; SEE(y); SEE(z);
    !one ? y : z = 60; SEE(z);
    (y, z) = 7; SEE(z);

    // Operands that must not be evaluated.
    x = 0;
    SEE(!one && ++x); SEE(one || ++x); SEE(one ? 5 : ++x); SEE(sizeof(++x)); SEE(x);
    SEE(one && ++x); SEE(!one || x++); SEE(x);

    float f = 1.5f * one; double d = 0.1 * one;
    SEE_REAL(f + 0.1f); SEE_REAL(f / 7); SEE_REAL(d * 3); SEE_REAL(f - d); SEE_REAL(-(f - f)); SEE_REAL(1.0f / 3);
    SEE_REAL(++f); SEE_REAL(d--); SEE_REAL(d); SEE(!f); SEE(f && d);
    float nan = (f - f) / (f - f), infinity = f / (f - f);
    SEE(nan == nan); SEE(nan != nan); SEE(nan < f); SEE(nan >= f); SEE(!nan); SEE(nan ? 1 : 2); SEE_REAL(infinity);
}
