//! Numbers to inline constants and literals, as LLVM's assembler chooses between them.

use crate::{Opcode, Operand, OperandClass, OperandType, Slot, Target};

/// Makes the constants of one source.
pub struct Reader {
    ty: OperandType,
    may_inline: bool,
    target: Target,
}

impl Reader {
    pub fn new(slot: Slot, wants_literal: bool, opcode: Opcode, target: Target) -> Self {
        let may_inline = !wants_literal && slot.class != OperandClass::Literal;
        Self { ty: opcode.constant_type(slot.ty), may_inline, target }
    }

    fn inline(&self, bits: u64, ty: OperandType) -> Option<Operand> {
        Operand::inline(bits, ty, self.target).filter(|_| self.may_inline)
    }

    /// An integer gives the operand's bits, but for an f64, of which it may give the high half.
    pub fn integer(&self, value: i64) -> Option<Operand> {
        let width = if self.ty.is_16_bit() { 16 } else { 32 };
        let narrow = (-(1 << (width - 1))..1 << width)
            .contains(&value)
            .then_some(value as u32 & u32::MAX >> (32 - width));
        match self.ty {
            OperandType::I64 | OperandType::F64 => {
                let literal = narrow.map(Operand::Literal);
                let whole = Operand::constant(value.cast_unsigned(), self.ty, self.target);
                self.inline(value.cast_unsigned(), self.ty)
                    .or(literal)
                    .or(whole.filter(|_| self.may_inline))
            }
            _ => self.bits(narrow?, self.ty),
        }
    }

    /// A float is rounded to the operand's type. An integer operand takes it as an f32 or an f64.
    pub fn float(&self, value: f64) -> Option<Operand> {
        use OperandType::*;
        match self.ty {
            F64 => self.inline(value.to_bits(), F64).or_else(|| {
                let bits = value.to_bits();
                (bits as u32 == 0).then_some(Operand::Literal((bits >> 32) as u32))
            }),
            I64 => self.inline(value.to_bits(), F64),
            F16 | PackedF16 => self.bits(round(value, 5, 10)?, F16),
            // These take the float codes of f32, whose bits they do not hold.
            I16 => self.inline(round(value, 8, 23)?.into(), F32),
            Bf16 | PackedBf16 => self
                .inline(round(value, 8, 23)?.into(), F32)
                .or_else(|| self.bits(round(value, 8, 7)?, Bf16)),
            _ => self.bits(round(value, 8, 23)?, F32),
        }
    }

    fn bits(&self, bits: u32, ty: OperandType) -> Option<Operand> {
        self.inline(bits.into(), ty).or(Some(Operand::Literal(bits)))
    }
}

/// The bits of the nearest value of a binary format, unless that overflows.
fn round(value: f64, exponent_bits: i32, fraction_bits: i32) -> Option<u32> {
    let least_exponent = 2 - (1 << (exponent_bits - 1));
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(least_exponent);
    let significand = (value.abs() / 2f64.powi(exponent - fraction_bits)).round_ties_even();
    // The significand's leading one carries into the exponent field.
    let magnitude =
        (((exponent - least_exponent) as u64) << fraction_bits).checked_add(significand as u64)?;
    let sign = u32::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
    (magnitude >> fraction_bits < (1 << exponent_bits) - 1).then_some(sign | magnitude as u32)
}
