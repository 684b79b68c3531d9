//! Operations across the lanes of a wave, dot products and matrix products.

use super::Selector;
use super::values::{Words, constant_of};
use crate::mir::{self, Class, MaskOp, Operand, Place, Role};
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value};
use halfwave_gpu_ir::{Effect, Intrinsic, Result};
use halfwave_machine_code::{Dpp, DppPattern, Extra, Form, Opcode, OperandClass};

/// Whether this file selects the intrinsic.
pub(super) fn selects(intrinsic: Intrinsic) -> bool {
    let counts_lanes =
        matches!(intrinsic, Intrinsic::LaneId | Intrinsic::MbcntLo | Intrinsic::MbcntHi);
    intrinsic.info().effect == Effect::Convergent || counts_lanes || !products(intrinsic).is_empty()
}

/// The opcodes for a dot or matrix product, of which a target has at most one.
fn products(intrinsic: Intrinsic) -> &'static [Opcode] {
    use {Intrinsic::*, Opcode::*};
    match intrinsic {
        Dot2F16 => &[VDot2F32F16],
        Dot2Bf16 => &[VDot2F32Bf16],
        Dot4Signed => &[VDot4I32I8, VDot4I32Iu8],
        Dot4Unsigned => &[VDot4U32U8],
        WmmaF32F16 => &[VWmmaF32_16x16x16F16],
        WmmaF32Bf16 => &[VWmmaF32_16x16x16Bf16],
        WmmaF16F16 => &[VWmmaF16_16x16x16F16],
        WmmaBf16Bf16 => &[VWmmaBf16_16x16x16Bf16],
        Mfma4x4x4F16 => &[VMfmaF32_4x4x4_16bF16],
        Mfma16x16x4F16 => &[VMfmaF32_16x16x4_4bF16],
        Mfma32x32x4F16 => &[VMfmaF32_32x32x4_2bF16],
        Mfma16x16x16F16 => &[VMfmaF32_16x16x16F16],
        Mfma32x32x8F16 => &[VMfmaF32_32x32x8F16],
        Mfma4x4x4Bf16 => &[VMfmaF32_4x4x4_16bBf16],
        Mfma16x16x4Bf16 => &[VMfmaF32_16x16x4_4bBf16],
        Mfma32x32x4Bf16 => &[VMfmaF32_32x32x4_2bBf16],
        Mfma16x16x16Bf16 => &[VMfmaF32_16x16x16Bf16],
        Mfma32x32x8Bf16 => &[VMfmaF32_32x32x8Bf16],
        _ => &[],
    }
}

