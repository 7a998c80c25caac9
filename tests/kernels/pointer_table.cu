#include <cuda_runtime.h>
// block 256
__global__ void batched(float* out, float* const* rows) {
    const float* r = rows[blockIdx.x];
    out[blockIdx.x * blockDim.x + threadIdx.x] = r[threadIdx.x];
}
__global__ void batched_assume(float* out, float* const* rows) {
    const float* r = rows[blockIdx.x];
    __builtin_assume(__isGlobal(r));
    out[blockIdx.x * blockDim.x + threadIdx.x] = r[threadIdx.x];
}
__global__ void batched_fixed(float* out, const float* base, const int* start) {
    const float* r = base + start[blockIdx.x];
    out[blockIdx.x * blockDim.x + threadIdx.x] = r[threadIdx.x];
}

// ptxwatch: --block 256
// expect(batched): load global 1 4-5; store global 4
// expect(batched_assume): load global 1 4-5; store global 4
// expect(batched_fixed): load global 1 4-5; store global 4
// expect(batched) clang stock: warns only generic-address
// expect(batched_assume) clang stock: warns only generic-address
// expect(batched) nvcc: warns only
// expect(batched_fixed): warns only
