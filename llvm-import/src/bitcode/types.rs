//! The table of types. One that halfwave lacks keeps its error for whatever uses it.

use super::codes::ty as code;
use super::record::Record;
use super::stream::{Block, Stream};
use super::{limits, malformed};
use crate::data_layout::DataLayout;
use crate::parse::set_aside::MOST_REFUSALS;
use crate::parse::types::{address_space, integer, vector};
use crate::types::{Aggregate, AggregateId, Aggregates, Scalar, Type};
use crate::unsupported;
use halfwave_gpu_ir::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;

enum Entry {
    Value(Type),
    /// A value of this type is the number of a metadata node.
    Metadata,
    Function(Box<Signature>),
    /// With an index in `refusals`.
    Refused(u32),
}

/// A function's type, in the numbers of other types.
pub struct Signature {
    pub result: u64,
    pub parameters: Box<[u64]>,
    pub variadic: bool,
}

#[derive(Default)]
pub struct Types {
    entries: Vec<Entry>,
    pub aggregates: Aggregates,
    pub refusals: Vec<Error>,
    unnamed: FxHashMap<Aggregate, AggregateId>,
    /// The named structs that are members before they are defined, as typed pointers allow.
    awaited: FxHashMap<u64, AggregateId>,
}

impl Types {
    pub fn read(stream: Stream, block: Block, layout: &DataLayout) -> Result<Self> {
        let (mut types, mut fields) = (Self::default(), 0);
        stream.for_each_record(block, |record| {
            if matches!(record.code, code::COUNT | code::NAME) {
                return Ok(());
            }
            fields += 1 + record.fields.len() as u64;
            limits::TYPE_FIELDS.check(fields)?;
            let entry = types.entry(record, layout).or_else(|error| types.refuse(error))?;
            types.entries.push(entry);
            Ok(())
        })?;
        Ok(types)
    }

    /// The type of a value.
    #[inline]
    pub fn get(&self, number: u64) -> Result<Type> {
        match self.entries.get(number as usize) {
            Some(&Entry::Value(ty)) => Ok(ty),
            Some(Entry::Metadata) => Ok(Type::Token),
            Some(&Entry::Refused(reason)) => Err(self.refusals[reason as usize].clone()),
            Some(Entry::Function(_)) | None => Err(malformed("a value has no type")),
        }
    }

    /// The type of what a symbol points to. That of a function reads as its result's, as in text.
    pub fn pointee(&self, number: u64) -> Result<Type> {
        self.get(self.signature(number).map_or(number, |signature| signature.result))
    }

    pub fn is_metadata(&self, number: u64) -> bool {
        matches!(self.entries.get(number as usize), Some(Entry::Metadata))
    }

    pub fn signature(&self, number: u64) -> Result<&Signature> {
        match self.entries.get(number as usize) {
            Some(Entry::Function(signature)) => Ok(signature),
            _ => Err(malformed("a function has no type")),
        }
    }

    /// An unnamed aggregate. The table has the type of every value.
    pub fn find(&self, aggregate: &Aggregate) -> Result<Type> {
        let id = self.unnamed.get(aggregate).ok_or_else(|| malformed("a value has no type"))?;
        Ok(Type::Aggregate(*id))
    }

    fn entry(&mut self, mut record: Record, layout: &DataLayout) -> Result<Entry> {
        Ok(Entry::Value(match record.code {
            code::VOID => Type::Void,
            code::LABEL => Type::Label,
            code::TOKEN => Type::Token,
            code::METADATA => return Ok(Entry::Metadata),
            code::HALF => Type::Scalar(Scalar::Half),
            code::BFLOAT => Type::Scalar(Scalar::Bfloat),
            code::FLOAT => Type::Scalar(Scalar::Float),
            code::DOUBLE => Type::Scalar(Scalar::Double),
            code::INTEGER | code::BYTE => integer(positive(record.take()?)?)?,
            code::POINTER => Type::pointer(address_space(record.take()?, layout)?),
            code::TYPED_POINTER => {
                let [_pointee, space] = record.take_array()?;
                Type::pointer(address_space(space, layout)?)
            }
            code::VECTOR => match (record.take_array()?, record.take_optional()) {
                ([count, element], 0) => vector(self.get(element)?, positive(count)?)?,
                _ => return Err(unsupported("vector length", "vscale")),
            },
            code::ARRAY => {
                let [count, element] = record.take_array()?;
                let element = self.member(element)?;
                self.intern(Aggregate::Array(element, count))
            }
            code::UNNAMED_STRUCT => self.struct_body(record).map(|body| self.intern(body))?,
            code::NAMED_STRUCT => self.struct_body(record).map(|body| self.define(body))?,
            code::OPAQUE => self.define(Aggregate::Opaque),
            code::FUNCTION => {
                let [variadic, result] = record.take_array()?;
                let (parameters, variadic) = (record.fields.into(), variadic != 0);
                return Ok(Entry::Function(Box::new(Signature { result, parameters, variadic })));
            }
            code::X86_FP80 => return Err(unsupported("type", "x86_fp80")),
            code::FP128 => return Err(unsupported("type", "fp128")),
            code::PPC_FP128 => return Err(unsupported("type", "ppc_fp128")),
            code::TARGET => return Err(unsupported("type", "target")),
            other => return Err(unsupported("type of code", other)),
        }))
    }

    #[cold]
    fn refuse(&mut self, error: Error) -> Result<Entry> {
        if error.kind() == ErrorKind::Syntax || self.refusals.len() == MOST_REFUSALS {
            return Err(error);
        }
        let reason = self.refusals.len() as u32;
        self.refusals.push(error);
        if let Some(id) = self.awaited.remove(&(self.entries.len() as u64)) {
            self.aggregates[id] = Aggregate::Refused(reason);
        }
        Ok(Entry::Refused(reason))
    }

    fn struct_body(&mut self, mut record: Record) -> Result<Aggregate> {
        let packed = record.take()? != 0;
        let fields = record.fields.iter().map(|&field| self.member(field));
        Ok(Aggregate::Struct { fields: fields.collect::<Result<_>>()?, packed })
    }

    fn member(&mut self, number: u64) -> Result<Type> {
        if number < self.entries.len() as u64 {
            return self.get(number);
        }
        let opaque = || self.aggregates.push(Aggregate::Opaque);
        Ok(Type::Aggregate(*self.awaited.entry(number).or_insert_with(opaque)))
    }

    fn intern(&mut self, aggregate: Aggregate) -> Type {
        let entry = self.unnamed.entry(aggregate);
        Type::Aggregate(*entry.or_insert_with_key(|key| self.aggregates.push(key.clone())))
    }

    /// The named struct that the next entry is.
    fn define(&mut self, body: Aggregate) -> Type {
        let awaited = self.awaited.remove(&(self.entries.len() as u64));
        let id = awaited.unwrap_or_else(|| self.aggregates.push(Aggregate::Opaque));
        self.aggregates[id] = body;
        Type::Aggregate(id)
    }
}

fn positive(size: u64) -> Result<u64> {
    if size > 0 { Ok(size) } else { Err(malformed("an integer or vector is empty")) }
}
