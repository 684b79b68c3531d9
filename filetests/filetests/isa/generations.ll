; test compile precise-output
; test run
;! target amdgcn-amd-amdhsa gfx906
;! target amdgcn-amd-amdhsa gfx90a
;! target amdgcn-amd-amdhsa gfx950
;! target amdgcn-amd-amdhsa gfx1030
;! target amdgcn-amd-amdhsa gfx1201
;! target amdgcn-amd-amdhsa gfx1100:wavefrontsize64+

define <2 x bfloat> @round_a_pair(<2 x float> %x) {
  %rounded = fptrunc <2 x float> %x to <2 x bfloat>
  ret <2 x bfloat> %rounded
}
; gfx906 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v2, 0x10000, v0
;      s_movk_i32 s4, 0x7fff
;      v_sad_u16 v2, v2, s4, v0
;      v_div_fixup_f32 v0, v2, 1.0, v0
;      v_and_b32_e32 v2, 0x10000, v1
;      v_sad_u16 v2, v2, s4, v1
;      v_div_fixup_f32 v1, v2, 1.0, v1
;      s_mov_b32 s5, 0x7060302
;      v_perm_b32 v0, v1, v0, s5
;      s_setpc_b64 s[30:31]
; gfx90a output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v2, 0x10000, v0
;      s_movk_i32 s4, 0x7fff
;      v_sad_u16 v2, v2, s4, v0
;      v_div_fixup_f32 v0, v2, 1.0, v0
;      v_and_b32_e32 v2, 0x10000, v1
;      v_sad_u16 v2, v2, s4, v1
;      v_div_fixup_f32 v1, v2, 1.0, v1
;      s_mov_b32 s5, 0x7060302
;      v_perm_b32 v0, v1, v0, s5
;      s_setpc_b64 s[30:31]
; gfx950 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cvt_pk_bf16_f32 v0, v0, v1
;      s_setpc_b64 s[30:31]
; gfx1030 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v2, 0x10000, v0
;      v_and_b32_e32 v3, 0x10000, v1
;      v_sad_u16 v2, v2, 0x7fff, v0
;      v_sad_u16 v3, v3, 0x7fff, v1
;      v_div_fixup_f32 v0, v2, 1.0, v0
;      v_div_fixup_f32 v1, v3, 1.0, v1
;      v_perm_b32 v0, v1, v0, 0x7060302
;      s_setpc_b64 s[30:31]
; gfx1201 output:
;      s_wait_loadcnt_dscnt 0
;      s_wait_expcnt 0
;      s_wait_samplecnt 0
;      s_wait_bvhcnt 0
;      s_wait_kmcnt 0
;      v_and_b32_e32 v2, 0x10000, v0
;      v_and_b32_e32 v3, 0x10000, v1
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
;      v_sad_u16 v2, v2, 0x7fff, v0
;      v_sad_u16 v3, v3, 0x7fff, v1
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
;      v_div_fixup_f32 v2, v2, 1.0, v0
;      v_div_fixup_f32 v0, v3, 1.0, v1
;      s_delay_alu instid0(VALU_DEP_2)
;      v_mov_b16_e32 v0.l, v2.h
;      s_setpc_b64 s[30:31]
; gfx1100:wavefrontsize64+ output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_and_b32_e32 v2, 0x10000, v0
;      v_and_b32_e32 v3, 0x10000, v1
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
;      v_sad_u16 v2, v2, 0x7fff, v0
;      v_sad_u16 v3, v3, 0x7fff, v1
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
;      v_div_fixup_f32 v2, v2, 1.0, v0
;      v_div_fixup_f32 v0, v3, 1.0, v1
;      s_delay_alu instid0(VALU_DEP_2)
;      v_mov_b16_e32 v0.l, v2.h
;      s_waitcnt_depctr 0xfff
;      s_setpc_b64 s[30:31]

