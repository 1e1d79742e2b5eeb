// CUDA's runtime API, for host code.
#pragma once

#include "../../include/macros/cuda_runtime.h"
#include "vector_types.h"

#include "hipc_api.h"
