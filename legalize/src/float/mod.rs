//! Float operations that the hardware lacks, and all of `f16` where it has no 16-bit ALU.

mod convert;
mod divide;
mod transcendental;
mod trigonometric;

use crate::emit::{Emitter, Operand, Values};
use crate::op::Op;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, F64, I8, I32};
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Facts, Flags, Intrinsic, class};

/// The layout of a float type.
pub(crate) fn format_of(ty: Type) -> Format {
    Format::of(ty).expect("a float of at most 64 bits")
}

/// Those of `facts` that still hold for a step of an expansion, which must not be rearranged.
pub(crate) fn strict(facts: Facts) -> Facts {
    (facts.flags & (Flags::NNAN | Flags::NINF | Flags::NSZ)).into()
}

impl Emitter<'_> {
    /// Expands `op`, if it is arithmetic on floats.
    pub fn expand_float(
        &mut self,
        op: Op,
        args: &[Value],
        ty: Type,
        facts: Facts,
    ) -> Option<Value> {
        use Intrinsic::*;
        use Opcode::{Fdiv, Fma, Fmax, Fmin, Sqrt};
        let operand = self.type_of(args[0]);
        Some(match (op, args) {
            _ if !operand.is_float() => return None,
            (Op::Clif(Fdiv), &[a, b]) => self.float_divide(a, b, facts),
            (Op::Clif(Sqrt), &[x]) => self.square_root(x, facts),
            (Op::Gpu(Class), &[x, classes]) => self.classify(x, classes),
            (Op::Gpu(function @ (Sin | Cos)), &[x]) if !facts.has(Flags::AFN) => {
                let wide = self.reformat(F32, x);
                let result = self.sinusoid(function, wide, format_of(ty));
                self.reformat(ty, result)
            }
            // One rounding in f32 and another to f16 would be neither fused nor unfused.
            (Op::Gpu(Fmuladd), &[a, b, c])
                if operand == F16 && !self.caps.alu16 && !facts.has(Flags::AFN) =>
            {
                let product = self.fmul(a, b);
                self.fadd(product, c)
            }
            _ if operand == F16 && (!self.caps.alu16 || op == Op::Gpu(Frem)) => {
                self.promoted(op, args, ty, facts)
            }
            (Op::Gpu(Fmuladd), _) => self.compute(Fma.into(), args, ty, facts),
            (Op::Gpu(Frem), &[a, b]) => self.float_remainder(a, b),
            (Op::Clif(Fmin), &[a, b]) => self.unless_nan(Minnum, a, b, facts),
            (Op::Clif(Fmax), &[a, b]) => self.unless_nan(Maxnum, a, b, facts),
            (Op::Gpu(Minimumnum | Maximumnum), &[a, b]) => {
                let bare = if op == Op::Gpu(Minimumnum) { Minnum } else { Maxnum };
                let args = [self.quieted(a, facts), self.quieted(b, facts)];
                self.compute(bare.into(), &args, ty, facts)
            }
            (Op::Gpu(Round), &[x]) => self.round_half_away(x),
            (Op::Gpu(Sign), &[x]) => self.sign(x, facts),
            (Op::Gpu(intrinsic), &[x]) => return self.transcendental(intrinsic, x, facts),
            _ => return None,
        })
    }

    /// An operation on `f16`, done in a type so wide that rounding twice does no harm.
    fn promoted(&mut self, op: Op, args: &[Value], ty: Type, facts: Facts) -> Value {
        let wide = if op == Op::Clif(Opcode::Fma) { F64 } else { F32 };
        let promote =
            |&arg: &Value| if self.type_of(arg) == F16 { self.reformat(wide, arg) } else { arg };
        let args: Values = args.iter().map(promote).collect();
        let mut facts = strict(facts);
        // Half precision needs neither f32's denormals nor its last bits.
        facts.flags |= Flags::AFN;
        if ty != F16 {
            return self.compute(op, &args, ty, facts);
        }
        let mut result = self.compute(op, &args, wide, facts);
        if op == Op::Gpu(Intrinsic::Fract) {
            let most = 1.0 - 2_f64.powi(-11);
            let rounds_to_one = self.fcmp(FloatCC::GreaterThan, result, most);
            result = self.choose(F32, rounds_to_one, most, result);
        }
        self.reformat(F16, result)
    }

    /// `function` of `x`, with `before` and `after` around it where `x` is below `least`. Choosing
    /// between whole results needs no constant in a register.
    fn around_small(
        &mut self,
        x: Value,
        least: f64,
        before: impl FnOnce(&mut Self, Value) -> Value,
        function: impl FnOnce(&mut Self, Value) -> Value,
        after: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (is_small, moved) = (self.fcmp(FloatCC::LessThan, x, least), before(self, x));
        let operand = self.select(is_small, moved, x);
        let result = function(self, operand);
        let restored = after(self, result);
        self.select(is_small, restored, result)
    }

    /// Whether `x` may be NaN, given the promises of the instruction that takes it.
    pub fn may_be_nan(&mut self, x: Value, facts: Facts) -> bool {
        !facts.has(Flags::NNAN) && self.may_be(x, class::NAN)
    }

    /// The default NaN.
    pub fn nan(&mut self, ty: Type) -> Value {
        let format = format_of(ty);
        self.constant(ty, format.infinity() | format.quiet_bit())
    }

    /// `x` in a form that the hardware's minimum and maximum ignore if it is NaN.
    pub fn quieted(&mut self, x: Value, facts: Facts) -> Value {
        let signals = self.function.float_mode.ieee
            && !facts.has(Flags::NNAN)
            && self.may_be(x, class::SIGNALLING_NAN);
        if signals { self.apply(Intrinsic::Canonicalize, &[x]) } else { x }
    }

    fn unless_nan(&mut self, bare: Intrinsic, a: Value, b: Value, facts: Facts) -> Value {
        let ty = self.type_of(a);
        let extreme = self.compute(bare.into(), &[a, b], ty, facts);
        if !self.may_be_nan(a, facts) && !self.may_be_nan(b, facts) {
            return extreme;
        }
        let (is_ordered, nan) = (self.fcmp(FloatCC::Ordered, a, b), self.nan(ty));
        self.select(is_ordered, extreme, nan)
    }

    /// Adding the float just below a half carries exactly when the fraction is at least a half.
    fn round_half_away(&mut self, x: Value) -> Value {
        let ty = self.type_of(x);
        let format = format_of(ty);
        let almost_half = self.constant(ty, format.one() - (1 << format.fraction_bits) - 1);
        let bias = self.copysign(almost_half, x);
        let biased = self.fadd(x, bias);
        self.trunc(biased)
    }

    fn sign(&mut self, x: Value, facts: Facts) -> Value {
        let ty = self.type_of(x);
        let number = if self.may_be_nan(x, facts) {
            let is_ordered = self.fcmp(FloatCC::Ordered, x, x);
            self.select(is_ordered, x, 0.0)
        } else {
            x
        };
        if ty == F64 {
            let is_nonzero = self.fcmp(FloatCC::OrderedNotEqual, x, 0.0);
            let magnitude = self.choose(ty, is_nonzero, 1.0, 0.0);
            return self.copysign(magnitude, number);
        }
        // Even the least denormal is scaled past 1.
        let scaled = self.ldexp(number, if ty == F16 { 24 } else { 149 });
        self.limit(scaled, 1.0)
    }

    /// `gpu_class`, by integer comparisons.
    fn classify(&mut self, x: Value, classes: Value) -> Value {
        let format = format_of(self.type_of(x));
        let bits = self.as_integer(x);
        let magnitude = self.and(bits, format.sign() - 1);
        let reaches = |e: &mut Self, bound: u64| {
            let is_at_least = e.icmp(IntCC::UnsignedGreaterThanOrEqual, magnitude, bound);
            e.unsigned(I32, is_at_least)
        };
        let mut positive = class::POSITIVE_ZERO.ilog2().value(self, I32);
        for bound in [1, 1 << format.fraction_bits, format.infinity()] {
            let step = reaches(self, bound);
            positive = self.add(positive, step);
        }
        // The negative classes mirror the positive ones.
        let mirror = (class::NEGATIVE_ZERO.ilog2() + class::POSITIVE_ZERO.ilog2()).value(self, I32);
        let negative = self.sub(mirror, positive);
        let is_negative = self.icmp(IntCC::SignedLessThan, bits, 0);
        let number = self.select(is_negative, negative, positive);
        let is_nan = self.icmp(IntCC::UnsignedGreaterThan, magnitude, format.infinity());
        let nan = reaches(self, format.infinity() | format.quiet_bit());
        let index = self.select(is_nan, nan, number);
        let is_member = self.bit(classes, index);
        self.convert(I8, Opcode::Ireduce, &[is_member])
    }
}
