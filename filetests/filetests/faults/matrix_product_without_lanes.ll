; test compile
; test run
;! target amdgcn-amd-amdhsa gfx942

; A matrix product writes every lane even if EXEC is zero, so however short its block, a wave with
; no lane there must branch round it. The second wave does not take the branch.
define amdgpu_kernel void @first_wave_only(ptr addrspace(1) %data) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %item
  %number = uitofp i32 %item to float
  %one = insertelement <4 x float> zeroinitializer, float %number, i32 0
  %is_first = icmp ult i32 %item, 64
  br i1 %is_first, label %multiply, label %done

multiply:
  %sum = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x4f16(<4 x half> splat (half 1.0), <4 x half> splat (half 2.0), <4 x float> %one, i32 0, i32 0, i32 0)
  br label %done

done:
  %result = phi <4 x float> [ %one, %entry ], [ %sum, %multiply ]
  store <4 x float> %result, ptr addrspace(1) %at
  ret void
}
; dispatch: %first_wave_only([2048 zeros]) size=128
; check: s_cbranch_execz
; check: $(=v_mfma)
