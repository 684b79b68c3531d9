//! Instructions. The type of each result is worked out here; lowering checks the operands.

use super::body::Body;
use super::codes::body as code;
use super::limits;
use super::operations::{self, fast_math};
use super::record::{Record, signed};
use crate::ast::{Datum, FloatOp, Op, Operand};
use crate::parse::instruction::{indexed_type, result_type};
use crate::types::{Scalar, Type};
use crate::unsupported;
use halfwave_gpu_ir::{Error, Facts, Flags, Result};

impl Body<'_, '_> {
    /// Pushes an instruction's operands in the order of text, and gives the rest of it.
    #[inline]
    pub(super) fn instruction(&mut self, mut record: Record) -> Result<(Op, Type, Facts)> {
        let instruction = match record.code {
            code::CALL => self.call(&mut record)?,
            code::ALLOCA => self.alloca(&mut record)?,
            _ => self.operation(&mut record).map(|(op, ty, flags)| (op, ty, flags.into()))?,
        };
        // LLVM adds to an instruction's meaning with fields at its end, where zero is the old one.
        if record.fields.iter().any(|&field| field != 0) {
            return Err(unsupported("newer form of the instruction of code", record.code));
        }
        Ok(instruction)
    }

    /// Whether an instruction that cannot be read has a result, if it can be skipped.
    pub(super) fn has_result(&self, record: Record) -> Option<bool> {
        match record.code {
            code::STORE | code::ATOMIC_STORE | code::FENCE => Some(false),
            code::CALL => self.call_has_result(record),
            code::BINARY | code::CAST | code::COMPARE | code::SELECT | code::NEGATE => Some(true),
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => Some(true),
            code::EXTRACT_VALUE | code::INSERT_VALUE | code::FREEZE | code::PHI => Some(true),
            code::ALLOCA | code::ELEMENT_POINTER | code::LOAD | code::ATOMIC_LOAD => Some(true),
            code::COMPARE_EXCHANGE | code::READ_MODIFY_WRITE | code::VARIADIC_ARGUMENT => {
                Some(true)
            }
            _ => None,
        }
    }

    #[inline]
    fn operation(&mut self, record: &mut Record) -> Result<(Op, Type, Flags)> {
        let plain = |op, ty| (op, ty, Flags::NONE);
        Ok(match record.code {
            code::BINARY => {
                let ty = self.push_pair(record)?;
                let (op, flags) = operations::binary(record.take()?, record.take_optional(), ty)?;
                (op, ty, flags)
            }
            code::COMPARE => {
                let ty = self.push_pair(record)?;
                let (op, flags) = operations::comparison(record.take()?, record.take_optional())?;
                (op, ty.with_lane(Scalar::BOOL), flags)
            }
            code::CAST => {
                self.push_typed(record)?;
                let [ty, number] = record.take_array()?;
                let (op, flags) = operations::cast(number, record.take_optional())?;
                (op, self.file.types.get(ty)?, flags)
            }
            code::NEGATE => match (self.push_typed(record)?, record.take()?) {
                (ty, 0) => (Op::Float(FloatOp::Neg), ty, fast_math(record.take_optional())),
                (_, other) => return Err(unsupported("unary operation of code", other)),
            },
            code::FREEZE => plain(Op::Freeze, self.push_typed(record)?),
            code::SELECT => {
                let ty = self.push_pair(record)?;
                self.push_typed(record)?;
                self.reader.stack.rotate_right(1);
                (Op::Select, ty, fast_math(record.take_optional()))
            }
            code::EXTRACT_ELEMENT => {
                let types = [self.push_typed(record)?, self.push_typed(record)?];
                plain(Op::ExtractElement, result_type(Op::ExtractElement, &types)?)
            }
            code::INSERT_ELEMENT => {
                let vector = self.push_typed(record)?;
                self.push_value(record.take()?, result_type(Op::ExtractElement, &[vector])?)?;
                self.push_typed(record).and(Ok(plain(Op::InsertElement, vector)))?
            }
            code::SHUFFLE => {
                let (vector, mask) = (self.push_pair(record)?, self.push_typed(record)?);
                plain(Op::Shuffle, result_type(Op::Shuffle, &[vector, vector, mask])?)
            }
            code::EXTRACT_VALUE => {
                let whole = self.push_typed(record)?;
                plain(Op::ExtractValue, self.push_member_indices(whole, record)?)
            }
            code::INSERT_VALUE => {
                let [whole, _] = [self.push_typed(record)?, self.push_typed(record)?];
                self.push_member_indices(whole, record).and(Ok(plain(Op::InsertValue, whole)))?
            }
            code::ELEMENT_POINTER => self.element_pointer(record)?,
            code::PHI => self.phi(record)?,
            code::LOAD | code::ATOMIC_LOAD => self.load(record).map(|(op, ty)| plain(op, ty))?,
            code::STORE | code::ATOMIC_STORE => plain(self.store(record)?, Type::Void),
            code::READ_MODIFY_WRITE => {
                self.read_modify_write(record).map(|(op, ty)| plain(op, ty))?
            }
            code::COMPARE_EXCHANGE => {
                self.compare_exchange(record).map(|(op, ty)| plain(op, ty))?
            }
            code::FENCE => plain(Op::Fence(self.atomicity(record.take_array()?)?), Type::Void),
            _ => plain(self.terminator(record)?, Type::Void),
        })
    }

