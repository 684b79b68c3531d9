//! Which barriers need not order global loads, because no global write is near them.
//!
//! A barrier with its fences is *quiet* if no write can come before it, and another such barrier
//! comes before every write after it. That one then orders the loads. This holds only if all waves
//! meet at the same barrier each time, so no branch that depends on the wave may decide on one.

use super::scalar_loads::ScalarLoads;
use crate::mir::BlockId;
use crate::structure::Order;
use cranelift_codegen::entity::{EntityRef, EntitySet};
use cranelift_codegen::ir::{Inst, InstructionData, Value};
use halfwave_gpu_ir::{
    AccessKind, AddressSpace, Callee, Effect, Flags, Function, Intrinsic, Ordering, Scope,
};
use smallvec::SmallVec;

/// After this many sweeps, each of which found a back edge to pass more, no barrier is quiet.
const SWEEPS: usize = 4;

/// A release fence, a barrier and an acquire fence.
struct Barrier {
    insts: SmallVec<[Inst; 4]>,
    orders_global: bool,
}

/// What happens in a block, in order.
enum Event {
    Barrier(Barrier),
    /// Anything that may write global memory, or that orders it in another way.
    Write,
}

#[derive(Default)]
pub(super) struct QuietBarriers {
    quiet: EntitySet<Inst>,
    /// The values that may differ between the waves of a workgroup.
    varying: EntitySet<Value>,
}

impl QuietBarriers {
    /// Whether `inst` is such a barrier, or one of its fences.
    pub fn contains(&self, inst: Inst) -> bool {
        self.quiet.contains(inst)
    }

    pub fn compute(&mut self, function: &Function, order: &Order, loads: &ScalarLoads) {
        self.quiet.clear();
        let is_fence = |callee: &Callee| matches!(callee, Callee::Intrinsic(Intrinsic::Fence));
        if function.kernel().is_none() || !function.callees.values().any(is_fence) {
            return;
        }
        let events: Vec<_> =
            order.blocks.keys().map(|block| events(function, order, block)).collect();
        let barriers = events.iter().flatten().filter_map(|event| match event {
            Event::Barrier(barrier) => Some(barrier),
            Event::Write => None,
        });
        let any_orders_global = barriers.clone().any(|barrier| barrier.orders_global);
        let covers = |barrier: &Barrier| barrier.orders_global == any_orders_global;
        // Whether a write can come before the next barrier, from the start of each block.
        let mut exposed = vec![false; events.len()];
        let is_exposed = |events: &[Event], block: BlockId, exposed: &[bool]| {
            let mut next =
                events.iter().filter(|it| !matches!(it, Event::Barrier(it) if !covers(it)));
            let mut successors = order.nodes[block].successors.iter();
            next.next().map_or_else(
                || successors.any(|it| exposed[it.index()]),
                |it| matches!(it, Event::Write),
            )
        };
        let is_settled = (0..SWEEPS).any(|_| {
            let update = |block: BlockId| {
                let now = is_exposed(&events[block.index()], block, &exposed);
                std::mem::replace(&mut exposed[block.index()], now) == now
            };
            order.blocks.keys().rev().map(update).fold(true, |all, same| all & same)
        });
        if !is_settled || barriers.count() < 2 || !self.waves_agree(function, order, loads) {
            return;
        }
        let writes = |block: usize| events[block].iter().any(|it| matches!(it, Event::Write));
        for (block, node) in order.nodes.iter() {
            let outermost = node.latch.filter(|_| node.loop_depth == 1);
            if outermost.is_some_and(|latch| (block.index()..=latch.index()).any(writes)) {
                return;
            }
            for (position, event) in events[block.index()].iter().enumerate() {
                let Event::Barrier(barrier) = event else { return };
                if !is_exposed(&events[block.index()][position + 1..], block, &exposed) {
                    barrier.insts.iter().for_each(|&inst| _ = self.quiet.insert(inst));
                }
            }
        }
    }

