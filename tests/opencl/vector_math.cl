// ptxwatch: --block 256 --grid 4 --arg 4=999
constant float weights[4] = {0.5f, 0.25f, 0.125f, 0.125f};

kernel void vector_math(global float4* out, global float* packed, global const float4* a, global const float* b, int last) {
    int i = min((int)get_global_id(0), last);
    float4 u = a[i], v = vload4(i, b);
    float4 w = clamp(sqrt(fabs(u.wzyx)) * dot(u, v), 0.0f, 1.0f) + exp(v);
    out[i] = select(w, fmax(u, v), u > v) * weights[i & 3];
    vstore2(convert_float2(convert_int2_rte(w.xy)), clamp(i, 2, 500), packed);
}
