// The frame of a kernel whose every thread is checked by tests/lanes.py. The vendors' compilers accept it too.
#pragma once

typedef unsigned long long u64;
typedef decltype(__activemask()) mask_t;

#define FULL (~mask_t(0))

// The body knows its thread's `rank` and `lane`, an input `wide` with its halves `v` and `high`, and its own `out`.
#define BODY(name) \
    __device__ __forceinline__ void name##_body(int rank, int lane, u64 wide, unsigned v, unsigned high, u64* out)
#define KERNEL(name)                                                                         \
    BODY(name);                                                                              \
    extern "C" __global__ void name(const u64* in, u64* out, int columns) {                  \
        int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;      \
        u64 wide = in[rank];                                                                 \
        name##_body(rank, rank % warpSize, wide, wide, wide >> 32, out + rank * columns);    \
    }                                                                                        \
    BODY(name)

// The value of type T that has the low bits of `bits`, and back.
template <class T> __device__ __forceinline__ T from_bits(u64 bits) {
    T value;
    memcpy(&value, &bits, sizeof(T));
    return value;
}

template <class T> __device__ __forceinline__ u64 bits_of(T value) {
    u64 bits = 0;
    memcpy(&bits, &value, sizeof(T));
    return bits;
}
