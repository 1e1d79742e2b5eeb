// Constructs that real kernels use and that are easy to get subtly wrong.
#include "see.h"

typedef short word;
struct Odd { int (grouped)[2]; __device__ int f() const, after; char (*rows)[3]; };
__device__ int Odd::f() const { return after; }
struct Counter { int n; __device__ Counter &operator++() { ++n; return *this; } __device__ operator int() const { return n; } };
template <class T> struct Shared { __device__ operator T *() { static T storage[4] = {1, 2, 3, 4}; return storage; } };
template <class T> struct Traits { static const int size; typedef T type; };
template <class T> const int Traits<T>::size = sizeof(T);
template <> const int Traits<char>::size = 100;
template <int N> struct Power { enum { value = 2 * Power<N - 1>::value }; };
template <> struct Power<0> { enum { value = 1 }; };
template <class T, int N = sizeof(T)> struct alignas(N) Wide { T x; template <int I> __device__ T get() const { return x + I; } };
template <class T> __device__ T (largest)(T a, T b) { return a < b ? b : a; }
namespace library { struct Tag {}; template <int I> __device__ int pick(Tag) { return I; } }
template <int> __device__ void pick();
struct Node { struct Link *link; int value; };
struct Link { Node *next; };
typedef struct { int a : 3, : 0, b : 4; } Bits, *BitsPointer;
enum { FIRST = 1 << 2, SECOND = FIRST | 1, THIRD };
static const int TABLE[] = {FIRST, SECOND, THIRD}, COUNT = sizeof TABLE / sizeof *TABLE;
__device__ int next(int &state) { return ++state; }
__device__ int length(const char *text) { return *text ? 1 + length(text + 1) : 0; }
template <class F> __device__ int twice(F f) { return f(f(1)); }
template <class Derived> struct Base { __device__ int call() { return static_cast<Derived *>(this)->own(); } };
struct Child : Base<Child> { int n = 9; __device__ int own() { return n; } };

__global__ void test(long long *out, int one) {
    { int const word = 3; int *__restrict__ Odd = nullptr; SEE(word * 2); SEE(!Odd); }
    Odd odd = {{1, 2}, 3}; SEE(sizeof odd); SEE(odd.f()); SEE(odd.grouped[1]);
    Counter counter{one}; SEE(++counter + 1); SEE(counter < 3 ? counter : 7); SEE(TABLE[1] + COUNT);
    float *shared = Shared<float>(); SEE(shared[one]); SEE(Shared<int>()[2]);
    SEE(Traits<double>::size); SEE(Traits<char>::size); SEE(Power<10>::value >> Power<1>::value);
    Wide<short, 8> wide{5}; SEE(alignof(decltype(wide))); SEE(wide.get<2>() < 8); SEE(wide.x < 6 && one > (0));
    SEE((largest)(one, 4)); SEE(pick<6>(library::Tag{}));
    Link link; Node node{&link, 8}; link.next = &node; SEE(node.link->next->value);
    Bits bits = {-3, 7}; BitsPointer pointer = &bits; SEE(pointer->a--); SEE(bits.a); SEE(++bits.b); SEE(sizeof bits);
    int state = 0, list[] = {next(state), next(state), next(state)}; SEE(list[0] * 100 + list[1] * 10 + 2[list]);
    SEE(length("four" "+3")); SEE(sizeof "ab"); SEE(twice([=](auto x) { return x * 3 + one; })); SEE(Child().call());
    int a = 1, b = 2; (one ? a : b) = 5; SEE(a); SEE((a, b)); SEE(a-- - --b); SEE(- -a); SEE(a>>1>b);
    unsigned char byte = 200; byte += 100; SEE(byte); byte <<= 4; SEE(byte); SEE(~byte); SEE(-1 < byte); SEE(-1 < 1u);
    float real = 2.75f; int whole = 3; whole *= real; SEE(whole); bool flag = real; flag += 1; SEE(flag);
    for (int i = 0, j = 10; i < j; i++, j--) if (i == 2) continue; else state += i; SEE(state);
    do if (state > 100) break; else state *= 2; while (one); SEE(state);
    switch (one) default: if (!one) case 2: state = 0; else state = 1; SEE(state);
    for (int i = 0; i < 8; i++) switch (i * one) { case 1 ... 3: SEE(1); case 5 ... 5: SEE(2); break; default: SEE(3); }
    SEE(({ int inner = one + 1; inner * inner; })); SEE(one ?: 9); SEE(((int[]){4, 5, 6})[one]);
}
