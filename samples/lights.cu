// What LLVM does to an access on its way to the chip. Select one, and press D to step through the passes.
// In `shade`, the array `near` goes into registers and the four loads of a light become one.
// In `tint`, press a until the chip is gfx942: the load of 12 bytes that all lanes share grows to 16.
// ptxwatch: --block 256 --grid 1024
struct alignas(16) Light { float x, y, z, power; };

__global__ void shade(float* __restrict__ out, const Light* __restrict__ lights, const float* __restrict__ normals) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, pixels = gridDim.x * blockDim.x;
    float near[4];
    for (int side = 0; side < 4; side++) near[side] = normals[side * pixels + i];
    const Light& light = lights[i];
    out[i] = light.x * near[0] + light.y * near[1] + light.z * near[2] + light.power * near[3];
}

struct alignas(16) Colour { int red, green, blue; };

__global__ void tint(int* __restrict__ out, const Colour* __restrict__ colour) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = (i & colour->red) * colour->green + colour->blue;
}
