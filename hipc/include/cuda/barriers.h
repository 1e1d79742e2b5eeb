// Barriers that only some of a block's threads wait at: PTX's named barriers and `mbarrier`, `cuda::barrier`, and the
// `__mbarrier_*` functions. Without NVIDIA's instructions they are counters, on which the waiting threads spin.
#pragma once

namespace __hipc {

// OpenCL does not promise that one subgroup goes on while another spins.
void require_progress() {
    if constexpr (__hipc_spirv) __hipc_unsupported("named barriers, mbarrier and cuda::barrier on SPIR-V");
}

// ---- Named barriers

// The four 16-bit fields of a named barrier's word.
struct NamedBarrier {
    unsigned short arrived, votes;  // so far, in this round
    unsigned short outcome;         // the votes of the last round
    unsigned short round;
};

// On NVIDIA, barrier 0 is also that of `__syncthreads`. hipc.isel.barrier_zero sets the flag while threads are there.
struct BarrierZero { uint64_t word, is_uncounted; };

// hipc.irbuild.statics clears both variables as a kernel starts.
BarrierZero& barrier_zero() {
    __shared__ BarrierZero __hipc_barrier_zero;
    return __hipc_barrier_zero;
}
uint64_t* later_barriers() {
    __shared__ uint64_t __hipc_named_barriers[15];
    return __hipc_named_barriers;
}

template <bool may_be_zero> uint64_t* named_barrier(unsigned number) {
    require_progress();
    if constexpr (may_be_zero) {
        if (number % 16 == 0) return &barrier_zero().word;
    }
    return later_barriers() + (number % 16 - 1);
}

// A warp arrives as a whole, and counts as 32 threads however many it has. Returns the round that it arrived in.
template <bool may_be_zero> unsigned arrive_at_named(unsigned number, unsigned threads, bool vote = false) {
    __hipc_warp_barrier(all_lanes);
    lanes_t present = present_lanes(all_lanes), votes = __hipc_ballot(all_lanes, vote);
    NamedBarrier before = {};
    if (__hipc_lane_id() == lowest_lane(present)) {
        uint64_t *word = named_barrier<may_be_zero>(number), expected;
        uint64_t seen = __hipc_atomic_load(word, block_scope, relaxed);
        do {
            expected = seen;
            NamedBarrier after = before = __builtin_bit_cast(NamedBarrier, seen);
            after.arrived += 32;
            after.votes += __hipc_population_count(votes);
            if (after.arrived >= threads) after = {0, 0, after.votes, uint16_t(after.round + 1)};
            uint64_t wanted = __builtin_bit_cast(uint64_t, after);
            seen = __hipc_atomic_compare_exchange(word, expected, wanted, block_scope, acq_rel);
        } while (seen != expected);
    }
    return __hipc_broadcast(all_lanes, before.round, lowest_lane(present));
}

// Returns how many threads voted true.
template <bool may_be_zero> unsigned sync_at_named(unsigned number, unsigned threads, bool vote = false) {
    unsigned round = arrive_at_named<may_be_zero>(number, threads, vote);
    uint64_t* word = named_barrier<may_be_zero>(number);
    NamedBarrier now;
    bool is_mixed = false;  // read before the word, since a warp may go on to `__syncthreads` once this round ends
    do {
        if constexpr (may_be_zero)
            is_mixed = number % 16 == 0 && __hipc_atomic_load(&barrier_zero().is_uncounted, block_scope, acquire);
        now = __builtin_bit_cast(NamedBarrier, __hipc_atomic_load(word, block_scope, acquire));
    } while (now.round == round && !is_mixed);
    if (may_be_zero && now.round == round)
        __hipc_assert_fail("only on NVIDIA does barrier 0 with a count of threads meet __syncthreads", "", 0, "");
    __hipc_warp_barrier(all_lanes);
    return now.outcome;
}

// ---- Barriers with phases

// One word: the arrivals that this phase still needs, above them those that each phase needs, and at the top the
// phase's parity. A token is the word as an arrival found it.
namespace counted_barrier {

constexpr uint64_t count_mask = 0x7FFFFFFF, each_phase = uint64_t(1) << 32, parity_bit = uint64_t(1) << 63;

void init(uint64_t* word, unsigned count) {
    require_progress();
    *word = count * each_phase + count;
}

uint64_t arrive(uint64_t* word, unsigned count = 1) {
    uint64_t token = __hipc_atomic_add(word, -uint64_t(count), block_scope, acq_rel);
    if ((token & count_mask) == count) {
        __hipc_atomic_add(word, parity_bit + (token / each_phase & count_mask), block_scope, release);
    }
    return token;
}

uint64_t arrive_and_drop(uint64_t* word, unsigned count = 1) {
    __hipc_atomic_add(word, -(count * each_phase), block_scope, relaxed);
    return arrive(word, count);
}

// Whether the phase with this parity has ended.
bool test_parity(uint64_t* word, bool parity) {
    require_progress();
    bool has_ended = bool(__hipc_atomic_load(word, block_scope, acquire) & parity_bit) != parity;
    if (has_ended) note_copy<phase_seen>(size_t(word) + parity);
    return has_ended;
}
bool test(uint64_t* word, uint64_t token) { return test_parity(word, token & parity_bit); }
unsigned pending_count(uint64_t token) { return token & count_mask; }

// The phase is not to end before the thread's copies have landed. They were made at once, so a release is enough.
void entrust_copies(uint64_t* word) {
    if constexpr (has_async_hardware) await_all_copies();
    bool parity = __hipc_atomic_add(word, uint64_t(0), block_scope, release) & parity_bit;
    note_copy<copies_entrusted>(size_t(word) + parity);
}

}  // namespace counted_barrier

// The same operations on an `mbarrier`, where there is one. The hardware has them only in shared memory.
struct PhasedBarrier {
    uint64_t word;

#define ON_MBARRIER(...)                                            \
    if constexpr (has_async_hardware) {                             \
        if (__isShared(&word)) {                                    \
            unsigned address = __cvta_generic_to_shared(&word);     \
            __VA_ARGS__;                                            \
        }                                                           \
    }
#define MBARRIER_ARRIVAL(instruction, ...)                                                      \
    ON_MBARRIER(uint64_t token;                                                                 \
                asm volatile(instruction : "=l"(token) : "r"(address) __VA_ARGS__ : "memory");  \
                return token)
#define MBARRIER_TEST(instruction, operand)                                                     \
    ON_MBARRIER(unsigned has_ended;                                                             \
                asm volatile("{ .reg .pred p; " instruction " p, [%1], %2; selp.u32 %0, 1, 0, p; }" \
                             : "=r"(has_ended) : "r"(address), operand : "memory");             \
                return has_ended)

