// Correct kernels whose threads wait for each other or share memory in unusual ways. No check may object to them.
#define I (blockIdx.x * blockDim.x + threadIdx.x)

// Each warp waits for the one after it, so they finish in reverse.
__global__ void relay(int* order) {
    __shared__ volatile int turn;
    int warp = threadIdx.x / warpSize, warps = blockDim.x / warpSize;
    if (threadIdx.x == 0) turn = warps - 1;
    __syncthreads();
    if (threadIdx.x % warpSize == 0)
        while (turn != warp) {}
    // No lane may run ahead of the one that spins.
    order[threadIdx.x] = __popcll(__ballot(1)) * 100 + __shfl(turn, 0);
    if (threadIdx.x % warpSize == 0) turn = warp - 1;
}

__device__ __noinline__ void acquire(int* lock) {
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
}

// The lanes of one warp compete for a lock, and the winner must get past the losers.
__global__ void locked(int* lock, volatile int* total, int* plain) {
    acquire(lock);
    *total = *total + 1;
    *plain += 2;
    __threadfence();
    atomicExch(lock, 0);
}

// Every block must be running at once.
__global__ void grid_barrier(unsigned* arrived, int* values, int* out) {
    values[I] = I;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < gridDim.x) {}
    }
    __syncthreads();
    out[I] = values[gridDim.x * blockDim.x - 1 - I];
}

// As written before __syncwarp existed.
__global__ void lockstep_sum(const int* in, int* out) {
    __shared__ int cache[64];
    cache[threadIdx.x] = in[I];
    __syncthreads();
    volatile int* shared = cache;
    if (threadIdx.x < 32)
        for (int stride = 32; stride; stride /= 2) shared[threadIdx.x] += shared[threadIdx.x + stride];
    if (threadIdx.x == 0) out[blockIdx.x] = cache[0];
}

__global__ void keep_odd(const int* in, int* out, int* count) {
    if (in[I] % 2 == 0) return;
    auto peers = __activemask();
    int lane = threadIdx.x % warpSize, leader = __ffsll(peers) - 1, first;
    if (lane == leader) first = atomicAdd(count, __popcll(peers));
    out[__shfl_sync(peers, first, leader) + __popcll(peers & ((1ull << lane) - 1))] = in[I];
}

__device__ unsigned finished;

__global__ void last_block_sums(const int* in, int* partial, int* total) {
    __shared__ int sum;
    __shared__ bool is_last;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, in[I]);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last)
        for (int i = threadIdx.x; i < gridDim.x; i += blockDim.x) atomicAdd(total, partial[i]);
}

__global__ void any_odd(const int* in, bool* found, int* counts) {
    __shared__ int flag;
    flag = 0;
    __syncthreads();
    if (in[I] % 2) *found = flag = 1;
    __syncthreads();
    counts[I] = flag;
}

__global__ void multiply_by_swapping(unsigned* product) {
    unsigned old = *product, assumed;
    do {
        assumed = old;
        old = atomicCAS(product, assumed, assumed * (2 * I + 1));
    } while (old != assumed);
}

__device__ int fold(int value, int distance) {
    return distance ? fold(value + __shfl_xor(value, distance), distance / 2) : value;
}

__device__ int count_lanes(int) { return __popcll(__ballot(1)); }
__device__ int negate(int value) { return -value; }

__global__ void indirect(const int* in, int* sums, int* chosen) {
    sums[I] = fold(in[I], warpSize / 2);
    int (*choices[])(int) = {count_lanes, negate};
    chosen[I] = choices[threadIdx.x % 4 != 0](in[I]);
}

// Some threads have returned, and the others' arrays and pointers outlive a barrier.
__global__ void survivors(int* out, int n) {
    __shared__ int tile[64];
    if (threadIdx.x >= n) return;
    int mine[40], *chosen = &mine[threadIdx.x % 40];
    for (int i = 0; i < 40; i++) mine[i] = i * threadIdx.x;
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = *chosen + tile[n - 1 - threadIdx.x];
}

// The lanes meet at two different calls, as NVIDIA allows.
__global__ void split_warp_barrier(int* out) {
    if (threadIdx.x % 2) {
        __syncwarp();
        out[I] = 1;
    } else {
        __syncwarp();
        out[I] = 2;
    }
    __syncthreads();
}

struct Node {
    Node* next;
    long long value;
};

__global__ void link(Node* nodes, int n) { nodes[I] = Node{I + 1 < n ? nodes + I + 1 : nullptr, I}; }

__global__ void walk(long long* sum, const Node* nodes) {
    for (const Node* node = nodes; node; node = node->next) *sum += node->value;
}

struct View {
    int* data;
    int size;
};

__global__ void fill_view(View view) {
    if (I < view.size) view.data[I] = I;
}

__device__ __noinline__ const void* identity(const void* pointer) { return pointer; }

__global__ void pointer_values(const int* first, const int* second, unsigned long long* out) {
    out[0] = (unsigned long long)identity(first);
    out[1] = identity(first + 1) == identity(second);
    out[2] = (unsigned long long)identity((void*)0x0011'0000'0000'0005);
    ((const void**)out)[3] = identity(second);
}
