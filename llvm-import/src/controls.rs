//! The constants that steer AMD's device libraries, for a target.

use crate::Library;
use halfwave_gpu_ir::{Error, Module, Requirement, Result, TargetProperty};

/// What the name of each starts with.
pub const PREFIX: &str = "__oclc_";

/// The values of the `__oclc_*` constants that no linked module defines.
///
/// The defaults give up no accuracy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Controls {
    /// The processor as LLVM names it, such as `gfx942`.
    pub processor: String,
    /// The lanes in a wave.
    pub wave_size: u32,
    /// Whether no argument or result is infinite or NaN.
    pub finite_only: bool,
    /// Whether functions may be less accurate than OpenCL asks.
    pub unsafe_math: bool,
    /// Whether `float` denormals may be taken as zero.
    pub denormals_are_zero: bool,
    /// Whether the square root of a `float` is correctly rounded.
    pub correctly_rounded_sqrt: bool,
}

impl Controls {
    /// The defaults for a target: `Controls::new(target.processor.name, target.wave_size())`.
    pub fn new(processor: &str, wave_size: u32) -> Self {
        Self {
            processor: processor.to_owned(),
            wave_size,
            finite_only: false,
            unsafe_math: false,
            denormals_are_zero: false,
            correctly_rounded_sqrt: true,
        }
    }

    /// A module that defines the constants, and gives way to any other that does.
    pub(crate) fn library(&self) -> Result<Library> {
        let Self { processor, wave_size, .. } = self;
        let version = isa_version(processor).filter(|_| matches!(wave_size, 32 | 64));
        let version = version.ok_or_else(|| {
            Error::invalid(format!("{processor:?} with waves of {wave_size} lanes is no target"))
        })?;
        let constants = [
            ("ISA_version", "i32", version),
            ("ABI_version", "i32", if processor.ends_with("-generic") { 600 } else { 500 }),
            ("wavefrontsize64", "i8", u32::from(*wave_size == 64)),
            ("wavefrontsize_log2", "i32", wave_size.ilog2()),
            ("finite_only_opt", "i8", self.finite_only.into()),
            ("unsafe_math_opt", "i8", self.unsafe_math.into()),
            ("daz_opt", "i8", self.denormals_are_zero.into()),
            ("correctly_rounded_sqrt32", "i8", self.correctly_rounded_sqrt.into()),
        ];
        let define = |(name, ty, value)| {
            format!("@{PREFIX}{name} = available_externally addrspace(4) constant {ty} {value}\n")
        };
        Library::new(LIBRARY_NAME, constants.map(define).concat())
    }

    /// Binds `module` to the target, as far as it has been told which that is.
    pub(crate) fn bind(&self, module: &mut Module) {
        for global in module.globals.values() {
            let library = module.sources.library(global.line).map(|(name, _)| name);
            let property = match global.name.strip_prefix(PREFIX) {
                _ if library != Some(LIBRARY_NAME) => continue,
                Some(name) if name.starts_with("ISA_version") => {
                    TargetProperty::InstructionSet(self.processor.clone())
                }
                Some(name) if name.starts_with("wavefrontsize") => {
                    TargetProperty::WaveSize(self.wave_size)
                }
                _ => continue,
            };
            module.requirements.insert(0, Requirement { property, line: 0 });
        }
    }
}

const LIBRARY_NAME: &str = "the target's constants";

/// `gfxMAJOR`, a minor digit and a hexadecimal stepping, as `MAJOR * 1000 + minor * 100 + stepping`.
/// A generic processor counts as the oldest of its family.
fn isa_version(processor: &str) -> Option<u32> {
    let digits = processor.strip_prefix("gfx")?;
    if let Some(family) = digits.strip_suffix("-generic") {
        let (major, minor) = family.split_once('-').unwrap_or((family, "0"));
        return isa_version(&format!("gfx{major}{minor}0"));
    }
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let (major, rest) = (major.parse::<u8>().ok()?, u32::from_str_radix(rest, 16).ok()?);
    Some(u32::from(major) * 1000 + (rest >> 4) * 100 + (rest & 0xf))
}
