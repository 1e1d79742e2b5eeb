// Every header of Thrust's includes this first. It has the user's Thrust run its algorithms as plain C++.
#pragma once

#undef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

// The CUDA back end brings these, and programs have come to rely on that.
#include <array>
#include <chrono>

#include "../../hipc_intrinsics.h"

#include "../../hipc_not_nvcc.h"
#include_next <thrust/detail/config.h>
#include "../../hipc_not_nvcc_end.h"
