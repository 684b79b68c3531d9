; test compile
; test run
; test run no-optimize
;! target amdgcn-amd-amdhsa gfx950

@tiles = addrspace(3) global [3 x [64 x <4 x i32>]] poison, align 16

; Each turn reads the tile of two turns before, while two later loads are in flight.
define amdgpu_kernel void @pipeline(ptr addrspace(1) %data, ptr addrspace(1) %out, i32 %turns) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 0, i64 8000, i32 822243328)
  %from = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) @tiles, i32 16, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) @tiles, i32 16, i32 1024, i32 0)
  call void @llvm.amdgcn.asyncmark()
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %ahead = add i32 %turn, 2
  %slot = urem i32 %ahead, 3
  %tile = getelementptr [64 x <4 x i32>], ptr addrspace(3) @tiles, i32 %slot
  %row = shl i32 %ahead, 6
  %element = add i32 %row, %id
  %offset = shl i32 %element, 4
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %tile, i32 16, i32 %offset, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 2)
  %oldest = urem i32 %turn, 3
  %own = getelementptr [64 x <4 x i32>], ptr addrspace(3) @tiles, i32 %oldest, i32 %id
  %words = load <4 x i32>, ptr addrspace(3) %own
  %more = add <4 x i32> %sum, %words
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, %turns
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %more, ptr addrspace(1) %to
  ret void
}
; check: global_load_lds_dwordx4
; check: buffer_load_dwordx4
; not: vmcnt(0)
; check: s_waitcnt vmcnt(2)
; check: ds_read_b128
; dispatch: %pipeline([8192 seed 5], [1024 zeros], 9) size=64

declare i32 @llvm.amdgcn.workitem.id.x()
declare ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1), i16, i64, i32)
declare void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
declare void @llvm.amdgcn.asyncmark()
declare void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8), ptr addrspace(3), i32, i32, i32, i32, i32)
declare void @llvm.amdgcn.wait.asyncmark(i16)
