//! One row for each intrinsic.

use super::{Effect, IntrinsicInfo, Slot, TypeSet, Variance, class};
use crate::{AddressSpace, NarrowFloat, Ordering, RmwOp, Scope};
use cranelift_codegen::ir::types;

const BF16: Slot = Slot::Main(TypeSet::Bf16);
const FLOAT: Slot = Slot::Main(TypeSet::Float);
const F16_F32: Slot = Slot::Main(TypeSet::OneOf(&[types::F16, types::F32]));
const F32_F64: Slot = Slot::Main(TypeSet::OneOf(&[types::F32, types::F64]));
const INT: Slot = Slot::Main(TypeSet::Int);
const ANY: Slot = Slot::Main(TypeSet::Any);
const OTHER_FLOAT: Slot = Slot::Other(TypeSet::Float);
const OTHER_INT: Slot = Slot::Other(TypeSet::Int);
const EXPONENT: Slot = Slot::Other(TypeSet::OneOf(&[types::I32]));
const WORD: Slot = Slot::Main(TypeSet::OneOf(&[types::I32]));
const I32_I64: Slot = Slot::Other(TypeSet::OneOf(&[types::I32, types::I64]));
const ADDRESS: Slot = I32_I64;
const BOOL: Slot = Slot::Truth;
const I8: Slot = Slot::Exactly(types::I8, 1);
const I32: Slot = Slot::Exactly(types::I32, 1);
const I64: Slot = Slot::Exactly(types::I64, 1);
const F32: Slot = Slot::Exactly(types::F32, 1);
const I32X4: Slot = Slot::Exactly(types::I32, 4);
const F16X2: Slot = Slot::Exactly(types::F16, 2);
const F16X4: Slot = Slot::Exactly(types::F16, 4);
const F16X16: Slot = Slot::Exactly(types::F16, 16);
const I16X2: Slot = Slot::Exactly(types::I16, 2);
const I16X4: Slot = Slot::Exactly(types::I16, 4);
const I16X16: Slot = Slot::Exactly(types::I16, 16);
const F32X4: Slot = Slot::Exactly(types::F32, 4);
const F32X16: Slot = Slot::Exactly(types::F32, 16);
const F32X32: Slot = Slot::Exactly(types::F32, 32);
const I16: Slot = Slot::Exactly(types::I16, 1);
const I16X8: Slot = Slot::Exactly(types::I16, 8);
const I32X2: Slot = Slot::Exactly(types::I32, 2);
const I32X8: Slot = Slot::Exactly(types::I32, 8);
const I32X16: Slot = Slot::Exactly(types::I32, 16);
const I32X32: Slot = Slot::Exactly(types::I32, 32);
const F16: Slot = Slot::Exactly(types::F16, 1);
const F16X8: Slot = Slot::Exactly(types::F16, 8);
const F32X2: Slot = Slot::Exactly(types::F32, 2);
const F64: Slot = Slot::Exactly(types::F64, 1);
const F64X4: Slot = Slot::Exactly(types::F64, 4);

const F16S: Slot = Slot::Other(TypeSet::Lanes(types::F16));
const BF16S: Slot = Slot::Other(TypeSet::Lanes(types::I16));
const WORDS: Slot = Slot::Other(TypeSet::Lanes(types::I32));
const F16_SUMS: Slot = Slot::Main(TypeSet::Lanes(types::F16));
const BF16_SUMS: Slot = Slot::Main(TypeSet::Lanes(types::I16));
const F32_SUMS: Slot = Slot::Main(TypeSet::Lanes(types::F32));
const I32_SUMS: Slot = Slot::Main(TypeSet::Lanes(types::I32));
const INDICES: Slot = Slot::Other(TypeSet::OneOf(&[types::I16, types::I32]));
const I16_I32: Slot = Slot::Main(TypeSet::OneOf(&[types::I16, types::I32]));
const F16_BF16: Slot = Slot::Main(TypeSet::OneOf(&[types::F16, types::I16]));
const OTHER: Slot = Slot::Other(TypeSet::Any);

const FORMAT: Slot = Slot::Constant("format", NarrowFloat::Fp4 as u32);
const A_FORMAT: Slot = Slot::Constant("a_format", NarrowFloat::Fp4 as u32);
const B_FORMAT: Slot = Slot::Constant("b_format", NarrowFloat::Fp4 as u32);
const PART: Slot = Slot::Constant("part", 3);
const TRUTH_TABLE: Slot = Slot::Constant("table", 0xff);
const BYTES: Slot = Slot::Constant("bytes", 16);
const ASYNC: Slot = Slot::Constant("async", 1);
const MARKS: Slot = Slot::Constant("marks", 0xffff);
pub(crate) const SPACE: Slot = Slot::Constant("space", AddressSpace::Private as u32);
const ORDERING: Slot = Slot::Constant("ordering", Ordering::SeqCst as u32);
const SCOPE: Slot = Slot::Constant("scope", Scope::System as u32);
const RMW_OP: Slot = Slot::Constant("op", RmwOp::Fmaximum as u32);
const RELATIONS: Slot = Slot::Constant("relations", 15);
const CLASSES: Slot = Slot::Constant("classes", class::ANY);
const CACHE: Slot = Slot::Constant("cache", u32::MAX);
const CLAMP: Slot = Slot::Constant("clamp", 1);
const HIGH: Slot = Slot::Constant("high", 1);
const NUMERATOR: Slot = Slot::Constant("numerator", 1);
const PATTERN: Slot = Slot::Constant("pattern", 0xffff);
const CONTROL: Slot = Slot::Constant("control", 0x1ff);
const ROWS: Slot = Slot::Constant("rows", 15);
const BANKS: Slot = Slot::Constant("banks", 15);
const BOUND: Slot = Slot::Constant("bound_ctrl", 1);
const INACTIVE: Slot = Slot::Constant("fetch_inactive", 1);
const CBSZ: Slot = Slot::Constant("cbsz", 7);
const ABID: Slot = Slot::Constant("abid", 15);
const BLGP: Slot = Slot::Constant("blgp", 7);
const NEGATE: Slot = Slot::Constant("negate", 7);
const A_SIGNED: Slot = Slot::Constant("a_signed", 1);
const B_SIGNED: Slot = Slot::Constant("b_signed", 1);
const BYTE: Slot = Slot::Constant("byte", 3);
const SELECTORS: Slot = Slot::Constant("selectors", 0xff_ffff);
const COUNTS: Slot = Slot::Constant("counts", u32::MAX);
const STATEMENT: Slot = Slot::Constant("statement", u32::MAX);
const MESSAGE: Slot = Slot::Constant("message", 0xffff);
const FIRST_BIT: Slot = Slot::Constant("first_bit", 31);
const BITS: Slot = Slot::Constant("bits", 32);
const NUMBER: Slot = Slot::Main(TypeSet::OneOf(&[types::I32, types::I64, types::F32, types::F64]));
const REST: Slot = Slot::Rest;
const PRIORITY: Slot = Slot::Constant("priority", 0xffff);
const KINDS: Slot = Slot::Constant("kinds", u32::MAX);
const COUNT: Slot = Slot::Constant("count", u32::MAX);
const PIPELINE: Slot = Slot::Constant("pipeline", u32::MAX);
const DURATION: Slot = Slot::Constant("duration", 127);

macro_rules! intrinsics {
    ($($effect:ident $variance:ident {
        $($variant:ident $name:literal ($($param:ident),*) ($($result:ident),*) $summary:literal;)*
    })*) => {
        /// An operation that CLIF lacks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic { $($(#[doc = $summary] $variant,)*)* }

        static TABLE: &[IntrinsicInfo] = &[$($(IntrinsicInfo {
            name: $name,
            summary: $summary,
            params: &[$($param),*],
            results: &[$($result),*],
            effect: Effect::$effect,
            variance: Variance::$variance,
        },)*)*];

        impl Intrinsic {
            /// Every intrinsic.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The intrinsic's row of the table.
            pub fn info(self) -> &'static IntrinsicInfo {
                &TABLE[self as usize]
            }

            /// The intrinsic with this name, which has no `%`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($($name => Some(Self::$variant),)*)* _ => None }
            }
        }
    };
}

