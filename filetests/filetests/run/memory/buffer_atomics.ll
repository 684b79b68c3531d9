; test run
; test run no-optimize

; Each lane has words of its own, and the last 16 lanes are out of range. What a target has no
; instruction for becomes a loop.

define internal ptr addrspace(8) @buffer(ptr addrspace(1) %base, i16 %stride, i64 %records) {
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %base, i16 %stride, i64 %records, i32 822243328)
  ret ptr addrspace(8) %buffer
}

define amdgpu_kernel void @words(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %buffer = call ptr addrspace(8) @buffer(ptr addrspace(1) %data, i16 0, i64 192)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = shl i32 %id, 2
  %a = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add(i32 %id, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.smin(i32 77, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %c = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.inc(i32 78, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %d = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap(i32 %a, i32 78, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.xor(i32 %b, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 2)
  %sum = add i32 %c, %d
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
; dispatch: %words([256 seed 1], [256 zeros]) size=64

define amdgpu_kernel void @doublewords(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %buffer = call ptr addrspace(8) @buffer(ptr addrspace(1) %data, i16 0, i64 384)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = shl i32 %id, 3
  %a = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.swap(i64 81985529216486895, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %b = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap(i64 %a, i64 81985529216486895, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %c = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.sub(i64 %b, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %c, ptr addrspace(1) %to
  ret void
}
; dispatch: %doublewords([512 seed 2], [512 zeros]) size=64

; All lanes add to one place. The sums are exact, so their order does not matter.
define amdgpu_kernel void @floats(ptr addrspace(1) %data) {
  %buffer = call ptr addrspace(8) @buffer(ptr addrspace(1) %data, i16 0, i64 24)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %id to float
  call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd(float %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call <2 x half> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2f16(<2 x half> <half 1.0, half 2.0>, ptr addrspace(8) %buffer, i32 4, i32 0, i32 0)
  call double @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f64(double 0.5, ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
  call float @llvm.amdgcn.raw.ptr.buffer.atomic.fmax(float %x, ptr addrspace(8) %buffer, i32 16, i32 0, i32 0)
  call <2 x bfloat> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2bf16(<2 x bfloat> <bfloat 1.0, bfloat 2.0>, ptr addrspace(8) %buffer, i32 20, i32 0, i32 0)
  call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd(float 1.0, ptr addrspace(8) %buffer, i32 24, i32 0, i32 0)
  ret void
}
; dispatch: %floats([32 zeros]) size=64

define amdgpu_kernel void @structures(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %base = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %data, i16 24, i64 48, i32 16936960)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %field = and i32 %id, 4
  %three = call <3 x i32> @llvm.amdgcn.struct.ptr.buffer.load.v3i32(ptr addrspace(8) %base, i32 %id, i32 %field, i32 0, i32 0)
  %last = extractelement <3 x i32> %three, i32 2
  %old = call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.add(i32 %last, ptr addrspace(8) %base, i32 %id, i32 16, i32 0, i32 0)
  %short = trunc i32 %old to i16
  call void @llvm.amdgcn.struct.ptr.buffer.store.i16(i16 %short, ptr addrspace(8) %base, i32 %id, i32 20, i32 0, i32 0)
  %seen = call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.cmpswap(i32 5, i32 %last, ptr addrspace(8) %base, i32 %id, i32 8, i32 0, i32 0)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %seen, ptr addrspace(1) %to
  ret void
}
; dispatch: %structures([1536 seed 3], [256 zeros]) size=64

; Each lane has a buffer of its own, so a loop serves them one by one.
define amdgpu_kernel void @divergent_descriptor(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [2 x i32], ptr addrspace(1) %data, i32 %id
  %buffer = call ptr addrspace(8) @buffer(ptr addrspace(1) %own, i16 0, i64 8)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.umax(i32 -2000000000, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.or(i32 %old, ptr addrspace(8) %buffer, i32 4, i32 0, i32 0)
  ret void
}
; dispatch: %divergent_descriptor([512 seed 4]) size=64

