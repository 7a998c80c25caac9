// HIP's names for what the prelude, or NVIDIA's toolkit, already has.
#pragma clang system_header
#pragma once

#include <cuda_runtime.h>

#include "hip_vector_types.h"
#include "ptxwatch_names.h"

#define hipDeviceProp_t cudaDeviceProp
#define hipDeviceAttribute_t cudaDeviceAttr
#define hipHostMalloc cudaMallocHost
#define hipHostFree cudaFreeHost
#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocMapped cudaHostAllocMapped
#undef hipStreamDefault
#define hipStreamDefault 0
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define gcnArchName name

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(symbol) symbol
#define HIP_DYNAMIC_SHARED(T, name) extern __shared__ T name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

__device__ inline unsigned __bitextract_u32(unsigned bits, unsigned from, unsigned count) { return bits >> from & ((1u << count) - 1); }

#ifdef __HIP__
#define __HIP_PLATFORM_AMD__ 1
PTXWATCH_DEVICE float unsafeAtomicAdd(float* p, float value) {
#if __has_cpp_attribute(clang::atomic)
    [[clang::atomic(ignore_denormal_mode)]]
#endif
    { return __hip_atomic_fetch_add(p, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
}
#else
#define __HIP_PLATFORM_NVIDIA__ 1
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#define unsafeAtomicAdd atomicAdd
#define __lane_id() ((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32)
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
#define __ballot(vote) __ballot_sync(__activemask(), vote)
#define __any(vote) __any_sync(__activemask(), vote)
#define __all(vote) __all_sync(__activemask(), vote)
#endif
