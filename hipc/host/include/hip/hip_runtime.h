// All of HIP that host code sees. A C++ file that includes this is compiled as HIP.
#pragma once

#include "hip_runtime_api.h"

#undef hipLaunchKernelGGL
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
    (::__hipc::configure(grid, block, shared, stream), (kernel)(__VA_ARGS__))

// Its flags only allow the launch to be reordered.
#define hipExtLaunchKernelGGL(kernel, grid, block, shared, stream, start, stop, flags, ...) \
    do {                                                                                    \
        hipStream_t __stream = stream;                                                      \
        ::__hipc::record_if_given(start, __stream);                                         \
        hipLaunchKernelGGL((kernel), grid, block, shared, __stream, __VA_ARGS__);           \
        ::__hipc::record_if_given(stop, __stream);                                          \
    } while (false)

#ifdef __cplusplus
#include <algorithm>
#include <limits>

typedef unsigned char uchar;
typedef unsigned long long ullong;

namespace __hipc {
static inline void record_if_given(hipEvent_t event, hipStream_t stream) {
    if (event) hipEventRecord(event, stream);
}
}  // namespace __hipc

#ifdef __HIPC_WARP_SIZE__
static constexpr int warpSize = __HIPC_WARP_SIZE__;
#endif
#endif
