//! Joining two narrow values into a wider one.

use super::Selector;
use super::values::constant_of;
use crate::mir::{Class, Effect, Inst, Op, Operand, Place, high_variant};
use cranelift_codegen::ir::{Opcode as Clif, Value};
use halfwave_machine_code::{
    Access, Extra, Form, Opcode, OperandType, OtherHalf, Part, Sdwa, Select, Unused,
};
use smallvec::SmallVec;

/// A load is repeated to write one half only within this many instructions.
const SINKING_DISTANCE: usize = 64;

impl Selector<'_> {
    pub(super) fn join_bytes(&mut self, low: Value, high: Value) -> Operand {
        let [low_piece, high_piece] = [low, high].map(|value| self.piece(value));
        if high_piece.place == Place::Undefined {
            return low_piece;
        }
        if self.target.has(Opcode::VPermB32)
            && self.is_vector(low_piece)
            && self.is_vector(high_piece)
        {
            return self.permute([low_piece, high_piece], 1);
        }
        let (low, high) = (self.extend(low, false), self.widened(high_piece));
        let high = self.shift_left(high, 8);
        self.bitwise(Clif::Bor, low, high)
    }

    pub(super) fn join_halves(&mut self, low: Value, high: Value) -> Operand {
        if self.clif.constant(high) == Some(0) {
            return self.extend(low, false);
        }
        let [low, high] = [low, high].map(|value| self.piece(value));
        self.pack(low, high)
    }

    /// The word with these two 16-bit pieces.
    pub(super) fn pack(&mut self, low: Operand, high: Operand) -> Operand {
        let is_zero = |piece: Operand| piece == Operand::ZERO || piece.place == Place::Undefined;
        let whole = |piece: Operand| piece.with_part(Part::Whole);
        match (constant_of(low), constant_of(high)) {
            (Some(low), Some(high)) => Operand::constant(low | high << 16),
            _ if high.place == Place::Undefined => self.widened(low),
            _ if high.part == Part::High
                && (low.place == Place::Undefined || low == high.with_part(Part::Low)) =>
            {
                whole(high)
            }
            _ if is_zero(low) && self.class_of(high) != Some(Class::Half) => match high.part {
                Part::High => self.bitwise(Clif::Band, whole(high), Operand::constant(0xffff_0000)),
                _ => self.shift_left(whole(high), 16),
            },
            _ if !self.is_vector(low) && !self.is_vector(high) => {
                match [low, high].map(|piece| piece.with_part(Part::Whole)) {
                    [a, b]
                        if self.prefers_vector
                            && self.target.processor.long_literal
                            && (a == b
                                || self.fit_one_instruction(&[
                                    a,
                                    b,
                                    Operand::constant(0x0504_0100),
                                ])) =>
                    {
                        self.permute([low, high], 2)
                    }
                    _ => self.pack_scalars(low, high),
                }
            }
            _ if self.target.processor.true16 => self.pack_in_place(low, high),
            _ => self
                .retarget(high, Part::High, low)
                .or_else(|| self.retarget(low, Part::Low, high))
                .unwrap_or_else(|| self.pack_words(low, high)),
        }
    }

    pub(super) fn pack_in_place(&mut self, low: Operand, high: Operand) -> Operand {
        let word = self.temp(Class::Word);
        self.emit(Op::Pack, &[word], &[low, high]);
        word
    }

    fn pack_scalars(&mut self, low: Operand, high: Operand) -> Operand {
        let opcode = match (low.part, high.part) {
            (Part::High, Part::High) => Opcode::SPackHhB32B16,
            (Part::High, _) => Opcode::SPackHlB32B16,
            (_, Part::High) => Opcode::SPackLhB32B16,
            _ => Opcode::SPackLlB32B16,
        };
        if self.target.has(opcode) {
            self.salu(opcode, [low, high].map(|piece| piece.with_part(Part::Whole)))
        } else if self.target.has(Opcode::SPackLlB32B16) {
            self.salu(Opcode::SPackLlB32B16, [low, high])
        } else {
            self.pack_by_masking(low, high)
        }
    }

    fn pack_by_masking(&mut self, low: Operand, high: Operand) -> Operand {
        let is_ready = constant_of(low).is_some() || self.is_extended(low, 16, false);
        let low =
            if is_ready { low.with_part(Part::Whole) } else { self.extend_piece(low, 16, false) };
        let high = self.pack(Operand::ZERO, high);
        self.bitwise(Clif::Bor, low, high)
    }

    fn pack_words(&mut self, low: Operand, high: Operand) -> Operand {
        let [low_word, high_word] = [low, high].map(|piece| piece.with_part(Part::Whole));
        let is_clean = constant_of(low).is_some() || self.is_extended(low, 16, false);
        match (low.part, high.part) {
            _ if is_clean && constant_of(high).is_some() => self.pack_by_masking(low, high),
            (Part::High, Part::Low | Part::Whole) => {
                self.valu(Opcode::VAlignbitB32, [high_word, low_word, Operand::constant(16)])
            }
            (_, Part::Low) if is_clean && self.target.has(Opcode::VLshlOrB32) => {
                self.valu(Opcode::VLshlOrB32, [high_word, Operand::constant(16), low_word])
            }
            _ if self.target.has(Opcode::VPermB32) => self.permute([low, high], 2),
            (Part::High, _) => {
                let high = self.widened(high);
                self.pack_words(low, high.with_part(Part::Low))
            }
            (_, part) => {
                let high =
                    if part == Part::High { high_word } else { self.pack(Operand::ZERO, high) };
                self.valu(Opcode::VBfiB32, [Operand::constant(0xffff), low_word, high])
            }
        }
    }

    /// The first `bytes` bytes of two pieces, side by side.
    fn permute(&mut self, pieces: [Operand; 2], bytes: u32) -> Operand {
        let mut selector = 0;
        let words = [0, 1].map(|index| {
            let piece = pieces[index as usize];
            let first = 4 * index + if piece.part == Part::High { 2 } else { 0 };
            (0..bytes).for_each(|byte| selector |= (first + byte) << (8 * (index * bytes + byte)));
            if piece.part == Part::High {
                piece.with_part(Part::Whole)
            } else {
                self.widened(piece)
            }
        });
        self.valu(Opcode::VPermB32, [words[1], words[0], Operand::constant(selector)])
    }

    /// Before True16: repeats the instruction behind `piece` so that it writes half `part` of the
    /// register that holds `other`. The first one is then dead, unless it has other uses.
    fn retarget(&mut self, piece: Operand, part: Part, other: Operand) -> Option<Operand> {
        let other_is_in_place = self.is_vector(other) && other.part != part;
        let (position, original) =
            self.defining_inst(piece).filter(|_| piece.part == Part::Low && other_is_in_place)?;
        let is_single = self.mir.defs(&original).len() == 1
            && self.mir.uses(&original).iter().all(|u| u.slot != Operand::TIED);
        let narrowed = self.writing_half(original, position, part).filter(|_| is_single)?;
        let mut uses = SmallVec::<[Operand; 6]>::from_slice(self.mir.uses(&original));
        uses.push(other.with_part(Part::Whole).in_slot(Operand::TIED));
        let word = self.temp(Class::Word);
        let operands = self.mir.inst(narrowed.op, &[word], &uses);
        self.push(narrowed.with_operands_of(operands));
        Some(word)
    }

    /// `inst`, changed to write one half and keep the other, if it can be.
    fn writing_half(&self, mut inst: Inst, position: usize, part: Part) -> Option<Inst> {
        let (opcode, target) = (inst.opcode()?, self.target);
        if let Some(memory) = opcode.info().memory {
            let Access::Load { bytes: bytes @ (1 | 2), signed, .. } = memory.access else {
                return None;
            };
            let later = &self.mir.blocks[self.block].insts[position..];
            let can_sink = matches!(inst.effect, Effect::Invariant(_))
                || later.len() < SINKING_DISTANCE
                    && !later.iter().any(|i| i.effect.is_observable());
            let d16 = Opcode::memory(memory.space, Access::Load { bytes, signed, part })?;
            inst.op = d16.into();
            return (can_sink && target.d16_loads_keep_other_half() && target.has(d16))
                .then_some(inst);
        }
        let keeps =
            opcode.info().dsts[0].ty.is_16_bit() && opcode.other_half(target) == OtherHalf::Kept;
        if keeps && part == Part::High {
            inst.op = high_variant(opcode).unwrap_or(opcode).into();
            inst.mods.op_sel |= if inst.op == opcode.into() { 1 << 3 } else { 0 };
        } else if !keeps {
            let fits = matches!(inst.form, Form::Native | Form::Sdwa)
                && self.mir.uses(&inst).iter().all(|source| source.temp().is_some());
            if !fits
                || !opcode.has_form(target, Form::Sdwa)
                || opcode.info().dsts[0].ty == OperandType::Mask
            {
                return None;
            }
            let sdwa = if let Extra::Sdwa(sdwa) = inst.mods.extra { sdwa } else { Sdwa::default() };
            let dst_sel = if part == Part::High { Select::Word1 } else { Select::Word0 };
            (inst.form, inst.mods.extra) =
                (Form::Sdwa, Extra::Sdwa(Sdwa { dst_sel, dst_unused: Unused::Preserve, ..sdwa }));
        }
        Some(inst)
    }
}
