// Which of several function templates is the more specialised.
#include "see.h"

template <class T> struct Box {};
template <int N> struct Size {};
#define CANDIDATE(name, result, ...) __device__ int name(__VA_ARGS__) { return result; }

template <class T> CANDIDATE(shape, 1, T)
template <class T> CANDIDATE(shape, 2, T *)
template <class T> CANDIDATE(shape, 3, const T *)
template <class T> CANDIDATE(shape, 4, Box<T>)
template <class T> CANDIDATE(shape, 5, Box<T *>)
template <int N> CANDIDATE(shape, 6, Size<N>)

template <class T> CANDIDATE(binding, 1, T &)
template <class T> CANDIDATE(binding, 2, const T &)
template <class T> CANDIDATE(forwarding, 1, T &&)
template <class T> CANDIDATE(forwarding, 2, T &)
template <class T> CANDIDATE(greedy, 1, T &&)
template <class T> CANDIDATE(greedy, 2, const T &)

template <class T, class U> CANDIDATE(two, 1, T, U)
template <class T> CANDIDATE(two, 2, T, T)
template <class T> CANDIDATE(two, 3, T *, int)
template <class... T> CANDIDATE(pack, 1, T...)
template <class T, class... U> CANDIDATE(pack, 2, T, U...)
template <class T> CANDIDATE(pack, 3, T)
template <class T> CANDIDATE(defaulted, 1, T)
template <class T> CANDIDATE(defaulted, 2, T *, int = 0)
template <class T> CANDIDATE(array, 1, const T &)
template <class T, int N> CANDIDATE(array, 2, const T (&)[N])
template <int N, class T> CANDIDATE(given, 1, T)
template <int N, class T> CANDIDATE(given, 2, Box<T>)

// Overloading picks the template first, so this specialisation of the loser is never seen.
template <class T> CANDIDATE(trap, 1, T)
template <> CANDIDATE(trap<int *>, 2, int *)
template <class T> CANDIDATE(trap, 3, T *)

__global__ void test(long long *out, int one) {
    int n = 0, cells[2] = {}; const int fixed = 0;
    SEE(shape(n)); SEE(shape(&n)); SEE(shape(&fixed));
    SEE(shape(Box<int>())); SEE(shape(Box<int *>())); SEE(shape(Size<2>()));
    SEE(binding(n)); SEE(binding(fixed)); SEE(binding(1)); SEE(forwarding(n)); SEE(forwarding(1));
    SEE(greedy(n)); SEE(greedy(fixed)); SEE(greedy(1));
    SEE(two(1, 1.0)); SEE(two(1, 1)); SEE(two(&n, 1)); SEE(two(&n, 'a'));
    SEE(pack()); SEE(pack(1)); SEE(pack(1, 2)); SEE(defaulted(&n)); SEE(array(n)); SEE(array(cells));
    SEE(given<1>(n)); SEE(given<1>(Box<int>())); SEE(trap(&n));
}
