; ModuleID = '<stdin>'
source_filename = "copy.cpp"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spir64-unknown-unknown"

%"class.sycl::_V1::vec" = type { %"class.sycl::_V1::detail::vec_base" }
%"class.sycl::_V1::detail::vec_base" = type { [4 x double] }
%"class.sycl::_V1::range" = type { %"class.sycl::_V1::detail::array" }
%"class.sycl::_V1::detail::array" = type { [1 x i64] }
%class.__generated_ = type { ptr addrspace(1) }

$_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmEUlNS0_7nd_itemILi1EEEE_ = comdat any

$_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS6_PfmE5ScaleEE = comdat any

$_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmE5Scale = comdat any

$_ZTSZZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmENKUlRNS0_7handlerEE_clESA_E3Add = comdat any

@__spirv_BuiltInGlobalInvocationId = external dso_local local_unnamed_addr addrspace(1) constant <3 x i64>, align 32
@__spirv_BuiltInGlobalSize = external dso_local local_unnamed_addr addrspace(1) constant <3 x i64>, align 32
@__spirv_BuiltInWorkgroupSize = external dso_local local_unnamed_addr addrspace(1) constant <3 x i64>, align 32
@__spirv_BuiltInLocalInvocationId = external dso_local local_unnamed_addr addrspace(1) constant <3 x i64>, align 32

; Function Attrs: mustprogress norecurse nounwind
define weak_odr dso_local spir_kernel void @_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmEUlNS0_7nd_itemILi1EEEE_(ptr addrspace(1) noundef align 32 %_arg_dst, ptr addrspace(1) noundef align 32 %_arg_src) local_unnamed_addr #0 comdat !kernel_arg_buffer_location !6 !sycl_used_aspects !7 !sycl_fixed_targets !9 !sycl_kernel_omit_args !10 {
entry:
  %0 = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId, align 32, !noalias !11
  %cmp.i = icmp ult i64 %0, 2147483648
  tail call void @llvm.assume(i1 %cmp.i)
  %arrayidx.i = getelementptr inbounds %"class.sycl::_V1::vec", ptr addrspace(1) %_arg_src, i64 %0
  %arrayidx2.i = getelementptr inbounds %"class.sycl::_V1::vec", ptr addrspace(1) %_arg_dst, i64 %0
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 32 %arrayidx2.i, ptr addrspace(1) align 32 %arrayidx.i, i64 32, i1 false)
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #1

; Function Attrs: convergent mustprogress norecurse nounwind
define weak_odr dso_local spir_kernel void @_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS6_PfmE5ScaleEE(ptr noundef byval(%"class.sycl::_V1::range") align 8 %_arg_UserRange, ptr noundef byval(%class.__generated_) align 8 %_arg_KernelFunc) local_unnamed_addr #2 comdat !kernel_arg_buffer_location !6 !sycl_fixed_targets !9 !sycl_kernel_omit_args !10 {
entry:
  %0 = load i64, ptr %_arg_UserRange, align 8
  %1 = getelementptr inbounds nuw { i64 }, ptr %_arg_KernelFunc, i64 0, i32 0
  %2 = load i64, ptr %1, align 8, !tbaa !18
  %3 = inttoptr i64 %2 to ptr addrspace(4)
  %4 = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId, align 32, !noalias !22
  %5 = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalSize, align 32, !noalias !31
  %cmp6.not.i.not.i = icmp ult i64 %4, %0
  br label %for.cond.i

for.cond.i:                                       ; preds = %for.body.i, %entry
  %Gen.sroa.0.0.i = phi i64 [ %4, %entry ], [ %spec.select.i, %for.body.i ]
  %Gen.sroa.14.0.i = phi i1 [ %cmp6.not.i.not.i, %entry ], [ %cmp6.i.i, %for.body.i ]
  br i1 %Gen.sroa.14.0.i, label %for.body.i, label %_ZNK4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS8_PfmEUlNS0_2idILi1EEEE_EclES4_.exit

for.body.i:                                       ; preds = %for.cond.i
  %arrayidx.i.i = getelementptr inbounds nuw float, ptr addrspace(4) %3, i64 %Gen.sroa.0.0.i
  %6 = load float, ptr addrspace(4) %arrayidx.i.i, align 4, !tbaa !36
  %call.i.i.i = tail call reassoc nsz arcp contract afn spir_func noundef float @_Z15__spirv_ocl_expf(float noundef %6) #6
  %cmp.i.i = icmp ult i64 %Gen.sroa.0.0.i, 2147483648
  tail call void @llvm.assume(i1 %cmp.i.i)
  store float %call.i.i.i, ptr addrspace(4) %arrayidx.i.i, align 4, !tbaa !36
  %add.i.i = add i64 %Gen.sroa.0.0.i, %5
  %cmp6.i.i = icmp ult i64 %add.i.i, %0
  %spec.select.i = select i1 %cmp6.i.i, i64 %add.i.i, i64 %4
  br label %for.cond.i, !llvm.loop !38

