//! Tidies the control-flow graph.
//!
//! Branches whose way is certain become jumps, edges skip blocks that only jump, and straight
//! lines of blocks become one. Afterwards every block is reachable.

use crate::edit::{self, jump_of, target, terminator};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, Block, BlockCall, Inst, InstructionData, ValueDef};
use halfwave_gpu_ir::analysis::{Flow, Successors, destinations};
use halfwave_gpu_ir::{Flags, Function};

/// Each round can expose more, but rarely after the second.
const ROUNDS: usize = 4;
/// The most arguments that each of several edges gains by skipping a block.
const MOST_REPEATED: usize = 64;

/// How much a run changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Unchanged,
    /// Blocks were skipped or merged.
    Shortened,
    /// A branch became a jump, so values may have become constant or dead.
    Decided,
}

/// What has happened to a function's edges since they were last tidied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    Kept,
    Changed,
}

#[derive(Debug, Default)]
pub struct Tidy {
    entries: SecondaryMap<Block, u32>,
}

impl Tidy {
    /// Leaves the edges of `flow` up to date.
    pub fn run(&mut self, function: &mut Function, flow: &mut Flow, edges: Edges) -> Outcome {
        let mut outcome = Outcome::Unchanged;
        for round in 0.. {
            if decide_branches(function) {
                outcome = Outcome::Decided;
            }
            let body = &mut function.body;
            if edges == Edges::Changed || outcome != Outcome::Unchanged {
                flow.compute_edges(body, Successors::FirstToLast);
                remove_unreachable(body, flow);
            }
            if round == ROUNDS || flow.order().len() == 1 {
                break;
            }
            self.entries.clear();
            self.entries.resize(body.dfg.num_blocks());
            for &block in flow.order() {
                self.entries[block] = flow.incoming(block).len() as u32;
            }
            let skipped = self.skip_empty_blocks(body, flow);
            if !(self.merge_lines(body, flow) || skipped) {
                break;
            }
            outcome = outcome.max(Outcome::Shortened);
        }
        outcome
    }

    /// Later blocks go first, so that each edge moves only once.
    fn skip_empty_blocks(&mut self, body: &mut ir::Function, flow: &Flow) -> bool {
        let mut changed = false;
        for &block in flow.order()[1..].iter().rev() {
            let empty = body.layout.block_contains_exactly_one_inst(block);
            let Some(jump) = jump_of(body, block).filter(|_| empty) else { continue };
            let (next, edges) = (target(body, jump), flow.incoming(block));
            let heads_cycle =
                |block| flow.incoming(block).last().is_some_and(|&e| flow.is_retreating(e, block));
            // A block in front of a cycle may dominate it, or be where its lanes come together.
            let gathers = edges.len() > 1 || body.dfg.num_block_params(block) > 0;
            if self.entries[next] == 1 || heads_cycle(block) || heads_cycle(next) && gathers {
                continue;
            }
            let passed = edit::arguments(body, jump);
            if edges.len() > 1 && passed.len() > body.dfg.num_block_params(block) + MOST_REPEATED {
                continue;
            }
            for &edge in edges {
                let received = edit::arguments(body, edge.call(body));
                let substitute = |&value| match body.dfg.value_def(value) {
                    ValueDef::Param(owner, index) if owner == block => received[index],
                    _ => value,
                };
                let args: edit::Arguments = passed.iter().map(substitute).collect();
                edit::redirect(body, edge, next, &args);
            }
            self.entries[next] += edges.len() as u32 - 1;
            body.layout.remove_block_and_insts(block);
            changed = true;
        }
        changed
    }

    fn merge_lines(&self, body: &mut ir::Function, flow: &Flow) -> bool {
        let mut changed = false;
        for &block in flow.order() {
            while body.layout.is_block_inserted(block)
                && let Some(jump) = jump_of(body, block)
                && self.entries[target(body, jump)] == 1
            {
                edit::absorb_successor(body, block, jump);
                changed = true;
            }
        }
        changed
    }
}

fn remove_unreachable(body: &mut ir::Function, flow: &Flow) {
    let mut next = body.layout.entry_block();
    while let Some(block) = next {
        next = body.layout.next_block(block);
        if !flow.is_reachable(block) {
            body.layout.remove_block_and_insts(block);
        }
    }
}

fn decide_branches(function: &mut Function) -> bool {
    let mut decided = false;
    let mut next = function.body.layout.entry_block();
    while let Some(block) = next {
        next = function.body.layout.next_block(block);
        let branch = terminator(&function.body, block);
        if let Some(call) = certain_destination(function, branch) {
            edit::set_jump(&mut function.body, branch, call);
            decided = true;
        }
    }
    decided
}

/// Which of its destinations a branch on a constant takes.
pub fn constant_slot(function: &Function, branch: Inst) -> Option<usize> {
    match function.body.dfg.insts[branch] {
        InstructionData::Brif { arg, .. } => Some(usize::from(function.constant(arg)? == 0)),
        InstructionData::BranchTable { arg, .. } => {
            // The default comes first.
            let slot = function.constant(arg)? as usize + 1;
            Some(if slot < destinations(&function.body, branch).len() { slot } else { 0 })
        }
        _ => None,
    }
}

fn certain_destination(function: &Function, branch: Inst) -> Option<BlockCall> {
    let body = &function.body;
    let calls = destinations(body, branch);
    if matches!(body.dfg.insts[branch], InstructionData::Jump { .. }) {
        return None;
    }
    if let Some(slot) = constant_slot(function, branch) {
        return Some(calls[slot]);
    }
    let is_possible = |call: &&BlockCall| {
        let first = body.layout.first_inst(target(body, **call));
        !first.is_some_and(|first| function.facts[first].has(Flags::UNREACHABLE))
    };
    let mut possible = calls.iter().filter(is_possible);
    let first = *possible.next()?;
    let is_same = |&call: &BlockCall| {
        target(body, call) == target(body, first)
            && edit::arguments(body, call) == edit::arguments(body, first)
    };
    possible.all(is_same).then_some(first)
}
