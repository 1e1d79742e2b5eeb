// Explicit and partial specialisation of classes, functions, members and variables.
#include "see.h"

#define VALUE(n) { static constexpr int value = n; }
template <class T> struct Kind VALUE(0);
template <> struct Kind<int> VALUE(1);
template <class T> struct Kind<T *> VALUE(10 + Kind<T>::value);
template <class T> struct Kind<const T> VALUE(100 + Kind<T>::value);
template <class T> struct Kind<T &> VALUE(3);
template <class T, int N> struct Kind<T[N]> VALUE(1000 * N);
template <class R, class A> struct Kind<R(A)> VALUE(4);
template <template <class> class C, class T> struct Kind<C<T>> VALUE(5);

template <class A, class B> struct Two VALUE(0);
template <class A> struct Two<A, A> VALUE(1);
template <class B> struct Two<char, B> VALUE(2);
template <> struct Two<char, char> VALUE(3);
template <class A, class B> struct Two<B *, A *> VALUE(sizeof(A) * 10 + sizeof(B));
template <class A> struct Two<A *, A *> VALUE(5);

template <int N> struct Fibonacci VALUE(Fibonacci<N - 1>::value + Fibonacci<N - 2>::value);
template <> struct Fibonacci<0> VALUE(0);
template <> struct Fibonacci<1> VALUE(1);
template <int N, bool = N % 2 == 0> struct Parity;
template <int N> struct Parity<N, true> VALUE(N / 2);
template <int N> struct Parity<N, false> VALUE(3 * N + 1);

template <class T> __device__ int describe(T) { return 0; }
template <> __device__ int describe<int>(int) { return 1; }
template <> __device__ int describe(float) { return 2; }
template <> __device__ inline int describe<>(const char *) { return 3; }
template <int N> __device__ int countdown() { return N + countdown<N - 1>(); }
template <> __device__ int countdown<0>() { return 0; }

template <class T> struct Holder {
    __device__ int get() { return 0; }
    __device__ int other() { return 7; }
    template <class U> struct Inner VALUE(0);
    template <class U> struct Inner<U *> VALUE(sizeof(T));
};
template <> __device__ int Holder<char>::get() { return 1; }
template <> struct Holder<void> { __device__ int get(); };
__device__ int Holder<void>::get() { return 2; }
struct Plain { template <class T> __device__ int size() { return sizeof(T); } };
template <> __device__ int Plain::size<void>() { return -1; }

template <class T> constexpr int stars = 0;
template <class T> constexpr int stars<T *> = 1 + stars<T>;
template <> constexpr int stars<void> = 50;
namespace library { template <class T> struct Trait VALUE(0); }
template <> struct library::Trait<Plain> VALUE(1);

template <class T> struct BitsOf { static constexpr int value = 8 * sizeof(T); };
template <> struct BitsOf<bool> { static constexpr int value = 1; };
template <class T, bool = BitsOf<T>::value >= 32> struct Packet {};
template <class T, bool Wide> struct BitsOf<Packet<T, Wide>> { static constexpr int value = Wide; };

__global__ void test(long long *out, int one) {
    SEE(Kind<char>::value); SEE(Kind<int>::value); SEE(Kind<int **>::value); SEE(Kind<const int *>::value);
    SEE(Kind<int *const>::value); SEE(Kind<const int &>::value); SEE(Kind<int[3]>::value); SEE(Kind<int(char)>::value);
    SEE(Kind<Holder<int>>::value); SEE(Kind<volatile int>::value);
    SEE(Two<int, long>::value); SEE(Two<int, int>::value); SEE(Two<char, int>::value); SEE(Two<char, char>::value);
    SEE(Two<short *, long *>::value); SEE(Two<int *, int *>::value);
    SEE(Fibonacci<20>::value); SEE(Parity<10>::value); SEE(Parity<7>::value); SEE(countdown<10>());
    SEE(describe(1L)); SEE(describe(1)); SEE(describe(1.0f)); SEE(describe("a")); SEE(describe<int>('a'));
    SEE(Holder<int>().get()); SEE(Holder<char>().get()); SEE(Holder<char>().other()); SEE(Holder<void>().get());
    SEE(Holder<short>::Inner<int>::value); SEE(Holder<short>::Inner<int *>::value);
    SEE(Plain().size<long>()); SEE(Plain().size<void>()); SEE(stars<int **>); SEE(stars<void *>);
    SEE(library::Trait<Plain>::value); SEE(library::Trait<int>::value);
    Packet<int> packet; SEE(BitsOf<decltype(packet)>::value);
}