intrinsics! {
    // bf16. Each result is the exact value rounded once, but for the transcendentals.
    Elementwise Operands {
        Bf16Add "bf16_add" (BF16, BF16) (BF16) "The sum.";
        Bf16Sub "bf16_sub" (BF16, BF16) (BF16) "The difference.";
        Bf16Mul "bf16_mul" (BF16, BF16) (BF16) "The product.";
        Bf16Div "bf16_div" (BF16, BF16) (BF16) "The quotient.";
        Bf16Rem "bf16_rem" (BF16, BF16) (BF16) "The remainder, as C's `fmod`.";
        Bf16Fma "bf16_fma" (BF16, BF16, BF16) (BF16) "`a * b + c`, rounded once.";
        Bf16Fmuladd "bf16_fmuladd" (BF16, BF16, BF16) (BF16) "`a * b + c`, fused or not.";
        Bf16Neg "bf16_neg" (BF16) (BF16) "Flips the sign bit.";
        Bf16Abs "bf16_abs" (BF16) (BF16) "Clears the sign bit.";
        Bf16Copysign "bf16_copysign" (BF16, BF16) (BF16) "`a` with the sign of `b`.";
        Bf16Sign "bf16_sign" (BF16) (BF16) "As `gpu_sign`.";
        Bf16Sqrt "bf16_sqrt" (BF16) (BF16) "The square root.";
        Bf16Minnum "bf16_minnum" (BF16, BF16) (BF16) "As `gpu_minnum`.";
        Bf16Maxnum "bf16_maxnum" (BF16, BF16) (BF16) "As `gpu_maxnum`.";
        Bf16Minimum "bf16_minimum" (BF16, BF16) (BF16) "As CLIF's `fmin`: NaN if either is.";
        Bf16Maximum "bf16_maximum" (BF16, BF16) (BF16) "As CLIF's `fmax`: NaN if either is.";
        Bf16Minimumnum "bf16_minimumnum" (BF16, BF16) (BF16) "As `gpu_minimumnum`.";
        Bf16Maximumnum "bf16_maximumnum" (BF16, BF16) (BF16) "As `gpu_maximumnum`.";
        Bf16Floor "bf16_floor" (BF16) (BF16) "Rounds down to an integer.";
        Bf16Ceil "bf16_ceil" (BF16) (BF16) "Rounds up to an integer.";
        Bf16Trunc "bf16_trunc" (BF16) (BF16) "Rounds toward zero to an integer.";
        Bf16Rint "bf16_rint" (BF16) (BF16) "Rounds to the nearest integer, ties to even.";
        Bf16Round "bf16_round" (BF16) (BF16) "As `gpu_round`.";
        Bf16Ldexp "bf16_ldexp" (BF16, EXPONENT) (BF16) "As `gpu_ldexp`.";
        Bf16Frexp "bf16_frexp" (BF16) (BF16, EXPONENT) "As `gpu_frexp`.";
        Bf16Canonicalize "bf16_canonicalize" (BF16) (BF16) "Quiets a signalling NaN.";
        Bf16Class "bf16_class" (BF16, CLASSES) (BOOL) "As `gpu_class`.";
        Bf16Compare "bf16_compare" (BF16, BF16, RELATIONS) (BOOL)
            "Whether the relation is one of: 1 equal, 2 greater, 4 less, 8 unordered.";
        Bf16Exp "bf16_exp" (BF16) (BF16) "e to the power.";
        Bf16Exp2 "bf16_exp2" (BF16) (BF16) "2 to the power.";
        Bf16Exp10 "bf16_exp10" (BF16) (BF16) "10 to the power.";
        Bf16Log "bf16_log" (BF16) (BF16) "The natural logarithm.";
        Bf16Log2 "bf16_log2" (BF16) (BF16) "The logarithm to base 2.";
        Bf16Log10 "bf16_log10" (BF16) (BF16) "The logarithm to base 10.";
        Bf16Sin "bf16_sin" (BF16) (BF16) "The sine of radians.";
        Bf16Cos "bf16_cos" (BF16) (BF16) "The cosine of radians.";
        Bf16FromFloat "bf16_from_float" (OTHER_FLOAT) (BF16) "Rounds a float.";
        Bf16ToFloat "bf16_to_float" (BF16) (OTHER_FLOAT) "Converts to a float.";
        Bf16FromSint "bf16_from_sint" (OTHER_INT) (BF16) "Rounds a signed integer.";
        Bf16FromUint "bf16_from_uint" (OTHER_INT) (BF16) "Rounds an unsigned integer.";
        Bf16ToSint "bf16_to_sint" (BF16) (OTHER_INT) "As `gpu_to_sint`.";
        Bf16ToUint "bf16_to_uint" (BF16) (OTHER_INT) "As `gpu_to_uint`.";
        Bf16ToSintSat "bf16_to_sint_sat" (BF16) (OTHER_INT) "As CLIF's `fcvt_to_sint_sat`.";
        Bf16ToUintSat "bf16_to_uint_sat" (BF16) (OTHER_INT) "As CLIF's `fcvt_to_uint_sat`.";
        Bf16RoundBits "bf16_round_bits" (WORD) (WORD)
            "`x + 0x7fff + (x >> 16 & 1)`: an f32's bits, rounded into the high half.";
    }

    // Floating point.
    Elementwise Operands {
        Fmuladd "gpu_fmuladd" (FLOAT, FLOAT, FLOAT) (FLOAT) "`a * b + c`, fused or not.";
        Frem "gpu_frem" (FLOAT, FLOAT) (FLOAT) "The remainder, as C's `fmod`.";
        Minnum "gpu_minnum" (FLOAT, FLOAT) (FLOAT)
            "The lesser, ignoring a quiet NaN. A signalling one is ignored or gives NaN.";
        Maxnum "gpu_maxnum" (FLOAT, FLOAT) (FLOAT) "The greater, with NaN as in `gpu_minnum`.";
        Minimumnum "gpu_minimumnum" (FLOAT, FLOAT) (FLOAT) "The lesser, ignoring any NaN; -0 < 0.";
        Maximumnum "gpu_maximumnum" (FLOAT, FLOAT) (FLOAT) "The greater, ignoring any NaN; -0 < 0.";
        Round "gpu_round" (FLOAT) (FLOAT) "Rounds to the nearest integer, ties away from zero.";
        Sign "gpu_sign" (FLOAT) (FLOAT) "1 or -1 by the sign; a zero stays itself; NaN gives 0.";
        Ldexp "gpu_ldexp" (FLOAT, EXPONENT) (FLOAT) "`a` times 2 to the power `b`.";
        Frexp "gpu_frexp" (FLOAT) (FLOAT, EXPONENT) "The fraction in [0.5, 1) and the exponent.";
        Canonicalize "gpu_canonicalize" (FLOAT) (FLOAT)
            "Quiets a signalling NaN, and flushes a denormal if the mode does.";
        Class "gpu_class" (FLOAT, CLASSES) (BOOL)
            "Whether the class is in the mask. From bit 0: sNaN, qNaN, -inf, -normal, -denormal, \
             -0, +0, +denormal, +normal, +inf.";
        Exp "gpu_exp" (F16_F32) (F16_F32) "e to the power.";
        Exp2 "gpu_exp2" (F16_F32) (F16_F32) "2 to the power.";
        Exp10 "gpu_exp10" (F16_F32) (F16_F32) "10 to the power.";
        Log "gpu_log" (F16_F32) (F16_F32) "The natural logarithm.";
        Log2 "gpu_log2" (F16_F32) (F16_F32) "The logarithm to base 2.";
        Log10 "gpu_log10" (F16_F32) (F16_F32) "The logarithm to base 10.";
        Sin "gpu_sin" (F16_F32) (F16_F32) "The sine of radians.";
        Cos "gpu_cos" (F16_F32) (F16_F32) "The cosine of radians.";
        ToSint "gpu_to_sint" (FLOAT) (OTHER_INT) "Truncates to signed; any value if it does not fit.";
        ToUint "gpu_to_uint" (FLOAT) (OTHER_INT) "Truncates to unsigned; any value if it does not fit.";
    }

    // The hardware's own floating-point operations.
    Elementwise Operands {
        Rcp "gpu_rcp" (FLOAT) (FLOAT) "`v_rcp`: an approximate reciprocal.";
        Rsq "gpu_rsq" (FLOAT) (FLOAT) "`v_rsq`: an approximate reciprocal square root.";
        SqrtApprox "gpu_sqrt_approx" (FLOAT) (FLOAT) "`v_sqrt`: an approximate square root.";
        Exp2Approx "gpu_exp2_approx" (F16_F32) (F16_F32) "`v_exp`, which flushes f32 denormals.";
        Log2Approx "gpu_log2_approx" (F16_F32) (F16_F32) "`v_log`, which flushes f32 denormals.";
        SinTurns "gpu_sin_turns" (F16_F32) (F16_F32) "`v_sin`: the sine of whole turns.";
        CosTurns "gpu_cos_turns" (F16_F32) (F16_F32) "`v_cos`: the cosine of whole turns.";
        Fract "gpu_fract" (FLOAT) (FLOAT) "`v_fract`: `x - floor(x)`, kept below 1.";
        FrexpMant "gpu_frexp_mant" (FLOAT) (FLOAT) "The first result of `gpu_frexp`.";
        FrexpExp "gpu_frexp_exp" (FLOAT) (EXPONENT) "The second result of `gpu_frexp`.";
        Med3 "gpu_med3" (F16_F32, F16_F32, F16_F32) (F16_F32) "`v_med3`: the median.";
        DivFixup "gpu_div_fixup" (FLOAT, FLOAT, FLOAT) (FLOAT)
            "`v_div_fixup` of a quotient, its denominator and its numerator.";
    }
    Pure Operands {
        DivScale "gpu_div_scale" (F32_F64, F32_F64, NUMERATOR) (F32_F64, I8)
            "`v_div_scale` of `a / b`: scales `a` if the constant is 1, and else `b`.";
        DivFmas "gpu_div_fmas" (F32_F64, F32_F64, F32_F64, I8) (F32_F64)
            "`v_div_fmas`: a fused multiply-add that undoes `gpu_div_scale`.";
        PackF16TowardZero "gpu_pack_f16_toward_zero" (F32, F32) (F16X2)
            "`v_cvt_pkrtz`: two floats, each rounded toward zero.";
        RoundToBf16 "gpu_round_to_bf16" (F32) (I32)
            "`v_cvt_pk_bf16_f32`: `a` as bf16 in the high half, and 0 in the low one.";
        Dot2F16 "gpu_dot2_f16" (F16X2, F16X2, F32, CLAMP) (F32) "`v_dot2_f32_f16`.";
        Dot2Bf16 "gpu_dot2_bf16" (I16X2, I16X2, F32, CLAMP) (F32) "`v_dot2_f32_bf16`.";
        Dot2F16F16 "gpu_dot2_f16_f16" (F16X2, F16X2, F16) (F16) "`v_dot2_f16_f16`.";
        Dot2Bf16Bf16 "gpu_dot2_bf16_bf16" (I16X2, I16X2, I16) (I16) "`v_dot2_bf16_bf16`.";
        MulLegacy "gpu_mul_legacy" (F32, F32) (F32) "`a * b`, but +0 if either is zero.";
        FmaLegacy "gpu_fma_legacy" (F32, F32, F32) (F32)
            "`a * b + c`, rounded once, but `c` if a factor is zero.";
        MadFlush "gpu_mad_flush" (F16_F32, F16_F32, F16_F32) (F16_F32)
            "`v_mad`: `a * b + c`, rounded twice, with every denormal flushed.";
        RsqClamp "gpu_rsq_clamp" (F32_F64) (F32_F64)
            "`gpu_rsq`, kept finite; any value in place of NaN.";
        TrigPreop "gpu_trig_preop" (F64, I32) (F64)
            "`v_trig_preop`: piece `b` of the bits of 2/π that reduce the angle `a`.";
        CubeFace "gpu_cube_face" (F32, F32, F32) (F32)
            "`v_cubeid`: the face of a cube, 0 to 5, that a direction points at.";
        CubeS "gpu_cube_s" (F32, F32, F32) (F32) "`v_cubesc`: the first coordinate on that face.";
        CubeT "gpu_cube_t" (F32, F32, F32) (F32) "`v_cubetc`: the second coordinate on that face.";
        CubeMajor "gpu_cube_major" (F32, F32, F32) (F32)
            "`v_cubema`: twice the component of greatest magnitude.";
        Sixteenths "gpu_sixteenths" (I32) (F32)
            "`v_cvt_off_f32_i4`: the signed low nibble, over 16.";
        PackSnorm "gpu_pack_snorm" (F32, F32) (I16X2)
            "Two floats, clamped to [-1, 1], times 32767, rounded. NaN gives 0.";
        PackUnorm "gpu_pack_unorm" (F32, F32) (I16X2)
            "Two floats, clamped to [0, 1], times 65535, rounded. NaN gives 0.";
        PackByte "gpu_pack_byte" (F32, I32, I32) (I32)
            "`c`, with `a` rounded and clamped into the byte `b` modulo 4. NaN gives 0.";
        Fp8ToF32 "gpu_fp8_to_f32" (I32, BYTE) (F32) "Converts the fp8 in a byte.";
        Fp8PairToF32 "gpu_fp8_pair_to_f32" (I32, HIGH) (F32X2) "Converts the two fp8 in a half.";
        PackFp8 "gpu_pack_fp8" (F32, F32, I32, HIGH) (I32)
            "`c`, with `a` and `b` rounded to fp8 in one half.";
        PackFp8Stochastic "gpu_pack_fp8_stochastic" (F32, I32, I32, BYTE) (I32)
            "`c`, with `a` as fp8 in one byte, rounded up or down by the random bits `b`.";
        Bf8ToF32 "gpu_bf8_to_f32" (I32, BYTE) (F32) "Converts the bf8 in a byte.";
        Bf8PairToF32 "gpu_bf8_pair_to_f32" (I32, HIGH) (F32X2) "Converts the two bf8 in a half.";
        PackBf8 "gpu_pack_bf8" (F32, F32, I32, HIGH) (I32)
            "`c`, with `a` and `b` rounded to bf8 in one half.";
        PackBf8Stochastic "gpu_pack_bf8_stochastic" (F32, I32, I32, BYTE) (I32)
            "`c`, with `a` as bf8 in one byte, rounded up or down by the random bits `b`.";
        NarrowStochastic "gpu_narrow_stochastic" (F32, I32) (F16_BF16)
            "`a` as f16 or bf16, rounded up or down by the random bits `b`.";
        UnpackScaled "gpu_unpack_scaled" (WORDS, F32, FORMAT, PART) (ANY)
            "The narrow floats in one part of `a`, times the power of two in `b`.";
        PackScaled "gpu_pack_scaled" (OTHER, F32, I32_SUMS, FORMAT, PART) (I32_SUMS)
            "`c`, with the elements of `a`, over the power of two in `b`, rounded into one part.";
        PackScaledStochastic "gpu_pack_scaled_stochastic" (OTHER, I32, F32, I32_SUMS, FORMAT, PART) (I32_SUMS)
            "As `gpu_pack_scaled`, rounded up or down by the random bits `b`.";
        Dot4Fp8Fp8 "gpu_dot4_fp8_fp8" (I32, I32, F32) (F32)
            "The dot product of four fp8 and four fp8, plus `c`.";
        Dot4Fp8Bf8 "gpu_dot4_fp8_bf8" (I32, I32, F32) (F32)
            "The dot product of four fp8 and four bf8, plus `c`.";
        Dot4Bf8Fp8 "gpu_dot4_bf8_fp8" (I32, I32, F32) (F32)
            "The dot product of four bf8 and four fp8, plus `c`.";
        Dot4Bf8Bf8 "gpu_dot4_bf8_bf8" (I32, I32, F32) (F32)
            "The dot product of four bf8 and four bf8, plus `c`.";
    }

    // Integers.
    Elementwise Operands {
        Udiv "gpu_udiv" (INT, INT) (INT) "As `udiv`, but any value instead of a trap.";
        Sdiv "gpu_sdiv" (INT, INT) (INT) "As `sdiv`, but any value instead of a trap.";
        Urem "gpu_urem" (INT, INT) (INT) "As `urem`, but any value instead of a trap.";
        Srem "gpu_srem" (INT, INT) (INT) "As `srem`, but any value instead of a trap.";
        Shl "gpu_shl" (INT, INT) (INT) "As `ishl`, with an amount for each element.";
        Ushr "gpu_ushr" (INT, INT) (INT) "As `ushr`, with an amount for each element.";
        Sshr "gpu_sshr" (INT, INT) (INT) "As `sshr`, with an amount for each element.";
        FunnelLeft "gpu_funnel_left" (INT, INT, INT) (INT)
            "The high half of `a:b` shifted left by `c` modulo the width.";
        FunnelRight "gpu_funnel_right" (INT, INT, INT) (INT)
            "The low half of `a:b` shifted right by `c` modulo the width.";
        UaddSat "gpu_uadd_sat" (INT, INT) (INT) "The unsigned saturating sum.";
        SaddSat "gpu_sadd_sat" (INT, INT) (INT) "The signed saturating sum.";
        UsubSat "gpu_usub_sat" (INT, INT) (INT) "The unsigned saturating difference.";
        SsubSat "gpu_ssub_sat" (INT, INT) (INT) "The signed saturating difference.";
    }
    Pure Operands {
        Perm "gpu_perm" (I32, I32, I32) (I32) "`v_perm_b32`: the bytes of `a:b` that `c` selects.";
        Dot4Signed "gpu_dot4_signed" (I32, I32, I32, CLAMP) (I32)
            "The dot product of four signed bytes, plus `c`.";
        Dot4Unsigned "gpu_dot4_unsigned" (I32, I32, I32, CLAMP) (I32)
            "The dot product of four unsigned bytes, plus `c`.";
        Dot4Mixed "gpu_dot4_mixed" (I32, I32, I32, A_SIGNED, B_SIGNED, CLAMP) (I32)
            "The dot product of four bytes of either kind, plus the signed `c`.";
        Dot2Signed "gpu_dot2_signed" (I16X2, I16X2, I32, CLAMP) (I32)
            "The dot product of two signed halves, plus `c`.";
        Dot2Unsigned "gpu_dot2_unsigned" (I16X2, I16X2, I32, CLAMP) (I32)
            "The dot product of two unsigned halves, plus `c`.";
        Dot8Signed "gpu_dot8_signed" (I32, I32, I32, CLAMP) (I32)
            "The dot product of eight signed nibbles, plus `c`.";
        Dot8Unsigned "gpu_dot8_unsigned" (I32, I32, I32, CLAMP) (I32)
            "The dot product of eight unsigned nibbles, plus `c`.";
        Dot8Mixed "gpu_dot8_mixed" (I32, I32, I32, A_SIGNED, B_SIGNED, CLAMP) (I32)
            "The dot product of eight nibbles of either kind, plus the signed `c`.";
        Sad "gpu_sad" (I32, I32, I32) (I32)
            "The sum of the absolute differences of four bytes, plus `c`.";
        SadHigh "gpu_sad_high" (I32, I32, I32) (I32) "That sum times 65536, plus `c`.";
        SadHalves "gpu_sad_halves" (I32, I32, I32) (I32) "As `gpu_sad`, of two unsigned halves.";
        SadMasked "gpu_sad_masked" (I32, I32, I32) (I32)
            "As `gpu_sad`, without the bytes in which `b` is 0.";
        QuadSad "gpu_quad_sad" (I64, I32, I64) (I64)
            "In each 16 bits, `gpu_sad` of `a` shifted right by one more byte.";
        QuadSadMasked "gpu_quad_sad_masked" (I64, I32, I64) (I64) "The same with `gpu_sad_masked`.";
        QuadSadMaskedWords "gpu_quad_sad_masked_words" (I64, I32, I32X4) (I32X4)
            "The same, with sums of 32 bits.";
        Lerp "gpu_lerp" (I32, I32, I32) (I32)
            "The mean of each two bytes, rounded up where that of `c` is odd.";
        AlignByte "gpu_align_byte" (I32, I32, I32) (I32)
            "The low half of `a:b` shifted right by `c` modulo 4 bytes.";
        PackSigned "gpu_pack_signed" (I32, I32) (I16X2) "Two signed integers, saturated.";
        PackUnsigned "gpu_pack_unsigned" (I32, I32) (I16X2) "Two unsigned integers, saturated.";
        ShiftPackSigned "gpu_shift_pack_signed" (I32, I32, I32) (I16)
            "`a` and `b`, shifted right by `c` with their signs, and saturated to signed bytes.";
        ShiftPackUnsigned "gpu_shift_pack_unsigned" (I32, I32, I32) (I16) "The same, to unsigned bytes.";
        TruthTable "gpu_truth_table" (I16_I32, I16_I32, I16_I32, TRUTH_TABLE) (I16_I32)
            "In each position, the bit of the table that `4a + 2b + c` numbers.";
        NextRandom "gpu_next_random" (I32) (I32) "`a << 1`, xor 197 if the top bit of `a` is set.";
        Smulhi24 "gpu_smulhi24" (I32, I32) (I32)
            "Bits 32 to 63 of the signed product of the low 24 bits.";
        Umulhi24 "gpu_umulhi24" (I32, I32) (I32)
            "Bits 32 to 63 of the unsigned product of the low 24 bits.";
        LeadingSignBits "gpu_leading_sign_bits" (I32) (I32)
            "How many top bits are equal; -1 if all are.";
        ExtractWord "gpu_extract_word" (I32_SUMS, I32) (I32)
            "Lane `b` of `a`, modulo their number. It is fast where `b` is uniform.";
        InsertWord "gpu_insert_word" (I32_SUMS, I32, I32) (I32_SUMS)
            "`a`, with `c` in that lane.";
        Undef "gpu_undef" () (ANY) "Any value, which may differ at each use.";
        Freeze "gpu_freeze" (ANY) (ANY)
            "`a`, or one fixed value where `a` is undefined or rests on a false fact.";
    }

    // The dispatch.
    Pure Divergent {
        WorkitemIdX "gpu_workitem_id_x" () (I32) "The work-item's x in its workgroup.";
        WorkitemIdY "gpu_workitem_id_y" () (I32) "The work-item's y in its workgroup.";
        WorkitemIdZ "gpu_workitem_id_z" () (I32) "The work-item's z in its workgroup.";
        LaneId "gpu_lane_id" () (I32) "The work-item's lane in its wave.";
        MbcntLo "gpu_mbcnt_lo" (I32, I32) (I32) "`b` plus the bits of `a` for lower lanes 0 to 31.";
        MbcntHi "gpu_mbcnt_hi" (I32, I32) (I32) "`b` plus the bits of `a` for lower lanes 32 to 63.";
    }
    Pure Uniform {
        WorkgroupIdX "gpu_workgroup_id_x" () (I32) "The workgroup's x in the grid.";
        WorkgroupIdY "gpu_workgroup_id_y" () (I32) "The workgroup's y in the grid.";
        WorkgroupIdZ "gpu_workgroup_id_z" () (I32) "The workgroup's z in the grid.";
        WorkgroupSizeX "gpu_workgroup_size_x" () (I32) "Work-items in a workgroup along x.";
        WorkgroupSizeY "gpu_workgroup_size_y" () (I32) "Work-items in a workgroup along y.";
        WorkgroupSizeZ "gpu_workgroup_size_z" () (I32) "Work-items in a workgroup along z.";
        WorkgroupCountX "gpu_workgroup_count_x" () (I32) "Whole workgroups in the grid along x.";
        WorkgroupCountY "gpu_workgroup_count_y" () (I32) "Whole workgroups in the grid along y.";
        WorkgroupCountZ "gpu_workgroup_count_z" () (I32) "Whole workgroups in the grid along z.";
        WaveSize "gpu_wave_size" () (I32) "Lanes in a wave: 32 or 64.";
        WaveId "gpu_wave_id" () (I32) "The wave's number in its workgroup.";
        KernelArguments "gpu_kernel_arguments" () (I64) "The constant address of a kernel's arguments.";
        HiddenArguments "gpu_hidden_arguments" () (I64) "The constant address of the hidden arguments.";
        DispatchPacket "gpu_dispatch_packet" () (I64) "The constant address of the HSA dispatch packet.";
        DispatchId "gpu_dispatch_id" () (I64) "The number of the dispatch packet in its queue.";
        LdsSize "gpu_lds_size" () (I32) "The bytes of the kernel's fixed LDS, where the dynamic part starts.";
        Aperture "gpu_aperture" (SPACE) (I32) "The high half of flat addresses of LDS or the stack.";
    }

    // Memory.
    Pure Operands {
        ToFlat "gpu_to_flat" (I32, SPACE) (I64) "An LDS or private address as flat; -1 becomes 0.";
        FromFlat "gpu_from_flat" (I64, SPACE) (I32) "A flat address as LDS or private; 0 becomes -1.";
    }
    Reads Operands {
        BufferLoad "gpu_buffer_load" (I32X4, I32, I32, CACHE) (ANY)
            "Reads a raw buffer at a per-lane plus a uniform offset; 0 if out of range.";
    }
    Reads Divergent {
        StructBufferLoad "gpu_struct_buffer_load" (I32X4, I32, I32, I32, CACHE) (ANY)
            "As `gpu_buffer_load`, with the index of a structure before the offsets.";
    }
    Writes Divergent {
        BufferAtomicRmw "gpu_buffer_atomic_rmw" (ANY, I32X4, I32, I32, RMW_OP, CACHE) (ANY)
            "As `gpu_atomic_rmw`, relaxed, on 32 or 64 bits of a raw buffer; 0 if out of range.";
        BufferAtomicCas "gpu_buffer_atomic_cas" (INT, INT, I32X4, I32, I32, CACHE) (INT)
            "As `gpu_atomic_cas`, likewise.";
        StructBufferAtomicRmw "gpu_struct_buffer_atomic_rmw" (ANY, I32X4, I32, I32, I32, RMW_OP, CACHE) (ANY)
            "As `gpu_buffer_atomic_rmw`, with an index.";
        StructBufferAtomicCas "gpu_struct_buffer_atomic_cas" (INT, INT, I32X4, I32, I32, I32, CACHE) (INT)
            "As `gpu_buffer_atomic_cas`, with an index.";
        StructBufferStore "gpu_struct_buffer_store" (ANY, I32X4, I32, I32, I32, CACHE) ()
            "As `gpu_buffer_store`, with an index.";
        BufferStore "gpu_buffer_store" (ANY, I32X4, I32, I32, CACHE) ()
            "Writes a raw buffer at a per-lane plus a uniform offset, if in range.";
        LoadToLds "gpu_load_to_lds" (I32, I64, BYTES, ASYNC, CACHE) ()
            "Copies from the global `b` to the uniform LDS address `a`, plus 4 a lane, or 16 if over 4.";
        BufferLoadToLds "gpu_buffer_load_to_lds" (I32, I32X4, I32, I32, BYTES, ASYNC, CACHE) ()
            "As `gpu_load_to_lds`, from a raw buffer.";
        StructBufferLoadToLds "gpu_struct_buffer_load_to_lds" (I32, I32X4, I32, I32, I32, BYTES, ASYNC, CACHE) ()
            "The same, with an index.";
        AsyncMark "gpu_async_mark" () () "Marks the asynchronous loads to LDS so far.";
        AsyncWait "gpu_async_wait" (MARKS) ()
            "Waits for the loads before all but so many of the function's latest marks.";
        LoadTransposed "gpu_load_transposed" (ADDRESS, SPACE, BITS) (ANY)
            "A load by every lane, after which they exchange elements as the target does.";
        LoadVolatile "gpu_load_volatile" (ADDRESS, SPACE) (ANY) "A load that happens as written.";
        StoreVolatile "gpu_store_volatile" (ADDRESS, ANY, SPACE) () "A store that happens as written.";
        AtomicLoad "gpu_atomic_load" (ADDRESS, SPACE, ORDERING, SCOPE) (ANY) "An atomic load.";
        AtomicStore "gpu_atomic_store" (ADDRESS, ANY, SPACE, ORDERING, SCOPE) () "An atomic store.";
        AtomicRmw "gpu_atomic_rmw" (ADDRESS, ANY, RMW_OP, SPACE, ORDERING, SCOPE) (ANY)
            "Combines memory with `b`, and gives the old contents.";
        AtomicCas "gpu_atomic_cas" (ADDRESS, INT, INT, SPACE, ORDERING, SCOPE) (INT)
            "Stores `c` if memory holds `b`, and gives the old contents.";
        Memcpy "gpu_memcpy" (ADDRESS, ADDRESS, I32_I64, SPACE, SPACE) ()
            "Copies `c` bytes from `b` to `a`, which are equal or do not overlap.";
        Memmove "gpu_memmove" (ADDRESS, ADDRESS, I32_I64, SPACE, SPACE) ()
            "Copies `c` bytes from `b` to `a`, which may overlap.";
        Memset "gpu_memset" (ADDRESS, I8, I32_I64, SPACE) () "Sets `c` bytes at `a` to `b`.";
        LifetimeStart "gpu_lifetime_start" (I32) ()
            "The stack slot at `a` comes into use, with undefined contents.";
        LifetimeEnd "gpu_lifetime_end" (I32) () "The stack slot at `a` goes out of use.";
        Fence "gpu_fence" (ORDERING, SCOPE) () "Orders the accesses around it.";
        Barrier "gpu_barrier" () () "Waits for the workgroup, and makes its writes visible.";
        ExecutionBarrier "gpu_execution_barrier" () () "Waits for the workgroup; orders no memory.";
        BarrierSignal "gpu_barrier_signal" () () "The half of that barrier that says the wave has come.";
        BarrierWait "gpu_barrier_wait" () () "The half that waits for the others.";
        Waitcnt "gpu_waitcnt" (COUNTS) ()
            "Waits at least as `s_waitcnt` would. No access of memory that can change crosses it.";
        Sleep "gpu_sleep" (DURATION) () "Idles the wave for about 64 clocks a unit.";
        SetPriority "gpu_set_priority" (PRIORITY) ()
            "Of the waves that could issue, one of higher priority does. Two bits count.";
        ScheduleBarrier "gpu_schedule_barrier" (KINDS) ()
            "The scheduler moves nothing across it. LLVM's mask of the kinds that may cross is allowed.";
        ScheduleGroup "gpu_schedule_group" (KINDS, COUNT, PIPELINE) ()
            "So many earlier instructions of these kinds come next in their pipeline, as in LLVM.";
    }

    // The wave as a whole.
    Writes Uniform {
        Clock "gpu_clock" () (I64) "The core's cycle counter, which on gfx11 has 20 bits.";
        SteadyClock "gpu_steady_clock" () (I64) "A counter of constant rate; 0 on hawaii.";
        GetMode "gpu_get_mode" (FIRST_BIT, BITS) (I32) "A field of the MODE register.";
        SetMode "gpu_set_mode" (FIRST_BIT, BITS, I32) ()
            "Sets a field of the MODE register to the uniform `c`. The function must be `strict`.";
        SendMessage "gpu_send_message" (MESSAGE, I32) () "`s_sendmsg`, with the uniform `b` in `m0`.";
        EndProgram "gpu_end_program" () () "Ends the wave, with its inactive lanes too.";
    }
    Writes Divergent {
        AsmVolatile "gpu_asm_volatile" (STATEMENT, REST) (REST)
            "As `gpu_asm`, but it always runs, and may access any memory.";
    }
    Convergent Divergent {
        Asm "gpu_asm" (STATEMENT, REST) (REST) "Runs inline assembly that only computes its results.";
        SetInactive "gpu_set_inactive" (ANY, ANY) (ANY)
            "`a`. For `gpu_whole_wave`, the inactive lanes have the uniform `b`.";
        WholeWave "gpu_whole_wave" (ANY) (ANY)
            "`a`, as computed from `gpu_set_inactive` with every lane active.";
    }

    // Across lanes.
    Convergent Uniform {
        WaveReduce "gpu_wave_reduce" (NUMBER, RMW_OP) (NUMBER)
            "Combines the active lanes' values in any order, by a sum, an extremum or a bitwise `#op`.";
        Ballot "gpu_ballot" (I8) (I32_I64) "A bit for each active lane whose operand is not 0.";
        ReadFirstLane "gpu_read_first_lane" (ANY) (ANY) "The value in the first active lane.";
        ReadLane "gpu_read_lane" (ANY, I32) (ANY) "The value in lane `b`, which is uniform.";
    }
    Convergent Divergent {
        WriteLane "gpu_write_lane" (ANY, I32, ANY) (ANY) "`c`, but the uniform `a` in lane `b`.";
        Bpermute "gpu_bpermute" (I32, ANY) (ANY) "`b` from the lane numbered `a / 4`.";
        Permute "gpu_permute" (I32, ANY) (ANY) "Sends `b` to the lane numbered `a / 4`.";
        DsBpermute "gpu_ds_bpermute" (I32, ANY) (ANY)
            "As `gpu_bpermute`, but before gfx12, RDNA stays within each 32 lanes.";
        DsPermute "gpu_ds_permute" (I32, ANY) (ANY) "As `gpu_permute`, with the same limit.";
        Swizzle "gpu_swizzle" (ANY, PATTERN) (ANY) "`ds_swizzle_b32`.";
        UpdateDpp "gpu_update_dpp" (ANY, ANY, CONTROL, ROWS, BANKS, BOUND) (ANY)
            "`b` from the lane that DPP picks; `a` where the write is disabled.";
        Permlane16 "gpu_permlane16" (ANY, ANY, I32, I32, INACTIVE, BOUND) (ANY)
            "`b` from the lane of this row that the nibbles of `d:c` pick; else `a`.";
        Permlanex16 "gpu_permlanex16" (ANY, ANY, I32, I32, INACTIVE, BOUND) (ANY)
            "As `gpu_permlane16`, from the other row.";
        Permlane16Var "gpu_permlane16_var" (ANY, ANY, I32, INACTIVE, BOUND) (ANY)
            "As `gpu_permlane16`, where each lane's own `c` picks.";
        Permlanex16Var "gpu_permlanex16_var" (ANY, ANY, I32, INACTIVE, BOUND) (ANY)
            "The same, from the other row.";
        Permlane16Swap "gpu_permlane16_swap" (I32, I32, INACTIVE, BOUND) (I32X2)
            "`a` and `b`, with the odd rows of `a` and the even rows of `b` exchanged.";
        Permlane32Swap "gpu_permlane32_swap" (I32, I32, INACTIVE, BOUND) (I32X2)
            "The same, with the upper half of `a` and the lower half of `b`.";
        Permlane64 "gpu_permlane64" (ANY) (ANY)
            "The value in the other half of a wave of 64; `a` itself in one of 32.";
        Dpp8 "gpu_dpp8" (ANY, SELECTORS) (ANY)
            "The value in the lane of these eight that this lane's three bits pick; 0 if it is inactive.";

        WmmaF32F16 "gpu_wmma_f32_16x16x16_f16" (F16S, F16S, F32_SUMS) (F32_SUMS) "WMMA: `a * b + c`.";
        WmmaF32Bf16 "gpu_wmma_f32_16x16x16_bf16" (BF16S, BF16S, F32_SUMS) (F32_SUMS) "WMMA: `a * b + c`.";
        WmmaF16F16 "gpu_wmma_f16_16x16x16_f16" (F16S, F16S, F16_SUMS, HIGH) (F16_SUMS)
            "WMMA. On gfx11, on the even or the odd elements of `c`; the others are undefined.";
        WmmaBf16Bf16 "gpu_wmma_bf16_16x16x16_bf16" (BF16S, BF16S, BF16_SUMS, HIGH) (BF16_SUMS)
            "WMMA. On gfx11, on the even or the odd elements of `c`; the others are undefined.";
        WmmaF16F16Tied "gpu_wmma_f16_16x16x16_f16_tied" (F16S, F16S, F16_SUMS, HIGH) (F16_SUMS)
            "WMMA on the even or the odd elements of `c`; the others are kept.";
        WmmaBf16Bf16Tied "gpu_wmma_bf16_16x16x16_bf16_tied" (BF16S, BF16S, BF16_SUMS, HIGH) (BF16_SUMS)
            "WMMA on the even or the odd elements of `c`; the others are kept.";
        WmmaI32Iu8 "gpu_wmma_i32_16x16x16_iu8" (WORDS, WORDS, I32_SUMS, A_SIGNED, B_SIGNED, CLAMP) (I32_SUMS)
            "WMMA of bytes.";
        WmmaI32Iu4 "gpu_wmma_i32_16x16x16_iu4" (WORDS, WORDS, I32_SUMS, A_SIGNED, B_SIGNED, CLAMP) (I32_SUMS)
            "WMMA of nibbles.";
        Mfma4x4x4F16 "gpu_mfma_f32_4x4x4_f16" (F16X4, F16X4, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA, in 16 blocks.";
        Mfma16x16x4F16 "gpu_mfma_f32_16x16x4_f16" (F16X4, F16X4, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA, in 4 blocks.";
        Mfma32x32x4F16 "gpu_mfma_f32_32x32x4_f16" (F16X4, F16X4, F32X32, CBSZ, ABID, BLGP) (F32X32)
            "MFMA, in 2 blocks.";
        Mfma16x16x16F16 "gpu_mfma_f32_16x16x16_f16" (F16X4, F16X4, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA: `a * b + c`.";
        Mfma32x32x8F16 "gpu_mfma_f32_32x32x8_f16" (F16X4, F16X4, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA: `a * b + c`.";
        Mfma4x4x4Bf16 "gpu_mfma_f32_4x4x4_bf16" (I16X4, I16X4, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA, in 16 blocks.";
        Mfma16x16x4Bf16 "gpu_mfma_f32_16x16x4_bf16" (I16X4, I16X4, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA, in 4 blocks.";
        Mfma32x32x4Bf16 "gpu_mfma_f32_32x32x4_bf16" (I16X4, I16X4, F32X32, CBSZ, ABID, BLGP) (F32X32)
            "MFMA, in 2 blocks.";
        Mfma16x16x16Bf16 "gpu_mfma_f32_16x16x16_bf16" (I16X4, I16X4, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA: `a * b + c`.";
        Mfma32x32x8Bf16 "gpu_mfma_f32_32x32x8_bf16" (I16X4, I16X4, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA: `a * b + c`.";
        Mfma4x4x1F32 "gpu_mfma_f32_4x4x1_f32" (F32, F32, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA, in 16 blocks.";
        Mfma16x16x1F32 "gpu_mfma_f32_16x16x1_f32" (F32, F32, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA, in 4 blocks.";
        Mfma32x32x1F32 "gpu_mfma_f32_32x32x1_f32" (F32, F32, F32X32, CBSZ, ABID, BLGP) (F32X32)
            "MFMA, in 2 blocks.";
        Mfma16x16x4F32 "gpu_mfma_f32_16x16x4_f32" (F32, F32, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA: `a * b + c`.";
        Mfma32x32x2F32 "gpu_mfma_f32_32x32x2_f32" (F32, F32, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA: `a * b + c`.";
        Mfma16x16x8Xf32 "gpu_mfma_f32_16x16x8_xf32" (F32X2, F32X2, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA of factors cut to 10 fraction bits.";
        Mfma32x32x4Xf32 "gpu_mfma_f32_32x32x4_xf32" (F32X2, F32X2, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA of factors cut to 10 fraction bits.";
        Mfma4x4x4F64 "gpu_mfma_f64_4x4x4_f64" (F64, F64, F64, CBSZ, ABID, NEGATE) (F64)
            "MFMA, in 4 blocks.";
        Mfma16x16x4F64 "gpu_mfma_f64_16x16x4_f64" (F64, F64, F64X4, CBSZ, ABID, NEGATE) (F64X4)
            "MFMA: `a * b + c`.";
        Mfma4x4x4I8 "gpu_mfma_i32_4x4x4_i8" (I32, I32, I32X4, CBSZ, ABID, BLGP) (I32X4)
            "MFMA of signed bytes, in 16 blocks.";
        Mfma16x16x4I8 "gpu_mfma_i32_16x16x4_i8" (I32, I32, I32X16, CBSZ, ABID, BLGP) (I32X16)
            "MFMA of signed bytes, in 4 blocks.";
        Mfma32x32x4I8 "gpu_mfma_i32_32x32x4_i8" (I32, I32, I32X32, CBSZ, ABID, BLGP) (I32X32)
            "MFMA of signed bytes, in 2 blocks.";
        Mfma16x16x32I8 "gpu_mfma_i32_16x16x32_i8" (I64, I64, I32X4, CBSZ, ABID, BLGP) (I32X4)
            "MFMA of signed bytes.";
        Mfma32x32x16I8 "gpu_mfma_i32_32x32x16_i8" (I64, I64, I32X16, CBSZ, ABID, BLGP) (I32X16)
            "MFMA of signed bytes.";
        Mfma16x16x32Fp8Fp8 "gpu_mfma_f32_16x16x32_fp8_fp8" (I64, I64, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA of fp8 by fp8.";
        Mfma16x16x32Fp8Bf8 "gpu_mfma_f32_16x16x32_fp8_bf8" (I64, I64, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA of fp8 by bf8.";
        Mfma16x16x32Bf8Fp8 "gpu_mfma_f32_16x16x32_bf8_fp8" (I64, I64, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA of bf8 by fp8.";
        Mfma16x16x32Bf8Bf8 "gpu_mfma_f32_16x16x32_bf8_bf8" (I64, I64, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA of bf8 by bf8.";
        Mfma32x32x16Fp8Fp8 "gpu_mfma_f32_32x32x16_fp8_fp8" (I64, I64, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA of fp8 by fp8.";
        Mfma32x32x16Fp8Bf8 "gpu_mfma_f32_32x32x16_fp8_bf8" (I64, I64, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA of fp8 by bf8.";
        Mfma32x32x16Bf8Fp8 "gpu_mfma_f32_32x32x16_bf8_fp8" (I64, I64, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA of bf8 by fp8.";
        Mfma32x32x16Bf8Bf8 "gpu_mfma_f32_32x32x16_bf8_bf8" (I64, I64, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA of bf8 by bf8.";
        Smfmac16x16x32F16 "gpu_smfmac_f32_16x16x32_f16" (F16X4, F16X8, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac32x32x16F16 "gpu_smfmac_f32_32x32x16_f16" (F16X4, F16X8, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac16x16x32Bf16 "gpu_smfmac_f32_16x16x32_bf16" (I16X4, I16X8, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac32x32x16Bf16 "gpu_smfmac_f32_32x32x16_bf16" (I16X4, I16X8, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac16x16x64I8 "gpu_smfmac_i32_16x16x64_i8" (I32X2, I32X4, I32X4, I32, CBSZ, ABID) (I32X4)
            "Sparse MFMA.";
        Smfmac32x32x32I8 "gpu_smfmac_i32_32x32x32_i8" (I32X2, I32X4, I32X16, I32, CBSZ, ABID) (I32X16)
            "Sparse MFMA.";
        Smfmac16x16x64Fp8Fp8 "gpu_smfmac_f32_16x16x64_fp8_fp8" (I32X2, I32X4, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac16x16x64Fp8Bf8 "gpu_smfmac_f32_16x16x64_fp8_bf8" (I32X2, I32X4, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac16x16x64Bf8Fp8 "gpu_smfmac_f32_16x16x64_bf8_fp8" (I32X2, I32X4, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac16x16x64Bf8Bf8 "gpu_smfmac_f32_16x16x64_bf8_bf8" (I32X2, I32X4, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac32x32x32Fp8Fp8 "gpu_smfmac_f32_32x32x32_fp8_fp8" (I32X2, I32X4, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac32x32x32Fp8Bf8 "gpu_smfmac_f32_32x32x32_fp8_bf8" (I32X2, I32X4, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac32x32x32Bf8Fp8 "gpu_smfmac_f32_32x32x32_bf8_fp8" (I32X2, I32X4, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac32x32x32Bf8Bf8 "gpu_smfmac_f32_32x32x32_bf8_bf8" (I32X2, I32X4, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Mfma4x4x2Bf16 "gpu_mfma_f32_4x4x2_bf16" (I16X2, I16X2, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA, in 16 blocks.";
        Mfma16x16x2Bf16 "gpu_mfma_f32_16x16x2_bf16" (I16X2, I16X2, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA, in 4 blocks.";
        Mfma32x32x2Bf16 "gpu_mfma_f32_32x32x2_bf16" (I16X2, I16X2, F32X32, CBSZ, ABID, BLGP) (F32X32)
            "MFMA, in 2 blocks.";
        Mfma16x16x8Bf16 "gpu_mfma_f32_16x16x8_bf16" (I16X2, I16X2, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA: `a * b + c`.";
        Mfma32x32x4Bf16OneBlock "gpu_mfma_f32_32x32x4_bf16_1b" (I16X2, I16X2, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA: `a * b + c`.";
        Mfma16x16x16I8 "gpu_mfma_i32_16x16x16_i8" (I32, I32, I32X4, CBSZ, ABID, BLGP) (I32X4)
            "MFMA of signed bytes.";
        Mfma32x32x8I8 "gpu_mfma_i32_32x32x8_i8" (I32, I32, I32X16, CBSZ, ABID, BLGP) (I32X16)
            "MFMA of signed bytes.";
        Mfma16x16x64I8 "gpu_mfma_i32_16x16x64_i8" (I32X4, I32X4, I32X4, CBSZ, ABID, BLGP) (I32X4)
            "MFMA of signed bytes.";
        Mfma32x32x32I8 "gpu_mfma_i32_32x32x32_i8" (I32X4, I32X4, I32X16, CBSZ, ABID, BLGP) (I32X16)
            "MFMA of signed bytes.";
        Mfma16x16x32F16 "gpu_mfma_f32_16x16x32_f16" (F16X8, F16X8, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA: `a * b + c`.";
        Mfma32x32x16F16 "gpu_mfma_f32_32x32x16_f16" (F16X8, F16X8, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA: `a * b + c`.";
        Mfma16x16x32Bf16 "gpu_mfma_f32_16x16x32_bf16" (I16X8, I16X8, F32X4, CBSZ, ABID, BLGP) (F32X4)
            "MFMA: `a * b + c`.";
        Mfma32x32x16Bf16 "gpu_mfma_f32_32x32x16_bf16" (I16X8, I16X8, F32X16, CBSZ, ABID, BLGP) (F32X16)
            "MFMA: `a * b + c`.";
        Mfma16x16x128F8f6f4 "gpu_mfma_f32_16x16x128_f8f6f4" (WORDS, WORDS, F32X4, A_FORMAT, B_FORMAT) (F32X4)
            "MFMA of narrow floats, from the first words of `a` and `b`.";
        Mfma16x16x128Scaled "gpu_mfma_f32_16x16x128_f8f6f4_scaled" (WORDS, WORDS, F32X4, I32, I32, A_FORMAT, B_FORMAT, BYTE, BYTE) (F32X4)
            "The same, with a byte of `d` and of `e` as the exponents of each 32 factors.";
        Mfma32x32x64F8f6f4 "gpu_mfma_f32_32x32x64_f8f6f4" (WORDS, WORDS, F32X16, A_FORMAT, B_FORMAT) (F32X16)
            "MFMA of narrow floats, from the first words of `a` and `b`.";
        Mfma32x32x64Scaled "gpu_mfma_f32_32x32x64_f8f6f4_scaled" (WORDS, WORDS, F32X16, I32, I32, A_FORMAT, B_FORMAT, BYTE, BYTE) (F32X16)
            "The same, with a byte of `d` and of `e` as the exponents of each 32 factors.";
        Smfmac16x16x64F16 "gpu_smfmac_f32_16x16x64_f16" (F16X8, F16X16, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac32x32x32F16 "gpu_smfmac_f32_32x32x32_f16" (F16X8, F16X16, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac16x16x64Bf16 "gpu_smfmac_f32_16x16x64_bf16" (I16X8, I16X16, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac32x32x32Bf16 "gpu_smfmac_f32_32x32x32_bf16" (I16X8, I16X16, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac16x16x128I8 "gpu_smfmac_i32_16x16x128_i8" (I32X4, I32X8, I32X4, I32, CBSZ, ABID) (I32X4)
            "Sparse MFMA.";
        Smfmac16x16x128Fp8Fp8 "gpu_smfmac_f32_16x16x128_fp8_fp8" (I32X4, I32X8, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac16x16x128Fp8Bf8 "gpu_smfmac_f32_16x16x128_fp8_bf8" (I32X4, I32X8, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac16x16x128Bf8Fp8 "gpu_smfmac_f32_16x16x128_bf8_fp8" (I32X4, I32X8, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac16x16x128Bf8Bf8 "gpu_smfmac_f32_16x16x128_bf8_bf8" (I32X4, I32X8, F32X4, I32, CBSZ, ABID) (F32X4)
            "Sparse MFMA.";
        Smfmac32x32x64I8 "gpu_smfmac_i32_32x32x64_i8" (I32X4, I32X8, I32X16, I32, CBSZ, ABID) (I32X16)
            "Sparse MFMA.";
        Smfmac32x32x64Fp8Fp8 "gpu_smfmac_f32_32x32x64_fp8_fp8" (I32X4, I32X8, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac32x32x64Fp8Bf8 "gpu_smfmac_f32_32x32x64_fp8_bf8" (I32X4, I32X8, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac32x32x64Bf8Fp8 "gpu_smfmac_f32_32x32x64_bf8_fp8" (I32X4, I32X8, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        Smfmac32x32x64Bf8Bf8 "gpu_smfmac_f32_32x32x64_bf8_bf8" (I32X4, I32X8, F32X16, I32, CBSZ, ABID) (F32X16)
            "Sparse MFMA.";
        WmmaI32DeepIu4 "gpu_wmma_i32_16x16x32_iu4" (WORDS, WORDS, I32_SUMS, A_SIGNED, B_SIGNED, CLAMP) (I32_SUMS)
            "WMMA of nibbles.";
        WmmaF32Fp8Fp8 "gpu_wmma_f32_16x16x16_fp8_fp8" (WORDS, WORDS, F32_SUMS) (F32_SUMS)
            "WMMA of fp8 by fp8.";
        WmmaF32Fp8Bf8 "gpu_wmma_f32_16x16x16_fp8_bf8" (WORDS, WORDS, F32_SUMS) (F32_SUMS)
            "WMMA of fp8 by bf8.";
        WmmaF32Bf8Fp8 "gpu_wmma_f32_16x16x16_bf8_fp8" (WORDS, WORDS, F32_SUMS) (F32_SUMS)
            "WMMA of bf8 by fp8.";
        WmmaF32Bf8Bf8 "gpu_wmma_f32_16x16x16_bf8_bf8" (WORDS, WORDS, F32_SUMS) (F32_SUMS)
            "WMMA of bf8 by bf8.";
        SwmmacF32F16 "gpu_swmmac_f32_16x16x32_f16" (F16S, F16S, F32_SUMS, INDICES) (F32_SUMS)
            "Sparse WMMA.";
        SwmmacF32Bf16 "gpu_swmmac_f32_16x16x32_bf16" (BF16S, BF16S, F32_SUMS, INDICES) (F32_SUMS)
            "Sparse WMMA.";
        SwmmacF16F16 "gpu_swmmac_f16_16x16x32_f16" (F16S, F16S, F16_SUMS, INDICES) (F16_SUMS)
            "Sparse WMMA.";
        SwmmacBf16Bf16 "gpu_swmmac_bf16_16x16x32_bf16" (BF16S, BF16S, BF16_SUMS, INDICES) (BF16_SUMS)
            "Sparse WMMA.";
        SwmmacF32Fp8Fp8 "gpu_swmmac_f32_16x16x32_fp8_fp8" (WORDS, WORDS, F32_SUMS, INDICES) (F32_SUMS)
            "Sparse WMMA.";
        SwmmacF32Fp8Bf8 "gpu_swmmac_f32_16x16x32_fp8_bf8" (WORDS, WORDS, F32_SUMS, INDICES) (F32_SUMS)
            "Sparse WMMA.";
        SwmmacF32Bf8Fp8 "gpu_swmmac_f32_16x16x32_bf8_fp8" (WORDS, WORDS, F32_SUMS, INDICES) (F32_SUMS)
            "Sparse WMMA.";
        SwmmacF32Bf8Bf8 "gpu_swmmac_f32_16x16x32_bf8_bf8" (WORDS, WORDS, F32_SUMS, INDICES) (F32_SUMS)
            "Sparse WMMA.";
        SwmmacI32Iu8 "gpu_swmmac_i32_16x16x32_iu8" (WORDS, WORDS, I32_SUMS, INDICES, A_SIGNED, B_SIGNED, CLAMP) (I32_SUMS)
            "Sparse WMMA.";
        SwmmacI32Iu4 "gpu_swmmac_i32_16x16x32_iu4" (WORDS, WORDS, I32_SUMS, INDICES, A_SIGNED, B_SIGNED, CLAMP) (I32_SUMS)
            "Sparse WMMA.";
        SwmmacI32DeepIu4 "gpu_swmmac_i32_16x16x64_iu4" (WORDS, WORDS, I32_SUMS, INDICES, A_SIGNED, B_SIGNED, CLAMP) (I32_SUMS)
            "Sparse WMMA.";
    }
}
