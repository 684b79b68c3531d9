//! Rules for integer arithmetic.

use super::Sweep;
use crate::Stage;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::analysis::Known;
use halfwave_gpu_ir::{Flags, Intrinsic};

pub const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);

impl Sweep<'_> {
    pub(super) fn fold_integer(&mut self, ty: Type, expr: Expr, flags: Flags) -> Option<Value> {
        match expr {
            Expr::Bin(Iadd | Isub, a, b) if self.is_neutral(b) => Some(a),
            Expr::Bin(Iadd, a, b) => self.fold_sum(ty, a, b, flags),
            Expr::Bin(Isub, a, b) => self.fold_difference(ty, a, b, flags),
            Expr::Bin(Imul, a, b) => self.fold_product(a, b, flags),
            Expr::Bin(opcode @ (Smin | Smax | Umin | Umax), a, b) => {
                self.fold_extremum(opcode, a, b)
            }
            Expr::Un(Ineg, a) => match self.expr(a) {
                Expr::Un(Ineg, x) => Some(x),
                Expr::Bin(Isub, x, y) if self.used_once(a) => Some(self.binary(Isub, y, x)),
                _ => None,
            },
            Expr::Un(Bnot, a) => self.operand_of(Bnot, a),
            Expr::Un(Iabs, a) if self.known(a).is_non_negative() => Some(a),
            Expr::Un(Iabs, a) => self.operand_of(Ineg, a).map(|x| self.unary(Iabs, x)),
            Expr::Ter(Bitselect, mask, a, b) => self.fold_bitselect(mask, a, b),
            Expr::Gpu2(intrinsic, a, b) => self.fold_integer_intrinsic(ty, intrinsic, a, b),
            Expr::Gpu1(Intrinsic::Bf16RoundBits, a) if self.known(a).trailing_zeros() >= 16 => {
                // The sum carries nothing into the high half, which is all that is usually read.
                let carry = self.immediate(Ushr, a, 16);
                let odd = self.immediate(Band, carry, 1);
                let low = self.immediate(Iadd, odd, 0x7fff);
                Some(self.binary(Bor, a, low))
            }
            Expr::Gpu3(Intrinsic::FunnelRight, high, low, amount) => {
                match self.constant(amount)? % u64::from(ty.bits()) {
                    0 => Some(low),
                    16 if ty == types::I32 => {
                        let (low, high) = (self.high(low), self.low(high));
                        Some(self.concat(low, high))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether `value` is 0, or may be taken to be.
    pub(super) fn is_neutral(&self, value: Value) -> bool {
        matches!(self.expr(value), Expr::Const([0, 0]) | Expr::Undef)
    }

    fn fold_sum(&mut self, ty: Type, a: Value, b: Value, flags: Flags) -> Option<Value> {
        if let Some(c) = self.constant(b) {
            let outer = self.known(b);
            match self.expr(a) {
                Expr::Bin(Iadd, x, inner) if let Some(d) = self.constant(inner) => {
                    let sum = outer.sum_flags(self.known(inner)) | Flags::INBOUNDS;
                    let flags = flags & self.facts(a).flags & sum;
                    return Some(self.promised(Iadd, x, c.wrapping_add(d), flags));
                }
                Expr::Bin(Isub, first, x) if let Some(d) = self.constant(first) => {
                    let first = self.literal(ty, c.wrapping_add(d));
                    return Some(self.binary(Isub, first, x));
                }
                Expr::Un(Bnot, x) => {
                    let first = self.literal(ty, c.wrapping_sub(1));
                    return Some(self.binary(Isub, first, x));
                }
                Expr::Slot(slot, offset) => {
                    let size = self.function.body.sized_stack_slots[slot].size;
                    let offset = i32::try_from(outer.min.checked_add(offset.into())?).ok()?;
                    let inside = u32::try_from(offset).is_ok_and(|offset| offset < size);
                    return inside.then(|| self.make(ty, Expr::Slot(slot, offset), Flags::NONE));
                }
                Expr::Bin(Band | Ushr, ..) if self.stage == Stage::Legal => {
                    return self
                        .fold_bias(a, outer.min)
                        .or_else(|| self.combine_halves(Iadd, a, b));
                }
                _ => {}
            }
        }
        if a == b {
            return Some(self.promised(Ishl, a, 1, flags & NO_WRAP));
        }
        // A scalar product is as fast as a shift.
        if let Some(((x, c), (y, d))) = self.scaled(a).zip(self.scaled(b))
            && (x, ty) == (y, types::I32)
            && !self.is_divergent(x)
        {
            return Some(self.immediate(Imul, x, c.ones.wrapping_add(d.ones)));
        }
        for (a, b) in [(a, b), (b, a)] {
            match self.expr(a) {
                Expr::Un(Ineg, x) => return Some(self.binary(Isub, b, x)),
                Expr::Bin(Isub, x, y) if y == b => return Some(x),
                _ => {}
            }
        }
        self.combine_halves(Iadd, a, b).or_else(|| self.regroup_address(ty, a, b, flags))
    }

    fn fold_difference(&mut self, ty: Type, a: Value, b: Value, flags: Flags) -> Option<Value> {
        if let Some(c) = self.constant(b) {
            let negatable = if c == self.known(b).sign_bit() { Flags::NONE } else { Flags::NSW };
            return Some(self.promised(Iadd, a, c.wrapping_neg(), flags & negatable));
        }
        match (self.expr(a), self.expr(b)) {
            _ if a == b => Some(self.literal(ty, 0)),
            (Expr::Const([0, 0]), _) => Some(self.make(ty, Expr::Un(Ineg, b), flags & Flags::NSW)),
            (_, Expr::Un(Ineg, x)) => Some(self.binary(Iadd, a, x)),
            (Expr::Bin(Iadd, x, y), _) if x == b || y == b => Some(if x == b { y } else { x }),
            (_, Expr::Bin(Isub, x, y)) if x == a => Some(y),
            (_, Expr::Bin(Iadd, x, y)) if x == a || y == a => {
                Some(self.unary(Ineg, if x == a { y } else { x }))
            }
            (Expr::Const(_), Expr::Bin(Iadd, x, c)) if self.constant(c).is_some() => {
                let first = self.binary(Isub, a, c);
                Some(self.binary(Isub, first, x))
            }
            _ => None,
        }
    }

    fn fold_product(&mut self, a: Value, b: Value, flags: Flags) -> Option<Value> {
        let Some(c) = self.constant(b) else {
            return self.next_row(a, b).or_else(|| self.next_row(b, a));
        };
        let factor = self.known(b);
        if c == factor.mask() {
            return Some(self.unary(Ineg, a));
        }
        if c.is_power_of_two() {
            let kept = if c == factor.sign_bit() { Flags::NUW } else { NO_WRAP };
            return Some(self.promised(Ishl, a, c.trailing_zeros().into(), flags & kept));
        }
        self.rescale(a, factor, flags)
    }

    /// `x` and the constant that `value` is `x` times.
    pub(super) fn scaled(&self, value: Value) -> Option<(Value, Known)> {
        let Expr::Bin(opcode, x, c) = self.expr(value) else { return None };
        let width = self.ty(x).bits();
        match opcode {
            Imul => Some((x, Known::exactly(width, self.constant(c)?))),
            Ishl => {
                Some((x, Known::exactly(width, 1 << self.amount(x, c).filter(|&n| n < width - 1)?)))
            }
            _ => None,
        }
    }

    /// One multiplication for a multiple of a multiple.
    pub(super) fn rescale(&mut self, a: Value, factor: Known, flags: Flags) -> Option<Value> {
        let (x, inner) = self.scaled(a).filter(|_| self.used_once(a))?;
        let flags = flags & self.facts(a).flags & factor.product_flags(inner);
        Some(self.promised(Imul, x, factor.ones.wrapping_mul(inner.ones), flags))
    }

    fn fold_extremum(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let keeps_first = match opcode {
            Smin => IntCC::SignedLessThanOrEqual,
            Smax => IntCC::SignedGreaterThanOrEqual,
            Umin => IntCC::UnsignedLessThanOrEqual,
            _ => IntCC::UnsignedGreaterThanOrEqual,
        };
        let (x, y) = (self.known(a), self.known(b));
        if a == b || x.compare(keeps_first, y) == Some(true) {
            return Some(a);
        }
        if y.compare(keeps_first, x) == Some(true) {
            return Some(b);
        }
        match self.expr(a) {
            Expr::Bin(inner, x, c)
                if inner == opcode && self.constant(c).and(self.constant(b)).is_some() =>
            {
                let bound = self.binary(opcode, c, b);
                Some(self.binary(opcode, x, bound))
            }
            _ => None,
        }
    }

    fn fold_integer_intrinsic(
        &mut self,
        ty: Type,
        intrinsic: Intrinsic,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        use Intrinsic::*;
        let (x, y) = (self.known(a), self.known(b));
        let power = self.constant(b).filter(|c| c.is_power_of_two());
        let unsigned = x.is_non_negative() && y.is_non_negative();
        Some(match intrinsic {
            Shl => self.binary(Opcode::Ishl, a, b),
            Ushr => self.binary(Opcode::Ushr, a, b),
            Sshr => self.binary(Opcode::Sshr, a, b),
            UaddSat | SaddSat | UsubSat | SsubSat if self.is_neutral(b) => a,
            UaddSat if x.sum_flags(y).contains(Flags::NUW) => self.binary(Iadd, a, b),
            SaddSat if x.sum_flags(y).contains(Flags::NSW) => self.binary(Iadd, a, b),
            Udiv if let Some(c) = power => {
                self.immediate(Opcode::Ushr, a, c.trailing_zeros().into())
            }
            Urem if let Some(c) = power => self.immediate(Band, a, c - 1),
            Urem if x.umax() < y.umin() => a,
            Sdiv if unsigned => self.make(ty, Expr::Gpu2(Udiv, a, b), Flags::NONE),
            Srem if unsigned => self.make(ty, Expr::Gpu2(Urem, a, b), Flags::NONE),
            Udiv | Urem if ty == types::I64 && x.fits_unsigned(32) && y.fits_unsigned(32) => {
                let narrow = Expr::Gpu2(intrinsic, self.low(a), self.low(b));
                let narrow = self.make(types::I32, narrow, Flags::NONE);
                self.convert(Uextend, ty, narrow)
            }
            FromFlat => match self.expr(a) {
                Expr::Gpu2(ToFlat, address, space) if space == b => address,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// A division that cannot trap, as the intrinsic that never does.
    pub(super) fn safe_division(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let (ty, divisor) = (self.ty(a), self.known(b));
        let intrinsic = match opcode {
            Udiv if divisor.is_nonzero() => Intrinsic::Udiv,
            Urem if divisor.is_nonzero() => Intrinsic::Urem,
            Sdiv if divisor.min > 0 || divisor.max < -1 => Intrinsic::Sdiv,
            Srem if divisor.min > 0 || divisor.max < -1 => Intrinsic::Srem,
            _ => return None,
        };
        (is_small(ty) && self.stage == Stage::Input)
            .then(|| self.make(ty, Expr::Gpu2(intrinsic, a, b), Flags::NONE))
    }

    /// A sum or difference and its `carry`, if that is unused or certainly 0.
    pub(super) fn carried(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        carry: Value,
    ) -> Option<[Value; 2]> {
        let (x, y) = (self.known(a), self.known(b));
        let (plain, exact) = match opcode {
            UaddOverflow => (Iadd, x.sum_flags(y).contains(Flags::NUW)),
            SaddOverflow => (Iadd, x.sum_flags(y).contains(Flags::NSW)),
            UsubOverflow => (Isub, x.difference_flags(y).contains(Flags::NUW)),
            SsubOverflow => (Isub, x.difference_flags(y).contains(Flags::NSW)),
            _ => return None,
        };
        let unused = self.tables.demand.usage[carry].demanded == 0;
        (is_small(self.ty(a)) && (exact || unused))
            .then(|| [self.binary(plain, a, b), self.literal(types::I8, 0)])
    }
}
