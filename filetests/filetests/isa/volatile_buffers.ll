; test compile

; A volatile load happens though its result is unused, and is complete before the next access.
define void @through_a_pointer(ptr addrspace(7) inreg %p) {
  %unused = load volatile i32, ptr addrspace(7) %p
  store volatile i32 1, ptr addrspace(7) %p
  store volatile i32 2, ptr addrspace(7) %p
  ret void
}
; check: $(=buffer_load_\w+)
; hawaii,gfx900: sameln: glc
; gfx942: sameln: sc0 sc1
; gfx1100: sameln: glc dlc
; check: $(=vmcnt\(0\))
; check: $(=buffer_store_\w+)
; gfx942: sameln: sc0 sc1
; gfx1100: sameln: dlc
; hawaii,gfx900,gfx942: check: $(=vmcnt\(0\))
; gfx1100: check: s_waitcnt_vscnt
; check: $(=buffer_store_\w+)

; Bit 31 of the policy adds to the bits that it names: here bit 1.
define void @by_policy(ptr addrspace(8) inreg %buffer) {
  %unused = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 -2147483646)
  ret void
}
; check: $(=buffer_load_\w+)
; hawaii,gfx900: sameln: glc slc
; gfx942: sameln: sc0 nt sc1
; gfx1100: sameln: glc slc dlc

define i32 @nontemporal(ptr addrspace(7) inreg %p, ptr addrspace(8) inreg %buffer) {
  %x = load i32, ptr addrspace(7) %p, !nontemporal !0
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0), !nontemporal !0
  ret i32 %x
}
; check: $(=buffer_load_\w+)
; hawaii,gfx900: sameln: glc slc
; gfx942: sameln: nt
; gfx1100: sameln: slc dlc
; check: $(=buffer_store_\w+)
; hawaii,gfx900: sameln: glc slc
; gfx942: sameln: nt
; gfx1100: sameln: glc slc dlc

!0 = !{i32 1}
