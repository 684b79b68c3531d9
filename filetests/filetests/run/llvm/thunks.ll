; test run

; A function that only passes its parameters on takes the body of a callee that nothing else names.

@table = internal addrspace(1) global ptr @in_table

define internal i32 @alone(i32 %a, i32 %b) {
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @takes(i32 %a, i32 %b) {
  %r = call i32 @alone(i32 %a, i32 %b)
  ret i32 %r
}
; run: %takes(7, 2) == 5

define internal i32 @crossed(i32 %a, i32 %b) {
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @swaps(i32 %a, i32 %b) {
  %r = call i32 @crossed(i32 %b, i32 %a)
  ret i32 %r
}
; run: %swaps(2, 7) == 5

define internal i32 @in_table(i32 %a) {
  %r = mul i32 %a, 3
  ret i32 %r
}

define i32 @copies(i32 %a) {
  %r = call i32 @in_table(i32 %a)
  ret i32 %r
}
; run: %copies(5) == 15

define i32 @through_table(i32 %a) {
  %f = load volatile ptr, ptr addrspace(1) @table
  %r = call i32 %f(i32 %a)
  ret i32 %r
}
; run: %through_table(5) == 15
