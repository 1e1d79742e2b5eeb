// The 16-bit floats and their functions, from the text that device code sees.
#pragma once

#include "../../include/macros/cuda_fp16.h"
#include "vector_types.h"

#include <math.h>

#include "hipc_primitives.h"
#include "../../include/cuda/half.h"
// A plain C++ file has no `rsqrtf`, and may define its own.
#pragma push_macro("rsqrtf")
#undef rsqrtf
#define rsqrtf __hipc_native_rsqrt
#include "../../include/cuda/half_functions.h"
#pragma pop_macro("rsqrtf")
#include "hipc_primitives_end.h"
