// The functions of `nvcuda::wmma`. On NVIDIA each is one instruction. Elsewhere fragments follow `product.h`.
//
// CUDA leaves the layout unspecified, yet kernels rely on that of a 16 x 16 accumulator since sm_75, so it is kept.
#pragma once

namespace __hipc::matrix {

// ---- Fragments in memory, off NVIDIA

// CUDA asks for 32 bytes of the pointer and 16 of the stride. Its own samples give a pointer only 16.
template <class F> void check_alignment(const void* matrix, unsigned stride, bool by_rows) {
    constexpr int bits = F::E::bits;
    size_t both = size_t(matrix) | size_t(stride) * bits / 8;
    if ((by_rows ? F::columns : F::rows) * bits >= 128) __hipc_check_matrix_row(both, ROW_ALIGNMENT);
    else __hipc_check_matrix_row(both, 8);
}

template <class F> typename F::Words load_factor(const void* matrix, unsigned stride) {
    using Word = typename F::Word;
    constexpr int bits = F::E::bits, bands = F::lines / 8, count = bands * F::chunks;
    typename F::Words words;
#pragma unroll
    for (int i = 0; i < count; ++i) {
        int band = F::is_a ? i % bands : i / F::chunks, chunk = F::is_a ? i / bands : i % F::chunks;
        unsigned line = 8 * band + quad(), word = 4 * chunk + member();
        if constexpr (F::by_rows == F::is_a) {
            words.at[i] = static_cast<const Word*>(matrix)[size_t(line) * (stride / F::per_word) + word];
        } else {
            auto elements = static_cast<const unsigned_of_size<bits / 8>*>(matrix) + line;
            Word packed = 0;
#pragma unroll
            for (int e = 0; e < F::per_word; ++e)
                packed |= Word(elements[size_t(word * F::per_word + e) * stride]) << bits * e;
            words.at[i] = packed;
        }
    }
#pragma unroll
    for (int i = count; i < F::elements / F::per_word; ++i) words.at[i] = words.at[i - count];
    return words;
}

// Where the lane's element `i` of an accumulator is.
template <class F> size_t accumulator_index(int i, unsigned stride, bool by_rows) {
    constexpr int bands = F::m / 8;
    size_t row = 8 * (i / 2 % bands) + quad(), column = 8 * (i / 2 / bands) + 2 * member() + i % 2;
    return by_rows ? row * stride + column : column * stride + row;
}

template <class F, class Storage> void load_fragment(Storage* x, const void* matrix, unsigned stride, bool by_rows) {
    if constexpr (__hipc_nvidia) {
        *reinterpret_cast<typename F::Words*>(x) =
            by_rows ? nvidia::load<F, true>(matrix, stride) : nvidia::load<F, false>(matrix, stride);
    } else {
        converge();
        if constexpr (__hipc_cpu) check_alignment<F>(matrix, stride, by_rows);
        if constexpr (F::is_factor) {
            *reinterpret_cast<typename F::Words*>(x) = load_factor<F>(matrix, stride);
        } else {
#pragma unroll
            for (int i = 0; i < F::elements; ++i)
                x[i] = static_cast<const Storage*>(matrix)[accumulator_index<F>(i, stride, by_rows)];
        }
        converge();
    }
}

template <class F, class Storage>
void store_fragment(Storage* matrix, const Storage* x, unsigned stride, bool by_rows) {
    if constexpr (__hipc_nvidia) {
        auto words = *reinterpret_cast<const typename F::Words*>(x);
        if (by_rows) nvidia::store<F, true>(matrix, words, stride);
        else nvidia::store<F, false>(matrix, words, stride);
    } else {
        converge();
        if constexpr (__hipc_cpu) check_alignment<F>(matrix, stride, by_rows);
#pragma unroll
        for (int i = 0; i < F::elements; ++i) matrix[accumulator_index<F>(i, stride, by_rows)] = x[i];
        converge();
    }
}

// ---- Products

template <class Whole, class Fragment> Whole contents(const Fragment& fragment) {
    return *reinterpret_cast<const Whole*>(fragment.x);
}

// The number that a fragment's storage holds, as `multiply_add` computes with it.
template <class T> using Number = std::conditional_t<__is_same(T, __half), _Float16, T>;

template <class Format, class D, class A, class B, class C>
void multiply_fragments(D& d, const A& a, const B& b, const C& c, bool saturates) {
    using FD = typename D::__tile;
    using FA = typename A::__tile;
    using FB = typename B::__tile;
    using FC = typename C::__tile;
    using DType = typename D::element_type;
    using CType = typename C::element_type;
    static_assert(__is_same(Format, f16) ? !__is_same(DType, int) && !__is_same(CType, int)
                                         : __is_same(DType, typename Format::Sum) && __is_same(CType, DType),
                  "wmma cannot sum these factors in this accumulator");
    if constexpr (__hipc_nvidia) {
        *reinterpret_cast<typename FD::Words*>(d.x) = nvidia::multiply<Format, FD, FA, FB, FC>(
            contents<typename FA::Words>(a), contents<typename FB::Words>(b), contents<typename FC::Words>(c),
            saturates);
    } else {
        using P = Product<Format, Format, FA::m / 8, FA::n / 8, FA::chunks>;
        *reinterpret_cast<Registers<Number<DType>, P::RESULTS>*>(d.x) = multiply_add<P, Number<DType>>(
            contents<typename P::Left>(a), contents<typename P::Right>(b),
            contents<Registers<Number<CType>, P::RESULTS>>(c), saturates);
    }
}

}  // namespace __hipc::matrix

