// What the engine must follow to reach an address. One warp, and each figure is plain arithmetic:
// floats that are s apart take min(32, 4 * s) sectors.
// ptxwatch: --block 32 --grid 1
#include <cuda_runtime.h>

__global__ void across_lanes(float* p, const int* data) {
    int t = threadIdx.x;
    p[__shfl_sync(~0u, t * 8, t / 4)] = 1;             // expect: store global 8
    p[__shfl_down_sync(~0u, t, 16) * 8] = 2;           // expect: store global 16
    p[__shfl_up_sync(~0u, t, 4, 8) * 8] = 3;           // expect: store global 16
    p[(__shfl_xor_sync(~0u, t, 1) - t + 1) * 8] = 4;   // expect: store global 2
    p[t * __popc(__ballot_sync(~0u, t < 3))] = 5;      // expect: store global 12
    p[t * (__any_sync(~0u, t == 7) + 1)] = 6;          // expect: store global 8
    p[t * (__all_sync(~0u, t == 7) + 1) + 512] = 7;    // expect: store global 4
    p[__ffs(__match_any_sync(~0u, t % 5)) * 8] = 8;    // expect: store global 5
    p[t * (__reduce_add_sync(~0u, t) - 490)] = 9;      // expect: store global 24
    p[__shfl_sync(~0u, data[t], 0) + t] = 10;          // expect: store global 4-5
}

// ptxwatch(through_floats): --arg scale=0.5
__global__ void through_floats(float* p, float scale) {
    p[int(threadIdx.x * scale)] = 1;                      // expect: store global 2
    p[8 * int(floorf(sqrtf(float(threadIdx.x))))] = 2;    // expect: store global 6
    if (threadIdx.x * scale > 11.9f) p[threadIdx.x] = 3;  // expect: store global 1
}

__device__ __noinline__ int twice(int i) { return 2 * i; }
struct Pair { int stride; float* base; };
__device__ __noinline__ Pair advanced(Pair pair) { return {twice(pair.stride), pair.base + 1}; }
__device__ __noinline__ void put(float* p, int i) {
    p[i] = 1; // expect: store global 8; store shared 2
}

// ptxwatch(through_calls): --arg pair+0=1
__global__ void through_calls(Pair pair) {
    __shared__ float s[64];
    put(pair.base, twice(threadIdx.x));
    put(s, twice(threadIdx.x));
    Pair next = advanced(pair);
    next.base[threadIdx.x * next.stride * 2] = s[0]; // expect: store global 16
}

// ptxwatch(through_local_memory): --arg k=2
__global__ void through_local_memory(float* p, int k) {
    int strides[8];
    for (int j = 0; j < 8; j++) strides[j] = j * k;
    p[threadIdx.x * strides[k]] = 1;     // expect: store global 16
    p[strides[threadIdx.x % 4] * 8] = 2; // expect: store global 4
}

// ptxwatch(partial_warp): --block 5,3,3
__global__ void partial_warp(float* p) {
    // 45 threads: rows 0 to 6 in the first warp, and rows 6 to 8 in the second.
    p[(threadIdx.z * 3 + threadIdx.y) * 8 + threadIdx.x] = 1; // expect: store global launch 2 10 6
}

__global__ void early_return(float* p, const float* q) {
    int t = threadIdx.x;
    if (t < 16) {
        if (t < 8) return;
        p[t] = q[t];
    }
    p[64 + t] = 1; // expect: store global launch 1 3 3
}

__constant__ float weights[32];
__global__ void constant_memory(float* p) {
    p[threadIdx.x] = weights[threadIdx.x / 8]; // expect: load const 4/1
}

__global__ void unknown_trip_count(float* p, const int* start) {
    for (int j = start[0] + threadIdx.x; j < start[1]; j += 32)
        asm volatile("st.global.f32 [%0], 0f3F800000;" ::"l"(p + j)); // expect: store global 1-5
    p[threadIdx.x] = 2; // expect: store global launch 1 4 4
}

// ptxwatch(known_test_that_never_ends_a_loop): --arg limit=-1
__global__ void known_test_that_never_ends_a_loop(volatile float* p, const volatile int* more, int limit) {
#pragma unroll 1
    for (int j = 0; j != limit; j++) {
        p[threadIdx.x] = 1; // expect: store global 4
        if (!*more) break;
    }
}

__global__ void local_memory_written_in_a_late_turn(volatile float* p, const int* count) {
    volatile int strides[2] = {1, 1};
    int n = *count;
#pragma unroll 1
    for (int j = 0; j < n; j++) {
        p[strides[0] * threadIdx.x] = 1; // expect: store global 1-32
        if (j == 9) strides[0] = 8;
    }
}

// expect(reached_only_in_a_late_turn): store global total 32
__global__ void reached_only_in_a_late_turn(volatile float* p, const volatile int* more) {
#pragma unroll 1
    for (int j = 0; *more; j++)
        if (j == 5) p[8 * threadIdx.x] = 1;
}
