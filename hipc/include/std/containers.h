// <array>, <tuple>, and the functions of <iterator> that take a whole container.
#pragma once
#include "utility.h"

namespace std {

template <class I> struct reverse_iterator {
    I current;

    constexpr reverse_iterator() : current() {}
    constexpr explicit reverse_iterator(I after) : current(after) {}
    constexpr I base() const { return current; }
    constexpr decltype(auto) operator*() const { return *(current - 1); }
    constexpr I operator->() const { return current - 1; }
    constexpr decltype(auto) operator[](ptrdiff_t n) const { return *(current - 1 - n); }
    constexpr reverse_iterator &operator+=(ptrdiff_t n) { return current -= n, *this; }
    constexpr reverse_iterator &operator-=(ptrdiff_t n) { return current += n, *this; }
    constexpr reverse_iterator &operator++() { return *this += 1; }
    constexpr reverse_iterator &operator--() { return *this -= 1; }
    constexpr reverse_iterator operator++(int) { return reverse_iterator(current--); }
    constexpr reverse_iterator operator--(int) { return reverse_iterator(current++); }
    constexpr reverse_iterator operator+(ptrdiff_t n) const { return reverse_iterator(current - n); }
    constexpr reverse_iterator operator-(ptrdiff_t n) const { return reverse_iterator(current + n); }
    constexpr ptrdiff_t operator-(reverse_iterator other) const { return other.current - current; }
    constexpr bool operator==(reverse_iterator other) const { return current == other.current; }
    constexpr bool operator!=(reverse_iterator other) const { return current != other.current; }
    constexpr bool operator<(reverse_iterator other) const { return other.current < current; }
    constexpr bool operator>(reverse_iterator other) const { return other < *this; }
    constexpr bool operator<=(reverse_iterator other) const { return !(other < *this); }
    constexpr bool operator>=(reverse_iterator other) const { return !(*this < other); }
};

template <class T, size_t N> struct array {
    using value_type = T;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    using reference = T &;
    using const_reference = const T &;
    using pointer = T *;
    using const_pointer = const T *;
    using iterator = T *;
    using const_iterator = const T *;
    T __elements[N ? N : 1];

#define ARRAY_ACCESSORS(qualifier)                                                          \
    constexpr qualifier T &operator[](size_t index) qualifier { return __elements[index]; } \
    constexpr qualifier T &at(size_t index) qualifier {                                     \
        if (index >= N) __hipc_trap();                                                      \
        return __elements[index];                                                           \
    }                                                                                       \
    constexpr qualifier T &front() qualifier { return __elements[0]; }                      \
    constexpr qualifier T &back() qualifier { return __elements[N - 1]; }                   \
    constexpr qualifier T *data() qualifier { return __elements; }                          \
    constexpr qualifier T *begin() qualifier { return __elements; }                         \
    constexpr auto rbegin() qualifier { return reverse_iterator<qualifier T *>(end()); }    \
    constexpr auto rend() qualifier { return reverse_iterator<qualifier T *>(begin()); }    \
    constexpr qualifier T *end() qualifier { return __elements + N; }
    ARRAY_ACCESSORS()
    ARRAY_ACCESSORS(const)

    constexpr const T *cbegin() const { return __elements; }
    constexpr const T *cend() const { return __elements + N; }
    constexpr size_t size() const { return N; }
    constexpr size_t max_size() const { return N; }
    constexpr bool empty() const { return N == 0; }
    constexpr void fill(const T &value) { std::fill_n(__elements, N, value); }
    constexpr void swap(array &other) { std::swap(__elements, other.__elements); }
};

template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <class T, size_t N> constexpr bool operator==(const array<T, N> &left, const array<T, N> &right) {
    return std::equal(left.begin(), left.end(), right.begin());
}
template <class T, size_t N> constexpr bool operator<(const array<T, N> &left, const array<T, N> &right) {
    return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
}
#define ARRAY_OPERAND array<T, N>
DERIVED_COMPARISONS(ARRAY_OPERAND, ARRAY_OPERAND, class T, size_t N)

template <class T, size_t N> constexpr T *begin(T (&elements)[N]) { return elements; }
template <class T, size_t N> constexpr T *end(T (&elements)[N]) { return elements + N; }
template <class T, size_t N> constexpr T *data(T (&elements)[N]) { return elements; }
template <class T, size_t N> constexpr size_t size(const T (&)[N]) { return N; }
template <class C> constexpr auto begin(C &container) -> decltype(container.begin()) { return container.begin(); }
template <class C> constexpr auto end(C &container) -> decltype(container.end()) { return container.end(); }
template <class C> constexpr auto data(C &container) -> decltype(container.data()) { return container.data(); }
template <class C> constexpr auto size(const C &container) -> decltype(container.size()) { return container.size(); }

namespace ranges {
using std::begin;
using std::data;
using std::end;
using std::size;
}  // namespace ranges

}  // namespace std

