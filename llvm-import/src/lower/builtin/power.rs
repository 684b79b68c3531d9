//! `llvm.powi` and `llvm.pow`. The 16-bit types are computed as `float`, and rounded at the end.

use super::super::body::{Body, element_of};
use super::super::cast::Conversion;
use super::super::emit::Operator::{Call as Gpu, Native};
use super::super::value::{Grain, Values};
use super::Call;
use crate::ast::Span;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Facts, Flags, Intrinsic, Result, class};

impl Body<'_> {
    pub(super) fn integer_power(&mut self, call: Call) -> Result<Span> {
        let [base, exponent] = call.exactly()?;
        let scalar = element_of(&[base], Scalar::is_float)?;
        let Type::Scalar(count @ Scalar::Int(..=32)) = exponent.ty else {
            return Err(call.mismatch());
        };
        call.check(base.ty == call.ty)?;
        let known = self.context.ast.bits(exponent).map(|bits| count.signed(bits) as i32);
        let exponent = self.scalar(exponent)?;
        let exponent = self.convert_integer(exponent, Conversion::signed(count, Scalar::WORD));
        let working = if scalar == Scalar::Double { scalar } else { Scalar::Float };
        // A power may be infinite although its reciprocal is not.
        let facts = self.float_facts(call.facts);
        let facts = Facts { flags: facts.flags.without(Flags::NINF), ..facts };
        self.map(&[base], Grain::Lanes, |body, args| {
            let base = body.convert_float(args[0], scalar, working);
            let power = match known {
                Some(exponent) => body.constant_power(base, exponent, facts),
                None => body.variable_power(base, exponent, facts),
            };
            body.convert_float(power, working, scalar)
        })
    }

    fn one_like(&mut self, float: Value) -> Value {
        let ty = self.builder.type_of(float);
        self.constant(ty, Format::of(ty).expect("it is a float").one())
    }

    fn constant_power(&mut self, base: Value, exponent: i32, facts: Facts) -> Value {
        let (one, count) = (self.one_like(base), exponent.unsigned_abs());
        let Some(top) = count.checked_ilog2() else { return one };
        let mut power = base;
        for bit in (0..top).rev() {
            power = self.operate(Native(Opcode::Fmul), &[power, power], facts);
            if count >> bit & 1 != 0 {
                power = self.operate(Native(Opcode::Fmul), &[power, base], facts);
            }
        }
        if exponent < 0 { self.operate(Native(Opcode::Fdiv), &[one, power], facts) } else { power }
    }

    fn variable_power(&mut self, base: Value, exponent: Value, facts: Facts) -> Value {
        let (one, count) = (self.one_like(base), self.builder.ins().iabs(exponent));
        let last = self.repeat_while_nonzero(&[count, one, base], |body, state| {
            let (count, power, square) = (state[0], state[1], state[2]);
            let bit = body.with_constant(Opcode::Band, count, 1);
            let is_odd = body.compare_with(IntCC::NotEqual, bit, 0);
            let product = body.operate(Native(Opcode::Fmul), &[power, square], facts);
            Values::from_slice(&[
                body.shift(Opcode::Ushr, count, 1),
                body.builder.ins().select(is_odd, product, power),
                body.operate(Native(Opcode::Fmul), &[square, square], facts),
            ])
        });
        let reciprocal = self.operate(Native(Opcode::Fdiv), &[one, last[1]], facts);
        let is_negative = self.compare_with(IntCC::SignedLessThan, exponent, 0);
        self.builder.ins().select(is_negative, reciprocal, last[1])
    }

    /// A bf16 result is the exact one rounded once, unless the input allows an approximation.
    pub(super) fn power(&mut self, call: Call) -> Result<Span> {
        let operands = call.like_result(2)?;
        let scalar = element_of(operands, Scalar::is_float)?;
        let flags = self.float_facts(call.facts).flags & Flags::AFN;
        call.check(scalar != Scalar::Double && (scalar != Scalar::Bfloat || flags == Flags::AFN))?;
        self.map(operands, Grain::Lanes, |body, args| {
            let [x, y] = [0, 1].map(|at| body.convert_float(args[at], scalar, Scalar::Float));
            let magnitude = body.power_of_magnitude(x, y, flags.into());
            let power = body.with_sign_of_power(magnitude, x, y);
            body.convert_float(power, Scalar::Float, scalar)
        })
    }

    /// `exp2(y * log2(|x|))`, where zero times anything is zero.
    fn power_of_magnitude(&mut self, x: Value, y: Value, facts: Facts) -> Value {
        let base = self.builder.ins().fabs(x);
        let logarithm = self.operate(Gpu(Intrinsic::Log2), &[base], facts);
        let (product, zero) =
            (self.binary(Opcode::Fmul, y, logarithm), self.constant(types::F32, 0));
        let [a, b] = [y, logarithm].map(|side| self.builder.ins().fcmp(FloatCC::Equal, side, zero));
        let is_zero = self.binary(Opcode::Bor, a, b);
        let product = self.builder.ins().select(is_zero, zero, product);
        self.operate(Gpu(Intrinsic::Exp2), &[product], facts)
    }

    /// An odd power keeps the sign of `x`, and a fractional one of a finite negative `x` is NaN.
    fn with_sign_of_power(&mut self, magnitude: Value, x: Value, y: Value) -> Value {
        let [half, nan] = [0.5, f32::NAN].map(|c| self.constant(types::F32, c.to_bits().into()));
        let halved = self.binary(Opcode::Fmul, y, half);
        let [is_fractional, is_uneven] = [y, halved].map(|value| {
            let whole = self.builder.ins().trunc(value);
            self.builder.ins().fcmp(FloatCC::NotEqual, whole, value)
        });
        let is_odd = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, is_uneven, is_fractional);
        let signed = self.binary(Opcode::Fcopysign, magnitude, x);
        let power = self.builder.ins().select(is_odd, signed, magnitude);
        let classes = self.code(class::NEGATIVE_NORMAL | class::NEGATIVE_DENORMAL);
        let is_negative = self.builder.apply(Intrinsic::Class, &[x, classes], types::I8);
        let is_complex = self.binary(Opcode::Band, is_negative, is_fractional);
        self.builder.ins().select(is_complex, nan, power)
    }
}
