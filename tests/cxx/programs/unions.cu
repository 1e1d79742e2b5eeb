// Named and anonymous unions, and reading one member through another as GNU C++ allows.
#include "see.h"

union Word { unsigned whole; unsigned char bytes[4]; float real; struct { unsigned short low, high; } halves; };
union Uneven { char small; double big; char longest[11]; };
union Preset { int a; short b = 7; };
struct Variant {
    int tag;
    union { int integer; float real; struct { short x, y; }; };
    __device__ Variant(int value) : tag(0), integer(value) {}
    __device__ Variant(float value) : tag(1), real(value) {}
    __device__ int rounded() const { return tag ? int(real + 0.5f) : integer; }
};
union WithMethods {
    long long whole; int parts[2];
    __device__ WithMethods(int low, int high) : parts{low, high} {}
    __device__ int high() const { return whole >> 32; }
};
struct Tagged { char tag; union { int number; char letter; }; int after; };
__device__ Word flipped(Word w) { w.whole = ~w.whole; return w; }

__global__ void test(long long *out, int one) {
    SEE(sizeof(Word)); SEE(sizeof(Uneven)); SEE(alignof(Uneven)); SEE(sizeof(Variant));
    Word w = {0x11223344u * one}; SEE(w.bytes[0]); SEE(w.bytes[3]); SEE(w.halves.high);
    w.real = 1.0f; SEE(w.whole); w.bytes[one] = 0xff; SEE(w.halves.low); SEE(flipped(w).whole);
    Word zero = {}, chosen = {.real = -2.0f}, copy = chosen; SEE(zero.whole); SEE(copy.whole);
    Word words[2] = {1, 2}; SEE(words[one].whole); SEE((void *)&w.real == (void *)&w.halves);
    Preset preset; SEE(preset.b);

    Variant a(7), b(2.75f); SEE(a.rounded()); SEE(b.rounded()); SEE(a.x); a.y = 1; SEE(a.integer);
    SEE(WithMethods(1, -2).high());
    Tagged tagged = {'t', {65}, 3}, elided = {'u', 66, 4}; SEE(tagged.letter); SEE(elided.number); SEE(elided.after);
    union { double real; unsigned long long bits; };
    real = 0.5 * one; SEE(bits); bits += 1ull << 52; SEE_REAL(real);
}
