; test compile
; test run
;! target amdgcn-amd-amdhsa gfx942

; The store must wait for the product.
define amdgpu_kernel void @through_a_product(ptr addrspace(1) %data) {
  %sum = load <4 x float>, ptr addrspace(1) %data
  %r = call <4 x float> asm "v_mfma_f32_16x16x16_f16 $0, $1, $2, $0", "=a,v,v,0"(<4 x half> zeroinitializer, <4 x half> zeroinitializer, <4 x float> %sum)
  store <4 x float> %r, ptr addrspace(1) %data
  ret void
}
; check: v_mfma_f32_16x16x16_f16
; check: s_nop
; check: global_store_dwordx4

define i32 @there_and_back(i32 %x) {
  %kept = call i32 asm "v_accvgpr_write_b32 $0, $1", "=a,v"(i32 %x)
  %back = call i32 asm "v_accvgpr_read_b32 $0, $1", "=v,a"(i32 %kept)
  ret i32 %back
}
; run: %there_and_back(77) == 77
