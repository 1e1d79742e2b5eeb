// Correct kernels that come close to a fault. Two blocks of 64 threads run each, and must leave `out[i] == i`.
#define KERNEL(name) __global__ void name(const int* in, int* out)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)

struct Padded { char tag; double value; short count; };
__device__ Padded records[128];

KERNEL(padding_copied) {
    Padded own;
    own.tag = 1, own.value = in[I], own.count = 2;
    __shared__ Padded staged[64];
    staged[T] = own;
    records[I] = staged[T];
    out[I] = records[I].value;
}

KERNEL(padding_copied_by_words_and_bytes) {
    __shared__ Padded staged[64];
    staged[T].tag = 1, staged[T].value = in[I], staged[T].count = 2;
    for (int i = 0; i < 6; i++) ((int*)&records[I])[i] = ((int*)&staged[T])[i];
    for (int i = 0; i < 24; i++) ((char*)&records[I])[i] = ((char*)&staged[T])[i];
    memcpy(&records[I], &staged[T], sizeof(Padded));
    out[I] = records[I].value;
}

__device__ float4 points[128];

KERNEL(unused_member_copied) {
    float4 point;
    point.x = point.y = point.z = in[I];
    points[I] = point;
    out[I] = points[I].z;
}

struct Flags { unsigned a : 1, b : 9, spare : 22; bool c : 1; };
__device__ Flags flags[128];

KERNEL(bit_fields) {
    Flags own;
    own.b = in[I], own.a = 1, own.c = true;
    flags[I] = own;
    if (own.a && own.c) out[I] = own.b;
}

struct Empty {};
struct Plain { int value; Empty nothing; };
struct Counted : Empty { int count = 0; Plain plain{}; };
__device__ Plain plain() { return Plain(); }
template <class V> __device__ V zero() { return V(); }

KERNEL(value_initialized) {
    Plain a{}, b = Plain(), c = {}, several[3] = {{1}};
    Counted d, e[2];
    int numbers[4]{};
    out[I] = in[I] + a.value + b.value + c.value + several[2].value + d.count + e[1].plain.value + plain().value +
             numbers[T % 4] + zero<float2>().y + zero<int>() + Counted().plain.value + __half2float(__half{});
}

KERNEL(discarded) {
    __shared__ int tile[64];
    if (T < 32) tile[T] = 0;
    __syncthreads();
    int value = tile[T], keep = T < 32 ? -1 : 0, extra = 7 / (value + keep);
    out[I] = in[I] + (T < 32 ? value : 0) + (value & keep) + ((value | ~keep) & keep) + value * (T < 32) + (extra & 0);
}

KERNEL(discarded_after_the_library) {
    __shared__ float tile[64];
    if (T < 40) tile[T] = 0;
    __syncthreads();
    float x = tile[T], y = expf(x) * cosf(x) + powf(x, 2.5f) + tanh(double(x)) + __half2float(__float2half(x));
    y = std::max(y, fminf(x, 1)) + std::min(x, y);
    out[I] = T < 40 ? in[I] * int(y) : in[I];
}

KERNEL(tile_times_zero) {
    __shared__ float left[64], right[64];
    left[T] = T == 0;
    if (T < 10) right[T] = 1;
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 64; k++) sum += left[k] * right[k];
    out[I] = in[I] * sum;
}

KERNEL(part_of_a_word) {
    union { unsigned word; unsigned char bytes[4]; } bits;
    bits.bytes[0] = in[I];
    out[I] = (bits.word + 256) & 255;
}

KERNEL(idle_lanes_do_not_reach_the_result) {
    out[I] = in[I];
    if (T >= 16) return;
    int sum = 1, scan = 1;
    for (int distance = 8; distance; distance /= 2) sum += __shfl_down_sync(0xFFFF, sum, distance);
    for (int distance = 1; distance < 32; distance *= 2) {
        int other = __shfl_down_sync(0xFFFF, scan, distance);
        if (T + distance < 16) scan += other;
    }
    out[I] += __shfl_sync(0xFFFF, sum, 0) - scan - T;
}

KERNEL(broadcast_over_unset) {
    long base;
    if (T % 32 == 0) base = in[I];
    out[I] = __shfl_sync(~0u, base, 0) + T % 32;
}

__device__ void reduce_in_step(volatile int* cells) {
    for (int distance = 32; distance; distance /= 2) cells[T] += cells[T + distance];
}

KERNEL(warp_synchronous) {
    __shared__ int cells[64];
    cells[T] = 1;
    __syncthreads();
    if (T < 32) reduce_in_step(cells);
    __syncthreads();
    out[I] = in[I] + cells[0] - 64;
}

KERNEL(scan_in_each_warp) {
    __shared__ volatile int cells[2][48];
    volatile int* own = &cells[T / 32][16 + T % 32];
    own[-16] = 0;
    *own = 1;
    for (int distance = 1; distance < 32; distance *= 2) *own += own[-distance];
    out[I] = I / 32 * 32 + *own - 1;
}

