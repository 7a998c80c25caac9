// A tiled matrix product. The PTX loads a row of `a` a word at a time, but ptxas fuses each four
// loads into one, and ptxwatch counts what will run: 48 wavefronts a tile for the loads, not 64.
// ptxwatch: --block 32,32 --grid 32,32 --arg n=1024

__global__ void matmul(float* C, const float* A, const float* B, int n) {
    __shared__ float a[32][32], b[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;

    float sum = 0;
    for (int start = 0; start < n; start += 32) {
        a[y][x] = A[row * n + start + x];
        b[y][x] = B[(start + y) * n + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 32; k++)
            sum += a[y][k] * b[k][x];
        __syncthreads();
    }
    C[row * n + column] = sum;
}
