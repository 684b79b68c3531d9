; test interpret
; test run
; test legalize

; tinygrad's rounding keeps a NaN by setting its last bit. The shorter code gives the same bits.
define i16 @sticky(i32 %x) {
  %top = lshr i32 %x, 16
  %odd = and i32 %top, 1
  %nudged = add i32 %x, %odd
  %rounded = add i32 %nudged, 32767
  %negated = mul i32 %x, -1
  %exponent = and i32 %negated, 2139095040
  %is_number = icmp ne i32 %exponent, 0
  %low = and i32 %x, 65535
  %has_low = icmp ne i32 %low, 0
  %marked = or i32 %x, 65536
  %nan = select i1 %has_low, i32 %marked, i32 %x
  %word = select i1 %is_number, i32 %rounded, i32 %nan
  %high = lshr i32 %word, 16
  %result = trunc i32 %high to i16
  ret i16 %result
}
; check: select
; not: select
; run: %sticky(0x3f808000) == 0x3f80
; run: %sticky(0x3f818000) == 0x3f82
; run: %sticky(0x80000000) == 0x8000
; run: %sticky(0x7f7fffff) == 0x7f80
; run: %sticky(0x7f800001) == 0x7f81
; run: %sticky(0x7fc00000) == 0x7fc0
; run: %sticky(0xffffffff) == 0xffff