define float @minimum(float %a, float %b) {
  %least = call float @llvm.minimum.f32(float %a, float %b)
  ret float %least
}
; run: %minimum(0x1.0p0, -0x1.0p1) == -0x1.0p1
; gfx906 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_min_f32_e32 v2, v0, v1
;      v_cmp_o_f32_e32 vcc, v0, v1
;      v_mov_b32_e32 v0, 0x7fc00000
;      v_cndmask_b32_e32 v0, v0, v2, vcc
;      s_setpc_b64 s[30:31]
; gfx90a output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_min_f32_e32 v2, v0, v1
;      v_cmp_o_f32_e32 vcc, v0, v1
;      v_mov_b32_e32 v0, 0x7fc00000
;      v_cndmask_b32_e32 v0, v0, v2, vcc
;      s_setpc_b64 s[30:31]
; gfx950 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_minimum3_f32 v0, v0, v1, v1
;      s_setpc_b64 s[30:31]
; gfx1030 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_min_f32_e32 v2, v0, v1
;      v_cmp_o_f32_e32 vcc_lo, v0, v1
;      v_cndmask_b32_e32 v0, 0x7fc00000, v2, vcc_lo
;      s_setpc_b64 s[30:31]
; gfx1201 output:
;      s_wait_loadcnt_dscnt 0
;      s_wait_expcnt 0
;      s_wait_samplecnt 0
;      s_wait_bvhcnt 0
;      s_wait_kmcnt 0
;      v_minimum_f32 v0, v0, v1
;      s_setpc_b64 s[30:31]
; gfx1100:wavefrontsize64+ output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_min_f32_e32 v2, v0, v1
;      v_cmp_o_f32_e32 vcc, v0, v1
;      s_waitcnt_depctr 0xfffd
;      s_delay_alu instid0(VALU_DEP_2)
;      v_cndmask_b32_e32 v0, 0x7fc00000, v2, vcc
;      s_waitcnt_depctr 0xfff
;      s_setpc_b64 s[30:31]

define i32 @select_twice(i32 %a, i32 %b, i32 %c) {
  %less = icmp ult i32 %a, 7
  %first = select i1 %less, i32 %b, i32 %c
  %equal = icmp eq i32 %first, %a
  %second = select i1 %equal, i32 %c, i32 %first
  ret i32 %second
}
; run: %select_twice(1, 1, 5) == 5
; gfx906 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_gt_u32_e32 vcc, 7, v0
;      v_cndmask_b32_e32 v1, v2, v1, vcc
;      v_cmp_eq_u32_e32 vcc, v1, v0
;      v_cndmask_b32_e32 v0, v1, v2, vcc
;      s_setpc_b64 s[30:31]
; gfx90a output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_gt_u32_e32 vcc, 7, v0
;      v_cndmask_b32_e32 v1, v2, v1, vcc
;      v_cmp_eq_u32_e32 vcc, v1, v0
;      v_cndmask_b32_e32 v0, v1, v2, vcc
;      s_setpc_b64 s[30:31]
; gfx950 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_lt_u32_e64 s[0:1], v0, 7
;      s_nop 1
;      v_cndmask_b32_e64 v1, v2, v1, s[0:1]
;      v_cmp_eq_u32_e64 s[2:3], v1, v0
;      s_nop 1
;      v_cndmask_b32_e64 v0, v1, v2, s[2:3]
;      s_setpc_b64 s[30:31]
; gfx1030 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_gt_u32_e32 vcc_lo, 7, v0
;      v_cndmask_b32_e32 v1, v2, v1, vcc_lo
;      v_cmp_eq_u32_e32 vcc_lo, v1, v0
;      v_cndmask_b32_e32 v0, v1, v2, vcc_lo
;      s_setpc_b64 s[30:31]
; gfx1201 output:
;      s_wait_loadcnt_dscnt 0
;      s_wait_expcnt 0
;      s_wait_samplecnt 0
;      s_wait_bvhcnt 0
;      s_wait_kmcnt 0
;      v_cmp_gt_u32_e32 vcc_lo, 7, v0
;      s_wait_alu 0xfffd
;      v_cndmask_b32_e32 v1, v2, v1, vcc_lo
;      s_delay_alu instid0(VALU_DEP_1)
;      v_cmp_eq_u32_e32 vcc_lo, v1, v0
;      s_wait_alu 0xfffd
;      v_cndmask_b32_e32 v0, v1, v2, vcc_lo
;      s_setpc_b64 s[30:31]
; gfx1100:wavefrontsize64+ output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_gt_u32_e32 vcc, 7, v0
;      s_waitcnt_depctr 0xfffd
;      v_cndmask_b32_e32 v1, v2, v1, vcc
;      s_delay_alu instid0(VALU_DEP_1)
;      v_cmp_eq_u32_e32 vcc, v1, v0
;      s_waitcnt_depctr 0xfffd
;      v_cndmask_b32_e32 v0, v1, v2, vcc
;      s_waitcnt_depctr 0xfff
;      s_setpc_b64 s[30:31]

