// Programs include this by habit. hipc has none of the driver API's calls.
#pragma once

#include "../../include/macros/cuda.h"
#include "cuda_runtime.h"

#undef __cuda_cuda_h__  // which tells a header that it can use those calls
