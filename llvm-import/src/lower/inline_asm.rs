//! Calls of inline assembly, and the intrinsics that stand for a line of it.

use super::body::Body;
use super::value::Values;
use crate::ast::{self, Instruction, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, Value};
use halfwave_gpu_ir::{Assembly, Constraint, Error, Intrinsic, Result};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Numbers each distinct statement, across all the units.
pub struct Statements {
    first: usize,
    numbers: RefCell<FxHashMap<Assembly, u32>>,
}

impl Statements {
    /// For a module that has `existing` already.
    pub fn after(existing: &[Assembly]) -> Self {
        Self { first: existing.len(), numbers: RefCell::default() }
    }

    fn number(&self, assembly: Assembly) -> u32 {
        let mut numbers = self.numbers.borrow_mut();
        let next = (self.first + numbers.len()) as u32;
        *numbers.entry(assembly).or_insert(next)
    }

    /// The statements that have been lowered, in the order of their numbers.
    pub fn take(&self) -> impl Iterator<Item = Assembly> {
        let mut all: Vec<_> = self.numbers.take().into_iter().collect();
        all.sort_by_key(|&(_, number)| number);
        all.into_iter().map(|(assembly, _)| assembly)
    }
}

impl Body<'_> {
    /// Lowers `call`, whose first operand is `assembly` and whose others are the arguments.
    pub fn inline_asm(&mut self, assembly: &ast::Assembly, call: &Instruction) -> Result<Span> {
        let ast::Assembly { template, constraints, has_side_effects } = assembly;
        let assembly = Assembly { template: template.clone(), constraints: constraints.clone() };
        self.assemble(assembly, *has_side_effects, &self.operands(call)[1..], call.ty)
    }

    /// Runs `assembly` on `args`, for a result of type `ty`.
    pub fn assemble(
        &mut self,
        assembly: Assembly,
        has_side_effects: bool,
        args: &[Operand],
        ty: Type,
    ) -> Result<Span> {
        let constraints = assembly.parse_constraints()?;
        let pieces = self.context.layouts.pieces(ty)?;
        let mut values = Values::new();
        for &arg in args {
            values.extend(self.pieces(arg)?);
        }
        if (pieces.len(), values.len()) != (constraints.results.len(), constraints.arguments.len())
        {
            return Err(Error::unsupported(
                "the operands of the assembly do not match its constraints",
            )
            .with_help("each needs a scalar, or a vector whose length is a power of two"));
        }
        let is_bool = (pieces.iter().map(|piece| piece.scalar == Scalar::BOOL))
            .chain(args.iter().map(|arg| arg.ty == Type::BOOL));
        let mut all = constraints.results.iter().chain(&constraints.arguments).zip(is_bool);
        if all.any(|(&constraint, is_bool)| is_bool && constraint != Constraint::Immediate) {
            return Err(Error::unsupported(
                "an `i1` in a register of inline assembly is not supported",
            )
            .with_help("pass a lane mask as an integer, from a ballot"));
        }

        let is_volatile = has_side_effects || constraints.clobbers_memory;
        let is_scalar: Vec<_> = constraints.results.iter().map(|it| it.is_scalar()).collect();
        let intrinsic = if is_volatile { Intrinsic::AsmVolatile } else { Intrinsic::Asm };
        values.insert(0, self.code(self.context.assembly.number(assembly)));
        let types: Vec<ir::Type> = pieces.iter().map(|piece| piece.clif()).collect();
        let inst = self.builder.call(intrinsic, &values, &types);
        let results: Vec<Value> = self.builder.function.body.dfg.inst_results(inst).into();
        let results = results.into_iter().zip(is_scalar).zip(pieces.iter());
        let results = results.map(|((mut value, is_scalar), piece)| {
            // It is in an SGPR already, and this lets the backend know that it is uniform.
            if is_scalar {
                value = self.builder.apply(Intrinsic::ReadFirstLane, &[value], piece.clif());
            }
            self.normalize(value, piece.scalar)
        });
        let results: Values = results.collect();
        Ok(self.record(&results))
    }
}
