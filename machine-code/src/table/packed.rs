//! Rows of packed and mixed-precision math, dot products and matrix products.

macro_rules! packed_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // Packed 16-bit integers.
    VPkAddU16     [Gfx900 10] vop3p(I16X2, [I16X2, I16X2]).commutes().saturates();
    VPkAddI16     [Gfx900 2]  vop3p(I16X2, [I16X2, I16X2]).commutes().saturates();
    VPkSubU16     [Gfx900 11] vop3p(I16X2, [I16X2, I16X2]).saturates();
    VPkSubI16     [Gfx900 3]  vop3p(I16X2, [I16X2, I16X2]).saturates();
    VPkMulLoU16   [Gfx900 1]  vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMinU16     [Gfx900 13] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMinI16     [Gfx900 8]  vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMaxU16     [Gfx900 12] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMaxI16     [Gfx900 7]  vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkLshlrevB16 [Gfx900 4]  vop3p(I16X2, [I16X2, I16X2]);
    VPkLshrrevB16 [Gfx900 5]  vop3p(I16X2, [I16X2, I16X2]);
    VPkAshrrevI16 [Gfx900 6]  vop3p(I16X2, [I16X2, I16X2]);
    VPkMadU16     [Gfx900 9]  vop3p(I16X2, [I16X2, I16X2, I16X2]).commutes().saturates();
    VPkMadI16     [Gfx900 0]  vop3p(I16X2, [I16X2, I16X2, I16X2]).commutes().saturates();

    // Packed floats.
    VPkAddF16 [Gfx900 15] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMulF16 [Gfx900 16] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMinF16 [Gfx900 17] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMaxF16 [Gfx900 18] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkFmaF16 [Gfx900 14] vop3p(F16X2, [F16X2, F16X2, F16X2]).commutes();
    VPkAddF32 [Gfx942 50] vop3p(F32X2, [F32X2, F32X2]).commutes();
    VPkMulF32 [Gfx942 49] vop3p(F32X2, [F32X2, F32X2]).commutes();
    VPkFmaF32 [Gfx942 48] vop3p(F32X2, [F32X2, F32X2, F32X2]).commutes();
    VPkMovB32 [Gfx942 51] vop3p(F32X2, [F32X2, F32X2]).no_modifiers();

    // Mixed precision.
    VMadMixF32   [Gfx900 32, Gfx942 _, Gfx11 _] vop3p(F32, [MIXED, MIXED, MIXED]).commutes();
    VMadMixloF16 [Gfx900 33, Gfx942 _, Gfx11 _] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VMadMixhiF16 [Gfx900 34, Gfx942 _, Gfx11 _] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VFmaMixF32   [Gfx942 32, Gfx11 32]          vop3p(F32, [MIXED, MIXED, MIXED]).commutes();
    VFmaMixloF16 [Gfx942 33, Gfx11 33]          vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VFmaMixhiF16 [Gfx942 34, Gfx11 34]          vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);

    // Dot products. The `iu` forms take bit `n` of `neg` to mean that source `n` is signed.
    VDot2F32F16   [Gfx942 35, Gfx11 19] vop3p(F32, [F16X2, F16X2, F32]).commutes().dot();
    VDot2F32Bf16  [Gfx11 26]            vop3p(F32, [BF16X2, BF16X2, F32]).commutes().dot();
    VDot2F16F16   [Gfx11 614]           vop3(F16, [F16X2, F16X2, F16]).commutes().dot().no_clamp().no_omod();
    VDot2Bf16Bf16 [Gfx11 615]           vop3(BF16, [BF16X2, BF16X2, BF16]).commutes().dot().no_clamp().no_omod();
    VDot2I32I16   [Gfx942 38]           vop3p(I32, [I16X2, I16X2, I32]).commutes().dot().saturates();
    VDot2U32U16   [Gfx942 39]           vop3p(I32, [I16X2, I16X2, I32]).commutes().dot().saturates();
    VDot4I32I8    [Gfx942 40]           vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4U32U8    [Gfx942 41, Gfx11 23] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4I32Iu8   [Gfx11 22]            vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8I32I4    [Gfx942 42]           vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8U32U4    [Gfx942 43, Gfx11 25] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8I32Iu4   [Gfx11 24]            vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot2cF32F16  [Gfx942 55, Gfx11 2 "v_dot2acc_f32_f16"] vop2(F32, [F16X2, F16X2]).accumulates().commutes().dot().native_only().dual(12);
    VDot2cI32I16  [Gfx942 56]           vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
    VDot4cI32I8   [Gfx942 57]           vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
    VDot8cI32I4   [Gfx942 58]           vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();

    // Matrices.
    VMfmaF32_32x32x1_2bF32  [Gfx942 64 (16 passes)] mfma(Element::F32, 32, 1, 2);
    VMfmaF32_16x16x1_4bF32  [Gfx942 65 (8 passes)]  mfma(Element::F32, 16, 1, 4);
    VMfmaF32_4x4x1_16bF32   [Gfx942 66 (2 passes)]  mfma(Element::F32, 4, 1, 16);
    VMfmaF32_32x32x2F32     [Gfx942 68 (16 passes)] mfma(Element::F32, 32, 2, 1);
    VMfmaF32_16x16x4F32     [Gfx942 69 (8 passes)]  mfma(Element::F32, 16, 4, 1);
    VMfmaF32_32x32x4_2bF16  [Gfx942 72 (16 passes)] mfma(Element::F16, 32, 4, 2);
    VMfmaF32_16x16x4_4bF16  [Gfx942 73 (8 passes)]  mfma(Element::F16, 16, 4, 4);
    VMfmaF32_4x4x4_16bF16   [Gfx942 74 (2 passes)]  mfma(Element::F16, 4, 4, 16);
    VMfmaF32_32x32x8F16     [Gfx942 76 (8 passes)]  mfma(Element::F16, 32, 8, 1);
    VMfmaF32_16x16x16F16    [Gfx942 77 (4 passes)]  mfma(Element::F16, 16, 16, 1);
    VMfmaF32_32x32x4_2bBf16 [Gfx942 93 (16 passes)] mfma(Element::Bf16, 32, 4, 2);
    VMfmaF32_16x16x4_4bBf16 [Gfx942 94 (8 passes)]  mfma(Element::Bf16, 16, 4, 4);
    VMfmaF32_4x4x4_16bBf16  [Gfx942 95 (2 passes)]  mfma(Element::Bf16, 4, 4, 16);
    VMfmaF32_32x32x8Bf16    [Gfx942 96 (8 passes)]  mfma(Element::Bf16, 32, 8, 1);
    VMfmaF32_16x16x16Bf16   [Gfx942 97 (4 passes)]  mfma(Element::Bf16, 16, 16, 1);
    VMfmaI32_32x32x4_2bI8   [Gfx942 80 (16 passes)] mfma(Element::I8, 32, 4, 2);
    VMfmaI32_16x16x4_4bI8   [Gfx942 81 (8 passes)]  mfma(Element::I8, 16, 4, 4);
    VMfmaI32_4x4x4_16bI8    [Gfx942 82 (2 passes)]  mfma(Element::I8, 4, 4, 16);
    VMfmaI32_32x32x16I8     [Gfx942 86 (8 passes)]  mfma(Element::I8, 32, 16, 1);
    VMfmaI32_16x16x32I8     [Gfx942 87 (4 passes)]  mfma(Element::I8, 16, 32, 1);
    VMfmaF64_16x16x4F64     [Gfx942 110 (8 passes)] mfma(Element::F64, 16, 4, 1);
    VMfmaF64_4x4x4_4bF64    [Gfx942 111 (4 passes)] mfma(Element::F64, 4, 4, 4);
    VMfmaF32_16x16x8Xf32    [Gfx942 62 (4 passes)]  mfma(Element::Xf32, 16, 8, 1);
    VMfmaF32_32x32x4Xf32    [Gfx942 63 (8 passes)]  mfma(Element::Xf32, 32, 4, 1);
    VMfmaF32_16x16x32Bf8Bf8 [Gfx942 112 (4 passes)] mfma(Element::Bf8, 16, 32, 1);
    VMfmaF32_16x16x32Bf8Fp8 [Gfx942 113 (4 passes)] mfma(Element::Bf8, 16, 32, 1).times(Element::Fp8);
    VMfmaF32_16x16x32Fp8Bf8 [Gfx942 114 (4 passes)] mfma(Element::Fp8, 16, 32, 1).times(Element::Bf8);
    VMfmaF32_16x16x32Fp8Fp8 [Gfx942 115 (4 passes)] mfma(Element::Fp8, 16, 32, 1);
    VMfmaF32_32x32x16Bf8Bf8 [Gfx942 116 (8 passes)] mfma(Element::Bf8, 32, 16, 1);
    VMfmaF32_32x32x16Bf8Fp8 [Gfx942 117 (8 passes)] mfma(Element::Bf8, 32, 16, 1).times(Element::Fp8);
    VMfmaF32_32x32x16Fp8Bf8 [Gfx942 118 (8 passes)] mfma(Element::Fp8, 32, 16, 1).times(Element::Bf8);
    VMfmaF32_32x32x16Fp8Fp8 [Gfx942 119 (8 passes)] mfma(Element::Fp8, 32, 16, 1);
    VWmmaF32_16x16x16F16    [Gfx11 64 (32 passes)]  wmma(Element::F16, Element::F32);
    VWmmaF32_16x16x16Bf16   [Gfx11 65 (32 passes)]  wmma(Element::Bf16, Element::F32);
    VWmmaF16_16x16x16F16    [Gfx11 66 (32 passes)]  wmma(Element::F16, Element::F16);
    VWmmaBf16_16x16x16Bf16  [Gfx11 67 (32 passes)]  wmma(Element::Bf16, Element::Bf16);
    VWmmaI32_16x16x16Iu8    [Gfx11 68 (32 passes)]  wmma(Element::I8, Element::I32);
    VWmmaI32_16x16x16Iu4    [Gfx11 69 (16 passes)]  wmma(Element::I4, Element::I32);

    // Sparse matrices.
    VSmfmacF32_16x16x32F16    [Gfx942 98 (4 passes)]  smfmac(Element::F16, 16, 32);
    VSmfmacF32_32x32x16F16    [Gfx942 100 (8 passes)] smfmac(Element::F16, 32, 16);
    VSmfmacF32_16x16x32Bf16   [Gfx942 102 (4 passes)] smfmac(Element::Bf16, 16, 32);
    VSmfmacF32_32x32x16Bf16   [Gfx942 104 (8 passes)] smfmac(Element::Bf16, 32, 16);
    VSmfmacI32_16x16x64I8     [Gfx942 106 (4 passes)] smfmac(Element::I8, 16, 64);
    VSmfmacI32_32x32x32I8     [Gfx942 108 (8 passes)] smfmac(Element::I8, 32, 32);
    VSmfmacF32_16x16x64Bf8Bf8 [Gfx942 120 (4 passes)] smfmac(Element::Bf8, 16, 64);
    VSmfmacF32_16x16x64Bf8Fp8 [Gfx942 121 (4 passes)] smfmac(Element::Bf8, 16, 64).times(Element::Fp8);
    VSmfmacF32_16x16x64Fp8Bf8 [Gfx942 122 (4 passes)] smfmac(Element::Fp8, 16, 64).times(Element::Bf8);
    VSmfmacF32_16x16x64Fp8Fp8 [Gfx942 123 (4 passes)] smfmac(Element::Fp8, 16, 64);
    VSmfmacF32_32x32x32Bf8Bf8 [Gfx942 124 (8 passes)] smfmac(Element::Bf8, 32, 32);
    VSmfmacF32_32x32x32Bf8Fp8 [Gfx942 125 (8 passes)] smfmac(Element::Bf8, 32, 32).times(Element::Fp8);
    VSmfmacF32_32x32x32Fp8Bf8 [Gfx942 126 (8 passes)] smfmac(Element::Fp8, 32, 32).times(Element::Bf8);
    VSmfmacF32_32x32x32Fp8Fp8 [Gfx942 127 (8 passes)] smfmac(Element::Fp8, 32, 32);
} } }
pub(super) use packed_rows;
