; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx1201:wavefrontsize64+

define amdgpu_kernel void @global_load_tr_b64(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %column = call i32 @llvm.amdgcn.global.load.tr.b64(ptr addrspace(1) %from)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store i32 %column, ptr addrspace(1) %to
  ret void
}
; dispatch: %global_load_tr_b64([1024 seed 3], [1024 zeros]) size=64

define amdgpu_kernel void @global_load_tr_b128(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %column = call <4 x half> @llvm.amdgcn.global.load.tr.b128(ptr addrspace(1) %from)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x half> %column, ptr addrspace(1) %to
  ret void
}
; dispatch: %global_load_tr_b128([1024 seed 3], [1024 zeros]) size=64

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.global.load.tr.b64(ptr addrspace(1))
declare <4 x half> @llvm.amdgcn.global.load.tr.b128(ptr addrspace(1))
