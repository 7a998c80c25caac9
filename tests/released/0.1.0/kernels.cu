// The kernels that ptxwatch 0.1.0 wrote 0.1.0.json of.

extern "C" __global__ void guessed(float* out, const float* in, int rows, int columns, int step) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0;
        for (int column = 0; column < columns; column++) sum += in[(column * rows + row) * step];
        out[row] = sum;
    }
}

// ptxwatch(given): --block 64 --grid 2 --arg n=1000
extern "C" __global__ void given(float* out, const float* in, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = in[i * 2];
}
