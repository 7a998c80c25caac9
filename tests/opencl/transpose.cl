// ptxwatch: --grid 4,4 --arg 2=128
__attribute__((reqd_work_group_size(32, 8, 1)))
kernel void transpose(global float* out, global const float* in, int n) {
    local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int j = 0; j < 32; j += 8)
        tile[y + j][x] = in[(top + y + j) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 32; j += 8)
        out[(left + y + j) * n + top + x] = tile[x][y + j];
}
