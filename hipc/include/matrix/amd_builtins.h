// `__builtin_amdgcn_mfma_*` and `__builtin_amdgcn_wmma_*`. Each is its instruction where the architecture has that,
// and is computed from the other lanes' registers on any other target with a warp of the right size.
#pragma once

namespace __hipc::matrix::amd {

template <int count> using Halves = ext_vector<_Float16, count>;
template <int count> using Shorts = ext_vector<short, count>;
template <int count> using Ints = ext_vector<int, count>;
template <int count> using Singles = ext_vector<float, count>;
template <int count> using Doubles = ext_vector<double, count>;

// ---- The portable product

// A line of A or B is split among `PARTS` lanes that are `STEP` apart, each of which has `WORDS` words of it.
template <class FormatA, class FormatB, class Factor, int parts, int step> struct Split {
    using A = FormatA;
    using B = FormatB;
    static constexpr int PARTS = parts, STEP = step, WORDS = sizeof(Factor) / sizeof(typename A::Word);
    using Words = Registers<typename A::Word, WORDS>;
    using Factors = Lanes<typename A::Word, 2 * WORDS>;

    static Factors exchange(Factor a, Factor b) {
        return joined(__builtin_bit_cast(Words, a), __builtin_bit_cast(Words, b));
    }
};

// MFMA's `blgp` makes each lane take its B from another.
int lane_of_b(int lane, int blgp) {
    if (blgp >= 4) return 16 * (blgp - 4) + lane % 16;
    if (blgp == 3) return (lane + 16) % 64;
    return blgp ? 32 * (blgp - 1) + lane % 32 : lane;
}

// Adds the product of two lines, given the lane that has the first part of each.
template <class S, class Factors>
typename S::A::Sum line_product(const Factors& factors, int a_lane, int b_lane, int blgp, typename S::A::Sum sum) {
#pragma unroll 1
    for (int part = 0; part < S::PARTS; ++part) {
#pragma unroll
        for (int word = 0; word < S::WORDS; ++word) {
            auto a = factors.read(a_lane + part * S::STEP, word);
            auto b = factors.read(lane_of_b(b_lane + part * S::STEP, blgp), S::WORDS + word);
            sum = dot<typename S::A, typename S::B>(a, b, sum);
        }
    }
    return sum;
}

// ---- MFMA: `blocks` separate products, each of `size` x `size`

// With `cbsz`, each group of that power of two of blocks shares the A of its member `abid`.
int block_of_a(int block, int cbsz, int abid) { return (block >> cbsz << cbsz) + (cbsz ? abid : 0); }

template <class Format, int size, int blocks, class Factor, class D>
D portable_mfma(Factor a, Factor b, D d, int cbsz, int abid, int blgp) {
    static_assert(__hipc_warp_size == 64, "MFMA is for a wave of 64 lanes; compile with --warp-size 64");
    using Sum = typename Format::Sum;
    using S = Split<Format, Format, Factor, 64 / (size * blocks), size * blocks>;
    constexpr int count = sizeof d / sizeof(Sum), groups = 64 / size, per_block = count / blocks;
    auto factors = S::exchange(a, b);
    auto sums = __builtin_bit_cast(Registers<Sum, count>, d);
    int column = __hipc_lane_id() % size, group = __hipc_lane_id() / size;
    for (int i = 0; i < count; ++i) {
        // A lane has runs of four rows of one column, or single rows of doubles. 4 x 4 blocks lie side by side.
        int block, row;
        if constexpr (size == 4 && sizeof(Sum) == 8) block = group % 4, row = group / 4;
        else if constexpr (size == 4) block = group, row = i;
        else if constexpr (sizeof(Sum) == 8) block = 0, row = 4 * i + group;
        else block = i / per_block, row = 4 * (i % per_block / 4 * groups + group) + i % 4;
        int a_lane = size * block_of_a(block, cbsz, abid) + row, b_lane = size * block + column;
        if constexpr (__is_same(Sum, int))
            sums.at[i] = accumulated(line_product<S>(factors, a_lane, b_lane, blgp, 0), sums.at[i], false);
        else
            sums.at[i] = line_product<S>(factors, a_lane, b_lane, blgp, sums.at[i]);
    }
    return __builtin_bit_cast(D, sums);
}

// LLVM wants the three modifiers as constants, which a function's parameters are not. So they are applied by moves.
template <int size, int blocks, class Factor> void apply_modifiers(Factor& a, Factor& b, int cbsz, int abid, int blgp) {
    int block = wave_lane() / size % blocks;
    if (cbsz) a = pull(wave_lane() + size * (block_of_a(block, cbsz, abid) - block), a);
    if (blgp) b = pull(lane_of_b(wave_lane(), blgp), b);
}

// Some architectures ignore a modifier of these instructions, or give it another meaning.
template <class Format, int blocks> void refuse_unportable_modifiers(int cbsz, int blgp) {
    constexpr bool takes_cbsz = blocks > 1 && !__is_same(Format, f64);
    constexpr bool takes_blgp = takes_cbsz || __is_same(Format, f32);
    if ((cbsz && !takes_cbsz) || (blgp && !takes_blgp))
        __hipc_assert_fail("hipc supports only a cbsz and blgp of 0 in this MFMA", "", 0, "");
}

// Stands for a format that has no portable implementation.
struct native_only;

template <class Format, int size, int blocks, class Factor, class D>
D mfma_elsewhere(Factor a, Factor b, D d, int cbsz, int abid, int blgp) {
    if constexpr (__is_same(Format, native_only)) __hipc_unsupported("MFMA on 8-bit floats or xf32 on this target");
    else return portable_mfma<Format, size, blocks>(a, b, d, cbsz, abid, blgp);
}

// ---- WMMA: one product of 16 x 16

// Each lane has every other row of a column on gfx11, or every fourth on 64 lanes. On gfx12 it has a run of rows.
template <int generation, int lanes> int wmma_row(int i) {
    int group = __hipc_lane_id() / 16;
    if constexpr (generation == 11) return i * (lanes / 16) + group;
    else return 8 * (group & 1) + 4 * (group >> 1) + i;
}

// On gfx11 each group of 16 lanes has its own copy of both factors. On gfx12 the groups share out k.
template <int generation, int lanes, class A, class B, class Factor>
using WmmaSplit = Split<A, B, Factor, generation == 11 ? 1 : lanes / 16, 16>;

template <int generation, int lanes, class S, class Sum, int count>
Registers<Sum, count> wmma_sums(const typename S::Factors& factors, Registers<Sum, count> sums) {
    static_assert(lanes == 64 || __hipc_warp_size == 32, "this WMMA is for 32 lanes; compile with --warp-size 32");
    static_assert(lanes == 32 || __hipc_warp_size == 64, "this WMMA is for 64 lanes; compile with --warp-size 64");
    int first = generation == 11 ? __hipc_lane_id() & -16 : 0, column = __hipc_lane_id() % 16;
    for (int i = 0; i < count; ++i)
        sums.at[i] = line_product<S>(factors, first + wmma_row<generation, lanes>(i), first + column, 0, sums.at[i]);
    return sums;
}

// `T` is the accumulator's element. On gfx11 one of 16 bits takes half of a register, and `high` says which.
template <int generation, int lanes, class A, class B, class T, class Factor, class D>
D portable_wmma(Factor a, Factor b, D d, bool high = false) {
    using S = WmmaSplit<generation, lanes, A, B, Factor>;
    constexpr int count = 256 / lanes, step = sizeof d / sizeof(T) / count;
    auto elements = __builtin_bit_cast(Registers<T, count * step>, d);
    Registers<float, count> sums;
    for (int i = 0; i < count; ++i) sums.at[i] = float(elements.at[step * i + high]);
    sums = wmma_sums<generation, lanes, S>(S::exchange(a, b), sums);
    for (int i = 0; i < count; ++i) elements.at[step * i + high] = T(sums.at[i]);
    return __builtin_bit_cast(D, elements);
}

template <int generation, int lanes, int bits, class Factor, class D>
D portable_integer_wmma(bool a_signed, Factor a, bool b_signed, Factor b, D d, bool clamps) {
    using Signed = Integers<bits, true>;
    using Unsigned = Integers<bits, false>;
    using Sums = Registers<int, 256 / lanes>;
    auto factors = WmmaSplit<generation, lanes, Signed, Signed, Factor>::exchange(a, b);
#define WMMA_SUMS(A, B) wmma_sums<generation, lanes, WmmaSplit<generation, lanes, A, B, Factor>>(factors, Sums{})
    Sums sums = a_signed ? (b_signed ? WMMA_SUMS(Signed, Signed) : WMMA_SUMS(Signed, Unsigned))
                         : (b_signed ? WMMA_SUMS(Unsigned, Signed) : WMMA_SUMS(Unsigned, Unsigned));
    for (int i = 0; i < 256 / lanes; ++i) d[i] = accumulated(sums.at[i], d[i], clamps);
    return d;
}

template <int generation, int lanes>
constexpr bool has_wmma = __hipc_amd && __hipc_generation == generation && __hipc_wave_size == lanes;

#define WMMA_INTRINSIC(name, spelling, ...) \
    template <class D, class Factor> D wmma_##name(__VA_ARGS__) asm("llvm.amdgcn.wmma." spelling);
WMMA_INTRINSIC(f32_f16, "f32.16x16x16.f16", Factor, Factor, D)
WMMA_INTRINSIC(f32_bf16, "f32.16x16x16.bf16", Factor, Factor, D)
WMMA_INTRINSIC(f32_fp8_fp8, "f32.16x16x16.fp8.fp8", Factor, Factor, D)
WMMA_INTRINSIC(f32_fp8_bf8, "f32.16x16x16.fp8.bf8", Factor, Factor, D)
WMMA_INTRINSIC(f32_bf8_fp8, "f32.16x16x16.bf8.fp8", Factor, Factor, D)
WMMA_INTRINSIC(f32_bf8_bf8, "f32.16x16x16.bf8.bf8", Factor, Factor, D)
WMMA_INTRINSIC(f16, "f16.16x16x16.f16", Factor, Factor, D, bool)
WMMA_INTRINSIC(bf16, "bf16.16x16x16.bf16", Factor, Factor, D, bool)
WMMA_INTRINSIC(f16_tied, "f16.16x16x16.f16.tied", Factor, Factor, D, bool)
WMMA_INTRINSIC(bf16_tied, "bf16.16x16x16.bf16.tied", Factor, Factor, D, bool)
WMMA_INTRINSIC(16x16x16_iu8, "i32.16x16x16.iu8", bool, Factor, bool, Factor, D, bool)
WMMA_INTRINSIC(16x16x16_iu4, "i32.16x16x16.iu4", bool, Factor, bool, Factor, D, bool)
WMMA_INTRINSIC(16x16x32_iu4, "i32.16x16x32.iu4", bool, Factor, bool, Factor, D, bool)

}  // namespace __hipc::matrix::amd

