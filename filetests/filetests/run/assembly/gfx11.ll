; test run
; test run no-optimize no-hints
;! target amdgcn-amd-amdhsa gfx1100

define float @accumulates(<2 x half> %a, float %sum) {
  %r = call float asm "v_dot2_f32_f16 $0, $1, $1, $0", "=v,v,0"(<2 x half> %a, float %sum)
  %again = call float asm "v_fmac_f32 $0, $1, $1", "=v,v,0"(float %sum, float %r)
  ret float %again
}
; run: %accumulates([0x1.0p1 0x1.8p1], 0x1.0p1) == 0x1.3p4

define i32 @writes_a_high_half(half %a, i32 %old) {
  %r = call i32 asm "v_add_f16 $0.h, $1, $1", "=v,v,0"(half %a, i32 %old)
  ret i32 %r
}
; run: %writes_a_high_half(0x1.0p0, 0x11112222) == 0x40002222

; Both halves read before either writes.
define i32 @exchanges(i32 %a, i32 %b) {
  %pair = call { i32, i32 } asm "v_dual_mov_b32 $0, $1 :: v_dual_mov_b32 $1, $0", "=v,=v,0,1"(i32 %a, i32 %b)
  %first = extractvalue { i32, i32 } %pair, 0
  %second = extractvalue { i32, i32 } %pair, 1
  %r = sub i32 %first, %second
  ret i32 %r
}
; run: %exchanges(3, 10) == 7
