//! Loads, stores and atomics.

use super::body::{Body, element_of};
use super::buffer_atomic::BufferAtomic;
use super::emit::BitField;
use super::require;
use super::value::Values;
use crate::ast::{Access, Operand, Span};
use crate::layout::Piece;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Opcode, Value};
use halfwave_gpu_ir::{
    AddressSpace, Atomicity, Error, Facts, FlaggedBuilder, Flags, Intrinsic, Result, RmwOp,
    VOLATILE_POLICY,
};

#[derive(Clone, Copy)]
pub enum Memory {
    Space(AddressSpace),
    Buffer { resource: Value, uniform_offset: Value, policy: u32 },
}

/// Where and how a value is loaded or stored.
#[derive(Clone, Copy)]
pub struct Place {
    /// The address, or the offset within a buffer.
    pub address: Value,
    pub memory: Memory,
    pub access: Access,
    /// With the alignment of `address`.
    pub facts: Facts,
}

impl Place {
    /// For plain accesses.
    pub fn new(address: Value, memory: Memory, align: u32) -> Self {
        let facts = Facts { align_log2: align.ilog2() as u8, ..Facts::default() };
        Self { address, memory, access: Access::default(), facts }
    }

    /// Its memory, unless that is a buffer.
    pub fn space(&self) -> Option<AddressSpace> {
        match self.memory {
            Memory::Space(space) => Some(space),
            Memory::Buffer { .. } => None,
        }
    }

    /// How a load or store is made. No other work-item sees private memory, so there one that is
    /// both atomic and volatile is only volatile.
    fn transfer(&self) -> Access {
        match (self.memory, self.access) {
            (Memory::Space(AddressSpace::Private), access @ Access { volatile: true, .. }) => {
                Access { atomicity: None, ..access }
            }
            (_, access) => access,
        }
    }

    fn facts_at(&self, offset: u32) -> Facts {
        Facts { align_log2: self.facts.align_log2.min(offset.trailing_zeros() as u8), ..self.facts }
    }
}

/// The integers that cover `bits` packed bits in memory, each with its offset in bytes.
fn chunks(bits: u32) -> impl Iterator<Item = (Scalar, u32)> {
    let (mut offset, end) = (0, bits.div_ceil(8));
    std::iter::from_fn(move || {
        let bytes = (1 << (end - offset).checked_ilog2()?).min(16);
        offset += bytes;
        Some((Scalar::Int(8 * bytes as u8), offset - bytes))
    })
}

