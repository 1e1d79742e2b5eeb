// `nvcuda::wmma`. On NVIDIA each function is one instruction. Elsewhere fragments have the layout of `product.h`.
//
// CUDA leaves the layout unspecified, yet kernels rely on that of a 16 x 16 accumulator since sm_75, so it is kept.
#pragma once

namespace nvcuda::wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

}  // namespace nvcuda::wmma

namespace __hipc::matrix {

// What a fragment's element type stands for: its storage, its format as a factor and in PTX, the k of its shapes, and
// the first of NVIDIA's architectures that has it.
template <class T> struct Element {
    static_assert(sizeof(T*) == 0, "a wmma fragment cannot hold this type");
};
#define WMMA_ELEMENT(T, StorageType, PointeeType, FormatType, ptx_name, width, depth, generation) \
    template <> struct Element<T> {                                                               \
        using Storage = StorageType;                                                              \
        using Pointee = PointeeType;                                                              \
        using Format = FormatType;                                                                \
        static constexpr const char* name = ptx_name;                                             \
        static constexpr int bits = width, k = depth, since = generation;                         \
    };
WMMA_ELEMENT(__half, __half, __half, f16, "f16", 16, 16, 70)
WMMA_ELEMENT(__nv_bfloat16, __nv_bfloat16, __nv_bfloat16, bf16, "bf16", 16, 16, 80)
WMMA_ELEMENT(signed char, signed char, signed char, s8, "s8", 8, 16, 72)
WMMA_ELEMENT(unsigned char, unsigned char, unsigned char, u8, "u8", 8, 16, 72)
WMMA_ELEMENT(nvcuda::wmma::precision::tf32, float, float, tf32, "tf32", 32, 8, 80)
WMMA_ELEMENT(double, double, double, f64, "f64", 64, 4, 80)
WMMA_ELEMENT(nvcuda::wmma::experimental::precision::s4, int, void, s4, "s4", 4, 32, 75)
WMMA_ELEMENT(nvcuda::wmma::experimental::precision::u4, unsigned, void, u4, "u4", 4, 32, 75)
WMMA_ELEMENT(nvcuda::wmma::experimental::precision::b1, unsigned, void, b1_xor, "b1", 1, 128, 75)
WMMA_ELEMENT(float, float, float, void, "f32", 32, 0, 70)
WMMA_ELEMENT(int, int, int, void, "s32", 32, 0, 72)

constexpr bool is_wmma_shape(int m, int n, int k) {
    if (k == 16) return m * n == 256 && (m == 8 || m == 16 || m == 32);
    return k == 8 ? m == 16 && n == 16 : m == 8 && n == 8 && (k == 4 || k == 32 || k == 128);
}

template <class T> constexpr bool accumulates(int k) {
    if (__is_same(T, int)) return k >= 16;
    if (__is_same(T, float)) return k == 8 || k == 16;
    return (__is_same(T, __half) && k == 16) || (__is_same(T, double) && k == 4);
}

// The facts of one kind of fragment. A line is a row of A or a column of B.
template <class Use, int M, int N, int K, class T, class Layout> struct Tile {
    using E = Element<T>;
    static constexpr int m = M, n = N, k = K;
    static constexpr bool is_a = __is_same(Use, nvcuda::wmma::matrix_a), is_b = __is_same(Use, nvcuda::wmma::matrix_b);
    static constexpr bool by_rows = __is_same(Layout, nvcuda::wmma::row_major), is_factor = is_a || is_b;
    static constexpr int rows = is_b ? k : m, columns = is_a ? k : n, lines = is_a ? m : n;

    static_assert(is_wmma_shape(m, n, k) && (is_factor ? E::k == k : accumulates<T>(k)),
                  "wmma has no fragment of this shape and type");
    static_assert(is_factor ? by_rows || __is_same(Layout, nvcuda::wmma::col_major) : __is_same(Layout, void),
                  "a matrix_a or matrix_b fragment needs row_major or col_major, and an accumulator takes neither");
    static_assert(E::bits >= 8 || by_rows == is_a, "below 8 bits, matrix_a is row_major and matrix_b is col_major");
    static_assert(__hipc_warp_size == 32, "wmma is for a warp of 32 lanes; compile with --warp-size 32");
    static_assert(!__hipc_nvidia || __hipc_generation >= E::since, "this architecture's wmma lacks this type");

    using Word = unsigned_of_size<E::bits == 64 ? 8 : 4>;
    static constexpr int per_word = 8 * sizeof(Word) / E::bits, chunks = k / (4 * per_word);
    // A factor of halves always has 16 elements, and repeats the distinct ones.
    static constexpr int distinct = rows * columns / 32, elements = is_factor && __is_same(T, __half) ? 16 : distinct;
    using Words = Registers<Word, elements / per_word>;
};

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

template <class Use, int m, int n, int k, class T, class Layout = void> struct alignas(8) fragment {
    using __tile = __hipc::matrix::Tile<Use, m, n, k, T, Layout>;
    using element_type = T;
    using storage_element_type = typename __tile::E::Storage;
    enum { num_elements = __tile::elements };
    enum { num_storage_elements = __tile::elements * __tile::E::bits / (8 * sizeof(storage_element_type)) };
    storage_element_type x[num_storage_elements];
};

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
