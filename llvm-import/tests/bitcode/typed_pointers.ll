; The bitcode beside this is from LLVM 15: llvm-as -opaque-pointers=0 < typed_pointers.ll
%outer = type { %inner addrspace(1)*, i32 }
%inner = type { i8, %outer }
@head = addrspace(1) global %outer zeroinitializer
define i32 @f(%inner addrspace(1)* %p) {
  %q = getelementptr inbounds %inner, %inner addrspace(1)* %p, i32 1, i32 1, i32 1
  %x = load i32, i32 addrspace(1)* %q, align 4
  store i32 %x, i32 addrspace(1)* getelementptr inbounds (%outer, %outer addrspace(1)* @head, i64 0, i32 1), align 4
  ret i32 %x
}
