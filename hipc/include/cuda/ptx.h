// What inline PTX means on the targets that are not NVIDIA's. The rows of hipc/ptx/table.py are expressions in
// this namespace, and here is whatever does not fit in a row.
#pragma once

namespace __hipc::ptx {

// Types and modifiers, by their names in PTX.
#define PTX_INTEGERS(width) \
    using b##width = uint##width##_t; using u##width = uint##width##_t; using s##width = int##width##_t;
PTX_INTEGERS(8)
PTX_INTEGERS(16)
PTX_INTEGERS(32)
PTX_INTEGERS(64)
using b128 = unsigned __int128;
using pred = bool;
using e4m3 = __nv_fp8_e4m3;
using e5m2 = __nv_fp8_e5m2;
using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

constexpr math::Direction rz = math::toward_zero, rp = math::upward, rm = math::downward;
constexpr Scope cta = block_scope, cluster = device_scope, gpu = device_scope, gl = device_scope, sys = system_scope;
constexpr Order sc = seq_cst;

template <class T> constexpr unsigned width = 8 * sizeof(T);
template <class T> using Bits = unsigned_of_size<sizeof(T)>;
template <class T> constexpr Bits<T> top_bit = Bits<T>(1) << (width<T> - 1);

// A register is an unsigned integer. It may be wider than a value, which is then cut short, or extended by its sign.
template <class T, class Register> T from_bits(Register bits) { return __builtin_bit_cast(T, Bits<T>(bits)); }
template <class T> auto to_bits(T value) {
    if constexpr (std::is_integral_v<T>) return value;
    else return __builtin_bit_cast(Bits<T>, value);
}

// Threads may come to this barrier at different places. On SPIR-V they may do so at any barrier.
void unaligned_barrier() {
    if constexpr (__hipc_cpu || __hipc_amd) __hipc_unaligned_barrier();
    else __hipc_block_barrier();
}

// Only barrier 0 is `__syncthreads`. Warps with different roles reach the others from different places.
template <bool may_be_zero> void aligned_barrier() {
    if constexpr (may_be_zero) __hipc_block_barrier();
    else unaligned_barrier();
}

// The operand `{a, b, ...}`.
template <class T, size_t count> struct alignas(count * sizeof(T)) Vector { T elements[count]; };

template <class Whole, class T, class... Elements> Whole pack(Elements... elements) {
    Vector<T, sizeof...(Elements)> vector = {{elements...}};
    return __builtin_bit_cast(Whole, vector);
}
template <class T, class Whole, class... Registers> void unpack(Whole whole, Registers&... registers) {
    auto vector = __builtin_bit_cast(Vector<T, sizeof...(Registers)>, whole);
    int index = 0;
    ((registers = to_bits(vector.elements[index++])), ...);
}

// The destination `d|p`.
struct Flagged {
    unsigned value;
    bool flag;

