//! Joining two narrow values into a wider one.

use super::Selector;
use super::valu::Source;
use super::values::constant_of;
use crate::mir::{Class, Idiom, Op, Operand, Place};
use cranelift_codegen::ir::{Opcode as Clif, Value, types};
use halfwave_gpu_ir::Intrinsic;
use halfwave_machine_code::{Opcode, Part};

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
        if let [Some(a), Some(b)] = [low, high].map(|half| self.bf16_rounding(half)) {
            return self.valu(Opcode::VCvtPkBf16F32, [a, b]);
        }
        if let [Some(a), Some(b)] = [low, high].map(|half| self.f16_rounding(half)) {
            let sources = [a, b].map(|single| self.float_source(single));
            return self.valu(Opcode::VCvtPkF16F32, sources);
        }
        if self.clif.constant(high) == Some(0) {
            return self.extend(low, false);
        }
        let [low, high] = [low, high].map(|value| self.piece(value));
        self.pack(low, high)
    }

    /// The f32 that is rounded to the f16 `half`, if the target can round two at once.
    fn f16_rounding(&self, half: Value) -> Option<Value> {
        // Nothing says whether it obeys the denormal mode.
        let is_allowed = self.target.has(Opcode::VCvtPkF16F32)
            && !self.clif.is_strict
            && self.clif.float_mode.keeps_denormals(types::F16);
        let [single] = self.operands(self.uncast(half), Clif::Fdemote).filter(|_| is_allowed)?;
        (self.type_of(single) == types::F32).then_some(single)
    }

    /// The f32 that the target's own instruction rounds to `half`.
    fn bf16_rounding(&mut self, half: Value) -> Option<Source> {
        if !self.target.has(Opcode::VCvtPkBf16F32) || self.clif.is_strict {
            return None;
        }
        let [shifted] = self.operands(half, Clif::Ireduce)?;
        let (word, 16) = self.with_constant(shifted, Clif::Ushr)? else { return None };
        let [single] = self.operands(word, Intrinsic::RoundToBf16)?;
        Some(self.float_source(single))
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
            _ if is_zero(low) && self.class_of(high) != Some(Class::HALF) => match high.part {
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
            _ => self.pack_words(low, high),
        }
    }

    pub(super) fn pack_in_place(&mut self, low: Operand, high: Operand) -> Operand {
        let word = self.temp(Class::WORD);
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
            (_, part) if self.target.has(Opcode::VPermB32) => {
                let word = if part == Part::Low && is_clean && self.target.has(Opcode::VLshlOrB32) {
                    self.valu(Opcode::VLshlOrB32, [high_word, Operand::constant(16), low_word])
                } else {
                    self.permute([low, high], 2)
                };
                let are_halves = low.part == Part::Low && part != Part::Whole;
                if are_halves && self.is_vector(low) && self.is_vector(high) {
                    self.mark_idiom(word, Idiom::Pack { high: part });
                }
                word
            }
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
}
