// CUB's device-wide algorithms, which run on the host.
#include <cub/cub.cuh>

#include "check.h"

__device__ bool is_odd(int x) { return x % 2; }
struct Odd {
    __device__ bool operator()(int x) const { return is_odd(x); }
};

__constant__ int threshold;
__device__ int bits_seen;
struct Large {
    __device__ bool operator()(int x) const {
        atomicAdd(&bits_seen, __popc(x));
        return __powf(x, 2) > threshold * threshold + 0.5f;
    }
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

    using Items = std::vector<int>;
    auto with = [](const Items &items) {
        int *memory = on_device<int>();
        cudaMemcpy(memory, items.data(), items.size() * sizeof(int), cudaMemcpyHostToDevice);
        return memory;
    };
    auto holds = [](const int *memory, const Items &items) { return std::equal(items.begin(), items.end(), memory); };
    int *runs = with({5, 5, 2, 9, 9, 9, 2, 4}), *bounds = with({0, 3, 3, 8}), *more = on_device<int>();
    cub::DeviceRunLengthEncode::Encode(scratch, bytes, runs, out, more, count, 8);
    CHECK(fetch(count) == 5 && holds(out, {5, 2, 9, 2, 4}) && holds(more, {2, 1, 3, 1, 1}));
    cub::DeviceReduce::ReduceByKey(scratch, bytes, runs, out, values, more, count, cuda::std::plus<>(), 8);
    CHECK(fetch(count) == 5 && holds(more, {1, 2, 12, 6, 7}));
    cub::DeviceReduce::ArgMax(scratch, bytes, runs, out, more, 8);
    CHECK(fetch(out) == 9 && fetch(more) == 3);
    auto *pair = on_device<cub::KeyValuePair<int, int>>();
    cub::DeviceReduce::ArgMin(scratch, bytes, runs, pair, 8, 0);
    CHECK(fetch(pair).key == 2 && fetch(pair).value == 2);
    cub::DeviceReduce::TransformReduce(scratch, bytes, runs, out, 8, cuda::std::plus<int>(), Odd(), 100);
    CHECK(fetch(out) == 105);
    cub::DevicePartition::If(scratch, bytes, values, out, count, 8, Odd());
    CHECK(fetch(count) == 4 && holds(out, {1, 3, 5, 7, 6, 4, 2, 0}));
    cub::DeviceHistogram::HistogramEven(scratch, bytes, keys, out, 3, -1.0f, 3.5f, 8);
    CHECK(holds(out, {2, 2}));
    cub::DeviceHistogram::HistogramEven(scratch, bytes, runs, out, 4, 2, 9, 8);
    CHECK(holds(out, {3, 2, 0}));
    cub::DeviceHistogram::HistogramRange(scratch, bytes, runs, out, 4, bounds, 8);
    CHECK(holds(out, {2, 0, 3}));
    cub::DeviceSegmentedReduce::Sum(scratch, bytes, runs, out, 3, bounds, bounds + 1);
    CHECK(holds(out, {12, 0, 33}));
    cub::DeviceSegmentedSort::SortKeys(scratch, bytes, runs, out, 8, 3, bounds, bounds + 1);
    CHECK(holds(out, {2, 5, 5, 2, 4, 9, 9, 9}));
    cub::DeviceSegmentedRadixSort::SortPairsDescending(scratch, bytes, runs, out, values, more, 8, 3, bounds, bounds + 1);
    CHECK(holds(more, {0, 1, 2, 3, 4, 5, 7, 6}));
    cub::DeviceScan::InclusiveSum(scratch, bytes, bounds, 4);
    CHECK(holds(bounds, {0, 3, 6, 14}));

    // A function object sees the device's variables, and has the commonest intrinsics.
    int least = 4;
    CubDebugExit(cudaMemcpyToSymbol(threshold, &least, sizeof least));
    cub::DeviceSelect::If(scratch, bytes, runs, out, count, 8, Large());
    cudaMemcpyFromSymbol(&least, bits_seen, sizeof least);
    CHECK(fetch(count) == 5 && least == 13);
    puts("passed");
}
