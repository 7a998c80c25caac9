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

#define PTXWATCH_CONVERSION(name, builtin, From, To)                                               \
    PTXWATCH_DEFINE(To, name##_rn, (From a), __nvvm_##builtin##_rn(a))                             \
    PTXWATCH_DEFINE(To, name##_rz, (From a), __nvvm_##builtin##_rz(a))                             \
    PTXWATCH_DEFINE(To, name##_rd, (From a), __nvvm_##builtin##_rm(a))                             \
    PTXWATCH_DEFINE(To, name##_ru, (From a), __nvvm_##builtin##_rp(a))
PTXWATCH_CONVERSION(float2int, f2i, float, int)
PTXWATCH_CONVERSION(float2uint, f2ui, float, unsigned)
PTXWATCH_CONVERSION(double2int, d2i, double, int)
PTXWATCH_CONVERSION(int2float, i2f, int, float)
PTXWATCH_CONVERSION(uint2float, ui2f, unsigned, float)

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
PTXWATCH_UNARY(round)
PTXWATCH_UNARY(sqrt)
PTXWATCH_BINARY(fmin)
PTXWATCH_BINARY(fmax)
PTXWATCH_BINARY(copysign)
PTXWATCH_DEFINE(float, fmaf, (float a, float b, float c), __builtin_fmaf(a, b, c))
PTXWATCH_DEFINE(float, fmaf_rn, (float a, float b, float c), __builtin_fmaf(a, b, c))
PTXWATCH_DEFINE(double, fma, (double a, double b, double c), __builtin_fma(a, b, c))
PTXWATCH_DEFINE(int, isnanf, (float a), __builtin_isnan(a))
PTXWATCH_DEFINE(int, isinff, (float a), __builtin_isinf(a))
PTXWATCH_DEFINE(int, finitef, (float a), __builtin_isfinite(a))
PTXWATCH_DEFINE(float, saturatef, (float a), __nvvm_saturate_f(a))
PTXWATCH_DEFINE(float, rsqrtf, (float a), __nvvm_rsqrt_approx_f(a))
PTXWATCH_DEFINE(float, fast_fdividef, (float a, float b), __nvvm_div_approx_f(a, b))
PTXWATCH_DEFINE(float, fast_expf, (float a), __nvvm_ex2_approx_f(a * float(M_LOG2E)))
PTXWATCH_DEFINE(float, fast_logf, (float a), __nvvm_lg2_approx_f(a) * float(M_LN2))
PTXWATCH_DEFINE(float, fast_sinf, (float a), __nvvm_sin_approx_f(a))
PTXWATCH_DEFINE(float, fast_cosf, (float a), __nvvm_cos_approx_f(a))

// A call that might touch memory would keep the loads and stores around it apart.
#define PTXWATCH_PURE(name)                                                                        \
    extern "C" __device__ __attribute__((const)) decltype(__nv_##name) __nv_##name;                \
    extern "C" __device__ __attribute__((const)) decltype(__nv_##name##f) __nv_##name##f;
PTXWATCH_PURE(exp) PTXWATCH_PURE(exp2) PTXWATCH_PURE(exp10) PTXWATCH_PURE(expm1)
PTXWATCH_PURE(log) PTXWATCH_PURE(log2) PTXWATCH_PURE(log10) PTXWATCH_PURE(log1p)
PTXWATCH_PURE(sin) PTXWATCH_PURE(cos) PTXWATCH_PURE(tan) PTXWATCH_PURE(sinpi) PTXWATCH_PURE(cospi)
PTXWATCH_PURE(asin) PTXWATCH_PURE(acos) PTXWATCH_PURE(atan) PTXWATCH_PURE(atan2)
PTXWATCH_PURE(sinh) PTXWATCH_PURE(cosh) PTXWATCH_PURE(tanh)
PTXWATCH_PURE(pow) PTXWATCH_PURE(powi) PTXWATCH_PURE(cbrt) PTXWATCH_PURE(hypot) PTXWATCH_PURE(fmod)
PTXWATCH_PURE(erf) PTXWATCH_PURE(erfc) PTXWATCH_PURE(normcdf) PTXWATCH_PURE(ldexp)
