; test compile precise-output

define amdgpu_kernel void @init(i32 %count, i32 %resource) {
  call void @llvm.amdgcn.ds.gws.init(i32 %count, i32 %resource)
  ret void
}
; gfx701 output:
;      s_load_dwordx2 s[2:3], s[0:1], 0x0
;      s_waitcnt lgkmcnt(0)
;      v_mov_b32_e32 v0, s2
;      s_lshl_b32 m0, s3, 16
;  .LBB0_0:
;      s_setreg_imm32_b32 0x203, 0x0
;      ds_gws_init v0 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_getreg_b32 s4, 0x203
;      s_cmp_lg_u32 s4, 0
;      s_cbranch_scc1 .LBB0_0
;      s_endpgm
; gfx900 output:
;      s_load_dwordx2 s[2:3], s[0:1], 0x0
;      s_waitcnt lgkmcnt(0)
;      v_mov_b32_e32 v0, s2
;      s_lshl_b32 m0, s3, 16
;      s_nop 0
;      ds_gws_init v0 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_endpgm
; gfx1100 output:
;      s_load_b64 s[2:3], s[0:1], 0x0
;      s_waitcnt lgkmcnt(0)
;      v_mov_b32_e32 v0, s2
;      s_lshl_b32 m0, s3, 16
;      ds_gws_init v0 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_endpgm
; gfx942 output:
;      s_load_dwordx2 s[2:3], s[0:1], 0x0
;      s_waitcnt lgkmcnt(0)
;      v_mov_b32_e32 v0, s2
;      s_lshl_b32 m0, s3, 16
;      v_mov_b32_e32 v1, v0
;      ds_gws_init v0 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_endpgm

; The count arrives in an odd VGPR, which gfx942 does not take. On hawaii the branches must still
; find their blocks after the replay loop has split one.
define void @barrier_in_some_lanes(i32 %x, i32 %count, ptr addrspace(3) %p) {
  %is_first = icmp eq i32 %x, 0
  br i1 %is_first, label %sync, label %done
sync:
  call void @llvm.amdgcn.ds.gws.barrier(i32 %count, i32 3)
  br label %done
done:
  store i32 %x, ptr addrspace(3) %p
  ret void
}
; gfx701 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_eq_u32_e32 vcc, 0, v0
;      s_mov_b32 m0, -1
;      s_and_saveexec_b64 s[4:5], vcc
;      s_cbranch_execz .LBB1_1
;      s_mov_b32 s6, 3
;      s_lshl_b32 m0, s6, 16
;  .LBB1_0:
;      s_setreg_imm32_b32 0x203, 0x0
;      ds_gws_barrier v1 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      s_getreg_b32 s7, 0x203
;      s_cmp_lg_u32 s7, 0
;      s_cbranch_scc1 .LBB1_0
;      s_mov_b32 m0, -1
;  .LBB1_1:
;      s_mov_b64 exec, s[4:5]
;      ds_write_b32 v2, v0
;      s_waitcnt lgkmcnt(0)
;      s_setpc_b64 s[30:31]
; gfx900 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_eq_u32_e32 vcc, 0, v0
;      s_and_saveexec_b64 s[4:5], vcc
;      s_cbranch_execz .LBB1_0
;      s_mov_b32 s6, 3
;      s_lshl_b32 m0, s6, 16
;      s_nop 0
;      ds_gws_barrier v1 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;  .LBB1_0:
;      s_mov_b64 exec, s[4:5]
;      ds_write_b32 v2, v0
;      s_waitcnt lgkmcnt(0)
;      s_setpc_b64 s[30:31]
; gfx1100 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_eq_u32_e32 vcc_lo, 0, v0
;      s_and_saveexec_b32 s0, vcc_lo
;      s_cbranch_execz .LBB1_0
;      s_mov_b32 s1, 3
;      s_delay_alu instid0(SALU_CYCLE_1)
;      s_lshl_b32 m0, s1, 16
;      ds_gws_barrier v1 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;  .LBB1_0:
;      s_mov_b32 exec_lo, s0
;      ds_store_b32 v2, v0
;      s_waitcnt lgkmcnt(0)
;      s_setpc_b64 s[30:31]
; gfx942 output:
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;      v_cmp_eq_u32_e64 s[0:1], v0, 0
;      s_and_saveexec_b64 s[2:3], s[0:1]
;      s_cbranch_execz .LBB1_0
;      s_mov_b32 s4, 3
;      s_lshl_b32 m0, s4, 16
;      v_mov_b32_e32 v4, v1
;      v_mov_b32_e32 v5, v1
;      ds_gws_barrier v4 gds
;      s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;  .LBB1_0:
;      s_mov_b64 exec, s[2:3]
;      ds_write_b32 v2, v0
;      s_waitcnt lgkmcnt(0)
;      s_setpc_b64 s[30:31]
