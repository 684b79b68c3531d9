; Buffer pointers in comparisons, in memory and in copies. The IR names no target, so the descriptor's flags suit all.
; test run

define amdgpu_kernel void @copy_through_a_stored_pointer(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %length) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 512, i32 822243328)
  %row = getelementptr [64 x i8], ptr addrspace(7) %buffer, i32 %item
  %slot = alloca ptr addrspace(7), addrspace(5)
  store volatile ptr addrspace(7) %row, ptr addrspace(5) %slot
  %from = load volatile ptr addrspace(7), ptr addrspace(5) %slot
  %absent = icmp eq ptr addrspace(7) %from, addrspacecast (ptr null to ptr addrspace(7))
  %own = add i32 %length, %item
  %bytes = select i1 %absent, i32 0, i32 %own
  %to = getelementptr [64 x i8], ptr addrspace(1) %out, i32 %item
  call void @llvm.memcpy(ptr addrspace(1) align 4 %to, ptr addrspace(7) align 4 %from, i32 %bytes, i1 false)
  %above = getelementptr i8, ptr addrspace(1) %to, i32 3
  call void @llvm.memmove(ptr addrspace(1) %above, ptr addrspace(1) %to, i32 %bytes, i1 true)
  ret void
}
; dispatch: %copy_through_a_stored_pointer([512 seed 1], [512 zeros], 29) size=8
