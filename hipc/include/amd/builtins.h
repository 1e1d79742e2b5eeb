// AMD's own functions, which code generators and tuned HIP call: `__ockl_*`, `__builtin_amdgcn_*`, and HIP's wrappers.
// They work on every target. Where these names speak of a wavefront, they mean the warp.
#pragma once

#define ON_AXIS(primitive, beyond) \
    (axis == 0 ? primitive(0) : axis == 1 ? primitive(1) : axis == 2 ? primitive(2) : beyond)

extern "C" {
size_t __ockl_get_local_id(unsigned axis) { return ON_AXIS(__hipc_thread_index, 0); }
size_t __ockl_get_group_id(unsigned axis) { return ON_AXIS(__hipc_block_index, 0); }
size_t __ockl_get_local_size(unsigned axis) { return ON_AXIS(__hipc_block_size, 1); }
size_t __ockl_get_num_groups(unsigned axis) { return ON_AXIS(__hipc_grid_size, 1); }
size_t __ockl_get_global_size(unsigned axis) { return __ockl_get_num_groups(axis) * __ockl_get_local_size(axis); }
size_t __ockl_get_global_id(unsigned axis) {
    return __ockl_get_group_id(axis) * __ockl_get_local_size(axis) + __ockl_get_local_id(axis);
}
size_t __ockl_get_local_linear_id() { return __hipc::rank_in_block(); }
unsigned __ockl_lane_u32() { return __hipc_lane_id(); }
}

// As in HSA, the size of the grid counts threads.
#define AMDGCN_AXIS(name, axis)                                                                 \
    unsigned __builtin_amdgcn_workitem_id_##name() { return __hipc_thread_index(axis); }        \
    unsigned __builtin_amdgcn_workgroup_id_##name() { return __hipc_block_index(axis); }        \
    unsigned short __builtin_amdgcn_workgroup_size_##name() { return __hipc_block_size(axis); } \
    unsigned __builtin_amdgcn_grid_size_##name() { return __hipc_grid_size(axis) * __hipc_block_size(axis); }

AMDGCN_AXIS(x, 0)
AMDGCN_AXIS(y, 1)
AMDGCN_AXIS(z, 2)

namespace __hipc {

void amdgcn_block_barrier() asm("llvm.amdgcn.s.barrier");

// From "singlethread", "wavefront", "workgroup", "agent", or "" for the system.
Scope scope_named(const char* name) {
    return *name == 's' || *name == 'w' ? block_scope : *name == 'a' ? device_scope : system_scope;
}

}  // namespace __hipc

// The fence covers every address space, whichever are named.
void __builtin_amdgcn_fence(int order, const char* scope, const char* = nullptr, const char* = nullptr) {
    __hipc::ordered_fence(order, __hipc::scope_named(scope));
}

// On AMD this one orders no memory: its callers put their own fences around it.
void __builtin_amdgcn_s_barrier() {
    if constexpr (__hipc_amd) __hipc::amdgcn_block_barrier();
    else __hipc_block_barrier();
}

void __builtin_amdgcn_wave_barrier() { __hipc_warp_barrier(__hipc::reaching_lanes()); }
void __builtin_amdgcn_s_sleep(int periods) { __hipc_sleep(32 * periods); }  // a period is 64 cycles
constexpr unsigned __builtin_amdgcn_wavefrontsize() { return __hipc_warp_size; }

int __builtin_amdgcn_readlane(int value, int lane) { return hipc::subgroup::broadcast(value, lane); }
int __builtin_amdgcn_readfirstlane(int value) { return hipc::subgroup::broadcast_first(value); }
int __builtin_amdgcn_ds_bpermute(int byte, int value) { return hipc::subgroup::shuffle(value, byte >> 2); }

