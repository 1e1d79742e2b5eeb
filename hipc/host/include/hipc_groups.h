// Host code has no cooperative groups. NVIDIA's header brings these, and programs have come to rely on that.
#pragma once

#include "cuda_runtime.h"

#ifdef __cplusplus
#include <cassert>
#include <cfloat>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#endif
