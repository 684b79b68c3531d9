//! Integer operations on pieces, for the other rules to build on. Each folds constants where it
//! can, and uses the unit on which its operands are.

use super::Selector;
use super::integer::binary;
use super::valu::Source;
use super::values::constant_of;
use crate::mir::{Operand, Place};
use cranelift_codegen::ir::Opcode as Clif;
use halfwave_gpu_ir::analysis::low_bits;
use halfwave_machine_code::{Opcode, Part};

impl Selector<'_> {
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

    /// `band`, `bor` or `bxor` of words, on the unit where they are.
    pub(super) fn bitwise(&mut self, opcode: Clif, a: Operand, b: Operand) -> Operand {
        let (a, b) = if constant_of(a).is_some() { (b, a) } else { (a, b) };
        let a = if a.place == Place::Undefined { Operand::ZERO } else { a };
        match (opcode, constant_of(a).zip(constant_of(b)), b) {
            (Clif::Band, Some((a, b)), _) => Operand::constant(a & b),
            (Clif::Bor, Some((a, b)), _) => Operand::constant(a | b),
            (_, Some((a, b)), _) => Operand::constant(a ^ b),
            (Clif::Band, _, Operand::ZERO) | (Clif::Bor, _, Operand::ONES) => b,
            (Clif::Band, _, Operand::ONES) | (_, _, Operand::ZERO) => self.widened(a),
            (Clif::Band, ..) => self.either(Opcode::SAndB32, Opcode::VAndB32, a, b),
            (Clif::Bor, ..) => self.either(Opcode::SOrB32, Opcode::VOrB32, a, b),
            _ => self.either(Opcode::SXorB32, Opcode::VXorB32, a, b),
        }
    }

    /// `band`, `bor` or `bxor` of narrow pieces, which stay in the half where they are.
    pub(super) fn narrow_bitwise(
        &mut self,
        opcode: Clif,
        a: Operand,
        b: Operand,
        bits: u32,
    ) -> Operand {
        let half = binary(opcode.into())
            .map(|row| row.half)
            .filter(|&half| bits == 16 && self.target.has(half));
        if let Some(half) = half.filter(|_| self.on_vector_unit(&[a, b])) {
            return self.valu(half, [a, b]);
        }
        if let Some([a, b]) = self.as_high_words([a, b]) {
            let word = self.bitwise(opcode, a, b);
            return self.half(word, Part::High);
        }
        let word = self.bitwise(opcode, a, b);
        if opcode == Clif::Band && constant_of(b).is_some() {
            self.mark_extended(word, bits, false);
        }
        word
    }

    /// The bits of `yes` where `mask` is set, and of `no` elsewhere.
    pub(super) fn bit_select(&mut self, mask: Operand, yes: Operand, no: Operand) -> Operand {
        let pieces = [mask, yes, no];
        let constants = pieces.iter().filter(|piece| constant_of(**piece).is_some()).count();
        if self.on_vector_unit(&pieces) && (constants < 2 || self.target.processor.long_literal) {
            return self.valu(Opcode::VBfiB32, pieces);
        }
        let yes = self.bitwise(Clif::Band, yes, mask);
        let inverse = self.bitwise(Clif::Bxor, mask, Operand::ONES);
        let no = self.bitwise(Clif::Band, no, inverse);
        self.bitwise(Clif::Bor, yes, no)
    }

    /// The sum of two words, on the unit where they are.
    pub(super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        match (constant_of(a), constant_of(b)) {
            (Some(a), Some(b)) => Operand::constant(a.wrapping_add(b)),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.either(Opcode::SAddI32, self.with_carry_if_needed(Opcode::VAddU32), a, b),
        }
    }

    /// The difference of two words, on the unit where they are.
    pub(super) fn subtract(&mut self, a: Operand, b: Operand) -> Operand {
        match constant_of(b) {
            Some(b) => self.add(a, Operand::constant(b.wrapping_neg())),
            None => self.either(Opcode::SSubI32, self.with_carry_if_needed(Opcode::VSubU32), a, b),
        }
    }

    pub(super) fn unary(&mut self, scalar: Opcode, vector: Opcode, word: Operand) -> Operand {
        if self.on_vector_unit(&[word]) {
            self.valu(vector, [word])
        } else {
            self.salu(scalar, [word])
        }
    }

    /// `clz` or `ctz` of a word, with all ones for zero.
    pub(super) fn zero_count(&mut self, opcode: Clif, word: Operand) -> Operand {
        match opcode {
            Clif::Clz => self.unary(Opcode::SFlbitI32B32, Opcode::VFfbhU32, word),
            _ => self.unary(Opcode::SFf1I32B32, Opcode::VFfblB32, word),
        }
    }

    pub(super) fn unsigned_min(&mut self, a: Operand, b: Operand) -> Operand {
        self.either(Opcode::SMinU32, Opcode::VMinU32, a, b)
    }

    /// gfx7 has no addition or subtraction without a carry.
    pub(super) fn with_carry_if_needed(&self, opcode: Opcode) -> Opcode {
        match opcode {
            Opcode::VAddU32 if !self.target.has(opcode) => Opcode::VAddCoU32,
            Opcode::VSubU32 if !self.target.has(opcode) => Opcode::VSubCoU32,
            _ => opcode,
        }
    }

    /// The scalar or the vector opcode, by where the words are.
    pub(super) fn either(
        &mut self,
        scalar: Opcode,
        vector: Opcode,
        a: Operand,
        b: Operand,
    ) -> Operand {
        if self.on_vector_unit(&[a, b]) {
            self.valu(vector, [a, b])
        } else {
            self.salu(scalar, [a, b])
        }
    }
}
