//! What is known of a function beyond its instructions.

use halfwave_gpu_ir::FunctionKind;
use halfwave_machine_code::object::FloatMode;

/// How far a function has come. Each phase adds to what [`validate`](super::validate) holds it to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// In SSA form, on the graph that one lane follows.
    #[default]
    Selected,
    /// No vector temporary is left.
    VgprsAllocated,
    /// On the graph that the wave follows, so no branch is divergent.
    LaidOut,
    /// No temporary is left.
    Allocated,
}

impl Phase {
    pub const ALL: [Self; 4] =
        [Self::Selected, Self::VgprsAllocated, Self::LaidOut, Self::Allocated];
}

/// The float modes that a function switches to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ModeSwitches {
    pub on_entry: Option<FloatMode>,
    pub after_calls: Option<FloatMode>,
    pub before_return: Option<FloatMode>,
}

/// How a function is entered and left, and what its frame must hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub kind: FunctionKind,
    /// Whether returning ends the wave. A shader with results runs off its end instead.
    pub ends_wave: bool,
    pub calls: bool,
    /// Whether an instruction names private memory.
    pub accesses_scratch: bool,
    /// Whether a flat address may lead there, in this function or in one that it calls.
    pub flat_scratch: bool,
    /// Whether it has [whole-wave](super::Op::EnterWholeWave) code.
    pub has_whole_wave: bool,
    /// The bytes of the frame that incoming arguments and stack slots take.
    pub frame_bytes: u32,
    /// The most bytes of stack arguments in one call.
    pub outgoing_bytes: u32,
    /// The size of the spill area.
    pub spill_bytes: u32,
    pub modes: ModeSwitches,
}

impl Outline {
    /// That of a function which has no frame and no results in SGPRs.
    pub fn new(kind: FunctionKind) -> Self {
        Self {
            kind,
            ends_wave: kind != FunctionKind::Callable,
            calls: false,
            accesses_scratch: false,
            flat_scratch: false,
            has_whole_wave: false,
            frame_bytes: 0,
            outgoing_bytes: 0,
            spill_bytes: 0,
            modes: ModeSwitches::default(),
        }
    }

    pub fn is_kernel(&self) -> bool {
        matches!(self.kind, FunctionKind::Kernel(_))
    }

    pub fn is_callable(&self) -> bool {
        self.kind == FunctionKind::Callable
    }
}