_ZNK4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ3runRNS0_5queueEPNS0_3vecIdLi4EEEPKS8_PfmEUlNS0_2idILi1EEEE_EclES4_.exit: ; preds = %for.cond.i
  ret void
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare dso_local spir_func noundef float @_Z15__spirv_ocl_expf(float noundef) local_unnamed_addr #3

; Function Attrs: convergent mustprogress norecurse nounwind
define weak_odr dso_local spir_kernel void @_ZTSZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmE5Scale(ptr addrspace(1) noundef align 4 %_arg_sums) local_unnamed_addr #2 comdat !kernel_arg_buffer_location !40 !sycl_fixed_targets !9 !sycl_kernel_omit_args !41 {
entry:
  %0 = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId, align 32, !noalias !42
  %arrayidx.i = getelementptr inbounds float, ptr addrspace(1) %_arg_sums, i64 %0
  %1 = load float, ptr addrspace(1) %arrayidx.i, align 4, !tbaa !36
  %call.i.i = tail call reassoc nsz arcp contract afn spir_func noundef float @_Z15__spirv_ocl_expf(float noundef %1) #6
  %cmp.i = icmp ult i64 %0, 2147483648
  tail call void @llvm.assume(i1 %cmp.i)
  store float %call.i.i, ptr addrspace(1) %arrayidx.i, align 4, !tbaa !36
  ret void
}

; Function Attrs: convergent mustprogress norecurse nounwind
define weak_odr dso_local spir_kernel void @_ZTSZZ3runRN4sycl3_V15queueEPNS0_3vecIdLi4EEEPKS4_PfmENKUlRNS0_7handlerEE_clESA_E3Add(ptr addrspace(3) noundef align 4 %_arg_tile, ptr addrspace(1) noundef align 4 %_arg_sums) local_unnamed_addr #2 comdat !kernel_arg_buffer_location !6 !kernel_arg_runtime_aligned !51 !kernel_arg_exclusive_ptr !51 !sycl_fixed_targets !9 !sycl_kernel_omit_args !52 {
entry:
  %0 = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId, align 32, !noalias !53
  %cmp.i = icmp ult i64 %0, 2147483648
  tail call void @llvm.assume(i1 %cmp.i)
  %arrayidx.i = getelementptr inbounds float, ptr addrspace(1) %_arg_sums, i64 %0
  %1 = load float, ptr addrspace(1) %arrayidx.i, align 4, !tbaa !36
  %2 = load i64, ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @__spirv_BuiltInLocalInvocationId, i64 8), align 8, !noalias !60
  %3 = load i64, ptr addrspace(1) @__spirv_BuiltInLocalInvocationId, align 32, !noalias !60
  %4 = load i64, ptr addrspace(1) @__spirv_BuiltInWorkgroupSize, align 32, !noalias !67
  %mul.i = mul i64 %2, %4
  %add.i = add i64 %mul.i, %3
  %cmp.i19 = icmp ult i64 %add.i, 2147483648
  tail call void @llvm.assume(i1 %cmp.i19)
  %arrayidx.i21 = getelementptr inbounds nuw float, ptr addrspace(3) %_arg_tile, i64 %add.i
  store float %1, ptr addrspace(3) %arrayidx.i21, align 4, !tbaa !36
  tail call spir_func void @_Z22__spirv_ControlBarrieriii(i32 noundef 2, i32 noundef 2, i32 noundef 912) #7
  %cmp.i14 = icmp ult i64 %2, 2147483648
  tail call void @llvm.assume(i1 %cmp.i14)
  %arrayidx6.i = getelementptr inbounds float, ptr addrspace(1) %_arg_sums, i64 %2
  %5 = addrspacecast ptr addrspace(1) %arrayidx6.i to ptr addrspace(4)
  %6 = load float, ptr addrspace(3) %_arg_tile, align 4, !tbaa !36
  %call3.i.i.i = tail call reassoc nsz arcp contract afn spir_func noundef float @_Z21__spirv_AtomicFAddEXTPfiif(ptr addrspace(4) noundef %5, i32 noundef 1, i32 noundef 896, float noundef %6) #7
  ret void
}

