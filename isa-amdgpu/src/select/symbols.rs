//! The addresses of stack slots, variables and functions.

use super::Selector;
use super::values::Words;
use crate::mir::{Class, Op, Operand};
use crate::plan::{LdsAddress, LdsName, TAG_SIZE_BITS, lds_name};
use crate::{convention, scratch};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    GlobalValueData, Inst, InstructionData, Opcode as Clif, StackSlot, Value, ValueDef,
};
use halfwave_gpu_ir::{AddressSpace, Callee, Error, FunctionKind, Result, Symbol};
use halfwave_machine_code as mc;

/// Where things are in the function's frame.
#[derive(Default)]
pub(super) struct Stack {
    slots: SecondaryMap<StackSlot, u32>,
    /// Where each struct argument is from the stack pointer, by its place among the parameters.
    pub objects: Vec<Option<u32>>,
    /// Set if the slots need more alignment than the stack pointer has.
    realignment: Option<Realignment>,
}

/// Slots are counted from the first multiple of `alignment` that is `start` bytes into the frame.
#[derive(Clone, Copy)]
struct Realignment {
    start: u32,
    alignment: u32,
}

impl Selector<'_> {
    /// Gives each stack slot that is used a place after the incoming arguments.
    pub(super) fn lay_out_slots(&mut self, argument_bytes: u32) -> Result<()> {
        let slots = &self.clif.body.sized_stack_slots;
        let used = || slots.iter().filter(|(slot, _)| self.tables.demand.slots.contains(*slot));
        let alignment = used().map(|(_, data)| 1u64 << data.align_shift.min(32)).fold(4, u64::max);
        let realigns = self.clif.kind == FunctionKind::Callable
            && alignment > convention::STACK_ALIGNMENT.into();
        let start = if realigns { 0 } else { u64::from(argument_bytes) };
        let mut end = start;
        for (slot, data) in used() {
            let offset = end.next_multiple_of((1u64 << data.align_shift.min(32)).max(4));
            self.stack.slots[slot] = offset as u32;
            end = offset + u64::from(data.size);
        }
        let bytes = end.next_multiple_of(4)
            + if realigns { u64::from(argument_bytes) + alignment } else { 0 };
        self.mir.outline.frame_bytes = scratch::check_size(bytes)?;
        self.stack.realignment =
            realigns.then_some(Realignment { start: argument_bytes, alignment: alignment as u32 });
        Ok(())
    }

    /// Where `address` is from a callable's stack pointer, if it is that of a stack slot or a
    /// struct argument.
    pub(super) fn offset_from_stack_pointer(&self, address: Value) -> Option<i64> {
        if let ValueDef::Param(block, index) = self.dfg.value_def(address)
            && self.clif.body.layout.entry_block() == Some(block)
        {
            return self.stack.objects.get(index)?.map(i64::from);
        }
        let InstructionData::StackAddr { stack_slot, offset, .. } =
            self.dfg.insts[self.dfg.value_def(address).inst()?]
        else {
            return None;
        };
        let is_fixed = self.clif.kind == FunctionKind::Callable && self.stack.realignment.is_none();
        is_fixed.then(|| i64::from(self.stack.slots[stack_slot]) + i64::from(offset))
    }

    /// A callable's stack pointer, as a private address.
    pub(super) fn stack_pointer(&mut self) -> Operand {
        let pointer = mc::Operand::Sgpr(convention::STACK_POINTER).into();
        self.shift_right(pointer, scratch::pointer_scale(self.target).ilog2(), false)
    }

    /// The private address from which stack slots are counted.
    fn slot_base(&mut self) -> Operand {
        if self.clif.kind != FunctionKind::Callable {
            return Operand::ZERO;
        }
        let pointer = self.stack_pointer();
        let Some(Realignment { start, alignment }) = self.stack.realignment else { return pointer };
        let beyond = self.add(pointer, Operand::constant(start + alignment - 1));
        self.bitwise(Clif::Band, beyond, Operand::constant(alignment.wrapping_neg()))
    }

    pub(super) fn address_of(&mut self, symbol: Symbol, addend: i32) -> Operand {
        let pair = self.temp(Class::scalar(2));
        self.emit(Op::Address(self.subject.plan.referent(symbol)), &[pair], &[]).mods.imm = addend;
        pair
    }

    pub(super) fn lds_tag(&mut self) -> Operand {
        match self.clif.kind {
            FunctionKind::Callable => self.incoming(Class::scalar(1), convention::LDS_TAG),
            _ => Operand::constant(self.subject.plan.lds.tag(self.subject.id)),
        }
    }

    pub(super) fn lds_variable(&mut self, name: LdsName) -> Operand {
        let places = match self.subject.plan.lds.address(self.subject.id, name) {
            &LdsAddress::Fixed(address) => return Operand::constant(address),
            LdsAddress::AfterFixedPart => {
                let tag = self.lds_tag();
                return self.extract(tag, 0, TAG_SIZE_BITS, false);
            }
            LdsAddress::ByLayout(places) => places,
        };
        let tag = self.lds_tag();
        let own = self.salu(mc::Opcode::SLshrB32, [tag, Operand::constant(TAG_SIZE_BITS)]);
        let usual = places[0].1;
        let unusual = places.iter().filter(|place| place.1 != usual);
        unusual.fold(Operand::constant(usual), |otherwise, &(layout, address)| {
            let compared = self.scalar_sources([own, Operand::constant(layout)]);
            let choices = self.scalar_sources([Operand::constant(address), otherwise]);
            let chosen = self.temp(Class::scalar(1));
            self.emit(mc::Opcode::SCmpEqU32, &[], &compared);
            self.emit(mc::Opcode::SCselectB32, &[chosen], &choices).glued = true;
            chosen
        })
    }

    /// Selects `stack_addr`, `symbol_value` and `func_addr`.
    pub(super) fn symbol(&mut self, inst: Inst) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let word = match self.dfg.insts[inst] {
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                let base = self.slot_base();
                self.add(
                    base,
                    Operand::constant(
                        self.stack.slots[stack_slot].wrapping_add_signed(offset.into()),
                    ),
                )
            }
            InstructionData::FuncAddr { func_ref, .. }
                if let Callee::Function(id) = self.clif.callees[func_ref] =>
            {
                self.address_of(Symbol::Function(id), 0)
            }
            InstructionData::UnaryGlobalValue { global_value, .. }
                if let Some(id) = self.clif.globals[global_value]
                    && let GlobalValueData::Symbol { offset, .. } =
                        self.clif.body.global_values[global_value] =>
            {
                let offset = i32::try_from(offset.bits())
                    .map_err(|_| Error::limit("a symbol's offset must fit in 32 bits"))?;
                match self.subject.globals[id].space {
                    AddressSpace::Lds => {
                        let start = self.lds_variable(lds_name(self.subject.globals[id].size, id));
                        self.add(start, Operand::constant(offset as u32))
                    }
                    _ => self.address_of(Symbol::Global(id), offset),
                }
            }
            _ => return Err(self.illegal(inst)),
        };
        let words: Words = (0..self.word_count(result) as u8)
            .map(|dword| if dword == 0 { word } else { word.at_dword(dword) })
            .collect();
        self.define(result, &words);
        Ok(())
    }
}
