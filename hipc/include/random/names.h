// The device API of cuRAND and hipRAND. The states have the vendors' layouts.
#pragma once
#include "generators.h"

#define RANDOM_TRAITS(State, Vendor, Generator, has_short_doubles) \
    using __vendor = __hipc::random::Vendor;                       \
    using __generator = __hipc::random::Generator<State>;          \
    static constexpr bool __has_short_doubles = has_short_doubles;
#define RANDOM_SPARES                          \
    int boxmuller_flag, boxmuller_flag_double; \
    float boxmuller_extra;                     \
    double boxmuller_extra_double;
#define RANDOM_PHILOX_STATE(State, Vendor, has_short_doubles)   \
    typedef struct State {                                      \
        RANDOM_TRAITS(State, Vendor, Philox, has_short_doubles) \
        uint4 ctr, output;                                      \
        uint2 key;                                              \
        unsigned STATE;                                         \
        RANDOM_SPARES                                           \
    } State##_t;
#define RANDOM_AMD_XORWOW_STATE(State)           \
    typedef struct State {                       \
        RANDOM_TRAITS(State, Amd, Xorwow, false) \
        unsigned d;                              \
        RANDOM_SPARES                            \
        unsigned v[5];                           \
    } State##_t;

struct curandStateXORWOW {
    RANDOM_TRAITS(curandStateXORWOW, Nvidia, Xorwow, false)
    unsigned d, v[5];
    RANDOM_SPARES
};
typedef curandStateXORWOW curandStateXORWOW_t, curandState, curandState_t;
RANDOM_PHILOX_STATE(curandStatePhilox4_32_10, Nvidia, true)  // a single double of its has only 32 random bits
RANDOM_AMD_XORWOW_STATE(hiprandState)
RANDOM_AMD_XORWOW_STATE(hiprandStateXORWOW)
RANDOM_PHILOX_STATE(hiprandStatePhilox4_32_10, Amd, false)

#define RANDOM_FUNCTION template <class State, class = typename State::__generator>
#define RANDOM_DRAWS __hipc::random::Draws<State>
#define RANDOM_DRAW(Result, prefix, name)                                                      \
    RANDOM_FUNCTION Result prefix##_##name(State* state) { return RANDOM_DRAWS::name(state); }
#define RANDOM_LOG_NORMAL(Result, prefix, name, T)                              \
    RANDOM_FUNCTION Result prefix##_##name(State* state, T mean, T deviation) { \
        return RANDOM_DRAWS::name(state, mean, deviation);                      \
    }
#define RANDOM_NORMALS_OF(count, prefix)                                         \
    RANDOM_DRAW(float##count, prefix, normal##count)                             \
    RANDOM_DRAW(double##count, prefix, normal##count##_double)                   \
    RANDOM_LOG_NORMAL(float##count, prefix, log_normal##count, float)            \
    RANDOM_LOG_NORMAL(double##count, prefix, log_normal##count##_double, double)
#define RANDOM_API(prefix)                                                                      \
    RANDOM_FUNCTION void prefix##_init(unsigned long long seed, unsigned long long subsequence, \
                                       unsigned long long offset, State* state) {               \
        RANDOM_DRAWS::start(state, seed, subsequence, offset);                                  \
    }                                                                                           \
    RANDOM_FUNCTION unsigned prefix(State* state) { return RANDOM_DRAWS::next(state); }         \
    RANDOM_FUNCTION uint4 prefix##4(State* state) { return RANDOM_DRAWS::next4(state); }        \
    RANDOM_DRAW(float, prefix, uniform)                                                         \
    RANDOM_DRAW(float4, prefix, uniform4)                                                       \
    RANDOM_DRAW(double, prefix, uniform_double)                                                 \
    RANDOM_DRAW(double2, prefix, uniform2_double)                                               \
    RANDOM_DRAW(double4, prefix, uniform4_double)                                               \
    RANDOM_NORMALS_OF(, prefix)                                                                 \
    RANDOM_NORMALS_OF(2, prefix)                                                                \
    RANDOM_NORMALS_OF(4, prefix)
RANDOM_API(curand)
RANDOM_API(hiprand)

RANDOM_FUNCTION void skipahead(unsigned long long steps, State* state) { RANDOM_DRAWS::skip(state, 0, steps); }
RANDOM_FUNCTION void skipahead_sequence(unsigned long long count, State* state) { RANDOM_DRAWS::skip(state, count, 0); }
RANDOM_FUNCTION void skipahead_subsequence(unsigned long long count, State* state) { skipahead_sequence(count, state); }
