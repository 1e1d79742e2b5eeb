// AMD's DPP, swizzle and permlane built-ins. Each is its own instruction where the GPU has it and it means the same for
// a warp as for the wave. Anywhere else it is a shuffle.
//
// An instruction's controls must be constants, so sema turns a call such as `__builtin_amdgcn_ds_swizzle(v, 0x41F)`
// into `__hipc::amd::ds_swizzle<0x41F>(v)`. A row is 16 lanes, and a bank is the same 4 lanes of each row.
#pragma once

namespace __hipc::amd {

int native_dpp(int old, int value, int control, int rows, int banks, bool zeros) asm("llvm.amdgcn.update.dpp.i32");
int native_dpp8(int value, int selectors) asm("llvm.amdgcn.mov.dpp8.i32");
int native_swizzle(int value, int pattern) asm("llvm.amdgcn.ds.swizzle");
int native_push(int byte, int value) asm("llvm.amdgcn.ds.permute");
int native_permlane16(int old, int value, int low, int high, bool any, bool zeros) asm("llvm.amdgcn.permlane16.i32");
int native_permlanex16(int old, int value, int low, int high, bool any, bool zeros) asm("llvm.amdgcn.permlanex16.i32");
int native_permlane64(int value) asm("llvm.amdgcn.permlane64.i32");

constexpr bool is_rdna = __hipc_amd && __hipc_generation >= 10, is_whole_wave = __hipc_wave_size == __hipc_warp_size;
constexpr int nowhere = -1;

// The value of the lane `source`, or `otherwise` if that is `nowhere` or is not executing.
int read_or(int value, int source, int otherwise) {
    lanes_t executing = present_lanes(reaching_lanes());
    bool exists = source != nowhere && (executing >> source & 1);
    int found = shuffle<Shuffle::index>(reaching_lanes(), value, exists ? source : __hipc_lane_id());
    return exists ? found : otherwise;
}

// Applies `move(old, value)` to each word of a number.
template <class T, class Move> auto by_words(T old, T value, Move move) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "only a number of up to 64 bits can move between lanes");
    using Bits = unsigned_of_size<sizeof(T)>;
    uint64_t before = __builtin_bit_cast(Bits, old), bits = __builtin_bit_cast(Bits, value);
    uint64_t moved = unsigned(move(before, bits));
    if constexpr (sizeof(T) == 8) moved |= uint64_t(move(before >> 32, bits >> 32)) << 32;
    return __builtin_bit_cast(T, Bits(moved));
}

constexpr int in_quad(int lane, int selectors) { return (lane & ~3) | (selectors >> lane % 4 * 2 & 3); }

// ---- DPP

constexpr int no_such_control = -2;

// The lane that a value of `dpp_ctrl` makes `lane` read.
constexpr int dpp_source(int control, int lane) {
    constexpr int last = __hipc_warp_size - 1;
    int row = lane & ~15, column = lane & 15, kind = control & ~15, count = control & 15;
    if (0 <= control && control <= 0xFF) return in_quad(lane, control);
    if (kind == 0x100 && count) return column + count < 16 ? lane + count : nowhere;  // row_shl
    if (kind == 0x110 && count) return column >= count ? lane - count : nowhere;      // row_shr
    if (kind == 0x120 && count) return row | ((column - count) & 15);                 // row_ror
    if (control == 0x130) return lane < last ? lane + 1 : nowhere;                    // wave_shl
    if (control == 0x134) return (lane + 1) & last;                                   // wave_rol
    if (control == 0x138) return lane > 0 ? lane - 1 : nowhere;                       // wave_shr
    if (control == 0x13C) return (lane - 1) & last;                                   // wave_ror
    if (control == 0x140) return lane ^ 15;                                           // row_mirror
    if (control == 0x141) return lane ^ 7;                                            // row_half_mirror
    if (control == 0x142) return row > 0 ? row - 1 : nowhere;                         // row_bcast:15
    if (control == 0x143) return lane >= 32 ? 31 : nowhere;                           // row_bcast:31
    if (kind == 0x150) return row | count;                                            // row_share
    if (kind == 0x160) return lane ^ count;                                           // row_xmask
    return no_such_control;
}

constexpr bool has_dpp(int control, int rows) {
    bool crosses_rows = (control & ~15) == 0x130 || control == 0x142 || control == 0x143;
    if (is_rdna) return !crosses_rows;
    return __hipc_amd && control < 0x150 && (is_whole_wave || (!crosses_rows && rows == 15));
}

// A lane outside the masks keeps `old`. So does one with nothing to read, unless `zeros` gives it 0.
template <int control, int rows, int banks, int zeros, class T> T update_dpp(std::type_identity_t<T> old, T value) {
    static_assert(dpp_source(control, 0) != no_such_control, "this is not a DPP control");
    static_assert(unsigned(rows | banks) < 16, "a DPP mask has four bits");
    return by_words(old, value, [](int old, int value) {
        if constexpr (has_dpp(control, rows)) {
            return native_dpp(old, value, control, rows, banks, zeros != 0);
        } else {
            int lane = __hipc_lane_id(), moved = read_or(value, dpp_source(control, lane), zeros ? 0 : old);
            return (rows >> lane / 16 & banks >> lane / 4 % 4 & 1) ? moved : old;
        }
    });
}
template <int control, int rows, int banks, int zeros, class T> T mov_dpp(T value) {
    return update_dpp<control, rows, banks, zeros>(T(), value);
}

