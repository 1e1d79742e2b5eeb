// The version of the CUDA Core Compute Libraries that comes with CUDA 13.0.
#pragma once

#include "cuda_fp8.h"
#include "nv_target.h"

#define CCCL_VERSION 3000001
#define CCCL_MAJOR_VERSION 3
#define CCCL_MINOR_VERSION 0
#define CCCL_PATCH_VERSION 1
