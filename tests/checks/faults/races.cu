// As in memory.cu. Only checks="all" finds these.
#define KERNEL(name) __global__ void name(const int* in, int* out)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(read_before_barrier) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[I];  // race: index 32 of __shared__ variable 'tile'
    if (MENDED) __syncthreads();
    out[I] = tile[threadIdx.x ^ 32];
}

KERNEL(overwritten_too_soon) {
    __shared__ int tile[64];
    for (int round = 0; round < 2; round++) {
        tile[threadIdx.x] = in[I] + round;  // race: races with another thread's read
        __syncthreads();
        out[I] += tile[63 - threadIdx.x];
        if (MENDED) __syncthreads();
    }
}

KERNEL(between_lanes) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[I];  // race: __syncwarp
    if (MENDED) __syncwarp();
    out[I] = tile[threadIdx.x ^ 1];
}

KERNEL(warp_barrier_between_warps) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[I];
    MENDED ? __syncthreads() : __syncwarp();
    out[I] = tile[threadIdx.x ^ 32];  // race: thread (32, 0, 0)
}

KERNEL(half_warps) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[I];
    __syncwarp(0xFFFFu << (threadIdx.x & 16));
    out[I] = tile[threadIdx.x ^ (MENDED ? 8 : 16)];  // race: thread (16, 0, 0)
}

KERNEL(lost_update) {
    if (MENDED) atomicAdd(out, 1); else *out += 1;  // race: index 0 of parameter 'out'
}

KERNEL(between_blocks) {
    out[MENDED ? I : threadIdx.x] = I;  // race: is by block (0, 0, 0), thread (0, 0, 0)
}

KERNEL(barrier_between_blocks) {
    if (blockIdx.x == 0) out[threadIdx.x] = 1;
    __syncthreads();
    if (blockIdx.x == !MENDED) out[64 + threadIdx.x] = out[63 - threadIdx.x];  // race: block (1, 0, 0)
}

KERNEL(only_the_last_reader_writes) {
    int seen = out[blockIdx.x];
    if (MENDED) __syncthreads();
    if (threadIdx.x == 63) out[blockIdx.x] = seen + 1;  // race: another thread's read
}

KERNEL(different_flags) {
    if (in[I] % 3) *out = MENDED ? 1 : in[I] % 3;  // race: another thread's write
}

KERNEL(neighbouring_bytes) {
    ((char*)out)[I / (2 - MENDED)] = I;  // race: parameter 'out'
}

KERNEL(atomic_beside_plain_read) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, in[I]);
    if (MENDED) __syncthreads();
    if (threadIdx.x == 63) out[I] = total;  // race: atomic update
}

KERNEL(block_scoped_atomic) {
    MENDED ? atomicAdd(out, 1) : atomicAdd_block(out, 1);  // race: block (1, 0, 0)
}

__device__ unsigned tickets;

KERNEL(last_block_without_fence) {
    __shared__ bool is_last;
    out[I] = in[I];
    if (MENDED) __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicInc(&tickets, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last) out[threadIdx.x] += out[64 + threadIdx.x];  // race: no atomic or fence
}

__device__ unsigned arrivals;

KERNEL(counter_reset_too_soon) {
    unsigned ticket = atomicAdd(&arrivals, 1);  // race: __device__ variable 'arrivals'
    if (ticket == 127 - !MENDED) arrivals = 0;
}

KERNEL(counter_reset_without_looking) {
    unsigned ticket = MENDED ? atomicAdd(&arrivals, 1) : (atomicAdd(&arrivals, 1), I);
    if (ticket == 127) arrivals = 0;  // race: another thread's atomic update
}

KERNEL(one_warp_reads_a_total) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, in[I]);
    MENDED ? __syncthreads() : __syncwarp();
    if (threadIdx.x == 0) out[I] = total;  // race: atomic update
}

__device__ int ready;

KERNEL(fence_of_too_small_a_scope) {
    if (I == 0) {
        out[0] = 5;
        MENDED ? __threadfence() : __threadfence_block();
        atomicExch(&ready, 1);
    } else if (I == 64) {
        while (!atomicExch(&ready, 0)) {}
        out[1] = out[0];  // race: index 0 of parameter 'out'
    }
}

__device__ int mutex;

KERNEL(lock_without_fence) {
    while (atomicCAS(&mutex, 0, 1)) {}
    *out += 1;  // race: parameter 'out'
    if (MENDED) __threadfence();
    atomicExch(&mutex, 0);
}

KERNEL(read_after_atomic_or) {
    __shared__ int bits;
    if (threadIdx.x == 0) bits = 0;
    __syncthreads();
    atomicOr(&bits, 1 << threadIdx.x % 8);
    if (MENDED) __syncthreads();
    if (threadIdx.x == 63 && bits == 255) out[I] = 1;  // race: atomic update
}

KERNEL(read_after_a_swap_loop) {
    __shared__ int most;
    if (threadIdx.x == 0) most = 0;
    __syncthreads();
    for (int seen = most, old; seen < in[I] && (old = atomicCAS(&most, seen, in[I])) != seen;) seen = old;
    if (MENDED) __syncthreads();
    if (threadIdx.x == 63) out[I] = most;  // race: atomic update
}

KERNEL(volatile_between_warps) {
    __shared__ volatile int cells[64];
    cells[threadIdx.x] = in[I];
    if (MENDED) __syncthreads();
    out[I] = cells[threadIdx.x % 32];  // race: another thread's volatile write
}

KERNEL(branch_on_volatile_data) {
    __shared__ volatile int cells[64];
    cells[threadIdx.x] = in[I];
    if (MENDED) __syncthreads();
    if (cells[threadIdx.x % 32] > 3) out[I] = 1;  // race: another thread's volatile write
}

KERNEL(one_look_at_a_shared_flag) {
    __shared__ volatile int flag;
    if (threadIdx.x == 0) flag = 1;
    if (MENDED) __syncthreads();
    if (flag) out[I] = 1;  // race: another thread's volatile write
}

KERNEL(read_between_two_swaps) {
    __shared__ int cell;
    if (threadIdx.x == 0) cell = 0;
    __syncthreads();
    if (threadIdx.x == 0) atomicCAS(&cell, 0, 1);
    if (MENDED) __syncthreads();
    out[I] = cell;  // race: another thread's atomic update
    __syncthreads();
    atomicCAS(&cell, 1, 2);
}

KERNEL(volatile_between_blocks) {
    ((volatile int*)out)[MENDED ? I : threadIdx.x] = I;  // race: block (0, 0, 0)
}

KERNEL(barrier_skipped) {
    if (MENDED || threadIdx.x < 32) __syncthreads();  // barrier: thread (32, 0, 0) skips this barrier
    out[I] = 1;
}

KERNEL(barrier_skipped_by_leaving_a_loop) {
    for (int i = MENDED ? 0 : threadIdx.x; i < 100; i += 64) __syncthreads();  // barrier: thread (36, 0, 0) skips
    memcpy(out + I, in + I, 4);
}

__device__ void wait_if(bool waits) {
    if (!waits) return;
    __syncthreads();  // barrier in barrier_skipped_in_a_call: in 'wait_if', called from here
}

KERNEL(barrier_skipped_in_a_call) {
    wait_if(MENDED || threadIdx.x % 2);
    atomicAdd(out, 1);
}

struct Shape { int sizes[2][2], rank; };

KERNEL(past_a_member) {
    __shared__ Shape shapes[64];
    Shape& own = shapes[threadIdx.x];
    for (int i = 0; i < 3 - MENDED; i++) own.sizes[1][i] = i;  // out-of-bounds: index 2 of member 'sizes'
}
