//! Elementary functions of `f32`, `f16` and bf16.

use super::{FactsBuilder, GpuBuilder};
use crate::{Flags, Intrinsic};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F16, F32, I16, I32};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;
use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

// Polynomials start with their constant term.

/// `(tanh x - x) / x³`, of `x²`, fitted below [`TANH_SERIES_END`].
const TANH: [f32; 5] = [-0.333_332_96, 0.133_317_25, -0.053_759_82, 0.020_696_899, -0.005_763_19];
const TANH_SERIES_END: f32 = 0.625;
/// `erf x / x - 1`, of `x²`, fitted below 1.
const ERF: [f32; 7] = [
    0.128_379_17,
    -0.376_126_26,
    0.112_836,
    -0.026_854_444,
    5.189_535e-3,
    -8.020_841e-4,
    7.889_119e-5,
];
/// `log2 erfc x`, of `x - 1`, fitted from 1 to [`ERF_SATURATION`].
const LOG2_ERFC: [f32; 8] = [
    -2.668_416_7,
    -3.807_225_2,
    -1.216_348_9,
    -0.059_950_195,
    0.014_463_23,
    -2.868_538_5e-3,
    4.001_834_6e-4,
    -2.799_187_7e-5,
];
const ERF_SATURATION: f32 = 4.0;
/// 2 to a power beyond this is 0 or infinite.
const WIDEST_EXPONENT: f32 = 200.0;

macro_rules! intrinsic_functions {
    ($($method:ident $float:ident $bf16:ident ($first:ident $(, $rest:ident)*);)*) => {$(
        #[doc = concat!("Calls [`Intrinsic::", stringify!($float), "`], or its form for bf16.")]
        fn $method(&mut self, $first: Value $(, $rest: Value)*) -> Value {
            let ty = self.type_of($first);
            let intrinsic = if ty.lane_type() == I16 { Intrinsic::$bf16 } else { Intrinsic::$float };
            self.apply(intrinsic, &[$first $(, $rest)*], ty)
        }
    )*};
}

/// Elementary functions for a [`FunctionBuilder`]. They take `f32`, `f16` and bf16, and vectors of
/// those element by element.
pub trait MathBuilder: GpuBuilder {
    intrinsic_functions! {
        exp Exp Bf16Exp (x);
        exp2 Exp2 Bf16Exp2 (x);
        log Log Bf16Log (x);
        log2 Log2 Bf16Log2 (x);
        sin Sin Bf16Sin (x);
        cos Cos Bf16Cos (x);
        minnum Minnum Bf16Minnum (x, y);
        maxnum Maxnum Bf16Maxnum (x, y);
    }

    /// The hyperbolic tangent.
    fn tanh(&mut self, x: Value) -> Value;

    /// The error function.
    fn erf(&mut self, x: Value) -> Value;

    /// `x` to the power `y`, with the special cases of C's `pow`.
    fn pow(&mut self, x: Value, y: Value) -> Value;
}

impl MathBuilder for FunctionBuilder<'_> {
    fn tanh(&mut self, x: Value) -> Value {
        in_f32(self, "tanh", [x], tanh)
    }

    fn erf(&mut self, x: Value) -> Value {
        in_f32(self, "erf", [x], erf)
    }

    fn pow(&mut self, x: Value, y: Value) -> Value {
        in_f32(self, "pow", [x, y], pow)
    }
}

/// Applies a function of `f32` to each element, and rounds the results to the operands' type.
fn in_f32<const N: usize>(
    b: &mut FunctionBuilder,
    name: &str,
    operands: [Value; N],
    function: fn(&mut FunctionBuilder, [Value; N]) -> Value,
) -> Value {
    let ty = b.type_of(operands[0]);
    if operands.iter().any(|&operand| b.type_of(operand) != ty) {
        b.refuse(&format!("the operands of `{name}` must have one type"));
        return operands[0];
    }
    if ty.is_vector() {
        return (0..ty.lane_count()).fold(operands[0], |results, lane| {
            let elements = operands.map(|operand| b.ins().extractlane(operand, lane as u8));
            let result = in_f32(b, name, elements, function);
            b.ins().insertlane(results, result, lane as u8)
        });
    }
    // The methods rest on how each step rounds, so the caller's fast-math flags must not reach them.
    b.with_facts(Flags::NONE, |b| match ty {
        F32 => function(b, operands),
        F16 => {
            let wide = operands.map(|operand| b.ins().fpromote(F32, operand));
            let result = function(b, wide);
            b.ins().fdemote(F16, result)
        }
        I16 => {
            let wide = operands.map(|operand| b.bf16_to_f32(operand));
            let result = function(b, wide);
            b.bf16_from_float(result)
        }
        _ => {
            b.refuse(&format!(
                "`{name}` takes f32, f16 or bf16, not {ty}; for f64, link ocml and call `__ocml_{name}_f64`"
            ));
            operands[0]
        }
    })
}

