// Two ways to sum a block, with the same additions. Spreading the working lanes apart makes them
// share banks; keeping them together does not. Step through the turns of the loop with < and >.
// ptxwatch: --block 256 --grid 1024

__global__ void sum_strided(float* out, const float* in) {
    __shared__ float part[256];
    int t = threadIdx.x;
    part[t] = in[blockIdx.x * 256 + t];
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        int i = 2 * step * t;
        if (i < blockDim.x)
            part[i] += part[i + step];
    }
    if (t == 0)
        out[blockIdx.x] = part[0];
}

__global__ void sum_halving(float* out, const float* in) {
    __shared__ float part[256];
    int t = threadIdx.x;
    part[t] = in[blockIdx.x * 256 + t];
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        __syncthreads();
        if (t < step)
            part[t] += part[t + step];
    }
    if (t == 0)
        out[blockIdx.x] = part[0];
}
