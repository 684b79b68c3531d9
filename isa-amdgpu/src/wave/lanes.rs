//! Where each block's lanes come from, and which blocks the wave need not visit.

use crate::mir::{
    Block, BlockId, Effect, Exit, FlowGraph, Function, Inst, Op, Operand, Temp, Test,
};
use crate::route::Route;
use cranelift_entity::{EntitySet, SecondaryMap};
use halfwave_machine_code::Unit;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A block of at most this many instructions is run with no lane active, rather than tested for.
const SHORT_BLOCK: usize = 16;

/// Where a block's active lanes come from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum ExecSource {
    /// It is right already, or nothing reads it.
    #[default]
    Inherited,
    /// They are all that ran this dominator.
    SameAs(BlockId),
    /// They are those that one divergent branch, in the same iteration, sent here.
    Branch { from: BlockId, condition: Operand, negated: bool },
    /// Each edge adds its lanes to a mask.
    Gathered,
    /// Each edge gives its lanes the block's [number](super::numbering).
    Numbered,
}

pub(super) struct Sources {
    pub lanes: SecondaryMap<BlockId, ExecSource>,
    /// For an empty block between deferred ones: where its lanes go, and where the wave goes.
    bypasses: SecondaryMap<BlockId, Option<(BlockId, BlockId)>>,
    needed_later: EntitySet<BlockId>,
    /// The temporaries that an instruction reads or a jump passes on, or that several branches test.
    read_elsewhere: EntitySet<Temp>,
}

impl Sources {
    /// At most `most_masks` blocks at a time have a mask kept for them.
    pub fn new(function: &Function, graph: &FlowGraph, route: &Route, most_masks: u32) -> Self {
        let (lanes, bypasses, needed_later, read_elsewhere) = Default::default();
        let mut sources = Self { lanes, bypasses, needed_later, read_elsewhere };
        let mut tested = EntitySet::new();
        for (id, block) in function.blocks.iter().rev() {
            let uses = block
                .insts
                .iter()
                .flat_map(|inst| function.uses(inst))
                .filter_map(|operand| operand.temp());
            let retested = block
                .exit
                .uses()
                .iter()
                .filter_map(|operand| operand.temp())
                .filter(|&temp| !tested.insert(temp));
            sources
                .read_elsewhere
                .extend(uses.chain(retested).chain(block.scalar_args.iter().copied()));
            match block.exit {
                _ if !route.visits[id].deferred => {}
                Exit::Jump(target)
                    if block.insts.is_empty()
                        && route.visits[target].deferred
                        && function.blocks[target].predecessors.len() > 1 =>
                {
                    sources.bypasses[id] = Some((
                        sources.lane_target(target),
                        sources.wave_target(route.visits[id].toward(target)),
                    ));
                }
                Exit::Return if function.outline.ends_wave && block.insts.len() == 1 => {}
                _ => sources.lanes[id] = lanes_of(function, graph, route, id),
            }
        }
        sources.number_the_excess(graph, most_masks);
        for id in function.blocks.keys() {
            match sources.lanes[id] {
                ExecSource::SameAs(dominator) => _ = sources.needed_later.insert(dominator),
                ExecSource::Branch { from, .. } if sources.after_divergence(route, from) != id => {
                    _ = sources.needed_later.insert(from)
                }
                _ => {}
            }
        }
        sources
    }

    /// A block's mask is taken to be live from its dominator on.
    fn number_the_excess(&mut self, graph: &FlowGraph, most_masks: u32) {
        let mut waited_at: Vec<_> = graph
            .nodes
            .iter()
            .filter(|&(id, _)| self.lanes[id] != ExecSource::Inherited)
            .map(|(id, node)| (node.dominator, id))
            .collect();
        waited_at.sort_unstable();
        let mut open = BinaryHeap::new();
        for (dominator, id) in waited_at {
            while open.peek().is_some_and(|&Reverse(end)| end <= dominator) {
                open.pop();
            }
            if open.len() < most_masks as usize {
                open.push(Reverse(id));
            } else {
                self.lanes[id] = ExecSource::Numbered;
            }
        }
    }

    pub fn has_numbers(&self) -> bool {
        self.lanes.values().any(|&lanes| lanes == ExecSource::Numbered)
    }

    pub fn is_bypassed(&self, block: BlockId) -> bool {
        self.bypasses[block].is_some()
    }

    /// Where lanes that are sent to `block` wait.
    pub fn lane_target(&self, block: BlockId) -> BlockId {
        self.bypasses[block].map_or(block, |bypass| bypass.0)
    }

    /// Where a wave that is sent to `block` arrives.
    pub fn wave_target(&self, block: BlockId) -> BlockId {
        self.bypasses[block].map_or(block, |bypass| bypass.1)
    }

    /// Where the wave goes after the divergent branch of `block`.
    pub fn after_divergence(&self, route: &Route, block: BlockId) -> BlockId {
        self.wave_target(route.visits[block].next_deferred.expect("the branch defers its targets"))
    }

    pub fn is_needed_later(&self, block: BlockId) -> bool {
        self.needed_later.contains(block)
    }

    pub fn is_only_tested(&self, condition: Temp) -> bool {
        !self.read_elsewhere.contains(condition)
    }

    /// The blocks that gather the lanes which are sent to `targets`.
    pub fn gathering(&self, targets: &[BlockId]) -> Vec<BlockId> {
        let mut blocks: Vec<BlockId> =
            targets.iter().map(|&target| self.lane_target(target)).collect();
        blocks.retain(|&block| self.lanes[block] == ExecSource::Gathered);
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// Where to branch if no lane has come to `block`, unless it is as well to run it anyway.
    pub fn skip(&self, id: BlockId, block: &Block, route: &Route) -> Option<BlockId> {
        let skip = route.visits[id].skip?;
        let ends_there = matches!(block.exit, Exit::Jump(target) if target > id && self.wave_target(route.visits[id].toward(target)) == self.wave_target(skip));
        let is_harmless =
            block.insts.len() <= SHORT_BLOCK && block.insts.iter().all(is_idle_without_lanes);
        (!ends_there || !is_harmless).then_some(skip)
    }
}

fn lanes_of(function: &Function, graph: &FlowGraph, route: &Route, id: BlockId) -> ExecSource {
    let block = &function.blocks[id];
    let from = block.predecessors[0];
    match function.blocks[from].exit {
        _ if route.visits[id].reconverges => ExecSource::SameAs(graph.nodes[id].dominator),
        Exit::Branch(Test::Divergent(condition), [taken, _]) if !graph.leaves_loop(from, id) => {
            ExecSource::Branch { from, condition, negated: taken != id }
        }
        _ => ExecSource::Gathered,
    }
}

/// Whether `inst` does nothing that matters while EXEC is zero. A scalar load may have a bad
/// address then, matrix products ignore EXEC, and a load or an access of LDS is still waited for.
fn is_idle_without_lanes(inst: &Inst) -> bool {
    match inst.op {
        _ if matches!(inst.effect, Effect::Ordered(_)) => false,
        Op::Reload => false,
        Op::Machine(opcode) => match opcode.info().unit {
            Unit::Smem | Unit::Lds => false,
            Unit::Vmem => inst.defs().is_empty(),
            _ => opcode.info().matrix.is_none(),
        },
        _ => true,
    }
}
