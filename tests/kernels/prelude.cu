// An ordinary program, which must open with no toolkit.
#include <algorithm>
#include <cassert>
#include <iostream>
#include <vector>

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace cg = cooperative_groups;

__global__ void everything(float* out, const __half2* pairs, const __nv_bfloat16* brains, int4* wide, int n) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int i = min(warp.meta_group_rank() * 32 + warp.thread_rank(), unsigned(n - 1));
    float2 pair = __half22float2(__hmul2(__ldg(&pairs[i]), __float2half2_rn(2))); // expect: load global 4
    float sum = expf(pair.x) + fmaxf(pair.y, __bfloat162float(brains[i]));       // expect: load global 2
    __stcs(wide + n + i, __ldcs(wide + i)); // expect: load global 16; store global 16
    sum = cg::reduce(warp, sum, cg::plus<float>());
    if (warp.thread_rank() == 0) atomicAdd(out, sum); // expect: atomic global 1
}

int main() {
    std::vector<float> host(max(1, 256));
    float* out;
    cublasHandle_t blas;
    cublasCreate(&blas);
    if (cudaMalloc(&out, host.size() * sizeof(float)) != cudaSuccess)
        std::cerr << cudaGetErrorString(cudaGetLastError()) << '\n';
    everything<<<1, 256>>>(out, nullptr, nullptr, nullptr, 256);
    return cudaDeviceSynchronize();
}
