// D = A * B + C on targets other than NVIDIA's, with the registers laid out as the PTX ISA gives them for `mma.sync`.
//
// All its dense shapes but one follow a single rule. A is cut into bands of 8 rows, B into bands of 8 columns, and k
// into chunks of 4 words. The lane `member` of a quad then holds:
//
//     a[chunk * ROWS + r]               word `member` of the chunk, in row 8 r + quad
//     b[c * CHUNKS + chunk]             word `member` of the chunk, in column 8 c + quad
//     d[2 * (c * ROWS + r) + e]         row 8 r + quad, column 8 c + 2 member + e
//
// So m16n8k16 on halves has ROWS = 2, COLUMNS = 1 and CHUNKS = 2. The fragments of `nvcuda::wmma` use the same rule.
#pragma once

namespace __hipc::matrix {

template <class FormatA, class FormatB, int rows, int columns, int chunks> struct Product {
    using A = FormatA;
    using B = FormatB;
    static constexpr int ROWS = rows, COLUMNS = columns, CHUNKS = chunks, RESULTS = 2 * rows * columns;
    using Word = typename A::Word;
    using Left = Registers<Word, rows * chunks>;
    using Right = Registers<Word, columns * chunks>;
    using Sums = Registers<typename A::Sum, RESULTS>;
    using Factors = Lanes<Word, (rows + columns) * chunks>;  // `Left`, then `Right`
};

// Adds the terms that come from one word of a chunk.
template <class P> void add_terms(typename P::Sums& sums, const typename P::Factors& factors, int chunk, int word) {
    typename P::Word a[P::ROWS];
#pragma unroll
    for (int r = 0; r < P::ROWS; ++r) a[r] = factors.read(4 * quad() + word, chunk * P::ROWS + r);
#pragma unroll
    for (int i = 0; i < 2 * P::COLUMNS; ++i) {
        int c = i >> 1, e = i & 1;
        auto b = factors.read(4 * (2 * member() + e) + word, (P::ROWS + c) * P::CHUNKS + chunk);
#pragma unroll
        for (int r = 0; r < P::ROWS; ++r) {
            auto& sum = sums.at[2 * (c * P::ROWS + r) + e];
            sum = dot<typename P::A, typename P::B>(a[r], b, sum);
        }
    }
}

// The terms are added in the order of k. The inner loop stays rolled, since a kernel may have hundreds of products.
template <class P> typename P::Sums portable_product(typename P::Factors factors, typename P::Sums sums) {
#pragma unroll
    for (int chunk = 0; chunk < P::CHUNKS; ++chunk) {
#pragma unroll 1
        for (int word = 0; word < 4; ++word) add_terms<P>(sums, factors, chunk, word);
    }
    return sums;
}

// On the CPU the arithmetic involves no other thread, so one copy of it serves a whole module.
template <class P> __noinline__ typename P::Sums outlined_product(typename P::Factors factors, typename P::Sums sums) {
    return portable_product<P>(factors, sums);
}

template <class P> typename P::Sums product(typename P::Left a, typename P::Right b, typename P::Sums sums) {
    if constexpr (__hipc_cpu) {
        return outlined_product<P>(joined(a, b), sums);
    } else if constexpr (!amd::has_unit_for<P>) {
        return portable_product<P>(joined(a, b), sums);
    } else if constexpr (__hipc_cdna) {
        if (amd::is_wave_whole()) return amd::mfma_product<P>(a, b, sums);
        return portable_product<P>(joined(a, b), sums);
    } else {
        return amd::wmma_product<P>(a, b, sums);
    }
}

template <class To, class From, int count> Registers<To, count> converted(Registers<From, count> from) {
    if constexpr (__is_same(To, From)) {
        return from;
    } else {
        Registers<To, count> to;
#pragma unroll
        for (int i = 0; i < count; ++i) to.at[i] = To(from.at[i]);
        return to;
    }
}

// An accumulator of halves is widened first, and rounded once at the end.
template <class P, class D, class C>
Registers<D, P::RESULTS> multiply_add(
    typename P::Left a, typename P::Right b, Registers<C, P::RESULTS> c, bool saturates) {
    if constexpr (__is_same(C, int)) {
        typename P::Sums sums = product<P>(a, b, {});
#pragma unroll
        for (int i = 0; i < P::RESULTS; ++i) c.at[i] = accumulated(sums.at[i], c.at[i], saturates);
        return c;
    } else {
        return converted<D>(product<P>(a, b, converted<typename P::A::Sum>(c)));
    }
}

// The exception is Volta's m8n8k4 on halves, in which quads q and q + 4 make an 8 x 8 product of their own.
namespace volta {

// The lane of the caller's pair of quads that has this number, from 0 to 7.
int lane_of(int number) { return (__hipc_lane_id() & 12) | (number & 3) | (number & 4) << 2; }
int own_number() { return member() | (quad() & 4); }

// Unlike `Lanes::read`, this lets each lane ask for a different element of the words from `first` on.
template <int words, class Factors> float half_at(const Factors& factors, int first, int number, int element) {
    unsigned chosen = 0;
#pragma unroll
    for (int i = 0; i < words; ++i) {
        unsigned word = factors.read(lane_of(number), first + i);
        if (i == element >> 1) chosen = word;
    }
    return f16::element(chosen, element & 1);
}

// An element of a row of A or a column of B. A lane holds either such a line, or one k of four lines.
template <bool holds_line, class Factors> float factor(const Factors& factors, int first, int line, int k) {
    if constexpr (holds_line) return half_at<2>(factors, first, line, k);
    else return half_at<2>(factors, first, (line & 4) | k, line & 3);
}

template <bool a_by_rows, bool b_by_columns, class D, class C>
Registers<D, 8> multiply_add(Registers<unsigned, 2> a, Registers<unsigned, 2> b, Registers<C, 8> c) {
    constexpr int c_words = sizeof c / 4;
    Lanes<unsigned, 4 + c_words> factors = joined(joined(a, b), __builtin_bit_cast(Registers<unsigned, c_words>, c));
    Registers<D, 8> d;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        // A lane holds a row of halves, or parts of two rows of floats.
        int row = own_number(), column = i;
        if constexpr (__is_same(D, float)) row = (row & 5) | (i & 2), column = (i & 5) | (member() & 2);
        float sum;
        if constexpr (__is_same(C, D)) sum = c.at[i];
        else sum = half_at<4>(factors, 4, row, column);
#pragma unroll 1
        for (int k = 0; k < 4; ++k)
            sum = __hipc_fma(factor<a_by_rows>(factors, 0, row, k), factor<b_by_columns>(factors, 2, column, k), sum);
        d.at[i] = D(sum);
    }
    return d;
}

}  // namespace volta

}  // namespace __hipc::matrix
