//! Which loads may use the scalar cache, if their address turns out uniform.
//!
//! That cache does not see vector stores, so no write that must be seen may come first.

use crate::structure::Order;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Inst, Opcode};
use halfwave_gpu_ir::analysis::Analysis;
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Effect, Function, Intrinsic, Scope};

/// With more distinct written objects than this, any load is taken to follow a write.
const WRITER_LIMIT: usize = 32;
const NEVER: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct ScalarLoads {
    allowed: EntitySet<Inst>,
    /// The first write of each object, and when it can first happen.
    writers: Vec<(Access, u32)>,
    /// Loads of memory that may be written, and when they can first happen.
    candidates: Vec<(Inst, Access, u32)>,
}

impl ScalarLoads {
    pub fn allows(&self, load: Inst) -> bool {
        self.allowed.contains(load)
    }

    pub fn compute(&mut self, function: &Function, order: &Order, analysis: &Analysis) {
        self.allowed.clear();
        self.writers.clear();
        self.candidates.clear();
        // When anything at all may first have been written, as by a caller, and when other waves'
        // writes may first have become visible.
        let mut unknown = if function.kernel().is_some() { NEVER } else { 0 };
        let mut synchronised = NEVER;
        let mut time = 0;
        for (node, &block) in order.nodes.values().zip(order.blocks.values()) {
            // Time stands still in a loop, as any of its instructions can follow any other.
            time += u32::from(node.loop_depth == 1 && node.latch.is_some());
            for inst in function.body.layout.block_insts(block) {
                time += u32::from(node.loop_depth == 0);
                let opcode = function.body.dfg.insts[inst].opcode();
                if !matches!(
                    opcode,
                    Opcode::Load | Opcode::Store | Opcode::Call | Opcode::CallIndirect
                ) {
                    continue;
                }
                let intrinsic = function.intrinsic(inst);
                if intrinsic.is_some_and(|intrinsic| intrinsic.info().effect != Effect::Writes) {
                    continue;
                }
                let access = function.access(inst);
                let atomicity =
                    access.and_then(|access| access.atomicity).or_else(|| function.fence(inst));
                if atomicity.is_some()
                    || matches!(
                        intrinsic,
                        Some(
                            Intrinsic::ExecutionBarrier
                                | Intrinsic::BarrierWait
                                | Intrinsic::Waitcnt
                        )
                    )
                {
                    synchronised = synchronised.min(time);
                }
                let sees_others =
                    atomicity.is_some_and(|a| a.ordering.acquires() && a.scope > Scope::Workgroup);
                let writes_unknown = |intrinsic: Intrinsic| {
                    intrinsic == Intrinsic::AsmVolatile
                        || intrinsic.uniform_buffer_operands().is_some()
                            && function.lds_destination(inst).is_none()
                };
                let opaque = access.is_none() && intrinsic.is_none_or(writes_unknown);
                if sees_others || opaque || self.writers.len() > WRITER_LIMIT {
                    unknown = unknown.min(time);
                }
                if let Some(access) = access {
                    self.record(function, analysis, inst, access, time);
                }
            }
        }
        // Another wave may be further on in the function when this one synchronises with it.
        let visible_from = |write: u32| write.min(synchronised);
        let unknown = if unknown == NEVER { NEVER } else { visible_from(unknown) };
        for &(load, ref access, time) in &self.candidates {
            let is_seen = |&(ref write, first): &(Access, u32)| {
                visible_from(first) <= time && analysis.may_share_memory(function, write, access)
            };
            if time < unknown && !self.writers.iter().any(is_seen) {
                self.allowed.insert(load);
            }
        }
    }

    fn record(
        &mut self,
        function: &Function,
        analysis: &Analysis,
        inst: Inst,
        access: Access,
        time: u32,
    ) {
        if !matches!(
            access.space,
            AddressSpace::Flat | AddressSpace::Global | AddressSpace::Constant
        ) {
            return;
        }
        if access.kind != AccessKind::Load {
            let origin = |access: &Access| analysis.origin(function, access.address);
            let is_new = self.writers.iter().all(|writer| origin(&writer.0) != origin(&access));
            if is_new && self.writers.len() <= WRITER_LIMIT {
                self.writers.push((access, time));
            }
            return;
        }
        // A narrow load takes the whole dword around it, which is harmless only in constant memory.
        let base_is_aligned = analysis.known(function, access.address).trailing_zeros() >= 2;
        let fits = match access.ty.bytes() as i32 {
            4.. => access.align >= 4 || base_is_aligned && access.offset % 4 == 0,
            bytes if access.space == AddressSpace::Constant => {
                access.align >= 4 || base_is_aligned && access.offset % bytes == 0
            }
            _ => false,
        };
        if !fits || access.volatile || access.atomicity.is_some() {
            return;
        }
        // What stays unchanged during a call may still have been written before it.
        let is_never_written = access.space == AddressSpace::Constant
            || function.kernel().is_some() && analysis.is_invariant(function, &access);
        if is_never_written {
            self.allowed.insert(inst);
        } else {
            self.candidates.push((inst, access, time));
        }
    }
}
