//! A processor with its feature settings, parsed from a target id such as `gfx942:xnack-`.

mod counters;
mod errata;
mod hazards;
mod isa;
mod models;
mod occupancy;
mod processor;
mod wait_states;

use std::fmt;
use std::str::FromStr;

use target_lexicon::{Architecture, OperatingSystem, Triple};

pub use counters::{Counter, Counters, Counts, Event};
pub use errata::{Errata, Products};
pub use hazards::Hazards;
pub use isa::{Generation, Isa};
pub use occupancy::{Resources, SpecialSgprs};
pub use processor::{
    ByteFloats, CacheModel, FlatScratchSetup, Offsets, Padding, Processor, ScratchStyle, Timing,
    WaveSize,
};
pub use wait_states::{MatrixWaitStates, WaitStates};

use crate::{Opcode, Special};

/// Where each [`Feature`] lies in `e_flags`.
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const GENERIC_VERSION_SHIFT: u32 = 24;

/// The setting of a feature that code and device must agree on. The values are those of `e_flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// The processor lacks it.
    Unsupported = 0,
    /// The code works either way.
    Any = 1,
    /// The code needs it off.
    Off = 2,
    /// The code needs it on.
    On = 3,
}

impl Feature {
    const fn default_for(supported: bool) -> Self {
        if supported { Self::Any } else { Self::Unsupported }
    }

    /// Whether code has to cope with the feature being on.
    pub fn may_be_on(self) -> bool {
        matches!(self, Self::Any | Self::On)
    }
}

/// What code is compiled for.
#[derive(Clone, Copy, Eq)]
pub struct Target {
    /// The GPU model.
    pub processor: &'static Processor,
    /// The size of its waves.
    pub wave: WaveSize,
    /// Replay of memory instructions after a page fault.
    pub xnack: Feature,
    /// ECC on registers, which makes d16 loads lose the other half.
    pub sramecc: Feature,
    /// Keeps each workgroup on one compute unit. It matters only with workgroup processors.
    pub cumode: bool,
}

/// Why a target was refused.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// No processor has this name.
    #[error("unknown processor `{0}`; expected one of {names}", names = processor_names())]
    UnknownProcessor(String),
    /// The feature is misspelt.
    #[error(
        "unknown target feature `{0}`; expected xnack, sramecc, cumode or wavefrontsize64, then + or -"
    )]
    UnknownFeature(String),
    /// The processor lacks the feature.
    #[error("{processor} has no `{feature}` feature")]
    UnsupportedFeature {
        /// The processor's name.
        processor: &'static str,
        /// The feature's name.
        feature: String,
    },
    /// The feature is set twice.
    #[error("target feature `{0}` is given twice")]
    RepeatedFeature(String),
    /// The triple is not for AMDGPU compute.
    #[error("unsupported triple `{0}`; expected amdgcn-amd-amdhsa")]
    UnsupportedTriple(String),
}

/// The message, as this is what `unwrap` prints, and `?` in `main`.
impl fmt::Debug for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn processor_names() -> String {
    Processor::ALL.map(|processor| Target::new(processor).name()).join(", ")
}

impl Target {
    /// gfx701 with default features.
    pub const HAWAII: Self = Self::new(&models::GFX701);
    /// gfx900 with default features.
    pub const GFX900: Self = Self::new(&models::GFX900);
    /// gfx906 with default features.
    pub const GFX906: Self = Self::new(&models::GFX906);
    /// gfx90a with default features.
    pub const GFX90A: Self = Self::new(&models::GFX90A);
    /// gfx942 with default features.
    pub const GFX942: Self = Self::new(&models::GFX942);
    /// gfx950 with default features.
    pub const GFX950: Self = Self::new(&models::GFX950);
    /// gfx1030 with default features.
    pub const GFX1030: Self = Self::new(&models::GFX1030);
    /// gfx1100 with default features.
    pub const GFX1100: Self = Self::new(&models::GFX1100);
    /// gfx1201 with default features.
    pub const GFX1201: Self = Self::new(&models::GFX1201);
    /// The targets that stand for all others in tests and benchmarks.
    pub const PRIMARY: [Self; 11] = [
        Self::HAWAII,
        Self::GFX900,
        Self::GFX906,
        Self::GFX90A,
        Self::GFX942,
        Self::GFX950,
        Self::GFX1030,
        Self::GFX1100,
        Self::GFX1201,
        Self { wave: WaveSize::Wave64, ..Self::GFX1100 },
        Self { wave: WaveSize::Wave64, ..Self::GFX1201 },
    ];

    /// The processor with default features: code that runs however the device is set up.
    pub const fn new(processor: &'static Processor) -> Self {
        Self {
            processor,
            wave: processor.default_wave,
            xnack: Feature::default_for(processor.xnack),
            sramecc: Feature::default_for(processor.sramecc),
            cumode: false,
        }
    }

    /// The target for an `amdgcn` triple and a target id such as `gfx942:xnack-`.
    pub fn from_triple(triple: &Triple, id: &str) -> Result<Self, TargetError> {
        let compute =
            matches!(triple.operating_system, OperatingSystem::AmdHsa | OperatingSystem::Unknown);
        if triple.architecture != Architecture::AmdGcn || !compute {
            return Err(TargetError::UnsupportedTriple(triple.to_string()));
        }
        id.parse()
    }

