// ptxwatch: --block 256 --grid 4
kernel void reduction(global float* out, global const float* in, local float* part) {
    uint t = get_local_id(0);
    part[t] = in[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step)
            part[t] += part[t + step];
    }
    if (t == 0)
        out[get_group_id(0)] = part[0];
}
