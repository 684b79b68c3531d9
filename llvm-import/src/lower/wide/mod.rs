//! Types that no CLIF scalar holds: integers of over 128 bits, buffer pointers, and their vectors.
//!
//! Such a value is a list of scalars as an aggregate is, so phis, calls, loads and stores need
//! nothing from here. To compute, each element is read as 32-bit words, the lowest first.

mod arithmetic;
mod convert;
mod vector;
mod words;

use super::body::{Body, same_types};
use super::emit::BitField;
use super::value::Values;
use crate::ast::{Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::Value;
use halfwave_gpu_ir::{Error, Result};

/// The bits of one element as `i32`s, the lowest first.
pub type Words = Vec<Value>;

/// The bits in each element of `operands`, which must be wide integers of one type.
fn integer_bits(operands: &[Operand]) -> Result<u32> {
    let ty = operands[0].ty;
    same_types(ty, &operands[1..])?;
    match ty.elements().0 {
        Type::WideInt(bits) => Ok(bits.into()),
        _ => Err(Error::invalid(format!("this operation does not take {ty}"))),
    }
}

impl Body<'_> {
    /// Each scalar of a number, a pointer or a vector, with its first bit in the whole.
    fn bit_positions(&self, ty: Type) -> Result<Vec<(Scalar, u32)>> {
        let (element, count) = ty.elements();
        let bits = element.bits().expect("the caller has checked the type");
        let pieces = self.context.layouts.pieces(element)?;
        let scalars = pieces.iter().flat_map(|piece| (0..piece.count).map(|_| piece.scalar));
        // A buffer pointer's offset is its last scalar, but its lowest bits.
        let first = if element == Type::FatPointer { 32 } else { 0 };
        let starts = (first..).step_by(32).map(|start| start % bits);
        let one: Vec<_> = scalars.zip(starts).collect();
        let in_lane = |lane| one.iter().map(move |&(scalar, start)| (scalar, lane * bits + start));
        Ok((0..count).flat_map(in_lane).collect())
    }

    /// `operand` as one string of bits.
    fn bit_string(&mut self, operand: Operand) -> Result<Vec<BitField>> {
        let mut fields = Vec::new();
        let lanes = self.lanes(operand)?;
        for ((scalar, start), lane) in self.bit_positions(operand.ty)?.into_iter().zip(lanes) {
            let value = self.builder.bitcast(scalar.clif().as_int(), lane);
            fields.push(BitField { value, start, width: scalar.bits() });
        }
        fields.sort_by_key(|field| field.start);
        Ok(fields)
    }

    /// The words of each element of `operand`, with zeros above its bits.
    fn words_of(&mut self, operand: Operand) -> Result<Vec<Words>> {
        let (element, count) = operand.ty.elements();
        let bits = element.bits().expect("the caller has checked the type");
        let fields = self.bit_string(operand)?;
        let words = |own: &[BitField]| {
            let starts = (own[0].start..).step_by(32).take(bits.div_ceil(32) as usize);
            starts.map(|start| self.gather_bits(own, start, Scalar::WORD)).collect()
        };
        Ok(fields.chunks(fields.len() / count as usize).map(words).collect())
    }

    /// The scalars of the `element` that is in the low bits of `words`.
    fn scalars_from(&mut self, words: &[Value], element: Type) -> Result<Values> {
        let fields = self.bit_fields(words, Scalar::WORD);
        let positions = self.bit_positions(element)?.into_iter();
        Ok(positions.map(|(scalar, start)| self.gather_bits(&fields, start, scalar)).collect())
    }

    /// Applies `each` to the words of matching elements of `operands`, and joins what it gives.
    fn map_words(
        &mut self,
        operands: &[Operand],
        mut each: impl FnMut(&mut Self, &[&[Value]]) -> Result<Values>,
    ) -> Result<Span> {
        let columns = operands.iter().map(|&operand| self.words_of(operand));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut scalars = Values::new();
        for lane in 0..columns[0].len() {
            let args: Vec<_> = columns.iter().map(|column| &column[lane][..]).collect();
            scalars.extend(each(self, &args)?);
            self.check_size()?;
        }
        Ok(self.record(&scalars))
    }
}
