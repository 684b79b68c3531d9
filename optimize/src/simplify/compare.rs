//! Rules for integer comparisons.

use super::Sweep;
use crate::Pass;
use crate::expr::Expr;
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::condcodes::IntCC::{self, *};
use cranelift_codegen::ir::{Value, types};
use halfwave_gpu_ir::analysis::low_bits;
use halfwave_gpu_ir::{Flags, constant};

impl Sweep<'_> {
    pub(super) fn fold_icmp(&mut self, cond: IntCC, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(self.literal(types::I8, constant::compare(cond, 8, 0, 0).into()));
        }
        let (x, y) = (self.known(a), self.known(b));
        if let Some(holds) = x.compare(cond, y) {
            return Some(self.literal(types::I8, holds.into()));
        }
        let exact = if cond.unsigned() == cond { Flags::NUW } else { Flags::NSW };
        let [(first, c), (second, d)] = [a, b].map(|value| self.exact_sum(value, exact));
        if first == second {
            let holds = constant::compare(cond, self.ty(a).bits(), c, d);
            return Some(self.literal(types::I8, holds.into()));
        }
        let are_bits = x.is_boolean() && y.is_boolean() && matches!(cond, Equal | NotEqual);
        if are_bits && (self.is_boolean(a) || self.is_boolean(b) && self.constant(b).is_none()) {
            let [a, b] = [a, b].map(|bit| {
                if self.is_boolean(bit) { bit } else { self.icmp_imm(NotEqual, bit, 0) }
            });
            let differ = self.binary(Bxor, a, b);
            return Some(if cond == Equal { self.not(differ) } else { differ });
        }
        let with_constant = self.constant(b).and_then(|c| self.compare_constant(cond, a, c));
        with_constant.or_else(|| self.compare_narrower(cond, a, b))
    }

    /// `value` as another and a constant, whose sum has the promise `exact`.
    fn exact_sum(&self, value: Value, exact: Flags) -> (Value, u64) {
        let has = |flags| self.facts(value).has(flags);
        let sum = self.with_constant(Iadd, value).filter(|_| has(exact));
        sum.or_else(|| self.with_constant(Bor, value).filter(|_| has(Flags::DISJOINT)))
            .unwrap_or((value, 0))
    }

    fn compare_constant(&mut self, cond: IntCC, a: Value, c: u64) -> Option<Value> {
        let all = self.known(a).mask();
        match (cond, c) {
            (UnsignedLessThan, 1) | (UnsignedLessThanOrEqual, 0) => {
                Some(self.icmp_imm(Equal, a, 0))
            }
            (UnsignedGreaterThanOrEqual, 1) | (UnsignedGreaterThan, 0) => {
                Some(self.icmp_imm(NotEqual, a, 0))
            }
            (Equal | NotEqual, _) => self.equals_constant(cond, a, c),
            // Only the high word tells the sign.
            _ if self.ty(a) == types::I64 => {
                let low = match cond.unsigned() {
                    UnsignedLessThan | UnsignedGreaterThanOrEqual => 0,
                    _ => low_bits(32),
                };
                (c & all >> 32 == low).then(|| {
                    let high = self.high(a);
                    self.icmp_imm(cond, high, c >> 32)
                })
            }
            _ => None,
        }
    }

    fn equals_constant(&mut self, cond: IntCC, a: Value, c: u64) -> Option<Value> {
        let known = self.known(a);
        if let Some((x, n)) = self.shifted(Ishl, a)
            && self.facts(a).has(Flags::NUW)
            && c & low_bits(n) == 0
        {
            return Some(self.icmp_imm(cond, x, c >> n));
        }
        if c != 0 && c == known.possible_ones() && c.is_power_of_two() {
            return Some(self.icmp_imm(if cond == Equal { NotEqual } else { Equal }, a, 0));
        }
        if !self.used_once(a) {
            return None;
        }
        match self.expr(a) {
            Expr::Bin(Iadd, x, d) => {
                Some(self.icmp_imm(cond, x, c.wrapping_sub(self.constant(d)?)))
            }
            Expr::Bin(Bxor, x, d) if let Some(d) = self.constant(d) => {
                Some(self.icmp_imm(cond, x, c ^ d))
            }
            Expr::Bin(Isub | Bxor, x, y) if c == 0 => Some(self.icmp(cond, x, y)),
            Expr::Un(Ineg, x) => Some(self.icmp_imm(cond, x, c.wrapping_neg())),
            Expr::Bin(Band, x, mask) if c == 0 => {
                let mask = self.constant(mask)?;
                if mask == known.sign_bit() {
                    let sign =
                        if cond == Equal { SignedGreaterThanOrEqual } else { SignedLessThan };
                    return Some(self.icmp_imm(sign, x, 0));
                }
                let (field, n) = self.shifted(Ushr, x).filter(|_| self.used_once(x))?;
                let in_place = self.immediate(Band, field, mask << n);
                Some(self.icmp_imm(cond, in_place, 0))
            }
            Expr::Bin(Ushr, x, n) if c == 0 => {
                let below =
                    if cond == Equal { UnsignedLessThan } else { UnsignedGreaterThanOrEqual };
                Some(self.icmp_imm(below, x, 1 << self.amount(x, n)?))
            }
            _ => None,
        }
    }

    /// The comparison of the low halves, where the high ones only extend them.
    fn compare_narrower(&mut self, cond: IntCC, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let extends_half = |value| match self.expr(value) {
            Expr::Un(Uextend | Sextend, x) => self.ty(x) == types::I16 && self.used_once(value),
            Expr::Const(_) => true,
            _ => false,
        };
        let pays = ty == types::I64 || ty == types::I32 && extends_half(a) && extends_half(b);
        if !pays || !self.runs(Pass::Narrow) {
            return None;
        }
        let (x, y, half) = (self.known(a), self.known(b), ty.bits() / 2);
        let cond = if x.fits_signed(half) && y.fits_signed(half) {
            cond
        } else if x.fits_unsigned(half) && y.fits_unsigned(half) {
            cond.unsigned()
        } else {
            return None;
        };
        let (a, b) = (self.low(a), self.low(b));
        Some(self.icmp(cond, a, b))
    }
}
