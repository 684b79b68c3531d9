; ModuleID = '<stdin>'
source_filename = "kernel.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@row_norms.sums = internal unnamed_addr addrspace(3) global [64 x float] undef, align 4

; Function Attrs: convergent nofree norecurse nounwind
define protected amdgpu_kernel void @row_norms(ptr addrspace(1) noalias noundef writeonly align 2 captures(none) %0, ptr addrspace(1) noalias noundef readonly align 8 captures(none) %1, i32 noundef %2) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 !reqd_work_group_size !13 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !14)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !17)
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %5 = icmp ult i32 %4, %2
  br i1 %5, label %6, label %9

6:                                                ; preds = %3
  %7 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %8 = mul i32 %2, %7
  br label %13

9:                                                ; preds = %13, %3
  %10 = phi float [ 0.000000e+00, %3 ], [ %33, %13 ]
  %11 = getelementptr inbounds nuw float, ptr addrspace(3) @row_norms.sums, i32 %4
  store float %10, ptr addrspace(3) %11, align 4, !tbaa !19, !noalias !21
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %12 = icmp samesign ult i32 %4, 32
  br i1 %12, label %36, label %40

13:                                               ; preds = %13, %6
  %14 = phi float [ 0.000000e+00, %6 ], [ %33, %13 ]
  %15 = phi i32 [ %4, %6 ], [ %34, %13 ]
  %16 = add i32 %15, %8
  %17 = zext i32 %16 to i64
  %18 = getelementptr inbounds nuw <4 x bfloat>, ptr addrspace(1) %1, i64 %17
  %19 = load bfloat, ptr addrspace(1) %18, align 8, !tbaa !22, !alias.scope !17, !noalias !14
  %20 = fpext bfloat %19 to float
  %21 = tail call float @llvm.fmuladd.f32(float %20, float %20, float %14)
  %22 = getelementptr inbounds nuw i8, ptr addrspace(1) %18, i64 2
  %23 = load bfloat, ptr addrspace(1) %22, align 2, !tbaa !22, !alias.scope !17, !noalias !14
  %24 = fpext bfloat %23 to float
  %25 = tail call float @llvm.fmuladd.f32(float %24, float %24, float %21)
  %26 = getelementptr inbounds nuw i8, ptr addrspace(1) %18, i64 4
  %27 = load bfloat, ptr addrspace(1) %26, align 4, !tbaa !22, !alias.scope !17, !noalias !14
  %28 = fpext bfloat %27 to float
  %29 = tail call float @llvm.fmuladd.f32(float %28, float %28, float %25)
  %30 = getelementptr inbounds nuw i8, ptr addrspace(1) %18, i64 6
  %31 = load bfloat, ptr addrspace(1) %30, align 2, !tbaa !22, !alias.scope !17, !noalias !14
  %32 = fpext bfloat %31 to float
  %33 = tail call float @llvm.fmuladd.f32(float %32, float %32, float %29)
  %34 = add i32 %15, 64
  %35 = icmp ult i32 %34, %2
  br i1 %35, label %13, label %9

36:                                               ; preds = %9
  %37 = getelementptr inbounds nuw i8, ptr addrspace(3) %11, i32 128
  %38 = load float, ptr addrspace(3) %37, align 4, !tbaa !19, !noalias !21
  %39 = fadd float %10, %38
  br label %40

