; test interpret
; test run

; A struct with a bf16 in it goes through the stack.
define bfloat @field(bfloat %value, i32 %index) {
  %slot = alloca { i8, [4 x bfloat] }, addrspace(5)
  store { i8, [4 x bfloat] } { i8 1, [4 x bfloat] [bfloat 1.0, bfloat 2.0, bfloat 3.0, bfloat 4.0] }, ptr addrspace(5) %slot
  %place = getelementptr { i8, [4 x bfloat] }, ptr addrspace(5) %slot, i32 0, i32 1, i32 %index
  %element = load bfloat, ptr addrspace(5) %place
  %sum = fadd bfloat %element, %value
  ret bfloat %sum
}
; run: %field(0x3f80, 0) == 0x4000
; run: %field(0x3f80, 3) == 0x40a0

define i32 @odd_widths(i32 %a, i32 %index) {
  %narrow = trunc i32 %a to i13
  %square = mul i13 %narrow, %narrow
  %signed = sext i13 %square to i32
  %vector = insertelement <3 x i32> <i32 10, i32 20, i32 30>, i32 %signed, i32 1
  %picked = extractelement <3 x i32> %vector, i32 %index
  ret i32 %picked
}
; run: %odd_widths(70, 1) == -3292
; run: %odd_widths(70, 2) == 30

define i32 @cases(i32 %key) {
  switch i32 %key, label %other [ i32 1, label %small
                                  i32 1000, label %large
                                  i32 -5, label %small ]
small:
  br label %done
large:
  br label %done
other:
  br label %done
done:
  %result = phi i32 [ 7, %small ], [ 8, %large ], [ %key, %other ]
  ret i32 %result
}
; run: %cases(1) == 7
; run: %cases(-5) == 7
; run: %cases(1000) == 8
; run: %cases(2) == 2
