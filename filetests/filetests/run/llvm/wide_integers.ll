; Integers of over 128 bits, as clang makes of bit-fields and instcombine of vectors.
; test run

define <8 x i32> @half_of_a_vector(<16 x i32> %vector, i32 %which) {
  %halves = bitcast <16 x i32> %vector to <2 x i256>
  %index = and i32 %which, 1
  %half = extractelement <2 x i256> %halves, i32 %index
  %words = bitcast i256 %half to <8 x i32>
  ret <8 x i32> %words
}
; run: %half_of_a_vector([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15], 1) == [8 9 10 11 12 13 14 15]
; compare: %half_of_a_vector

define <8 x i32> @arithmetic(<8 x i32> %first, <8 x i32> %second, i8 %amount) {
  %a = bitcast <8 x i32> %first to i256
  %b = bitcast <8 x i32> %second to i256
  %by = zext i8 %amount to i256
  %shifted = lshr i256 %b, %by
  %divisor = or i256 %shifted, 1
  %quotient = udiv i256 %a, %divisor
  %product = mul i256 %quotient, %b
  %difference = sub i256 %product, %a
  %words = bitcast i256 %difference to <8 x i32>
  ret <8 x i32> %words
}
; run: %arithmetic([7 0 0 0 0 0 0 1], [0 0 0 0 0 0 0 1], 224) == [-7 -1 -1 -1 -1 -1 -1 5]
; compare: %arithmetic

define amdgpu_kernel void @bit_field(ptr addrspace(1) %records) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %record = getelementptr [25 x i8], ptr addrspace(1) %records, i32 %item
  %fields = load i200, ptr addrspace(1) %record, align 1
  %at_top = shl i200 %fields, 60
  %field = ashr i200 %at_top, 170
  %sum = add i200 %fields, %field
  store i200 %sum, ptr addrspace(1) %record, align 1
  ret void
}
; dispatch: %bit_field([200 seed 1]) size=8
