// The macros of PyTorch's headers that appear on kernels and device functions, and around their launches.
#pragma once

#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_RESTRICT __restrict__
#define C10_WARP_SIZE __HIPC_WARP_SIZE__
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                               \
    int64_t __next_##i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; \
    for (Index i = __next_##i; __next_##i < (n); i = __next_##i += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

// Host code is never run, so a dispatch only has to call its lambda once with each type.
#define AT_DISPATCH_SWITCH(type, name, ...) [&] { __VA_ARGS__ }()
#define AT_DISPATCH_CASE(type, ...) { using scalar_t = c10::impl::ScalarTypeToCPPTypeT<type>; __VA_ARGS__(); }
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) \
    [&] { { using index_t = int32_t; __VA_ARGS__(); } { using index_t = int64_t; __VA_ARGS__(); } }()

#define __HIPC_DISPATCH_TWO(a, b, ...) AT_DISPATCH_CASE(a, __VA_ARGS__) AT_DISPATCH_CASE(b, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES(...) __HIPC_DISPATCH_TWO(c10::kDouble, c10::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) __HIPC_DISPATCH_TWO(c10::kHalf, c10::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                 \
    __HIPC_DISPATCH_TWO(c10::kByte, c10::kChar, __VA_ARGS__) \
    __HIPC_DISPATCH_TWO(c10::kInt, c10::kLong, __VA_ARGS__) AT_DISPATCH_CASE(c10::kShort, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) \
    AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)

// A family of types, and none to three more.
#define __HIPC_DISPATCH_0(family, type, name, ...) [&] { AT_DISPATCH_CASE_##family(__VA_ARGS__) }()
#define __HIPC_DISPATCH_1(family, a, type, name, ...) \
    [&] { AT_DISPATCH_CASE_##family(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) }()
#define __HIPC_DISPATCH_2(family, a, b, type, name, ...) \
    [&] { AT_DISPATCH_CASE_##family(__VA_ARGS__) __HIPC_DISPATCH_TWO(a, b, __VA_ARGS__) }()
#define __HIPC_DISPATCH_3(family, a, b, c, type, name, ...) \
    [&] { __HIPC_DISPATCH_2(family, a, b, type, name, __VA_ARGS__); AT_DISPATCH_CASE(c, __VA_ARGS__) }()

#define AT_DISPATCH_FLOATING_TYPES(...) __HIPC_DISPATCH_0(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) __HIPC_DISPATCH_1(FLOATING_TYPES, c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) __HIPC_DISPATCH_1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) __HIPC_DISPATCH_2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) __HIPC_DISPATCH_3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) __HIPC_DISPATCH_0(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __HIPC_DISPATCH_0(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) __HIPC_DISPATCH_1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __HIPC_DISPATCH_0(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) __HIPC_DISPATCH_1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) __HIPC_DISPATCH_2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) __HIPC_DISPATCH_3(ALL_TYPES, __VA_ARGS__)
