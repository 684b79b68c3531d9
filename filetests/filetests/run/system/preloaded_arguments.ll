; test interpret
; test run

define amdgpu_kernel void @narrow(ptr addrspace(1) inreg %out, i8 inreg %a, i8 inreg %b, i16 inreg %c, i32 inreg %unused, i8 inreg %d, i8 %e) {
  %bytes = insertelement <4 x i8> poison, i8 %a, i32 0
  %bytes.1 = insertelement <4 x i8> %bytes, i8 %b, i32 1
  %bytes.2 = insertelement <4 x i8> %bytes.1, i8 %d, i32 2
  %bytes.3 = insertelement <4 x i8> %bytes.2, i8 %e, i32 3
  store <4 x i8> %bytes.3, ptr addrspace(1) %out
  %next = getelementptr i8, ptr addrspace(1) %out, i32 4
  store i16 %c, ptr addrspace(1) %next
  ret void
}
; dispatch: %narrow([8 zeros], 1, 2, 0x3456, 7, 8, 9)

; The workgroup's id comes right after an odd number of dwords.
define amdgpu_kernel void @odd(ptr addrspace(1) inreg %out, i32 inreg %a, i32 %b) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %group
  %difference = sub i32 %a, %b
  store i32 %difference, ptr addrspace(1) %at
  ret void
}
; dispatch: %odd([12 zeros], 50, 8) groups=3

define internal i64 @from_the_dispatch() noinline {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %size = load i16, ptr addrspace(4) %field
  %wide = zext i16 %size to i64
  %id = call i64 @llvm.amdgcn.dispatch.id()
  %sum = add i64 %wide, %id
  ret i64 %sum
}

; A callee's inputs leave room for only the first five.
define amdgpu_kernel void @too_many(ptr addrspace(1) inreg %out, i64 inreg %a, i64 inreg %b, i64 inreg %c, i32 inreg %d, i64 inreg %e, i64 inreg %f, i64 inreg %g) {
  %seed = call i64 @from_the_dispatch()
  %d.wide = zext i32 %d to i64
  %1 = mul i64 %seed, %a
  %2 = add i64 %1, %b
  %3 = mul i64 %2, %c
  %4 = add i64 %3, %d.wide
  %5 = mul i64 %4, %e
  %6 = add i64 %5, %f
  %7 = mul i64 %6, %g
  store i64 %7, ptr addrspace(1) %out
  ret void
}
; dispatch: %too_many([8 zeros], 0x100000003, 0x200000005, 0x300000007, 11, 0x40000000d, 0x500000011, 0x600000013)

; Its branches, and the address of its variable, lie past the prologue.
@table = addrspace(4) constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]

define amdgpu_kernel void @loops(i32 inreg %count, ptr addrspace(1) inreg %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %value = load i32, ptr addrspace(4) %from
  store i32 %value, ptr addrspace(1) %to
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}
; dispatch: %loops(3, [16 zeros])
