// The bare votes, which range over the lanes that reach them.
#include "lanes.h"

KERNEL(ballot) {
    out[0] = __ballot(v & 1);
    out[1] = __ballot(lane == 3);
    out[2] = __ballot(1);
    out[3] = __ballot(0);
    out[4] = __activemask();
}

KERNEL(any_and_all) {
    out[0] = __any(v % 61 == 0);
    out[1] = __any(rank == warpSize - 1);
    out[2] = __any(0);
    out[3] = __all(lane >= 0);
    out[4] = __all(rank != warpSize - 1);
    out[5] = __all(v & 1);
}

KERNEL(predicates_are_ints) {
    out[0] = __ballot(v & 256);
    out[1] = __ballot(v & 1 ? 0.5f : 1.5f);
    out[2] = __any(256 * lane);
    out[3] = __all(-2 - lane);
}

KERNEL(early_return) {
    if (v % 3 == 0) return;
    out[0] = __ballot(v & 4);
    out[1] = __all(v % 3);
    out[2] = __activemask();
}

KERNEL(both_arms) {
    if (v & 1) {
        out[0] = __ballot(v & 2);
        out[1] = __all(v & 1);
    } else {
        out[0] = __ballot(v & 2);
        out[1] = __any(v & 1);
    }
    out[2] = __ballot(v & 2);
}

KERNEL(divergent_loop) {
    int round = 0;
    mask_t last = 0;
    for (; round <= v % 4; ++round) out[round] = last = __ballot(high >> round & 1);
    out[4] = last;
    out[5] = __ballot(1);
}

// A lane leaves in the middle of a round, and keeps the ballot of that round.
KERNEL(loop_with_break) {
    mask_t seen;
    for (int round = 0;; ++round) {
        seen = __ballot(1);
        if (round == v % 4) break;
    }
    out[0] = seen;
}

__device__ __noinline__ mask_t ballot_in_a_call(int predicate) { return __ballot(predicate); }

KERNEL(through_a_call) {
    if (v & 1) out[0] = ballot_in_a_call(v & 2);
    else out[0] = ballot_in_a_call(v & 2);
}

// Serves one lane in each round, until the ballot is empty.
KERNEL(drain) {
    bool waiting = v & 1;
    int round = 0;
    for (mask_t rest; (rest = __ballot(waiting)); ++round) {
        if (lane == __ffsll((u64)rest) - 1) {
            out[1] = round;
            waiting = false;
        }
    }
    out[0] = round;
}
