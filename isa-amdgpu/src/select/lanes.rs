//! Operations across the lanes of a wave.

use super::Selector;
use super::values::{Words, constant_of};
use crate::mir::{self, Class, MaskOp, Operand, Place, Role};
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value};
use halfwave_gpu_ir::{Effect, Intrinsic, Result};
use halfwave_machine_code::{Dpp, Dpp8, DppPattern, Extra, Form, Opcode};

/// Whether this file selects the intrinsic.
pub(super) fn selects(intrinsic: Intrinsic) -> bool {
    let counts_lanes =
        matches!(intrinsic, Intrinsic::LaneId | Intrinsic::MbcntLo | Intrinsic::MbcntHi);
    intrinsic.info().effect == Effect::Convergent || counts_lanes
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
            Intrinsic::Permlane16Swap => self.swap_lanes(Opcode::VPermlane16SwapB32, args),
            Intrinsic::Permlane32Swap => self.swap_lanes(Opcode::VPermlane32SwapB32, args),
            _ => self.lane_word(intrinsic, args).map(|word| Words::from_elem(word, 1)),
        };
        let words = words.ok_or_else(|| self.lacks_instruction(intrinsic))?;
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

    fn swap_lanes(&mut self, opcode: Opcode, args: &[Value]) -> Option<Words> {
        if !self.target.has(opcode) {
            return None;
        }
        let words = [args[0], args[1]].map(|arg| self.piece(arg));
        let flags = self.immediate(args[2]) | self.immediate(args[3]) << 1;
        Some(Words::from_slice(&self.swap_words(opcode, words, flags as u8)))
    }

    pub(super) fn swap_words(
        &mut self,
        opcode: Opcode,
        words: [Operand; 2],
        flags: u8,
    ) -> [Operand; 2] {
        let pair = self.tuple(&words, Role::Tied);
        let results = words.map(|_| self.temp(Class::WORD));
        self.emit_slotted(opcode, &results, &pair).mods.op_sel = flags;
        results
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

    /// `v_writelane` ignores EXEC, and so could overwrite what an inactive lane keeps there.
    pub(super) fn write_lane(&mut self, word: Operand, lane: Operand, old: Operand) -> Operand {
        let lane = self.bitwise(Clif::Band, lane, Operand::constant(self.target.wave_size() - 1));
        let own = self.lane_id();
        let chosen = self.valu(Opcode::VCmpEqU32, [lane, own]);
        self.valu(Opcode::VCndmaskB32, [old, word, chosen])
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
            Intrinsic::WriteLane => self.write_lane(words[0], words[1], words[2]),
            Intrinsic::Bpermute
            | Intrinsic::Permute
            | Intrinsic::DsBpermute
            | Intrinsic::DsPermute => {
                let opcode = if matches!(intrinsic, Intrinsic::Permute | Intrinsic::DsPermute) {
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
            Intrinsic::Dpp8 if self.target.generation().is_rdna() => {
                let (selectors, source) = (constant(self, 1), self.in_vector(words[0]));
                let (word, inst) = self.crossing(Opcode::VMovB32, &[source])?;
                (inst.form, inst.mods.extra) =
                    (Form::Dpp, Extra::Dpp8(Dpp8::new(selectors, false)));
                word
            }
            Intrinsic::Permlane64 if self.target.wave_size() == 32 => {
                self.target.has(Opcode::VPermlane64B32).then_some(words[0])?
            }
            Intrinsic::Permlane64 => {
                let source = self.in_vector(words[0]);
                self.crossing(Opcode::VPermlane64B32, &[source])?.0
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
            Intrinsic::Permlane16Var | Intrinsic::Permlanex16Var => {
                let crosses = intrinsic == Intrinsic::Permlanex16Var;
                let opcode =
                    if crosses { Opcode::VPermlanex16VarB32 } else { Opcode::VPermlane16VarB32 };
                let mut uses: Words = [1, 2]
                    .map(|arg| self.in_vector(words[arg]).in_slot(arg as u8 - 1))
                    .into_iter()
                    .collect();
                uses.push(self.in_own_vector(words[0]).with_role(Role::Tied));
                let flags = constant(self, 3) | constant(self, 4) << 1;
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
}
