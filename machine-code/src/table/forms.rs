//! What an opcode can do on a target: its forms, its modifiers and its operand rules.

use super::{
    Access, AtomicOp, Element, Format, MatrixClass, Opcode, OperandType, OtherHalf, Space, Unit,
};
use crate::codec::Layouts;
use crate::{Form, Generation, Modifiers, Target, Timing};

/// The modifiers that an instruction takes. The masks have the layout of those in
/// [`Modifiers`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AllowedModifiers {
    /// Sources that can be negated.
    pub neg: u8,
    /// Sources that take `abs`, or for packed math `neg_hi`.
    pub abs: u8,
    /// Sources, and in bit 3 the destination, whose high half can be picked.
    pub op_sel: u8,
    /// Sources that take `op_sel_hi`.
    pub op_sel_hi: u8,
    /// Whether `clamp` means something.
    pub clamp: bool,
    /// Whether `omod` means something.
    pub omod: bool,
}

impl Opcode {
    /// Whether the target has the opcode in this form.
    #[inline]
    pub fn has_form(self, target: Target, form: Form) -> bool {
        let (info, processor) = (self.info(), target.processor);
        let format = self.format(target);
        let short = format.is_short_valu() && !info.native_only;
        // VOP3 and the compares have DPP from gfx11 on.
        let wide_dpp = target.generation() >= Generation::Gfx11;
        let selects_lanes = || !info.whole_lanes && !info.native_only && !self.has_64_bit_operand();
        target.has(self)
            && match form {
                Form::Native => true,
                Form::Long => short,
                Form::Sdwa => processor.sdwa && short && selects_lanes() && info.tied.is_none(),
                Form::Dpp => {
                    processor.dpp
                        && short
                        && selects_lanes()
                        && !info.unpacks
                        && (wide_dpp || format != Format::Vopc)
                }
                Form::LongDpp => {
                    wide_dpp
                        && (short || format == Format::Vop3)
                        && selects_lanes()
                        && !info.unpacks
                }
                Form::DualX => target.dual_issue() && info.dual.is_some_and(|dual| dual.fits_x()),
                Form::DualY => target.dual_issue() && info.dual.is_some(),
            }
    }

    /// The form that takes the most operands and modifiers: [`Form::Long`] if there is one.
    #[inline]
    pub fn general_form(self, target: Target) -> Form {
        if self.has_form(target, Form::Long) { Form::Long } else { Form::Native }
    }

    /// Whether this form is laid out as VOP1, VOP2, VOPC or VOPD: the second source is a VGPR,
    /// masks and carries are `vcc`, and 16-bit operands reach only v0 to v127 under True16.
    #[inline]
    pub fn is_short(self, target: Target, form: Form) -> bool {
        !matches!(form, Form::Long | Form::LongDpp) && self.format(target).is_short_valu()
    }

    /// The modifiers that the opcode takes in this form.
    pub fn modifiers(self, target: Target, form: Form) -> AllowedModifiers {
        let (info, processor) = (self.info(), target.processor);
        if info.unit != Unit::Valu || form.is_dual() {
            return AllowedModifiers::default();
        }
        let dst = info.dsts[0].ty;
        let tied = info.tied.map_or(0, |source| 1 << source);
        let floats = if info.no_source_modifiers {
            0
        } else {
            self.sources_where(OperandType::is_float) & !tied
        };
        let halves = self.sources_where(OperandType::is_16_bit)
            | u8::from(dst.is_16_bit()) << Modifiers::DESTINATION;
        let clamp = !info.no_clamp
            && if processor.integer_clamp {
                dst.is_float() || info.srcs[0].ty.is_float() || info.saturates
            } else {
                dst.is_float() && info.dsts[1].ty == OperandType::None
            };
        if self.format(target) == Format::Vop3p {
            return self.packed_modifiers(target, floats, clamp);
        }
        let parts = if info.unpacks && processor.sdwa { 0 } else { 32 / info.part_bits - 1 };
        // gfx10 gave the 16-bit integer opcodes `op_sel` as it moved them to VOP3.
        let has_op_sel =
            info.op_sel || processor.keeps_other_half && self.format(target) == Format::Vop3;
        let long = AllowedModifiers {
            neg: floats,
            // The second result of VOP3B sits where `abs` would.
            abs: if info.dsts[1].ty == OperandType::Mask { 0 } else { floats },
            op_sel: match self {
                _ if info.permutes => 3,
                _ if self.is_scalar_transcendental() => 0,
                _ if info.writes_byte => 0b1100,
                _ if processor.true16 || has_op_sel => halves | parts,
                _ => parts,
            },
            op_sel_hi: 0,
            clamp,
            // On gfx9, the opcodes with `op_sel` have no `omod`.
            omod: dst.is_float()
                && !info.no_omod
                && (target.generation().is_rdna() || !info.op_sel),
        };
        let short = AllowedModifiers {
            op_sel: if processor.true16 { halves } else { 0 },
            ..Default::default()
        };
        match form {
            Form::Native if self.format(target).is_short_valu() => short,
            Form::Dpp => AllowedModifiers { neg: floats & 3, abs: floats & 3, ..short },
            Form::Sdwa => AllowedModifiers { op_sel: 0, ..long },
            _ => long,
        }
    }

