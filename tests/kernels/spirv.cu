// What needs more than a translation in SPIR-V. tests/isel/spirv/test_spirv.py has the models.
#include <assert.h>

// Each round, the threads that are left read their neighbour's cell, and then some return.
__global__ void leave_early(int* out, int rounds) {
    __shared__ int cells[96];
    int t = threadIdx.x, value = t;
    for (int round = 0; round < rounds; ++round) {
        cells[t] = value;
        if (round % 2) __syncthreads();
        else out[96 + t] += __syncthreads_count(t & 1);
        out[t] = value += cells[(t + 33) % 96];
        if (t % 7 == round) return;
        __syncthreads();
    }
}

__global__ void uneven_loop(int* out, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = __syncthreads_count(1);
}

__global__ void into_a_loop(unsigned long long* out, int n) {
    int t = threadIdx.x, i = 0, sum = 0;
    if (t & 1) goto middle;
    for (; i < n + t % 3; ++i) {
        out[64 + t] += 1;
    middle:
        sum += i + out[64 + t];
    }
    if (t % 3) out[t] = __activemask() + sum;
}

__global__ void before_a_return(unsigned long long* out, int n) {
    for (int i = 0; i < n; ++i) {
        if (i == threadIdx.x % 4) {
            out[threadIdx.x] = __activemask();
            return;
        }
    }
}

__global__ void through_an_integer(int* out, size_t zero) {
    __shared__ int cells[8];
    cells[threadIdx.x] = 5;
    ++*(int*)((size_t)&cells[threadIdx.x] ^ zero);
    out[threadIdx.x] = cells[threadIdx.x];
}

__device__ int table[4];
__global__ void awkward_for_llvm(int* out, int zero) {
    char bytes[70000];
    memset(bytes, 3, sizeof bytes);
    memcpy(out, table, 0);
    volatile __int128 address = (__int128)(size_t)&table[1] << 64;
    *out = (address >> 64) - (size_t)table + bytes[69999 - zero];
}

struct Packet { char tag; double scale; short table[5]; };
__global__ void arguments(double* out, bool b, char c, _Float16 h, Packet p, __int128 wide, const int* none) {
    double values[] = {1. * b, 1. * c, h, 1. * p.tag, p.scale, 1. * p.table[c & 3], 1. * wide, 1. * !none};
    p.table[0] += threadIdx.x;  // each thread has its own copy
    out[threadIdx.x] = values[threadIdx.x] + p.table[0];
}

__global__ void overlap(int* first, const int* second) {
    first[1] = 7;
    first[0] = second[0];
}

struct Link { const Link* next; const char* name; };
__device__ Link ring[2] = {{&ring[1], "one"}, {&ring[0], "two" + 1}};
__device__ const Link* cursor = ring;
__device__ int large[40000] = {1, 2, 3};
__global__ void follow(char* out) {
    cursor = cursor->next;
    out[0] = cursor->name[0];
    large[39999] += large[2];
}

__device__ void check(int value) { assert(value != 70); }
__global__ void fail(int* out, int bad) {
    int i = blockIdx.x * 64 + threadIdx.y * 8 + threadIdx.x;
    if (i == bad) printf("%s %*d|%-6s|%lld\n", "before", 4, i, out[0] ? "never" : "word", -1ll << 40);
    if (i == bad && bad == 5) __trap();
    check(i == bad ? i : 0);
    __syncthreads();
    out[1 + i] = 1;
}

__global__ void flood() { printf("%d%s\n", 1, ""); }
