// Bodies for the functions of ROCm's device libraries that are an instruction or two. The others stay calls.
#pragma once

#define PTXWATCH_LIBRARY extern "C" __attribute__((device, always_inline, const)) inline

#define PTXWATCH_BY_AXIS(name, builtin)                                                            \
    PTXWATCH_LIBRARY __SIZE_TYPE__ __ockl_get_##name(unsigned axis) {                              \
        return axis == 0 ? __builtin_amdgcn_##builtin##_x()                                        \
             : axis == 1 ? __builtin_amdgcn_##builtin##_y() : __builtin_amdgcn_##builtin##_z();    \
    }
PTXWATCH_BY_AXIS(local_id, workitem_id)
PTXWATCH_BY_AXIS(group_id, workgroup_id)
PTXWATCH_BY_AXIS(local_size, workgroup_size)
// The hidden arguments start with the number of blocks on each axis.
PTXWATCH_LIBRARY __SIZE_TYPE__ __ockl_get_num_groups(unsigned axis) {
    return ((const unsigned __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr())[axis];
}

PTXWATCH_LIBRARY float __ocml_rsqrt_f32(float a) { return __builtin_amdgcn_rsqf(a); }
#define PTXWATCH_NATIVE(name)                                                                      \
    PTXWATCH_LIBRARY float __ocml_native_##name##_f32(float a) { return __builtin_##name##f(a); }
PTXWATCH_NATIVE(sin) PTXWATCH_NATIVE(cos) PTXWATCH_NATIVE(exp) PTXWATCH_NATIVE(log) PTXWATCH_NATIVE(sqrt)
