#include <cuda_runtime.h>
// block 256
__global__ void add_global(float* total, const float* x) { atomicAdd(total, x[threadIdx.x]); }
__global__ void add_shared(float* total, const float* x) {
    __shared__ float s;
    if (threadIdx.x == 0) s = 0;
    __syncthreads();
    atomicAdd(&s, x[threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0) total[blockIdx.x] = s;
}
__global__ void add_by_hand(float* total, const float* x) {
    float v = x[threadIdx.x];
    int* p = (int*)total;
    int seen = *p, want;
    do { want = seen; seen = atomicCAS(p, want, __float_as_int(__int_as_float(want) + v)); } while (seen != want);
}

// ptxwatch: --block 256
// expect(add_global): atomic global 1; atomic global crowd 32
// expect(add_shared): atomic shared crowd 32
// expect(add_by_hand): atomic global 1; atomic global crowd 32
// expect(add_global): warns only atomic-contention
// expect(add_shared): warns of cas-loop
// expect(add_by_hand): warns of cas-loop
