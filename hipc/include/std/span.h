// <span>. Host code shares this text, since its own library has no span before C++20.
#pragma once

namespace __hipc {

// A span whose type gives its size is only a pointer.
template <class T, size_t Extent> struct span_storage {
    T *first;
    constexpr span_storage(T *first, size_t) : first(first) {}
    constexpr size_t size() const { return Extent; }
};
template <class T> struct span_storage<T, size_t(-1)> {
    T *first;
    size_t count;
    constexpr span_storage(T *first, size_t count) : first(first), count(count) {}
    constexpr size_t size() const { return count; }
};

template <class Range> using range_element = std::remove_pointer_t<decltype(std::declval<Range &>().data())>;
template <class Range> constexpr size_t range_extent = size_t(-1);
template <class T, size_t N> constexpr size_t range_extent<std::array<T, N>> = N;

// A span may add `const` to its elements, but not view them as a base class, whose size differs.
template <class From, class To> using if_viewable = std::enable_if_t<std::is_convertible<From (*)[], To (*)[]>::value>;

}  // namespace __hipc

namespace std {

constexpr size_t dynamic_extent = size_t(-1);

template <class T, size_t Extent = dynamic_extent> class span {
    __hipc::span_storage<T, Extent> __storage;

public:
    using element_type = T;
    using value_type = remove_cv_t<T>;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    using pointer = T *;
    using const_pointer = const T *;
    using reference = T &;
    using const_reference = const T &;
    using iterator = T *;
    static constexpr size_t extent = Extent;

    constexpr span() : __storage(nullptr, 0) {}
    constexpr span(T *first, size_t count) : __storage(first, count) {}
    template <class End, class = __hipc::if_viewable<End, const T>>
    constexpr span(T *first, End *last) : __storage(first, last - first) {}
    template <size_t N, class = enable_if_t<Extent == dynamic_extent || N == Extent>>
    constexpr span(type_identity_t<T> (&elements)[N]) : __storage(elements, N) {}
    template <class Range, class = __hipc::if_viewable<__hipc::range_element<Range>, T>>
    constexpr span(Range &&range) : __storage(range.data(), range.size()) {}

    constexpr T *data() const { return __storage.first; }
    constexpr size_t size() const { return __storage.size(); }
    constexpr size_t size_bytes() const { return size() * sizeof(T); }
    constexpr bool empty() const { return size() == 0; }
    constexpr T *begin() const { return data(); }
    constexpr auto rbegin() const { return reverse_iterator<T *>(end()); }
    constexpr auto rend() const { return reverse_iterator<T *>(begin()); }
    constexpr T *end() const { return data() + size(); }
    constexpr T &operator[](size_t index) const { return data()[index]; }
    constexpr T &front() const { return data()[0]; }
    constexpr T &back() const { return data()[size() - 1]; }

    constexpr span<T> first(size_t count) const { return subspan(0, count); }
    constexpr span<T> last(size_t count) const { return subspan(size() - count, count); }
    constexpr span<T> subspan(size_t offset, size_t count = dynamic_extent) const {
        return span<T>(data() + offset, count == dynamic_extent ? size() - offset : count);
    }
    template <size_t Count> constexpr span<T, Count> first() const { return first(Count); }
    template <size_t Count> constexpr span<T, Count> last() const { return last(Count); }
    template <size_t Offset, size_t Count = dynamic_extent> constexpr auto subspan() const {
        constexpr size_t rest = Extent == dynamic_extent ? dynamic_extent : Extent - Offset;
        return span<T, Count == dynamic_extent ? rest : Count>(subspan(Offset, Count));
    }
};

template <class T, size_t N> span(T (&)[N]) -> span<T, N>;
template <class T, class EndOrCount> span(T *, EndOrCount) -> span<T>;
template <class Range>
span(Range &&) -> span<__hipc::range_element<Range>, __hipc::range_extent<decay_t<Range>>>;

#define SPAN_OF_BYTES(name, Byte)                                                       \
    template <class T, size_t N> auto name(span<T, N> from) {                           \
        using Bytes = span<Byte, N == dynamic_extent ? dynamic_extent : N * sizeof(T)>; \
        return Bytes(reinterpret_cast<Byte *>(from.data()), from.size_bytes());         \
    }
SPAN_OF_BYTES(as_bytes, const byte)
SPAN_OF_BYTES(as_writable_bytes, byte)
#undef SPAN_OF_BYTES

}  // namespace std
