//! Rotation and unrolling, which both copy the start of a loop in front of it.
//!
//! Code size is what counts, so a loop is rotated only where its first test is certain to pass,
//! and unrolled only where that shortens it, lets an array live in registers, or lets the loads of
//! short turns overlap. The original blocks always run last, so the values that are used after the
//! loop stay as they are.

use super::WORKING_SET;
use super::count::SimpleLoop;
use crate::copy::{Copies, Original, typed_params};
use crate::cost::cost;
use crate::expr::Role;
use crate::promote::{Promoter, place};
use crate::{Settings, edit};
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Block, Inst, InstructionData, Value, ValueDef};
use halfwave_gpu_ir::analysis::{Edge, Graph};
use halfwave_gpu_ir::{Access, AccessKind, Function};

/// The most turns that are unrolled.
const MOST_TURNS: u32 = 128;
/// The most instructions that one loop becomes, and that one run adds beyond doubling the function.
const LONGEST: usize = 4096;
/// The most work in the turns that are joined so that their loads overlap.
const OVERLAPPED_WORK: u32 = 256;
/// The same where they are all the turns, so that the loop's own instructions go too.
const WHOLE_WORK: u32 = 384;
/// So many loads of one turn overlap well enough.
const AMPLE_LOADS: usize = 12;
/// The most turns that are counted to find how many of them can be joined.
const MOST_COUNTED: u32 = 4096;
/// The instructions that a loop spends on its counter, its test and its branch.
const OVERHEAD: u32 = 3;
/// The longest header that is copied to rotate a loop.
const LONGEST_HEADER: usize = 8;
/// How many operations may lie between counters and an index.
const INDEX_DEPTH: u32 = 6;

#[derive(Debug, Default)]
pub struct Peeler {
    copies: Copies,
    loops: Vec<SimpleLoop>,
    /// The instructions that give the same in every turn, so that their first copy serves the rest.
    invariant: EntitySet<Inst>,
}

impl Peeler {
    fn find_loops(&mut self, function: &Function, graph: &Graph) {
        self.copies.clear();
        self.loops.clear();
        self.invariant.clear();
        self.loops
            .extend(graph.headers().iter().filter_map(|&h| SimpleLoop::of(function, graph, h)));
    }

    /// Moves the tests at the top of loops to the bottom, and says whether there was any. The code
    /// has been swept, so no header defines a constant that an intrinsic needs to see.
    pub fn rotate(&mut self, function: &mut Function, graph: &Graph) -> bool {
        self.find_loops(function, graph);
        self.loops.retain(|simple| {
            let body = &function.body;
            let inside = edit::target(body, simple.stay.call(body));
            simple.stay.from == simple.header
                && graph.flow.incoming(inside).len() == 1
                && body.layout.block_insts(simple.header).enumerate().all(|(count, inst)| {
                    count < LONGEST_HEADER
                        && (inst == simple.stay.branch || Role::of(function, inst) == Role::Pure)
                })
                && simple.stays(function, 1) == Some(1)
        });
        for index in 0..self.loops.len() {
            self.rotate_one(function, graph, self.loops[index]);
        }
        !self.loops.is_empty()
    }

    /// The body becomes the header: it takes the parameters, and computes again what the old header
    /// made of them. The loop is entered there, as the first test passes.
    fn rotate_one(&mut self, function: &mut Function, graph: &Graph, simple: SimpleLoop) {
        let SimpleLoop { header, entrance, stay, .. } = simple;
        let top = self.copy_blocks(function, &[header], simple);
        let body = &mut function.body;
        for &block in &graph.loop_blocks(header)[1..] {
            let mut next = body.layout.first_inst(block);
            while let Some(inst) = next {
                next = body.layout.next_inst(inst);
                edit::rename_operands(body, inst, |value| self.copies.value(value));
            }
        }
        let params = edit::Arguments::from_slice(body.dfg.block_params(header));
        edit::redirect(body, stay, top, &params);
        edit::retarget(body, entrance, top);
        self.forget(function, &[header]);
    }

