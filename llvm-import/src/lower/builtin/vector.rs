//! The `llvm.vector.*` intrinsics.

use super::super::body::{Body, element_of};
use super::super::float::FloatOperator;
use super::super::value::Values;
use super::Call;
use crate::ast::{FloatOp, IntegerOp, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use halfwave_gpu_ir::{Facts, Flags, Result};

/// What an `llvm.vector.*` intrinsic does.
#[derive(Clone, Copy)]
pub enum VectorOp {
    ReduceIntegers(IntegerOp),
    ReduceFloats(FloatOperator),
    /// Combines a start value with each element, in order unless it may be reassociated.
    Accumulate(FloatOp),
    Extract,
    Insert,
    Reverse,
    /// The index of the first element that is not zero, or else the length.
    FirstNonzero,
}

impl Body<'_> {
    pub(super) fn vector_builtin(&mut self, op: VectorOp, call: Call) -> Result<Span> {
        match op {
            VectorOp::ReduceIntegers(op) => {
                let [vector] = call.exactly()?;
                let (scalar, lanes) = self.reduced_lanes(call, vector, Scalar::is_int)?;
                let result = self.reduce(lanes, |body, pair| {
                    body.integer_lane(op, scalar, pair, Facts::default())
                });
                Ok(self.record(&[result]))
            }
            VectorOp::ReduceFloats(op) => {
                let [vector] = call.exactly()?;
                self.reduce_floats(op, call, None, vector)
            }
            VectorOp::Accumulate(op) => {
                let [start, vector] = call.exactly()?;
                self.reduce_floats(op.into(), call, Some(start), vector)
            }
            VectorOp::Extract => {
                let [whole, at] = call.exactly()?;
                let (at, count) = self.subvector(call, whole.ty, call.ty, at)?;
                Ok(self.parts(whole)?.slice(at, count))
            }
            VectorOp::Insert => {
                let [whole, part, at] = call.exactly()?;
                call.check(whole.ty == call.ty)?;
                let at = self.subvector(call, whole.ty, part.ty, at)?.0;
                let (whole, part) = (self.parts(whole)?, self.parts(part)?);
                Ok(self.spliced(whole, at, part))
            }
            VectorOp::Reverse => {
                call.check(matches!(call.ty, Type::Vector(..)))?;
                let parts = self.parts(call.like_result(1)?[0])?;
                let reversed = self.joined(&[parts]);
                self.scratch.parts[reversed.range()].reverse();
                Ok(reversed)
            }
            VectorOp::FirstNonzero => {
                let [vector, _] = call.exactly()?;
                element_of(&[vector], Scalar::is_int)?;
                let Type::Scalar(to @ Scalar::Int(_)) = call.ty else {
                    return Err(call.mismatch());
                };
                let lanes = self.lanes(vector)?;
                let mut first = self.int(to.clif(), lanes.len() as u128 & to.mask());
                for (index, lane) in lanes.into_iter().enumerate().rev() {
                    let is_set = self.compare_with(IntCC::NotEqual, lane, 0);
                    let index = self.int(to.clif(), index as u128 & to.mask());
                    first = self.builder.ins().select(is_set, index, first);
                }
                Ok(self.record(&[first]))
            }
        }
    }

    fn reduced_lanes(
        &mut self,
        call: Call,
        vector: Operand,
        accepts: fn(Scalar) -> bool,
    ) -> Result<(Scalar, Values)> {
        let scalar = element_of(&[vector], accepts)?;
        call.check(call.ty == Type::Scalar(scalar))?;
        Ok((scalar, self.lanes(vector)?))
    }

    fn reduce_floats(
        &mut self,
        op: FloatOperator,
        call: Call,
        start: Option<Operand>,
        vector: Operand,
    ) -> Result<Span> {
        let (scalar, mut lanes) = self.reduced_lanes(call, vector, Scalar::is_float)?;
        let facts = self.float_facts(call.facts);
        let combine = |body: &mut Self, pair: &[_]| body.operate(op.on(scalar), pair, facts);
        if start.is_none() || facts.has(Flags::REASSOC) {
            lanes = Values::from_slice(&[self.reduce(lanes, combine)]);
        }
        let result = match start {
            None => lanes[0],
            Some(start) => {
                let start = self.scalar_of(start, scalar)?;
                lanes.into_iter().fold(start, |sum, lane| combine(self, &[sum, lane]))
            }
        };
        Ok(self.record(&[result]))
    }

    /// Where a vector of type `part` starts within one of type `whole`, and its length.
    fn subvector(&self, call: Call, whole: Type, part: Type, at: Operand) -> Result<(u32, u32)> {
        let at = self.immediate(at)?;
        match (whole, part) {
            (Type::Vector(a, all), Type::Vector(b, count))
                if a == b && at.saturating_add(count.into()) <= all.into() =>
            {
                Ok((at, count.into()))
            }
            _ => Err(call.mismatch()),
        }
    }

    /// Combines `values` pairwise, so that the chain of dependences is short.
    fn reduce(
        &mut self,
        mut values: Values,
        combine: impl Fn(&mut Self, &[Value]) -> Value,
    ) -> Value {
        while values.len() > 1 {
            let halve =
                |pair: &[Value]| if pair.len() == 2 { combine(self, pair) } else { pair[0] };
            values = values.chunks(2).map(halve).collect();
        }
        values[0]
    }
}
