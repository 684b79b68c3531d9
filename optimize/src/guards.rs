//! Joins neighbouring pieces of code that are guarded by the same condition.
//!
//! Front ends give each masked load or store its own branch. Under one branch they set the lane
//! mask once, share their addresses, and can be merged.

use crate::edit::{self, Arguments, jump_of, target, terminator};
use crate::expr::Role;
use cranelift_codegen::ir::{self, Block, BlockCall, Inst, InstructionData, Value};
use halfwave_gpu_ir::Function;
use halfwave_gpu_ir::analysis::{Edge, Flow};
use smallvec::SmallVec;

/// The most instructions between two guards, and the most values that the joined one gives.
const MOST: usize = 64;

/// A branch that either runs one block or skips it.
#[derive(Clone, Copy)]
struct Guard {
    condition: Value,
    skip: Edge,
    guarded: Block,
    leave: BlockCall,
    join: Block,
}

impl Guard {
    /// `flow` may be stale, as joining guards keeps the number of edges into each remaining block.
    fn at(body: &ir::Function, flow: &Flow, from: Block) -> Option<Self> {
        let branch = terminator(body, from);
        let InstructionData::Brif { arg, blocks, .. } = body.dfg.insts[branch] else { return None };
        [0, 1].into_iter().find_map(|slot| {
            let (guarded, join) = (target(body, blocks[1 - slot]), target(body, blocks[slot]));
            let leave = jump_of(body, guarded).filter(|&leave| target(body, leave) == join)?;
            let entries = [guarded, join].map(|block| flow.incoming(block).len());
            let skip = Edge { from, branch, slot: slot as u32 };
            (entries == [1, 2] && body.dfg.num_block_params(guarded) == 0).then_some(Self {
                condition: body.dfg.resolve_aliases(arg),
                skip,
                guarded,
                leave,
                join,
            })
        })
    }
}

/// Says whether anything changed.
pub fn join_guards(function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for &block in flow.order() {
        while function.body.layout.is_block_inserted(block)
            && let Some(first) = Guard::at(&function.body, flow, block)
            && let Some(second) = Guard::at(&function.body, flow, first.join)
            && (first.condition, first.skip.slot) == (second.condition, second.skip.slot)
            && let Some(later) = dependent_code(function, first, second)
        {
            join(&mut function.body, first, second, &later);
            changed = true;
        }
    }
    changed
}

/// The instructions between the guards that depend on the first, and so go after the second. None
/// unless they can, and the others can go before the first.
fn dependent_code(function: &Function, first: Guard, second: Guard) -> Option<SmallVec<[Inst; 8]>> {
    let (body, dfg) = (&function.body, &function.body.dfg);
    let params = dfg.block_params(first.join);
    let mut later = SmallVec::<[Inst; 8]>::new();
    let is_late =
        |later: &[Inst], value| dfg.value_def(value).inst().is_some_and(|def| later.contains(&def));
    for (count, inst) in body.layout.block_insts(first.join).enumerate() {
        if inst == second.skip.branch {
            break;
        }
        if count == MOST || Role::of(function, inst) != Role::Pure {
            return None;
        }
        if dfg
            .inst_values(inst)
            .any(|v| is_late(&later, v) || params.contains(&dfg.resolve_aliases(v)))
        {
            later.push(inst);
        }
    }
    let needs = body.layout.block_insts(second.guarded).chain([second.skip.branch]);
    let blocked = needs.flat_map(|inst| dfg.inst_values(inst)).any(|value| is_late(&later, value));
    (!blocked && params.len() < MOST).then_some(later)
}

fn join(body: &mut ir::Function, first: Guard, second: Guard, later: &[Inst]) {
    let params = Arguments::from_slice(body.dfg.block_params(first.join));
    let (taken, skipped) =
        (edit::arguments(body, first.leave), edit::arguments(body, first.skip.call(body)));
    let on_path = |args: &[Value], value| {
        params.iter().position(|&p| p == value).map_or(value, |index| args[index])
    };

    let rest = body.layout.first_inst(second.join).expect("a valid block has a terminator");
    later.iter().for_each(|&inst| edit::move_before(body, inst, rest));
    while let Some(inst) = body.layout.first_inst(first.join).filter(|&i| i != second.skip.branch) {
        edit::move_before(body, inst, first.skip.branch);
    }
    let end = terminator(body, first.guarded);
    while let Some(inst) = body
        .layout
        .first_inst(second.guarded)
        .filter(|&i| !body.dfg.insts[i].opcode().is_terminator())
    {
        edit::rename_operands(body, inst, |value| on_path(&taken, value));
        edit::move_before(body, inst, end);
    }
    let leave = Edge { from: first.guarded, branch: end, slot: 0 };
    for (edge, call, path) in
        [(leave, second.leave, &taken), (first.skip, second.skip.call(body), &skipped)]
    {
        let own = edit::arguments(body, call).into_iter().map(|value| on_path(path, value));
        let args: Arguments = own.chain(path.iter().copied()).collect();
        edit::redirect(body, edge, second.join, &args);
    }
    body.dfg.detach_block_params(first.join);
    params.iter().for_each(|&param| body.dfg.attach_block_param(second.join, param));
    body.layout.remove_block_and_insts(first.join);
    body.layout.remove_block_and_insts(second.guarded);
}
