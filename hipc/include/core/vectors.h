// The vendors' vector types, dim3, and the class that stands for clang's vector extension.
//
// A type's name is part of a kernel's symbol, so each dialect has its vendor's: plain structs in CUDA, and instances
// of HIP_vector_type in HIP. The two also differ in alignment, which CUDA caps at 16 bytes.
#pragma once

// Elements are adjacent members, so the first one's address reaches them all.
#define VECTOR_SUBSCRIPTS                             \
    T &operator[](long index) { return (&x)[index]; } \
    const T &operator[](long index) const { return (&x)[index]; }

// `vector op vector`, with a scalar allowed on either side, and the assignments. These are templates so that a
// program's own operator on float4 is preferred to them.
#define VECTOR_OPERATOR(Vector, Size, op)                                                                        \
    template <class T, Size N> Vector<T, N> &operator op##=(Vector<T, N> &left, Vector<T, N> right) {            \
        for (Size i = 0; i < N; ++i) left[i] op##= right[i];                                                     \
        return left;                                                                                             \
    }                                                                                                            \
    template <class T, Size N> Vector<T, N> &operator op##=(Vector<T, N> &left, std::type_identity_t<T> right) { \
        for (Size i = 0; i < N; ++i) left[i] op##= right;                                                        \
        return left;                                                                                             \
    }                                                                                                            \
    template <class T, Size N> Vector<T, N> operator op(Vector<T, N> left, Vector<T, N> right) {                 \
        return left op##= right;                                                                                 \
    }                                                                                                            \
    template <class T, Size N> Vector<T, N> operator op(Vector<T, N> left, std::type_identity_t<T> right) {      \
        return left op##= right;                                                                                 \
    }                                                                                                            \
    template <class T, Size N> Vector<T, N> operator op(std::type_identity_t<T> left, Vector<T, N> right) {      \
        for (Size i = 0; i < N; ++i) right[i] = left op right[i];                                                \
        return right;                                                                                            \
    }

#define VECTOR_UNARY(Vector, Size, op)                                    \
    template <class T, Size N> Vector<T, N> operator op(Vector<T, N> v) { \
        for (Size i = 0; i < N; ++i) v[i] = op v[i];                      \
        return v;                                                         \
    }

#define VECTOR_STEP(Vector, Size, op)                                                               \
    template <class T, Size N> Vector<T, N> &operator op##op(Vector<T, N> &v) { return v op##= 1; } \
    template <class T, Size N> Vector<T, N> operator op##op(Vector<T, N> &v, int) {                 \
        Vector<T, N> before = v;                                                                    \
        v op##= 1;                                                                                  \
        return before;                                                                              \
    }

#define VECTOR_ARITHMETIC(Vector, Size)                                                                 \
    VECTOR_OPERATOR(Vector, Size, +) VECTOR_OPERATOR(Vector, Size, -) VECTOR_OPERATOR(Vector, Size, *)  \
    VECTOR_OPERATOR(Vector, Size, /) VECTOR_OPERATOR(Vector, Size, %) VECTOR_OPERATOR(Vector, Size, &)  \
    VECTOR_OPERATOR(Vector, Size, |) VECTOR_OPERATOR(Vector, Size, ^) VECTOR_OPERATOR(Vector, Size, <<) \
    VECTOR_OPERATOR(Vector, Size, >>) VECTOR_UNARY(Vector, Size, +) VECTOR_UNARY(Vector, Size, -)       \
    VECTOR_UNARY(Vector, Size, ~) VECTOR_STEP(Vector, Size, +) VECTOR_STEP(Vector, Size, -)

#ifdef __HIP__

// The constructors are templates because HIP lets `int2{1.5, 2.5}` narrow. One argument fills every element.
template <class T, unsigned N> struct HIP_vector_type {
    static_assert(N <= 4, "a HIP vector has one to four elements");
};

