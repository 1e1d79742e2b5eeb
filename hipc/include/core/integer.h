// Integer intrinsics: bit counts, byte permutations, wide and narrow products, and arithmetic on packed lanes.
#pragma once

namespace __hipc {

// The results that are signed in one dialect and unsigned in the other.
#ifdef __HIP__
using unsigned_in_hip = unsigned;
using unsigned_in_cuda = int;
#else
using unsigned_in_hip = int;
using unsigned_in_cuda = unsigned;
#endif

// The position of the set bit that has `n` others below it. There must be one.
template <class Bits> int nth_set_bit(Bits bits, int n) {
    int position = 0;
#pragma unroll
    for (int step = 4 * sizeof(Bits); step; step /= 2) {
        int below = __hipc_population_count(Bits(bits >> position & ((Bits(1) << step) - 1)));
        if (below <= n) {
            n -= below;
            position += step;
        }
    }
    return position;
}

// The position of the `offset`th set bit from `base` upwards, or downwards if it is negative, or else -1.
template <class Bits> int find_set_bit(Bits mask, unsigned base, int offset) {
    constexpr unsigned top = 8 * sizeof(Bits) - 1;
    base &= top;
    if (offset == 0) return mask >> base & 1 ? int(base) : -1;
    Bits bits = offset > 0 ? mask >> base << base : mask << (top - base) >> (top - base);
    int count = __hipc_population_count(bits), below = offset > 0 ? offset - 1 : count + offset;
    return 0 <= below && below < count ? nth_set_bit(bits, below) : -1;
}

// The element `index` of those packed in a word, widened.
template <class Element> int element_of(unsigned word, int index) {
    return Element(word >> 8 * sizeof(Element) * index);
}

unsigned nvvm_permute(unsigned low, unsigned high, unsigned selector) asm("llvm.nvvm.prmt");
unsigned amdgcn_permute(unsigned high, unsigned low, unsigned selector) asm("llvm.amdgcn.perm");
int nvvm_dot_signed(int left, int right, int addend) asm("llvm.nvvm.idp4a.s.s");
unsigned nvvm_dot_unsigned(unsigned left, unsigned right, unsigned addend) asm("llvm.nvvm.idp4a.u.u");
int amdgcn_dot_signed(int left, int right, int addend, bool clamp) asm("llvm.amdgcn.sdot4");
unsigned amdgcn_dot_unsigned(unsigned left, unsigned right, unsigned addend, bool clamp) asm("llvm.amdgcn.udot4");
int amdgcn_dot_mixed(bool, int left, bool, int right, int addend, bool clamp) asm("llvm.amdgcn.sudot4");

// The dot product of the elements of `left` with those of `right` from `start` on.
template <class Left, class Right> int packed_dot(unsigned left, unsigned right, int start = 0) {
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 4 / sizeof(Left); ++i) sum += element_of<Left>(left, i) * element_of<Right>(right, start + i);
    return sum;
}

// Applies `op` to each pair of elements, and packs the low bits of the results.
template <class Element, class Op> unsigned packed_map(unsigned left, unsigned right, Op op) {
    constexpr int bits = 8 * sizeof(Element);
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 32 / bits; ++i) {
        unsigned element = op(element_of<Element>(left, i), element_of<Element>(right, i));
        result |= (element & ((1 << bits) - 1)) << bits * i;
    }
    return result;
}

template <class Element> int saturate_to(int value) {
    constexpr int count = 1 << 8 * sizeof(Element), least = Element(-1) < 0 ? -count / 2 : 0;
    return __hipc_minimum(__hipc_maximum(value, least), least + count - 1);
}

int signed_24(int value) { return int(unsigned(value) << 8) >> 8; }

}  // namespace __hipc

// Bit counts. A count of zeros in 0 is the width, and the first set bit of 0 is 0.
constexpr __hipc::unsigned_in_hip __popc(unsigned bits) { return __hipc_population_count(bits); }
constexpr __hipc::unsigned_in_hip __popcll(unsigned long long bits) { return __hipc_population_count(bits); }
constexpr int __ffs(int bits) { return bits ? __hipc_trailing_zeros(bits) + 1 : 0; }
#ifdef __HIP__
// With two overloads, a 64-bit ballot is refused instead of losing its upper half.
constexpr int __ffs(unsigned bits) { return __ffs(int(bits)); }
#endif
constexpr int __ffsll(long long bits) { return bits ? __hipc_trailing_zeros(bits) + 1 : 0; }
constexpr int __clz(int bits) { return __hipc_leading_zeros(bits); }
constexpr int __clzll(long long bits) { return __hipc_leading_zeros(bits); }
unsigned __brev(unsigned bits) { return __hipc_reverse_bits(bits); }
unsigned long long __brevll(unsigned long long bits) { return __hipc_reverse_bits(bits); }

