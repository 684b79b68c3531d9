; test compile
; test run
;! target amdgcn-amd-amdhsa gfx900

; `v_mad_mix` flushes f16 denormals in every mode, so it needs a function that flushes them too.
define float @keeps_operand(half %x, half %y, float %z) #0 {
  %a = fpext half %x to float
  %b = fpext half %y to float
  %product = fmul contract float %a, %b
  %sum = fadd contract float %product, %z
  ret float %sum
}
; run: %keeps_operand(0x1.0p-24, 0x1.0p10, 0.0) == 0x1.0p-14
; not: $(=v_mad_mix)

define half @keeps_result(float %x, float %y) #0 {
  %product = fmul contract float %x, %y
  %narrow = fptrunc contract float %product to half
  ret half %narrow
}
; run: %keeps_result(0x1.0p-12, 0x1.0p-12) == 0x1.0p-24
; not: $(=v_mad_mix)

define float @flushes_both(half %x, float %y) #1 {
  %wide = fpext half %x to float
  %sum = fadd float %wide, %y
  ret float %sum
}
; compare: %flushes_both
; check: v_mad_mix_f32

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { "denormal-fp-math"="preserve-sign,preserve-sign" }
