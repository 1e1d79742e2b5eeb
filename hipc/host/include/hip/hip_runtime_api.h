// HIP's runtime API, for host code.
#pragma once

#include "../../../include/macros/hip_runtime.h"
#include "../vector_types.h"

#include "../hipc_hip_api.h"

#if !defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_NVIDIA__)
#define __HIP_PLATFORM_AMD__ 1
#endif
