// <utility>, <initializer_list>, <functional> and <bit>.
#include "see.h"

#include <bit>
#include <functional>
#include <initializer_list>
#include <memory>
#include <utility>

struct Moved { int moves = 0; Moved() = default; __device__ Moved(Moved &&other) : moves(other.moves + 1) {} };
template <class T, T... N> __device__ long long digest(std::integer_sequence<T, N...> sequence) {
    long long total = sequence.size();
    return ((total = total * 3 + N), ..., total);
}
#define BINARY(name) \
    SEE(std::name<int>()(13 * one, 5)), SEE(std::name<>()(5L, 5)), SEE(std::name<unsigned char>{}(0, 200))
#define UNARY(name) SEE(std::name<unsigned char>()(13 * one)), SEE(std::name<>()(0))

template <class T> __device__ void bits(long long *&out, T value) {
    SEE(std::popcount(value)); SEE(std::countl_zero(value)); SEE(std::countr_zero(value)); SEE(std::countl_one(value));
    SEE(std::countr_one(value)); SEE(std::bit_width(value));
    SEE(std::has_single_bit(value)); SEE(std::bit_floor(value));
    SEE(std::bit_ceil(T(value / 2))); SEE(std::rotl(value, 3)); SEE(std::rotl(value, -70)); SEE(std::rotr(value, 9));
    SEE(std::rotr(value, 0)); SEE(std::byteswap(value));
}

__global__ void test(long long *out, int one) {
    int a = one, b = 2, left[2] = {1, 2}, right[2] = {3, 4};
    std::swap(a, b); SEE(a); SEE(b); std::swap(left, right); SEE(left[1]); SEE(std::exchange(a, 7.5)); SEE(a);
    SEE_TYPE(std::move(a), int &&); SEE_TYPE(std::forward<int &>(a), int &); SEE_TYPE(std::forward<int>(1), int &&);
    SEE_TYPE(std::as_const(a), const int &); SEE(std::addressof(a) == &a);
    SEE(digest(std::make_index_sequence<13>())); SEE(digest(std::make_integer_sequence<int, 0>()));
    SEE(digest(std::index_sequence_for<int, char>())); SEE(digest(std::index_sequence<4, 2>()));
    std::initializer_list<short> list = {4, 5, 6}, none; SEE(list.size()); SEE(list.end()[-1]); SEE(none.size());

    std::pair<int, float> p(one, 2.5), zero, braced = {3, 4.0f}; std::pair<long, double> wide = p;
    SEE(p.first); SEE_REAL(wide.second); SEE(zero.first);
    SEE_TYPE(std::make_pair(a, "a"), std::pair<int, const char *>);
    SEE(p == p); SEE(p != zero); SEE(p < braced); SEE(p > std::make_pair(1, 2.0f)); SEE(p <= zero); SEE(p >= p);
    p.swap(braced); SEE(p.first); p = {8, 9}; SEE(p.second); SEE(std::pair<Moved, int>(Moved(), 1).first.moves);

    BINARY(plus); BINARY(minus); BINARY(multiplies); BINARY(divides); BINARY(modulus);
    BINARY(bit_and); BINARY(bit_or); BINARY(bit_xor); BINARY(logical_and); BINARY(logical_or);
    BINARY(equal_to); BINARY(not_equal_to); BINARY(less); BINARY(greater); BINARY(less_equal); BINARY(greater_equal);
    UNARY(negate); UNARY(bit_not); UNARY(logical_not);
    std::identity()(a) = 11; SEE(std::invoke(std::minus<>(), a, b));

    SEE(std::bit_cast<unsigned>(-1.5f * one)); static_assert(std::bit_width(255u) == 8 && std::bit_ceil(5u) == 8);
    bits<unsigned char>(out, 0xe7 * one); bits<unsigned short>(out, 64 * one);
    bits(out, 0u * one); bits(out, ~0u * one);
    bits(out, 0xf000123400ull * one);
}
