// Keeps each launch a call of the kernel's stub, where its constant arguments can be read.
#undef __global__
#define __global__ __attribute__((global, noinline))
