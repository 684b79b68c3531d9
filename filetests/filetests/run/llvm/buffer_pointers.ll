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

define amdgpu_kernel void @atomics(ptr addrspace(1) %counters, ptr addrspace(1) %own) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %shared = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %counters, i16 0, i64 16, i32 822243328)
  atomicrmw add ptr addrspace(7) %shared, i32 %item syncscope("agent") monotonic
  %greatest = getelementptr i32, ptr addrspace(7) %shared, i32 1
  atomicrmw umax ptr addrspace(7) %greatest, i32 %item seq_cst
  %sum = getelementptr i32, ptr addrspace(7) %shared, i32 2
  atomicrmw fadd ptr addrspace(7) %sum, double 1.5 syncscope("agent") release
  %rows = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %own, i16 0, i64 280, i32 822243328)
  %row = getelementptr i32, ptr addrspace(7) %rows, i32 %item
  %old = load atomic i32, ptr addrspace(7) %row acquire, align 4
  %pair = cmpxchg ptr addrspace(7) %row, i32 %old, i32 %item acq_rel acquire
  %seen = extractvalue {i32, i1} %pair, 0
  %byte = trunc i32 %seen to i8
  store atomic i8 %byte, ptr addrspace(7) %row release, align 2
  ret void
}
; dispatch: %atomics([16 zeros], [280 seed 2]) size=70
