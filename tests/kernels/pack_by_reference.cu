#include <cuda_runtime.h>
#include <cuda_fp16.h>
// block 256
struct alignas(16) Pack { __half h[8]; };
__device__ void twice(Pack& o, const Pack& in) {
#pragma unroll
    for (int k = 0; k < 8; k++) o.h[k] = __float2half(2.f * __half2float(in.h[k]));
}
__global__ void by_ref(Pack* out, const Pack* in) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    twice(out[i], in[i]);
}
__global__ void by_ref_fixed(Pack* out, const Pack* in) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Pack a = in[i], b;
    twice(b, a);
    out[i] = b;
}

// ptxwatch: --block 256
// expect(by_ref): load global 8x16; store global 8x16
// expect(by_ref_fixed) clang nvcc: load global 1x16; store global 1x16
// expect(by_ref): warns only not-vectorized not-vectorized
// expect(by_ref_fixed): warns only
