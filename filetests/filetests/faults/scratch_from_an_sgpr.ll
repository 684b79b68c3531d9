; test compile
; test run
;! target amdgcn-amd-amdhsa gfx1100

; With an SGPR and no VGPR, gfx11's manual wants an immediate that is aligned to the access, and an
; address that is aligned to 4. The checker looks at the first, and the simulator at the second.
define i32 @in_a_frame(i16 %half, <4 x i32> %words) noinline {
  %slot = alloca [32 x i8], align 16, addrspace(5)
  %at.2 = getelementptr inbounds i8, ptr addrspace(5) %slot, i32 2
  %at.4 = getelementptr inbounds i8, ptr addrspace(5) %slot, i32 4
  store volatile i16 %half, ptr addrspace(5) %at.2
  store volatile <4 x i32> %words, ptr addrspace(5) %at.4, align 4
  %across = load volatile i32, ptr addrspace(5) %at.2, align 2
  ret i32 %across
}
; run: %in_a_frame(0x1234, [0x5678 0 0 0]) == 0x56781234
; not: $(=off, (v\S+ )?s32)

define i32 @aligned(<4 x i32> %words) noinline {
  %slot = alloca <4 x i32>, align 16, addrspace(5)
  store volatile <4 x i32> %words, ptr addrspace(5) %slot
  %at = getelementptr inbounds i8, ptr addrspace(5) %slot, i32 4
  %second = load volatile i32, ptr addrspace(5) %at
  ret i32 %second
}
; run: %aligned([1 2 3 4]) == 2
; check: scratch_store_b128 off, v[0:3], s32
; check: scratch_load_b32 v0, off, s32 offset:4

define amdgpu_kernel void @uniform_index(ptr addrspace(1) %data, i32 %index) {
  %slot = alloca <4 x i32>, addrspace(5)
  %words = load <4 x i32>, ptr addrspace(1) %data
  store volatile <4 x i32> %words, ptr addrspace(5) %slot
  %at = getelementptr inbounds i8, ptr addrspace(5) %slot, i32 %index
  %byte = load volatile i8, ptr addrspace(5) %at
  store i8 %byte, ptr addrspace(1) %data
  ret void
}
; dispatch: %uniform_index([16 seed 1], 7) size=1
; check: $(=scratch_load\w+ v\d+, v\d+, off)
