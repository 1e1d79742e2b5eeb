// <type_traits>.
#pragma once

// The short spellings of a trait: `name_v` for its value and `name_t` for its type.
#define TRAIT_VALUE(name) template <class... T> constexpr auto name##_v = name<T...>::value;
#define UNARY_TRAIT_VALUE(name) template <class T> constexpr auto name##_v = name<T>::value;
#define TRAIT_TYPE(name) template <class T> using name##_t = typename name<T>::type;

#define PREDICATE(name, ...) template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; UNARY_TRAIT_VALUE(name)
#define RELATION(name, ...)                                                    \
    template <class T, class U> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T, class U> constexpr bool name##_v = name<T, U>::value;
#define TRANSFORMATION(name, ...) template <class T> struct name { using type = __VA_ARGS__; }; TRAIT_TYPE(name)

namespace std {

template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    using value_type = T;
    using type = integral_constant;
    constexpr operator T() const noexcept { return Value; }
    constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;

template <bool Condition, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;

template <bool Condition, class T, class F> struct conditional { using type = T; };
template <class T, class F> struct conditional<false, T, F> { using type = F; };
template <bool Condition, class T, class F> using conditional_t = typename conditional<Condition, T, F>::type;

template <class... T> using void_t = void;
template <class T> T &&declval() noexcept;
constexpr bool is_constant_evaluated() { return __builtin_is_constant_evaluated(); }

template <class T, class U> struct is_same : bool_constant<__is_same(T, U)> {};
template <class T, class U> constexpr bool is_same_v = __is_same(T, U);

// Taking a type apart.
TRANSFORMATION(type_identity, T)
TRANSFORMATION(remove_const, T)
template <class T> struct remove_const<const T> { using type = T; };
TRANSFORMATION(remove_volatile, T)
template <class T> struct remove_volatile<volatile T> { using type = T; };
TRANSFORMATION(remove_cv, remove_const_t<remove_volatile_t<T>>)
TRANSFORMATION(remove_reference, T)
template <class T> struct remove_reference<T &> { using type = T; };
template <class T> struct remove_reference<T &&> { using type = T; };
TRANSFORMATION(remove_cvref, remove_cv_t<remove_reference_t<T>>)
TRANSFORMATION(remove_extent, T)
template <class T> struct remove_extent<T[]> { using type = T; };
template <class T, size_t N> struct remove_extent<T[N]> { using type = T; };
TRANSFORMATION(remove_all_extents, T)
template <class T> struct remove_all_extents<T[]> : remove_all_extents<T> {};
template <class T, size_t N> struct remove_all_extents<T[N]> : remove_all_extents<T> {};
TRANSFORMATION(remove_pointer, T)
template <class T> struct remove_pointer<T *> { using type = T; };
template <class T> struct remove_pointer<T *const> { using type = T; };
template <class T> struct remove_pointer<T *volatile> { using type = T; };
template <class T> struct remove_pointer<T *const volatile> { using type = T; };

}  // namespace std

namespace __hipc {

template <class T, class... Choices> constexpr bool is_one_of = (__is_same(T, Choices) || ...);

template <size_t Size> struct integers_of_size;
template <> struct integers_of_size<1> { using with_sign = signed char; using without_sign = unsigned char; };
template <> struct integers_of_size<2> { using with_sign = short; using without_sign = unsigned short; };
template <> struct integers_of_size<4> { using with_sign = int; using without_sign = unsigned; };
template <> struct integers_of_size<8> { using with_sign = long; using without_sign = unsigned long; };
template <> struct integers_of_size<16> { using with_sign = __int128; using without_sign = unsigned __int128; };
template <size_t Size> using signed_of_size = typename integers_of_size<Size>::with_sign;
template <size_t Size> using unsigned_of_size = typename integers_of_size<Size>::without_sign;

// The signed and unsigned forms of an integer or enumeration. Only `long long` is not settled by its size.
template <class T> struct signedness : integers_of_size<sizeof(T)> {};
template <> struct signedness<long long> { using with_sign = long long; using without_sign = unsigned long long; };
template <> struct signedness<unsigned long long> : signedness<long long> {};

template <class From, class To> struct with_qualifiers_of { using type = To; };
template <class From, class To> struct with_qualifiers_of<const From, To> { using type = const To; };
template <class From, class To> struct with_qualifiers_of<volatile From, To> { using type = volatile To; };
template <class From, class To> struct with_qualifiers_of<const volatile From, To> { using type = const volatile To; };

// There is no reference to void.
template <class T, class = void> struct references { using lvalue = T; using rvalue = T; };
template <class T> struct references<T, std::void_t<T &>> { using lvalue = T &; using rvalue = T &&; };

template <class T, class = void> struct sign_test : std::false_type {};
template <class T>
struct sign_test<T, std::enable_if_t<std::is_arithmetic_v<T>>> : std::bool_constant<(T(-1) < T(0))> {};

template <class T, bool = __is_enum(T)> struct underlying {};
template <class T> struct underlying<T, true> { using type = __underlying_type(T); };

// These two have a member `type` only where the expression is valid, so that they can be used for SFINAE.
template <class Void, class... T> struct common {};
template <class T> struct common<void, T> { using type = std::decay_t<T>; };
template <class T, class U, class... Rest>
struct common<std::void_t<decltype(true ? std::declval<T>() : std::declval<U>())>, T, U, Rest...>
    : common<void, decltype(true ? std::declval<T>() : std::declval<U>()), Rest...> {};

template <class T> concept destructible = requires(T &object) { object.~T(); };
template <class T> concept nothrow_destructible = requires(T &object) { { object.~T() } noexcept; };

template <class Void, class F, class... Arguments> struct call_result { static constexpr bool valid = false; };
template <class F, class... Arguments>
struct call_result<std::void_t<decltype(std::declval<F>()(std::declval<Arguments>()...))>, F, Arguments...> {
    static constexpr bool valid = true;
    using type = decltype(std::declval<F>()(std::declval<Arguments>()...));
};
template <class F, class... Arguments>
struct call_result<std::void_t<decltype(invoke_member(std::declval<F>(), std::declval<Arguments>()...))>, F, Arguments...> {
    static constexpr bool valid = true;
    using type = decltype(invoke_member(std::declval<F>(), std::declval<Arguments>()...));
};

}  // namespace __hipc

