//! What a function has on entry: its arguments' registers, and what the dispatch provides.

use super::Selector;
use super::values::split_constant;
use super::wide::Pair;
use crate::convention;
use crate::mir::{BlockId, Class, Effect, Op, Operand, Role};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value};
use halfwave_gpu_ir::{AddressSpace, Error, FunctionKind, Intrinsic, Result};
use halfwave_machine_code::object::{Hidden, Input};
use halfwave_machine_code::{Opcode, Special};

pub(super) const WORKGROUP_IDS: [Input; 3] =
    [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ];
/// The width of each work-item id where they are packed.
const ID_BITS: u32 = 10;

/// Where the wave's number starts in `ttmp8`.
const WAVE_ID_BIT: u32 = 25;

/// The first instruction, which grows as the function asks for inputs.
#[derive(Default)]
pub(super) struct Entry {
    defs: Vec<Operand>,
    /// Whether an instruction checks LDS addresses against `m0`.
    pub reads_lds_limit: bool,
}

impl Selector<'_> {
    /// What arrives in register `number` of the bank that `class` says.
    pub(super) fn incoming(&mut self, class: Class, number: u8) -> Operand {
        self.entry_value(class, Role::Pinned(class.bank, number))
    }

    pub(super) fn entry_value(&mut self, class: Class, role: Role) -> Operand {
        if let Some(def) = self.entry.defs.iter().find(|def| def.role == role) {
            return def.with_role(Role::FIRST);
        }
        let def = Operand::from(self.mir.temp(class));
        self.entry.defs.push(def.with_role(role));
        def
    }

    /// A scalar input. A callable has the hidden arguments in place of the whole segment.
    pub(super) fn input(&mut self, input: Input) -> Operand {
        let class = Class::scalar(input.dwords(self.target) as u8);
        let number = match input {
            _ if self.clif.kernel().is_some() => {
                return self.entry_value(class, Role::Input(input));
            }
            Input::DispatchPtr => convention::DISPATCH_PACKET,
            Input::DispatchId => convention::DISPATCH_ID,
            Input::KernargSegmentPtr => convention::HIDDEN_ARGUMENTS,
            _ => convention::WORKGROUP_IDS + (input as u8 - Input::WorkgroupIdX as u8),
        };
        self.incoming(class, number)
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
            return self.incoming(Class::WORD, convention::WORKITEM_IDS);
        }
        let last = if self.target.processor.packed_workitem_ids {
            0
        } else {
            self.needs.last_workitem_id()
        };
        let x = self.incoming(Class::WORD, 0);
        (1..=last as u8).fold(x, |packed, axis| {
            let id = self.incoming(Class::WORD, axis);
            let id = self.shift_left(id, ID_BITS * u32::from(axis));
            self.bitwise(Clif::Bor, packed, id)
        })
    }

    fn workitem_id(&mut self, axis: u8) -> Operand {
        let is_kernel = self.clif.kernel().is_some();
        if is_kernel
            && (!self.target.processor.packed_workitem_ids || self.needs.last_workitem_id() == 0)
        {
            return self.incoming(Class::WORD, axis);
        }
        let packed = self.packed_workitem_ids();
        self.extract(packed, ID_BITS * u32::from(axis), ID_BITS, false)
    }

    fn workgroup_id(&mut self, axis: usize) -> Operand {
        if !self.target.processor.ids_in_ttmps {
            return self.input(WORKGROUP_IDS[axis]);
        }
        match axis {
            0 => Operand::special(Special::Ttmp9),
            _ => self.extract(Operand::special(Special::Ttmp7), 16 * (axis as u32 - 1), 16, false),
        }
    }

    fn aperture(&mut self, private: bool) -> Operand {
        if self.target.processor.aperture_registers {
            let (base, pair) = (
                if private { Special::PrivateBase } else { Special::SharedBase },
                self.temp(Class::scalar(2)),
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
            Intrinsic::WorkgroupIdX => [self.workgroup_id(0); 2],
            Intrinsic::WorkgroupIdY => [self.workgroup_id(1); 2],
            Intrinsic::WorkgroupIdZ => [self.workgroup_id(2); 2],
            Intrinsic::WaveId if self.target.processor.ids_in_ttmps => {
                [self.extract(Operand::special(Special::Ttmp8), WAVE_ID_BIT, 5, false); 2]
            }
            Intrinsic::WaveId => return Err(self.lacks_instruction(intrinsic)),
            Intrinsic::KernelArguments => self.input_pair(Input::KernargSegmentPtr),
            Intrinsic::HiddenArguments => self.hidden_arguments(),
            Intrinsic::DispatchPacket => self.input_pair(Input::DispatchPtr),
            Intrinsic::DispatchId => self.input_pair(Input::DispatchId),
            _ => [self.aperture(self.dfg.inst_args(inst).iter().any(is_private)); 2],
        };
        let result = self.dfg.first_result(inst);
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

    /// Puts the entry instruction, and what must follow it, before everything else.
    pub(super) fn finish_entry(&mut self) {
        let mut first = vec![self.mir.inst(Op::Entry, &self.entry.defs, &[])];
        if self.entry.reads_lds_limit {
            let everything = self.move_source(Operand::ONES);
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
