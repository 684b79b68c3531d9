//! Rules for the sign of a float.
//!
//! A float operation takes `fneg` and `fabs` on its operands for nothing. So a sign operation that
//! feeds one is spelled that way, one that feeds integer code is spelled as a mask, and a negation
//! moves into the operation that it negates.

use super::Sweep;
use super::pair::Half;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::analysis::{NEGATIVE, POSITIVE, low_bits};
use halfwave_gpu_ir::{Flags, Intrinsic};

/// The sign bits of a scalar float or of a packed pair of halves.
pub fn sign_bits(ty: Type) -> Option<u64> {
    match ty {
        types::F16 | types::F32 | types::F64 => Some(1 << (ty.bits() - 1)),
        types::F16X2 => Some(0x8000_8000),
        _ => None,
    }
}

impl Sweep<'_> {
    /// The operation and its operand, if `value` clears, sets or flips just `signs` within `field`.
    fn sign_mask(&self, value: Value, signs: u64, field: u64) -> Option<(Opcode, Value)> {
        let Expr::Bin(opcode @ (Band | Bor | Bxor), x, c) = self.expr(value) else { return None };
        let changed = if opcode == Band { !self.constant(c)? } else { self.constant(c)? };
        (changed & field == signs).then_some((opcode, x))
    }

    /// The same for the top bit of a half that has `width` bits.
    fn half_sign_mask(&self, half: Half, width: u32) -> Option<(Opcode, Half)> {
        let (sign, field) = (1 << (width - 1), low_bits(width));
        match half {
            Half::Const(_) => None,
            Half::Whole(x) => self.sign_mask(x, sign, field).map(|(op, x)| (op, Half::Whole(x))),
            Half::Low(x) => self.sign_mask(x, sign, field).map(|(op, x)| (op, Half::Low(x))),
            Half::High(x) => {
                self.sign_mask(x, sign << width, field << width).map(|(op, x)| (op, Half::High(x)))
            }
        }
    }

    /// The float with these `bits` as `fneg` or `fabs` of another, if a mask made its sign.
    pub(super) fn signed_float(&mut self, ty: Type, bits: Value) -> Option<Value> {
        let (signs, int) = (sign_bits(ty)?, self.ty(bits));
        if !int.is_int() {
            return None;
        }
        let (opcode, inner) = if let Some(found) = self.sign_mask(bits, signs, low_bits(ty.bits()))
        {
            found
        } else if ty.is_vector() {
            return None;
        } else if let Some((opcode, half)) = self.half_sign_mask(self.as_half(bits), ty.bits()) {
            (opcode, self.half_value(int, half))
        } else {
            let [low, high] = self.halves(bits)?;
            let (opcode, high) = self.half_sign_mask(high, ty.bits() / 2)?;
            let [low, high] =
                [low, high].map(|half| self.half_value(int.half_width().unwrap_or(int), half));
            (opcode, self.concat(low, high))
        };
        let float = self.convert(Bitcast, ty, inner);
        let float = if opcode == Bxor { float } else { self.unary(Fabs, float) };
        Some(if opcode == Band { float } else { self.unary(Fneg, float) })
    }

    /// The bits of `value` as the integer `ty` by a mask, if it is `fneg` or `fabs`.
    pub(super) fn masked_sign(&mut self, ty: Type, value: Value) -> Option<Value> {
        let signs = sign_bits(self.ty(value)).filter(|_| ty.is_int())?;
        let (opcode, x, mask) = match self.expr(value) {
            Expr::Un(Fneg, x) => (Bxor, x, signs),
            Expr::Un(Fabs, x) => (Band, x, !signs),
            _ => return None,
        };
        let bits = self.convert(Bitcast, ty, x);
        Some(self.immediate(opcode, bits, mask))
    }

    fn negates_itself(&self, value: Value) -> bool {
        matches!(self.expr(value), Expr::Const(_) | Expr::Un(Fneg, _))
    }

    /// A negation of `value` that is left for its user to take as a modifier. Pushing it further
    /// would gain nothing, and could walk down a long chain.
    fn modifier(&mut self, value: Value) -> Value {
        let fuel = self.fuel;
        if !self.negates_itself(value) {
            self.fuel = 0;
        }
        let negated = self.unary(Fneg, value);
        self.fuel = fuel.saturating_sub(1);
        negated
    }

    pub(super) fn fold_negation(&mut self, a: Value) -> Option<Value> {
        use Intrinsic::{
            Canonicalize, Fmuladd, Ldexp, Maximumnum, Maxnum, Minimumnum, Minnum, Rcp, Sin,
            SinTurns,
        };
        if let Some(x) = self.operand_of(Fneg, a) {
            return Some(x);
        }
        if !self.used_once(a) {
            return None;
        }
        let facts = self.facts(a);
        // A sum that cancels is +0 whatever the signs of its terms.
        let sums = facts.has(Flags::NSZ);
        let factors = |this: &mut Self, x, y| {
            if this.negates_itself(x) { (this.modifier(x), y) } else { (x, this.modifier(y)) }
        };
        let expr = self.expr(a);
        let negated = match expr {
            Expr::Bin(Fmul, x, y) => {
                let (x, y) = factors(self, x, y);
                Expr::Bin(Fmul, x, y)
            }
            Expr::Bin(Fsub, x, y) if sums => Expr::Bin(Fsub, y, x),
            Expr::Bin(Fadd, x, y) if sums => Expr::Bin(Fsub, self.modifier(y), x),
            Expr::Ter(Fma, x, y, z) | Expr::Gpu3(Fmuladd, x, y, z) if sums => {
                let (x, y) = factors(self, x, y);
                let mut operands = [x, y, self.modifier(z)].into_iter();
                expr.map(|old| operands.next().unwrap_or(old))
            }
            Expr::Un(Fpromote | Fdemote | Trunc | Nearest, _)
            | Expr::Gpu1(Rcp | Canonicalize | Sin | SinTurns, _) => expr.map(|x| self.modifier(x)),
            Expr::Un(Floor, x) => Expr::Un(Ceil, self.modifier(x)),
            Expr::Un(Ceil, x) => Expr::Un(Floor, self.modifier(x)),
            Expr::Gpu2(Ldexp, x, n) => Expr::Gpu2(Ldexp, self.modifier(x), n),
            // An instruction has 0 as an operand for nothing, but not -0.
            Expr::Gpu2(which @ (Minnum | Maxnum | Minimumnum | Maximumnum), x, y)
                if !self.is_neutral(x) && !self.is_neutral(y) =>
            {
                let opposite = match which {
                    Minnum => Maxnum,
                    Maxnum => Minnum,
                    Minimumnum => Maximumnum,
                    _ => Minimumnum,
                };
                Expr::Gpu2(opposite, self.modifier(x), self.modifier(y))
            }
            Expr::Ter(Select, c, x, y) if self.negates_itself(x) && self.negates_itself(y) => {
                Expr::Ter(Select, c, self.modifier(x), self.modifier(y))
            }
            _ => return None,
        };
        Some(self.make(self.ty(a), negated, facts))
    }

    /// `value` without the operations that only give it a sign.
    fn magnitude(&self, value: Value) -> Option<Value> {
        match self.expr(value) {
            Expr::Un(Fneg | Fabs, x) | Expr::Bin(Fcopysign, x, _) => Some(x),
            _ => None,
        }
    }

    pub(super) fn fold_absolute(&mut self, a: Value) -> Option<Value> {
        if self.known(a).is_non_negative() {
            return Some(a);
        }
        if self.used_once(a)
            && let Some(x) = self.operand_of(Fpromote, a)
        {
            let magnitude = self.unary(Fabs, x);
            return Some(self.make(self.ty(a), Expr::Un(Fpromote, magnitude), self.facts(a)));
        }
        self.magnitude(a).map(|x| self.unary(Fabs, x))
    }

    /// A value with the type and the sign of `value`, if that is a conversion, without converting.
    pub(super) fn unconverted_sign(&mut self, value: Value) -> Option<Value> {
        let (Expr::Un(Fpromote | Fdemote, x)
        | Expr::Gpu1(Intrinsic::Bf16FromFloat | Intrinsic::Bf16ToFloat, x)) = self.expr(value)
        else {
            return None;
        };
        let ty = self.ty(value);
        if !is_small(ty) || !is_small(self.ty(x)) || !self.used_once(value) {
            return None;
        }
        let mut bits = self.convert(Bitcast, self.ty(x).as_int(), x);
        for _ in 0..ty.bits().ilog2().abs_diff(self.ty(bits).bits().ilog2()) {
            bits = if self.ty(bits).bits() > ty.bits() {
                self.high(bits)
            } else {
                let zero = self.literal(self.ty(bits), 0);
                self.concat(zero, bits)
            };
        }
        Some(self.convert(Bitcast, ty, bits))
    }

    pub(super) fn fold_copysign(&mut self, a: Value, b: Value) -> Option<Value> {
        let sign = self.classes(b);
        let positive = self.known(b).is_non_negative() || sign & !POSITIVE == 0;
        if is_small(self.ty(a)) && (positive || self.known(b).max < 0 || sign & !NEGATIVE == 0) {
            let magnitude = self.unary(Fabs, a);
            return Some(if positive { magnitude } else { self.unary(Fneg, magnitude) });
        }
        if let Some(sign) = self.unconverted_sign(b) {
            return Some(self.binary(Fcopysign, a, sign));
        }
        match (self.magnitude(a), self.expr(b)) {
            _ if a == b => Some(a),
            (Some(x), _) => Some(self.binary(Fcopysign, x, b)),
            (_, Expr::Bin(Fcopysign, _, y)) => Some(self.binary(Fcopysign, a, y)),
            _ => None,
        }
    }
}
