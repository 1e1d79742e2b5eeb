// <utility>, <initializer_list>, <bit> and the operator objects of <functional>.
#pragma once

// The comparisons that follow from a class's == and <.
#define DERIVED_COMPARISONS(Left, Right, ...)                                                             \
    template <__VA_ARGS__> constexpr bool operator!=(const Left &a, const Right &b) { return !(a == b); } \
    template <__VA_ARGS__> constexpr bool operator>(const Left &a, const Right &b) { return b < a; }      \
    template <__VA_ARGS__> constexpr bool operator<=(const Left &a, const Right &b) { return !(b < a); }  \
    template <__VA_ARGS__> constexpr bool operator>=(const Left &a, const Right &b) { return !(a < b); }

namespace __hipc {
template <class T> constexpr bool is_unsigned_integer = std::is_unsigned_v<T> && !__is_same(T, bool);
}

namespace std {

template <class T> constexpr remove_reference_t<T> &&move(T &&value) noexcept {
    return static_cast<remove_reference_t<T> &&>(value);
}
template <class T> constexpr T &&forward(remove_reference_t<T> &value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &&value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr const T &as_const(T &value) { return value; }
template <class T> constexpr T *addressof(T &value) { return __builtin_addressof(value); }

template <class T>
constexpr void swap(T &left, T &right)
    noexcept(is_nothrow_move_constructible_v<T> && is_nothrow_move_assignable_v<T>) {
    T held = static_cast<T &&>(left);
    left = static_cast<T &&>(right);
    right = static_cast<T &&>(held);
}
template <class T, size_t N> constexpr void swap(T (&left)[N], T (&right)[N]) {
    for (size_t i = 0; i < N; ++i) swap(left[i], right[i]);
}

template <class T, class U = T> constexpr T exchange(T &target, U &&value) {
    T before = static_cast<T &&>(target);
    target = static_cast<U &&>(value);
    return before;
}

template <class T, T... Values> struct integer_sequence {
    using value_type = T;
    static constexpr size_t size() { return sizeof...(Values); }
};
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;

}  // namespace std

namespace __hipc {

// Doubling keeps the depth of instantiation logarithmic.
template <class Half, bool Odd> struct doubled_sequence;
template <class T, T... Values> struct doubled_sequence<std::integer_sequence<T, Values...>, false> {
    using type = std::integer_sequence<T, Values..., T(sizeof...(Values) + Values)...>;
};
template <class T, T... Values> struct doubled_sequence<std::integer_sequence<T, Values...>, true> {
    using type = std::integer_sequence<T, Values..., T(sizeof...(Values) + Values)..., T(2 * sizeof...(Values))>;
};
template <class T, size_t N> struct counting : doubled_sequence<typename counting<T, N / 2>::type, N % 2 == 1> {};
template <class T> struct counting<T, 0> { using type = std::integer_sequence<T>; };

}  // namespace __hipc

namespace std {

template <class T, T N> using make_integer_sequence = typename __hipc::counting<T, N>::type;
template <size_t N> using make_index_sequence = typename __hipc::counting<size_t, N>::type;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

// The compiler fills the two members, in this order.
template <class T> class initializer_list {
    const T *elements = nullptr;
    size_t count = 0;

public:
    using value_type = T;
    using iterator = const T *;
    using const_iterator = const T *;
    constexpr size_t size() const { return count; }
    constexpr const T *begin() const { return elements; }
    constexpr const T *end() const { return elements + count; }
};

template <class T, class U> struct pair {
    using first_type = T;
    using second_type = U;
    T first;
    U second;

    constexpr pair() : first(), second() {}
    constexpr pair(const T &first, const U &second) : first(first), second(second) {}
    template <class A, class B, class = enable_if_t<__is_constructible(T, A) && __is_constructible(U, B)>>
    constexpr pair(A &&first, B &&second) : first(static_cast<A &&>(first)), second(static_cast<B &&>(second)) {}
    template <class A, class B> constexpr pair(const pair<A, B> &other) : first(other.first), second(other.second) {}
    constexpr void swap(pair &other) { std::swap(*this, other); }
};

template <class T, class U> pair(T, U) -> pair<T, U>;

template <class T, class U> constexpr pair<T, U> make_pair(T first, U second) {
    return pair<T, U>(static_cast<T &&>(first), static_cast<U &&>(second));
}
template <class T, class U> constexpr bool operator==(const pair<T, U> &left, const pair<T, U> &right) {
    return left.first == right.first && left.second == right.second;
}
template <class T, class U> constexpr bool operator<(const pair<T, U> &left, const pair<T, U> &right) {
    return left.first < right.first || (!(right.first < left.first) && left.second < right.second);
}
#define PAIR_OPERAND pair<T, U>
DERIVED_COMPARISONS(PAIR_OPERAND, PAIR_OPERAND, class T, class U)

// <functional>. The form without a type takes any operands.
#define BINARY_OPERATOR_OBJECT(name, Result, op)                                                     \
    template <class T = void> struct name {                                                          \
        constexpr Result operator()(const T &left, const T &right) const { return left op right; }   \
    };                                                                                               \
    template <> struct name<void> {                                                                  \
        template <class T, class U> constexpr auto operator()(const T &left, const U &right) const { \
            return left op right;                                                                    \
        }                                                                                            \
    };
#define UNARY_OPERATOR_OBJECT(name, Result, op)                                                 \
    template <class T = void> struct name {                                                     \
        constexpr Result operator()(const T &value) const { return op value; }                  \
    };                                                                                          \
    template <> struct name<void> {                                                             \
        template <class T> constexpr auto operator()(const T &value) const { return op value; } \
    };

BINARY_OPERATOR_OBJECT(plus, T, +)
BINARY_OPERATOR_OBJECT(minus, T, -)
BINARY_OPERATOR_OBJECT(multiplies, T, *)
BINARY_OPERATOR_OBJECT(divides, T, /)
BINARY_OPERATOR_OBJECT(modulus, T, %)
BINARY_OPERATOR_OBJECT(bit_and, T, &)
BINARY_OPERATOR_OBJECT(bit_or, T, |)
BINARY_OPERATOR_OBJECT(bit_xor, T, ^)
BINARY_OPERATOR_OBJECT(equal_to, bool, ==)
BINARY_OPERATOR_OBJECT(not_equal_to, bool, !=)
BINARY_OPERATOR_OBJECT(less, bool, <)
BINARY_OPERATOR_OBJECT(greater, bool, >)
BINARY_OPERATOR_OBJECT(less_equal, bool, <=)
BINARY_OPERATOR_OBJECT(greater_equal, bool, >=)
BINARY_OPERATOR_OBJECT(logical_and, bool, &&)
BINARY_OPERATOR_OBJECT(logical_or, bool, ||)
UNARY_OPERATOR_OBJECT(negate, T, -)
UNARY_OPERATOR_OBJECT(bit_not, T, ~)
UNARY_OPERATOR_OBJECT(logical_not, bool, !)

struct identity {
    template <class T> constexpr T &&operator()(T &&value) const { return static_cast<T &&>(value); }
};

template <class F, class... Arguments> constexpr decltype(auto) invoke(F &&function, Arguments &&...arguments) {
    if constexpr (is_member_pointer_v<decay_t<F>>) {
        return __hipc::invoke_member(function, static_cast<Arguments &&>(arguments)...);
    } else {
        return static_cast<F &&>(function)(static_cast<Arguments &&>(arguments)...);
    }
}

// <bit>.
#define BIT_FUNCTION template <class T, class = enable_if_t<__hipc::is_unsigned_integer<T>>> constexpr
template <class To, class From> constexpr To bit_cast(const From &value) { return __builtin_bit_cast(To, value); }
template <class T> constexpr T byteswap(T value) { return __hipc_reverse_bytes(value); }
BIT_FUNCTION int popcount(T value) { return __hipc_population_count(value); }
BIT_FUNCTION int countl_zero(T value) { return __hipc_leading_zeros(value); }
BIT_FUNCTION int countr_zero(T value) { return __hipc_trailing_zeros(value); }
BIT_FUNCTION int countl_one(T value) { return __hipc_leading_zeros(T(~value)); }
BIT_FUNCTION int countr_one(T value) { return __hipc_trailing_zeros(T(~value)); }
BIT_FUNCTION int bit_width(T value) { return 8 * sizeof(T) - __hipc_leading_zeros(value); }
BIT_FUNCTION bool has_single_bit(T value) { return value && !(value & (value - 1)); }
BIT_FUNCTION T bit_floor(T value) { return value ? T(1) << (std::bit_width(value) - 1) : 0; }
BIT_FUNCTION T bit_ceil(T value) { return value > 1 ? T(1) << std::bit_width(T(value - 1)) : 1; }
BIT_FUNCTION T rotl(T value, int count) {
    constexpr unsigned mask = 8 * sizeof(T) - 1;
    return value << (count & mask) | value >> (-unsigned(count) & mask);
}
BIT_FUNCTION T rotr(T value, int count) { return std::rotl(value, -unsigned(count)); }

}  // namespace std
