//! Choices between 16-bit integers, which is how bf16s are chosen and booleans become bf16s.

use crate::emit::Emitter;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I16, I32, I128};
use cranelift_codegen::ir::{Opcode, Value};

impl Emitter<'_> {
    /// `select`, which is multiplied out if it scales a bit of data, and done on whole words if it
    /// picks between high halves that have no registers of their own.
    pub fn select_half(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        if self.type_of(yes) != I16 || self.type_of(condition) == I128 {
            return self.select(condition, yes, no);
        }
        if let (Some(factor), Some(0)) = (self.bits(yes), self.bits(no))
            && let bit = self.tested_for_zero(IntCC::NotEqual, condition).unwrap_or(condition)
            && let Some((data, 1)) = self.made_with_constant(Opcode::Band, bit)
            && !self.known(data).is_boolean()
        {
            let bit = self.unsigned(I32, bit);
            let product = self.mul(bit, factor);
            return self.low(product);
        }
        let is_high = |x| self.high_half_of(x).is_some();
        let in_word = |x| is_high(x) || self.bits(x).is_some();
        if self.caps.half_registers
            || !(is_high(yes) || is_high(no))
            || !in_word(yes)
            || !in_word(no)
        {
            return self.select(condition, yes, no);
        }
        let [yes, no] = [yes, no].map(|half| match self.bits(half) {
            Some(bits) => self.constant(I32, bits << 16),
            None => self.high_half_of(half).unwrap_or(half),
        });
        let word = self.select(condition, yes, no);
        self.high(word)
    }

    /// The pair of two halves that are each a bit times the same constant, by one multiplication.
    pub fn merge_scaled_bits(&mut self, low: Value, high: Value) -> Option<Value> {
        let source = |half| {
            let (bit, factor) = self.made_with_constant(Opcode::Imul, self.low_half_of(half)?)?;
            let bit = self.made_by(Opcode::Uextend, bit).map_or(bit, |[narrow]| narrow);
            let (data, mask) = self.made_with_constant(Opcode::Band, bit)?;
            (mask == 1 && self.type_of(half) == I16).then_some((data, factor & 0xffff))
        };
        let ((low, factor), (high, other_factor)) = (source(low)?, source(high)?);
        (factor == other_factor).then(|| {
            let [low, high] = [low, high].map(|data| {
                let data = self.made_by(Opcode::Ireduce, data).map_or(data, |[whole]| whole);
                self.padded(I16, data)
            });
            let pair = self.concat(low, high);
            let bits = self.and(pair, 0x0001_0001);
            self.mul(bits, factor)
        })
    }
}
