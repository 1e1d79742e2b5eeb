// What `T C::*` declares. The sizes, and the bytes of a pointer to a data member, are the Itanium ABI's.
#pragma once

namespace __hipc {

// How far a base lies from the start of a class that derives from it.
template <class Base, class Derived> constexpr long base_offset() {
    Derived *somewhere = (Derived *)alignof(Derived);
    return (long)(Base *)somewhere - (long)somewhere;
}

template <class T, bool = std::is_function_v<T>> struct member_place {
    long offset = -1;
    constexpr bool is_null() const noexcept { return offset == -1; }
    constexpr bool equals(member_place other) const noexcept { return offset == other.offset; }
};

template <class T> struct member_place<T, true> {
    void *function = nullptr;
    long offset = 0;
    constexpr bool is_null() const noexcept { return !function; }
    constexpr bool equals(member_place other) const noexcept {
        return function == other.function && (!function || offset == other.offset);
    }
};

// A member may gain `const`, and a function may lose `noexcept`.
template <class From, class To>
constexpr bool member_converts =
    is_one_of<To, From, const From> || (std::is_function_v<To> && __is_convertible(From *, To *));

template <class T, class C> struct member_pointer : member_place<T> {
    member_pointer() = default;
    constexpr member_pointer(std::nullptr_t) noexcept {}

    // A member of a base is a member of the derived class. A cast goes the other way.
    template <class U, class Base, std::enable_if_t<__is_base_of(Base, C) && member_converts<U, T>, int> = 0>
    constexpr member_pointer(member_pointer<U, Base> other) noexcept { take(other, base_offset<Base, C>()); }
    template <class Derived, std::enable_if_t<__is_base_of(C, Derived) && !__is_same(C, Derived), long> = 0>
    constexpr explicit member_pointer(member_pointer<T, Derived> other) noexcept {
        take(other, -base_offset<C, Derived>());
    }

    template <class B, std::enable_if_t<__is_same(B, bool), int> = 0> constexpr operator B() const noexcept {
        return !this->is_null();
    }
    friend constexpr bool operator==(member_pointer left, member_pointer right) noexcept { return left.equals(right); }
    friend constexpr bool operator!=(member_pointer left, member_pointer right) noexcept { return !left.equals(right); }

    template <class Other> constexpr void take(Other other, long distance) {
        if (other.is_null()) return;
        if constexpr (std::is_function_v<T>) this->function = other.function;
        this->offset = other.offset + distance;
    }
};

template <class T> constexpr bool points_to_member_function = false;
template <class T, class C> constexpr bool points_to_member_function<T C::*> = std::is_function_v<T>;

// The object that std::invoke applies a member of C to: the argument itself, or what that points to.
template <class C, class Object, std::enable_if_t<__is_base_of(C, std::remove_cvref_t<Object>), int> = 0>
constexpr Object &&object_of(Object &&object) { return static_cast<Object &&>(object); }
template <class C, class Object, std::enable_if_t<!__is_base_of(C, std::remove_cvref_t<Object>), int> = 0>
constexpr auto object_of(Object &&object) -> decltype(*object) { return *object; }

#define RETURNS(...) -> decltype(__VA_ARGS__) { return __VA_ARGS__; }
template <class T, class C, class Object>
constexpr auto invoke_member(T C::*member, Object &&object)
    RETURNS(object_of<C>(static_cast<Object &&>(object)).*member)
template <class T, class C, class Object, class... Arguments, std::enable_if_t<std::is_function_v<T>, int> = 0>
constexpr auto invoke_member(T C::*member, Object &&object, Arguments &&...arguments)
    RETURNS((object_of<C>(static_cast<Object &&>(object)).*member)(static_cast<Arguments &&>(arguments)...))
#undef RETURNS

}  // namespace __hipc

namespace std {

template <class T>
struct is_member_function_pointer : bool_constant<__hipc::points_to_member_function<remove_cv_t<T>>> {};
template <class T> constexpr bool is_member_function_pointer_v = is_member_function_pointer<T>::value;

template <class T> struct is_member_pointer : false_type {};
template <class T, class C> struct is_member_pointer<T C::*> : true_type {};
template <class T, class C> struct is_member_pointer<T C::*const> : true_type {};
template <class T> constexpr bool is_member_pointer_v = is_member_pointer<T>::value;

template <class T>
struct is_member_object_pointer : bool_constant<is_member_pointer_v<T> && !is_member_function_pointer_v<T>> {};
template <class T> constexpr bool is_member_object_pointer_v = is_member_object_pointer<T>::value;

}  // namespace std
