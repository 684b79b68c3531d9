; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx1201
;! target amdgcn-amd-amdhsa gfx1201:wavefrontsize64+

@ids = addrspace(3) global [256 x i32] poison

define amdgpu_kernel void @split_barrier(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = call i32 @llvm.amdgcn.wave.id()
  %own = getelementptr i32, ptr addrspace(3) @ids, i32 %id
  store i32 %wave, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.wait.dscnt(i16 0)
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  %mirror = xor i32 %id, 255
  %other = getelementptr i32, ptr addrspace(3) @ids, i32 %mirror
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  %seen = load i32, ptr addrspace(3) %other
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %seen, ptr addrspace(1) %to
  ret void
}
; dispatch: %split_barrier([1024 zeros]) size=256

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.wave.id()
declare void @llvm.amdgcn.s.wait.dscnt(i16)
declare void @llvm.amdgcn.s.barrier.signal(i32)
declare void @llvm.amdgcn.s.barrier.wait(i16)
