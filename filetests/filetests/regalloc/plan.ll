; test compile
;! target amdgcn-amd-amdhsa gfx1100

; The first multiply-add may not overlap the undefined half of its addend, so it leaves the plan.
; That must not push the address of the store to where the loop's values are planned.
define amdgpu_kernel void @off_the_plan(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c, i32 %n, i32 %m, float %scale) {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %column = add i32 %x, %m
  %row = add i32 %y, %n
  %is_inside = icmp slt i32 %row, %column
  br i1 %is_inside, label %inside, label %done
inside:
  %above = mul i32 %row, %n
  %index = add i32 %above, %column
  %out = getelementptr float, ptr addrspace(1) %c, i32 %index
  %first = load float, ptr addrspace(1) %out
  %initial = fmul float %first, %scale
  store float %initial, ptr addrspace(1) %out
  %is_empty = icmp slt i32 %m, 1
  br i1 %is_empty, label %done, label %before
before:
  %start = mul i32 %row, %m
  br label %loop
loop:
  %k = phi i32 [ 0, %before ], [ %next, %loop ]
  %sum = phi float [ %initial, %before ], [ %more, %loop ]
  %i = add i32 %k, %start
  %skipped = mul i32 %k, %n
  %j = add i32 %skipped, %column
  %p = getelementptr float, ptr addrspace(1) %a, i32 %i
  %q = getelementptr float, ptr addrspace(1) %b, i32 %j
  %left = load float, ptr addrspace(1) %p
  %right = load float, ptr addrspace(1) %q
  %scaled = fmul float %left, %scale
  %more = call float @llvm.fma.f32(float %scaled, float %right, float %sum)
  store float %more, ptr addrspace(1) %out
  %next = add i32 %k, 1
  %is_last = icmp eq i32 %next, %m
  br i1 %is_last, label %done, label %loop
done:
  ret void
}
; not: $(=v_\w*mov)
; check: s_endpgm
