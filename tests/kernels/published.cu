// Kernels written after published Nsight Compute reports. Each expected figure is the measured one;
// docs/accuracy.md gives the sources by these letters.
#include <cuda_runtime.h>

// ptxwatch(a_dense): --block 256 --grid 64
__global__ void a_dense(double* out, const double* in, double k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + k; // expect: load global 8/8; store global 8/8
}

// ptxwatch(a_triples): --block 256 --grid 64
__global__ void a_triples(double* out, const double* in, double k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[3 * i] = in[3 * i] + k;         // expect: load global 24/8; store global 24/8
    out[3 * i + 1] = in[3 * i + 1] + k; // expect: load global 24/8; store global 24/8
    out[3 * i + 2] = in[3 * i + 2] + k; // expect: load global 24/8; store global 24/8
}

// ptxwatch(a_transpose): --block 32,8 --grid 32,32 --arg n=1024
// expect(a_transpose<32>): load global 4; store global 4; store shared 1; load shared 32
// expect(a_transpose<33>): load global 4; store global 4; store shared 1; load shared 1
template <int ROW> __global__ void a_transpose(float* out, const float* in, int n) {
    __shared__ float tile[32][ROW];
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 32, y = blockIdx.y * 32;
    for (int j = 0; j < 32; j += 8) tile[ty + j][tx] = in[(y + ty + j) * n + x + tx];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(x + ty + j) * n + y + tx] = tile[tx][ty + j];
}
template __global__ void a_transpose<32>(float*, const float*, int);
template __global__ void a_transpose<33>(float*, const float*, int);

// ptxwatch(b_offset): --block 512 --grid 32768
__global__ void b_offset(float* C, const float* A, const float* B) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 11 < 1 << 24)
        C[i] = A[i + 11] // expect: load global launch 524288 2621438 2097151
             + B[i + 11]; // expect: load global launch 524288 2621438 2097151
}

// ptxwatch(c_gemm): --block 1024 --grid 32,32 --arg n=1024
__global__ void c_gemm(float* C, const float* A, const float* B, int n) {
    int row = blockIdx.x * 32 + threadIdx.x / 32, column = blockIdx.y * 32 + threadIdx.x % 32;
    float sum = 0;
    for (int k = 0; k < n; k++) {
        float a = A[row * n + k];    // expect: load global 1/1
        float b = B[k * n + column]; // expect: load global 4/4
        sum += a * b;
    }
    C[row * n + column] = sum;
}

// ptxwatch(c_atomic): --block 256
__global__ void c_atomic(float* total, const float* in) {
    atomicAdd(total, in[threadIdx.x]); // expect: atomic global 1; atomic global crowd 32
}

// ptxwatch(d_): --block 16,16 --grid 8,8 --arg k=3
__global__ void d_global(float* out, const float* A, const float* B, int k) {
    float sum = 0;
#pragma unroll
    for (int r = 0; r < 8; r++) {
        float a = A[(128 * blockIdx.y + 8 * threadIdx.y + r) * 1024 + k]; // expect: load global 2/2
        float b = B[k * 1024 + 128 * blockIdx.x + 8 * threadIdx.x + r];   // expect: load global 16/4
        sum += a * b;
    }
    *out = sum;
}

__global__ void d_shared(float* out, float v, int k) {
    __shared__ __align__(16) float As[8][128], Bs[8][128];
    int tx = threadIdx.x, ty = threadIdx.y, t = 16 * ty + tx;
#pragma unroll
    for (int j = 0; j < 4; j++) As[4 * (t % 2) + j][t / 2] = v + j;           // expect: store shared 2/1
    *(float4*)&Bs[t / 32][4 * (t % 32)] = make_float4(v, v + 1, v + 2, v + 3); // expect: store shared 4/4
    __syncthreads();
    float4 a = *(float4*)&As[k][8 * ty]; // expect: load shared 2/2
    float4 b = *(float4*)&Bs[k][8 * tx]; // expect: load shared 8/4
    *out = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// expect(d_local): store local 16
__global__ void d_local(float* out, float v, int k) {
    float4 held[8];
    for (int j = 0; j < k; j++) held[j] = make_float4(v, v + j, v * j, v - j);
    *out = ((float*)held)[k];
}

// ptxwatch(e_tiled): --block 32,32 --grid 1,1 --arg n=32
// expect(e_tiled): load shared total 48
__global__ void e_tiled(float* C, const float* A, const float* B, int n) {
    __shared__ float As[32][32], Bs[32][32];
    int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 32 + ty, column = blockIdx.x * 32 + tx;
    float sum = 0;
    for (int start = 0; start < n; start += 32) {
        As[ty][tx] = A[row * n + start + tx];
        Bs[ty][tx] = B[(start + ty) * n + column];
        __syncthreads();
        for (int k = 0; k < 32; k++) sum += As[ty][k] * Bs[k][tx];
        __syncthreads();
    }
    C[row * n + column] = sum;
}
// expect(a_dense): warns only
// expect(a_transpose<33>): warns only
// expect(e_tiled): warns only
