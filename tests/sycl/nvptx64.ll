; ModuleID = '<stdin>'
source_filename = "copy.cpp"
target datalayout = "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%"class.sycl::_V1::vec" = type { %"class.sycl::_V1::detail::vec_base" }
%"class.sycl::_V1::detail::vec_base" = type { [4 x double] }
%"class.sycl::_V1::range" = type { %"class.sycl::_V1::detail::array" }
%"class.sycl::_V1::detail::array" = type { [1 x i64] }
%class._ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmEUlNS0_2idILi1EEEE_ = type { ptr }

$_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmEUlNS0_7nd_itemILi1EEEE_ = comdat any

$_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS6_PfmE5ScaleEE = comdat any

$_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmE5Scale = comdat any

$_ZTSZZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmENKUlRNS0_7handlerEE_clESA_E3Add = comdat any

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define weak_odr dso_local ptx_kernel void @_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmEUlNS0_7nd_itemILi1EEEE_(ptr addrspace(1) noundef align 32 %_arg_dst, ptr addrspace(1) noundef align 32 %_arg_src) local_unnamed_addr #0 comdat !kernel_arg_buffer_location !8 !sycl_used_aspects !9 !sycl_fixed_targets !11 !sycl_kernel_omit_args !12 {
entry:
  %0 = addrspacecast ptr addrspace(1) %_arg_dst to ptr
  %1 = addrspacecast ptr addrspace(1) %_arg_src to ptr
  %call.i.i.i.i = tail call noundef i64 @_Z20__spirv_GlobalSize_xv() #5
  %call.i.i.i33.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_xv() #5
  %call.i.i.i35.i = tail call noundef i64 @_Z23__spirv_NumWorkgroups_xv() #5
  %call.i.i.i37.i = tail call noundef i64 @_Z21__spirv_WorkgroupId_xv() #5
  %call.i.i.i39.i = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_xv() #5
  %call.i.i.i41.i = tail call noundef i64 @_Z27__spirv_LocalInvocationId_xv() #5
  %call.i.i.i43.i = tail call noundef i64 @_Z22__spirv_GlobalOffset_xv() #5
  %call.i.i.i.i4 = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_xv() #5
  %cmp.i = icmp ult i64 %call.i.i.i.i4, 2147483648
  tail call void @llvm.assume(i1 %cmp.i)
  %arrayidx.i = getelementptr inbounds nuw %"class.sycl::_V1::vec", ptr %1, i64 %call.i.i.i.i4
  %arrayidx2.i = getelementptr inbounds nuw %"class.sycl::_V1::vec", ptr %0, i64 %call.i.i.i.i4
  tail call void @llvm.memcpy.p0.p0.i64(ptr noundef nonnull align 32 dereferenceable(32) %arrayidx2.i, ptr noundef nonnull align 32 dereferenceable(32) %arrayidx.i, i64 32, i1 false)
  ret void
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #2

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z28__spirv_GlobalInvocationId_xv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z20__spirv_GlobalSize_xv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z23__spirv_WorkgroupSize_xv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z23__spirv_NumWorkgroups_xv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z21__spirv_WorkgroupId_xv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z27__spirv_LocalInvocationId_xv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z22__spirv_GlobalOffset_xv() local_unnamed_addr #3

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define weak_odr dso_local ptx_kernel void @_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS6_PfmE5ScaleEE(ptr noundef byval(%"class.sycl::_V1::range") align 8 "nvvm.grid_constant" %_arg_UserRange, ptr noundef byval(%class._ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmEUlNS0_2idILi1EEEE_) align 8 "nvvm.grid_constant" %_arg_KernelFunc) local_unnamed_addr #0 comdat !kernel_arg_buffer_location !8 !sycl_fixed_targets !11 !sycl_kernel_omit_args !12 {
entry:
  %0 = load i64, ptr %_arg_UserRange, align 8
  %1 = getelementptr inbounds nuw { i64 }, ptr %_arg_KernelFunc, i64 0, i32 0
  %2 = load i64, ptr %1, align 8, !tbaa !13
  %3 = inttoptr i64 %2 to ptr
  %call.i.i.i.i.i = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_xv() #5
  %call.i.i.i8.i.i = tail call noundef i64 @_Z20__spirv_GlobalSize_xv() #5
  %call.i.i.i10.i.i = tail call noundef i64 @_Z22__spirv_GlobalOffset_xv() #5
  %cmp6.not.i.i.not.i = icmp ult i64 %call.i.i.i.i.i, %0
  br i1 %cmp6.not.i.i.not.i, label %for.body.i, label %_ZNK4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS8_PfmEUlNS0_2idILi1EEEE_EclES4_.exit

