; test run

; A frozen value is one value, wherever the poison came from. Each function takes its sign twice:
; where the optimiser sees how it was made, and in a call.
define i32 @sign(i32 %x) noinline {
  %sign = lshr i32 %x, 31
  ret i32 %sign
}

define internal i32 @signs_differ(i32 %x) {
  %frozen = freeze i32 %x
  %here = lshr i32 %frozen, 31
  %there = call i32 @sign(i32 %frozen)
  %differ = xor i32 %here, %there
  ret i32 %differ
}

define i32 @through_a_parameter(i32 %x) {
  %low = and i32 %x, 2147483647
  %poison = add nsw i32 %low, 1
  %differ = call i32 @signs_differ(i32 %poison)
  ret i32 %differ
}
; run: %through_a_parameter(0x7fffffff) == 0

define i32 @through_memory(i32 %x) {
  %slot = alloca i32, addrspace(5)
  %low = and i32 %x, 2147483647
  %poison = add nsw i32 %low, 1
  store i32 %poison, ptr addrspace(5) %slot
  %loaded = load i32, ptr addrspace(5) %slot
  %frozen = freeze i32 %loaded
  %here = lshr i32 %frozen, 31
  %there = call i32 @sign(i32 %frozen)
  %differ = xor i32 %here, %there
  ret i32 %differ
}
; run: %through_memory(0x7fffffff) == 0

define i32 @never_written(i32 %x) {
  %slot = alloca <3 x i16>, addrspace(5)
  %loaded = load <3 x i16>, ptr addrspace(5) %slot
  %frozen = freeze <3 x i16> %loaded
  %pair = shufflevector <3 x i16> %frozen, <3 x i16> poison, <2 x i32> <i32 2, i32 1>
  %word = bitcast <2 x i16> %pair to i32
  %odd = trunc i32 %x to i1
  %chosen = select i1 %odd, i32 %word, i32 -1
  %here = lshr i32 %chosen, 31
  %there = call i32 @sign(i32 %word)
  %differ = xor i32 %here, %there
  ret i32 %differ
}
; run: %never_written(1) == 0
