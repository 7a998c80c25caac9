// Bodies for the functions of libdevice that are an instruction or two, since some of them feed
// addresses. The others stay calls, unless a toolkit's libdevice is there to be linked.
#pragma once

#define PTXWATCH_DEFINE(result, name, parameters, body)                                            \
    extern "C" PTXWATCH_DEVICE result __nv_##name parameters { return body; }

#define PTXWATCH_EXTREMA(prefix, T)                                                                \
    PTXWATCH_DEFINE(T, prefix##min, (T a, T b), a < b ? a : b)                                     \
    PTXWATCH_DEFINE(T, prefix##max, (T a, T b), a > b ? a : b)
PTXWATCH_EXTREMA(, int)
PTXWATCH_EXTREMA(u, unsigned)
PTXWATCH_EXTREMA(ll, long long)
PTXWATCH_EXTREMA(ull, unsigned long long)

PTXWATCH_DEFINE(int, abs, (int a), a < 0 ? -a : a)
PTXWATCH_DEFINE(long long, llabs, (long long a), a < 0 ? -a : a)
PTXWATCH_DEFINE(int, popc, (unsigned a), __builtin_popcount(a))
PTXWATCH_DEFINE(int, popcll, (unsigned long long a), __builtin_popcountll(a))
PTXWATCH_DEFINE(int, clz, (int a), a ? __builtin_clz(a) : 32)
PTXWATCH_DEFINE(int, clzll, (long long a), a ? __builtin_clzll(a) : 64)
PTXWATCH_DEFINE(int, ffs, (int a), __builtin_ffs(a))
PTXWATCH_DEFINE(int, ffsll, (long long a), __builtin_ffsll(a))
PTXWATCH_DEFINE(int, brev, (int a), __builtin_bitreverse32(a))
PTXWATCH_DEFINE(long long, brevll, (long long a), __builtin_bitreverse64(a))
PTXWATCH_DEFINE(int, byte_perm, (int a, int b, int c), __nvvm_prmt(a, b, c & 0x7777))
PTXWATCH_DEFINE(int, sad, (int a, int b, int c), __nvvm_sad_i(a, b, c))
PTXWATCH_DEFINE(unsigned, usad, (unsigned a, unsigned b, unsigned c), __nvvm_sad_ui(a, b, c))
PTXWATCH_DEFINE(int, hadd, (int a, int b), ((long long)a + b) >> 1)
PTXWATCH_DEFINE(int, rhadd, (int a, int b), ((long long)a + b + 1) >> 1)
PTXWATCH_DEFINE(int, uhadd, (unsigned a, unsigned b), ((long long)a + b) >> 1)
PTXWATCH_DEFINE(unsigned, urhadd, (unsigned a, unsigned b), ((long long)a + b + 1) >> 1)
PTXWATCH_DEFINE(int, mul24, (int a, int b), __nvvm_mul24_i(a, b))
PTXWATCH_DEFINE(unsigned, umul24, (unsigned a, unsigned b), __nvvm_mul24_ui(a, b))
PTXWATCH_DEFINE(int, mulhi, (int a, int b), (long long)a * b >> 32)
PTXWATCH_DEFINE(unsigned, umulhi, (unsigned a, unsigned b), (unsigned long long)a * b >> 32)
PTXWATCH_DEFINE(long long, mul64hi, (long long a, long long b), (__int128)a * b >> 64)
PTXWATCH_DEFINE(unsigned long long, umul64hi, (unsigned long long a, unsigned long long b),
                (unsigned __int128)a * b >> 64)

#define PTXWATCH_BITS(name, From, To) PTXWATCH_DEFINE(To, name, (From a), __builtin_bit_cast(To, a))
PTXWATCH_BITS(float_as_int, float, int)
PTXWATCH_BITS(float_as_uint, float, unsigned)
PTXWATCH_BITS(int_as_float, int, float)
PTXWATCH_BITS(uint_as_float, unsigned, float)
PTXWATCH_BITS(double_as_longlong, double, unsigned long long)
PTXWATCH_BITS(longlong_as_double, long long, double)

PTXWATCH_DEFINE(int, double2hiint, (double a), __builtin_bit_cast(long long, a) >> 32)
PTXWATCH_DEFINE(int, double2loint, (double a), __builtin_bit_cast(long long, a))
PTXWATCH_DEFINE(double, hiloint2double, (int high, int low),
                __builtin_bit_cast(double, (unsigned long long)high << 32 | (unsigned)low))

// `builtin` and `suffix` stand before and after the rounding in the name of clang's function.
#define PTXWATCH_ROUNDED(result, name, parameters, builtin, suffix, ...)                           \
    PTXWATCH_DEFINE(result, name##_rn, parameters, __nvvm_##builtin##_rn##suffix(__VA_ARGS__))     \
    PTXWATCH_DEFINE(result, name##_rz, parameters, __nvvm_##builtin##_rz##suffix(__VA_ARGS__))     \
    PTXWATCH_DEFINE(result, name##_rd, parameters, __nvvm_##builtin##_rm##suffix(__VA_ARGS__))     \
    PTXWATCH_DEFINE(result, name##_ru, parameters, __nvvm_##builtin##_rp##suffix(__VA_ARGS__))
#define PTXWATCH_CONVERSION(name, builtin, From, To) PTXWATCH_ROUNDED(To, name, (From a), builtin, , a)
#define PTXWATCH_CONVERSIONS(Float, f)                                                             \
    PTXWATCH_CONVERSION(Float##2int, f##2i, Float, int)                                            \
    PTXWATCH_CONVERSION(Float##2uint, f##2ui, Float, unsigned)                                     \
    PTXWATCH_CONVERSION(Float##2ll, f##2ll, Float, long long)                                      \
    PTXWATCH_CONVERSION(Float##2ull, f##2ull, Float, unsigned long long)                           \
    PTXWATCH_CONVERSION(ll2##Float, ll2##f, long long, Float)                                      \
    PTXWATCH_CONVERSION(ull2##Float, ull2##f, unsigned long long, Float)
PTXWATCH_CONVERSIONS(float, f)
PTXWATCH_CONVERSIONS(double, d)
PTXWATCH_CONVERSION(int2float, i2f, int, float)
PTXWATCH_CONVERSION(uint2float, ui2f, unsigned, float)
PTXWATCH_CONVERSION(double2float, d2f, double, float)
PTXWATCH_DEFINE(double, int2double_rn, (int a), a)
PTXWATCH_DEFINE(double, uint2double_rn, (unsigned a), a)

#define PTXWATCH_ARITHMETIC(T, f)                                                                  \
    PTXWATCH_ROUNDED(T, f##add, (T a, T b), add, _##f, a, b)                                       \
    PTXWATCH_ROUNDED(T, f##sub, (T a, T b), add, _##f, a, -b)                                      \
    PTXWATCH_ROUNDED(T, f##mul, (T a, T b), mul, _##f, a, b)                                       \
    PTXWATCH_ROUNDED(T, f##div, (T a, T b), div, _##f, a, b)                                       \
    PTXWATCH_ROUNDED(T, f##rcp, (T a), rcp, _##f, a)                                               \
    PTXWATCH_ROUNDED(T, f##sqrt, (T a), sqrt, _##f, a)
PTXWATCH_ARITHMETIC(float, f)
PTXWATCH_ARITHMETIC(double, d)
PTXWATCH_ROUNDED(float, fmaf, (float a, float b, float c), fma, _f, a, b, c)
PTXWATCH_ROUNDED(float, fmaf_ieee, (float a, float b, float c), fma, _f, a, b, c)
PTXWATCH_ROUNDED(double, fma, (double a, double b, double c), fma, _d, a, b, c)

#define PTXWATCH_UNARY(name)                                                                       \
    PTXWATCH_DEFINE(float, name##f, (float a), __builtin_##name##f(a))                             \
    PTXWATCH_DEFINE(double, name, (double a), __builtin_##name(a))
#define PTXWATCH_BINARY(name)                                                                      \
    PTXWATCH_DEFINE(float, name##f, (float a, float b), __builtin_##name##f(a, b))                 \
    PTXWATCH_DEFINE(double, name, (double a, double b), __builtin_##name(a, b))
PTXWATCH_UNARY(fabs)
PTXWATCH_UNARY(floor)
PTXWATCH_UNARY(ceil)
PTXWATCH_UNARY(trunc)
PTXWATCH_UNARY(rint)
PTXWATCH_UNARY(nearbyint)
PTXWATCH_UNARY(round)
PTXWATCH_UNARY(sqrt)
PTXWATCH_BINARY(fmin)
PTXWATCH_BINARY(fmax)
PTXWATCH_BINARY(copysign)
PTXWATCH_DEFINE(float, fmaf, (float a, float b, float c), __builtin_fmaf(a, b, c))
PTXWATCH_DEFINE(double, fma, (double a, double b, double c), __builtin_fma(a, b, c))
PTXWATCH_DEFINE(int, isnanf, (float a), __builtin_isnan(a))
PTXWATCH_DEFINE(int, isinff, (float a), __builtin_isinf(a))
PTXWATCH_DEFINE(int, finitef, (float a), __builtin_isfinite(a))
PTXWATCH_DEFINE(int, signbitf, (float a), __builtin_signbit(a))
PTXWATCH_DEFINE(int, isnand, (double a), __builtin_isnan(a))
PTXWATCH_DEFINE(int, isinfd, (double a), __builtin_isinf(a))
PTXWATCH_DEFINE(int, isfinited, (double a), __builtin_isfinite(a))
PTXWATCH_DEFINE(int, signbitd, (double a), __nv_double2hiint(a) & INT_MIN)
PTXWATCH_DEFINE(float, saturatef, (float a), __nvvm_saturate_f(a))
PTXWATCH_DEFINE(float, rsqrtf, (float a), __nvvm_rsqrt_approx_f(a))
PTXWATCH_DEFINE(float, fast_fdividef, (float a, float b), __nvvm_div_approx_f(a, b))
PTXWATCH_DEFINE(float, fast_expf, (float a), __nvvm_ex2_approx_f(a * float(M_LOG2E)))
PTXWATCH_DEFINE(float, fast_logf, (float a), __nvvm_lg2_approx_f(a) * float(M_LN2))
PTXWATCH_DEFINE(float, fast_sinf, (float a), __nvvm_sin_approx_f(a))
PTXWATCH_DEFINE(float, fast_cosf, (float a), __nvvm_cos_approx_f(a))

// The toolkit's bodies of these are longer, and are the ones to count where they are at hand.
#ifndef PTXWATCH_HAS_LIBDEVICE
#include "math_library.h"
#endif
