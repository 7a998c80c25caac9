// HIP's vectors have arithmetic, element by element, which CUDA's lack.
#pragma clang system_header
#pragma once

#include <cuda_runtime.h>

namespace ptxwatch {
template <class V> struct Vector;
#define PTXWATCH_VECTOR_OF(name, n)                                                                \
    template <> struct Vector<name##n> {                                                           \
        using Self = name##n;                                                                      \
        using Element = decltype(Self::x);                                                         \
        enum { size = n };                                                                         \
    };
#define PTXWATCH_VECTORS_OF(name)                                                                  \
    PTXWATCH_VECTOR_OF(name, 1) PTXWATCH_VECTOR_OF(name, 2) PTXWATCH_VECTOR_OF(name, 3) PTXWATCH_VECTOR_OF(name, 4)
#define PTXWATCH_BOTH_SIGNS(name) PTXWATCH_VECTORS_OF(name) PTXWATCH_VECTORS_OF(u##name)
PTXWATCH_BOTH_SIGNS(char) PTXWATCH_BOTH_SIGNS(short) PTXWATCH_BOTH_SIGNS(int) PTXWATCH_BOTH_SIGNS(long)
PTXWATCH_BOTH_SIGNS(longlong) PTXWATCH_VECTORS_OF(float) PTXWATCH_VECTORS_OF(double)
}

#define PTXWATCH_FOR_VECTORS template <class V, class T = typename ptxwatch::Vector<V>::Element> __host__ __device__ inline
#define PTXWATCH_SCALAR typename ptxwatch::Vector<V>::Element
#define PTXWATCH_EACH(element)                                                                     \
    V all;                                                                                         \
    _Pragma("unroll") for (int i = 0; i < ptxwatch::Vector<V>::size; i++) (&all.x)[i] = element;   \
    return all;
#define PTXWATCH_ELEMENTWISE(op)                                                                   \
    PTXWATCH_FOR_VECTORS V operator op(V a, V b) { PTXWATCH_EACH((&a.x)[i] op (&b.x)[i]) }         \
    PTXWATCH_FOR_VECTORS V operator op(V a, PTXWATCH_SCALAR b) { PTXWATCH_EACH((&a.x)[i] op b) }   \
    PTXWATCH_FOR_VECTORS V operator op(PTXWATCH_SCALAR a, V b) { PTXWATCH_EACH(a op (&b.x)[i]) }   \
    PTXWATCH_FOR_VECTORS V& operator op##=(V& a, V b) { return a = a op b; }                       \
    PTXWATCH_FOR_VECTORS V& operator op##=(V& a, PTXWATCH_SCALAR b) { return a = a op b; }
PTXWATCH_ELEMENTWISE(+) PTXWATCH_ELEMENTWISE(-) PTXWATCH_ELEMENTWISE(*) PTXWATCH_ELEMENTWISE(/) PTXWATCH_ELEMENTWISE(%)
PTXWATCH_ELEMENTWISE(&) PTXWATCH_ELEMENTWISE(|) PTXWATCH_ELEMENTWISE(^) PTXWATCH_ELEMENTWISE(<<) PTXWATCH_ELEMENTWISE(>>)
PTXWATCH_FOR_VECTORS V operator-(V a) { PTXWATCH_EACH(-(&a.x)[i]) }
