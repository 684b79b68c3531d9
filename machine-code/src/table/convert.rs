//! Rows of the conversions that scale by a power of two, or round at random.

macro_rules! convert_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // To 16 bits.
    VCvtSrF16F32  [Gfx950 678] convert(Element::F32, Element::F16, 1).stochastic();
    VCvtSrBf16F32 [Gfx950 679] convert(Element::F32, Element::Bf16, 1).stochastic();

    // From 8, 6 and 4 bits.
    VCvtScalef32F32Fp8      [Gfx950 571] convert(Element::Fp8, Element::F32, 1).scaled();
    VCvtScalef32F16Fp8      [Gfx950 586] convert(Element::Fp8, Element::F16, 1).scaled();
    VCvtScalef32F32Bf8      [Gfx950 572] convert(Element::Bf8, Element::F32, 1).scaled();
    VCvtScalef32F16Bf8      [Gfx950 587] convert(Element::Bf8, Element::F16, 1).scaled();
    VCvtScalef32PkF32Fp8    [Gfx950 569] convert(Element::Fp8, Element::F32, 2).scaled();
    VCvtScalef32PkF16Fp8    [Gfx950 584] convert(Element::Fp8, Element::F16, 2).scaled();
    VCvtScalef32PkBf16Fp8   [Gfx950 617] convert(Element::Fp8, Element::Bf16, 2).scaled();
    VCvtScalef32PkF32Bf8    [Gfx950 570] convert(Element::Bf8, Element::F32, 2).scaled();
    VCvtScalef32PkF16Bf8    [Gfx950 585] convert(Element::Bf8, Element::F16, 2).scaled();
    VCvtScalef32PkBf16Bf8   [Gfx950 618] convert(Element::Bf8, Element::Bf16, 2).scaled();
    VCvtScalef32PkF32Fp4    [Gfx950 575] convert(Element::Fp4, Element::F32, 2).scaled();
    VCvtScalef32PkF16Fp4    [Gfx950 592] convert(Element::Fp4, Element::F16, 2).scaled();
    VCvtScalef32PkBf16Fp4   [Gfx950 593] convert(Element::Fp4, Element::Bf16, 2).scaled();
    VCvtScalef32Pk32F32Fp6  [Gfx950 598] convert(Element::Fp6, Element::F32, 32).scaled();
    VCvtScalef32Pk32F16Fp6  [Gfx950 608] convert(Element::Fp6, Element::F16, 32).scaled();
    VCvtScalef32Pk32Bf16Fp6 [Gfx950 609] convert(Element::Fp6, Element::Bf16, 32).scaled();
    VCvtScalef32Pk32F32Bf6  [Gfx950 599] convert(Element::Bf6, Element::F32, 32).scaled();
    VCvtScalef32Pk32F16Bf6  [Gfx950 610] convert(Element::Bf6, Element::F16, 32).scaled();
    VCvtScalef32Pk32Bf16Bf6 [Gfx950 611] convert(Element::Bf6, Element::Bf16, 32).scaled();

    // To them.
    VCvtScalef32PkFp8F32      [Gfx950 565] convert(Element::F32, Element::Fp8, 2).interleaves().scaled();
    VCvtScalef32PkFp8F16      [Gfx950 576] convert(Element::F16, Element::Fp8, 2).scaled();
    VCvtScalef32PkFp8Bf16     [Gfx950 580] convert(Element::Bf16, Element::Fp8, 2).scaled();
    VCvtScalef32PkBf8F32      [Gfx950 566] convert(Element::F32, Element::Bf8, 2).interleaves().scaled();
    VCvtScalef32PkBf8F16      [Gfx950 577] convert(Element::F16, Element::Bf8, 2).scaled();
    VCvtScalef32PkBf8Bf16     [Gfx950 581] convert(Element::Bf16, Element::Bf8, 2).scaled();
    VCvtScalef32PkFp4F32      [Gfx950 573] convert(Element::F32, Element::Fp4, 2).interleaves().scaled();
    VCvtScalef32PkFp4F16      [Gfx950 588] convert(Element::F16, Element::Fp4, 2).scaled();
    VCvtScalef32PkFp4Bf16     [Gfx950 589] convert(Element::Bf16, Element::Fp4, 2).scaled();
    VCvtScalef32_2xpk16Fp6F32 [Gfx950 594] convert(Element::F32, Element::Fp6, 32).interleaves().scaled();
    VCvtScalef32Pk32Fp6F16    [Gfx950 600] convert(Element::F16, Element::Fp6, 32).scaled();
    VCvtScalef32Pk32Fp6Bf16   [Gfx950 601] convert(Element::Bf16, Element::Fp6, 32).scaled();
    VCvtScalef32_2xpk16Bf6F32 [Gfx950 595] convert(Element::F32, Element::Bf6, 32).interleaves().scaled();
    VCvtScalef32Pk32Bf6F16    [Gfx950 602] convert(Element::F16, Element::Bf6, 32).scaled();
    VCvtScalef32Pk32Bf6Bf16   [Gfx950 603] convert(Element::Bf16, Element::Bf6, 32).scaled();
    VCvtScalef32SrFp8F32      [Gfx950 567] convert(Element::F32, Element::Fp8, 1).stochastic().scaled();
    VCvtScalef32SrFp8F16      [Gfx950 578] convert(Element::F16, Element::Fp8, 1).stochastic().scaled();
    VCvtScalef32SrFp8Bf16     [Gfx950 582] convert(Element::Bf16, Element::Fp8, 1).stochastic().scaled();
    VCvtScalef32SrBf8F32      [Gfx950 568] convert(Element::F32, Element::Bf8, 1).stochastic().scaled();
    VCvtScalef32SrBf8F16      [Gfx950 579] convert(Element::F16, Element::Bf8, 1).stochastic().scaled();
    VCvtScalef32SrBf8Bf16     [Gfx950 583] convert(Element::Bf16, Element::Bf8, 1).stochastic().scaled();
    VCvtScalef32SrPkFp4F32    [Gfx950 574] convert(Element::F32, Element::Fp4, 2).stochastic().scaled();
    VCvtScalef32SrPkFp4F16    [Gfx950 590] convert(Element::F16, Element::Fp4, 2).stochastic().scaled();
    VCvtScalef32SrPkFp4Bf16   [Gfx950 591] convert(Element::Bf16, Element::Fp4, 2).stochastic().scaled();
    VCvtScalef32SrPk32Fp6F32  [Gfx950 596] convert(Element::F32, Element::Fp6, 32).stochastic().scaled();
    VCvtScalef32SrPk32Fp6F16  [Gfx950 604] convert(Element::F16, Element::Fp6, 32).stochastic().scaled();
    VCvtScalef32SrPk32Fp6Bf16 [Gfx950 605] convert(Element::Bf16, Element::Fp6, 32).stochastic().scaled();
    VCvtScalef32SrPk32Bf6F32  [Gfx950 597] convert(Element::F32, Element::Bf6, 32).stochastic().scaled();
    VCvtScalef32SrPk32Bf6F16  [Gfx950 606] convert(Element::F16, Element::Bf6, 32).stochastic().scaled();
    VCvtScalef32SrPk32Bf6Bf16 [Gfx950 607] convert(Element::Bf16, Element::Bf6, 32).stochastic().scaled();
} } }

pub(super) use convert_rows;
