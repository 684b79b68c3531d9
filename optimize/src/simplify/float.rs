//! Rules for float arithmetic, comparisons and conversions. Each is exact, a NaN's payload aside,
//! unless it asks for a fast-math flag.

use super::Sweep;
use super::constant::{float_bits, float_value};
use crate::expr::{Expr, is_small};
use crate::{Stage, edit};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::analysis::{Format, NEGATIVE, NORMAL, POSITIVE, absolute, negated};
use halfwave_gpu_ir::{Denormals, Facts, Flags, Intrinsic, class, relation};

/// Every relation that two numbers can have.
pub const ORDERED: u32 = relation::LESS | relation::EQUAL | relation::GREATER;

impl Sweep<'_> {
    /// Whether `expr` computes with floats.
    #[inline]
    pub(super) fn is_float_expr(&self, ty: Type, expr: Expr) -> bool {
        match expr {
            Expr::Fcmp(..) => true,
            Expr::Un(Splat | ScalarToVector, _) | Expr::Ter(Bitselect | SelectSpectreGuard, ..) => {
                false
            }
            Expr::Un(_, a) | Expr::Gpu1(_, a) | Expr::Gpu2(_, a, _) => {
                ty.lane_type().is_float() || self.ty(a).lane_type().is_float()
            }
            _ => ty.lane_type().is_float(),
        }
    }

    pub(super) fn keeps_denormals(&self, ty: Type) -> bool {
        self.function.float_mode.keeps_denormals(ty)
    }

    pub(super) fn classes(&self, value: Value) -> u32 {
        self.tables.analysis.classes(self.function, value)
    }

    /// The value of a scalar float constant.
    pub(super) fn number(&self, value: Value) -> Option<f64> {
        Some(float_value(self.ty(value), self.constant(value)?))
    }

    /// A constant of type `ty` that is exactly `value`, and normal or zero.
    fn exactly(&mut self, ty: Type, value: f64) -> Option<Value> {
        let bits = float_bits(ty, value).filter(|&bits| float_value(ty, bits) == value)?;
        (Format::of(ty)?.class_of(bits) & class::DENORMAL == 0).then(|| self.literal(ty, bits))
    }

    /// A comparison by its set of [`relation`]s.
    pub(super) fn fcmp(&mut self, relations: u32, a: Value, b: Value) -> Value {
        match relation::condition(relations) {
            Some(cond) => self.make(types::I8, Expr::Fcmp(cond, a, b), Flags::NONE),
            None => self.literal(types::I8, (relations != 0).into()),
        }
    }

    /// Whether `x` is in one of `classes`.
    pub(super) fn class(&mut self, x: Value, classes: u32) -> Value {
        let classes = self.literal(types::I32, classes.into());
        self.make(types::I8, Expr::Gpu2(Intrinsic::Class, x, classes), Flags::NONE)
    }

    pub(super) fn fold_float(&mut self, ty: Type, expr: Expr, facts: Facts) -> Option<Value> {
        if ty.lane_type() == types::F128 {
            return None;
        }
        let quiets = quiets_operands(expr);
        let plainer = expr.map(|operand| self.plain_operand(operand, quiets));
        if plainer != expr {
            return Some(self.make(ty, plainer, facts));
        }
        match expr {
            Expr::Un(Fneg, a) => self.fold_negation(a),
            Expr::Un(Fabs, a) => self.fold_absolute(a),
            Expr::Bin(Fcopysign, a, b) => self.fold_copysign(a, b),
            Expr::Bin(opcode @ (Fadd | Fsub), a, b) => self.fold_float_sum(opcode, a, b, facts),
            Expr::Bin(Fmul, a, b) => self.fold_float_product(a, b, facts),
            Expr::Bin(Fdiv, a, b) => self.fold_quotient(a, b, facts),
            Expr::Ter(Fma, a, b, c) | Expr::Gpu3(Intrinsic::Fmuladd, a, b, c) => {
                self.fold_fma([a, b, c], facts)
            }
            _ if !is_small(ty) => None,
            Expr::Fcmp(cond, a, b) if is_small(self.ty(a)) => {
                self.fold_fcmp(relation::of(cond), a, b, facts)
            }
            Expr::Un(Floor | Ceil | Trunc | Nearest, a) => {
                let whole = matches!(
                    self.expr(a),
                    Expr::Un(Floor | Ceil | Trunc | Nearest | FcvtFromSint | FcvtFromUint, _)
                );
                whole.then_some(a)
            }
            Expr::Un(Fdemote, a) => self.fold_demotion(ty, a, facts),
            Expr::Un(opcode @ (FcvtToSintSat | FcvtToUintSat), a) => {
                self.operand_of(Trunc, a).map(|x| self.make(ty, Expr::Un(opcode, x), facts))
            }
            Expr::Gpu1(Intrinsic::Canonicalize, a) => self.is_canonical(a, facts).then_some(a),
            Expr::Gpu2(Intrinsic::Class, a, mask) => {
                self.fold_class(a, self.constant(mask)? as u32)
            }
            Expr::Gpu2(Intrinsic::Ldexp, a, n) if self.is_neutral(n) => {
                self.is_canonical(a, facts).then_some(a)
            }
            _ => None,
        }
    }

    /// Whether arithmetic that changes no number would leave `value` as it is.
    fn is_canonical(&self, value: Value, facts: Facts) -> bool {
        let classes = self.classes(value);
        let computed = matches!(
            self.expr(value),
            Expr::Bin(Fadd | Fsub | Fmul, ..)
                | Expr::Ter(Fma, ..)
                | Expr::Gpu2(Intrinsic::Minnum | Intrinsic::Maxnum, ..)
                | Expr::Gpu3(Intrinsic::Fmuladd, ..)
        );
        let denormals = self.function.float_mode.denormals(self.ty(value));
        let is_flushed = computed && denormals.flushes_results();
        (classes & class::SIGNALLING_NAN == 0 || facts.has(Flags::NNAN))
            && (classes & class::DENORMAL == 0 || is_flushed || denormals == Denormals::Keep)
    }

    /// `value` with sign operations as `fneg` and `fabs`, which the backend makes modifiers. If its
    /// user `quiets` a NaN by itself, also without arithmetic that does no more than that.
    fn plain_operand(&mut self, value: Value, quiets: bool) -> Value {
        // The user must also flush an operand wherever canonicalizing would.
        let flushes_alike = || {
            let denormals = self.function.float_mode.denormals(self.ty(value));
            denormals == Denormals::Keep || denormals.flushes_operands()
        };
        match self.expr(value) {
            Expr::Un(Bitcast, bits) => self.signed_float(self.ty(value), bits).unwrap_or(value),
            Expr::Gpu1(Intrinsic::Canonicalize, x) if quiets && flushes_alike() => x,
            Expr::Bin(Fmul, x, c) if quiets && self.number(c) == Some(1.0) => x,
            Expr::Bin(Fmul, x, c) if quiets && self.number(c) == Some(-1.0) => self.unary(Fneg, x),
            Expr::Bin(Fsub, zero, x)
                if quiets && self.changes_nothing(Fadd, zero, self.facts(value)) =>
            {
                self.unary(Fneg, x)
            }
            _ => value,
        }
    }

    /// Whether adding or subtracting `value`, as `opcode` says, changes no number.
    fn changes_nothing(&self, opcode: Opcode, value: Value, facts: Facts) -> bool {
        self.number(value).is_some_and(|zero| {
            zero == 0.0 && (zero.is_sign_negative() == (opcode == Fadd) || facts.has(Flags::NSZ))
        })
    }

    /// `lane` as a scalar product, if it is a part of one of vectors that a sum could take in.
    fn lone_product(&mut self, lane: Value) -> Option<Value> {
        let Expr::Extract(vector, index) = self.expr(lane) else { return None };
        let (Expr::Bin(Fmul, a, b), facts, ty) =
            (self.expr(vector), self.facts(vector), self.ty(lane))
        else {
            return None;
        };
        let is_spent = self.used_once(lane)
            && self.tables.demand.usage[vector].count <= self.ty(vector).lane_count();
        (is_spent && facts.has(Flags::CONTRACT) && ty == types::F32 && self.stage == Stage::Input)
            .then(|| {
                let [a, b] =
                    [a, b].map(|factor| self.make(ty, Expr::Extract(factor, index), Flags::NONE));
                self.make(ty, Expr::Bin(Fmul, a, b), facts)
            })
    }

    fn fold_float_sum(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        facts: Facts,
    ) -> Option<Value> {
        let ty = self.ty(a);
        let no_negative_zero = || self.classes(a) & (class::NEGATIVE_ZERO | class::DENORMAL) == 0;
        if self.changes_nothing(opcode, b, facts)
            || self.number(b) == Some(0.0) && no_negative_zero()
        {
            return self.is_canonical(a, facts).then_some(a);
        }
        if opcode == Fsub && self.changes_nothing(Fadd, a, facts) && self.is_canonical(b, facts) {
            return Some(self.unary(Fneg, b));
        }
        for (position, term) in [a, b].into_iter().enumerate() {
            if let Some(product) = self.lone_product(term).filter(|_| facts.has(Flags::CONTRACT)) {
                let [a, b] = if position == 0 { [product, b] } else { [a, product] };
                return Some(self.make(ty, Expr::Bin(opcode, a, b), facts));
            }
        }
        if let Some(x) = self.operand_of(Fneg, b) {
            let opposite = if opcode == Fadd { Fsub } else { Fadd };
            return Some(self.make(ty, Expr::Bin(opposite, a, x), facts));
        }
        if opcode == Fadd
            && let Some(x) = self.operand_of(Fneg, a)
        {
            return Some(self.make(ty, Expr::Bin(Fsub, b, x), facts));
        }
        if opcode == Fadd { self.merge_constants(Fadd, a, b, facts) } else { None }
    }

    /// `(x op c) op d` as `x op (c op d)`, where both may be reassociated.
    fn merge_constants(
        &mut self,
        opcode: Opcode,
        a: Value,
        d: Value,
        facts: Facts,
    ) -> Option<Value> {
        let Expr::Bin(inner, x, c) = self.expr(a) else { return None };
        let facts = facts.meet(self.facts(a));
        if inner != opcode || !facts.has(Flags::REASSOC | Flags::NSZ) {
            return None;
        }
        self.constant(c).and(self.constant(d))?;
        let merged = self.binary(opcode, c, d);
        let normal = self.constant(merged).is_some() && self.classes(merged) & NORMAL != 0;
        normal.then(|| self.make(self.ty(a), Expr::Bin(opcode, x, merged), facts))
    }

    fn fold_float_product(&mut self, a: Value, b: Value, facts: Facts) -> Option<Value> {
        let ty = self.ty(a);
        if let Some(x) = self.operand_of(Fneg, a)
            && (self.constant(b).is_some() || self.operand_of(Fneg, b).is_some())
        {
            let y = self.unary(Fneg, b);
            return Some(self.make(ty, Expr::Bin(Fmul, x, y), facts));
        }
        match self.number(b)? {
            1.0 if self.is_canonical(a, facts) => Some(a),
            -1.0 if self.is_canonical(a, facts) => Some(self.unary(Fneg, a)),
            0.0 if facts.has(Flags::NNAN | Flags::NSZ) => Some(b),
            _ => self.merge_constants(Fmul, a, b, facts),
        }
    }

    fn fold_quotient(&mut self, a: Value, b: Value, facts: Facts) -> Option<Value> {
        let (ty, divisor) = (self.ty(a), self.number(b).filter(|divisor| divisor.is_normal())?);
        let format = Format::of(ty)?;
        let power_of_two = divisor.to_bits().trailing_zeros() >= Format::F64.fraction_bits;
        let rounded =
            if ty == types::F64 { 1.0 / divisor } else { f64::from((1.0 / divisor) as f32) };
        let bits = float_bits(ty, rounded)?;
        let normal = |classes: u32| classes & NORMAL != 0;
        let allowed = power_of_two || facts.has(Flags::ARCP);
        (allowed && normal(format.class_of(bits)) && normal(self.classes(b))).then(|| {
            let reciprocal = self.literal(ty, bits);
            self.make(ty, Expr::Bin(Fmul, a, reciprocal), Facts { ulp_tenths: 0, ..facts })
        })
    }

    fn fold_fma(&mut self, [a, b, c]: [Value; 3], facts: Facts) -> Option<Value> {
        let ty = self.ty(a);
        if self.changes_nothing(Fadd, c, facts) {
            return Some(self.make(ty, Expr::Bin(Fmul, a, b), facts));
        }
        [(a, b), (b, a)].into_iter().find_map(|(x, factor)| match self.number(factor)? {
            1.0 => Some(self.make(ty, Expr::Bin(Fadd, x, c), facts)),
            -1.0 => Some(self.make(ty, Expr::Bin(Fsub, c, x), facts)),
            _ => None,
        })
    }

    fn fold_fcmp(&mut self, relations: u32, a: Value, b: Value, facts: Facts) -> Option<Value> {
        let (x, y) = (self.classes(a), self.classes(b));
        let when = |condition: bool, relations: u32| if condition { relations } else { 0 };
        let ordered = x & !class::NAN != 0 && y & !class::NAN != 0;
        let below =
            |x: u32, y: u32| x & NEGATIVE & !class::ZERO != 0 || y & POSITIVE & !class::ZERO != 0;
        let possible =
            when((x | y) & class::NAN != 0 && !facts.has(Flags::NNAN), relation::UNORDERED)
                | when(ordered, relation::EQUAL)
                | when(ordered && a != b && below(x, y), relation::LESS)
                | when(ordered && a != b && below(y, x), relation::GREATER);
        if relations & possible == 0 || possible & !relations == 0 {
            return Some(self.literal(types::I8, (relations & possible != 0).into()));
        }
        // A test for NaN has one spelling: a value against itself.
        let nan_test =
            if relations & relation::UNORDERED != 0 { relation::UNORDERED } else { ORDERED };
        if a == b && relations != nan_test || a != b && relations == nan_test && y & class::NAN == 0
        {
            return Some(self.fcmp(nan_test, a, a));
        }
        let narrow =
            self.ty(self.operand_of(Fpromote, a).filter(|_| self.stage == Stage::Input)?);
        let (a, b) = (self.before_promotion(narrow, a)?, self.before_promotion(narrow, b)?);
        Some(self.fcmp(relations, a, b))
    }

    /// The value of type `narrow` that `value` equals, if one is at hand.
    fn before_promotion(&mut self, narrow: Type, value: Value) -> Option<Value> {
        if !self.keeps_denormals(narrow) || !self.keeps_denormals(self.ty(value)) {
            return None;
        }
        match self.operand_of(Fpromote, value) {
            Some(x) => (self.ty(x) == narrow).then_some(x),
            None => self.exactly(narrow, self.number(value)?),
        }
    }

    fn fold_demotion(&mut self, ty: Type, a: Value, facts: Facts) -> Option<Value> {
        match self.expr(a) {
            Expr::Un(Fpromote, x) if self.ty(x) == ty && self.is_canonical(x, facts) => Some(x),
            // The wider format has more than twice the digits, so its rounding changes nothing.
            Expr::Bin(opcode @ (Fadd | Fsub | Fmul), x, y)
                if self.stage == Stage::Input && self.used_once(a) =>
            {
                let (x, y) = (self.before_promotion(ty, x)?, self.before_promotion(ty, y)?);
                Some(self.make(
                    ty,
                    Expr::Bin(opcode, x, y),
                    edit::permissions(self.facts(a).meet(facts)),
                ))
            }
            _ => None,
        }
    }

    fn fold_class(&mut self, a: Value, mask: u32) -> Option<Value> {
        let possible = self.classes(a);
        if possible & mask == 0 || possible & !mask == 0 {
            return Some(self.literal(types::I8, (possible & mask != 0).into()));
        }
        let (x, mask) = match self.expr(a) {
            _ if mask == class::NAN && !self.function.is_strict => {
                return Some(self.fcmp(relation::UNORDERED, a, a));
            }
            Expr::Un(Fneg, x) => (x, negated(mask)),
            Expr::Un(Fabs, x) => (x, mask & !NEGATIVE | negated(absolute(mask & POSITIVE))),
            _ => return None,
        };
        Some(self.class(x, mask))
    }
}

/// Whether `expr` treats a signalling NaN as a quiet one.
fn quiets_operands(expr: Expr) -> bool {
    matches!(
        expr,
        Expr::Bin(Fadd | Fsub | Fmul | Fdiv, ..)
            | Expr::Ter(Fma, ..)
            | Expr::Fcmp(..)
            | Expr::Un(Sqrt | Fpromote | Fdemote | Floor | Ceil | Trunc | Nearest, _)
            | Expr::Gpu1(Intrinsic::Canonicalize, _)
            | Expr::Gpu3(Intrinsic::Fmuladd, ..)
    )
}
