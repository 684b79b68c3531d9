; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx950

@tile = addrspace(3) global [64 x <4 x i32>] poison, align 16

define amdgpu_kernel void @ds_read_tr4_b64(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %row = load <4 x i32>, ptr addrspace(1) %from
  %own = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %id
  store <4 x i32> %row, ptr addrspace(3) %own
  %column = call <2 x i32> @llvm.amdgcn.ds.read.tr4.b64(ptr addrspace(3) %own)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %column, ptr addrspace(1) %to
  ret void
}
; dispatch: %ds_read_tr4_b64([1024 seed 3], [1024 zeros]) size=64

define amdgpu_kernel void @ds_read_tr6_b96(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %row = load <4 x i32>, ptr addrspace(1) %from
  %own = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %id
  store <4 x i32> %row, ptr addrspace(3) %own
  %column = call <3 x i32> @llvm.amdgcn.ds.read.tr6.b96(ptr addrspace(3) %own)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <3 x i32> %column, ptr addrspace(1) %to
  ret void
}
; dispatch: %ds_read_tr6_b96([1024 seed 3], [1024 zeros]) size=64

define amdgpu_kernel void @ds_read_tr8_b64(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %row = load <4 x i32>, ptr addrspace(1) %from
  %own = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %id
  store <4 x i32> %row, ptr addrspace(3) %own
  %column = call <2 x i32> @llvm.amdgcn.ds.read.tr8.b64(ptr addrspace(3) %own)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %column, ptr addrspace(1) %to
  ret void
}
; dispatch: %ds_read_tr8_b64([1024 seed 3], [1024 zeros]) size=64

define amdgpu_kernel void @ds_read_tr16_b64(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %row = load <4 x i32>, ptr addrspace(1) %from
  %own = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %id
  store <4 x i32> %row, ptr addrspace(3) %own
  %column = call <4 x half> @llvm.amdgcn.ds.read.tr16.b64(ptr addrspace(3) %own)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x half> %column, ptr addrspace(1) %to
  ret void
}
; dispatch: %ds_read_tr16_b64([1024 seed 3], [1024 zeros]) size=64

declare i32 @llvm.amdgcn.workitem.id.x()
declare <2 x i32> @llvm.amdgcn.ds.read.tr4.b64(ptr addrspace(3))
declare <3 x i32> @llvm.amdgcn.ds.read.tr6.b96(ptr addrspace(3))
declare <2 x i32> @llvm.amdgcn.ds.read.tr8.b64(ptr addrspace(3))
declare <4 x half> @llvm.amdgcn.ds.read.tr16.b64(ptr addrspace(3))
