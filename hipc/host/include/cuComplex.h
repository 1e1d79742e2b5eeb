// Complex numbers, from the text that device code sees.
#pragma once

#include "vector_types.h"

#include <math.h>

#include "hipc_primitives.h"
#include "../../include/cuda/complex.h"
#include "hipc_primitives_end.h"
