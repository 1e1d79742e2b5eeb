// <concepts>, and the traits of virtual functions, pointers to members and `noexcept`.
#include <concepts>
#include <cstdlib>
#include <new>
#include <type_traits>
#include "see.h"

struct Plain { int n; __device__ bool operator==(const Plain &other) const { return n == other.n; } };
struct Derived : Plain {};
class Hidden : Plain {};
struct Throwing {
    __device__ Throwing() {}
    __device__ Throwing(const Throwing &) {}
    __device__ Throwing &operator=(const Throwing &) { return *this; }
    __device__ Throwing(Throwing &&) noexcept {}
    __device__ Throwing &operator=(Throwing &&) noexcept { return *this; }
};
struct Pinned { Pinned(Pinned &&) = delete; };
struct Eternal { ~Eternal() = delete; };
struct Shape { __device__ virtual int sides() = 0; };
struct Owned { __device__ virtual ~Owned() {} };
struct Doubler { __device__ int operator()(int n) const { return 2 * n; } };

#define ASK(T, trait) SEE(std::trait<T>::value); SEE(std::trait##_v<T>);

template <class T> __device__ void about_objects(long long *&out) {
    SEE(std::integral<T>); SEE(std::signed_integral<T>); SEE(std::unsigned_integral<T>); SEE(std::floating_point<T>);
    SEE(std::destructible<T>); SEE(std::default_initializable<T>); SEE(std::move_constructible<T>);
    SEE(std::copy_constructible<T>); SEE(std::movable<T>); SEE(std::semiregular<T>); SEE(std::regular<T>);
    SEE(std::equality_comparable<T>); SEE(std::totally_ordered<T>);
    SEE(std::same_as<T, int>); SEE(std::derived_from<T, Plain>); SEE(std::convertible_to<T, double>);
    SEE(std::constructible_from<T, int *>); SEE(std::assignable_from<T &, T>);
    SEE(std::invocable<T, int>); SEE(std::regular_invocable<T, Plain>);
    ASK(T, is_nothrow_default_constructible) ASK(T, is_nothrow_copy_constructible) ASK(T, is_nothrow_move_constructible)
    ASK(T, is_nothrow_copy_assignable) ASK(T, is_nothrow_move_assignable) ASK(T, is_nothrow_constructible)
    SEE(std::is_nothrow_assignable<T &, const T &>::value); SEE(std::is_nothrow_assignable_v<T &, T>);
}

template <class T> __device__ void about_kinds(long long *&out) {
    ASK(T, is_polymorphic) ASK(T, is_abstract) ASK(T, has_virtual_destructor)
    ASK(T, is_member_pointer) ASK(T, is_member_object_pointer) ASK(T, is_member_function_pointer)
}

template <class... T> __device__ void about(long long *&out) { (about_objects<T>(out), ...); }
template <class... T> __device__ void kinds(long long *&out) { (about_kinds<T>(out), ...); }

__global__ void test(long long *out, int one) {
    about<int, unsigned char, bool, float, int *, Plain, Derived, Hidden, Throwing, Pinned, Eternal, Doubler>(out);
    kinds<int, Plain, Shape, Owned, int Plain::*, int (Shape::*)()>(out);
    const std::nothrow_t &quiet = std::nothrow;
    int *made = new (quiet) int(one), *raw = (int *)std::malloc(sizeof(int));
    *raw = *made + 1;
    SEE(*raw);
    delete made;
    std::free(raw);
}
