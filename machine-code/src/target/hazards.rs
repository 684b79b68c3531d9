//! Hardware bugs and missing interlocks that code must work round.
//!
//! Each fact names its source. `check*`, `fix*` and `has*` are functions of LLVM's
//! `GCNHazardRecognizer` or `GCNSubtarget`, a name with hyphens is one of its subtarget features,
//! and a number is that of a pull request of llvm-project. "ACO" is Mesa's hazard pass, and "the
//! manual" is the table of required wait states in AMD's ISA guides.

use super::{Target, WaitStates};

/// Sequences that a processor gets wrong. Wrong results of one instruction are
/// [`Errata`](super::Errata).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazards {
    /// The dependences that wait states must separate, unless the hardware interlocks them all
    /// (`no-data-dep-hazard`).
    pub wait_states: Option<&'static WaitStates>,
    /// A pending scalar load can corrupt `vccz` (`hasReadVCCZBug`).
    pub vccz_scalar_load: bool,
    /// Writing one half of `vcc` leaves `vccz` stale (LLVM's `partialVCCWritesUpdateVCCZ`).
    pub vccz_partial_write: bool,
    /// While a flat access is pending, only a wait for zero proves anything
    /// (`hasFlatLgkmVMemCountInOrder`).
    pub flat_out_of_order: bool,
    /// Every counter must be drained before `s_barrier` (no `back-off-barrier`).
    pub drain_before_barrier: bool,
    /// A transcendental's result is not interlocked against the next few VALU instructions
    /// (`fixVALUTransUseHazard`).
    pub transcendental_use: bool,
    /// `v_permlane*` must not be the next VALU instruction after `v_cmpx`
    /// (`fixVcmpxPermlaneHazards`).
    pub cmpx_permlane: bool,
    /// A WMMA must not take a factor or indices from a WMMA that is the last VALU instruction before it
    /// (`fixWMMAHazards`).
    pub wmma_factor: bool,
    /// Once the VALU has read a pair of SGPRs, a later write of it is not interlocked against
    /// its readers (LLVM's `AMDGPUWaitSGPRHazards`).
    pub scalar_read: bool,
    /// In waves of 64, the same holds for a pair that was read as a lane mask, until it is next
    /// written (`fixVALUMaskWriteHazard`).
    pub mask_write: bool,
    /// In waves of 64, a VALU instruction must not closely follow results of which one came before
    /// a write of EXEC and one after (`fixVALUPartialForwardingHazard`).
    pub partial_forwarding: bool,
    /// The wait states between a float atomic and `s_denorm_mode`
    /// (`checkFPAtomicToDenormModeHazard`).
    pub atomic_to_denorm_mode: u8,
    /// A store at system scope that is not atomic must wait for every load and store before it
    /// (`requiresWaitsBeforeSystemScopeStores`).
    pub drain_before_system_store: bool,
    /// The result of a 64-bit multiply-add must overlap none of its sources (`mad-intra-fwd-bug`).
    pub mad64_overlap: bool,
    /// The paired sources of VOPD must differ in parity, not only in bank (220348).
    pub dual_source_parity: bool,
    /// For so many issue slots after a DPP instruction, a VOPD pair may read a stale value in place
    /// of its result. AMD measured this in issue 183 of ROCm/aotriton, and did not find the cause.
    pub dual_after_dpp: u8,
    /// A scratch access with both registers goes wrong if their sum carries out of bit 1
    /// (`hasFlatScratchSVSSwizzleBug`).
    pub scratch_carry: bool,
    /// `s_trap 2` can act as a no-op (`priv-enabled-trap2-nop-bug`).
    pub trap_ignored: bool,
    /// The global wave sync may turn an instruction away and set `TRAPSTS.MEM_VIOL`, after which
    /// the program must repeat it (`hasGWSAutoReplay`).
    pub gws_needs_replay: bool,
}

impl Hazards {
    pub(super) const NONE: Self = Self {
        wait_states: None,
        vccz_scalar_load: false,
        vccz_partial_write: false,
        flat_out_of_order: false,
        drain_before_barrier: false,
        transcendental_use: false,
        cmpx_permlane: false,
        wmma_factor: false,
        scalar_read: false,
        mask_write: false,
        partial_forwarding: false,
        atomic_to_denorm_mode: 0,
        drain_before_system_store: false,
        mad64_overlap: false,
        dual_source_parity: false,
        dual_after_dpp: 0,
        scratch_carry: false,
        trap_ignored: false,
        gws_needs_replay: false,
    };
}

impl Target {
    /// The wait states between a VALU instruction that writes a lane mask and one that reads it.
    #[inline]
    pub fn mask_wait_states(self) -> u8 {
        self.processor.hazards.wait_states.map_or(0, |states| states.scalar_to_valu)
    }

    /// The most wait states that any instruction needs after a VALU instruction writes EXEC.
    #[inline]
    pub fn exec_wait_states(self) -> u8 {
        self.processor.hazards.wait_states.map_or(0, WaitStates::after_scalar_result)
    }
}
