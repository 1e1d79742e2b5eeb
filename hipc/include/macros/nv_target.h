// <nv/target>. Each condition expands to 1 or 0, and only the chosen statements are left, in braces.
#pragma once

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define NV_IS_DEVICE 1
#define NV_IS_HOST 0
#else
#define NV_IS_DEVICE 0
#define NV_IS_HOST 1
#endif
#define NV_ANY_TARGET 1
#define NV_NO_TARGET 0

#define NV_IF_ELSE_TARGET(condition, yes, no) { __HIPC_NV_BARE(__HIPC_NV_IF(condition, yes, no)) }
#define NV_IF_TARGET(condition, ...) __HIPC_NV_IF_TARGET(condition, __VA_ARGS__, (), ~)
#define __HIPC_NV_IF_TARGET(condition, yes, no, ...) NV_IF_ELSE_TARGET(condition, yes, no)

// The first of up to 16 pairs whose condition holds.
#define NV_DISPATCH_TARGET(...) { __HIPC_NV_BARE(__HIPC_NV_FIRST_OF_16(__VA_ARGS__, 1, ())) }
#define __HIPC_NV_FIRST_OF_16(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_15(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_15(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_14(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_14(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_13(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_13(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_12(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_12(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_11(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_11(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_10(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_10(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_9(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_9(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_8(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_8(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_7(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_7(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_6(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_6(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_5(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_5(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_4(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_4(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_3(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_3(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_2(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_2(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_1(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_1(c, s, ...) __HIPC_NV_IF(c, s, __HIPC_NV_FIRST_OF_0(__VA_ARGS__, 1, ()))
#define __HIPC_NV_FIRST_OF_0(c, s, ...) __HIPC_NV_IF(c, s, (static_assert(false, "too many targets");))

#define __HIPC_NV_IF(condition, yes, no) __HIPC_NV_PASTE(__HIPC_NV_IF_, condition)(yes, no)
#define __HIPC_NV_IF_1(yes, no) yes
#define __HIPC_NV_IF_0(yes, no) no
#define __HIPC_NV_PASTE(first, ...) __HIPC_NV_PASTE_NOW(first, __VA_ARGS__)
#define __HIPC_NV_PASTE_NOW(first, ...) first##__VA_ARGS__

// The statements without their parentheses, which are optional.
#define __HIPC_NV_BARE(statements) __HIPC_NV_PASTE(__HIPC_NV_DROP, __HIPC_NV_OPEN statements)
#define __HIPC_NV_OPEN(...) __HIPC_NV_OPEN __VA_ARGS__
#define __HIPC_NV_DROP__HIPC_NV_OPEN

// 1 if the flag is defined as `~, 1`, and otherwise 0.
#define __HIPC_NV_HAS(flag) __HIPC_NV_SECOND(flag, 0, ~)
#define __HIPC_NV_SECOND(first, second, ...) second
#define __HIPC_NV_BETWEEN(from, next) __HIPC_NV_PASTE(__HIPC_NV_BETWEEN_, __HIPC_NV_PASTE(from, next))
#define __HIPC_NV_BETWEEN_00 0
#define __HIPC_NV_BETWEEN_10 1
#define __HIPC_NV_BETWEEN_11 0