template <int selectors, class T> T mov_dpp8(T value) {
    static_assert(unsigned(selectors) < 1 << 24, "DPP8 takes eight selectors of three bits");
    return by_words(value, value, [](int, int value) {
        int lane = __hipc_lane_id();
        if constexpr (is_rdna) return native_dpp8(value, selectors);
        else return read_or(value, (lane & ~7) | (selectors >> lane % 8 * 3 & 7), 0);
    });
}

// ---- Swizzles, which stay within 32 lanes

template <int pattern> int ds_swizzle(int value) {
    static_assert(unsigned(pattern) <= 0xFFFF, "a swizzle's pattern has 16 bits");
    constexpr int kept = (pattern & 31) | 32, middle = pattern >> 5 & 31;
    int lane = __hipc_lane_id();
    if constexpr (__hipc_amd) {
        return native_swizzle(value, pattern);
    } else if constexpr (pattern < 0x8000) {
        return read_or(value, ((lane & kept) | middle) ^ pattern >> 10, 0);
    } else if constexpr (pattern < 0xC000) {
        return read_or(value, in_quad(lane, pattern), 0);
    } else if constexpr (pattern < 0xE000) {
        int rotated = pattern & 0x400 ? lane - middle : lane + middle;
        return read_or(value, (lane & kept) | (rotated & ~kept & 31), 0);
    } else {
        __hipc_unsupported("the FFT patterns of ds_swizzle on this target");
    }
}
template <int pattern> unsigned ds_swizzle_unsigned(unsigned value) { return ds_swizzle<pattern>(value); }
template <int pattern> float ds_swizzle_float(float value) {
    return __builtin_bit_cast(float, ds_swizzle<pattern>(__builtin_bit_cast(int, value)));
}

// ---- Permutations of rows

// Each lane reads the column that its nibble of `high` and `low` names, in its own row or the one beside it. With
// `any`, the hardware reads a lane that is not executing too; elsewhere that value is unspecified.
template <bool crosses, bool any, bool zeros> unsigned permute_row(int old, int value, unsigned low, unsigned high) {
    if constexpr (is_rdna && crosses) {
        return native_permlanex16(old, value, low, high, any, zeros);
    } else if constexpr (is_rdna) {
        return native_permlane16(old, value, low, high, any, zeros);
    } else {
        int lane = __hipc_lane_id(), row = crosses ? (lane & ~15) ^ 16 : lane & ~15;
        int source = row | ((lane & 8 ? high : low) >> lane % 8 * 4 & 15);
        if constexpr (any) return shuffle<Shuffle::index>(reaching_lanes(), value, source);
        else return read_or(value, source, zeros ? 0 : old);
    }
}
template <int any, int zeros> unsigned permlane16(unsigned old, unsigned value, unsigned low, unsigned high) {
    return permute_row<false, any != 0, zeros != 0>(old, value, low, high);
}
template <int any, int zeros> unsigned permlanex16(unsigned old, unsigned value, unsigned low, unsigned high) {
    return permute_row<true, any != 0, zeros != 0>(old, value, low, high);
}

}  // namespace __hipc::amd

// Swaps the halves of a warp of 64 lanes, and does nothing on 32.
unsigned __builtin_amdgcn_permlane64(unsigned value) {
    using namespace __hipc;
    if constexpr (__hipc_warp_size == 32) return value;
    else if constexpr (amd::is_rdna) return amd::native_permlane64(value);
    else return shuffle<Shuffle::index>(reaching_lanes(), value, __hipc_lane_id() ^ 32);
}

int __builtin_amdgcn_writelane(int value, int lane, int old) {
    return __hipc_lane_id() == lane % __hipc_warp_size ? value : old;
}

// Each lane sends its value to the lane at `byte / 4`. The highest sender wins, and a lane with none gets 0.
int __builtin_amdgcn_ds_permute(int byte, int value) {
    using namespace __hipc;
    if constexpr (__hipc_amd && amd::is_whole_wave && (__hipc_warp_size == 32 || __hipc_generation != 11)) {
        return amd::native_push(byte, value);
    } else {
        lanes_t senders = present_lanes(reaching_lanes());
#pragma unroll
        for (int bit = 1; bit < __hipc_warp_size; bit *= 2) {
            lanes_t with_bit = __hipc_ballot(reaching_lanes(), byte >> 2 & bit);
            senders &= __hipc_lane_id() & bit ? with_bit : ~with_bit;
        }
        return amd::read_or(value, __hipc_warp_size - 1 - int(__hipc_leading_zeros(senders)), 0);
    }
}
unsigned __hip_ds_permute(int byte, unsigned value) { return __builtin_amdgcn_ds_permute(byte, value); }
float __hip_ds_permutef(int byte, float value) {
    return __builtin_bit_cast(float, __builtin_amdgcn_ds_permute(byte, __builtin_bit_cast(int, value)));
}

template <int control, int rows, int banks, bool zeros> int __hip_move_dpp_N(int value) {
    return __hipc::amd::mov_dpp<control, rows, banks, zeros>(value);
}
template <int pattern> unsigned __hip_ds_swizzle_N(unsigned value) { return __hipc::amd::ds_swizzle<pattern>(value); }
template <int pattern> float __hip_ds_swizzlef_N(float value) { return __hipc::amd::ds_swizzle_float<pattern>(value); }
