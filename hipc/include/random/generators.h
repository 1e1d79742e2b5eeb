// XORWOW, Philox and the distributions, which cuRAND and hipRAND share. Host code shares this text too.
#pragma once
#include "xorwow_jumps.h"

namespace __hipc::random {

using Count = unsigned long long;

// ---- Marsaglia's XORWOW: five words that shift, and a counter that is added to the last.

constexpr unsigned xorwow_increment = 362437;
constexpr int xorwow_subsequence_bits = 67;

inline void shift(unsigned (&v)[5]) {
    unsigned t = v[0] ^ v[0] >> 2;
    v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
    v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

// Shifts `count * 2^power` times. A state far ahead is the sum of those of the next 160 that a polynomial picks.
inline void jump(unsigned (&v)[5], Count count, int power) {
    for (; count; count /= 2, power++) {
        if (count % 2 == 0) continue;
        unsigned sum[5] = {};
        for (unsigned coefficients : xorwow_jumps[power]) {
            for (int bit = 0; bit < 32; bit++) {
                unsigned mask = -(coefficients >> bit & 1);
                for (int i = 0; i < 5; i++) sum[i] ^= v[i] & mask;
                shift(v);
            }
        }
        for (int i = 0; i < 5; i++) v[i] = sum[i];
    }
}

template <class State> struct Xorwow {
    static void seed(State* state, Count seed) {
        unsigned low, high;
        State::__vendor::scramble(seed, low, high);
        state->d = 6615241 + low + high;
        state->v[0] = 123456789 + low;
        state->v[1] = 362436069 ^ low;
        state->v[2] = 521288629 + high;
        state->v[3] = 88675123 ^ high;
        state->v[4] = 5783321 + low;
    }
    static void skip(State* state, Count subsequences, Count steps) {
        jump(state->v, subsequences, xorwow_subsequence_bits);  // a whole number of the counter's periods
        jump(state->v, steps, 0);
        state->d += xorwow_increment * unsigned(steps);
    }
    static unsigned next(State* state) {
        shift(state->v);
        state->d += xorwow_increment;
        return state->v[4] + state->d;
    }
    static uint4 next4(State* state) { return uint4{next(state), next(state), next(state), next(state)}; }
};

// ---- Philox 4x32-10, of Salmon and others: a cipher of a 128-bit counter, whose upper half is the subsequence.

inline uint4 philox(uint4 block, uint2 key) {
    for (int round = 0; round < 10; round++) {
        Count first = Count(block.x) * 0xD2511F53u, second = Count(block.z) * 0xCD9E8D57u;
        block = make_uint4(unsigned(second >> 32) ^ block.y ^ key.x, unsigned(second),
                           unsigned(first >> 32) ^ block.w ^ key.y, unsigned(first));
        key.x += 0x9E3779B9u, key.y += 0xBB67AE85u;
    }
    return block;
}

// `output` is the cipher of `ctr`, and `STATE` counts its words that have been used.
template <class State> struct Philox {
    static void seed(State* state, Count seed) {
        state->ctr = make_uint4(0, 0, 0, 0);
        state->key = make_uint2(unsigned(seed), unsigned(seed >> 32));
        state->STATE = 0;
    }
    static void skip(State* state, Count subsequences, Count steps) {
        unsigned used = state->STATE + steps % 4;
        Count blocks = steps / 4 + used / 4;
        Count low = (Count(state->ctr.y) << 32 | state->ctr.x) + blocks;
        Count high = (Count(state->ctr.w) << 32 | state->ctr.z) + subsequences;
        if (low < blocks) high++;
        state->ctr = make_uint4(unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32));
        state->output = philox(state->ctr, state->key);
        state->STATE = used % 4;
    }
    static unsigned next(State* state) {
        uint4 words = state->output;
        unsigned used = state->STATE;
        if (used == 3) skip(state, 0, 1);
        else state->STATE++;
        return used == 0 ? words.x : used == 1 ? words.y : used == 2 ? words.z : words.w;
    }
    static uint4 next4(State* state) {
        uint4 before = state->output;
        skip(state, 0, 4);
        uint4 after = state->output;
        switch (state->STATE) {
            case 1: return make_uint4(before.y, before.z, before.w, after.x);
            case 2: return make_uint4(before.z, before.w, after.x, after.y);
            case 3: return make_uint4(before.w, after.x, after.y, after.z);
            default: return before;
        }
    }
};

// ---- Distributions

inline Count mixed_53_bits(unsigned low, unsigned high) { return low ^ Count(high) << 21; }

// An integer's place in (0, 1]. cuRAND takes the middle of each interval, and hipRAND its top.
template <class Vendor> float unit_float(unsigned bits) { return bits * 0x1p-32f + Vendor::offset * 0x1p-32f; }
template <class Vendor> double unit_double(Count bits) { return bits * 0x1p-53 + Vendor::offset * 0x1p-53; }

// The Box-Muller transform, which makes two normal values at a time.
template <class Vendor> float2 normal_pair(unsigned first, unsigned second) {
    float radius = sqrtf(-2 * logf(unit_float<Vendor>(first))), sine, cosine;
    sincospif(2 * unit_float<Vendor>(second), &sine, &cosine);
    return make_float2(radius * sine, radius * cosine);
}
template <class Vendor> double2 normal_pair(uint4 words) {
    double radius = sqrt(-2 * log(unit_double<Vendor>(mixed_53_bits(words.x, words.y)))), sine, cosine;
    sincospi(2 * unit_double<Vendor>(mixed_53_bits(words.z, words.w)), &sine, &cosine);
    return make_double2(radius * sine, radius * cosine);
}

// What a state's spare value is: the second of a pair.
enum Spare { no_spare, spare_normal, spare_log_normal };

template <class State> struct Draws : State::__generator {
    using Vendor = typename State::__vendor;
    using State::__generator::next;
    using State::__generator::next4;

    static void start(State* state, Count seed, Count subsequence, Count offset) {
        Draws::seed(state, seed);
        Draws::skip(state, subsequence, offset);
        state->boxmuller_flag = state->boxmuller_flag_double = no_spare;
        state->boxmuller_extra = 0, state->boxmuller_extra_double = 0;
    }

    static float uniform(State* state) { return unit_float<Vendor>(next(state)); }
    static float4 uniform4(State* state) {
        uint4 words = next4(state);
        return make_float4(unit_float<Vendor>(words.x), unit_float<Vendor>(words.y), unit_float<Vendor>(words.z),
                           unit_float<Vendor>(words.w));
    }
    static double uniform_double(State* state) {
        unsigned low = next(state);
        if (State::__has_short_doubles) return (low + 1.0) * 0x1p-32;
        return unit_double<Vendor>(Vendor::join(low, next(state)));
    }
    static double2 uniform2_double(State* state) {
        uint4 words = next4(state);
        return make_double2(unit_double<Vendor>(Vendor::join(words.x, words.y)),
                            unit_double<Vendor>(Vendor::join(words.z, words.w)));
    }

    static float2 normal2(State* state) {
        unsigned first = next(state);
        return normal_pair<Vendor>(first, next(state));
    }
    static double2 normal2_double(State* state) { return normal_pair<Vendor>(next4(state)); }

    template <class T> static T log_normal_of(T normal, T mean, T deviation) { return exp(mean + deviation * normal); }
    template <class Pair, class T> static Pair log_normal_pair(Pair pair, T mean, T deviation) {
        return Pair{log_normal_of(pair.x, mean, deviation), log_normal_of(pair.y, mean, deviation)};
    }

    // One value of a pair. The other waits in the state for the next draw of the same kind.
    template <class T, class Draw> static T one_of_pair(int& flag, T& spare, Spare kind, Draw draw) {
        if (flag == kind) return flag = no_spare, spare;
        auto pair = draw();
        flag = kind, spare = pair.y;
        return pair.x;
    }
    template <class Four, class Draw> static Four two_pairs(Draw draw) {
        auto first = draw(), second = draw();
        return Four{first.x, first.y, second.x, second.y};
    }

#define RANDOM_NORMALS(T, suffix)                                                                           \
    static T normal##suffix(State* state) {                                                                 \
        return one_of_pair(state->boxmuller_flag##suffix, state->boxmuller_extra##suffix, spare_normal,     \
                           [=] { return normal2##suffix(state); });                                         \
    }                                                                                                       \
    static T##4 normal4##suffix(State* state) {                                                             \
        return two_pairs<T##4>([=] { return normal2##suffix(state); });                                     \
    }                                                                                                       \
    static T##2 log_normal2##suffix(State* state, T mean, T deviation) {                                    \
        return log_normal_pair(normal2##suffix(state), mean, deviation);                                    \
    }                                                                                                       \
    static T log_normal##suffix(State* state, T mean, T deviation) {                                        \
        if (!Vendor::spares_log_normals) return log_normal_of(normal##suffix(state), mean, deviation);      \
        return one_of_pair(state->boxmuller_flag##suffix, state->boxmuller_extra##suffix, spare_log_normal, \
                           [=] { return log_normal2##suffix(state, mean, deviation); });                    \
    }                                                                                                       \
    static T##4 log_normal4##suffix(State* state, T mean, T deviation) {                                    \
        return two_pairs<T##4>([=] { return log_normal2##suffix(state, mean, deviation); });                \
    }
    RANDOM_NORMALS(float, )
    RANDOM_NORMALS(double, _double)
#undef RANDOM_NORMALS

    static double4 uniform4_double(State* state) {
        return two_pairs<double4>([=] { return uniform2_double(state); });
    }
};

// ---- Where the vendors differ

struct Nvidia {
    static constexpr float offset = 0.5f;
    static constexpr bool spares_log_normals = true;
    static Count join(unsigned low, unsigned high) { return mixed_53_bits(low, high); }
    static void scramble(Count seed, unsigned& low, unsigned& high) {
        low = (unsigned(seed) ^ 0xaad26b49u) * 1099087573u;
        high = (unsigned(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
    }
};

struct Amd {
    static constexpr float offset = 1;
    static constexpr bool spares_log_normals = false;
    static Count join(unsigned low, unsigned high) { return Count(high >> 11) << 32 | low; }
    static void scramble(Count seed, unsigned& low, unsigned& high) {
        low = (unsigned(seed) ^ 0x2c7f967fu) * 1228688033u;
        high = (unsigned(seed >> 32) ^ 0xa03697cbu) * 2073658381u;
    }
};

}  // namespace __hipc::random
