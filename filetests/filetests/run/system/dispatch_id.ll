; test interpret
; test run

define internal i64 @id() noinline {
  %id = call i64 @llvm.amdgcn.dispatch.id()
  ret i64 %id
}

define internal i64 @passes_it_on() noinline {
  %id = call i64 @id()
  %next = add i64 %id, 1
  ret i64 %next
}

define amdgpu_kernel void @through_calls(ptr addrspace(1) %out) {
  %id = call i64 @passes_it_on()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %at = getelementptr i64, ptr addrspace(1) %out, i32 %group
  store i64 %id, ptr addrspace(1) %at
  ret void
}
; dispatch: %through_calls([24 seed 1]) groups=3
