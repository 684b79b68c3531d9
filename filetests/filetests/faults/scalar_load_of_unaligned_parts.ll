; test compile
; test run

; A scalar load drops the low bits of its base, its offset and its immediate each by itself, so it
; is not enough that their sum is aligned.
define amdgpu_kernel void @halves(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias readonly %in, i32 %start, i32 %index) {
  %start.64 = zext i32 %start to i64
  %index.64 = zext i32 %index to i64
  %base = getelementptr i8, ptr addrspace(1) %in, i64 %start.64
  %by_immediate = getelementptr i8, ptr addrspace(1) %base, i64 2
  %by_register = getelementptr i8, ptr addrspace(1) %base, i64 %index.64
  %a = load i32, ptr addrspace(1) %by_immediate, align 4
  %b = load i32, ptr addrspace(1) %by_register, align 4
  %product = mul i32 %a, %b
  store i32 %product, ptr addrspace(1) %out
  ret void
}
; dispatch: %halves([4 zeros], [16 seed 1], 2, 6) size=1
; check: $(=s_load_(dword|b32) s\d+, s\[\d+:\d+\], 0x0)