    fn packed_modifiers(self, target: Target, floats: u8, clamp: bool) -> AllowedModifiers {
        let info = self.info();
        let none = AllowedModifiers::default();
        match info.matrix {
            Some(matrix) if matrix.class == MatrixClass::Wmma => {
                let is_integer = matrix.output == Element::I32;
                let op_sel = if matrix.sparse {
                    // It picks a set of indices, which has two bits for each element of A.
                    let bits = info.srcs[0].ty.bits(target) / matrix.inputs[0].bits() * 2;
                    (32 / bits - 1) as u8
                } else {
                    // Bit 2 picks the half of C and D.
                    u8::from(target.processor.wmma_replicates && matrix.output.bits() == 16) << 2
                };
                let neg = if is_integer { 3 } else { 0 };
                AllowedModifiers { neg, op_sel, clamp: is_integer, ..none }
            }
            // Together they number the byte that holds each scale.
            Some(matrix) if matrix.scaled => AllowedModifiers { op_sel: 3, op_sel_hi: 3, ..none },
            _ if matches!(self, Self::VDot4I32Iu8 | Self::VDot8I32Iu4) => {
                AllowedModifiers { neg: 3, clamp, ..none }
            }
            _ => {
                let selectable =
                    |ty: OperandType| !info.dot && (ty.is_packed() || ty == OperandType::Mixed);
                let op_sel = self.sources_where(selectable);
                AllowedModifiers {
                    neg: floats,
                    abs: floats,
                    op_sel,
                    op_sel_hi: op_sel,
                    clamp,
                    omod: false,
                }
            }
        }
    }

    /// The `op_sel_hi` that changes nothing: a bit for each source of packed math.
    #[inline]
    pub fn neutral_op_sel_hi(self) -> u8 {
        let info = self.info();
        if info.srcs[0].ty.is_packed() && !info.dot && info.conversion.is_none() {
            self.sources_where(OperandType::is_packed)
        } else {
            0
        }
    }

    /// What a 16-bit result does to the other half of its register, SDWA aside.
    #[inline]
    pub fn other_half(self, target: Target) -> OtherHalf {
        match self.info().memory {
            Some(_) if target.d16_loads_keep_other_half() => OtherHalf::Kept,
            Some(_) => OtherHalf::Undefined,
            None if target.processor.keeps_other_half => OtherHalf::Kept,
            None => self.info().other_half,
        }
    }

    /// How many distinct scalar registers and literals a VALU instruction may read. An unnamed
    /// `vcc` counts; `m0` as the lane of `v_writelane_b32` does not.
    #[inline]
    pub fn constant_bus(self, target: Target) -> u32 {
        if self.is_wide_shift() { 1 } else { target.processor.constant_bus }
    }

    /// Whether it shifts 64 bits by the amount in its first source.
    #[inline]
    pub(crate) fn is_wide_shift(self) -> bool {
        matches!(self, Self::VLshlrevB64 | Self::VLshrrevB64 | Self::VAshrrevI64)
    }

    /// Whether it is a `v_s_*` instruction, which has scalar operands.
    #[inline]
    pub fn is_scalar_transcendental(self) -> bool {
        self.info().is_transcendental() && !self.info().reads_exec
    }

    /// The source that DPP reads from another lane. The manuals say the first, but a reversed
    /// integer opcode exchanges its sources before that (llvm-project, pull request 216835).
    #[inline]
    pub fn dpp_source(self, target: Target) -> usize {
        use Opcode::*;
        usize::from(match self {
            VSubrevU16 | VSubrevU32 | VSubrevCoU32 | VSubbrevCoU32 => true,
            VLshlrevB16 | VLshrrevB16 | VAshrrevI16 | VLshlrevB32 | VLshrrevB32 | VAshrrevI32 => {
                target.processor.errata.dpp_reversed_shifts
            }
            _ => false,
        })
    }

