// Cooperative groups: the block, its tiles, coalesced groups and the grid's ranks. docs/subgroups.md lists them.
#pragma once

namespace __hipc {

// A set of a warp's lanes, which may have holes, or else the whole block. It is what a `thread_group` holds.
struct Team {
    lanes_t lanes;
    bool whole_block;
};

unsigned threads_in_block() { return __hipc_block_size(0) * __hipc_block_size(1) * __hipc_block_size(2); }

// A tile of several warps. No hardware barrier fits part of a block, so it counts arrivals in shared memory.
template <unsigned size> struct WideTile {
    static constexpr unsigned warps = size / __hipc_warp_size;

    static unsigned* arrivals() {
        if constexpr (__hipc_spirv) __hipc_unsupported("tiles wider than a warp on SPIR-V");
        __shared__ unsigned counters[1024 / size];
        return &counters[rank_in_block() / size];
    }

    template <class Parent> static void start(const Parent& parent) {
        parent.sync();  // an earlier tile of this size may still be counting
        if (rank_in_block() % size == 0) __hipc_atomic_store(arrivals(), 0u, block_scope, relaxed);
        parent.sync();
    }

    // The count only grows: each barrier ends at the next multiple of the number of warps.
    static void sync() {
        unsigned ticket = 0;
        __hipc_warp_barrier(all_lanes);
        if (__hipc_lane_id() == 0) ticket = __hipc_atomic_add(arrivals(), 1u, block_scope, acq_rel);
        unsigned goal = (__hipc_broadcast(all_lanes, ticket, 0) | (warps - 1)) + 1;
        while (int(__hipc_atomic_load(arrivals(), block_scope, acquire) - goal) < 0) __hipc_sleep(20);
        __hipc_warp_barrier(all_lanes);
    }

    // One value for each of the tile's warps.
    template <class T> static T* slots() {
        __shared__ Slots<T, 1024 / __hipc_warp_size> storage;
        return storage.data() + rank_in_block() / size * warps;
    }

    template <class T> static T shuffle(T value, unsigned source) {
        if (rank_in_block() % size == source % size) *slots<T>() = value;
        sync();
        T result = *slots<T>();
        sync();
        return result;
    }

    template <bool scan, class T, class Op> static Folded<T> fold(T value, Op op) {
        Folded<T> folded = __hipc::fold<scan>(all_lanes, value, op);
        int own = rank_in_block() % size / __hipc_warp_size;
        if (__hipc_lane_id() == 0) slots<T>()[own] = folded.total;
        sync();
        join_warps<scan>(folded, slots<T>(), warps, own, op);
        sync();
        return folded;
    }
};

// Zero unless the launch keeps every block resident. On NVIDIA, it is the address of the driver's memory for the grid.
uint64_t cooperative_launch() {
    if constexpr (__hipc_nvidia) {
        unsigned high, low;
        asm("mov.u32 %0, %%envreg1;" : "=r"(high));
        asm("mov.u32 %0, %%envreg2;" : "=r"(low));
        return uint64_t(high) << 32 | low;
    } else if constexpr (__hipc_spirv) {
        return 0;
    } else {
        return __hipc_cooperative_launch();
    }
}

// For one thread of each block. Only NVIDIA runs two cooperative launches at once, so a variable serves elsewhere.
void wait_for_blocks(unsigned blocks, bool is_first) {
    uint64_t launch = cooperative_launch();
    if (!launch) __hipc_assert_fail("a grid's sync needs a cooperative launch", "cooperative_groups.h", 0, "sync");
    if constexpr (__hipc_nvidia || __hipc_amd) {
        // The arrivals add up to 2^31, so the last one flips the top bit and leaves the others ready for the next time.
        static unsigned own_word;
        unsigned* word = __hipc_nvidia ? reinterpret_cast<unsigned*>(launch) + 1 : &own_word;
        unsigned before = __hipc_atomic_add(word, is_first ? 0x80000000u - (blocks - 1) : 1u, device_scope, acq_rel);
        while (int(__hipc_atomic_load(word, device_scope, acquire) ^ before) >= 0) __hipc_sleep(20);
    } else {
        // A module outlives a fault on the CPU, so each launch starts to count above all earlier ones.
        // Waiting on `count` would order a block after those at the next barrier, and hide races from the checker.
        static uint64_t count, passed;
        uint64_t start = launch << 36;
        __hipc_atomic_max(&count, start, device_scope, relaxed);
        uint64_t arrivals = __hipc_atomic_add(&count, uint64_t(1), device_scope, acq_rel) - start;
        uint64_t goal = start + (arrivals / blocks + 1) * blocks;
        if (start + arrivals + 1 == goal) __hipc_atomic_store(&passed, goal, device_scope, release);
        while (__hipc_atomic_load(&passed, device_scope, acquire) < goal) __hipc_sleep(20);
    }
}

}  // namespace __hipc