unsigned __builtin_amdgcn_ballot_w32(bool predicate) { return hipc::subgroup::ballot(predicate); }
uint64_t __builtin_amdgcn_ballot_w64(bool predicate) { return hipc::subgroup::ballot(predicate); }
unsigned long long __ballot64(int predicate) { return hipc::subgroup::ballot(predicate); }
unsigned __hip_ds_bpermute(int byte, unsigned value) { return hipc::subgroup::shuffle(value, byte >> 2); }
float __hip_ds_bpermutef(int byte, float value) { return hipc::subgroup::shuffle(value, byte >> 2); }

// Advice on the order of instructions and the priority of waves, which changes no result.
void __builtin_amdgcn_sched_barrier(int kinds) {}
void __builtin_amdgcn_sched_group_barrier(int kinds, int count, int group) {}
void __builtin_amdgcn_s_setprio(short priority) {}
void __builtin_amdgcn_iglp_opt(int strategy) {}
void __builtin_amdgcn_s_nop(short cycles) {}

void __builtin_amdgcn_s_waitcnt(int counts) { __hipc::amd::wait_for_memory(); }
uint64_t __builtin_amdgcn_s_memtime() { return clock64(); }
uint64_t __builtin_amdgcn_s_memrealtime() { return wall_clock64(); }
uint64_t __builtin_amdgcn_read_exec() { return __hipc_active_mask(); }

float __builtin_amdgcn_global_atomic_fadd_f32(float* address, float value) { return unsafeAtomicAdd(address, value); }
double __builtin_amdgcn_global_atomic_fadd_f64(double* address, double value) {
    return unsafeAtomicAdd(address, value);
}

// If there is a NaN among them, it is the least of the others.
float __builtin_amdgcn_fmed3f(float a, float b, float c) {
    bool has_nan = a != a || b != b || c != c;
    return has_nan ? __hipc_minimum(__hipc_minimum(a, b), c) : __hipc::amd::median(a, b, c);
}

__hipc::ext_vector<__fp16, 2> __builtin_amdgcn_cvt_pkrtz(float low, float high) {
    return __hipc::amd::as<__hipc::ext_vector<__fp16, 2>>(__half2(__float2half_rz(low), __float2half_rz(high)));
}

// The count of a mask's bits below the caller's lane, for the mask's low word and its high one.
unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned addend) {
    return addend + __hipc_population_count(mask & unsigned(__hipc::lower_lanes()));
}
unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned addend) {
    return addend + __hipc_population_count(mask & unsigned(uint64_t(__hipc::lower_lanes()) >> 32));
}

unsigned __mbcnt_lo(unsigned mask, unsigned addend) { return __builtin_amdgcn_mbcnt_lo(mask, addend); }
unsigned __mbcnt_hi(unsigned mask, unsigned addend) { return __builtin_amdgcn_mbcnt_hi(mask, addend); }

// Each byte of the selector picks a byte (0 to 7), the sign of a 16-bit half (8 to 11), zeros (12) or ones.
unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selector) {
    if constexpr (__hipc_amd) {
        return __hipc::amdgcn_permute(high, low, selector);
    } else {
        uint64_t bytes = uint64_t(high) << 32 | low;
        return __hipc::packed_map<unsigned char>(selector, 0, [bytes](int choice, int) -> unsigned {
            if (choice < 8) return bytes >> 8 * choice;
            return choice < 12 ? -(bytes >> (16 * (choice - 8) + 15) & 1) : -(choice > 12);
        });
    }
}

// A field's start and length are taken modulo the width.
#define AMDGCN_FIELDS(T, width)                                                                            \
    T __bitextract_u##width(T word, unsigned start, unsigned length) {                                     \
        return word >> start % width & (((T)1 << length % width) - 1);                                     \
    }                                                                                                      \
    T __bitinsert_u##width(T word, T field, unsigned start, unsigned length) {                             \
        return word ^ ((word ^ field << start % width) & (((T)1 << length % width) - 1) << start % width); \
    }

