; test run
; test run no-optimize

; The sum is made once in each mode, though its operands are the same.
define <4 x float> @each_way(float %a, float %b) strictfp {
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 1)
  %up = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 2)
  %down = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call void @llvm.set.rounding(i32 0)
  %inward = fadd float %a, %b
  call void @llvm.set.rounding(i32 1)
  %nearest = fadd float %a, %b
  %v0 = insertelement <4 x float> poison, float %up, i32 0
  %v1 = insertelement <4 x float> %v0, float %down, i32 1
  %v2 = insertelement <4 x float> %v1, float %inward, i32 2
  %v3 = insertelement <4 x float> %v2, float %nearest, i32 3
  ret <4 x float> %v3
}
; run: %each_way(0x1.0p0, 0x1.8p-24) == [0x1.000002p0 0x1.0p0 0x1.0p0 0x1.000002p0]
; run: %each_way(-0x1.0p0, -0x1.0p-30) == [-0x1.0p0 -0x1.000002p0 -0x1.0p0 -0x1.0p0]

define internal double @product_upward(double %a, double %b) strictfp {
  call void @llvm.amdgcn.s.setreg(i32 2177, i32 1)
  %product = call double @llvm.experimental.constrained.fmul.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call void @llvm.amdgcn.s.setreg(i32 2177, i32 0)
  ret double %product
}

; The caller's own product rounds to nearest, and constants are not folded in the wrong mode.
define double @beside_plain_arithmetic(double %a) {
  %nearest = fmul double %a, 0x3FF0000000000001
  %up = call double @product_upward(double 0x3FF0000000000001, double 0x3FF0000000000001)
  %difference = fsub double %up, %nearest
  ret double %difference
}
; run: %beside_plain_arithmetic(0x1.0000000000001p0) == 0x1.0p-52

define i32 @reads_back(i32 %x) strictfp {
  call void @llvm.set.rounding(i32 3)
  %down = call i32 @llvm.get.rounding()
  %field = call i32 @llvm.amdgcn.s.getreg(i32 6145)
  call void @llvm.set.rounding(i32 1)
  %shifted = shl i32 %down, 8
  %both = or i32 %shifted, %field
  ret i32 %both
}
; run: %reads_back(0) == 0x30a
