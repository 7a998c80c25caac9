// The vector types. Their alignments decide how wide an access can be, so they are NVIDIA's:
// two and four elements align to their whole size, up to 16 bytes, and three to one element.
#pragma once

#define PTXWATCH_VECTOR4(name, T, alignment)                                                       \
    struct __align__(alignment) name { T x, y, z, w; };                                            \
    PTXWATCH_BOTH name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define PTXWATCH_VECTORS(name, T)                                                                  \
    struct name##1 { T x; };                                                                       \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                           \
    struct name##3 { T x, y, z; };                                                                 \
    PTXWATCH_BOTH name##1 make_##name##1(T x) { return {x}; }                                      \
    PTXWATCH_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                              \
    PTXWATCH_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                      \
    PTXWATCH_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define PTXWATCH_LONG_VECTORS(name, T)                                                             \
    PTXWATCH_VECTORS(name, T)                                                                      \
    PTXWATCH_VECTOR4(name##4_16a, T, 16)                                                           \
    PTXWATCH_VECTOR4(name##4_32a, T, 32)

PTXWATCH_VECTORS(char, signed char)
PTXWATCH_VECTORS(uchar, unsigned char)
PTXWATCH_VECTORS(short, short)
PTXWATCH_VECTORS(ushort, unsigned short)
PTXWATCH_VECTORS(int, int)
PTXWATCH_VECTORS(uint, unsigned)
PTXWATCH_VECTORS(float, float)
PTXWATCH_LONG_VECTORS(long, long)
PTXWATCH_LONG_VECTORS(ulong, unsigned long)
PTXWATCH_LONG_VECTORS(longlong, long long)
PTXWATCH_LONG_VECTORS(ulonglong, unsigned long long)
PTXWATCH_LONG_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    PTXWATCH_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    PTXWATCH_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    PTXWATCH_BOTH constexpr operator uint3() const { return {x, y, z}; }
};
