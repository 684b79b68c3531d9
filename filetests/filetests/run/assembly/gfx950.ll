; test run
;! target amdgcn-amd-amdhsa gfx950

; A second swap undoes the first.
define i32 @swaps(i32 %a, i32 %b) {
  %pair = call { i32, i32 } asm "v_permlane32_swap_b32 $0, $1\0Av_permlane32_swap_b32 $0, $1", "=v,=v,0,1"(i32 %a, i32 %b)
  %first = extractvalue { i32, i32 } %pair, 0
  %second = extractvalue { i32, i32 } %pair, 1
  %difference = sub i32 %first, %second
  ret i32 %difference
}
; run: %swaps(9, 2) == 7