impl Body<'_> {
    /// The place of a value of type `ty` that `pointer` points to.
    pub fn place(
        &mut self,
        pointer: Operand,
        ty: Type,
        access: Access,
        mut facts: Facts,
    ) -> Result<Place> {
        let layout = self.context.layouts.of(ty)?;
        facts.align_log2 = access.align_log2.unwrap_or(layout.align_log2());
        if access.atomicity.is_some() {
            let pieces = self.context.layouts.pieces(ty)?;
            let is_whole = matches!(pieces[..], [piece] if piece.scalar.padding() == 0);
            let most_bytes = (1 << facts.align_log2).min(8);
            if !is_whole || layout.size > most_bytes {
                return Err(Error::unsupported(
                    "an atomic must be of 1, 2, 4 or 8 bytes, and aligned to its size",
                ));
            }
        }
        if !matches!(ty, Type::Scalar(scalar) if scalar.padding() == 0) {
            facts.leading_zeros = 0;
        }
        let (address, memory) = if pointer.ty == Type::FatPointer {
            let pieces = self.pieces(pointer)?;
            let policy = if access.volatile { VOLATILE_POLICY } else { 0 };
            (
                pieces[1],
                Memory::Buffer { resource: pieces[0], uniform_offset: self.code(0), policy },
            )
        } else {
            self.address(pointer).map(|(address, space)| (address, Memory::Space(space)))?
        };
        Ok(Place { address, memory, access, facts })
    }

    pub fn load(&mut self, place: Place, ty: Type) -> Result<Span> {
        let mut values = Values::new();
        for (field, mut offset) in self.context.layouts.fields(ty)? {
            let (scalar, count) = field.lanes().expect("a field is a scalar or a vector");
            if scalar.padding() == 0 {
                for piece in Piece::split(scalar, count) {
                    values.push(self.load_one(&place, piece.clif(), offset));
                    offset += piece.clif().bytes();
                }
                continue;
            }
            let load = |(chunk, at): (Scalar, u32)| BitField {
                value: self.load_one(&place, chunk.clif(), offset + at),
                start: 8 * at,
                width: chunk.bits(),
            };
            let fields: Vec<_> = chunks(count * scalar.bits()).map(load).collect();
            values.extend(
                (0..count).map(|lane| self.gather_bits(&fields, lane * scalar.bits(), scalar)),
            );
        }
        Ok(self.record(&values))
    }

    pub fn store(&mut self, place: Place, operand: Operand) -> Result<()> {
        let pieces = self.pieces(operand)?;
        let mut rest = &pieces[..];
        for (field, mut offset) in self.context.layouts.fields(operand.ty)? {
            let (scalar, count) = field.lanes().expect("a field is a scalar or a vector");
            let values;
            (values, rest) = rest.split_at(Piece::split(scalar, count).count());
            if scalar.padding() == 0 {
                for &value in values {
                    self.store_one(&place, value, offset);
                    offset += self.builder.type_of(value).bytes();
                }
                continue;
            }
            let fields = self.bit_fields(values, scalar);
            for (chunk, at) in chunks(count * scalar.bits()) {
                let value = self.gather_bits(&fields, 8 * at, chunk);
                self.store_one(&place, value, offset + at);
            }
        }
        Ok(())
    }

    fn plain_flags(&mut self, space: AddressSpace, ty: ir::Type, facts: Facts) -> MemFlagsData {
        let flags = self.builder.flags(space);
        if ty.bytes().ilog2() <= facts.align_log2.into() { flags.with_aligned() } else { flags }
    }

    fn moved(&mut self, address: Value, offset: u32) -> Value {
        if offset == 0 { address } else { self.with_constant(Opcode::Iadd, address, offset.into()) }
    }

    pub fn load_one(&mut self, place: &Place, ty: ir::Type, offset: u32) -> Value {
        if let Some(atomic) = BufferAtomic::of(place) {
            return self.load_from_buffer(atomic, ty);
        }
        let facts = place.facts_at(offset);
        let inst = match (place.memory, place.transfer()) {
            (Memory::Buffer { resource, uniform_offset, policy }, _) => {
                let args = [resource, self.moved(place.address, offset), uniform_offset];
                self.call_with_codes(Intrinsic::BufferLoad, &args, &[policy], &[ty])
            }
            (Memory::Space(space), Access { atomicity: Some(atomicity), .. }) => self
                .call_with_codes(
                    Intrinsic::AtomicLoad,
                    &[place.address],
                    &codes(space, atomicity),
                    &[ty],
                ),
            (Memory::Space(space), Access { volatile: true, .. }) => {
                let address = self.moved(place.address, offset);
                self.call_with_codes(Intrinsic::LoadVolatile, &[address], &[space as u32], &[ty])
            }
            (Memory::Space(space), Access { invariant, .. }) => {
                let flags = self.plain_flags(space, ty, facts);
                let flags = if invariant { flags.with_readonly() } else { flags };
                let value = self.builder.ins().read(ty, flags, place.address, offset as i32);
                return self.promise(value, facts);
            }
        };
        self.promise(self.builder.function.body.dfg.first_result(inst), facts)
    }

    pub fn store_one(&mut self, place: &Place, value: Value, offset: u32) {
        if let Some(atomic) = BufferAtomic::of(place) {
            return self.store_in_buffer(atomic, value);
        }
        let facts = place.facts_at(offset);
        let inst = match (place.memory, place.transfer()) {
            (Memory::Buffer { resource, uniform_offset, policy }, _) => {
                let args = [value, resource, self.moved(place.address, offset), uniform_offset];
                self.call_with_codes(Intrinsic::BufferStore, &args, &[policy], &[])
            }
            (Memory::Space(space), Access { atomicity: Some(atomicity), .. }) => self
                .call_with_codes(
                    Intrinsic::AtomicStore,
                    &[place.address, value],
                    &codes(space, atomicity),
                    &[],
                ),
            (Memory::Space(space), Access { volatile: true, .. }) => {
                let args = [self.moved(place.address, offset), value];
                self.call_with_codes(Intrinsic::StoreVolatile, &args, &[space as u32], &[])
            }
            (Memory::Space(space), _) => {
                let flags = self.plain_flags(space, self.builder.type_of(value), facts);
                self.builder.ins().write(flags, value, place.address, offset as i32)
            }
        };
        self.builder.function.facts[inst] = facts;
    }

    /// Calls an atomic that gives the old contents of the memory at `place`.
    fn atomic(
        &mut self,
        intrinsic: Intrinsic,
        place: Place,
        values: &[Value],
        ty: ir::Type,
    ) -> Value {
        let (Memory::Space(space), Some(atomicity)) = (place.memory, place.access.atomicity) else {
            unreachable!("an atomic has an ordering, and is not in a buffer")
        };
        let args: Values = [place.address].iter().chain(values).copied().collect();
        let inst = self.call_with_codes(intrinsic, &args, &codes(space, atomicity), &[ty]);
        self.promise(self.builder.function.body.dfg.first_result(inst), place.facts)
    }

    pub fn read_modify_write(
        &mut self,
        op: RmwOp,
        operands: &[Operand],
        access: Access,
        facts: Facts,
    ) -> Result<Span> {
        let operand = operands[1];
        let is_valid = match (op, operand.ty) {
            (RmwOp::Xchg, ty) => ty.lanes().is_some(),
            (_, ty) if op.is_float() => ty.lanes().is_some_and(|(scalar, _)| scalar.is_float()),
            (_, ty) => matches!(ty, Type::Scalar(Scalar::Int(_))),
        };
        require(is_valid, || format!("`atomicrmw {}` does not take {}", op.name(), operand.ty))?;
        let mut place = self.place(operands[0], operand.ty, access, facts)?;
        if op.is_float() {
            place.facts.flags |= self.source.flags
                & (Flags::COARSE_GRAINED | Flags::LOCAL_DEVICE | Flags::MAY_FLUSH);
        }
        let value = self.pieces(operand)?[0];
        let ty = self.builder.type_of(value);
        let exchanged = if op == RmwOp::Xchg { ir::Type::int(ty.bits() as u16) } else { None };
        let args = [self.builder.bitcast(exchanged.unwrap_or(ty), value), self.code(op as u32)];
        let old = match updated_buffer(&place, ty)? {
            Some(atomic) => {
                let scalar = element_of(&[operand], |_| true)?;
                self.update_in_buffer(atomic, op, scalar, args[0])
            }
            None => self.atomic(Intrinsic::AtomicRmw, place, &args, exchanged.unwrap_or(ty)),
        };
        let old = self.builder.bitcast(ty, old);
        Ok(self.record(&[old]))
    }

    pub fn compare_exchange(
        &mut self,
        operands: &[Operand],
        access: Access,
        facts: Facts,
    ) -> Result<Span> {
        let scalar = element_of(&operands[1..], |scalar| !scalar.is_float())?;
        let place = self.place(operands[0], operands[1].ty, access, facts)?;
        let values = [self.scalar(operands[1])?, self.scalar(operands[2])?];
        let old = match updated_buffer(&place, scalar.clif())? {
            Some(atomic) => self.swap_in_buffer(atomic, values),
            None => self.atomic(Intrinsic::AtomicCas, place, &values, scalar.clif()),
        };
        let succeeded = self.builder.ins().icmp(IntCC::Equal, old, values[0]);
        Ok(self.record(&[old, succeeded]))
    }

    pub fn fence(&mut self, Atomicity { ordering, scope }: Atomicity, facts: Facts) -> Span {
        let inst =
            self.call_with_codes(Intrinsic::Fence, &[], &[ordering as u32, scope as u32], &[]);
        self.builder.function.facts[inst] = facts;
        Span::default()
    }
}

/// The update of a `ty` at `place`, if that is in a buffer.
fn updated_buffer(place: &Place, ty: ir::Type) -> Result<Option<BufferAtomic>> {
    match BufferAtomic::of(place) {
        Some(_) if ty.bytes() < 4 => {
            Err(Error::unsupported("an atomic update of a buffer must be of 4 or 8 bytes"))
        }
        atomic => Ok(atomic),
    }
}

fn codes(space: AddressSpace, Atomicity { ordering, scope }: Atomicity) -> [u32; 3] {
    [space as u32, ordering as u32, scope as u32]
}
