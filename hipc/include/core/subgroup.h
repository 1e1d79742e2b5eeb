// Warp operations with one spelling for every target and warp size. docs/subgroups.md is the reference.
//
// Each ranges over the lanes that reach the call. A `width` cuts the warp into tiles that work apart.
#pragma once

namespace hipc {
namespace subgroup {

constexpr int size() { return __hipc_warp_size; }
int lane_id() { return __hipc_lane_id(); }

unsigned long long lane_mask_eq() { return __lanemask_eq(); }
unsigned long long lane_mask_lt() { return __hipc::lower_lanes(); }
unsigned long long lane_mask_le() { return __lanemask_le(); }
unsigned long long lane_mask_gt() { return __hipc::higher_lanes(); }
unsigned long long lane_mask_ge() { return __lanemask_ge(); }

void barrier() { __hipc_warp_barrier(__hipc::reaching_lanes()); }

unsigned long long ballot(bool predicate) { return __hipc_ballot(__hipc::reaching_lanes(), predicate); }
bool any(bool predicate) { return __hipc_any(__hipc::reaching_lanes(), predicate); }
bool all(bool predicate) { return __hipc_all(__hipc::reaching_lanes(), predicate); }
bool elect() { return !(ballot(true) & __hipc::lower_lanes()); }

template <class T> T broadcast(T value, int lane) {
    return __hipc::shuffle<__hipc::Shuffle::uniform>(__hipc::reaching_lanes(), value, lane);
}
template <class T> T broadcast_first(T value) { return subgroup::broadcast(value, __hipc::lowest_lane(ballot(true))); }
template <class T> bool all_equal(T value) { return all(value == subgroup::broadcast_first(value)); }

// The dialects disagree about an operand that is too large. Here it always gives the caller's own value.
#define SUBGROUP_SHUFFLE(name, kind, Operand, operand, checked)                                         \
    template <int width = __hipc_warp_size, class T> T name(T value, Operand operand) {                 \
        __hipc::check_tile_width<width>();                                                              \
        return __hipc::shuffle<__hipc::Shuffle::kind>(__hipc::reaching_lanes(), value, checked, width); \
    }

SUBGROUP_SHUFFLE(shuffle, index, int, lane, lane)
SUBGROUP_SHUFFLE(shuffle_up, up, unsigned, delta, delta < width ? delta : 0)
SUBGROUP_SHUFFLE(shuffle_down, down, unsigned, delta, delta < width ? delta : 0)
SUBGROUP_SHUFFLE(shuffle_xor, butterfly, unsigned, mask, mask < width ? mask : 0)

template <int width = __hipc_warp_size, class T, class Op> T reduce(T value, Op op) {
    if constexpr (__is_same(T, bool) && __is_same(Op, __hipc::BitOr)) {
        return __hipc::any_in_tile<width>(value);
    } else if constexpr (__is_same(T, bool) && __is_same(Op, __hipc::BitAnd)) {
        return !__hipc::any_in_tile<width>(!value);
    } else {
        return __hipc::fold<false, width>(__hipc::reaching_lanes(), value, op).total;
    }
}

template <int width = __hipc_warp_size, class T, class Op> T inclusive_scan(T value, Op op) {
    return __hipc::fold<true, width>(__hipc::reaching_lanes(), value, op).inclusive;
}

template <int width = __hipc_warp_size, class T, class Op>
T exclusive_scan(T value, std::type_identity_t<T> initial, Op op) {
    __hipc::Folded<T> folded = __hipc::fold<true, width>(__hipc::reaching_lanes(), value, op);
    folded.prepend(initial, op);
    return folded.exclusive;
}

#define SUBGROUP_FOLDS(name, Op, identity)                                              \
    template <int width = __hipc_warp_size, class T> T reduce_##name(T value) {         \
        return subgroup::reduce<width>(value, __hipc::Op());                            \
    }                                                                                   \
    template <int width = __hipc_warp_size, class T> T inclusive_scan_##name(T value) { \
        return subgroup::inclusive_scan<width>(value, __hipc::Op());                    \
    }                                                                                   \
    template <int width = __hipc_warp_size, class T> T exclusive_scan_##name(T value) { \
        return subgroup::exclusive_scan<width>(value, identity, __hipc::Op());          \
    }

SUBGROUP_FOLDS(add, Add, T())
SUBGROUP_FOLDS(mul, Multiply, T(1))
SUBGROUP_FOLDS(min, Least, __hipc::extreme_value<T>(true))
SUBGROUP_FOLDS(max, Greatest, __hipc::extreme_value<T>(false))
SUBGROUP_FOLDS(and, BitAnd, T(-1))
SUBGROUP_FOLDS(or, BitOr, T())
SUBGROUP_FOLDS(xor, BitXor, T())

}  // namespace subgroup
}  // namespace hipc

namespace __hipc {

template <int width> bool any_in_tile(bool predicate) {
    check_tile_width<width>();
    if constexpr (width == __hipc_warp_size) return __hipc_any(reaching_lanes(), predicate);
    else return __hipc_ballot(reaching_lanes(), predicate) & tile_lanes(width);
}

template <class T> T extreme_value(bool highest) {
    if constexpr (std::is_integral_v<T>) return highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
    else return T(highest ? __builtin_inff() : -__builtin_inff());
}

}  // namespace __hipc

// SPIR-V's own names, on every target. Sema checks that the scope is Subgroup (3).
#define SUBGROUP_SPIRV_SHUFFLE(name, function)                             \
    template <class T> T name(unsigned scope, T value, unsigned operand) { \
        return hipc::subgroup::function(value, operand);                   \
    }

SUBGROUP_SPIRV_SHUFFLE(__spirv_GroupNonUniformShuffle, shuffle)
SUBGROUP_SPIRV_SHUFFLE(__spirv_GroupNonUniformShuffleUp, shuffle_up)
SUBGROUP_SPIRV_SHUFFLE(__spirv_GroupNonUniformShuffleDown, shuffle_down)
SUBGROUP_SPIRV_SHUFFLE(__spirv_GroupNonUniformShuffleXor, shuffle_xor)

__hipc::ext_vector<unsigned, 4> __builtin_spirv_subgroup_ballot(bool predicate) {
    unsigned long long lanes = hipc::subgroup::ballot(predicate);
    return {unsigned(lanes), unsigned(lanes >> 32), 0, 0};
}
