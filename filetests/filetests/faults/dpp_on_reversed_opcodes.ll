; test compile
; test run
;! target amdgcn-amd-amdhsa gfx900
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx1100

; DPP permutes the second source of a reversed integer opcode, so a neighbour's value that would be
; its first source is moved by an instruction of its own.
define amdgpu_kernel void @from_neighbour(ptr addrspace(1) %data) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <8 x i32>, ptr addrspace(1) %data, i32 %item
  %own = load <8 x i32>, ptr addrspace(1) %at
  %x = extractelement <8 x i32> %own, i32 0
  %y = extractelement <8 x i32> %own, i32 1
  %amount = and i32 %x, 15
  %near = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %amount, i32 177, i32 15, i32 15, i1 true)
  %minus = sub i32 %y, %near
  %left = shl i32 %y, %near
  %right = lshr i32 %y, %near
  %signed = ashr i32 %y, %near
  %near.16 = trunc i32 %near to i16
  %y.16 = trunc i32 %y to i16
  %minus.16 = sub i16 %y.16, %near.16
  %left.16 = shl i16 %y.16, %near.16
  %minus.32 = zext i16 %minus.16 to i32
  %left.32 = zext i16 %left.16 to i32
  %a = insertelement <8 x i32> %own, i32 %minus, i32 0
  %b = insertelement <8 x i32> %a, i32 %left, i32 1
  %c = insertelement <8 x i32> %b, i32 %right, i32 2
  %d = insertelement <8 x i32> %c, i32 %signed, i32 3
  %e = insertelement <8 x i32> %d, i32 %minus.32, i32 4
  %f = insertelement <8 x i32> %e, i32 %left.32, i32 5
  store <8 x i32> %f, ptr addrspace(1) %at
  ret void
}
; dispatch: %from_neighbour([2048 seed 1]) size=64
; check: v_mov_b32_dpp

; Other subtractions still read the neighbour themselves.
define float @still_merged(i32 %x, float %y) {
  %near = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %difference = sub i32 %near, %x
  %far = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %difference, i32 78, i32 15, i32 15, i1 true)
  %number = bitcast i32 %far to float
  %result = fsub float %y, %number
  ret float %result
}
; check: $(=v_sub(_nc)?_u32_dpp)
; check: v_subrev_f32_dpp
