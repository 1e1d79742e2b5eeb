// Finds data races. hipc compiles this file for the host, where each __global__ function is a plain C function. Blocks
// that share a Shadow run one at a time, so nothing needs a lock.
//
// Every four bytes of memory have a Cell, which remembers the last plain write and two other accesses. A new access
// races with one of those if the two conflict and nothing orders them. So a finding depends on the program's
// synchronisation and not on which thread happened to run first, and each finding is a pair of real accesses.
//
// For example, two threads run
//
//     tile[t] = in[t];        // A
//     out[t] = tile[1 - t];   // B
//
// and this is what happens to the Cell of tile[1]. An access leaves a Stamp: its block, thread, use and time.
//
//     thread 0 at B   reads at time 0. The cell is empty, so nothing conflicts, and it keeps the read.
//     thread 1 at A   writes at time 0. That conflicts with the read, which is by another thread and no older than the
//                     block's last barrier. The two sites are the finding.
//
// With __syncthreads() between A and B:
//
//     thread 1 at A   writes at time 0, and the cell keeps the write.
//     the barrier     advances the clock to 1, and notes that time.
//     thread 0 at B   reads at time 1. That conflicts with the write, but the write is older than the barrier, so the
//                     two are ordered.
//
// Within a block, time is a clock that each barrier, warp operation and fence advances. Between threads that share no
// barrier, order comes from fences. A fence is a Release of all that is ordered before it, and has a number. Atomic and
// volatile accesses pass the highest such number from thread to thread, and a thread is ordered after each release up
// to the number that has reached it. That may credit it with a release that came by another flag, which can hide a
// race but never invents one, and it takes constant time where vector clocks would take the number of blocks.
//
// For example, a thread of block 0 runs `data = 1; __threadfence(); atomicExch(&flag, 1);`. The fence is release 1, and
// the exchange leaves that number at the flag. A thread of block 1 that reads the flag atomically picks the number up.
// When it then reads `data`, the write's Stamp is older than release 1, so the two are ordered. Without the fence no
// number reaches the reader, and the read is a race.

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// As hipc.abi.cpu.Use.
enum Use : u32 { READ = 1, WRITE = 2, ATOMIC = 4, LIMITED = 8, FILL = 16, TICKET = 32 };

constexpr u32 MAX_THREADS = 1024, MAX_WARPS = 32, MAX_LANES = 64;
constexpr u32 THREAD_SHIFT = 4, CLOCK_SHIFT = 14, BLOCK_SHIFT = 36;
constexpr u32 USES = (1 << THREAD_SHIFT) - 1, LAST_CLOCK = (1 << (BLOCK_SHIFT - CLOCK_SHIFT)) - 1;
constexpr u32 LEAF_BITS = 24, FLAGS = 4096;
constexpr u64 HEAP_CHUNK = 1 << 22;

// One access. It is zero for none, because blocks are counted from 1.
struct Stamp {
    u64 bits;
    __device__ u32 use() const { return bits & USES; }
    __device__ u32 thread() const { return (bits >> THREAD_SHIFT) & (MAX_THREADS - 1); }
    __device__ u32 clock() const { return (bits >> CLOCK_SHIFT) & LAST_CLOCK; }
    __device__ u64 block() const { return bits >> BLOCK_SHIFT; }
};

struct Cell {
    Stamp stamps[3];  // the last plain write, then two reads or atomics
    u16 sites[3];
    bool split;  // if set, the bytes have been used apart, and stamps[0] is the address of a Cell for each
    bool in_flight : 1;  // an asynchronous copy to the word has not landed: see copies.cu
    bool ticket : 1;  // stamps[2] is the latest atomic, and its thread has looked at the result
};

struct Release {
    const Release* earlier;
    u64 number;
    u32 clock;  // it covers the accesses before this
    bool in_block;
};

// A block's latest releases: of all its threads' accesses, of each warp's and of each thread's.
struct Releases {
    bool relayed;  // one of its threads passed on to the device what had been released to it
    const Release* block;
    const Release* warps[MAX_WARPS];
    const Release* threads[MAX_THREADS];  // as many as a block has
};

// What the blocks of a launch have in common.
struct Shadow {
    u64 releases;
    u8* heap;
    u64 heap_left;
    u64 flags[FLAGS];  // by a hash of the address: the highest release that was passed to it
    Releases** blocks[1 << 12];
    Cell* leaves[1 << (48 - LEAF_BITS)];
};