    /// Whether every wave of a workgroup passes the same barriers.
    fn waves_agree(&mut self, function: &Function, order: &Order, loads: &ScalarLoads) -> bool {
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        self.varying.clear();
        for _ in 0..SWEEPS {
            // Where the paths of waves that have parted are together again.
            let mut meeting: Option<BlockId> = None;
            let (mut is_stale, mut last_barrier) = (false, None);
            for (id, node) in order.nodes.iter() {
                if meeting.is_some() {
                    self.varying.extend(dfg.block_params(order.blocks[id]).iter().copied());
                }
                meeting = meeting.filter(|&meeting| meeting > id);
                for inst in layout.block_insts(order.blocks[id]) {
                    if is_any_barrier(function, inst) {
                        if meeting.is_some() {
                            return false;
                        }
                        last_barrier = Some(id);
                    }
                    let reads_varying =
                        dfg.inst_args(inst).iter().any(|&it| self.varying.contains(it));
                    match dfg.insts[inst] {
                        InstructionData::Jump { destination, .. } => {
                            let args =
                                destination.args(&dfg.value_lists).filter_map(|it| it.as_value());
                            let params = dfg.block_params(destination.block(&dfg.value_lists));
                            for (arg, &param) in args.zip(params) {
                                let is_new =
                                    self.varying.contains(arg) && self.varying.insert(param);
                                is_stale |= is_new && node.successors[0] <= id;
                            }
                        }
                        InstructionData::Brif { .. } if reads_varying => {
                            meeting = meeting.max(Some(id))
                        }
                        _ if reads_varying
                            || !function.is_workgroup_uniform(inst, || loads.allows(inst)) =>
                        {
                            self.varying.extend(dfg.inst_results(inst).iter().copied());
                        }
                        _ => {}
                    }
                }
                let are_apart = meeting.is_some();
                for &next in node.successors.iter().filter(|_| are_apart) {
                    if next <= id && last_barrier >= Some(next) {
                        return false;
                    }
                    // Waves that may leave a loop at different times are not followed any further.
                    let end = BlockId::new(order.nodes.len());
                    meeting = meeting.max(Some(if next <= id { end } else { next }));
                }
            }
            if !is_stale {
                return true;
            }
        }
        false
    }
}

fn is_any_barrier(function: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    let is_call = function.body.dfg.insts[inst].opcode().is_call();
    match function.intrinsic(inst) {
        Some(it) => {
            matches!(it, ExecutionBarrier | BarrierSignal | BarrierWait | AsmVolatile | EndProgram)
        }
        None => is_call,
    }
}

fn events(function: &Function, order: &Order, block: BlockId) -> Vec<Event> {
    use Intrinsic::*;
    let effects = function.body.layout.block_insts(order.blocks[block]).filter(|&inst| {
        let opcode = function.body.dfg.insts[inst].opcode();
        opcode.can_store()
            || opcode.is_call() && function.effect(inst).is_none_or(|it| it == Effect::Writes)
    });
    let effects: Vec<_> = effects.collect();
    let is_fence = |inst: &Inst, ordering| {
        function
            .fence(*inst)
            .is_some_and(|it| (it.ordering, it.scope) == (ordering, Scope::Workgroup))
    };
    let (mut events, mut rest) = (Vec::new(), &effects[..]);
    while let [first, others @ ..] = rest {
        let length = match others
            .iter()
            .map(|&it| function.intrinsic(it))
            .take(2)
            .collect::<SmallVec<[_; 2]>>()[..]
        {
            [Some(ExecutionBarrier), _] => 3,
            [Some(BarrierSignal), Some(BarrierWait)] => 4,
            _ => 0,
        };
        let is_triple = length > 0
            && is_fence(first, Ordering::Release)
            && rest.get(length - 1).is_some_and(|last| is_fence(last, Ordering::Acquire));
        if is_triple {
            let orders_global = !function.facts[*first].has(Flags::LDS_ONLY);
            events.push(Event::Barrier(self::Barrier {
                insts: rest[..length].into(),
                orders_global,
            }));
        } else if !leaves_global_alone(function, *first) {
            events.push(Event::Write);
        }
        rest = &rest[if is_triple { length } else { 1 }..];
    }
    events
}

fn leaves_global_alone(function: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    let is_hint =
        |it| matches!(it, SetPriority | ScheduleBarrier | ScheduleGroup | AsyncMark | AsyncWait);
    let is_local = |access: halfwave_gpu_ir::Access| {
        matches!((access.kind, access.atomicity), (AccessKind::Store(_), None))
            && matches!(access.space, AddressSpace::Lds | AddressSpace::Private)
    };
    function.intrinsic(inst).is_some_and(is_hint) || function.access(inst).is_some_and(is_local)
}
