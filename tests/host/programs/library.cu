// Host code names the library's types, and agrees with device code on their layout and values.
#include <cooperative_groups.h>
#include <curand_kernel.h>

#include <complex>
#include <cstdio>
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

int main() {
    unsigned *values;
    curandState *state, own;
    cudaMallocManaged(&values, 2 * sizeof *values);
    cudaMalloc(&state, sizeof(curandState));
    fill<<<1, 1>>>({values, 2}, state, {'a', {5, 2}, 'b', {0, 100}});
    cudaDeviceSynchronize();
    curand_init(7, 5, 3, &own);
    puts(values[0] == curand(&own) && values[1] == 124 && side() == 2 ? "passed" : "failed");
}
