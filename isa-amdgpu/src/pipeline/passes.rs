//! The passes that a function goes through, in order.

use super::job::Job;
use super::steps::steps;
use crate::finish::{Code, Finisher};
use crate::mir::{self, Phase};
use crate::peephole;
use halfwave_gpu_ir::Result;
use halfwave_machine_code::Target;

/// What the function is between two passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Clif,
    /// CLIF with only what selection knows.
    Legal,
    Mir(Phase),
    /// Blocks of instructions over physical registers.
    Blocks,
    /// One run of instructions.
    Finished,
}

/// A pass's code, by what it needs.
#[derive(Clone, Copy)]
pub(super) enum Action {
    General(fn(&mut Job) -> Result<()>),
    OnMir(fn(&mut mir::Function)),
    OnCode(fn(&mut Finisher, &mut Code, Target)),
}

pub(super) struct Pass {
    pub gives: Form,
    is_optional: bool,
    pub action: Action,
}

const REQUIRED: bool = false;
const OPTIONAL: bool = true;

macro_rules! passes {
    ($($(#[$doc:meta])* $step:ident $name:literal $need:ident $gives:expr => $action:expr;)*) => {
        steps! { $($(#[$doc])* $step $name,)* }

        static PASSES: [Pass; Step::ALL.len()] = {
            use {Action::*, Form::*, Phase::*};
            [$(Pass { gives: $gives, is_optional: $need, action: $action },)*]
        };
    };
}

passes! {
    /// Runs the [`Passes`](crate::Passes) of the optimiser.
    Optimize "optimize" REQUIRED Clif => General(|job| job.optimize());
    /// Expands what the target has no instruction for.
    Legalize "legalize" REQUIRED Legal => General(|job| job.legalize());
    /// Optimises the expansions.
    CleanUp "clean-up" REQUIRED Legal => General(|job| job.clean_up());
    /// Makes the graph reducible, and orders its blocks.
    Structure "structure" REQUIRED Clif => General(|job| job.structure());
    /// Finds what is the same in every lane.
    Uniformity "uniformity" REQUIRED Clif => General(|job| job.find_uniformity());
    /// Selects instructions.
    Select "select" REQUIRED Mir(Selected) => General(|job| job.select());
    /// Makes one access of two from the same registers.
    MergeAccesses "merge-accesses" OPTIONAL Mir(Selected) => OnMir(peephole::merge::run);
    /// Folds DPP moves into their uses.
    FoldDpp "fold-dpp" OPTIONAL Mir(Selected) => OnMir(peephole::dpp::run);
    /// Folds clamps into the instructions before them.
    FoldClamps "fold-clamps" OPTIONAL Mir(Selected) => OnMir(peephole::clamps::run);
    /// Makes instructions write half a register in place of a pack.
    FoldPacks "fold-packs" OPTIONAL Mir(Selected) => OnMir(peephole::packs::run);
    /// Removes instructions whose results are unused.
    DeadCode "dead-code" REQUIRED Mir(Selected) => General(|job| job.remove_dead_code());
    /// Keeps values in memory, where far more cross blocks than can fit.
    Evict "evict" REQUIRED Mir(Selected) => General(|job| job.evict());
    /// Orders each block for latency and register pressure.
    Schedule "schedule" OPTIONAL Mir(Selected) => General(|job| job.schedule());
    /// Spills, runs the hint pass, and assigns VGPRs.
    AllocateVgprs "allocate-vgprs" REQUIRED Mir(VgprsAllocated) => General(|job| job.allocate_vgprs());
    /// Lays out the stack frame, and gives a kernel's inputs their registers.
    Frame "frame" REQUIRED Mir(VgprsAllocated) => General(|job| job.lay_out_frame());
    /// Saves what whole-wave code would overwrite in inactive lanes.
    WholeWave "whole-wave" REQUIRED Mir(VgprsAllocated) => General(|job| job.protect_inactive_lanes());
    /// Turns one lane's control flow into the wave's, and sets EXEC.
    Wave "wave" REQUIRED Mir(LaidOut) => General(|job| job.lay_out_wave());
    /// Assigns SGPRs and `vcc`, and spills to lanes.
    AllocateSgprs "allocate-sgprs" REQUIRED Mir(Allocated) => General(|job| job.allocate_sgprs());
    /// Replaces pseudo-instructions, and picks the shortest encodings.
    Lower "lower" REQUIRED Blocks => General(|job| job.lower());
    /// Removes needless branches, compares and moves.
    Tidy "tidy" OPTIONAL Blocks => OnCode(Finisher::tidy);
    /// Keeps the amounts of 64-bit shifts out of the registers where they are misread.
    Shifts "shifts" REQUIRED Blocks => OnCode(Finisher::move_shift_amounts);
    /// Orders instructions for latency again, and forms VOPD pairs.
    Reschedule "reschedule" OPTIONAL Blocks => OnCode(Finisher::reschedule);
    /// Inserts waits for memory.
    Waits "waits" REQUIRED Blocks => OnCode(Finisher::insert_waits);
    /// Inserts what the hardware's hazards need.
    Hazards "hazards" REQUIRED Blocks => OnCode(Finisher::fix_hazards);
    /// Inserts `s_delay_alu`.
    Delays "delays" OPTIONAL Blocks => OnCode(Finisher::insert_delays);
    /// Fills in the distances of branches.
    Layout "layout" REQUIRED Finished => General(|job| job.lay_out_code());
}

/// Runs the passes that need nothing but `code`.
pub(crate) fn finish(finisher: &mut Finisher, code: &mut Code, target: Target) {
    for pass in &PASSES {
        if let Action::OnCode(run) = pass.action {
            run(finisher, code, target);
        }
    }
}

impl Step {
    /// Whether the code is right without it, so that it can be [skipped](crate::Options::skipped).
    pub fn is_optional(self) -> bool {
        self.pass().is_optional
    }

    pub(super) fn pass(self) -> &'static Pass {
        &PASSES[self as usize]
    }

    /// The first step that takes machine IR in `phase`.
    pub(super) fn first_on(phase: Phase) -> Self {
        let giver = PASSES.iter().position(|pass| pass.gives == Form::Mir(phase));
        Self::ALL[giver.expect("some pass gives each phase") + 1]
    }
}
