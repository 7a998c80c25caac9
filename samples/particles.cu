// Neighbouring lanes should touch neighbouring bytes. In an array of structs they don't:
// each lane uses 4 bytes of every 24, and the warp pays for all of them.
// ptxwatch: --block 256 --grid 4096 --arg n=1000000

struct Particle {
    float x, y, z, vx, vy, vz;
};

__global__ void step_structs(Particle* p, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        p[i].x += p[i].vx * dt;
}

__global__ void step_arrays(float* x, const float* vx, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] += vx[i] * dt;
}
