; Arrays whose lifetimes do not overlap share memory, after inlining too.
; test run
; test optimize

define internal i32 @pass_through(i32 %index, i32 %value) alwaysinline {
  %array = alloca [1000 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %array)
  %place = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 %value, ptr addrspace(5) %place
  %read = load volatile i32, ptr addrspace(5) %place
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %array)
  %next = add i32 %read, 1
  ret i32 %next
}

define amdgpu_kernel void @inside_another(ptr addrspace(1) %out, i32 %index, i32 %turns) {
entry:
  %outer = alloca [1100 x i32], addrspace(5)
  %first = call i32 @pass_through(i32 %index, i32 0)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %outer)
  %place = getelementptr i32, ptr addrspace(5) %outer, i32 %index
  store volatile i32 100, ptr addrspace(5) %place
  br label %loop
loop:
  %count = phi i32 [%first, %entry], [%twice, %loop]
  %once = call i32 @pass_through(i32 %index, i32 %count)
  %twice = call i32 @pass_through(i32 %index, i32 %once)
  %again = icmp ult i32 %twice, %turns
  br i1 %again, label %loop, label %end
end:
  %kept = load volatile i32, ptr addrspace(5) %place
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %outer)
  %sum = add i32 %kept, %twice
  %last = call i32 @pass_through(i32 %index, i32 %sum)
  store i32 %last, ptr addrspace(1) %out
  ret void
}
; dispatch: %inside_another([4 zeros], 999, 6) size=1
; The outer array, and one for the calls that it outlives.
; check: explicit_slot 4400
; check: explicit_slot 4000
; not: explicit_slot 4000
