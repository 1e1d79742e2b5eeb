// Sizes, alignments and offsets, as the Itanium ABI lays them down.
#include "see.h"

#define SEE_SHAPE(...) SEE(sizeof(__VA_ARGS__) * 1000 + alignof(__VA_ARGS__))
#define SEE_OFFSET(T, member) SEE(__builtin_offsetof(T, member))

struct Padded { char a; double b; short c; };
struct Empty {};
struct OtherEmpty {};
struct OnEmpty : Empty { int a; };
struct OnTwoEmpties : Empty, OtherEmpty { char a; };
struct Clashing : Empty { Empty first; int a; };
struct HoldsEmpty { Empty empty; char a; };
struct Plain { int a; char b; };
struct AfterPlain : Plain { char c; };
struct Built { int a; char b; __device__ Built() {} };
struct InTailPadding : Built { char c; };
class Hidden { int a; char b; };
struct AfterHidden : Hidden { char c; };
struct Preset { int a = 1; char b; };
struct AfterPreset : Preset { char c; };
struct HoldsBuilt { Built built; char b; };
struct AfterHolder : HoldsBuilt { char c; };
struct AfterDerived : AfterPlain { char d; };
struct Several : Plain, Padded { char d; };
struct alignas(32) Aligned { char a; };
struct AlignedMember { char a; alignas(16) char b; char c __attribute__((aligned(8))); alignas(double) char d; };
struct Trailing { short a; } __attribute__((aligned(64)));
struct __attribute__((packed)) Packed { char a; int b; double c; };
struct PackedMember { char a; int b __attribute__((packed)); short c; };
#pragma pack(push, 2)
struct PackedToTwo { char a; long long b; };
#pragma pack(pop)
struct Unpacked { char a; long long b; };
struct Deep { char a; Padded inner[2]; };
struct NoStorage {
    static const int shared = 1;
    typedef int Type;
    enum { constant };
    __device__ void method() {}
    char a;
};
struct Referring { char a; int &b; };
struct Flexible { short count; int rest[]; };
template <int N> struct alignas(N * 4) Block { float values[N]; };

__global__ void test(long long *out, int one) {
    SEE_SHAPE(bool); SEE_SHAPE(short); SEE_SHAPE(long); SEE_SHAPE(long long); SEE_SHAPE(double); SEE_SHAPE(void *);
    SEE_SHAPE(__int128); SEE_SHAPE(char16_t); SEE_SHAPE(int &); SEE_SHAPE(short[3]);
    SEE_SHAPE(Padded); SEE_OFFSET(Padded, c); SEE_SHAPE(Empty); SEE_SHAPE(Empty[3]); SEE_SHAPE(HoldsEmpty);
    SEE_SHAPE(OnEmpty); SEE_SHAPE(OnTwoEmpties); SEE_SHAPE(Clashing); SEE_OFFSET(Clashing, first);
    SEE_SHAPE(AfterPlain); SEE_OFFSET(AfterPlain, c); SEE_SHAPE(InTailPadding); SEE_OFFSET(InTailPadding, c);
    SEE_SHAPE(AfterHidden); SEE_SHAPE(AfterPreset); SEE_SHAPE(AfterHolder); SEE_SHAPE(AfterDerived);
    SEE_SHAPE(Several); SEE_OFFSET(Several, d); SEE_SHAPE(Aligned); SEE_SHAPE(Trailing); SEE_SHAPE(Block<4>);
    SEE_SHAPE(AlignedMember); SEE_OFFSET(AlignedMember, b); SEE_OFFSET(AlignedMember, c); SEE_OFFSET(AlignedMember, d);
    SEE_SHAPE(Packed); SEE_OFFSET(Packed, c); SEE_SHAPE(PackedMember); SEE_SHAPE(PackedToTwo); SEE_SHAPE(Unpacked);
    SEE_OFFSET(Deep, inner[1].c); SEE_SHAPE(NoStorage); SEE_SHAPE(Referring); SEE_SHAPE(Flexible);
    SEE(sizeof(Padded::b));

    Packed packed[2] = {{1, 2, 3}, {4, 5, 6}}; packed[one].b += 10; SEE(packed[one].b); SEE_REAL(packed[one].c);
    alignas(64) char buffer[3]; Aligned aligned[2];
    SEE((unsigned long)buffer % 64); SEE((unsigned long)&aligned[one] % 32);

    // Assigning a base must leave alone what a derived class keeps in its tail padding.
    InTailPadding derived; derived.c = 7;
    InTailPadding other; other.a = 1; other.b = 2; other.c = 3;
    static_cast<Built &>(derived) = other; SEE(derived.b); SEE(derived.c);
    OnEmpty on = {{}, 5}; static_cast<Empty &>(on) = Empty(); SEE(on.a);
}
