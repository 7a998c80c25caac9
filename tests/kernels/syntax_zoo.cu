#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <stdio.h>
#include <assert.h>
__constant__ float taps[4] = {1, 2, 3, 4};
__device__ int counter; __device__ int* counter_at = &counter;
__device__ __noinline__ float up(const float* p, int i) { return p[i] + 1; }
__device__ __noinline__ float down(const float* p, int i) { return p[i] - 1; }
__device__ float (*table[2])(const float*, int) = {up, down};
__global__ void __launch_bounds__(256, 2) zoo(float* o, const float* in, __half2* h, cudaTextureObject_t tex, int mode) {
    int t = threadIdx.x;
    assert(mode >= 0);
    float v = up(in, t) + table[mode & 1](in, t) + taps[t & 3] + sinf(in[t]);
    switch (mode) { case 0: o[1] = v; break; case 1: o[7] += v; break; case 2: v = in[9]; break; case 3: o[t * 3] = 1; break;
      case 4: v *= in[t + 4]; break; case 5: atomicAdd(counter_at, 1); break; case 6: o[t * 9] = 2; break; case 7: v = in[t * 5]; break; }
    h[t] = __hadd2(h[t], __float2half2_rn(v));
    asm volatile("{ .reg .pred p; setp.gt.s32 p, %1, 3;\n @!p bra SKIP;\n st.global.f32 [%0], 0f3F800000;\n SKIP: }" ::"l"(o), "r"(t));
    if (__syncthreads_or(v < 0)) printf("neg %d\n", t);
    o[t] = v + __shfl_sync(~0u, v, 0);
}

// ptxwatch: --arg mode=6
// expect(zoo): load const 4/1; store global includes 32
