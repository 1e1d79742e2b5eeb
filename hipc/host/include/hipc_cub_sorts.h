// CUB's device-wide sorts, which are all stable here. hipc_cub.h includes this.
#pragma once

namespace __hipc {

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

template <bool descending, class Key>
std::vector<size_t> radix_order(const Key *keys, size_t count, int begin, int end) {
    return sorted_indexes(count, [&](size_t a, size_t b) {
        if (descending) std::swap(a, b);
        return radix_digits(keys[a], begin, end) < radix_digits(keys[b], begin, end);
    });
}

}  // namespace __hipc

namespace cub {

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

// `Bits` and `...` are the last parameters and the range of bits, which only a radix sort lets its caller choose.
#define HIPC_SEGMENTED_SORTS(Kind, Direction, descending, Bits, ...)                                                  \
    template <class Key, class Value, class Starts, class Ends>                                                       \
    static cudaError_t Kind##Pairs##Direction(HIPC_SCRATCH, const Key *keys, Key *sorted_keys, const Value *values,   \
                                              Value *sorted_values, size_t, HIPC_SEGMENTS, Bits) {                    \
        HIPC_RUN_SEGMENTS(auto order = __hipc::radix_order<descending>(keys + start, count, __VA_ARGS__);             \
                          __hipc::gather(keys + start, sorted_keys + start, order);                                   \
                          __hipc::gather(values + start, sorted_values + start, order));                              \
    }                                                                                                                 \
    template <class Key, class Starts, class Ends>                                                                    \
    static cudaError_t Kind##Keys##Direction(HIPC_SCRATCH, const Key *keys, Key *sorted, size_t, HIPC_SEGMENTS,       \
                                             Bits) {                                                                  \
        HIPC_RUN_SEGMENTS(auto order = __hipc::radix_order<descending>(keys + start, count, __VA_ARGS__);             \
                          __hipc::gather(keys + start, sorted + start, order));                                       \
    }

#define HIPC_ALL_BITS 0, 8 * sizeof(Key)

struct DeviceSegmentedRadixSort {
    HIPC_SEGMENTED_SORTS(Sort, , false, HIPC_BITS, begin, end)
    HIPC_SEGMENTED_SORTS(Sort, Descending, true, HIPC_BITS, begin, end)
};

struct DeviceSegmentedSort {
    HIPC_SEGMENTED_SORTS(Sort, , false, HIPC_STREAM, HIPC_ALL_BITS)
    HIPC_SEGMENTED_SORTS(Sort, Descending, true, HIPC_STREAM, HIPC_ALL_BITS)
    HIPC_SEGMENTED_SORTS(StableSort, , false, HIPC_STREAM, HIPC_ALL_BITS)
    HIPC_SEGMENTED_SORTS(StableSort, Descending, true, HIPC_STREAM, HIPC_ALL_BITS)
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
    template <class... Arguments> static cudaError_t StableSortKeys(HIPC_SCRATCH, Arguments... rest) {
        return SortKeys(scratch, bytes, rest...);
    }
    template <class... Arguments> static cudaError_t StableSortPairs(HIPC_SCRATCH, Arguments... rest) {
        return SortPairs(scratch, bytes, rest...);
    }
};

}  // namespace cub
