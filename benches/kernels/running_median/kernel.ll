; ModuleID = '<stdin>'
source_filename = "kernel.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite, inaccessiblemem: readwrite)
define protected amdgpu_kernel void @running_median(ptr addrspace(1) noalias noundef writeonly align 2 captures(none) %0, ptr addrspace(1) noalias noundef readonly align 2 captures(none) %1, i32 noundef %2) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 !reqd_work_group_size !13 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !14)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !17)
  %4 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %5 = shl i32 %4, 6
  %6 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %7 = add i32 %5, %6
  %8 = icmp eq i32 %2, 0
  br i1 %8, label %32, label %9

9:                                                ; preds = %3
  %10 = zext i32 %7 to i64
  %11 = getelementptr inbounds nuw half, ptr addrspace(1) %1, i64 %10
  %12 = load half, ptr addrspace(1) %11, align 2, !tbaa !19, !alias.scope !17, !noalias !14, !amdgpu.noclobber !21
  br label %13

13:                                               ; preds = %13, %9
  %14 = phi half [ %15, %13 ], [ %12, %9 ]
  %15 = phi half [ %21, %13 ], [ %12, %9 ]
  %16 = phi i32 [ %30, %13 ], [ 0, %9 ]
  %17 = shl i32 %16, 7
  %18 = add i32 %17, %7
  %19 = zext i32 %18 to i64
  %20 = getelementptr inbounds nuw half, ptr addrspace(1) %1, i64 %19
  %21 = load half, ptr addrspace(1) %20, align 2, !tbaa !19, !alias.scope !17, !noalias !14, !amdgpu.noclobber !21
  %22 = fcmp olt half %14, %15
  %23 = select i1 %22, half %14, half %15
  %24 = fcmp olt half %21, %23
  %25 = select i1 %22, half %15, half %14
  %26 = fcmp ogt half %21, %25
  %27 = select i1 %26, half %25, half %21
  %28 = select i1 %24, half %23, half %27
  %29 = getelementptr inbounds nuw half, ptr addrspace(1) %0, i64 %19
  store half %28, ptr addrspace(1) %29, align 2, !tbaa !19, !alias.scope !14, !noalias !17
  %30 = add nuw i32 %16, 1
  %31 = icmp eq i32 %30, %2
  br i1 %31, label %32, label %13, !llvm.loop !22

32:                                               ; preds = %13, %3
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #1

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #2

attributes #0 = { nofree norecurse nosync nounwind memory(argmem: readwrite, inaccessiblemem: readwrite) "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }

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
!8 = !{i32 1, i32 1, i32 0}
!9 = !{!"none", !"none", !"none"}
!10 = !{!"f16*", !"f16*", !"uint"}
!11 = !{!"_Float16*", !"_Float16*", !"uint"}
!12 = !{!"restrict", !"restrict const", !""}
!13 = !{i32 64, i32 1, i32 1}
!14 = !{!15}
!15 = distinct !{!15, !16, !"__clang_ocl_kern_imp_running_median: argument 0"}
!16 = distinct !{!16, !"__clang_ocl_kern_imp_running_median"}
!17 = !{!18}
!18 = distinct !{!18, !16, !"__clang_ocl_kern_imp_running_median: argument 1"}
!19 = !{!20, !20, i64 0}
!20 = !{!"_Float16", !6, i64 0}
!21 = !{}
!22 = distinct !{!22, !23}
!23 = !{!"llvm.loop.unroll.disable"}
