//! Division, remainder and square root: correctly rounded, unless the instruction allows less.

use super::format_of;
use crate::emit::{Emitter, Note};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, F64, I8, I32};
use cranelift_codegen::ir::{Opcode, Value};
use halfwave_gpu_ir::{Facts, Flags, Intrinsic, class};

/// The error of `gpu_rcp` and `gpu_sqrt_approx` on `f16` and `f32`, in tenths of an ulp.
const APPROXIMATION_ERROR: u8 = 10;
/// The error of a product with such a reciprocal.
const PRODUCT_ERROR: u8 = 25;
/// From this many divisions by one value on, it pays to invert that in f64.
const SHARED_DIVISIONS: u32 = 3;
/// The bits of the quotient that one step of a remainder takes.
const REMAINDER_STEP: i32 = 18;

impl Emitter<'_> {
    pub(super) fn float_divide(&mut self, a: Value, b: Value, facts: Facts) -> Value {
        let ty = self.type_of(a);
        let format = format_of(ty);
        let is_unit = self.bits(a).is_some_and(|bits| bits & !format.sign() == format.one());
        let allowed = if is_unit { APPROXIMATION_ERROR } else { PRODUCT_ERROR };
        match ty {
            F16 if facts.flags.intersects(Flags::AFN | Flags::ARCP) => self.times_reciprocal(a, b),
            F16 if is_unit && facts.ulp_tenths >= allowed => self.times_reciprocal(a, b),
            // No reciprocal of an f16 is within two f32 ulps of a tie.
            F16 if is_unit => {
                let (a, b) = (self.reformat(F32, a), self.reformat(F32, b));
                let reciprocal = self.times_reciprocal(a, b);
                self.reformat(F16, reciprocal)
            }
            F16 => self.divide_halves(a, b),
            F32 if facts.has(Flags::AFN) => self.times_reciprocal(a, b),
            F32 if facts.ulp_tenths >= allowed => self.divide_roughly(a, b, is_unit),
            F64 if facts.has(Flags::AFN) => {
                let (quotient, residual, reciprocal) = self.refine_quotient(a, b);
                self.fma(residual, reciprocal, quotient)
            }
            F32 if self.is_shared_divisor(b) => self.divide_in_double(a, b),
            _ if self.keeps_denormals(ty) => self.divide_scaled(a, b),
            _ => self.divide_fractions(a, b),
        }
    }

    /// `a / b` with the error of the hardware's reciprocal, which flushes f32 denormals.
    pub fn times_reciprocal(&mut self, a: Value, b: Value) -> Value {
        let format = format_of(self.type_of(a));
        let rsq = |e: &mut Self, x| e.apply(Intrinsic::Rsq, &[x]);
        let reciprocal = match (self.made_by(Intrinsic::SqrtApprox, b), self.scratch.notes[b]) {
            (Some([square]), _) => rsq(self, square),
            (_, Note::Root(square)) if !self.may_be_denormal(square) => rsq(self, square),
            (_, Note::Root(square)) => self.on_raised(square, f32::MIN_POSITIVE, 32, rsq),
            _ => self.rcp(b),
        };
        match self.bits(a) {
            Some(bits) if bits == format.one() => reciprocal,
            Some(bits) if bits == format.one() | format.sign() => self.fneg(reciprocal),
            _ => self.fmul(a, reciprocal),
        }
    }

    /// `a / b` with the error of a reciprocal and a product, whatever the size of `b`. The dividend
    /// takes the divisor's exponent, so a denormal quotient needs denormals to be kept.
    pub fn divide_by_fraction(&mut self, a: Value, b: Value) -> Value {
        let (fraction, exponent) = self.frexp(b);
        let scale = self.neg(exponent);
        let scaled = self.ldexp(a, scale);
        self.times_reciprocal(scaled, fraction)
    }

    fn divide_roughly(&mut self, a: Value, b: Value, is_unit: bool) -> Value {
        match (is_unit, self.keeps_denormals(F32)) {
            (true, false) => self.times_reciprocal(a, b),
            (false, true) => self.divide_by_fraction(a, b),
            (true, true) => {
                let (fraction, exponent) = self.frexp(b);
                let (quotient, scale) = (self.times_reciprocal(a, fraction), self.neg(exponent));
                self.ldexp(quotient, scale)
            }
            (false, false) => self.on_fractions(a, b, Self::times_reciprocal),
        }
    }

    /// Divides the fractions of `a` and `b` by `divide`, and restores the exponent.
    fn on_fractions(
        &mut self,
        a: Value,
        b: Value,
        divide: fn(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let ((dividend, high), (divisor, low)) = (self.frexp(a), self.frexp(b));
        let (quotient, scale) = (divide(self, dividend, divisor), self.sub(high, low));
        self.ldexp(quotient, scale)
    }

    fn is_shared_divisor(&self, b: Value) -> bool {
        self.caps.fast_f64
            && self.keeps_denormals(F32)
            && !self.function.is_strict
            && self.scratch.divisions.get(&b).is_some_and(|&count| count >= SHARED_DIVISIONS)
    }

    /// Four instructions, beside those that depend on `b` alone.
    ///
    /// The reciprocal is a sum of two f64 of one sign, good to 2^-60. So the f64 quotient is exact
    /// where it could be a tie, and no other comes within 2^-49 of one.
    fn divide_in_double(&mut self, a: Value, b: Value) -> Value {
        let (dividend, divisor) = (self.reformat(F64, a), self.reformat(F64, b));
        let estimate = self.rcp(divisor);
        let error = self.residual(divisor, estimate, 1.0);
        let reciprocal = self.fma(error, estimate, estimate);
        let high = self.fmul(reciprocal, 1.0 - 2_f64.powi(-20));
        let rest = self.residual(divisor, high, 1.0);
        let low = self.fmul(rest, reciprocal);
        // For a divisor of zero or infinity, the estimate is exact and the rest is NaN.
        let is_special = self.is_nan(error);
        let [high, low] = [high, low].map(|part| self.select(is_special, estimate, part));
        let small = self.fmul(dividend, low);
        let quotient = self.fma(dividend, high, small);
        self.reformat(F32, quotient)
    }

    /// One correction leaves the f32 quotient within an ulp. That is nearer than a quotient of
    /// halves comes to a tie without being one.
    fn divide_halves(&mut self, a: Value, b: Value) -> Value {
        let (dividend, divisor) = (self.reformat(F32, a), self.reformat(F32, b));
        let reciprocal = self.rcp(divisor);
        let estimate = self.fmul(dividend, reciprocal);
        let residual = self.residual(divisor, estimate, dividend);
        let quotient = self.fma(residual, reciprocal, estimate);
        if self.caps.alu16 {
            let rounded = self.reformat(F16, quotient);
            return self.apply(Intrinsic::DivFixup, &[rounded, b, a]);
        }
        let fixed = self.apply(Intrinsic::DivFixup, &[quotient, divisor, dividend]);
        self.reformat(F16, fixed)
    }

    /// A quotient within an ulp, its residual and the divisor's reciprocal, by Newton's method.
    fn refine_quotient(&mut self, a: Value, b: Value) -> (Value, Value, Value) {
        let is_double = self.type_of(a) == F64;
        let mut reciprocal = self.rcp(b);
        let steps = if is_double { 2 } else { 1 };
        for _ in 0..steps {
            let error = self.residual(b, reciprocal, 1.0);
            reciprocal = self.fma(error, reciprocal, reciprocal);
        }
        let mut quotient = self.fmul(a, reciprocal);
        if !is_double {
            let residual = self.residual(b, quotient, a);
            quotient = self.fma(residual, reciprocal, quotient);
        }
        (quotient, self.residual(b, quotient, a), reciprocal)
    }

    /// The sequence that the hardware's division steps are made for. Its residuals may be denormal.
    fn divide_scaled(&mut self, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let [(divisor, _), (dividend, is_scaled)] = [0, 1].map(|numerator| {
            let args = [a, b, self.constant(I32, numerator)];
            let inst = self.call(Intrinsic::DivScale, &args, &[ty, I8], Facts::default());
            let results = self.dfg().inst_results(inst);
            (results[0], results[1])
        });
        let (quotient, residual, reciprocal) = self.refine_quotient(dividend, divisor);
        let quotient = self.apply(Intrinsic::DivFmas, &[residual, reciprocal, quotient, is_scaled]);
        self.apply(Intrinsic::DivFixup, &[quotient, b, a])
    }

    /// Where denormals are flushed: fractions have no denormal residuals.
    fn divide_fractions(&mut self, a: Value, b: Value) -> Value {
        let quotient = self.on_fractions(a, b, |e, dividend, divisor| {
            let (quotient, residual, reciprocal) = e.refine_quotient(dividend, divisor);
            e.fma(residual, reciprocal, quotient)
        });
        self.apply(Intrinsic::DivFixup, &[quotient, b, a])
    }

    /// Each step subtracts a multiple of the divisor that leaves less than one divisor, of either
    /// sign. Such a difference fits the format, so no step rounds.
    pub(super) fn float_remainder(&mut self, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let (dividend, divisor) = (self.fabs(a), self.fabs(b));
        let ((start, high), (modulus, low)) = (self.frexp(dividend), self.frexp(divisor));
        let (reciprocal, distance) = (self.rcp(modulus), self.sub(high, low));
        let [signed, _] = self.repeat([start, distance], |e, [rest, distance]| {
            let step = e.smin(distance, REMAINDER_STEP);
            let scaled = e.ldexp(rest, step);
            let estimate = e.fmul(scaled, reciprocal);
            let multiple = e.nearest(estimate);
            let (rest, distance) = (e.residual(multiple, modulus, scaled), e.sub(distance, step));
            ([rest, distance], e.icmp(IntCC::SignedGreaterThan, distance, 0))
        });
        let is_negative = self.fcmp(FloatCC::LessThan, signed, 0.0);
        let wrapped = self.fadd(signed, modulus);
        let fraction = self.select(is_negative, wrapped, signed);
        let magnitude = self.ldexp(fraction, low);
        let remainder = self.copysign(magnitude, a);
        let is_smaller = self.fcmp(FloatCC::LessThan, dividend, divisor);
        let read =
            if self.keeps_denormals(ty) { a } else { self.apply(Intrinsic::Canonicalize, &[a]) };
        let result = self.select(is_smaller, read, remainder);
        let is_finite = self.fcmp(FloatCC::LessThan, dividend, f64::INFINITY);
        let can_divide = self.fcmp(FloatCC::GreaterThan, divisor, 0.0);
        let (is_defined, nan) = (self.and(is_finite, can_divide), self.nan(ty));
        self.select(is_defined, result, nan)
    }

    pub(super) fn square_root(&mut self, x: Value, facts: Facts) -> Value {
        let ty = self.type_of(x);
        let is_rough = facts.has(Flags::AFN) || facts.ulp_tenths >= APPROXIMATION_ERROR;
        let approximate = |e: &mut Self, x| e.apply(Intrinsic::SqrtApprox, &[x]);
        match ty {
            F16 if is_rough => approximate(self, x),
            F16 => {
                // No root lies just above a tie, but a few lie within an f32's ulp below one.
                let wide = self.reformat(F32, x);
                let root = approximate(self, wide);
                let lowered = self.fmul(root, 1.0 - 2_f64.powi(-23));
                self.reformat(F16, lowered)
            }
            F32 if facts.has(Flags::AFN) || is_rough && !self.may_be_denormal(x) => {
                approximate(self, x)
            }
            F32 if is_rough => self.on_raised(x, f32::MIN_POSITIVE, -32, approximate),
            F32 => {
                // Below this, the residuals could be denormal.
                let root = self.on_raised(x, 2_f32.powi(-64), -32, Self::single_root);
                self.scratch.notes[root] = Note::Root(x);
                root
            }
            _ => {
                let exponent = self.exponent(x);
                let half = self.sshr(exponent, 1);
                let scale = self.mul(half, -2);
                let near_one = self.ldexp(x, scale);
                let root = self.double_root(near_one);
                self.ldexp(root, half)
            }
        }
    }

    /// `function` of the f32 `x`. Below `least`, `x` is first raised by 2^64, which the factor
    /// 2 to the power `undo` makes up for.
    fn on_raised(
        &mut self,
        x: Value,
        least: f32,
        undo: i32,
        function: fn(&mut Self, Value) -> Value,
    ) -> Value {
        let raise = |e: &mut Self, x| e.fmul(x, 2_f64.powi(64));
        self.around_small(x, least.into(), raise, function, |e, y| e.fmul(y, 2_f64.powi(undo)))
    }

    /// The hardware's root is within an ulp, and the sign of a residual shows whether a neighbour
    /// is nearer. For zero, infinity and NaN, neither comparison holds.
    fn single_root(&mut self, x: Value) -> Value {
        let estimate = self.apply(Intrinsic::SqrtApprox, &[x]);
        let bits = self.as_integer(estimate);
        let neighbours = [(-1, FloatCC::LessThanOrEqual), (1, FloatCC::GreaterThan)];
        neighbours.into_iter().fold(estimate, |best, (step, is_nearer)| {
            let neighbour = self.add(bits, step);
            let neighbour = self.bitcast(F32, neighbour);
            let residual = self.residual(neighbour, estimate, x);
            let is_nearer = self.fcmp(is_nearer, residual, 0.0);
            self.select(is_nearer, neighbour, best)
        })
    }

    /// One step of Goldschmidt's method on the root and half its reciprocal, and two of Newton's.
    fn double_root(&mut self, x: Value) -> Value {
        let reciprocal = self.apply(Intrinsic::Rsq, &[x]);
        let (root, half) = (self.fmul(x, reciprocal), self.fmul(reciprocal, 0.5));
        let error = self.residual(half, root, 0.5);
        let (mut root, half) = (self.fma(root, error, root), self.fma(half, error, half));
        for _ in 0..2 {
            let residual = self.residual(root, root, x);
            root = self.apply(Opcode::Fma, &[residual, half, root]);
        }
        let flushed = if self.keeps_denormals(F64) { 0 } else { class::DENORMAL };
        let is_own_root = self.is_in(x, class::ZERO | class::POSITIVE_INFINITY | flushed);
        self.select(is_own_root, x, root)
    }
}
