//! Constants. A table keeps their records, and each is built where it is used, as in text.

use super::codes::constant as code;
use super::file::Tables;
use super::reader::Reader;
use super::record::{self, Record, signed};
use super::stream::{Block, Stream};
use super::{limits, malformed, operations};
use crate::ast::{Datum, Instruction, Op, Operand, Span};
use crate::parse::instruction::{indexed_type, result_type};
use crate::types::{Aggregate, Scalar, Type};
use crate::unsupported;
use halfwave_gpu_ir::{Flags, Result};

/// The constants of the module, or of one function.
#[derive(Default)]
pub struct Constants {
    /// The number, among all values, of the first.
    first: u32,
    entries: Vec<Entry>,
    fields: Vec<u64>,
}

struct Entry {
    ty: u64,
    code: u64,
    fields: Span,
}

/// A constant that has parts. Bitcode shares those, but lowering visits each at every use.
#[derive(Clone, Copy)]
pub struct Built {
    operand: Operand,
    /// How many operands it counts as, and how many levels it has.
    size: u64,
    levels: u32,
}

impl Constants {
    pub fn starting_at(first: u32) -> Self {
        Self { first, ..Self::default() }
    }

    /// The number of the value after the last.
    #[inline]
    pub fn end(&self) -> u32 {
        self.first + self.entries.len() as u32
    }

    pub fn read(&mut self, stream: Stream, block: Block) -> Result<()> {
        let mut ty = u64::MAX;
        stream.for_each_record(block, |mut record| {
            if record.code == code::SET_TYPE {
                ty = record.take()?;
                return Ok(());
            }
            let fields = record::append(record.fields, &mut self.fields)?;
            self.entries.push(Entry { ty, code: record.code, fields });
            limits::TABLE_ENTRIES.check(self.entries.len() as u64)
        })
    }

    /// The number of a constant's type, and its record.
    #[inline]
    pub fn get(&self, value: u32) -> Option<(u64, Record<'_>)> {
        let &Entry { ty, code, fields } =
            self.entries.get(value.checked_sub(self.first)? as usize)?;
        Some((ty, Record { code, fields: &self.fields[fields.range()], blob: Span::default() }))
    }
}

/// The bits of a number that has one field, cut to the width of `scalar`.
#[inline]
pub fn narrow_bits(record: Record, scalar: Scalar) -> Option<u64> {
    let bits = match (record.code, record.fields) {
        _ if scalar.is_pointer() => return None,
        (code::NULL, _) => 0,
        (code::INTEGER | code::BYTE, &[field]) if scalar.is_int() && scalar.bits() <= 64 => {
            signed(field) as u64
        }
        (code::FLOAT, &[bits]) if scalar.is_float() => bits,
        _ => return None,
    };
    Some(bits & scalar.mask() as u64)
}

