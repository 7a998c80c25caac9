// The C++ overloads for float that clang leaves to NVIDIA's headers. It declares most of them, so
// without a body here each would be a call of nothing.
#pragma once

#define PTXWATCH_OVERLOAD(result, name, parameters, ...)                                           \
    static PTXWATCH_DEVICE result name parameters { return name##f(__VA_ARGS__); }
#define PTXWATCH_OF_ONE(name) PTXWATCH_OVERLOAD(float, name, (float a), a)
#define PTXWATCH_OF_TWO(name) PTXWATCH_OVERLOAD(float, name, (float a, float b), a, b)

PTXWATCH_OF_ONE(acosh) PTXWATCH_OF_ONE(asinh) PTXWATCH_OF_ONE(atanh) PTXWATCH_OF_ONE(sinpi) PTXWATCH_OF_ONE(cospi)
PTXWATCH_OF_ONE(exp2) PTXWATCH_OF_ONE(exp10) PTXWATCH_OF_ONE(expm1) PTXWATCH_OF_ONE(log1p) PTXWATCH_OF_ONE(log2)
PTXWATCH_OF_ONE(logb) PTXWATCH_OF_ONE(cbrt) PTXWATCH_OF_ONE(rcbrt) PTXWATCH_OF_ONE(lgamma) PTXWATCH_OF_ONE(tgamma)
PTXWATCH_OF_ONE(erf) PTXWATCH_OF_ONE(erfc) PTXWATCH_OF_ONE(erfcx) PTXWATCH_OF_ONE(erfinv) PTXWATCH_OF_ONE(erfcinv)
PTXWATCH_OF_ONE(normcdf) PTXWATCH_OF_ONE(normcdfinv)
PTXWATCH_OF_ONE(nearbyint) PTXWATCH_OF_ONE(rint) PTXWATCH_OF_ONE(round) PTXWATCH_OF_ONE(trunc)
PTXWATCH_OF_TWO(copysign) PTXWATCH_OF_TWO(fdim) PTXWATCH_OF_TWO(fmax) PTXWATCH_OF_TWO(fmin)
PTXWATCH_OF_TWO(hypot) PTXWATCH_OF_TWO(nextafter) PTXWATCH_OF_TWO(remainder)
PTXWATCH_OVERLOAD(float, fma, (float a, float b, float c), a, b, c)
PTXWATCH_OVERLOAD(int, ilogb, (float a), a)
PTXWATCH_OVERLOAD(long, lrint, (float a), a)
PTXWATCH_OVERLOAD(long, lround, (float a), a)
PTXWATCH_OVERLOAD(long long, llrint, (float a), a)
PTXWATCH_OVERLOAD(long long, llround, (float a), a)
PTXWATCH_OVERLOAD(float, scalbn, (float a, int exponent), a, exponent)
PTXWATCH_OVERLOAD(float, scalbln, (float a, long exponent), a, exponent)
PTXWATCH_OVERLOAD(float, remquo, (float a, float b, int* quotient), a, b, quotient)
PTXWATCH_OVERLOAD(void, sincos, (float a, float* s, float* c), a, s, c)
PTXWATCH_OVERLOAD(void, sincospi, (float a, float* s, float* c), a, s, c)

static PTXWATCH_DEVICE float nanf(const char*) { return __builtin_nanf(""); }
static PTXWATCH_DEVICE double nan(const char*) { return __builtin_nan(""); }
