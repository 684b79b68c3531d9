; test compile
; test run
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx1100

; Sources disagree on whether `v_fma_mixlo_f16` rounds to f32 before it rounds to f16.
define half @sum(float %x, float %y) {
  %sum = fadd float %x, %y
  %narrow = fptrunc float %sum to half
  ret half %narrow
}
; run: %sum(0x1.002p0, 0x1.0p-30) == 0x1.0
; not: $(=v_fma_mix(lo|hi))

define half @one_flag(float %x, float %y, float %z) {
  %sum = call contract float @llvm.fma.f32(float %x, float %y, float %z)
  %narrow = fptrunc float %sum to half
  ret half %narrow
}
; not: $(=v_fma_mix(lo|hi))

define half @quotient(half %x, half %y) {
  %quotient = fdiv half %x, %y
  ret half %quotient
}
; compare: %quotient
; not: $(=v_fma_mix(lo|hi))

define half @root(half %x) {
  %root = call half @llvm.sqrt.f16(half %x)
  ret half %root
}
; compare: %root
; not: $(=v_fma_mix(lo|hi))

define half @either_allowed(float %x, float %y, float %z) {
  %sum = call contract float @llvm.fma.f32(float %x, float %y, float %z)
  %narrow = fptrunc contract float %sum to half
  ret half %narrow
}
; run: %either_allowed(0x1.8, 0x2.0, 0x1.0) == 0x4.0
; check: $(=v_fma_mix(lo|hi))

; Both ways give a sum of halves the same bits.
define half @of_halves(half %x, half %y) {
  %a = fpext half %x to float
  %b = fpext half %y to float
  %sum = fadd float %a, %b
  %narrow = fptrunc float %sum to half
  ret half %narrow
}
; compare: %of_halves
; not: $(=v_cvt_f16_f32)
