//! Optimises Cranelift IR for GPUs.
//!
//! [`Optimizer::optimize_module`] inlines. [`Optimizer::optimize`] takes any valid function, and
//! [`Optimizer::clean_up`] one in legal form, which it keeps. Each leaves a valid function with no
//! unreachable block. No access moves across a barrier, a fence or a volatile access, no convergent
//! operation moves at all, and an instruction that can trap stays.

mod branches;
mod bytes;
mod copy;
mod cost;
mod dead;
mod demand;
mod edit;
mod expr;
mod footprint;
mod guards;
mod inline;
mod lifetimes;
mod loops;
mod merge;
mod passes;
mod promote;
mod rebase;
mod remainders;
mod simplify;
mod sink;
mod tidy;
mod used;
mod vectorize;

use demand::Detail;
use halfwave_gpu_ir::analysis::{Globals, Graph};
use halfwave_gpu_ir::{Function, Module};
pub use passes::{Pass, Passes, UnknownPass};
use promote::Indexed;
use tidy::Edges;
pub use used::Used;

/// How often the passes that expose work for each other are repeated at most.
const ROUNDS: usize = 12;
/// The most sweeps in a row, each after the last one has decided a branch.
const SWEEPS: usize = 4;

/// Scratch memory for more values than this is given back, as the backend needs the room.
const MOST_KEPT: usize = 1 << 16;

/// What the passes need to know beside the function.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// The passes to run.
    pub passes: Passes,
    /// The module's variables, for their alignment and the contents of constant ones.
    pub globals: &'a Globals,
    /// How many 32-bit registers a work-item can have without spilling.
    pub registers: u32,
    /// Whether legal form has arithmetic on `f16x2` and `i16x2`.
    pub packed_halves: bool,
    /// Whether it has arithmetic on `f32x2`.
    pub packed_singles: bool,
    /// Whether a uniform index can pick among registers.
    pub indexed_registers: bool,
}

/// Which operations the rules may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Any, as legalization is still to come.
    Input,
    /// Only those of legal form.
    Legal,
}

/// The passes' scratch memory, which is reused from one function to the next.
#[derive(Debug, Default)]
pub struct Optimizer {
    graph: Graph,
    inliner: inline::Inliner,
    tidy: tidy::Tidy,
    simplifier: simplify::Simplifier,
    dead_code: dead::DeadCode,
    promoter: promote::Promoter,
    branches: branches::Branches,
    peeler: loops::Peeler,
    hoister: loops::Hoister,
    rebaser: rebase::Rebaser,
    merger: merge::Merger,
    vectorizer: vectorize::Vectorizer,
    sinker: sink::Sinker,
}

impl Optimizer {
    /// Inlines calls throughout a linked, verified module whose float modes are resolved, and finds
    /// what is still used.
    pub fn optimize_module(&mut self, module: &mut Module, passes: Passes) -> Used {
        if passes.contains(Pass::Inline) {
            self.inliner.run(module);
        }
        Used::of(module)
    }

    /// Optimises any valid function.
    pub fn optimize(&mut self, function: &mut Function, settings: &Settings) {
        // No target has exceptions. Legalization says so, and no pass here knows their edges.
        if !function.body.dfg.exception_tables.is_empty() {
            return;
        }
        self.reshape(function, Edges::Changed);
        self.promoter.start(function);
        self.simplify(function, settings, Stage::Input);
        for _ in 0..ROUNDS {
            if !self.restructure(function, settings) {
                break;
            }
            self.simplify(function, settings, Stage::Input);
        }
        let is_rebased = settings.passes.contains(Pass::Rebase)
            && self.rebaser.run(function, &self.graph.flow, &self.simplifier);
        if lifetimes::share_slots(function) || is_rebased {
            self.simplify(function, settings, Stage::Input);
        }
        if settings.passes.contains(Pass::Merge) {
            self.merger.run(function, &self.graph.flow, &self.simplifier);
        }
        if settings.packed_singles && settings.passes.contains(Pass::Vectorize) {
            self.vectorizer.run(function, &self.graph.flow);
        }
        if settings.passes.contains(Pass::Gvn) {
            remainders::share_quotients(function, &self.graph.flow);
        }
    }

