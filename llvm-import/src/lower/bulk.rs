//! Accesses of many elements: block copies and fills, and masked vectors.

use super::body::{Body, element_of, same_types};
use super::memory::{Memory, Place};
use super::pointer::space_of;
use super::value::Values;
use crate::ast::{Access, Operand, Signedness, Span};
use crate::layout::Piece;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{InstBuilder, Value, types};
use halfwave_gpu_ir::{AddressSpace, Error, Intrinsic, Result};

/// What a block of memory is set to.
#[derive(Clone, Copy)]
enum Source {
    Copy(Place),
    Fill(Value),
}

impl Body<'_> {
    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub fn bulk(
        &mut self,
        intrinsic: Intrinsic,
        operands: [Operand; 4],
        align_log2: u8,
    ) -> Result<()> {
        let [target, source, length, volatile] = operands;
        let (target, target_space) = self.address(target)?;
        let (source, source_space) = match intrinsic {
            Intrinsic::Memset => (self.scalar_of(source, Scalar::BYTE)?, None),
            _ => self.address(source).map(|(address, space)| (address, Some(space)))?,
        };
        let bits = element_of(&[length], Scalar::is_int)?.bits();
        if self.immediate(volatile)? != 0 {
            let place = |address, space| Place {
                access: Access { volatile: true, ..Access::default() },
                ..Place::new(address, Memory::Space(space), 1 << align_log2)
            };
            let from = source_space
                .map_or(Source::Fill(source), |space| Source::Copy(place(source, space)));
            return self.volatile_transfer(place(target, target_space), from, length);
        }
        let length = self.scalar(length)?;
        let ty = if bits > 32 { types::I64 } else { types::I32 };
        let args = [target, source, self.resize(length, ty, Signedness::Unsigned)];
        self.transfer(intrinsic, args, (target_space, source_space), align_log2);
        Ok(())
    }

    /// All is read before any is written, since the two places may overlap.
    fn volatile_transfer(&mut self, target: Place, source: Source, length: Operand) -> Result<()> {
        const MOST_BYTES: u128 = 4096;
        let Some(length @ ..=MOST_BYTES) = self.context.ast.bits(length) else {
            return Err(Error::unsupported(format!(
                "a volatile copy or fill must have a constant length of at most {MOST_BYTES} bytes"
            )));
        };
        let mut offset = 0;
        let mut values = Vec::new();
        for piece in Piece::split(Scalar::BYTE, length as u32) {
            let value = match source {
                Source::Copy(place) => self.load_one(&place, piece.clif(), offset),
                Source::Fill(byte) if piece.count == 1 => byte,
                Source::Fill(byte) => self.builder.ins().splat(piece.clif(), byte),
            };
            values.push((value, offset));
            offset += piece.count;
        }
        values.into_iter().for_each(|(value, offset)| self.store_one(&target, value, offset));
        Ok(())
    }

    pub fn transfer(
        &mut self,
        intrinsic: Intrinsic,
        args: [Value; 3],
        (target, source): (AddressSpace, Option<AddressSpace>),
        align_log2: u8,
    ) {
        let spaces: Vec<u32> =
            [Some(target), source].into_iter().flatten().map(|space| space as u32).collect();
        let inst = self.call_with_codes(intrinsic, &args, &spaces, &[]);
        self.builder.function.facts[inst].align_log2 = align_log2;
    }

    /// The place and offset of each element that a masked access names, with its lane of the mask.
    fn masked_places(
        &mut self,
        pointer: Operand,
        mask: Operand,
        ty: Type,
        align: u32,
    ) -> Result<Vec<(Place, u32, Value)>> {
        let scalar = element_of(&[Operand { ty, ..mask }], |scalar| scalar.padding() == 0)?;
        same_types(ty.with_lane(Scalar::BOOL), &[mask])?;
        let lane = element_of(&[pointer], Scalar::is_pointer)?;
        let memory = Memory::Space(space_of(lane)?);
        let is_scattered = matches!(pointer.ty, Type::Vector(..));
        if is_scattered {
            same_types(ty.with_lane(lane), &[pointer])?;
        }
        let step = if is_scattered { 0 } else { scalar.bits() / 8 };
        let addresses = self.lanes(pointer)?;
        let places = addresses.iter().cycle().map(|&address| Place::new(address, memory, align));
        Ok((0..)
            .zip(places)
            .zip(self.lanes(mask)?)
            .map(|((lane, place), enabled)| (place, lane * step, enabled))
            .collect())
    }

    /// `llvm.masked.load` and `llvm.masked.gather`.
    pub fn masked_load(
        &mut self,
        [pointer, mask, otherwise]: [Operand; 3],
        align: u32,
    ) -> Result<Span> {
        let places = self.masked_places(pointer, mask, otherwise.ty, align)?;
        let mut values = Values::new();
        for ((place, offset, enabled), otherwise) in places.into_iter().zip(self.lanes(otherwise)?)
        {
            let ty = self.builder.type_of(otherwise);
            values.extend(
                self.only_if(enabled, Some(otherwise), |body| {
                    Some(body.load_one(&place, ty, offset))
                }),
            );
        }
        Ok(self.record(&values))
    }

    /// `llvm.masked.store` and `llvm.masked.scatter`.
    pub fn masked_store(&mut self, [value, pointer, mask]: [Operand; 3], align: u32) -> Result<()> {
        let places = self.masked_places(pointer, mask, value.ty, align)?;
        for ((place, offset, enabled), value) in places.into_iter().zip(self.lanes(value)?) {
            self.only_if(enabled, None, |body| {
                body.store_one(&place, value, offset);
                None
            });
        }
        Ok(())
    }
}