for.body.i:                                       ; preds = %entry, %for.body.i
  %Gen.sroa.0.06.i = phi i64 [ %add.i.i, %for.body.i ], [ %call.i.i.i.i.i, %entry ]
  %arrayidx.i.i = getelementptr inbounds nuw float, ptr %3, i64 %Gen.sroa.0.06.i
  %4 = load float, ptr %arrayidx.i.i, align 4, !tbaa !17
  %call.i.i.i = tail call reassoc nsz arcp contract afn noundef float @_Z15__spirv_ocl_expf(float noundef %4) #6
  store float %call.i.i.i, ptr %arrayidx.i.i, align 4, !tbaa !17
  %add.i.i = add i64 %Gen.sroa.0.06.i, %call.i.i.i8.i.i
  %cmp6.not.i.i = icmp ult i64 %add.i.i, %0
  br i1 %cmp6.not.i.i, label %for.body.i, label %_ZNK4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS8_PfmEUlNS0_2idILi1EEEE_EclES4_.exit, !llvm.loop !19

_ZNK4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS8_PfmEUlNS0_2idILi1EEEE_EclES4_.exit: ; preds = %for.body.i, %entry
  ret void
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare dso_local noundef float @_Z15__spirv_ocl_expf(float noundef) local_unnamed_addr #4

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define weak_odr dso_local ptx_kernel void @_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmE5Scale(ptr addrspace(1) noundef align 4 %_arg_sums) local_unnamed_addr #0 comdat !kernel_arg_buffer_location !21 !sycl_fixed_targets !11 !sycl_kernel_omit_args !22 {
entry:
  %0 = addrspacecast ptr addrspace(1) %_arg_sums to ptr
  %call.i.i.i.i.i = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_xv() #5
  %call.i.i.i8.i.i = tail call noundef i64 @_Z20__spirv_GlobalSize_xv() #5
  %call.i.i.i10.i.i = tail call noundef i64 @_Z22__spirv_GlobalOffset_xv() #5
  %arrayidx.i = getelementptr inbounds nuw float, ptr %0, i64 %call.i.i.i.i.i
  %1 = load float, ptr %arrayidx.i, align 4, !tbaa !17
  %call.i.i = tail call reassoc nsz arcp contract afn noundef float @_Z15__spirv_ocl_expf(float noundef %1) #6
  %cmp.i = icmp ult i64 %call.i.i.i.i.i, 2147483648
  tail call void @llvm.assume(i1 %cmp.i)
  store float %call.i.i, ptr %arrayidx.i, align 4, !tbaa !17
  ret void
}

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define weak_odr dso_local ptx_kernel void @_ZTSZZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmENKUlRNS0_7handlerEE_clESA_E3Add(ptr addrspace(3) noundef align 4 %_arg_tile, ptr addrspace(1) noundef align 4 %_arg_sums) local_unnamed_addr #0 comdat !kernel_arg_buffer_location !8 !kernel_arg_runtime_aligned !23 !kernel_arg_exclusive_ptr !23 !sycl_fixed_targets !11 !sycl_kernel_omit_args !24 {
entry:
  %0 = addrspacecast ptr addrspace(1) %_arg_sums to ptr
  %call.i.i.i.i = tail call noundef i64 @_Z20__spirv_GlobalSize_yv() #5
  %call.i2.i.i.i = tail call noundef i64 @_Z20__spirv_GlobalSize_xv() #5
  %call.i.i.i55.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_yv() #5
  %call.i2.i.i56.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_xv() #5
  %call.i.i.i59.i = tail call noundef i64 @_Z23__spirv_NumWorkgroups_yv() #5
  %call.i2.i.i60.i = tail call noundef i64 @_Z23__spirv_NumWorkgroups_xv() #5
  %call.i.i.i63.i = tail call noundef i64 @_Z21__spirv_WorkgroupId_yv() #5
  %call.i2.i.i64.i = tail call noundef i64 @_Z21__spirv_WorkgroupId_xv() #5
  %call.i.i.i67.i = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_yv() #5
  %call.i2.i.i68.i = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_xv() #5
  %call.i.i.i71.i = tail call noundef i64 @_Z27__spirv_LocalInvocationId_yv() #5
  %call.i2.i.i72.i = tail call noundef i64 @_Z27__spirv_LocalInvocationId_xv() #5
  %call.i.i.i75.i = tail call noundef i64 @_Z22__spirv_GlobalOffset_yv() #5
  %call.i2.i.i76.i = tail call noundef i64 @_Z22__spirv_GlobalOffset_xv() #5
  %call.i.i.i.i23 = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_yv() #5
  %call.i2.i.i.i24 = tail call noundef i64 @_Z28__spirv_GlobalInvocationId_xv() #5
  %cmp.i = icmp ult i64 %call.i2.i.i.i24, 2147483648
  tail call void @llvm.assume(i1 %cmp.i)
  %arrayidx.i = getelementptr inbounds nuw float, ptr %0, i64 %call.i2.i.i.i24
  %1 = load float, ptr %arrayidx.i, align 4, !tbaa !17
  %call.i.i.i.i.i = tail call noundef i64 @_Z27__spirv_LocalInvocationId_yv() #5
  %call.i2.i.i.i.i = tail call noundef i64 @_Z27__spirv_LocalInvocationId_xv() #5
  %call.i.i.i.i11.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_yv() #5
  %call.i2.i.i.i12.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_xv() #5
  %mul.i = mul i64 %call.i2.i.i.i12.i, %call.i.i.i.i.i
  %add.i = add i64 %mul.i, %call.i2.i.i.i.i
  %cmp.i26 = icmp ult i64 %add.i, 2147483648
  tail call void @llvm.assume(i1 %cmp.i26)
  %arrayidx.i28 = getelementptr inbounds nuw float, ptr addrspace(3) %_arg_tile, i64 %add.i
  %arrayidx.ascast.i = addrspacecast ptr addrspace(3) %arrayidx.i28 to ptr
  store float %1, ptr %arrayidx.ascast.i, align 4, !tbaa !17
  %call.i.i.i.i.i29 = tail call noundef i64 @_Z20__spirv_GlobalSize_yv() #5
  %call.i2.i.i.i.i30 = tail call noundef i64 @_Z20__spirv_GlobalSize_xv() #5
  %call.i.i.i.i33.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_yv() #5
  %call.i2.i.i.i34.i = tail call noundef i64 @_Z23__spirv_WorkgroupSize_xv() #5
  %call.i.i.i.i37.i = tail call noundef i64 @_Z23__spirv_NumWorkgroups_yv() #5
  %call.i2.i.i.i38.i = tail call noundef i64 @_Z23__spirv_NumWorkgroups_xv() #5
  %call.i.i.i.i41.i = tail call noundef i64 @_Z21__spirv_WorkgroupId_yv() #5
  %call.i2.i.i.i42.i = tail call noundef i64 @_Z21__spirv_WorkgroupId_xv() #5
  tail call void @_Z22__spirv_ControlBarrieriii(i32 noundef 2, i32 noundef 2, i32 noundef 912) #5
  %call.i.i.i.i32 = tail call noundef i64 @_Z27__spirv_LocalInvocationId_yv() #5
  %call.i2.i.i.i33 = tail call noundef i64 @_Z27__spirv_LocalInvocationId_xv() #5
  %cmp.i19 = icmp ult i64 %call.i.i.i.i32, 2147483648
  tail call void @llvm.assume(i1 %cmp.i19)
  %arrayidx7.i = getelementptr inbounds nuw float, ptr %0, i64 %call.i.i.i.i32
  %arrayidx.ascast.i39 = addrspacecast ptr addrspace(3) %_arg_tile to ptr
  %2 = load float, ptr %arrayidx.ascast.i39, align 4, !tbaa !17
  %call3.i.i.i = tail call reassoc nsz arcp contract afn noundef float @_Z21__spirv_AtomicFAddEXTPfiif(ptr noundef %arrayidx7.i, i32 noundef 1, i32 noundef 896, float noundef %2) #5
  ret void
}

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z28__spirv_GlobalInvocationId_yv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z27__spirv_LocalInvocationId_yv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z23__spirv_WorkgroupSize_yv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local void @_Z22__spirv_ControlBarrieriii(i32 noundef, i32 noundef, i32 noundef) local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z20__spirv_GlobalSize_yv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z23__spirv_NumWorkgroups_yv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z21__spirv_WorkgroupId_yv() local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef float @_Z21__spirv_AtomicFAddEXTPfiif(ptr noundef, i32 noundef, i32 noundef, float noundef) local_unnamed_addr #3

