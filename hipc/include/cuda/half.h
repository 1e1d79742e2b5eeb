// The two 16-bit floats, __half and bfloat16, and their pairs: the types, their operators and their conversions.
//
// __half computes in _Float16, which is native on AMD and NVIDIA. bfloat16 computes in float and rounds once more,
// which gives the correctly rounded result of + - * / and sqrt because float has over twice the digits.
// Host code includes this text too, so each name is declared before its use, and functions are inline.
#pragma once

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

// The struct has the name that the dialect's vendor mangles, and the other vendor's name is an alias.
#ifdef __HIP__
#define NARROW_BFLOAT __hip_bfloat16
#define NARROW_BFLOAT_PAIR __hip_bfloat162
#define NARROW_BFLOAT_RAW __hip_bfloat16_raw
#define NARROW_BFLOAT_PAIR_RAW __hip_bfloat162_raw
#define NARROW_ALIAS(suffix) typedef __hip_##suffix __nv_##suffix;
struct __half_raw {
    union { _Float16 data; unsigned short x; };
};
struct alignas(4) __half2_raw { __half_raw x, y; };
#else
#define NARROW_BFLOAT __nv_bfloat16
#define NARROW_BFLOAT_PAIR __nv_bfloat162
#define NARROW_BFLOAT_RAW __nv_bfloat16_raw
#define NARROW_BFLOAT_PAIR_RAW __nv_bfloat162_raw
#define NARROW_ALIAS(suffix) typedef __nv_##suffix __hip_##suffix;
struct __half_raw { unsigned short x; };
struct alignas(4) __half2_raw { unsigned short x, y; };
#endif
struct NARROW_BFLOAT_RAW { unsigned short x; };
struct alignas(4) NARROW_BFLOAT_PAIR_RAW { unsigned short x, y; };