AMDGCN_FIELDS(uint32_t, 32)
AMDGCN_FIELDS(unsigned long long, 64)
unsigned __builtin_amdgcn_ubfe(unsigned word, unsigned start, unsigned length) {
    return __bitextract_u32(word, start, length);
}
unsigned __builtin_amdgcn_sbfe(int word, unsigned start, unsigned length) {
    return __hipc::ptx::keep_low(word >> start % 32, length % 32);
}
unsigned __builtin_amdgcn_alignbit(unsigned high, unsigned low, unsigned count) {
    return __hipc_funnel_right(high, low, count);
}
unsigned __lastbit_u32_u64(uint64_t bits) { return __ffsll(bits) - 1; }

// Dot products of bytes. With `clamp`, the sum saturates.
int __builtin_amdgcn_sudot4(bool a_signed, int a, bool b_signed, int b, int addend, bool clamp) {
    using namespace __hipc;
    if (a_signed && b_signed && !clamp) return __dp4a(a, b, addend);
    int dot = a_signed ? (b_signed ? __dp4a(a, b, 0) : packed_dot<int8_t, uint8_t>(a, b))
                       : (b_signed ? packed_dot<uint8_t, int8_t>(a, b) : __dp4a(unsigned(a), unsigned(b), 0u));
    return clamp ? ptx::clamped<int>(int64_t(dot) + addend) : unsigned(dot) + addend;
}
int __builtin_amdgcn_sdot4(int a, int b, int addend, bool clamp) {
    return __builtin_amdgcn_sudot4(true, a, true, b, addend, clamp);
}
unsigned __builtin_amdgcn_udot4(unsigned a, unsigned b, unsigned addend, bool clamp) {
    unsigned sum = __dp4a(a, b, addend);
    return clamp && sum < addend ? ~0u : sum;
}
int amd_mixed_dot(char4 a, char4 b, int addend, bool clamp) {
    return __builtin_amdgcn_sdot4(__builtin_bit_cast(int, a), __builtin_bit_cast(int, b), addend, clamp);
}
unsigned amd_mixed_dot(uchar4 a, uchar4 b, unsigned addend, bool clamp) {
    return __builtin_amdgcn_udot4(__builtin_bit_cast(unsigned, a), __builtin_bit_cast(unsigned, b), addend, clamp);
}

// Dot products of a word's 16-bit or 4-bit fields, which have the signedness of T.
namespace __hipc {
template <int width, class T> T field_dot(T a, T b, T addend, bool clamp) {
    int64_t sum = addend;
#pragma unroll
    for (int above = 0; above < 32; above += width) {
        T left = T(unsigned(a) << above) >> (32 - width), right = T(unsigned(b) << above) >> (32 - width);
        sum += int64_t(left) * right;
    }
    return clamp ? ptx::clamped<T>(sum) : T(sum);
}
}
int amd_mixed_dot(short2 a, short2 b, int addend, bool clamp) {
    return __hipc::field_dot<16>(__builtin_bit_cast(int, a), __builtin_bit_cast(int, b), addend, clamp);
}
unsigned amd_mixed_dot(ushort2 a, ushort2 b, unsigned addend, bool clamp) {
    return __hipc::field_dot<16>(__builtin_bit_cast(unsigned, a), __builtin_bit_cast(unsigned, b), addend, clamp);
}
int amd_mixed_dot(int a, int b, int addend, bool clamp) { return __hipc::field_dot<4>(a, b, addend, clamp); }
unsigned amd_mixed_dot(unsigned a, unsigned b, unsigned addend, bool clamp) {
    return __hipc::field_dot<4>(a, b, addend, clamp);
}

// Dot products of pairs of halves, in any type that holds one. With `clamp`, the sum lies in [0, 1].
template <class Pair> float __builtin_amdgcn_fdot2(Pair a, Pair b, float addend, bool clamp) {
    __half2 left = __builtin_bit_cast(__half2, a), right = __builtin_bit_cast(__half2, b);
    float sum = __hipc_fma(float(left.x), float(right.x), __hipc_fma(float(left.y), float(right.y), addend));
    return clamp ? __saturatef(sum) : sum;
}
float amd_mixed_dot(__half2 a, __half2 b, float addend, bool clamp) {
    return __builtin_amdgcn_fdot2(a, b, addend, clamp);
}
