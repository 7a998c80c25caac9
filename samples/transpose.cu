// A column of a 32-wide tile lies in one bank, so reading it takes 32 wavefronts.
// Set PAD to 1 and save: each row then starts one bank further on.
// ptxwatch: --block 32,8 --grid 32,32 --arg n=1024

constexpr int PAD = 0;

__global__ void transpose(float* out, const float* in, int n) {
    __shared__ float tile[32][32 + PAD];
    int x = threadIdx.x, y = threadIdx.y;
    int left = blockIdx.x * 32, top = blockIdx.y * 32;

    for (int j = 0; j < 32; j += 8)
        tile[y + j][x] = in[(top + y + j) * n + left + x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        out[(left + y + j) * n + top + x] = tile[x][y + j];
}
