// The scalar part of `cuda::ptx`. Each function is its instruction, which hipc translates for the other targets.
#pragma once

namespace cuda {
namespace [[hipc::unsupported("this part of cuda::ptx")]] ptx {

#define PTX_FIND(name, opcode, T, constraint)                     \
    unsigned name(T value) {                                      \
        unsigned place;                                           \
        asm(opcode " %0, %1;" : "=r"(place) : constraint(value)); \
        return place;                                             \
    }
#define PTX_FINDS(type, T, constraint)                                                                            \
    PTX_FIND(bfind, "bfind." type, T, constraint) PTX_FIND(bfind_shiftamt, "bfind.shiftamt." type, T, constraint)
PTX_FINDS("u32", uint32_t, "r")
PTX_FINDS("s32", int32_t, "r")
PTX_FINDS("u64", uint64_t, "l")
PTX_FINDS("s64", int64_t, "l")

#define PTX_MASK(mode)                                                               \
    unsigned bmsk_##mode(unsigned start, unsigned width) {                           \
        unsigned mask;                                                               \
        asm("bmsk." #mode ".b32 %0, %1, %2;" : "=r"(mask) : "r"(start), "r"(width)); \
        return mask;                                                                 \
    }
PTX_MASK(clamp)
PTX_MASK(wrap)

#define PTX_PERMUTE(name, mode)                                                                         \
    template <class T> unsigned name(T low, T high, unsigned selector) {                                \
        unsigned a = __builtin_bit_cast(unsigned, low), b = __builtin_bit_cast(unsigned, high), result; \
        asm("prmt.b32" mode " %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(selector));         \
        return result;                                                                                  \
    }
PTX_PERMUTE(prmt, "")
PTX_PERMUTE(prmt_f4e, ".f4e")
PTX_PERMUTE(prmt_b4e, ".b4e")
PTX_PERMUTE(prmt_rc8, ".rc8")
PTX_PERMUTE(prmt_ecl, ".ecl")
PTX_PERMUTE(prmt_ecr, ".ecr")
PTX_PERMUTE(prmt_rc16, ".rc16")

// A count of the width or more shifts every bit out. Only the three signed types of fixed width keep their sign.
template <class T> T shl(T value, unsigned count) {
    using Bits = __hipc::ptx::Bits<T>;
    return __builtin_bit_cast(T, Bits(__hipc::ptx::shift_left(__builtin_bit_cast(Bits, value), count)));
}
template <class T> T shr(T value, unsigned count) {
    using Bits = std::conditional_t<__hipc::is_one_of<T, int16_t, int32_t, int64_t>, T, __hipc::ptx::Bits<T>>;
    return __builtin_bit_cast(T, Bits(__hipc::ptx::shift_right(__builtin_bit_cast(Bits, value), count)));
}

#define PTX_SHUFFLE(mode)                                                                                           \
    template <class T> T shfl_sync_##mode(T value, bool& in_range, unsigned lane, unsigned limits, unsigned mask) { \
        unsigned word = __builtin_bit_cast(unsigned, value), result, flag;                                          \
        asm volatile("{ .reg .pred p; shfl.sync." #mode ".b32 %0|p, %2, %3, %4, %5; selp.u32 %1, 1, 0, p; }"        \
                     : "=r"(result), "=r"(flag) : "r"(word), "r"(lane), "r"(limits), "r"(mask));                    \
        in_range = flag;                                                                                            \
        return __builtin_bit_cast(T, result);                                                                       \
    }                                                                                                               \
    template <class T> T shfl_sync_##mode(T value, unsigned lane, unsigned limits, unsigned mask) {                 \
        bool in_range;                                                                                              \
        return shfl_sync_##mode(value, in_range, lane, limits, mask);                                               \
    }
PTX_SHUFFLE(idx)
PTX_SHUFFLE(up)
PTX_SHUFFLE(down)
PTX_SHUFFLE(bfly)

#define PTX_REGISTER(name, spelling, T, constraint)                                          \
    T get_sreg_##name() {                                                                    \
        T value;                                                                             \
        asm volatile("mov.u" constraint##_WIDTH " %0, %%" spelling ";" : constraint(value)); \
        return value;                                                                        \
    }
#define PTX_WORD "=r"
#define PTX_WORD_WIDTH "32"
#define PTX_LONG "=l"
#define PTX_LONG_WIDTH "64"
#define PTX_WORD_REGISTER(name) PTX_REGISTER(name, #name, uint32_t, PTX_WORD)
#define PTX_LONG_REGISTER(name) PTX_REGISTER(name, #name, uint64_t, PTX_LONG)
#define PTX_AXES(name, variable)                          \
    uint32_t get_sreg_##name##_x() { return variable.x; } \
    uint32_t get_sreg_##name##_y() { return variable.y; } \
    uint32_t get_sreg_##name##_z() { return variable.z; }
PTX_AXES(tid, threadIdx)
PTX_AXES(ntid, blockDim)
PTX_AXES(ctaid, blockIdx)
PTX_AXES(nctaid, gridDim)
PTX_WORD_REGISTER(laneid)
PTX_WORD_REGISTER(warpid)
PTX_WORD_REGISTER(lanemask_eq)
PTX_WORD_REGISTER(lanemask_le)
PTX_WORD_REGISTER(lanemask_lt)
PTX_WORD_REGISTER(lanemask_ge)
PTX_WORD_REGISTER(lanemask_gt)
PTX_WORD_REGISTER(clock)
PTX_LONG_REGISTER(clock64)

// Only NVIDIA has these.
PTX_WORD_REGISTER(smid)
PTX_WORD_REGISTER(nsmid)
PTX_WORD_REGISTER(nwarpid)
PTX_LONG_REGISTER(globaltimer)

void trap() { __hipc_trap(); }

}  // namespace ptx
}  // namespace cuda