    /// Optimises a function in legal form, and keeps it so. Afterwards no operand is an alias.
    pub fn clean_up(&mut self, function: &mut Function, settings: &Settings) {
        let runs = |pass| settings.passes.contains(pass);
        self.reshape(function, Edges::Changed);
        self.simplify(function, settings, Stage::Legal);
        let has_branches = self.graph.flow.order().len() > 1;
        if self.graph.flow.is_cyclic()
            && runs(Pass::Reduce)
            && loops::reduce_strength(function, &self.graph, &mut self.simplifier)
        {
            self.dead_code.run(function, &mut self.graph.flow);
        }
        if self.graph.flow.is_cyclic()
            && runs(Pass::Hoist)
            && self.hoister.run(function, &self.graph, &self.simplifier, settings)
        {
            self.graph.compute(&function.body);
        }
        if has_branches && runs(Pass::Sink) {
            self.sinker.run(function, &self.graph);
        }
        if function.body.dfg.num_values() > MOST_KEPT {
            *self = Self::default();
        }
    }

    /// Tidies the control flow and takes a new snapshot of it.
    fn reshape(&mut self, function: &mut Function, edges: Edges) -> tidy::Outcome {
        let outcome = self.tidy.run(function, &mut self.graph.flow, edges);
        if edges == Edges::Changed || outcome != tidy::Outcome::Unchanged {
            self.graph.compute_trees();
        }
        outcome
    }

    /// Sweeps and removes dead code, again while that decides branches.
    fn simplify(&mut self, function: &mut Function, settings: &Settings, stage: Stage) {
        let detail =
            if settings.passes.contains(Pass::Narrow) { Detail::Bits } else { Detail::Counts };
        for round in 1.. {
            self.simplifier.demand.run(function, &self.graph.flow, detail);
            self.simplifier.run(function, &mut self.graph, settings, stage);
            self.dead_code.run(function, &mut self.graph.flow);
            if self.graph.flow.order().len() == 1 {
                break;
            }
            match self.reshape(function, Edges::Kept) {
                tidy::Outcome::Unchanged => break,
                tidy::Outcome::Decided if round < SWEEPS => {}
                _ => return self.dead_code.run(function, &mut self.graph.flow),
            }
        }
    }

    /// Runs the first of the larger passes that finds work, and says whether one did.
    fn restructure(&mut self, function: &mut Function, settings: &Settings) -> bool {
        let runs = |pass| settings.passes.contains(pass);
        let has_slots = runs(Pass::Promote)
            && function.body.sized_stack_slots.values().any(|slot| slot.size > 0);
        let promote = |this: &mut Self, function: &mut Function, indexed| {
            has_slots
                && this.promoter.run(function, &this.graph, &this.simplifier, settings, indexed)
        };
        if promote(self, function, Indexed::Keep) {
            return true;
        }
        let has_branches = self.graph.flow.order().len() > 1;
        let unrolls = |this: &mut Self, function: &mut Function| {
            runs(Pass::Unroll)
                && this.peeler.unroll(function, &this.graph, &this.promoter, settings)
        };
        let mut reshaped = has_branches
            && (runs(Pass::IfConvert)
                && (self.branches.run(function, &self.graph.flow)
                    || guards::join_guards(function, &self.graph.flow))
                || unrolls(self, function));
        if !reshaped && runs(Pass::Rotate) && self.peeler.rotate(function, &self.graph) {
            // What rotation leaves to fold can wait for the clean-up, unless it may free a slot.
            self.reshape(function, Edges::Changed);
            self.dead_code.run(function, &mut self.graph.flow);
            reshaped = has_slots || unrolls(self, function);
        }
        if reshaped {
            self.reshape(function, Edges::Changed);
        }
        reshaped || promote(self, function, Indexed::Promote)
    }
}
