; test compile
; test run
;! target amdgcn-amd-amdhsa gfx942

; gfx942 misreads the amount of a 64-bit shift in v7, v15 and so on, unless the next VGPR is
; allocated. The arguments put it in v7, and the checker looks for that.
define i64 @beside_the_value(i32 %a, i32 %b, i64 %x, i64 %c, i32 %d, i32 %n) {
  %amount = zext i32 %n to i64
  %shifted = lshr i64 %x, %amount
  ret i64 %shifted
}
; run: %beside_the_value(0, 0, 0x123400000000, 0, 0, 36) == 0x123
; check: v_mov_b32_e32 v0, v7
; nextln: v_lshrrev_b64 v[0:1], v0, v[2:3]

define i64 @in_place(i64 %x, i64 %a, i64 %b, i32 %c, i32 %n) {
  %amount = zext i32 %n to i64
  %shifted = shl i64 %x, %amount
  ret i64 %shifted
}
; run: %in_place(0x123, 0, 0, 0, 36) == 0x123000000000
; check: v_swap_b32
; check: v_lshlrev_b64 v[0:1], v3, v[0:1]
; check: v_swap_b32

define { i64, i64, i64, i64 } @by_its_own_high_half(i64 %a, i64 %b, i64 %c, i64 %x) {
  %amount = lshr i64 %x, 32
  %shifted = ashr i64 %x, %amount
  %r0 = insertvalue { i64, i64, i64, i64 } poison, i64 %a, 0
  %r1 = insertvalue { i64, i64, i64, i64 } %r0, i64 %b, 1
  %r2 = insertvalue { i64, i64, i64, i64 } %r1, i64 %c, 2
  %r3 = insertvalue { i64, i64, i64, i64 } %r2, i64 %shifted, 3
  ret { i64, i64, i64, i64 } %r3
}
; run: %by_its_own_high_half(1, 2, 3, 0x412345678) == [1, 2, 3, 0x41234567]
; check: v_ashrrev_i64 v[0:1], v1, v[0:1]

define i64 @not_the_last(i64 %x, i64 %a, i64 %b, i32 %c, i32 %n, i64 %y) {
  %amount = zext i32 %n to i64
  %shifted = shl i64 %x, %amount
  %result = xor i64 %shifted, %y
  ret i64 %result
}
; check: $(=v_lshlrev_b64 v\[\d+:\d+\], v7,)
