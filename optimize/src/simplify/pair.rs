//! Rules for the halves of an `i32` or `i64`, and for reductions and extensions.
//!
//! A low half is `ireduce x`, a high half is `ireduce (ushr x, half)`, and a pair is `iconcat`.
//! The backend gets these for nothing, so shifts and masks that spell them turn into them. But an
//! `i32` that is a zero and a half of another stays the one shift or mask that makes it.

use super::Sweep;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::analysis::low_bits;
use halfwave_gpu_ir::selection::half_type;
use halfwave_gpu_ir::{Flags, Intrinsic};

/// A half, described without making an instruction for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Const(u64),
    Whole(Value),
    Low(Value),
    High(Value),
}

impl Sweep<'_> {
    pub(super) fn low(&mut self, whole: Value) -> Value {
        let ty = self.ty(whole).half_width().expect("only wide integers are split");
        self.convert(Ireduce, ty, whole)
    }

    pub(super) fn high(&mut self, whole: Value) -> Value {
        let shifted = self.shift(Ushr, whole, self.ty(whole).bits() / 2);
        self.low(shifted)
    }

    pub(super) fn concat(&mut self, low: Value, high: Value) -> Value {
        let ty = self.ty(low).double_width().expect("only narrow integers are joined");
        self.make(ty, Expr::Bin(Iconcat, low, high), Flags::NONE)
    }

    pub(super) fn half_value(&mut self, ty: Type, half: Half) -> Value {
        match half {
            Half::Const(bits) => self.literal(ty, bits),
            Half::Whole(value) => value,
            Half::Low(whole) => self.low(whole),
            Half::High(whole) => self.high(whole),
        }
    }

    /// `value` as a half of something twice as wide, if it is one.
    pub(super) fn as_half(&self, value: Value) -> Half {
        match self.expr(value) {
            Expr::Un(Ireduce, whole) if half_type(self.ty(whole)) == Some(self.ty(value)) => {
                match self.shifted(Ushr, whole) {
                    Some((x, n)) if n == self.ty(value).bits() => Half::High(x),
                    _ => Half::Low(whole),
                }
            }
            expr => expr.as_constant().map_or(Half::Whole(value), Half::Const),
        }
    }

    /// The halves of `value`, if it does nothing but put them together.
    pub(super) fn halves(&self, value: Value) -> Option<[Half; 2]> {
        let half = half_type(self.ty(value))?;
        let (bits, zero) = (half.bits(), Half::Const(0));
        let low = low_bits(bits);
        Some(match self.expr(value) {
            Expr::Bin(Iconcat, a, b) => [self.as_half(a), self.as_half(b)],
            Expr::Un(Uextend, a) if self.ty(a) == half => [self.as_half(a), zero],
            Expr::Bin(Band, x, c) if self.constant(c) == Some(low) => [Half::Low(x), zero],
            Expr::Bin(Band, x, c) if self.constant(c) == Some(low << bits) => [zero, Half::High(x)],
            Expr::Bin(Ishl, x, n) if self.amount(x, n) == Some(bits) => [zero, Half::Low(x)],
            Expr::Bin(Ushr, x, n) if self.amount(x, n) == Some(bits) => [Half::High(x), zero],
            expr => expr.as_constant().map(|c| [Half::Const(c & low), Half::Const(c >> bits)])?,
        })
    }

    pub(super) fn fold_reduce(&mut self, ty: Type, a: Value) -> Option<Value> {
        let from = self.ty(a);
        match self.expr(a) {
            Expr::Undef => return Some(self.undef(ty)),
            Expr::Un(extend @ (Uextend | Sextend), x) => return Some(self.resize(extend, ty, x)),
            Expr::Bin(Iconcat, low, _) => return Some(self.convert(Ireduce, ty, low)),
            Expr::Un(Ireduce, x) if from == types::I16 => {
                return Some(self.convert(Ireduce, ty, x));
            }
            _ if !is_small(from) => return None,
            _ => {}
        }
        let simpler = self.stripped(a, low_bits(ty.bits()));
        if simpler != a {
            return Some(self.convert(Ireduce, ty, simpler));
        }
        if from == types::I64 && ty != types::I32 {
            let word = self.low(a);
            return Some(self.convert(Ireduce, ty, word));
        }
        match self.expr(a) {
            Expr::Un(Bitcast, tuple) if self.ty(tuple) == types::I32X2 => {
                Some(self.make(ty, Expr::Extract(tuple, 0), Flags::NONE))
            }
            Expr::Slot(slot, offset) if from == types::I64 => {
                Some(self.make(ty, Expr::Slot(slot, offset), Flags::NONE))
            }
            Expr::Gpu2(Intrinsic::ToFlat, address, _) if self.known(address).is_non_negative() => {
                Some(address)
            }
            Expr::Bin(Sshr, x, n) if self.amount(x, n)? + ty.bits() <= from.bits() => {
                let shifted = self.binary(Ushr, x, n);
                Some(self.convert(Ireduce, ty, shifted))
            }
            // The half can then be chosen where it is wanted.
            Expr::Bin(Ushr, x, n)
                if (ty, from, self.amount(x, n)) == (types::I16, types::I32, Some(16))
                    && let Expr::Ter(Select, c, yes, no) = self.expr(x)
                    && self.constant(yes).or(self.constant(no)).is_some()
                    && self.used_once(x)
                    && self.used_once(a) =>
            {
                let [yes, no] = [yes, no].map(|word| self.high(word));
                Some(self.select(c, yes, no))
            }
            // A byte of a half is a byte of the word.
            Expr::Bin(Ushr, x, n)
                if from == types::I16 && self.amount(x, n)? <= 8 && self.extends_freely(x) =>
            {
                let word = self.convert(Uextend, types::I32, x);
                let shifted = self.binary(Ushr, word, n);
                Some(self.convert(Ireduce, ty, shifted))
            }
            expr => self.narrow_reduced(ty, a, expr),
        }
    }

    pub(super) fn fold_extend(&mut self, opcode: Opcode, ty: Type, a: Value) -> Option<Value> {
        let (from, known) = (self.ty(a), self.known(a));
        if opcode == Sextend && known.is_non_negative() {
            return Some(self.convert(Uextend, ty, a));
        }
        if opcode == Sextend && (ty, from) == (types::I64, types::I32) && known.sign_bits() == 32 {
            return Some(self.concat(a, a));
        }
        if ty == types::I64 && from != types::I32 {
            // Through a word, which is where addresses and narrowed arithmetic look for it.
            let word = self.convert(opcode, types::I32, a);
            return Some(self.convert(opcode, ty, word));
        }
        match self.expr(a) {
            _ if ty == types::I64 => {
                let whole = self.operand_of(Ireduce, a).filter(|&x| self.ty(x) == ty)?;
                (opcode == Sextend && self.known(whole).fits_signed(32)).then_some(whole)
            }
            Expr::Un(inner @ (Uextend | Sextend), x) if inner == opcode => {
                Some(self.convert(opcode, ty, x))
            }
            Expr::Un(Ireduce, x) if self.ty(x) == ty => match opcode {
                Uextend => Some(self.immediate(Band, x, known.mask())),
                _ if let Some((whole, n)) = self.shifted(Ushr, x)
                    && n + from.bits() == ty.bits() =>
                {
                    Some(self.shift(Sshr, whole, n))
                }
                _ => self.known(x).fits_signed(from.bits()).then_some(x),
            },
            // A field of a byte or half is a field of the word, which takes one instruction.
            Expr::Bin(inner @ (Band | Ushr), x, c)
                if opcode == Uextend && self.used_once(a) && self.extends_freely(x) =>
            {
                let c = if inner == Band { self.constant(c)? } else { self.amount(x, c)?.into() };
                let wide = self.convert(Uextend, ty, x);
                Some(self.immediate(inner, wide, c))
            }
            _ => None,
        }
    }

    fn extends_freely(&self, value: Value) -> bool {
        match self.expr(value) {
            Expr::Un(Ireduce, x) => self.ty(x) == types::I32,
            Expr::Load(..) => true,
            Expr::Bin(Band | Ushr, x, c) => {
                self.constant(c).is_some() && self.operand_of(Ireduce, x).is_some()
            }
            _ => false,
        }
    }

    pub(super) fn fold_concat(&mut self, ty: Type, low: Value, high: Value) -> Option<Value> {
        let bits = half_type(ty)?.bits();
        let (no_low, no_high) = (self.expr(low) == Expr::Undef, self.expr(high) == Expr::Undef);
        let word = ty == types::I32;
        Some(match (self.as_half(low), self.as_half(high)) {
            _ if no_low && no_high => self.undef(ty),
            (Half::Low(x), Half::High(y)) if x == y => x,
            (Half::Low(x), _) if no_high => x,
            (_, Half::High(x)) if no_low => x,
            (Half::Const(c), _) if no_high => self.literal(ty, c),
            (_, Half::Const(c)) if no_low => self.literal(ty, c << bits),
            (_, Half::Const(0)) => self.convert(Uextend, ty, low),
            (Half::Const(0), Half::High(x)) if word => self.immediate(Band, x, !low_bits(bits)),
            (Half::Const(0), Half::Low(x)) if word => self.shift(Ishl, x, bits),
            _ if self.shifted(Sshr, high) == Some((low, bits - 1)) => {
                self.convert(Sextend, ty, low)
            }
            _ => return self.join_operations(ty, low, high),
        })
    }

    /// `opcode a, b` half by half, where constants make that free: on both halves of an `i32`, or
    /// on either half of an `i64`, whose halves take an instruction each anyway.
    pub(super) fn combine_halves(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let half = half_type(self.ty(a))?;
        let (of_a, of_b) = (self.halves(a), self.halves(b));
        let [x, y] =
            [(of_a, a), (of_b, b)].map(|(h, v)| h.unwrap_or([Half::Low(v), Half::High(v)]));
        let full = Half::Const(low_bits(half.bits()));
        let free = |index: usize| {
            let either = |constant| x[index] == constant || y[index] == constant;
            either(Half::Const(0)) || matches!(opcode, Band | Bor) && either(full)
        };
        let pays = match half {
            types::I16 => of_a.and(of_b).is_some() && free(0) && free(1),
            // A sum's low half must carry nothing.
            _ => free(0) || free(1) && opcode != Iadd,
        };
        if !pays {
            return None;
        }
        let [low, high] = [0, 1].map(|index| {
            let (p, q) = (self.half_value(half, x[index]), self.half_value(half, y[index]));
            self.binary(opcode, p, q)
        });
        Some(self.concat(low, high))
    }

    /// A shift by half the width or more, as an operation on one half.
    pub(super) fn shift_halves(&mut self, opcode: Opcode, a: Value, n: u32) -> Option<Value> {
        let ty = self.ty(a);
        let half = half_type(ty)?;
        let rest = n.checked_sub(half.bits())?;
        let wide = ty == types::I64;
        let [low, high] = match (self.halves(a), self.expr(a)) {
            (Some(halves), _) if wide || rest == 0 => halves,
            (_, Expr::Un(Sextend, x)) if self.ty(x) == types::I32 && opcode != Ishl => {
                let sign = self.shift(Sshr, x, 31);
                [Half::Whole(x), Half::Whole(sign)]
            }
            (_, Expr::Un(Bitcast, tuple)) if self.ty(tuple) == types::I32X2 && opcode != Ishl => {
                [Half::Low(a), Half::Whole(self.make(half, Expr::Extract(tuple, 1), Flags::NONE))]
            }
            (_, Expr::Undef) if rest == 0 => [Half::Whole(self.undef(half)); 2],
            _ if wide && (opcode != Ushr || rest > 0) => [Half::Low(a), Half::High(a)],
            _ => return None,
        };
        let source = self.half_value(half, if opcode == Ishl { low } else { high });
        let shifted = self.shift(opcode, source, rest);
        Some(match opcode {
            Ishl => {
                let zero = self.literal(half, 0);
                self.concat(zero, shifted)
            }
            Ushr => self.convert(Uextend, ty, shifted),
            _ => self.convert(Sextend, ty, shifted),
        })
    }
}
