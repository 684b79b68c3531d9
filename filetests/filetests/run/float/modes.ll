; test interpret
; test run
; test run no-optimize

define float @product(float %a, float %b) #0 {
  %product = fmul float %a, %b
  ret float %product
}
; run: %product(0x0.000002p-126, 0x1.0p100) == 0x1.0p-49

define float @flushed_product(float %a, float %b) #1 {
  %product = call float @product(float %a, float %b)
  ret float %product
}
; run: %flushed_product(0x0.000002p-126, 0x1.0p100) == 0x0.0

; Only the operands: the result stays denormal.
define float @operands_only(float %a, float %b) #2 {
  %product = call float @product(float %a, float %b)
  ret float %product
}
; run: %operands_only(-0x0.000002p-126, 0x1.0p100) == -0x0.0
; run: %operands_only(0x1.0p-49, 0x1.0p-100) == 0x0.000002p-126

; A quotient takes many steps, whose own operands must not be flushed.
define float @quotient(float %a, float %b) #2 {
  %quotient = fdiv float %a, %b
  ret float %quotient
}
; run: %quotient(0x1.8p-48, 0x1.0p100) == 0x0.000006p-126
; run: %quotient(0x0.000002p-126, 0x1.0p-100) == 0x0.0

define float @results_only(float %a, float %b) #3 {
  %canonical = call float @llvm.canonicalize.f32(float %a)
  %flushed = fmul float %canonical, %b
  %kept = fmul float %a, %b
  %difference = fsub float %kept, %flushed
  ret float %difference
}
; run: %results_only(0x0.000002p-126, 0x1.0p100) == 0x1.0p-49

define internal float @exact_product(float %a, float %b) {
  %product = fmul float %a, %b
  ret float %product
}

; Each function has its own mode, and has it again after a call.
define float @across_a_call(float %a, float %b) #1 {
  %kept = call float @exact_product(float %a, float %b)
  %sum = call float @llvm.fma.f32(float %a, float %b, float %kept)
  ret float %sum
}
; run: %across_a_call(0x0.000002p-126, 0x1.0p100) == 0x1.0p-49

@products = internal addrspace(4) constant [2 x ptr] [ptr @exact_product, ptr @flushed_product]

define float @through_a_pointer(float %a, float %b, i32 %which) #1 {
  %at = getelementptr ptr, ptr addrspace(4) @products, i32 %which
  %callee = load ptr, ptr addrspace(4) %at
  %product = call float %callee(float %a, float %b)
  %sum = call float @llvm.fma.f32(float %a, float %b, float %product)
  ret float %sum
}
; run: %through_a_pointer(0x0.000002p-126, 0x1.0p100, 0) == 0x1.0p-49
; run: %through_a_pointer(0x0.000002p-126, 0x1.0p100, 1) == 0x0.0

; bf16 keeps its denormals beside f32 that does not.
define i16 @beside_bf16(bfloat %a, float %x) #1 {
  %is.zero = fcmp oeq float %x, 0.0
  %twice = fadd bfloat %a, %a
  %chosen = select i1 %is.zero, bfloat %twice, bfloat %a
  %bits = bitcast bfloat %chosen to i16
  ret i16 %bits
}
; run: %beside_bf16(3, 0x0.000002p-126) == 6
; run: %beside_bf16(3, 0x1.0p-126) == 3

define bfloat @narrowed(float %x) #1 {
  %narrow = fptrunc float %x to bfloat
  ret bfloat %narrow
}
; run: %narrowed(-0x0.8p-126) == 0x8000

; The general attribute covers bf16 too.
define i1 @bf16_is_zero(bfloat %a) "denormal-fp-math"="preserve-sign" {
  %is.zero = fcmp oeq bfloat %a, 0.0
  ret i1 %is.zero
}
; run: %bf16_is_zero(3) == 1
; run: %bf16_is_zero(0x80) == 0

attributes #0 = { "denormal-fp-math"="dynamic,dynamic" }
attributes #1 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #2 = { "denormal-fp-math-f32"="ieee,preserve-sign" }
attributes #3 = { "denormal-fp-math-f32"="preserve-sign,ieee" }
