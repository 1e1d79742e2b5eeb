// The one reduction and scan, behind `__reduce_*_sync`, hipc::subgroup, cooperative groups and CUB.
//
// A fold combines the lanes' values in lane order, so its operator must be associative but need not commute. Runs of
// 1, 2, 4... lanes merge with their neighbours, and every lane of a run keeps the run's total. AMD hardware does that
// without its LDS unit only if no lane is missing, so there a tile with holes is read one lane at a time.
#pragma once

namespace __hipc {

// CUB's operators are these, and take operands of different types.
#define MIXED_OPERANDS                                                          \
    template <class A, class B> auto operator()(A left, B right) const {        \
        using Common = std::common_type_t<A, B>;                                \
        return (*this)(Common(left), Common(right));                            \
    }

struct Add {
    template <class T> T operator()(T left, T right) const { return left + right; }
    MIXED_OPERANDS
};
struct Multiply { template <class T> T operator()(T left, T right) const { return left * right; } };
struct BitAnd { template <class T> T operator()(T left, T right) const { return left & right; } };
struct BitOr { template <class T> T operator()(T left, T right) const { return left | right; } };
struct BitXor { template <class T> T operator()(T left, T right) const { return left ^ right; } };

template <class T> constexpr bool is_real = __is_same(T, float) || __is_same(T, double) || __is_same(T, _Float16);

struct Least {
    template <class T> T operator()(T left, T right) const {
        if constexpr (is_real<T>) return __hipc_minimum(left, right);
        else return right < left ? right : left;
    }
    MIXED_OPERANDS
};

struct Greatest {
    template <class T> T operator()(T left, T right) const {
        if constexpr (is_real<T>) return __hipc_maximum(left, right);
        else return left < right ? right : left;
    }
    MIXED_OPERANDS
};

// One of the operators above, which first converts its operands to T.
template <class Op, class T> struct Typed {
    T operator()(T left, T right) const { return Op()(left, right); }
};

// What a fold leaves in a lane. A reduction fills in only the total.
template <class T> struct Folded {
    T total;
    T inclusive;  // the lanes up to and including this one
    T exclusive;  // the lanes before this one, unless it is the `first`
    bool first;

    // Accounts for values that come before all those scanned so far.
    template <class Op> void prepend(T earlier, Op op) {
        inclusive = op(earlier, inclusive);
        if (first) exclusive = earlier;
        else exclusive = op(earlier, exclusive);
        first = false;
    }
};

template <int width> void check_tile_width() {
    static_assert(0 < width && width <= __hipc_warp_size && !(width & (width - 1)),
                  "the width of a tile must be a power of two, and at most the warp's size");
}

// Merges the caller's run of `step` lanes with the neighbouring run, whose total is `other`.
template <bool scan, class T, class Op> void merge_runs(Folded<T>& folded, T other, int step, Op op) {
    T lower = folded.total, upper = folded.total;
    if (__hipc_lane_id() & step) {
        lower = other;
        if constexpr (scan) folded.prepend(other, op);
    } else {
        upper = other;
    }
    folded.total = op(lower, upper);  // LLVM drops the choice of sides when the operator commutes
}

// Folds each aligned run of `span` lanes, none of which is missing.
template <bool scan, int span, class T, class Op> void fold_whole_runs(Folded<T>& folded, lanes_t mask, Op op) {
#pragma unroll
    for (int step = 1; step < span; step *= 2) {
        // Any lane of the neighbouring run will do. DPP on gfx9 can mirror eight lanes, but not swap their halves.
        merge_runs<scan>(folded, shuffle<Shuffle::butterfly>(mask, folded.total, step == 4 ? 7 : step), step, op);
    }
}

// Folds the `present` lanes of each aligned run of `span` lanes. On NVIDIA this is the rare case, and stays a loop.
template <bool scan, int span, class T, class Op> void fold_sparse_runs(Folded<T>& folded, lanes_t present, Op op) {
    int lane = __hipc_lane_id();
#pragma unroll(__hipc_nvidia ? 1 : span)
    for (int step = 1; step < span; step *= 2) {
        int start = (lane ^ step) & -step;
        lanes_t neighbours = present >> start & ((lanes_t(1) << step) - 1);
        T other = shuffle<Shuffle::index>(present, folded.total, neighbours ? start + lowest_lane(neighbours) : lane);
        if (neighbours) merge_runs<scan>(folded, other, step, op);
    }
}

// One copy serves all of a kernel's reductions. A class, as an operand or as an operator, would be passed on a stack.
template <int span, class Op, class T> __noinline__ T reduce_sparse_runs(lanes_t present, T value) {
    Folded<T> folded = {value, value, value, true};
    fold_sparse_runs<false, span>(folded, present, Op());
    return folded.total;
}

using wave_t = unsigned_of_size<__hipc_wave_size / 8>;

wave_t amdgcn_ballot(bool predicate) asm("llvm.amdgcn.ballot");
unsigned amdgcn_count_below_high(unsigned mask, unsigned addend) asm("llvm.amdgcn.mbcnt.hi");
unsigned amdgcn_count_below_low(unsigned mask, unsigned addend) asm("llvm.amdgcn.mbcnt.lo");

// On AMD, joins folded runs one after another. `heads` has the first lane of each, and `own` is the caller's. A read
// serves the whole wave, so `visited` holds the heads of every group that is folding.
template <bool scan, class T, class Op>
void join_runs(Folded<T>& folded, wave_t heads, wave_t visited, int own, Op op) {
    T total = folded.total, earlier = folded.total;
    int first = __hipc_trailing_zeros(heads);
    for (; visited; visited &= visited - 1) {
        int head = __hipc_trailing_zeros(visited);
        T run = shuffle<Shuffle::wave>(all_lanes, folded.total, head);
        if (head == own) earlier = total;
        if (head == first) total = run;
        else if (heads >> head & 1) total = op(total, run);
    }
    folded.total = total;
    if constexpr (scan) {
        if (own != first) folded.prepend(earlier, op);
    }
}

// Folds a tile of `width` lanes, all of which are present.
template <bool scan, int width, class T, class Op> void fold_tile(Folded<T>& folded, Op op) {
    if constexpr (__hipc_amd && width == 64) {
        // DPP reaches across a row of 16 lanes. The totals of the four rows are read into scalar registers.
        constexpr lanes_t rows = 0x0001000100010001;
        fold_whole_runs<scan, 16>(folded, all_lanes, op);
        join_runs<scan>(folded, rows, rows, __hipc_lane_id() & -16, op);
    } else {
        fold_whole_runs<scan, width>(folded, tile_lanes(width), op);
    }
}

int nvvm_reduce_add(int value, unsigned mask) asm("llvm.nvvm.redux.sync.add");
int nvvm_reduce_and(int value, unsigned mask) asm("llvm.nvvm.redux.sync.and");
int nvvm_reduce_or(int value, unsigned mask) asm("llvm.nvvm.redux.sync.or");
int nvvm_reduce_xor(int value, unsigned mask) asm("llvm.nvvm.redux.sync.xor");
int nvvm_reduce_min(int value, unsigned mask) asm("llvm.nvvm.redux.sync.min");
int nvvm_reduce_max(int value, unsigned mask) asm("llvm.nvvm.redux.sync.max");
int nvvm_reduce_umin(int value, unsigned mask) asm("llvm.nvvm.redux.sync.umin");
int nvvm_reduce_umax(int value, unsigned mask) asm("llvm.nvvm.redux.sync.umax");

// Reduces with NVIDIA's single instruction, if there is one for this operator.
template <class T, class Op> bool reduce_in_hardware(T& value, unsigned mask, Op) {
    constexpr bool is_signed = __is_same(T, int);
#define IS(Kind) (__is_same(Op, Kind) || __is_same(Op, Typed<Kind, T>))
    if constexpr (IS(Add)) value = nvvm_reduce_add(value, mask);
    else if constexpr (IS(BitAnd)) value = nvvm_reduce_and(value, mask);
    else if constexpr (IS(BitOr)) value = nvvm_reduce_or(value, mask);
    else if constexpr (IS(BitXor)) value = nvvm_reduce_xor(value, mask);
    else if constexpr (IS(Least)) value = is_signed ? nvvm_reduce_min(value, mask) : nvvm_reduce_umin(value, mask);
    else if constexpr (IS(Greatest)) value = is_signed ? nvvm_reduce_max(value, mask) : nvvm_reduce_umax(value, mask);
    else return false;
#undef IS
    return true;
}

// Folds the lanes of `mask` that are present in the caller's tile. With `whole`, the caller knows that all of them are.
template <bool scan, int width = __hipc_warp_size, bool whole = false, class T, class Op>
Folded<T> fold(lanes_t mask, T value, Op op) {
    check_tile_width<width>();
    Folded<T> folded = {value, value, value, true};
    lanes_t tile = tile_lanes(width);
    if constexpr (__hipc_nvidia && __hipc_generation >= 80 && !scan && (__is_same(T, int) || __is_same(T, unsigned))) {
        if (reduce_in_hardware(folded.total, mask & tile, op)) return folded;
    }
    if constexpr (whole) {
        fold_tile<scan, width>(folded, op);
    } else if constexpr (__hipc_cpu || __hipc_spirv) {
        fold_sparse_runs<scan, width>(folded, present_lanes(mask) & tile, op);  // a butterfly is no cheaper here
    } else if (lanes_t present = present_lanes(mask) & tile; present == tile) {
        fold_tile<scan, width>(folded, op);
    } else if constexpr (__hipc_amd) {
        int own = __hipc_lane_id();
        if constexpr (__hipc_wave_size == 64) own = amdgcn_count_below_high(~0u, amdgcn_count_below_low(~0u, 0));
        join_runs<scan>(folded, wave_t(present) << (own & -__hipc_warp_size), amdgcn_ballot(true), own, op);
    } else if constexpr (!scan && !__is_class(T) && __is_empty(Op) && __is_trivially_constructible(Op)) {
        folded.total = reduce_sparse_runs<width, Op>(present, value);
    } else {
        fold_sparse_runs<scan, width>(folded, present, op);
    }
    return folded;
}

// Room in shared memory for values whose constructors must not run there.
template <class T, int count> struct Slots {
    alignas(T) unsigned char bytes[count * sizeof(T)];
    T* data() { return reinterpret_cast<T*>(bytes); }
};

// Extends a warp's fold to a group of `count` warps, each of which has stored its total. `own` is the caller's.
template <bool scan, class T, class Op> void join_warps(Folded<T>& folded, const T* totals, int count, int own, Op op) {
    T total = totals[0], earlier = total;
    for (int warp = 1; warp < count; ++warp) {
        if (warp == own) earlier = total;
        total = op(total, totals[warp]);
    }
    folded.total = total;
    if constexpr (scan) {
        if (own) folded.prepend(earlier, op);
    }
}

}  // namespace __hipc

