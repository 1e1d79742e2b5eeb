// As in memory.cu. Only checks="all" finds these.
#define KERNEL(name) __global__ void name(const int* in, int* out)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(never_written) {
    __shared__ int tile[64];
    if (threadIdx.x < 60 || MENDED) tile[threadIdx.x] = in[I];
    __syncthreads();
    out[I] = tile[63 - threadIdx.x];  // uninitialized: __shared__ variable 'tile' that the block has not written
}

KERNEL(written_by_an_earlier_block) {
    extern __shared__ int scratch[];
    if (blockIdx.x == 0 || MENDED) scratch[threadIdx.x] = 1;
    out[I] = scratch[threadIdx.x];  // uninitialized: block (1, 0, 0)
}

KERNEL(counter_not_cleared) {
    __shared__ int counter;
    if (threadIdx.x == 0 && MENDED) counter = 0;
    __syncthreads();
    out[I] = atomicAdd(&counter, 1);  // uninitialized: __shared__ variable 'counter'
}

KERNEL(total_not_cleared) {
    __shared__ float total;
    if (threadIdx.x == 0 && MENDED) total = 0;
    __syncthreads();
    atomicAdd(&total, 0.5f);
    __syncthreads();
    out[I] = total;  // uninitialized: __shared__ variable 'total'
}

KERNEL(set_on_one_path) {
    int unused, sign;
    if (in[I] < 100 || MENDED) sign = 1;
    out[I] = (in[I] < 0 ? unused : 3) * sign;  // uninitialized: 'sign', which is declared here and not set
}

KERNEL(stale_from_the_last_trip) {
    for (int i = 0; i < 2; i++) {
        int value;
        if (i == 0 || MENDED) value = 1;
        __syncthreads();
        out[I] += value;  // uninitialized: 'value'
    }
}

KERNEL(as_an_address) {
    int index;
    if (MENDED) index = I;
    out[I] = in[index] * 0;  // uninitialized: is used as an address
}

KERNEL(unset_pointer) {
    int* where;
    if (MENDED || in[I] < 5) where = out + I;
    *where = 1;  // uninitialized: is used as an address
}

KERNEL(in_a_branch) {
    bool found;
    if (MENDED || in[I] < 5) found = true;
    if (found) out[I] = 1;  // uninitialized: is used to decide a branch
}

KERNEL(printed) {
    double values[2];
    values[0] = 1;
    if (!MENDED) printf("%f", values[in[I] % 2 ^ 1]);  // uninitialized: is printed
}

KERNEL(one_bit_of_many) {
    unsigned bits;
    if (MENDED) bits = 0;
    bits |= 1;
    out[I] = bits;  // uninitialized: 'bits'
}

struct Bits { unsigned low : 3, high : 9; };

KERNEL(the_other_bit_field) {
    Bits bits;
    bits.low = in[I];
    out[I] = MENDED ? bits.low : bits.high;  // uninitialized: 'bits'
}

KERNEL(computed_member) {
    int sum;
    if (MENDED) sum = 0;
    sum += in[I];
    if (I < 64) ((int2*)out)[I] = make_int2(sum, 0);  // uninitialized: 'sum'
}

KERNEL(whole_struct) {
    __shared__ int2 pairs[64];
    if (MENDED) pairs[threadIdx.x] = {1, 2};
    if (I < 64) ((int2*)out)[I] = pairs[threadIdx.x];  // uninitialized: 'pairs'
}

__device__ __noinline__ float halve(float value) { return value / 2; }
__device__ __noinline__ void fill(float* values, int count) {
    for (int i = 0; i < count; i++) values[i] = i;
}

KERNEL(through_calls) {
    float values[4];
    fill(values, 3 + MENDED);
    out[I] = halve(values[I % 4]);  // uninitialized: thread (3, 0, 0)
}

__device__ __noinline__ void put(int* target, const int* source) {
    *target = *source;  // uninitialized in deep_in_a_call: in 'put', called from here
}

KERNEL(deep_in_a_call) {
    __shared__ int cells[64];
    if (MENDED) cells[threadIdx.x] = 1;
    put(out + I, cells + threadIdx.x);
}

KERNEL(through_the_library) {
    float angle;
    if (MENDED || in[I] < 5) angle = 1;
    out[I] = __half2float(__float2half(powf(sinf(angle), 1.5f))) > 0.1f;  // uninitialized: 'angle'
}

KERNEL(idle_lane) {
    if (threadIdx.x >= (MENDED ? 32 : 20)) return;
    double most = in[I];
    for (int distance = 16; distance; distance /= 2) most = fmax(most, __shfl_down_sync(~0u, most, distance));
    if (threadIdx.x == 0) out[I] = most;  // uninitialized: this shuffle, which read a lane that was not taking part
}

KERNEL(broadcast_from_the_wrong_lane) {
    int value;
    if (threadIdx.x % 32 == 0) value = in[I];
    out[I] = __shfl_sync(~0u, value, !MENDED);  // uninitialized: 'value'
}

KERNEL(vote) {
    int value;
    if (threadIdx.x % 32 < 8) value = in[I];
    out[I] = __ballot_sync(~0u, value > 3) & (MENDED ? 0xFF : 0x1FF);  // uninitialized: 'value'
}

KERNEL(reduction_in_step) {
    __shared__ volatile int cells[64];
    int t = threadIdx.x;
    if (t < 31 + MENDED) cells[t] = in[I];
    if (t < 32)
        for (int distance = 16; distance; distance /= 2) cells[t] += cells[t + distance];
    if (t == 0) out[I] = cells[0];  // uninitialized: 'cells'
}

KERNEL(chosen_by_reference) {
    float most;
    if (MENDED || in[I] < 5) most = 0;
    most = std::max(most, in[I] + 1.0f);
    out[I] = most;  // uninitialized: 'most'
}

KERNEL(generator_not_seeded) {
    hiprandState state;
    if (MENDED) hiprand_init(1, 0, 0, &state);
    out[I] = hiprand(&state);  // uninitialized: 'state', which is declared here and not set
}
