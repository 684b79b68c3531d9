//! Scalar replacement of aggregates: turns stack slots into values.
//!
//! It takes swept code, in which the address of a private access is a slot, or an index plus a
//! slot. A slot qualifies if its address has no other use. Its bytes are cut into partitions that
//! no access splits, and each partition becomes an SSA variable. An indexed access chooses among
//! all the partitions, so it only pays for small arrays, or where the hardware can pick the register.

mod joins;
mod partitions;
mod rename;
mod uses;

use crate::Settings;
use crate::simplify::Simplifier;
use cranelift_codegen::ir::StackSlot;
use halfwave_gpu_ir::Function;
use halfwave_gpu_ir::analysis::Graph;
use joins::Joins;
use partitions::Partitions;
use rename::Renamer;
use uses::Uses;
pub use uses::place;

/// A function's budget is this much for each of its instructions, plus `ALLOWANCE`.
const GROWTH: usize = 4;
const ALLOWANCE: usize = 1 << 19;

/// Whether slots that are accessed at a variable index are promoted too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexed {
    Keep,
    Promote,
}

/// How many more pieces of accesses, frontier blocks and edge arguments may be made. SSA form can
/// be quadratic in the input, so past this slots stay in memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget(usize);

impl Budget {
    fn spend(&mut self, amount: usize) -> Option<()> {
        self.0 = self.0.checked_sub(amount)?;
        Some(())
    }
}

#[derive(Debug, Default)]
pub struct Promoter {
    budget: Budget,
    uses: Uses,
    partitions: Partitions,
    joins: Joins,
    renamer: Renamer,
}

impl Promoter {
    /// Sets the budget for all the runs on `function`.
    pub fn start(&mut self, function: &Function) {
        self.budget = Budget(ALLOWANCE + GROWTH * function.body.dfg.num_insts());
    }

    /// Says whether any slot was promoted. `sweep` has just swept the function.
    pub fn run(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        sweep: &Simplifier,
        settings: &Settings,
        indexed: Indexed,
    ) -> bool {
        let Self { budget, uses, partitions, joins, renamer } = self;
        uses.collect(function, sweep, graph, *budget);
        partitions.clear();
        for (slot, slices) in uses.promotable() {
            let size = function.body.sized_stack_slots[slot].size;
            if slices.iter().all(|slice| !slice.indexed) {
                partitions.add_slot(slices, settings.registers, budget);
            } else if indexed == Indexed::Promote && size <= settings.registers {
                partitions.add_array(slices, size, settings, budget);
            }
        }
        if !partitions.any_is_promoted() {
            return false;
        }
        uses.expand_bulk_operations(function, |slot| partitions.is_promoted(slot));
        uses.remove_markers(function, |slot| partitions.is_promoted(slot));
        joins.find(function, graph, partitions, budget);
        renamer.run(function, graph, partitions, joins);
        for (slot, declared) in function.body.sized_stack_slots.iter_mut() {
            if partitions.is_promoted(slot) {
                (declared.size, declared.align_shift) = (0, 0);
            }
        }
        partitions.any_is_promoted()
    }

    /// Whether only indexed accesses keep `slot` in memory, as of the last run.
    pub fn waits_for_constant_indices(&self, slot: StackSlot) -> bool {
        !self.uses.escapes(slot)
    }
}