impl Reader<'_> {
    /// The symbol or constant whose number is `value`.
    #[inline]
    pub(super) fn constant(&mut self, value: u32, own: &Tables) -> Result<Operand> {
        if (value as usize) < self.file.symbols.len() {
            return self.symbol_operand(value);
        }
        let (ty, record) =
            self.file.constant(value, own).ok_or_else(|| malformed("an unknown constant"))?;
        let ty = self.file.types.get(ty)?;
        let datum = match (record.code, ty) {
            (_, Type::Scalar(scalar)) if let Some(bits) = narrow_bits(record, scalar) => {
                Datum::Bits(bits)
            }
            (code::NULL, _) => Datum::Zero,
            (code::UNDEF | code::POISON, _) => Datum::Undef,
            _ => return self.compound(value, ty, record, own),
        };
        Ok(Operand { ty, datum })
    }

    /// Builds a constant once for each definition, but counts it toward the limits at each use.
    fn compound(&mut self, value: u32, ty: Type, record: Record, own: &Tables) -> Result<Operand> {
        if let Some(&Built { operand, size, levels }) = self.built.get(&value) {
            self.deepest = self.deepest.max(self.depth + levels);
            limits::NESTING.check((self.depth + levels).into())?;
            return self.charge_again(size).and(Ok(operand));
        }
        let (charged, deepest) = (self.charged, self.deepest);
        self.depth += 1;
        self.deepest = self.depth;
        let datum = limits::NESTING.check(self.depth.into());
        let datum = datum.and_then(|()| self.build(ty, record, own));
        self.depth -= 1;
        let operand = Operand { ty, datum: datum? };
        let (size, levels) = (self.charged - charged, self.deepest - self.depth);
        self.deepest = self.deepest.max(deepest);
        self.built.insert(value, Built { operand, size, levels });
        Ok(operand)
    }

    fn build(&mut self, ty: Type, record: Record, own: &Tables) -> Result<Datum> {
        let base = self.stack.len();
        match (record.code, ty) {
            (
                code::INTEGER | code::WIDE_INTEGER | code::BYTE | code::WIDE_BYTE | code::FLOAT,
                _,
            ) => {
                let element = ty.elements().0;
                let datum = self.number(record, element)?;
                if !ty.is_vector() {
                    return Ok(datum);
                }
                self.stack.push(Operand { ty: element, datum });
                Ok(Datum::Splat(self.pop_operands(base)?.start))
            }
            (code::STRING | code::TERMINATED_STRING, _) => self.string(ty, record),
            (
                code::AGGREGATE | code::DATA,
                Type::Vector(..) | Type::WideVector(..) | Type::Aggregate(_),
            ) => {
                self.push_members(ty, record, own)?;
                self.pop_operands(base).map(Datum::Members)
            }
            (code::BLOCK_ADDRESS, _) => Err(unsupported("constant", "blockaddress")),
            _ => {
                let (op, flags) = self.expression(record, own)?;
                if expression_type(op, &self.stack[base..])?.is_some_and(|found| found != ty) {
                    return Err(malformed("an expression does not have its type"));
                }
                let (operands, position) = (self.pop_operands(base)?, self.position());
                let (facts, expressions) = (flags.into(), &mut self.module.expressions);
                expressions.push(Instruction { op, ty, operands, result: None, facts, position });
                Ok(Datum::Expression(expressions.len() as u32 - 1))
            }
        }
    }

    fn number(&mut self, record: Record, ty: Type) -> Result<Datum> {
        // A wide integer lists its words from the lowest, and leaves out the zeros at the top.
        let is_wide = matches!(record.code, code::WIDE_INTEGER | code::WIDE_BYTE);
        let word = |index: usize| record.fields.get(index).map_or(0, |&field| signed(field) as u64);
        match ty {
            Type::Scalar(scalar) if let Some(bits) = narrow_bits(record, scalar) => {
                Ok(Datum::Bits(bits))
            }
            Type::Scalar(scalar @ Scalar::Int(_)) if is_wide => {
                let bits = (u128::from(word(1)) << 64 | u128::from(word(0))) & scalar.mask();
                Ok(u64::try_from(bits).map(Datum::Bits).unwrap_or_else(|_| {
                    self.module.wide_constants.push(bits);
                    Datum::Wide(self.module.wide_constants.len() as u32 - 1)
                }))
            }
            Type::WideInt(bits) if is_wide => {
                let half = |index: usize| (word(index / 2) >> (index % 2 * 32)) as u32;
                let halves: Vec<_> = (0..bits.div_ceil(32).into()).map(half).collect();
                self.charge(halves.len() as u64)?;
                self.module.wide_integer(bits, &halves)
            }
            _ => Err(malformed("a number does not have its type")),
        }
    }

    fn string(&mut self, ty: Type, record: Record) -> Result<Datum> {
        self.charge_bytes(record.fields.len())?;
        let terminator = (record.code == code::TERMINATED_STRING).then_some(0);
        let bytes: Vec<u8> = record::bytes(record.fields).chain(terminator).collect();
        let array = Aggregate::Array(Type::Scalar(Scalar::BYTE), bytes.len() as u64);
        if self.file.types.find(&array)? != ty {
            return Err(malformed("a string does not have its type"));
        }
        self.module.strings.push(bytes);
        Ok(Datum::String(self.module.strings.len() as u32 - 1))
    }

    fn push_members(&mut self, ty: Type, record: Record, own: &Tables) -> Result<()> {
        let misfit = || malformed("a constant does not have the members of its type");
        let aggregates = &self.file.types.aggregates;
        limits::OPERANDS.check((self.stack.len() + record.fields.len()) as u64)?;
        for (index, &field) in (0..).zip(record.fields) {
            match (record.code, ty.member(index, aggregates).ok_or_else(misfit)?) {
                (code::AGGREGATE, member) => self.push_constant_of(member, field, own)?,
                (_, ty @ Type::Scalar(scalar)) if !scalar.is_pointer() => {
                    let datum = Datum::Bits(field & scalar.mask() as u64);
                    self.stack.push(Operand { ty, datum });
                }
                _ => return Err(misfit()),
            }
        }
        ty.member(record.fields.len() as u64, aggregates).map_or(Ok(()), |_| Err(misfit()))
    }

    pub(super) fn push_constant(&mut self, field: u64, own: &Tables) -> Result<Type> {
        let operand = self.constant(field.try_into().unwrap_or(u32::MAX), own)?;
        self.stack.push(operand);
        Ok(operand.ty)
    }

    pub(super) fn push_constant_of(&mut self, ty: Type, field: u64, own: &Tables) -> Result<()> {
        self.push_constant(field, own).and_then(|found| expect_type(ty, found))
    }

    /// Pushes the operands of an expression. The types that records repeat are not needed.
    fn expression(&mut self, record: Record, own: &Tables) -> Result<(Op, Flags)> {
        let mut push = |values: &[u64]| {
            values.iter().try_fold(Type::Void, |_, &value| self.push_constant(value, own))
        };
        let plain = |op| Ok((op, Flags::NONE));
        match (record.code, record.fields) {
            (code::BINARY, &[number, left, right, ref flags @ ..]) => operations::binary(
                number,
                flags.first().map_or(0, |&bits| bits),
                push(&[left, right])?,
            ),
            (code::CAST, &[number, _, value]) => push(&[value]).and(operations::cast(number, 0)),
            (code::COMPARE, &[_, left, right, predicate]) => {
                push(&[left, right]).and(operations::comparison(predicate, 0))
            }
            (code::SELECT, values @ [_, _, _]) => push(values).and(plain(Op::Select)),
            (code::EXTRACT_ELEMENT, &[_, vector, _, index]) => {
                push(&[vector, index]).and(plain(Op::ExtractElement))
            }
            (code::INSERT_ELEMENT, &[vector, element, _, index]) => {
                push(&[vector, element, index]).and(plain(Op::InsertElement))
            }
            (code::SHUFFLE, &[left, right, mask])
            | (code::RESIZING_SHUFFLE, &[_, left, right, mask]) => {
                push(&[left, right, mask]).and(plain(Op::Shuffle))
            }
            _ => self.address(record, own),
        }
    }

    /// `getelementptr`, in the forms of LLVM 15 to 18 and then in those of later versions.
    fn address(&mut self, mut record: Record, own: &Tables) -> Result<(Op, Flags)> {
        let [source, flags] = match record.code {
            code::PLAIN_ADDRESS => [record.take()?, 0],
            code::INBOUNDS_ADDRESS => [record.take()?, 1],
            code::ADDRESS_WITH_INDEX_IN_RANGE => [record.take()?, record.take()? & 1],
            code::ADDRESS => record.take_array()?,
            code::ADDRESS_IN_RANGE => {
                let [source, flags, width] = record.take_array()?;
                record.take_range(width).and(Ok([source, flags]))?
            }
            other => return Err(unsupported("constant of code", other)),
        };
        loop {
            let [_, value] = record.take_array()?;
            self.push_constant(value, own)?;
            if record.is_empty() {
                let op = Op::ElementPointer(self.file.types.get(source)?);
                return Ok((op, operations::address_flags(flags)));
            }
        }
    }
}

#[inline]
pub fn expect_type(wanted: Type, found: Type) -> Result<()> {
    if wanted == found {
        Ok(())
    } else {
        Err(malformed("a constant has another type than its use"))
    }
}

/// The type that an expression must have, unless it is a cast.
fn expression_type(op: Op, operands: &[Operand]) -> Result<Option<Type>> {
    let mut types = operands.iter().map(|operand| operand.ty);
    Ok(match op {
        Op::Cast(_) => None,
        Op::Integer(_) | Op::Float(_) => types.next(),
        Op::IntCompare(_) | Op::FloatCompare(_) => {
            types.next().map(|ty| ty.with_lane(Scalar::BOOL))
        }
        Op::ElementPointer(_) => types.reduce(indexed_type),
        _ => Some(result_type(op, &types.collect::<Vec<_>>())?),
    })
}
