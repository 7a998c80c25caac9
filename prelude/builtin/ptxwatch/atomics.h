// The atomic functions, at device, block and system scope.
#pragma once

#define PTXWATCH_AT_SCOPES(define, ...) define(, __VA_ARGS__) define(_block, __VA_ARGS__) define(_system, __VA_ARGS__)

#define PTXWATCH_ATOMIC(scope, name, prefix, T)                                                    \
    PTXWATCH_DEVICE T atomic##name##scope(T* p, T value) { return __##prefix##Atomic##name##scope(p, value); }
#define PTXWATCH_COMPARE_AND_SWAP(scope, prefix, T)                                                \
    PTXWATCH_DEVICE T atomicCAS##scope(T* p, T expected, T value) {                                \
        return __##prefix##AtomicCAS##scope(p, expected, value);                                   \
    }
#define PTXWATCH_SUBTRACT(scope, T)                                                                \
    PTXWATCH_DEVICE T atomicSub##scope(T* p, T value) { return atomicAdd##scope(p, T(0u - value)); }

#define PTXWATCH_INTEGER_ATOMICS(prefix, T)                                                        \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Add, prefix, T)                                            \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Exch, prefix, T)                                           \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Min, prefix, T)                                            \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Max, prefix, T)                                            \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, And, prefix, T)                                            \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Or, prefix, T)                                             \
    PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Xor, prefix, T)                                            \
    PTXWATCH_AT_SCOPES(PTXWATCH_COMPARE_AND_SWAP, prefix, T)

PTXWATCH_INTEGER_ATOMICS(i, int)
PTXWATCH_INTEGER_ATOMICS(u, unsigned)
PTXWATCH_INTEGER_ATOMICS(ull, unsigned long long)
PTXWATCH_AT_SCOPES(PTXWATCH_SUBTRACT, int)
PTXWATCH_AT_SCOPES(PTXWATCH_SUBTRACT, unsigned)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Inc, u, unsigned)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Dec, u, unsigned)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Min, ill, long long)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Max, ill, long long)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Add, f, float)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Exch, f, float)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMIC, Add, d, double)

PTXWATCH_DEVICE unsigned short atomicCAS(unsigned short* p, unsigned short expected, unsigned short value) {
    return __usAtomicCAS(p, expected, value);
}
