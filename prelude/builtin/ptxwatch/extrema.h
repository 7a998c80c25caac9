// min and max without std::, on the host and the device, for the mixes of types that nvcc allows.
#pragma once

#define PTXWATCH_INTEGER_EXTREMA(A, B, Result)                                                     \
    PTXWATCH_BOTH Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }                   \
    PTXWATCH_BOTH Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define PTXWATCH_UNSIGNED_EXTREMA(T)                                                               \
    PTXWATCH_INTEGER_EXTREMA(unsigned T, unsigned T, unsigned T)                                   \
    PTXWATCH_INTEGER_EXTREMA(T, unsigned T, unsigned T)                                            \
    PTXWATCH_INTEGER_EXTREMA(unsigned T, T, unsigned T)
#define PTXWATCH_FLOAT_EXTREMA(A, B, Result)                                                       \
    PTXWATCH_BOTH Result min(A a, B b) { return fmin((Result)a, (Result)b); }                      \
    PTXWATCH_BOTH Result max(A a, B b) { return fmax((Result)a, (Result)b); }

#ifdef __HIP__
PTXWATCH_INTEGER_EXTREMA(int, int, int)
#else
// clang has these two for the device.
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
#endif

PTXWATCH_INTEGER_EXTREMA(long, long, long)
PTXWATCH_INTEGER_EXTREMA(long long, long long, long long)
PTXWATCH_UNSIGNED_EXTREMA(int)
PTXWATCH_UNSIGNED_EXTREMA(long)
PTXWATCH_UNSIGNED_EXTREMA(long long)
PTXWATCH_FLOAT_EXTREMA(float, float, float)
PTXWATCH_FLOAT_EXTREMA(double, double, double)
PTXWATCH_FLOAT_EXTREMA(float, double, double)
PTXWATCH_FLOAT_EXTREMA(double, float, double)
