; test run

define float @cube(float %x) {
  %r = call float @llvm.powi.f32.i32(float %x, i32 3)
  ret float %r
}
; run: %cube(-0x1.8p1) == -0x1.bp4

define double @integer_power(double %x, i32 %n) {
  %r = call double @llvm.powi.f64.i32(double %x, i32 %n)
  ret double %r
}
; run: %integer_power(-0x1.0p1, -3) == -0x1.0p-3
; run: %integer_power(+NaN, 0) == 0x1.0p0

define float @power(float %x, float %y) {
  %r = call float @llvm.pow.f32(float %x, float %y)
  ret float %r
}
; run: %power(0x1.0p2, 0x1.8p0) == 0x1.0p3
; run: %power(-0x1.0p1, 0x1.8p1) == -0x1.0p3
; run: %power(-0x1.0p1, 0x1.0p1) == 0x1.0p2
; run: %power(0x1.0p1, -0x1.18p7) == 0x1.0p-140
; run: %power(-0x1.0p2, 0x1.0p-1) == +NaN
; run: %power(-0.0, -0x1.0p0) == -Inf
; run: %power(-Inf, 0x1.0p-1) == +Inf
; run: %power(-0x1.0p0, +Inf) == 0x1.0p0
; run: %power(0x1.0p0, +NaN) == 0x1.0p0
; run: %power(+NaN, 0.0) == 0x1.0p0
; run: %power(0.0, 0.0) == 0x1.0p0
