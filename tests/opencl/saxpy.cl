// ptxwatch: --block 256 --grid 4 --arg 3=1000
kernel void saxpy(global float* y, global const float* restrict x, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}
