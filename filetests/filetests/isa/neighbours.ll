; test run
; test compile
;! target amdgcn-amd-amdhsa gfx942

; The second address is the first plus a constant, although the index is extended after the sum.
define amdgpu_kernel void @constant_apart(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %start) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = add nsw i32 %id, %start
  %j = add nsw i32 %i, 100
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %j
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %sum = add i32 %a, %b
  %r = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %r
  ret void
}
; dispatch: %constant_apart([1024 seed 1], [256 zeros], 7) size=64
; check: offset:400

define amdgpu_kernel void @packed(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr inbounds <2 x i16>, ptr addrspace(1) %in, i32 %id
  %pair = load <2 x i16>, ptr addrspace(1) %p
  %low = extractelement <2 x i16> %pair, i32 0
  %x = uitofp i16 %low to float
  %x2 = fmul float %x, %x
  %x3 = fadd float %x2, %x
  %high = extractelement <2 x i16> %pair, i32 1
  %y = uitofp i16 %high to float
  %y2 = fmul float %y, %y
  %y3 = fadd float %y2, %y
  %difference = fsub float %x3, %y3
  %r = getelementptr inbounds float, ptr addrspace(1) %out, i32 %id
  store float %difference, ptr addrspace(1) %r
  ret void
}
; dispatch: %packed([256 seed 2], [256 zeros]) size=64
; check: v_pk_mul_f32
; check: v_pk_add_f32

; A wave with no lane in the block does not wait for its load.
define amdgpu_kernel void @guarded_load(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_inside = icmp ult i32 %id, %count
  br i1 %is_inside, label %copy, label %done
copy:
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %p
  br label %done
done:
  %y = phi i32 [ %x, %copy ], [ 0, %0 ]
  %r = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %r
  ret void
}
; dispatch: %guarded_load([40 seed 3], [512 seed 4], 10) size=128
; check: s_cbranch_execz
; check: global_load_dword

define amdgpu_kernel void @one_update(ptr addrspace(1) %counter) {
  %unused = atomicrmw add ptr addrspace(1) %counter, i32 1 syncscope("agent") monotonic
  ret void
}
; dispatch: %one_update([4 zeros]) size=100
; check: s_bcnt1_i32_b64
; check: global_atomic_add

declare i32 @llvm.amdgcn.workitem.id.x()

; Elements of one load that go through different operations are not computed together.
define amdgpu_kernel void @unlike(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %id
  %bits = load i32, ptr addrspace(1) %p
  %x = uitofp i32 %bits to float
  %y = sitofp i32 %bits to float
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i32 256
  %z = load float, ptr addrspace(1) %q
  %scaled = fmul float %z, 3.0
  %shifted = fadd float %z, 5.0
  %a = fmul float %x, %scaled
  %b = fmul float %y, %shifted
  %difference = fsub float %a, %b
  %r = getelementptr inbounds float, ptr addrspace(1) %out, i32 %id
  store float %difference, ptr addrspace(1) %r
  ret void
}
; dispatch: %unlike([2048 seed 5], [256 zeros]) size=64

; Negations stay modifiers if their users are not packed.
define float @negated(ptr addrspace(3) align 8 %p, float %a, float %b) {
  %q = getelementptr inbounds float, ptr addrspace(3) %p, i32 1
  %x = load float, ptr addrspace(3) %p, align 8
  %y = load float, ptr addrspace(3) %q
  %minus_x = fneg float %x
  %minus_y = fneg float %y
  %first = call float @llvm.fma.f32(float %minus_x, float %a, float %b)
  %second = call float @llvm.fma.f32(float %minus_y, float %b, float %first)
  ret float %second
}
; not: $(=v_xor)
; check: s_setpc_b64

; A uniform offset is made in a pair of SGPRs, so that one instruction adds it.
define ptr addrspace(1) @uniform_stride(ptr addrspace(1) %p, i32 inreg %stride) {
  %q = getelementptr float, ptr addrspace(1) %p, i32 %stride
  ret ptr addrspace(1) %q
}
; check: v_lshl_add_u64
