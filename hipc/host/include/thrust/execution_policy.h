// Thrust's own header, and what its CUDA back end would have added.
#pragma once

#include_next <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
