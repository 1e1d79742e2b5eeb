// Thrust's algorithms, through its own C++ back end, mixed with kernels.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "check.h"

struct Square {
    __device__ int operator()(int x) const { return x * x; }
};

__global__ void count_down(int *values) { values[threadIdx.x] = 4 - threadIdx.x; }

__global__ void negate(thrust::device_ptr<int> values) { values[threadIdx.x] = -values[threadIdx.x]; }

int main() {
    thrust::device_vector<int> values(4);
    count_down<<<1, 4>>>(thrust::raw_pointer_cast(values.data()));
    thrust::sort(thrust::cuda::par.on(0), values.begin(), values.end());
    CHECK(values[0] == 1);

    thrust::device_ptr<int> squares(on_device<int>());
    thrust::transform(values.begin(), values.end(), squares, Square());
    thrust::transform(squares, squares + 4, squares, [] __device__(int x) { return x + 1; });
    CHECK(thrust::reduce(squares, squares + 4) == 34 && fetch(squares.get() + 3) == 17);
    CHECK(thrust::reduce(thrust::device, squares, squares + 2, *thrust::make_constant_iterator(1)) == 8);
    negate<<<1, 4>>>(squares);
    CHECK(squares[3] == -17);
    puts("passed");
}
