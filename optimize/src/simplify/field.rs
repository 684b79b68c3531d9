//! Rules for bit fields of a word: those that are put back side by side, and biased ones.

use super::Sweep;
use crate::expr::Expr;
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::{Value, types};
use halfwave_gpu_ir::analysis::low_bits;

/// How many shifts and masks are looked through.
const DEPTH: u32 = 3;

/// Some bits of `source`, moved left by `shift`, which may be negative. The others are 0.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    shift: i32,
    mask: u64,
}

impl Sweep<'_> {
    fn field(&self, value: Value, depth: u32) -> Field {
        let all = low_bits(self.ty(value).bits());
        let whole = Field { source: value, shift: 0, mask: all };
        let Expr::Bin(opcode @ (Band | Ishl | Ushr), x, c) = self.expr(value) else { return whole };
        let (Some(bits), Some(n), 1..) = (self.constant(c), self.amount(x, c), depth) else {
            return whole;
        };
        let inner = self.field(x, depth - 1);
        match opcode {
            Band => Field { mask: inner.mask & bits, ..inner },
            Ishl => Field { shift: inner.shift + n as i32, mask: inner.mask << n & all, ..inner },
            _ => Field { shift: inner.shift - n as i32, mask: inner.mask >> n, ..inner },
        }
    }

    /// One field for two that come from the same value and have moved equally far.
    fn join_fields(&mut self, a: Value, b: Value) -> Option<Value> {
        let (x, y) = (self.field(a, DEPTH), self.field(b, DEPTH));
        if (x.source, x.shift) != (y.source, y.shift) || x.mask | y.mask == 0 {
            return None;
        }
        let moved =
            self.shift(if x.shift < 0 { Ushr } else { Ishl }, x.source, x.shift.unsigned_abs());
        Some(self.immediate(Band, moved, x.mask | y.mask))
    }

    /// `a | b`, where `b` continues a field that `a` is or ends in.
    pub(super) fn fold_fields(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.expr(a) {
            Expr::Bin(Bor, rest, last) if self.used_once(a) => {
                let joined = self.join_fields(last, b)?;
                Some(self.binary(Bor, rest, joined))
            }
            _ => self.join_fields(a, b),
        }
    }

    /// An unsigned field less half its range, as quantised weights are stored, is a signed field
    /// with its top bit flipped. One flip serves all the fields of a word.
    pub(super) fn fold_bias(&mut self, a: Value, bias: i64) -> Option<Value> {
        let Field { source, shift, mask } = self.field(a, DEPTH);
        let (width, start) = (mask.trailing_ones(), u32::try_from(-shift).ok()?);
        let packed = matches!(width, 2 | 4 | 8) && start.is_multiple_of(width);
        if self.ty(a) != types::I32
            || !packed
            || mask != low_bits(width)
            || bias != -(1 << (width - 1))
            || !self.used_once(a)
        {
            return None;
        }
        let tops = low_bits(32) / mask * bias.unsigned_abs();
        let flipped = self.immediate(Bxor, source, tops);
        let at_top = self.shift(Ishl, flipped, 32 - width - start);
        Some(self.shift(Sshr, at_top, 32 - width))
    }
}
