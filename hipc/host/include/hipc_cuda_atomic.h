// libcu++'s atomics, for host code that has no libcu++, from the text that device code sees.
#pragma once

#include "hipc_atomic_updates.h"
#include "hipc_cuda_std.h"

#include "../../include/cuda/atomic.h"
