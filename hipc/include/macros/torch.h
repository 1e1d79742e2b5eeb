// The macros of PyTorch's headers that appear on kernels and device functions, and around their launches.
#pragma once

#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 13
#define TORCH_VERSION_PATCH 0

#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define GPU_LAMBDA __host__ __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_HIP_HOST_DEVICE __host__ __device__
#define C10_NOINLINE __noinline__
#define C10_UNUSED [[maybe_unused]]
#define C10_LIKELY(condition) (bool(condition))
#define C10_UNLIKELY(condition) (bool(condition))
#define C10_RESTRICT __restrict__
#define C10_WARP_SIZE __HIPC_WARP_SIZE__
#define C10_WARP_SIZE_LOWER_BOUND __HIPC_WARP_SIZE__
#define C10_WARP_SIZE_UPPER_BOUND __HIPC_WARP_SIZE__
#define __ubsan_ignore_undefined__
#define __ubsan_ignore_float_divide_by_zero__
#define __ubsan_ignore_signed_int_overflow__
#define C10_MAX_THREADS_PER_BLOCK(threads) ((threads) > 1024 ? 256 : (threads))
#define MAX_TENSORINFO_DIMS 25
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256, 4)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(threads))
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(threads), blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define CUDA_KERNEL_ASSERT2(condition) assert(condition)
#define CUDA_KERNEL_ASSERT_MSG(condition, ...) assert(condition)
#define CUDA_KERNEL_ASSERT_PRINTF(condition, ...) assert(condition)
#define CUDA_KERNEL_ASSERT_VERBOSE(condition, ...) assert(condition)
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                               \
    int64_t __next_##i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; \
    for (Index i = __next_##i; __next_##i < (n); i = __next_##i += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

// Host code is never run, so a dispatch only has to call its lambda once with each type.
#define AT_DISPATCH_SWITCH(type, name, ...) [&] { __VA_ARGS__ }()
#define AT_DISPATCH_CASE(type, ...) { using scalar_t = c10::impl::ScalarTypeToCPPTypeT<type>; __VA_ARGS__(); }
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) \
    [&] { { using index_t = int32_t; __VA_ARGS__(); } { using index_t = int64_t; __VA_ARGS__(); } }()

#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(...) __VA_ARGS__
#define AT_FLOATING_TYPES c10::kDouble, c10::kFloat
#define AT_INTEGRAL_TYPES c10::kByte, c10::kChar, c10::kInt, c10::kLong, c10::kShort
#define AT_COMPLEX_TYPES c10::kComplexDouble, c10::kComplexFloat
#define AT_BAREBONES_UNSIGNED_TYPES c10::kUInt16, c10::kUInt32, c10::kUInt64
#define AT_INTEGRAL_TYPES_V2 AT_INTEGRAL_TYPES, AT_BAREBONES_UNSIGNED_TYPES
#define AT_ALL_TYPES AT_INTEGRAL_TYPES, AT_FLOATING_TYPES
#define AT_ALL_TYPES_AND_COMPLEX AT_ALL_TYPES, AT_COMPLEX_TYPES
#define AT_FLOAT8_TYPES \
    c10::kFloat8_e5m2, c10::kFloat8_e5m2fnuz, c10::kFloat8_e4m3fn, c10::kFloat8_e4m3fnuz, c10::kFloat8_e8m0fnu

// A case for each of up to 32 types. `call` is the lambda, in parentheses since it may hold commas.
#define __HIPC_CASES(call, ...) __HIPC_CASES_32(call, __VA_ARGS__, , , , , , , , , , , , , , , , )
#define __HIPC_CASES_IF(call, ...) __VA_OPT__(AT_DISPATCH_CASE(__VA_ARGS__, call))
#define __HIPC_CASES_8(call, a, b, c, d, e, f, g, h, ...)                                               \
    __HIPC_CASES_IF(call, a) __HIPC_CASES_IF(call, b) __HIPC_CASES_IF(call, c) __HIPC_CASES_IF(call, d) \
    __HIPC_CASES_IF(call, e) __HIPC_CASES_IF(call, f) __HIPC_CASES_IF(call, g) __HIPC_CASES_IF(call, h)
