//! Rules for shifts.

use super::Sweep;
use super::integer::NO_WRAP;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::Flags;
use halfwave_gpu_ir::analysis::{Known, low_bits};

impl Sweep<'_> {
    /// How far `value` is shifted by `amount`, if that is constant.
    #[inline]
    pub(super) fn amount(&self, value: Value, amount: Value) -> Option<u32> {
        Some(self.constant(amount)? as u32 & (self.ty(value).lane_bits() - 1))
    }

    /// The plainest value that shifts a `ty` as `amount` does. A constant is an `i32`.
    pub(super) fn shift_amount(&mut self, ty: Type, amount: Value) -> Value {
        let read = u64::from(ty.lane_bits() - 1);
        match self.constant(amount) {
            Some(c) if c <= read && self.ty(amount) == types::I32 => amount,
            Some(c) => self.literal(types::I32, c & read),
            None if self.ty(amount) == types::I64 => self.low(amount),
            None if is_small(self.ty(amount)) => self.stripped(amount, read),
            None => amount,
        }
    }

    /// `x` and how far, if `value` is `opcode x, amount` with a constant.
    pub(super) fn shifted(&self, opcode: Opcode, value: Value) -> Option<(Value, u32)> {
        match self.expr(value) {
            Expr::Bin(found, x, amount) if found == opcode => Some((x, self.amount(x, amount)?)),
            _ => None,
        }
    }

    pub(super) fn shift(&mut self, opcode: Opcode, value: Value, amount: u32) -> Value {
        self.immediate(opcode, value, amount.into())
    }

    pub(super) fn fold_shift(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Option<Value> {
        let (ty, known) = (self.ty(a), self.known(a));
        if opcode == Sshr && known.is_non_negative() {
            return Some(self.make(ty, Expr::Bin(Ushr, a, b), flags));
        }
        let (n, width) = (self.amount(a, b)?, ty.bits());
        if n == 0 || opcode == Sshr && known.sign_bits() == width {
            return Some(a);
        }
        let read = if opcode == Ishl { known.mask() >> n } else { known.mask() & !low_bits(n) };
        let simpler = self.stripped(a, read);
        if simpler != a {
            return Some(self.binary(opcode, simpler, b));
        }
        if let Some((x, m)) = self.shifted(opcode, a)
            && (ty != types::I64 || m != 32 || opcode != Ushr)
        {
            return Some(match opcode {
                Sshr => self.shift(Sshr, x, (m + n).min(width - 1)),
                _ if m + n >= width => self.literal(ty, 0),
                _ => self.promised(opcode, x, (m + n).into(), flags & self.facts(a).flags),
            });
        }
        self.shift_halves(opcode, a, n).or_else(|| match opcode {
            Ishl => self.fold_left(a, n, flags),
            Ushr => self.fold_right(a, n),
            _ => self.fold_right_signed(a, n),
        })
    }

    /// `x` shifted left by `left` and right by `right`, where no bit is lost in between.
    fn net_shift(&mut self, x: Value, left: u32, right: u32, right_opcode: Opcode) -> Value {
        if left >= right {
            self.shift(Ishl, x, left - right)
        } else {
            self.shift(right_opcode, x, right - left)
        }
    }

    fn fold_left(&mut self, a: Value, n: u32, flags: Flags) -> Option<Value> {
        let width = self.ty(a).bits();
        for right in [Ushr, Sshr] {
            let Some((x, m)) = self.shifted(right, a) else { continue };
            if self.facts(a).has(Flags::EXACT) || self.known(x).trailing_zeros() >= m {
                return Some(self.net_shift(x, n, m, right));
            }
            if m == n {
                return Some(self.immediate(Band, x, !low_bits(n)));
            }
        }
        // A field that is moved back where it came from.
        if let Some((field, mask)) = self.with_constant(Band, a)
            && let Some((x, m)) = self.shifted(Ushr, field)
            && m == n
        {
            return Some(self.immediate(Band, x, mask << n));
        }
        // The shift reads none of the bits that the extension adds.
        if let Expr::Un(Sextend, x) = self.expr(a)
            && self.ty(x).bits() + n >= width
        {
            let extended = self.convert(Uextend, self.ty(a), x);
            return Some(self.shift(Ishl, extended, n));
        }
        let multiplied = matches!(self.expr(a), Expr::Bin(Imul, ..)) && n < width - 1;
        multiplied.then(|| self.rescale(a, Known::exactly(width, 1 << n), flags & NO_WRAP))?
    }

    fn fold_right(&mut self, a: Value, n: u32) -> Option<Value> {
        let (ty, all) = (self.ty(a), self.known(a).mask());
        if let Some((x, m)) = self.shifted(Ishl, a) {
            if self.facts(a).has(Flags::NUW) {
                return Some(self.net_shift(x, m, n, Ushr));
            }
            if m == n || m < n && self.used_once(a) {
                let field = self.shift(Ushr, x, n - m);
                return Some(self.immediate(Band, field, all >> n));
            }
        }
        // Shift, then mask: the order in which a bit field is recognised.
        if let Some((x, mask)) = self.with_constant(Band, a)
            && (self.used_once(a)
                || ty == types::I32 && (mask >> n).wrapping_add(1).is_power_of_two())
        {
            let field = self.shift(Ushr, x, n);
            return Some(self.immediate(Band, field, mask >> n));
        }
        let (x, _) = self.shifted(Sshr, a).filter(|_| n == ty.bits() - 1)?;
        Some(self.shift(Ushr, x, n))
    }

    fn fold_right_signed(&mut self, a: Value, n: u32) -> Option<Value> {
        let (x, m) = self.shifted(Ishl, a)?;
        self.facts(a).has(Flags::NSW).then(|| self.net_shift(x, m, n, Sshr))
    }
}