template <class T> struct HIP_vector_type<T, 1> {
    typedef T value_type;
    T x;
    HIP_vector_type() = default;
    constexpr explicit HIP_vector_type(T all) : x(all) {}
    VECTOR_SUBSCRIPTS
};

template <class T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
    typedef T value_type;
    T x, y;
    HIP_vector_type() = default;
    constexpr explicit HIP_vector_type(T all) : x(all), y(all) {}
    template <class X, class Y> constexpr HIP_vector_type(X x, Y y) : x(x), y(y) {}
    VECTOR_SUBSCRIPTS
};

template <class T> struct HIP_vector_type<T, 3> {
    typedef T value_type;
    T x, y, z;
    HIP_vector_type() = default;
    constexpr explicit HIP_vector_type(T all) : x(all), y(all), z(all) {}
    template <class X, class Y, class Z> constexpr HIP_vector_type(X x, Y y, Z z) : x(x), y(y), z(z) {}
    VECTOR_SUBSCRIPTS
};

template <class T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
    typedef T value_type;
    T x, y, z, w;
    HIP_vector_type() = default;
    constexpr explicit HIP_vector_type(T all) : x(all), y(all), z(all), w(all) {}
    template <class X, class Y, class Z, class W>
    constexpr HIP_vector_type(X x, Y y, Z z, W w) : x(x), y(y), z(z), w(w) {}
    VECTOR_SUBSCRIPTS
};

VECTOR_ARITHMETIC(HIP_vector_type, unsigned)

template <class T, unsigned N> bool operator==(HIP_vector_type<T, N> left, HIP_vector_type<T, N> right) {
    bool equal = true;
    for (unsigned i = 0; i < N; ++i) equal &= left[i] == right[i];
    return equal;
}
template <class T, unsigned N> bool operator==(HIP_vector_type<T, N> left, std::type_identity_t<T> right) {
    return left == HIP_vector_type<T, N>(right);
}
template <class T, unsigned N> bool operator==(std::type_identity_t<T> left, HIP_vector_type<T, N> right) {
    return right == left;
}
template <class T, unsigned N> bool operator!=(HIP_vector_type<T, N> left, HIP_vector_type<T, N> right) {
    return !(left == right);
}
template <class T, unsigned N> bool operator!=(HIP_vector_type<T, N> left, std::type_identity_t<T> right) {
    return !(left == right);
}
template <class T, unsigned N> bool operator!=(std::type_identity_t<T> left, HIP_vector_type<T, N> right) {
    return !(right == left);
}

#define VECTOR_TYPE(name, T, count, alignment, ...) typedef HIP_vector_type<T, count> name;
#define VECTOR_CHAR char
#else
#define VECTOR_TYPE(name, T, count, alignment, ...) struct alignas(alignment) name { T __VA_ARGS__; };
#define VECTOR_CHAR signed char
#endif