impl Selector<'_> {
    pub(super) fn across_lanes(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let words = match intrinsic {
            Intrinsic::Ballot => Some(self.ballot(args[0])),
            _ if !products(intrinsic).is_empty() => self.dot_or_matrix(intrinsic, args),
            _ => self.lane_word(intrinsic, args).map(|word| Words::from_elem(word, 1)),
        };
        let words = words.ok_or_else(|| {
            self.lacks(format_args!("instruction for this %{}", intrinsic.info().name))
        })?;
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

    fn ballot(&mut self, condition: Value) -> Words {
        let mask = self.mask(condition);
        // A compare clears the bits of inactive lanes.
        let is_clean = self
            .defining_inst(mask)
            .and_then(|inst| inst.opcode())
            .is_some_and(|opcode| opcode.info().compare.is_some());
        let mask =
            if is_clean { mask } else { self.mask_operation(MaskOp::And, Operand::EXEC, mask) };
        let mut words = self.mask_words(mask);
        words.push(Operand::ZERO);
        words
    }

    fn lane_id(&mut self) -> Operand {
        let low = self.valu(Opcode::VMbcntLoU32B32, [Operand::ONES, Operand::ZERO]);
        if self.target.wave_size() == 32 {
            low
        } else {
            self.valu(Opcode::VMbcntHiU32B32, [Operand::ONES, low])
        }
    }

    fn lane_number(&mut self, word: Operand) -> Operand {
        let word = constant_of(word)
            .map_or(word, |lane| Operand::constant(lane % self.target.wave_size()));
        self.scalar_or_inline(word)
    }

    /// None if the target lacks the instruction.
    fn lane_word(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Operand> {
        let words: Words = args.iter().map(|&arg| self.piece(arg)).collect();
        let constant = |this: &Self, position: usize| this.immediate(args[position]);
        Some(match intrinsic {
            Intrinsic::LaneId => self.lane_id(),
            Intrinsic::MbcntLo => self.valu(Opcode::VMbcntLoU32B32, [words[0], words[1]]),
            Intrinsic::MbcntHi if self.target.wave_size() == 32 => words[1],
            Intrinsic::MbcntHi => self.valu(Opcode::VMbcntHiU32B32, [words[0], words[1]]),
            Intrinsic::ReadLane if self.is_vector(words[0]) => {
                let (lane, word) = (self.lane_number(words[1]), self.temp(Class::scalar(1)));
                self.emit(Opcode::VReadlaneB32, &[word], &[words[0], lane]);
                word
            }
            Intrinsic::ReadFirstLane | Intrinsic::ReadLane => self.in_scalar(words[0]),
            // `v_writelane` ignores EXEC, and so could overwrite what an inactive lane keeps there.
            Intrinsic::WriteLane => {
                let lane = self.bitwise(
                    Clif::Band,
                    words[1],
                    Operand::constant(self.target.wave_size() - 1),
                );
                let own = self.lane_id();
                let chosen = self.valu(Opcode::VCmpEqU32, [lane, own]);
                self.valu(Opcode::VCndmaskB32, [words[2], words[0], chosen])
            }
            Intrinsic::Bpermute | Intrinsic::Permute => {
                let opcode = if intrinsic == Intrinsic::Permute {
                    Opcode::DsPermuteB32
                } else {
                    Opcode::DsBpermuteB32
                };
                let uses = [
                    self.in_vector(words[0]).with_role(Role::ADDRESS),
                    self.in_vector(words[1]).with_role(Role::DATA),
                ];
                self.crossing(opcode, &uses)?.0
            }
            Intrinsic::Swizzle => {
                let (pattern, source) = (constant(self, 1), self.in_vector(words[0]));
                let (word, inst) =
                    self.crossing(Opcode::DsSwizzleB32, &[source.with_role(Role::ADDRESS)])?;
                inst.mods.imm = pattern as i32;
                word
            }
            Intrinsic::UpdateDpp => {
                let [control, rows, banks, bound] =
                    [2, 3, 4, 5].map(|position| constant(self, position));
                let dpp = Dpp {
                    control: control as u16,
                    row_mask: rows as u8,
                    bank_mask: banks as u8,
                    bound_ctrl: bound != 0,
                    fetch_inactive: false,
                };
                DppPattern::decode(dpp.control, self.target)
                    .filter(|_| self.target.processor.dpp)?;
                let mut uses = Words::from_elem(self.in_vector(words[1]), 1);
                if words[0].place != Place::Undefined && !(dpp.bound_ctrl && rows & banks == 15) {
                    uses.push(self.in_own_vector(words[0]).with_role(Role::Tied));
                }
                let (word, inst) = self.crossing(Opcode::VMovB32, &uses)?;
                (inst.form, inst.mods.extra) = (Form::Dpp, Extra::Dpp(dpp));
                word
            }
            Intrinsic::Permlane16 | Intrinsic::Permlanex16 => {
                let opcode = if intrinsic == Intrinsic::Permlane16 {
                    Opcode::VPermlane16B32
                } else {
                    Opcode::VPermlanex16B32
                };
                let mut uses = Words::from_elem(self.in_vector(words[1]), 1);
                uses.extend(
                    [1, 2].map(|slot| {
                        self.scalar_or_inline(words[usize::from(slot) + 1]).in_slot(slot)
                    }),
                );
                uses.extend(
                    (words[0].place != Place::Undefined)
                        .then(|| self.in_own_vector(words[0]).with_role(Role::Tied)),
                );
                let flags = constant(self, 4) | constant(self, 5) << 1;
                let (word, inst) = self.crossing(opcode, &uses)?;
                inst.mods.op_sel = flags as u8;
                word
            }
            _ => return None,
        })
    }

    fn crossing(&mut self, opcode: Opcode, uses: &[Operand]) -> Option<(Operand, &mut mir::Inst)> {
        self.entry.reads_lds_limit |= opcode.reads_m0(self.target);
        let word = self.temp(Class::WORD);
        self.target.has(opcode).then(|| (word, self.emit_slotted(opcode, &[word], uses)))
    }

    fn dot_or_matrix(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Words> {
        let opcode = products(intrinsic).iter().copied().find(|&opcode| self.target.has(opcode))?;
        let controls: Vec<u8> = args[3..].iter().map(|&arg| self.immediate(arg) as u8).collect();
        if opcode.info().dot {
            // What a packed operand makes of a constant is not documented for these.
            let sources = [args[0], args[1], args[2]].map(|arg| match self.piece(arg) {
                word if constant_of(word).is_some() && arg != args[2] => {
                    self.scalar_tuple(&[word]).into()
                }
                word => word.into(),
            });
            let (clamps, ignores_clamp) = (controls[0] != 0, opcode.ignores_clamp(self.target));
            let mut draft = self.draft(opcode, &sources, clamps && !ignores_clamp);
            draft.mods.neg = if opcode == Opcode::VDot4I32Iu8 { 0b11 } else { 0 };
            let mut sum = self.complete(draft).words[0];
            if clamps && ignores_clamp {
                sum = self.valu_clamped(Opcode::VMaxF32, &[sum.into(); 2]);
            }
            return Some(Words::from_elem(sum, 1));
        }
        let mut uses = Vec::new();
        for (&arg, slot) in args[..3].iter().zip(0..) {
            let words = self.words(arg);
            let takes_zero =
                opcode.info().srcs[usize::from(slot)].class == OperandClass::VectorOrInline;
            if takes_zero && words.iter().all(|&word| word == Operand::ZERO) {
                uses.push(self.move_source(Operand::ZERO).in_slot(slot));
            } else {
                uses.extend(self.tuple(&words, Role::Slot(slot)));
            }
        }
        let results: Words =
            (0..self.word_count(args[2])).map(|_| self.temp(Class::WORD)).collect();
        let mods = &mut self.emit_slotted(opcode, &results, &uses).mods;
        match controls[..] {
            [high] => mods.op_sel = high << 2,
            [cbsz, abid, blgp] if cbsz | abid | blgp != 0 => {
                mods.extra = Extra::Mfma { cbsz, abid, blgp }
            }
            _ => {}
        }
        Some(results)
    }
}
