// NVIDIA's own headers, through clang's wrapper, and what that wrapper leaves out.
#pragma clang system_header
#pragma once

// The wrapper is kept from clang's intrinsics, which come in below with their faults mended.
#define __CLANG_CUDA_INTRINSICS_H__
#include <__clang_cuda_runtime_wrapper.h>
#undef __CLANG_CUDA_INTRINSICS_H__

// Libraries choose their fast paths by these, and without them may compile a kernel to nothing.
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

#include "clusters.h"
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include "intrinsics.h"
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__

#include "scoped_atomics.h"

// Cooperative groups leave clusters out for any compiler but nvcc, unless they are told this.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// CUTLASS keeps `__grid_constant__` from clang, whose kernels would then copy their parameters to local memory.
#define CUTLASS_GRID_CONSTANT_ENABLED

// nvcc has these on the host too.
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
