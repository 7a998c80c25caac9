// CUDA's keywords, as clang spells them.
#pragma once

#ifndef __HIP__
#define __CUDACC__ 1
#endif
#define CUDA_VERSION 12080
#define CUDART_VERSION CUDA_VERSION
#define __CUDART_API_VERSION CUDA_VERSION
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 8

// Helper headers test these to see whether the runtime API is there.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#ifdef __HIP__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __grid_constant__
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__ __attribute__((grid_constant))
#endif
#define __maxnreg__(count)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB
#include "clusters.h"

#define PTXWATCH_DEVICE __device__ __forceinline__
#define PTXWATCH_BOTH __host__ __device__ __forceinline__
