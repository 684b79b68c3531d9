//! How many registers a function may take.

use crate::frame::{self, Frame};
use crate::scalar_alloc::{Registers, Request};
use crate::schedule::Room;
use crate::{Options, convention, mir, scratch};
use halfwave_gpu_ir::{Error, FunctionKind, Kernel, Result};
use halfwave_machine_code::{Cost, Opcode, Resources, ScratchStyle, SpecialSgprs, Target};
use std::ops::ControlFlow;

/// VGPRs that a callable tries to stay within: those that it need not save.
const CALLABLE_GOAL: u32 = 40;
/// Fewer registers than this would leave too few for the widest instructions.
const FEWEST_VGPRS: u32 = 24;
const FEWEST_SGPRS: u32 = 32;
/// One call can pass 18 arguments in SGPRs.
const FEWEST_SGPRS_WITH_CALLS: u32 = 48;
/// Nearly all of so many that are live at once are spilled.
const MANY_SGPRS: u32 = 256;
/// Paged spill lanes take one VGPR that stays, and the window on the others.
const PAGING_VGPRS: u32 = 2;
/// Wide scalar loads leave this many to everything else.
const NARROW_SGPRS: u32 = 48;
/// A function that calls may always use this many VGPRs, as its callees may.
const CALLER_VGPRS: u32 = 64;
/// From this many instructions on, a branch may need an SGPR pair to hold its target.
const LONG_FUNCTION: usize = 4000;
const LONG_BRANCH_PAIR: Registers = 0b11 << 94;

/// The slack starts at this, and grows by it up to the most.
const SLACK: u32 = 8;
const MOST_SLACK: u32 = 24;
/// So many moves for each matrix instruction of a loop are worth another try.
const MOVES_PER_PRODUCT: f32 = 0.25;

pub(crate) struct Budget {
    /// The VGPRs that it may use.
    pub vgprs: u32,
    /// The most that the hardware allows it, with those for spilled SGPRs.
    ceiling: u32,
    /// The VGPRs within which it loses no occupancy.
    pub goal: u32,
    /// The registers, AGPRs included, within which the schedule loses none.
    pub scheduled: u32,
    /// The AGPRs that a kernel may use.
    pub agprs: u32,
    /// The VGPRs that are left for the holes between the tuples of matrix instructions.
    pub slack: u32,
    /// The SGPRs that it may name, and how many of those the allocator is offered.
    sgprs: u32,
    forced_sgprs: u32,
    /// Whether spilled SGPRs may go on to memory.
    pub pages_lanes: bool,
    /// What `vgprs` was before any were given up for those.
    first_vgprs: u32,
    /// What a kernel's workgroup takes beside registers.
    workgroup: Option<Resources>,
}

/// The most waves of `kernel` that may share a SIMD.
pub(crate) fn most_waves(kernel: Kernel, target: Target) -> u32 {
    let needed = target.min_waves(kernel.max_workgroup_size).max(kernel.min_waves_per_eu);
    kernel.max_waves_per_eu.max(needed)
}

impl Budget {
    pub fn new(kind: FunctionKind, lds_bytes: u32, target: Target, options: &Options) -> Self {
        // A callable may run in any kernel, so it must fit the largest workgroup.
        let is_kernel = matches!(kind, FunctionKind::Kernel(_));
        let kernel =
            if let FunctionKind::Kernel(kernel) = kind { kernel } else { Kernel::default() };
        let Kernel { max_workgroup_size: workgroup_size, min_waves_per_eu, .. } = kernel;
        let lds_bytes =
            lds_bytes.saturating_add(options.dynamic_lds).min(target.processor.lds_bytes);
        let workgroup = Resources { lds_bytes, workgroup_size, ..Resources::default() };
        let reachable = target.occupancy(workgroup).min(most_waves(kernel, target));
        let waves = match kind {
            FunctionKind::Shader => 1,
            _ => target.min_waves(workgroup_size).max(min_waves_per_eu.min(reachable)),
        };
        let vectors = target.vector_budget(waves);
        let vgprs = options.vgpr_limit.unwrap_or(u32::MAX).min(vectors).min(target.processor.vgprs);
        let goal = if is_kernel { target.vector_budget(reachable) } else { CALLABLE_GOAL };
        let sgprs = target.scalar_budget(waves, SpecialSgprs { vcc: true, flat_scratch: true });
        let first_vgprs = vgprs.max(FEWEST_VGPRS.min(vectors));
        Self {
            vgprs: first_vgprs,
            first_vgprs,
            slack: SLACK,
            workgroup: is_kernel.then_some(workgroup),
            pages_lanes: false,
            ceiling: vectors.min(target.processor.vgprs),
            goal: goal.min(vgprs),
            scheduled: goal.min(vgprs),
            agprs: if is_kernel { vectors.saturating_sub(target.processor.vgprs) } else { 0 },
            sgprs,
            forced_sgprs: options
                .sgpr_limit
                .map_or(sgprs, |limit| limit.max(FEWEST_SGPRS).min(sgprs)),
        }
    }

