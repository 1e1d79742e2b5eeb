// Promotions, the usual arithmetic conversions, and casts between scalars.
#include "see.h"

__device__ short narrow(long long value) { return value; }
__device__ double widen(float value) { return value; }

__global__ void test(long long *out, int one) {
    signed char c = -100 * one; unsigned char uc = 200 * one; short s = -30000 * one; unsigned short us = 60000 * one;
    SEE(c + c); SEE(uc + uc); SEE(s + s); SEE(us + us); SEE(~uc); SEE(-us); SEE(uc << 4); SEE(c >> 2); SEE(c < uc);
    SEE_TYPE(c + c, int); SEE_TYPE(+us, int); SEE_TYPE(true + true, int); SEE_TYPE(uc << 1LL, int);
    SEE_TYPE(1u + 1, unsigned); SEE_TYPE(1u + 1L, long); SEE_TYPE(1UL + 1LL, unsigned long long);
    SEE_TYPE(1LL + 1.0f, float); SEE_TYPE(1.0f * 1.0, double); SEE_TYPE(1 < 2, bool); SEE_TYPE(!1.0, bool);
    SEE_TYPE(one ? 'a' : 'b', char); SEE_TYPE(one ? 'a' : 1, int); SEE_TYPE(one ? 1 : 1.0f, float);
    SEE_TYPE(+U'a', unsigned); SEE_TYPE(+u'a', int); SEE_TYPE(sizeof(int), unsigned long);

    int minus = -one;
    SEE(minus < 1u); SEE(minus < 1L); SEE(minus < 1UL); SEE(1L * minus < 1u); SEE(-1 < 1u); SEE(minus / 2u);
    SEE(one ? minus : 0u); SEE(minus + 0ull); SEE((unsigned)minus + 0ll); SEE(minus % 7u);

    SEE((char)(300 * one)); SEE((unsigned char)minus); SEE((short)us); SEE((unsigned short)c); SEE((unsigned)s);
    SEE((int)(0x123456789LL * one)); SEE(narrow(0x12348765)); SEE((char)200); SEE((unsigned long long)c);
    SEE((bool)(256 * one)); SEE((bool)(0.1f * one)); SEE((bool)(-0.0 * one)); SEE((bool)(1LL * one << 32));

    SEE((int)(2.9f * one)); SEE((int)(-2.9 * one)); SEE((unsigned)(3e9 * one)); SEE((long long)(-1e15 * one));
    SEE((unsigned long long)(1e19 * one)); SEE((unsigned char)(255.5f * one)); SEE((int)-2.9); SEE((unsigned)3e9f);
    SEE_REAL((float)(16777217 * one)); SEE_REAL((float)16777217); SEE_REAL((float)(0u + minus)); SEE_REAL((double)c);
    SEE_REAL((double)(0ull + minus)); SEE_REAL((float)(0x7fffff4000000001LL * one)); SEE_REAL((float)(one == 1));
    SEE_REAL((float)0x7fffff4000000001LL); SEE_REAL((float)(0.1 * one)); SEE_REAL(widen(0.1)); SEE(0.1f == 0.1);
    SEE_REAL(16777216.0f + 1.0f - 16777216.0f); SEE_REAL(7 / 2 * 2.0); SEE_REAL(7 / 2.0f * one);

    // A compound assignment computes in the common type and converts back.
    uc += 100; SEE(uc); c -= 100; SEE(c); s /= 70000; SEE(s); us >>= 17; SEE(us);
    int i = 7 * one; i *= 0.5; SEE(i); i += 0.9f; SEE(i); i = -8; i /= 2u; SEE(i);
    uc = 250; uc /= -2; SEE(uc); uc = 255; SEE(++uc); SEE(uc--); SEE(uc);
    bool flag = false; flag += 2; SEE(flag); flag ^= 3; SEE(flag); flag &= 2; SEE(flag); flag |= 4; SEE(flag);
    float f = 1; f += 1e-8; SEE_REAL(f); f *= 0.1; SEE_REAL(f);

    SEE(static_cast<short>(70000 * one)); SEE(int(3.7)); SEE(unsigned(-1)); SEE(char{65}); SEE(int()); SEE(long{});
    const int fixed = 5; const int *view = &i;
    *const_cast<int *>(view) = fixed; SEE(i);
    SEE(reinterpret_cast<unsigned char *>(&i)[0]); SEE(reinterpret_cast<unsigned &>(minus));
    (void)i; static_cast<void>(i++); SEE(i);
}
