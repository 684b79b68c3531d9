; test interpret
; test run

; Each kernel reaches two of three arrays, and no two agree on where those are. All three would not
; fit in 64 KiB.

@a = internal addrspace(3) global [7000 x i32] poison
@b = internal addrspace(3) global [7001 x i32] poison
@c = internal addrspace(3) global [7002 x i32] poison
@rest = external addrspace(3) global [0 x i32]

define internal i32 @exchange(ptr addrspace(3) %array, i32 %at, i32 %new) {
  %place = getelementptr i32, ptr addrspace(3) %array, i32 %at
  %old = load volatile i32, ptr addrspace(3) %place
  store volatile i32 %new, ptr addrspace(3) %place
  ret i32 %old
}

define internal i32 @in_a(i32 %at, i32 %new) noinline {
  %old = call i32 @exchange(ptr addrspace(3) @a, i32 %at, i32 %new)
  ret i32 %old
}

define internal i32 @in_b(i32 %at, i32 %new) noinline {
  %old = call i32 @exchange(ptr addrspace(3) @b, i32 %at, i32 %new)
  ret i32 %old
}

define internal i32 @in_c(i32 %at, i32 %new) noinline {
  %old = call i32 @exchange(ptr addrspace(3) @c, i32 %at, i32 %new)
  %also = call i32 @exchange(ptr addrspace(3) @rest, i32 0, i32 99)
  ret i32 %old
}

define amdgpu_kernel void @a_and_b(ptr addrspace(1) %out) {
  call i32 @in_a(i32 0, i32 1)
  call i32 @in_b(i32 0, i32 2)
  %x = load volatile i32, ptr addrspace(3) @a
  %y = load volatile i32, ptr addrspace(3) @b
  %pair = insertelement <2 x i32> poison, i32 %x, i32 0
  %both = insertelement <2 x i32> %pair, i32 %y, i32 1
  store <2 x i32> %both, ptr addrspace(1) %out
  ret void
}
; dispatch: %a_and_b([8 zeros]) size=1

define amdgpu_kernel void @b_and_c(ptr addrspace(1) %out) {
  call i32 @in_b(i32 0, i32 3)
  call i32 @in_c(i32 0, i32 4)
  %x = load volatile i32, ptr addrspace(3) @b
  %y = load volatile i32, ptr addrspace(3) @rest
  %pair = insertelement <2 x i32> poison, i32 %x, i32 0
  %both = insertelement <2 x i32> %pair, i32 %y, i32 1
  store <2 x i32> %both, ptr addrspace(1) %out
  ret void
}
; dispatch: %b_and_c([8 zeros]) size=1 lds=4

define amdgpu_kernel void @a_and_c(ptr addrspace(1) %out) {
  call i32 @in_a(i32 0, i32 5)
  call i32 @in_c(i32 0, i32 6)
  %x = load volatile i32, ptr addrspace(3) @c
  %y = load volatile i32, ptr addrspace(3) @rest
  %pair = insertelement <2 x i32> poison, i32 %x, i32 0
  %both = insertelement <2 x i32> %pair, i32 %y, i32 1
  store <2 x i32> %both, ptr addrspace(1) %out
  ret void
}
; dispatch: %a_and_c([8 zeros]) size=1 lds=4