// The numbers of the highest release that a thread can pass on, and of the highest that has reached it.
struct ReleaseMarks {
    u64 outgoing, incoming;
    __device__ void merge(const ReleaseMarks& other) {
        if (other.outgoing > outgoing) outgoing = other.outgoing;
        if (other.incoming > incoming) incoming = other.incoming;
    }
};

// As hipc.abi.cpu.Finding.
// `other_block` counts from 1, and is 0 if the other access is a copy in flight.
struct Finding {
    u64 address, site, thread, other_site, other_thread, other_block;
};

// A worker's view of its current block. It starts as hipc.abi.cpu.Setup does.
struct Detector {
    Shadow* shadow;
    void (*ask)(u64 worker, u32 request);
    u64 allocate_request;
    u64* allocation;  // the size that is asked of the host, and the address that it gives
    u32* halted;
    u64 shared_start, shared_size, threads, lane_bits;  // shared memory is counted from the worker's address
    Finding finding;

    u64 block;
    u32 clock, barrier;
    u64 began, synchronized, now;  // the lowest stamps of the block, since its last barrier, and of this moment
    bool has_marks, has_pairs;
    struct Copies* copies;  // null until the first asynchronous one
    u32 warp_barriers[MAX_WARPS];  // the clock of the last __syncwarp that all lanes came to
    u32 any_warp_barriers[MAX_WARPS];
    u32 exchanges[MAX_WARPS];  // of the last vote or shuffle. It orders no write, but a lane's reads have finished
    ReleaseMarks marks[MAX_THREADS];
    u32 pairs[MAX_THREADS][MAX_LANES];  // of the last __syncwarp that a thread shared with a lane

    // Zeroed memory that lasts for the launch. Null if the host could not give any, and then the kernel halts.
    __device__ __noinline__ void* allocate(u64 size) {
        if (size > shadow->heap_left) {
            if (*halted) return nullptr;
            allocation[0] = size > HEAP_CHUNK ? size : HEAP_CHUNK;
            ask(shared_start, allocate_request);
            if (*halted) return nullptr;
            if (size > HEAP_CHUNK) return (void*)allocation[1];
            shadow->heap = (u8*)allocation[1];
            shadow->heap_left = HEAP_CHUNK;
        }
        shadow->heap_left -= size;
        return shadow->heap + shadow->heap_left;
    }

    __device__ void tick() {
        clock += clock < LAST_CLOCK;
        now = began | u64(clock) << CLOCK_SHIFT;
    }

    __device__ Releases** releases_of(u64 number) {
        Releases**& page = shadow->blocks[number >> 16];
        if (!page) page = (Releases**)allocate(sizeof(Releases*) << 16);
        return page ? page + (number & 0xFFFF) : nullptr;
    }

    __device__ __noinline__ bool was_released(Stamp earlier, u32 thread) {
        Releases** found = releases_of(earlier.block());
        if (!found || !*found) return false;
        const Releases& all = **found;
        const Release* lists[] = {all.block, all.warps[earlier.thread() >> lane_bits], all.threads[earlier.thread()]};
        for (int i = 0; i < 3; i++) {
            for (const Release* release = lists[i]; release && release->clock > earlier.clock(); release = release->earlier) {
                bool reaches = !release->in_block || earlier.block() == block || all.relayed;
                if (reaches && release->number <= marks[thread].incoming) return true;
            }
        }
        return false;
    }

    __device__ __forceinline__ Stamp stamp(u64 thread, u32 use) { return Stamp{now | thread << THREAD_SHIFT | (use & USES)}; }

    __device__ __forceinline__ void record(Cell& cell, int place, u32 thread, u32 use, u16 site) {
        cell.stamps[place] = stamp(thread, use);
        cell.sites[place] = site;
    }

    // The commonest cases of is_ordered. Shared memory starts afresh in each block.
    __device__ __forceinline__ bool is_settled(Stamp earlier, u32 thread, bool is_shared = false) {
        bool is_before = is_shared ? earlier.bits < synchronized : !earlier.bits || earlier.bits - began < synchronized - began;
        return is_before || (earlier.block() == block && earlier.thread() == thread);
    }

