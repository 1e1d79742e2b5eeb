// The 8-bit floats, from the text that device code sees.
#pragma once

#include "../../include/macros/cuda_fp8.h"
#include "cuda_bf16.h"

#include "hipc_primitives.h"
#include "../../include/cuda/fp8.h"
#include "hipc_primitives_end.h"
