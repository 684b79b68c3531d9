; test error
;! target amdgcn-amd-amdhsa gfx900

define void @unknown() {
  call void asm sideeffect "v_frobnicate v0", ""() ; error: in the inline assembly
  ret void
}

define void @writes_exec() {
  call void asm sideeffect "s_mov_b64 exec, 0", ""() ; error: it writes EXEC
  ret void
}

define i32 @reads_a_stale_scc() {
  %r = call i32 asm "s_cselect_b32 $0, 1, 0", "=s"() ; error: nothing before it sets SCC
  ret i32 %r
}

define i32 @variable_immediate(i32 %x) {
  %r = call i32 asm "v_mov_b32 $0, $1", "=v,n"(i32 %x) ; error: operand 1 does not fit its constraint
  ret i32 %r
}

define i32 @missing_operand() {
  %r = call i32 asm "v_mov_b32 $0, $1", "=v"() ; error: `$1` is no operand
  ret i32 %r
}

define void @in_memory(ptr %p) {
  call void asm "", "=*m"(ptr elementtype(i32) %p) ; error: the constraint "=*m" is not supported
  ret void
}

define i32 @inactive_lanes_lack_it(i32 %x, i32 %y) {
  %all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %sum = add i32 %all, %y
  %r = call i32 @llvm.amdgcn.strict.wwm(i32 %sum) ; error: depends on what inactive lanes lack
  ret i32 %r
}
