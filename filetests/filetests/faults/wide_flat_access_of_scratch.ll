; test compile
; test run

; On hawaii a flat access that reaches scratch memory can move only one dword.
define void @reverse(ptr %at) noinline {
  %words = load <4 x i32>, ptr %at, align 16
  %reversed = shufflevector <4 x i32> %words, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  store <4 x i32> %reversed, ptr %at, align 16
  ret void
}
; hawaii: not: $(=flat_(load|store)_dwordx)
; gfx900,gfx942: check: flat_load_dwordx4
; gfx1100: check: flat_load_b128

; An atomic access must stay whole wherever another work-item can see it.
define void @increment(ptr %at) noinline {
  %old = load atomic i64, ptr %at monotonic, align 8
  %new = add i64 %old, 1
  store atomic i64 %new, ptr %at monotonic, align 8
  ret void
}
; hawaii: check: flat_load_dwordx2
; hawaii: check: flat_store_dwordx2

define amdgpu_kernel void @on_both(ptr addrspace(1) %data) {
  %slot = alloca <4 x i32>, align 16, addrspace(5)
  %private = addrspacecast ptr addrspace(5) %slot to ptr
  %global = addrspacecast ptr addrspace(1) %data to ptr
  call void @increment(ptr %global)
  %before = load <4 x i32>, ptr addrspace(1) %data
  store <4 x i32> %before, ptr addrspace(5) %slot
  call void @reverse(ptr %private)
  call void @increment(ptr %private)
  %after = load <4 x i32>, ptr addrspace(5) %slot
  store <4 x i32> %after, ptr addrspace(1) %data
  ret void
}
; dispatch: %on_both([16 seed 1]) size=1

; No flat address of scratch memory is made here.
define amdgpu_kernel void @without_scratch(ptr addrspace(1) %list) {
  %at = load ptr, ptr addrspace(1) %list
  store <4 x i32> zeroinitializer, ptr %at, align 16
  ret void
}
; hawaii: check: flat_store_dwordx4