// ---- The built-in functions. Each is defined in the namespace above, and named in the global one.

// As in clang, the factors may be any vectors of the right size.
#define AMD_BUILTIN(name, ...)                                                                             \
    namespace __hipc::matrix::amd {                                                                        \
    __VA_ARGS__                                                                                            \
    template <class T, int N, class... Rest> auto name(ext_vector<T, N> a, ext_vector<T, N> b, Rest... rest) { \
        return name(__hipc::amd::operand(a), __hipc::amd::operand(b), rest...);                            \
    }                                                                                                      \
    }                                                                                                      \
    using __hipc::matrix::amd::name;

// `first` and `last` are the generations of CDNA that have the instruction.
#define MFMA(name, spelling, Format, Factor, D, size, blocks, first, last)                    \
    AMD_BUILTIN(__builtin_amdgcn_mfma_##name,                                                 \
    D mfma_##name(Factor, Factor, D, int, int, int) asm("llvm.amdgcn.mfma." spelling);        \
    D __builtin_amdgcn_mfma_##name(Factor a, Factor b, D c, int cbsz, int abid, int blgp) {   \
        refuse_unportable_modifiers<Format, blocks>(cbsz, blgp);                              \
        if constexpr (first <= __hipc_cdna && __hipc_cdna <= last) {                          \
            apply_modifiers<size, blocks>(a, b, cbsz, abid, blgp);                            \
            return mfma_##name(a, b, c, 0, 0, 0);                                             \
        } else {                                                                              \
            return mfma_elsewhere<Format, size, blocks>(a, b, c, cbsz, abid, blgp);           \
        }                                                                                     \
    })

