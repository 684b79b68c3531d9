; ModuleID = '<stdin>'
source_filename = "kernel.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)
define protected amdgpu_kernel void @pool_transposed(ptr addrspace(1) noalias noundef writeonly align 8 captures(none) %0, ptr addrspace(1) noalias noundef readonly align 8 captures(none) %1) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 !reqd_work_group_size !13 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !14)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !17)
  %3 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %4 = shl i32 %3, 6
  %5 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %6 = add i32 %4, %5
  %7 = shl i32 %6, 1
  %8 = zext i32 %7 to i64
  %9 = getelementptr inbounds nuw <4 x half>, ptr addrspace(1) %1, i64 %8
  %10 = or disjoint i32 %7, 1
  %11 = zext i32 %10 to i64
  %12 = getelementptr inbounds nuw <4 x half>, ptr addrspace(1) %1, i64 %11
  %13 = load half, ptr addrspace(1) %9, align 8, !tbaa !19, !alias.scope !17, !noalias !14
  %14 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 2
  %15 = load half, ptr addrspace(1) %14, align 2, !tbaa !19, !alias.scope !17, !noalias !14
  %16 = tail call half @llvm.maxnum.f16(half %13, half %15)
  %17 = insertelement <4 x half> poison, half %16, i64 0
  %18 = load half, ptr addrspace(1) %12, align 8, !tbaa !19, !alias.scope !17, !noalias !14
  %19 = getelementptr inbounds nuw i8, ptr addrspace(1) %12, i64 2
  %20 = load half, ptr addrspace(1) %19, align 2, !tbaa !19, !alias.scope !17, !noalias !14
  %21 = tail call half @llvm.maxnum.f16(half %18, half %20)
  %22 = insertelement <4 x half> %17, half %21, i64 1
  %23 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 4
  %24 = load half, ptr addrspace(1) %23, align 4, !tbaa !19, !alias.scope !17, !noalias !14
  %25 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 6
  %26 = load half, ptr addrspace(1) %25, align 2, !tbaa !19, !alias.scope !17, !noalias !14
  %27 = tail call half @llvm.maxnum.f16(half %24, half %26)
  %28 = insertelement <4 x half> %22, half %27, i64 2
  %29 = getelementptr inbounds nuw i8, ptr addrspace(1) %12, i64 4
  %30 = load half, ptr addrspace(1) %29, align 4, !tbaa !19, !alias.scope !17, !noalias !14
  %31 = getelementptr inbounds nuw i8, ptr addrspace(1) %12, i64 6
  %32 = load half, ptr addrspace(1) %31, align 2, !tbaa !19, !alias.scope !17, !noalias !14
  %33 = tail call half @llvm.maxnum.f16(half %30, half %32)
  %34 = insertelement <4 x half> %28, half %33, i64 3
  %35 = zext i32 %6 to i64
  %36 = getelementptr inbounds nuw <4 x half>, ptr addrspace(1) %0, i64 %35
  store <4 x half> %34, ptr addrspace(1) %36, align 8, !tbaa !19, !alias.scope !14, !noalias !17
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #1

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare half @llvm.maxnum.f16(half, half) #2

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
!8 = !{i32 1, i32 1}
!9 = !{!"none", !"none"}
!10 = !{!"f16x4*", !"f16x4*"}
!11 = !{!"_Float16 __attribute__((ext_vector_type(4)))*", !"_Float16 __attribute__((ext_vector_type(4)))*"}
!12 = !{!"restrict", !"restrict const"}
!13 = !{i32 64, i32 1, i32 1}
!14 = !{!15}
!15 = distinct !{!15, !16, !"__clang_ocl_kern_imp_pool_transposed: argument 0"}
!16 = distinct !{!16, !"__clang_ocl_kern_imp_pool_transposed"}
!17 = !{!18}
!18 = distinct !{!18, !16, !"__clang_ocl_kern_imp_pool_transposed: argument 1"}
!19 = !{!6, !6, i64 0}
