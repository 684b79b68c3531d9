; test run

; One f32 product with a reciprocal does not give every quotient of 23 or 24 bits.
define i32 @unsigned(i32 %x, i32 %y) {
  %a = and i32 %x, 16777215
  %b = and i32 %y, 16777215
  %quotient = udiv i32 %a, %b
  ret i32 %quotient
}
; run: %unsigned(0xbf2758, 0xbf2759) == 0
; run: %unsigned(0xfffffe, 3) == 0x555554
; compare: %unsigned

; The widest dividend for which that product is used.
define i32 @by_one_product(i32 %x, i32 %y) {
  %a = and i32 %x, 1048575
  %quotient = udiv i32 %a, %y
  ret i32 %quotient
}
; run: %by_one_product(0xffffe, 0xfffff) == 0
; run: %by_one_product(0xfffff, 0xfffff) == 1
; run: %by_one_product(0xffffe, 3) == 0x55554
; run: %by_one_product(0xfffff, 3) == 0x55555
; compare: %by_one_product
