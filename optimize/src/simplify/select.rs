//! Rules for `select`.

use super::Sweep;
use super::float::ORDERED;
use crate::Stage;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Flags, Intrinsic, class, relation};

impl Sweep<'_> {
    /// A boolean that is true where `condition` is not 0.
    pub(super) fn truth(&mut self, condition: Value) -> Value {
        if let Some(outcome) = self.decided(condition) {
            self.literal(types::I8, outcome.into())
        } else if self.is_boolean(condition) || !is_small(self.ty(condition)) {
            condition
        } else {
            self.icmp_imm(IntCC::NotEqual, condition, 0)
        }
    }

    pub(super) fn fold_select(
        &mut self,
        ty: Type,
        c: Value,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Option<Value> {
        let again =
            |this: &mut Self, c, a, b| Some(this.make(ty, Expr::Ter(Select, c, a, b), flags));
        let truth = self.truth(c);
        if let Some(bits) = self.constant(truth) {
            return Some(if bits != 0 { a } else { b });
        }
        match (self.expr(a), self.expr(b)) {
            (_, Expr::Undef) => return Some(a),
            (Expr::Undef, _) => return Some(b),
            _ if a == b => return Some(a),
            _ if truth != c => return again(self, truth, a, b),
            _ if !self.is_boolean(c) => return None,
            _ if let Some(x) = self.negation(c) => return again(self, x, b, a),
            _ if self.is_joined_as(a, (c, false), b) => return Some(a),
            _ if self.is_joined_as(b, (c, true), a) => return Some(b),
            (Expr::Ter(Select, d, x, _), _) if d == c => return again(self, c, x, b),
            (_, Expr::Ter(Select, d, _, y)) if d == c => return again(self, c, a, y),
            (first, second)
                if let Some(value) = self.select_operand(ty, c, [(a, first), (b, second)]) =>
            {
                return Some(value);
            }
            _ => {}
        }
        if !is_small(ty) {
            return None;
        }
        if ty.is_float() {
            return self.select_float(ty, c, a, b, flags);
        }
        self.select_boolean(ty, c, a, b).or_else(|| self.select_compared(ty, c, a, b))
    }

    /// A choice between two like operations, as one on the choice of their operands.
    fn select_operand(&mut self, ty: Type, c: Value, arms: [(Value, Expr); 2]) -> Option<Value> {
        let [(a, first), (b, second)] = arms;
        if !self.used_once(a) || !self.used_once(b) || !is_small(ty) {
            return None;
        }
        let expr = match (first, second) {
            (Expr::Un(opcode @ (Fneg | Fabs | Bnot | Ineg), x), Expr::Un(other, y))
                if opcode == other =>
            {
                Expr::Un(opcode, self.select(c, x, y))
            }
            (
                Expr::Bin(opcode @ (Band | Bor | Bxor | Iadd | Imul | Fadd | Fmul), x, k),
                Expr::Bin(other, y, l),
            ) if opcode == other && (k == l || x == y) => {
                if k == l {
                    Expr::Bin(opcode, self.select(c, x, y), k)
                } else {
                    Expr::Bin(opcode, x, self.select(c, k, l))
                }
            }
            _ => return None,
        };
        Some(self.make(ty, expr, self.facts(a).meet(self.facts(b))))
    }

    fn select_boolean(&mut self, ty: Type, c: Value, a: Value, b: Value) -> Option<Value> {
        let arms = (self.constant(a), self.constant(b));
        if arms == (Some(1), Some(0)) {
            return Some(self.convert(Uextend, ty, c));
        }
        if !self.is_boolean(a) || !self.is_boolean(b) {
            return None;
        }
        let (opcode, first, second) = match arms {
            (Some(1), _) => (Bor, c, b),
            (_, Some(0)) => (Band, c, a),
            (Some(0), _) => (Band, self.not(c), b),
            (_, Some(1)) => (Bor, self.not(c), a),
            _ if a == c => (Bor, c, b),
            _ if b == c => (Band, c, a),
            _ => return None,
        };
        Some(self.binary(opcode, first, second))
    }

    /// A choice between the values that an integer comparison compares.
    fn select_compared(&mut self, ty: Type, c: Value, a: Value, b: Value) -> Option<Value> {
        let Expr::Icmp(cond, x, y) = self.expr(c) else { return None };
        if self.ty(x) != ty {
            return None;
        }
        // From here on, `x` is chosen where `cond` holds.
        let (cond, other) = match (a == x, b == x) {
            (true, _) => (cond, b),
            (_, true) => (cond.complement(), a),
            _ => return None,
        };
        let signed = cond.unsigned() != cond;
        let (less, strict) = match cond.unsigned() {
            IntCC::Equal => return (other == y).then_some(y),
            IntCC::NotEqual
                if (self.constant(y), self.constant(other)) == (Some(0), Some(1))
                    && ty != types::I64 =>
            {
                return Some(self.binary(Umax, x, other));
            }
            IntCC::NotEqual => return (other == y).then_some(x),
            _ if ty == types::I64 => return None,
            IntCC::UnsignedLessThan => (true, true),
            IntCC::UnsignedLessThanOrEqual => (true, false),
            IntCC::UnsignedGreaterThan => (false, true),
            _ => (false, false),
        };
        let number = |value| {
            let bits = self.constant(value)?;
            Some(if signed { self.known(value).min } else { bits as i64 })
        };
        // `x < 8` is also `x <= 7`: the last value that is kept, or the first that is not.
        let neighbour = number(y).map(|bound| if less == strict { bound - 1 } else { bound + 1 });
        if other == y || neighbour.is_some() && neighbour == number(other) {
            let (least, greatest) = if signed { (Smin, Smax) } else { (Umin, Umax) };
            return Some(self.binary(if less { least } else { greatest }, x, other));
        }
        let at_zero = number(y) == Some(0) || neighbour == Some(0);
        (signed && !less && at_zero && self.operand_of(Ineg, other) == Some(x))
            .then(|| self.unary(Iabs, x))
    }

    fn select_float(
        &mut self,
        ty: Type,
        c: Value,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Option<Value> {
        let Expr::Fcmp(cond, x, y) = self.expr(c) else { return None };
        if self.ty(x) != ty {
            return None;
        }
        let flags = flags | self.facts(c).flags & Flags::NNAN;
        let relations = relation::of(cond);
        if (a, b) == (x, y) {
            self.select_extremum(relations, x, y, flags)
        } else if (a, b) == (y, x) {
            self.select_extremum(relations ^ (ORDERED | relation::UNORDERED), x, y, flags)
        } else {
            self.select_sign(cond, [x, y], a, b)
        }
    }

    /// A choice of `x` where it has one of `relations` to `y`, and else of `y`.
    fn select_extremum(
        &mut self,
        relations: u32,
        x: Value,
        y: Value,
        flags: Flags,
    ) -> Option<Value> {
        let ty = self.ty(x);
        let less = match relations & (relation::LESS | relation::GREATER) {
            relation::LESS => true,
            relation::GREATER => false,
            _ => return None,
        };
        let mut excluded = if flags.contains(Flags::NNAN) { class::NAN } else { 0 };
        excluded |= if self.keeps_denormals(ty) { class::DENORMAL } else { 0 };
        let (of_x, of_y) = (self.classes(x) & !excluded, self.classes(y) & !excluded);
        // The operand that is chosen on NaN must not be one, nor the one chosen on equality the
        // zero that the instruction would pass over.
        let on_nan = if relations & relation::UNORDERED != 0 { of_x } else { of_y };
        let (on_tie, loser) =
            if relations & relation::EQUAL != 0 { (of_x, of_y) } else { (of_y, of_x) };
        let preferred = if less { class::NEGATIVE_ZERO } else { class::POSITIVE_ZERO };
        let zeros_differ = on_tie & class::ZERO & !preferred != 0 && loser & preferred != 0;
        let exact = on_nan & class::NAN == 0
            && (of_x | of_y) & (class::SIGNALLING_NAN | class::DENORMAL) == 0
            && (!zeros_differ || flags.contains(Flags::NSZ));
        let intrinsic = if less { Intrinsic::Minimumnum } else { Intrinsic::Maximumnum };
        (exact && self.stage == Stage::Input)
            .then(|| self.make(ty, Expr::Gpu2(intrinsic, x, y), flags & (Flags::NNAN | Flags::NSZ)))
    }

    /// `x > 0 ? k : x < 0 ? -k : other` takes the sign of `x` wherever that is not zero or NaN.
    fn select_sign(
        &mut self,
        cond: FloatCC,
        [x, zero]: [Value; 2],
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let Expr::Ter(Select, d, opposite, other) = self.expr(b) else { return None };
        let (format, k) = (Format::of(self.ty(x))?, self.constant(a)?);
        let sign = match cond {
            FloatCC::GreaterThan => 0,
            FloatCC::LessThan => format.sign(),
            _ => return None,
        };
        let matches = self.classes(zero) & !class::ZERO == 0
            && self.expr(d) == Expr::Fcmp(cond.swap_args(), x, zero)
            && k & format.sign() == sign
            && self.constant(opposite) == Some(k ^ format.sign());
        (matches && self.used_once(b)).then(|| {
            let nonzero = self.fcmp(relation::LESS | relation::GREATER, x, zero);
            let signed = self.binary(Fcopysign, a, x);
            self.select(nonzero, signed, other)
        })
    }
}