define amdgpu_kernel void @uniform_floats(ptr addrspace(1) %out, float %scale) {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %uniform = uitofp i32 %group to float
  %scaled = fmul float %uniform, %scale
  %own = uitofp i32 %id to float
  %sum = fadd float %own, %scaled
  store float %sum, ptr addrspace(1) %out
  ret void
}
; gfx906 output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_cvt_f32_u32_e32 v1, s2
;      v_cvt_f32_u32_e32 v0, v0
;      s_waitcnt lgkmcnt(0)
;      v_mul_f32_e32 v1, s6, v1
;      v_add_f32_e32 v0, v0, v1
;      v_mov_b32_e32 v1, 0
;      global_store_dword v1, v0, s[4:5]
;      s_endpgm
; gfx90a output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_cvt_f32_u32_e32 v1, s2
;      v_cvt_f32_u32_e32 v0, v0
;      s_waitcnt lgkmcnt(0)
;      v_mul_f32_e32 v1, s6, v1
;      v_add_f32_e32 v0, v0, v1
;      v_mov_b32_e32 v1, 0
;      global_store_dword v1, v0, s[4:5]
;      s_endpgm
; gfx950 output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_cvt_f32_u32_e32 v1, s2
;      v_cvt_f32_u32_e32 v0, v0
;      s_waitcnt lgkmcnt(0)
;      v_mul_f32_e32 v1, s6, v1
;      v_add_f32_e32 v0, v0, v1
;      v_mov_b32_e32 v1, 0
;      global_store_dword v1, v0, s[4:5]
;      s_endpgm
; gfx1030 output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_cvt_f32_u32_e32 v1, s2
;      v_cvt_f32_u32_e32 v0, v0
;      s_waitcnt lgkmcnt(0)
;      v_mul_f32_e32 v1, s6, v1
;      v_add_f32_e32 v0, v0, v1
;      v_mov_b32_e32 v1, 0
;      global_store_dword v1, v0, s[4:5]
;      s_endpgm
; gfx1201 output:
;      s_load_b128 s[4:7], s[0:1], 0x0
;      s_and_b32 s8, ttmp7, 0xffff
;      v_cvt_f32_u32_e32 v0, v0
;      s_cvt_f32_u32 s9, s8
;      s_wait_kmcnt 0
;      s_delay_alu instid0(SALU_CYCLE_2)
;      s_mul_f32 s10, s9, s6
;      s_delay_alu instid0(VALU_DEP_1) | instid1(SALU_CYCLE_3)
;      v_dual_mov_b32 v1, 0 :: v_dual_add_f32 v0, s10, v0
;      global_store_b32 v1, v0, s[4:5]
;      s_endpgm
; gfx1100:wavefrontsize64+ output:
;      s_load_b128 s[4:7], s[0:1], 0x0
;      v_cvt_f32_u32_e32 v1, s2
;      v_cvt_f32_u32_e32 v0, v0
;      s_waitcnt lgkmcnt(0)
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
;      v_mul_f32_e32 v1, s6, v1
;      v_add_f32_e32 v0, v0, v1
;      v_mov_b32_e32 v1, 0
;      global_store_b32 v1, v0, s[4:5]
;      s_endpgm