    // Whether an access, or none, happens before what the thread does now. A clock that has run out orders everything.
    __device__ __forceinline__ bool is_ordered(Stamp earlier, u32 thread) {
        u32 other = earlier.thread(), time = earlier.clock(), warp = thread >> lane_bits;
        if (is_settled(earlier, thread) || time == LAST_CLOCK) return true;
        if (earlier.block() == block && other >> lane_bits == warp) {
            if (time < warp_barriers[warp] || (!(earlier.use() & WRITE) && time < exchanges[warp])) return true;
            if (has_pairs && time < pairs[thread][other - (warp << lane_bits)]) return true;
        }
        return has_marks && marks[thread].incoming && was_released(earlier, thread);
    }

    __device__ __forceinline__ bool conflicts(Stamp earlier, u32 thread, u32 use) {
        u32 other = earlier.use();
        if (!((other | use) & WRITE)) return false;
        if (!(other & (ATOMIC | LIMITED)) || !(use & (ATOMIC | LIMITED))) return true;  // one is plain
        if (other & use & ATOMIC) return ((other | use) & LIMITED) && earlier.block() != block;
        // One is volatile data. Its write may be what an atomic or a signal waits for, and a warp's lanes keep step.
        if ((other | use) & ATOMIC && (use & ATOMIC ? other : use) & WRITE) return false;
        return earlier.block() != block || earlier.thread() >> lane_bits != thread >> lane_bits;
    }

    // Keep the access in place of one that it supersedes, or else so that the two kept are as far apart as can be.
    __device__ __forceinline__ void remember(Cell& cell, u32 thread, u32 use, u32 site) {
        Stamp latest = stamp(thread, use), first = cell.stamps[1], second = cell.stamps[2];
        if (first.use() == (ATOMIC | READ) && (second.use() & WRITE)) {  // the write conflicts with more
            first = cell.stamps[1] = second;
            cell.sites[1] = cell.sites[2];
        }
        int place = 1;
        if (use & TICKET) {
            // It is always kept, at the cost of an access that is like the other one, if there is any.
            if (!first.bits || (first.use() == latest.use() && second.bits && second.use() != latest.use()))
                cell.stamps[1] = second, cell.sites[1] = cell.sites[2];
            place = 2;
        } else if (first.bits && !(first.use() == latest.use() && is_ordered(first, thread))) {
            bool is_new_use = latest.use() != first.use() && latest.use() != second.use();
            bool is_nearer = second.block() != first.block() && latest.block() == first.block();
            place = second.bits && !is_new_use && is_nearer ? 0 : 2;
        }
        if (place == 2 || (use & ATOMIC)) cell.ticket = use & TICKET;
        if (place) record(cell, place, thread, use, site);
    }

    // `stored` is what a plain write is about to put in the cell's `size` bytes.
    __device__ __forceinline__ void visit(Cell& cell, u64 address, u32 size, u32 thread, u32 use, u32 site, const u8* stored) {
        bool is_shared = address - shared_start < shared_size;
        for (Stamp& each : cell.stamps)  // no access to shared memory matters after a barrier
            if (is_shared && (each.block() != block || each.bits < synchronized)) each = Stamp{};
        // Whoever draws the last ticket may reset the counter: the others' atomics came before the one that it saw.
        if (stored && cell.ticket && cell.stamps[2].bits && (cell.stamps[1].use() & ATOMIC) && is_ordered(cell.stamps[2], thread))
            cell.stamps[1] = Stamp{};
        for (int i = 0; i < 3; i++) {
            Stamp earlier = cell.stamps[i];
            if (!conflicts(earlier, thread, use) || is_ordered(earlier, thread)) continue;
            if (i == 0 && stored && repeats(address, size, use, stored)) {
                // Threads may store the same value. The earlier store now conflicts only with one that differs.
                cell.stamps[2].bits = (earlier.bits & ~u64(WRITE | LIMITED)) | ATOMIC;
                cell.ticket = false;
                cell.sites[2] = cell.sites[0];
                break;
            }
            if (stored && earlier.use() == ATOMIC && repeats(address, size, use, stored)) continue;
            if (!*halted) finding = Finding{address, site, thread, cell.sites[i], earlier.thread(), earlier.block()};
            *halted = 1;
        }
        if ((use & WRITE) && !(use & ATOMIC))
            record(cell, 0, thread, use, site);
        else
            remember(cell, thread, use, site);
    }

    __device__ __noinline__ bool repeats(u64 address, u32 size, u32 use, const u8* stored) {
        for (u32 i = 0; i < size; i++)
            if (((const u8*)address)[i] != stored[use & FILL ? 0 : i]) return false;
        return true;
    }

