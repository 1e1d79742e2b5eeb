// What a template or an earlier function can see of later declarations.
#include "see.h"

__device__ int pick(double) { return 1; }
__device__ int before() { return pick(0); }
template <class T> __device__ int not_dependent(T) { return pick(0); }
template <class T> __device__ int dependent(T value) { return pick(value); }
struct Early { __device__ int member() { return pick(0); } };
__device__ int with_default(int n = pick(0)) { return n; }
__device__ int pick(int) { return 2; }
__device__ int after() { return pick(0); }

// Only the arguments' own namespaces are searched again when a template is instantiated.
namespace late {
    struct Thing { __device__ operator double() const { return 0; } };
    __device__ int pick(Thing) { return 3; }
}
struct Global {};
__device__ int pick(Global) { return 4; }

constexpr int value = 10;
typedef char Type;
__device__ int helper() { return 11; }
template <class T> struct Base { int value = 20; typedef long Type; __device__ int helper() { return 21; } };
template <class T> struct Dependent : Base<T> {
    __device__ int unqualified() { return value + helper() + sizeof(Type); }
    __device__ int qualified() { return this->value + Base<T>::helper() + sizeof(typename Dependent::Type); }
};
template <class T> struct Fixed : Base<int> {
    __device__ int unqualified() { return value + helper() + sizeof(Type); }
};
template <class T> struct Using : Base<T> { using Base<T>::value; __device__ int get() { return value; } };

namespace space {
__device__ int sees_global() { return value; }
template <class T> __device__ int template_sees_global() { return value + sizeof(Type); }
constexpr int value = 30;
typedef int Type;
__device__ int sees_own() { return value; }
}
namespace extra { __device__ int pick(char) { return 5; } }
__device__ int before_directive() { return pick('a'); }
using namespace extra;

template <class T> struct Trait { static constexpr int value = 0; };
template <class T> __device__ int read_trait() { return Trait<T>::value; }
template <> struct Trait<Global> { static constexpr int value = 6; };

// A base's template arguments bring no namespace, so one that is the class itself leads nowhere.
namespace tags { struct Tag {}; template <class T> __device__ int found(const T &, int) { return 1; } }
template <class T> __device__ int found(const T &, long) { return 2; }
template <class... T> struct Mixin {};
struct Recurring : Mixin<Recurring, Recurring *, tags::Tag> {};

__global__ void test(long long *out, int one) {
    SEE(before()); SEE(after()); SEE(not_dependent(0)); SEE(dependent(0)); SEE(Early().member()); SEE(with_default());
    SEE(dependent(late::Thing())); SEE(dependent(Global()));
    SEE(Dependent<int>().unqualified()); SEE(Dependent<int>().qualified()); SEE(Fixed<int>().unqualified());
    SEE(Using<int>().get()); SEE(space::sees_global()); SEE(space::template_sees_global<int>()); SEE(space::sees_own());
    SEE(before_directive()); SEE(pick('a')); SEE(read_trait<Global>());
    SEE(found(Recurring(), 0)); SEE(found(Mixin<Recurring, tags::Tag>(), 0));
}
