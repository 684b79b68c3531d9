//! Rules that do less work where only some bits are read, or where the others are known.

use super::Sweep;
use super::pair::Half;
use crate::Pass;
use crate::demand::with_lower;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::Flags;
use halfwave_gpu_ir::analysis::{Known, low_bits};

/// How many operations in a row [`Sweep::stripped`] looks through.
const STRIP_DEPTH: usize = 4;

impl Sweep<'_> {
    /// A value, made earlier, that agrees with `value` on the bits of `read`.
    #[inline]
    pub(super) fn stripped(&self, mut value: Value, read: u64) -> Value {
        for _ in 0..STRIP_DEPTH {
            match self.passes_through(self.ty(value), self.expr(value), read) {
                Some(operand) => value = operand,
                None => break,
            }
        }
        value
    }

    /// A value whose bits in `read` come through `expr` unchanged.
    fn passes_through(&self, ty: Type, expr: Expr, read: u64) -> Option<Value> {
        let either = |a, b, neutral: &dyn Fn(Known, Known) -> bool| {
            let (x, y) = (self.known(a), self.known(b));
            if neutral(x, y) { Some(a) } else { neutral(y, x).then_some(b) }
        };
        let within = |bits: u32| read & !low_bits(bits) == 0;
        match expr {
            Expr::Bin(Band, a, b) => either(a, b, &|x, y| read & x.possible_ones() & !y.ones == 0),
            Expr::Bin(Bor, a, b) => either(a, b, &|x, y| read & y.possible_ones() & !x.ones == 0),
            Expr::Bin(Bxor, a, b) => either(a, b, &|_, y| read & y.possible_ones() == 0),
            Expr::Bin(Iadd, a, b) => either(a, b, &|x, y| {
                let added = y.possible_ones() & with_lower(read);
                let below = low_bits(read.trailing_zeros());
                let carries = (x.possible_ones() & below).saturating_add(added) > below;
                added == 0 || added & read == 0 && x.is_disjoint(y) || added <= below && !carries
            }),
            Expr::Ter(Bitselect, mask, a, b) => {
                let mask = self.known(mask);
                if read & !mask.ones == 0 {
                    Some(a)
                } else {
                    (read & !mask.zeros == 0).then_some(b)
                }
            }
            Expr::Un(Uextend | Sextend, a) if within(self.ty(a).bits()) => {
                self.operand_of(Ireduce, a).filter(|&whole| self.ty(whole) == ty)
            }
            Expr::Bin(Iconcat, low, high) => match (self.as_half(low), self.as_half(high)) {
                (Half::Low(x), _) if within(ty.bits() / 2) => Some(x),
                (_, Half::High(x)) if read & low_bits(ty.bits() / 2) == 0 => Some(x),
                _ => None,
            },
            Expr::Bin(Ushr | Sshr, a, n) => {
                let (x, m) = self.shifted(Ishl, a)?;
                (self.amount(a, n) == Some(m) && within(ty.bits() - m)).then_some(x)
            }
            _ => None,
        }
    }

    /// Something cheaper than `expr` that agrees with it on what the uses of `result` read.
    #[inline]
    pub(super) fn only_demanded(&mut self, ty: Type, expr: Expr, result: Value) -> Option<Value> {
        let demanded = self.tables.demand.usage[result].demanded;
        if !self.runs(Pass::Narrow) {
            return None;
        }
        if let Expr::Insert(vector, _, lane) = expr {
            return (ty.lane_count() <= 64 && demanded >> lane & 1 == 0).then_some(vector);
        }
        if !ty.is_int() || !is_small(ty) || !demanded & low_bits(ty.bits()) == 0 {
            return None;
        }
        self.partly_read(ty, expr, demanded & low_bits(ty.bits()))
    }

    fn partly_read(&mut self, ty: Type, expr: Expr, read: u64) -> Option<Value> {
        if let Some(operand) = self.passes_through(ty, expr, read) {
            return Some(operand);
        }
        let half = ty.bits() / 2;
        let (only_low, only_high) = (read >> half == 0, read & low_bits(half) == 0);
        match expr {
            _ if read == 0 => Some(self.literal(ty, 0)),
            Expr::Bin(Iconcat, low, high) if only_low || only_high => {
                let unread = self.undef(self.ty(low));
                Some(if only_low { self.concat(low, unread) } else { self.concat(unread, high) })
            }
            Expr::Un(Uextend | Sextend, a)
                if only_low && (ty, self.ty(a)) == (types::I32, types::I16) =>
            {
                let unread = self.undef(types::I16);
                Some(self.concat(a, unread))
            }
            Expr::Un(Sextend, a) if read >> self.ty(a).bits() == 0 => {
                Some(self.convert(Uextend, ty, a))
            }
            Expr::Bin(Sshr, a, n) if read & !(low_bits(ty.bits()) >> self.amount(a, n)?) == 0 => {
                Some(self.binary(Ushr, a, n))
            }
            _ if only_low && ty == types::I64 => {
                let word = self.low_part(types::I32, expr)?;
                Some(self.convert(Uextend, ty, word))
            }
            _ => None,
        }
    }

    /// The low bits of `expr` computed as `ty`, if they depend only on its operands' low bits.
    fn low_part(&mut self, ty: Type, expr: Expr) -> Option<Value> {
        let mut reduce = |value| self.convert(Ireduce, ty, value);
        let narrow = match expr {
            Expr::Bin(Iadd | Isub | Imul | Band | Bor | Bxor, ..) | Expr::Un(Ineg | Bnot, _) => {
                expr.map(reduce)
            }
            Expr::Ter(Select, c, a, b) => Expr::Ter(Select, c, reduce(a), reduce(b)),
            Expr::Bin(opcode @ (Ishl | Ushr), a, n) => {
                let (amount, width) = (self.known(n), u64::from(ty.bits()));
                let fits = opcode == Ishl || self.known(a).fits_unsigned(ty.bits());
                if !fits || amount.umax() >= width {
                    return None;
                }
                Expr::Bin(opcode, self.convert(Ireduce, ty, a), n)
            }
            _ => return None,
        };
        Some(self.make(ty, narrow, Flags::NONE))
    }

    /// A 64-bit operation as the extension of a 32-bit one, if its result is `known` to be that.
    pub(super) fn narrow_known(&mut self, expr: Expr, known: Known) -> Option<Value> {
        let (word, extend) = match expr {
            Expr::Bin(Sshr, a, n) if self.known(a).fits_signed(32) && self.known(n).umax() < 32 => {
                let word = self.low(a);
                (self.binary(Sshr, word, n), Sextend)
            }
            _ if known.fits_unsigned(32) => (self.low_part(types::I32, expr)?, Uextend),
            _ if known.fits_signed(32) => (self.low_part(types::I32, expr)?, Sextend),
            _ => return None,
        };
        Some(self.convert(extend, types::I64, word))
    }

    /// `ireduce.ty value`, where `value` is `expr`, without the wide operation.
    pub(super) fn narrow_reduced(&mut self, ty: Type, value: Value, expr: Expr) -> Option<Value> {
        if !self.runs(Pass::Narrow) || !self.used_once(value) {
            return None;
        }
        if ty == types::I32 {
            return self.low_part(ty, expr);
        }
        // A narrow operation is no cheaper than a 32-bit one, so it has to save the extensions.
        let (mut widened, mut others) = (0, 0);
        expr.for_each(|operand| match self.expr(operand) {
            Expr::Un(Uextend | Sextend, x) | Expr::Bin(Iconcat, x, _) if self.ty(x) == ty => {
                widened += 1
            }
            Expr::Const(_) => {}
            _ => others += u32::from(!self.is_boolean(operand)),
        });
        // A byte is cut out of a word.
        others += u32::from(ty == types::I8 && matches!(expr, Expr::Bin(Ushr, ..)));
        if widened > 0 && others == 0 { self.low_part(ty, expr) } else { None }
    }
}
