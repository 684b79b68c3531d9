//! The instructions that allocate, access and order memory.

use super::body::Body;
use super::codes::body as code;
use super::record::{Record, alignment};
use super::{malformed, words};
use crate::ast::{Access, Datum, Op};
use crate::parse::instruction::{exchange_ordering, ordering, rmw_op, scope};
use crate::parse::types::address_space;
use crate::types::{Aggregate, Type};
use crate::unsupported;
use halfwave_gpu_ir::{Atomicity, Facts, Ordering, Result};

fn ordering_of(number: u64) -> Result<Ordering> {
    ordering(words::ordering(number)).ok_or_else(|| malformed("an unknown atomic ordering"))
}

fn access(align: u64, volatile: u64, atomicity: Option<Atomicity>) -> Result<Access> {
    Ok(Access {
        align_log2: alignment(align)?,
        volatile: volatile != 0,
        invariant: false,
        atomicity,
    })
}

impl Body<'_, '_> {
    pub(super) fn alloca(&mut self, record: &mut Record) -> Result<(Op, Type, Facts)> {
        const ALIGNMENT: u64 = 0x1f;
        const STATES_TYPE: u64 = 1 << 6;
        let [object, _count_type, count, bits] = record.take_array()?;
        // The other bits are `inalloca`, `swifterror` and alignments past 2^30.
        if bits & !ALIGNMENT != STATES_TYPE {
            return Err(unsupported("alloca with the flags", format_args!("{bits:#x}")));
        }
        let space =
            if record.is_empty() { self.file.alloca_space.into() } else { record.take()? };
        let ty = Type::pointer(address_space(space, &self.file.data_layout)?);
        let count = self.operand(count as u32, None)?;
        self.reader.stack.extend(Some(count).filter(|count| count.datum != Datum::Bits(1)));
        let align_log2 = alignment(bits & ALIGNMENT)?.unwrap_or_default();
        let facts = Facts { align_log2, ..Facts::default() };
        Ok((Op::Alloca(self.file.types.get(object)?), ty, facts))
    }

    #[inline]
    pub(super) fn load(&mut self, record: &mut Record) -> Result<(Op, Type)> {
        self.push_typed(record)?;
        let ty = self.file.types.get(record.take()?)?;
        Ok((Op::Load(self.plain_access(record)?), ty))
    }

    #[inline]
    pub(super) fn store(&mut self, record: &mut Record) -> Result<Op> {
        let (address, value) = (self.take_typed(record)?, self.take_typed(record)?);
        self.reader.stack.extend([value, address]);
        self.plain_access(record).map(Op::Store)
    }

    /// What ends a load or a store.
    #[inline]
    fn plain_access(&mut self, record: &mut Record) -> Result<Access> {
        let [align, volatile] = record.take_array()?;
        let is_atomic = matches!(record.code, code::ATOMIC_LOAD | code::ATOMIC_STORE);
        access(
            align,
            volatile,
            is_atomic.then(|| self.atomicity(record.take_array()?)).transpose()?,
        )
    }

    pub(super) fn read_modify_write(&mut self, record: &mut Record) -> Result<(Op, Type)> {
        let [_, ty] = [self.push_typed(record)?, self.push_typed(record)?];
        let [operation, volatile, ordering, scope, align] = record.take_array()?;
        let word = words::atomic_operation(operation);
        let operation = rmw_op(word).ok_or_else(|| unsupported("operation", word))?;
        let access = access(align, volatile, Some(self.atomicity([ordering, scope])?))?;
        Ok((Op::ReadModifyWrite(operation, access), ty))
    }

    pub(super) fn compare_exchange(&mut self, record: &mut Record) -> Result<(Op, Type)> {
        let [_, ty] = [self.push_typed(record)?, self.push_pair(record)?];
        let [volatile, on_success, scope, on_failure, _weak, align] = record.take_array()?;
        let mut atomicity = self.atomicity([on_success, scope])?;
        atomicity.ordering = exchange_ordering(atomicity.ordering, ordering_of(on_failure)?);
        let result = Aggregate::Struct { fields: [ty, Type::BOOL].into(), packed: false };
        let op = Op::CompareExchange(access(align, volatile, Some(atomicity))?);
        Ok((op, self.file.types.find(&result)?))
    }

    /// From the numbers of an ordering and a scope.
    pub(super) fn atomicity(&self, [ordering, number]: [u64; 2]) -> Result<Atomicity> {
        let name = self.file.scope_names.get(number, self.file.stream())?;
        let scope = scope(name).ok_or_else(|| unsupported("scope", format_args!("{name:?}")))?;
        Ok(Atomicity { ordering: ordering_of(ordering)?, scope })
    }
}
