// The atomic functions on AMD's chips, at device, block and system scope.
#pragma once

#define PTXWATCH_ATOMIC(name, scope, builtin, T)                                                   \
    PTXWATCH_DEVICE T name(T* p, T value) { return __hip_atomic_##builtin(p, value, __ATOMIC_RELAXED, scope); }
#define PTXWATCH_ATOMICS(suffix, scope, T)                                                         \
    PTXWATCH_ATOMIC(atomicAdd##suffix, scope, fetch_add, T)                                        \
    PTXWATCH_ATOMIC(atomicSub##suffix, scope, fetch_sub, T)                                        \
    PTXWATCH_ATOMIC(atomicMin##suffix, scope, fetch_min, T)                                        \
    PTXWATCH_ATOMIC(atomicMax##suffix, scope, fetch_max, T)                                        \
    PTXWATCH_ATOMIC(atomicExch##suffix, scope, exchange, T)
#define PTXWATCH_INTEGER_ATOMICS(suffix, scope, T)                                                 \
    PTXWATCH_ATOMICS(suffix, scope, T)                                                             \
    PTXWATCH_ATOMIC(atomicAnd##suffix, scope, fetch_and, T)                                        \
    PTXWATCH_ATOMIC(atomicOr##suffix, scope, fetch_or, T)                                          \
    PTXWATCH_ATOMIC(atomicXor##suffix, scope, fetch_xor, T)                                        \
    PTXWATCH_DEVICE T atomicCAS##suffix(T* p, T expected, T value) {                               \
        __hip_atomic_compare_exchange_strong(p, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
        return expected;                                                                           \
    }
#define PTXWATCH_AT_SCOPES(define, T)                                                              \
    define(, __HIP_MEMORY_SCOPE_AGENT, T)                                                          \
    define(_block, __HIP_MEMORY_SCOPE_WORKGROUP, T)                                                \
    define(_system, __HIP_MEMORY_SCOPE_SYSTEM, T)

PTXWATCH_AT_SCOPES(PTXWATCH_INTEGER_ATOMICS, int)
PTXWATCH_AT_SCOPES(PTXWATCH_INTEGER_ATOMICS, unsigned)
PTXWATCH_AT_SCOPES(PTXWATCH_INTEGER_ATOMICS, unsigned short)
PTXWATCH_AT_SCOPES(PTXWATCH_INTEGER_ATOMICS, unsigned long)
PTXWATCH_AT_SCOPES(PTXWATCH_INTEGER_ATOMICS, long long)
PTXWATCH_AT_SCOPES(PTXWATCH_INTEGER_ATOMICS, unsigned long long)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMICS, float)
PTXWATCH_AT_SCOPES(PTXWATCH_ATOMICS, double)

PTXWATCH_DEVICE unsigned atomicInc(unsigned* p, unsigned limit) { return __builtin_amdgcn_atomic_inc32(p, limit, __ATOMIC_RELAXED, "agent"); }
PTXWATCH_DEVICE unsigned atomicDec(unsigned* p, unsigned limit) { return __builtin_amdgcn_atomic_dec32(p, limit, __ATOMIC_RELAXED, "agent"); }

// Whether these are one instruction is told by the attribute, whatever the compiler's flags.
template <class T> PTXWATCH_DEVICE T unsafeAtomicAdd(T* p, decltype(+*p) value) {
    [[clang::atomic(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode)]] {
        return __hip_atomic_fetch_add(p, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
}
template <class T> PTXWATCH_DEVICE T safeAtomicAdd(T* p, decltype(+*p) value) {
    [[clang::atomic(remote_memory, fine_grained_memory)]] {
        return __hip_atomic_fetch_add(p, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
}
PTXWATCH_DEVICE void atomicAddNoRet(float* p, float value) { unsafeAtomicAdd(p, value); }
