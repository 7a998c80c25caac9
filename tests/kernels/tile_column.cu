#include <cuda_runtime.h>
template <int PAD> __global__ void flip(float* out, const float* in, int n) {
    __shared__ float t[32][32 + PAD];
    int x = threadIdx.x, y = threadIdx.y;
    t[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
    __syncthreads();
    out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = t[x][y];
}
void run(float* out, const float* in) {
    flip<0><<<dim3(32, 32), dim3(32, 32)>>>(out, in, 1024);
    flip<1><<<dim3(32, 32), dim3(32, 32)>>>(out, in, 1024);
}

// expect(flip<0>): store shared 1; load shared 32
// expect(flip<1>): store shared 1; load shared 1
// expect(flip<0>): warns only bank-conflict
// expect(flip<1>): warns only
