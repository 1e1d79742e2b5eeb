// The types of `nvcuda::wmma`. Host code includes this text too, so each name is declared before its use.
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
#undef WMMA_ELEMENT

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

}  // namespace nvcuda::wmma
