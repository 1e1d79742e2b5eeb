// Thrust's own header, and what its CUDA back end would have added.
#pragma once

#include_next <thrust/sort.h>

#include "../hipc_thrust_extras.h"
