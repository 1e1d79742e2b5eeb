// The instructions behind `nvcuda::wmma` on NVIDIA. `F` is a `Tile` of `wmma_fragments.h`.
//
// Each statement has eight operands for each fragment, which is the most that one needs. Its text names only as many
// as the fragment has, and is put together from constants by the constraints "C" and "n".
#pragma once

namespace __hipc::matrix::nvidia {

#define WMMA_LIST(count, a, b, c, d, e, f, g, h)                \
    "C"(count == 1   ? "{%" #a "}"                              \
        : count == 2 ? "{%" #a ", %" #b "}"                     \
        : count == 4 ? "{%" #a ", %" #b ", %" #c ", %" #d "}"   \
                     : "{%" #a ", %" #b ", %" #c ", %" #d ", %" #e ", %" #f ", %" #g ", %" #h "}")
#define WMMA_FIRST_LIST(F) WMMA_LIST(words_of<F>, 0, 1, 2, 3, 4, 5, 6, 7)
#define WMMA_EIGHT(constraint, r)                                                       \
    constraint(r.at[0]), constraint(r.at[1]), constraint(r.at[2]), constraint(r.at[3]), \
    constraint(r.at[4]), constraint(r.at[5]), constraint(r.at[6]), constraint(r.at[7])
#define WMMA_SHAPE(F) "n"(F::m), "n"(F::n), "n"(F::k)
#define WMMA_LAYOUT(by_rows) "C"(by_rows ? "row" : "col")
// Runs a statement with the constraint for a fragment's words.
#define WMMA_FOR_WORDS(F, statement)                             \
    if constexpr (sizeof(typename F::Word) == 8) statement("l"); \
    else statement("r")

template <class F> constexpr int words_of = F::elements / F::per_word;
template <class F> using Eight = Registers<typename F::Word, 8>;

template <class F> Eight<F> padded(typename F::Words words) {
    Eight<F> eight = {};
    *reinterpret_cast<typename F::Words*>(&eight) = words;
    return eight;
}
template <class F> typename F::Words trimmed(Eight<F> eight) { return *reinterpret_cast<typename F::Words*>(&eight); }

#define WMMA_LOAD(word)                                                                                       \
    asm volatile("wmma.load.%10.sync.aligned.%11.m%12n%13k%14%15.%16 %17, [%8], %9;"                          \
                 : WMMA_EIGHT("=" word, r)                                                                    \
                 : "l"(address), "r"(stride), "C"(F::is_a ? "a" : F::is_b ? "b" : "c"), WMMA_LAYOUT(by_rows), \
                   WMMA_SHAPE(F), "C"(is_shared ? ".shared" : ""), "C"(F::E::name), WMMA_FIRST_LIST(F)        \
                 : "memory")

template <class F, bool by_rows, bool is_shared> typename F::Words load_from(size_t address, unsigned stride) {
    Eight<F> r;
    WMMA_FOR_WORDS(F, WMMA_LOAD);
    return trimmed<F>(r);
}

// ptxas uses its fast loads only where the instruction says `.shared`. LLVM decides the test for most pointers.
template <class F, bool asked_by_rows> typename F::Words load(const void* matrix, unsigned stride) {
    constexpr bool by_rows = F::is_factor ? F::by_rows : asked_by_rows;
    if (__isShared(matrix)) return load_from<F, by_rows, true>(__cvta_generic_to_shared(matrix), stride);
    return load_from<F, by_rows, false>(size_t(matrix), stride);
}

#define WMMA_STORE(word)                                                                                \
    asm volatile("wmma.store.d.sync.aligned.%10.m%11n%12k%13%14.%15 [%8], %16, %9;"                     \
                 :                                                                                      \
                 : WMMA_EIGHT(word, r), "l"(address), "r"(stride), WMMA_LAYOUT(by_rows), WMMA_SHAPE(F), \
                   "C"(is_shared ? ".shared" : ""), "C"(F::E::name), WMMA_FIRST_LIST(F)                 \
                 : "memory")

template <class F, bool by_rows, bool is_shared> void store_to(size_t address, Eight<F> r, unsigned stride) {
    WMMA_FOR_WORDS(F, WMMA_STORE);
}

template <class F, bool by_rows> void store(void* matrix, typename F::Words words, unsigned stride) {
    if (__isShared(matrix)) store_to<F, by_rows, true>(__cvta_generic_to_shared(matrix), padded<F>(words), stride);
    else store_to<F, by_rows, false>(size_t(matrix), padded<F>(words), stride);
}

// The factors' types are left out for halves.
#define WMMA_MULTIPLY(word)                                                                                       \
    asm volatile("wmma.mma%32.sync.aligned.%33.%34.m%35n%36k%37.%38%39%40%39%40.%41%42 %43, %44, %45, %46;"       \
                 : WMMA_EIGHT("=" word, d)                                                                        \
                 : WMMA_EIGHT(word, a), WMMA_EIGHT(word, b), WMMA_EIGHT(word, c),                                 \
                   "C"(__is_same(Format, b1_xor) ? ".xor.popc" : __is_same(Format, b1_and) ? ".and.popc" : ""),   \
                   WMMA_LAYOUT(FA::by_rows), WMMA_LAYOUT(FB::by_rows), WMMA_SHAPE(FD), "C"(FD::E::name),          \
                   "C"(of_halves ? "" : "."), "C"(of_halves ? "" : FA::E::name), "C"(FC::E::name),                \
                   "C"(saturates ? ".satfinite" : ""), WMMA_FIRST_LIST(FD),                                       \
                   WMMA_LIST(words_of<FA>, 8, 9, 10, 11, 12, 13, 14, 15),                                         \
                   WMMA_LIST(words_of<FB>, 16, 17, 18, 19, 20, 21, 22, 23),                                       \
                   WMMA_LIST(words_of<FC>, 24, 25, 26, 27, 28, 29, 30, 31))

template <class Format, class FD, class FA, class FB, class FC, bool saturates>
typename FD::Words multiply_words(typename FA::Words left, typename FB::Words right, typename FC::Words addend) {
    constexpr bool of_halves = __is_same(Format, f16);
    Eight<FD> a = padded<FA>(left), b = padded<FB>(right), c = padded<FC>(addend), d;
    WMMA_FOR_WORDS(FD, WMMA_MULTIPLY);
    return trimmed<FD>(d);
}

template <class Format, class FD, class FA, class FB, class FC>
typename FD::Words multiply(typename FA::Words a, typename FB::Words b, typename FC::Words c, bool saturates) {
    if constexpr (FA::E::bits == 8 || FA::E::bits == 4)
        if (saturates) return multiply_words<Format, FD, FA, FB, FC, true>(a, b, c);
    return multiply_words<Format, FD, FA, FB, FC, false>(a, b, c);
}

}  // namespace __hipc::matrix::nvidia