__hipc::unsigned_in_cuda __fns(unsigned mask, unsigned base, int offset) {
    return __hipc::find_set_bit(mask, base, offset);
}
#ifdef __HIP__
int __fns32(unsigned mask, unsigned base, int offset) { return __hipc::find_set_bit(mask, base, offset); }
int __fns64(uint64_t mask, unsigned base, int offset) { return __hipc::find_set_bit(mask, base, offset); }
#endif

// GCC's spellings.
#define INTEGER_BUILTINS(suffix, T)                                                                       \
    constexpr int __builtin_popcount##suffix(unsigned T bits) { return __hipc_population_count(bits); }   \
    constexpr int __builtin_parity##suffix(unsigned T bits) { return __hipc_population_count(bits) & 1; } \
    constexpr int __builtin_clz##suffix(unsigned T bits) { return __hipc_leading_zeros(bits); }           \
    constexpr int __builtin_ctz##suffix(unsigned T bits) { return __hipc_trailing_zeros(bits); }          \
    constexpr int __builtin_ffs##suffix(T bits) { return bits ? __hipc_trailing_zeros(bits) + 1 : 0; }
#define INTEGER_REVERSALS(width, T)                                                                     \
    uint##width##_t __builtin_bswap##width(uint##width##_t bits) { return __hipc_reverse_bytes(bits); } \
    unsigned T __nv_bswap##width(unsigned T bits) { return __hipc_reverse_bytes(bits); }                \
    uint##width##_t __builtin_bitreverse##width(uint##width##_t bits) { return __hipc_reverse_bits(bits); }

INTEGER_BUILTINS(, int)
INTEGER_BUILTINS(l, long)
INTEGER_BUILTINS(ll, long long)
INTEGER_REVERSALS(16, short)
INTEGER_REVERSALS(32, int)
INTEGER_REVERSALS(64, long long)

// Each of the selector's four low nibbles picks one of the eight bytes by its low three bits.
unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    if constexpr (__hipc_nvidia) {
        return __hipc::nvvm_permute(low, high, selector & 0x7777);
    } else if constexpr (__hipc_amd) {
        unsigned spread = (selector & 0x77) | (selector & 0x7700) << 8;
        return __hipc::amdgcn_permute(high, low, (spread | spread << 4) & 0x07070707);
    } else {
        unsigned long long bytes = (unsigned long long)high << 32 | low;
        unsigned result = 0;
#pragma unroll
        for (int i = 0; i < 4; ++i) result |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
        return result;
    }
}

// Funnel shifts take the count modulo 32. The `c` forms clamp it to 32.
unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) { return __hipc_funnel_left(high, low, count); }
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) { return __hipc_funnel_right(high, low, count); }
unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count) {
    return count < 32 ? __hipc_funnel_left(high, low, count) : low;
}
unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count) {
    return count < 32 ? __hipc_funnel_right(high, low, count) : high;
}

// Products.
int __mul24(int a, int b) { return unsigned(__hipc::signed_24(a)) * __hipc::signed_24(b); }
__hipc::unsigned_in_cuda __umul24(unsigned a, unsigned b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
int __mulhi(int a, int b) { return __hipc_multiply_high(a, b); }
unsigned __umulhi(unsigned a, unsigned b) { return __hipc_multiply_high(a, b); }
long long __mul64hi(long long a, long long b) { return __hipc_multiply_high(a, b); }
unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __hipc_multiply_high(a, b); }

namespace cuda {
template <class A, class B> constexpr auto ceil_div(A a, B b) { return std::common_type_t<A, B>(a / b + (a % b != 0)); }
}

// Distances, and averages that cannot overflow. The `r` forms round up.
unsigned __sad(int a, int b, unsigned addend) { return (a < b ? unsigned(b) - a : unsigned(a) - b) + addend; }
unsigned __usad(unsigned a, unsigned b, unsigned addend) { return (a < b ? b - a : a - b) + addend; }
int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

