//! Making addresses: `getelementptr` and `addrspacecast`.

use super::body::{Body, element_of, same_types};
use super::cast::{Conversion, impossible, same_shape};
use super::emit::Operator::Native;
use super::value::{Grain, Part, Values};
use super::vector::element_parts;
use super::{Context, require};
use crate::ast::{Datum, Operand, Span};
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, Opcode, Value};
use halfwave_gpu_ir::{AddressSpace, Error, Facts, Flags, Intrinsic, Result};
use smallvec::SmallVec;

/// The null pointer of LDS and private memory, where 0 is an ordinary address.
pub const SEGMENT_NULL: u64 = u32::MAX as u64;

/// What `getelementptr` adds to its base.
pub struct Offset {
    /// The indices that are not constant, each with the bytes of one step.
    pub scaled: SmallVec<[(Operand, u64); 2]>,
    pub constant: u64,
    /// A constant came before a variable index, so adding it last passes through other addresses.
    reordered: bool,
}

impl Context<'_> {
    pub fn offset(&self, source: Type, indices: &[Operand]) -> Result<Offset> {
        let mut offset = Offset { scaled: SmallVec::new(), constant: 0, reordered: false };
        let mut within = None;
        for &index in indices {
            let scalar = element_of(&[index], Scalar::is_int)?;
            let constant = self.ast.uniform_bits(index).map(|bits| scalar.signed(bits) as u64);
            let step = match within {
                None => Some((source, self.layouts.of(source)?.size)),
                Some(ty) => self.layouts.element(ty)?,
            };
            let (ty, bytes) = match (step, constant, within) {
                (Some((ty, size)), Some(count), _) => (ty, size.wrapping_mul(count)),
                (Some((ty, size)), None, _) => {
                    offset.reordered |= offset.constant != 0;
                    offset.scaled.push((index, size));
                    (ty, 0)
                }
                (None, Some(field), Some(ty)) => {
                    self.layouts.member(ty, field).map(|m| (m.ty, m.offset))?
                }
                _ => {
                    return Err(Error::invalid(
                        "only an array or a vector can have a variable index",
                    ));
                }
            };
            offset.constant = offset.constant.wrapping_add(bytes);
            within = Some(ty);
        }
        Ok(offset)
    }
}

