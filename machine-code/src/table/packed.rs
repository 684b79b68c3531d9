//! Rows of packed and mixed-precision math, and of dot products.

macro_rules! packed_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // Packed 16-bit integers.
    VPkAddU16     [Gfx9 10] vop3p(I16X2, [I16X2, I16X2]).commutes().saturates();
    VPkAddI16     [Gfx9 2]  vop3p(I16X2, [I16X2, I16X2]).commutes().saturates();
    VPkSubU16     [Gfx9 11] vop3p(I16X2, [I16X2, I16X2]).saturates();
    VPkSubI16     [Gfx9 3]  vop3p(I16X2, [I16X2, I16X2]).saturates();
    VPkMulLoU16   [Gfx9 1]  vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMinU16     [Gfx9 13] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMinI16     [Gfx9 8]  vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMaxU16     [Gfx9 12] vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkMaxI16     [Gfx9 7]  vop3p(I16X2, [I16X2, I16X2]).commutes();
    VPkLshlrevB16 [Gfx9 4]  vop3p(I16X2, [I16X2, I16X2]);
    VPkLshrrevB16 [Gfx9 5]  vop3p(I16X2, [I16X2, I16X2]);
    VPkAshrrevI16 [Gfx9 6]  vop3p(I16X2, [I16X2, I16X2]);
    VPkMadU16     [Gfx9 9]  vop3p(I16X2, [I16X2, I16X2, I16X2]).commutes().saturates();
    VPkMadI16     [Gfx9 0]  vop3p(I16X2, [I16X2, I16X2, I16X2]).commutes().saturates();

    // Packed floats.
    VPkAddF16      [Gfx9 15]                              vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMulF16      [Gfx9 16]                              vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMinF16      [Gfx9 17, Gfx12 27 "v_pk_min_num_f16"] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMaxF16      [Gfx9 18, Gfx12 28 "v_pk_max_num_f16"] vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkFmaF16      [Gfx9 14]                              vop3p(F16X2, [F16X2, F16X2, F16X2]).commutes();
    VPkMinimumF16  [Gfx12 29]                             vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMinimum3F16 [Gfx950 27]                            vop3p(F16X2, [F16X2, F16X2, F16X2]).commutes();
    VPkMaximumF16  [Gfx12 30]                             vop3p(F16X2, [F16X2, F16X2]).commutes();
    VPkMaximum3F16 [Gfx950 28]                            vop3p(F16X2, [F16X2, F16X2, F16X2]).commutes();
    VPkAddF32      [Gfx90a 50]                            vop3p(F32X2, [F32X2, F32X2]).commutes();
    VPkMulF32      [Gfx90a 49]                            vop3p(F32X2, [F32X2, F32X2]).commutes();
    VPkFmaF32      [Gfx90a 48]                            vop3p(F32X2, [F32X2, F32X2, F32X2]).commutes();
    VPkMovB32      [Gfx90a 51]                            vop3p(F32X2, [F32X2, F32X2]).no_modifiers();

    // Mixed precision.
    VMadMixF32   [Gfx900 32]           vop3p(F32, [MIXED, MIXED, MIXED]).commutes();
    VMadMixloF16 [Gfx900 33]           vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VMadMixhiF16 [Gfx900 34]           vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VFmaMixF32   [Gfx904 32, Gfx10 32] vop3p(F32, [MIXED, MIXED, MIXED]).commutes();
    VFmaMixloF16 [Gfx904 33, Gfx10 33] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);
    VFmaMixhiF16 [Gfx904 34, Gfx10 34] vop3p(F16, [MIXED, MIXED, MIXED]).commutes().other_half(Kept);

    // Dot products. The `iu` forms take bit `n` of `neg` to mean that source `n` is signed.
    VDot2F32F16    [Gfx906 35, Gfx10 19]          vop3p(F32, [F16X2, F16X2, F32]).commutes().dot();
    VDot2F32Bf16   [Gfx950 26, Gfx11 26]          vop3p(F32, [BF16X2, BF16X2, F32]).commutes().dot();
    VDot2F16F16    [Gfx11 614]                    vop3(F16, [F16X2, F16X2, F16]).commutes().dot().no_clamp().no_omod();
    VDot2Bf16Bf16  [Gfx11 615]                    vop3(BF16, [BF16X2, BF16X2, BF16]).commutes().dot().no_clamp().no_omod();
    VDot2I32I16    [Gfx906 38, Gfx10 20, Gfx11 _] vop3p(I32, [I16X2, I16X2, I32]).commutes().dot().saturates();
    VDot2U32U16    [Gfx906 39, Gfx10 21, Gfx11 _] vop3p(I32, [I16X2, I16X2, I32]).commutes().dot().saturates();
    VDot4I32I8     [Gfx906 40, Gfx10 22, Gfx11 _] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4U32U8     [Gfx906 41, Gfx10 23]          vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4I32Iu8    [Gfx11 22]                     vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8I32I4     [Gfx906 42, Gfx10 24, Gfx11 _] vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8U32U4     [Gfx906 43, Gfx10 25]          vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot8I32Iu4    [Gfx11 24]                     vop3p(I32, [I32, I32, I32]).commutes().dot().saturates();
    VDot4F32Fp8Fp8 [Gfx12 38]                     vop3p(F32, [I32, I32, F32]).dot().no_modifiers();
    VDot4F32Fp8Bf8 [Gfx12 36]                     vop3p(F32, [I32, I32, F32]).dot().no_modifiers();
    VDot4F32Bf8Fp8 [Gfx12 37]                     vop3p(F32, [I32, I32, F32]).dot().no_modifiers();
    VDot4F32Bf8Bf8 [Gfx12 39]                     vop3p(F32, [I32, I32, F32]).dot().no_modifiers();
    VDot2cF32Bf16  [Gfx950 22]                    vop2(F32, [BF16X2, BF16X2]).accumulates().commutes().dot().native_only();
    VDot2cF32F16   [Gfx90a 55, Gfx10 2, Gfx11 2 "v_dot2acc_f32_f16", Gfx12 _] vop2(F32, [F16X2, F16X2]).accumulates().commutes().dot().native_only().dual(12);
    VDot2cI32I16   [Gfx90a 56]                    vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
    VDot4cI32I8    [Gfx90a 57, Gfx10 13, Gfx11 _] vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
    VDot8cI32I4    [Gfx90a 58]                    vop2(I32, [I32, I32]).accumulates().commutes().dot().native_only();
} } }
pub(super) use packed_rows;
