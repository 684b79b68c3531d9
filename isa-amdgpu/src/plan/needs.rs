//! What a function takes from the dispatch, and what else it refers to.

use super::KernelArguments;
use super::hidden::HiddenReads;
use cranelift_codegen::ir::{Inst, InstructionData};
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
    pub dispatch_id: bool,
    /// Flat addresses of private memory.
    pub flat_scratch: bool,
    /// LDS variables, outside a kernel's own code.
    pub shared_lds: bool,
    /// The kernel's [tag](super::LdsLayout::tag), to find those by.
    pub lds_tag: bool,
    pub hidden: HiddenReads,
}

impl Needs {
    pub fn union(self, other: Self) -> Self {
        let either = |a: [bool; 3], b: [bool; 3]| std::array::from_fn(|axis| a[axis] || b[axis]);
        Self {
            workitem_ids: either(self.workitem_ids, other.workitem_ids),
            workgroup_ids: either(self.workgroup_ids, other.workgroup_ids),
            dispatch_packet: self.dispatch_packet || other.dispatch_packet,
            dispatch_id: self.dispatch_id || other.dispatch_id,
            flat_scratch: self.flat_scratch || other.flat_scratch,
            shared_lds: self.shared_lds || other.shared_lds,
            lds_tag: self.lds_tag || other.lds_tag,
            hidden: self.hidden.union(other.hidden),
        }
    }

    pub fn reads_hidden(self) -> bool {
        self.hidden != HiddenReads::default()
    }

    /// The highest axis whose work-item id is needed.
    pub fn last_workitem_id(self) -> usize {
        self.workitem_ids.iter().rposition(|&needed| needed).unwrap_or(0)
    }

    fn read_hidden(&mut self, reads: HiddenReads) {
        self.hidden = self.hidden.union(reads);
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
    pub reads_lds_size: bool,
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
            reads_lds_size: false,
        };
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        let (mut has_hidden_block, mut has_segment) = (false, false);
        for inst in layout.blocks().flat_map(|block| layout.block_insts(block)) {
            match dfg.insts[inst] {
                InstructionData::Call { func_ref, .. } => match function.callees[func_ref] {
                    Callee::Function(callee) => summary.callees.push(callee),
                    Callee::Intrinsic(Intrinsic::HiddenArguments) => has_hidden_block = true,
                    Callee::Intrinsic(Intrinsic::KernelArguments) => has_segment = true,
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
        summary.needs.shared_lds = function.kernel().is_none() && summary.names_lds();
        if has_hidden_block {
            summary.needs.read_hidden(HiddenReads::through_block(function, globals));
        }
        if has_segment && let Ok(explicit) = KernelArguments::of(function, Needs::default()) {
            let block = explicit.hidden_offset;
            summary.needs.read_hidden(HiddenReads::through_segment(function, globals, block));
        }
        summary
    }

    pub fn names_lds(&self) -> bool {
        self.reads_lds_size || !self.lds.is_empty()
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
            Intrinsic::LdsSize => self.reads_lds_size = true,
            Intrinsic::DispatchPacket => needs.dispatch_packet = true,
            Intrinsic::DispatchId => needs.dispatch_id = true,
            _ => {}
        }
    }

    fn aperture(&mut self, space: Option<u64>, target: Target) {
        let private = space == Some(AddressSpace::Private as u64);
        self.needs.flat_scratch |= private;
        if !target.processor.aperture_registers {
            let base = if private { Hidden::PrivateBase } else { Hidden::SharedBase };
            self.needs.read_hidden(HiddenReads::only(base));
        }
    }
}