    void init(unsigned count) {
        ON_MBARRIER(asm volatile("mbarrier.init.shared.b64 [%0], %1;" : : "r"(address), "r"(count) : "memory"); return)
        counted_barrier::init(&word, count);
    }
    void invalidate() { ON_MBARRIER(asm volatile("mbarrier.inval.shared.b64 [%0];" : : "r"(address) : "memory")) }

    uint64_t arrive() {
        MBARRIER_ARRIVAL("mbarrier.arrive.shared.b64 %0, [%1];")
        return counted_barrier::arrive(&word);
    }
    // Before sm_90, only an arrival that cannot end the phase takes a count.
    uint64_t arrive_early(unsigned count) {
        MBARRIER_ARRIVAL("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;", , "r"(count))
        return counted_barrier::arrive(&word, count);
    }
    uint64_t arrive_and_drop() {
        MBARRIER_ARRIVAL("mbarrier.arrive_drop.shared.b64 %0, [%1];")
        return counted_barrier::arrive_and_drop(&word);
    }

    bool test(uint64_t token) {
        MBARRIER_TEST("mbarrier.test_wait.shared.b64", "l"(token))
        return counted_barrier::test(&word, token);
    }
    bool test_parity(bool parity) {
        MBARRIER_TEST("mbarrier.test_wait.parity.shared.b64", "r"(unsigned(parity)))
        return counted_barrier::test_parity(&word, parity);
    }
    void wait(uint64_t token) { while (!test(token)) {} }
    void wait_parity(bool parity) { while (!test_parity(parity)) {} }

    void entrust_copies() {
        ON_MBARRIER(asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" : : "r"(address) : "memory"); return)
        counted_barrier::entrust_copies(&word);
    }
};

PhasedBarrier& phased(uint64_t* word) { return *reinterpret_cast<PhasedBarrier*>(word); }

struct NoCompletion {};

}  // namespace __hipc

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

constexpr uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }
void __mbarrier_init(__mbarrier_t* barrier, uint32_t count) { __hipc::phased(barrier).init(count); }
void __mbarrier_inval(__mbarrier_t* barrier) { __hipc::phased(barrier).invalidate(); }
__mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) { return __hipc::phased(barrier).arrive(); }
__mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
    return __hipc::phased(barrier).arrive_and_drop();
}
bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
    return __hipc::phased(barrier).test(token);
}
bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
    return __hipc::phased(barrier).test_parity(parity);
}
void __pipeline_arrive_on(__mbarrier_t* barrier) { __hipc::phased(barrier).entrust_copies(); }

namespace cuda {

template <thread_scope scope, class Completion = __hipc::NoCompletion> class barrier {
    __hipc::PhasedBarrier& checked() const {
        if constexpr (scope != thread_scope_block && scope != thread_scope_thread) {
            __hipc_unsupported("a cuda::barrier that is wider than a block");
        } else if constexpr (!__is_same(Completion, __hipc::NoCompletion)) {
            __hipc_unsupported("a cuda::barrier with a completion function");
        }
        return const_cast<__hipc::PhasedBarrier&>(state);
    }

public:
    using arrival_token = uint64_t;

    barrier() = default;
    barrier(ptrdiff_t count, Completion = Completion()) { checked().init(count); }
    barrier(const barrier&) = delete;
    barrier& operator=(const barrier&) = delete;

    static constexpr ptrdiff_t max() { return __mbarrier_maximum_count(); }
    arrival_token arrive(ptrdiff_t count = 1) {
        if (count > 1) checked().arrive_early(count - 1);
        return checked().arrive();
    }
    void wait(arrival_token&& token) const { checked().wait(token); }
    void wait_parity(bool parity) const { checked().wait_parity(parity); }
    void arrive_and_wait() { checked().wait(checked().arrive()); }
    void arrive_and_drop() { checked().arrive_and_drop(); }

    __hipc::PhasedBarrier state;
};

template <thread_scope scope, class Completion>
void init(barrier<scope, Completion>* place, ptrdiff_t count, Completion completion = Completion()) {
    new (place) barrier<scope, Completion>(count, completion);
}

namespace device {
uint64_t* barrier_native_handle(barrier<thread_scope_block>& barrier) { return &barrier.state.word; }
}

}  // namespace cuda
