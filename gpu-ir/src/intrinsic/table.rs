//! One row for each intrinsic.

use super::{Effect, IntrinsicInfo, Slot, TypeSet, Variance, class};
use crate::{AddressSpace, Ordering, RmwOp, Scope};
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
const F32X8: Slot = Slot::Exactly(types::F32, 8);
const F32X16: Slot = Slot::Exactly(types::F32, 16);
const F32X32: Slot = Slot::Exactly(types::F32, 32);

pub(crate) const SPACE: Slot = Slot::Constant("space", AddressSpace::Private as u32);
const ORDERING: Slot = Slot::Constant("ordering", Ordering::SeqCst as u32);
const SCOPE: Slot = Slot::Constant("scope", Scope::System as u32);
const RMW_OP: Slot = Slot::Constant("op", RmwOp::Fmax as u32);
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
const COUNTS: Slot = Slot::Constant("counts", u32::MAX);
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
        Dot2F16 "gpu_dot2_f16" (F16X2, F16X2, F32, CLAMP) (F32) "`v_dot2_f32_f16`.";
        Dot2Bf16 "gpu_dot2_bf16" (I16X2, I16X2, F32, CLAMP) (F32) "`v_dot2_f32_bf16`.";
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
        KernelArguments "gpu_kernel_arguments" () (I64) "The constant address of a kernel's arguments.";
        HiddenArguments "gpu_hidden_arguments" () (I64) "The constant address of the hidden arguments.";
        DispatchPacket "gpu_dispatch_packet" () (I64) "The constant address of the HSA dispatch packet.";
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
    Writes Divergent {
        BufferStore "gpu_buffer_store" (ANY, I32X4, I32, I32, CACHE) ()
            "Writes a raw buffer at a per-lane plus a uniform offset, if in range.";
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
        Fence "gpu_fence" (ORDERING, SCOPE) () "Orders the accesses around it.";
        Barrier "gpu_barrier" () () "Waits for the workgroup, and makes its writes visible.";
        ExecutionBarrier "gpu_execution_barrier" () () "Waits for the workgroup; orders no memory.";
        Waitcnt "gpu_waitcnt" (COUNTS) ()
            "Waits at least as `s_waitcnt` would. No access of memory that can change crosses it.";
        Sleep "gpu_sleep" (DURATION) () "Idles the wave for about 64 clocks a unit.";
    }

    // Across lanes.
    Convergent Uniform {
        Ballot "gpu_ballot" (I8) (I32_I64) "A bit for each active lane whose operand is not 0.";
        ReadFirstLane "gpu_read_first_lane" (ANY) (ANY) "The value in the first active lane.";
        ReadLane "gpu_read_lane" (ANY, I32) (ANY) "The value in lane `b`, which is uniform.";
    }
    Convergent Divergent {
        WriteLane "gpu_write_lane" (ANY, I32, ANY) (ANY) "`c`, but the uniform `a` in lane `b`.";
        Bpermute "gpu_bpermute" (I32, ANY) (ANY) "`b` from the lane numbered `a / 4`.";
        Permute "gpu_permute" (I32, ANY) (ANY) "Sends `b` to the lane numbered `a / 4`.";
        Swizzle "gpu_swizzle" (ANY, PATTERN) (ANY) "`ds_swizzle_b32`.";
        UpdateDpp "gpu_update_dpp" (ANY, ANY, CONTROL, ROWS, BANKS, BOUND) (ANY)
            "`b` from the lane that DPP picks; `a` where the write is disabled.";
        Permlane16 "gpu_permlane16" (ANY, ANY, I32, I32, INACTIVE, BOUND) (ANY)
            "`b` from the lane of this row that the nibbles of `d:c` pick; else `a`.";
        Permlanex16 "gpu_permlanex16" (ANY, ANY, I32, I32, INACTIVE, BOUND) (ANY)
            "As `gpu_permlane16`, from the other row.";

        WmmaF32F16 "gpu_wmma_f32_16x16x16_f16" (F16X16, F16X16, F32X8) (F32X8) "WMMA: `a * b + c`.";
        WmmaF32Bf16 "gpu_wmma_f32_16x16x16_bf16" (I16X16, I16X16, F32X8) (F32X8) "WMMA: `a * b + c`.";
        WmmaF16F16 "gpu_wmma_f16_16x16x16_f16" (F16X16, F16X16, F16X16, HIGH) (F16X16)
            "WMMA on the even or the odd elements of `c`; the others are undefined.";
        WmmaBf16Bf16 "gpu_wmma_bf16_16x16x16_bf16" (I16X16, I16X16, I16X16, HIGH) (I16X16)
            "WMMA on the even or the odd elements of `c`; the others are undefined.";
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
    }
}
