; test run
; test run no-optimize

define i32 @clocks_do_not_go_back(i32 %x) {
  %c0 = call i64 @llvm.readcyclecounter()
  %s0 = call i64 @llvm.readsteadycounter()
  call void @llvm.amdgcn.s.sleep(i32 2)
  %c1 = call i64 @llvm.readcyclecounter()
  %s1 = call i64 @llvm.readsteadycounter()
  %core = icmp ne i64 %c1, %c0
  %steady = icmp uge i64 %s1, %s0
  %both = and i1 %core, %steady
  %result = zext i1 %both to i32
  ret i32 %result
}
; run: %clocks_do_not_go_back(0) == 1

define i32 @own_bit_of_exec(i32 %x) {
  %exec = call i64 @llvm.read_register.i64(metadata !0)
  %own = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 %exec)
  %others = xor i64 %exec, -1
  %other = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 %others)
  %result = select i1 %own, i32 %x, i32 0
  %checked = select i1 %other, i32 0, i32 %result
  ret i32 %checked
}
; run: %own_bit_of_exec(7) == 7
; run: %own_bit_of_exec(9) == 9

!0 = !{!"exec"}
