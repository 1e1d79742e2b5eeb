// The 16-bit floats and their functions, from the text that device code sees.
#pragma once

#include "../../include/macros/cuda_fp16.h"
#include "vector_types.h"

#include <math.h>

#include "hipc_primitives.h"
#include "../../include/cuda/half.h"
#include "../../include/cuda/half_functions.h"
#include "hipc_primitives_end.h"
