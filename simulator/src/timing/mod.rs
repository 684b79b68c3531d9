//! The cycle model: how long a compute unit that is kept full takes for a dispatch.
//!
//! The simulator records what each wave executes. Those traces are then replayed, with as many
//! workgroups at a time as fit. `docs/cycle-model.md` has the rules and their sources.

mod compute_unit;
mod cost;
mod figures;
mod memory;
mod profile;
mod trace;
mod wave;

use halfwave_machine_code::{Flow, FlowNode, Resources, Target, matrix_loops};

use self::compute_unit::{Code, ComputeUnit};
use self::cost::Costs;
use self::figures::Figures;
pub use self::profile::{Profile, Stall};
pub(crate) use self::trace::Recorder;
use self::trace::Trace;
use crate::Program;
use crate::action::{Action, Operation};
use crate::program::Site;

/// How many times the compute unit is filled at least, so that its workgroups fall out of step,
const ROUNDS: usize = 4;
/// unless that makes more instructions than this.
const MOST_REPEATED: usize = 1 << 22;

/// The model of one dispatch or call.
pub(crate) struct Model {
    /// With the mode that the kernel is launched in.
    target: Target,
    /// How many workgroups run at a time, unless one runs once and alone.
    slots: Option<usize>,
    pub recorder: Recorder,
}

impl Model {
    /// For workgroups that each take `resources`.
    pub fn full(target: Target, resources: Resources) -> Self {
        let slots = target.resident_workgroups(resources).max(1) as usize;
        let sharers =
            slots.div_ceil(if target.wgp_mode() { Figures::of(target).vmem.paths } else { 1 });
        Self { target, slots: Some(slots), recorder: Recorder::new(target, sharers) }
    }

    /// For one wave that has the compute unit to itself.
    pub fn alone(target: Target) -> Self {
        Self { target, slots: None, recorder: Recorder::new(target, 1) }
    }

    /// The cycles for all the `instructions` of which the recorder has a sample.
    pub fn run(&self, program: &Program, instructions: u64, is_streaming: bool) -> (u64, Profile) {
        let (target, traces) = (self.target, &self.recorder.traces);
        let length = |trace: &Trace| trace.iter().map(Vec::len).sum::<usize>();
        let slots = self.slots.unwrap_or(1);
        let mean = traces.iter().map(length).sum::<usize>().div_ceil(traces.len()).max(1);
        let rounds = self.slots.map_or(1, |_| (MOST_REPEATED / (slots * mean)).clamp(1, ROUNDS));
        let count = traces.len().max(rounds * slots).next_multiple_of(slots);
        let workgroups = traces.iter().cycle().take(count);
        let replayed = workgroups.clone().map(length).sum::<usize>().max(1);
        let costs: Vec<_> = program.sites.iter().map(|site| Costs::of(site, target)).collect();
        let code = Code { target, in_matrix_loop: in_matrix_loops(program), costs };
        let tally = ComputeUnit::run(&code, workgroups, slots, is_streaming);
        // In CU mode the other half of the workgroup processor takes as many.
        let halves = if self.slots.is_some() { 4 / u128::from(target.simds()) } else { 1 };
        let cycles = (u128::from(tally.cycles) * u128::from(instructions))
            .div_ceil(halves * replayed as u128);
        let waves = ((slots * traces[0].len()) as u32).div_ceil(target.simds());
        (cycles as u64, tally.profile(program, target.simds(), waves))
    }
}

/// For each site, whether it is in an innermost loop with matrix instructions.
fn in_matrix_loops(program: &Program) -> Vec<bool> {
    let node = |(site, operation): (&Site, &Operation)| {
        let info = site.insts().next().map(|inst| inst.opcode.info());
        FlowNode {
            flow: info.map_or(Flow::End, |info| info.flow),
            target: if let Action::Branch { to, .. } = operation.action { Some(to) } else { None },
            multiplies: info.is_some_and(|info| info.matrix.is_some()),
        }
    };
    let nodes: Vec<_> = program.sites.iter().zip(&program.operations).map(node).collect();
    let mut inside = vec![false; nodes.len()];
    matrix_loops(&nodes).into_iter().flatten().for_each(|site| inside[site] = true);
    inside
}
