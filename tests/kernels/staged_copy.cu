#include <cuda_runtime.h>
// block 256
__global__ void staged(uint4* dst, const uint4* src, int step) {
    int i = blockIdx.x * blockDim.x * 4 + threadIdx.x;
    uint4 a = src[i], b = src[i + step], c = src[i + 2 * step], d = src[i + 3 * step];
    dst[i] = a; dst[i + step] = b; dst[i + 2 * step] = c; dst[i + 3 * step] = d;
}
__global__ void staged_array(uint4* dst, const uint4* src, int step) {
    int i = blockIdx.x * blockDim.x * 4 + threadIdx.x;
    uint4 hold[4];
#pragma unroll
    for (int k = 0; k < 4; k++) hold[k] = src[i + k * step];
#pragma unroll
    for (int k = 0; k < 4; k++) dst[i + k * step] = hold[k];
}
__global__ void staged_fixed(uint4* dst, const uint4* src, int step) {
    int i = blockIdx.x * blockDim.x * 4 + threadIdx.x;
    uint4 hold[4];
#pragma unroll
    for (int k = 0; k < 4; k++) { const uint4& s = src[i + k * step]; hold[k] = make_uint4(s.x, s.y, s.z, s.w); }
#pragma unroll
    for (int k = 0; k < 4; k++) dst[i + k * step] = make_uint4(hold[k].x, hold[k].y, hold[k].z, hold[k].w);
}

// ptxwatch: --block 256 --arg step=256
// expect(staged) stock: load global 8x16; store global 8x16
// expect(staged_array) stock: load global 8x16; store global 8x16; store local some
// expect(staged) clang nvcc: load global 4x16; store global 4x16; store local none
// expect(staged_array) clang nvcc: load global 4x16; store global 4x16; store local none
// expect(staged_fixed): load global 4x16; store global 4x16; store local none
// expect(staged) clang stock: warns of split-copy
// expect(staged_array) clang stock: warns of split-copy
// expect(staged) nvcc: warns only
// expect(staged_fixed): warns only
