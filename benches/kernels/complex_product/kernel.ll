; ModuleID = '<stdin>'
source_filename = "kernel.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)
define protected amdgpu_kernel void @complex_product(ptr addrspace(1) noalias noundef writeonly align 4 captures(none) %0, ptr addrspace(1) noalias noundef readonly align 4 captures(none) %1, ptr addrspace(1) noalias noundef readonly align 4 captures(none) %2) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 !reqd_work_group_size !13 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !14)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !17)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !19)
  %4 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %5 = shl i32 %4, 6
  %6 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %7 = add i32 %5, %6
  %8 = zext i32 %7 to i64
  %9 = getelementptr inbounds nuw <2 x bfloat>, ptr addrspace(1) %1, i64 %8
  %10 = getelementptr inbounds nuw <2 x bfloat>, ptr addrspace(1) %2, i64 %8
  %11 = load bfloat, ptr addrspace(1) %9, align 4, !tbaa !21, !alias.scope !17, !noalias !22
  %12 = fpext bfloat %11 to float
  %13 = load bfloat, ptr addrspace(1) %10, align 4, !tbaa !21, !alias.scope !19, !noalias !23
  %14 = fpext bfloat %13 to float
  %15 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 2
  %16 = load bfloat, ptr addrspace(1) %15, align 2, !tbaa !21, !alias.scope !17, !noalias !22
  %17 = fpext bfloat %16 to float
  %18 = getelementptr inbounds nuw i8, ptr addrspace(1) %10, i64 2
  %19 = load bfloat, ptr addrspace(1) %18, align 2, !tbaa !21, !alias.scope !19, !noalias !23
  %20 = fpext bfloat %19 to float
  %21 = fneg float %20
  %22 = fmul float %17, %21
  %23 = tail call float @llvm.fmuladd.f32(float %12, float %14, float %22)
  %24 = fmul float %17, %14
  %25 = tail call float @llvm.fmuladd.f32(float %12, float %20, float %24)
  %26 = fptrunc float %23 to bfloat
  %27 = insertelement <2 x bfloat> poison, bfloat %26, i64 0
  %28 = fptrunc float %25 to bfloat
  %29 = insertelement <2 x bfloat> %27, bfloat %28, i64 1
  %30 = getelementptr inbounds nuw <2 x bfloat>, ptr addrspace(1) %0, i64 %8
  store <2 x bfloat> %29, ptr addrspace(1) %30, align 4, !tbaa !21, !alias.scope !14, !noalias !24
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #1

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #3

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite) "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }

!llvm.module.flags = !{!0, !1, !2}
!opencl.ocl.version = !{!3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{i32 8, !"PIC Level", i32 2}
!3 = !{i32 2, i32 0}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{i32 1, i32 1, i32 1}
!9 = !{!"none", !"none", !"none"}
!10 = !{!"bf16x2*", !"bf16x2*", !"bf16x2*"}
!11 = !{!"__bf16 __attribute__((ext_vector_type(2)))*", !"__bf16 __attribute__((ext_vector_type(2)))*", !"__bf16 __attribute__((ext_vector_type(2)))*"}
!12 = !{!"restrict", !"restrict const", !"restrict const"}
!13 = !{i32 64, i32 1, i32 1}
!14 = !{!15}
!15 = distinct !{!15, !16, !"__clang_ocl_kern_imp_complex_product: argument 0"}
!16 = distinct !{!16, !"__clang_ocl_kern_imp_complex_product"}
!17 = !{!18}
!18 = distinct !{!18, !16, !"__clang_ocl_kern_imp_complex_product: argument 1"}
!19 = !{!20}
!20 = distinct !{!20, !16, !"__clang_ocl_kern_imp_complex_product: argument 2"}
!21 = !{!6, !6, i64 0}
!22 = !{!15, !20}
!23 = !{!15, !18}
!24 = !{!18, !20}
