//! Executes scalar ALU instructions and reaches the hardware registers.

use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::semantics::scalar::Function;
use crate::wave::{ScalarRegister, Uniform, Wave, within};
use crate::{Fault, RegisterFile, mode};

/// One scalar register, or a pair.
#[derive(Clone, Copy)]
pub(crate) struct ScalarDestination {
    pub register: ScalarRegister,
    pub pair: bool,
}

impl ScalarDestination {
    #[inline]
    fn read(self, wave: &Wave) -> u64 {
        if self.pair { wave.pair(self.register) } else { wave.dword(self.register).into() }
    }

    /// Writes as much of `value` as fits, and says whether that is not zero.
    #[inline]
    fn write(self, value: u64, wave: &mut Wave) -> bool {
        if self.pair {
            wave.set_pair(self.register, value)
        } else {
            wave.set_dword(self.register, value as u32)
        }
        self.read(wave) != 0
    }
}

pub(crate) struct ScalarOperation {
    pub function: Function,
    pub sources: [Uniform; 2],
    pub to: ScalarDestination,
}

impl ScalarOperation {
    #[inline]
    pub fn execute(&self, wave: &mut Wave) {
        let (a, b) = (wave.uniform(self.sources[0]), wave.uniform(self.sources[1]));
        let (value, scc) = match self.function {
            Function::Plain(function) => (function(a, b), Some(wave.scc)),
            Function::Tested(function) => (function(a, b), None),
            Function::Flagged(function) => {
                let (value, scc) = function(a as u32, b as u32, wave.scc);
                (value.into(), Some(scc))
            }
            Function::Select => (if wave.scc { a } else { b }, Some(wave.scc)),
            Function::BitTest { index_mask, expected } => {
                (0, Some(a >> (b & index_mask) & 1 == expected))
            }
            Function::Compare { relation, signed: true } => {
                (0, Some(relation.holds(a as i32, b as i32)))
            }
            Function::Compare { relation, signed: false } => (0, Some(relation.holds(a, b))),
            Function::SaveExec(function) => {
                let exec = ScalarDestination { register: ScalarRegister::EXEC, ..self.to };
                let old = exec.read(wave);
                (old, Some(exec.write(function(a, old), wave)))
            }
        };
        let non_zero = self.to.write(value, wave);
        wave.scc = scc.unwrap_or(non_zero);
    }
}

/// A move with m0 added to the number of one register.
pub(crate) enum ScalarMove {
    FromRelative { from: ScalarRegister, to: ScalarDestination },
    ToRelative { from: Uniform, to: ScalarDestination },
}

impl ScalarMove {
    pub fn execute(&self, wave: &mut Wave) -> Result<(), Fault> {
        let index = wave.dword(ScalarRegister::M0);
        let indexed = |register: ScalarRegister, pair: bool| {
            let end = u64::from(register.0) + u64::from(index) + 1 + u64::from(pair);
            within(RegisterFile::Scalar, end, wave.granted.sgprs)?;
            Ok(ScalarDestination { register: register.plus(index as usize), pair })
        };
        let (value, to) = match *self {
            Self::FromRelative { from, to } => (indexed(from, to.pair)?.read(wave), to),
            Self::ToRelative { from, to } => (wave.uniform(from), indexed(to.register, to.pair)?),
        };
        to.write(value, wave);
        Ok(())
    }
}

/// Some bits of a hardware register.
#[derive(Clone, Copy)]
pub(crate) struct HardwareField {
    register: u16,
    offset: u16,
    size: u16,
}

impl HardwareField {
    const MODE: u16 = 1;
    const MEMORY_BASES: u16 = 15;
    const SHADER_CYCLES: u16 = 29;

    pub const ROUNDING: Self = Self { register: Self::MODE, offset: 0, size: 4 };
    pub const DENORMALS: Self = Self { register: Self::MODE, offset: 4, size: 4 };

    pub fn from_immediate(immediate: u16) -> Self {
        Self { register: immediate & 63, offset: immediate >> 6 & 31, size: (immediate >> 11) + 1 }
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.size) << self.offset
    }

    pub fn get(self, wave: &Wave) -> Result<u32, Fault> {
        let register = match self.register {
            Self::MODE => mode::to_register(wave.mode),
            Self::MEMORY_BASES => SHARED_APERTURE | PRIVATE_APERTURE >> 16,
            Self::SHADER_CYCLES => wave.steps as u32 & 0xf_ffff,
            _ => return Err(Fault::Unsupported("reading this hardware register")),
        };
        Ok((register & self.mask()) >> self.offset)
    }

    pub fn set(self, value: u32, wave: &mut Wave) -> Result<(), Fault> {
        if self.register != Self::MODE {
            return Err(Fault::Unsupported("writing this hardware register"));
        }
        wave.mode = mode::from_register(
            mode::to_register(wave.mode) & !self.mask() | value << self.offset & self.mask(),
        )?;
        Ok(())
    }
}
