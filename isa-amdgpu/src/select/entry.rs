//! What a function has on entry: the dispatch's registers, its frame, and the addresses of symbols.

use super::Selector;
use super::values::{Words, split_constant};
use super::wide::Pair;
use crate::mir::{BlockId, Class, Effect, Op, Operand};
use crate::{convention, frame};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::{
    GlobalValueData, Inst, InstructionData, Opcode as Clif, StackSlot, Value, ValueDef,
};
use halfwave_gpu_ir::{AddressSpace, Callee, Error, FunctionKind, Intrinsic, Result, Symbol};
use halfwave_machine_code::object::{Hidden, Input};
use halfwave_machine_code::{self as mc, Opcode, Special};

pub(super) const WORKGROUP_IDS: [Input; 3] =
    [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ];
/// The width of each work-item id where they are packed.
const ID_BITS: u32 = 10;

/// The first instruction, which grows as the function asks for inputs.
#[derive(Default)]
pub(super) struct Entry {
    defs: Vec<Operand>,
    /// Whether an instruction checks LDS addresses against `m0`.
    pub reads_lds_limit: bool,
    slots: SecondaryMap<StackSlot, u32>,
    /// Where each struct argument is from the stack pointer, by its place among the parameters.
    pub objects: Vec<Option<u32>>,
    /// The alignment of the stack slots, and where they start before it is applied.
    slot_alignment: u32,
    slots_start: u32,
}

