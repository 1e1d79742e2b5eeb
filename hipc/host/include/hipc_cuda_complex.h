// libcu++'s complex, for host code that has no libcu++. Unlike the standard's, it is aligned to its size.
#pragma once

#include <complex>

#include "hipc_cuda_std.h"

namespace cuda {
namespace std {
template <class T> struct alignas(2 * sizeof(T)) complex : ::std::complex<T> {
    using ::std::complex<T>::complex;
    constexpr complex() = default;
    constexpr complex(const ::std::complex<T>& value) : ::std::complex<T>(value) {}
};
}  // namespace std
}  // namespace cuda
