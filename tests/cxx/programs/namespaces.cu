// Qualified lookup, using-declarations and -directives, and argument-dependent lookup.
#include "see.h"

constexpr int value = 1;
namespace outer {
constexpr int value = 2;
__device__ int find(int) { return 10; }
namespace inner {
__device__ int get() { return value * 10 + ::value; }
__device__ int find(double) { return 11; }
__device__ int hidden() { return find(1); }
__device__ int defined_outside();
}
}
namespace outer { __device__ int reopened() { return inner::get() + value; } }
__device__ int outer::inner::defined_outside() { return value; }
namespace a::b::c { constexpr int deep = 3; }
namespace shortcut = a::b::c;
namespace { __device__ int unnamed() { return 4; } }
namespace library {
    inline namespace v2 { __device__ int version() { return 2; } }
    namespace v1 { __device__ int version() { return 1; } }
}
namespace merged { using outer::find; using outer::inner::find; }
namespace chained { using namespace a::b::c; }
extern "C" { __device__ int with_c_linkage() { return 5; } }

namespace shapes {
struct Circle { int radius; __device__ friend int area(Circle c) { return 3 * c.radius * c.radius; } };
enum Kind { round };
__device__ int measure(Circle) { return 1; }
__device__ int measure(Kind) { return 2; }
__device__ int measure(const Circle *) { return 3; }
__device__ int operator+(Circle a, Circle b) { return a.radius + b.radius; }
template <class T> __device__ int inspect(const T &) { return 4; }
}
struct Ring : shapes::Circle {};
template <class T> struct Box {};
struct Anything { template <class T> __device__ Anything(T) {} };
__device__ int measure(Anything) { return 9; }
struct Scale {
    __device__ int measure(shapes::Circle) { return 7; }
    __device__ int use() { return measure(shapes::Circle{}); }
};
struct shared_name { int n; };
__device__ int shared_name(int n) { return n + 1; }

__global__ void test(long long *out, int one) {
    SEE(value); SEE(outer::value); SEE(outer::inner::get()); SEE(outer::inner::hidden()); SEE(::outer::reopened());
    SEE(outer::inner::defined_outside()); SEE(shortcut::deep);
    SEE(chained::deep); SEE(unnamed()); SEE(with_c_linkage());
    SEE(library::version()); SEE(library::v1::version()); SEE(merged::find(1)); SEE(merged::find(1.0));
    { using outer::value; SEE(value); SEE(::value); }
    { using namespace chained; SEE(deep); int deep = 8; SEE(deep); }
    { int outer = 6; SEE(outer + outer::value); }

    shapes::Circle circle = {2};
    SEE(measure(circle)); SEE(measure(shapes::round)); SEE(measure((const shapes::Circle *)&circle)); SEE(area(circle));
    SEE((measure)(circle)); SEE(::measure(circle)); SEE(Scale().use()); SEE(circle + circle);
    SEE(inspect(Ring())); SEE(inspect(Box<shapes::Kind>()));
    struct shared_name object = {shared_name(1)}; SEE(object.n);
}
