// Floats of 8 bits, alone and in pairs and fours. A conversion is one instruction from sm_89.
#pragma once

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace ptxwatch {
// E5M2 is the upper byte of a half. E4M3 is a half with a bit less of exponent, and so 256 times smaller.
PTXWATCH_BOTH float widened(unsigned char bits, bool is_e5m2) {
    if (is_e5m2) return __ushort_as_half(bits << 8);
    return (bits & 127) == 127 ? __builtin_nanf("") : 256 * float(__ushort_as_half((bits & 128) << 8 | (bits & 127) << 7));
}

// To the nearest, ties to even, and never beyond the largest finite value.
PTXWATCH_BOTH unsigned char narrowed(float value, bool is_e5m2) {
    int digits = is_e5m2 ? 2 : 3, bias = is_e5m2 ? 15 : 7, dropped = 23 - digits;
    float size = __builtin_fminf(__builtin_fabsf(value), is_e5m2 ? 57344 : 448);
    unsigned bits = __builtin_bit_cast(unsigned, size);
    unsigned normal = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1) >> dropped) - ((127 - bias) << digits);
    unsigned subnormal = __builtin_rintf(size * (1 << (bias - 1 + digits)));
    unsigned sign = __builtin_bit_cast(unsigned, value) >> 24 & 128;
    return value != value ? 127 : sign | (bits >> 23 > 127 - bias ? normal : subnormal);
}

PTXWATCH_BOTH float2 widened_pair(unsigned short bits, bool is_e5m2) {
#if __CUDA_ARCH__ >= 890
    unsigned halves;
    if (is_e5m2) asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(halves) : "h"(bits));
    else asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(bits));
    return {__ushort_as_half(halves), __ushort_as_half(halves >> 16)};
#else
    return {widened(bits, is_e5m2), widened(bits >> 8, is_e5m2)};
#endif
}

PTXWATCH_BOTH unsigned short narrowed_pair(float x, float y, bool is_e5m2) {
#if __CUDA_ARCH__ >= 890
    unsigned short bits;
    if (is_e5m2) asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(y), "f"(x));
    else asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(y), "f"(x));
    return bits;
#else
    return narrowed(x, is_e5m2) | narrowed(y, is_e5m2) << 8;
#endif
}
}

#define PTXWATCH_FP8(format, is_e5m2)                                                              \
    struct __align__(1) __nv_fp8_##format {                                                        \
        __nv_fp8_storage_t __x;                                                                    \
        __nv_fp8_##format() = default;                                                             \
        PTXWATCH_BOTH explicit __nv_fp8_##format(float a) : __x(ptxwatch::narrowed_pair(a, 0, is_e5m2)) {} \
        template <class T> PTXWATCH_BOTH explicit operator T() const { return T(ptxwatch::widened_pair(__x, is_e5m2).x); } \
    };                                                                                             \
    struct __align__(2) __nv_fp8x2_##format {                                                      \
        __nv_fp8x2_storage_t __x;                                                                  \
        __nv_fp8x2_##format() = default;                                                           \
        PTXWATCH_BOTH explicit __nv_fp8x2_##format(float2 a) : __x(ptxwatch::narrowed_pair(a.x, a.y, is_e5m2)) {} \
        PTXWATCH_BOTH explicit __nv_fp8x2_##format(__half2 a) : __nv_fp8x2_##format(__half22float2(a)) {} \
        PTXWATCH_BOTH explicit __nv_fp8x2_##format(__nv_bfloat162 a) : __nv_fp8x2_##format(__bfloat1622float2(a)) {} \
        PTXWATCH_BOTH explicit operator float2() const { return ptxwatch::widened_pair(__x, is_e5m2); } \
        PTXWATCH_BOTH explicit operator __half2() const { return __float22half2_rn(operator float2()); } \
    };                                                                                             \
    struct __align__(4) __nv_fp8x4_##format {                                                      \
        __nv_fp8x4_storage_t __x;                                                                  \
        __nv_fp8x4_##format() = default;                                                           \
        PTXWATCH_BOTH explicit __nv_fp8x4_##format(float4 a)                                       \
            : __x(ptxwatch::narrowed_pair(a.x, a.y, is_e5m2) | unsigned(ptxwatch::narrowed_pair(a.z, a.w, is_e5m2)) << 16) {} \
        PTXWATCH_BOTH explicit operator float4() const {                                           \
            float2 low = ptxwatch::widened_pair(__x, is_e5m2), high = ptxwatch::widened_pair(__x >> 16, is_e5m2); \
            return {low.x, low.y, high.x, high.y};                                                 \
        }                                                                                          \
    };
PTXWATCH_FP8(e4m3, false)
PTXWATCH_FP8(e5m2, true)

// These saturate whatever they are asked, which changes no access.
PTXWATCH_BOTH __nv_fp8x2_storage_t __nv_cvt_float2_to_fp8x2(float2 a, __nv_saturation_t, __nv_fp8_interpretation_t format) {
    return ptxwatch::narrowed_pair(a.x, a.y, format == __NV_E5M2);
}
PTXWATCH_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float a, __nv_saturation_t, __nv_fp8_interpretation_t format) {
    return ptxwatch::narrowed_pair(a, 0, format == __NV_E5M2);
}
