	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
	.amdhsa_code_object_version 6
	.text
	.p2align	2
	.type	_Z3getPfi,@function
_Z3getPfi:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_u32_u24_e32 v2, 3, v2
	v_lshlrev_b32_e32 v2, 2, v2
	v_add_co_u32_e32 v0, vcc, v0, v2
	v_addc_co_u32_e32 v1, vcc, 0, v1, vcc
	flat_load_dword v0, v[0:1]
	s_waitcnt vmcnt(0) lgkmcnt(0)
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	_Z3getPfi, .Lfunc_end0-_Z3getPfi

	.protected	k
	.globl	k
	.p2align	8
	.type	k,@function
k:
	s_add_u32 s0, s0, s7
	s_load_dword s7, s[4:5], 0x18
	s_load_dword s10, s[4:5], 0x2c
	s_addc_u32 s1, s1, 0
	s_movk_i32 s32, 0x2c00
	s_waitcnt lgkmcnt(0)
	s_abs_i32 s11, s7
	v_cvt_f32_u32_e32 v1, s11
	s_sub_i32 s8, 0, s11
	s_and_b32 s10, s10, 0xffff
	s_mul_i32 s6, s6, s10
	v_rcp_iflag_f32_e32 v1, v1
	v_add_u32_e32 v3, s6, v0
	v_sub_u32_e32 v4, 0, v3
	v_max_i32_e32 v4, v4, v3
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	v_xor_b32_e32 v3, s7, v3
	v_ashrrev_i32_e32 v3, 31, v3
	s_load_dword s6, s[4:5], 0x8
	v_mul_lo_u32 v2, s8, v1
	s_load_dwordx2 s[8:9], s[4:5], 0x10
	v_mul_hi_u32 v2, v1, v2
	s_waitcnt lgkmcnt(0)
	s_ashr_i32 s7, s6, 31
	v_mov_b32_e32 v5, s9
	s_lshr_b32 s7, s7, 29
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v1, v4, v1
	s_add_i32 s7, s6, s7
	s_and_b32 s7, s7, -8
	s_sub_i32 s6, s6, s7
	v_mul_lo_u32 v2, v1, s11
	v_add_u32_e32 v6, 1, v1
	s_cmp_lt_i32 s6, 1
	v_sub_u32_e32 v2, v4, v2
	v_cmp_le_u32_e32 vcc, s11, v2
	v_subrev_u32_e32 v4, s11, v2
	v_cndmask_b32_e32 v1, v1, v6, vcc
	v_cndmask_b32_e32 v2, v2, v4, vcc
	v_add_u32_e32 v4, 1, v1
	v_cmp_le_u32_e32 vcc, s11, v2
	v_cndmask_b32_e32 v1, v1, v4, vcc
	v_xor_b32_e32 v1, v1, v3
	v_sub_u32_e32 v1, v1, v3
	v_ashrrev_i32_e32 v2, 31, v1
	v_lshlrev_b64 v[1:2], 2, v[1:2]
	v_mov_b32_e32 v3, 1.0
	v_add_co_u32_e32 v1, vcc, s8, v1
	v_addc_co_u32_e32 v2, vcc, v5, v2, vcc
	global_load_dword v2, v[1:2], off
	v_lshlrev_b32_e32 v1, 2, v0
	s_waitcnt vmcnt(0)
	ds_write2st64_b32 v1, v2, v3 offset1:1
	s_waitcnt lgkmcnt(0)
	s_barrier
	s_cbranch_scc1 .LBB1_3
	ds_read_b32 v2, v1
	v_mbcnt_lo_u32_b32 v3, -1, 0
	v_mbcnt_hi_u32_b32 v3, -1, v3
	v_lshlrev_b32_e32 v3, 2, v3
	v_xor_b32_e32 v3, 4, v3
	s_mov_b32 s7, 0
.LBB1_2:
	ds_read_b32 v4, v1
	s_waitcnt lgkmcnt(1)
	ds_bpermute_b32 v5, v3, v2
	v_mov_b32_e32 v6, s7
	s_add_i32 s6, s6, -1
	s_add_i32 s7, s7, 4
	v_add_u32_e32 v1, 4, v1
	s_cmp_eq_u32 s6, 0
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v4, v4, v5
	buffer_store_dword v4, v6, s[0:3], 0 offen
	s_cbranch_scc0 .LBB1_2
