// The ranking of candidates, and default arguments.
#include "see.h"

struct Base {}; struct Middle : Base {}; struct Derived : Middle {};
struct FromInt { __device__ FromInt(int) {} };
struct Explicit { __device__ explicit Explicit(double) {} };
struct ToShort { __device__ operator short() const { return 1; } };
struct Either { __device__ operator int() const { return 1; } __device__ operator float() const { return 2; } };
struct Pair { int a, b; };
#define OVERLOAD(name, result, ...) __device__ int name(__VA_ARGS__) { return result; }

OVERLOAD(number, 1, int) OVERLOAD(number, 2, double) OVERLOAD(number, 3, long long) OVERLOAD(number, 4, char)
OVERLOAD(pointer, 1, int *) OVERLOAD(pointer, 2, const int *) OVERLOAD(pointer, 3, void *) OVERLOAD(pointer, 4, bool)
OVERLOAD(null, 1, int) OVERLOAD(null, 2, char *)
OVERLOAD(zero, 1, char *) OVERLOAD(zero, 2, FromInt)
OVERLOAD(binding, 1, int &) OVERLOAD(binding, 2, const int &)
OVERLOAD(nearest, 1, Base *) OVERLOAD(nearest, 2, Middle *) OVERLOAD(nearest, 3, void *)
OVERLOAD(nearest, 4, const Base &) OVERLOAD(nearest, 5, const Middle &)
OVERLOAD(user, 1, FromInt) OVERLOAD(user, 2, long) OVERLOAD(implicit, 1, Explicit) OVERLOAD(implicit, 2, FromInt)
OVERLOAD(two, 1, int, double) OVERLOAD(two, 2, double, double) OVERLOAD(two, 3, int)
OVERLOAD(listed, 1, Pair) OVERLOAD(listed, 2, long)
OVERLOAD(generic, 1, int) template <class T> OVERLOAD(generic, 2, T)
OVERLOAD(text, 1, const char *) OVERLOAD(text, 2, bool)
__device__ int deleted(double) = delete;
OVERLOAD(deleted, 1, int)

__device__ int defaults(int a, int b, int c = 3);
__device__ int defaults(int a, int b = 2, int c);
__device__ int defaults(int a, int b, int c) { return a * 100 + b * 10 + c; }
__device__ int counter;
__device__ int each_time(int value = ++counter) { return value; }
__device__ int qualified(const int value);
__device__ int qualified(int value) { return ++value; }

struct Object {
    __device__ int get() { return 1; }
    __device__ int get() const { return 2; }
    __device__ static int get(int) { return 3; }
};

__global__ void test(long long *out, int one) {
    SEE(number(1)); SEE(number(1.0f)); SEE(number((short)1)); SEE(number(true)); SEE(number('a')); SEE(number(1LL));
    SEE(number((signed char)1)); SEE(number(ToShort()));
    int n = 0, array[2]; const int fixed = 0; float f; const float constant = 0;
    SEE(pointer(&n)); SEE(pointer(&fixed)); SEE(pointer(&f)); SEE(pointer(&constant)); SEE(pointer(array));
    SEE(zero(1)); SEE(zero(0)); SEE(zero(one)); SEE(zero(0));  // like calls, told apart by more than a type
    SEE(null(0)); SEE(null(nullptr)); SEE(binding(n)); SEE(binding(fixed)); SEE(binding(1)); SEE(binding(f));
    Derived derived; Base base; SEE(nearest(&derived)); SEE(nearest(&base)); SEE(nearest(derived)); SEE(nearest(base));
    SEE(user(1)); SEE(implicit(1.0)); SEE(two(1, 1)); SEE(two(1.0f, 1)); SEE(two('a'));
    SEE(listed({1, 2})); SEE(listed({1})); SEE(generic(1)); SEE(generic('a')); SEE(generic<>(1)); SEE(generic(fixed));
    SEE(text("a")); SEE(text(one)); SEE(deleted('a'));
    int as_int = Either(); float as_float = Either(); SEE(as_int); SEE(as_float);
    SEE(defaults(1)); SEE(defaults(1, 5)); SEE(defaults(1, 5, 7));
    SEE(each_time()); SEE(each_time(9)); SEE(each_time());
    SEE(qualified(one));
    Object object; const Object &view = object; SEE(object.get());
    SEE(view.get()); SEE(view.get(0)); SEE(Object().get());
}
