// `thrust::cuda::par`, as a policy of Thrust's C++ back end.
#pragma once

#include <cuda_runtime.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system_error.h>

namespace __hipc {
struct ThrustPolicy : thrust::system::cpp::execution_policy<ThrustPolicy> {
    ThrustPolicy on(cudaStream_t stream) const {
        cudaStreamSynchronize(stream);
        return *this;
    }
    // An allocator is for scratch memory on the device, which the C++ back end does not need.
    template <class Allocator> ThrustPolicy operator()(Allocator &&) const { return *this; }
};
}  // namespace __hipc

THRUST_NAMESPACE_BEGIN
namespace cuda {
static const __hipc::ThrustPolicy par{}, par_nosync{};
}
THRUST_NAMESPACE_END
