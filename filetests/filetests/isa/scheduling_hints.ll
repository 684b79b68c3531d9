; test compile
;! target amdgcn-amd-amdhsa gfx942

; Without the barrier the second load would move up beside the first.
define void @barrier(ptr addrspace(3) %in, ptr addrspace(3) %other, ptr addrspace(1) %out) {
  %a = load float, ptr addrspace(3) %in
  %square = fmul float %a, %a
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b = load float, ptr addrspace(3) %other
  %sum = fadd float %square, %b
  store float %sum, ptr addrspace(1) %out
  ret void
}
; check: ds_read_b32
; not: ds_read_b32
; check: $(=v_mul_f32)
; check: ds_read_b32

define <4 x float> @priority(<4 x half> %a, <4 x half> %b, <4 x float> %c) {
  call void @llvm.amdgcn.s.setprio(i16 1)
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %b, <4 x float> %c, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.s.setprio(i16 0)
  ret <4 x float> %d
}
; check: s_setprio 1
; check: $(=v_mfma)
; check: s_setprio 0

; Two products, a load, and then the other product, although the load could be first.
define <4 x float> @groups(<4 x half> %a, <4 x half> %b, <4 x float> %c, ptr addrspace(3) %in) {
  %next = load <4 x half>, ptr addrspace(3) %in
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %b, <4 x float> %c, i32 0, i32 0, i32 0)
  %e = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %b, <4 x half> %a, <4 x float> %d, i32 0, i32 0, i32 0)
  %f = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %next, <4 x half> %a, <4 x float> %e, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)
  ret <4 x float> %f
}
; not: $(=ds_read)
; check: $(=v_mfma)
; not: $(=ds_read)
; check: $(=v_mfma)
; check: ds_read_b64
; check: $(=v_mfma)

declare void @llvm.amdgcn.sched.barrier(i32)
declare void @llvm.amdgcn.sched.group.barrier(i32, i32, i32)
declare void @llvm.amdgcn.s.setprio(i16)
declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half>, <4 x half>, <4 x float>, i32, i32, i32)
