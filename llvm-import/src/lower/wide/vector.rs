//! Choosing among wide elements, each of which is several scalars.

use super::super::body::{Body, same_types};
use super::super::value::Values;
use crate::ast::{Operand, Span};
use crate::types::Scalar;
use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use halfwave_gpu_ir::Result;

impl Body<'_> {
    /// `select` with a condition for each element.
    pub fn select_wide(&mut self, condition: Operand, choices: &[Operand]) -> Result<Span> {
        same_types(choices[0].ty.with_lane(Scalar::BOOL), &[condition])?;
        let conditions = self.lanes(condition)?;
        let (first, second) = (self.lanes(choices[0])?, self.lanes(choices[1])?);
        let width = first.len() / conditions.len();
        let mut chosen = Values::new();
        for ((a, b), condition) in first.chunks(width).zip(second.chunks(width)).zip(conditions) {
            chosen.extend(self.select_words(condition, a, b));
        }
        Ok(self.record(&chosen))
    }

    /// The element at a variable `index`.
    pub fn extract_wide(&mut self, vector: Operand, index: Value) -> Result<Span> {
        let scalars = self.lanes(vector)?;
        let width = scalars.len() / vector.ty.elements().1 as usize;
        let column = |at: usize| scalars[at..].iter().copied().step_by(width).collect();
        let chosen: Values = (0..width).map(|at| self.choose(column(at), index, 0)).collect();
        Ok(self.record(&chosen))
    }

    /// `vector` with `element` at a variable `index`.
    pub fn insert_wide(&mut self, vector: Operand, element: Operand, index: Value) -> Result<Span> {
        let (scalars, new) = (self.lanes(vector)?, self.lanes(element)?);
        let mut chosen = Values::new();
        for (lane, old) in (0..).zip(scalars.chunks(new.len())) {
            let is_chosen = self.compare_with(IntCC::Equal, index, lane);
            chosen.extend(self.select_words(is_chosen, &new, old));
        }
        Ok(self.record(&chosen))
    }
}
