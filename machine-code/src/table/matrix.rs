//! Rows of the matrix products.

macro_rules! matrix_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // MFMA.
    VMfmaF32_32x32x1_2bF32  [Gfx90a 64 "v_mfma_f32_32x32x1f32" (16 passes), Gfx94 64 (16 passes)]    mfma(Element::F32, 32, 1, 2);
    VMfmaF32_16x16x1_4bF32  [Gfx90a 65 "v_mfma_f32_16x16x1f32" (8 passes), Gfx94 65 (8 passes)]      mfma(Element::F32, 16, 1, 4);
    VMfmaF32_4x4x1_16bF32   [Gfx90a 66 "v_mfma_f32_4x4x1f32" (2 passes), Gfx94 66 (2 passes)]        mfma(Element::F32, 4, 1, 16);
    VMfmaF32_32x32x2F32     [Gfx90a 68 "v_mfma_f32_32x32x2f32" (16 passes), Gfx94 68 (16 passes)]    mfma(Element::F32, 32, 2, 1);
    VMfmaF32_16x16x4F32     [Gfx90a 69 "v_mfma_f32_16x16x4f32" (8 passes), Gfx94 69 (8 passes)]      mfma(Element::F32, 16, 4, 1);
    VMfmaF32_32x32x4_2bF16  [Gfx90a 72 "v_mfma_f32_32x32x4f16" (16 passes), Gfx94 72 (16 passes)]    mfma(Element::F16, 32, 4, 2);
    VMfmaF32_16x16x4_4bF16  [Gfx90a 73 "v_mfma_f32_16x16x4f16" (8 passes), Gfx94 73 (8 passes)]      mfma(Element::F16, 16, 4, 4);
    VMfmaF32_4x4x4_16bF16   [Gfx90a 74 "v_mfma_f32_4x4x4f16" (2 passes), Gfx94 74 (2 passes)]        mfma(Element::F16, 4, 4, 16);
    VMfmaF32_32x32x8F16     [Gfx90a 76 "v_mfma_f32_32x32x8f16" (16 passes), Gfx94 76 (8 passes)]     mfma(Element::F16, 32, 8, 1);
    VMfmaF32_16x16x16F16    [Gfx90a 77 "v_mfma_f32_16x16x16f16" (8 passes), Gfx94 77 (4 passes)]     mfma(Element::F16, 16, 16, 1);
    VMfmaF32_32x32x4_2bBf16 [Gfx90a 99 "v_mfma_f32_32x32x4bf16_1k" (16 passes), Gfx94 93 (16 passes)] mfma(Element::Bf16, 32, 4, 2);
    VMfmaF32_16x16x4_4bBf16 [Gfx90a 100 "v_mfma_f32_16x16x4bf16_1k" (8 passes), Gfx94 94 (8 passes)] mfma(Element::Bf16, 16, 4, 4);
    VMfmaF32_4x4x4_16bBf16  [Gfx90a 101 "v_mfma_f32_4x4x4bf16_1k" (2 passes), Gfx94 95 (2 passes)]   mfma(Element::Bf16, 4, 4, 16);
    VMfmaF32_32x32x8Bf16    [Gfx90a 102 "v_mfma_f32_32x32x8bf16_1k" (16 passes), Gfx94 96 (8 passes)] mfma(Element::Bf16, 32, 8, 1);
    VMfmaF32_16x16x16Bf16   [Gfx90a 103 "v_mfma_f32_16x16x16bf16_1k" (8 passes), Gfx94 97 (4 passes)] mfma(Element::Bf16, 16, 16, 1);
    VMfmaI32_32x32x4_2bI8   [Gfx90a 80 "v_mfma_i32_32x32x4i8" (16 passes), Gfx94 80 (16 passes)]     mfma(Element::I8, 32, 4, 2);
    VMfmaI32_16x16x4_4bI8   [Gfx90a 81 "v_mfma_i32_16x16x4i8" (8 passes), Gfx94 81 (8 passes)]       mfma(Element::I8, 16, 4, 4);
    VMfmaI32_4x4x4_16bI8    [Gfx90a 82 "v_mfma_i32_4x4x4i8" (2 passes), Gfx94 82 (2 passes)]         mfma(Element::I8, 4, 4, 16);
    VMfmaI32_32x32x16I8     [Gfx94 86 (8 passes)]                                                    mfma(Element::I8, 32, 16, 1);
    VMfmaI32_16x16x32I8     [Gfx94 87 (4 passes)]                                                    mfma(Element::I8, 16, 32, 1);
    VMfmaF64_16x16x4F64     [Gfx90a 110 "v_mfma_f64_16x16x4f64" (8 passes), Gfx94 110 (8 passes), Gfx950 110 (16 passes)] mfma(Element::F64, 16, 4, 1);
    VMfmaF64_4x4x4_4bF64    [Gfx90a 111 "v_mfma_f64_4x4x4f64" (4 passes), Gfx94 111 (4 passes)]      mfma(Element::F64, 4, 4, 4);
    VMfmaF32_16x16x8Xf32    [Gfx942 62 (4 passes)]                                                   mfma(Element::Xf32, 16, 8, 1);
    VMfmaF32_32x32x4Xf32    [Gfx942 63 (8 passes)]                                                   mfma(Element::Xf32, 32, 4, 1);
    VMfmaF32_16x16x32Bf8Bf8 [Gfx942 112 (4 passes), Gfx950 112 (4 passes)]                           mfma(Element::Bf8, 16, 32, 1);
    VMfmaF32_16x16x32Bf8Fp8 [Gfx942 113 (4 passes), Gfx950 113 (4 passes)]                           mfma(Element::Bf8, 16, 32, 1).times(Element::Fp8);
    VMfmaF32_16x16x32Fp8Bf8 [Gfx942 114 (4 passes), Gfx950 114 (4 passes)]                           mfma(Element::Fp8, 16, 32, 1).times(Element::Bf8);
    VMfmaF32_16x16x32Fp8Fp8 [Gfx942 115 (4 passes), Gfx950 115 (4 passes)]                           mfma(Element::Fp8, 16, 32, 1);
    VMfmaF32_32x32x16Bf8Bf8 [Gfx942 116 (8 passes), Gfx950 116 (8 passes)]                           mfma(Element::Bf8, 32, 16, 1);
    VMfmaF32_32x32x16Bf8Fp8 [Gfx942 117 (8 passes), Gfx950 117 (8 passes)]                           mfma(Element::Bf8, 32, 16, 1).times(Element::Fp8);
    VMfmaF32_32x32x16Fp8Bf8 [Gfx942 118 (8 passes), Gfx950 118 (8 passes)]                           mfma(Element::Fp8, 32, 16, 1).times(Element::Bf8);
    VMfmaF32_32x32x16Fp8Fp8 [Gfx942 119 (8 passes), Gfx950 119 (8 passes)]                           mfma(Element::Fp8, 32, 16, 1);
    VMfmaF32_32x32x2_2bBf16 [Gfx90a 104 "v_mfma_f32_32x32x2bf16" (16 passes), Gfx94 _]               mfma(Element::Bf16, 32, 2, 2);
    VMfmaF32_16x16x2_4bBf16 [Gfx90a 105 "v_mfma_f32_16x16x2bf16" (8 passes), Gfx94 _]                mfma(Element::Bf16, 16, 2, 4);
    VMfmaF32_4x4x2_16bBf16  [Gfx90a 107 "v_mfma_f32_4x4x2bf16" (2 passes), Gfx94 _]                  mfma(Element::Bf16, 4, 2, 16);
    VMfmaF32_32x32x4Bf16    [Gfx90a 108 "v_mfma_f32_32x32x4bf16" (16 passes), Gfx94 _]               mfma(Element::Bf16, 32, 4, 1);
    VMfmaF32_16x16x8Bf16    [Gfx90a 109 "v_mfma_f32_16x16x8bf16" (8 passes), Gfx94 _]                mfma(Element::Bf16, 16, 8, 1);
    VMfmaI32_32x32x8I8      [Gfx90a 84 "v_mfma_i32_32x32x8i8" (16 passes), Gfx94 _]                  mfma(Element::I8, 32, 8, 1);
    VMfmaI32_16x16x16I8     [Gfx90a 85 "v_mfma_i32_16x16x16i8" (8 passes), Gfx94 _]                  mfma(Element::I8, 16, 16, 1);
    VMfmaI32_32x32x32I8     [Gfx950 56 (8 passes)]                                                   mfma(Element::I8, 32, 32, 1);
    VMfmaI32_16x16x64I8     [Gfx950 54 (4 passes)]                                                   mfma(Element::I8, 16, 64, 1);
    VMfmaF32_32x32x16F16    [Gfx950 85 (8 passes)]                                                   mfma(Element::F16, 32, 16, 1);
    VMfmaF32_16x16x32F16    [Gfx950 84 (4 passes)]                                                   mfma(Element::F16, 16, 32, 1);
    VMfmaF32_32x32x16Bf16   [Gfx950 55 (8 passes)]                                                   mfma(Element::Bf16, 32, 16, 1);
    VMfmaF32_16x16x32Bf16   [Gfx950 53 (4 passes)]                                                   mfma(Element::Bf16, 16, 32, 1);

    // Factors of 8, 6 or 4 bits. A number from 128 up is that of the plain product, after a prefix with the scales.
    VMfmaF32_16x16x128F8f6f4      [Gfx950 45 (8 passes)]   mfma(Element::Fp8, 16, 128, 1).any_format();
    VMfmaF32_32x32x64F8f6f4       [Gfx950 46 (16 passes)]  mfma(Element::Fp8, 32, 64, 1).any_format();
    VMfmaScaleF32_16x16x128F8f6f4 [Gfx950 173 (8 passes)]  mfma(Element::Fp8, 16, 128, 1).any_format().block_scaled();
    VMfmaScaleF32_32x32x64F8f6f4  [Gfx950 174 (16 passes)] mfma(Element::Fp8, 32, 64, 1).any_format().block_scaled();

    // Sparse MFMA.
    VSmfmacF32_16x16x32F16     [Gfx94 98 (4 passes)]                          smfmac(Element::F16, 16, 32);
    VSmfmacF32_32x32x16F16     [Gfx94 100 (8 passes)]                         smfmac(Element::F16, 32, 16);
    VSmfmacF32_16x16x32Bf16    [Gfx94 102 (4 passes)]                         smfmac(Element::Bf16, 16, 32);
    VSmfmacF32_32x32x16Bf16    [Gfx94 104 (8 passes)]                         smfmac(Element::Bf16, 32, 16);
    VSmfmacI32_16x16x64I8      [Gfx94 106 (4 passes)]                         smfmac(Element::I8, 16, 64);
    VSmfmacI32_32x32x32I8      [Gfx94 108 (8 passes)]                         smfmac(Element::I8, 32, 32);
    VSmfmacF32_16x16x64Bf8Bf8  [Gfx942 120 (4 passes), Gfx950 120 (4 passes)] smfmac(Element::Bf8, 16, 64);
    VSmfmacF32_16x16x64Bf8Fp8  [Gfx942 121 (4 passes), Gfx950 121 (4 passes)] smfmac(Element::Bf8, 16, 64).times(Element::Fp8);
    VSmfmacF32_16x16x64Fp8Bf8  [Gfx942 122 (4 passes), Gfx950 122 (4 passes)] smfmac(Element::Fp8, 16, 64).times(Element::Bf8);
    VSmfmacF32_16x16x64Fp8Fp8  [Gfx942 123 (4 passes), Gfx950 123 (4 passes)] smfmac(Element::Fp8, 16, 64);
    VSmfmacF32_32x32x32Bf8Bf8  [Gfx942 124 (8 passes), Gfx950 124 (8 passes)] smfmac(Element::Bf8, 32, 32);
    VSmfmacF32_32x32x32Bf8Fp8  [Gfx942 125 (8 passes), Gfx950 125 (8 passes)] smfmac(Element::Bf8, 32, 32).times(Element::Fp8);
    VSmfmacF32_32x32x32Fp8Bf8  [Gfx942 126 (8 passes), Gfx950 126 (8 passes)] smfmac(Element::Fp8, 32, 32).times(Element::Bf8);
    VSmfmacF32_32x32x32Fp8Fp8  [Gfx942 127 (8 passes), Gfx950 127 (8 passes)] smfmac(Element::Fp8, 32, 32);
    VSmfmacF32_16x16x64F16     [Gfx950 90 (4 passes)]                         smfmac(Element::F16, 16, 64);
    VSmfmacF32_16x16x64Bf16    [Gfx950 57 (4 passes)]                         smfmac(Element::Bf16, 16, 64);
    VSmfmacI32_16x16x128I8     [Gfx950 58 (4 passes)]                         smfmac(Element::I8, 16, 128);
    VSmfmacF32_16x16x128Bf8Bf8 [Gfx950 59 (4 passes)]                         smfmac(Element::Bf8, 16, 128);
    VSmfmacF32_16x16x128Bf8Fp8 [Gfx950 60 (4 passes)]                         smfmac(Element::Bf8, 16, 128).times(Element::Fp8);
    VSmfmacF32_16x16x128Fp8Bf8 [Gfx950 61 (4 passes)]                         smfmac(Element::Fp8, 16, 128).times(Element::Bf8);
    VSmfmacF32_16x16x128Fp8Fp8 [Gfx950 67 (4 passes)]                         smfmac(Element::Fp8, 16, 128);
    VSmfmacF32_32x32x32F16     [Gfx950 91 (8 passes)]                         smfmac(Element::F16, 32, 32);
    VSmfmacF32_32x32x32Bf16    [Gfx950 70 (8 passes)]                         smfmac(Element::Bf16, 32, 32);
    VSmfmacI32_32x32x64I8      [Gfx950 71 (8 passes)]                         smfmac(Element::I8, 32, 64);
    VSmfmacF32_32x32x64Bf8Bf8  [Gfx950 75 (8 passes)]                         smfmac(Element::Bf8, 32, 64);
    VSmfmacF32_32x32x64Bf8Fp8  [Gfx950 78 (8 passes)]                         smfmac(Element::Bf8, 32, 64).times(Element::Fp8);
    VSmfmacF32_32x32x64Fp8Bf8  [Gfx950 79 (8 passes)]                         smfmac(Element::Fp8, 32, 64).times(Element::Bf8);
    VSmfmacF32_32x32x64Fp8Fp8  [Gfx950 83 (8 passes)]                         smfmac(Element::Fp8, 32, 64);

    // WMMA.
    VWmmaF32_16x16x16F16    [Gfx11 64 (32 passes), Gfx12 64 (16 passes)] wmma(Element::F16, Element::F32, 16);
    VWmmaF32_16x16x16Bf16   [Gfx11 65 (32 passes), Gfx12 65 (16 passes)] wmma(Element::Bf16, Element::F32, 16);
    VWmmaF16_16x16x16F16    [Gfx11 66 (32 passes), Gfx12 66 (16 passes)] wmma(Element::F16, Element::F16, 16);
    VWmmaBf16_16x16x16Bf16  [Gfx11 67 (32 passes), Gfx12 67 (16 passes)] wmma(Element::Bf16, Element::Bf16, 16);
    VWmmaI32_16x16x16Iu8    [Gfx11 68 (32 passes), Gfx12 68 (8 passes)]  wmma(Element::I8, Element::I32, 16);
    VWmmaI32_16x16x16Iu4    [Gfx11 69 (16 passes), Gfx12 69 (8 passes)]  wmma(Element::I4, Element::I32, 16);
    VWmmaI32_16x16x32Iu4    [Gfx12 74 (8 passes)]                        wmma(Element::I4, Element::I32, 32);
    VWmmaF32_16x16x16Bf8Bf8 [Gfx12 73 (8 passes)]                        wmma(Element::Bf8, Element::F32, 16);
    VWmmaF32_16x16x16Bf8Fp8 [Gfx12 72 (8 passes)]                        wmma(Element::Bf8, Element::F32, 16).times(Element::Fp8);
    VWmmaF32_16x16x16Fp8Bf8 [Gfx12 71 (8 passes)]                        wmma(Element::Fp8, Element::F32, 16).times(Element::Bf8);
    VWmmaF32_16x16x16Fp8Fp8 [Gfx12 70 (8 passes)]                        wmma(Element::Fp8, Element::F32, 16);

    // Sparse WMMA.
    VSwmmacF32_16x16x32F16    [Gfx12 80 (16 passes)] swmmac(Element::F16, Element::F32, 32);
    VSwmmacF32_16x16x32Bf16   [Gfx12 81 (16 passes)] swmmac(Element::Bf16, Element::F32, 32);
    VSwmmacF16_16x16x32F16    [Gfx12 82 (16 passes)] swmmac(Element::F16, Element::F16, 32);
    VSwmmacBf16_16x16x32Bf16  [Gfx12 83 (16 passes)] swmmac(Element::Bf16, Element::Bf16, 32);
    VSwmmacI32_16x16x32Iu8    [Gfx12 84 (8 passes)]  swmmac(Element::I8, Element::I32, 32);
    VSwmmacI32_16x16x32Iu4    [Gfx12 85 (8 passes)]  swmmac(Element::I4, Element::I32, 32);
    VSwmmacI32_16x16x64Iu4    [Gfx12 86 (8 passes)]  swmmac(Element::I4, Element::I32, 64);
    VSwmmacF32_16x16x32Bf8Bf8 [Gfx12 90 (8 passes)]  swmmac(Element::Bf8, Element::F32, 32);
    VSwmmacF32_16x16x32Bf8Fp8 [Gfx12 89 (8 passes)]  swmmac(Element::Bf8, Element::F32, 32).times(Element::Fp8);
    VSwmmacF32_16x16x32Fp8Bf8 [Gfx12 88 (8 passes)]  swmmac(Element::Fp8, Element::F32, 32).times(Element::Bf8);
    VSwmmacF32_16x16x32Fp8Fp8 [Gfx12 87 (8 passes)]  swmmac(Element::Fp8, Element::F32, 32);
} } }

pub(super) use matrix_rows;
