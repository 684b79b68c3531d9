; test compile
;! target amdgcn-amd-amdhsa gfx950

; The scales of B are a fifth source, which inline assembly renames like the others.
define float @scales(i32 %unused, i32 %a, i32 %b) {
  %sums = call <4 x float> asm "v_mfma_scale_f32_16x16x128_f8f6f4 $0, $1, $1, 0, $2, $3 op_sel_hi:[0,0,0] cbsz:4 blgp:4", "=&v,v,v,v"(<4 x i32> splat (i32 572662306), i32 %a, i32 %b)
  %sum = extractelement <4 x float> %sums, i32 0
  ret float %sum
}
; check: v_mfma_scale_f32_16x16x128_f8f6f4
; sameln: 0, v1, v2