// Dot products of packed elements.
int __dp4a(int a, int b, int addend) {
    if constexpr (__hipc_nvidia) return __hipc::nvvm_dot_signed(a, b, addend);
    else if constexpr (!__hipc_amd) return unsigned(addend) + __hipc::packed_dot<signed char, signed char>(a, b);
    else if constexpr (__hipc_generation >= 11) return __hipc::amdgcn_dot_mixed(true, a, true, b, addend, false);
    else return __hipc::amdgcn_dot_signed(a, b, addend, false);
}
unsigned __dp4a(unsigned a, unsigned b, unsigned addend) {
    if constexpr (__hipc_nvidia) return __hipc::nvvm_dot_unsigned(a, b, addend);
    else if constexpr (__hipc_amd) return __hipc::amdgcn_dot_unsigned(a, b, addend, false);
    else return addend + __hipc::packed_dot<unsigned char, unsigned char>(a, b);
}

#define PACKED_DOT_OF_VECTORS(T, name, Left, Right) \
    T name(Left a, Right b, T addend) { return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), addend); }
#define PACKED_DOT_OF_PAIRS(name, start)                                                \
    int name(int a, int b, int addend) {                                                \
        return unsigned(addend) + __hipc::packed_dot<short, signed char>(a, b, start);  \
    }                                                                                   \
    unsigned name(unsigned a, unsigned b, unsigned addend) {                            \
        return addend + __hipc::packed_dot<unsigned short, unsigned char>(a, b, start); \
    }                                                                                   \
    PACKED_DOT_OF_VECTORS(int, name, short2, char4)                                     \
    PACKED_DOT_OF_VECTORS(unsigned, name, ushort2, uchar4)

PACKED_DOT_OF_VECTORS(int, __dp4a, char4, char4)
PACKED_DOT_OF_VECTORS(unsigned, __dp4a, uchar4, uchar4)
PACKED_DOT_OF_PAIRS(__dp2a_lo, 0)
PACKED_DOT_OF_PAIRS(__dp2a_hi, 2)

// The `__v` family: two 16-bit or four 8-bit elements in a word. In a row, `a` and `b` are one element of each operand.
#define PACKED_MAP(Element, left, right, expression) \
    __hipc::packed_map<Element>(left, right, [](int a, int b) { return expression; })
#define PACKED_UNARY(name, Element, expression) \
    unsigned name(unsigned operand) { return PACKED_MAP(Element, operand, 0, expression); }
#define PACKED(name, Element, expression) \
    unsigned name(unsigned left, unsigned right) { return PACKED_MAP(Element, left, right, expression); }
#define PACKED_TEST(name, Element, op) PACKED(__vset##name, Element, a op b) PACKED(__vcmp##name, Element, -(a op b))

