; test compile
; test run
;! target amdgcn-amd-amdhsa gfx1150
;! target amdgcn-amd-amdhsa gfx1151

; On gfx1150 a VOPD pair may read a stale value in place of a recent result of DPP, in its own
; function or in the caller.
define <2 x float> @spread(float %w, float %z, float %x, float %y) noinline {
  %near = call float @llvm.amdgcn.update.dpp.f32(float %y, float %x, i32 273, i32 15, i32 15, i1 false)
  %a = fmul float %near, %w
  %b = fadd float %x, %z
  %low = insertelement <2 x float> poison, float %a, i32 0
  %both = insertelement <2 x float> %low, float %b, i32 1
  ret <2 x float> %both
}
; gfx1151: check: $(=v_dual_)
; gfx1151: not: s_nop
; gfx1150: not: $(=v_dual_)
; gfx1150: check: s_nop

define amdgpu_kernel void @caller(ptr addrspace(1) %data) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x float>, ptr addrspace(1) %data, i32 %item
  %x = uitofp i32 %item to float
  %result = call <2 x float> @spread(float 3.0, float 5.0, float %x, float 7.0)
  store <2 x float> %result, ptr addrspace(1) %at
  ret void
}
; dispatch: %caller([256 zeros]) size=32