#define WARP_REDUCTION(T, name, Op) \
    T name(__hipc::mask_t mask, T value) { return __hipc::fold<false>(mask, value, __hipc::Op()).total; }
#define WARP_REDUCTIONS(name, Op) WARP_REDUCTION(int, name, Op) WARP_REDUCTION(unsigned, name, Op)

WARP_REDUCTIONS(__reduce_add_sync, Add)
WARP_REDUCTIONS(__reduce_min_sync, Least)
WARP_REDUCTIONS(__reduce_max_sync, Greatest)
WARP_REDUCTION(unsigned, __reduce_and_sync, BitAnd)
WARP_REDUCTION(unsigned, __reduce_or_sync, BitOr)
WARP_REDUCTION(unsigned, __reduce_xor_sync, BitXor)

// HIP has these for more types.
#ifdef __HIP__
#define WIDE_WARP_REDUCTIONS(name, Op) WARP_REDUCTION(long long, name, Op) WARP_REDUCTION(unsigned long long, name, Op)
#define BITWISE_WARP_REDUCTIONS(name, Op) WIDE_WARP_REDUCTIONS(name, Op) WARP_REDUCTION(int, name, Op)
#define REAL_WARP_REDUCTIONS(name, Op) \
    WIDE_WARP_REDUCTIONS(name, Op) WARP_REDUCTION(float, name, Op) WARP_REDUCTION(double, name, Op)

REAL_WARP_REDUCTIONS(__reduce_add_sync, Add)
REAL_WARP_REDUCTIONS(__reduce_min_sync, Least)
REAL_WARP_REDUCTIONS(__reduce_max_sync, Greatest)
BITWISE_WARP_REDUCTIONS(__reduce_and_sync, BitAnd)
BITWISE_WARP_REDUCTIONS(__reduce_or_sync, BitOr)
BITWISE_WARP_REDUCTIONS(__reduce_xor_sync, BitXor)
#endif
