//! Exponentials and logarithms of `f16` and `f32`.
//!
//! The hardware has base 2, and flushes f32 denormals whatever the mode.

use crate::emit::Emitter;
use crate::op::Signedness;
use cranelift_codegen::ir::types::{F16, F32};
use cranelift_codegen::ir::{Opcode, Value};
use halfwave_gpu_ir::analysis::NEGATIVE;
use halfwave_gpu_ir::{Facts, Flags, Intrinsic};
use std::f64::consts::{LOG2_10, LOG2_E};

/// The base of an exponential or a logarithm.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Two,
    E,
    Ten,
}

impl Base {
    fn log2(self) -> f64 {
        match self {
            Self::Two => 1.0,
            Self::E => LOG2_E,
            Self::Ten => LOG2_10,
        }
    }
}

/// A positive number as the sum of two positive f32s, so that infinity times both is no NaN.
fn split(constant: f64) -> (f64, f64) {
    let nearest = constant as f32;
    let high = f64::from(if f64::from(nearest) < constant { nearest } else { nearest.next_down() });
    (high, constant - high)
}

impl Emitter<'_> {
    pub(super) fn transcendental(
        &mut self,
        intrinsic: Intrinsic,
        x: Value,
        facts: Facts,
    ) -> Option<Value> {
        Some(match intrinsic {
            Intrinsic::Exp2 => self.exponential(Base::Two, x, facts),
            Intrinsic::Exp => self.exponential(Base::E, x, facts),
            Intrinsic::Exp10 => self.exponential(Base::Ten, x, facts),
            Intrinsic::Log2 => self.logarithm(Base::Two, x, facts),
            Intrinsic::Log => self.logarithm(Base::E, x, facts),
            Intrinsic::Log10 => self.logarithm(Base::Ten, x, facts),
            Intrinsic::Sin | Intrinsic::Cos => self.approximate_sinusoid(intrinsic, x),
            _ => return None,
        })
    }

    fn times(&mut self, x: Value, factor: f64) -> Value {
        if factor == 1.0 { x } else { self.fmul(x, factor) }
    }

    fn scaled_exp2(&mut self, x: Value, factor: f64) -> Value {
        let power = self.times(x, factor);
        self.apply(Intrinsic::Exp2Approx, &[power])
    }

    fn exponential(&mut self, base: Base, x: Value, facts: Facts) -> Value {
        if self.type_of(x) == F16 {
            // A product rounded to f16 would be too coarse an exponent.
            let wide = if base == Base::Two { x } else { self.reformat(F32, x) };
            let power = self.scaled_exp2(wide, base.log2());
            return self.reformat(F16, power);
        }
        let may_underflow = self.keeps_denormals(F32) && self.may_be(x, NEGATIVE);
        match (base, facts.has(Flags::AFN)) {
            (_, true) if may_underflow && !self.is_promoted_half(x) => {
                let root = self.scaled_exp2(x, base.log2() / 2.0);
                self.fmul(root, root)
            }
            (_, true) => self.scaled_exp2(x, base.log2()),
            (Base::Two, _) if may_underflow => self.around_small(
                x,
                -126.0,
                |e, x| e.fadd(x, 64.0),
                |e, x| e.scaled_exp2(x, 1.0),
                |e, power| e.fmul(power, 2_f64.powi(-64)),
            ),
            (Base::Two, _) => self.scaled_exp2(x, 1.0),
            _ => {
                // Past the limit the rest grows instead, and gives 0 or infinity.
                let (high, low) = split(base.log2());
                let estimate = self.fmul(x, high);
                let limited = self.limit(estimate, 160.0);
                let whole = self.nearest(limited);
                let negated = self.fneg(whole);
                let rest = self.fma(x, high, negated);
                let rest = self.fma(x, low, rest);
                let fraction = self.scaled_exp2(rest, 1.0);
                let exponent = self.word_of(Signedness::Signed, whole);
                self.ldexp(fraction, exponent)
            }
        }
    }

    fn is_promoted_half(&self, x: Value) -> bool {
        self.made_by::<1>(Opcode::Fpromote, x).is_some()
    }

    fn logarithm(&mut self, base: Base, x: Value, facts: Facts) -> Value {
        let is_half = self.type_of(x) == F16;
        let log2 = |e: &mut Self, x| e.apply(Intrinsic::Log2Approx, &[x]);
        let log2 = if !is_half && self.may_be_denormal(x) {
            let raise = |e: &mut Self, x| e.fmul(x, 2_f64.powi(32));
            self.around_small(x, f32::MIN_POSITIVE.into(), raise, log2, |e, y| e.fadd(y, -32.0))
        } else {
            log2(self, x)
        };
        let factor = base.log2().recip();
        if base == Base::Two || is_half || facts.has(Flags::AFN) {
            return self.times(log2, factor);
        }
        let (high, low) = split(factor);
        let correction = self.fmul(log2, low);
        self.fma(log2, high, correction)
    }
}