impl Selector<'_> {
    /// What arrives in register `number`, of the file that `class` says.
    pub(super) fn incoming(&mut self, class: Class, number: u8) -> Operand {
        let is_it =
            |def: &&Operand| def.slot == number && self.is_vector(**def) == class.is_vector();
        if let Some(def) = self.entry.defs.iter().find(is_it) {
            return def.in_slot(0);
        }
        let def = Operand::from(self.mir.temp(class));
        self.entry.defs.push(def.in_slot(number));
        def
    }

    /// A scalar input. A kernel's is numbered by its kind until the frame is laid out;
    /// a callable has the hidden arguments in place of the whole segment.
    pub(super) fn input(&mut self, input: Input) -> Operand {
        let number = match input {
            _ if self.clif.kernel().is_some() => input as u8,
            Input::DispatchPtr => convention::DISPATCH_PACKET,
            Input::KernargSegmentPtr => convention::HIDDEN_ARGUMENTS,
            _ => convention::WORKGROUP_IDS + (input as u8 - Input::WorkgroupIdX as u8),
        };
        self.incoming(Class::Scalar(input.dwords(self.target) as u8), number)
    }

    pub(super) fn input_pair(&mut self, input: Input) -> Pair {
        let pair = self.input(input);
        [pair, pair.at_dword(1)]
    }

    pub(super) fn hidden_arguments(&mut self) -> Pair {
        let segment = self.input_pair(Input::KernargSegmentPtr);
        self.add_pairs(segment, split_constant(self.subject.arguments.hidden_offset.into()))
    }

    /// The work-item ids as a call passes them.
    pub(super) fn packed_workitem_ids(&mut self) -> Operand {
        if self.clif.kernel().is_none() {
            return self.incoming(Class::Word, convention::WORKITEM_IDS);
        }
        let last = if self.target.processor.packed_workitem_ids {
            0
        } else {
            self.needs.last_workitem_id()
        };
        let x = self.incoming(Class::Word, 0);
        (1..=last as u8).fold(x, |packed, axis| {
            let id = self.incoming(Class::Word, axis);
            let id = self.shift_left(id, ID_BITS * u32::from(axis));
            self.bitwise(Clif::Bor, packed, id)
        })
    }

    fn workitem_id(&mut self, axis: u8) -> Operand {
        let is_kernel = self.clif.kernel().is_some();
        if is_kernel
            && (!self.target.processor.packed_workitem_ids || self.needs.last_workitem_id() == 0)
        {
            return self.incoming(Class::Word, axis);
        }
        let packed = self.packed_workitem_ids();
        self.extract(packed, ID_BITS * u32::from(axis), ID_BITS, false)
    }

    fn aperture(&mut self, private: bool) -> Operand {
        if self.target.processor.aperture_registers {
            let (base, pair) = (
                if private { Special::PrivateBase } else { Special::SharedBase },
                self.temp(Class::Scalar(2)),
            );
            self.emit(Opcode::SMovB64, &[pair], &[Operand::special(base)]);
            return pair.at_dword(1);
        }
        let hidden = if private { Hidden::PrivateBase } else { Hidden::SharedBase };
        self.load_from_segment(1, self.subject.arguments.hidden_offset + hidden.offset())
    }

    pub(super) fn dispatch_value(&mut self, inst: Inst, intrinsic: Intrinsic) -> Result<()> {
        let available = match self.clif.kind {
            FunctionKind::Kernel(_) => true,
            FunctionKind::Callable => intrinsic != Intrinsic::KernelArguments,
            FunctionKind::Shader => {
                intrinsic == Intrinsic::Aperture && self.target.processor.aperture_registers
            }
        };
        if !available {
            return Err(Error::unsupported(format!(
                "%{} is not passed to this kind of function",
                intrinsic.info().name
            )));
        }
        let is_private = |&space: &Value| self.immediate(space) == AddressSpace::Private as u32;
        let words = match intrinsic {
            Intrinsic::WorkitemIdX => [self.workitem_id(0); 2],
            Intrinsic::WorkitemIdY => [self.workitem_id(1); 2],
            Intrinsic::WorkitemIdZ => [self.workitem_id(2); 2],
            Intrinsic::WorkgroupIdX => [self.input(Input::WorkgroupIdX); 2],
            Intrinsic::WorkgroupIdY => [self.input(Input::WorkgroupIdY); 2],
            Intrinsic::WorkgroupIdZ => [self.input(Input::WorkgroupIdZ); 2],
            Intrinsic::KernelArguments => self.input_pair(Input::KernargSegmentPtr),
            Intrinsic::HiddenArguments => self.hidden_arguments(),
            Intrinsic::DispatchPacket => self.input_pair(Input::DispatchPtr),
            _ => [self.aperture(self.dfg.inst_args(inst).iter().any(is_private)); 2],
        };
        let result = self.dfg.first_result(inst);
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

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
            self.entry.slots[slot] = offset as u32;
            end = offset + u64::from(data.size);
        }
        let bytes = end.next_multiple_of(4)
            + if realigns { u64::from(argument_bytes) + alignment } else { 0 };
        self.selected.frame_bytes = frame::check_size(bytes)?;
        (self.entry.slot_alignment, self.entry.slots_start) =
            (if realigns { alignment as u32 } else { 1 }, argument_bytes);
        Ok(())
    }

    /// Where `address` is from a callable's stack pointer, if it is that of a stack slot or a
    /// struct argument.
    pub(super) fn offset_from_stack_pointer(&self, address: Value) -> Option<i64> {
        if let ValueDef::Param(block, index) = self.dfg.value_def(address)
            && self.clif.body.layout.entry_block() == Some(block)
        {
            return self.entry.objects.get(index)?.map(i64::from);
        }
        let InstructionData::StackAddr { stack_slot, offset, .. } =
            self.dfg.insts[self.dfg.value_def(address).inst()?]
        else {
            return None;
        };
        let is_fixed = self.clif.kind == FunctionKind::Callable && self.entry.slot_alignment == 1;
        is_fixed.then(|| i64::from(self.entry.slots[stack_slot]) + i64::from(offset))
    }

    /// A callable's stack pointer, as a private address.
    pub(super) fn stack_pointer(&mut self) -> Operand {
        let pointer = mc::Operand::Sgpr(convention::STACK_POINTER).into();
        self.shift_right(pointer, frame::pointer_scale(self.target).ilog2(), false)
    }

    /// The private address from which stack slots are counted.
    fn slot_base(&mut self) -> Operand {
        if self.clif.kind != FunctionKind::Callable {
            return Operand::constant(0);
        }
        let pointer = self.stack_pointer();
        let slack = self.entry.slot_alignment - 1;
        if slack == 0 {
            return pointer;
        }
        let beyond = self.add(pointer, Operand::constant(self.entry.slots_start + slack));
        self.bitwise(Clif::Band, beyond, Operand::constant(!slack))
    }

    pub(super) fn address_of(&mut self, symbol: Symbol, addend: i32) -> Operand {
        let pair = self.temp(Class::Scalar(2));
        self.emit(Op::Address(symbol), &[pair], &[]).mods.imm = addend;
        pair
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
                        self.entry.slots[stack_slot].wrapping_add_signed(offset.into()),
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
                    AddressSpace::Lds => Operand::constant(
                        self.subject
                            .plan
                            .lds
                            .address(self.subject.id, id)
                            .wrapping_add_signed(offset),
                    ),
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

    /// Puts the entry instruction, and what must follow it, before everything else.
    pub(super) fn finish_entry(&mut self) {
        let mut first = vec![self.mir.inst(Op::Entry, &self.entry.defs, &[])];
        if self.entry.reads_lds_limit {
            let everything = self.move_source(Operand::constant(u32::MAX));
            first.push(self.mir.plain_inst(
                Opcode::SMovB32,
                &[Operand::special(Special::M0)],
                &[everything],
            ));
        }
        first.iter_mut().for_each(|inst| inst.effect = Effect::Ordered(None));
        self.mir.blocks[BlockId::new(0)].insts.splice(..0, first);
    }
}
