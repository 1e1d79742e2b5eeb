// libcu++'s span, for host code that has no libcu++, from the text that device code sees.
#pragma once

#include <array>
#include <cstddef>

#include "hipc_cuda_std.h"

#include "hipc_primitives.h"
#include "../../include/std/span.h"
#include "hipc_primitives_end.h"

namespace cuda::std {
using __hipc_std::as_bytes, __hipc_std::as_writable_bytes, __hipc_std::dynamic_extent, __hipc_std::span;
}
