; test interpret
; test run

; One function for each row of the table of costs in docs/bf16.md.

define bfloat @from_f32(float %a) {
  %r = fptrunc float %a to bfloat
  ret bfloat %r
}
; run: %from_f32(0x1.01p0) == 0x3f80
; run: %from_f32(0x1.03p0) == 0x3f82
; run: %from_f32(0x1.fffffep127) == 0x7f80

define <2 x bfloat> @from_f32_pair(<2 x float> %a) {
  %r = fptrunc <2 x float> %a to <2 x bfloat>
  ret <2 x bfloat> %r
}

define bfloat @from_f64(double %a) {
  %r = fptrunc double %a to bfloat
  ret bfloat %r
}
; run: %from_f64(0x1.0100000000001p0) == 0x3f81
; run: %from_f64(0x1.0000000000001p-134) == 0x0001

define bfloat @add(bfloat %a, bfloat %b) {
  %r = fadd bfloat %a, %b
  ret bfloat %r
}
; run: %add(0x3f80, 0x3bc0) == 0x3f81

define <2 x bfloat> @add_pair(<2 x bfloat> %a, <2 x bfloat> %b) {
  %r = fadd <2 x bfloat> %a, %b
  ret <2 x bfloat> %r
}

define bfloat @mul_then_add(bfloat %a, bfloat %b, bfloat %c) {
  %p = fmul bfloat %a, %b
  %r = fadd bfloat %p, %c
  ret bfloat %r
}
; run: %mul_then_add(0x3fc0, 0x3f81, 0xb080) == 0x3fc2

define bfloat @fmuladd(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fmuladd.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}
; run: %fmuladd(0x4000, 0x4040, 0x3f80) == 0x40e0

define bfloat @fma(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}
; run: %fma(0x3fc0, 0x3f81, 0xb080) == 0x3fc1

define bfloat @div(bfloat %a, bfloat %b) {
  %r = fdiv bfloat %a, %b
  ret bfloat %r
}
; run: %div(0x3f80, 0x4040) == 0x3eab
; run: %div(0x0081, 0x4000) == 0x0040
; run: %div(0x0083, 0x4000) == 0x0042

define bfloat @div_by_3(bfloat %a) {
  %r = fdiv bfloat %a, 3.0
  ret bfloat %r
}
; run: %div_by_3(0x3f80) == 0x3eab

define bfloat @sqrt(bfloat %a) {
  %r = call bfloat @llvm.sqrt.bf16(bfloat %a)
  ret bfloat %r
}
; run: %sqrt(0x4000) == 0x3fb5
; run: %sqrt(0x0002) == 0x1e80

define bfloat @floor(bfloat %a) {
  %r = call bfloat @llvm.floor.bf16(bfloat %a)
  ret bfloat %r
}
; run: %floor(0xbfc0) == 0xc000

define bfloat @round(bfloat %a) {
  %r = call bfloat @llvm.round.bf16(bfloat %a)
  ret bfloat %r
}
; run: %round(0x4020) == 0x4040

define bfloat @exp(bfloat %a) {
  %r = call bfloat @llvm.exp.bf16(bfloat %a)
  ret bfloat %r
}

define bfloat @exp2(bfloat %a) {
  %r = call bfloat @llvm.exp2.bf16(bfloat %a)
  ret bfloat %r
}

define bfloat @log(bfloat %a) {
  %r = call bfloat @llvm.log.bf16(bfloat %a)
  ret bfloat %r
}

define bfloat @log2(bfloat %a) {
  %r = call bfloat @llvm.log2.bf16(bfloat %a)
  ret bfloat %r
}

define bfloat @sin(bfloat %a) {
  %r = call bfloat @llvm.sin.bf16(bfloat %a)
  ret bfloat %r
}

define bfloat @minnum(bfloat %a, bfloat %b) {
  %r = call bfloat @llvm.minnum.bf16(bfloat %a, bfloat %b)
  ret bfloat %r
}
; run: %minnum(0x7fc0, 0x3f80) == 0x3f80

define bfloat @minimum(bfloat %a, bfloat %b) {
  %r = call bfloat @llvm.minimum.bf16(bfloat %a, bfloat %b)
  ret bfloat %r
}
; run: %minimum(0x0000, 0x8000) == 0x8000

define bfloat @minimumnum(bfloat %a, bfloat %b) {
  %r = call bfloat @llvm.minimumnum.bf16(bfloat %a, bfloat %b)
  ret bfloat %r
}
; run: %minimumnum(0x7f81, 0x3f80) == 0x3f80

define <2 x bfloat> @copysign_pair(<2 x bfloat> %a, <2 x bfloat> %b) {
  %r = call <2 x bfloat> @llvm.copysign.v2bf16(<2 x bfloat> %a, <2 x bfloat> %b)
  ret <2 x bfloat> %r
}

define bfloat @ldexp(bfloat %a, i32 %b) {
  %r = call bfloat @llvm.ldexp.bf16.i32(bfloat %a, i32 %b)
  ret bfloat %r
}
; run: %ldexp(0x3fc0, -133) == 0x0002

define i1 @less(bfloat %a, bfloat %b) {
  %r = fcmp olt bfloat %a, %b
  ret i1 %r
}

define bfloat @from_i1(i1 %a) {
  %r = uitofp i1 %a to bfloat
  ret bfloat %r
}
; run: %from_i1(1) == 0x3f80

define bfloat @from_i8(i8 %a) {
  %r = sitofp i8 %a to bfloat
  ret bfloat %r
}
; run: %from_i8(-128) == 0xc300

define bfloat @from_i16(i16 %a) {
  %r = sitofp i16 %a to bfloat
  ret bfloat %r
}
; run: %from_i16(257) == 0x4380

define bfloat @from_i32(i32 %a) {
  %r = sitofp i32 %a to bfloat
  ret bfloat %r
}
; run: %from_i32(0x01010001) == 0x4b81

define bfloat @from_u32(i32 %a) {
  %r = uitofp i32 %a to bfloat
  ret bfloat %r
}
; run: %from_u32(0xffffffff) == 0x4f80

define bfloat @from_i64(i64 %a) {
  %r = sitofp i64 %a to bfloat
  ret bfloat %r
}
; run: %from_i64(0x10100000001) == 0x5381

define i32 @to_i32(bfloat %a) {
  %r = fptosi bfloat %a to i32
  ret i32 %r
}
; run: %to_i32(0xc020) == -2

define i64 @to_i64(bfloat %a) {
  %r = fptosi bfloat %a to i64
  ret i64 %r
}
; run: %to_i64(0xdf00) == 0x8000000000000000
