; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx950

define amdgpu_kernel void @swaps(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr { i32, i32 }, ptr addrspace(1) %data, i32 %id
  %pair = load { i32, i32 }, ptr addrspace(1) %own
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %rows = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %a, i32 %b, i1 false, i1 false)
  %c = extractvalue { i32, i32 } %rows, 0
  %d = extractvalue { i32, i32 } %rows, 1
  %same = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %c, i32 %c, i1 true, i1 false)
  %e = extractvalue { i32, i32 } %same, 1
  %f = add i32 %d, %e
  %halves = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %f, i32 7, i1 false, i1 true)
  store { i32, i32 } %halves, ptr addrspace(1) %own
  ret void
}
; dispatch: %swaps([512 seed 1]) size=64

declare i32 @llvm.amdgcn.workitem.id.x()
declare { i32, i32 } @llvm.amdgcn.permlane16.swap(i32, i32, i1, i1)
declare { i32, i32 } @llvm.amdgcn.permlane32.swap(i32, i32, i1, i1)
