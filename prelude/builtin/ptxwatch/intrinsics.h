// clang's intrinsics, less those that touch memory through assembly which is not volatile. LLVM takes
// such assembly for arithmetic: it deletes an atomic whose result is unused, and moves a load past a store.
#pragma once

// LLVM makes a loop on 32 bits of clang's version, where NVIDIA's is this one instruction.
static __device__ __inline__ __attribute__((always_inline))
unsigned short ptxwatch_swap_16(unsigned short* p, unsigned short expected, unsigned short value) {
    asm volatile("atom.cas.b16 %0, [%1], %0, %2;" : "+h"(expected) : "l"(p), "h"(value) : "memory");
    return expected;
}

#define __usAtomicCAS ptxwatch_swap_16
#define atomicAdd ptxwatch_unused_atomicAdd
#define atomicAdd_block ptxwatch_unused_atomicAdd_block
#define atomicAdd_system ptxwatch_unused_atomicAdd_system
#define __ldcg ptxwatch_unused_ldcg
#define __ldcs ptxwatch_unused_ldcs
#define __ldcv ptxwatch_unused_ldcv
#include <__clang_cuda_intrinsics.h>
#undef atomicAdd
#undef atomicAdd_block
#undef atomicAdd_system
#undef __ldcg
#undef __ldcs
#undef __ldcv

#include "cache_hints.h"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define PTXWATCH_VECTOR_ATOMICS(name, scope)                                                       \
    PTXWATCH_HINT_INLINE float2 name(float2* p, float2 v) {                                        \
        asm volatile("atom" scope ".global.add.v2.f32 {%0, %1}, [%2], {%0, %1};"                   \
                     : "+f"(v.x), "+f"(v.y) : "l"(p) : "memory");                                  \
        return v;                                                                                  \
    }                                                                                              \
    PTXWATCH_HINT_INLINE float4 name(float4* p, float4 v) {                                        \
        asm volatile("atom" scope ".global.add.v4.f32 {%0, %1, %2, %3}, [%4], {%0, %1, %2, %3};"   \
                     : "+f"(v.x), "+f"(v.y), "+f"(v.z), "+f"(v.w) : "l"(p) : "memory");            \
        return v;                                                                                  \
    }
PTXWATCH_VECTOR_ATOMICS(atomicAdd, "")
PTXWATCH_VECTOR_ATOMICS(atomicAdd_block, ".cta")
PTXWATCH_VECTOR_ATOMICS(atomicAdd_system, ".sys")
#endif