namespace __hipc {

// A tuple derives from one of these for each element, so deduction from the base finds an element by index or by type.
// An empty element is a base, so that it takes no room.
template <size_t Index, class T, bool = __is_empty(T)> struct tuple_slot {
    T value;
    constexpr tuple_slot() : value() {}
    template <class U> constexpr tuple_slot(int, U &&value) : value(static_cast<U &&>(value)) {}
};
template <size_t Index, class T> struct tuple_slot<Index, T, true> : T {
    constexpr tuple_slot() : T() {}
    template <class U> constexpr tuple_slot(int, U &&value) : T(static_cast<U &&>(value)) {}
};

#define TUPLE_SLOT_VALUE(qualifier)                                                     \
    template <size_t Index, class T, bool is_base>                                      \
    constexpr qualifier T &slot_value(qualifier tuple_slot<Index, T, is_base> &slot) {  \
        if constexpr (is_base) return slot;                                             \
        else return slot.value;                                                         \
    }
TUPLE_SLOT_VALUE()
TUPLE_SLOT_VALUE(const)

template <size_t Index, class T, class... Rest> struct type_at : type_at<Index - 1, Rest...> {};
template <class T, class... Rest> struct type_at<0, T, Rest...> { using type = T; };
template <size_t Index, class... T> using slot_at = tuple_slot<Index, typename type_at<Index, T...>::type>;

// Host code hands tuples to kernels, so the order in memory is the host's: libstdc++ stores the last element first.
template <bool reversed, class Indices, class... T> struct tuple_slots;
template <bool reversed, size_t... Index, class... T>
struct tuple_slots<reversed, std::index_sequence<Index...>, T...>
    : slot_at<reversed ? sizeof...(T) - 1 - Index : Index, T...>... {
    constexpr tuple_slots() {}
    template <class... U>
    constexpr tuple_slots(int, U &&...values) : __hipc::tuple_slot<Index, T>(0, static_cast<U &&>(values))... {}
    template <class Other>
    constexpr tuple_slots(std::true_type, const Other &other)
        : __hipc::tuple_slot<Index, T>(0, slot_value<Index>(other))... {}

    template <class Other> constexpr void __assign(const Other &other) {
        ((slot_value<Index>(*this) = slot_value<Index>(other)), ...);
    }
    template <class Other> constexpr bool __equal(const Other &other) const {
        return ((slot_value<Index>(*this) == slot_value<Index>(other)) && ...);
    }
    template <class Other> constexpr bool __less(const Other &other) const {
        bool less = false;
        (void)(((less = slot_value<Index>(*this) < slot_value<Index>(other)) ||
                slot_value<Index>(other) < slot_value<Index>(*this)) || ...);
        return less;
    }
};

// Whether each of the types in the second list makes its partner in the first.
template <class... T> struct type_list {};
template <class To, class From, class = void> struct makes_each : std::false_type {};
template <class... To, class... From>
struct makes_each<type_list<To...>, type_list<From...>, std::enable_if_t<sizeof...(To) == sizeof...(From)>>
    : std::bool_constant<(__is_constructible(To, From) && ...)> {};

struct ignored {
    template <class T> constexpr const ignored &operator=(const T &) const { return *this; }
};

}  // namespace __hipc

// The class and its makers. Assignment goes through elements that are references, which is what `tie` is for.
#define TUPLE_CLASS(reversed)                                                                                         \
    template <class... T> struct tuple : __hipc::tuple_slots<reversed, index_sequence_for<T...>, T...> {              \
        using __slots = __hipc::tuple_slots<reversed, index_sequence_for<T...>, T...>;                                \
        constexpr tuple() {}                                                                                          \
        template <class... U,                                                                                         \
                  class = enable_if_t<__hipc::makes_each<__hipc::type_list<T...>, __hipc::type_list<U...>>::value>>   \
        constexpr tuple(U &&...values) : __slots(0, static_cast<U &&>(values)...) {}                                  \
        template <class... U, class = enable_if_t<sizeof...(U) == sizeof...(T)>>                                      \
        constexpr tuple(const tuple<U...> &other) : __slots(true_type(), other) {}                                    \
        template <class A, class B>                                                                                   \
        constexpr tuple(const pair<A, B> &other) : __slots(0, other.first, other.second) {}                           \
        tuple(const tuple &) = default;                                                                               \
        tuple(tuple &&) = default;                                                                                    \
        constexpr tuple &operator=(const tuple &other) { return this->__assign(other), *this; }                       \
        template <class... U> constexpr tuple &operator=(const tuple<U...> &other) {                                  \
            static_assert(sizeof...(U) == sizeof...(T), "these tuples differ in size");                               \
            return this->__assign(other), *this;                                                                      \
        }                                                                                                             \
        template <class A, class B>                                                                                   \
        constexpr tuple &operator=(const pair<A, B> &other) { return *this = tuple<A, B>(other); }                    \
    };                                                                                                                \
    template <class... T> tuple(T...) -> tuple<T...>;                                                                 \
    template <class A, class B> tuple(pair<A, B>) -> tuple<A, B>;                                                     \
    template <class... T, class... U> constexpr bool operator==(const tuple<T...> &left, const tuple<U...> &right) {  \
        static_assert(sizeof...(U) == sizeof...(T), "these tuples differ in size");                                   \
        return left.__equal(right);                                                                                   \
    }                                                                                                                 \
    template <class... T, class... U> constexpr bool operator<(const tuple<T...> &left, const tuple<U...> &right) {   \
        static_assert(sizeof...(U) == sizeof...(T), "these tuples differ in size");                                   \
        return left.__less(right);                                                                                    \
    }                                                                                                                 \
    DERIVED_COMPARISONS(tuple<T...>, tuple<U...>, class... T, class... U)                                             \
    template <class... T> constexpr tuple<T...> make_tuple(T... values) { return tuple<T...>(std::move(values)...); } \
    template <class... T> constexpr tuple<T &...> tie(T &...values) { return tuple<T &...>(values...); }              \
    template <class... T> constexpr tuple<T &&...> forward_as_tuple(T &&...values) {                                  \
        return tuple<T &&...>(static_cast<T &&>(values)...);                                                          \
    }

