//! The intrinsics for buffers of structures, atomics in buffers, and loads to LDS.

use super::body::Body;
use super::builtin::Call;
use super::memory::{Memory, Place};
use super::value::Values;
use crate::ast::{Operand, Signedness, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, Opcode, Value, types};
use halfwave_gpu_ir::{AddressSpace, Intrinsic, Result, RmwOp};

/// What one of them does.
#[derive(Clone, Copy)]
pub enum BufferOp {
    Load,
    Store,
    Rmw(RmwOp),
    Cas,
    LoadToLds,
}

#[derive(Clone, Copy)]
pub enum BufferIntrinsic {
    Raw(BufferOp),
    Indexed(BufferOp),
    GlobalToLds,
}

impl BufferIntrinsic {
    /// The one that `llvm.amdgcn.NAME` is.
    pub fn named(name: &str) -> Option<Self> {
        if matches!(name, "global.load.lds" | "load.to.lds") {
            return Some(Self::GlobalToLds);
        }
        let (kind, name) = name.split_once('.')?;
        let op = match name.strip_prefix("ptr.").unwrap_or(name).strip_prefix("buffer.")? {
            "load" => BufferOp::Load,
            "store" => BufferOp::Store,
            "load.lds" => BufferOp::LoadToLds,
            "atomic.cmpswap" => BufferOp::Cas,
            "atomic.swap" => BufferOp::Rmw(RmwOp::Xchg),
            "atomic.inc" => BufferOp::Rmw(RmwOp::IncWrap),
            "atomic.dec" => BufferOp::Rmw(RmwOp::DecWrap),
            other => BufferOp::Rmw(RmwOp::from_name(other.strip_prefix("atomic.")?)?),
        };
        match kind {
            "raw" => Some(Self::Raw(op)),
            "struct" => Some(Self::Indexed(op)),
            _ => None,
        }
    }
}

/// The operands that say where in a buffer an access is, and its cache policy.
struct Site {
    descriptor: Value,
    index: Option<Value>,
    offset: Value,
    uniform_offset: Value,
    policy: u32,
}

