// What host code sees of CUB: its operators, and its device-wide algorithms, which here run on the host.
//
// hipc allows those only where the device is the CPU. Each is called twice, first with no scratch memory to learn how
// much it needs, and only the second call does the work.
#pragma once

#include "../../include/macros/cub.h"
#include "cuda_runtime.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

// CUB's own headers bring these, and programs have come to rely on that.
#include <chrono>
#if __has_include(<thrust/iterator/counting_iterator.h>)
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#endif

#include "../../include/third_party/cub_types.h"
#include "cuda_bf16.h"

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

// A key's bits, changed so that they order as the keys do. -0.0 counts as 0.0.
template <class Key> uint64_t radix_digits(Key key, int begin, int end) {
    using Bits = unsigned_of_size<sizeof(Key)>;
    Bits bits = __builtin_bit_cast(Bits, key);
    bool is_negative_zero = !std::is_integral<Key>::value && bits == cub::Traits<Key>::HIGH_BIT;
    bits = cub::Traits<Key>::TwiddleIn(is_negative_zero ? 0 : bits);
    return end > begin ? uint64_t(bits) << (64 - end) >> (64 - end + begin) : 0;
}

// The indexes from 0 to `count`, in a stable order.
template <class Precedes> std::vector<size_t> sorted_indexes(size_t count, Precedes precedes) {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), precedes);
    return order;
}

template <class In, class Out> void gather(In in, Out out, const std::vector<size_t> &order) {
    std::vector<element<In>> copy(in, in + order.size());
    for (size_t i = 0; i < order.size(); ++i) out[i] = copy[order[i]];
}

template <bool descending, class Key> std::vector<size_t> radix_order(const Key *keys, size_t count, int begin, int end) {
    return sorted_indexes(count, [&](size_t a, size_t b) {
        if (descending) std::swap(a, b);
        return radix_digits(keys[a], begin, end) < radix_digits(keys[b], begin, end);
    });
}

}  // namespace __hipc

#define HIPC_SCRATCH void *scratch, size_t &bytes
#define HIPC_STREAM cudaStream_t stream = nullptr
#define HIPC_RUN(...) return __hipc::device_algorithm(scratch, bytes, stream, [&] { __VA_ARGS__; })

namespace cub {

struct DeviceReduce {
    template <class In, class Out, class Op, class T>
    static cudaError_t Reduce(HIPC_SCRATCH, In in, Out out, size_t count, Op op, T initial, HIPC_STREAM) {
        using Total = std::decay_t<decltype(op(initial, *in))>;
        HIPC_RUN(*out = count ? op(initial, __hipc::reduce_range<Total>(in, 0, count, op)) : Total(initial));
    }
    template <class In, class Out> static cudaError_t Sum(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {
        return Reduce(scratch, bytes, in, out, count, cub::Sum(), __hipc::element<Out>(), stream);
    }
    template <class In, class Out> static cudaError_t Min(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {
        HIPC_RUN(*out = count ? *std::min_element(in, in + count) : std::numeric_limits<__hipc::element<In>>::max());
    }
    template <class In, class Out> static cudaError_t Max(HIPC_SCRATCH, In in, Out out, size_t count, HIPC_STREAM) {
        HIPC_RUN(*out = count ? *std::max_element(in, in + count) : std::numeric_limits<__hipc::element<In>>::lowest());
    }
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

#define HIPC_BITS int begin = 0, int end = 8 * sizeof(Key), HIPC_STREAM
#define HIPC_RADIX_SORTS(Direction, descending)                                                                       \
    template <class Key>                                                                                              \
    static cudaError_t SortKeys##Direction(HIPC_SCRATCH, const Key *keys, Key *sorted, size_t count, HIPC_BITS) {     \
        HIPC_RUN(__hipc::gather(keys, sorted, __hipc::radix_order<descending>(keys, count, begin, end)));             \
    }                                                                                                                 \
    template <class Key, class Value>                                                                                 \
    static cudaError_t SortPairs##Direction(HIPC_SCRATCH, const Key *keys, Key *sorted_keys, const Value *values,     \
                                            Value *sorted_values, size_t count, HIPC_BITS) {                          \
        HIPC_RUN(auto order = __hipc::radix_order<descending>(keys, count, begin, end);                               \
                 __hipc::gather(keys, sorted_keys, order); __hipc::gather(values, sorted_values, order));             \
    }                                                                                                                 \
    template <class Key>                                                                                              \
    static cudaError_t SortKeys##Direction(HIPC_SCRATCH, DoubleBuffer<Key> &keys, size_t count, HIPC_BITS) {          \
        return SortKeys##Direction(scratch, bytes, keys.Current(), keys.Current(), count, begin, end, stream);        \
    }                                                                                                                 \
    template <class Key, class Value>                                                                                 \
    static cudaError_t SortPairs##Direction(HIPC_SCRATCH, DoubleBuffer<Key> &keys, DoubleBuffer<Value> &values,       \
                                            size_t count, HIPC_BITS) {                                                \
        return SortPairs##Direction(scratch, bytes, keys.Current(), keys.Current(), values.Current(),                 \
                                    values.Current(), count, begin, end, stream);                                     \
    }

struct DeviceRadixSort {
    HIPC_RADIX_SORTS(, false)
    HIPC_RADIX_SORTS(Descending, true)
};

struct DeviceMergeSort {
    template <class Keys, class Less>
    static cudaError_t SortKeys(HIPC_SCRATCH, Keys keys, size_t count, Less less, HIPC_STREAM) {
        HIPC_RUN(std::stable_sort(keys, keys + count, less));
    }
    template <class Keys, class Values, class Less>
    static cudaError_t SortPairs(HIPC_SCRATCH, Keys keys, Values values, size_t count, Less less, HIPC_STREAM) {
        HIPC_RUN(auto order = __hipc::sorted_indexes(count, [&](size_t a, size_t b) { return less(keys[a], keys[b]); });
                 __hipc::gather(keys, keys, order); __hipc::gather(values, values, order));
    }
};

}  // namespace cub