    __device__ __forceinline__ Cell* find(u64 address) {
        Cell*& leaf = shadow->leaves[address >> LEAF_BITS];
        if (!leaf && !(leaf = (Cell*)allocate(sizeof(Cell) << (LEAF_BITS - 2)))) return nullptr;
        return leaf + ((address & ((1 << LEAF_BITS) - 1)) >> 2);
    }

    __device__ __noinline__ bool split(Cell& word) {
        Cell* bytes = (Cell*)allocate(4 * sizeof(Cell));
        if (!bytes) return false;
        for (int i = 0; i < 4; i++) bytes[i] = word;
        word.stamps[0].bits = (u64)bytes;
        word.split = 1;
        return true;
    }

    __device__ __noinline__ void pass_marks(u64 address, u32 thread, u32 use) {
        u64& flag = shadow->flags[(address >> 2) % FLAGS];
        if ((use & READ) && flag) {
            has_marks = true;
            marks[thread].merge(ReleaseMarks{flag, flag});
        }
        if ((use & WRITE) && marks[thread].outgoing > flag) flag = marks[thread].outgoing;
    }

    __device__ void release(const Release*& latest, u32 until, bool in_block) {
        if (!until || (latest && latest->clock == until && latest->in_block <= in_block)) return;
        Release* added = (Release*)allocate(32);
        if (!added) return;
        *added = Release{latest, shadow->releases, until, in_block};
        latest = added;
    }
};

static_assert(sizeof(Cell) == 32 && sizeof(Release) <= 32 && sizeof(Detector) <= 1 << 20 && sizeof(Shadow) <= 129 << 20);

#include "copies.cu"

extern "C" __global__ void begin_block(Detector* d, u64 block) {
    if (d->copies) forget_copies(d);
    if (d->has_marks)
        for (u32 thread = 0; thread < d->threads; thread++) d->marks[thread] = ReleaseMarks{};
    if (d->has_pairs)
        for (u32 thread = 0; thread < d->threads; thread++)
            for (u32 lane = 0; lane < MAX_LANES; lane++) d->pairs[thread][lane] = 0;
    for (u32 warp = 0; warp < MAX_WARPS; warp++) d->warp_barriers[warp] = d->any_warp_barriers[warp] = d->exchanges[warp] = 0;
    d->has_marks = d->has_pairs = false;
    d->clock = d->barrier = 0;
    d->block = block % ((1ull << (64 - BLOCK_SHIFT)) - 1) + 1;
    d->began = d->synchronized = d->now = d->block << BLOCK_SHIFT;
}

extern "C" __global__ void barrier(Detector* d) {
    d->tick();
    d->barrier = d->clock, d->synchronized = d->now;
    if (!d->has_marks) return;
    ReleaseMarks all{};
    for (u32 thread = 0; thread < d->threads; thread++) all.merge(d->marks[thread]);
    for (u32 thread = 0; thread < d->threads; thread++) d->marks[thread] = all;
}

// The lanes `members` of a thread's warp meet at __syncwarp, or at a vote or a shuffle.
extern "C" __global__ void converge(Detector* d, u64 thread, u64 members, int is_barrier) {
    u32 warp = thread >> d->lane_bits, first = warp << d->lane_bits, size = 1 << d->lane_bits;
    if (first + size > d->threads) size = d->threads - first;
    d->tick();
    if (d->has_marks) {
        ReleaseMarks all{};
        for (u32 lane = 0; lane < size; lane++)
            if (members >> lane & 1) all.merge(d->marks[first + lane]);
        for (u32 lane = 0; lane < size; lane++)
            if (members >> lane & 1) d->marks[first + lane] = all;
    }
    (is_barrier ? d->any_warp_barriers : d->exchanges)[warp] = d->clock;
    if (!is_barrier) return;
    if (members == ~0ull >> (64 - size)) {
        d->warp_barriers[warp] = d->clock;
        return;
    }
    d->has_pairs = true;
    u32 known[MAX_LANES];
    for (u32 other = 0; other < size; other++) known[other] = members >> other & 1 ? d->clock : 0;
    for (u32 lane = 0; lane < size; lane++)
        for (u32 other = 0; other < size && (members >> lane & 1); other++)
            if (d->pairs[first + lane][other] > known[other]) known[other] = d->pairs[first + lane][other];
    for (u32 lane = 0; lane < size; lane++)
        for (u32 other = 0; other < size && (members >> lane & 1); other++) d->pairs[first + lane][other] = known[other];
}