#define __HIPC_CASES_16(call, a, b, c, d, e, f, g, h, ...) \
    __HIPC_CASES_8(call, a, b, c, d, e, f, g, h) __HIPC_CASES_8(call, __VA_ARGS__, , , , , , , )
#define __HIPC_CASES_32(call, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
    __HIPC_CASES_16(call, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)      \
    __HIPC_CASES_16(call, __VA_ARGS__, , , , , , , , )
#define AT_DISPATCH_V2(type, name, call, ...) [&] { __HIPC_CASES((call), __VA_ARGS__) }()

// A family of types and some more, as cases or as a whole dispatch.
#define __HIPC_CASES_AND(types, ...) __HIPC_CASES((__VA_ARGS__), AT_WRAP types)
#define __HIPC_DISPATCH(types, type, name, ...) [&] { __HIPC_CASES_AND(types, __VA_ARGS__) }()

#define AT_DISPATCH_FLOATING_TYPES(...) __HIPC_DISPATCH((AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(a, ...) __HIPC_DISPATCH((a, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(a, b, ...) __HIPC_DISPATCH((a, b, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(a, b, c, ...) __HIPC_DISPATCH((a, b, c, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND4(a, b, c, d, ...) __HIPC_DISPATCH((a, b, c, d, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND5(a, b, c, d, e, ...) \
    __HIPC_DISPATCH((a, b, c, d, e, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) __HIPC_DISPATCH((AT_FLOATING_TYPES, c10::kHalf), __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) __HIPC_DISPATCH((c10::kHalf, c10::kBFloat16), __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __HIPC_DISPATCH((AT_INTEGRAL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(a, ...) __HIPC_DISPATCH((a, AT_INTEGRAL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __HIPC_DISPATCH((AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(a, ...) __HIPC_DISPATCH((a, AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(a, b, ...) __HIPC_DISPATCH((a, b, AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(a, b, c, ...) __HIPC_DISPATCH((a, b, c, AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES(...) __HIPC_DISPATCH((AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES_AND(a, ...) __HIPC_DISPATCH((a, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(...) __HIPC_DISPATCH((AT_FLOATING_TYPES, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(a, ...) \
    __HIPC_DISPATCH((a, AT_FLOATING_TYPES, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(a, b, ...) \
    __HIPC_DISPATCH((a, b, AT_FLOATING_TYPES, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND3(a, b, c, ...) \
    __HIPC_DISPATCH((a, b, c, AT_FLOATING_TYPES, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND4(a, b, c, d, ...) \
    __HIPC_DISPATCH((a, b, c, d, AT_FLOATING_TYPES, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(...) __HIPC_DISPATCH((AT_ALL_TYPES_AND_COMPLEX), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(a, ...) __HIPC_DISPATCH((a, AT_ALL_TYPES_AND_COMPLEX), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(a, b, ...) __HIPC_DISPATCH((a, b, AT_ALL_TYPES_AND_COMPLEX), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(a, b, c, ...) \
    __HIPC_DISPATCH((a, b, c, AT_ALL_TYPES_AND_COMPLEX), __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND4(a, b, c, d, ...) \
    __HIPC_DISPATCH((a, b, c, d, AT_ALL_TYPES_AND_COMPLEX), __VA_ARGS__)

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) __HIPC_CASES_AND((AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND(a, ...) __HIPC_CASES_AND((a, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND2(a, b, ...) __HIPC_CASES_AND((a, b, AT_FLOATING_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) __HIPC_CASES_AND((AT_FLOATING_TYPES, c10::kHalf), __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) __HIPC_CASES_AND((c10::kHalf, c10::kBFloat16), __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...) __HIPC_CASES_AND((AT_INTEGRAL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES_AND(a, ...) __HIPC_CASES_AND((a, AT_INTEGRAL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) __HIPC_CASES_AND((AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND(a, ...) __HIPC_CASES_AND((a, AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND2(a, b, ...) __HIPC_CASES_AND((a, b, AT_ALL_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...) __HIPC_CASES_AND((AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) \
    __HIPC_CASES_AND((AT_FLOATING_TYPES, AT_COMPLEX_TYPES), __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) __HIPC_CASES_AND((AT_ALL_TYPES_AND_COMPLEX), __VA_ARGS__)
