// The macros of CUDA's driver API.
#pragma once

#define CUDA_VERSION 13000
#define CUDAAPI
#define CUDA_CB
#define __cuda_cuda_h__
