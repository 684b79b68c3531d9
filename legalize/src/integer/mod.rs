//! Integer operations that the hardware lacks, or lacks at some width.

mod bits;
mod divide;
mod divide_by_constant;
mod overflow;
mod select;
mod wide;

use crate::emit::Emitter;
use crate::op::{Op, Signedness};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I128};
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::{Facts, Intrinsic};

impl Emitter<'_> {
    /// Expands `op`, if it works on integers or on the bits of any scalar.
    pub fn expand_integer(
        &mut self,
        op: Op,
        args: &[Value],
        ty: Type,
        facts: Facts,
    ) -> Option<Value> {
        use Intrinsic as Gpu;
        use Opcode::*;
        use Signedness::{Signed, Unsigned};
        if let Some(division) = divide::Division::of(op) {
            return Some(self.divide(division, args[0], args[1], facts));
        }
        let same_as = |e: &mut Self, op: Op| e.compute(op, args, ty, facts);
        Some(match (op, args) {
            (Op::Gpu(Gpu::Shl), _) => same_as(self, Ishl.into()),
            (Op::Gpu(Gpu::Ushr), _) => same_as(self, Ushr.into()),
            (Op::Gpu(Gpu::Sshr), _) => same_as(self, Sshr.into()),
            (Op::Clif(SelectSpectreGuard), _) => same_as(self, Select.into()),
            (Op::Clif(UaddSat), _) => same_as(self, Gpu::UaddSat.into()),
            (Op::Clif(SaddSat), _) => same_as(self, Gpu::SaddSat.into()),
            (Op::Clif(UsubSat), _) => same_as(self, Gpu::UsubSat.into()),
            (Op::Clif(SsubSat), _) => same_as(self, Gpu::SsubSat.into()),
            (Op::Gpu(Gpu::UaddSat), &[a, b]) => self.saturating(UaddOverflow, a, b),
            (Op::Gpu(Gpu::SaddSat), &[a, b]) => self.saturating(SaddOverflow, a, b),
            (Op::Gpu(Gpu::UsubSat), &[a, b]) => self.saturating(UsubOverflow, a, b),
            (Op::Gpu(Gpu::SsubSat), &[a, b]) => self.saturating(SsubOverflow, a, b),
            (Op::Clif(Select), &[condition, yes, no]) if self.type_of(condition) == I128 => {
                let condition = self.condition(condition);
                self.select(condition, yes, no)
            }
            (Op::Clif(Ishl | Ushr | Sshr), &[x, count]) if self.type_of(count) == I128 => {
                let count = self.unsigned(I32, count);
                self.apply(op, &[x, count])
            }
            (Op::Clif(Smin), &[a, b]) => self.pick(IntCC::SignedLessThan, a, b),
            (Op::Clif(Smax), &[a, b]) => self.pick(IntCC::SignedGreaterThan, a, b),
            (Op::Clif(Umin), &[a, b]) => self.pick(IntCC::UnsignedLessThan, a, b),
            (Op::Clif(Umax), &[a, b]) => self.pick(IntCC::UnsignedGreaterThan, a, b),
            (Op::Clif(Iabs), &[x]) => {
                let sign = self.sign_mask(x);
                self.negate_by(x, sign)
            }
            (Op::Clif(Bmask), &[x]) => self.choose(ty, x, -1, 0),
            (Op::Clif(Umulhi), &[a, b]) => self.multiply_high(Unsigned, a, b),
            (Op::Clif(Smulhi), &[a, b]) => self.multiply_high(Signed, a, b),
            (Op::Clif(AvgRound), &[a, b]) => {
                let (either, differ) = (self.or(a, b), self.xor(a, b));
                let half = self.ushr(differ, 1);
                self.sub(either, half)
            }
            (Op::Clif(SqmulRoundSat), &[a, b]) => self.multiply_fractions(a, b),
            (Op::Clif(Iconcat), &[low, high]) if ty != I128 => {
                let (low, high) = (self.unsigned(ty, low), self.unsigned(ty, high));
                let placed = self.shl(high, ty.bits() / 2);
                self.or(placed, low)
            }
            _ => return self.expand_bits(op, args, ty).or_else(|| self.expand_wide(op, args, ty)),
        })
    }

    /// An integer of at most 64 bits that is zero exactly if `x` is.
    pub fn condition(&mut self, x: Value) -> Value {
        if self.type_of(x) != I128 {
            return x;
        }
        let (low, high) = self.halves(x);
        self.or(low, high)
    }

    /// The boolean for whether `x` is not zero.
    pub fn truth(&mut self, x: Value) -> Value {
        if self.type_of(x) == I8 && self.known(x).is_boolean() {
            return x;
        }
        self.icmp(IntCC::NotEqual, x, 0)
    }

    fn pick(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        let first = self.icmp(condition, a, b);
        self.select(first, a, b)
    }

    /// The whole product of `a` and `b`, in a type of twice their width and at least a word.
    fn multiply_long(&mut self, signedness: Signedness, a: Value, b: Value) -> Value {
        let ty = self.type_of(a).double_width().filter(|&ty| ty != I16).unwrap_or(I32);
        let (a, b) = (self.resize(ty, signedness, a), self.resize(ty, signedness, b));
        self.mul(a, b)
    }

    fn multiply_high(&mut self, signedness: Signedness, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        if ty.bits() < 32 {
            let product = self.multiply_long(signedness, a, b);
            let high = self.ushr(product, ty.bits());
            return self.unsigned(ty, high);
        }
        if signedness == Signedness::Signed {
            // Read as unsigned, a negative factor adds the other one to the high half.
            let high = self.umulhi(a, b);
            return [(a, b), (b, a)].into_iter().fold(high, |high, (factor, other)| {
                if self.signedness_of(factor, signedness) == Signedness::Unsigned {
                    return high;
                }
                let sign = self.sign_mask(factor);
                let excess = self.and(other, sign);
                self.sub(high, excess)
            });
        }
        // No step overflows, since (2^n - 1)^2 + 2 * (2^n - 1) < 2^2n.
        let ((a0, a1), (b0, b1)) = (self.halves(a), self.halves(b));
        let carry = self.umulhi(a0, b0);
        let first = self.multiply_add(a1, b0, carry);
        let (first_low, first_high) = self.halves(first);
        let second = self.multiply_add(a0, b1, first_low);
        let second_high = self.high(second);
        let top = self.multiply_add(a1, b1, first_high);
        let second_high = self.unsigned(ty, second_high);
        self.add(top, second_high)
    }

    /// `a * b + c`, unsigned and twice as wide.
    fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.multiply_long(Signedness::Unsigned, a, b);
        let c = self.unsigned(self.type_of(product), c);
        self.add(product, c)
    }

    /// One lane of `sqmul_round_sat`. Only the square of -1 saturates.
    fn multiply_fractions(&mut self, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let product = self.multiply_long(Signedness::Signed, a, b);
        let biased = self.add(product, 1_u64 << (ty.bits() - 2));
        let rounded = self.sshr(biased, ty.bits() - 1);
        let limited = self.smin(rounded, ty.bounds(true).1);
        self.unsigned(ty, limited)
    }
}
