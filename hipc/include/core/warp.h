// Shuffles, votes and matches, and the barriers and fences. docs/warps.md gives their rules.
//
// Only the `_sync` forms are declared. Sema resolves a bare call such as `__shfl` to them, and lowering supplies its
// mask. Sema finds the mask and the width that it checks by position: first and last.
#pragma once

constexpr int warpSize = __hipc_warp_size;

namespace __hipc {

// The primitives' `scope` and `order` operands.
enum Scope { warp_scope, block_scope, device_scope, system_scope };
enum Order { relaxed, acquire, release, acq_rel, seq_cst };

// A set of lanes, with exactly one bit for each. Users see `mask_t`, which in HIP is wide on 32 lanes too.
using lanes_t = unsigned_of_size<__hipc_warp_size / 8>;
#ifdef __HIP__
using mask_t = unsigned long long;
#else
using mask_t = lanes_t;
#endif

constexpr lanes_t all_lanes = ~lanes_t(0);

lanes_t own_lane() { return lanes_t(1) << __hipc_lane_id(); }
lanes_t lower_lanes() { return own_lane() - 1; }
lanes_t higher_lanes() { return ~lower_lanes() ^ own_lane(); }
int lowest_lane(lanes_t lanes) { return __hipc_trailing_zeros(lanes); }

// Every lane that reaches the call, as the mask of a bare warp function.
lanes_t reaching_lanes() { return __hipc_implicit_mask(0xFFFFFFFF); }

// The lanes of `mask` that exist and have not left.
lanes_t present_lanes(lanes_t mask) { return __hipc_ballot(mask, true); }

// The aligned run of `width` lanes that holds the caller.
lanes_t tile_lanes(int width) { return all_lanes >> (__hipc_warp_size - width) << (__hipc_lane_id() & -width); }

// Threads are dealt to warps in this order.
unsigned rank_in_block() {
    unsigned row = __hipc_thread_index(2) * __hipc_block_size(1) + __hipc_thread_index(1);
    return row * __hipc_block_size(0) + __hipc_thread_index(0);
}

// The last two read one lane for all callers. `wave` is AMD's alone, and numbers the lanes of the whole wave.
enum class Shuffle { index, up, down, butterfly, uniform, wave };

unsigned amdgcn_read_lane(unsigned value, int lane) asm("llvm.amdgcn.readlane.i32");

template <Shuffle kind> unsigned shuffle_word(lanes_t mask, unsigned word, int operand, int width) {
    if constexpr (kind == Shuffle::index) return __hipc_shuffle_index(mask, word, operand, width);
    else if constexpr (kind == Shuffle::up) return __hipc_shuffle_up(mask, word, operand, width);
    else if constexpr (kind == Shuffle::down) return __hipc_shuffle_down(mask, word, operand, width);
    else if constexpr (kind == Shuffle::butterfly) return __hipc_shuffle_xor(mask, word, operand, width);
    else if constexpr (kind == Shuffle::uniform) return __hipc_broadcast(mask, word, operand);
    else return amdgcn_read_lane(word, operand);
}

// Moves any value between lanes, bit for bit. The usual sizes avoid the loop, which is slow to compile for the CPU.
template <Shuffle kind, class T> T shuffle(lanes_t mask, T value, int operand, int width = __hipc_warp_size) {
    static_assert(__is_trivially_copyable(T), "only a trivially copyable type can move between lanes");
    if constexpr (sizeof(T) == 4) {
        return __builtin_bit_cast(T, shuffle_word<kind>(mask, __builtin_bit_cast(unsigned, value), operand, width));
    } else if constexpr (sizeof(T) == 8) {
        uint64_t bits = __builtin_bit_cast(uint64_t, value), low = shuffle_word<kind>(mask, bits, operand, width);
        return __builtin_bit_cast(T, uint64_t(shuffle_word<kind>(mask, bits >> 32, operand, width)) << 32 | low);
    } else {
        union {
            T whole;
            unsigned words[(sizeof(T) + 3) / 4];
        } bits = {value};
#pragma unroll
        for (unsigned& word : bits.words) word = shuffle_word<kind>(mask, word, operand, width);
        return bits.whole;
    }
}

template <class T, bool = __is_class(T)> struct IfClass {};
template <class T> struct IfClass<T, true> { using type = T; };

unsigned nvvm_match_32(unsigned mask, unsigned value) asm("llvm.nvvm.match.any.sync.i32");
unsigned nvvm_match_64(unsigned mask, unsigned long long value) asm("llvm.nvvm.match.any.sync.i64");

// The bit pattern that a match compares. Like a shuffle's operand, a narrow integer is promoted.
template <class T> auto match_key(T value) {
    static_assert(!__is_class(T) && sizeof(T) <= 8, "a warp match takes an integer, a float or a pointer");
    if constexpr (sizeof(T) < 4) return unsigned(__builtin_bit_cast(unsigned_of_size<sizeof(T)>, value));
    else return __builtin_bit_cast(unsigned_of_size<sizeof(T)>, value);
}

template <class Key> lanes_t match_any(lanes_t mask, Key key) {
    if constexpr (__hipc_nvidia && sizeof(Key) == 4) {
        return nvvm_match_32(mask, key);
    } else if constexpr (__hipc_nvidia) {
        return nvvm_match_64(mask, key);
    } else {
        // One round for each distinct key. No lane leaves early, so nothing rests on how a loop reconverges.
        lanes_t present = present_lanes(mask), peers = 0;
        for (lanes_t rest = present; rest;) {
            bool same = shuffle<Shuffle::index>(present, key, lowest_lane(rest)) == key;
            lanes_t round = __hipc_ballot(present, same);
            if (same) peers = round;
            rest &= ~round;
        }
        return peers;
    }
}

template <class Key> lanes_t match_all(lanes_t mask, Key key) {
    lanes_t present = present_lanes(mask);
    return __hipc_all(present, shuffle<Shuffle::index>(present, key, lowest_lane(present)) == key) ? present : 0;
}

int nvvm_barrier_count(int barrier, bool predicate) asm("llvm.nvvm.barrier.cta.red.popc.aligned.all");

// A block barrier that counts the threads whose predicate holds.
int block_count(bool predicate) {
    if constexpr (__hipc_nvidia) {
        return nvvm_barrier_count(0, predicate);
    } else {
        // Any thread may have returned, thread 0 included, so the first lane of each warp clears the counter.
        __shared__ int counter;
        lanes_t present = present_lanes(reaching_lanes());
        bool leader = !(present & lower_lanes());
        int votes = __hipc_population_count(lanes_t(__hipc_ballot(present, predicate)));
        if (leader) __hipc_atomic_store(&counter, 0, block_scope, relaxed);
        __hipc_block_barrier();
        if (leader) __hipc_atomic_add(&counter, votes, block_scope, relaxed);
        __hipc_block_barrier();
        int count = counter;
        __hipc_block_barrier();
        return count;
    }
}

}  // namespace __hipc

