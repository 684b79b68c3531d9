; test compile
; test run

; A flat access picks its memory, and a scratch access wants a non-negative register, before the
; immediate is added. Only `inbounds` says that a pointer is in its object before a step.
@tile = internal addrspace(3) global [16 x i32] poison, align 16

define i64 @flat_parameter(ptr %before) noinline {
  %at = getelementptr i8, ptr %before, i64 8
  %value = load i64, ptr %at, align 4
  ret i64 %value
}

define i32 @flat_from_memory(ptr addrspace(5) %holder) noinline {
  %before = load ptr, ptr addrspace(5) %holder
  %at = getelementptr nuw i8, ptr %before, i64 12
  %value = load i32, ptr %at
  ret i32 %value
}

define ptr @step(ptr %from, i64 %by) noinline {
  %to = getelementptr i8, ptr %from, i64 %by
  ret ptr %to
}

define amdgpu_kernel void @flat(ptr addrspace(1) %out, i64 %back, i32 %turns) {
entry:
  %holder = alloca ptr, addrspace(5)
  store <4 x i32> <i32 1, i32 20, i32 300, i32 4000>, ptr addrspace(3) @tile
  %before = call ptr @step(ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %back)
  store ptr %before, ptr addrspace(5) %holder
  %pair = call i64 @flat_parameter(ptr %before)
  %loaded = call i32 @flat_from_memory(ptr addrspace(5) %holder)
  %returned.at = getelementptr i8, ptr %before, i64 16
  %returned = load i32, ptr %returned.at
  %first = add i32 %loaded, %returned
  br label %loop

loop:
  %cursor = phi ptr [ %before, %entry ], [ %next, %loop ]
  %left = phi i32 [ %turns, %entry ], [ %fewer, %loop ]
  %sum = phi i32 [ %first, %entry ], [ %total, %loop ]
  %next = getelementptr i8, ptr %cursor, i64 8
  %element = load i32, ptr %next
  %total = add i32 %sum, %element
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %done

done:
  store i64 %pair, ptr addrspace(1) %out
  %second = getelementptr i8, ptr addrspace(1) %out, i64 8
  store i32 %total, ptr addrspace(1) %second
  ret void
}
; dispatch: %flat([12 zeros], -8, 2) size=1

define <2 x i32> @private_parameter(ptr addrspace(5) %before) noinline {
  %at = getelementptr i8, ptr addrspace(5) %before, i32 64
  %value = load <2 x i32>, ptr addrspace(5) %at
  ret <2 x i32> %value
}

define amdgpu_kernel void @private(ptr addrspace(1) %out, i32 %back) {
  %slot = alloca <2 x i32>, addrspace(5)
  store <2 x i32> <i32 5, i32 6>, ptr addrspace(5) %slot
  %before = getelementptr i8, ptr addrspace(5) %slot, i32 %back
  %passed = call <2 x i32> @private_parameter(ptr addrspace(5) %before)
  %at = getelementptr i8, ptr addrspace(5) %before, i32 64
  %own = load <2 x i32>, ptr addrspace(5) %at
  %sum = add <2 x i32> %passed, %own
  store <2 x i32> %sum, ptr addrspace(1) %out
  ret void
}
; dispatch: %private([8 zeros], -64) size=1

; LDS adds the immediate modulo 2^32, so any pointer will do.
define i32 @lds_parameter(ptr addrspace(3) %before) noinline {
  %at = getelementptr i8, ptr addrspace(3) %before, i32 8
  %value = load i32, ptr addrspace(3) %at
  ret i32 %value
}
; check: offset:8

define amdgpu_kernel void @lds(ptr addrspace(1) %out, i32 %back) {
  store i32 7, ptr addrspace(3) @tile
  %before = getelementptr i8, ptr addrspace(3) @tile, i32 %back
  %value = call i32 @lds_parameter(ptr addrspace(3) %before)
  store i32 %value, ptr addrspace(1) %out
  ret void
}
; dispatch: %lds([4 zeros], -8) size=1

define i32 @flat_inbounds(ptr %object) {
  %at = getelementptr inbounds i8, ptr %object, i64 8
  %value = load i32, ptr %at
  ret i32 %value
}
; gfx900,gfx942,gfx1100: check: offset:8

define i32 @private_inbounds(ptr addrspace(5) %object) {
  %at = getelementptr inbounds i8, ptr addrspace(5) %object, i32 8
  %value = load i32, ptr addrspace(5) %at
  ret i32 %value
}
; check: offset:8

; The first bytes of an access vouch for the rest.
define <8 x i32> @in_parts(ptr %object) {
  %value = load <8 x i32>, ptr %object
  ret <8 x i32> %value
}
; gfx900,gfx942,gfx1100: check: offset:16