    /// Leaves room for the spill lanes of so many SGPRs, where that is sure to be needed. Finding it
    /// out [afterwards](Self::make_room_for_lanes) costs a second compile.
    pub fn expect_sgprs(&mut self, sgprs: u32, target: Target) {
        if sgprs <= MANY_SGPRS || self.pages_lanes {
            return;
        }
        let holders = sgprs.div_ceil(target.wave_size()) + 1;
        self.pages_lanes = holders + FEWEST_VGPRS > self.ceiling;
        let taken = if self.pages_lanes { PAGING_VGPRS } else { holders };
        self.vgprs = self.vgprs.min(self.ceiling - taken);
    }

    /// What the scheduler may use. Only matrix instructions can work in AGPRs.
    pub fn room(&self, function: &mir::Function) -> Room {
        let multiplies = function.insts().any(|inst| inst.op.cost() == Cost::Matrix);
        let has_bank = multiplies && !function.outline.calls && !function.outline.has_whole_wave;
        let limit = self.vgprs + if has_bank { self.agprs } else { 0 };
        Room {
            goal: self.goal,
            limit,
            slack: self.slack,
            workgroup: self.workgroup.filter(|_| multiplies),
        }
    }

    /// If the allocator had to move tuples about in a matrix loop, leaves more slack, and the
    /// function must be compiled again.
    pub fn make_room_for_tuples(&mut self, function: &mir::Function) -> ControlFlow<()> {
        let (mut products, mut moves) = (0, 0);
        for inst in function.blocks.values().filter(|it| it.loop_depth > 0).flat_map(|it| &it.insts)
        {
            use Opcode::*;
            let is_move = matches!(inst.opcode(), Some(VMovB32 | VMovB64 | VSwapB32));
            let from_register = function.uses(inst).iter().any(|&it| function.bank(it).is_some());
            moves += u32::from(inst.inserted && is_move && from_register);
            products += u32::from(inst.op.cost() == Cost::Matrix);
        }
        if products == 0
            || moves as f32 <= MOVES_PER_PRODUCT * products.max(64) as f32
            || self.slack >= MOST_SLACK
        {
            return ControlFlow::Break(());
        }
        self.slack += SLACK;
        ControlFlow::Continue(())
    }

    /// Spilled SGPRs take VGPRs above all others. If those do not fit, lowers the budget, or in
    /// the end sends them to memory, and the function must be compiled again.
    pub fn make_room_for_lanes(&mut self, frame: &Frame) -> Result<ControlFlow<()>> {
        let used = frame.lanes.first;
        let top = frame.lanes.holding(frame.lane_count).last().map_or(0, |register| register + 1);
        let allowed = self.ceiling.max(if frame.outline.calls { CALLER_VGPRS } else { 0 });
        match top.checked_sub(allowed) {
            None | Some(0) => Ok(ControlFlow::Break(())),
            Some(excess) if used <= self.vgprs && used >= FEWEST_VGPRS / 2 + excess => {
                self.vgprs = used - excess;
                Ok(ControlFlow::Continue(()))
            }
            Some(_) if !self.pages_lanes => {
                (self.pages_lanes, self.vgprs) = (true, self.first_vgprs);
                Ok(ControlFlow::Continue(()))
            }
            Some(_) => Err(Error::limit(format!(
                "{} scalar registers must be spilled, and no VGPRs are left to hold them",
                frame.lane_count
            ))
            .with_help("keep fewer uniform values live at once")),
        }
    }

    /// How many SGPRs wide loads may keep to themselves.
    pub fn wide_dwords(&self, kind: FunctionKind) -> u32 {
        // A callable may use few registers without saving them.
        let most = if kind == FunctionKind::Callable { 16 } else { 48 };
        self.forced_sgprs.saturating_sub(NARROW_SGPRS).min(most)
    }

    /// For how many blocks at a time SGPRs may hold the lanes that wait there.
    pub fn most_masks(&self) -> u32 {
        self.forced_sgprs.saturating_sub(FEWEST_SGPRS) / 2
    }

    /// What the scalar allocator must keep to.
    pub fn scalar_request(
        &self,
        function: &mir::Function,
        frame: &Frame,
        validate: bool,
    ) -> Request {
        let (is_callable, calls) = (frame.outline.is_callable(), frame.outline.calls);
        let has_descriptor = function.target.processor.scratch == ScratchStyle::Buffer
            && (is_callable || frame.uses_scratch);
        let is_free = |&register: &u8| match register {
            _ if is_callable && convention::saves_sgpr(register) => false,
            convention::SCRATCH_DESCRIPTOR..4 => !has_descriptor,
            convention::RETURN_ADDRESS..=convention::STACK_POINTER => !calls,
            _ if register & !1 == frame::SAVED_EXEC => !self.pages_lanes,
            scratch::FAR_OFFSET => !frame.has_far_offsets,
            _ => true,
        };
        let count = self.forced_sgprs.max(if calls { FEWEST_SGPRS_WITH_CALLS } else { 0 });
        let free = (0..self.sgprs as u8).filter(is_free).take(count as usize);
        let all: Registers = free.map(|register| 1 << register).sum();
        let instructions: usize = function.blocks.values().map(|block| block.insts.len() + 2).sum();
        let available = if instructions < LONG_FUNCTION { all } else { all & !LONG_BRANCH_PAIR };
        Request { available, lanes: frame.lanes, first_lane: frame.lane_count, validate }
    }
}
