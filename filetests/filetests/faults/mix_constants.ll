; test compile
; test run
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx1100

; Sources disagree on a mixed operation's inline constant that is marked f32, but not on one that is
; marked f16.
define float @implied_one(half %x, float %y) {
  %wide = fpext half %x to float
  %sum = fadd float %wide, %y
  ret float %sum
}
; compare: %implied_one
; check: v_fma_mix_f32 v0, v0, 1.0, v1 op_sel_hi:[1,1,0]

define float @written(half %x) {
  %wide = fpext half %x to float
  %sum = call float @llvm.fma.f32(float %wide, float -4.0, float 0.5)
  ret float %sum
}
; compare: %written
; check: v_fma_mix_f32 v0, v0, -4.0, 0.5 op_sel_hi:[1,1,1]

; The f16 forms of 1/(2 pi), and of a small integer's bits, have other values.
define float @no_half(half %x, half %y) {
  %a = fpext half %x to float
  %b = fpext half %y to float
  %turns = call float @llvm.fma.f32(float %a, float 0x3FC45F3060000000, float %b)
  %sum = call float @llvm.fma.f32(float %a, float %turns, float 0x36A0000000000000)
  ret float %sum
}
; compare: %no_half
; run: %no_half(0.0, 0.0) == 0x1.0p-149
; check: $(=v_fma_mix_f32 v\d+, v\d+, [sv]\d+, v\d+)
; check: $(=v_fma_mix_f32 v\d+, v\d+, v\d+, [sv]\d+)

; An addend of +0 would lose the sign of a zero product.
define float @product(half %x, float %y) {
  %wide = fpext half %x to float
  %product = fmul float %wide, %y
  ret float %product
}
; run: %product(0.0, -0x1.0) == -0.0
; check: v_fma_mix_f32
