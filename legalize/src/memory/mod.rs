//! Loads and stores of any type, and casts between address spaces.

mod atomic;
mod buffer;
mod bulk;
mod combined;

use crate::emit::{Emitter, Operand, Values};
use crate::legal::is_split;
use crate::op::{Op, Signedness};
use crate::vector::{Lane, Lanes};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Inst, MemFlagsData, Opcode, Type, Value};
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Facts, FlaggedBuilder, Flags, Intrinsic};

/// Where and how memory is accessed, unless atomically.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    address: Value,
    offset: i32,
    space: AddressSpace,
    /// The alignment of the address plus the offset, in bytes.
    align: u32,
    readonly: bool,
    volatile: bool,
    flags: Flags,
}

impl Place {
    pub fn new(address: Value, space: AddressSpace, align: u32) -> Self {
        let readonly = space == AddressSpace::Constant;
        Self { address, offset: 0, space, align, readonly, volatile: false, flags: Flags::NONE }
    }

    fn facts(self) -> Facts {
        Facts { flags: self.flags, align_log2: self.align.ilog2() as u8, ..Facts::default() }
    }
}

impl Emitter<'_> {
    pub fn legalize_access(&mut self, inst: Inst, access: Access) {
        use Opcode::*;
        if access.atomicity.is_some() {
            return self.legalize_atomic(inst, access);
        }
        let Access { address, offset, space, ty, align, readonly, volatile, .. } = access;
        let opcode = self.dfg().insts[inst].opcode();
        let is_swapped = self.function.is_big_endian(inst);
        let is_misaligned = self.caps.is_misaligned(space, ty.bytes(), align);
        if matches!(opcode, Load | Store | Call) && !(is_split(ty) || is_swapped || is_misaligned) {
            return self.keep(inst);
        }
        let flags = self.function.facts[inst].flags;
        let mut place = Place { address, offset, space, align, readonly, volatile, flags };
        if is_misaligned {
            let zeros = self.known(address).trailing_zeros().min(offset.trailing_zeros());
            place.align = align.max(1 << zeros.min(2));
        }
        let carrier = if is_split(ty) { self.carrier_of(ty) } else { ty };
        if self.refusal.is_some() {
            return;
        }
        let ordered = |e: &mut Self, value| {
            if !is_swapped {
                return value;
            }
            let words = e.words(value);
            let words = e.swap_lane_bytes(&words, ty);
            e.join(carrier, &words)
        };
        if let AccessKind::Store(value) = access.kind {
            let truncates = matches!(opcode, Istore8 | Istore16 | Istore32);
            let value = if truncates {
                let whole = self.scalar(value);
                self.unsigned(ty, whole)
            } else {
                self.pack(value)
            };
            let value = ordered(self, value);
            return self.write(place, value);
        }
        let (result, loaded) = (self.dfg().first_result(inst), self.read(place, carrier));
        let loaded = ordered(self, loaded);
        if matches!(opcode, Load | Call) {
            return self.unpack(result, loaded);
        }
        let is_signed =
            matches!(opcode, Sload8 | Sload16 | Sload32 | Sload8x8 | Sload16x4 | Sload32x2);
        let words = self.words(loaded);
        let lanes = self.words_to_lanes(&words, ty.lane_type());
        let wide = self.type_of(result).lane_type();
        let lanes = self.extend_lanes(&lanes, ty, wide, Signedness::when(is_signed));
        self.define(result, &lanes);
    }

    /// The place `bytes` further on.
    pub fn advanced(&mut self, place: Place, bytes: u32) -> Place {
        let align = 1 << (place.align | bytes).trailing_zeros();
        // An address that is accessed itself lies in the same object as the bytes after it.
        let inbounds = if place.offset == 0 && bytes > 0 { Flags::INBOUNDS } else { Flags::NONE };
        match place.offset.checked_add_unsigned(bytes) {
            Some(offset) => Place { offset, align, flags: place.flags | inbounds, ..place },
            None => Place { address: self.add(place.address, bytes), align, ..place },
        }
    }

    /// The integer type in which an access must be made piece by piece, if it is misaligned.
    fn piece_type(&self, place: Place, ty: Type) -> Option<Type> {
        let is_misaligned = self.caps.is_misaligned(place.space, ty.bytes(), place.align);
        Type::int_with_byte_size(place.align as u16).filter(|_| is_misaligned)
    }

    fn memory_flags(&mut self, place: Place) -> MemFlagsData {
        let flags = place.space.flags(&mut self.function.body);
        if place.readonly { flags.with_readonly() } else { flags }
    }

    /// The address and the space, as the intrinsics take them.
    fn volatile_operands(&mut self, place: Place) -> (Value, Value) {
        let (ty, facts) = (self.type_of(place.address), (place.flags & Flags::INBOUNDS).into());
        let terms = [place.address, place.offset.value(self, ty)];
        (self.compute(Opcode::Iadd.into(), &terms, ty, facts), self.space_code(place.space))
    }

    fn space_code(&mut self, space: AddressSpace) -> Value {
        (space as u32).value(self, I32)
    }

    /// Loads a legal scalar or a tuple.
    pub fn read(&mut self, place: Place, ty: Type) -> Value {
        if let Some(piece) = self.piece_type(place, ty) {
            let pieces: Lanes = (0..ty.bytes())
                .step_by(piece.bytes() as usize)
                .map(|start| {
                    let place = self.advanced(place, start);
                    Lane::Alone(self.read(place, piece))
                })
                .collect();
            let words = self.lanes_to_words(&pieces, piece);
            return self.join(ty, &words);
        }
        if place.volatile {
            let (address, space) = self.volatile_operands(place);
            return self.build(
                Intrinsic::LoadVolatile.into(),
                &[address, space],
                ty,
                place.facts(),
            );
        }
        let flags = self.memory_flags(place);
        self.ins_with(place.facts()).read(ty, flags, place.address, place.offset)
    }

    /// Stores a legal scalar or a tuple.
    fn write(&mut self, place: Place, value: Value) {
        if let Some(piece) = self.piece_type(place, self.type_of(value)) {
            let words = self.words(value);
            let starts = (0..).step_by(piece.bytes() as usize);
            for (start, lane) in starts.zip(self.words_to_lanes(&words, piece)) {
                let (place, value) = (self.advanced(place, start), self.lane_value(lane, piece));
                self.write(place, value);
            }
        } else if place.volatile {
            let (address, space) = self.volatile_operands(place);
            self.call(Intrinsic::StoreVolatile, &[address, value, space], &[], place.facts());
        } else {
            let flags = self.memory_flags(place);
            self.ins_with(place.facts()).write(flags, value, place.address, place.offset);
        }
    }

    fn aperture(&mut self, space: AddressSpace) -> Value {
        let code = self.space_code(space);
        self.build(Op::Gpu(Intrinsic::Aperture), &[code], I32, Facts::default())
    }

    /// An address in LDS or private memory, which is not null, as a flat one.
    pub fn flat_address(&mut self, address: Value, space: AddressSpace) -> Value {
        let aperture = self.aperture(space);
        self.concat(address, aperture)
    }

    /// The result of `gpu_to_flat` or `gpu_from_flat`.
    pub fn cast_address(&mut self, inst: Inst, intrinsic: Intrinsic) -> Value {
        let args = Values::from_slice(self.dfg().inst_args(inst));
        let address = args[0];
        if intrinsic == Intrinsic::FromFlat {
            let low = self.low(address);
            return self.select(address, low, -1);
        }
        let flat = self.flat_address(address, self.space_named(args[1]));
        if self.known(address).umax() < u32::MAX.into() {
            return flat;
        }
        let is_null = self.icmp(IntCC::Equal, address, -1);
        self.choose(I64, is_null, 0, flat)
    }

    /// The space that a constant operand names, as the verifier has made sure.
    fn space_named(&self, code: Value) -> AddressSpace {
        self.bits(code).and_then(AddressSpace::from_code).unwrap_or(AddressSpace::Flat)
    }
}
