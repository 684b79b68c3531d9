; test run
; Each kernel's result is the same in every serial order of its work-items.

; Tickets are distinct and dense, in a wave with holes too.
define amdgpu_kernel void @tickets(ptr addrspace(1) %counter, ptr addrspace(1) %taken) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %third = urem i32 %id, 3
  %takes = icmp ne i32 %third, 0
  br i1 %takes, label %take, label %done
take:
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 2 syncscope("agent") monotonic
  %slot = getelementptr i32, ptr addrspace(1) %taken, i32 %ticket
  store i32 %ticket, ptr addrspace(1) %slot
  br label %done
done:
  ret void
}
; dispatch: %tickets([4 zeros], [2048 zeros]) groups=2 size=100

define amdgpu_kernel void @countdown(ptr addrspace(1) %counter, ptr addrspace(1) %taken) {
  %ticket = atomicrmw sub ptr addrspace(1) %counter, i64 1 syncscope("agent") monotonic
  %index = sub i64 0, %ticket
  %slot = getelementptr i64, ptr addrspace(1) %taken, i64 %index
  store i64 %ticket, ptr addrspace(1) %slot
  ret void
}
; dispatch: %countdown([8 zeros], [2048 zeros]) groups=2 size=100

; Just one work-item finds the flag clear.
define amdgpu_kernel void @first(ptr addrspace(1) %flag, ptr addrspace(1) %firsts, i32 %bit) {
  %old = atomicrmw or ptr addrspace(1) %flag, i32 %bit syncscope("agent") monotonic
  %is_first = icmp eq i32 %old, 0
  %one = zext i1 %is_first to i32
  %unused = atomicrmw add ptr addrspace(1) %firsts, i32 %one syncscope("agent") monotonic
  ret void
}
; dispatch: %first([4 zeros], [4 zeros], 8) groups=2 size=100

define amdgpu_kernel void @totals(ptr addrspace(1) %in, ptr addrspace(1) %sum, ptr addrspace(1) %least, ptr addrspace(1) %rest) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %address = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %address
  %a = atomicrmw add ptr addrspace(1) %sum, i32 %x syncscope("agent") monotonic
  %b = atomicrmw min ptr addrspace(1) %least, i32 %x syncscope("agent") monotonic
  %c = atomicrmw sub ptr addrspace(1) %rest, i32 %x syncscope("agent") monotonic
  ret void
}
; dispatch: %totals([512 seed 1], [4 zeros], [4 zeros], [4 zeros]) groups=2 size=100

define amdgpu_kernel void @float_tickets(ptr addrspace(1) %counter, ptr addrspace(1) %taken, ptr addrspace(1) %sum) {
  %ticket = atomicrmw fadd ptr addrspace(1) %counter, float 1.0 monotonic
  %index = fptoui float %ticket to i32
  %slot = getelementptr float, ptr addrspace(1) %taken, i32 %index
  store float %ticket, ptr addrspace(1) %slot
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = uitofp i32 %id to double
  %unused = atomicrmw fadd ptr addrspace(1) %sum, double %own monotonic
  ret void
}
; dispatch: %float_tickets([4 zeros], [1024 zeros], [8 zeros]) groups=2 size=100

declare i32 @llvm.amdgcn.workitem.id.x()