    template <class Register, class Flag> void store(Register& d, Flag& p) const { d = value, p = flag; }
};

// ---- Integers

template <class T> T shift_left(T a, unsigned count) { return count < width<T> ? Bits<T>(a) << count : 0; }
template <class T> T shift_right(T a, unsigned count) { return count < width<T> ? a >> count : a < 0 ? -1 : 0; }
template <class T> T low_ones(unsigned count) { return ~shift_left(T(-1), count); }

template <class T> T keep_low(T a, unsigned count) {
    unsigned rest = width<T> - __hipc_minimum(count, width<T>);
    return shift_right(shift_left(a, rest), rest);
}
template <class T> T insert_field(T field, T base, unsigned start, unsigned count) {
    return base ^ ((base ^ shift_left(field, start)) & shift_left(low_ones<T>(count), start));
}

// The highest bit that is not a sign, by its position or by the shift that makes it the top one.
template <class T> unsigned find_top(T a, bool as_shift) {
    unsigned zeros = __hipc_leading_zeros(T(a < 0 ? ~a : a));
    return zeros == width<T> ? ~0u : as_shift ? zeros : width<T> - 1 - zeros;
}

// Dividing by zero gives an unspecified value, and nothing traps.
template <class T> T quotient(T a, T b) { return b == 0 ? -1 : b < 0 && b == T(-1) ? T(0 - u64(a)) : T(a / b); }

template <class T> T carrying_sum(Bits<T> a, Bits<T> b, bool carry_in, bool& carry_out) {
    Bits<T> partial = a + b, total = partial + carry_in;
    carry_out = (partial < a) | (total < partial);
    return total;
}

template <class T> s64 product_24(T a, T b) { return s64(keep_low(a, 24)) * keep_low(b, 24); }

template <class T, class From> T clamped(From a) {
    using Limits = std::numeric_limits<T>;
    if (a < 0) return s64(a) < s64(Limits::min()) ? Limits::min() : T(a);
    return u64(a) > u64(Limits::max()) ? Limits::max() : T(a);
}

// Bit 4a + 2b + c of the table is the result for those three bits.
unsigned look_up(unsigned a, unsigned b, unsigned c, unsigned table) {
    auto choose = [](unsigned selector, unsigned one, unsigned zero) { return (selector & one) | (~selector & zero); };
    auto by_c = [=](int row) { return choose(c, -(table >> (row + 1) & 1), -(table >> row & 1)); };
    return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

// The top bit of a selector's nibble asks for the byte's sign, in all eight bits.
unsigned permute(unsigned low, unsigned high, unsigned selector) {
    unsigned bytes = __byte_perm(low, high, selector), wants_sign = __byte_perm(0xFF00, 0, selector >> 3 & 0x1111);
    return bytes ^ ((bytes ^ (bytes >> 7 & 0x01010101) * 0xFF) & wants_sign);
}

// The video instructions see a word as `count` elements, which have the sign of the operand's type.
template <int count, class T, class Unsigned = unsigned_of_size<4 / count>>
using Part = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Unsigned>, Unsigned>;

template <int count, class Result, class A, class B, class Op> unsigned sum_of_each(A a, B b, Op op) {
    unsigned sum = 0;
#pragma unroll
    for (int i = 0; i < count; ++i) sum += op(element_of<Part<count, A>>(a, i), element_of<Part<count, B>>(b, i));
    return sum;
}
template <int count, class Result, class A, class B, class Op> unsigned each_wrapped(A a, B b, Op op) {
    return packed_map<Part<count, A>>(a, b, [op](int x, int y) { return op(x, Part<count, B>(y)); });
}
template <int count, class Result, class A, class B, class Op> unsigned each_saturated(A a, B b, Op op) {
    return each_wrapped<count, Result>(a, b, [op](int x, int y) { return saturate_to<Part<count, Result>>(op(x, y)); });
}

// ---- Floats

template <class T> auto widened(T a) {
    if constexpr (__is_class(T)) return float(a);
    else return a;
}

// The modifiers .ftz, .sat, .relu and .satfinite.
template <class T> T ftz(T a) {
    Bits<T> bits = to_bits(a), exponent = to_bits(std::numeric_limits<T>::infinity());
    return from_bits<T>(bits & exponent ? bits : bits & top_bit<T>);
}
template <class T> T sat(T a) { return widened(a) > 0 ? (widened(a) < 1 ? a : T(1.0f)) : T(0.0f); }
template <class T> T relu(T a) { return widened(a) <= 0 ? T(0.0f) : a; }
template <class T> T satfinite(T a) { return from_bits<T>(to_bits(a) - isinf(widened(a))); }

unsigned finite_tf32(unsigned bits) { return (bits & 0x7FFFFFFF) == 0x7F800000 ? bits - 0x2000 : bits; }

template <class T> T magnitude(T a) { return from_bits<T>(to_bits(a) & ~top_bit<T>); }
template <class T> T with_sign_of_product(T size, T a, T b) {
    return from_bits<T>(to_bits(size) | ((to_bits(a) ^ to_bits(b)) & top_bit<T>));
}

// Of two zeros, the negative one is the lesser.
template <class T> T least(T a, T b) {
    return a == b ? from_bits<T>(to_bits(a) | to_bits(b)) : T(__hipc_minimum(widened(a), widened(b)));
}
template <class T> T greatest(T a, T b) {
    return a == b ? from_bits<T>(to_bits(a) & to_bits(b)) : T(__hipc_maximum(widened(a), widened(b)));
}
template <class T> bool unordered(T a, T b) { return (a != a) | (b != b); }

// A NaN gives 0, unless either type has 64 bits.
template <class T, class From> T to_integer(From whole) {
    return whole != whole && (sizeof(T) == 8 || sizeof(From) == 8) ? T(top_bit<T>) : saturated<T>(whole);
}
template <class T, class From> T directed(math::Direction direction, From a) {
    if constexpr (__is_class(T)) return round_directed<T>(round_to_odd(a), cudaRoundMode(direction + 1));
    else return math::directed_convert<T>(direction, a);
}

// ---- Warps

// `control` has the bits of a lane that name its segment, above the last lane that can be read, or for `up` the first.
template <Shuffle kind> Flagged shuffle(unsigned value, int operand, int control, unsigned mask) {
    int lane = __hipc_lane_id(), step = operand & 31, segment = control >> 8 & 31;
    int first = lane & segment, limit = first | (control & 31 & ~segment), source = first | (step & ~segment);
    if constexpr (kind == Shuffle::up) source = lane - step;
    if constexpr (kind == Shuffle::down) source = lane + step;
    if constexpr (kind == Shuffle::butterfly) source = lane ^ step;
    bool inside = kind == Shuffle::up ? source >= limit : source <= limit;
    return {__hipc_shuffle_index(mask, value, inside ? source : lane, 32), inside};
}

Flagged flag_any(unsigned lanes) { return {lanes, lanes != 0}; }

// ---- Memory

// Only words are atomic. Other sizes are volatile accesses between fences.
template <Scope scope, Order order, class T> T load(T* address) {
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        return from_bits<T>(__hipc_atomic_load(reinterpret_cast<Bits<T>*>(address), scope, order));
    } else {
        T value = __ldcv(address);
        __hipc_fence(scope, order);
        return value;
    }
}
template <Scope scope, Order order, class T> void store(T* address, T value) {
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        __hipc_atomic_store(reinterpret_cast<Bits<T>*>(address), __builtin_bit_cast(Bits<T>, value), scope, order);
    } else {
        __hipc_fence(scope, order);
        __stwt(address, value);
    }
}

template <Scope scope, Order order, class T> T add_narrow(T* address, T value) {
    if constexpr (order == release || order == acq_rel) __hipc_fence(scope, release);
    T old = atomic_update<scope>(address, value, Add());
    if constexpr (order == acquire || order == acq_rel) __hipc_fence(scope, acquire);
    return old;
}

}  // namespace __hipc::ptx
