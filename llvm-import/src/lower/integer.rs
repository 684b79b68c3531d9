//! Integer arithmetic and comparison. An integer of an odd width has zeros above its bits.

use super::body::{Body, element_of};
use super::emit::Operator::{self, Call, Native};
use super::value::{Grain, Values};
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::ast::{IntegerOp, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use halfwave_gpu_ir::{Facts, Intrinsic, Result};

/// The arithmetic of an `llvm.*.with.overflow` intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    Add,
    Sub,
    Mul,
}

#[inline]
fn operator(op: IntegerOp) -> Operator {
    match op {
        IntegerOp::Add => Native(Opcode::Iadd),
        IntegerOp::Sub => Native(Opcode::Isub),
        IntegerOp::Mul => Native(Opcode::Imul),
        IntegerOp::Udiv => Call(Intrinsic::Udiv),
        IntegerOp::Sdiv => Call(Intrinsic::Sdiv),
        IntegerOp::Urem => Call(Intrinsic::Urem),
        IntegerOp::Srem => Call(Intrinsic::Srem),
        IntegerOp::Shl => Native(Opcode::Ishl),
        IntegerOp::Lshr => Native(Opcode::Ushr),
        IntegerOp::Ashr => Native(Opcode::Sshr),
        IntegerOp::And => Native(Opcode::Band),
        IntegerOp::Or => Native(Opcode::Bor),
        IntegerOp::Xor => Native(Opcode::Bxor),
        IntegerOp::Umin => Native(Opcode::Umin),
        IntegerOp::Umax => Native(Opcode::Umax),
        IntegerOp::Smin => Native(Opcode::Smin),
        IntegerOp::Smax => Native(Opcode::Smax),
        IntegerOp::UaddSat => Call(Intrinsic::UaddSat),
        IntegerOp::SaddSat => Call(Intrinsic::SaddSat),
        IntegerOp::UsubSat => Call(Intrinsic::UsubSat),
        IntegerOp::SsubSat => Call(Intrinsic::SsubSat),
        IntegerOp::Abs => Native(Opcode::Iabs),
        IntegerOp::CountOnes => Native(Opcode::Popcnt),
        IntegerOp::LeadingZeros => Native(Opcode::Clz),
        IntegerOp::TrailingZeros => Native(Opcode::Ctz),
        IntegerOp::ReverseBits => Native(Opcode::Bitrev),
        IntegerOp::ReverseBytes => Native(Opcode::Bswap),
        IntegerOp::FunnelLeft => Call(Intrinsic::FunnelLeft),
        IntegerOp::FunnelRight => Call(Intrinsic::FunnelRight),
    }
}

/// The form of `operator` for whole vectors, if CLIF has one.
fn vector_operator(operator: Operator) -> Option<Operator> {
    match operator {
        Native(Opcode::Ishl) => Some(Call(Intrinsic::Shl)),
        Native(Opcode::Ushr) => Some(Call(Intrinsic::Ushr)),
        Native(Opcode::Sshr) => Some(Call(Intrinsic::Sshr)),
        Native(Opcode::Clz | Opcode::Ctz | Opcode::Bitrev | Opcode::Bswap) => None,
        _ => Some(operator),
    }
}

pub fn signedness_of(condition: IntCC) -> Signedness {
    if condition.unsigned() == condition { Unsigned } else { Signed }
}