.LBB1_3:
	v_lshlrev_b32_e32 v1, 2, v0
	global_load_dword v1, v1, s[8:9]
	s_waitcnt vmcnt(0)
	v_cmp_lt_f32_e32 vcc, 0, v1
	s_and_saveexec_b64 s[6:7], vcc
	s_cbranch_execz .LBB1_9
	v_and_b32_e32 v1, 7, v0
	s_mov_b32 s6, 0
	v_lshl_add_u32 v1, v1, 2, s6
	buffer_load_dword v3, v1, s[0:3], 0 offen
	s_load_dwordx2 s[6:7], s[4:5], 0x0
	s_load_dword s8, s[4:5], 0xc
	v_mul_lo_u16_e32 v0, 3, v0
	v_mul_u32_u24_e32 v0, 0x2493, v0
	v_lshrrev_b32_e32 v2, 16, v0
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, _Z3getPfi@rel32@lo+4
	s_addc_u32 s5, s5, _Z3getPfi@rel32@hi+12
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s6
	v_mov_b32_e32 v1, s7
	s_swappc_b64 s[30:31], s[4:5]
	s_mov_b64 s[4:5], exec
	v_add_f32_e32 v1, v3, v0
	v_mov_b32_e32 v0, 0x7fc00000
.LBB1_5:
	s_ff1_i32_b64 s9, s[4:5]
	v_readlane_b32 s10, v1, s9
	v_max_f32_e64 v2, s10, s10
	v_max_f32_e32 v0, v0, v0
	s_lshl_b64 s[10:11], 1, s9
	s_andn2_b64 s[4:5], s[4:5], s[10:11]
	v_max_f32_e32 v0, v0, v2
	s_cbranch_scc1 .LBB1_5
	v_mbcnt_lo_u32_b32 v1, exec_lo, 0
	v_mbcnt_hi_u32_b32 v1, exec_hi, v1
	v_cmp_eq_u32_e32 vcc, 0, v1
	s_and_saveexec_b64 s[4:5], vcc
	s_xor_b64 s[4:5], exec, s[4:5]
	s_cbranch_execz .LBB1_9
	s_sext_i32_i16 s4, s8
	s_ashr_i32 s5, s4, 31
	s_lshl_b64 s[4:5], s[4:5], 2
	s_add_u32 s4, s6, s4
	s_addc_u32 s5, s7, s5
	s_load_dword s8, s[4:5], 0x0
	s_mov_b64 s[6:7], 0
	v_max_f32_e32 v2, v0, v0
	v_mov_b32_e32 v3, 0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v1, s8
.LBB1_8:
	v_max_f32_e32 v0, v1, v1
	v_max_f32_e32 v0, v0, v2
	global_atomic_cmpswap v0, v3, v[0:1], s[4:5] glc
	s_waitcnt vmcnt(0)
	v_cmp_eq_u32_e32 vcc, v0, v1
	s_or_b64 s[6:7], vcc, s[6:7]
	v_mov_b32_e32 v1, v0
	s_andn2_b64 exec, exec, s[6:7]
	s_cbranch_execnz .LBB1_8
.LBB1_9:
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel k
		.amdhsa_group_segment_fixed_size 1024
		.amdhsa_private_segment_fixed_size 176
		.amdhsa_kernarg_size 288
		.amdhsa_user_sgpr_count 6
		.amdhsa_user_sgpr_private_segment_buffer 1
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_flat_scratch_init 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_private_segment_wavefront_offset 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 7
		.amdhsa_next_free_sgpr 33
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 0
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
.Lfunc_end1:
	.size	k, .Lfunc_end1-k

	.section	.AMDGPU.gpr_maximums,"",@progbits
	.text
	.section	.bss,"aw",@nobits
	.byte	0

	.section	".note.GNU-stack","",@progbits
	.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .offset:         0
        .size:           16
        .value_kind:     by_value
      - .address_space:  global
        .name:           o.coerce
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .name:           m
        .offset:         24
        .size:           4
        .value_kind:     by_value
      - .offset:         32
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         36
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         40
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         44
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         46
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         48
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         50
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         52
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         54
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         72
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         80
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         88
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         96
        .size:           2
        .value_kind:     hidden_grid_dims
    .group_segment_fixed_size: 1024
    .kernarg_segment_align: 8
    .kernarg_segment_size: 288
    .max_flat_workgroup_size: 1024
    .name:           k
    .private_segment_fixed_size: 176
    .sgpr_count:     37
    .sgpr_spill_count: 0
    .symbol:         k.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     7
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx900
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
