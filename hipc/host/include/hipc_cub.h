// What host code sees of CUB: its operators, and its device-wide algorithms, which here run on the host.
//
// hipc allows those only where the device is the CPU. Each is called twice, first with no scratch memory to learn how
// much it needs, and only the second call does the work.
#pragma once

#include "../../include/macros/cub.h"
#include "cuda_runtime.h"

#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

// CUB's own headers bring these, and programs have come to rely on that.
#include <array>
#include <chrono>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/std/limits>
#if __has_include(<thrust/iterator/counting_iterator.h>)
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#endif

#include "../../include/third_party/cub_types.h"
#include "cuda_bf16.h"
#include "hipc_intrinsics.h"

namespace cub {

struct Sum {
    template <class A, class B> auto operator()(const A &a, const B &b) const { return a + b; }
};
struct Min {
    template <class A, class B> auto operator()(const A &a, const B &b) const { return b < a ? b : a; }
};
struct Max {
    template <class A, class B> auto operator()(const A &a, const B &b) const { return a < b ? b : a; }
};

template <class T> struct DoubleBuffer {
    T *d_buffers[2];
    int selector = 0;
    DoubleBuffer(T *current = nullptr, T *alternate = nullptr) : d_buffers{current, alternate} {}
    T *Current() { return d_buffers[selector]; }
    T *Alternate() { return d_buffers[selector ^ 1]; }
};

// It caches nothing, so its settings do not matter.
struct CachingDeviceAllocator {
    template <class... Settings> CachingDeviceAllocator(Settings...) {}
    cudaError_t DeviceAllocate(void **pointer, size_t size, cudaStream_t = nullptr) { return cudaMalloc(pointer, size); }
    cudaError_t DeviceFree(void *pointer) { return cudaFree(pointer); }
    cudaError_t FreeAllCached() { return cudaSuccess; }
};

inline cudaError_t Debug(cudaError_t error, const char *file, int line) {
    if (error) fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(error));
    return error;
}

#define CubDebug(error) ::cub::Debug(cudaError_t(error), __FILE__, __LINE__)
#define CubDebugExit(error) \
    if (CubDebug(error)) { exit(1); }

}  // namespace cub

namespace __hipc {

template <class Iterator> using element = typename std::iterator_traits<Iterator>::value_type;

template <class Work> cudaError_t device_algorithm(void *scratch, size_t &bytes, cudaStream_t stream, Work work) {
    if (!scratch) {
        bytes = 1;
        return cudaSuccess;
    }
    cudaError_t error = cudaStreamSynchronize(stream);
    if (error == cudaSuccess) work();
    return error;
}

// Halving keeps a float's rounding errors as small as a GPU's tree does.
template <class T, class In, class Op> T reduce_range(In in, size_t start, size_t end, Op &op) {
    if (end - start == 1) return in[start];
    size_t middle = start + (end - start) / 2;
    return op(reduce_range<T>(in, start, middle, op), reduce_range<T>(in, middle, end, op));
}

// Calls `visit(number, start, end)` for each run of equal items, and returns how many there are.
template <class In, class Visit> size_t for_each_run(In in, size_t count, Visit visit) {
    size_t runs = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (++end < count && in[end] == in[end - 1]) {
        }
        visit(runs++, start, end);
    }
    return runs;
}

// The first item that none precedes, with its index. With no items, CUB gives the index 1.
template <class In, class Precedes>
cub::KeyValuePair<int, element<In>> first_extreme(In in, size_t count, Precedes precedes, element<In> if_empty) {
    if (!count) return {1, if_empty};
    int index = std::min_element(in, in + count, precedes) - in;
    return {index, in[index]};
}
template <class In> auto first_least(In in, size_t count) {
    return first_extreme(in, count, std::less<element<In>>(), std::numeric_limits<element<In>>::max());
}
template <class In> auto first_greatest(In in, size_t count) {
    return first_extreme(in, count, std::greater<element<In>>(), std::numeric_limits<element<In>>::lowest());
}

template <class In, class Op, class T> auto reduced(In in, size_t count, Op op, T initial) {
    using Total = std::decay_t<decltype(op(initial, *in))>;
    return count ? Total(op(initial, reduce_range<Total>(in, 0, count, op))) : Total(initial);
}

// The items that are kept go to the front, and the others to the back in reverse.
template <class In, class Out, class Keeps> size_t partition(In in, Out out, size_t count, Keeps keeps) {
    size_t front = 0, back = count;
    for (size_t i = 0; i < count; ++i) out[keeps(i) ? front++ : --back] = in[i];
    return front;
}

template <class T> size_t even_bin(T sample, T lower, T upper, int bins, std::true_type /* is an integer */) {
    return (__int128(sample) - lower) * bins / (__int128(upper) - lower);
}
template <class T> size_t even_bin(T sample, T lower, T upper, int bins, std::false_type) {
    return std::min(int((sample - lower) * (T(bins) / (upper - lower))), bins - 1);
}

}  // namespace __hipc

