// As in races.cu, for asynchronous copies.
#define KERNEL(name) __global__ void name(const int* in, int* out)
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define T threadIdx.x

KERNEL(own_copy_not_awaited) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(tile + T, in + I, 4);
    __pipeline_commit();
    if (MENDED) __pipeline_wait_prior(0);
    out[I] = tile[T];  // race: index 0 of __shared__ variable 'tile', which has 64 elements, before an asynchronous copy
}

KERNEL(copy_not_committed) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(tile + T, in + I, 4);
    if (MENDED) __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[I] = tile[63 - T];  // race: thread (63, 0, 0) starts the copy here
}

KERNEL(one_group_too_few) {
    __shared__ int tile[3][64];
    for (int stage = 0; stage < 3; stage++) {
        __pipeline_memcpy_async(&tile[stage][T], in + I, 4);
        __pipeline_commit();
    }
    __pipeline_wait_prior(MENDED ? 1 : 2);
    __syncthreads();
    out[I] = tile[0][T];
    out[I] += tile[1][T];  // race: before an asynchronous copy
}

KERNEL(barrier_before_the_wait) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(tile + T, in + I, 4);
    __pipeline_commit();
    __syncthreads();
    __pipeline_wait_prior(0);
    if (MENDED) __syncthreads(); else __syncwarp();
    out[I] = tile[63 - T];  // race: no __syncthreads orders the two
}

KERNEL(overwritten_in_flight) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(tile + T, in + I, 4);
    __pipeline_commit();
    if (MENDED) __pipeline_wait_prior(0);
    ((short*)tile)[2 * T] = -1;  // race: before an asynchronous copy
}

KERNEL(wrong_barrier_for_the_copy) {
    __shared__ int tile[64];
    __shared__ cuda::barrier<cuda::thread_scope_block> gates[2];
    if (T < 2) init(&gates[T], 64);
    __syncthreads();
    cuda::memcpy_async(tile + T, in + I, 4, gates[1]);
    gates[MENDED].arrive_and_wait();
    out[I] = tile[T];  // race: before an asynchronous copy
}

KERNEL(misaligned_source) {
    __shared__ int4 tile[64];
    __pipeline_memcpy_async(tile + T, in + (MENDED ? 4 : 2), 16);  // misaligned: aligned to 16 bytes
}
