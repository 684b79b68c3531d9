//! Rows of packed and mixed-precision math, dot products and matrix products.

macro_rules! packed_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    //                      gfx7 900 942  11

    // Packed 16-bit integers.
    VPkAddU16               [  _  10  10  10] vop3p(I16X2, [I16X2, I16X2]).commutes().saturates();
    VPkAddI16               [  _   2   2   2] vop3p(I16X2, [I16X2, I16X2]).commutes().saturates();
    VPkSubU16               [  _  11  11  11] vop3p(I16X2, [I16X2, I16X2]).saturates();
    VPkSubI16               [  _   3   3   3] vop3p(I16X2, [I16X2, I16X2]).saturates();
    VPkMulLoU16             [  _   1   1   1] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMinU16               [  _  13  13  13] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMinI16               [  _   8   8   8] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMaxU16               [  _  12  12  12] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMaxI16               [  _   7   7   7] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkLshlrevB16           [  _   4   4   4] vop3p(I16X2, [I16X2, I16X2]);
    VPkLshrrevB16           [  _   5   5   5] vop3p(I16X2, [I16X2, I16X2]);
    VPkAshrrevI16           [  _   6   6   6] vop3p(I16X2, [I16X2, I16X2]);
    VPkMadU16               [  _   9   9   9] vop3p(I16X2, [I16X2, I16X2, I16X2]).commutes().saturates();
    VPkMadI16               [  _   0   0   0] vop3p(I16X2, [I16X2, I16X2, I16X2]).commutes().saturates();

    // Packed floats.
    VPkAddF16               [  _  15  15  15] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMulF16               [  _  16  16  16] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMinF16               [  _  17  17  17] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMaxF16               [  _  18  18  18] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkFmaF16               [  _  14  14  14] vop3p(F16X2, [F16X2, F16X2, F16X2]).commutes();
    VPkAddF32               [  _   _  50   _] vop3p(F32X2, [F32X2, F32X2]).commutes();
    VPkMulF32               [  _   _  49   _] vop3p(F32X2, [F32X2, F32X2]).commutes();
    VPkFmaF32               [  _   _  48   _] vop3p(F32X2, [F32X2, F32X2, F32X2]).commutes();
    VPkMovB32               [  _   _  51   _] vop3p(F32X2, [F32X2, F32X2]).no_modifiers();

    // Mixed precision.
    VMadMixF32              [  _  32   _   _] vop3p(F32, [MIXED, MIXED, MIXED]).commutes();
    VMadMixloF16            [  _  33   _   _] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VMadMixhiF16            [  _  34   _   _] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VFmaMixF32              [  _   _  32  32] vop3p(F32, [MIXED, MIXED, MIXED]).commutes();
    VFmaMixloF16            [  _   _  33  33] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VFmaMixhiF16            [  _   _  34  34] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);

    // Dot products. The `iu` forms take bit `n` of `neg` to mean that source `n` is signed.
    VDot2F32F16             [  _   _  35  19] vop3p(F32, [F16X2, F16X2, F32]).commutes().dot();
    VDot2F32Bf16            [  _   _   _  26] vop3p(F32, [BF16X2, BF16X2, F32]).commutes().dot();
    VDot2F16F16             [  _   _   _ 614] vop3(F16, [F16X2, F16X2, F16]).commutes().dot().no_clamp().no_omod();
    VDot2Bf16Bf16           [  _   _   _ 615] vop3(BF16, [BF16X2, BF16X2, BF16]).commutes().dot().no_clamp().no_omod();
    VDot2I32I16             [  _   _  38   _] vop3p(I32, [I16X2, I16X2, I32]).commutes().dot().saturates();
    VDot2U32U16             [  _   _  39   _] vop3p(I32, [I16X2, I16X2, I32]).commutes().dot().saturates();
    VDot4I32I8              [  _   _  40   _] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4U32U8              [  _   _  41  23] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4I32Iu8             [  _   _   _  22] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8I32I4              [  _   _  42   _] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8U32U4              [  _   _  43  25] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8I32Iu4             [  _   _   _  24] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot2cF32F16            [  _   _  55   2] vop2(F32, [F16X2, F16X2]).accumulates().commutes().dot().native_only().dual(12).gfx11("v_dot2acc_f32_f16");
    VDot2cI32I16            [  _   _  56   _] vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
    VDot4cI32I8             [  _   _  57   _] vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
    VDot8cI32I4             [  _   _  58   _] vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();

    // Matrices.
    VMfmaF32_32x32x1_2bF32  [  _   _  64   _] mfma(Element::F32, 32, 1, 2);
    VMfmaF32_16x16x1_4bF32  [  _   _  65   _] mfma(Element::F32, 16, 1, 4);
    VMfmaF32_4x4x1_16bF32   [  _   _  66   _] mfma(Element::F32, 4, 1, 16);
    VMfmaF32_32x32x2F32     [  _   _  68   _] mfma(Element::F32, 32, 2, 1);
    VMfmaF32_16x16x4F32     [  _   _  69   _] mfma(Element::F32, 16, 4, 1);
    VMfmaF32_32x32x4_2bF16  [  _   _  72   _] mfma(Element::F16, 32, 4, 2);
    VMfmaF32_16x16x4_4bF16  [  _   _  73   _] mfma(Element::F16, 16, 4, 4);
    VMfmaF32_4x4x4_16bF16   [  _   _  74   _] mfma(Element::F16, 4, 4, 16);
    VMfmaF32_32x32x8F16     [  _   _  76   _] mfma(Element::F16, 32, 8, 1);
    VMfmaF32_16x16x16F16    [  _   _  77   _] mfma(Element::F16, 16, 16, 1);
    VMfmaF32_32x32x4_2bBf16 [  _   _  93   _] mfma(Element::Bf16, 32, 4, 2);
    VMfmaF32_16x16x4_4bBf16 [  _   _  94   _] mfma(Element::Bf16, 16, 4, 4);
    VMfmaF32_4x4x4_16bBf16  [  _   _  95   _] mfma(Element::Bf16, 4, 4, 16);
    VMfmaF32_32x32x8Bf16    [  _   _  96   _] mfma(Element::Bf16, 32, 8, 1);
    VMfmaF32_16x16x16Bf16   [  _   _  97   _] mfma(Element::Bf16, 16, 16, 1);
    VMfmaI32_32x32x4_2bI8   [  _   _  80   _] mfma(Element::I8, 32, 4, 2);
    VMfmaI32_16x16x4_4bI8   [  _   _  81   _] mfma(Element::I8, 16, 4, 4);
    VMfmaI32_4x4x4_16bI8    [  _   _  82   _] mfma(Element::I8, 4, 4, 16);
    VMfmaI32_32x32x16I8     [  _   _  86   _] mfma(Element::I8, 32, 16, 1);
    VMfmaI32_16x16x32I8     [  _   _  87   _] mfma(Element::I8, 16, 32, 1);
    VMfmaF64_16x16x4F64     [  _   _ 110   _] mfma(Element::F64, 16, 4, 1);
    VMfmaF64_4x4x4_4bF64    [  _   _ 111   _] mfma(Element::F64, 4, 4, 4);
    VWmmaF32_16x16x16F16    [  _   _   _  64] wmma(Element::F16, Element::F32);
    VWmmaF32_16x16x16Bf16   [  _   _   _  65] wmma(Element::Bf16, Element::F32);
    VWmmaF16_16x16x16F16    [  _   _   _  66] wmma(Element::F16, Element::F16);
    VWmmaBf16_16x16x16Bf16  [  _   _   _  67] wmma(Element::Bf16, Element::Bf16);
    VWmmaI32_16x16x16Iu8    [  _   _   _  68] wmma(Element::I8, Element::I32);
} } }
pub(super) use packed_rows;
