; test run
; test run vgprs=24
; test run no-optimize no-hints
;! target amdgcn-amd-amdhsa gfx900
;! target amdgcn-amd-amdhsa gfx942
;! target amdgcn-amd-amdhsa gfx1100

; Odd lanes of %x sum their row of 16 through the lanes that are off, and the result is held against
; a sum that all lanes make. The other lanes keep values in registers meanwhile.
define i32 @row_sums_agree(i32 %x) {
entry:
  %odd = trunc i32 %x to i1
  %kept = mul i32 %x, 12345
  %own = select i1 %odd, i32 %x, i32 0
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %in_row = icmp ult i32 %lane, 16
  %counted = select i1 %in_row, i32 %own, i32 0
  %expected = call i32 @llvm.amdgcn.wave.reduce.add(i32 %counted, i32 0)
  br i1 %odd, label %some, label %join
some:
  %a = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %a1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true)
  %b = add i32 %a, %a1
  %b1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %b, i32 274, i32 15, i32 15, i1 true)
  %c = add i32 %b, %b1
  %c1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %c, i32 276, i32 15, i32 15, i1 false)
  %d = add i32 %c, %c1
  %d1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %d, i32 280, i32 15, i32 15, i1 false)
  %e = add i32 %d, %d1
  %last = call i32 @llvm.amdgcn.readlane(i32 %e, i32 15)
  %sum = call i32 @llvm.amdgcn.strict.wwm(i32 %last)
  %error = sub i32 %sum, %expected
  br label %join
join:
  %result = phi i32 [ %kept, %entry ], [ %error, %some ]
  ret i32 %result
}
; run: %row_sums_agree(1) == 0
; run: %row_sums_agree(2) == 24690
; run: %row_sums_agree(7) == 0
; run: %row_sums_agree(4) == 49380
; run: %row_sums_agree(6) == 74070
; run: %row_sums_agree(101) == 0

; Of two neighbours, one that is off gives the value that it was set to.
define i64 @neighbour(i64 %x) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %off = trunc i32 %lane to i1
  br i1 %off, label %join, label %even
even:
  %all = call i64 @llvm.amdgcn.set.inactive.i64(i64 %x, i64 81985529216486895)
  %other = call i64 @llvm.amdgcn.update.dpp.i64(i64 0, i64 %all, i32 177, i32 15, i32 15, i1 true)
  %seen = call i64 @llvm.amdgcn.strict.wwm.i64(i64 %other)
  %same = sub i64 %seen, 81985529216486895
  %back = add i64 %same, %x
  br label %join
join:
  %result = phi i64 [ %x, %entry ], [ %back, %even ]
  ret i64 %result
}
; run: %neighbour(5) == 5
; run: %neighbour(-6) == -6
; run: %neighbour(7) == 7
