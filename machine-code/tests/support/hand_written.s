; Lines as people write them. Each is valid on at least one target.
v_add_f32 v0, v1, v2
V_ADD_F32 v0, v1, s2
v_add_f32 v0, -v1, |v2| clamp mul:2
v_add_f32 v0, -abs(v1), neg(v2) div:2
v_add_f32_e64 v0, 1.0, v2
v_mul_f32 v0, 0.1, v1
v_mul_f32 v0, -2.5e-3, v1
v_mul_f32 v0, -0.0, v1
v_mul_f32 v0, 0x3f800000, v1
v_mul_f32 v0, 0.15915494, v1
v_mul_f16 v0, 0.1, v1
v_mul_f16 v0, 0x3c00, v1
v_mul_f16 v200, v1, v2
v_mul_f16 v0.h, v1.l, v2.h
v_add_u16 v0, 0xff9c, v1
v_cvt_f16_f32 v0, v1
v_cvt_f32_f16 v0, v1
v_fma_f16 v0, v1, v2, v3 op_sel:[1,0,0,1]
v_pack_b32_f16 v0, v1, v2 op_sel:[1,0,0]
v_mul_f64 v[0:1], v[2:3], 4.0
v_mul_f64 v[0:1], v[2:3], 1.5
v_rcp_f64 v[0:1], 0x40080000
v_mov_b32 v0, 0xffffffff
v_mov_b32 v0, -17
v_mov_b32 v[3], (1 + 2) * 4 << 3 | 1
v_mov_b32 v[1+1], 0b101 + 017 - ~3
v_mov_b32 v0, lit(1)
v_add_u32 v0, v1, v2
v_add_co_u32_e32 v0, vcc, v1, v2
v_add_co_u32 v0, s[2:3], v1, v2
v_add_i32 v0, vcc, v1, v2
v_addc_co_u32 v0, vcc, v1, v2, vcc
v_add_co_ci_u32 v0, vcc_lo, v1, v2, vcc_lo
v_cmp_eq_u32 vcc, 0, v1
v_cmp_eq_u32 vcc_lo, v1, 0
v_cmp_ne_u32_e32 0, v1
v_cmp_lt_f32 s[4:5], v1, v2
v_cmpx_le_u32 exec, v1, v2
v_cmpx_le_u32 v1, v2
v_cndmask_b32 v0, v1, v2
v_cndmask_b32 v0, 0, 1, s[2:3]
v_mac_f32 v0, v1, v2
v_fmac_f32 v0, v1, v2
v_madak_f32 v0, v1, v2, 1.0
v_fmamk_f32 v0, v1, 3.0, v2
v_mad_u64_u32 v[0:1], null, v2, v3, 0
v_ffbh_u32 v0, v1
v_cvt_pkrtz_f16_f32 v0, v1, v2
v_readfirstlane_b32 s0, v1
v_readlane_b32 s0, v1, 63
v_writelane_b32 v0, s1, m0
v_swap_b32 v0, v1
v_perm_b32 v0, v1, v2, 0x07060302
v_permlanex16_b32 v0, v1, s2, s3 op_sel:[1,0]
v_pk_fma_f16 v0, v1, v2, v3 op_sel:[0,1,0] op_sel_hi:[1,0,1] neg_lo:[1,0,0] neg_hi:[0,0,1]
v_pk_add_f16 v0, v1, 1.0 op_sel_hi:[1,0]
v_pk_mul_f32 v[0:1], v[2:3], 2.0
v_fma_mix_f32 v0, -v1, |v2|, 0.5 op_sel_hi:[1,1,0]
v_dot2_f32_f16 v0, v1, v2, v3
v_dot4_i32_i8 v0, v1, v2, v3 clamp
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[2:3], 0
v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 1.0 cbsz:1 abid:1 blgp:2
v_mfma_f32_16x16x16bf16_1k a[0:3], v[0:1], v[2:3], a[0:3]
v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
v_accvgpr_read v0, a1
v_accvgpr_write_b32 acc1, v0
v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v1, 2.5, v2
v_mov_b32 v0, v1 quad_perm:[1, 0, 3, 2]
v_add_f32 v0, v1, v1 row_shr:1 bound_ctrl:0
v_add_f32_dpp v0, -v1, v1 row_ror:8 row_mask:0xa bank_mask:0x3 bound_ctrl:1
v_max_f32 v0, v1, v1 row_bcast:31 row_mask:0xc
v_mov_b32_dpp v0, v1 wave_shr:1
v_mov_b32 v0, v1 row_half_mirror
v_add_f32 v0, v1, v2 dpp8:[7,6,5,4,3,2,1,0] fi:1
v_cvt_f32_fp8 v0, v1 src0_sel:BYTE_1
v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]
v_fma_f32 v0, v1, v2, v3 row_xmask:1 fi:1
v_add_f32 v0, v1, v2 clamp row_share:3
v_mov_b32 v0, v1 src0_sel:BYTE_1
v_or_b32_sdwa v0, sext(v1), s2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:DWORD
v_cmp_eq_u32 vcc, v1, v2 src0_sel:WORD_1 src1_sel:WORD_0
s_mov_b64 s[4:5], -1
s_mov_b64 exec, 0xffff
s_mov_b32 m0, s1
s_mov_b32 s0, 1.0
s_mov_b32 s0, scc
s_mov_b64 s[0:1], src_shared_base
s_movk_i32 s0, 0xffff
s_cmpk_eq_u32 s0, 0x8000
s_andn2_b32 s0, s1, s2
s_ff1_i32_b32 s0, s1
s_nop 7
s_sleep 0x7f
s_setprio 3
s_barrier
s_waitcnt 0
s_waitcnt vmcnt(0) & lgkmcnt(0)
s_waitcnt lgkmcnt(15), expcnt(1)
s_waitcnt vmcnt(17) lgkmcnt(1 + 1)
s_waitcnt_vscnt null, 0
s_waitcnt_depctr depctr_va_vdst(0) depctr_vm_vsrc(3)
s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(SALU_CYCLE_1)
s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)
s_getreg_b32 s0, hwreg(HW_REG_HW_ID)
s_getreg_b32 s0, hwreg(HW_REG_HW_ID1, 10, 4)
s_getreg_b32 s0, hwreg(HW_REG_XCC_ID, 0, 4)
s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES, 0, 20)
s_setreg_b32 hwreg(1, 0, 2), s0
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 3
s_sendmsg sendmsg(MSG_INTERRUPT)
s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
s_sendmsg_rtn_b64 s[0:1], sendmsg(MSG_RTN_GET_REALTIME)
s_memrealtime s[0:1]
s_load_dword s0, s[2:3], 0x10
s_load_dwordx2 s[0:1], s[2:3], s4 glc
s_load_dword s0, s[2:3]
s_load_b32 s0, s[2:3], null
s_buffer_load_dword s0, s[4:7], s1 offset:16
global_load_dword v0, v[2:3], off offset:-4*4 glc slc
global_load_dwordx4 v[0:3], v4, s[0:1] sc0 sc1 nt
global_load_dword v0, v[2:3] off sc1
global_store_short v[2:3], v0, off
global_atomic_add v[2:3], v0, off
global_atomic_add v1, v[2:3], v0, off glc
global_load_lds_dword v[2:3], off offset:16
global_load_dword v2, s[0:1] lds
flat_load_dword v0, v[2:3] glc
flat_atomic_cmpswap_x2 v[0:1], v[2:3], v[4:7] sc0
scratch_store_dword off, v0, s1 offset:8
buffer_load_dword v0, off, s[4:7], 0
buffer_load_dword v1, s[4:7], s2 offen offset:4 lds
buffer_store_dwordx2 v[0:1], v[2:3], s[4:7], s1 idxen offen offset:16
buffer_atomic_add v0, v1, s[4:7], 0 offen glc
buffer_atomic_fmax v0, v1, s[4:7], 0 idxen
buffer_load_ubyte v0, v[2:3], s[4:7], 0 addr64
buffer_wbl2 sc0 sc1
buffer_gl0_inv
ds_read_b128 v[0:3], v4 offset:512
ds_write2_b32 v0, v1, v2 offset0:1 offset1:2
ds_append v0 offset:4
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 4)
ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE, 8)
ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)
ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM, 0, 3, 2, 1)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01pip")
