// The small helpers of libcu++'s own namespace, for host code that has no libcu++.
#pragma once

#include <cmath>
#include <functional>
#include <type_traits>

#include "hipc_cuda_std.h"

namespace cuda {

#define HIPC_EXTREME(name, result)                                                             \
    template <class T = void> struct name {                                                    \
        constexpr T operator()(const T &a, const T &b) const { return result; }                \
    };                                                                                         \
    template <> struct name<void> {                                                            \
        template <class A, class B> constexpr auto operator()(const A &a, const B &b) const {  \
            return result;                                                                     \
        }                                                                                      \
    };
HIPC_EXTREME(minimum, b < a ? b : a)
HIPC_EXTREME(maximum, a < b ? b : a)
#undef HIPC_EXTREME

template <class A, class B> constexpr std::common_type_t<A, B> ceil_div(A a, B b) { return a % b ? a / b + 1 : a / b; }

}  // namespace cuda
