// <concepts>. Each is built from the others as the standard builds it, since that decides which subsumes which.
#pragma once

namespace __hipc {

template <class T, class U> concept same_one_way = __is_same(T, U);

}  // namespace __hipc

namespace std {

template <class T, class U> concept same_as = __hipc::same_one_way<T, U> && __hipc::same_one_way<U, T>;
template <class Derived, class Base>
concept derived_from = __is_base_of(Base, Derived) && __is_convertible(const volatile Derived *, const volatile Base *);
template <class From, class To>
concept convertible_to = __is_convertible(From, To) && requires { static_cast<To>(declval<From>()); };

template <class T> concept integral = is_integral_v<T>;
template <class T> concept signed_integral = integral<T> && is_signed_v<T>;
template <class T> concept unsigned_integral = integral<T> && !signed_integral<T>;
template <class T> concept floating_point = is_floating_point_v<T>;

template <class T> concept destructible = is_nothrow_destructible_v<T>;
template <class T, class... Arguments>
concept constructible_from = destructible<T> && __is_constructible(T, Arguments...);
template <class T> concept default_initializable = constructible_from<T> && requires { T{}; };
template <class T> concept move_constructible = constructible_from<T, T> && convertible_to<T, T>;
template <class T>
concept copy_constructible = move_constructible<T> && constructible_from<T, T &> && convertible_to<T &, T> &&
                             constructible_from<T, const T &> && convertible_to<const T &, T>;
template <class T, class U>
concept assignable_from =
    is_lvalue_reference_v<T> && requires(T target, U &&source) { { target = static_cast<U &&>(source) } -> same_as<T>; };
template <class T> concept movable = is_object_v<T> && move_constructible<T> && assignable_from<T &, T>;
template <class T> concept copyable = copy_constructible<T> && movable<T> && assignable_from<T &, const T &>;
template <class T> concept semiregular = copyable<T> && default_initializable<T>;

template <class T>
concept equality_comparable = requires(const remove_reference_t<T> &value) {
    { value == value } -> convertible_to<bool>;
};
template <class T>
concept totally_ordered = equality_comparable<T> && requires(const remove_reference_t<T> &value) {
    { value < value } -> convertible_to<bool>;
    { value > value } -> convertible_to<bool>;
    { value <= value } -> convertible_to<bool>;
    { value >= value } -> convertible_to<bool>;
};
template <class T> concept regular = semiregular<T> && equality_comparable<T>;

template <class F, class... Arguments> concept invocable = is_invocable_v<F, Arguments...>;
template <class F, class... Arguments> concept regular_invocable = invocable<F, Arguments...>;
template <class F, class... Arguments>
concept predicate = regular_invocable<F, Arguments...> && convertible_to<invoke_result_t<F, Arguments...>, bool>;

}  // namespace std