impl Body<'_> {
    pub fn buffer_intrinsic(&mut self, intrinsic: BufferIntrinsic, call: Call) -> Result<Span> {
        let (op, is_indexed) = match intrinsic {
            BufferIntrinsic::Raw(op) => (op, false),
            BufferIntrinsic::Indexed(op) => (op, true),
            BufferIntrinsic::GlobalToLds => return self.global_to_lds(call),
        };
        let site = |body: &mut Self, args: &[Operand]| body.site(call, args, is_indexed);
        let results = match (op, call.args) {
            (BufferOp::Load, args) => {
                let (site, pieces) = (site(self, args)?, self.whole_pieces(call, call.ty)?);
                let load = |(ty, at)| self.at_site(&site, BufferOp::Load, &[], at, Some(ty))[0];
                pieces.into_iter().map(load).collect()
            }
            (BufferOp::Store, [value, args @ ..]) => {
                let (site, pieces) = (site(self, args)?, self.whole_pieces(call, value.ty)?);
                for (value, (_, at)) in self.pieces(*value)?.into_iter().zip(pieces) {
                    self.at_site(&site, op, &[value], at, None);
                }
                Values::new()
            }
            (BufferOp::Rmw(_), [value, args @ ..]) => {
                let (site, values) = (site(self, args)?, self.pieces(*value)?);
                call.check(value.ty == call.ty && values.len() == 1)?;
                self.at_site(&site, op, &values, 0, Some(self.builder.type_of(values[0])))
            }
            (BufferOp::Cas, [replacement, expected, args @ ..]) => {
                let (site, values) =
                    (site(self, args)?, [self.scalar(*expected)?, self.scalar(*replacement)?]);
                call.check(expected.ty == call.ty)?;
                self.at_site(&site, op, &values, 0, Some(self.builder.type_of(values[0])))
            }
            (BufferOp::LoadToLds, [resource, lds, size, place @ .., offset, policy]) => {
                let args: Vec<_> =
                    [resource].into_iter().chain(place).chain([policy]).copied().collect();
                let (site, offset) = (site(self, &args)?, self.immediate(*offset)?);
                let value = self.at_site(
                    &site,
                    BufferOp::Load,
                    &[],
                    offset,
                    Some(self.lds_unit(call, *size)?),
                )[0];
                return self.put_in_lds(value, *lds, offset);
            }
            _ => return Err(call.mismatch()),
        };
        Ok(self.record(&results))
    }

    fn site(&mut self, call: Call, args: &[Operand], is_indexed: bool) -> Result<Site> {
        let [resource, ref index @ .., offset, uniform_offset, policy] = *args else {
            return Err(call.mismatch());
        };
        call.check(index.len() == usize::from(is_indexed))?;
        call.check(matches!(resource.ty, Type::Resource | Type::DESCRIPTOR))?;
        Ok(Site {
            descriptor: self.pieces(resource)?[0],
            index: index.first().map(|&index| self.scalar_of(index, Scalar::WORD)).transpose()?,
            offset: self.scalar_of(offset, Scalar::WORD)?,
            uniform_offset: self.scalar_of(uniform_offset, Scalar::WORD)?,
            policy: self.immediate(policy)?,
        })
    }

    /// The type and the offset of each piece of `ty`, which must have no padding.
    fn whole_pieces(&mut self, call: Call, ty: Type) -> Result<Vec<(ir::Type, u32)>> {
        call.check(ty.lanes().is_some_and(|(scalar, _)| scalar.padding() == 0))?;
        let mut end = 0;
        let place = |ty: ir::Type| {
            end += ty.bytes();
            (ty, end - ty.bytes())
        };
        Ok(self.context.layouts.pieces(ty)?.iter().map(|piece| piece.clif()).map(place).collect())
    }

    /// Makes the access `at` bytes past `site`.
    fn at_site(
        &mut self,
        site: &Site,
        op: BufferOp,
        values: &[Value],
        at: u32,
        result: Option<ir::Type>,
    ) -> Values {
        use Intrinsic::*;
        let (intrinsics, code) = match op {
            BufferOp::Load | BufferOp::LoadToLds => ([BufferLoad, StructBufferLoad], None),
            BufferOp::Store => ([BufferStore, StructBufferStore], None),
            BufferOp::Rmw(op) => ([BufferAtomicRmw, StructBufferAtomicRmw], Some(op as u32)),
            BufferOp::Cas => ([BufferAtomicCas, StructBufferAtomicCas], None),
        };
        let offset = self.with_constant(Opcode::Iadd, site.offset, at.into());
        let mut args = Values::from_slice(values);
        args.extend(
            [site.descriptor].into_iter().chain(site.index).chain([offset, site.uniform_offset]),
        );
        let codes: Vec<_> = code.into_iter().chain([site.policy]).collect();
        let intrinsic = intrinsics[usize::from(site.index.is_some())];
        let inst = self.call_with_codes(intrinsic, &args, &codes, result.as_slice());
        self.builder.function.body.dfg.inst_results(inst).into()
    }

    fn lds_unit(&self, call: Call, size: Operand) -> Result<ir::Type> {
        let bytes = u16::try_from(self.immediate(size)?).ok().filter(|&bytes| bytes <= 4);
        bytes.and_then(ir::Type::int_with_byte_size).ok_or_else(|| call.mismatch())
    }

    fn global_to_lds(&mut self, call: Call) -> Result<Span> {
        let [from, lds, size, offset, _cache_hints] = call.exactly()?;
        let (ty, offset) = (self.lds_unit(call, size)?, self.immediate(offset)?);
        let (address, space) = self.address(from)?;
        let address = self.with_constant(Opcode::Iadd, address, i128::from(offset as i32) as u128);
        let value = self.load_one(&Place::new(address, Memory::Space(space), 1), ty, 0);
        self.put_in_lds(value, lds, offset)
    }

    /// Each lane's value fills a word of its own, from `offset` bytes past `base`.
    fn put_in_lds(&mut self, value: Value, base: Operand, offset: u32) -> Result<Span> {
        let base = self.scalar_of(base, Scalar::Pointer(AddressSpace::Lds as _))?;
        let base = self.builder.apply(Intrinsic::ReadFirstLane, &[base], types::I32);
        let base = self.with_constant(Opcode::Iadd, base, offset.into());
        let lane = self.builder.apply(Intrinsic::LaneId, &[], types::I32);
        let own = self.shift(Opcode::Ishl, lane, 2);
        let place =
            Place::new(self.binary(Opcode::Iadd, base, own), Memory::Space(AddressSpace::Lds), 4);
        let word = self.resize(value, types::I32, Signedness::Unsigned);
        self.store_one(&place, word, 0);
        Ok(Span::default())
    }
}
