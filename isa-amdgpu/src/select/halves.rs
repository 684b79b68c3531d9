//! Narrow values: extending them, and joining two into a word.

use super::Selector;
use super::emit::{Extension, Made};
use super::valu::{Field, Source};
use super::values::constant_of;
use crate::mir::{Class, Effect, Inst, Op, Operand, Place};
use cranelift_codegen::ir::{Opcode as Clif, Value, types};
use halfwave_gpu_ir::analysis::{low_bits, sign_extend};
use halfwave_machine_code::{
    Access, Extra, Form, Opcode, OperandType, OtherHalf, Part, Sdwa, Select, Unused,
};
use smallvec::SmallVec;

const SIXTEEN: Operand = Operand::constant(16);
const ZERO: Operand = Operand::constant(0);

impl Selector<'_> {
    /// A word with `piece` at the bottom and anything above it.
    pub(super) fn widened(&mut self, piece: Operand) -> Operand {
        match piece.part {
            Part::High => self.shared(Made::LowHalf(piece), |this| {
                this.shift_right(piece.with_part(Part::Whole), 16, false)
            }),
            Part::Whole if self.class_of(piece) == Some(Class::Half) => self
                .shared(Made::LowHalf(piece), |this| this.pack_in_place(piece, Operand::UNDEFINED)),
            _ => piece.with_part(Part::Whole),
        }
    }

    pub(super) fn shift_right(&mut self, word: Operand, amount: u32, signed: bool) -> Operand {
        let (scalar, vector) = if signed {
            (Opcode::SAshrI32, Opcode::VAshrrevI32)
        } else {
            (Opcode::SLshrB32, Opcode::VLshrrevB32)
        };
        match constant_of(word) {
            _ if amount == 0 => word,
            Some(bits) => Operand::constant(if signed {
                (bits as i32 >> amount) as u32
            } else {
                bits >> amount
            }),
            None => self.shift(scalar, vector, word, amount),
        }
    }

    pub(super) fn shift_left(&mut self, word: Operand, amount: u32) -> Operand {
        match constant_of(word) {
            _ if amount == 0 => word,
            Some(bits) => Operand::constant(bits << amount),
            None => self.shift(Opcode::SLshlB32, Opcode::VLshlrevB32, word, amount),
        }
    }

    fn shift(&mut self, scalar: Opcode, vector: Opcode, word: Operand, amount: u32) -> Operand {
        let amount = Operand::constant(amount);
        if self.on_vector_unit(&[word]) {
            self.valu(vector, [amount, word])
        } else {
            self.salu(scalar, [word, amount])
        }
    }

    /// `width` bits of `word` from bit `offset`, extended.
    pub(super) fn extract(
        &mut self,
        word: Operand,
        offset: u32,
        width: u32,
        signed: bool,
    ) -> Operand {
        let pick = |unsigned, with_sign| if signed { with_sign } else { unsigned };
        match (offset, width) {
            _ if offset + width >= 32 => self.shift_right(word, offset, signed),
            (0, _) if !signed => {
                self.bitwise(Clif::Band, word, Operand::constant(low_bits(width) as u32))
            }
            _ if self.on_vector_unit(&[word]) => self.valu(
                pick(Opcode::VBfeU32, Opcode::VBfeI32),
                [word.into(), Source::from(offset), width.into()],
            ),
            (0, 8) => self.salu(Opcode::SSextI32I8, [word]),
            (0, 16) => self.salu(Opcode::SSextI32I16, [word]),
            _ => self.salu(
                pick(Opcode::SBfeU32, Opcode::SBfeI32),
                [word, Operand::constant(width << 16 | offset)],
            ),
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
            return if bits < 32 { ZERO } else { piece };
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
            Some(Class::Half) if bits == 16 && signed => self.valu(Opcode::VCvtI32I16, [piece]),
            Some(Class::Half) if bits == 16 => self.pack_in_place(piece, ZERO),
            Some(Class::Half) => {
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
            && self.class_of(piece) == Some(Class::Half)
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
            _ => ZERO,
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
            _ if self.class_of(piece) == Some(Class::Half) => return None,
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
        let is_zero = |piece: Operand| piece == ZERO || piece.place == Place::Undefined;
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

    fn pack_in_place(&mut self, low: Operand, high: Operand) -> Operand {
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
        let high = self.pack(ZERO, high);
        self.bitwise(Clif::Bor, low, high)
    }

    fn pack_words(&mut self, low: Operand, high: Operand) -> Operand {
        let [low_word, high_word] = [low, high].map(|piece| piece.with_part(Part::Whole));
        let is_clean = constant_of(low).is_some() || self.is_extended(low, 16, false);
        match (low.part, high.part) {
            _ if is_clean && constant_of(high).is_some() => self.pack_by_masking(low, high),
            (Part::High, Part::Low | Part::Whole) => {
                self.valu(Opcode::VAlignbitB32, [high_word, low_word, SIXTEEN])
            }
            (_, Part::Low) if is_clean && self.target.has(Opcode::VLshlOrB32) => {
                self.valu(Opcode::VLshlOrB32, [high_word, SIXTEEN, low_word])
            }
            _ if self.target.has(Opcode::VPermB32) => self.permute([low, high], 2),
            (Part::High, _) => {
                let high = self.widened(high);
                self.pack_words(low, high.with_part(Part::Low))
            }
            (_, part) => {
                let high = if part == Part::High { high_word } else { self.pack(ZERO, high) };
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
                || later.len() < 64 && !later.iter().any(|i| i.effect.is_observable());
            let d16 = Opcode::memory(memory.space, Access::Load { bytes, signed, part })?;
            inst.op = d16.into();
            return (can_sink && target.d16_loads_keep_other_half() && target.has(d16))
                .then_some(inst);
        }
        let keeps =
            opcode.info().dsts[0].ty.is_16_bit() && opcode.other_half(target) == OtherHalf::Kept;
        if keeps && part == Part::High {
            inst.op = crate::lower::high_variant(opcode).unwrap_or(opcode).into();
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
