#include <cuda_runtime.h>
struct alignas(32) Body { float pos[4]; float vel[4]; };

__global__ void copy_bodies(Body* __restrict__ dst, const Body* __restrict__ src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = src[i];
}
// Same thing with the built-in type most people reach for.
__global__ void copy_float4(float4* __restrict__ dst, const float4* __restrict__ src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = src[i];
}
// Fix: one 16-byte piece per thread, member by member (launch 2n threads).
__global__ void copy_bodies_fixed(float4* __restrict__ dst, const float4* __restrict__ src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 2 * n) { float4 v = src[i]; dst[i] = make_float4(v.x, v.y, v.z, v.w); }
}
int main() {
    const int n = 1 << 20;
    Body *a, *b;
    cudaMalloc(&a, n * sizeof(Body));
    cudaMalloc(&b, n * sizeof(Body));
    copy_bodies<<<(n + 255) / 256, 256>>>(b, a, n);
    return cudaDeviceSynchronize();
}

// expect(copy_bodies) stock: load global 4x32; store global 4x32
// expect(copy_bodies) clang nvcc: load global 2x32; store global 2x32; load global footprint 32; store global footprint 32
// expect(copy_float4) stock: load global 2x16; store global 2x16
// expect(copy_float4) clang nvcc: load global 1x16; store global 1x16
// expect(copy_bodies_fixed): load global 1x16; store global 1x16
// expect(copy_bodies) clang stock: warns only split-copy
// expect(copy_float4) clang stock: warns only split-copy
// expect(copy_float4) nvcc: warns only
// expect(copy_bodies_fixed): warns only