namespace cooperative_groups {

class thread_group {
public:
    explicit thread_group(__hipc::Team team) : team(team) {}

    unsigned thread_rank() const {
        return team.whole_block ? __hipc::rank_in_block() : __hipc_population_count(team.lanes & __hipc::lower_lanes());
    }
    unsigned num_threads() const {
        return team.whole_block ? __hipc::threads_in_block() : __hipc_population_count(team.lanes);
    }
    unsigned size() const { return num_threads(); }
    void sync() const {
        if (team.whole_block) __hipc_block_barrier();
        else __hipc_warp_barrier(team.lanes);
    }

    __hipc::Team team;
};

class thread_block : public thread_group {
public:
    thread_block() : thread_group(__hipc::Team{__hipc::all_lanes, true}) {}

    static void sync() { __hipc_block_barrier(); }
    static unsigned thread_rank() { return __hipc::rank_in_block(); }
    static unsigned num_threads() { return __hipc::threads_in_block(); }
    static unsigned size() { return __hipc::threads_in_block(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

// CUDA before sm_80 asks for this as scratch space for wide tiles. Here they bring their own.
template <unsigned threads = 1024> struct block_tile_memory {};

thread_block this_thread_block() { return thread_block(); }
template <unsigned threads> thread_block this_thread_block(block_tile_memory<threads>&) { return thread_block(); }

// Votes and matches within a warp. The class's `to_ranks` renumbers a set of lanes by their ranks in the group.
#define GROUP_VOTES                                                                                            \
    __hipc::mask_t ballot(int predicate) const { return to_ranks(__hipc_ballot(team.lanes, predicate != 0)); } \
    template <class T> __hipc::mask_t match_any(T value) const {                                               \
        return to_ranks(__match_any_sync(team.lanes, value));                                                  \
    }                                                                                                          \
    template <class T> __hipc::mask_t match_all(T value, int& predicate) const {                               \
        return to_ranks(__match_all_sync(team.lanes, value, &predicate));                                      \
    }                                                                                                          \
    unsigned meta_group_rank() const { return meta_rank; }                                                     \
    unsigned meta_group_size() const { return meta_size; }

class coalesced_group : public thread_group {
public:
    explicit coalesced_group(__hipc::lanes_t lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
        : thread_group(__hipc::Team{lanes, false}), meta_rank(meta_rank), meta_size(meta_size) {}

    GROUP_VOTES
    int any(int predicate) const { return __hipc_any(team.lanes, predicate != 0); }
    int all(int predicate) const { return __hipc_all(team.lanes, predicate != 0); }

    template <class T> T shfl(T value, unsigned rank) const {
        int lane = rank ? __hipc::nth_set_bit(team.lanes, rank) : __hipc::lowest_lane(team.lanes);
        return __hipc::shuffle<__hipc::Shuffle::index>(team.lanes, value, lane);
    }
    template <class T> T shfl_up(T value, unsigned delta) const {
        return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
    }
    template <class T> T shfl_down(T value, unsigned delta) const {
        return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
    }

    template <bool scan, class T, class Op> __hipc::Folded<T> fold(T value, Op op) const {
        return __hipc::fold<scan>(team.lanes, value, op);
    }

private:
    __hipc::lanes_t to_ranks(__hipc::lanes_t lanes) const {
        __hipc::lanes_t ranks = 0, rank = 1;
        for (__hipc::lanes_t rest = team.lanes; rest; rest &= rest - 1, rank <<= 1) {
            if (lanes & rest & -rest) ranks |= rank;
        }
        return ranks;
    }

    unsigned meta_rank, meta_size;
};

coalesced_group coalesced_threads() { return coalesced_group(__hipc_active_mask()); }

}  // namespace cooperative_groups

namespace __hipc {

// What a `thread_block_tile` is made of: part of one warp, or several warps.
template <unsigned width, bool wide = (width > __hipc_warp_size)> class Tile : public cooperative_groups::thread_group {
public:
    Tile(unsigned meta_rank, unsigned meta_size)
        : thread_group(Team{tile_lanes(width), false}), meta_rank(meta_rank), meta_size(meta_size) {}

    static constexpr unsigned num_threads() { return width; }
    static constexpr unsigned size() { return width; }
    static unsigned thread_rank() { return __hipc_lane_id() & (width - 1); }
    static void sync() { __hipc_warp_barrier(tile_lanes(width)); }

    GROUP_VOTES
    int any(int predicate) const { return __hipc_any(team.lanes, predicate != 0); }
    int all(int predicate) const { return __hipc_all(team.lanes, predicate != 0); }

    template <class T> T shfl(T value, int rank) const {
        return shuffle<Shuffle::index>(team.lanes, value, rank, width);
    }
    template <class T> T shfl_up(T value, unsigned delta) const {
        return shuffle<Shuffle::up>(team.lanes, value, delta, width);
    }
    template <class T> T shfl_down(T value, unsigned delta) const {
        return shuffle<Shuffle::down>(team.lanes, value, delta, width);
    }
    template <class T> T shfl_xor(T value, unsigned mask) const {
        return shuffle<Shuffle::butterfly>(team.lanes, value, mask, width);
    }

    template <bool scan, class T, class Op> Folded<T> fold(T value, Op op) const {
        return __hipc::fold<scan, width>(team.lanes, value, op);
    }

private:
    lanes_t to_ranks(lanes_t lanes) const { return lanes >> (__hipc_lane_id() & -width); }

    unsigned meta_rank, meta_size;
};

template <unsigned width> class Tile<width, true> {
public:
    Tile(unsigned meta_rank, unsigned meta_size) : meta_rank(meta_rank), meta_size(meta_size) {}

    static constexpr unsigned num_threads() { return width; }
    static constexpr unsigned size() { return width; }
    static unsigned thread_rank() { return rank_in_block() % width; }
    static void sync() { WideTile<width>::sync(); }
    unsigned meta_group_rank() const { return meta_rank; }
    unsigned meta_group_size() const { return meta_size; }

    int any(int predicate) const { return fold<false>(int(predicate != 0), BitOr()).total; }
    int all(int predicate) const { return fold<false>(int(predicate != 0), BitAnd()).total; }
    template <class T> T shfl(T value, unsigned rank) const { return WideTile<width>::shuffle(value, rank); }
    template <bool scan, class T, class Op> Folded<T> fold(T value, Op op) const {
        return WideTile<width>::template fold<scan>(value, op);
    }

private:
    unsigned meta_rank, meta_size;
};

}  // namespace __hipc

namespace cooperative_groups {

// A tile that names its parent's type is a tile that does not.
template <unsigned width, class Parent = void> struct thread_block_tile : thread_block_tile<width, void> {
    thread_block_tile(unsigned meta_rank, unsigned meta_size) : thread_block_tile<width, void>(meta_rank, meta_size) {}
};

template <unsigned width> struct thread_block_tile<width, void> : __hipc::Tile<width> {
    static_assert(width && width <= 1024 && !(width & (width - 1)), "the size of a tile must be a power of two");
    thread_block_tile(unsigned meta_rank, unsigned meta_size) : __hipc::Tile<width>(meta_rank, meta_size) {}
};

template <unsigned width, class Parent> thread_block_tile<width, Parent> tiled_partition(const Parent& parent) {
    static_assert(!__is_same(Parent, coalesced_group) && !__is_same(Parent, thread_group),
                  "a tile of constant size is cut from a thread_block or a thread_block_tile");
    if constexpr (width > __hipc_warp_size) __hipc::WideTile<width>::start(parent);
    return thread_block_tile<width, Parent>(parent.thread_rank() / width, (parent.size() + width - 1) / width);
}

// Tiles whose size is known only at run time. As in CUDA, a size that no such tile can have stops the kernel.
coalesced_group tiled_partition(const thread_group& parent, unsigned width) {
    if (width == 0 || width > __hipc_warp_size || width & (width - 1)) __hipc_trap();
    unsigned index = parent.thread_rank() / width, count = (parent.size() + width - 1) / width;
    if (parent.team.whole_block) {
        unsigned after = parent.size() - (parent.thread_rank() - __hipc_lane_id());  // from this warp's first thread on
        __hipc::lanes_t existing = after < __hipc_warp_size ? (__hipc::lanes_t(1) << after) - 1 : __hipc::all_lanes;
        return coalesced_group(__hipc::tile_lanes(width) & existing, index, count);
    }
    return coalesced_group(__hipc::match_any(parent.team.lanes, index), index, count);
}

thread_block_tile<1> this_thread() { return thread_block_tile<1>(__hipc::rank_in_block(), __hipc::threads_in_block()); }

// Groups are numbered by their first lanes.
template <class Group, class Label> coalesced_group labeled_partition(const Group& parent, Label label) {
    static_assert(!__is_same(Group, thread_block), "only a group within one warp can be partitioned by label");
    __hipc::lanes_t peers = __match_any_sync(parent.team.lanes, label), first = peers & -peers;
    __hipc::lanes_t firsts = __hipc_ballot(parent.team.lanes, first == __hipc::own_lane());
    return coalesced_group(peers, __hipc_population_count(firsts & (first - 1)), __hipc_population_count(firsts));
}

template <class Group> coalesced_group binary_partition(const Group& parent, bool predicate) {
    static_assert(!__is_same(Group, thread_block), "only a group within one warp can be partitioned by predicate");
    __hipc::lanes_t present = __hipc::present_lanes(parent.team.lanes), chosen = __hipc_ballot(present, predicate);
    return coalesced_group(predicate ? chosen : present ^ chosen, predicate, 2);
}

struct grid_group {
    using Count = unsigned long long;

    static bool is_valid() { return __hipc::cooperative_launch() != 0; }
    static void sync() {
        if constexpr (__hipc_spirv) __hipc_unsupported("grid-wide synchronisation on SPIR-V");
        __hipc_block_barrier();
        if (__hipc::rank_in_block() == 0) __hipc::wait_for_blocks(num_blocks(), block_rank() == 0);
        __hipc_block_barrier();
    }

    static Count num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static Count block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static Count num_threads() { return num_blocks() * __hipc::threads_in_block(); }
    static Count size() { return num_threads(); }
    static Count thread_rank() { return block_rank() * __hipc::threads_in_block() + __hipc::rank_in_block(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
    static dim3 dim_threads() { return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z); }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
};

grid_group this_grid() { return grid_group(); }

template <class Group> void sync(const Group& group) { group.sync(); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group& group) { return group.size(); }

// As in CUDA, `less` and `greater` give the lesser and the greater operand.
template <class T> using plus = __hipc::Typed<__hipc::Add, T>;
template <class T> using less = __hipc::Typed<__hipc::Least, T>;
template <class T> using greater = __hipc::Typed<__hipc::Greatest, T>;
template <class T> using bit_and = __hipc::Typed<__hipc::BitAnd, T>;
template <class T> using bit_or = __hipc::Typed<__hipc::BitOr, T>;
template <class T> using bit_xor = __hipc::Typed<__hipc::BitXor, T>;

#define GROUP_FOLD(scan) group.template fold<scan>(std::decay_t<decltype(op(value, value))>(value), op)

template <class Group, class T, class Op> auto reduce(const Group& group, T value, Op op) {
    return GROUP_FOLD(false).total;
}
template <class Group, class T, class Op = plus<T>> auto inclusive_scan(const Group& group, T value, Op op = Op()) {
    return GROUP_FOLD(true).inclusive;
}

// As in CUDA, the first thread gets zero whatever the operator.
template <class Group, class T, class Op = plus<T>> auto exclusive_scan(const Group& group, T value, Op op = Op()) {
    auto folded = GROUP_FOLD(true);
    if (folded.first) folded.exclusive = decltype(folded.total)();
    return folded.exclusive;
}

template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

struct [[hipc::unsupported("thread block clusters")]] cluster_group {};
[[hipc::unsupported("thread block clusters")]] void this_cluster();
struct [[hipc::unsupported("groups that span several devices")]] multi_grid_group {};
[[hipc::unsupported("groups that span several devices")]] void this_multi_grid();
[[hipc::unsupported("cooperative_groups::invoke_one_broadcast")]] void invoke_one_broadcast();
[[hipc::unsupported("cooperative_groups::reduce_store_async")]] void reduce_store_async();
[[hipc::unsupported("cooperative_groups::reduce_update_async")]] void reduce_update_async();
[[hipc::unsupported("cooperative_groups::inclusive_scan_update")]] void inclusive_scan_update();
[[hipc::unsupported("cooperative_groups::exclusive_scan_update")]] void exclusive_scan_update();

}  // namespace cooperative_groups
