// Access changes no value, except where a template asks whether code is well-formed.
#include <type_traits>
#include <utility>
#include "see.h"

template <class T, class = void> struct has_size : std::false_type {};
template <class T> struct has_size<T, std::void_t<decltype(std::declval<T>().size)>> : std::true_type {};
template <class T> __device__ auto run(T t, int) -> decltype(t.run(1)) { return t.run(1); }
template <class T> __device__ int run(T, long) { return -1; }

struct Open { int size; __device__ int run(int x) { return x + 1; } };
class Closed { int size = 0; __device__ int run(int x) { return x + 2; } public: __device__ int run() { return 0; } };
class Unique { Unique(const Unique &); public: __device__ Unique() {} };
class Trusting {
    int size = 5;
    friend struct Friend;
public:
    __device__ int own() { decltype(this->size) copy = size; return copy; }
};
struct Friend { __device__ static int peek(Trusting t) { decltype(t.size) size = t.size; return size; } };
struct Parent { protected: short size = 7; };
struct Heir : Parent { __device__ int own() { return sizeof(decltype(this->size)); } };

template <int I, class T> struct Slot { T value; __device__ Slot(T value) : value(value) {} };
template <class Indices, class... T> struct Slots;
template <int... I, class... T> struct Slots<std::integer_sequence<int, I...>, T...> : Slot<I, T>... {
    __device__ Slots() : Slot<I, T>(I + 3)... {}
};

__global__ void test(long long *out, int one) {
    SEE(has_size<Open>::value); SEE(has_size<Closed>::value); SEE(has_size<Trusting>::value); SEE(has_size<Heir>::value);
    SEE(run(Open{}, 0)); SEE(run(Closed{}, 0));
    SEE(std::is_copy_constructible_v<Unique>); SEE(std::is_default_constructible_v<Unique>);
    SEE(std::is_aggregate_v<Open>); SEE(std::is_aggregate_v<Closed>);
    SEE(Trusting().own()); SEE(Friend::peek({})); SEE(Heir().own());
    Slots<std::integer_sequence<int, 0, 1>, int, float> slots;
    SEE((static_cast<Slot<1, float> &>(slots).value));
}
