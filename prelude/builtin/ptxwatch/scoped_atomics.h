// nvcc's built-in atomics, which take an order and a scope.
#pragma once

enum { __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST };
enum { __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER, __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM };

namespace ptxwatch {
constexpr int scope_of(int scope = __NV_THREAD_SCOPE_SYSTEM) {
    return scope == __NV_THREAD_SCOPE_SYSTEM ? __MEMORY_SCOPE_SYSTEM : scope <= __NV_THREAD_SCOPE_BLOCK ? __MEMORY_SCOPE_WRKGRP : __MEMORY_SCOPE_DEVICE;
}
}

#define PTXWATCH_SCOPED(name, p, value, order, ...) __scoped_atomic_##name(p, value, order, ptxwatch::scope_of(__VA_ARGS__))
#define __nv_atomic_load(...) PTXWATCH_SCOPED(load, __VA_ARGS__)
#define __nv_atomic_store(...) PTXWATCH_SCOPED(store, __VA_ARGS__)
#define __nv_atomic_store_n(...) PTXWATCH_SCOPED(store_n, __VA_ARGS__)
#define __nv_atomic_exchange_n(...) PTXWATCH_SCOPED(exchange_n, __VA_ARGS__)
#define __nv_atomic_fetch_add(...) PTXWATCH_SCOPED(fetch_add, __VA_ARGS__)
#define __nv_atomic_add(...) (void)__nv_atomic_fetch_add(__VA_ARGS__)
#define __nv_atomic_fetch_sub(...) PTXWATCH_SCOPED(fetch_sub, __VA_ARGS__)
#define __nv_atomic_sub(...) (void)__nv_atomic_fetch_sub(__VA_ARGS__)
#define __nv_atomic_fetch_and(...) PTXWATCH_SCOPED(fetch_and, __VA_ARGS__)
#define __nv_atomic_and(...) (void)__nv_atomic_fetch_and(__VA_ARGS__)
#define __nv_atomic_fetch_or(...) PTXWATCH_SCOPED(fetch_or, __VA_ARGS__)
#define __nv_atomic_or(...) (void)__nv_atomic_fetch_or(__VA_ARGS__)
#define __nv_atomic_fetch_xor(...) PTXWATCH_SCOPED(fetch_xor, __VA_ARGS__)
#define __nv_atomic_xor(...) (void)__nv_atomic_fetch_xor(__VA_ARGS__)
#define __nv_atomic_fetch_min(...) PTXWATCH_SCOPED(fetch_min, __VA_ARGS__)
#define __nv_atomic_min(...) (void)__nv_atomic_fetch_min(__VA_ARGS__)
#define __nv_atomic_fetch_max(...) PTXWATCH_SCOPED(fetch_max, __VA_ARGS__)
#define __nv_atomic_max(...) (void)__nv_atomic_fetch_max(__VA_ARGS__)
#define __nv_atomic_load_n(p, order, ...) __scoped_atomic_load_n(p, order, ptxwatch::scope_of(__VA_ARGS__))
#define __nv_atomic_thread_fence(order, ...) __scoped_atomic_thread_fence(order, ptxwatch::scope_of(__VA_ARGS__))
#define __nv_atomic_compare_exchange_n(p, expected, value, weak, success, failure, ...)            \
    __scoped_atomic_compare_exchange_n(p, expected, value, weak, success, failure, ptxwatch::scope_of(__VA_ARGS__))
