//! Operations that move scalars without computing: on vectors and aggregates, and `select`.

use super::body::{Body, element_of, same_types};
use super::value::{Grain, Part, Values};
use crate::ast::Signedness::Unsigned;
use crate::ast::{Datum, Operand, Span};
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{Error, Facts, Result};

enum Index {
    Lane(u32),
    OutOfRange,
    /// An `i32`.
    Variable(Value),
}

fn shape(vector: Operand) -> (Scalar, u32) {
    vector.ty.lanes().expect("the parser has checked that it is a vector, and it is not wide")
}

/// The scalars of one of the `count` elements of a vector.
pub fn element_parts(vector: Span, count: u32, lane: u32) -> Span {
    let width = vector.range().len() as u32 / count;
    vector.slice(lane * width, width)
}

impl Body<'_> {
    pub fn select(&mut self, operands: &[Operand], facts: Facts) -> Result<Span> {
        let (condition, choices) = (operands[0], &operands[1..]);
        let ty = choices[0].ty;
        same_types(ty, choices)?;
        let is_float = ty.lanes().is_some_and(|(scalar, _)| scalar.is_float());
        let facts = if is_float { self.float_facts(facts) } else { Facts::default() };
        let choose = |body: &mut Self, condition: Value, choices: &[Value]| {
            let chosen = body.builder.ins().select(condition, choices[0], choices[1]);
            body.promise(chosen, facts)
        };
        if let (Type::Vector(..), Type::WideVector(..)) = (condition.ty, ty) {
            return self.select_wide(condition, choices);
        }
        if matches!((condition.ty, ty), (Type::Vector(..), Type::Vector(..))) {
            same_types(ty.with_lane(Scalar::BOOL), &[condition])?;
            return self
                .map(operands, Grain::Lanes, |body, args| choose(body, args[0], &args[1..]));
        }
        let condition = self.scalar_of(condition, Scalar::BOOL)?;
        self.map(choices, Grain::Pieces, |body, args| choose(body, condition, args))
    }

    fn index(&mut self, index: Operand, count: u32) -> Result<Index> {
        element_of(&[index], Scalar::is_int)?;
        Ok(match self.context.ast.bits(index) {
            Some(lane) if lane < count.into() => Index::Lane(lane as u32),
            Some(_) => Index::OutOfRange,
            None => {
                let value = self.scalar(index)?;
                Index::Variable(self.resize(value, types::I32, Unsigned))
            }
        })
    }

    /// `whole` with `replacement` from scalar `at` on.
    pub fn spliced(&mut self, whole: Span, at: u32, replacement: Span) -> Span {
        let copy = self.joined(&[whole]);
        self.scratch.parts.copy_within(replacement.range(), (copy.start + at) as usize);
        copy
    }

    pub fn extract_element(&mut self, vector: Operand, index: Operand) -> Result<Span> {
        let (element, count) = vector.ty.elements();
        let parts = self.parts(vector)?;
        let part = match (self.index(index, count)?, element) {
            (Index::OutOfRange, ty) => return self.parts(Operand { ty, datum: Datum::Undef }),
            (Index::Variable(index), Type::Scalar(_)) => {
                Part::Value(self.variable_element(vector, index)?)
            }
            (Index::Lane(lane), Type::Scalar(scalar)) => {
                match self.scratch.parts[(parts.start + lane) as usize] {
                    lane @ Part::Lane(..) => Part::Value(self.materialize(lane, scalar.clif())),
                    part => part,
                }
            }
            (Index::Variable(index), _) => return self.extract_wide(vector, index),
            (Index::Lane(lane), _) => return Ok(element_parts(parts, count, lane)),
        };
        Ok(self.record_parts([part]))
    }

    /// Narrow elements share a word, which is chosen first and then shifted.
    fn variable_element(&mut self, vector: Operand, index: Value) -> Result<Value> {
        let (scalar, count) = shape(vector);
        let bits = scalar.bits();
        if scalar.padding() > 0 || bits >= 32 || count * bits % 32 != 0 {
            let lanes = self.lanes(vector)?;
            return Ok(self.choose(lanes, index, 0));
        }
        let mut words = Values::new();
        for piece in self.pieces(vector)? {
            let count = self.builder.type_of(piece).bits() / 32;
            let tuple = self.builder.bitcast(types::I32.by(count).expect("a power of two"), piece);
            let span = self.record(&[tuple]);
            words.extend(
                span.range().map(|at| self.materialize(self.scratch.parts[at], types::I32)),
            );
        }
        let word = self.choose(words, index, (32 / bits).ilog2());
        let amount = self.shift(Opcode::Ishl, index, bits.ilog2());
        let shifted = self.binary(Opcode::Ushr, word, amount);
        let element = self.builder.ins().ireduce(scalar.clif().as_int(), shifted);
        Ok(self.builder.bitcast(scalar.clif(), element))
    }

    /// The one of `choices` that the bits of `index` number, from `bit` up.
    pub fn choose(&mut self, mut choices: Values, index: Value, mut bit: u32) -> Value {
        while choices.len() > 1 {
            let masked = self.with_constant(Opcode::Band, index, 1 << bit);
            let is_odd = self.compare_with(IntCC::NotEqual, masked, 0);
            let halve = |pair: &[Value]| match *pair {
                [even, odd] => self.builder.ins().select(is_odd, odd, even),
                _ => pair[0],
            };
            choices = choices.chunks(2).map(halve).collect();
            bit += 1;
        }
        choices[0]
    }

    pub fn insert_element(
        &mut self,
        vector: Operand,
        element: Operand,
        index: Operand,
    ) -> Result<Span> {
        let (ty, count) = vector.ty.elements();
        same_types(ty, &[element])?;
        let (whole, replacement) = (self.parts(vector)?, self.parts(element)?);
        let index = match self.index(index, count)? {
            Index::Lane(lane) => {
                let at = lane * replacement.range().len() as u32;
                return Ok(self.spliced(whole, at, replacement));
            }
            Index::OutOfRange => return Ok(whole),
            Index::Variable(index) => index,
        };
        let Type::Scalar(scalar) = ty else { return self.insert_wide(vector, element, index) };
        let element = self.scalar(element)?;
        let total_bits = scalar.bits() * count;
        if scalar.padding() == 0 && scalar.bits() < 32 && matches!(total_bits, 32 | 64) {
            let packed = self.pieces(vector)?[0];
            let inserted = self.insert_by_mask(packed, element, index);
            return Ok(self.record(&[inserted]));
        }
        let lanes = self.lanes(vector)?;
        let replace = |(lane, old)| {
            let is_chosen = self.compare_with(IntCC::Equal, index, lane);
            self.builder.ins().select(is_chosen, element, old)
        };
        let lanes: Values = (0..).zip(lanes).map(replace).collect();
        Ok(self.record(&lanes))
    }

    fn insert_by_mask(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let ty = self.builder.type_of(vector);
        let whole = ir::Type::int(ty.bits() as u16).expect("a word or two");
        let amount = self.shift(Opcode::Ishl, index, ty.log2_lane_bits());
        let lane_mask = self.constant(whole, (1 << ty.lane_bits()) - 1);
        let mask = self.binary(Opcode::Ishl, lane_mask, amount);
        let copies = self.builder.ins().splat(ty, element);
        let [new, old] = [copies, vector].map(|value| self.builder.bitcast(whole, value));
        let merged = self.builder.ins().bitselect(mask, new, old);
        self.builder.bitcast(ty, merged)
    }

    pub fn shuffle(&mut self, first: Operand, second: Operand, mask: Operand) -> Result<Span> {
        same_types(first.ty, &[second])?;
        let (element, count) = first.ty.elements();
        let invalid =
            || Error::invalid("a shuffle's mask must be constant indices of its operands");
        if matches!(mask.datum, Datum::Local(_)) || mask.ty.elements().0 != Type::WORD {
            return Err(invalid());
        }
        let unknown = self.parts(Operand { ty: element, datum: Datum::Undef })?;
        limits::VALUE_SCALARS
            .check(unknown.range().len() as u64 * u64::from(mask.ty.elements().1))?;
        let (sides, mask) = ([self.parts(first)?, self.parts(second)?], self.parts(mask)?);
        let parts = &mut self.scratch.parts;
        let start = parts.len();
        for index in mask.range() {
            let chosen = match parts[index] {
                Part::Undef => unknown,
                Part::Constant(lane) if lane < 2 * u64::from(count) => {
                    let lane = lane as u32;
                    element_parts(sides[(lane / count) as usize], count, lane % count)
                }
                _ => return Err(invalid()),
            };
            parts.extend_from_within(chosen.range());
        }
        Ok(Span::since(start, parts))
    }

    /// The type of a member within an aggregate, and how many scalars come before it.
    fn member(&self, mut ty: Type, indices: &[Operand]) -> Result<(Type, u32)> {
        let mut skipped = 0;
        for &index in indices {
            let member = self
                .context
                .layouts
                .member(ty, self.context.ast.bits(index).unwrap_or(0) as u64)?;
            (ty, skipped) = (member.ty, skipped + member.first_scalar as u32);
        }
        Ok((ty, skipped))
    }

    pub fn extract_value(&mut self, aggregate: Operand, indices: &[Operand]) -> Result<Span> {
        let parts = self.parts(aggregate)?;
        let (ty, skipped) = self.member(aggregate.ty, indices)?;
        Ok(parts.slice(skipped, self.context.layouts.of(ty)?.scalars as u32))
    }

    pub fn insert_value(
        &mut self,
        aggregate: Operand,
        member: Operand,
        indices: &[Operand],
    ) -> Result<Span> {
        let (whole, replacement) = (self.parts(aggregate)?, self.parts(member)?);
        let (ty, skipped) = self.member(aggregate.ty, indices)?;
        same_types(ty, &[member])?;
        Ok(self.spliced(whole, skipped, replacement))
    }
}
