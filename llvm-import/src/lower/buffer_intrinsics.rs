//! The intrinsics for buffers of structures, atomics in buffers, and loads to LDS.

use super::body::Body;
use super::builtin::Call;
use super::value::Values;
use crate::ast::{Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, Opcode, Value};
use halfwave_gpu_ir::{AddressSpace, Flags, Intrinsic, Result, RmwOp};

/// What one of them does.
#[derive(Clone, Copy)]
pub enum BufferOp {
    Load,
    Store,
    Rmw(RmwOp),
    Cas,
    LoadToLds { is_async: bool },
}

#[derive(Clone, Copy)]
pub enum BufferIntrinsic {
    Raw(BufferOp),
    Indexed(BufferOp),
    GlobalToLds { is_async: bool },
}

impl BufferIntrinsic {
    /// The one that `llvm.amdgcn.NAME` is.
    pub fn named(name: &str) -> Option<Self> {
        let is_async = name.contains(".async.");
        if let "global.load.lds" | "global.load.async.lds" | "load.to.lds" | "load.async.to.lds" =
            name
        {
            return Some(Self::GlobalToLds { is_async });
        }
        let (kind, name) = name.split_once('.')?;
        let op = match name.strip_prefix("ptr.").unwrap_or(name).strip_prefix("buffer.")? {
            "load" => BufferOp::Load,
            "store" => BufferOp::Store,
            "load.lds" | "load.async.lds" => BufferOp::LoadToLds { is_async },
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
    /// The constants before the policy.
    codes: Vec<u32>,
    policy: u32,
}

impl Body<'_> {
    pub fn buffer_intrinsic(&mut self, intrinsic: BufferIntrinsic, call: Call) -> Result<Span> {
        let (op, is_indexed) = match intrinsic {
            BufferIntrinsic::Raw(op) => (op, false),
            BufferIntrinsic::Indexed(op) => (op, true),
            BufferIntrinsic::GlobalToLds { is_async } => return self.global_to_lds(call, is_async),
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
            (
                BufferOp::LoadToLds { is_async },
                [resource, lds, size, place @ .., offset, policy],
            ) => {
                let args: Vec<_> =
                    [resource].into_iter().chain(place).chain([policy]).copied().collect();
                let (site, offset) = (site(self, &args)?, self.immediate(*offset)?);
                let (lds, codes) =
                    (self.lds_base(*lds, offset)?, [self.immediate(*size)?, is_async.into()]);
                self.at_site(&Site { codes: codes.into(), ..site }, op, &[lds], offset, None)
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
            codes: Vec::new(),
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
            BufferOp::Load => ([BufferLoad, StructBufferLoad], None),
            BufferOp::LoadToLds { .. } => ([BufferLoadToLds, StructBufferLoadToLds], None),
            BufferOp::Store => ([BufferStore, StructBufferStore], None),
            BufferOp::Rmw(op) => ([BufferAtomicRmw, StructBufferAtomicRmw], Some(op as u32)),
            BufferOp::Cas => ([BufferAtomicCas, StructBufferAtomicCas], None),
        };
        let offset = self.with_constant(Opcode::Iadd, site.offset, at.into());
        let mut args = Values::from_slice(values);
        args.extend(
            [site.descriptor].into_iter().chain(site.index).chain([offset, site.uniform_offset]),
        );
        let codes: Vec<_> = code.iter().chain(&site.codes).chain([&site.policy]).copied().collect();
        let intrinsic = intrinsics[usize::from(site.index.is_some())];
        let inst = self.call_with_codes(intrinsic, &args, &codes, result.as_slice());
        // These stand for the instructions, whatever those do with denormals.
        if let BufferOp::Rmw(RmwOp::Fadd) = op {
            self.builder.function.facts[inst] = Flags::MAY_FLUSH.into();
        }
        self.builder.function.body.dfg.inst_results(inst).into()
    }

    fn global_to_lds(&mut self, call: Call, is_async: bool) -> Result<Span> {
        let [from, lds, size, offset, cache] = call.exactly()?;
        let (offset, (address, space)) = (self.immediate(offset)?, self.address(from)?);
        call.check(space == AddressSpace::Global)?;
        let address = self.with_constant(Opcode::Iadd, address, i128::from(offset as i32) as u128);
        let codes = [self.immediate(size)?, is_async.into(), self.immediate(cache)?];
        let args = [self.lds_base(lds, offset)?, address];
        self.call_with_codes(Intrinsic::LoadToLds, &args, &codes, &[]);
        Ok(Span::default())
    }

    /// The instruction's offset counts in LDS as well as in memory.
    fn lds_base(&mut self, base: Operand, offset: u32) -> Result<Value> {
        let base = self.scalar_of(base, Scalar::Pointer(AddressSpace::Lds as _))?;
        Ok(self.with_constant(Opcode::Iadd, base, offset.into()))
    }
}
