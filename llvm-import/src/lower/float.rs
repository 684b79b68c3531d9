//! Floating-point arithmetic and comparison. Each operation has an IEEE form and a bf16 one.

use super::body::{Body, element_of, same_types};
use super::cast::{Conversion, same_shape};
use super::emit::Operator::{self, Call, Native};
use super::require;
use super::value::{Grain, Part, Values};
use crate::ast::{FloatOp, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{Error, Facts, Intrinsic, Result, class, relation};

/// An elementwise operation whose operands and result are floats of one type.
#[derive(Clone, Copy)]
pub struct FloatOperator {
    pub ieee: Operator,
    pub bf16: Intrinsic,
}

impl FloatOperator {
    pub const MINNUM: Self = Self::call(Intrinsic::Minnum, Intrinsic::Bf16Minnum);
    pub const MAXNUM: Self = Self::call(Intrinsic::Maxnum, Intrinsic::Bf16Maxnum);
    pub const MINIMUM: Self = Self::native(Opcode::Fmin, Intrinsic::Bf16Minimum);
    pub const MAXIMUM: Self = Self::native(Opcode::Fmax, Intrinsic::Bf16Maximum);

    pub const fn native(opcode: Opcode, bf16: Intrinsic) -> Self {
        Self { ieee: Native(opcode), bf16 }
    }

    pub const fn call(intrinsic: Intrinsic, bf16: Intrinsic) -> Self {
        Self { ieee: Call(intrinsic), bf16 }
    }

    pub fn operand_count(self) -> usize {
        self.bf16.info().params.len()
    }

    pub fn on(self, scalar: Scalar) -> Operator {
        if scalar == Scalar::Bfloat { Call(self.bf16) } else { self.ieee }
    }
}

impl From<FloatOp> for FloatOperator {
    fn from(op: FloatOp) -> Self {
        match op {
            FloatOp::Add => Self::native(Opcode::Fadd, Intrinsic::Bf16Add),
            FloatOp::Sub => Self::native(Opcode::Fsub, Intrinsic::Bf16Sub),
            FloatOp::Mul => Self::native(Opcode::Fmul, Intrinsic::Bf16Mul),
            FloatOp::Div => Self::native(Opcode::Fdiv, Intrinsic::Bf16Div),
            FloatOp::Rem => Self::call(Intrinsic::Frem, Intrinsic::Bf16Rem),
            FloatOp::Neg => Self::native(Opcode::Fneg, Intrinsic::Bf16Neg),
        }
    }
}

/// `bf16` for that type, and else `ieee`.
pub fn either(scalar: Scalar, ieee: Intrinsic, bf16: Intrinsic) -> Intrinsic {
    if scalar == Scalar::Bfloat { bf16 } else { ieee }
}

impl Body<'_> {
    pub fn float(&mut self, op: FloatOperator, operands: &[Operand], facts: Facts) -> Result<Span> {
        let operator = op.on(element_of(operands, Scalar::is_float)?);
        let facts = self.float_facts(facts);
        self.map(operands, Grain::Pieces, |body, args| body.operate(operator, args, facts))
    }

    pub fn compare_floats(
        &mut self,
        relations: u32,
        operands: &[Operand],
        facts: Facts,
    ) -> Result<Span> {
        let scalar = element_of(operands, Scalar::is_float)?;
        let facts = self.float_facts(facts);
        let Some(condition) = relation::condition(relations) else {
            let count = self.parts(operands[0])?.range().len();
            return Ok(self.record_parts(std::iter::repeat_n(
                Part::Constant((relations != 0).into()),
                count,
            )));
        };
        self.map(operands, Grain::Lanes, |body, args| {
            let holds = if scalar == Scalar::Bfloat {
                let relations = body.code(relations);
                body.builder.apply(
                    Intrinsic::Bf16Compare,
                    &[args[0], args[1], relations],
                    types::I8,
                )
            } else {
                body.builder.ins().fcmp(condition, args[0], args[1])
            };
            body.promise(holds, facts)
        })
    }

    /// `llvm.is.fpclass`, whose mask has the bits of the hardware's class test.
    pub fn classify(&mut self, value: Operand, classes: Operand) -> Result<Span> {
        let scalar = element_of(&[value], Scalar::is_float)?;
        let intrinsic = either(scalar, Intrinsic::Class, Intrinsic::Bf16Class);
        let classes = self.immediate(classes)? & class::ANY;
        self.map(&[value], Grain::Lanes, |body, args| {
            let classes = body.code(classes);
            body.builder.apply(intrinsic, &[args[0], classes], types::I8)
        })
    }

    pub fn ldexp(&mut self, operands: &[Operand], facts: Facts) -> Result<Span> {
        let scalar = element_of(&operands[..1], Scalar::is_float)?;
        let exponent = element_of(&operands[1..], Scalar::is_int)?;
        if exponent.bits() > 32 {
            return Err(Error::unsupported(format!(
                "an exponent of type {exponent} is not supported"
            )));
        }
        same_types(operands[0].ty.with_lane(exponent), &operands[1..])?;
        let operator = Call(either(scalar, Intrinsic::Ldexp, Intrinsic::Bf16Ldexp));
        let facts = self.float_facts(facts);
        self.map(operands, Grain::Lanes, |body, args| {
            let power = body.convert_integer(args[1], Conversion::signed(exponent, Scalar::WORD));
            body.operate(operator, &[args[0], power], facts)
        })
    }

    /// The fractions, and then the exponents.
    pub fn frexp(&mut self, value: Operand, exponent: Scalar) -> Result<Span> {
        let scalar = element_of(&[value], Scalar::is_float)?;
        let intrinsic = either(scalar, Intrinsic::Frexp, Intrinsic::Bf16Frexp);
        let (mut fractions, mut exponents) = (Values::new(), Values::new());
        for lane in self.lanes(value)? {
            let call = self.builder.call(intrinsic, &[lane], &[scalar.clif(), types::I32]);
            let results = self.builder.function.body.dfg.inst_results(call);
            let power: Value = results[1];
            fractions.push(results[0]);
            exponents.push(self.convert_integer(power, Conversion::signed(Scalar::WORD, exponent)));
        }
        fractions.extend(exponents);
        Ok(self.record(&fractions))
    }

    /// The fractional parts, and then the whole ones. Both have the sign of the value.
    pub fn modf(&mut self, value: Operand) -> Result<Span> {
        let scalar = element_of(&[value], Scalar::is_float)?;
        let apply = |body: &mut Self, opcode, bf16, args: &[Value]| {
            body.operate(FloatOperator::native(opcode, bf16).on(scalar), args, Facts::default())
        };
        let (mut fractions, mut wholes) = (Values::new(), Values::new());
        for lane in self.lanes(value)? {
            let whole = apply(self, Opcode::Trunc, Intrinsic::Bf16Trunc, &[lane]);
            let rest = apply(self, Opcode::Fsub, Intrinsic::Bf16Sub, &[lane, whole]);
            let (infinity, zero) = (self.code(class::INFINITY), self.constant(scalar.clif(), 0));
            let classify = either(scalar, Intrinsic::Class, Intrinsic::Bf16Class);
            let is_infinite = self.builder.apply(classify, &[lane, infinity], types::I8);
            let rest = self.builder.ins().select(is_infinite, zero, rest);
            fractions.push(apply(self, Opcode::Fcopysign, Intrinsic::Bf16Copysign, &[rest, lane]));
            wholes.push(whole);
        }
        fractions.extend(wholes);
        Ok(self.record(&fractions))
    }

    /// `llvm.lround` and its kin: `rounding`, then a conversion to the integers of `ty`.
    pub fn round_to_integer(
        &mut self,
        rounding: FloatOperator,
        value: Operand,
        ty: Type,
    ) -> Result<Span> {
        let from = element_of(&[value], Scalar::is_float)?;
        let to = same_shape(value.ty, ty)?.1;
        require(to.is_int(), || format!("expected an integer result, not {ty}"))?;
        self.map(&[value], Grain::Lanes, |body, args| {
            let rounded = body.operate(rounding.on(from), args, Facts::default());
            body.float_to_integer(rounded, Conversion::signed(from, to))
        })
    }
}