define amdgpu_kernel void @publish(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  call void @llvm.amdgcn.s.barrier()
  %old = atomicrmw add ptr addrspace(1) %flag, i32 1 acq_rel
  store i32 %old, ptr addrspace(1) %data
  ret void
}
; gfx906 output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_mov_b32_e32 v0, 0
;      v_mov_b32_e32 v1, 1
;      s_and_b64 s[8:9], exec, -1
;      s_bcnt1_i32_b64 s10, s[8:9]
;      s_waitcnt lgkmcnt(0)
;      global_store_dword v0, v1, s[4:5]
;      v_mbcnt_lo_u32_b32 v1, s8, 0
;      v_mbcnt_hi_u32_b32 v1, s9, v1
;      v_cmp_eq_u32_e32 vcc, 0, v1
;      s_waitcnt vmcnt(0)
;      s_barrier
;      s_and_saveexec_b64 s[12:13], vcc
;      s_cbranch_execz .LBB4_0
;      v_mov_b32_e32 v2, s10
;      global_atomic_add v2, v0, v2, s[6:7] glc
;      s_waitcnt vmcnt(0)
;      buffer_wbinvl1_vol
;  .LBB4_0:
;      s_mov_b64 exec, s[12:13]
;      v_readfirstlane_b32 s14, v2
;      v_add_u32_e32 v1, s14, v1
;      global_store_dword v0, v1, s[4:5]
;      s_endpgm
; gfx90a output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_mov_b32_e32 v0, 0
;      v_mov_b32_e32 v1, 1
;      s_and_b64 s[8:9], exec, -1
;      s_bcnt1_i32_b64 s10, s[8:9]
;      s_waitcnt lgkmcnt(0)
;      global_store_dword v0, v1, s[4:5]
;      v_mbcnt_lo_u32_b32 v1, s8, 0
;      v_mbcnt_hi_u32_b32 v1, s9, v1
;      v_cmp_eq_u32_e32 vcc, 0, v1
;      s_barrier
;      s_and_saveexec_b64 s[12:13], vcc
;      s_cbranch_execz .LBB4_0
;      buffer_wbl2
;      v_mov_b32_e32 v2, s10
;      s_waitcnt vmcnt(0)
;      global_atomic_add v2, v0, v2, s[6:7] glc
;      s_waitcnt vmcnt(0)
;      buffer_invl2
;      buffer_wbinvl1_vol
;  .LBB4_0:
;      s_mov_b64 exec, s[12:13]
;      v_readfirstlane_b32 s14, v2
;      v_add_u32_e32 v1, s14, v1
;      global_store_dword v0, v1, s[4:5]
;      s_endpgm
; gfx950 output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      v_mov_b32_e32 v0, 0
;      v_mov_b32_e32 v1, 1
;      s_and_b64 s[8:9], exec, -1
;      s_bcnt1_i32_b64 s10, s[8:9]
;      s_waitcnt lgkmcnt(0)
;      global_store_dword v0, v1, s[4:5]
;      v_mbcnt_lo_u32_b32 v1, s8, 0
;      v_mbcnt_hi_u32_b32 v1, s9, v1
;      v_cmp_eq_u32_e64 s[12:13], v1, 0
;      s_barrier
;      s_and_saveexec_b64 s[14:15], s[12:13]
;      s_cbranch_execz .LBB4_0
;      buffer_wbl2 sc0 sc1
;      v_mov_b32_e32 v2, s10
;      s_waitcnt vmcnt(0)
;      global_atomic_add v2, v0, v2, s[6:7] sc0 sc1
;      s_waitcnt vmcnt(0)
;      buffer_inv sc0 sc1
;  .LBB4_0:
;      s_mov_b64 exec, s[14:15]
;      v_readfirstlane_b32 s16, v2
;      s_nop 1
;      v_add_u32_e32 v1, s16, v1
;      global_store_dword v0, v1, s[4:5]
;      s_endpgm
; gfx1030 output:
;      s_load_dwordx4 s[4:7], s[0:1], 0x0
;      s_and_b32 s8, exec_lo, -1
;      v_mov_b32_e32 v0, 0
;      v_mbcnt_lo_u32_b32 v2, s8, 0
;      v_mov_b32_e32 v1, 1
;      v_cmp_eq_u32_e32 vcc_lo, 0, v2
;      s_waitcnt lgkmcnt(0)
;      global_store_dword v0, v1, s[4:5]
;      s_and_saveexec_b32 s9, vcc_lo
;      s_barrier
;      s_cbranch_execz .LBB4_0
;      s_bcnt1_i32_b32 s10, s8
;      v_mov_b32_e32 v1, s10
;      s_waitcnt_vscnt null, 0x0
;      global_atomic_add v1, v0, v1, s[6:7] glc
;      s_waitcnt vmcnt(0)
;      buffer_gl1_inv
;      buffer_gl0_inv
;  .LBB4_0:
;      s_mov_b32 exec_lo, s9
;      v_readfirstlane_b32 s11, v1
;      v_add_nc_u32_e32 v1, s11, v2
;      global_store_dword v0, v1, s[4:5]
;      s_endpgm
; gfx1201 output:
;      s_load_b128 s[4:7], s[0:1], 0x0
;      s_and_b32 s8, exec_lo, -1
;      v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 1
;      v_mbcnt_lo_u32_b32 v2, s8, 0
;      s_delay_alu instid0(VALU_DEP_1)
;      v_cmp_eq_u32_e32 vcc_lo, 0, v2
;      s_wait_kmcnt 0
;      global_store_b32 v0, v1, s[4:5]
;      s_and_saveexec_b32 s9, vcc_lo
;      s_barrier_signal -1
;      s_barrier_wait -1
;      s_cbranch_execz .LBB4_0
;      s_bcnt1_i32_b32 s10, s8
;      global_wb scope:SCOPE_SYS
;      v_mov_b32_e32 v1, s10
;      s_wait_storecnt 0
;      global_atomic_add_u32 v1, v0, v1, s[6:7] th:TH_ATOMIC_RETURN scope:SCOPE_SYS
;      s_wait_loadcnt 0
;      global_inv scope:SCOPE_SYS
;  .LBB4_0:
;      s_wait_alu 0xfffe
;      s_mov_b32 exec_lo, s9
;      v_readfirstlane_b32 s11, v1
;      s_wait_alu 0xf1ff
;      s_delay_alu instid0(VALU_DEP_1)
;      v_add_nc_u32_e32 v1, s11, v2
;      global_store_b32 v0, v1, s[4:5]
;      s_endpgm
; gfx1100:wavefrontsize64+ output:
;      s_load_b128 s[4:7], s[0:1], 0x0
;      s_and_b64 s[8:9], exec, -1
;      v_mov_b32_e32 v0, 0
;      s_bcnt1_i32_b64 s10, s[8:9]
;      v_mbcnt_lo_u32_b32 v1, s8, 0
;      v_mov_b32_e32 v2, 1
;      s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
;      v_mbcnt_hi_u32_b32 v1, s9, v1
;      v_cmp_eq_u32_e32 vcc, 0, v1
;      s_waitcnt lgkmcnt(0)
;      global_store_b32 v0, v2, s[4:5]
;      s_barrier
;      s_and_saveexec_b64 s[12:13], vcc
;      s_cbranch_execz .LBB4_0
;      v_mov_b32_e32 v2, s10
;      s_waitcnt_vscnt null, 0x0
;      global_atomic_add_u32 v2, v0, v2, s[6:7] glc
;      s_waitcnt vmcnt(0)
;      buffer_gl1_inv
;      buffer_gl0_inv
;  .LBB4_0:
;      s_mov_b64 exec, s[12:13]
;      v_readfirstlane_b32 s14, v2
;      s_delay_alu instid0(VALU_DEP_1)
;      v_add_nc_u32_e32 v1, s14, v1
;      global_store_b32 v0, v1, s[4:5]
;      s_endpgm

declare float @llvm.minimum.f32(float, float)
declare i32 @llvm.amdgcn.workgroup.id.y()
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
