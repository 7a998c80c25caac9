// Each kernel takes a tile in by rows and out by columns.
// ptxwatch: --block 32,8 --grid 32,32 --arg n=1024
#define BX blockIdx.x
#define BY blockIdx.y
#define LD 32
__global__ void by_constant(float* out, const float* in, int n) {
    __shared__ float s[32 * LD];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = 0; j < 32; j += 8) s[(y + j) * LD + x] = in[(BY * 32 + y + j) * n + BX * 32 + x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(BX * 32 + y + j) * n + BY * 32 + x] = s[x * LD + y + j];
}
template <int T> __global__ void by_factor(float* out, const float* in, int n) {
    __shared__ float s[T * T];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = 0; j < T; j += 8) s[(y + j) * T + x] = in[(BY * T + y + j) * n + BX * T + x];
    __syncthreads();
    for (int j = 0; j < T; j += 8) out[(BX * T + y + j) * n + BY * T + x] = s[x * T + y + j];
}
template __global__ void by_factor<32>(float*, const float*, int);
__global__ void indexed_elsewhere(float* out, const float* in, int n) {
    __shared__ float s[1024];
    int x = threadIdx.x, y = threadIdx.y, a = y * 32 + x, b = x * 32 + y;
    for (int j = 0; j < 32; j += 8) s[a + 32 * j] = in[(y + j) * n + x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = s[b + j];
}
__global__ void past_its_row(float* out, const float* in, int n) {
    __shared__ float t[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = 0; j < 4; j++) t[0][j * 256 + y * 32 + x] = in[j * 256 + y * 32 + x];
    __syncthreads();
    out[y * 32 + x] = t[x][y];
}
__global__ void through_a_cast(float* out, const float* in, int n) {
    __shared__ float t[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = 0; j < 4; j++) ((float*)t)[j * 256 + y * 32 + x] = in[j * 256 + y * 32 + x];
    __syncthreads();
    out[y * 32 + x] = t[x][y];
}
__global__ void short_period(float* out, const float* in, int n) {
    __shared__ float t[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = y; j < 32; j += 8) t[j][x ^ (j & 7)] = in[j * 32 + x];
    __syncthreads();
    for (int j = y; j < 32; j += 8) out[j * 32 + x] = t[x][j ^ (x & 7)];
}
#define MIXED(column, row) \
    ((column) ^ ((row) & 7))
__global__ void period_in_macro(float* out, const float* in, int n) {
    __shared__ float t[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = y; j < 32; j += 8) t[j][MIXED(x, j)] = in[j * 32 + x];
    __syncthreads();
    for (int j = y; j < 32; j += 8) out[j * 32 + x] = t[x][MIXED(j, x)];
}
__device__ int mixed(int column, int row) { return column ^ (row % 8); }
__global__ void period_in_function(float* out, const float* in, int n) {
    __shared__ float t[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = y; j < 32; j += 8) t[j][mixed(x, j)] = in[j * 32 + x];
    __syncthreads();
    for (int j = y; j < 32; j += 8) out[j * 32 + x] = t[x][mixed(j, x)];
}
__global__ void no_room(float* out, const float* in, int n) {
    __shared__ float t[320][32];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = y; j < 320; j += 8) t[j][x] = in[j * 32 + x];
    __syncthreads();
    for (int j = 0; j < 320; j += 32) out[(j + y) * 32 + x] = t[j + x][y];
}
constexpr int TILE = 32;
__global__ void by_rows(float* out, const float* in, int n) {
    __shared__ float t[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    for (int j = y; j < TILE; j += 8) t[j][x] = in[j * n + x];
    __syncthreads();
    out[y * TILE + x] = t[x][y];
}
