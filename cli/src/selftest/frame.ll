; The kernel round each body of trials.txt.

@tile = internal addrspace(3) global [128 x i32] poison
@total = internal addrspace(3) global i32 poison

define internal i32 @pick(ptr addrspace(5) %table, i32 %index) noinline {
  %slot = and i32 %index, 15
  %at = getelementptr i32, ptr addrspace(5) %table, i32 %slot
  %word = load i32, ptr addrspace(5) %at
  ret i32 %word
}

define amdgpu_kernel void @trial(ptr addrspace(1) inreg %in, ptr addrspace(1) inreg %out) "amdgpu-flat-work-group-size"="128,128" {
entry:
  %private = alloca [16 x i32], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 128
  %item = add i32 %first, %id
  %from = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %item
  %operands = load [3 x i32], ptr addrspace(1) %from, align 4
  %a = extractvalue [3 x i32] %operands, 0
  %b = extractvalue [3 x i32] %operands, 1
  %c = extractvalue [3 x i32] %operands, 2
  %a16 = trunc i32 %a to i16
  %b16 = trunc i32 %b to i16
  %c16 = trunc i32 %c to i16
  %x = bitcast i16 %a16 to bfloat
  %y = bitcast i16 %b16 to bfloat
  %z = bitcast i16 %c16 to bfloat
; BODY
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %r, ptr addrspace(1) %to
  ret void
}
