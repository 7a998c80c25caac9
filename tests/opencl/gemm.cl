// ptxwatch: --block 16,16 --grid 4,4 --arg 3=64
static int at(int row, int column, int n) { return row * n + column; }

kernel void gemm(global float* c, global const float* a, global const float* b, int n) {
    local float as[16][16], bs[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        as[y][x] = a[at(row, start + x, n)];
        bs[y][x] = b[at(start + y, column, n)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum = mad(as[y][k], bs[k][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[at(row, column, n)] = sum;
}
