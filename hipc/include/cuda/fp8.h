// Eight-bit floats: the OCP formats e4m3, e5m2 and e8m0, and AMD's FNUZ variants, which have no infinity and no -0.
#pragma once
#include "half.h"

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };

namespace __hipc {

constexpr bool has_fp8_instructions = __hipc_nvidia && __hipc_generation >= 89;

// The facts of a format, from its number in either vendor's enumeration.
struct fp8_format {
    bool fnuz;
    int fraction_bits, bias;
    unsigned largest;  // the code of the largest finite value
    fp8_format(int format)
        : fnuz(format >= 2), fraction_bits(format & 1 ? 2 : 3), bias((format & 1 ? 15 : 7) + fnuz),
          largest(fnuz ? 0x7f : format & 1 ? 0x7b : 0x7e) {}

    float smallest() const { return __builtin_bit_cast(float, (128 - bias - fraction_bits) << 23); }

    unsigned char encode(float value, bool saturate) const {
        if constexpr (has_fp8_instructions) {
            if (saturate && !fnuz) {
                unsigned short codes;
                if (fraction_bits == 3) asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(codes) : "f"(value));
                else asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(codes) : "f"(value));
                return codes;
            }
        }
        if (value != value) return fnuz ? 0x80 : 0x7f;
        unsigned bits = __builtin_bit_cast(unsigned, value), sign = bits >> 24 & 0x80, code;
        int dropped = 23 - fraction_bits, rebiased = (bits & 0x7fffffff) - ((127 - bias) << 23);
        if (rebiased < 1 << 23) code = __hipc_round_even(__hipc_absolute(value) * (1 / smallest()));
        else code = (rebiased + (1u << (dropped - 1)) - 1 + (rebiased >> dropped & 1)) >> dropped;
        // The code after the largest is infinity, or NaN in the formats that have none.
        if (code > largest) code = largest + !saturate;
        return fnuz && code == 0 ? 0 : code | sign;
    }

    float decode(unsigned char byte) const {
        if constexpr (has_fp8_instructions) {
            if (!fnuz) {
                unsigned short codes = byte;
                unsigned halves;
                if (fraction_bits == 3) asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(codes));
                else halves = codes << 8;
                return __builtin_bit_cast(_Float16, (unsigned short)halves);
            }
        }
        unsigned code = byte & 0x7f, bits = (code << (23 - fraction_bits)) + ((127 - bias) << 23);
        if (code >> fraction_bits == 0) bits = __builtin_bit_cast(unsigned, code * smallest());
        if (fnuz ? byte == 0x80 : code > largest) bits = code == 0x7c ? 0x7f800000 : 0x7fffffff;
        return __builtin_bit_cast(float, bits | (byte & 0x80u) << 24);
    }
};

// e8m0 is a bare exponent: the powers of two from 2^-127 to 2^127, and NaN. A sign is ignored.
inline unsigned char encode_e8m0(float value, bool saturate, cudaRoundMode mode) {
    unsigned bits = __builtin_bit_cast(unsigned, value) & 0x7fffffff;
    if (value != value) return 0xff;
    unsigned code = mode == cudaRoundPosInf && bits > 0x400000 ? (bits + 0x7fffff) >> 23 : bits >> 23;
    return code == 0xff && saturate ? 0xfe : code;
}
inline float decode_e8m0(unsigned char code) {
    return __builtin_bit_cast(float, code == 0 ? 0x400000 : code == 0xff ? 0x7fffffff : code << 23);
}

// How the classes convert: saturating, and upwards for e8m0, which is format 4.
template <int Format, class T> unsigned fp8_from(T value) {
    if constexpr (Format == 4) return encode_e8m0(round_to_odd(value), true, cudaRoundPosInf);
    else return fp8_format(Format).encode(round_to_odd(value), true);
}
template <int Format, class T> unsigned fp8_from(T x, T y) { return fp8_from<Format>(x) | fp8_from<Format>(y) << 8; }
template <int Format> float fp8_value(unsigned char code) {
    if constexpr (Format == 4) return decode_e8m0(code);
    else return fp8_format(Format).decode(code);
}

