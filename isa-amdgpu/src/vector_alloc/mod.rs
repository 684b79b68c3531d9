//! Gives every vector temporary a VGPR, or half of one.
//!
//! It takes machine IR on the per-lane graph. Afterwards every vector operand is a fixed register,
//! no block has vector parameters and no `pack` is left. The operands of a tuple each name
//! the whole register that they lie in. Spills and reloads are left to be lowered.
//!
//! | Step | Module | What it does |
//! |---|---|---|
//! | split | [`halves`] | Restates registers as pairs of halves where that helps |
//! | liveness | [`liveness`] | Finds live ranges, and each instruction's demand in halves |
//! | bank | [`accumulators`] | If that is more than the limit, moves operands of matrix instructions to AGPRs |
//! | spill | [`spill`] | Only if it still is |
//! | coalesce | [`coalesce`] | Joins values with affinities into groups, which are the hints |
//! | plan | [`plan`] | Finds each group a place for its whole live range |
//! | assign | [`assign`] | Follows the plan where it can, and evicts or copies where it cannot |
//!
//! Spilling comes before the hints, and the later steps get only as many registers as cost no
//! occupancy. So a hint never costs a spill or a wave.

mod accumulators;
mod assign;
mod check;
mod coalesce;
mod constants;
mod copies;
mod halves;
mod live_matrix;
mod liveness;
mod long_lived;
mod pack;
mod plan;
mod preferences;
mod sequence;
mod spill;
#[cfg(test)]
mod tests;
mod units;

pub(crate) use self::long_lived::{bound_live_values, long_lived_sgprs};
use self::units::{RegUnit, RegUnitSet};
use crate::mir::Function;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::{Cost, Resources};

/// A file of fewer halves has none to leave for holes.
const LEAST_WITH_SLACK: u16 = 256;

/// What the allocator must keep to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    /// How many VGPRs, from v0, may be used. Those that the convention names always may.
    pub limit: u32,
    /// How many are known to cost no occupancy.
    pub goal: u32,
    /// How many AGPRs may take the values that do not fit.
    pub agprs: u32,
    /// How many VGPRs are left for the holes between tuples, if a function that multiplies
    /// matrices does not fit.
    pub slack: u32,
    /// Whether the function must save the callee-saved registers that it writes.
    pub preserves_callee_saved: bool,
    /// Whether the hint pass steers the choice of registers.
    pub hints: bool,
    /// Whether the result is checked.
    pub validate: bool,
}

/// The registers that may be used without losing a wave.
struct Budget {
    halves: u16,
    units: RegUnitSet,
    avoids_callee_saved: bool,
}

impl Budget {
    fn new(
        function: &Function,
        liveness: &liveness::Liveness,
        request: &Request,
        capacity: u16,
    ) -> Self {
        let target = function.target;
        let vgprs = liveness.peak_demand().div_ceil(2);
        let waves = target.occupancy(Resources { vgprs, ..Resources::default() });
        let free = (2 * target.vector_budget(waves).max(request.goal)).min(capacity.into()) as u16;
        // Saving a register costs two memory accesses, which is worse than a higher count.
        let reaches_saved = RegUnitSet::CALLEE_SAVED.contains_any(0..free);
        let avoids_callee_saved = request.preserves_callee_saved && reaches_saved;
        let halves = if avoids_callee_saved { capacity } else { free };
        Self { halves, units: RegUnitSet::below(halves), avoids_callee_saved }
    }

    /// Whether writing these halves adds nothing to the prologue.
    fn is_cheap(&self, units: std::ops::Range<RegUnit>) -> bool {
        !(self.avoids_callee_saved && RegUnitSet::CALLEE_SAVED.contains_any(units))
    }

    /// The best place in `room` for a value of `size` halves.
    fn place_for(&self, room: RegUnitSet, size: u16) -> Option<RegUnit> {
        let cheap =
            self.avoids_callee_saved.then(|| (room & !RegUnitSet::CALLEE_SAVED).place_for(size));
        cheap.flatten().or_else(|| room.place_for(size))
    }
}

/// The allocator, with buffers that it keeps between functions.
#[derive(Default)]
pub(crate) struct Allocator {
    splitter: halves::Splitter,
    liveness: liveness::Liveness,
    accumulators: accumulators::Accumulators,
    spiller: spill::Spiller,
    coalescer: coalesce::Coalescer,
    plan: plan::Plan,
    assigner: assign::Assigner,
}

impl Allocator {
    /// Allocates `function`, and describes the hints in `explain`.
    pub fn run(
        &mut self,
        function: &mut Function,
        request: &Request,
        explain: Option<&mut String>,
    ) -> Result<()> {
        let original = request.validate.then(|| check::Original::of(function));
        if function.target.processor.true16 {
            self.splitter.run(function);
        }
        let limit = 2 * request.limit.min(function.target.processor.vgprs) as u16;
        let capacity = self.liveness.compute(function, limit);
        // Tuples leave holes, so they cannot fill the file without being moved about.
        let multiplies = function.insts().any(|inst| inst.op.cost() == Cost::Matrix);
        let has_slack = multiplies && !function.outline.calls && capacity >= LEAST_WITH_SLACK;
        let slack = if has_slack { 2 * request.slack as u16 } else { 0 };
        let roomy = capacity - slack;
        if request.agprs > 0 && self.liveness.peak_demand() > roomy.into() {
            self.coalescer.compute(function, &self.liveness, capacity);
            // The copies out of AGPRs need room too.
            let room = (roomy - slack, request.agprs);
            self.accumulators.run(function, &self.liveness, &self.coalescer, room);
            self.liveness.compute(function, capacity);
        }
        if self.liveness.peak_demand() > capacity.into() {
            self.spiller.run(function, &self.liveness, roomy)?;
            self.liveness.compute(function, capacity);
        }
        let budget = Budget::new(function, &self.liveness, request, capacity);
        let mut guide = None;
        if request.hints {
            self.coalescer.compute(function, &self.liveness, budget.halves);
            if let Some(text) = explain {
                self.coalescer
                    .explain(function, text)
                    .map_err(|error| Error::internal(error.to_string()))?;
            }
            self.plan.compute(function, &self.liveness, &self.coalescer, &budget);
            guide = Some(assign::Guide { coalescer: &self.coalescer, plan: &mut self.plan });
        }
        self.assigner.run(function, &self.liveness, guide, &budget)?;
        original.map_or(Ok(()), |original| original.check(function, request.limit))
    }
}