// `kind` is s or u and the count of elements, as in `__vmaxs4`. `saturated` is ss or us and the count.
#define PACKED_WITH_SIGN(kind, saturated, Element)                                                     \
    PACKED(__vadd##saturated, Element, __hipc::saturate_to<Element>(a + b))                            \
    PACKED(__vsub##saturated, Element, __hipc::saturate_to<Element>(a - b))                            \
    PACKED(__vavg##kind, Element, (a + b + (a + b >= 0)) >> 1)                                         \
    PACKED(__vabsdiff##kind, Element, a < b ? b - a : a - b)                                           \
    PACKED(__vmax##kind, Element, __hipc_maximum(a, b))                                                \
    PACKED(__vmin##kind, Element, __hipc_minimum(a, b))                                                \
    PACKED_TEST(lt##kind, Element, <)                                                                  \
    PACKED_TEST(le##kind, Element, <=)                                                                 \
    PACKED_TEST(gt##kind, Element, >)                                                                  \
    PACKED_TEST(ge##kind, Element, >=)                                                                 \
    unsigned __vsad##kind(unsigned left, unsigned right) {                                             \
        using Distance = __hipc::unsigned_of_size<sizeof(Element)>;                                    \
        return __hipc::packed_dot<Distance, unsigned char>(__vabsdiff##kind(left, right), 0x01010101); \
    }

// `tops` has the top bit of each element. With those set aside, no carry crosses into the next element.
#define PACKED_FAMILY(count, Signed, Unsigned, tops)                                                              \
    unsigned __vadd##count(unsigned a, unsigned b) { return ((a & ~tops) + (b & ~tops)) ^ ((a ^ b) & tops); }     \
    unsigned __vsub##count(unsigned a, unsigned b) { return ((a | tops) - (b & ~tops)) ^ (~(a ^ b) & tops); }     \
    unsigned __vsetne##count(unsigned a, unsigned b) {                                                            \
        return ((((a ^ b) & ~tops) + ~tops | (a ^ b)) & tops) >> (32 / count - 1);                                \
    }                                                                                                             \
    unsigned __vseteq##count(unsigned a, unsigned b) { return __vsetne##count(a, b) ^ tops >> (32 / count - 1); } \
    unsigned __vcmpne##count(unsigned a, unsigned b) { return __vsetne##count(a, b) * Unsigned(-1); }             \
    unsigned __vcmpeq##count(unsigned a, unsigned b) { return ~__vcmpne##count(a, b); }                           \
    PACKED(__vhaddu##count, Unsigned, (a + b) >> 1)                                                               \
    PACKED_UNARY(__vneg##count, Signed, -a)                                                                       \
    PACKED_UNARY(__vabs##count, Signed, a < 0 ? -a : a)                                                           \
    PACKED_UNARY(__vnegss##count, Signed, __hipc::saturate_to<Signed>(-a))                                        \
    PACKED_UNARY(__vabsss##count, Signed, __hipc::saturate_to<Signed>(a < 0 ? -a : a))                            \
    PACKED_WITH_SIGN(s##count, ss##count, Signed)                                                                 \
    PACKED_WITH_SIGN(u##count, us##count, Unsigned)

PACKED_FAMILY(2, int16_t, uint16_t, 0x80008000u)
PACKED_FAMILY(4, int8_t, uint8_t, 0x80808080u)

// The dynamic-programming forms: an extreme of three, or of a sum and a third. `_relu` clamps the result at zero.
#define PACKED_SUM_32(a, b) (unsigned(a) + b)
#define PACKED_EXTREMES(which, type, T, pick, sum)                         \
    T __vi##which##3_##type(T a, T b, T c) { return pick(pick(a, b), c); } \
    T __viadd##which##_##type(T a, T b, T c) { return pick(T(sum(a, b)), c); }
#define PACKED_RECTIFIED(which, type, T, pick, larger)                                                  \
    T __vi##which##_##type##_relu(T a, T b) { return larger(pick(a, b), 0); }                           \
    T __vi##which##3_##type##_relu(T a, T b, T c) { return larger(__vi##which##3_##type(a, b, c), 0); } \
    T __viadd##which##_##type##_relu(T a, T b, T c) { return larger(__viadd##which##_##type(a, b, c), 0); }
#define PACKED_DYNAMIC(which, pick)                                  \
    PACKED_EXTREMES(which, s32, int, pick, PACKED_SUM_32)            \
    PACKED_EXTREMES(which, u32, unsigned, pick, PACKED_SUM_32)       \
    PACKED_EXTREMES(which, s16x2, unsigned, __v##which##s2, __vadd2) \
    PACKED_EXTREMES(which, u16x2, unsigned, __v##which##u2, __vadd2) \
    PACKED_RECTIFIED(which, s32, int, pick, __hipc_maximum)          \
    PACKED_RECTIFIED(which, s16x2, unsigned, __v##which##s2, __vmaxs2)

PACKED_DYNAMIC(min, __hipc_minimum)
PACKED_DYNAMIC(max, __hipc_maximum)

// These also say whether the first operand was picked, which it is in a tie.
#define PACKED_PICK(which, op, sign, T, Half)                                              \
    T __vib##which##_##sign##32(T a, T b, bool* picked) {                                  \
        *picked = a op b;                                                                  \
        return a op b ? a : b;                                                             \
    }                                                                                      \
    unsigned __vib##which##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) {  \
        *high = Half(a >> 16) op Half(b >> 16);                                            \
        *low = Half(a) op Half(b);                                                         \
        return __v##which##sign##2(a, b);                                                  \
    }
PACKED_PICK(min, <=, s, int, int16_t)
PACKED_PICK(min, <=, u, unsigned, uint16_t)
PACKED_PICK(max, >=, s, int, int16_t)
PACKED_PICK(max, >=, u, unsigned, uint16_t)
