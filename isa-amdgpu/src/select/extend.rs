//! Narrow values and fields of words: finding them, and extending them to words.

use super::Selector;
use super::emit::{Extension, Made};
use super::valu::{Field, Source};
use super::values::constant_of;
use crate::mir::{Class, Operand, Place};
use cranelift_codegen::ir::{Opcode as Clif, Value, types};
use halfwave_gpu_ir::analysis::sign_extend;
use halfwave_machine_code::{Opcode, Part, Select};

impl Selector<'_> {
    /// A word with `piece` at the bottom and anything above it.
    pub(super) fn widened(&mut self, piece: Operand) -> Operand {
        match piece.part {
            Part::High => self.shared(Made::LowHalf(piece), |this| {
                this.shift_right(piece.with_part(Part::Whole), 16, false)
            }),
            Part::Whole if self.class_of(piece) == Some(Class::HALF) => self
                .shared(Made::LowHalf(piece), |this| this.pack_in_place(piece, Operand::UNDEFINED)),
            _ => piece.with_part(Part::Whole),
        }
    }

    /// Whether the register of a low piece holds its extension from `bits` bits.
    pub(super) fn is_extended(&self, piece: Operand, bits: u32, signed: bool) -> bool {
        let extension = piece.temp().and_then(|temp| self.tables.provenance[temp].extension);
        piece.part == Part::Low
            && extension.is_some_and(|Extension { bits: from, signed: with_sign }| {
                u32::from(from) <= bits && with_sign == signed
                    || u32::from(from) < bits && !with_sign
            })
    }

    /// `value`, of at most 32 bits, extended to a word.
    pub(super) fn extend(&mut self, value: Value, signed: bool) -> Operand {
        let (piece, bits) = (self.piece(value), self.type_of(value).bits());
        if bits >= 32 || piece.place == Place::Undefined {
            return if bits < 32 { Operand::ZERO } else { piece };
        }
        if let Some(constant) = constant_of(piece) {
            return Operand::constant(if signed {
                sign_extend(constant.into(), bits) as u32
            } else {
                constant
            });
        }
        let either_way = self.known(value).is_non_negative();
        if self.is_extended(piece, bits, signed)
            || either_way && self.is_extended(piece, bits, !signed)
        {
            return piece.with_part(Part::Whole);
        }
        if let Some([source]) = self.operands(value, Clif::Ireduce) {
            let known = self.known(source);
            if if signed { known.fits_signed(bits) } else { known.fits_unsigned(bits) } {
                return self.extend(source, signed);
            }
        }
        let signed = signed && !either_way;
        self.shared(Made::Extension(value, signed), |this| match this.shifted_field(value) {
            Some((word, offset)) => this.extract(word, offset, bits, signed),
            None => this.extend_piece(piece, bits, signed),
        })
    }

    /// The word and the offset in it of a narrow value that is reduced from a right shift.
    fn shifted_field(&mut self, value: Value) -> Option<(Operand, u32)> {
        let [shifted] = self.operands(value, Clif::Ireduce)?;
        let (whole, amount) =
            self.with_constant(shifted, Clif::Ushr).filter(|&(whole, _)| !self.is_narrow(whole))?;
        let (word, offset) = (self.words(whole)[amount as usize / 32], amount as u32 % 32);
        (word.temp().is_some() && offset + self.type_of(value).bits() <= 32)
            .then_some((word, offset))
    }

    pub(super) fn extend_piece(&mut self, piece: Operand, bits: u32, signed: bool) -> Operand {
        let word = match self.class_of(piece) {
            Some(Class::HALF) if bits == 16 && signed => self.valu(Opcode::VCvtI32I16, [piece]),
            Some(Class::HALF) if bits == 16 => self.pack_in_place(piece, Operand::ZERO),
            Some(Class::HALF) => {
                let word = self.widened(piece);
                self.extract(word, 0, bits, signed)
            }
            _ => self.extract(
                piece.with_part(Part::Whole),
                if piece.part == Part::High { 16 } else { 0 },
                bits,
                signed,
            ),
        };
        self.mark_extended(word, bits, signed);
        word
    }

    /// Selects `uextend` and `sextend`.
    pub(super) fn widen(&mut self, result: Value, source: Value, signed: bool) {
        let piece = self.piece(source);
        let loaded_as = piece.temp().and_then(|temp| self.tables.provenance[temp].extension);
        if self.type_of(result) == types::I16
            && self.class_of(piece) == Some(Class::HALF)
            && loaded_as == Some(Extension { bits: 8, signed })
        {
            return self.define(result, &[piece]);
        }
        let low = self.extend(source, signed);
        let high = match self.type_of(result) {
            types::I64 if signed && self.known(source).fits_signed(1) => low,
            types::I64 if signed && !self.known(source).is_non_negative() => {
                self.shift_right(low, 31, true)
            }
            _ => Operand::ZERO,
        };
        self.define(result, &[low, high][..self.word_count(result)]);
    }

    /// `value` extended to a word, with the byte or half that it is, if it is one.
    pub(super) fn extended_source(&mut self, value: Value, signed: bool) -> Source {
        let word = self.extend(value, signed);
        let field = if self.target.processor.sdwa { self.field(value, signed) } else { None };
        Source {
            field: field.filter(|field| field.word != word && field.word.temp().is_some()),
            ..word.into()
        }
    }

    /// The byte or half of a word that `value` is, once extended.
    pub(super) fn field(&mut self, value: Value, signed: bool) -> Option<Field> {
        let bits = self.type_of(value).bits();
        let extended = |opcode| self.operands(value, opcode).map(|[narrow]| narrow);
        let mask = |this: &Self| {
            this.with_constant(value, Clif::Band).filter(|(_, mask)| [0xff, 0xffff].contains(mask))
        };
        let top = |opcode| {
            self.with_constant(value, opcode).filter(|(_, amount)| [16, 24].contains(amount))
        };
        let (source, offset, width, signed) = match bits {
            8 | 16 => (
                self.operands(value, Clif::Ireduce).map_or(value, |[source]| source),
                0,
                bits,
                signed,
            ),
            32 if let Some(narrow) = extended(Clif::Uextend) => return self.field(narrow, false),
            32 if let Some(narrow) = extended(Clif::Sextend) => return self.field(narrow, true),
            32 if let Some((source, mask)) = mask(self) => (source, 0, mask.count_ones(), false),
            32 if let Some((source, amount)) = top(Clif::Ushr) => {
                (source, amount as u32, 32 - amount as u32, false)
            }
            32 if let Some((source, amount)) = top(Clif::Sshr) => {
                (source, amount as u32, 32 - amount as u32, true)
            }
            _ => return None,
        };
        let is_aligned = |&(whole, amount): &(Value, u64)| {
            offset == 0
                && (amount as u32).is_multiple_of(width)
                && amount as u32 + width <= self.type_of(whole).bits().min(32)
        };
        let (source, offset) = self
            .with_constant(source, Clif::Ushr)
            .filter(is_aligned)
            .unwrap_or((source, offset.into()));
        let piece = self.piece(source);
        let select = match (width, offset + if piece.part == Part::High { 16 } else { 0 }) {
            _ if self.class_of(piece) == Some(Class::HALF) => return None,
            (16, 0) => Select::Word0,
            (16, _) => Select::Word1,
            (_, offset) => {
                [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3][offset as usize / 8]
            }
        };
        Some(Field { word: piece.with_part(Part::Whole), select, signed })
    }

    /// The two results of `isplit`.
    pub(super) fn split(&mut self, value: Value) -> [Operand; 2] {
        let piece = self.piece(value);
        match self.type_of(value) {
            types::I64 => self.pair(value),
            types::I32 => [piece, self.half(piece, Part::High)],
            _ => {
                let word = self.widened(piece);
                [piece, self.shift_right(word, 8, false)]
            }
        }
    }
}