    /// Pushes two operands of one type, which it gives.
    #[inline]
    pub(super) fn push_pair(&mut self, record: &mut Record) -> Result<Type> {
        let ty = self.push_typed(record)?;
        self.push_value(record.take()?, ty).and(Ok(ty))
    }

    fn push_member_indices(&mut self, mut ty: Type, record: &mut Record) -> Result<Type> {
        limits::NESTING.check(record.fields.len() as u64)?;
        for &index in std::mem::take(&mut record.fields) {
            let operand = Operand { ty: Type::Scalar(Scalar::Int(64)), datum: Datum::Bits(index) };
            self.reader.stack.push(operand);
            let member = ty.member(index, &self.file.types.aggregates);
            ty = member.ok_or_else(|| Error::invalid(format!("{ty} has no member {index}")))?;
        }
        Ok(ty)
    }

    fn element_pointer(&mut self, record: &mut Record) -> Result<(Op, Type, Flags)> {
        let [flags, source] = record.take_array()?;
        let mut ty = self.push_typed(record)?;
        while !record.is_empty() {
            ty = indexed_type(ty, self.push_typed(record)?);
        }
        let op = Op::ElementPointer(self.file.types.get(source)?);
        Ok((op, ty, operations::address_flags(flags)))
    }

    fn phi(&mut self, record: &mut Record) -> Result<(Op, Type, Flags)> {
        let ty = self.file.types.get(record.take()?)?;
        while let Some((&[distance, block], rest)) = record.fields.split_first_chunk() {
            self.push_value(signed(distance) as u64, ty)?;
            self.push_label(block)?;
            record.fields = rest;
        }
        self.reader.stack.as_chunks_mut::<2>().0.sort_by_key(|[_, label]| label.local());
        Ok((Op::Phi, ty, fast_math(record.take_optional())))
    }

    fn terminator(&mut self, record: &mut Record) -> Result<Op> {
        match record.code {
            code::UNREACHABLE => Ok(Op::Unreachable),
            code::RETURN if record.is_empty() => Ok(Op::Return),
            code::RETURN => self.push_typed(record).and(Ok(Op::Return)),
            code::BRANCH if record.fields.len() == 1 => {
                self.push_label(record.take()?).and(Ok(Op::Branch))
            }
            code::BRANCH => {
                let [taken, otherwise, condition] = record.take_array()?;
                self.push_value(condition, Type::BOOL)?;
                self.push_label(taken)?;
                self.push_label(otherwise).and(Ok(Op::Branch))
            }
            code::SWITCH => self.switch(record).and(Ok(Op::Switch)),
            code::INVOKE => Err(unsupported("instruction", "invoke")),
            code::VARIADIC_ARGUMENT => Err(unsupported("instruction", "va_arg")),
            code::INDIRECT_BRANCH => Err(unsupported("instruction", "indirectbr")),
            code::CALL_BRANCH => Err(unsupported("instruction", "callbr")),
            other => Err(unsupported("instruction of code", other)),
        }
    }

    fn switch(&mut self, record: &mut Record) -> Result<()> {
        let [ty, value, default] = record.take_array()?;
        let ty = self.file.types.get(ty)?;
        self.push_value(value, ty)?;
        self.push_label(default)?;
        while !record.is_empty() {
            let [case, block] = record.take_array()?;
            self.reader.push_constant_of(ty, case, &self.own)?;
            self.push_label(block)?;
        }
        Ok(())
    }
}
