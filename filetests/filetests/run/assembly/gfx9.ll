; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx900
;! target amdgcn-amd-amdhsa gfx942

; Registers that the text names are renamed, so they clobber nothing.
define i32 @names_registers(i32 %a, i32 %b) {
  %greater = call i32 asm "v_cmp_lt_u32 vcc, $1, $2\0Av_cndmask_b32 v0, $1, $2, vcc\0Av_not_b32 $0, v0", "=v,v,v,~{vcc},~{v0}"(i32 %a, i32 %b)
  %sum = add i32 %greater, %a
  ret i32 %sum
}
; run: %names_registers(3, 9) == -7
; run: %names_registers(9, 3) == -1

define i64 @carry_chain(i32 %a, i32 %b) {
  %pair = call { i32, i32 } asm "v_add_co_u32 $0, vcc, $2, $3\0Av_addc_co_u32 $1, vcc, 0, 0, vcc", "=&v,=v,v,v,~{vcc}"(i32 %a, i32 %b)
  %low = extractvalue { i32, i32 } %pair, 0
  %high = extractvalue { i32, i32 } %pair, 1
  %v0 = insertelement <2 x i32> poison, i32 %low, i32 0
  %v1 = insertelement <2 x i32> %v0, i32 %high, i32 1
  %sum = bitcast <2 x i32> %v1 to i64
  ret i64 %sum
}
; run: %carry_chain(-1, 5) == 0x1_0000_0004
; run: %carry_chain(1, 5) == 6

define i32 @keeps_the_other_half(i32 %old, i32 %x) {
  %new = call i32 asm "v_mov_b32_sdwa $0, $1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0", "=v,v,0"(i32 %x, i32 %old)
  %both = xor i32 %new, %old
  ret i32 %both
}
; run: %keeps_the_other_half(0x11112222, 0x3344) == 0x11550000

define i32 @fixed_registers(i32 %a) {
  %r = call i32 asm "v_mul_lo_u32 v9, v5, s20", "={v9},{v5},{s20}"(i32 %a, i32 1000)
  ret i32 %r
}
; run: %fixed_registers(7) == 7000

; The source is written just before, which DPP needs wait states after.
define i32 @identity_by_dpp(i32 %a) {
  %twice = shl i32 %a, 1
  %r = call i32 asm "v_add_u32_dpp $0, $1, $1 quad_perm:[0,1,2,3] row_mask:0xf bank_mask:0xf bound_ctrl:0", "=v,v"(i32 %twice)
  ret i32 %r
}
; run: %identity_by_dpp(5) == 20

define i32 @traps(i32 %a) {
entry:
  %bad = icmp eq i32 %a, 0
  br i1 %bad, label %abort, label %fine
abort:
  call void asm sideeffect "s_trap 2", ""()
  br label %fine
fine:
  ret i32 %a
}
; run: %traps(3) == 3
; run: %traps(0) == trap
