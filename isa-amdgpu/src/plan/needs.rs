//! What a function takes from the dispatch, and what else it refers to.

use cranelift_codegen::ir::{DataFlowGraph, Inst, InstructionData, Value};
use halfwave_gpu_ir::analysis::Globals;
use halfwave_gpu_ir::{AddressSpace, Callee, FloatMode, Function, FunctionId, GlobalId, Intrinsic};
use halfwave_machine_code::Target;
use halfwave_machine_code::object::Hidden;

/// What a function needs from the kernel that it runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub workitem_ids: [bool; 3],
    pub workgroup_ids: [bool; 3],
    pub dispatch_packet: bool,
    /// Flat addresses of private memory.
    pub flat_scratch: bool,
    /// LDS variables, outside a kernel's own code.
    pub shared_lds: bool,
    /// The hidden arguments that are read, by their position in [`Hidden::ALL`].
    hidden: u32,
}

impl Needs {
    pub fn union(self, other: Self) -> Self {
        let either = |a: [bool; 3], b: [bool; 3]| std::array::from_fn(|axis| a[axis] || b[axis]);
        Self {
            workitem_ids: either(self.workitem_ids, other.workitem_ids),
            workgroup_ids: either(self.workgroup_ids, other.workgroup_ids),
            dispatch_packet: self.dispatch_packet || other.dispatch_packet,
            flat_scratch: self.flat_scratch || other.flat_scratch,
            shared_lds: self.shared_lds || other.shared_lds,
            hidden: self.hidden | other.hidden,
        }
    }

    pub fn hidden(self) -> impl Iterator<Item = Hidden> {
        Hidden::ALL.iter().copied().filter(move |&hidden| self.hidden >> hidden as u32 & 1 != 0)
    }

    pub fn reads_hidden(self) -> bool {
        self.hidden != 0
    }

    /// The highest axis whose work-item id is needed.
    pub fn last_workitem_id(self) -> usize {
        self.workitem_ids.iter().rposition(|&needed| needed).unwrap_or(0)
    }

    fn read_hidden(&mut self, reads: impl Fn(Hidden) -> bool) {
        // Listing one that nothing reads is harmless, and marks the block as present.
        let read =
            Hidden::ALL.iter().filter(|&&hidden| reads(hidden)).map(|&hidden| 1 << hidden as u32);
        self.hidden |= read.sum::<u32>().max(1);
    }
}

/// What one function in legal form refers to.
pub(crate) struct Summary {
    pub function: FunctionId,
    pub needs: Needs,
    /// The mode that it had before legalization chose the hardware's.
    pub declared_mode: FloatMode,
    pub callees: Vec<FunctionId>,
    /// One of its indirect calls, if it has any.
    pub indirect_call: Option<Inst>,
    pub takes_address_of: Vec<FunctionId>,
    pub lds: Vec<GlobalId>,
}

impl Summary {
    pub fn of(
        id: FunctionId,
        function: &Function,
        declared_mode: FloatMode,
        globals: &Globals,
        target: Target,
    ) -> Self {
        let mut summary = Self {
            function: id,
            needs: Needs::default(),
            declared_mode,
            callees: Vec::new(),
            indirect_call: None,
            takes_address_of: Vec::new(),
            lds: Vec::new(),
        };
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        let insts = || layout.blocks().flat_map(|block| layout.block_insts(block));
        let mut reads_hidden = false;
        for inst in insts() {
            match dfg.insts[inst] {
                InstructionData::Call { func_ref, .. } => match function.callees[func_ref] {
                    Callee::Function(callee) => summary.callees.push(callee),
                    Callee::Intrinsic(Intrinsic::HiddenArguments) => reads_hidden = true,
                    Callee::Intrinsic(Intrinsic::Aperture) => {
                        summary.aperture(function.constant(dfg.inst_args(inst)[0]), target);
                    }
                    Callee::Intrinsic(intrinsic) => summary.input(intrinsic),
                    Callee::Unresolved => {}
                },
                InstructionData::CallIndirect { .. } => summary.indirect_call = Some(inst),
                InstructionData::FuncAddr { func_ref, .. } => {
                    if let Callee::Function(callee) = function.callees[func_ref] {
                        summary.takes_address_of.push(callee);
                    }
                }
                InstructionData::UnaryGlobalValue { global_value, .. } => {
                    let global = function.globals[global_value];
                    summary.lds.extend(global.filter(|&id| globals[id].space == AddressSpace::Lds));
                }
                _ => {}
            }
        }
        summary.needs.shared_lds = function.kernel().is_none() && !summary.lds.is_empty();
        if reads_hidden {
            let is_block = |value: Value| {
                let inst = dfg.value_def(value).inst();
                inst.and_then(|inst| function.intrinsic(inst)) == Some(Intrinsic::HiddenArguments)
            };
            insts()
                .filter(|&inst| dfg.inst_values(inst).any(is_block))
                .for_each(|user| summary.hidden_use(dfg, user));
        }
        summary
    }

    /// Notes what an instruction that is given the address of the hidden arguments may read.
    fn hidden_use(&mut self, dfg: &DataFlowGraph, user: Inst) {
        match dfg.insts[user] {
            InstructionData::Load { offset, .. } => {
                let start = i64::from(offset);
                let end = start + i64::from(dfg.value_type(dfg.first_result(user)).bytes());
                self.needs.read_hidden(|hidden| {
                    start < (hidden.offset() + hidden.size()).into() && end > hidden.offset().into()
                });
            }
            // The others ask the runtime for services, which can make a launch fail.
            _ => self.needs.read_hidden(|hidden| {
                hidden <= Hidden::GridDims || hidden == Hidden::DynamicLdsSize
            }),
        }
    }

    fn input(&mut self, intrinsic: Intrinsic) {
        let needs = &mut self.needs;
        match intrinsic {
            Intrinsic::WorkitemIdX => needs.workitem_ids[0] = true,
            Intrinsic::WorkitemIdY => needs.workitem_ids[1] = true,
            Intrinsic::WorkitemIdZ => needs.workitem_ids[2] = true,
            Intrinsic::WorkgroupIdX => needs.workgroup_ids[0] = true,
            Intrinsic::WorkgroupIdY => needs.workgroup_ids[1] = true,
            Intrinsic::WorkgroupIdZ => needs.workgroup_ids[2] = true,
            Intrinsic::DispatchPacket => needs.dispatch_packet = true,
            _ => {}
        }
    }

    fn aperture(&mut self, space: Option<u64>, target: Target) {
        let private = space == Some(AddressSpace::Private as u64);
        self.needs.flat_scratch |= private;
        if !target.processor.aperture_registers {
            self.needs.read_hidden(|h| {
                h == if private { Hidden::PrivateBase } else { Hidden::SharedBase }
            });
        }
    }
}
