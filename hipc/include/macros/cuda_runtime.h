// The macros of CUDA's runtime headers, which nvcc includes in every file.
#pragma once

#define CUDART_VERSION 13000
#define CUDARTAPI
#define CUDART_CB
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define __inline_hint__

// Code tests these guards to learn which API it is being built with.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define __HOST_DEFINES_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
