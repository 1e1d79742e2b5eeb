// The values, promotions and layout of bit-fields.
#include "see.h"

struct Flags { unsigned a : 3, b : 5; int c : 4; bool d : 1; unsigned long long wide : 40; };
struct Straddling { char a : 5, b : 5; short c : 9; int d : 20; };
struct Separated { char a : 2; int : 0; char b : 2; int : 3; char c : 2; };
struct Mixed { char before; int field : 10; char after; };
struct __attribute__((packed)) Tight { char a : 5; int b : 30; char c : 5; };
enum Mode : unsigned char { off, slow, fast };
struct Built { Mode mode : 2; unsigned count : 6; __device__ Built() : mode(fast), count(70) {} };
__device__ int kind(int) { return 1; }
__device__ int kind(long) { return 2; }

typedef unsigned char Byte;
struct Gaps { Byte : 1, middle : 3, : 4; Byte : 2; Byte last : 6; };

__global__ void test(long long *out, int one) {
    SEE(sizeof(Flags)); SEE(sizeof(Straddling)); SEE(sizeof(Separated)); SEE(alignof(Separated)); SEE(sizeof(Mixed));
    SEE(sizeof(Tight)); SEE(__builtin_offsetof(Mixed, after)); SEE(sizeof(Built));
    Flags f = {5, 17, -3, true, 0xabcdef1234};
    SEE(f.a); SEE(f.b); SEE(f.c); SEE(f.d); SEE(f.wide);
    f.a = 9 * one; f.c = 12 * one; SEE(f.a); SEE(f.b); SEE(f.c); SEE(f.a = 15); SEE(f.c = 8);
    SEE(f.a++); SEE(f.a); SEE(--f.a); SEE(f.b += 20); SEE(f.c -= 1); f.d = 2 * one; SEE(f.d); f.wide <<= 8; SEE(f.wide);

    // A narrow unsigned field promotes to int.
    SEE(f.a - 8 < 0); SEE(-f.b); SEE(~f.a); SEE_TYPE(+f.a, int); SEE_TYPE(f.a, unsigned); SEE(kind(+f.a));
#ifdef __CUDACC__  // as in nvcc and clang; g++ makes it unsigned
    static_assert(__is_same(decltype(one ? -1 : f.a), int), "");
#endif
    // Converting it, even to its own type, ends that.
    SEE((unsigned)f.a - 8); SEE(unsigned(f.a) - 8); SEE(unsigned{f.a} - 8); SEE(static_cast<unsigned>(f.a) - 8);
    SEE(reinterpret_cast<unsigned>(f.a) - 8); SEE(__builtin_bit_cast(unsigned, (unsigned)f.a) - 8);
    SEE(__builtin_bit_cast(int, float(int(one))));
    SEE((unsigned)(f.a = 2) - 8); SEE((unsigned)f.a++ - 8); SEE((1 ? f.a : 0u) - 8); SEE((0 ? f.b : f.a) - 8);
    f.b = 10; f.b /= -2; SEE(f.b);
    const int &copied = f.c; f.c = 1; SEE(copied);

    union { Straddling fields; unsigned long long bits; } s; s.bits = 0;
    s.fields.a = -1; s.fields.b = 3; s.fields.c = 255; s.fields.d = -2; SEE(s.bits); SEE(s.fields.d);
    Separated gaps = {1, -1, -2}; SEE(gaps.a); SEE(gaps.b); SEE(gaps.c);
    Mixed m = {1, 2, 3}; m.field = -one; SEE(m.before); SEE(m.field); SEE(m.after);
    Tight t = {}; t.b = -123456789 * one; t.c = 7; SEE(t.a); SEE(t.b); SEE(t.c);
    Built built; SEE(built.mode == fast); SEE(built.count);
    constexpr Flags fixed = {1, 2, -3, false, 4}; static_assert(fixed.c == -3, ""); SEE(fixed.b);
    Gaps holes = {5, 9};
    SEE(sizeof holes); SEE(*(Byte *)&holes & 0x0e); SEE(holes.last);
}
