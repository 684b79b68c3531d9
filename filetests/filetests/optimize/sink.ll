; test legalize
;! target amdgcn-amd-amdhsa gfx1100

define void @follows_its_user(ptr addrspace(3) %in, ptr addrspace(1) %out, i1 inreg %is_wanted) {
  %x = load i32, ptr addrspace(3) %in
  br i1 %is_wanted, label %use, label %done
use:
  store i32 %x, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; not: load
; check: brif
; check: load

define void @stays_before_a_store(ptr addrspace(3) %in, ptr addrspace(3) %other, ptr addrspace(1) %out, i1 inreg %is_wanted) {
  %x = load i32, ptr addrspace(3) %in
  store i32 0, ptr addrspace(3) %other
  br i1 %is_wanted, label %use, label %done
use:
  store i32 %x, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; check: load
; check: store
; check: brif
