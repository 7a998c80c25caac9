#include <cuda_runtime.h>
// block 256, n = 16
__global__ void tally(float* out, const float* w, const int* cls, int n) {
    float sum[8] = {};
    for (int j = 0; j < n; j++) { int p = j * 256 + threadIdx.x; sum[cls[p] & 7] += w[p]; }
    for (int k = 0; k < 8; k++) out[k * 256 + threadIdx.x] = sum[k];
}
__global__ void tally_fixed(float* out, const float* w, const int* cls, int n) {
    float sum[8] = {};
    for (int j = 0; j < n; j++) {
        int p = j * 256 + threadIdx.x, c = cls[p] & 7;
        float x = w[p];
#pragma unroll
        for (int k = 0; k < 8; k++) sum[k] += k == c ? x : 0.f;
    }
    for (int k = 0; k < 8; k++) out[k * 256 + threadIdx.x] = sum[k];
}

// ptxwatch: --block 256 --arg n=16
// expect(tally): load local includes 4-32; store local includes 4-32
// expect(tally_fixed): load local none; store local none
// expect(tally): warns only local-memory
// expect(tally_fixed): warns only