40:                                               ; preds = %36, %9
  %41 = phi float [ %39, %36 ], [ %10, %9 ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  store float %41, ptr addrspace(3) %11, align 4, !tbaa !19, !noalias !21
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %42 = icmp samesign ult i32 %4, 16
  br i1 %42, label %43, label %47

43:                                               ; preds = %40
  %44 = getelementptr inbounds nuw i8, ptr addrspace(3) %11, i32 64
  %45 = load float, ptr addrspace(3) %44, align 4, !tbaa !19, !noalias !21
  %46 = fadd float %41, %45
  br label %47

47:                                               ; preds = %43, %40
  %48 = phi float [ %46, %43 ], [ %41, %40 ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  store float %48, ptr addrspace(3) %11, align 4, !tbaa !19, !noalias !21
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %49 = icmp samesign ult i32 %4, 8
  br i1 %49, label %50, label %54

50:                                               ; preds = %47
  %51 = getelementptr inbounds nuw i8, ptr addrspace(3) %11, i32 32
  %52 = load float, ptr addrspace(3) %51, align 4, !tbaa !19, !noalias !21
  %53 = fadd float %48, %52
  br label %54

54:                                               ; preds = %50, %47
  %55 = phi float [ %53, %50 ], [ %48, %47 ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  store float %55, ptr addrspace(3) %11, align 4, !tbaa !19, !noalias !21
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %56 = icmp samesign ult i32 %4, 4
  br i1 %56, label %57, label %61

57:                                               ; preds = %54
  %58 = getelementptr inbounds nuw i8, ptr addrspace(3) %11, i32 16
  %59 = load float, ptr addrspace(3) %58, align 4, !tbaa !19, !noalias !21
  %60 = fadd float %55, %59
  br label %61

61:                                               ; preds = %57, %54
  %62 = phi float [ %60, %57 ], [ %55, %54 ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  store float %62, ptr addrspace(3) %11, align 4, !tbaa !19, !noalias !21
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %63 = icmp samesign ult i32 %4, 2
  br i1 %63, label %64, label %68

64:                                               ; preds = %61
  %65 = getelementptr inbounds nuw i8, ptr addrspace(3) %11, i32 8
  %66 = load float, ptr addrspace(3) %65, align 4, !tbaa !19, !noalias !21
  %67 = fadd float %62, %66
  br label %68

68:                                               ; preds = %64, %61
  %69 = phi float [ %67, %64 ], [ %62, %61 ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  store float %69, ptr addrspace(3) %11, align 4, !tbaa !19, !noalias !21
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %70 = icmp eq i32 %4, 0
  br i1 %70, label %71, label %75

71:                                               ; preds = %68
  %72 = getelementptr inbounds nuw i8, ptr addrspace(3) %11, i32 4
  %73 = load float, ptr addrspace(3) %72, align 4, !tbaa !19, !noalias !21
  %74 = fadd float %69, %73
  br label %75

75:                                               ; preds = %71, %68
  %76 = phi float [ %74, %71 ], [ %69, %68 ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier(), !noalias !21
  fence syncscope("workgroup") acquire
  %77 = icmp eq i32 %4, 0
  br i1 %77, label %78, label %84

78:                                               ; preds = %75
  %79 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %80 = zext i32 %79 to i64
  %81 = getelementptr inbounds nuw bfloat, ptr addrspace(1) %0, i64 %80
  %82 = tail call float @llvm.sqrt.f32(float %76), !fpmath !23
  %83 = fptrunc float %82 to bfloat
  store bfloat %83, ptr addrspace(1) %81, align 2, !tbaa !24, !alias.scope !14, !noalias !17
  br label %84

84:                                               ; preds = %78, %75
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #2

; Function Attrs: convergent nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.sqrt.f32(float) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #4

attributes #0 = { convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { convergent nocallback nofree nounwind willreturn }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }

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
!10 = !{!"bf16*", !"bf16x4*", !"uint"}
!11 = !{!"__bf16*", !"__bf16 __attribute__((ext_vector_type(4)))*", !"uint"}
!12 = !{!"restrict", !"restrict const", !""}
!13 = !{i32 64, i32 1, i32 1}
!14 = !{!15}
!15 = distinct !{!15, !16, !"__clang_ocl_kern_imp_row_norms: argument 0"}
!16 = distinct !{!16, !"__clang_ocl_kern_imp_row_norms"}
!17 = !{!18}
!18 = distinct !{!18, !16, !"__clang_ocl_kern_imp_row_norms: argument 1"}
!19 = !{!20, !20, i64 0}
!20 = !{!"float", !6, i64 0}
!21 = !{!15, !18}
!22 = !{!6, !6, i64 0}
!23 = !{float 3.000000e+00}
!24 = !{!25, !25, i64 0}
!25 = !{!"__bf16", !6, i64 0}