namespace nvcuda::wmma {

template <class Use, int m, int n, int k, class T, class Layout>
void fill_fragment(fragment<Use, m, n, k, T, Layout>& f, const typename __hipc::matrix::Element<T>::Storage& value) {
    constexpr int bits = __hipc::matrix::Element<T>::bits;
    auto stored = value;
    if constexpr (bits < 8) stored = (value & ((1 << bits) - 1)) * (~0u / ((1 << bits) - 1));
#pragma unroll
    for (int i = 0; i < f.num_storage_elements; ++i) f.x[i] = stored;
}

template <class Use, int m, int n, int k, class T, class Layout>
void load_matrix_sync(
    fragment<Use, m, n, k, T, Layout>& f, const typename __hipc::matrix::Element<T>::Pointee* matrix, unsigned ldm) {
    using F = __hipc::matrix::Tile<Use, m, n, k, T, Layout>;
    static_assert(F::is_factor, "loading an accumulator needs mem_row_major or mem_col_major");
    __hipc::matrix::load_fragment<F>(f.x, matrix, ldm, F::by_rows);
}

#define WMMA_ACCUMULATOR(T) fragment<accumulator, m, n, k, T>

template <int m, int n, int k, class T>
void load_matrix_sync(WMMA_ACCUMULATOR(T)& f, const std::type_identity_t<T>* matrix, unsigned ldm, layout_t layout) {
    __hipc::matrix::load_fragment<typename WMMA_ACCUMULATOR(T)::__tile>(f.x, matrix, ldm, layout == mem_row_major);
}

template <int m, int n, int k, class T>
void store_matrix_sync(std::type_identity_t<T>* matrix, const WMMA_ACCUMULATOR(T)& f, unsigned ldm, layout_t layout) {
    __hipc::matrix::store_fragment<typename WMMA_ACCUMULATOR(T)::__tile>(matrix, f.x, ldm, layout == mem_row_major);
}

#define WMMA_TEMPLATE template <int m, int n, int k, class D, class T, class LayoutA, class LayoutB, class C>
#define WMMA_OPERANDS                                                         \
    WMMA_ACCUMULATOR(D)& d, const fragment<matrix_a, m, n, k, T, LayoutA>& a, \
    const fragment<matrix_b, m, n, k, T, LayoutB>& b, const WMMA_ACCUMULATOR(C)& c

WMMA_TEMPLATE void mma_sync(WMMA_OPERANDS) {
    static_assert(__hipc::matrix::Element<T>::bits > 1, "fragments of single bits are multiplied by bmma_sync");
    __hipc::matrix::multiply_fragments<typename __hipc::matrix::Element<T>::Format>(d, a, b, c, false);
}

WMMA_TEMPLATE void mma_sync(WMMA_OPERANDS, bool saturates) {
    static_assert(__is_same(D, int) && k < 128, "only a product of 8-bit or 4-bit integers can saturate");
    __hipc::matrix::multiply_fragments<typename __hipc::matrix::Element<T>::Format>(d, a, b, c, saturates);
}

WMMA_TEMPLATE void bmma_sync(
    WMMA_OPERANDS, experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
    experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
    static_assert(k == 128, "bmma_sync is for fragments of single bits");
    using namespace __hipc::matrix;
    if (operation == experimental::bmmaBitOpXOR) multiply_fragments<b1_xor>(d, a, b, c, false);
    else if constexpr (__hipc_nvidia && __hipc_generation < 80) __hipc_trap();
    else multiply_fragments<b1_and>(d, a, b, c, false);
}

float __float_to_tf32(float value) {
    unsigned bits;
    if constexpr (__hipc_nvidia) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    else bits = __hipc::matrix::rounded_to_tf32(value, false);
    return __builtin_bit_cast(float, bits);
}

}  // namespace nvcuda::wmma