    /// Unrolls innermost loops, and says whether there was any. `promoter` has just run.
    pub fn unroll(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        promoter: &Promoter,
        settings: &Settings,
    ) -> bool {
        self.find_loops(function, graph);
        let mut budget = LONGEST + function.body.dfg.num_insts().min(16 * LONGEST);
        let mut changed = false;
        for index in 0..self.loops.len() {
            let simple = self.loops[index];
            let blocks = graph.loop_blocks(simple.header);
            let Some(unrolling) = choose(function, graph, simple, promoter, settings) else {
                continue;
            };
            let insts = blocks.iter().flat_map(|&block| function.body.layout.block_insts(block));
            let added = insts.count() * unrolling.copies as usize;
            if added <= LONGEST.min(budget) {
                budget -= added;
                self.unroll_one(function, graph, simple, unrolling);
                changed = true;
            }
        }
        changed
    }

    fn unroll_one(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        simple: SimpleLoop,
        unrolling: Unrolling,
    ) {
        let SimpleLoop { header, entrance: mut edge, back, stay } = simple;
        let blocks = graph.loop_blocks(header);
        let mut top = None;
        for copy in 0..unrolling.copies {
            let first = self.copy_blocks(function, blocks, simple);
            if copy == 0 {
                self.find_invariants(function, graph, simple);
            }
            if unrolling.repeats_from == Some(copy) {
                top = Some(first);
            }
            let body = &mut function.body;
            edit::retarget(body, edge, first);
            // The copy's back edge leads to its own header so far.
            edge.from = self.copies.block(back.from);
            edge.branch = edit::terminator(body, edge.from);
            edge.slot = if back.from == stay.from { 0 } else { back.slot };
        }
        let body = &mut function.body;
        edit::retarget(body, edge, header);
        if let Some(top) = top {
            edit::retarget(body, back, top);
        } else {
            let exit = Edge { slot: 1 - stay.slot, ..stay }.call(body);
            edit::set_jump(body, stay.branch, exit);
        }
        self.forget(function, blocks);
    }

    fn find_invariants(&mut self, function: &Function, graph: &Graph, simple: SimpleLoop) {
        let (body, blocks) = (&function.body, graph.loop_blocks(simple.header).iter());
        let always_run = blocks.filter(|&&block| graph.dominates(block, simple.back.from));
        for inst in always_run.flat_map(|&block| body.layout.block_insts(block)) {
            let is_invariant = |&operand: &Value| {
                let value = body.dfg.resolve_aliases(operand);
                body.dfg.value_def(value).inst().is_some_and(|def| self.invariant.contains(def))
                    || self.copies.value(value) == value
            };
            if Role::of(function, inst) == Role::Pure
                && body.dfg.inst_args(inst).iter().all(is_invariant)
            {
                self.invariant.insert(inst);
            }
        }
    }

    /// Copies some of a loop's blocks in front of it, with its test passed.
    fn copy_blocks(
        &mut self,
        function: &mut Function,
        blocks: &[Block],
        simple: SimpleLoop,
    ) -> Block {
        for &block in blocks {
            let params = typed_params(&function.body, block);
            self.copies.add_block(&mut function.body, block, &params, simple.header);
        }
        for &block in blocks {
            let mut next = function.body.layout.first_inst(block);
            while let Some(inst) = next {
                next = function.body.layout.next_inst(inst);
                if self.invariant.contains(inst) {
                    continue;
                }
                let copy = self.copies.append(
                    function,
                    self.copies.block(block),
                    &Original::of(function, inst),
                );
                if inst == simple.stay.branch {
                    let stay = Edge { branch: copy, ..simple.stay };
                    let call = stay.call(&function.body);
                    edit::set_jump(&mut function.body, copy, call);
                }
            }
        }
        self.copies.block(simple.header)
    }

    /// Lets the blocks and values of one loop stand for themselves in the copies of the next.
    fn forget(&mut self, function: &Function, blocks: &[Block]) {
        let body = &function.body;
        for &block in blocks {
            self.copies.set_block(block, block);
            let results =
                body.layout.block_insts(block).flat_map(|inst| body.dfg.inst_results(inst));
            for &value in body.dfg.block_params(block).iter().chain(results) {
                self.copies.set_value(value, value);
            }
        }
    }
}

