#include <cuda_runtime.h>
#include <stdint.h>
// block 256, 1152 bytes of dynamic shared memory
__global__ void mirror(float* data) {
    extern __shared__ char pool[];
    float* s = (float*)(((uintptr_t)pool + 127) & ~(uintptr_t)127);
    s[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = s[255 - threadIdx.x];
}
__global__ void mirror_fixed(float* data) {
    extern __shared__ char pool[];
    float* s = (float*)(pool + (-(uintptr_t)pool & 127));
    s[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = s[255 - threadIdx.x];
}

// ptxwatch: --block 256
// expect(mirror): load shared 1x1; store shared 1x1
// expect(mirror_fixed): load shared 1x1; store shared 1x1
// expect(mirror) clang stock: warns of generic-address
// expect(mirror_fixed): warns only
