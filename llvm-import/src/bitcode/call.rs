//! Calls: the callee, the arguments, their attributes and operand bundles.

use super::body::Body;
use super::codes::constant;
use super::operations::fast_math;
use super::record::{Record, bytes};
use super::types::Signature;
use super::{malformed, words};
use crate::ast::{Assembly, Datum, Op, Operand, ValueAttributes};
use crate::metadata::Subject;
use crate::parse::attributes::check_convention;
use crate::parse::call::{assembly_text, check_bundle, token_use};
use crate::types::Type;
use crate::unsupported;
use halfwave_gpu_ir::{Facts, Flags, Result};

/// What comes before a call's callee.
struct Head<'t> {
    attributes: u64,
    convention: u64,
    must_tail: bool,
    flags: Flags,
    signature: &'t Signature,
}

impl<'t> Body<'_, 't> {
    #[inline]
    fn head(&self, record: &mut Record) -> Result<Head<'t>> {
        const MUST_TAIL: u64 = 1 << 14;
        const STATES_TYPE: u64 = 1 << 15;
        const HAS_FLAGS: u64 = 1 << 17;
        let [attributes, bits] = record.take_array()?;
        if bits & STATES_TYPE == 0 {
            return Err(malformed("a call has no type"));
        }
        Ok(Head {
            attributes,
            convention: bits >> 1 & 0x3ff,
            must_tail: bits & MUST_TAIL != 0,
            flags: if bits & HAS_FLAGS == 0 { Flags::NONE } else { fast_math(record.take()?) },
            signature: self.file.types.signature(record.take()?)?,
        })
    }

    pub(super) fn call_has_result(&self, mut record: Record) -> Option<bool> {
        let result = self.head(&mut record).ok()?.signature.result;
        Some(self.file.types.get(result) != Ok(Type::Void))
    }

    pub(super) fn call(&mut self, record: &mut Record) -> Result<(Op, Type, Facts)> {
        let foreign_bundle = self.foreign_bundle.take();
        let Head { attributes, convention, must_tail, flags, signature } = self.head(record)?;
        check_convention(words::convention(convention))?;
        self.push_callee(record)?;
        if let Some(tag) = foreign_bundle {
            check_bundle(tag, self.reader.stack[0], &self.reader.module)?;
        }
        for &ty in &signature.parameters {
            self.push_argument(record.take()?, ty)?;
        }
        while signature.variadic && !record.is_empty() {
            self.push_typed(record)?;
        }
        let (values, module) = (self.reader.stack.len(), &mut self.reader.module);
        let first = module.call_attributes.len();
        module.call_attributes.resize(first + values, ValueAttributes::default());
        let applied = self.file.attributes.apply(attributes, &mut module.call_attributes[first..]);
        let ty = applied.and_then(|_| self.file.types.get(signature.result));
        let ty = ty.inspect_err(|_| module.call_attributes.truncate(first))?;
        if must_tail {
            module.tail_calls.push(module.instructions.len() as u32);
        }
        let leading_zeros = module.call_attributes[first].leading_zeros;
        Ok((Op::Call(first as u32), ty, Facts { flags, leading_zeros, ..Facts::default() }))
    }

    fn push_callee(&mut self, record: &mut Record) -> Result<()> {
        let value = self.value_at(record.clone().take()?);
        let Some((ty, callee @ Record { code: constant::ASSEMBLY, .. })) =
            self.file.constant(value, &self.own)
        else {
            return self.push_typed(record).map(drop);
        };
        record.take()?;
        self.reader.charge_bytes(callee.fields.len())?;
        let assemblies = &mut self.reader.module.assemblies;
        assemblies.push(assembly(callee)?);
        let datum = Datum::Assembly(assemblies.len() as u32 - 1);
        self.reader.stack.push(Operand { ty: self.file.types.get(ty)?, datum });
        Ok(())
    }

    #[inline]
    fn push_argument(&mut self, field: u64, ty: u64) -> Result<()> {
        match self.file.types.get(ty)? {
            Type::Label => self.push_label(field),
            Type::Token if self.file.types.is_metadata(ty) => self.push_metadata(field),
            ty => self.push_value(field, ty),
        }
    }

    /// The field counts back as if the node's number were a value's.
    fn push_metadata(&mut self, field: u64) -> Result<()> {
        let (node, index) = (self.value_at(field).into(), self.reader.module.strings.len());
        let mut datum = Datum::Zero;
        if self.file.node(node, &self.own).is_some_and(|node| node.has_items()) {
            self.reader.module.strings.push(Vec::new());
            self.reader.apply_node(Subject::Text(index), node, &self.own)?;
            datum = Datum::Metadata(index as u32);
        }
        self.reader.stack.push(Operand { ty: Type::Token, datum });
        Ok(())
    }

    /// A bundle of the call that comes next.
    pub(super) fn operand_bundle(&mut self, mut record: Record) -> Result<()> {
        match self.file.bundle_tags.get(record.take()?, self.file.stream())? {
            "convergencectrl" => {
                let token = self.take_typed(&mut record)?;
                self.reader.charge(1)?;
                token_use(token, &mut self.reader.module)
            }
            tag => {
                self.foreign_bundle = Some(tag);
                Ok(())
            }
        }
    }
}

fn assembly(mut record: Record) -> Result<Assembly> {
    const SIDE_EFFECTS: u64 = 1;
    /// The stack is always aligned.
    const ALIGN_STACK: u64 = 2;
    const INTEL_DIALECT: u64 = 4;
    let [_signature, flags] = record.take_array()?;
    if flags & !(SIDE_EFFECTS | ALIGN_STACK) != 0 {
        let word = if flags & INTEL_DIALECT == 0 { "unwind" } else { "inteldialect" };
        return Err(unsupported("kind of inline assembly", word));
    }
    let mut text = || {
        let length = record.take()?;
        assembly_text(bytes(record.take_slice(length)?).collect())
    };
    let has_side_effects = flags & SIDE_EFFECTS != 0;
    Ok(Assembly { template: text()?, constraints: text()?, has_side_effects })
}
