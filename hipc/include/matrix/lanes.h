// How the lanes of a warp see each other's registers in a matrix operation. docs/matrices.md describes the operations.
//
// On a GPU each read is a shuffle. On the CPU each shuffle would cut the kernel into one more region, so there a lane
// publishes all its registers at once, and a read is a plain load.
#pragma once

namespace __hipc::matrix {

template <class T, int count> struct Registers { T at[count]; };

// The registers of every lane. The whole warp must make one together, and under the checker it is a fault if it does
// not. With `orders_memory`, making one is also a warp barrier. `Word` has 32 or 64 bits.
template <class Word, int count, bool orders_memory = false, bool = __hipc_cpu> struct Lanes {
    Registers<Word, count> own;

    Lanes(Registers<Word, count> registers) : own(registers) {
        if constexpr (orders_memory) __hipc_warp_barrier(reaching_lanes());
    }
    // All lanes must give the same index.
    Word read(int lane, int index) const {
        if constexpr (__hipc_amd && __hipc_warp_size == 32)
            return amd::pull((amd::wave_lane() & 32) + lane, own.at[index]);
        else
            return shuffle<Shuffle::index>(reaching_lanes(), own.at[index], lane);
    }
};

template <class Word, int count, bool orders_memory> struct Lanes<Word, count, orders_memory, true> {
    uint64_t table;

    Lanes(Registers<Word, count> registers)
        : table(__hipc_publish(reaching_lanes(), &registers, sizeof registers, orders_memory)) {}
    Word read(int lane, int index) const { return __hipc_published(table, lane * count + index, Word()); }
};

// A warp is converged at a matrix load or store, so its lanes' earlier accesses come first and their later ones after.
void converge() {
    if constexpr (__hipc_cpu) Lanes<unsigned, 1, true>(Registers<unsigned, 1>{});
    else __hipc_warp_barrier(reaching_lanes());
}

template <class First, class Second> struct Both {
    First first;
    Second second;
};
template <class Word, int m, int n> Registers<Word, m + n> joined(Registers<Word, m> first, Registers<Word, n> second) {
    return __builtin_bit_cast(Registers<Word, m + n>, (Both<Registers<Word, m>, Registers<Word, n>>{first, second}));
}

// NVIDIA's layouts deal a matrix to eight quads of lanes: a quad holds a row, and its four members share the columns.
int quad() { return __hipc_lane_id() >> 2; }
int member() { return __hipc_lane_id() & 3; }

}  // namespace __hipc::matrix
