// Pointers to data members and to member functions.
#include "see.h"

#include <functional>
#include <type_traits>

struct Point {
    int x, y;
    union { float real; int bits; };
    __device__ int sum(int k) const { return x + y + k; }
    __device__ int product(int k) const { return x * y * k; }
    static __device__ int unbound() { return 9; }
};
struct Tag { long long tag; };
struct Tagged : Tag, Point { int z; };
struct Column { int Point::*member; int (Point::*method)(int) const; };
typedef int (Point::*Method)(int) const;

template <class C, class T> __device__ T get(const C &object, T C::*member) { return object.*member; }
template <int Point::*Member> __device__ int fixed(Point p) { return p.*Member; }
template <auto F> __device__ int bound(Point p) { return (p.*F)(1); }
template <class T> struct Arity;
template <class R, class C, class... A> struct Arity<R (C::*)(A...) const> { static constexpr int value = sizeof...(A); };
template <class T> __device__ constexpr int has_sum(decltype(&T::sum)) { return 1; }
template <class T> __device__ constexpr int has_sum(...) { return 0; }
template <class T> __device__ constexpr int is_class(int T::*) { return 1; }
template <class T> __device__ constexpr int is_class(...) { return 0; }
__device__ int Point::*const axes[] = {&Point::x, &Point::y};

__global__ void test(long long *out, int one) {
    Point p{3, 4}, *q = &p;
    int Point::*member = one ? &Point::y : &Point::x;
    SEE(p.*member); q->*member += 10; SEE(p.y); SEE(2 * p.*axes[one - 1]); SEE(get(p, &Point::x));
    p.*(&Point::bits) = 5; SEE(p.bits); SEE(fixed<&Point::y>(p));
    SEE(sizeof member); SEE(sizeof(Method)); SEE(__builtin_bit_cast(long long, member));

    Column none = {};
    SEE(none.member == nullptr); SEE(!none.method); SEE(bool(member)); SEE(member != &Point::x); SEE(none.member == 0);
    SEE(__builtin_bit_cast(long long, none.member));

    Tagged t; t.x = 6; t.y = 7;
    int Tagged::*wider = member, Tagged::*still_none = none.member;
    SEE(t.*wider); SEE(t.*member); SEE(still_none == nullptr); SEE(p.*static_cast<int Point::*>(wider));

    SEE((p.*&Point::sum)(1)); SEE(bound<&Point::product>(p)); SEE(Arity<Method>::value);
    SEE(has_sum<Point>(nullptr)); SEE(has_sum<Tag>(nullptr)); SEE(is_class<Tag>(0)); SEE(is_class<int>(0));
    SEE(std::is_class_v<Method>); SEE(std::is_scalar_v<Method>); SEE(std::is_member_function_pointer_v<Method>);
    SEE(std::is_member_object_pointer_v<decltype(member)>); SEE(std::invoke(member, q));
    SEE((&Point::unbound)()); SEE(std::is_invocable_v<Method, Point *, int>); SEE(std::is_invocable_v<Method, Point>);
}
