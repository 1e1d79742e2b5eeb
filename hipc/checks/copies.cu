// The part of detector.cu that follows asynchronous copies into shared memory.
//
// The CPU makes such a copy at once, and the detector sees an ordinary write. The library then says that the copy is in
// flight, which marks the destination's cells, and any access to a marked cell is a finding. The mark goes when the
// copy lands, in one of two ways:
//
//     its thread waits for its group    The write is stamped again, as if the thread had made it just then. So another
//                                       thread needs a barrier after the wait, and one before it does not count.
//     a thread sees its barrier's       The write keeps its stamp, which the barrier's own atomics have ordered.
//     phase end

// As in include/cuda/async_copies.h.
enum CopyEvent { ISSUED, COMMITTED, AWAITED, ENTRUSTED, PHASE_SEEN };

struct Copy {
    Copy* next;
    u64 start, end;
    u32 group;
    u32 phase;  // names the barrier and the phase that it was entrusted to, or is 0
};

constexpr u32 PHASE_BUCKETS = 256;

// A block's copies in flight.
struct Copies {
    Copy* threads[MAX_THREADS];
    u32 open_groups[MAX_THREADS];
    u32 entrusted[PHASE_BUCKETS];  // by a hash of the phase. It spares most waits a search
    Copy* spare;

    __device__ u32& count_of(u32 phase) { return entrusted[phase % PHASE_BUCKETS]; }

    // Lands those of a thread's copies that `has_landed` chooses.
    template <class Choice> __device__ void land(Detector* d, u32 thread, bool restamps, Choice has_landed) {
        for (Copy** link = &threads[thread]; *link;) {
            Copy* copy = *link;
            if (!has_landed(*copy)) {
                link = &copy->next;
                continue;
            }
            for (u64 address = copy->start; address < copy->end; address += 4) {
                Cell& word = *d->find(address);
                if (restamps && word.in_flight) {
                    Cell* cells = word.split ? (Cell*)word.stamps[0].bits : &word;
                    for (int i = 0; i < (word.split ? 4 : 1); i++) cells[i].stamps[0] = d->stamp(thread, WRITE);
                }
                word.in_flight = false;
            }
            if (copy->phase) count_of(copy->phase)--;
            *link = copy->next;
            copy->next = spare;
            spare = copy;
        }
    }

    __device__ void issue(Detector* d, u32 thread, u64 start, u64 size) {
        if (start - d->shared_start >= d->shared_size) return;
        Copy* copy = spare;
        if (copy) spare = copy->next;
        else if (!(copy = (Copy*)d->allocate(sizeof(Copy)))) return;
        *copy = Copy{threads[thread], start, start + size, open_groups[thread], 0};
        threads[thread] = copy;
        for (u64 address = start; address < start + size; address += 4) d->find(address)->in_flight = true;
    }
};

static_assert(sizeof(Copy) == 32 && sizeof(Copies) % 8 == 0);

__device__ __noinline__ void forget_copies(Detector* d) {
    for (u32 thread = 0; thread < d->threads; thread++) d->copies->land(d, thread, false, [](Copy&) { return true; });
}

// For ISSUED, `value` is the destination. For AWAITED it is the number of groups that may stay in flight. For the last
// two it is the barrier's address, plus the parity of the phase.
extern "C" __global__ void note_copy(Detector* d, u64 thread, int event, u64 value, u64 size) {
    if (!d->copies && event == ISSUED) d->copies = (Copies*)d->allocate((sizeof(Copies) + 31) & ~31);
    if (!d->copies) return;
    Copies& copies = *d->copies;
    u32 phase = value - d->shared_start + 2, open = copies.open_groups[thread];
    if (event == ISSUED) {
        copies.issue(d, thread, value, size);
    } else if (event == COMMITTED) {
        copies.open_groups[thread]++;
    } else if (event == AWAITED) {
        copies.land(d, thread, true, [=](Copy& copy) { return open - copy.group > value; });
    } else if (event == ENTRUSTED) {
        for (Copy* copy = copies.threads[thread]; copy && !copy->phase; copy = copy->next) {
            copy->phase = phase;
            copies.count_of(phase)++;
        }
    } else {
        for (u32 each = 0; each < d->threads && copies.count_of(phase); each++)
            copies.land(d, each, false, [=](Copy& copy) { return copy.phase == phase; });
    }
}