impl Body<'_> {
    pub fn element_pointer(
        &mut self,
        source: Type,
        operands: &[Operand],
        ty: Type,
        facts: Facts,
    ) -> Result<Span> {
        let offset = self.context.offset(source, &operands[1..])?;
        let mut flags = facts.flags;
        if offset.reordered && !flags.contains(Flags::NUW) {
            flags = Flags::NONE;
        }
        if ty.elements().0 == Type::FatPointer {
            return self.with_buffer_offsets(operands[0], ty, |body, start, lane| {
                let lane = ty.is_vector().then_some((ty, lane));
                body.advance(start, Scalar::WORD, &offset, lane, Flags::NONE)
            });
        }
        let pointer = element_of(&operands[..1], Scalar::is_pointer)?;
        let Type::Vector(_, count) = ty else {
            let base = self.scalar(operands[0])?;
            let address = self.advance(base, pointer, &offset, None, flags)?;
            return Ok(self.record_parts([Part::Value(address)]));
        };
        let mut addresses = Values::new();
        for lane in 0..count {
            let base = self.broadcast_lane(operands[0], ty, lane)?;
            addresses.push(self.advance(base, pointer, &offset, Some((ty, lane)), flags)?);
            self.check_size()?;
        }
        Ok(self.record(&addresses))
    }

    /// Buffer pointers of type `ty`, with the resources of `base` and the offsets that `change`
    /// makes from each one's offset and lane. One pointer stands for a vector of it.
    fn with_buffer_offsets(
        &mut self,
        base: Operand,
        ty: Type,
        mut change: impl FnMut(&mut Self, Value, u16) -> Result<Value>,
    ) -> Result<Span> {
        limits::VALUE_SCALARS.check(self.context.layouts.scalars(ty)?)?;
        let (parts, count) = (self.parts(base)?, base.ty.elements().1);
        let mut changed = Vec::new();
        for lane in 0..ty.elements().1 {
            let pointer = element_parts(parts, count, lane % count);
            let start =
                self.materialize(self.scratch.parts[pointer.end as usize - 1], ir::types::I32);
            let offset = change(self, start, lane as u16)?;
            changed.extend([pointer.slice(0, 4), self.record(&[offset])]);
            self.check_size()?;
        }
        Ok(self.joined(&changed))
    }

    /// `llvm.ptrmask`, which changes only the offset of a buffer pointer.
    pub fn mask_pointer(&mut self, pointer: Operand, mask: Operand) -> Result<Span> {
        let from = element_of(&[mask], Scalar::is_int)?;
        same_types(pointer.ty.with_lane(from), &[mask])?;
        let masked = |body: &mut Self, address, mask, to| {
            let mask = body.convert_integer(mask, Conversion::unsigned(from, to));
            body.binary(Opcode::Band, address, mask)
        };
        if pointer.ty.elements().0 == Type::FatPointer {
            let masks = self.lanes(mask)?;
            return self.with_buffer_offsets(pointer, pointer.ty, |body, offset, lane| {
                Ok(masked(body, offset, masks[usize::from(lane)], Scalar::WORD))
            });
        }
        let to = element_of(&[pointer], Scalar::is_pointer)?;
        self.map(&[pointer, mask], Grain::Lanes, |body, args| masked(body, args[0], args[1], to))
    }

    /// A lane of an operand that is a vector shaped like `ty`, or a scalar that stands for one.
    fn broadcast_lane(&mut self, operand: Operand, ty: Type, lane: u16) -> Result<Value> {
        let Type::Vector(scalar, _) = operand.ty else { return self.scalar(operand) };
        same_types(ty.with_lane(scalar), &[operand])?;
        let parts = self.parts(operand)?;
        Ok(self.materialize(self.scratch.parts[parts.range()][usize::from(lane)], scalar.clif()))
    }

    fn advance(
        &mut self,
        mut address: Value,
        pointer: Scalar,
        offset: &Offset,
        lane: Option<(Type, u16)>,
        flags: Flags,
    ) -> Result<Value> {
        let signed = if flags.contains(Flags::INBOUNDS) { Flags::NSW } else { Flags::NONE };
        let scaling = Facts::from((flags & Flags::NUW) | signed);
        for &(index, size) in &offset.scaled {
            let value = match lane {
                Some((ty, lane)) => self.broadcast_lane(index, ty, lane)?,
                None => self.scalar(index)?,
            };
            let scalar = element_of(&[index], Scalar::is_int)?;
            let steps = self.convert_integer(value, Conversion::signed(scalar, pointer));
            let (opcode, factor) = match size & pointer.mask() as u64 {
                0 => continue,
                1 => (None, 1),
                size if size.is_power_of_two() => (Some(Opcode::Ishl), size.ilog2().into()),
                size => (Some(Opcode::Imul), size),
            };
            let bytes = opcode.map_or(steps, |opcode| {
                let factor = self.constant(pointer.clif(), factor);
                self.operate(Native(opcode), &[steps, factor], scaling)
            });
            let facts = Facts::from(flags | Flags::SAME_OBJECT);
            address = self.operate(Native(Opcode::Iadd), &[address, bytes], facts);
        }
        if offset.constant != 0 {
            let bytes = self.int(pointer.clif(), offset.constant.into());
            address = self.operate(Native(Opcode::Iadd), &[address, bytes], flags.into());
        }
        Ok(address)
    }

    pub fn change_address_space(&mut self, operand: Operand, ty: Type) -> Result<Span> {
        use AddressSpace::{Constant, Flat, Global, Lds, Private};
        if operand.ty.is_wide() || ty.is_wide() {
            return self.cast_to_buffer(operand, ty);
        }
        let (from, to) = same_shape(operand.ty, ty)?;
        let (intrinsic, segment) = match (space_of(from)?, space_of(to)?) {
            (Flat | Global | Constant, Flat | Global | Constant) => return self.parts(operand),
            (segment @ (Lds | Private), Flat) => (Intrinsic::ToFlat, segment),
            (Flat, segment) => (Intrinsic::FromFlat, segment),
            _ => return Err(Error::invalid(format!("{from} cannot be cast to {to}"))),
        };
        self.map(&[operand], Grain::Lanes, |body, args| {
            if operand.datum == Datum::Zero && intrinsic == Intrinsic::FromFlat {
                return body.constant(to.clif(), SEGMENT_NULL);
            }
            let segment = body.code(segment as u32);
            body.builder.apply(intrinsic, &[args[0], segment], to.clif())
        })
    }

    /// Only a resource, and the null of a flat or global pointer, have a buffer pointer.
    fn cast_to_buffer(&mut self, operand: Operand, ty: Type) -> Result<Span> {
        let ((from, count), to) = (operand.ty.elements(), ty.elements().0);
        require(operand.ty.with_element(to) == Some(ty), || impossible(operand.ty, ty))?;
        match (from, to, operand.datum) {
            (Type::Resource, Type::FatPointer, _) => {
                let (resources, zero) =
                    (self.parts(operand)?, self.record_parts([Part::Constant(0)]));
                let pointer = |lane| [element_parts(resources, count, lane), zero];
                Ok(self.joined(&(0..count).flat_map(pointer).collect::<Vec<_>>()))
            }
            (
                Type::Scalar(Scalar::Pointer(0 | 1 | 4)),
                Type::Resource | Type::FatPointer,
                datum @ (Datum::Zero | Datum::Undef),
            ) => self.parts(Operand { ty, datum }),
            _ => Err(Error::unsupported(impossible(operand.ty, ty))
                .with_help("make a buffer pointer with `llvm.amdgcn.make.buffer.rsrc`")),
        }
    }

    /// An address in LDS or private memory as a flat one.
    pub fn segment_to_flat(&mut self, address: Value, segment: AddressSpace) -> Value {
        let segment = self.code(segment as u32);
        self.builder.apply(Intrinsic::ToFlat, &[address, segment], ir::types::I64)
    }

    /// A scalar pointer, and the memory that it points into.
    pub fn address(&mut self, pointer: Operand) -> Result<(Value, AddressSpace)> {
        let scalar = element_of(&[pointer], Scalar::is_pointer)?;
        Ok((self.scalar(pointer)?, space_of(scalar)?))
    }
}

pub fn space_of(pointer: Scalar) -> Result<AddressSpace> {
    let Scalar::Pointer(number) = pointer else {
        return Err(Error::invalid(format!("expected a pointer, not {pointer}")));
    };
    AddressSpace::from_code(number.into())
        .ok_or_else(|| Error::unsupported(format!("address space {number} is not supported")))
}
