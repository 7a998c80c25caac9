// Assigning a struct becomes llvm.memcpy, which stock LLVM splits into 8-byte pieces.
// Press v to compare with what clang itself emits, or try --arch sm_100.
// ptxwatch: --block 256 --grid 4 --arg n=1024

struct alignas(32) Body {
    float position[4];
    float velocity[4];
};

__global__ void copy(Body* dst, const Body* src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        dst[i] = src[i];
}

// With __restrict__ the loads may take the read-only path, ld.global.nc.
__global__ void copy_restrict(Body* __restrict__ dst, const Body* __restrict__ src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        dst[i] = src[i];
}