fn polynomial(b: &mut FunctionBuilder, x: Value, coefficients: &[f32]) -> Value {
    let terms: Vec<_> = coefficients.iter().rev().map(|&term| b.ins().f32const(term)).collect();
    terms[1..].iter().fold(terms[0], |sum, &term| b.ins().fma(sum, x, term))
}

fn compare(b: &mut FunctionBuilder, x: Value, condition: FloatCC, bound: f32) -> Value {
    let bound = b.ins().f32const(bound);
    b.ins().fcmp(condition, x, bound)
}

fn scale(b: &mut FunctionBuilder, x: Value, factor: f32) -> Value {
    let factor = b.ins().f32const(factor);
    b.ins().fmul(x, factor)
}

fn tanh(b: &mut FunctionBuilder, [x]: [Value; 1]) -> Value {
    let (size, square, one) = (b.ins().fabs(x), b.ins().fmul(x, x), b.ins().f32const(1.0));
    let series = polynomial(b, square, &TANH);
    let excess = b.ins().fmul(series, square);
    let near_zero = b.ins().fma(excess, size, size);

    // 1 - 2 / (exp(2x) + 1)
    let exponent = scale(b, size, 2.0 * LOG2_E);
    let power = b.apply(Intrinsic::Exp2Approx, &[exponent], F32);
    let divisor = b.ins().fadd(power, one);
    let reciprocal = b.apply(Intrinsic::Rcp, &[divisor], F32);
    let near_one = polynomial(b, reciprocal, &[1.0, -2.0]);

    let is_small = compare(b, size, FloatCC::LessThan, TANH_SERIES_END);
    let result = b.ins().select(is_small, near_zero, near_one);
    b.ins().fcopysign(result, x)
}

fn erf(b: &mut FunctionBuilder, [x]: [Value; 1]) -> Value {
    let (size, square, one) = (b.ins().fabs(x), b.ins().fmul(x, x), b.ins().f32const(1.0));
    let excess = polynomial(b, square, &ERF);
    let near_zero = b.ins().fma(excess, size, size);

    let saturation = b.ins().f32const(ERF_SATURATION);
    let bounded = b.minnum(size, saturation);
    let past_one = b.ins().fsub(bounded, one);
    let exponent = polynomial(b, past_one, &LOG2_ERFC);
    let complement = b.apply(Intrinsic::Exp2Approx, &[exponent], F32);
    let near_one = b.ins().fsub(one, complement);

    let is_large = compare(b, size, FloatCC::GreaterThanOrEqual, 1.0);
    let result = b.ins().select(is_large, near_one, near_zero);
    b.ins().fcopysign(result, x)
}

/// A number as the unevaluated sum of a large part and a small one.
type Pair = (Value, Value);

/// The exact sum, if `larger` is zero or has an exponent no less than that of `smaller`.
fn exact_sum(b: &mut FunctionBuilder, larger: Value, smaller: Value) -> Pair {
    let sum = b.ins().fadd(larger, smaller);
    let kept = b.ins().fsub(sum, larger);
    (sum, b.ins().fsub(smaller, kept))
}

fn product(b: &mut FunctionBuilder, x: Value, (high, low): Pair) -> Pair {
    let product = b.ins().fmul(x, high);
    let negated = b.ins().fneg(product);
    let error = b.ins().fma(x, high, negated);
    (product, b.ins().fma(x, low, error))
}

