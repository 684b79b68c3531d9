; test compile

; 0x0f70 asks for vmcnt(0) before gfx11. There, its fields read vmcnt(3) lgkmcnt(55).
; Nothing else keeps the second load behind the first, or keeps the store from being dropped.
define amdgpu_kernel void @vector_memory(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %a, i32 %lane
  %q = getelementptr i32, ptr addrspace(1) %b, i32 %lane
  %x = load i32, ptr addrspace(1) %p
  store i32 1, ptr addrspace(1) %p
  call void @llvm.amdgcn.s.waitcnt(i32 3952)
  %y = load i32, ptr addrspace(1) %q
  store i32 %y, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(1) %q
  ret void
}
; check: $(=(flat|global)_load_\w+)
; not: $(=(flat|global)_load_\w+)
; check: $(=(flat|global)_store_\w+)
; not: $(=(flat|global)_load_\w+)
; check: $(=vmcnt\(0\))
; check: $(=(flat|global)_load_\w+)
; check: $(=(flat|global)_store_\w+)

; Only the low 16 bits count: 0xc07f. Before gfx11 that is lgkmcnt(0) alone.
define void @lds_alone(ptr addrspace(3) %lds, ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  store i32 2, ptr addrspace(3) %lds
  call void @llvm.amdgcn.s.waitcnt(i32 -16257)
  store i32 3, ptr addrspace(1) %flag
  ret void
}
; check: $(=ds_(write|store)_b32)
; gfx900,gfx942: not: vmcnt
; check: s_waitcnt $(=lgkmcnt\(0\))
; check: $(=(flat|global)_store_\w+)

; All ones is no wait on any target.
define void @no_counter(ptr addrspace(3) %a, ptr addrspace(3) %b) {
  store i32 1, ptr addrspace(3) %a
  call void @llvm.amdgcn.s.waitcnt(i32 -1)
  store i32 2, ptr addrspace(3) %b
  ret void
}
; check: $(=ds_(write|store)_b32)
; not: s_waitcnt
; check: $(=ds_(write|store)_b32)
