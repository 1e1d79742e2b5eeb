// The outlines of the host's commonest containers, which tell what a launch's arguments point to.
// Only host code sees them, under `std::`, `thrust::` or no namespace, and no kernel may take one.
#pragma once

namespace __hipc::host {

using thrust::device_ptr, thrust::raw_pointer_cast;

template <class T, class Pointer> struct sequence {
    typedef T value_type;
    Pointer data() const;
    T& operator[](size_t) const;
    T& at(size_t) const;
    T& front() const;
    T& back() const;
    T* begin() const;
    T* end() const;
    size_t size() const;
};
template <class T, class = void> struct vector : sequence<T, T*> {};
template <class T, class = void> struct host_vector : sequence<T, T*> {};
template <class T, class = void> struct device_vector : sequence<T, device_ptr<T>> {};

template <class T> struct owner {
    T* get() const;
    T* operator->() const;
    T& operator*() const;
    T& operator[](size_t) const;
};
template <class T, class = void> struct unique_ptr : owner<std::remove_extent_t<T>> {};
template <class T> struct shared_ptr : owner<std::remove_extent_t<T>> {};
template <class T> unique_ptr<T> make_unique(...);
template <class T> shared_ptr<T> make_shared(...);

}  // namespace __hipc::host
