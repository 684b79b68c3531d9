//! Addresses that reach their object by a way that the compiler cannot follow.

use crate::body::{Body, Variance};
use crate::memory::Area;
use crate::theme::{Feature, WORD};
use cranelift_codegen::ir::{InstBuilder, Opcode, StackSlotData, StackSlotKind, Type, Value};
use halfwave_gpu_ir::{AddressSpace, GpuBuilder, Intrinsic};

impl Body<'_> {
    /// The base of `area`, perhaps by way of an address outside it, or of another object's.
    pub fn disguised_base(&mut self, area: Area) -> Value {
        if !self.has(Feature::Disguises) || !self.rng.one_in(3) {
            return area.base;
        }
        if self.rng.one_in(2) {
            let distance = self.theme.straying(self.rng).into();
            let outside = self.with_constant(Opcode::Isub, area.base, distance);
            let outside = self.hidden(outside);
            return self.with_constant(Opcode::Iadd, outside, distance);
        }
        let other = self.other_object(area.space);
        let distance = self.op(Opcode::Isub, &[area.base, other]);
        let mut terms = [other, self.hidden(distance)];
        terms.rotate_left(self.rng.below(2) as usize);
        self.op(Opcode::Iadd, &terms)
    }

    /// The address of some writable object, of the type that `space` has.
    fn other_object(&mut self, space: AddressSpace) -> Value {
        let ty = space.pointer_type();
        let area = self.own_area().filter(|_| !self.rng.one_in(3));
        match area {
            Some(area) if area.space.pointer_type() == ty => area.base,
            Some(area) if space == AddressSpace::Flat => self.flat_base(area),
            _ => self.new_slot(ty),
        }
    }

    fn new_slot(&mut self, pointer: Type) -> Value {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
        let slot = self.builder.create_sized_stack_slot(data);
        self.builder.ins().stack_addr(pointer, slot, 0)
    }

    /// `value`, once it has been through memory or has had an unknown zero added.
    fn hidden(&mut self, value: Value) -> Value {
        let (ty, private) = (self.builder.type_of(value), AddressSpace::Private);
        if self.rng.one_in(2) {
            let (slot, space) = (self.new_slot(private.pointer_type()), self.word(private as u32));
            self.builder.call_intrinsic(Intrinsic::StoreVolatile, &[slot, value, space], &[]);
            return self.builder.apply(Intrinsic::LoadVolatile, &[slot, space], ty);
        }
        let variance = self.rng.pick(&[Variance::Uniform, Variance::Divergent]);
        let number = self.input(WORD, variance);
        let zero = self.unknown_zero(number);
        let zero = self.resize(zero, self.address_lane(value), Opcode::Uextend);
        self.op(Opcode::Iadd, &[value, zero])
    }

    /// No square is 2 modulo 4.
    pub fn unknown_zero(&mut self, number: Value) -> Value {
        let square = self.op(Opcode::Imul, &[number, number]);
        self.with_constant(Opcode::Band, square, 2)
    }
}
