//! How many waves fit on a SIMD, and how many registers a wave may take to keep them there.

use super::{FlatScratchSetup, Generation, Target};

/// What a kernel takes from a compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Scalar registers, [`Target::extra_sgprs`] included.
    pub sgprs: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// LDS bytes per workgroup.
    pub lds_bytes: u32,
    /// Work-items per workgroup; 0 leaves workgroups out of account.
    pub workgroup_size: u32,
}

/// Which of the named registers at the top of the scalar file a kernel uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpecialSgprs {
    /// `vcc`.
    pub vcc: bool,
    /// `flat_scratch`.
    pub flat_scratch: bool,
}

impl Target {
    /// Scalar registers that a wave is given beyond the numbered ones.
    pub fn extra_sgprs(self, used: SpecialSgprs) -> u32 {
        let flat_scratch =
            used.flat_scratch || self.processor.flat_scratch == FlatScratchSetup::Automatic;
        match self.generation() {
            Generation::Gfx7 if flat_scratch => 4,
            Generation::Gfx9 if flat_scratch => 6,
            Generation::Gfx9 if self.xnack.may_be_on() => 4,
            _ => 2 * u32::from(used.vcc),
        }
    }

    /// Vector registers per lane of a SIMD.
    pub fn vector_file(self) -> u32 {
        self.in_own_waves(self.processor.vector_file)
    }

    /// The unit in which vector registers are allocated.
    pub fn vgpr_granule(self) -> u32 {
        self.in_own_waves(self.processor.vgpr_granule)
    }

    /// The unit in which a kernel descriptor counts them.
    pub fn vgpr_descriptor_granule(self) -> u32 {
        self.in_own_waves(self.processor.vgpr_descriptor_granule)
    }

    /// How many of this target's vector registers are as large as so many of the default wave size.
    fn in_own_waves(self, registers: u32) -> u32 {
        registers * self.processor.default_wave.lanes() / self.wave_size()
    }

    /// Registers of the vector file that a wave takes. AGPRs start at a multiple of 4.
    pub fn vector_registers(self, vgprs: u32, agprs: u32) -> u32 {
        if agprs == 0 { vgprs } else { vgprs.next_multiple_of(4) + agprs }
    }

    /// Waves per SIMD; 0 if not even one workgroup fits.
    pub fn occupancy(self, used: Resources) -> u32 {
        let by_registers = self.waves_by_registers(used);
        if used.workgroup_size == 0 {
            return by_registers;
        }
        if by_registers < self.min_waves(used.workgroup_size) {
            return 0;
        }
        let waves = used.workgroup_size.div_ceil(self.wave_size());
        by_registers.min((self.workgroups_by_lds(used) * waves).div_ceil(self.simds()))
    }

    /// How many whole workgroups fit on the [SIMDs](Self::simds) at a time.
    pub fn resident_workgroups(self, used: Resources) -> u32 {
        let waves = used.workgroup_size.div_ceil(self.wave_size());
        self.workgroups_by_lds(used).min(self.waves_by_registers(used) * self.simds() / waves)
    }

    fn waves_by_registers(self, used: Resources) -> u32 {
        let p = self.processor;
        let vector = self.vector_registers(used.vgprs, used.agprs).max(1);
        let by_vgprs = self.vector_file() / vector.next_multiple_of(self.vgpr_granule());
        let by_sgprs =
            p.sgpr_occupancy.iter().find(|step| used.sgprs <= step.0).map_or(0, |step| step.1);
        p.max_waves.min(by_vgprs).min(by_sgprs)
    }

    /// As far as LDS, barriers and the places for waves go.
    fn workgroups_by_lds(self, used: Resources) -> u32 {
        let p = self.processor;
        if used.lds_bytes > p.lds_bytes {
            return 0;
        }
        let units = 1 + u32::from(self.wgp_mode());
        let waves = used.workgroup_size.div_ceil(self.wave_size());
        let by_lds =
            (units * p.lds_bytes).checked_div(used.lds_bytes.next_multiple_of(p.lds_granule));
        let by_barriers = if waves == 1 { u32::MAX } else { 16 * units };
        (self.simds() * p.max_waves / waves).min(by_lds.unwrap_or(u32::MAX)).min(by_barriers)
    }

    /// The waves that each SIMD must hold for one workgroup of this size to run at all.
    pub fn min_waves(self, workgroup_size: u32) -> u32 {
        workgroup_size.div_ceil(self.wave_size()).div_ceil(self.simds()).max(1)
    }

    /// The most vector registers with which `waves` waves fit on a SIMD. AGPRs count too, so on
    /// gfx942 this may exceed the addressable VGPRs.
    pub fn vector_budget(self, waves: u32) -> u32 {
        let p = self.processor;
        let share = self.vector_file() / waves.clamp(1, p.max_waves);
        (share - share % self.vgpr_granule()).min(p.vgprs + p.agprs)
    }

    /// The most numbered scalar registers with which `waves` waves fit on a SIMD.
    pub fn scalar_budget(self, waves: u32, used: SpecialSgprs) -> u32 {
        let p = self.processor;
        let fitting = p.sgpr_occupancy.iter().rfind(|step| step.1 >= waves);
        (fitting.unwrap_or(&p.sgpr_occupancy[0]).0 - self.extra_sgprs(used)).min(p.sgprs)
    }

    /// The SIMDs that one workgroup can spread over.
    pub fn simds(self) -> u32 {
        if self.processor.workgroup_processors && self.cumode { 2 } else { 4 }
    }
}