#define VECTOR_OF_FOUR(name, T, alignment)         \
    VECTOR_TYPE(name, T, 4, alignment, x, y, z, w) \
    constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define VECTORS(name, T, size, alignment_of_four)                         \
    VECTOR_TYPE(name##1, T, 1, size, x)                                   \
    VECTOR_TYPE(name##2, T, 2, 2 * size, x, y)                            \
    VECTOR_TYPE(name##3, T, 3, size, x, y, z)                             \
    constexpr name##1 make_##name##1(T x) { return name##1{x}; }          \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    VECTOR_OF_FOUR(name##4, T, alignment_of_four)

// CUDA 13 lets a program choose how its 32-byte vectors are aligned.
#ifdef __HIP__
#define WIDE_VECTORS(name, T) VECTORS(name, T, 8, 16)
#else
#define WIDE_VECTORS(name, T) \
    VECTORS(name, T, 8, 16) VECTOR_OF_FOUR(name##4_16a, T, 16) VECTOR_OF_FOUR(name##4_32a, T, 32)
#endif

VECTORS(char, VECTOR_CHAR, 1, 4)
VECTORS(uchar, unsigned char, 1, 4)
VECTORS(short, short, 2, 8)
VECTORS(ushort, unsigned short, 2, 8)
VECTORS(int, int, 4, 16)
VECTORS(uint, unsigned, 4, 16)
VECTORS(float, float, 4, 16)
WIDE_VECTORS(long, long)
WIDE_VECTORS(ulong, unsigned long)
WIDE_VECTORS(longlong, long long)
WIDE_VECTORS(ulonglong, unsigned long long)
WIDE_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

namespace __hipc {

// What `ext_vector_type(N)` and `vector_size` declare. It is an aggregate, so braces list its elements. As in clang,
// it is padded to a power of two and aligned to its size.
#define EXTENDED_VECTOR(N, ...)                                                                              \
    {                                                                                                        \
        static_assert(!__is_same(T, bool), "hipc does not support vectors of bool");                         \
        T __VA_ARGS__;                                                                                       \
        VECTOR_SUBSCRIPTS                                                                                    \
        template <class U, class = std::enable_if_t<std::is_arithmetic_v<U>>> ext_vector &operator=(U all) { \
            for (int i = 0; i < N; ++i) (&x)[i] = all;                                                       \
            return *this;                                                                                    \
        }                                                                                                    \
    };

template <class T, int N>
struct alignas(sizeof(T) << (32 - __hipc_leading_zeros(N - 1))) ext_vector EXTENDED_VECTOR(N, x, y, z, w, rest[N - 4])
template <class T> struct ext_vector<T, 1> EXTENDED_VECTOR(1, x)
template <class T> struct alignas(2 * sizeof(T)) ext_vector<T, 2> EXTENDED_VECTOR(2, x, y)
template <class T> struct alignas(4 * sizeof(T)) ext_vector<T, 3> EXTENDED_VECTOR(3, x, y, z)
template <class T> struct alignas(4 * sizeof(T)) ext_vector<T, 4> EXTENDED_VECTOR(4, x, y, z, w)

VECTOR_ARITHMETIC(ext_vector, int)

// A comparison gives signed integers as wide as the elements: all ones where it holds.
template <class T, int N> using vector_mask = ext_vector<signed_of_size<sizeof(T)>, N>;

#define VECTOR_COMPARISON(op, Left, Right, left_element, right_element)               \
    template <class T, int N> vector_mask<T, N> operator op(Left left, Right right) { \
        vector_mask<T, N> mask = {};                                                  \
        for (int i = 0; i < N; ++i) mask[i] = -(left_element op right_element);       \
        return mask;                                                                  \
    }
#define VECTOR_OPERAND ext_vector<T, N>
#define VECTOR_COMPARISONS(op)                                                     \
    VECTOR_COMPARISON(op, VECTOR_OPERAND, VECTOR_OPERAND, left[i], right[i])       \
    VECTOR_COMPARISON(op, VECTOR_OPERAND, std::type_identity_t<T>, left[i], right) \
    VECTOR_COMPARISON(op, std::type_identity_t<T>, VECTOR_OPERAND, left, right[i])

VECTOR_COMPARISONS(==)
VECTOR_COMPARISONS(!=)
VECTOR_COMPARISONS(<)
VECTOR_COMPARISONS(>)
VECTOR_COMPARISONS(<=)
VECTOR_COMPARISONS(>=)

template <class To, class T, int N> To convert_vector(ext_vector<T, N> from) {
    To converted = {};
    static_assert(sizeof converted / sizeof converted.x == sizeof from / sizeof from.x, "the vectors must be equally long");
    for (int i = 0; i < N; ++i) converted[i] = from[i];
    return converted;
}

// An index counts through both vectors, and -1 asks for any value.
template <class T, int N, class... Index>
ext_vector<T, sizeof...(Index)> shuffle_vectors(ext_vector<T, N> first, ext_vector<T, N> second, Index... index) {
    return {(int(index) < 0 ? T() : int(index) < N ? first[index] : second[index - N])...};
}

}  // namespace __hipc
