// Host code names the library's types, and agrees with device code on their layout and values.
#include <cooperative_groups.h>
#include <curand_kernel.h>

#include <complex>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/functional>
#include <cuda/std/complex>
#include <cuda/std/span>
#include <nv/target>

struct Job {
    char tag;
    cuda::std::complex<float> aligned;
    char other;
    std::complex<double> plain;
};

__host__ __device__ int side() { NV_IF_ELSE_TARGET(NV_IS_DEVICE, (return 1;), (return 2;)) }

__global__ void fill(cuda::std::span<unsigned> out, curandState *state, Job job) {
    curand_init(7, 5, 3, state);
    out[0] = curand(state);
    out[1] = (job.aligned * job.aligned).real() + job.plain.imag() + out.size() + side();
}

__global__ void count_blocks(unsigned *count) {
    if (threadIdx.x == 0) atomicAdd(count, 1);
    cooperative_groups::this_grid().sync();
    if (*count != gridDim.x) __trap();
}

struct Tally {
    char tag;
    cuda::atomic<int, cuda::thread_scope_device> most;
    cuda::std::atomic<float> sum;
};

template <class Op> __global__ void tally(Tally *all, Op op) {
    all->most.fetch_max(op(threadIdx.x, 9u), cuda::memory_order_relaxed);
    all->sum += 0.5f;
}

bool atomics_are_shared() {
    Tally *all;
    cudaMallocManaged(&all, sizeof *all);
    all->most = 1;
    all->sum.store(2, cuda::std::memory_order_release);
    tally<<<cuda::ceil_div(3, 2), 32>>>(all, cuda::minimum<>());
    cudaDeviceSynchronize();
    int expected = 0;
    return !all->most.compare_exchange_strong(expected, 0) && expected == 9 && ++all->most == 10 && all->sum == 34;
}

int main() {
    if (!atomics_are_shared()) return 1;
    unsigned *values;
    curandState *state, own;
    cudaMallocManaged(&values, 2 * sizeof *values);
    cudaMalloc(&state, sizeof(curandState));
    for (int blocks : {6, 3}) {
        void *arguments[] = {&values};
        cudaMemset(values, 0, sizeof *values);
        if (cudaLaunchCooperativeKernel(count_blocks, blocks, 32, arguments) || cudaDeviceSynchronize()) return 1;
    }
    fill<<<1, 1>>>({values, 2}, state, {'a', {5, 2}, 'b', {0, 100}});
    cudaDeviceSynchronize();
    curand_init(7, 5, 3, &own);
    puts(values[0] == curand(&own) && values[1] == 124 && side() == 2 ? "passed" : "failed");
}
