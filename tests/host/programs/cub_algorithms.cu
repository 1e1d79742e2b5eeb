// CUB's device-wide algorithms, which run on the host.
#include <cub/cub.cuh>

#include "check.h"

__device__ bool is_odd(int x) { return x % 2; }
struct Odd {
    __device__ bool operator()(int x) const { return is_odd(x); }
};

__global__ void fill(int *values, float *keys) {
    values[threadIdx.x] = threadIdx.x;
    keys[threadIdx.x] = 3.5f - threadIdx.x;
}

int main() {
    int *values = on_device<int>(), *out = on_device<int>(), *count = on_device<int>();
    float *keys = on_device<float>(), *sorted = on_device<float>();
    fill<<<1, 8>>>(values, keys);
    size_t bytes = 0;
    cub::DeviceReduce::Sum(nullptr, bytes, values, out, 8);
    void *scratch = on_device<char>();
    CHECK(bytes > 0 && bytes <= 64);

    cub::DeviceReduce::Sum(scratch, bytes, values, out, 8);
    CHECK(fetch(out) == 28);
    cub::DeviceReduce::Max(scratch, bytes, values, out, 8);
    CHECK(fetch(out) == 7);
    cub::DeviceScan::ExclusiveSum(scratch, bytes, values, out, 8);
    CHECK(fetch(out) == 0 && fetch(out + 7) == 21);
    cub::DeviceScan::InclusiveSum(scratch, bytes, values, out, 8);
    CHECK(fetch(out + 7) == 28);
    cub::DeviceSelect::If(scratch, bytes, values, out, count, 8, Odd());
    CHECK(fetch(count) == 4 && fetch(out + 3) == 7);
    cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, values, out, 8);
    CHECK(fetch(sorted) == -3.5f && fetch(sorted + 4) == 0.5f && fetch(out) == 7 && fetch(out + 7) == 0);
    cub::DeviceRadixSort::SortKeysDescending(scratch, bytes, values, out, 8, 0, 1);
    CHECK(fetch(out) == 1 && fetch(out + 4) == 0);
    puts("passed");
}