/// The logarithm of a positive finite number, to about 30 bits. For a fraction `m` near 1 and
/// `s = (m - 1) / (m + 1)`, `ln m = 2 (s + s³/3 + s⁵/5 + ...)`.
fn precise_log2(b: &mut FunctionBuilder, x: Value) -> Pair {
    const FACTOR: f64 = 2.0 * std::f64::consts::LOG2_E;
    let parts = b.call_intrinsic(Intrinsic::Frexp, &[x], &[F32, I32]);
    let (fraction, exponent) = (b.inst_results(parts)[0], b.inst_results(parts)[1]);
    let is_low = compare(b, fraction, FloatCC::LessThan, FRAC_1_SQRT_2);
    let doublings = b.ins().uextend(I32, is_low);
    let fraction = b.apply(Intrinsic::Ldexp, &[fraction, doublings], F32);
    let exponent = b.ins().isub(exponent, doublings);
    let exponent = b.ins().fcvt_from_sint(F32, exponent);

    let one = b.ins().f32const(1.0);
    let (dividend, divisor) = (b.ins().fsub(fraction, one), exact_sum(b, one, fraction));
    let reciprocal = b.apply(Intrinsic::Rcp, &[divisor.0], F32);
    let ratio = b.ins().fmul(dividend, reciprocal);
    let negated = b.ins().fneg(ratio);
    let remainder = b.ins().fma(negated, divisor.0, dividend);
    let remainder = b.ins().fma(negated, divisor.1, remainder);
    let ratio_error = b.ins().fmul(remainder, reciprocal);

    let rounded = FACTOR as f32;
    let factor =
        (b.ins().f32const(rounded), b.ins().f32const((FACTOR - f64::from(rounded)) as f32));
    let (leading, rest) = product(b, ratio, factor);
    let square = b.ins().fmul(ratio, ratio);
    let slope = polynomial(b, square, &[rounded; 2]);
    let rest = b.ins().fma(ratio_error, slope, rest);
    let series = polynomial(b, square, &[3.0, 5.0, 7.0, 9.0, 11.0].map(|n| (FACTOR / n) as f32));
    let cube = b.ins().fmul(square, ratio);
    let rest = b.ins().fma(cube, series, rest);

    let (high, low) = exact_sum(b, exponent, leading);
    let low = b.ins().fadd(low, rest);
    exact_sum(b, high, low)
}

/// `|x|` to the power `y`, but NaN where `y log2 |x|` is zero times infinity.
fn power_of_size(b: &mut FunctionBuilder, size: Value, y: Value) -> Value {
    let is_positive = compare(b, size, FloatCC::GreaterThan, 0.0);
    let is_finite = compare(b, size, FloatCC::LessThan, f32::INFINITY);
    let is_ordinary = b.ins().band(is_positive, is_finite);
    let (high, low) = precise_log2(b, size);
    let extreme = b.apply(Intrinsic::Log2Approx, &[size], F32);
    let high = b.ins().select(is_ordinary, high, extreme);

    let (exponent, error) = product(b, y, (high, low));
    let whole = b.ins().nearest(exponent);
    let fraction = b.ins().fsub(exponent, whole);
    let fraction = b.ins().fadd(fraction, error);
    let reach = b.ins().fabs(exponent);
    let is_in_range = compare(b, reach, FloatCC::LessThan, WIDEST_EXPONENT);
    let fraction = b.ins().select(is_in_range, fraction, exponent);
    let power = b.apply(Intrinsic::Exp2Approx, &[fraction], F32);
    let whole = b.ins().fcvt_to_sint_sat(I32, whole);
    b.apply(Intrinsic::Ldexp, &[power, whole], F32)
}

fn pow(b: &mut FunctionBuilder, [x, y]: [Value; 2]) -> Value {
    let size = b.ins().fabs(x);
    let power = power_of_size(b, size, y);

    let half = scale(b, y, 0.5);
    let [is_fractional, is_not_even] = [y, half].map(|number| {
        let whole = b.ins().trunc(number);
        b.ins().fcmp(FloatCC::NotEqual, whole, number)
    });
    let (is_odd, signed) =
        (b.ins().band_not(is_not_even, is_fractional), b.ins().fcopysign(power, x));
    let power = b.ins().select(is_odd, signed, power);

    let is_negative = compare(b, x, FloatCC::LessThan, 0.0);
    let is_finite = compare(b, size, FloatCC::LessThan, f32::INFINITY);
    let has_no_roots = b.ins().band(is_negative, is_finite);
    let (is_complex, nan) = (b.ins().band(has_no_roots, is_fractional), b.ins().f32const(f32::NAN));
    let power = b.ins().select(is_complex, nan, power);

    // An infinite power counts as even.
    let base = b.ins().select(is_not_even, x, size);
    let base_is_one = compare(b, base, FloatCC::Equal, 1.0);
    let y_is_zero = compare(b, y, FloatCC::Equal, 0.0);
    let (is_one, one) = (b.ins().bor(base_is_one, y_is_zero), b.ins().f32const(1.0));
    b.ins().select(is_one, one, power)
}
