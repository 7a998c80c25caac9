#include <cuda_runtime.h>
// block 256, n = 64
__global__ void gather(float* force, const float* q, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int j = 0; j < n; j++) force[i] += q[j] * i;
}
__global__ void gather_fixed(float* __restrict__ force, const float* __restrict__ q, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int j = 0; j < n; j++) force[i] += q[j] * i;
}

// ptxwatch: --block 256 --arg n=64
// expect(gather): store global 4/4; store global total 256; store global footprint 4
// expect(gather_fixed): store global total 4
// expect(gather): warns only repeated-access
// expect(gather_fixed): warns only
