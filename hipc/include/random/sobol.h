// cuRAND's Sobol sequences, from direction vectors that the caller supplies. Host code shares this text too.
#pragma once
#include "generators.h"

namespace __hipc::random {

// `x` is the point numbered `i`: the sum of the scramble `c` and the vectors that the Gray code of `i` picks.
template <class Word> struct Sobol {
    static constexpr int bits = 8 * sizeof(Word);
    Word i, x, c, direction_vectors[bits];

    void start(const Word* vectors, Word scramble, Word offset) {
        for (int bit = 0; bit < bits; bit++) direction_vectors[bit] = vectors[bit];
        c = scramble;
        move_to(offset);
    }
    void move_to(Word number) {
        i = number, x = c;
        Word code = i ^ i >> 1;
        for (int bit = 0; bit < bits; bit++)
            if (code >> bit & 1) x ^= direction_vectors[bit];
    }
    // The next Gray code differs at the lowest zero of `i`.
    Word next() {
        Word point = x;
        x ^= direction_vectors[i == Word(-1) ? bits - 1 : __builtin_ctzll(Word(~i))];
        i++;
        return point;
    }

    unsigned next32() { return next() >> (bits - 32); }
    float uniform() { return unit_float<Nvidia>(next32()); }
    double uniform_double() { return bits == 32 ? (next() + 1.0) * 0x1p-32 : unit_double<Nvidia>(next() >> 11); }

    // The quantile of the middle of an interval. One in the upper half is mirrored, so that it keeps its digits.
    template <class T> static T quantile(Count interval, int digits) {
        Count mirrored = (Count(1) << digits) - 1 - interval;
        T scale = T(1) / T(Count(1) << digits);
        if (interval <= mirrored) return T(normcdfinv((T(interval) + T(0.5)) * scale));
        return -T(normcdfinv((T(mirrored) + T(0.5)) * scale));
    }
    float normal() { return quantile<float>(next32(), 32); }
    double normal_double() { return bits == 32 ? quantile<double>(next(), 32) : quantile<double>(next() >> 11, 53); }
};

}  // namespace __hipc::random

#define SOBOL_STATES(bits, Word)                                                                                     \
    typedef Word curandDirectionVectors##bits##_t[bits];                                                             \
    typedef struct curandStateSobol##bits : __hipc::random::Sobol<Word> {} curandStateSobol##bits##_t;               \
    typedef struct curandStateScrambledSobol##bits : __hipc::random::Sobol<Word> {}                                  \
        curandStateScrambledSobol##bits##_t;                                                                         \
    inline void curand_init(const Word* vectors, Word offset, curandStateSobol##bits* state) {                       \
        state->start(vectors, 0, offset);                                                                            \
    }                                                                                                                \
    inline void curand_init(const Word* vectors, Word scramble, Word offset, curandStateScrambledSobol##bits* state) { \
        state->start(vectors, scramble, offset);                                                                     \
    }
SOBOL_STATES(32, unsigned)
SOBOL_STATES(64, unsigned long long)

#define SOBOL_STATE __hipc::random::Sobol<Word>* state
template <class Word> void skipahead(unsigned long long steps, SOBOL_STATE) { state->move_to(state->i + steps); }
template <class Word> Word curand(SOBOL_STATE) { return state->next(); }
template <class Word> float curand_uniform(SOBOL_STATE) { return state->uniform(); }
template <class Word> double curand_uniform_double(SOBOL_STATE) { return state->uniform_double(); }
template <class Word> float curand_normal(SOBOL_STATE) { return state->normal(); }
template <class Word> double curand_normal_double(SOBOL_STATE) { return state->normal_double(); }
template <class Word> float curand_log_normal(SOBOL_STATE, float mean, float deviation) {
    return expf(mean + deviation * state->normal());
}
template <class Word> double curand_log_normal_double(SOBOL_STATE, double mean, double deviation) {
    return exp(mean + deviation * state->normal_double());
}
