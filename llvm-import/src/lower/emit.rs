//! Small sequences of CLIF instructions that many operations share.

use super::body::Body;
use crate::ast::Signedness;
use crate::types::Scalar;
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{Facts, Intrinsic};
use smallvec::SmallVec;
use std::cmp::Ordering;

/// An operation whose operands and result have one type.
#[derive(Clone, Copy)]
pub enum Operator {
    Native(Opcode),
    Call(Intrinsic),
}

/// An integer that holds `width` bits of a longer string of them, from bit `start` on.
#[derive(Clone, Copy)]
pub struct BitField {
    pub value: Value,
    pub start: u32,
    pub width: u32,
}

impl Body<'_> {
    /// An integer constant, from the low bits of `bits`.
    pub fn int(&mut self, ty: ir::Type, bits: u128) -> Value {
        match u64::try_from(bits & (u128::MAX >> (128 - ty.bits()))) {
            Ok(bits) => self.constant(ty, bits),
            Err(_) => {
                let [low, high] =
                    [bits, bits >> 64].map(|half| self.constant(types::I64, half as u64));
                self.builder.ins().iconcat(low, high)
            }
        }
    }

    /// The constant operand of an intrinsic.
    pub fn code(&mut self, code: u32) -> Value {
        self.constant(types::I32, code.into())
    }

    /// As [`Self::call_with_codes`], with one result.
    pub fn value_with_codes(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        codes: &[u32],
        ty: ir::Type,
    ) -> Value {
        let inst = self.call_with_codes(intrinsic, args, codes, &[ty]);
        self.builder.function.body.dfg.first_result(inst)
    }

    /// Calls an intrinsic whose last operands are constants.
    pub fn call_with_codes(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        codes: &[u32],
        results: &[ir::Type],
    ) -> ir::Inst {
        let mut args = SmallVec::<[Value; 8]>::from_slice(args);
        args.extend(codes.iter().map(|&code| self.code(code)));
        self.builder.call(intrinsic, &args, results)
    }

    /// Gives `facts` to the instruction that has just made `value`.
    #[inline]
    pub fn promise(&mut self, value: Value, facts: Facts) -> Value {
        let function = &mut *self.builder.function;
        function.facts[function.body.dfg.value_def(value).unwrap_inst()] = facts;
        value
    }

    #[inline]
    pub fn operate(&mut self, operator: Operator, args: &[Value], facts: Facts) -> Value {
        let ty = self.builder.type_of(args[0]);
        self.builder.facts = facts;
        let inst = match (operator, args) {
            (Operator::Call(intrinsic), _) => self.builder.call(intrinsic, args, &[ty]),
            (Operator::Native(opcode), &[a]) => self.builder.ins().Unary(opcode, ty, a).0,
            (Operator::Native(opcode), &[a, b]) => self.builder.ins().Binary(opcode, ty, a, b).0,
            (Operator::Native(opcode), _) => {
                self.builder.ins().Ternary(opcode, ty, args[0], args[1], args[2]).0
            }
        };
        self.builder.facts = Facts::default();
        self.builder.function.body.dfg.first_result(inst)
    }

    pub fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.operate(Operator::Native(opcode), &[a, b], Facts::default())
    }

    /// `opcode` with a constant on the right.
    pub fn with_constant(&mut self, opcode: Opcode, value: Value, constant: u128) -> Value {
        let constant = self.int(self.builder.type_of(value), constant);
        self.binary(opcode, value, constant)
    }

    pub fn shift(&mut self, opcode: Opcode, value: Value, amount: u32) -> Value {
        if amount == 0 { value } else { self.with_constant(opcode, value, amount.into()) }
    }

    /// Clears the padding of `value`.
    pub fn normalize(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar.padding() == 0 {
            value
        } else {
            self.with_constant(Opcode::Band, value, scalar.mask())
        }
    }

    /// Fills the padding of `value` with its sign, if it is signed.
    pub fn fill_padding(&mut self, value: Value, scalar: Scalar, signedness: Signedness) -> Value {
        match signedness {
            Signedness::Unsigned => value,
            Signedness::Signed if scalar == Scalar::BOOL => self.builder.ins().ineg(value),
            Signedness::Signed => {
                let at_top = self.shift(Opcode::Ishl, value, scalar.padding());
                self.shift(Opcode::Sshr, at_top, scalar.padding())
            }
        }
    }

    /// Truncates or extends an integer to `ty`.
    pub fn resize(&mut self, value: Value, ty: ir::Type, signedness: Signedness) -> Value {
        match (self.builder.type_of(value).bits().cmp(&ty.bits()), signedness) {
            (Ordering::Equal, _) => value,
            (Ordering::Greater, _) => self.builder.ins().ireduce(ty, value),
            (Ordering::Less, Signedness::Signed) => self.builder.ins().sextend(ty, value),
            (Ordering::Less, Signedness::Unsigned) => self.builder.ins().uextend(ty, value),
        }
    }

    /// The `scalar` at bit `start` of the string that `fields` make up, in order and with no gap.
    pub fn gather_bits(&mut self, fields: &[BitField], start: u32, scalar: Scalar) -> Value {
        let ty = scalar.clif().as_int();
        let first = fields.partition_point(|field| field.start + field.width <= start);
        let mut gathered = None;
        for field in fields[first..].iter().take_while(|field| field.start < start + scalar.bits())
        {
            let wanted = self.shift(Opcode::Ushr, field.value, start.saturating_sub(field.start));
            let wanted = self.resize(wanted, ty, Signedness::Unsigned);
            let placed = self.shift(Opcode::Ishl, wanted, field.start.saturating_sub(start));
            gathered = Some(gathered.map_or(placed, |low| self.binary(Opcode::Bor, low, placed)));
        }
        let bits = gathered.unwrap_or_else(|| self.constant(ty, 0));
        let bits = self.normalize(bits, scalar);
        self.builder.bitcast(scalar.clif(), bits)
    }

    /// `lanes` of type `scalar` as one string of bits.
    pub fn bit_fields(&mut self, lanes: &[Value], scalar: Scalar) -> Vec<BitField> {
        let width = scalar.bits();
        let field = |(lane, &value)| BitField {
            value: self.builder.bitcast(scalar.clif().as_int(), value),
            start: lane * width,
            width,
        };
        (0u32..).zip(lanes).map(field).collect()
    }
}
