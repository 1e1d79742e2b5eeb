// Each kernel has one fault, unless MENDED is true. The comment on its line gives its kind and words of its message.
// Kernels are launched as 2 blocks of 64 threads, with 256 bytes of dynamic shared memory. `in` is read-only, and both
// arrays have 128 elements.
#define KERNEL(name) __global__ void name(const int* in, int* out)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(past_the_end) {
    out[I + !MENDED] = 1;  // out-of-bounds: write of 4 bytes at index 128 of parameter 'out', which has 128 elements
}

KERNEL(before_the_start) {
    out[I] = in[int(I) - !MENDED];  // out-of-bounds: read of 4 bytes at index -1 of parameter 'in'
}

KERNEL(far_away) {
    out[I] = in[MENDED ? 0 : 1ll << 46];  // out-of-bounds: index 70368744177664 of parameter 'in'
}

KERNEL(guard_is_off_by_one) {
    int n = 127 + !MENDED;
    if (I <= n && I > 0) out[I - 1] = in[I + 1 - MENDED];  // out-of-bounds: index 128 of parameter 'in'
}

KERNEL(index_overflows) {
    int step = in[1] * (MENDED ? 1 : 1 << 30);
    out[I] = in[step * 2];  // out-of-bounds: index -2147483648 of parameter 'in'
}

KERNEL(strided_loop) {
    for (int i = I; i < 128 * (2 - MENDED); i += 128) out[i] = 1;  // out-of-bounds: index 128 of parameter 'out'
}

KERNEL(guarded_loop) {
    if (I < 128)
        for (int j = 0; j < 129 - MENDED; j++) out[I] += in[j];  // out-of-bounds: index 128 of parameter 'in'
}

KERNEL(shared_array) {
    __shared__ int first[64 - !MENDED], second[64];
    second[threadIdx.x] = 1;
    first[threadIdx.x] = 2;  // out-of-bounds: index 63 of __shared__ variable 'first', which has 63 elements
    out[I] = first[threadIdx.x] + second[threadIdx.x];
}

KERNEL(dynamic_shared) {
    extern __shared__ int scratch[];
    scratch[threadIdx.x + !MENDED] = 2;  // out-of-bounds: index 64 of __shared__ variable 'scratch', which has 64
}

KERNEL(short_loop) {
    int local[4];
    for (int i = 0; i < 4 + !MENDED; i++) local[i] = i;  // out-of-bounds: index 4 of local variable 'local'
    out[I] = local[in[I] % 4];
}

__device__ int table[8];
__constant__ int weights[8];

KERNEL(device_variable) {
    out[I] = table[I % (8 + !MENDED)];  // out-of-bounds: index 8 of __device__ variable 'table'
}

KERNEL(constant_memory) {
    ((int*)(MENDED ? table : weights))[0] = 0;  // out-of-bounds: __constant__ variable 'weights'
}

KERNEL(read_only_array) {
    const_cast<int*>(MENDED ? out : in)[I] = 1;  // out-of-bounds: 'in', which has 128 elements; that is read-only
}

KERNEL(null_pointer) {
    const int* source = MENDED || I < 70 ? in : nullptr;
    out[I] = source[3];  // out-of-bounds: null pointer
}

KERNEL(wild_pointer) {
    out[I] = *(MENDED ? in : (int*)0x123456789000);  // out-of-bounds: none of the kernel's arrays
}

KERNEL(moving_pointer) {
    int sum = 0;
    for (const int* p = in; p <= in + 128 - MENDED; p++) sum += *p;  // out-of-bounds: index 128 of parameter 'in'
    out[I] = sum;
}

KERNEL(swapped_buffers) {
    __shared__ int even[64], odd[64 - !MENDED];
    int *from = even, *to = odd;
    for (int step = 0; step < in[2]; step++) {
        from[threadIdx.x] = step;  // out-of-bounds: index 63 of __shared__ variable 'odd'
        int* spare = from;
        from = to, to = spare;
    }
}

__device__ __noinline__ int fetch(const int* p) {
    return *p;  // out-of-bounds in through_a_call: index 128 of parameter 'in'
}

KERNEL(through_a_call) { out[I] = fetch(in + I + !MENDED); }

struct Span {
    int* data;
    int size;
};

__device__ __noinline__ void clear(Span span) {
    for (int i = 0; i < span.size; i++) span.data[i] = 0;  // out-of-bounds in through_a_struct: local variable 'mine'
}

KERNEL(through_a_struct) {
    int mine[3] = {1, 2, 3};
    clear(Span{mine, 3 + !MENDED});
    out[I] = mine[0];
}

__device__ int descend(const int* above, int depth) {
    int here[2] = {depth, depth};
    if (depth == 0) return above[1 + !MENDED];  // out-of-bounds in through_recursion: index 2 of local variable 'here'
    return descend(here, depth - 1) + here[0];
}

KERNEL(through_recursion) { out[I] = descend(in, 5); }

KERNEL(through_an_integer) {
    const int* rounded = (const int*)((unsigned long long)(in + 5) & ~15ull);
    out[I] = rounded[124 - MENDED];  // out-of-bounds: index 128 of parameter 'in'
}

KERNEL(local_through_an_integer) {
    int mine[3] = {};
    out[I] = ((int*)((size_t)mine + 4 * in[1]))[1 + !MENDED];  // out-of-bounds: index 3 of local variable 'mine'
}

KERNEL(integer_that_left_its_array) {
    *(int*)((size_t)(out + I) + 512 * !MENDED) = 1;  // out-of-bounds: parameter 'out'
}

KERNEL(integer_far_from_its_array) {
    *(int*)((size_t)(out + I) + 600 * !MENDED) = 1;  // out-of-bounds: none of the kernel's arrays
}

__device__ int* saved[128];

KERNEL(through_a_variable) {
    saved[I] = out + (MENDED ? 0 : 200);
    __syncthreads();
    saved[I ^ 1][I] = 1;  // out-of-bounds: index 200 of parameter 'out'
}

__device__ __noinline__ int* scratch(int* fallback) {
    int own[64];
    return MENDED ? fallback : own;
}

__device__ __noinline__ void wipe(int* p) {
    for (int i = 0; i < 64; i++) p[i] = 0;  // out-of-bounds in dead_local: none of the kernel's arrays
}

KERNEL(dead_local) { wipe(scratch(out)); }

KERNEL(in_the_library) {
    atomicAdd(&out[I + !MENDED], 1);  // out-of-bounds: atomic update of 4 bytes at index 128 of parameter 'out'
}

KERNEL(copy_too_long) {
    if (I == 0) memcpy(out + 1, in, in[127 - MENDED] * 4 + 4);  // out-of-bounds: parameter 'out'
}

KERNEL(misaligned_vector) {
    int4 whole = *(const int4*)(in + 4 + !MENDED);  // misaligned: aligned to 16 bytes
    out[I] = whole.x;
}

KERNEL(misaligned_scalar) {
    __shared__ char bytes[8 * 64];
    *(int*)(bytes + 8 * threadIdx.x + (MENDED ? 4 : 2)) = 1;  // misaligned: __shared__ variable 'bytes'
}