namespace __hipc {

// Rounding to odd truncates, and sets the last bit if anything was lost. A float made this way can be rounded again,
// in any direction, to any narrower format, and the result is that of rounding the original once.
constexpr float round_to_odd(double value) {
    float nearest = value;
    unsigned bits = __builtin_bit_cast(unsigned, nearest);
    if (nearest < value || nearest > value) bits = (bits - (__hipc_absolute(nearest) > __hipc_absolute(value))) | 1;
    return __builtin_bit_cast(float, bits);
}
template <class T> constexpr float round_to_odd(T value) {
    if constexpr (sizeof(T) < 4 || __is_same(T, float)) {
        return float(value);
    } else {
        using Magnitude = unsigned_of_size<sizeof(T)>;
        Magnitude magnitude = value < 0 ? -Magnitude(value) : Magnitude(value);
        Magnitude lost = Magnitude(-1) >> 24 >> __hipc_leading_zeros(Magnitude(magnitude | 1));
        float odd = (magnitude | ((magnitude & lost) + lost)) & ~lost;
        return value < 0 ? -odd : odd;
    }
}

// Truncates to the nearest value of an integer type. A plain cast does that only from 32 bits up.
template <class T, class Real> constexpr T saturated(Real value) {
    if constexpr (sizeof(T) >= 4) {
        return value;
    } else {
        constexpr int count = 1 << 8 * sizeof(T), least = T(-1) < 0 ? -count / 2 : 0;
        return __hipc_minimum(__hipc_maximum(int(value), least), least + count - 1);
    }
}

template <class T> constexpr bool is_number = !__is_class(T) && __is_constructible(float, T);

// `To(value)`, as an expression that depends on `From`, so that operators on it are looked up when it is used.
template <class To, class From> constexpr To made(From value) { return To(value); }

constexpr bool has_bfloat_instructions = __hipc_nvidia && __hipc_generation >= 80;

inline unsigned short bfloat_bits_in_hardware(float value) {
    unsigned short bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
constexpr unsigned short bfloat_bits(float value) {
    if constexpr (has_bfloat_instructions)
        if (!__builtin_is_constant_evaluated() && !__hipc_is_constant(value)) return bfloat_bits_in_hardware(value);
    unsigned bits = __builtin_bit_cast(unsigned, value);
    return (value != value ? 0x7fff0000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// The nearest value, or its neighbour if the nearest lies on the wrong side.
template <class H> H round_directed(float value, cudaRoundMode mode) {
    H nearest = value;
    bool shrink = mode == cudaRoundZero || (mode == cudaRoundPosInf) == (value < 0);
    float kept = __hipc_absolute(float(nearest)), wanted = __hipc_absolute(value);
    int step = shrink ? -(kept > wanted) : kept < wanted;
    return __builtin_bit_cast(H, (unsigned short)(__builtin_bit_cast(unsigned short, nearest) + step));
}

}  // namespace __hipc

// Conversions of a narrow float to every integer type. They truncate and saturate. In HIP they are one template, as
// ROCm's __half has it.
#ifdef __HIP__
#define NARROW_TO_INTEGERS(specifier, value)                                                   \
    template <class T, class = std::enable_if_t<std::is_integral_v<T> && !__is_same(T, bool)>> \
    specifier operator T() const { return __hipc::saturated<T>(value); }                       \
    specifier operator bool() const { return value != 0; }
#else
#define NARROW_TO_INTEGERS(specifier, value)                                                       \
    specifier operator char() const { return __hipc::saturated<char>(value); }                     \
    specifier operator signed char() const { return __hipc::saturated<signed char>(value); }       \
    specifier operator unsigned char() const { return __hipc::saturated<unsigned char>(value); }   \
    specifier operator short() const { return __hipc::saturated<short>(value); }                   \
    specifier operator unsigned short() const { return __hipc::saturated<unsigned short>(value); } \
    specifier operator int() const { return value; }                                               \
    specifier operator unsigned() const { return value; }                                          \
    specifier operator long() const { return value; }                                              \
    specifier operator unsigned long() const { return value; }                                     \
    specifier operator long long() const { return value; }                                         \
    specifier operator unsigned long long() const { return value; }                                \
    specifier operator bool() const { return value != 0; }
#endif

#define NARROW_IF_NUMBER template <class N, class = std::enable_if_t<__hipc::is_number<N>>>
#define NARROW_BINARY_OPERATORS(form) \
    form(+) form(-) form(*) form(/) form(==) form(!=) form(<) form(>) form(<=) form(>=)

// The vendors find `h * 1e5f` ambiguous. Left to itself, hipc would round the number to the narrow type.
#define NARROW_REFUSE_NUMBER(op) NARROW_IF_NUMBER void operator op(N) const = delete;

// The implicit conversions are the vendors', one for one, so that the same calls are ambiguous and the same overloads
// are chosen. The raw type is how a volatile value is read and written.
#define NARROW_MEMBERS(H, Raw, Storage, from_wide)                                       \
    H() = default;                                                                       \
    constexpr H(double value) : data(from_wide(value)) {}                                \
    constexpr H(int value) : data(from_wide(value)) {}                                   \
    constexpr H(unsigned value) : data(from_wide(value)) {}                              \
    constexpr H(long value) : data(from_wide(value)) {}                                  \
    constexpr H(unsigned long value) : data(from_wide(value)) {}                         \
    constexpr H(long long value) : data(from_wide(value)) {}                             \
    constexpr H(unsigned long long value) : data(from_wide(value)) {}                    \
    constexpr H(const Raw &raw) : data(__builtin_bit_cast(Storage, raw)) {}              \
    H &operator=(const Raw &raw) { return *this = H(raw); }                              \
    void operator=(const Raw &raw) volatile { data = __builtin_bit_cast(Storage, raw); } \
    operator Raw() const { return __builtin_bit_cast(Raw, data); }                       \
    operator Raw() const volatile { return __builtin_bit_cast(Raw, (Storage)data); }     \
    constexpr operator float() const { return __value(); }                               \
    NARROW_TO_INTEGERS(, float(__value()))                                               \
    NARROW_BINARY_OPERATORS(NARROW_REFUSE_NUMBER)

struct NARROW_BFLOAT;

struct __half {
    _Float16 data;
    constexpr _Float16 __value() const { return data; }
    constexpr __half(_Float16 value) : data(value) {}
    constexpr __half(float value) : data(value) {}
    explicit __half(NARROW_BFLOAT value);
    NARROW_MEMBERS(__half, __half_raw, _Float16, _Float16)
#ifdef __HIP__
    constexpr operator _Float16() const { return data; }
    constexpr operator double() const { return data; }
#endif
};

#define NARROW_BFLOAT_BITS(value) __hipc::bfloat_bits(__hipc::round_to_odd(value))
struct NARROW_BFLOAT {
    unsigned short data;
    constexpr float __value() const { return __builtin_bit_cast(float, unsigned(data) << 16); }
    constexpr NARROW_BFLOAT(float value) : data(__hipc::bfloat_bits(value)) {}
    explicit NARROW_BFLOAT(__half value) : data(__hipc::bfloat_bits(value.data)) {}
    NARROW_MEMBERS(NARROW_BFLOAT, NARROW_BFLOAT_RAW, unsigned short, NARROW_BFLOAT_BITS)
};

inline __half::__half(NARROW_BFLOAT value) : data(value.__value()) {}

#define NARROW_PAIR_MEMBERS(Pair, H, Raw)                           \
    H x, y;                                                         \
    Pair() = default;                                               \
    constexpr Pair(H x, H y) : x(x), y(y) {}                        \
    Pair(const Raw &raw) { *this = __builtin_bit_cast(Pair, raw); } \
    operator Raw() const { return __builtin_bit_cast(Raw, *this); }

// In HIP a number stands for a pair of itself, on either side of an operator.
#define NARROW_NUMBER_AND_PAIR(op) \
    NARROW_IF_NUMBER friend auto operator op(N a, __half2 b) { return __hipc::made<__half2>(a) op b; }

struct alignas(4) __half2 {
    NARROW_PAIR_MEMBERS(__half2, __half, __half2_raw)
#ifdef __HIP__
    NARROW_IF_NUMBER __half2(N both) : x(_Float16(both)), y(_Float16(both)) {}
    NARROW_BINARY_OPERATORS(NARROW_NUMBER_AND_PAIR)
    __half2(__hipc::ext_vector<_Float16, 2> v) : x(v.x), y(v.y) {}
    operator __hipc::ext_vector<_Float16, 2>() const { return {x.data, y.data}; }
#endif
};

struct alignas(4) NARROW_BFLOAT_PAIR {
    NARROW_PAIR_MEMBERS(NARROW_BFLOAT_PAIR, NARROW_BFLOAT, NARROW_BFLOAT_PAIR_RAW)
#ifdef __HIP__
    operator float2() const { return {x.__value(), y.__value()}; }
#endif
};

NARROW_ALIAS(bfloat16)
NARROW_ALIAS(bfloat162)
NARROW_ALIAS(bfloat16_raw)
NARROW_ALIAS(bfloat162_raw)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
typedef __half half;
typedef __half nv_half;
typedef __half __nv_half;
typedef __half2 half2;
typedef __half2 nv_half2;
typedef __half2 __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

// ROCm's older bfloat16, from <hip/hip_bfloat16.h>. It converts implicitly only to float.
struct hip_bfloat16 {
    enum truncate_t { truncate };
    unsigned short data;
    constexpr float __value() const { return __builtin_bit_cast(float, unsigned(data) << 16); }
    hip_bfloat16() = default;
    explicit hip_bfloat16(float value) : data(__hipc::bfloat_bits(value)) {}
    explicit hip_bfloat16(float value, truncate_t)
        : data(__hipc::round_directed<NARROW_BFLOAT>(value, cudaRoundZero).data) {}
    hip_bfloat16 &operator=(float value) { return *this = hip_bfloat16(value); }
    operator float() const { return __value(); }
    static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
    static hip_bfloat16 round_to_bfloat16(float value, truncate_t) { return hip_bfloat16(value, truncate); }
};

// The operators are templates. Trying them on some other class then costs a compile next to nothing, and a program
// that brings its own operators gets its own.
namespace __hipc {

template <class T> constexpr bool is_narrow_pair = __is_same(T, __half2) || __is_same(T, NARROW_BFLOAT_PAIR);
template <class T>
using narrow = std::enable_if_t<is_one_of<T, __half, __half2, NARROW_BFLOAT, NARROW_BFLOAT_PAIR, hip_bfloat16>, T>;

// half_functions.h defines these.
#define NARROW_DECLARE(name)                              \
    template <class Pair> Pair paired_##name(Pair, Pair); \
    inline _Float16 narrow_##name(_Float16, _Float16);    \
    inline NARROW_BFLOAT narrow_##name(float, float);
NARROW_DECLARE(add)
NARROW_DECLARE(sub)
NARROW_DECLARE(mul)
NARROW_DECLARE(div)

}  // namespace __hipc

#define NARROW_ARITHMETIC(op, name)                                                  \
    template <class H> H operator op(H a, __hipc::narrow<H> b) {                     \
        if constexpr (__hipc::is_narrow_pair<H>) return __hipc::paired_##name(a, b); \
        else return H(__hipc::narrow_##name(a.__value(), b.__value()));              \
    }                                                                                \
    template <class H> H &operator op##=(H &a, __hipc::narrow<H> b) { return a = a op b; }

#define NARROW_STEP(op)                                                        \
    template <class H> __hipc::narrow<H> &operator op##op(H &a) {              \
        if constexpr (__hipc::is_narrow_pair<H>) return a op##= H(1.0f, 1.0f); \
        else return a op##= H(1.0f);                                           \
    }                                                                          \
    template <class H> __hipc::narrow<H> operator op##op(H &a, int) {          \
        H before = a;                                                          \
        op##op a;                                                              \
        return before;                                                         \
    }

// A comparison of pairs holds if it holds of both halves.
#define NARROW_COMPARISON(op)                                                        \
    template <class H> bool operator op(H a, __hipc::narrow<H> b) {                  \
        if constexpr (__hipc::is_narrow_pair<H>) return (a.x op b.x) & (a.y op b.y); \
        else return a.__value() op b.__value();                                      \
    }

NARROW_ARITHMETIC(+, add)
NARROW_ARITHMETIC(-, sub)
NARROW_ARITHMETIC(*, mul)
NARROW_ARITHMETIC(/, div)
NARROW_STEP(+)
NARROW_STEP(-)
NARROW_COMPARISON(==)
NARROW_COMPARISON(<)
NARROW_COMPARISON(>)
NARROW_COMPARISON(<=)
NARROW_COMPARISON(>=)

// The vendors disagree about pairs: CUDA's are unequal when both halves differ, and HIP's when either does.
#ifdef __HIP__
template <class H> bool operator!=(H a, __hipc::narrow<H> b) { return !(a == b); }
#else
NARROW_COMPARISON(!=)
#endif

template <class H> __hipc::narrow<H> operator+(H a) { return a; }
template <class H> __hipc::narrow<H> operator-(H a) {
    if constexpr (__hipc::is_narrow_pair<H>) return H(-a.x, -a.y);
    else if constexpr (__is_same(H, __half)) return -a.data;
    else return a.data ^= 0x8000, a;
}
