// The ways to declare a kernel and to name it in a launch.
#include <cooperative_groups.h>

#include "check.h"

namespace cg = cooperative_groups;

__device__ int rank_in(cg::thread_block block) { return block.thread_rank(); }
__device__ int twice(int x) { return __shfl_sync(__activemask(), x, threadIdx.x) * 2; }

__global__ void plain(int *out, int value = 7) { out[rank_in(cg::this_thread_block())] = twice(value); }
static __global__ void __launch_bounds__(32) internal(int *__restrict__ out) { *out = 1; }
extern "C" __global__ void c_linkage(int *out) { *out = 2; }
__global__ void unnamed(int, int *out, const float[], dim3, unsigned long, void (*)(int)) { *out = 3; }
__global__ void overloaded(int *out, float) { *out = 4; }
__global__ void overloaded(int *out, double) { *out = 5; }
__global__ void nothing(void) {}

namespace outer {
namespace {
__global__ void hidden(int *out) { *out = 6; }
}  // namespace
__global__ void declared_first(int *out);
}  // namespace outer
__global__ void outer::declared_first(int *out) { *out = 8; }

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

int *early = [] {
    int *out = on_device<int>();
    internal<<<1, 1>>>(out);
    return out;
}();

int launched_in_an_argument(int *out) { return c_linkage<<<1, 1>>>(out), 10; }

int main() {
    int *out = on_device<int>();
    CHECK(fetch(early) == 1);

    plain<<<1, 32>>>(out);
    CHECK(fetch(out + 31) == 14);
    plain<<<dim3(1),
            64 >> 1, 0, 0>>>(out, launched_in_an_argument(out));
    CHECK(__builtin_LINE() == __LINE__ && fetch(out + 31) == 20);

    if (out) unnamed << <1, 1>> > (0, out, nullptr, dim3(), 0, nullptr);
    else ::nothing<<<1, 1>>>();
    CHECK(fetch(out) == 3);
    LAUNCH(overloaded, out, 0.f);
    CHECK(fetch(out) == 4);
    LAUNCH((overloaded), out, 0.0);
    CHECK(fetch(out) == 5);
    ::outer::hidden<<<1, 1>>>(out);
    CHECK(fetch(out) == 6);

    struct {
        void (*kernels[2])(int *) = {outer::declared_first, c_linkage};
    } table;
    table.kernels[0]<<<1, 1>>>(out);
    CHECK(fetch(out) == 8);
    void *arguments[] = {&out};
    cudaLaunchKernel((void *)table.kernels[1], 1, 1, arguments, 0, 0);
    CHECK(fetch(out) == 2);
    puts("passed");
}
