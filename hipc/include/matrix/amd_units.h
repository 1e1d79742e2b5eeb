// The products of `product.h` for halves and bfloat16, on AMD's matrix units.
//
// Registers keep NVIDIA's layout, because kernels index them by hand. So the factors are moved to the lanes where the
// unit wants them, and the product is moved back and added to the accumulator. Two facts keep the moves few. The order
// of k is free, as long as both factors have the same. And the unit computes the transpose, B' * A', so that a lane
// gets neighbouring columns of one row, as on NVIDIA.
#pragma once

namespace __hipc::matrix::amd {

unsigned permute(int byte, unsigned word) asm("llvm.amdgcn.ds.bpermute");
uint64_t executing_lanes(bool) asm("llvm.amdgcn.ballot.i64");
unsigned count_low(unsigned mask, unsigned addend) asm("llvm.amdgcn.mbcnt.lo");
unsigned count_high(unsigned mask, unsigned addend) asm("llvm.amdgcn.mbcnt.hi");

int wave_lane() {
    if constexpr (__hipc_wave_size == 32) return __hipc_lane_id();
    else return count_high(~0u, count_low(~0u, 0)) & 63;
}

// A value from any lane of the wave. Unlike a shuffle, LLVM merges two of these that are the same.
template <class T> T pull(int lane, T value) {
    if constexpr (sizeof(T) == 4) {
        return __builtin_bit_cast(T, permute(4 * lane, __builtin_bit_cast(unsigned, value)));
    } else {
        auto words = __builtin_bit_cast(Registers<unsigned, sizeof(T) / 4>, value);
#pragma unroll
        for (unsigned& word : words.at) word = permute(4 * lane, word);
        return __builtin_bit_cast(T, words);
    }
}

// With elements of arrays as its operands, `?:` chooses between their addresses, and the arrays then stay in memory.
template <class T> T choose(bool condition, T if_true, T if_false) { return condition ? +if_true : +if_false; }

template <class P> constexpr bool has_unit_for = (__is_same(typename P::A, f16) || __is_same(typename P::A, bf16)) &&
                                                 __hipc_amd && (__hipc_generation >= 11 || __hipc_cdna >= 2);

// A lane's word of a band, or zero in the second chunk of a product that has only one.
template <class P> unsigned left_word(const typename P::Left& a, int band, int chunk) {
    return chunk < P::CHUNKS ? a.at[chunk % P::CHUNKS * P::ROWS + band % P::ROWS] : 0;
}
template <class P> unsigned right_word(const typename P::Right& b, int band, int chunk) {
    return chunk < P::CHUNKS ? b.at[band % P::COLUMNS * P::CHUNKS + chunk % P::CHUNKS] : 0;
}

// ---- WMMA, on gfx11 and gfx12

constexpr bool is_gfx11 = __hipc_generation == 11;
using WmmaFactor = Registers<unsigned, is_gfx11 ? 8 : 4>;

// The unit takes a whole line in each lane on gfx11, and half of one on gfx12. This gives a lane the line `line` of
// the band `band`, 0 or 1. Even and odd members offer different bands, and swap in a second round.
WmmaFactor wmma_factor(unsigned first_0, unsigned first_1, unsigned second_0, unsigned second_1, int band, int line) {
    bool is_odd = member() & 1;
    WmmaFactor factor;
#pragma unroll
    for (int i = 0; i < (is_gfx11 ? 4 : 2); ++i) {
        int pair = is_gfx11 ? i >> 1 : __hipc_lane_id() >> 4, source = 4 * line + 2 * pair + band;
        unsigned first = choose(i & 1, first_1, first_0), second = choose(i & 1, second_1, second_0);
        unsigned one = pull(source, choose(is_odd, second, first));
        unsigned other = pull(source ^ 1, choose(is_odd, first, second));
        factor.at[2 * i] = choose(band, other, one);
        factor.at[2 * i + 1] = choose(band, one, other);
    }
    return factor;
}

template <class Format> ext_vector<float, 8> wmma(WmmaFactor a, WmmaFactor b) {
    using Sums = ext_vector<float, 8>;
    using Factor = ext_vector<std::conditional_t<__is_same(Format, f16), _Float16, short>, sizeof a / 2>;
    Factor left = __builtin_bit_cast(Factor, a), right = __builtin_bit_cast(Factor, b);
    if constexpr (__is_same(Format, f16)) return wmma_f32_f16<Sums>(left, right, Sums{});
    else return wmma_f32_bf16<Sums>(left, right, Sums{});
}

// Two bands of rows by two of columns at a time. Where a factor has only one band, it stands for both.
template <class P> typename P::Sums wmma_product(typename P::Left a, typename P::Right b, typename P::Sums sums) {
    int lane = __hipc_lane_id(), band = lane >> 3 & 1;
    // The unit leaves the product with the line i of B in the register `held` of the half `half` of the wave.
    int i = lane & 15, half = is_gfx11 ? i & 1 : i >> 3, held = is_gfx11 ? i >> 1 : i & 7;
    int column_band = P::COLUMNS == 1 ? 0 : held >> 2;
    bool is_odd = member() & 1;
    int source = 16 * (member() >> 1) + 8 * is_odd + quad();
#pragma unroll
    for (int r = 0; r < P::ROWS; r += 2) {
        WmmaFactor rows = wmma_factor(left_word<P>(a, r, 0), left_word<P>(a, r, 1), left_word<P>(a, r + 1, 0),
                                      left_word<P>(a, r + 1, 1), band, lane & 7);
#pragma unroll
        for (int c = 0; c < P::COLUMNS; c += 2) {
            WmmaFactor columns = wmma_factor(right_word<P>(b, c, 0), right_word<P>(b, c, 1), right_word<P>(b, c + 1, 0),
                                             right_word<P>(b, c + 1, 1), column_band, 4 * half + (held & 3));
            auto d = __builtin_bit_cast(Registers<float, 8>, wmma<typename P::A>(columns, rows));
#pragma unroll
            for (int j = 0; j < (P::COLUMNS == 1 ? 2 : 4); ++j) {
                int e = j & 1, at = 2 * ((c + j / 2) * P::ROWS + r) + e;
                float for_even = d.at[4 * (j / 2) + e], for_odd = d.at[4 * (j / 2) + 2 + e];
                float one = pull(source, choose(band, for_odd, for_even));
                float other = pull(source ^ 8, choose(band, for_even, for_odd));
                sums.at[at] += choose(is_odd, other, one);
                if constexpr (P::ROWS > 1) sums.at[at + 2] += choose(is_odd, one, other);
            }
        }
    }
    return sums;
}

// ---- MFMA, on gfx90a and later

// MFMA reads and writes all 64 lanes, executing or not, so it serves only while both warps of a wave are there.
bool is_wave_whole() { return executing_lanes(true) == ~uint64_t(0); }

// gfx90a flushes subnormal halves and bfloat16, so there the factors are widened for the unit of floats.
template <class P> ext_vector<float, 4> mfma(Registers<unsigned, 2> a, Registers<unsigned, 2> b) {
    using Format = typename P::A;
    ext_vector<float, 4> d = {};
    if constexpr (__hipc_cdna == 2) {
#pragma unroll
        for (int i = 0; i < 2 * P::CHUNKS; ++i) {
            float left = Format::element(a.at[i / 2], i % 2), right = Format::element(b.at[i / 2], i % 2);
            d = mfma_f32_16x16x4f32(left, right, d, 0, 0, 0);
        }
        return d;
    } else if constexpr (__is_same(Format, f16)) {
        return mfma_f32_16x16x16f16(__builtin_bit_cast(Halves<4>, a), __builtin_bit_cast(Halves<4>, b), d, 0, 0, 0);
    } else {
        return mfma_f32_16x16x16bf16_1k(__builtin_bit_cast(Shorts<4>, a), __builtin_bit_cast(Shorts<4>, b), d, 0, 0, 0);
    }
}

// One instruction multiplies a band of each warp's rows by a band of each warp's columns. The products of one warp's
// rows with the other's columns are dropped.
template <class P> typename P::Sums mfma_product(typename P::Left a, typename P::Right b, typename P::Sums sums) {
    int lane = wave_lane(), i = lane & 15, word = lane >> 4;
    int row_source = 4 * i + word;                                             // the warp i / 8, and its row i % 8
    int column_source = 16 * (i & 2) + 4 * (2 * (i >> 2) + (i & 1)) + word;    // each pair of columns, warp by warp
    int sum_source = 16 * member() + (lane >> 2);
    bool is_for_second_warp = i >= 8;
#pragma unroll
    for (int tile = 0; tile < P::ROWS * P::COLUMNS; ++tile) {
        Registers<unsigned, 2> rows = {}, columns = {};
#pragma unroll
        for (int chunk = 0; chunk < P::CHUNKS; ++chunk) {
            rows.at[chunk] = pull(row_source, left_word<P>(a, tile % P::ROWS, chunk));
            columns.at[chunk] = pull(column_source, right_word<P>(b, tile / P::ROWS, chunk));
        }
        ext_vector<float, 4> d = mfma<P>(columns, rows);
        sums.at[2 * tile] += pull(sum_source, choose(is_for_second_warp, d.z, d.x));
        sums.at[2 * tile + 1] += pull(sum_source, choose(is_for_second_warp, d.w, d.y));
    }
    return sums;
}

}  // namespace __hipc::matrix::amd