/// The turns that are put in front of a loop's blocks.
#[derive(Clone, Copy)]
struct Unrolling {
    copies: u32,
    /// The copy that the back edge now leads to, unless no turn is left for it.
    repeats_from: Option<u32>,
}

fn choose(
    function: &Function,
    graph: &Graph,
    simple: SimpleLoop,
    promoter: &Promoter,
    settings: &Settings,
) -> Option<Unrolling> {
    let count = |limit| simple.stays(function, limit).filter(|&stays| stays < limit);
    let blocks = graph.loop_blocks(simple.header);
    let insts = || blocks.iter().flat_map(|&block| function.body.layout.block_insts(block));
    let work: u32 = insts().map(|inst| cost(function, inst)).sum();
    if let Some(copies) = count(MOST_TURNS) {
        let shortens = copies * work.saturating_sub(OVERHEAD) <= OVERHEAD + 1;
        if shortens || insts().any(|inst| frees_array(function, graph, inst, promoter, settings)) {
            return Some(Unrolling { copies, repeats_from: None });
        }
    }
    let [most_joined, most_turns] =
        [OVERLAPPED_WORK, WHOLE_WORK].map(|most| most / work.max(OVERHEAD));
    if most_turns < 2 || blocks.len() > 1 || !waits_only_for_loads(function, simple.header) {
        return None;
    }
    let turns = count(MOST_COUNTED)? + 1;
    if turns <= most_turns {
        return Some(Unrolling { copies: turns - 1, repeats_from: None });
    }
    // Only the last of the joined turns keeps its test, so those left over go first.
    let joined = 1 << (most_joined / 2).checked_ilog2().filter(|&log2| log2 > 0)?;
    let left_over = turns % joined;
    Some(Unrolling { copies: left_over + joined - 1, repeats_from: Some(left_over) })
}

/// Whether a block has a few loads, and no effect that would hold the next turn's loads back.
fn waits_only_for_loads(function: &Function, block: Block) -> bool {
    let insts = || function.body.layout.block_insts(block).rev().skip(1);
    let computes = |inst| matches!(Role::of(function, inst), Role::Pure | Role::Convergent);
    let others = || insts().filter(|&inst| !computes(inst));
    let is_plain_load = |access: Access| {
        access.kind == AccessKind::Load && !access.volatile && access.atomicity.is_none()
    };
    (1..AMPLE_LOADS).contains(&others().count())
        && others().all(|inst| function.access(inst).is_some_and(is_plain_load))
}

/// Whether `inst` accesses an array, small enough for registers, at an index made from counters.
fn frees_array(
    function: &Function,
    graph: &Graph,
    inst: Inst,
    promoter: &Promoter,
    settings: &Settings,
) -> bool {
    let body = &function.body;
    let (InstructionData::Load { arg: address, .. }
    | InstructionData::Store { args: [_, address], .. }) = body.dfg.insts[inst]
    else {
        return false;
    };
    place(body, address).is_some_and(|place| {
        promoter.waits_for_constant_indices(place.slot)
            && body.sized_stack_slots[place.slot].size / 4 + WORKING_SET <= settings.registers
            && place.index.is_some_and(|index| is_counted(function, graph, index, INDEX_DEPTH))
    })
}

/// Whether `value` is made only of constants and of loop parameters that start as constants.
fn is_counted(function: &Function, graph: &Graph, value: Value, depth: u32) -> bool {
    let body = &function.body;
    match body.dfg.value_def(value) {
        ValueDef::Param(block, index) => {
            let first = graph
                .flow
                .is_reachable(block)
                .then(|| graph.flow.incoming(block).first())
                .flatten();
            let start = first.and_then(|edge| edge.argument(body, index));
            start.is_some_and(|start| graph.is_header(block) && function.constant(start).is_some())
        }
        ValueDef::Result(inst, _) => {
            function.constant(value).is_some()
                || depth > 0
                    && Role::of(function, inst) == Role::Pure
                    && !body.dfg.inst_args(inst).is_empty()
                    && body
                        .dfg
                        .inst_args(inst)
                        .iter()
                        .all(|&arg| is_counted(function, graph, arg, depth - 1))
        }
        ValueDef::Union(..) => false,
    }
}
