// cuRAND's and hipRAND's states and device functions, from the text that device code sees.
#pragma once

#include "hipc_math.h"
#include "vector_types.h"

#include "../../include/random/names.h"
#include "../../include/random/sobol.h"

// Every use of the host API starts with one of these.
#define curandGenerator_t _Pragma("GCC error \"hipc does not support cuRAND's host API\"") void*
#define hiprandGenerator_t _Pragma("GCC error \"hipc does not support hipRAND's host API\"") void*
