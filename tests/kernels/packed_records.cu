#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <stdint.h>
// block 256. Eight threads share one 34-byte group; each takes four weights.
struct Group { __half scale; int8_t w[32]; };
__global__ void expand(float* __restrict__ out, const Group* __restrict__ g) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    const Group& b = g[t / 8];
    const int8_t* w = b.w + 4 * (t % 8);
    out[t] = __half2float(b.scale) * (w[0] + w[1] + w[2] + w[3]);
}
// Tempting and wrong: even-numbered groups put this 4-byte load at 2 mod 4.
__global__ void expand_misaligned(float* __restrict__ out, const Group* __restrict__ g) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    const Group& b = g[t / 8];
    out[t] = __half2float(b.scale) * __dp4a(((const int*)b.w)[t % 8], 0x01010101, 0);
}
__global__ void expand_fixed(float* __restrict__ out, const int* __restrict__ w, const __half* __restrict__ scale) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    out[t] = __half2float(scale[t / 8]) * __dp4a(w[t], 0x01010101, 0);
}

// ptxwatch: --block 256
// expect(expand): load global 4 5; load global total 24; load global footprint 5
// expect(expand_misaligned) nvcc: load global 4 5; load global total 9
// expect(expand_fixed): load global 1 4
// expect(expand_misaligned) nvcc: warns of misaligned-address
// expect(expand_fixed): warns only