    /// The target that a code object's `e_flags` name, if it is supported.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        let processor = Processor::ALL.into_iter().find(|p| p.elf_machine == flags as u8)?;
        let feature = |supported, shift: u32| match flags >> shift & 3 {
            2 if supported => Feature::Off,
            3 if supported => Feature::On,
            _ => Feature::default_for(supported),
        };
        Some(Self {
            xnack: feature(processor.xnack, XNACK_SHIFT),
            sramecc: feature(processor.sramecc, SRAMECC_SHIFT),
            ..Self::new(processor)
        })
    }

    /// The `e_flags` of a code object.
    pub fn elf_flags(self) -> u32 {
        u32::from(self.processor.elf_machine)
            | (self.xnack as u32) << XNACK_SHIFT
            | (self.sramecc as u32) << SRAMECC_SHIFT
            | u32::from(self.processor.generic_version) << GENERIC_VERSION_SHIFT
    }

    /// The name that people use: `hawaii` or `gfx942`.
    pub fn name(self) -> &'static str {
        self.processor.alias.unwrap_or(self.processor.name)
    }

    /// That name, with every setting that is not the default: `gfx1100:wavefrontsize64+`. It
    /// parses to the same target.
    pub fn full_name(self) -> String {
        format!("{self:?}").replacen(self.processor.name, self.name(), 1)
    }

    /// The generation of its instruction set.
    #[inline]
    pub fn generation(self) -> Generation {
        self.processor.isa.generation()
    }

    /// Lanes in a wave.
    #[inline]
    pub fn wave_size(self) -> u32 {
        self.wave.lanes()
    }

    /// Scalar registers in a lane mask.
    #[inline]
    pub fn mask_dwords(self) -> u8 {
        (self.wave_size() / 32) as u8
    }

    /// Whether the target has this instruction.
    #[inline]
    pub fn has(self, opcode: Opcode) -> bool {
        opcode.number(self).is_some()
    }

    /// Whether the target has this named register or source.
    #[inline]
    pub fn has_special(self, special: Special) -> bool {
        special.code(self.processor.isa).is_some()
    }

    /// Whether two VALU operations can issue as one VOPD pair.
    #[inline]
    pub fn dual_issue(self) -> bool {
        self.processor.dual_issue && self.wave == WaveSize::Wave32
    }

    /// The least number of user and system SGPRs that a kernel must ask for.
    pub fn min_initial_sgprs(self) -> u32 {
        if self.wave == WaveSize::Wave32 { self.processor.min_initial_sgprs } else { 0 }
    }

    /// The same target, but in CU mode if `cumode` asks for it and the processor has that choice.
    #[must_use]
    pub fn or_cumode(self, cumode: bool) -> Self {
        Self { cumode: self.cumode || cumode && self.processor.workgroup_processors, ..self }
    }

    /// Whether a workgroup may spread over two compute units.
    pub fn wgp_mode(self) -> bool {
        self.processor.workgroup_processors && !self.cumode
    }

    /// Whether d16 loads exist and keep the other half of their destination.
    pub fn d16_loads_keep_other_half(self) -> bool {
        // gfx9-generic has no such setting, and yet runs on gfx906, which has.
        let may_meet_ecc = self.sramecc.may_be_on() || self.processor.isa == Isa::Gfx9;
        self.processor.d16 && !may_meet_ecc
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        (self.elf_flags(), self.wave, self.cumode) == (other.elf_flags(), other.wave, other.cumode)
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(id: &str) -> Result<Self, TargetError> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let processor =
            Processor::named(name).ok_or_else(|| TargetError::UnknownProcessor(name.into()))?;
        let mut target = Self::new(processor);
        let mut seen = Vec::new();
        for part in parts {
            let unknown = || TargetError::UnknownFeature(part.into());
            let feature = part.strip_suffix(['+', '-']).ok_or_else(unknown)?;
            let setting = if part.ends_with('+') { Feature::On } else { Feature::Off };
            match feature {
                "xnack" if processor.xnack => target.xnack = setting,
                "sramecc" if processor.sramecc => target.sramecc = setting,
                "cumode" if processor.workgroup_processors => {
                    target.cumode = setting == Feature::On
                }
                "wavefrontsize64" if setting == Feature::On => target.wave = WaveSize::Wave64,
                "wavefrontsize64" if processor.default_wave == WaveSize::Wave32 => {}
                "xnack" | "sramecc" | "cumode" | "wavefrontsize64" => {
                    let lacking =
                        if feature == "wavefrontsize64" { "wavefrontsize32" } else { feature };
                    return Err(TargetError::UnsupportedFeature {
                        processor: target.name(),
                        feature: lacking.into(),
                    });
                }
                _ => return Err(unknown()),
            }
            if seen.contains(&feature) {
                return Err(TargetError::RepeatedFeature(feature.into()));
            }
            seen.push(feature);
        }
        Ok(target)
    }
}

/// The canonical target id, as in metadata: `gfx942:sramecc+:xnack-`. CU mode and the wave size
/// are no part of it.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            match setting {
                Feature::On => write!(f, ":{name}+")?,
                Feature::Off => write!(f, ":{name}-")?,
                Feature::Any | Feature::Unsupported => {}
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}{}", if self.cumode { ":cumode+" } else { "" })?;
        if self.wave != self.processor.default_wave {
            write!(f, ":wavefrontsize{}+", self.wave_size())?;
        }
        Ok(())
    }
}