// The three shapes of several blocks, and the two of one.
#define MFMA_BLOCKS(result, k, input, spelling, Format, Factor, Vector, first, last)                              \
    MFMA(result##_32x32x##k##input, #result ".32x32x" #k spelling, Format, Factor, Vector<32>, 32, 2, first, last) \
    MFMA(result##_16x16x##k##input, #result ".16x16x" #k spelling, Format, Factor, Vector<16>, 16, 4, first, last) \
    MFMA(result##_4x4x##k##input, #result ".4x4x" #k spelling, Format, Factor, Vector<4>, 4, 16, first, last)
#define MFMA_WHOLE(result, k32, k16, input, spelling, Format, Factor, Vector, first, last)                            \
    MFMA(result##_32x32x##k32##input, #result ".32x32x" #k32 spelling, Format, Factor, Vector<16>, 32, 1, first, last) \
    MFMA(result##_16x16x##k16##input, #result ".16x16x" #k16 spelling, Format, Factor, Vector<4>, 16, 1, first, last)

MFMA_BLOCKS(f32, 1, f32, "f32", f32, float, Singles, 1, 4)
MFMA_BLOCKS(f32, 4, f16, "f16", f16, Halves<4>, Singles, 1, 4)
MFMA_BLOCKS(f32, 2, bf16, "bf16", bf16, Shorts<2>, Singles, 1, 2)
MFMA_BLOCKS(f32, 4, bf16_1k, "bf16.1k", bf16, Shorts<4>, Singles, 2, 4)
MFMA_BLOCKS(i32, 4, i8, "i8", s8, int, Ints, 1, 4)
MFMA_WHOLE(f32, 2, 4, f32, "f32", f32, float, Singles, 1, 4)
MFMA_WHOLE(f32, 8, 16, f16, "f16", f16, Halves<4>, Singles, 1, 4)
MFMA_WHOLE(f32, 16, 32, _f16, ".f16", f16, Halves<8>, Singles, 4, 4)
MFMA_WHOLE(f32, 4, 8, bf16, "bf16", bf16, Shorts<2>, Singles, 1, 2)
MFMA_WHOLE(f32, 8, 16, bf16_1k, "bf16.1k", bf16, Shorts<4>, Singles, 2, 4)
MFMA_WHOLE(i32, 8, 16, i8, "i8", s8, int, Ints, 1, 2)
MFMA_WHOLE(i32, 16, 32, _i8, ".i8", s8, long, Ints, 3, 4)
MFMA_WHOLE(i32, 32, 64, _i8, ".i8", s8, Ints<4>, Ints, 4, 4)
MFMA(f64_16x16x4f64, "f64.16x16x4f64", f64, double, Doubles<4>, 16, 1, 2, 4)
MFMA(f64_4x4x4f64, "f64.4x4x4f64", f64, double, double, 4, 4, 2, 4)
// gfx942 and gfx950 read different formats of 8-bit floats under the same names.
MFMA_WHOLE(f32, 16, 32, _fp8_fp8, ".fp8.fp8", native_only, long, Singles, 3, 4)
MFMA_WHOLE(f32, 16, 32, _fp8_bf8, ".fp8.bf8", native_only, long, Singles, 3, 4)
MFMA_WHOLE(f32, 16, 32, _bf8_fp8, ".bf8.fp8", native_only, long, Singles, 3, 4)
MFMA_WHOLE(f32, 16, 32, _bf8_bf8, ".bf8.bf8", native_only, long, Singles, 3, 4)
MFMA_WHOLE(f32, 4, 8, _xf32, ".xf32", native_only, Singles<2>, Singles, 3, 3)

#define WMMA_TO_FLOATS(input, suffix, generation, lanes, A, B, Factor)                                           \
    AMD_BUILTIN(__builtin_amdgcn_wmma_f32_16x16x16_##input##_##suffix,                                           \
    Singles<256 / lanes> __builtin_amdgcn_wmma_f32_16x16x16_##input##_##suffix(                                  \
        Factor a, Factor b, Singles<256 / lanes> c) {                                                            \
        if constexpr (has_wmma<generation, lanes>) return wmma_f32_##input(a, b, c);                             \
        else return portable_wmma<generation, lanes, A, B, float>(a, b, c);                                      \
    })

// On gfx11 the tied form keeps the halves of the accumulator that it does not use, and the other leaves them undefined.
#define WMMA_GFX11_NARROW(type, intrinsic, lanes, T, Vector)                                         \
    AMD_BUILTIN(__builtin_amdgcn_wmma_##type##_16x16x16_##intrinsic##_w##lanes,                      \
    Vector<512 / lanes> __builtin_amdgcn_wmma_##type##_16x16x16_##intrinsic##_w##lanes(              \
        Vector<16> a, Vector<16> b, Vector<512 / lanes> c, bool high) {                              \
        if constexpr (!has_wmma<11, lanes>) return portable_wmma<11, lanes, type, type, T>(a, b, c, high); \
        else return high ? wmma_##intrinsic(a, b, c, true) : wmma_##intrinsic(a, b, c, false);       \
    })

#define WMMA_GFX12_NARROW(type, lanes, T, Vector)                                                    \
    AMD_BUILTIN(__builtin_amdgcn_wmma_##type##_16x16x16_##type##_w##lanes##_gfx12,                   \
    Vector<256 / lanes> __builtin_amdgcn_wmma_##type##_16x16x16_##type##_w##lanes##_gfx12(           \
        Vector<256 / lanes> a, Vector<256 / lanes> b, Vector<256 / lanes> c) {                       \
        if constexpr (has_wmma<12, lanes>) return wmma_##type(a, b, c, false);                       \
        else return portable_wmma<12, lanes, type, type, T>(a, b, c);                                \
    })

// LLVM wants the three flags as constants.
#define WMMA_CLAMPING(form, x, y) (clamps ? wmma_##form(x, a, y, b, c, true) : wmma_##form(x, a, y, b, c, false))
#define WMMA_SIGNING(form, x) (b_signed ? WMMA_CLAMPING(form, x, true) : WMMA_CLAMPING(form, x, false))
#define WMMA_INTEGERS(form, suffix, generation, lanes, bits, Factor)                                     \
    AMD_BUILTIN(__builtin_amdgcn_wmma_i32_##form##_##suffix,                                             \
    Ints<256 / lanes> __builtin_amdgcn_wmma_i32_##form##_##suffix(                                       \
        bool a_signed, Factor a, bool b_signed, Factor b, Ints<256 / lanes> c, bool clamps) {            \
        if constexpr (has_wmma<generation, lanes>)                                                       \
            return a_signed ? WMMA_SIGNING(form, true) : WMMA_SIGNING(form, false);                      \
        else                                                                                             \
            return portable_integer_wmma<generation, lanes, bits>(a_signed, a, b_signed, b, c, clamps);  \
    })

// `Bytes` is a lane's share of 16 bytes on gfx12.
#define WMMA_FOR_LANES(lanes, Bytes)                                                 \
    WMMA_TO_FLOATS(f16, w##lanes, 11, lanes, f16, f16, Halves<16>)                   \
    WMMA_TO_FLOATS(bf16, w##lanes, 11, lanes, bf16, bf16, Shorts<16>)                \
    WMMA_GFX11_NARROW(f16, f16, lanes, _Float16, Halves)                             \
    WMMA_GFX11_NARROW(f16, f16_tied, lanes, _Float16, Halves)                        \
    WMMA_GFX11_NARROW(bf16, bf16, lanes, __nv_bfloat16, Shorts)                      \
    WMMA_GFX11_NARROW(bf16, bf16_tied, lanes, __nv_bfloat16, Shorts)                 \
    WMMA_INTEGERS(16x16x16_iu8, w##lanes, 11, lanes, 8, Ints<4>)                     \
    WMMA_INTEGERS(16x16x16_iu4, w##lanes, 11, lanes, 4, Ints<2>)                     \
    WMMA_TO_FLOATS(f16, w##lanes##_gfx12, 12, lanes, f16, f16, Halves<256 / lanes>)  \
    WMMA_TO_FLOATS(bf16, w##lanes##_gfx12, 12, lanes, bf16, bf16, Shorts<256 / lanes>) \
    WMMA_TO_FLOATS(fp8_fp8, w##lanes##_gfx12, 12, lanes, e4m3, e4m3, Bytes)          \
    WMMA_TO_FLOATS(fp8_bf8, w##lanes##_gfx12, 12, lanes, e4m3, e5m2, Bytes)          \
    WMMA_TO_FLOATS(bf8_fp8, w##lanes##_gfx12, 12, lanes, e5m2, e4m3, Bytes)          \
    WMMA_TO_FLOATS(bf8_bf8, w##lanes##_gfx12, 12, lanes, e5m2, e5m2, Bytes)          \
    WMMA_GFX12_NARROW(f16, lanes, _Float16, Halves)                                  \
    WMMA_GFX12_NARROW(bf16, lanes, __nv_bfloat16, Shorts)                            \
    WMMA_INTEGERS(16x16x16_iu8, w##lanes##_gfx12, 12, lanes, 8, Bytes)               \
    WMMA_INTEGERS(16x16x32_iu4, w##lanes##_gfx12, 12, lanes, 4, Bytes)

WMMA_FOR_LANES(32, Ints<2>)
WMMA_FOR_LANES(64, int)
WMMA_INTEGERS(16x16x16_iu4, w32_gfx12, 12, 32, 4, int)