// Shuffles. The commonest types go straight to the primitive. The template serves __half, bfloat16 and their pairs
// without naming them, so that a kernel that shuffles floats never parses those classes.
#define SHUFFLE_PARAMETERS(T, Operand) (__hipc::mask_t mask, T value, Operand operand, int width = __hipc_warp_size)
#define SHUFFLE_WORD(T, name, Operand, primitive)                                                           \
    T name SHUFFLE_PARAMETERS(T, Operand) {                                                                 \
        return __builtin_bit_cast(T, primitive(mask, __builtin_bit_cast(unsigned, value), operand, width)); \
    }
#define SHUFFLE_WORDS(Result, T, name, Operand, kind) \
    Result name SHUFFLE_PARAMETERS(T, Operand) { return __hipc::shuffle<kind>(mask, value, operand, width); }
#define SHUFFLES(name, Operand, primitive, kind)                               \
    SHUFFLE_WORD(int, name, Operand, primitive)                                \
    SHUFFLE_WORD(unsigned, name, Operand, primitive)                           \
    SHUFFLE_WORD(float, name, Operand, primitive)                              \
    SHUFFLE_WORDS(long, long, name, Operand, kind)                             \
    SHUFFLE_WORDS(unsigned long, unsigned long, name, Operand, kind)           \
    SHUFFLE_WORDS(long long, long long, name, Operand, kind)                   \
    SHUFFLE_WORDS(unsigned long long, unsigned long long, name, Operand, kind) \
    SHUFFLE_WORDS(double, double, name, Operand, kind)                         \
    SHUFFLE_WORDS(_Float16, _Float16, name, Operand, kind)                     \
    template <class T> SHUFFLE_WORDS(typename __hipc::IfClass<T>::type, T, name, Operand, kind)