    /// Whether it takes `clamp`, and yet does not obey it.
    #[inline]
    pub fn ignores_clamp(self, target: Target) -> bool {
        let info = self.info();
        target.processor.errata.dots_ignore_clamp && info.dot && info.dsts[0].ty.is_float()
    }

    /// The sources, one bit each, that the first destination must not overlap. The accumulator of
    /// a matrix product is the exception: it may also be exactly the destination.
    #[inline]
    pub fn early_clobber(self, target: Target) -> u8 {
        let info = self.info();
        let wide_matrix = info.is_wmma() || info.is_mfma() && info.dsts[0].ty.dwords(target) > 4;
        let in_passes =
            info.conversion.is_some_and(|it| it.count > 2 || it.count == 2 && it.stochastic);
        let mad64 = matches!(self, Self::VMadU64U32 | Self::VMadI64I32);
        let sliding = matches!(self, Self::VQsadPkU16U8 | Self::VMqsadPkU16U8 | Self::VMqsadU32U8);
        let writes_early =
            wide_matrix || in_passes || sliding || mad64 && target.processor.hazards.mad64_overlap;
        if writes_early {
            (1 << (info.src_count() + usize::from(info.is_scaled_product()))) - 1
        } else {
            0
        }
    }

    /// Whether it is a `v_cmpx` that has no destination beside EXEC.
    #[inline]
    pub(crate) fn writes_only_exec(self, target: Target) -> bool {
        let info = self.info();
        info.writes_exec && info.unit == Unit::Valu && !target.processor.cmpx_writes_mask
    }

    /// Whether it reads `m0` without naming it.
    #[inline]
    pub fn reads_m0(self, target: Target) -> bool {
        let info = self.info();
        let lds =
            || info.memory.is_some_and(|memory| matches!(memory.space, Space::Lds | Space::Flat));
        info.reads_m0 || target.processor.lds_limit_in_m0 && lds()
    }

    /// Whether it is encoded, and spelled, as a plain load with `lds`.
    pub(crate) fn has_lds_bit(self, target: Target) -> bool {
        let frame = Layouts::of(target).frame(self.format(target));
        self.number(target).is_some_and(|number| frame.sets_lds(number))
    }

    /// Whether it is an LDS compare-and-swap whose hardware takes the expected value first.
    pub(crate) fn compares_first(self, target: Target) -> bool {
        let swaps = |access| {
            matches!(
                access,
                Access::Atomic { op: AtomicOp::CompareSwap, .. }
                    | Access::AtomicReturn { op: AtomicOp::CompareSwap, .. }
            )
        };
        target.generation() < Generation::Gfx11
            && self
                .info()
                .memory
                .is_some_and(|memory| memory.space == Space::Lds && swaps(memory.access))
    }

    /// What it costs on the target.
    #[inline]
    pub fn timing(self, target: Target) -> Timing {
        let mut timing = target.processor.timing(self.info().cost);
        if target.wave != target.processor.default_wave && self.info().unit == Unit::Valu {
            // A wave of 64 goes through RDNA's vector unit in two halves.
            timing = Timing { issue: 2 * timing.issue, latency: timing.latency + timing.issue };
        }
        Timing { latency: timing.latency + self.passes(target).map_or(0, u16::from), ..timing }
    }

    /// For how many issue slots an access takes its SIMD's share of the way to memory.
    pub fn transfer_slots(self, target: Target) -> u16 {
        let (info, processor) = (self.info(), target.processor);
        let bytes = match info.memory.map(|memory| memory.access) {
            Some(Access::Load2 { bytes, .. } | Access::Store2 { bytes, .. }) => 2 * bytes,
            access => access.map_or(0, Access::bytes).max(4),
        };
        let rate = match info.unit {
            Unit::Lds => processor.lds_bytes_per_slot,
            Unit::Vmem => processor.cache_bytes_per_slot,
            _ => return 0,
        };
        u16::from(bytes) * (target.wave_size() / processor.default_wave.lanes()) as u16 / rate
    }

    #[inline]
    pub(crate) fn sources_where(self, test: impl Fn(OperandType) -> bool) -> u8 {
        let srcs = &self.info().srcs;
        u8::from(test(srcs[0].ty))
            | u8::from(test(srcs[1].ty)) << 1
            | u8::from(test(srcs[2].ty)) << 2
    }

    fn has_64_bit_operand(self) -> bool {
        let wide = |ty| matches!(ty, OperandType::I64 | OperandType::F64);
        wide(self.info().dsts[0].ty) || self.sources_where(wide) != 0
    }
}
