// The formats of the factors of a matrix product. Each says how its elements are packed into a `Word`, the lowest
// first, and in what type their products are summed.
#pragma once

namespace __hipc::matrix {

template <class WordType, class SumType, int count> struct Format {
    using Word = WordType;
    using Sum = SumType;
    static constexpr int per_word = count;
};

// A floating-point type that converts to float.
template <class T> struct Floats : Format<unsigned, float, 4 / sizeof(T)> {
    static float element(unsigned word, int index) {
        return float(__builtin_bit_cast(T, unsigned_of_size<sizeof(T)>(word >> 8 * sizeof(T) * index)));
    }
};

template <int bits, bool is_signed> struct Integers : Format<unsigned, int, 32 / bits> {
    static int element(unsigned word, int index) {
        unsigned at_top = word << (32 - bits - bits * index);
        return is_signed ? int(at_top) >> (32 - bits) : int(at_top >> (32 - bits));
    }
};

// By their names in PTX.
struct f16 : Floats<_Float16> {};
struct bf16 : Floats<__nv_bfloat16> {};
struct e4m3 : Floats<__nv_fp8_e4m3> {};
struct e5m2 : Floats<__nv_fp8_e5m2> {};
struct s8 : Integers<8, true> {};
struct u8 : Integers<8, false> {};
struct s4 : Integers<4, true> {};
struct u4 : Integers<4, false> {};
struct f32 : Floats<float> {};

// The hardware ignores the low 13 bits of the float.
struct tf32 : Format<unsigned, float, 1> {
    static float element(unsigned word, int) { return __builtin_bit_cast(float, word & 0xFFFFE000); }
};

struct f64 : Format<uint64_t, double, 1> {
    static double element(uint64_t word, int) { return __builtin_bit_cast(double, word); }
};

// Single bits, whose "product" is one of these two operations.
struct b1_xor : Format<unsigned, int, 32> {};
struct b1_and : Format<unsigned, int, 32> {};

// Adds the products of two words' elements to a sum, in order. No sum of one matrix product overflows an int.
template <class A, class B> typename A::Sum dot(typename A::Word a, typename B::Word b, typename A::Sum sum) {
    if constexpr (__is_same(A, b1_xor)) {
        return sum + __hipc_population_count(a ^ b);
    } else if constexpr (__is_same(A, b1_and)) {
        return sum + __hipc_population_count(a & b);
    } else {
#pragma unroll
        for (int i = 0; i < A::per_word; ++i) {
            if constexpr (__is_same(typename A::Sum, int)) sum += A::element(a, i) * B::element(b, i);
            else sum = __hipc_fma(A::element(a, i), B::element(b, i), sum);
        }
        return sum;
    }
}

// Adds an integer product to its accumulator.
int accumulated(int product, int addend, bool saturates) {
    return saturates ? ptx::clamped<int>(int64_t(product) + addend) : unsigned(product) + addend;
}

// Rounds to tf32: to nearest, with ties away from zero or to even. A NaN stays one.
unsigned rounded_to_tf32(float value, bool ties_to_even) {
    unsigned bits = __builtin_bit_cast(unsigned, value);
    if (value != value) return 0x7FFFE000;
    return (bits + (ties_to_even ? 0xFFF + (bits >> 13 & 1) : 0x1000)) & 0xFFFFE000;
}

}  // namespace __hipc::matrix