SHUFFLES(__shfl_sync, int, __hipc_shuffle_index, __hipc::Shuffle::index)
SHUFFLES(__shfl_up_sync, unsigned, __hipc_shuffle_up, __hipc::Shuffle::up)
SHUFFLES(__shfl_down_sync, unsigned, __hipc_shuffle_down, __hipc::Shuffle::down)
SHUFFLES(__shfl_xor_sync, int, __hipc_shuffle_xor, __hipc::Shuffle::butterfly)

// Votes.
__hipc::mask_t __ballot_sync(__hipc::mask_t mask, int predicate) { return __hipc_ballot(mask, predicate != 0); }
int __any_sync(__hipc::mask_t mask, int predicate) { return __hipc_any(mask, predicate != 0); }
int __all_sync(__hipc::mask_t mask, int predicate) { return __hipc_all(mask, predicate != 0); }
int __uni_sync(__hipc::mask_t mask, int predicate) {
    return __hipc_any(mask, predicate != 0) == __hipc_all(mask, predicate != 0);
}

// Matches.
template <class T> __hipc::mask_t __match_any_sync(__hipc::mask_t mask, T value) {
    return __hipc::match_any(mask, __hipc::match_key(value));
}
template <class T> __hipc::mask_t __match_all_sync(__hipc::mask_t mask, T value, int* predicate) {
    __hipc::mask_t peers = __hipc::match_all(mask, __hipc::match_key(value));
    *predicate = peers != 0;
    return peers;
}

// Where a lane is.
unsigned __lane_id() { return __hipc_lane_id(); }
__hipc::mask_t __activemask() { return __hipc_active_mask(); }
__hipc::mask_t __lanemask_eq() { return __hipc::own_lane(); }
__hipc::mask_t __lanemask_le() { return __hipc::lower_lanes() | __hipc::own_lane(); }
__hipc::mask_t __lanemask_ge() { return ~__hipc::lower_lanes(); }
#ifdef __HIP__
// HIP's own two leave out the lanes that are not executing.
__hipc::mask_t __lanemask_lt() { return __hipc::lower_lanes() & __hipc::present_lanes(__hipc::reaching_lanes()); }
__hipc::mask_t __lanemask_gt() { return __hipc::higher_lanes() & __hipc::present_lanes(__hipc::reaching_lanes()); }
#else
__hipc::mask_t __lanemask_lt() { return __hipc::lower_lanes(); }
__hipc::mask_t __lanemask_gt() { return __hipc::higher_lanes(); }
#endif

// Barriers. With no mask, CUDA's warp barrier waits for the whole warp and HIP's for the lanes that reach it.
void __syncwarp(__hipc::mask_t mask) { __hipc_warp_barrier(mask); }
#ifdef __HIP__
void __syncwarp() { __hipc_warp_barrier(__hipc_implicit_mask(0xFFFFFFFF)); }
#else
void __syncwarp() { __hipc_warp_barrier(__hipc::all_lanes); }
#endif
void __syncthreads() { __hipc_block_barrier(); }
int __syncthreads_count(int predicate) { return __hipc::block_count(predicate != 0); }
int __syncthreads_or(int predicate) { return __hipc::block_count(predicate != 0) != 0; }
int __syncthreads_and(int predicate) { return __hipc::block_count(predicate == 0) == 0; }

// Fences.
void __threadfence_block() { __hipc_fence(__hipc::block_scope, __hipc::seq_cst); }
void __threadfence() { __hipc_fence(__hipc::device_scope, __hipc::seq_cst); }
void __threadfence_system() { __hipc_fence(__hipc::system_scope, __hipc::seq_cst); }
