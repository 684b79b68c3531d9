; test reference
;! target amdgcn-amd-amdhsa gfx900
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx1100

; The stored assembly is from `llc-22 -O2`, version 22.1.8.

define bfloat @unsigned_boolean(i1 %flag) {
  %value = uitofp i1 %flag to bfloat
  ret bfloat %value
}
; gfx900 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v0, 1, v0
;      v_cmp_eq_u32_e32 vcc, 1, v0
;      v_cndmask_b32_e64 v0, 0, 1.0, vcc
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
;      v_and_b32_e32 v0, 1, v0
;      v_cmp_eq_u32_e32 vcc, 1, v0
;      s_movk_i32 s0, 0x7fff
;      s_nop 0
;      v_cndmask_b32_e64 v0, 0, 1.0, vcc
;      v_bfe_u32 v1, v0, 16, 1
;      v_add3_u32 v1, v1, v0, s0
;      v_or_b32_e32 v2, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      s_nop 1
;      v_cndmask_b32_e32 v0, v1, v2, vcc
;      v_lshrrev_b32_e32 v0, 16, v0
;      s_setpc_b64 s[30:31]
; gfx1100 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v0, 1, v0
;      s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
;      v_cmp_eq_u32_e32 vcc_lo, 1, v0
;      v_cndmask_b32_e64 v0, 0, 1.0, vcc_lo
;      v_bfe_u32 v1, v0, 16, 1
;      v_or_b32_e32 v2, 0x400000, v0
;      v_cmp_u_f32_e32 vcc_lo, v0, v0
;      s_delay_alu instid0(VALU_DEP_3) | instskip(NEXT) | instid1(VALU_DEP_1)
;      v_add3_u32 v1, v1, v0, 0x7fff
;      v_cndmask_b32_e32 v0, v1, v2, vcc_lo
;      s_delay_alu instid0(VALU_DEP_1)
;      v_mov_b16_e32 v0.l, v0.h
;      s_setpc_b64 s[30:31]

define <2 x bfloat> @signed_booleans(<2 x i1> %flags) {
  %values = sitofp <2 x i1> %flags to <2 x bfloat>
  ret <2 x bfloat> %values
}
; gfx900 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v0, 1, v0
;      v_cmp_eq_u32_e32 vcc, 1, v0
;      v_cndmask_b32_e64 v0, 0, -1.0, vcc
;      v_bfe_u32 v2, v0, 16, 1
;      s_movk_i32 s4, 0x7fff
;      v_and_b32_e32 v1, 1, v1
;      v_add3_u32 v2, v2, v0, s4
;      v_or_b32_e32 v3, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      v_cndmask_b32_e32 v0, v2, v3, vcc
;      v_cmp_eq_u32_e32 vcc, 1, v1
;      v_cndmask_b32_e64 v1, 0, -1.0, vcc
;      v_bfe_u32 v2, v1, 16, 1
;      v_add3_u32 v2, v2, v1, s4
;      v_or_b32_e32 v3, 0x400000, v1
;      v_cmp_u_f32_e32 vcc, v1, v1
;      v_cndmask_b32_e32 v1, v2, v3, vcc
;      s_mov_b32 s4, 0x7060302
;      v_perm_b32 v0, v1, v0, s4
;      s_setpc_b64 s[30:31]
; gfx942 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v0, 1, v0
;      v_cmp_eq_u32_e32 vcc, 1, v0
;      s_movk_i32 s0, 0x7fff
;      v_and_b32_e32 v1, 1, v1
;      v_cndmask_b32_e64 v0, 0, -1.0, vcc
;      v_bfe_u32 v2, v0, 16, 1
;      v_add3_u32 v2, v2, v0, s0
;      v_or_b32_e32 v3, 0x400000, v0
;      v_cmp_u_f32_e32 vcc, v0, v0
;      s_nop 1
;      v_cndmask_b32_e32 v0, v2, v3, vcc
;      v_cmp_eq_u32_e32 vcc, 1, v1
;      s_nop 1
;      v_cndmask_b32_e64 v1, 0, -1.0, vcc
;      v_bfe_u32 v2, v1, 16, 1
;      v_add3_u32 v2, v2, v1, s0
;      v_or_b32_e32 v3, 0x400000, v1
;      v_cmp_u_f32_e32 vcc, v1, v1
;      s_mov_b32 s0, 0x7060302
;      s_nop 0
;      v_cndmask_b32_e32 v1, v2, v3, vcc
;      v_perm_b32 v0, v1, v0, s0
;      s_setpc_b64 s[30:31]
; gfx1100 llc:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b16 v0.l, 1, v0.l
;      v_and_b16 v0.h, 1, v1.l
;      s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(VALU_DEP_3)
;      v_cmp_eq_u16_e32 vcc_lo, 1, v0.l
;      v_cndmask_b32_e64 v1, 0, -1.0, vcc_lo
;      v_cmp_eq_u16_e32 vcc_lo, 1, v0.h
;      s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_3) | instid1(VALU_DEP_4)
;      v_bfe_u32 v2, v1, 16, 1
;      v_cndmask_b32_e64 v0, 0, -1.0, vcc_lo
;      v_or_b32_e32 v4, 0x400000, v1
;      v_cmp_u_f32_e32 vcc_lo, v1, v1
;      v_add3_u32 v2, v2, v1, 0x7fff
;      s_delay_alu instid0(VALU_DEP_4) | instskip(SKIP_1) | instid1(VALU_DEP_2)
;      v_bfe_u32 v3, v0, 16, 1
;      v_or_b32_e32 v5, 0x400000, v0
;      v_add3_u32 v3, v3, v0, 0x7fff
;      s_delay_alu instid0(VALU_DEP_4) | instskip(SKIP_1) | instid1(VALU_DEP_3)
;      v_cndmask_b32_e32 v1, v2, v4, vcc_lo
;      v_cmp_u_f32_e32 vcc_lo, v0, v0
;      v_cndmask_b32_e32 v0, v3, v5, vcc_lo
;      s_delay_alu instid0(VALU_DEP_3)
;      v_mov_b16_e32 v0.l, v1.h
;      s_setpc_b64 s[30:31]
