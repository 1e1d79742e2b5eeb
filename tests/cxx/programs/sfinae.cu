// Substitution failures that remove a candidate.
#include "see.h"

template <bool, class T = void> struct EnableIf {};
template <class T> struct EnableIf<true, T> { using type = T; };
template <bool B, class T = void> using Enable = typename EnableIf<B, T>::type;
template <class...> using Void = void;
template <class T> __device__ T &&value_of();
struct Rich {
    using type = int;
    int member;
    __device__ int size() const { return 3; }
    __device__ int operator+(Rich) const { return 0; }
};
struct Poor {};
struct Incomplete;
struct Deleted { __device__ int size() const = delete; };

template <class T> __device__ typename EnableIf<(sizeof(T) < 4), int>::type in_result(T) { return 1; }
template <class T> __device__ typename EnableIf<(sizeof(T) >= 4), int>::type in_result(T) { return 2; }
template <int N, Enable<N % 2 == 0, int> = 0> __device__ int in_parameter() { return 1; }
template <int N, Enable<N % 2 != 0, int> = 0> __device__ int in_parameter() { return 2; }
template <class T> __device__ int in_argument(T, typename T::type * = nullptr) { return 1; }
template <class T> __device__ int in_argument(T, Enable<sizeof(T) == 1> * = nullptr) { return 2; }
template <class T> __device__ auto size(const T &t, int) -> decltype(t.size()) { return t.size(); }
template <class T> __device__ int size(const T &, long) { return -1; }
template <int N> __device__ int bound(char (*)[N > 0 ? 1 : -1]) { return 1; }
template <int N> __device__ int bound(const void *) { return 2; }

#define DETECTOR(Name, ...)                                                                \
    template <class T, class = void> struct Name { static constexpr bool value = false; }; \
    template <class T> struct Name<T, Void<__VA_ARGS__>> { static constexpr bool value = true; };
DETECTOR(HasType, typename T::type)
DETECTOR(HasMember, decltype(T::member))
DETECTOR(Adds, decltype(value_of<T>() + value_of<T>()))
DETECTOR(Dereferences, decltype(*value_of<T>()))
DETECTOR(Assigns, decltype(value_of<T>() = 1))
DETECTOR(IsComplete, char[sizeof(T)])
DETECTOR(Points, T *)
DETECTOR(CastsToInt, decltype(static_cast<int>(value_of<T>())))
DETECTOR(FitsInt, decltype(int{value_of<T>()}))

template <class T> struct Classic {
    template <class U> __device__ static char probe(typename U::type *);
    template <class U> __device__ static long probe(...);
    enum { value = sizeof(probe<T>(0)) == 1 };
};
struct Picky {
    int how;
    template <class T, class = Enable<sizeof(T) == 1>> __device__ Picky(T) : how(1) {}
    __device__ Picky(double) : how(2) {}
};

__global__ void test(long long *out, int one) {
    SEE(in_result('a')); SEE(in_result(1.0)); SEE(in_parameter<4>()); SEE(in_parameter<5>());
    SEE(in_argument(Rich())); SEE(in_argument(Poor())); SEE(size(Rich(), 0)); SEE(size(1, 0)); SEE(size(Deleted(), 0));
    char cell[1]; SEE(bound<1>(&cell)); SEE(bound<0>(&cell));
    SEE(HasType<Rich>::value); SEE(HasType<Poor>::value); SEE(HasType<int>::value);
    SEE(HasMember<Rich>::value); SEE(HasMember<Poor>::value);
    SEE(Adds<Rich>::value); SEE(Adds<Poor>::value); SEE(Adds<float>::value); SEE(Adds<int *>::value);
    SEE(Dereferences<int *>::value); SEE(Dereferences<int>::value);
    SEE(Assigns<int &>::value); SEE(Assigns<const int &>::value); SEE(Assigns<int>::value);
    SEE(IsComplete<Poor>::value); SEE(IsComplete<Incomplete>::value);
    SEE(Points<int>::value); SEE(Points<int &>::value);
    SEE(CastsToInt<float>::value); SEE(CastsToInt<int *>::value);
    SEE(FitsInt<short>::value); SEE(FitsInt<float>::value);
    SEE(Classic<Rich>::value); SEE(Classic<int>::value); SEE(Picky('a').how); SEE(Picky(1).how);
}