; Function Attrs: convergent nounwind
declare dso_local noundef i64 @_Z22__spirv_GlobalOffset_yv() local_unnamed_addr #3

declare dso_local spir_func i32 @_Z18__spirv_ocl_printfPU3AS2Kcz(ptr addrspace(2), ...)

attributes #0 = { convergent mustprogress noinline norecurse nounwind "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "sycl-module-id"="copy.cpp" "sycl-optlevel"="3" "target-cpu"="sm_80" "target-features"="+ptx42,+sm_80" "uniform-work-group-size"="true" "unsafe-fp-math"="true" }
attributes #1 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #3 = { convergent nounwind "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx42,+sm_80" "unsafe-fp-math"="true" }
attributes #4 = { convergent mustprogress nofree nounwind willreturn memory(none) "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx42,+sm_80" "unsafe-fp-math"="true" }
attributes #5 = { convergent nounwind }
attributes #6 = { convergent nounwind willreturn memory(none) }

!nvvm.annotations = !{}
!llvm.module.flags = !{!0, !1, !2, !3, !4}
!opencl.spir.version = !{!5}
!spirv.Source = !{!6}
!llvm.ident = !{!7}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"nvvm-reflect-ftz", i32 1}
!2 = !{i32 7, !"nvvm-reflect-prec-sqrt", i32 0}
!3 = !{i32 1, !"sycl-device", i32 1}
!4 = !{i32 7, !"frame-pointer", i32 2}
!5 = !{i32 1, i32 2}
!6 = !{i32 4, i32 100000}
!7 = !{!"Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2 (2025.3.2.20260112)"}
!8 = !{i32 -1, i32 -1}
!9 = !{!10}
!10 = !{!"fp64", i32 6}
!11 = !{}
!12 = !{i1 false, i1 false}
!13 = !{!14, !14, i64 0}
!14 = !{!"pointer@_ZTSPf", !15, i64 0}
!15 = !{!"omnipotent char", !16, i64 0}
!16 = !{!"Simple C++ TBAA"}
!17 = !{!18, !18, i64 0}
!18 = !{!"float", !15, i64 0}
!19 = distinct !{!19, !20}
!20 = !{!"llvm.loop.mustprogress"}
!21 = !{i32 -1}
!22 = !{i1 false}
!23 = !{i1 true, i1 false}
!24 = !{i1 false, i1 true, i1 true, i1 true, i1 false}
