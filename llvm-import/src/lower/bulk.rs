//! Accesses of many elements: block copies and fills, and masked vectors.

use super::body::{Body, element_of, same_types};
use super::memory::{Memory, Place};
use super::pointer::space_of;
use super::require;
use super::value::Values;
use crate::ast::Signedness::Unsigned;
use crate::ast::{Access, Operand, Span};
use crate::layout::Piece;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{AddressSpace, Facts, Intrinsic, Result};

/// The most bytes that a volatile transfer, or one through a buffer, moves without a loop.
const LONGEST_UNROLLED: u128 = 256;
const WIDEST_STEP_LOG2: u32 = 4;
/// The address at the start of a buffer's descriptor.
const BUFFER_BASE: Scalar = Scalar::Int(48);

/// What a block of memory is set to.
#[derive(Clone, Copy)]
enum Source {
    Copy(Place),
    Fill(Value),
}

/// Where the elements of a masked access lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// Each lane has its place, whether or not it is enabled.
    ByLane,
    /// The enabled lanes lie side by side.
    Packed,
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
        let volatile = self.immediate(volatile)? != 0;
        let access = Access { volatile, align_log2: Some(align_log2), ..Access::default() };
        let bytes = Type::Scalar(Scalar::BYTE);
        let target = self.place(target, bytes, access, Facts::default())?;
        let source = match intrinsic {
            Intrinsic::Memset => Source::Fill(self.scalar_of(source, Scalar::BYTE)?),
            _ => Source::Copy(self.place(source, bytes, access, Facts::default())?),
        };
        let bits = element_of(&[length], Scalar::is_int)?.bits();
        let known = self.context.ast.bits(length);
        let length = self.scalar(length)?;
        let length = self.resize(length, if bits > 32 { types::I64 } else { types::I32 }, Unsigned);
        let plain_source = match source {
            Source::Fill(byte) => Some((byte, None)),
            Source::Copy(place) => place.space().map(|space| (place.address, Some(space))),
        };
        match (target.space().zip(plain_source), known, source) {
            (Some((to, (value, from))), ..) if !volatile => {
                self.transfer(intrinsic, [target.address, value, length], (to, from), align_log2);
            }
            (_, Some(length @ ..=LONGEST_UNROLLED), _) => {
                self.transfer_at_once(target, source, length as u32);
            }
            (.., Source::Copy(source)) if intrinsic == Intrinsic::Memmove => {
                let whole_log2 = known.map_or(0, u128::trailing_zeros);
                self.move_in_loop(target, source, length, whole_log2.min(WIDEST_STEP_LOG2));
            }
            _ => self.transfer_in_loops(target, source, length),
        }
        Ok(())
    }

    /// All is read before any is written, since the two places may overlap.
    fn transfer_at_once(&mut self, target: Place, source: Source, length: u32) {
        let mut offset = 0;
        let mut values = Vec::new();
        for piece in Piece::split(Scalar::BYTE, length) {
            let value = match source {
                Source::Copy(place) => self.load_one(&place, piece.clif(), offset),
                Source::Fill(byte) if piece.count == 1 => byte,
                Source::Fill(byte) => self.builder.ins().splat(piece.clif(), byte),
            };
            values.push((value, offset));
            offset += piece.count;
        }
        values.into_iter().for_each(|(value, offset)| self.store_one(&target, value, offset));
    }

    /// Transfers `1 << step_log2` bytes at a time while any of `length` remain. `offset` says
    /// where, from how many remain before the step.
    fn transfer_steps(
        &mut self,
        (target, source): (Place, Source),
        length: Value,
        step_log2: u32,
        offset: impl FnOnce(&mut Self, Value) -> Value,
    ) {
        self.repeat_while_nonzero(&[length], |body, state| {
            let offset = offset(body, state[0]);
            let mut advance = |mut place: Place| {
                let offset = body.resize(offset, body.builder.type_of(place.address), Unsigned);
                place.address = body.binary(Opcode::Iadd, place.address, offset);
                place.facts.align_log2 = place.facts.align_log2.min(step_log2 as u8);
                place
            };
            let source = match source {
                Source::Copy(place) => Source::Copy(advance(place)),
                fill @ Source::Fill(_) => fill,
            };
            let target = advance(target);
            body.transfer_at_once(target, source, 1 << step_log2);
            Values::from_slice(&[body.with_constant(Opcode::Isub, state[0], 1 << step_log2)])
        });
    }

    /// Goes upward in the widest steps, and then by bytes.
    fn transfer_in_loops(&mut self, target: Place, source: Source, length: Value) {
        let tail = self.with_constant(Opcode::Band, length, (1 << WIDEST_STEP_LOG2) - 1);
        let most = self.binary(Opcode::Isub, length, tail);
        for (bytes, end, step_log2) in [(most, most, WIDEST_STEP_LOG2), (tail, length, 0)] {
            self.transfer_steps((target, source), bytes, step_log2, |body, remaining| {
                body.binary(Opcode::Isub, end, remaining)
            });
        }
    }

    /// Goes downward if the target is above the source, so that no byte is overwritten unread.
    fn move_in_loop(&mut self, target: Place, source: Place, length: Value, step_log2: u32) {
        let [to, from] = [target, source].map(|place| self.flat_address(place));
        let descends = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, to, from);
        self.transfer_steps(
            (target, Source::Copy(source)),
            length,
            step_log2,
            |body, remaining| {
                let from_top = body.with_constant(Opcode::Isub, remaining, 1 << step_log2);
                let from_bottom = body.binary(Opcode::Isub, length, remaining);
                body.builder.ins().select(descends, from_top, from_bottom)
            },
        );
    }

    fn flat_address(&mut self, place: Place) -> Value {
        match place.memory {
            Memory::Space(space @ (AddressSpace::Lds | AddressSpace::Private)) => {
                self.segment_to_flat(place.address, space)
            }
            Memory::Space(_) => place.address,
            Memory::Buffer { resource, .. } => {
                let [low, high] = [0, 1].map(|at| self.builder.ins().extractlane(resource, at));
                let words = self.builder.ins().iconcat(low, high);
                let base = self.normalize(words, BUFFER_BASE);
                let offset = self.resize(place.address, types::I64, Unsigned);
                self.binary(Opcode::Iadd, base, offset)
            }
        }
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
        spacing: Spacing,
    ) -> Result<Vec<(Place, u32, Value)>> {
        let scalar = element_of(&[Operand { ty, ..mask }], |scalar| scalar.padding() == 0)?;
        same_types(ty.with_lane(Scalar::BOOL), &[mask])?;
        let is_scattered = pointer.ty.is_vector();
        if is_scattered {
            same_types(pointer.ty.with_lane(Scalar::BOOL), &[mask])?;
        }
        let step = if is_scattered { 0 } else { scalar.bits() / 8 };
        let (mut places, enabled) = (Vec::new(), self.lanes(mask)?);
        if pointer.ty.elements().0 == Type::FatPointer {
            let uniform_offset = self.code(0);
            for &[resource, offset] in self.pieces(pointer)?.as_chunks().0 {
                let memory = Memory::Buffer { resource, uniform_offset, policy: 0 };
                places.push(Place::new(offset, memory, align));
            }
        } else {
            let memory = Memory::Space(space_of(element_of(&[pointer], Scalar::is_pointer)?)?);
            places.extend(self.lanes(pointer)?.into_iter().map(|at| Place::new(at, memory, align)));
        }
        if spacing == Spacing::Packed {
            require(!is_scattered, || format!("expected one pointer, not {}", pointer.ty))?;
            let mut next = Place::new(places[0].address, places[0].memory, align.min(step));
            let advance = |enabled| {
                let place = next;
                let past = self.with_constant(Opcode::Iadd, place.address, step.into());
                next.address = self.builder.ins().select(enabled, past, place.address);
                (place, 0, enabled)
            };
            return Ok(enabled.into_iter().map(advance).collect());
        }
        Ok((0..)
            .zip(places.into_iter().cycle())
            .zip(enabled)
            .map(|((lane, place), enabled)| (place, lane * step, enabled))
            .collect())
    }

    /// `llvm.masked.load`, `gather` and `expandload`.
    pub fn masked_load(
        &mut self,
        [pointer, mask, otherwise]: [Operand; 3],
        align: u32,
        spacing: Spacing,
    ) -> Result<Span> {
        let places = self.masked_places(pointer, mask, otherwise.ty, align, spacing)?;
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

    /// `llvm.masked.store`, `scatter` and `compressstore`.
    pub fn masked_store(
        &mut self,
        [value, pointer, mask]: [Operand; 3],
        align: u32,
        spacing: Spacing,
    ) -> Result<()> {
        let places = self.masked_places(pointer, mask, value.ty, align, spacing)?;
        for ((place, offset, enabled), value) in places.into_iter().zip(self.lanes(value)?) {
            self.only_if(enabled, None, |body| {
                body.store_one(&place, value, offset);
                None
            });
        }
        Ok(())
    }
}