namespace cuda::std {
TUPLE_CLASS(false)
using ::std::get;  // for structured bindings, which find it by argument
}

namespace std {

TUPLE_CLASS(true)
constexpr __hipc::ignored ignore = {};

// The protocol of structured bindings. A type takes part when its tuple_size is complete.
template <class T> struct tuple_size;
template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <class T, class U> struct tuple_size<pair<T, U>> : integral_constant<size_t, 2> {};
template <class... T> struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <class... T> struct tuple_size<cuda::std::tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};

}  // namespace std

namespace __hipc {

template <class T, class = void> struct tuple_size_if_any {};
template <class T>
struct tuple_size_if_any<T, std::void_t<decltype(std::tuple_size<T>::value)>>
    : std::integral_constant<size_t, std::tuple_size<T>::value> {};

template <class F, class Tuple, size_t... Index>
constexpr decltype(auto) apply_indexed(F &function, Tuple &&arguments, std::index_sequence<Index...>) {
    return function(std::get<Index>(static_cast<Tuple &&>(arguments))...);
}

}  // namespace __hipc

namespace std {

template <class T> struct tuple_size<const T> : __hipc::tuple_size_if_any<T> {};
template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;

template <size_t Index, class T> struct tuple_element;
template <size_t Index, class T> using tuple_element_t = typename tuple_element<Index, T>::type;
template <size_t Index, class T> struct tuple_element<Index, const T> { using type = const tuple_element_t<Index, T>; };
template <size_t Index, class T, size_t N> struct tuple_element<Index, array<T, N>> {
    static_assert(Index < N, "this index is beyond the array's end");
    using type = T;
};
template <size_t Index, class T, class U> struct tuple_element<Index, pair<T, U>> : __hipc::type_at<Index, T, U> {};
template <size_t Index, class... T> struct tuple_element<Index, tuple<T...>> : __hipc::type_at<Index, T...> {};
template <size_t Index, class... T>
struct tuple_element<Index, cuda::std::tuple<T...>> : __hipc::type_at<Index, T...> {};

#define TUPLE_GETTERS(qualifier, reference)                                                                       \
    template <size_t Index, class T, size_t N>                                                                    \
    constexpr qualifier T reference get(qualifier array<T, N> reference from) {                                   \
        static_assert(Index < N, "this index is beyond the array's end");                                         \
        return static_cast<qualifier T reference>(from.__elements[Index]);                                        \
    }                                                                                                             \
    template <size_t Index, class T, class U> constexpr decltype(auto) get(qualifier pair<T, U> reference from) { \
        static_assert(Index < 2, "a pair has two elements");                                                      \
        if constexpr (Index == 0) return static_cast<qualifier T reference>(from.first);                          \
        else return static_cast<qualifier U reference>(from.second);                                              \
    }                                                                                                             \
    template <size_t Index, class T, bool is_base>                                                                \
    constexpr qualifier T reference get(qualifier __hipc::tuple_slot<Index, T, is_base> reference from) {         \
        return static_cast<qualifier T reference>(__hipc::slot_value<Index>(from));                               \
    }                                                                                                             \
    template <class T, size_t Index, bool is_base>                                                                \
    constexpr qualifier T reference get(qualifier __hipc::tuple_slot<Index, T, is_base> reference from) {         \
        return static_cast<qualifier T reference>(__hipc::slot_value<Index>(from));                               \
    }
TUPLE_GETTERS(, &)
TUPLE_GETTERS(const, &)
TUPLE_GETTERS(, &&)
TUPLE_GETTERS(const, &&)

template <class F, class Tuple> constexpr decltype(auto) apply(F &&function, Tuple &&arguments) {
    using Indices = make_index_sequence<tuple_size<remove_reference_t<Tuple>>::value>;
    return __hipc::apply_indexed(function, static_cast<Tuple &&>(arguments), Indices());
}

}  // namespace std
