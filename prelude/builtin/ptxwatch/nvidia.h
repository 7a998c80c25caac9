// The built-in variables and the intrinsics of NVIDIA's chips. clang ships most of them; the rest are here.
#pragma once

#include <__clang_cuda_builtin_vars.h>

namespace ptxwatch {
using Lanes = unsigned;
PTXWATCH_DEVICE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }
}

#define PTXWATCH_BUILTIN_VARIABLE(type)                                                            \
    __device__ inline type::operator dim3() const { return dim3(x, y, z); }                        \
    __device__ inline type::operator uint3() const { return {x, y, z}; }
PTXWATCH_BUILTIN_VARIABLE(__cuda_builtin_threadIdx_t)
PTXWATCH_BUILTIN_VARIABLE(__cuda_builtin_blockIdx_t)
PTXWATCH_BUILTIN_VARIABLE(__cuda_builtin_blockDim_t)
PTXWATCH_BUILTIN_VARIABLE(__cuda_builtin_gridDim_t)

#define PTXWATCH_ADDRESS_SPACE(name, Name)                                                         \
    PTXWATCH_DEVICE __attribute__((const)) unsigned __is##Name(const void* p) { return __nvvm_isspacep_##name(p); }
PTXWATCH_ADDRESS_SPACE(global, Global)
PTXWATCH_ADDRESS_SPACE(shared, Shared)
PTXWATCH_ADDRESS_SPACE(const, Constant)
PTXWATCH_ADDRESS_SPACE(local, Local)

#define PTXWATCH_ADDRESS_CASTS(name, number)                                                       \
    PTXWATCH_DEVICE size_t __cvta_generic_to_##name(const void* p) {                               \
        return (size_t)(const void __attribute__((address_space(number)))*)p;                      \
    }                                                                                              \
    PTXWATCH_DEVICE void* __cvta_##name##_to_generic(size_t offset) {                              \
        return (void*)(void __attribute__((address_space(number)))*)offset;                        \
    }
PTXWATCH_ADDRESS_CASTS(global, 1)
PTXWATCH_ADDRESS_CASTS(shared, 3)
PTXWATCH_ADDRESS_CASTS(constant, 4)
PTXWATCH_ADDRESS_CASTS(local, 5)

#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_cmath.h>
#include "intrinsics.h"

extern "C" {
__device__ int printf(const char* format, ...);
__device__ int vprintf(const char* format, const char* arguments);
__device__ void* malloc(size_t bytes) __attribute__((nothrow, malloc));
__device__ void free(void* p) __attribute__((nothrow));
__device__ void __assertfail(const char* test, const char* file, unsigned line, const char* function,
                             size_t char_size) __attribute__((noreturn));
// What the C library's assert() calls.
PTXWATCH_DEVICE void __assert_fail(const char* test, const char* file, unsigned line, const char* function) {
    __assertfail(test, file, line, function, 1);
}
}
namespace std {
using ::free;
using ::malloc;
}

template <class T> PTXWATCH_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
    if constexpr (sizeof(T) == 8) return __match64_any_sync(mask, __builtin_bit_cast(uint64_t, value));
    else return __match32_any_sync(mask, __builtin_bit_cast(unsigned, +value));
}
template <class T> PTXWATCH_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* all) {
    if constexpr (sizeof(T) == 8) return __match64_all_sync(mask, __builtin_bit_cast(uint64_t, value), all);
    else return __match32_all_sync(mask, __builtin_bit_cast(unsigned, +value), all);
}
PTXWATCH_DEVICE void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" ::"r"(time)); }

// nvcc has these on the host too.
inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }
inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
PTXWATCH_DEVICE float rsqrt(float x) { return rsqrtf(x); }

#define PTXWATCH_DOT(name, opcode, T)                                                              \
    PTXWATCH_DEVICE T name(T a, T b, T sum) {                                                      \
        asm(opcode " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));                               \
        return sum;                                                                                \
    }
PTXWATCH_DOT(__dp4a, "dp4a.s32.s32", int)
PTXWATCH_DOT(__dp4a, "dp4a.u32.u32", unsigned)
PTXWATCH_DOT(__dp2a_lo, "dp2a.lo.s32.s32", int)
PTXWATCH_DOT(__dp2a_lo, "dp2a.lo.u32.u32", unsigned)
PTXWATCH_DOT(__dp2a_hi, "dp2a.hi.s32.s32", int)
PTXWATCH_DOT(__dp2a_hi, "dp2a.hi.u32.u32", unsigned)
