//! Rules for `band`, `bor` and `bxor`, on integers and on booleans.

use super::Sweep;
use crate::edit;
use crate::expr::Expr;
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{Value, types};
use halfwave_gpu_ir::{Flags, Intrinsic, class, constant, relation};

impl Sweep<'_> {
    pub(super) fn fold_bitwise(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let (ty, x, y) = (self.ty(a), self.known(a), self.known(b));
        match opcode {
            Bxor if a == b => return Some(self.literal(ty, 0)),
            Band if a == b || x.possible_ones() & !y.ones == 0 => return Some(a),
            Band if y.possible_ones() & !x.ones == 0 => return Some(b),
            Bor if a == b || y.possible_ones() & !x.ones == 0 => return Some(a),
            Bor if x.possible_ones() & !y.ones == 0 => return Some(b),
            Bor | Bxor if self.is_neutral(b) => return Some(a),
            Bxor if x.is_disjoint(y) => return Some(self.binary(Bor, a, b)),
            _ => {}
        }
        if self.is_boolean(a)
            && self.is_boolean(b)
            && let Some(value) = self.fold_logic(opcode, a, b)
        {
            return Some(value);
        }
        let folded = match self.constant(b) {
            Some(c) => self.fold_masked(opcode, a, c),
            None => self.absorb(opcode, a, b).or_else(|| self.absorb(opcode, b, a)),
        };
        folded.or_else(|| self.combine_halves(opcode, a, b))
    }

    fn fold_masked(&mut self, opcode: Opcode, a: Value, c: u64) -> Option<Value> {
        let all = self.known(a).mask();
        let read = match opcode {
            Band => c,
            Bor => all & !c,
            _ => all,
        };
        let simpler = self.stripped(a, read);
        if simpler != a {
            return Some(self.immediate(opcode, simpler, c));
        }
        if let Some((x, d)) = self.with_constant(opcode, a) {
            let merged = constant::binary(opcode, 64, c, d)?;
            return Some(self.immediate(opcode, x, merged));
        }
        match (opcode, self.expr(a)) {
            (Bxor, _) if c == all => Some(self.unary(Bnot, a)),
            (Bxor, Expr::Un(Bnot, x)) => Some(self.immediate(Bxor, x, !c)),
            // Setting the bits that a mask cleared, or flipping them, needs no mask.
            (Bor, _) if self.used_once(a) => {
                let (x, mask) = self.with_constant(Band, a)?;
                (mask | c == all).then(|| self.immediate(Bor, x, c))
            }
            (Band, Expr::Bin(Sshr, x, amount)) => {
                let copies = !(all >> self.amount(x, amount)?);
                (c & copies == 0 && self.used_once(a)).then(|| {
                    let shifted = self.binary(Ushr, x, amount);
                    self.immediate(Band, shifted, c)
                })
            }
            _ => None,
        }
    }

    /// Rules in which `a` is built from `b`, or like it.
    fn absorb(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let Expr::Bin(inner, x, y) = self.expr(a) else { return None };
        match (opcode, inner) {
            (Band, Bor) | (Bor, Band) if x == b || y == b => Some(b),
            (Band, Band) | (Bor, Bor) if x == b || y == b => Some(a),
            (Bxor, Bxor) if x == b || y == b => Some(if x == b { y } else { x }),
            (_, Band)
                if let Expr::Bin(Band, z, mask) = self.expr(b)
                    && mask == y
                    && self.used_once(a)
                    && self.used_once(b) =>
            {
                let unmasked = self.binary(opcode, x, z);
                Some(self.binary(Band, unmasked, mask))
            }
            (Bor, _) => self.fold_fields(a, b),
            _ => None,
        }
    }

    pub(super) fn fold_bitselect(&mut self, mask: Value, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(a);
        }
        let (chosen, all) = (self.constant(mask)?, self.known(a).mask());
        let (x, y) = (self.stripped(a, chosen), self.stripped(b, all & !chosen));
        if (x, y) != (a, b) {
            return Some(self.make(self.ty(a), Expr::Ter(Bitselect, mask, x, y), Flags::NONE));
        }
        // Where one side's bits are all alike, a single mask does.
        [(a, b, chosen), (b, a, all & !chosen)].into_iter().find_map(|(side, other, bits)| {
            let known = self.known(side);
            if bits & !known.zeros == 0 {
                Some(self.immediate(Band, other, !bits))
            } else {
                (bits & !known.ones == 0).then(|| self.immediate(Bor, other, bits))
            }
        })
    }

    /// `x`, if `value` is the negation of the boolean `x`.
    pub(super) fn negation(&self, value: Value) -> Option<Value> {
        self.with_constant(Bxor, value)
            .filter(|&(x, c)| c == 1 && self.is_boolean(x))
            .map(|(x, _)| x)
    }

    /// Whether the negation of a boolean would take no more instructions than it does.
    fn negates_freely(&self, value: Value, depth: u32) -> bool {
        self.negation(value).is_some()
            || self.used_once(value)
                && match self.expr(value) {
                    Expr::Icmp(..) | Expr::Fcmp(..) | Expr::Gpu2(Intrinsic::Class, ..) => true,
                    Expr::Bin(Band | Bor, a, b) if depth > 0 => {
                        self.negates_freely(a, depth - 1) && self.negates_freely(b, depth - 1)
                    }
                    _ => false,
                }
    }

    fn fold_not(&mut self, a: Value) -> Option<Value> {
        if !self.negates_freely(a, 2) {
            return None;
        }
        let negated = match self.expr(a) {
            Expr::Icmp(cond, x, y) => Expr::Icmp(cond.complement(), x, y),
            Expr::Fcmp(cond, x, y) => Expr::Fcmp(cond.complement(), x, y),
            Expr::Gpu2(test, x, mask) => {
                let others = self.constant(mask)? ^ u64::from(class::ANY);
                Expr::Gpu2(test, x, self.literal(types::I32, others))
            }
            Expr::Bin(Band, x, y) => Expr::Bin(Bor, self.not(x), self.not(y)),
            Expr::Bin(Bor, x, y) => Expr::Bin(Band, self.not(x), self.not(y)),
            _ => return self.negation(a),
        };
        Some(self.make(types::I8, negated, edit::permissions(self.facts(a))))
    }

    fn fold_logic(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        if self.constant(b).is_some() {
            return if opcode == Bxor { self.fold_not(a) } else { None };
        }
        if self.negation(a) == Some(b) || self.negation(b) == Some(a) {
            return Some(self.literal(types::I8, (opcode != Band).into()));
        }
        let combine = |x, y| constant::binary(opcode, 32, x, y);
        match (self.expr(a), self.expr(b)) {
            (Expr::Fcmp(p, x, y), Expr::Fcmp(q, z, w)) if (x, y) == (z, w) => {
                let relations = combine(relation::of(p).into(), relation::of(q).into())?;
                Some(self.fcmp(relations as u32, x, y))
            }
            (Expr::Fcmp(p, x, y), Expr::Fcmp(q, z, w)) if p == q && (x, z) == (y, w) => {
                let merges =
                    matches!((opcode, p), (Band, FloatCC::Ordered) | (Bor, FloatCC::Unordered));
                (merges && self.ty(x) == self.ty(z)).then(|| self.fcmp(relation::of(p), x, z))
            }
            (Expr::Gpu2(Intrinsic::Class, x, p), Expr::Gpu2(Intrinsic::Class, y, q)) if x == y => {
                let classes = combine(self.constant(p)?, self.constant(q)?)?;
                Some(self.class(x, classes as u32))
            }
            (Expr::Icmp(p, x, y), Expr::Icmp(q, z, w))
                if opcode != Bxor
                    && self.used_once(a)
                    && self.used_once(b)
                    && self.ty(x) == self.ty(z) =>
            {
                self.merge_comparisons(opcode, (p, x, self.constant(y)?), (q, z, self.constant(w)?))
            }
            _ => None,
        }
    }

    /// One comparison for two with constants.
    fn merge_comparisons(
        &mut self,
        opcode: Opcode,
        (p, x, c): (IntCC, Value, u64),
        (q, z, d): (IntCC, Value, u64),
    ) -> Option<Value> {
        // A disjunction is the negation of the conjunction of the negations.
        let as_conjunct = |cond: IntCC| if opcode == Band { cond } else { cond.complement() };
        let (p, q) = (as_conjunct(p), as_conjunct(q));
        if (p, q, c, d) == (IntCC::Equal, IntCC::Equal, 0, 0)
            && self.is_divergent(x) == self.is_divergent(z)
        {
            let either = self.binary(Bor, x, z);
            return Some(self.icmp_imm(as_conjunct(IntCC::Equal), either, 0));
        }
        let width = self.ty(x).bits();
        let ((signed, lo_p, hi_p), (also, lo_q, hi_q)) =
            (interval(p, width, c)?, interval(q, width, d)?);
        let (least, most) = (lo_p.max(lo_q), hi_p.min(hi_q));
        if x != z || signed != also || least > most {
            return None;
        }
        if (least, most) == (lo_p, hi_p) || (least, most) == (lo_q, hi_q) {
            let (cond, bound) = if (least, most) == (lo_p, hi_p) { (p, c) } else { (q, d) };
            return Some(self.icmp_imm(as_conjunct(cond), x, bound));
        }
        let distance = self.immediate(Iadd, x, -least as u64);
        Some(self.icmp_imm(
            as_conjunct(IntCC::UnsignedLessThanOrEqual),
            distance,
            (most - least) as u64,
        ))
    }
}

/// Whether an ordering is signed, and the least and greatest values that satisfy it.
fn interval(cond: IntCC, width: u32, bound: u64) -> Option<(bool, i128, i128)> {
    let signed = cond.unsigned() != cond;
    let least = if signed { -1i128 << (width - 1) } else { 0 };
    let most = least + (1 << width) - 1;
    let bound = i128::from(bound);
    let bound = if bound > most { bound - (1 << width) } else { bound };
    Some(match cond.unsigned() {
        IntCC::UnsignedLessThan => (signed, least, bound - 1),
        IntCC::UnsignedLessThanOrEqual => (signed, least, bound),
        IntCC::UnsignedGreaterThan => (signed, bound + 1, most),
        IntCC::UnsignedGreaterThanOrEqual => (signed, bound, most),
        _ => return None,
    })
}
