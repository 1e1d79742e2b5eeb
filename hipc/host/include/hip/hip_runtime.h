// All of HIP that host code sees. A C++ file that includes this is compiled as HIP.
#pragma once

#include "hip_runtime_api.h"

#undef hipLaunchKernelGGL
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
    (::__hipc::configure(grid, block, shared, stream), (kernel)(__VA_ARGS__))

#ifdef __cplusplus
#include <algorithm>
#include <limits>

typedef unsigned char uchar;
typedef unsigned long long ullong;

#ifdef __HIPC_WARP_SIZE__
static constexpr int warpSize = __HIPC_WARP_SIZE__;
#endif
#endif
