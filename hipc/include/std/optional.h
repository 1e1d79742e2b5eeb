// <optional>. The layout is that of libstdc++ and libcu++: the value, and then a flag.
#pragma once

namespace std {
struct nullopt_t {
    explicit constexpr nullopt_t(int) {}
};
constexpr nullopt_t nullopt{0};
struct in_place_t {};
constexpr in_place_t in_place{};
template <class T> struct optional;
}  // namespace std

namespace __hipc {

// An optional of a trivial type is itself trivial to copy and destroy.
template <class T, bool = std::is_trivially_copyable_v<T>> struct optional_storage {
    union {
        char nothing;
        T held;
    };
    bool engaged;

    constexpr optional_storage() : nothing(), engaged(false) {}
    template <class... A>
    constexpr optional_storage(std::in_place_t, A &&...values) : held(static_cast<A &&>(values)...), engaged(true) {}
};

template <class T> struct optional_storage<T, false> {
    union {
        char nothing;
        T held;
    };
    bool engaged;

    optional_storage() : nothing(), engaged(false) {}
    template <class... A>
    optional_storage(std::in_place_t, A &&...arguments) : held(static_cast<A &&>(arguments)...), engaged(true) {}
    ~optional_storage() {
        if (engaged) held.~T();
    }

#define OPTIONAL_TRANSFERS(Other, value)                                     \
    optional_storage(Other other) : engaged(other.engaged) {                 \
        if (engaged) new ((void *)std::addressof(held)) T(value);            \
    }                                                                        \
    optional_storage &operator=(Other other) {                               \
        if (engaged && other.engaged) held = value;                          \
        else if (engaged) held.~T();                                         \
        else if (other.engaged) new ((void *)std::addressof(held)) T(value); \
        engaged = other.engaged;                                             \
        return *this;                                                        \
    }
    OPTIONAL_TRANSFERS(const optional_storage &, other.held)
    OPTIONAL_TRANSFERS(optional_storage &&, std::move(other.held))
};

template <class T> constexpr bool is_optional = false;
template <class T> constexpr bool is_optional<std::optional<T>> = true;
template <class T>
using if_plain_value = std::enable_if_t<!is_optional<T> && !is_one_of<T, std::nullopt_t, std::in_place_t>, bool>;

}  // namespace __hipc

namespace std {

template <class T> struct optional : __hipc::optional_storage<T> {
    using value_type = T;
    using __storage = __hipc::optional_storage<T>;

    constexpr optional() {}
    constexpr optional(nullopt_t) {}
    template <class... A>
    explicit constexpr optional(in_place_t, A &&...arguments) : __storage(in_place, static_cast<A &&>(arguments)...) {}
    template <class U = T, __hipc::if_plain_value<decay_t<U>> = true, class = enable_if_t<__is_constructible(T, U)>>
    constexpr optional(U &&value) : __storage(in_place, static_cast<U &&>(value)) {}
    template <class U, class = enable_if_t<!__is_same(T, U)>> optional(const optional<U> &other) {
        if constexpr (__is_same(T, optional<U>)) emplace(other);
        else if (other) emplace(*other);
    }

    optional &operator=(nullopt_t) { return reset(), *this; }
    // A scalar is left out so that `= {}` empties the optional.
    template <class U = T, __hipc::if_plain_value<decay_t<U>> = true,
              class = enable_if_t<__is_constructible(T, U) && !(is_scalar_v<T> && __is_same(T, decay_t<U>))>>
    optional &operator=(U &&value) {
        if (has_value()) this->held = static_cast<U &&>(value);
        else emplace(static_cast<U &&>(value));
        return *this;
    }

    constexpr bool has_value() const { return this->engaged; }
    explicit constexpr operator bool() const { return has_value(); }

#define OPTIONAL_ACCESSORS(qualifier, reference)                      \
    constexpr qualifier T reference operator*() qualifier reference { \
        return static_cast<qualifier T reference>(this->held);        \
    }                                                                 \
    constexpr qualifier T reference value() qualifier reference {     \
        if (!has_value()) __hipc_trap();                              \
        return static_cast<qualifier T reference>(this->held);        \
    }
    OPTIONAL_ACCESSORS(, &)
    OPTIONAL_ACCESSORS(const, &)
    OPTIONAL_ACCESSORS(, &&)
    constexpr T *operator->() { return std::addressof(this->held); }
    constexpr const T *operator->() const { return std::addressof(this->held); }
    template <class U> constexpr T value_or(U &&fallback) const {
        if (has_value()) return this->held;
        return static_cast<T>(static_cast<U &&>(fallback));
    }

    void reset() {
        if (has_value()) this->held.~T();
        this->engaged = false;
    }
    template <class... A> T &emplace(A &&...arguments) {
        reset();
        new ((void *)std::addressof(this->held)) T(static_cast<A &&>(arguments)...);
        this->engaged = true;
        return this->held;
    }
    void swap(optional &other) {
        using std::swap;
        if (has_value() && other) swap(**this, *other);
        else if (other) emplace(std::move(*other)), other.reset();
        else if (has_value()) other.emplace(std::move(**this)), reset();
    }
};

template <class T> optional(T) -> optional<T>;

template <class T> constexpr optional<decay_t<T>> make_optional(T &&value) {
    return optional<decay_t<T>>(in_place, static_cast<T &&>(value));
}
template <class T, class... A> constexpr optional<T> make_optional(A &&...arguments) {
    return optional<T>(in_place, static_cast<A &&>(arguments)...);
}

// An empty optional is less than any value.
#define OPTIONAL_COMPARISON(op)                                                                          \
    template <class T, class U> constexpr bool operator op(const optional<T> &a, const optional<U> &b) { \
        return a && b ? *a op *b : a.has_value() op b.has_value();                                       \
    }                                                                                                    \
    template <class T, class U> constexpr bool operator op(const optional<T> &a, const U &b) {           \
        if constexpr (__is_same(U, nullopt_t)) return a.has_value() op false;                            \
        else return a ? *a op b : false op true;                                                         \
    }                                                                                                    \
    template <class T, class U> constexpr bool operator op(const T &a, const optional<U> &b) {           \
        if constexpr (__is_same(T, nullopt_t)) return false op b.has_value();                            \
        else return b ? a op *b : true op false;                                                         \
    }
OPTIONAL_COMPARISON(==)
OPTIONAL_COMPARISON(!=)
OPTIONAL_COMPARISON(<)
OPTIONAL_COMPARISON(>)
OPTIONAL_COMPARISON(<=)
OPTIONAL_COMPARISON(>=)

}  // namespace std