impl Body<'_> {
    #[inline]
    pub fn integer(&mut self, op: IntegerOp, operands: &[Operand], facts: Facts) -> Result<Span> {
        if operands[0].ty.is_wide() {
            return self.wide_integer(op, operands);
        }
        let scalar = element_of(operands, Scalar::is_int)?;
        let on_vectors =
            vector_operator(operator(op)).filter(|_| matches!(operands[0].ty, Type::Vector(..)));
        let grain = if on_vectors.is_some() { Grain::Pieces } else { Grain::Lanes };
        self.map(operands, grain, |body, args| match on_vectors {
            Some(operator) if body.builder.type_of(args[0]).is_vector() => {
                body.operate(operator, args, facts)
            }
            _ => body.integer_lane(op, scalar, args, facts),
        })
    }

    #[inline]
    pub fn integer_lane(
        &mut self,
        op: IntegerOp,
        scalar: Scalar,
        args: &[Value],
        facts: Facts,
    ) -> Value {
        match scalar.padding() {
            0 => self.operate(operator(op), args, facts),
            _ => self.padded(op, scalar, args),
        }
    }

    fn padded(&mut self, op: IntegerOp, scalar: Scalar, args: &[Value]) -> Value {
        use IntegerOp::*;
        let plainly =
            |body: &mut Self, args: &[Value]| body.operate(operator(op), args, Facts::default());
        let padding = scalar.padding();
        match op {
            Add | Sub if scalar == Scalar::BOOL => self.padded(Xor, scalar, args),
            Mul if scalar == Scalar::BOOL => self.padded(And, scalar, args),
            Udiv | Urem | Lshr | And | Or | Xor | Umin | Umax | UsubSat | CountOnes => {
                plainly(self, args)
            }
            Add | Sub | Mul | Shl => {
                let result = plainly(self, args);
                self.normalize(result, scalar)
            }
            Sdiv | Srem | Ashr | Smin | Smax | Abs => {
                let args: Values =
                    args.iter().map(|&arg| self.fill_padding(arg, scalar, Signed)).collect();
                let result = plainly(self, &args);
                self.normalize(result, scalar)
            }
            UaddSat | SaddSat | SsubSat => {
                let args: Values =
                    args.iter().map(|&arg| self.shift(Opcode::Ishl, arg, padding)).collect();
                let result = plainly(self, &args);
                self.shift(Opcode::Ushr, result, padding)
            }
            ReverseBits | ReverseBytes => {
                let result = plainly(self, args);
                self.shift(Opcode::Ushr, result, padding)
            }
            LeadingZeros => {
                let count = plainly(self, args);
                self.with_constant(Opcode::Isub, count, padding.into())
            }
            TrailingZeros => {
                let bounded = self.with_constant(Opcode::Bor, args[0], 1 << scalar.bits());
                plainly(self, &[bounded])
            }
            FunnelLeft | FunnelRight => {
                // With the low operand moved up against the high one, the full-width shift works.
                let width = self.int(scalar.clif(), scalar.bits().into());
                let amount =
                    self.operate(Call(Intrinsic::Urem), &[args[2], width], Facts::default());
                let skipped = if op == FunnelRight { padding } else { 0 };
                let amount = self.with_constant(Opcode::Iadd, amount, skipped.into());
                let low = self.shift(Opcode::Ishl, args[1], padding);
                let result = plainly(self, &[args[0], low, amount]);
                self.normalize(result, scalar)
            }
        }
    }

    pub fn compare_integers(&mut self, condition: IntCC, operands: &[Operand]) -> Result<Span> {
        if operands[0].ty.is_wide() {
            return self.compare_wide(condition, operands);
        }
        let scalar = element_of(operands, |scalar| !scalar.is_float())?;
        self.map(operands, Grain::Lanes, |body, args| body.compare_lanes(condition, scalar, args))
    }

    fn compare_lanes(&mut self, condition: IntCC, scalar: Scalar, args: &[Value]) -> Value {
        let signedness = signedness_of(condition);
        let [a, b] = [args[0], args[1]].map(|arg| self.fill_padding(arg, scalar, signedness));
        self.builder.ins().icmp(condition, a, b)
    }

    pub fn compare_with(&mut self, condition: IntCC, value: Value, constant: u128) -> Value {
        let constant = self.int(self.builder.type_of(value), constant);
        self.builder.ins().icmp(condition, value, constant)
    }

    /// `llvm.scmp` and `llvm.ucmp`: -1, 0 or 1.
    pub fn order(
        &mut self,
        signedness: Signedness,
        operands: &[Operand],
        result: Scalar,
    ) -> Result<Span> {
        let less =
            if signedness == Signed { IntCC::SignedLessThan } else { IntCC::UnsignedLessThan };
        if operands[0].ty.is_wide() {
            return self.wide_order(less, operands, result);
        }
        let scalar = element_of(operands, Scalar::is_int)?;
        self.map(operands, Grain::Lanes, |body, args| {
            let is_less = body.compare_lanes(less, scalar, args);
            let differs = body.compare_lanes(IntCC::NotEqual, scalar, args);
            body.three_way(is_less, differs, result)
        })
    }

    pub fn three_way(&mut self, is_less: Value, differs: Value, result: Scalar) -> Value {
        let otherwise = self.resize(differs, result.clif(), Unsigned);
        let minus_one = self.int(result.clif(), result.mask());
        self.builder.ins().select(is_less, minus_one, otherwise)
    }

    /// `llvm.sshl.sat` and `llvm.ushl.sat`.
    pub fn shift_saturating(
        &mut self,
        signedness: Signedness,
        operands: &[Operand],
    ) -> Result<Span> {
        if operands[0].ty.is_wide() {
            return self.wide_shift_saturating(signedness, operands);
        }
        let scalar = element_of(operands, Scalar::is_int)?;
        let back = if signedness == Signed { IntegerOp::Ashr } else { IntegerOp::Lshr };
        self.map(operands, Grain::Lanes, |body, args| {
            let shifted = body.integer_lane(IntegerOp::Shl, scalar, args, Facts::default());
            let restored = body.integer_lane(back, scalar, &[shifted, args[1]], Facts::default());
            let fits = body.builder.ins().icmp(IntCC::Equal, restored, args[0]);
            let bound = if signedness == Signed {
                let sign = body.shift(Opcode::Ushr, args[0], scalar.bits() - 1);
                body.with_constant(Opcode::Iadd, sign, scalar.mask() >> 1)
            } else {
                body.int(scalar.clif(), scalar.mask())
            };
            body.builder.ins().select(fits, shifted, bound)
        })
    }

    /// The results of an operation, and then whether each overflowed.
    pub fn with_overflow(
        &mut self,
        op: Checked,
        signedness: Signedness,
        operands: &[Operand],
    ) -> Result<Span> {
        if operands[0].ty.is_wide() {
            return self.wide_with_overflow(op, signedness, operands);
        }
        let scalar = element_of(operands, Scalar::is_int)?;
        let (mut results, mut overflows) = (Values::new(), Values::new());
        for &[a, b] in self.rows(operands, Grain::Lanes)?.as_chunks().0 {
            // At the top of its CLIF type, an odd integer overflows when the whole does.
            let a = self.shift(Opcode::Ishl, a, scalar.padding());
            let b = match op {
                Checked::Mul => self.fill_padding(b, scalar, signedness),
                _ => self.shift(Opcode::Ishl, b, scalar.padding()),
            };
            let (result, overflow) = self.checked(op, signedness, a, b);
            results.push(self.shift(Opcode::Ushr, result, scalar.padding()));
            overflows.push(overflow);
        }
        results.extend(overflows);
        Ok(self.record(&results))
    }

    fn checked(
        &mut self,
        op: Checked,
        signedness: Signedness,
        a: Value,
        b: Value,
    ) -> (Value, Value) {
        let bits = self.builder.type_of(a).bits();
        let ins = self.builder.ins();
        match (op, signedness) {
            (Checked::Add, Unsigned) => ins.uadd_overflow(a, b),
            (Checked::Add, Signed) => ins.sadd_overflow(a, b),
            (Checked::Sub, Unsigned) => ins.usub_overflow(a, b),
            (Checked::Sub, Signed) => ins.ssub_overflow(a, b),
            (Checked::Mul, Unsigned) if bits < 128 => ins.umul_overflow(a, b),
            (Checked::Mul, Signed) if bits < 128 => ins.smul_overflow(a, b),
            (Checked::Mul, _) => {
                let low = ins.imul(a, b);
                let (high, fitting) = match signedness {
                    Unsigned => {
                        (self.builder.ins().umulhi(a, b), self.int(self.builder.type_of(a), 0))
                    }
                    Signed => {
                        (self.builder.ins().smulhi(a, b), self.shift(Opcode::Sshr, low, bits - 1))
                    }
                };
                (low, self.builder.ins().icmp(IntCC::NotEqual, high, fitting))
            }
        }
    }
}
