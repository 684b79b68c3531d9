; test run

@fixed = internal addrspace(3) global [25 x i32] poison

define i32 @size_of_the_fixed_part(i32 %x) noinline {
  store volatile i32 %x, ptr addrspace(3) @fixed
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  ret i32 %size
}
; run: %size_of_the_fixed_part(1) == 100
