// What hipcc accepts and nvcc does not.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "check.h"

__host__ int side() { return 0; }
__device__ int side() { return 1; }

template <class T, int N> __global__ void scale(T *out, T value) { *out = value * N + side(); }
template <class F> __global__ void call(F f) { f(); }
static __global__ void widen(float *out, half2 pair) { *out = __high2float(pair); }

typedef float quad __attribute__((ext_vector_type(4)));
__global__ void last(float *out, quad values) { *out = values.w + warpSize; }

int main() {
    float2 *pairs = on_device<float2>();
    hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<float2, 3>), 1, 1, 0, 0, pairs, float2(1, 2) + 1);
    CHECK(fetch(pairs) == float2(7, 10) && side() == 0);

    float *out = on_device<float>();
    char step = 2;
    hipLaunchKernelGGL(widen, 1, 1, 0, 0, out, __floats2half2_rn(1, 5));
    call<<<1, 1>>>([=] { *out += step + threadIdx.x; });
    CHECK(fetch(out) == 7 && hipGetLastError() == hipSuccess);
    last<<<1, 1>>>(out, quad{1, 2, 3, 4} * 2);
    CHECK(sizeof(quad) == 16 && fetch(out) == 8 + warpSize);
    puts("passed");
}