extern "C" __global__ void fence(Detector* d, u64 thread, int in_block) {
    Releases** place = d->releases_of(d->block);
    u64 size = (sizeof(Releases) - sizeof(Release*) * (MAX_THREADS - d->threads) + 31) & ~31;
    if (!place || (!*place && !(*place = (Releases*)d->allocate(size)))) return;
    Releases& all = **place;
    d->tick();
    d->has_marks = true;
    d->marks[thread].outgoing = ++d->shadow->releases;
    all.relayed |= !in_block && d->marks[thread].incoming;
    d->release(all.block, d->barrier, in_block);
    d->release(all.warps[thread >> d->lane_bits], d->any_warp_barriers[thread >> d->lane_bits], in_block);
    d->release(all.threads[thread], d->clock, in_block);
}

__device__ __noinline__ void inspect(Detector* d, u64 thread, u64 start, u64 size, u32 use_and_site, const u8* stored) {
    u32 use = use_and_site >> 16, site = use_and_site & 0xFFFF;
    if ((use & (ATOMIC | LIMITED)) && d->shadow->releases) d->pass_marks(start, thread, use);
    for (u64 address = start, end = start + size; address < end;) {
        Cell* cell = d->find(address);
        if (!cell) return;
        if (cell->in_flight && !(stored && d->repeats(address, end - address < 4 ? end - address : 4, use, stored))) {
            const Cell& copied = cell->split ? *(Cell*)cell->stamps[0].bits : *cell;
            if (!*d->halted) d->finding = Finding{address, site, thread, copied.sites[0], copied.stamps[0].thread(), 0};
            *d->halted = 1;
        }
        u32 width = 4;
        if (cell->split || address % 4 || end - address < 4) {
            if (!cell->split && !d->split(*cell)) return;
            cell = (Cell*)cell->stamps[0].bits + address % 4;
            width = 1;
        }
        d->visit(*cell, address, width, thread, use, site, stored);
        address += width;
        if (stored && !(use & FILL)) stored += width;
    }
}

// Most accesses are to one word, and plainly come after all that its cell remembers. Those are settled here.
template <u32 use, bool is_shared>
__device__ __forceinline__ bool settle(Detector* d, u64 thread, u64 start, u16 site) {
    Cell* cell = d->shadow->leaves[start >> LEAF_BITS];
    if (!cell || start % 4) return false;
    cell += (start & ((1 << LEAF_BITS) - 1)) >> 2;
    Stamp write = cell->stamps[0], first = cell->stamps[1], second = cell->stamps[2];
    if (cell->split || cell->in_flight || !d->is_settled(write, thread, is_shared)) return false;
    if (use & ATOMIC) {  // like those of two warps since the last barrier, which can stand for it
        u64 like = d->synchronized | use, others = ~u64((MAX_THREADS - 1) << THREAD_SHIFT);
        if (d->now != d->synchronized || (first.bits & others) != like || (second.bits & others) != like) return false;
        return !cell->ticket && (first.thread() ^ second.thread()) >> d->lane_bits && !d->shadow->releases;
    }
    if (!d->is_settled(first, thread, is_shared) || !d->is_settled(second, thread, is_shared)) return false;
    // A read may not take the place of an atomic write, with which other threads' reads may yet race.
    bool keeps_first = (first.use() & WRITE) && !(is_shared && first.bits < d->synchronized);
    int place = use != READ ? 0 : keeps_first ? 2 : 1;
    if (place == 2) cell->ticket = false;
    d->record(*cell, place, thread, use, site);
    return true;
}

extern "C" __global__ void access(Detector* d, u64 thread, u64 start, u64 size, u32 use_and_site, const u8* stored) {
    inspect(d, thread, start, size, use_and_site, stored);
}

// The same, for one word of an array that is known to be in shared memory, or known not to be.
#define WORD_ACCESS(name, use, is_shared)                                                                           \
    extern "C" __global__ void name(Detector* d, u64 thread, u64 start, u64, u32 use_and_site, const u8* stored) { \
        if (!settle<use, is_shared>(d, thread, start, use_and_site)) inspect(d, thread, start, 4, use_and_site, stored); \
    }
WORD_ACCESS(read_global, READ, false)
WORD_ACCESS(read_shared, READ, true)
WORD_ACCESS(write_global, WRITE, false)
WORD_ACCESS(write_shared, WRITE, true)
WORD_ACCESS(update_global, ATOMIC | READ | WRITE, false)
WORD_ACCESS(update_shared, ATOMIC | READ | WRITE, true)
