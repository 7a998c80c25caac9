// On gfx90a this float add is a compare-and-swap loop. Press a for gfx942, where it is one instruction.
// ptxwatch: --arch gfx90a --block 256 --grid 64

#include <hip/hip_runtime.h>

__global__ void scatter(float* sums, const float* values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&sums[threadIdx.x], values[i]);
}
