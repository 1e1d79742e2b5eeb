// <type_traits>. Each trait is asked about a list of types, and the answers make one number.
#include "see.h"

#include <type_traits>
#include <utility>
using namespace std;

struct Empty {};
struct Plain { int n; };
struct Derived : Plain { int m; };
struct Managed { __device__ Managed(int); __device__ Managed(const Managed &); __device__ ~Managed(); };
class Unique {
    int n;

public:
    Unique() = default;
    Unique(Unique &&) = default;
    Unique &operator=(Unique &&) = default;
};
struct Callable { __device__ short operator()(int) const; };
union Either { int a; float b; };
enum Loose { loose };
enum class Scoped : short {};

template <class... T> struct Types {
    template <template <class> class Trait> __device__ static long long ask() {
        long long answers = 0;
        return ((answers = 2 * answers + Trait<T>::value), ...);
    }
};
using All = Types<void, const void, nullptr_t, bool, char, unsigned char, const short, volatile unsigned, long long,
                  char16_t, float, const double, int *, const int *, int *const, int &, const int &, int &&, int[2],
                  const int[2][3], int(int), int (*)(int), Empty, Plain, Derived, Managed, Unique, Either, Loose,
                  Scoped>;
using Objects = Types<int, const float, int *, int[2], Empty, Plain, Derived, Managed, Unique, Either, Scoped>;
#define ASK(List, trait) SEE(List::ask<trait>()), SEE(trait##_v<int>)
#define GIVES(trait, T, ...) SEE(__is_same(trait##_t<T>, __VA_ARGS__) && __is_same(trait<T>::type, __VA_ARGS__))

template <class T, class = void> constexpr bool has_type = false;
template <class T> constexpr bool has_type<T, void_t<typename T::type>> = true;
template <class T> struct Explodes { static constexpr bool value = T::nothing; };
__device__ constexpr int when() { return is_constant_evaluated() ? 1 : 2; }

__global__ void test(long long *out, int one) {
    ASK(All, is_void); ASK(All, is_null_pointer); ASK(All, is_integral);
    ASK(All, is_floating_point); ASK(All, is_array);
    ASK(All, is_pointer); ASK(All, is_reference); ASK(All, is_lvalue_reference); ASK(All, is_rvalue_reference);
    ASK(All, is_const); ASK(All, is_volatile); ASK(All, is_function); ASK(All, is_enum); ASK(All, is_union);
    ASK(All, is_class); ASK(All, is_arithmetic); ASK(All, is_fundamental); ASK(All, is_compound); ASK(All, is_object);
    ASK(All, is_scalar); ASK(All, is_signed); ASK(All, is_unsigned);
    ASK(Objects, is_empty); ASK(Objects, is_aggregate); ASK(Objects, is_standard_layout); ASK(Objects, is_trivial);
    ASK(Objects, is_pod); ASK(Objects, is_trivially_copyable); ASK(Objects, is_trivially_destructible);
    ASK(Objects, is_trivially_default_constructible); ASK(Objects, is_trivially_copy_constructible);
    ASK(Objects, is_default_constructible); ASK(Objects, is_copy_constructible); ASK(Objects, is_move_constructible);
    ASK(Objects, is_copy_assignable); ASK(Objects, is_move_assignable); ASK(Objects, alignment_of); ASK(All, rank);

    GIVES(type_identity, const int, const int); GIVES(remove_const, const volatile int, volatile int);
    GIVES(remove_volatile, volatile int, int); GIVES(remove_cv, const volatile int, int);
    GIVES(remove_cv, const int *, const int *); GIVES(remove_reference, const int &&, const int);
    GIVES(remove_cvref, const int &, int); GIVES(remove_extent, int[2][3], int[3]);
    GIVES(remove_all_extents, int[][3], int); GIVES(remove_pointer, const int *const, const int);
    GIVES(add_const, int *, int *const); GIVES(add_volatile, int, volatile int); GIVES(add_cv, int &, int &);
    GIVES(add_pointer, int &, int *); GIVES(add_lvalue_reference, int &&, int &);
    GIVES(add_lvalue_reference, void, void);
    GIVES(add_rvalue_reference, int, int &&); GIVES(make_signed, const unsigned long long, const long long);
    GIVES(make_signed, char, signed char); GIVES(make_unsigned, long, unsigned long);
    GIVES(make_unsigned, Scoped, unsigned short); GIVES(underlying_type, Scoped, short);
    GIVES(decay, const int &, int); GIVES(decay, const int (&)[2], const int *); GIVES(decay, int(int), int (*)(int));

    SEE(is_same_v<int, signed>); SEE(is_same<int, const int>::value); SEE(is_base_of_v<Plain, Derived>);
    SEE(is_base_of<Derived, Plain>::value); SEE(is_convertible_v<int, Managed>);
    SEE(is_convertible<Scoped, int>::value);
    SEE(is_assignable_v<int &, float>); SEE(is_assignable<int, int>::value); SEE(is_constructible_v<Managed, char>);
    SEE(is_constructible<Managed, int, int>::value);
    SEE(is_invocable_v<Callable, char>); SEE(is_invocable<Callable>::value);
    SEE(is_same_v<invoke_result_t<Callable, int>, short>); SEE(has_type<invoke_result<Callable, Empty>>);
    SEE(is_same_v<common_type_t<char, const int &, float>, float>); SEE(is_same_v<common_type_t<short, short>, short>);
    SEE(has_type<common_type<int, Empty>>); SEE(has_type<enable_if<false>>); SEE(sizeof(enable_if_t<true, short>));
    SEE(sizeof(conditional_t<false, char, long>)); SEE(sizeof(conditional<true, char, long>::type));
    SEE(extent_v<int[2][3], 1>); SEE(extent<int[4]>::value); SEE(extent_v<int[][3], 1>); SEE(extent_v<int>);
    SEE(sizeof(aligned_storage_t<5, 4>)); SEE(alignof(aligned_storage<5, 8>::type)); SEE_TYPE(declval<int>(), int &&);
    SEE(integral_constant<short, 4>() + integral_constant<int, 2>()()); SEE(is_same_v<bool_constant<true>, true_type>);
    SEE(conjunction_v<true_type, false_type, Explodes<int>>); SEE(conjunction<>::value); SEE(negation_v<false_type>);
    SEE(disjunction_v<false_type, true_type, Explodes<int>>); SEE(disjunction<false_type>::value);
    SEE(negation<true_type>::value);
    constexpr int early = when(); SEE(early); SEE(when() * one);
    struct Throws { __device__ ~Throws() noexcept(false) {} };
    class Sealed { ~Sealed() = default; };
    SEE(std::is_destructible<Throws[2]>::value); SEE(std::is_destructible_v<Sealed>); SEE(std::is_destructible_v<void>);
    SEE(std::is_nothrow_destructible<int &>::value); SEE(std::is_nothrow_destructible_v<Throws>);
    SEE(std::is_invocable_r<long, int (*)()>::value); SEE(std::is_invocable_r_v<int *, int (*)()>);
    SEE(std::is_trivially_constructible<int, long>::value); SEE(std::is_trivially_constructible_v<Sealed>);
    SEE(std::is_trivially_move_constructible<int>::value); SEE(std::is_trivially_move_constructible_v<Sealed>);
}
