// Host code names the device's variables, and shares types and functions with device code.
#include <cuComplex.h>
#include <cuda_fp8.h>

#include <cub/cub.cuh>

#include "check.h"

typedef cub::BlockReduce<int, 32> Reduce;
struct Scratch { Reduce::TempStorage storage; };

__constant__ float weights[2];
static __device__ int counter = 5;
namespace tables { __device__ long first, second = 2; }
__managed__ int managed = 10;
__shared__ Scratch scratch;

__device__ float doubled(float x) { return __fadd_rn(x, x); }
__device__ float (*operation)(float) = doubled;

struct Point {
    float x;
    __host__ __device__ Point(float x) : x(x) {}
    __device__ Point() : x(threadIdx.x) {}
    __device__ float fast() const { return __expf(x); }
    __host__ __device__ float clamped() const { return min(max(x, 0.f), 1.f) * rsqrtf(4); }
};

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return __popc(1);
#else
    return 0;
#endif
}
__host__ __device__ int lane() { return threadIdx.x; }
__host__ __device__ int blocks(int count, dim3 blockDim) { return count / blockDim.x; }

__global__ void use(float *out, float (*function)(float), Point point, half h, __nv_bfloat16 b) {
    int threads = Reduce(scratch.storage).Sum(1);
    if (lane() != 0) return;
    counter += side() + threads;
    tables::second += tables::first;
    managed *= 2;
    *out = function(weights[1]) + point.clamped() + float(h) + float(b) + Point().fast();
}

int main() {
    float host_weights[] = {1, 4}, *out = on_device<float>(), (*function)(float);
    long first = 40, second;
    int count;
    cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights);
    cudaMemcpyToSymbol(tables::first, &first, sizeof first);
    cudaMemcpyFromSymbol(&function, operation, sizeof function);
    managed += 1;
    use<<<1, 32>>>(out, function, Point(3), __float2half(0.25f) + half(1), __float2bfloat16(16));
    CHECK(fetch(out) == 8 + 0.5 + 1.25 + 16 + 1);
    cudaMemcpyFromSymbol(&count, counter, sizeof count);
    cudaMemcpyFromSymbol(&second, tables::second, sizeof second);
    CHECK(count == 38 && second == 42 && managed == 22);

    CHECK(side() == 0 && blocks(64, 32) == 2 && Point(3).clamped() == 0.5);
    CHECK(__half_as_ushort(__float2half(1.0009765625f)) == 0x3c01 && __half2float(__hmul(half(3), half(5))) == 15);
    CHECK(__nv_fp8_e4m3(448.f).__x == 0x7e && cuCimagf(cuCmulf({0, 1}, {2, 0})) == 2);
    CHECK(fabs(erfinv(erf(1.5)) - 1.5) < 1e-14 && fabs(normcdfinv(normcdf(-6.0)) + 6) < 1e-14 && sinpi(3.0) == 0);
    puts("passed");
}