KERNEL(flag_and_data) {
    __shared__ volatile int ready, data;
    if (T == 0) ready = 0;
    __syncthreads();
    if (T == 32) data = 7, ready = 1;
    if (T == 0) {
        while (!ready) {}
        out[I] = in[I] + data - 7;
    } else {
        out[I] = in[I];
    }
}

KERNEL(wait_with_a_limit) {
    __shared__ volatile int ready[2];
    if (T < 2) ready[T] = 0;
    __syncthreads();
    if (T == 0) ready[1] = 7;
    int seen = 7;
    for (int tries = 0; T == 32 && tries < 100000; tries++) {
        seen = ready[T / 32];
        if (seen) break;
    }
    out[I] = in[I] + seen - 7;
}

__device__ volatile int found;

KERNEL(flag_to_stop_early) {
    out[I] = in[I];
    for (int i = 0; i < 100; i++) {
        if (found) break;
        if (in[I] + i == 150) found = 1;
    }
}

__device__ float largest;
__device__ int highest, seen[4], slots[256];

KERNEL(swap_loops) {
    int old = *(int*)&largest, assumed;
    do {
        assumed = old;
        old = atomicCAS((int*)&largest, assumed, __float_as_int(fmaxf(in[I], __int_as_float(assumed))));
    } while (old != assumed);
    do assumed = *(volatile int*)&slots[255];
    while (atomicCAS(&slots[255], assumed, assumed + 1) != assumed);
    out[I] = in[I];
}

KERNEL(looking_first) {
    if (in[I] > highest) atomicMax(&highest, in[I]);
    int word = seen[I % 4];
    if (!(word & 1 << T / 4)) atomicOr(&seen[I % 4], 1 << T / 4);
    int slot = in[I] % 7;
    while (slots[slot] || atomicCAS(&slots[slot], 0, 1)) slot++;
    out[I] = in[I];
}

__device__ unsigned tickets;
__device__ volatile int partials[2];

KERNEL(last_block) {
    __shared__ bool is_last;
    if (T == 0) {
        partials[blockIdx.x] = 5;
        __threadfence();
        is_last = atomicInc(&tickets, 1) == 1;
    }
    __syncthreads();
    out[I] = in[I] + (is_last ? partials[T % 2] - 5 : 0);
}

KERNEL(early_returns) {
    if (T >= 60) {
        out[I] = in[I];
        return;
    }
    for (int round = 0;; round++) {
        if (in[0] == 0) __syncthreads();
        out[I] = in[I];
        if (round == T % 3) return;
    }
}

KERNEL(nothing_after_the_barrier) {
    if (T < 40) {
        for (int i = T; i < 50; i += 40) {
            __syncthreads();
            out[I] = in[I];
        }
    } else {
        out[I] = in[I];
    }
}

KERNEL(unaligned_barriers) {
    __shared__ int cells[64];
    for (int round = 0; round < 3; round++) {
        if (T < 32) {
            cells[T] = cells[T + 32] = round - 2;
            asm volatile("barrier.sync 0;" ::: "memory");
            asm volatile("barrier.sync 0;" ::: "memory");
            out[I] = in[I];
        } else {
            asm volatile("barrier.sync 0;" ::: "memory");
            out[I] = in[I] + cells[T];
            asm volatile("barrier.sync 0;" ::: "memory");
        }
    }
}

struct List { int first[2], count, rest[1]; };

KERNEL(members) {
    struct { List list; int more[3]; } store = {{{1, 2}, 3, {4}}, {5, 6, 0}};
    List& list = store.list;
    int sum = list.rest[1 + T % 2] - T % 2 + (&list.first[0])[2 + T / 64] + (&list.first[2])[-1];
    for (int* each = list.first; each != &list.first[2]; each++) sum += *each;
    out[I] = in[I] + sum - 13;
}

KERNEL(junk_computed_with_and_dropped) {
    __shared__ int cells[64];
    if (T < 9) cells[T] = 1;
    __syncthreads();
    int leaky = cells[T] > 0 ? cells[T] : 2 * cells[T];
    bool is_set = leaky > 0 && T < 9, is_fine = leaky == 1 || T >= 9;
    out[I] = in[I] + (T < 9 ? leaky - is_set : is_set) + !is_fine;
}

KERNEL(first_guess_at_an_address_written_otherwise) {
    __shared__ int pairs[4];
    if (T < 4) pairs[T] = 0;
    __syncthreads();
    int seen = pairs[T % 2 * 2 + 1], *counter = &pairs[T % 2 * 2] + 1;
    for (int guess = -1; guess != seen;) guess = seen, seen = atomicCAS(counter, guess, guess + 1);
    __syncthreads();
    out[I] = in[I] + pairs[1] - 32;
}
