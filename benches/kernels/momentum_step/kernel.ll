; ModuleID = '<stdin>'
source_filename = "kernel.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)
define protected amdgpu_kernel void @momentum_step(ptr addrspace(1) noalias noundef align 8 captures(none) %0, ptr addrspace(1) noalias noundef align 8 captures(none) %1, ptr addrspace(1) noalias noundef readonly align 8 captures(none) %2, float noundef %3, float noundef %4, i32 noundef %5) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 !reqd_work_group_size !13 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !14)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !17)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !19)
  %7 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %8 = shl i32 %7, 6
  %9 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %10 = add i32 %8, %9
  %11 = icmp ult i32 %10, %5
  br i1 %11, label %12, label %73

12:                                               ; preds = %6
  %13 = zext i32 %10 to i64
  %14 = getelementptr inbounds nuw <4 x bfloat>, ptr addrspace(1) %0, i64 %13
  %15 = load <4 x bfloat>, ptr addrspace(1) %14, align 8, !tbaa !21, !alias.scope !14, !noalias !22, !amdgpu.noclobber !23
  %16 = getelementptr inbounds nuw <4 x bfloat>, ptr addrspace(1) %1, i64 %13
  %17 = load <4 x bfloat>, ptr addrspace(1) %16, align 8, !tbaa !21, !alias.scope !17, !noalias !24, !amdgpu.noclobber !23
  %18 = getelementptr inbounds nuw <4 x bfloat>, ptr addrspace(1) %2, i64 %13
  %19 = load <4 x bfloat>, ptr addrspace(1) %18, align 8, !tbaa !21, !alias.scope !19, !noalias !25, !amdgpu.noclobber !23
  %20 = fneg float %4
  %21 = extractelement <4 x bfloat> %17, i64 0
  %22 = fpext bfloat %21 to float
  %23 = extractelement <4 x bfloat> %19, i64 0
  %24 = fpext bfloat %23 to float
  %25 = tail call float @llvm.fmuladd.f32(float %3, float %22, float %24)
  %26 = fptrunc float %25 to bfloat
  %27 = insertelement <4 x bfloat> poison, bfloat %26, i64 0
  %28 = extractelement <4 x bfloat> %15, i64 0
  %29 = fpext bfloat %28 to float
  %30 = fpext bfloat %26 to float
  %31 = tail call float @llvm.fmuladd.f32(float %20, float %30, float %29)
  %32 = fptrunc float %31 to bfloat
  %33 = insertelement <4 x bfloat> poison, bfloat %32, i64 0
  %34 = extractelement <4 x bfloat> %17, i64 1
  %35 = fpext bfloat %34 to float
  %36 = extractelement <4 x bfloat> %19, i64 1
  %37 = fpext bfloat %36 to float
  %38 = tail call float @llvm.fmuladd.f32(float %3, float %35, float %37)
  %39 = fptrunc float %38 to bfloat
  %40 = insertelement <4 x bfloat> %27, bfloat %39, i64 1
  %41 = extractelement <4 x bfloat> %15, i64 1
  %42 = fpext bfloat %41 to float
  %43 = fpext bfloat %39 to float
  %44 = tail call float @llvm.fmuladd.f32(float %20, float %43, float %42)
  %45 = fptrunc float %44 to bfloat
  %46 = insertelement <4 x bfloat> %33, bfloat %45, i64 1
  %47 = extractelement <4 x bfloat> %17, i64 2
  %48 = fpext bfloat %47 to float
  %49 = extractelement <4 x bfloat> %19, i64 2
  %50 = fpext bfloat %49 to float
  %51 = tail call float @llvm.fmuladd.f32(float %3, float %48, float %50)
  %52 = fptrunc float %51 to bfloat
  %53 = insertelement <4 x bfloat> %40, bfloat %52, i64 2
  %54 = extractelement <4 x bfloat> %15, i64 2
  %55 = fpext bfloat %54 to float
  %56 = fpext bfloat %52 to float
  %57 = tail call float @llvm.fmuladd.f32(float %20, float %56, float %55)
  %58 = fptrunc float %57 to bfloat
  %59 = insertelement <4 x bfloat> %46, bfloat %58, i64 2
  %60 = extractelement <4 x bfloat> %17, i64 3
  %61 = fpext bfloat %60 to float
  %62 = extractelement <4 x bfloat> %19, i64 3
  %63 = fpext bfloat %62 to float
  %64 = tail call float @llvm.fmuladd.f32(float %3, float %61, float %63)
  %65 = fptrunc float %64 to bfloat
  %66 = insertelement <4 x bfloat> %53, bfloat %65, i64 3
  %67 = extractelement <4 x bfloat> %15, i64 3
  %68 = fpext bfloat %67 to float
  %69 = fpext bfloat %65 to float
  %70 = tail call float @llvm.fmuladd.f32(float %20, float %69, float %68)
  %71 = fptrunc float %70 to bfloat
  %72 = insertelement <4 x bfloat> %59, bfloat %71, i64 3
  store <4 x bfloat> %72, ptr addrspace(1) %14, align 8, !tbaa !21, !alias.scope !14, !noalias !22
  store <4 x bfloat> %66, ptr addrspace(1) %16, align 8, !tbaa !21, !alias.scope !17, !noalias !24
  br label %73

73:                                               ; preds = %12, %6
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
!8 = !{i32 1, i32 1, i32 1, i32 0, i32 0, i32 0}
!9 = !{!"none", !"none", !"none", !"none", !"none", !"none"}
!10 = !{!"bf16x4*", !"bf16x4*", !"bf16x4*", !"float", !"float", !"uint"}
!11 = !{!"__bf16 __attribute__((ext_vector_type(4)))*", !"__bf16 __attribute__((ext_vector_type(4)))*", !"__bf16 __attribute__((ext_vector_type(4)))*", !"float", !"float", !"uint"}
!12 = !{!"restrict", !"restrict", !"restrict const", !"", !"", !""}
!13 = !{i32 64, i32 1, i32 1}
!14 = !{!15}
!15 = distinct !{!15, !16, !"__clang_ocl_kern_imp_momentum_step: argument 0"}
!16 = distinct !{!16, !"__clang_ocl_kern_imp_momentum_step"}
!17 = !{!18}
!18 = distinct !{!18, !16, !"__clang_ocl_kern_imp_momentum_step: argument 1"}
!19 = !{!20}
!20 = distinct !{!20, !16, !"__clang_ocl_kern_imp_momentum_step: argument 2"}
!21 = !{!6, !6, i64 0}
!22 = !{!18, !20}
!23 = !{}
!24 = !{!15, !20}
!25 = !{!15, !18}