#define HIPC_SCRATCH void *scratch, size_t &bytes
#define HIPC_STREAM cudaStream_t stream = nullptr
#define HIPC_RUN(...) return __hipc::device_algorithm(scratch, bytes, stream, [&] { __VA_ARGS__; })

namespace cub {

#define HIPC_EXTREMES_OF_ALL(Name, find)                                                                       \
    template <class In, class Out>                                                                             \
    static cudaError_t Name(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {                         \
        HIPC_RUN(*out = __hipc::find(in, count).value);                                                        \
    }                                                                                                          \
    template <class In, class Out>                                                                             \
    static cudaError_t Arg##Name(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {                    \
        HIPC_RUN(auto found = __hipc::find(in, count); *out = __hipc::element<Out>(found.key, found.value));   \
    }                                                                                                          \
    template <class In, class Out, class Index, class = __hipc::element<Index>>                                \
    static cudaError_t Arg##Name(HIPC_SCRATCH, In in, Out out, Index index, size_t count, HIPC_STREAM) {       \
        HIPC_RUN(auto found = __hipc::find(in, count); *out = found.value; *index = found.key);                \
    }

struct DeviceReduce {
    template <class In, class Out, class Op, class T>
    static cudaError_t Reduce(HIPC_SCRATCH, In in, Out out, size_t count, Op op, T initial, HIPC_STREAM) {
        HIPC_RUN(*out = __hipc::reduced(in, count, op, initial));
    }
    template <class In, class Out> static cudaError_t Sum(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {
        return Reduce(scratch, bytes, in, out, count, cub::Sum(), __hipc::element<Out>(), stream);
    }
    template <class In, class Out, class Op, class Transform, class T>
    static cudaError_t TransformReduce(HIPC_SCRATCH, In in, Out out, size_t count, Op op, Transform transform,
                                       T initial, HIPC_STREAM) {
        std::vector<std::decay_t<decltype(transform(*in))>> items;
        HIPC_RUN(std::transform(in, in + count, std::back_inserter(items), transform);
                 *out = __hipc::reduced(items.begin(), count, op, initial));
    }
    template <class Keys, class Unique, class In, class Out, class Runs, class Op>
    static cudaError_t ReduceByKey(HIPC_SCRATCH, Keys keys, Unique unique, In in, Out out, Runs runs, Op op,
                                   size_t count, HIPC_STREAM) {
        auto write = [&](size_t run, size_t start, size_t end) {
            unique[run] = keys[start];
            out[run] = __hipc::reduce_range<std::decay_t<decltype(op(*in, *in))>>(in, start, end, op);
        };
        HIPC_RUN(*runs = __hipc::for_each_run(keys, count, write));
    }
    HIPC_EXTREMES_OF_ALL(Min, first_least)
    HIPC_EXTREMES_OF_ALL(Max, first_greatest)
};

// The statement is run for each segment, which has `count` items from `start`.
#define HIPC_SEGMENTS size_t segments, Starts starts, Ends ends
#define HIPC_RUN_SEGMENTS(...)                                                      \
    HIPC_RUN(for (size_t segment = 0; segment < segments; ++segment) {              \
        size_t start = starts[segment], stop = ends[segment];                       \
        size_t count = stop > start ? stop - start : 0;                             \
        __VA_ARGS__;                                                                \
    })
#define HIPC_SEGMENTED_REDUCTION(Name, ...)                                         \
    template <class In, class Out, class Starts, class Ends>                        \
    static cudaError_t Name(HIPC_SCRATCH, In in, Out out, HIPC_SEGMENTS, HIPC_STREAM) { \
        HIPC_RUN_SEGMENTS(out[segment] = __VA_ARGS__);                              \
    }

struct DeviceSegmentedReduce {
    template <class In, class Out, class Starts, class Ends, class Op, class T>
    static cudaError_t Reduce(HIPC_SCRATCH, In in, Out out, HIPC_SEGMENTS, Op op, T initial, HIPC_STREAM) {
        HIPC_RUN_SEGMENTS(out[segment] = __hipc::reduced(in + start, count, op, initial));
    }
    HIPC_SEGMENTED_REDUCTION(Sum, __hipc::reduced(in + start, count, cub::Sum(), __hipc::element<Out>()))
    HIPC_SEGMENTED_REDUCTION(Min, __hipc::first_least(in + start, count).value)
    HIPC_SEGMENTED_REDUCTION(Max, __hipc::first_greatest(in + start, count).value)
    HIPC_SEGMENTED_REDUCTION(ArgMin, __hipc::first_least(in + start, count))
    HIPC_SEGMENTED_REDUCTION(ArgMax, __hipc::first_greatest(in + start, count))
};

struct DeviceScan {
    template <class In, class Out, class Op, class T>
    static cudaError_t ExclusiveScan(HIPC_SCRATCH, In in, Out out, Op op, T initial, size_t count, HIPC_STREAM) {
        std::decay_t<decltype(op(initial, *in))> total = initial;
        HIPC_RUN(for (size_t i = 0; i < count; ++i) out[i] = std::exchange(total, op(total, in[i])));
    }
    template <class In, class Out, class Op>
    static cudaError_t InclusiveScan(HIPC_SCRATCH, In in, Out out, Op op, size_t count, HIPC_STREAM) {
        HIPC_RUN(if (count == 0) return; std::decay_t<decltype(op(*in, *in))> total = in[0]; out[0] = total;
                 for (size_t i = 1; i < count; ++i) out[i] = total = op(total, in[i]));
    }
    template <class In, class Out>
    static cudaError_t ExclusiveSum(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {
        return ExclusiveScan(scratch, bytes, in, out, Sum(), __hipc::element<In>(), count, stream);
    }
    template <class In, class Out>
    static cudaError_t InclusiveSum(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {
        return InclusiveScan(scratch, bytes, in, out, Sum(), count, stream);
    }
    template <class Items> static cudaError_t ExclusiveSum(HIPC_SCRATCH, Items items, size_t count) {
        return ExclusiveSum(scratch, bytes, items, items, count);
    }
    template <class Items> static cudaError_t InclusiveSum(HIPC_SCRATCH, Items items, size_t count) {
        return InclusiveSum(scratch, bytes, items, items, count);
    }
};

struct DeviceSelect {
    template <class In, class Flags, class Out, class Selected>
    static cudaError_t Flagged(HIPC_SCRATCH, In in, Flags flags, Out out, Selected selected, size_t count, HIPC_STREAM) {
        size_t kept = 0;
        HIPC_RUN(for (size_t i = 0; i < count; ++i) if (flags[i]) out[kept++] = in[i]; *selected = kept);
    }
    template <class In, class Out, class Selected, class Test>
    static cudaError_t If(HIPC_SCRATCH, In in, Out out, Selected selected, size_t count, Test test, HIPC_STREAM) {
        HIPC_RUN(*selected = std::copy_if(in, in + count, out, test) - out);
    }
    template <class In, class Out, class Selected>
    static cudaError_t Unique(HIPC_SCRATCH, In in, Out out, Selected selected, size_t count, HIPC_STREAM) {
        HIPC_RUN(*selected = std::unique_copy(in, in + count, out) - out);
    }
};

struct DevicePartition {
    template <class In, class Flags, class Out, class Kept>
    static cudaError_t Flagged(HIPC_SCRATCH, In in, Flags flags, Out out, Kept kept, size_t count, HIPC_STREAM) {
        HIPC_RUN(*kept = __hipc::partition(in, out, count, [&](size_t i) { return bool(flags[i]); }));
    }
    template <class In, class Out, class Kept, class Test>
    static cudaError_t If(HIPC_SCRATCH, In in, Out out, Kept kept, size_t count, Test test, HIPC_STREAM) {
        HIPC_RUN(*kept = __hipc::partition(in, out, count, [&](size_t i) { return test(in[i]); }));
    }
};

struct DeviceRunLengthEncode {
    template <class In, class Out, class Lengths, class Runs>
    static cudaError_t Encode(HIPC_SCRATCH, In in, Out out, Lengths lengths, Runs runs, size_t count, HIPC_STREAM) {
        auto write = [&](size_t run, size_t start, size_t end) {
            out[run] = in[start];
            lengths[run] = end - start;
        };
        HIPC_RUN(*runs = __hipc::for_each_run(in, count, write));
    }
};

// The bins lie between the levels, so there is one fewer of them.
struct DeviceHistogram {
    template <class In, class Counter, class Level>
    static cudaError_t HistogramEven(HIPC_SCRATCH, In in, Counter *bins, int levels, Level lower, Level upper,
                                     size_t count, HIPC_STREAM) {
        using T = std::common_type_t<Level, __hipc::element<In>>;
        auto tally = [&](T sample) {
            if (sample >= T(lower) && sample < T(upper))
                ++bins[__hipc::even_bin<T>(sample, lower, upper, levels - 1, std::is_integral<T>())];
        };
        HIPC_RUN(std::fill_n(bins, levels - 1, 0); std::for_each(in, in + count, tally));
    }
    template <class In, class Counter, class Level>
    static cudaError_t HistogramRange(HIPC_SCRATCH, In in, Counter *bins, int levels, const Level *bounds, size_t count,
                                      HIPC_STREAM) {
        auto tally = [&](Level sample) {
            int above = std::upper_bound(bounds, bounds + levels, sample) - bounds;
            if (above > 0 && above < levels) ++bins[above - 1];
        };
        HIPC_RUN(std::fill_n(bins, levels - 1, 0); std::for_each(in, in + count, tally));
    }
};

}  // namespace cub

#include "hipc_cub_sorts.h"
