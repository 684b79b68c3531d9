; test reference
;! target amdgcn-amd-amdhsa gfx900
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx1100

; The stored assembly is from `llc-22 -O2`, version 22.1.8.

define <2 x bfloat> @product_of_pairs(<2 x bfloat> %a, <2 x bfloat> %b) {
  %product = fmul <2 x bfloat> %a, %b
  ret <2 x bfloat> %product
}
; gfx900 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_lshlrev_b32_e32 v2, 16, v1
;      v_lshlrev_b32_e32 v3, 16, v0
;      v_mul_f32_e32 v2, v3, v2
;      v_and_b32_e32 v1, 0xffff0000, v1
;      v_and_b32_e32 v0, 0xffff0000, v0
;      v_bfe_u32 v3, v2, 16, 1
;      s_movk_i32 s4, 0x7fff
;      v_mul_f32_e32 v0, v0, v1
;      v_add3_u32 v3, v3, v2, s4
;      v_or_b32_e32 v4, 0x400000, v2
;      v_cmp_u_f32_e32 vcc, v2, v2
;      v_bfe_u32 v1, v0, 16, 1
;      v_cndmask_b32_e32 v2, v3, v4, vcc
;      v_add3_u32 v1, v1, v0, s4
;      v_or_b32_e32 v3, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      v_cndmask_b32_e32 v0, v1, v3, vcc
;      s_mov_b32 s4, 0x7060302
;      v_perm_b32 v0, v0, v2, s4
;      s_setpc_b64 s[30:31]
; gfx942 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_lshlrev_b32_e32 v2, 16, v1
;      v_lshlrev_b32_e32 v3, 16, v0
;      v_mul_f32_e32 v2, v3, v2
;      v_and_b32_e32 v1, 0xffff0000, v1
;      v_and_b32_e32 v0, 0xffff0000, v0
;      v_bfe_u32 v3, v2, 16, 1
;      s_movk_i32 s0, 0x7fff
;      v_mul_f32_e32 v0, v0, v1
;      v_add3_u32 v3, v3, v2, s0
;      v_or_b32_e32 v4, 0x400000, v2
;      v_cmp_u_f32_e32 vcc, v2, v2
;      v_bfe_u32 v1, v0, 16, 1
;      v_add3_u32 v1, v1, v0, s0
;      v_cndmask_b32_e32 v2, v3, v4, vcc
;      v_or_b32_e32 v3, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      s_mov_b32 s0, 0x7060302
;      s_nop 0
;      v_cndmask_b32_e32 v0, v1, v3, vcc
;      v_perm_b32 v0, v0, v2, s0
;      s_setpc_b64 s[30:31]
; gfx1100 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_lshlrev_b32_e32 v2, 16, v1
;      v_and_b32_e32 v1, 0xffff0000, v1
;      v_lshlrev_b32_e32 v3, 16, v0
;      v_and_b32_e32 v0, 0xffff0000, v0
;      s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_3)
;      v_mul_f32_e32 v0, v0, v1
;      v_mul_f32_e32 v2, v3, v2
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
;      v_bfe_u32 v3, v0, 16, 1
;      v_bfe_u32 v1, v2, 16, 1
;      v_or_b32_e32 v4, 0x400000, v2
;      v_cmp_u_f32_e32 vcc_lo, v2, v2
;      v_or_b32_e32 v5, 0x400000, v0
;      v_add3_u32 v3, v3, v0, 0x7fff
;      v_add3_u32 v1, v1, v2, 0x7fff
;      s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_4)
;      v_cndmask_b32_e32 v1, v1, v4, vcc_lo
;      v_cmp_u_f32_e32 vcc_lo, v0, v0
;      v_cndmask_b32_e32 v0, v3, v5, vcc_lo
;      s_delay_alu instid0(VALU_DEP_3)
;      v_mov_b16_e32 v0.l, v1.h
;      s_setpc_b64 s[30:31]

define bfloat @narrow(float %x) {
  %rounded = fptrunc float %x to bfloat
  ret bfloat %rounded
}
; gfx900 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_bfe_u32 v1, v0, 16, 1
;      s_movk_i32 s4, 0x7fff
;      v_add3_u32 v1, v1, v0, s4
;      v_or_b32_e32 v2, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      v_cndmask_b32_e32 v0, v1, v2, vcc
;      v_lshrrev_b32_e32 v0, 16, v0
;      s_setpc_b64 s[30:31]
; gfx942 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_bfe_u32 v1, v0, 16, 1
;      s_movk_i32 s0, 0x7fff
;      v_add3_u32 v1, v1, v0, s0
;      v_or_b32_e32 v2, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      s_nop 1
;      v_cndmask_b32_e32 v0, v1, v2, vcc
;      v_lshrrev_b32_e32 v0, 16, v0
;      s_setpc_b64 s[30:31]
; gfx1100 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_bfe_u32 v1, v0, 16, 1
;      v_or_b32_e32 v2, 0x400000, v0
;      v_cmp_u_f32_e32 vcc_lo, v0, v0
;      s_delay_alu instid0(VALU_DEP_3) | instskip(NEXT) | instid1(VALU_DEP_1)
;      v_add3_u32 v1, v1, v0, 0x7fff
;      v_cndmask_b32_e32 v0, v1, v2, vcc_lo
;      s_delay_alu instid0(VALU_DEP_1)
;      v_mov_b16_e32 v0.l, v0.h
;      s_setpc_b64 s[30:31]

define <4 x bfloat> @interleave(<2 x bfloat> %a, <2 x bfloat> %b) {
  %mixed = shufflevector <2 x bfloat> %a, <2 x bfloat> %b, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x bfloat> %mixed
}
; gfx900 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_mov_b32 s4, 0x7060302
;      v_perm_b32 v2, v1, v0, s4
;      s_mov_b32 s4, 0x5040100
;      v_perm_b32 v0, v1, v0, s4
;      v_mov_b32_e32 v1, v2
;      s_setpc_b64 s[30:31]
; gfx942 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_mov_b32 s0, 0x7060302
;      v_perm_b32 v2, v1, v0, s0
;      s_mov_b32 s0, 0x5040100
;      v_perm_b32 v0, v1, v0, s0
;      v_mov_b32_e32 v1, v2
;      s_setpc_b64 s[30:31]
; gfx1100 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_mov_b16_e32 v2.l, v0.h
;      v_mov_b16_e32 v2.h, v1.h
;      v_mov_b16_e32 v0.h, v1.l
;      s_delay_alu instid0(VALU_DEP_2)
;      v_mov_b32_e32 v1, v2
;      s_setpc_b64 s[30:31]