; Function Attrs: convergent nounwind
declare dso_local spir_func void @_Z22__spirv_ControlBarrieriii(i32 noundef, i32 noundef, i32 noundef) local_unnamed_addr #4

; Function Attrs: convergent nounwind
declare dso_local spir_func noundef float @_Z21__spirv_AtomicFAddEXTPfiif(ptr addrspace(4) noundef, i32 noundef, i32 noundef, float noundef) local_unnamed_addr #4

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noalias writeonly captures(none), ptr addrspace(1) noalias readonly captures(none), i64, i1 immarg) #5

declare dso_local spir_func i32 @_Z18__spirv_ocl_printfPU3AS2Kcz(ptr addrspace(2), ...)

attributes #0 = { mustprogress norecurse nounwind "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "sycl-module-id"="copy.cpp" "sycl-optlevel"="3" "uniform-work-group-size"="true" "unsafe-fp-math"="true" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #2 = { convergent mustprogress norecurse nounwind "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "sycl-module-id"="copy.cpp" "sycl-optlevel"="3" "uniform-work-group-size"="true" "unsafe-fp-math"="true" }
attributes #3 = { convergent mustprogress nofree nounwind willreturn memory(none) "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "unsafe-fp-math"="true" }
attributes #4 = { convergent nounwind "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "unsafe-fp-math"="true" }
attributes #5 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #6 = { convergent nounwind willreturn memory(none) }
attributes #7 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2}
!opencl.spir.version = !{!3}
!spirv.Source = !{!4}
!llvm.ident = !{!5}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1, !"sycl-device", i32 1}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = !{i32 1, i32 2}
!4 = !{i32 4, i32 100000}
!5 = !{!"Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2 (2025.3.2.20260112)"}
!6 = !{i32 -1, i32 -1}
!7 = !{!8}
!8 = !{!"fp64", i32 6}
!9 = !{}
!10 = !{i1 false, i1 false}
!11 = !{!12, !14, !16}
!12 = distinct !{!12, !13, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv: %agg.result"}
!13 = distinct !{!13, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv"}
!14 = distinct !{!14, !15, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v: %agg.result"}
!15 = distinct !{!15, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v"}
!16 = distinct !{!16, !17, !"_ZNK4sycl3_V17nd_itemILi1EE13get_global_idEv: %agg.result"}
!17 = distinct !{!17, !"_ZNK4sycl3_V17nd_itemILi1EE13get_global_idEv"}
!18 = !{!19, !19, i64 0}
!19 = !{!"pointer@_ZTSPf", !20, i64 0}
!20 = !{!"omnipotent char", !21, i64 0}
!21 = !{!"Simple C++ TBAA"}
!22 = !{!23, !25, !27, !29}
!23 = distinct !{!23, !24, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv: %agg.result"}
!24 = distinct !{!24, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv"}
!25 = distinct !{!25, !26, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v: %agg.result"}
!26 = distinct !{!26, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v"}
!27 = distinct !{!27, !28, !"_ZN4sycl3_V16detail7Builder7getItemILi1ELb1EEENSt9enable_ifIXT0_EKNS0_4itemIXT_EXT0_EEEE4typeEv: %agg.result"}
!28 = distinct !{!28, !"_ZN4sycl3_V16detail7Builder7getItemILi1ELb1EEENSt9enable_ifIXT0_EKNS0_4itemIXT_EXT0_EEEE4typeEv"}
!29 = distinct !{!29, !30, !"_ZN4sycl3_V16detail7Builder10getElementILi1ELb1EEEDTcl7getItemIXT_EXT0_EEEEPNS0_4itemIXT_EXT0_EEE: %agg.result"}
!30 = distinct !{!30, !"_ZN4sycl3_V16detail7Builder10getElementILi1ELb1EEEDTcl7getItemIXT_EXT0_EEEEPNS0_4itemIXT_EXT0_EEE"}
!31 = !{!32, !34, !27, !29}
!32 = distinct !{!32, !33, !"_ZN7__spirv21InitSizesSTGlobalSizeILi1EN4sycl3_V15rangeILi1EEEE8initSizeEv: %agg.result"}
!33 = distinct !{!33, !"_ZN7__spirv21InitSizesSTGlobalSizeILi1EN4sycl3_V15rangeILi1EEEE8initSizeEv"}
!34 = distinct !{!34, !35, !"_ZN7__spirv14initGlobalSizeILi1EN4sycl3_V15rangeILi1EEEEET0_v: %agg.result"}
!35 = distinct !{!35, !"_ZN7__spirv14initGlobalSizeILi1EN4sycl3_V15rangeILi1EEEEET0_v"}
!36 = !{!37, !37, i64 0}
!37 = !{!"float", !20, i64 0}
!38 = distinct !{!38, !39}
!39 = !{!"llvm.loop.mustprogress"}
!40 = !{i32 -1}
!41 = !{i1 false}
!42 = !{!43, !45, !47, !49}
!43 = distinct !{!43, !44, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv: %agg.result"}
!44 = distinct !{!44, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv"}
!45 = distinct !{!45, !46, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v: %agg.result"}
!46 = distinct !{!46, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v"}
!47 = distinct !{!47, !48, !"_ZN4sycl3_V16detail7Builder7getItemILi1ELb1EEENSt9enable_ifIXT0_EKNS0_4itemIXT_EXT0_EEEE4typeEv: %agg.result"}
!48 = distinct !{!48, !"_ZN4sycl3_V16detail7Builder7getItemILi1ELb1EEENSt9enable_ifIXT0_EKNS0_4itemIXT_EXT0_EEEE4typeEv"}
!49 = distinct !{!49, !50, !"_ZN4sycl3_V16detail7Builder10getElementILi1ELb1EEEDTcl7getItemIXT_EXT0_EEEEPNS0_4itemIXT_EXT0_EEE: %agg.result"}
!50 = distinct !{!50, !"_ZN4sycl3_V16detail7Builder10getElementILi1ELb1EEEDTcl7getItemIXT_EXT0_EEEEPNS0_4itemIXT_EXT0_EEE"}
!51 = !{i1 true, i1 false}
!52 = !{i1 false, i1 true, i1 true, i1 true, i1 false}
!53 = !{!54, !56, !58}
!54 = distinct !{!54, !55, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi2EN4sycl3_V12idILi2EEEE8initSizeEv: %agg.result"}
!55 = distinct !{!55, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi2EN4sycl3_V12idILi2EEEE8initSizeEv"}
!56 = distinct !{!56, !57, !"_ZN7__spirv22initGlobalInvocationIdILi2EN4sycl3_V12idILi2EEEEET0_v: %agg.result"}
!57 = distinct !{!57, !"_ZN7__spirv22initGlobalInvocationIdILi2EN4sycl3_V12idILi2EEEEET0_v"}
!58 = distinct !{!58, !59, !"_ZNK4sycl3_V17nd_itemILi2EE13get_global_idEv: %agg.result"}
!59 = distinct !{!59, !"_ZNK4sycl3_V17nd_itemILi2EE13get_global_idEv"}
!60 = !{!61, !63, !65}
!61 = distinct !{!61, !62, !"_ZN7__spirv28InitSizesSTLocalInvocationIdILi2EN4sycl3_V12idILi2EEEE8initSizeEv: %agg.result"}
!62 = distinct !{!62, !"_ZN7__spirv28InitSizesSTLocalInvocationIdILi2EN4sycl3_V12idILi2EEEE8initSizeEv"}
!63 = distinct !{!63, !64, !"_ZN7__spirv21initLocalInvocationIdILi2EN4sycl3_V12idILi2EEEEET0_v: %agg.result"}
!64 = distinct !{!64, !"_ZN7__spirv21initLocalInvocationIdILi2EN4sycl3_V12idILi2EEEEET0_v"}
!65 = distinct !{!65, !66, !"_ZNK4sycl3_V17nd_itemILi2EE12get_local_idEv: %agg.result"}
!66 = distinct !{!66, !"_ZNK4sycl3_V17nd_itemILi2EE12get_local_idEv"}
!67 = !{!68, !70, !72}
!68 = distinct !{!68, !69, !"_ZN7__spirv24InitSizesSTWorkgroupSizeILi2EN4sycl3_V15rangeILi2EEEE8initSizeEv: %agg.result"}
!69 = distinct !{!69, !"_ZN7__spirv24InitSizesSTWorkgroupSizeILi2EN4sycl3_V15rangeILi2EEEE8initSizeEv"}
!70 = distinct !{!70, !71, !"_ZN7__spirv17initWorkgroupSizeILi2EN4sycl3_V15rangeILi2EEEEET0_v: %agg.result"}
!71 = distinct !{!71, !"_ZN7__spirv17initWorkgroupSizeILi2EN4sycl3_V15rangeILi2EEEEET0_v"}
!72 = distinct !{!72, !73, !"_ZNK4sycl3_V17nd_itemILi2EE15get_local_rangeEv: %agg.result"}
!73 = distinct !{!73, !"_ZNK4sycl3_V17nd_itemILi2EE15get_local_rangeEv"}
