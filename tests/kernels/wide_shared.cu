#include <cuda_runtime.h>
// block 256. STEP 1 is clean and must not be flagged; STEP 2 really conflicts.
template <int STEP> __global__ void wide(float* out) {
    __shared__ float4 s[256 * STEP];
    float t = threadIdx.x;
    s[threadIdx.x * STEP] = make_float4(t, t + 1, t + 2, t + 3);
    __syncthreads();
    float4 v = s[(threadIdx.x ^ 32) * STEP];
    out[threadIdx.x] = v.x * v.y + v.z * v.w;
}
template __global__ void wide<1>(float*);
template __global__ void wide<2>(float*);
// Four scalar loads in PTX, each 4-way conflicted on paper; ptxas fuses them into one clean LDS.128.
__global__ void fused_later(float* out) {
    __shared__ float s[1024];
    for (int k = 0; k < 4; k++) s[k * 256 + threadIdx.x] = out[k * 256 + threadIdx.x];
    __syncthreads();
    const float* p = s + 4 * threadIdx.x;
    out[threadIdx.x] = p[0] + p[1] + p[2] + p[3];
}

// ptxwatch: --block 256
// expect(wide<1>): store shared 4/4; load shared 4/4
// expect(wide<2>): store shared 8/4; load shared 8/4
// expect(fused_later): load shared total 4
// expect(wide<1>): warns only
// expect(wide<2>): warns of bank-conflict
// expect(fused_later): warns only