#if __CUDA_ARCH__ >= 350
#define __HIPC_NV_SM_35 ~, 1
#endif
#define NV_PROVIDES_SM_35 __HIPC_NV_HAS(__HIPC_NV_SM_35)
#define NV_IS_EXACTLY_SM_35 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_35, NV_PROVIDES_SM_37)
#if __CUDA_ARCH__ >= 370
#define __HIPC_NV_SM_37 ~, 1
#endif
#define NV_PROVIDES_SM_37 __HIPC_NV_HAS(__HIPC_NV_SM_37)
#define NV_IS_EXACTLY_SM_37 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_37, NV_PROVIDES_SM_50)
#if __CUDA_ARCH__ >= 500
#define __HIPC_NV_SM_50 ~, 1
#endif
#define NV_PROVIDES_SM_50 __HIPC_NV_HAS(__HIPC_NV_SM_50)
#define NV_IS_EXACTLY_SM_50 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_50, NV_PROVIDES_SM_52)
#if __CUDA_ARCH__ >= 520
#define __HIPC_NV_SM_52 ~, 1
#endif
#define NV_PROVIDES_SM_52 __HIPC_NV_HAS(__HIPC_NV_SM_52)
#define NV_IS_EXACTLY_SM_52 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_52, NV_PROVIDES_SM_53)
#if __CUDA_ARCH__ >= 530
#define __HIPC_NV_SM_53 ~, 1
#endif
#define NV_PROVIDES_SM_53 __HIPC_NV_HAS(__HIPC_NV_SM_53)
#define NV_IS_EXACTLY_SM_53 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_53, NV_PROVIDES_SM_60)
#if __CUDA_ARCH__ >= 600
#define __HIPC_NV_SM_60 ~, 1
#endif
#define NV_PROVIDES_SM_60 __HIPC_NV_HAS(__HIPC_NV_SM_60)
#define NV_IS_EXACTLY_SM_60 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_60, NV_PROVIDES_SM_61)
#if __CUDA_ARCH__ >= 610
#define __HIPC_NV_SM_61 ~, 1
#endif
#define NV_PROVIDES_SM_61 __HIPC_NV_HAS(__HIPC_NV_SM_61)
#define NV_IS_EXACTLY_SM_61 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_61, NV_PROVIDES_SM_62)
#if __CUDA_ARCH__ >= 620
#define __HIPC_NV_SM_62 ~, 1
#endif
#define NV_PROVIDES_SM_62 __HIPC_NV_HAS(__HIPC_NV_SM_62)
#define NV_IS_EXACTLY_SM_62 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_62, NV_PROVIDES_SM_70)
#if __CUDA_ARCH__ >= 700
#define __HIPC_NV_SM_70 ~, 1
#endif
#define NV_PROVIDES_SM_70 __HIPC_NV_HAS(__HIPC_NV_SM_70)
#define NV_IS_EXACTLY_SM_70 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_70, NV_PROVIDES_SM_72)
#if __CUDA_ARCH__ >= 720
#define __HIPC_NV_SM_72 ~, 1
#endif
#define NV_PROVIDES_SM_72 __HIPC_NV_HAS(__HIPC_NV_SM_72)
#define NV_IS_EXACTLY_SM_72 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_72, NV_PROVIDES_SM_75)
#if __CUDA_ARCH__ >= 750
#define __HIPC_NV_SM_75 ~, 1
#endif
#define NV_PROVIDES_SM_75 __HIPC_NV_HAS(__HIPC_NV_SM_75)
#define NV_IS_EXACTLY_SM_75 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_75, NV_PROVIDES_SM_80)
#if __CUDA_ARCH__ >= 800
#define __HIPC_NV_SM_80 ~, 1
#endif
#define NV_PROVIDES_SM_80 __HIPC_NV_HAS(__HIPC_NV_SM_80)
#define NV_IS_EXACTLY_SM_80 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_80, NV_PROVIDES_SM_86)
#if __CUDA_ARCH__ >= 860
#define __HIPC_NV_SM_86 ~, 1
#endif
#define NV_PROVIDES_SM_86 __HIPC_NV_HAS(__HIPC_NV_SM_86)
#define NV_IS_EXACTLY_SM_86 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_86, NV_PROVIDES_SM_87)
#if __CUDA_ARCH__ >= 870
#define __HIPC_NV_SM_87 ~, 1
#endif
#define NV_PROVIDES_SM_87 __HIPC_NV_HAS(__HIPC_NV_SM_87)
#define NV_IS_EXACTLY_SM_87 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_87, NV_PROVIDES_SM_89)
#if __CUDA_ARCH__ >= 890
#define __HIPC_NV_SM_89 ~, 1
#endif
#define NV_PROVIDES_SM_89 __HIPC_NV_HAS(__HIPC_NV_SM_89)
#define NV_IS_EXACTLY_SM_89 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_89, NV_PROVIDES_SM_90)
#if __CUDA_ARCH__ >= 900
#define __HIPC_NV_SM_90 ~, 1
#endif
#define NV_PROVIDES_SM_90 __HIPC_NV_HAS(__HIPC_NV_SM_90)
#define NV_IS_EXACTLY_SM_90 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_90, NV_PROVIDES_SM_100)
#if __CUDA_ARCH__ >= 1000
#define __HIPC_NV_SM_100 ~, 1
#endif
#define NV_PROVIDES_SM_100 __HIPC_NV_HAS(__HIPC_NV_SM_100)
#define NV_IS_EXACTLY_SM_100 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_100, NV_PROVIDES_SM_101)
#if __CUDA_ARCH__ >= 1010
#define __HIPC_NV_SM_101 ~, 1
#endif
#define NV_PROVIDES_SM_101 __HIPC_NV_HAS(__HIPC_NV_SM_101)
#define NV_IS_EXACTLY_SM_101 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_101, NV_PROVIDES_SM_103)
#if __CUDA_ARCH__ >= 1030
#define __HIPC_NV_SM_103 ~, 1
#endif
#define NV_PROVIDES_SM_103 __HIPC_NV_HAS(__HIPC_NV_SM_103)
#define NV_IS_EXACTLY_SM_103 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_103, NV_PROVIDES_SM_110)
#if __CUDA_ARCH__ >= 1100
#define __HIPC_NV_SM_110 ~, 1
#endif
#define NV_PROVIDES_SM_110 __HIPC_NV_HAS(__HIPC_NV_SM_110)
#define NV_IS_EXACTLY_SM_110 __HIPC_NV_BETWEEN(NV_PROVIDES_SM_110, NV_PROVIDES_SM_120)
#if __CUDA_ARCH__ >= 1200
#define __HIPC_NV_SM_120 ~, 1
#endif
#define NV_PROVIDES_SM_120 __HIPC_NV_HAS(__HIPC_NV_SM_120)
#if __CUDA_ARCH__ == 1200
#define NV_IS_EXACTLY_SM_120 1
#else
#define NV_IS_EXACTLY_SM_120 0
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define NV_HAS_FEATURE_SM_90a 1
#else
#define NV_HAS_FEATURE_SM_90a 0
#endif
#ifdef __CUDA_ARCH_FEAT_SM100_ALL
#define NV_HAS_FEATURE_SM_100a 1
#else
#define NV_HAS_FEATURE_SM_100a 0
#endif
#ifdef __CUDA_ARCH_FEAT_SM101_ALL
#define NV_HAS_FEATURE_SM_101a 1
#else
#define NV_HAS_FEATURE_SM_101a 0
#endif