template <class T>
using fp8_source = std::enable_if_t<std::is_arithmetic_v<T> || is_one_of<T, __half, __nv_bfloat16>>;

}  // namespace __hipc

// The functions that convert one source type, singly and in pairs. `Scalar` and `Pair` are what it is read as.
#define FP8_ENCODERS(vendor, name, pair_name, Source, SourcePair, Scalar, Pair)                                  \
    inline unsigned char vendor##_cvt_##name##_to_fp8(Source value, vendor##_saturation_t saturate,              \
                                               vendor##_fp8_interpretation_t format) {                           \
        return __hipc::fp8_format(format).encode(__hipc::round_to_odd(Scalar(value)), saturate);                 \
    }                                                                                                            \
    inline unsigned short vendor##_cvt_##pair_name##_to_fp8x2(SourcePair source, vendor##_saturation_t saturate, \
                                                       vendor##_fp8_interpretation_t format) {                   \
        Pair v = source;                                                                                         \
        return vendor##_cvt_##name##_to_fp8(v.x, saturate, format) |                                             \
               vendor##_cvt_##name##_to_fp8(v.y, saturate, format) << 8;                                         \
    }

#define FP8_FUNCTIONS(vendor)                                                                                         \
    typedef unsigned char vendor##_fp8_storage_t;                                                                     \
    typedef unsigned short vendor##_fp8x2_storage_t;                                                                  \
    typedef unsigned vendor##_fp8x4_storage_t;                                                                        \
    FP8_ENCODERS(vendor, float, float2, float, float2, float, float2)                                                 \
    FP8_ENCODERS(vendor, double, double2, double, double2, double, double2)                                           \
    FP8_ENCODERS(vendor, halfraw, halfraw2, __half_raw, __half2_raw, __half, __half2)                                 \
    FP8_ENCODERS(vendor, bfloat16raw, bfloat16raw2, __nv_bfloat16_raw, __nv_bfloat162_raw, nv_bfloat16, nv_bfloat162) \
    inline __half_raw vendor##_cvt_fp8_to_halfraw(unsigned char code, vendor##_fp8_interpretation_t format) {         \
        return __half(__hipc::fp8_format(format).decode(code));                                                       \
    }                                                                                                                 \
    inline __half2_raw vendor##_cvt_fp8x2_to_halfraw2(unsigned short codes, vendor##_fp8_interpretation_t format) {   \
        return __half2(vendor##_cvt_fp8_to_halfraw(codes, format), vendor##_cvt_fp8_to_halfraw(codes >> 8, format));  \
    }

FP8_FUNCTIONS(__nv)
FP8_FUNCTIONS(__hip)

#define FP8_SCALE_ENCODERS(name, pair_name, Source, SourcePair, Scalar, Pair)                                        \
    inline unsigned char __nv_cvt_##name##_to_e8m0(Source value, __nv_saturation_t saturate, cudaRoundMode mode) {   \
        return __hipc::encode_e8m0(__hipc::round_to_odd(Scalar(value)), saturate, mode);                             \
    }                                                                                                                \
    inline unsigned short __nv_cvt_##pair_name##_to_e8m0x2(SourcePair source, __nv_saturation_t saturate,            \
                                                    cudaRoundMode mode) {                                            \
        Pair v = source;                                                                                             \
        return __nv_cvt_##name##_to_e8m0(v.x, saturate, mode) | __nv_cvt_##name##_to_e8m0(v.y, saturate, mode) << 8; \
    }

FP8_SCALE_ENCODERS(float, float2, float, float2, float, float2)
FP8_SCALE_ENCODERS(double, double2, double, double2, double, double2)
FP8_SCALE_ENCODERS(bfloat16raw, bfloat162raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __nv_bfloat16, __nv_bfloat162)