namespace std {

// Categories.
PREDICATE(is_void, __is_same(const volatile T, const volatile void))
PREDICATE(is_null_pointer, __is_same(remove_cv_t<T>, nullptr_t))
PREDICATE(is_integral,
          __hipc::is_one_of<remove_cv_t<T>, bool, char, signed char, unsigned char, wchar_t, char16_t, char32_t, short,
                            unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long,
                            __int128, unsigned __int128>)
PREDICATE(is_floating_point, __hipc::is_one_of<remove_cv_t<T>, float, double, long double, _Float16>)
PREDICATE(is_array, !__is_same(T, remove_extent_t<T>))
PREDICATE(is_pointer, !__is_same(T, remove_pointer_t<T>))
PREDICATE(is_reference, !__is_same(T, remove_reference_t<T>))
PREDICATE(is_lvalue_reference, false)
template <class T> struct is_lvalue_reference<T &> : true_type {};
PREDICATE(is_rvalue_reference, false)
template <class T> struct is_rvalue_reference<T &&> : true_type {};
PREDICATE(is_const, !__is_same(T, remove_const_t<T>))
PREDICATE(is_volatile, !__is_same(T, remove_volatile_t<T>))
PREDICATE(is_function, !is_const_v<const T> && !is_reference_v<T>)
PREDICATE(is_enum, __is_enum(T))
PREDICATE(is_union, __is_union(T))
PREDICATE(is_class, __is_class(T))
PREDICATE(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
PREDICATE(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
PREDICATE(is_compound, !is_fundamental_v<T>)
PREDICATE(is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>)
PREDICATE(is_scalar, is_object_v<T> && !is_array_v<T> && !__is_class(T) && !__is_union(T))
PREDICATE(is_signed, __hipc::sign_test<T>::value)
PREDICATE(is_unsigned, is_arithmetic_v<T> && !is_signed_v<T>)

// Building a type.
TRANSFORMATION(add_const, const T)
TRANSFORMATION(add_volatile, volatile T)
TRANSFORMATION(add_cv, const volatile T)
TRANSFORMATION(add_pointer, remove_reference_t<T> *)
TRANSFORMATION(add_lvalue_reference, typename __hipc::references<T>::lvalue)
TRANSFORMATION(add_rvalue_reference, typename __hipc::references<T>::rvalue)
TRANSFORMATION(make_signed,
               typename __hipc::with_qualifiers_of<T, typename __hipc::signedness<remove_cv_t<T>>::with_sign>::type)
TRANSFORMATION(make_unsigned,
               typename __hipc::with_qualifiers_of<T, typename __hipc::signedness<remove_cv_t<T>>::without_sign>::type)
TRANSFORMATION(decay, conditional_t<is_array_v<T> || is_function_v<T>, remove_extent_t<T> *, remove_cv_t<T>>)
template <class T> struct decay<T &> : decay<T> {};
template <class T> struct decay<T &&> : decay<T> {};
template <class T> struct underlying_type : __hipc::underlying<T> {};
TRAIT_TYPE(underlying_type)

template <class... T> struct common_type : __hipc::common<void, T...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;

template <class F, class... Arguments> struct invoke_result : __hipc::call_result<void, F, Arguments...> {};
template <class F, class... Arguments> using invoke_result_t = typename invoke_result<F, Arguments...>::type;
template <class F, class... Arguments> struct is_invocable : bool_constant<invoke_result<F, Arguments...>::valid> {};
TRAIT_VALUE(is_invocable)
template <class R, class F, class... Arguments>
struct is_invocable_r : bool_constant<requires {
    requires is_void_v<R> || __is_convertible(invoke_result_t<F, Arguments...>, R);
    typename invoke_result_t<F, Arguments...>;
}> {};
TRAIT_VALUE(is_invocable_r)

template <size_t Size, size_t Alignment = 16> struct aligned_storage {
    struct alignas(Alignment) type { unsigned char bytes[Size]; };
};
template <size_t Size, size_t Alignment = 16> using aligned_storage_t = typename aligned_storage<Size, Alignment>::type;

// Properties of classes, and relations.
PREDICATE(is_empty, __is_empty(T))
PREDICATE(is_polymorphic, __is_polymorphic(T))
PREDICATE(is_abstract, __is_abstract(T))
PREDICATE(has_virtual_destructor, __has_virtual_destructor(T))
PREDICATE(is_aggregate, __is_aggregate(T))
PREDICATE(is_standard_layout, __is_standard_layout(T))
PREDICATE(is_trivially_copyable, __is_trivially_copyable(T))
PREDICATE(is_trivially_destructible, __is_trivially_destructible(T))
PREDICATE(is_trivially_default_constructible, __is_trivially_constructible(T))
PREDICATE(is_trivially_copy_constructible, __is_trivially_constructible(T, add_lvalue_reference_t<const T>))
PREDICATE(is_trivially_move_constructible, __is_trivially_constructible(T, add_rvalue_reference_t<T>))
template <class T, class... Arguments>
struct is_trivially_constructible : bool_constant<__is_trivially_constructible(T, Arguments...)> {};
TRAIT_VALUE(is_trivially_constructible)
PREDICATE(is_destructible, is_reference_v<T> || __hipc::destructible<remove_all_extents_t<T>>)
PREDICATE(is_nothrow_destructible, is_reference_v<T> || __hipc::nothrow_destructible<remove_all_extents_t<T>>)
PREDICATE(is_trivial, __is_trivially_copyable(T) && __is_trivially_constructible(T))
PREDICATE(is_pod, is_trivial_v<T> && __is_standard_layout(T))
PREDICATE(is_default_constructible, __is_constructible(T))
PREDICATE(is_copy_constructible, __is_constructible(T, add_lvalue_reference_t<const T>))
PREDICATE(is_move_constructible, __is_constructible(T, add_rvalue_reference_t<T>))
PREDICATE(is_copy_assignable, __is_assignable(add_lvalue_reference_t<T>, add_lvalue_reference_t<const T>))
PREDICATE(is_move_assignable, __is_assignable(add_lvalue_reference_t<T>, add_rvalue_reference_t<T>))
RELATION(is_base_of, __is_base_of(T, U))
RELATION(is_convertible, __is_convertible(T, U))
RELATION(is_assignable, __is_assignable(T, U))
template <class T, class... Arguments> struct is_constructible : bool_constant<__is_constructible(T, Arguments...)> {};
TRAIT_VALUE(is_constructible)
template <class T, class... Arguments>
struct is_nothrow_constructible : bool_constant<__is_nothrow_constructible(T, Arguments...)> {};
TRAIT_VALUE(is_nothrow_constructible)
PREDICATE(is_nothrow_default_constructible, __is_nothrow_constructible(T))
PREDICATE(is_nothrow_copy_constructible, __is_nothrow_constructible(T, add_lvalue_reference_t<const T>))
PREDICATE(is_nothrow_move_constructible, __is_nothrow_constructible(T, add_rvalue_reference_t<T>))
RELATION(is_nothrow_assignable, __is_nothrow_assignable(T, U))
PREDICATE(is_nothrow_copy_assignable,
          __is_nothrow_assignable(add_lvalue_reference_t<T>, add_lvalue_reference_t<const T>))
PREDICATE(is_nothrow_move_assignable, __is_nothrow_assignable(add_lvalue_reference_t<T>, add_rvalue_reference_t<T>))

// Measures.
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
UNARY_TRAIT_VALUE(alignment_of)
template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T> struct rank<T[]> : integral_constant<size_t, rank<T>::value + 1> {};
template <class T, size_t N> struct rank<T[N]> : rank<T[]> {};
UNARY_TRAIT_VALUE(rank)
template <class T, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, unsigned Axis> struct extent<T[], Axis> : extent<T, Axis - 1> {};
template <class T, size_t N, unsigned Axis>
struct extent<T[N], Axis> : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : N> {};
template <class T, unsigned Axis = 0> constexpr size_t extent_v = extent<T, Axis>::value;

// Logic. The operands after the one that settles the answer are not instantiated.
PREDICATE(negation, !T::value)
template <class... T> struct conjunction : true_type {};
template <class T> struct conjunction<T> : T {};
template <class T, class U, class... Rest>
struct conjunction<T, U, Rest...> : conditional_t<bool(T::value), conjunction<U, Rest...>, T> {};
TRAIT_VALUE(conjunction)
template <class... T> struct disjunction : false_type {};
template <class T> struct disjunction<T> : T {};
template <class T, class U, class... Rest>
struct disjunction<T, U, Rest...> : conditional_t<bool(T::value), T, disjunction<U, Rest...>> {};
TRAIT_VALUE(disjunction)

}  // namespace std
