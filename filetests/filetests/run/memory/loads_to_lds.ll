; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx900
;! target amdgcn-amd-amdhsa gfx90a
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx950
;! target amdgcn-amd-amdhsa gfx1030

@tile = addrspace(3) global [64 x i32] poison, align 16

; One wave of any size fills the tile.
define amdgpu_kernel void @to_lds(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 0, i64 256, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %data, i32 %id
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 4, i32 128, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 1, i32 %id, i32 0, i32 0, i32 0)
  %first = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %second = getelementptr i32, ptr addrspace(3) %first, i32 32
  %byte = load i32, ptr addrspace(3) %first
  %word = load i32, ptr addrspace(3) %second
  %sum = add i32 %byte, %word
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
; dispatch: %to_lds([256 seed 5], [128 zeros]) size=32

declare ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1), i16, i64, i32)
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
declare void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8), ptr addrspace(3), i32, i32, i32, i32, i32)
