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

struct Base { int field; using type = int; __device__ int run(int) { return 3; } };
class Hidden : Base {
public:
    __device__ int own() { return sizeof(decltype(static_cast<Base *>(this))) + std::is_convertible_v<Hidden *, Base *>; }
};
struct Guarded : protected Base {};
struct Below : Guarded {};
class Lending : Base { public: using Base::run; };
struct Left : Base {};
struct Right : Base {};
struct Both : Left, Right {};
class Secret { using type = int; static constexpr int number = 4; template <class, class> friend struct trusted; };
template <class T, class = void> struct has_type : std::false_type {};
template <class T> struct has_type<T, std::void_t<typename T::type>> : std::true_type {};
template <class T, class = void> struct trusted : std::false_type {};
template <class T> struct trusted<T, std::void_t<typename T::type>> : std::true_type {};
template <class T> __device__ typename T::type typed(int) { return 1; }
template <class T> __device__ int typed(long) { return 2; }
template <class T, int = T::number> __device__ int numbered(int) { return 1; }
template <class T> __device__ int numbered(long) { return 2; }
template <class T> __device__ auto down(Base *b, int) -> decltype(static_cast<T *>(b), 0) { return 1; }
template <class T> __device__ int down(Base *, long) { return 2; }
template <class T> __device__ auto forced(Base *b, int) -> decltype((T *)b, 0) { return 1; }
template <class T> __device__ auto field(T t, int) -> decltype(t.field) { return 1; }
template <class T> __device__ int field(T, long) { return 2; }
template <class D> class Mixin { friend D; using type = short; };
template <class T> struct Mixed : Mixin<Mixed<T>> {
    template <class M = Mixin<Mixed>> __device__ static typename M::type get() { return 6; }
};

struct Eternal { ~Eternal() = delete; };
class Managed { ~Managed() = default; };
struct Holder { Managed part; };
struct Abstract { protected: __device__ Abstract() {} __device__ Abstract(const Abstract &) {} __device__ ~Abstract() {} };
struct Concrete : Abstract {};
class Factory { __device__ Factory() {} };
struct Product { Factory part; };

__global__ void test(long long *out, int one) {
    SEE(has_size<Open>::value); SEE(has_size<Closed>::value); SEE(has_size<Trusting>::value); SEE(has_size<Heir>::value);
    SEE(run(Open{}, 0)); SEE(run(Closed{}, 0));
    SEE(std::is_copy_constructible_v<Unique>); SEE(std::is_default_constructible_v<Unique>);
    SEE(std::is_aggregate_v<Open>); SEE(std::is_aggregate_v<Closed>);
    SEE(Trusting().own()); SEE(Friend::peek({})); SEE(Heir().own());
    SEE((std::is_convertible_v<Hidden *, Base *>)); SEE((std::is_convertible_v<Hidden &, Base &>));
    SEE((std::is_convertible_v<Hidden, Base>)); SEE((std::is_convertible_v<Below *, Base *>));
    SEE((std::is_convertible_v<Below *, Guarded *>)); SEE((std::is_convertible_v<Both *, Base *>));
    SEE((std::is_constructible_v<Base, Guarded>)); SEE((std::is_assignable_v<Base &, Hidden>));
    SEE((std::is_base_of_v<Base, Hidden>)); SEE(std::is_aggregate_v<Hidden>); SEE(std::is_aggregate_v<Left>);
    SEE(Hidden().own()); SEE(run(Hidden{}, 0)); SEE(run(Lending{}, 0)); SEE(run(Left{}, 0));
    SEE(has_type<Secret>::value); SEE(has_type<Hidden>::value); SEE(has_type<Left>::value); SEE(trusted<Secret>::value);
    SEE(typed<Secret>(0)); SEE(typed<Left>(0)); SEE(numbered<Secret>(0)); SEE(Mixed<int>::get());
    SEE(down<Hidden>(nullptr, 0)); SEE(down<Left>(nullptr, 0)); SEE(forced<Hidden>(nullptr, 0));
    SEE(field(Hidden{}, 0)); SEE(field(Left{}, 0));
    SEE(std::is_default_constructible_v<Eternal>); SEE(std::is_default_constructible_v<Managed>);
    SEE(std::is_copy_constructible_v<Holder>); SEE(std::is_trivially_destructible_v<Managed>);
    SEE(std::is_copy_constructible_v<Abstract>); SEE(std::is_copy_constructible_v<Concrete>);
    SEE(std::is_default_constructible_v<Concrete>); SEE(std::is_default_constructible_v<Product>);
    Slots<std::integer_sequence<int, 0, 1>, int, float> slots;
    SEE((static_cast<Slot<1, float> &>(slots).value));
}