inline __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(unsigned char code) {
    return {(unsigned short)(__builtin_bit_cast(unsigned, __hipc::decode_e8m0(code)) >> 16)};
}
inline __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(unsigned short codes) {
    return {__nv_cvt_e8m0_to_bf16raw(codes).x, __nv_cvt_e8m0_to_bf16raw(codes >> 8).x};
}

// One, two and four values of a format. NVIDIA's classes convert explicitly and AMD's implicitly. `floats` holds the
// conversions to the other floating types, which an implicit one to float already reaches.
#define FP8_CLASSES(vendor, name, format, specifier, floats)                                                         \
    struct vendor##_fp8_##name {                                                                                     \
        unsigned char __x;                                                                                           \
        vendor##_fp8_##name() = default;                                                                             \
        template <class T, class = __hipc::fp8_source<T>>                                                            \
        specifier vendor##_fp8_##name(T value) : __x(__hipc::fp8_from<format>(value)) {}                             \
        float __value() const { return __hipc::fp8_value<format>(__x); }                                             \
        specifier operator float() const { return __value(); }                                                       \
        NARROW_TO_INTEGERS(explicit, __value())                                                                      \
        floats                                                                                                       \
    };                                                                                                               \
    struct vendor##_fp8x2_##name {                                                                                   \
        unsigned short __x;                                                                                          \
        vendor##_fp8x2_##name() = default;                                                                           \
        template <class T, class = std::enable_if_t<__hipc::is_one_of<T, float2, double2, __half2, __nv_bfloat162>>> \
        specifier vendor##_fp8x2_##name(T v) : __x(__hipc::fp8_from<format>(v.x, v.y)) {}                            \
        float __value(int index) const { return __hipc::fp8_value<format>(__x >> 8 * index); }                       \
        specifier operator float2() const { return {__value(0), __value(1)}; }                                       \
        specifier operator __half2() const { return __half2(__value(0), __value(1)); }                               \
        explicit operator __nv_bfloat162() const { return __nv_bfloat162(__value(0), __value(1)); }                  \
    };                                                                                                               \
    struct vendor##_fp8x4_##name {                                                                                   \
        unsigned __x;                                                                                                \
        vendor##_fp8x4_##name() = default;                                                                           \
        template <class T, class = decltype(std::declval<T>().w)>                                                    \
        specifier vendor##_fp8x4_##name(T v)                                                                         \
            : __x(__hipc::fp8_from<format>(v.x, v.y) | __hipc::fp8_from<format>(v.z, v.w) << 16) {}                  \
        template <class T>                                                                                           \
        specifier vendor##_fp8x4_##name(T low, T high)                                                               \
            : __x(__hipc::fp8_from<format>(low.x, low.y) | __hipc::fp8_from<format>(high.x, high.y) << 16) {}        \
        float __value(int index) const { return __hipc::fp8_value<format>(__x >> 8 * index); }                       \
        specifier operator float4() const { return {__value(0), __value(1), __value(2), __value(3)}; }               \
    };

#define FP8_EXPLICIT_FLOATS                                \
    explicit operator double() const { return __value(); } \
    explicit operator __half() const { return __value(); } \
    explicit operator __nv_bfloat16() const { return __value(); }

FP8_CLASSES(__nv, e4m3, 0, explicit, FP8_EXPLICIT_FLOATS)
FP8_CLASSES(__nv, e5m2, 1, explicit, FP8_EXPLICIT_FLOATS)
FP8_CLASSES(__nv, e8m0, 4, explicit, FP8_EXPLICIT_FLOATS)
#ifdef __HIP__
FP8_CLASSES(__hip, e4m3, 0, , )
FP8_CLASSES(__hip, e5m2, 1, , )
FP8_CLASSES(__hip, e4m3_fnuz, 2, , )
FP8_CLASSES(__hip, e5m2_fnuz, 3, , )
#endif
