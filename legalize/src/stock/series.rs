//! The hardware's transcendentals as power series in f64, with more precision than an f32 holds.

use crate::emit::{Emitter, Operand};
use crate::op::Signedness;
use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32, F64};
use halfwave_gpu_ir::Intrinsic;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// The terms of each series.
const TERMS: i32 = 10;

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

impl Emitter<'_> {
    /// The sum of `coefficient(n) * x^n`.
    fn series(&mut self, x: Value, coefficient: impl Fn(i32) -> f64) -> Value {
        let last = coefficient(TERMS - 1).value(self, F64);
        (0..TERMS - 1).rev().fold(last, |sum, n| {
            let product = self.fmul(sum, x);
            self.fadd(product, coefficient(n))
        })
    }

    /// The sum of `coefficient(n) * x^(2n + 1)`.
    fn odd_series(&mut self, x: Value, coefficient: impl Fn(i32) -> f64) -> Value {
        let square = self.fmul(x, x);
        let even = self.series(square, coefficient);
        self.fmul(even, x)
    }

    pub(super) fn exp2_series(&mut self, x: Value) -> Value {
        let limited = self.limit(x, 300.0);
        let whole = self.nearest(limited);
        let (rest, exponent) = (self.fsub(limited, whole), self.word_of(Signedness::Signed, whole));
        let fraction = self.series(rest, |n| LN_2.powi(n) / factorial(n));
        let (power, is_nan) = (self.scale_double(fraction, exponent), self.is_nan(x));
        self.select(is_nan, x, power)
    }

    /// Takes and gives an f32.
    pub(super) fn log2_series(&mut self, x: Value) -> Value {
        let (fraction, exponent) = self.frexp(x);
        // Centre the fraction on 1, where the series of the inverse hyperbolic tangent is fast.
        let is_low = self.fcmp(FloatCC::LessThan, fraction, FRAC_1_SQRT_2);
        let shift = self.unsigned(self.type_of(exponent), is_low);
        let (fraction, exponent) = (self.ldexp(fraction, shift), self.sub(exponent, shift));
        let fraction = self.reformat(F64, fraction);
        let (below, above) = (self.fsub(fraction, 1.0), self.fadd(fraction, 1.0));
        let ratio = self.times_reciprocal(below, above);
        let rest = self.odd_series(ratio, |n| 2.0 / LN_2 / f64::from(2 * n + 1));
        let whole = self.float_of(F64, Signedness::Signed, exponent);
        let sum = self.fadd(whole, rest);
        let logarithm = self.reformat(F32, sum);
        // The root is already right for infinity, NaN and negative numbers.
        let root = self.apply(Intrinsic::SqrtApprox, &[x]);
        let is_finite = self.fcmp(FloatCC::LessThan, root, f64::INFINITY);
        let (result, is_zero) =
            (self.select(is_finite, logarithm, root), self.fcmp(FloatCC::Equal, x, 0.0));
        self.choose(F32, is_zero, f64::NEG_INFINITY, result)
    }
}
